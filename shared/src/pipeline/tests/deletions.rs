//! What a deletion takes with it, and what it waits for.

use serde_json::{Value, json};

use crate::base::labels::PAUSED;
use crate::report::{Code, Limit, Policy, Report};
use crate::testing::*;
use crate::{Error, Inputs, Options};

const KCP: &str = "KubeadmControlPlane/";
const MD: &str = "MachineDeployment/";
const ALL_GO: &str = "controlPlane delete 3; web delete 4";

/// `plain`, with an infrastructure object and its Namespace.
fn shop() -> Objects {
    let network = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AWSCluster", "name": "net"});
    let more = named("infrastructure.cluster.x-k8s.io/v1beta2", "AWSCluster", "net").and(&namespace("retail"));
    plain().set("Cluster/", "spec.infrastructureRef", network).and(&more)
}

fn named(api_version: &str, kind: &str, name: &str) -> Objects {
    Objects(vec![json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "retail"}})])
}

fn namespace(name: &str) -> Objects {
    named("v1", "Namespace", name).set("", "metadata.namespace", Value::Null)
}

fn crd(name: &str) -> Objects {
    named("apiextensions.k8s.io/v1", "CustomResourceDefinition", name).set("", "metadata.namespace", Value::Null)
}

fn plan(past: &Objects, deleted: &Objects, files: &Objects, options: Value) -> Result<Report, Error> {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.deleted) = (files.manifests(), deleted.manifests());
    let is_state = past.0.iter().any(|object| object["kind"] == "Machine");
    if is_state {
        inputs.state = past.manifests();
    } else {
        inputs.base = Some(past.manifests());
    }
    let options: Options = serde_json::from_value(options).unwrap();
    crate::plan(&inputs, &Options { capi_version: options.capi_version.clone().or(Some("v1.13".into())), ..options })
}

/// `past` is a state if it has Machines, and else a base.
fn deleting(past: &Objects, deleted: &Objects) -> Report {
    plan(past, deleted, &Objects::default(), json!({})).unwrap()
}

fn passes_any_limit(mut report: Report) -> bool {
    report.judge(&Policy { max_replace: Some(Limit::Percent(100)), ignore: Code::all(), ..Policy::default() });
    report.passed()
}

#[test]
fn a_deletion_is_the_same_against_a_state_a_base_and_by_pruning() {
    let cases = [
        ("Cluster/", ALL_GO, 1),
        ("Namespace/", ALL_GO, 1),
        (MD, "web delete 4", 0),
        (KCP, "controlPlane held 3", 0),
        ("AWSCluster/", "controlPlane unknown 3; web unknown 4", 0),
        ("AWSMachineTemplate/large", "", 0),
    ];
    for (which, expected, clusters) in cases {
        let gone = shop().only(which);
        let pruned = plan(&shop(), &Objects::default(), &shop().without(which), json!({"prune": true})).unwrap();
        for report in [deleting(&shop().running(), &gone), deleting(&shop(), &gone), pruned] {
            assert_eq!((&*moves(&report), report.summary.deleted_clusters), (expected, clusters), "{which}");
            assert_eq!(passes_any_limit(report), [MD, "AWSMachineTemplate/large"].contains(&which), "{which}");
        }
    }
}

#[test]
fn a_namespace_that_left_the_files_is_unknown_until_pruning_is_settled() {
    let report = between(&shop(), &shop().without("Namespace/"));
    assert_eq!(moves(&report), "controlPlane unknown 3; web unknown 4");
    assert_eq!(complaints(&between(&shop().and(&namespace("empty")), &shop())), [""; 0]);
}

#[test]
fn a_crd_takes_every_object_of_its_kind() {
    let cases = [
        ("clusters.cluster.x-k8s.io", ALL_GO),
        ("machinedeployments.cluster.x-k8s.io", "web delete 4"),
        ("machinesets.cluster.x-k8s.io", "web delete 4"),
        ("machines.cluster.x-k8s.io", ALL_GO),
        ("awsclusters.infrastructure.cluster.x-k8s.io", "controlPlane unknown 3; web unknown 4"),
        ("clusters.example.com", ""),
    ];
    for (name, expected) in cases {
        for past in [shop(), shop().running()] {
            let report = deleting(&past, &crd(name));
            assert_eq!(moves(&report), expected, "{name}");
            assert!(expected.is_empty() || !passes_any_limit(report), "{name}");
        }
    }
    let hosts = crd("awsmachines.infrastructure.cluster.x-k8s.io");
    assert_eq!(moves(&deleting(&shop(), &hosts)), "controlPlane unknown 3; web unknown 4");
}

#[test]
fn a_cluster_goes_with_the_last_of_its_owners() {
    let owner = |kind, name| json!({"apiVersion": "example.com/v1", "kind": kind, "name": name});
    let [order, tenant, team] = ["Order", "Tenant", "Team"].map(|kind| named("example.com/v1", kind, "one"));
    let state = (shop().running())
        .set("Cluster/", "metadata.ownerReferences", json!([owner("Order", "one"), owner("Team", "one")]))
        .and(&order.set("", "metadata.ownerReferences", json!([owner("Tenant", "one")])));
    assert_eq!(moves(&deleting(&state, &tenant)), "");
    let report = deleting(&state, &tenant.and(&team));
    assert_eq!((&*moves(&report), complaints(&report)), (ALL_GO, vec![]));
}

#[test]
fn the_parts_of_a_pool() {
    let state = shop().running();
    let cases = [
        ("Machine/web-2", "web replace 1"),
        ("MachineSet/", "web replace 4"),
        ("Machine/plane-1", "controlPlane replace 1"),
        ("AWSMachine/plane-1", "controlPlane unknown 1"),
        ("KubeadmConfig/plane-1", ""),
    ];
    for (which, expected) in cases {
        assert_eq!(moves(&deleting(&state, &state.only(which))), expected, "{which}");
    }
    let smaller = shop().only(MD).set("", "spec.replicas", json!(3));
    let report = plan(&state, &state.only("Machine/web-2"), &smaller, json!({})).unwrap();
    assert_eq!(moves(&report), "web delete 1", "the deleted Machine is the surplus");

    let on_delete = state.set(MD, "spec.rollout.strategy.type", json!("OnDelete"));
    let outdated = on_delete.set(MD, "spec.template.spec.version", json!("v1.33.3"));
    assert_eq!(moves(&deleting(&outdated, &shop().only("AWSCluster/"))), "controlPlane unknown 3; web unknown 4");
}

#[test]
fn the_last_machine_of_a_control_plane_has_no_successor() {
    let single = shop().set(KCP, "spec.replicas", json!(1)).running();
    for (state, expected) in [(single, "controlPlane delete 1"), (shop().running(), "controlPlane delete 3")] {
        let report = deleting(&state, &state.only("Machine/plane"));
        assert_eq!((&*moves(&report), complaints(&report)), (expected, vec!["deleted-in-use"]));
        assert!(!passes_any_limit(report));
    }
}

#[test]
fn an_owner_makes_no_machine_without_its_template() {
    let larger = shop().set(MD, "spec.replicas", json!(6)).set(KCP, "spec.version", json!("v1.33.5"));
    let (small, files) = (shop().only("AWSMachineTemplate/small"), larger.only(MD).and(&larger.only(KCP)));
    let state = shop().running().set("Machine/web", "spec.infrastructureRef.kind", json!("AWSMachine"));
    let report = plan(&state, &small, &files, json!({})).unwrap();
    assert_eq!(moves(&report), "controlPlane held 3");
    assert!(["creation-held", "deleted-in-use"].iter().all(|code| complaints(&report).contains(code)));

    let recreated = plan(&state, &small, &files.and(&small), json!({})).unwrap();
    assert_eq!(moves(&recreated), "controlPlane replace 3; web create 2");
    let both = plan(&shop().running(), &shop().only(MD), &files, json!({}));
    assert!(both.unwrap_err().to_string().contains("both deleted and applied"));
}

#[test]
fn a_topology_makes_a_deleted_worker_anew() {
    let state = fleet().running();
    let web = state.only(MD).0.into_iter().filter(|it| it["spec"]["replicas"] == 2).collect();
    let summary = deleting(&state, &Objects(web)).summary;
    assert_eq!((summary.delete, summary.create, summary.keep), (2, 2, 4));
}

#[test]
fn a_deletion_timestamp_is_a_deletion_under_way() {
    for (which, expected) in
        [("Cluster/", ALL_GO), (MD, "web delete 4"), (KCP, "controlPlane held 3"), ("MachineSet/", "web replace 4")]
    {
        let state = shop().running().set(which, "metadata.deletionTimestamp", json!(CREATED));
        let report = run(crate::rollout, &Objects::default(), &state, None, "v1.13");
        assert_eq!(moves(&report), expected, "{which}");
        assert!(report.machines.iter().flat_map(|it| it.reasons.last()).all(|it| it.preexisting), "{which}");
        assert_eq!(passes_any_limit(report), which != "Cluster/", "{which}");
    }
}

#[test]
fn a_deletion_waits_for_a_pause_and_for_workers() {
    let annotated = |which| shop().set(which, "metadata.annotations", json!({PAUSED: ""}));
    let paused = shop().set("Cluster/", "spec.paused", json!(true));
    let cases = [
        (&paused, "Cluster/", "controlPlane held 3; web held 4"),
        (&paused, "Namespace/", "controlPlane held 3; web held 4"),
        (&paused, "AWSCluster/", "controlPlane held 3; web held 4"),
        (&annotated("Cluster/"), "Cluster/", "controlPlane held 3; web held 4"),
        (&annotated("Cluster/"), MD, "web delete 4"),
        (&annotated(MD), MD, "web held 4"),
        (&annotated(MD), "Cluster/", "controlPlane held 3; web held 4"),
        (&annotated(MD), "Namespace/", ALL_GO),
    ];
    for (base, which, expected) in cases {
        for past in [base.clone(), base.running()] {
            assert_eq!(moves(&deleting(&past, &shop().only(which))), expected, "{which}");
        }
    }
    let none = Objects::default();
    assert_eq!(moves(&deleting(&shop(), &shop().only(KCP).and(&shop().only(MD)))), ALL_GO);
    let old = plan(&annotated(MD), &shop().only(MD), &none, json!({"capiVersion": "v1.8"})).unwrap();
    assert_eq!(moves(&old), "web delete 4", "it has no finalizer");
    for (past, files) in [(&paused, &shop()), (&shop(), &paused)] {
        let report = plan(&past.running(), &shop().only(MD), &files.only("Cluster/"), json!({})).unwrap();
        assert_eq!(moves(&report), "web delete 4", "the pause is lifted, or comes too late");
    }
}

#[test]
fn a_delete_hook_delays_and_does_not_hold() {
    let hook = json!({"pre-drain.delete.hook.machine.cluster.x-k8s.io/backup": "operator"});
    let report = deleting(&shop().running().set("Machine/web-0", "metadata.annotations", hook), &shop().only(MD));
    assert_eq!((&*moves(&report), reasons(&report)), ("web delete 4", vec!["deletion-waits", "owner-deleted"]));
}

#[test]
fn what_is_not_found_is_said_and_passes_only_where_the_input_shows_it_absent() {
    let typo = |which| shop().running().only(which).set("", "metadata.name", json!("typo"));
    let cases = [
        (shop().running(), typo(MD), true),
        (shop(), typo(MD), false),
        (shop(), typo("Machine/web-0"), false),
        (shop().running(), namespace("retial"), false),
    ];
    for (past, gone, passes) in cases {
        let report = deleting(&past, &gone);
        assert_eq!((complaints(&report), &*moves(&report), report.updates.len()), (vec!["nothing-to-delete"], "", 0));
        assert_eq!(passes_any_limit(report), passes);
    }
}

#[test]
fn an_object_to_delete_gets_the_default_namespace() {
    let unplaced = shop().only(MD).set("", "metadata.namespace", Value::Null);
    let run = |options| plan(&shop().running(), &unplaced, &Objects::default(), options);
    assert_eq!(moves(&run(json!({"namespace": "retail"})).unwrap()), "web delete 4");
    assert!(run(json!({})).unwrap_err().to_string().contains("has a namesake in retail"));
}

#[test]
fn a_cluster_without_machines_passes_no_limit_even_outside_the_namespace() {
    let empty = plain().only("Cluster/").set("", "metadata.namespace", json!("lab"));
    for options in [json!({}), json!({"namespace": "retail"})] {
        assert!(!passes_any_limit(plan(&shop().running().and(&empty), &empty, &Objects::default(), options).unwrap()));
    }
}
