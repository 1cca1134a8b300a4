//! A gate passes only on what it has seen.

use serde_json::{Value, json};

use crate::report::{Code, Condition, Limit, Policy, Report};
use crate::testing::*;
use crate::{Error, Inputs, Options};

const KCP: &str = "KubeadmControlPlane/";
const MD: &str = "MachineDeployment/";

enum Past<'a> {
    Base(&'a Objects),
    State(&'a Objects),
}
use Past::{Base, State};

fn plan(past: Past, files: &Objects, options: Value) -> Result<Report, Error> {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    inputs.files = files.manifests();
    match past {
        Base(base) => inputs.base = Some(base.manifests()),
        State(state) => inputs.state = state.manifests(),
    }
    crate::plan(&inputs, &serde_json::from_value(options).unwrap())
}

/// Whether `--fail-on replace` passes with every code ignored.
fn passes(report: &Report) -> bool {
    let mut report = report.clone();
    report.judge(&Policy { fail_on: vec![Condition::Replace], ignore: Code::all(), ..Policy::default() });
    report.passed()
}

fn refusal(outcome: Result<Report, Error>) -> String {
    outcome.expect_err("it is refused").to_string()
}

fn upgraded() -> Objects {
    plain().set(KCP, "spec.version", json!("v1.33.5"))
}

#[test]
fn a_run_with_no_cluster_passes_no_replacement_gate() {
    let class = fleet().on_acme().without("Cluster/");
    let edited = class.set("AcmeMachineTemplate/", "spec.template.spec.instanceType", json!("huge"));
    let report = between(&class, &edited);
    assert_eq!((complaints(&report), passes(&report)), (vec!["nothing-checked"], false));
    assert!(passes(&between(&fleet().on_acme(), &class)));
    assert!(!passes(&run(crate::validate, &plain(), &Objects::default(), None, "v1.13")));

    let mut inputs = Inputs::at(NOW.parse().unwrap());
    inputs.state = plain().running().manifests();
    let rollout =
        |namespace: &str| crate::rollout(&inputs, &Options { namespace: Some(namespace.into()), ..Options::default() });
    assert_eq!(["retail", "", "retial"].map(|it| passes(&rollout(it).unwrap())), [true, true, false]);
    assert!(refusal(rollout("Retail ")).contains("namespace"));
}

#[test]
fn an_empty_past_is_refused_unless_it_is_known_to_be_empty() {
    let nothing = Objects::default();
    let other =
        |kind, api_version| Objects(vec![json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}})]);
    for state in [&nothing, &other("Node", "v1")] {
        assert!(refusal(plan(State(state), &plain(), json!({}))).contains("the state holds no"));
    }
    assert!(refusal(plan(Base(&nothing), &plain(), json!({}))).contains("the base holds no"));

    let crds = other("CustomResourceDefinition", "apiextensions.k8s.io/v1");
    let ocm = other("Klusterlet", "operator.open-cluster-management.io/v1");
    for (past, options) in
        [(State(&crds), json!({})), (Base(&ocm), json!({})), (Base(&nothing), json!({"wholeSet": true}))]
    {
        assert_eq!(plan(past, &plain(), options).unwrap().summary.create, 7);
    }
}

#[test]
fn only_naming_a_cluster_narrows_a_gate() {
    let elsewhere = plain().set("", "metadata.namespace", json!("platform"));
    let (base, files) = (plain().and(&elsewhere), upgraded().and(&elsewhere));
    let mut report = plan(Base(&base), &files, json!({"namespace": "platform"})).unwrap();
    assert_eq!((&*moves(&report), complaints(&report)), ("", vec!["outside-scope"]));
    let fail_on = ["replace", "control-plane", "version-changed"].map(|it| it.parse().unwrap()).to_vec();
    report.judge(&Policy { fail_on, max_replace: Some(Limit::Count(2)), ..Policy::default() });
    assert!(report.gates.iter().all(|gate| gate.crossed), "{:?}", report.gates);
    assert_eq!(report.gates[0].message, "3 of 14 Machines replaced");
    assert!(passes(&plan(Base(&base), &files, json!({"namespace": "platform", "cluster": "shop"})).unwrap()));

    let drifted = plain().running().set(KCP, "spec.version", json!("v1.33.5")).and(&elsewhere.running());
    assert!(passes(&plan(State(&drifted), &elsewhere, json!({"namespace": "platform"})).unwrap()));
}

#[test]
fn a_cluster_that_stops_reconciling_fails_the_run_from_any_namespace_and_passes_no_gate() {
    let broken =
        fleet().set("ClusterClass/", "spec.patches.0.definitions.0.jsonPatches.0.path", json!("/spec/no/such"));
    let report = plan(Base(&fleet()), &broken.only("ClusterClass/"), json!({"namespace": "platform"})).unwrap();
    assert_eq!((report.summary.errors, passes(&report)), (1, false));
}

#[test]
fn a_namespace_is_not_guessed_when_that_hides_a_namesake() {
    let unplaced = |objects: Objects| objects.set("", "metadata.namespace", Value::Null);
    for (base, files) in [(plain(), unplaced(upgraded())), (unplaced(plain()), upgraded())] {
        assert!(refusal(plan(Base(&base), &files, json!({}))).contains("pass -n retail"));
        assert!(!passes(&plan(Base(&base), &files, json!({"defaultNamespace": "default"})).unwrap()));
        assert_eq!(
            moves(&plan(Base(&base), &files, json!({"namespace": "retail"})).unwrap()),
            "controlPlane replace 3"
        );
        assert!(passes(&plan(Base(&base), &files, json!({"namespace": "staging"})).unwrap()));
    }
    assert_eq!(moves(&between(&unplaced(plain()), &unplaced(upgraded()))), "controlPlane replace 3");
}

#[test]
fn an_owner_that_left_the_whole_set_is_unknown_until_pruning_is_settled() {
    let (rest, part) = (plain().without(MD), upgraded().only(KCP));
    let cases = [
        (&rest, json!({}), "web unknown 4"),
        (&rest, json!({"prune": true}), "web delete 4"),
        (&rest, json!({"prune": false}), ""),
        (&part, json!({}), "controlPlane replace 3"),
        (&part, json!({"wholeSet": true}), "controlPlane replace 3; web unknown 4"),
        (&plain().without("AWSMachineTemplate/large"), json!({}), ""),
    ];
    for (files, options, expected) in cases {
        assert_eq!(moves(&plan(Base(&plain()), files, options.clone()).unwrap()), expected, "{options}");
    }
}

#[test]
fn a_hosted_control_plane_passes_no_gate_when_it_changes_or_goes() {
    let hosted = Objects::parse(
        "{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: HostedControlPlane,
          metadata: {name: plane, namespace: retail}, spec: {version: v1.33.4}}",
    );
    let base = plain().only("Cluster/").set("", "spec.controlPlaneRef.kind", json!("HostedControlPlane")).and(&hosted);
    assert!(passes(&between(&base, &base)));
    assert!(!passes(&between(&base, &hosted.set("", "spec.version", json!("v1.34.0")))));
    for options in [json!({}), json!({"prune": true})] {
        assert!(!passes(&plan(Base(&base), &hosted, options).unwrap()));
    }
}

#[test]
fn a_lifted_hold_between_manifests_is_unknown() {
    let paused = json!({crate::base::labels::PAUSED: ""});
    let cases = [
        (plain().set("Cluster/", "spec.paused", json!(true)), plain(), "controlPlane unknown 3; web unknown 4"),
        (plain().set(KCP, "metadata.annotations", paused.clone()), plain(), "controlPlane unknown 3; web unknown 4"),
        (plain().set(MD, "metadata.annotations", paused), plain(), "web unknown 4"),
        (plain().set(MD, "spec.paused", json!(true)), plain(), "web unknown 4"),
        (plain().set(MD, "spec.rollout.strategy.type", json!("OnDelete")), plain(), "web unknown 4"),
        (plain().without("KubeadmConfigTemplate/"), plain(), "web unknown 4"),
        (plain().set(KCP, "spec.version", json!("v1.32.0")), plain(), "controlPlane replace 3; web unknown 4"),
    ];
    for (held, freed, expected) in cases {
        assert_eq!(moves(&between(&held, &freed)), expected);
        assert_eq!(moves(&between(&held, &held)), "");
    }
}

#[test]
fn a_dropped_field_whose_owner_is_not_seen_is_unknown_where_it_replaces() {
    let slow = plain().set(KCP, "spec.machineTemplate.spec.deletion.nodeDrainTimeoutSeconds", json!(60));
    let bare = slow.running().set(KCP, "metadata.annotations", Value::Null);
    let managed_by = |manager: &str, operation: &str| {
        bare.set(KCP, "metadata.managedFields", json!([{"manager": manager, "operation": operation}]))
    };
    let dropped = slow.set(KCP, "spec.kubeadmConfigSpec.postKubeadmCommands", Value::Null);
    let cases = [
        (&bare, json!({"serverSide": true}), "controlPlane unknown 3"),
        (&bare, json!({}), "controlPlane unknown 3"),
        (&managed_by("helm", "Update"), json!({}), "controlPlane unknown 3"),
        (&managed_by("terraform", "Apply"), json!({}), "controlPlane unknown 3"),
        (&managed_by("kubectl-create", "Update"), json!({}), ""),
        (&slow.running(), json!({"serverSide": true}), "controlPlane replace 3"),
    ];
    for (state, options, expected) in cases {
        assert_eq!(moves(&plan(State(state), &dropped, options.clone()).unwrap()), expected, "{options}");
        assert_eq!(moves(&plan(State(state), &plain(), options).unwrap()), "", "a timeout replaces nothing");
    }
}

#[test]
fn a_rollout_that_the_change_schedules_counts_with_its_time() {
    let later = "2030-07-01T00:00:00Z";
    for (owner, count) in [(KCP, 3), (MD, 4)] {
        let scheduled = plain().set(owner, "spec.rollout.after", json!(later));
        for mut report in [between(&plain(), &scheduled), against(&plain().running(), &scheduled)] {
            assert_eq!((report.summary.keep, report.summary.scheduled), (7, count));
            report.judge(&Policy { fail_on: vec![Condition::Replace], ..Policy::default() });
            assert_eq!(report.gates[0].message, format!("{count} of 7 Machines to be replaced from {later}"));
            assert!(!report.passed());
        }
        assert!(passes(&between(&scheduled, &scheduled)), "an earlier change scheduled it");
    }
    let expiring = plain().running().set("Machine/plane-0", "status.certificatesExpiryDate", json!(later));
    let report = against(&expiring, &plain().set(KCP, "spec.rollout.before.certificatesExpiryDays", json!(21)));
    assert_eq!(report.machines[0].scheduled_for, "2030-06-10T00:00:00Z".parse().ok());
}

#[test]
fn states_that_disagree_are_refused_and_a_newer_status_counts() {
    let state = plain().running().set("", "metadata.resourceVersion", json!("7"));
    assert_eq!(moves(&against(&state.and(&state), &plain())), "");
    let edited = state.only(KCP).set(KCP, "spec.version", json!("v1.33.5"));
    assert!(refusal(plan(State(&state.and(&edited)), &plain(), json!({}))).contains("the states disagree"));

    let failing = json!([{"type": "EtcdMemberHealthy", "status": "False"}]);
    let newer = state.only("Machine/plane-0").set("", "status.conditions", failing);
    let newer = newer.set("", "metadata.resourceVersion", json!("10"));
    for both in [state.and(&newer), newer.and(&state)] {
        let report = against(&both, &upgraded());
        assert_eq!(moves(&report), "controlPlane held 3");
        assert!(report.assumptions.iter().any(|it| it.contains("the newer counts")));
    }
    assert!(!passes(&between(&plain().and(&upgraded()), &upgraded())), "the base disagrees with itself");
}

#[test]
fn a_count_past_the_limit_of_stand_ins_is_an_error() {
    let with = |replicas: usize| plain().set(MD, "spec.replicas", json!(replicas));
    let report = between(&with(10_001), &with(10_000));
    assert_eq!((complaints(&report), passes(&report)), (vec!["limit-exceeded"], false));
    assert_eq!(moves(&between(&with(10_000), &with(9_999))), "web delete 1");
}

#[test]
fn a_release_without_rules_vouches_for_no_edit_but_a_scaling() {
    let state = plain().running();
    let moves_of = |files: &Objects| moves(&run(crate::plan, files, &Objects::default(), Some(&plain()), "v1.99"));
    assert_eq!(moves_of(&plain().set(MD, "spec.replicas", json!(5))), "web create 1");
    assert_eq!(
        moves_of(&plain().set(KCP, "spec.kubeadmConfigSpec.format", json!("cloud-config"))),
        "controlPlane unknown 3"
    );
    assert_eq!(run(crate::rollout, &Objects::default(), &state, None, "v1.99").summary.unknown, 7);
}

#[test]
fn an_owner_that_a_partial_past_lacks_does_not_pass_for_new() {
    let running = plain().running();
    let without_machines = running.without("Machine").without("KubeadmConfig/");
    assert!(!passes(&against(&running.only("Cluster/"), &upgraded().only(KCP))));
    assert!(!passes(&between(&plain().only("Cluster/"), &upgraded())));
    assert!(!passes(&against(&without_machines, &plain().only(MD))));
    let first_pool = against(&plain().without(MD).running(), &plain());
    assert_eq!((&*moves(&first_pool), passes(&first_pool)), ("web create 4", true));
}

#[test]
fn an_edit_to_a_machine_or_to_what_it_was_made_from_is_judged() {
    let of_machine = json!([{"kind": "Machine", "name": "plane-0", "controller": true}]);
    let state = plain().running().set("KubeadmConfig/plane-0", "metadata.ownerReferences", of_machine);
    let cases = [
        ("Machine/plane-0", "spec.version", json!("v1.33.3"), "controlPlane replace 1"),
        ("KubeadmConfig/plane-0", "spec.postKubeadmCommands", json!(["true"]), "controlPlane replace 1"),
        ("MachineSet/", "spec.template.spec.failureDomain", json!("west"), "web replace 4"),
    ];
    for (which, path, value, expected) in cases {
        let edit = state.only(which).set("", path, value).set("", "metadata.ownerReferences", Value::Null);
        let edit =
            edit.edit("", |object| drop(object["metadata"].as_object_mut().unwrap().remove("creationTimestamp")));
        let report = against(&state, &edit);
        assert_eq!(moves(&report), expected, "{:#?}", report.findings);
        assert!(report.machines.iter().flat_map(|it| &it.reasons).all(|reason| !reason.preexisting), "{which}");
    }
}

#[test]
fn a_cluster_that_moves_to_another_control_plane_is_unknown() {
    let moved = plain().set("Cluster/", "spec.controlPlaneRef.name", json!("other"));
    assert_eq!(moves(&between(&plain(), &moved)), "controlPlane unknown 3; web unknown 4");
}

#[test]
fn a_deleted_cluster_passes_no_limit() {
    let elsewhere = plain().set("", "metadata.namespace", json!("platform"));
    let mut report = plan(Base(&plain().and(&elsewhere)), &elsewhere, json!({"prune": true})).unwrap();
    report.judge(&Policy { max_replace: Some(Limit::Percent(100)), ..Policy::default() });
    assert!(report.gates[0].crossed && report.gates[0].message.contains("Cluster shop is deleted"));
}

#[test]
fn the_machines_of_a_control_plane_that_the_state_lacks_cross_its_gate() {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    inputs.state = plain().running().without(KCP).manifests();
    let mut report = crate::rollout(&inputs, &Options::default()).unwrap();
    report.judge(&Policy { fail_on: vec![Condition::ControlPlane], ..Policy::default() });
    assert_eq!((report.summary.errors, report.passed()), (0, false));
}

#[test]
fn files_that_repeat_a_namespace_or_only_unrelated_objects_are_the_whole_set() {
    let namespace = Objects::parse("{apiVersion: v1, kind: Namespace, metadata: {name: retail}}");
    let settings = |name| {
        Objects::parse(&format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: retail}}}}"))
    };
    let base = plain().and(&namespace).and(&settings("old"));
    for (files, unknown) in [
        (namespace.and(&settings("new")), 7),
        (settings("old"), 7),
        (settings("new"), 0),
        (base.only("AWSMachineTemplate/"), 0),
    ] {
        assert_eq!(between(&base, &files).summary.unknown, unknown, "{files:?}");
    }
}

#[test]
fn a_rollout_passes_no_replacement_gate_on_clusters_without_their_owners() {
    let passes = |state: &Objects| {
        let mut report = run(crate::rollout, &Objects::default(), state, None, "v1.13");
        report.judge(&Policy { fail_on: vec![Condition::Replace], ..Policy::default() });
        report.passed()
    };
    assert!(passes(&fleet().running()));
    assert!(!passes(&fleet()));
    assert!(!passes(&plain().only("Cluster/")));
}

#[test]
fn a_gate_on_no_cluster_says_that_no_approval_passes_it() {
    let inputs =
        Inputs { files: fleet().manifests(), base: Some(fleet().manifests()), ..Inputs::at(NOW.parse().unwrap()) };
    for (selector, expected) in [(Some("env=none".to_owned()), true), (None, false)] {
        let mut report = crate::plan(&inputs, &Options { selector, ..Options::default() }).unwrap();
        report.judge(&Policy { fail_on: vec![Condition::Replace], ..Policy::default() });
        assert_eq!(report.gates[0].unapprovable, expected);
    }
}

#[test]
fn rendering_one_cluster_warns_of_no_other() {
    let files = fleet().and(&fleet().only("Cluster/").set("Cluster/", "metadata.name", json!("till")));
    let inputs = Inputs { files: files.manifests(), ..Inputs::at(NOW.parse().unwrap()) };
    let report = crate::render(&inputs, &Options { cluster: Some("shop".into()), ..Options::default() }).unwrap();
    assert!(!report.objects.is_empty() && !complaints(&report).contains(&"outside-scope"));
}
