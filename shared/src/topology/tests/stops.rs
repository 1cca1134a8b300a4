//! Reconciles that stop before they get to an owner.

use super::*;
use crate::base::labels::{PAUSED, TOPOLOGY_DEPLOYMENT_NAME, TOPOLOGY_OWNED};
use crate::report::{Code, Condition, Policy};

const WORKERS_GO: &str = "batch replace 1; web replace 2";

fn paused(fleet: &Objects) -> Objects {
    fleet.set(CLASS, "metadata.annotations", json!({PAUSED: ""}))
}

fn edited(fleet: &Objects) -> Objects {
    fleet.with_worker_command("swap", "swapoff -a")
}

/// The class has an edit that its controller has not seen.
fn ahead(state: &Objects) -> Objects {
    edited(state).set(CLASS, "metadata.generation", json!(2)).set(CLASS, "status.observedGeneration", json!(1))
}

fn failing(state: &Objects) -> Objects {
    let condition =
        json!({"type": "TopologyReconciled", "status": "False", "reason": "ReconcileFailed", "message": "no quota"});
    state.set(CLUSTER, "status.conditions", json!([condition]))
}

fn rollout(state: &Objects) -> Report {
    run(crate::rollout, &Objects::default(), state, None, "v1.13")
}

/// `batch` has a worker class of its own.
fn two_classes() -> Objects {
    let spare = fleet().only(CLASS).0[0].pointer("/spec/workers/machineDeployments/0").unwrap().clone();
    (fleet().set(CLASS, "spec.workers.machineDeployments.1", spare))
        .set(CLASS, "spec.workers.machineDeployments.1.class", json!("spare"))
        .set(CLUSTER, &format!("{WORKERS}.1.class"), json!("spare"))
}

#[test]
fn a_paused_class_holds_its_clusters_only_once_its_spec_is_edited() {
    let fleet = paused(&fleet());
    assert_eq!(moves(&plan(&fleet, &edited(&fleet))), "batch held 1; web held 2");
    assert_eq!(moves(&plan(&self::fleet(), &edited(&fleet))), "batch held 1; web held 2");
    assert_eq!(moves(&plan(&fleet, &fleet.with_variable("instanceType", json!("m6i.2xlarge")))), WORKERS_GO);
    let template = fleet.set("KubeadmConfigTemplate/", "spec.template.spec.preKubeadmCommands.1", json!("true"));
    assert_eq!(moves(&plan(&fleet, &template)), WORKERS_GO);
}

#[test]
fn releasing_a_class_rolls_out_what_waited() {
    let state = failing(&ahead(&paused(&fleet()).running()));
    assert_eq!(moves(&rollout(&state)), "batch held 1; web held 2");
    let report = against(&state, &edited(&fleet()));
    assert_eq!((&*moves(&report), complaints(&report)), (WORKERS_GO, vec![]));
    assert!(report.machines.iter().flat_map(|it| &it.reasons).all(|reason| !reason.preexisting));
}

#[test]
fn a_class_ahead_of_its_status_outdates_that_of_its_clusters() {
    let size = json!({"op": "add", "path": "/spec/template/spec/instanceType", "value": "x1.large"});
    let state = fleet().running().with_patch("bigger", "AWSMachineTemplate", size);
    let state = state.set(CLASS, "metadata.generation", json!(2)).set(CLASS, "status.observedGeneration", json!(1));
    assert_eq!(moves(&rollout(&state)), WORKERS_GO);
}

#[test]
fn a_failure_of_unknown_cause_holds_only_while_the_change_has_nothing_to_do_with_it() {
    let state = failing(&fleet().running());
    let report = against(&state, &edited(&fleet()));
    assert_eq!((&*moves(&report), complaints(&report)), ("batch unknown 1; web unknown 2", vec!["topology-failing"]));
    assert!(report.findings[0].message.ends_with("no quota"));

    let state = edited(&state);
    assert_eq!(moves(&rollout(&state)), "batch held 1; web held 2");
    let quota = Objects::parse("{apiVersion: v1, kind: ResourceQuota, metadata: {name: more}}");
    assert_eq!(moves(&against(&state, &quota)), "batch unknown 1; web unknown 2");
}

#[test]
fn a_failure_that_the_change_ends_holds_nothing() {
    let state = failing(&fleet().running().with_worker_command("swap", "{{ fail \"no\" }}"));
    let report = against(&state, &edited(&fleet()));
    assert_eq!((&*moves(&report), complaints(&report)), (WORKERS_GO, vec![]));
}

#[test]
fn mending_the_base_releases_the_other_groups_too() {
    let report = between(&fleet().with_worker_command("swap", "{{ fail \"no\" }}"), &edited(&fleet()));
    assert_eq!(moves(&report), "batch unknown 1; controlPlane unknown 3; web unknown 2");
}

#[test]
fn an_object_without_the_labels_of_the_topology_stops_everything() {
    let state = fleet().running().set(CLUSTER, "status", json!({}));
    let label = |which, key: &'static str, value: Option<&'static str>| {
        state.edit(which, |it| {
            let labels = it["metadata"]["labels"].as_object_mut().unwrap();
            labels.remove(key);
            labels.extend(value.map(|value| (key.into(), value.into())));
        })
    };
    let states = [
        label("AWSCluster/", TOPOLOGY_OWNED, None),
        label("KubeadmControlPlane/", TOPOLOGY_OWNED, None),
        label("KubeadmConfigTemplate/shop-web", TOPOLOGY_OWNED, None),
        label("MachineDeployment/shop-web", TOPOLOGY_DEPLOYMENT_NAME, None),
        label("MachineDeployment/shop-web", TOPOLOGY_DEPLOYMENT_NAME, Some("batch")),
    ];
    for state in states {
        let report = against(&state, &edited(&fleet()));
        assert_eq!((&*moves(&report), complaints(&report), report.passed()), ("", vec!["not-topology-owned"], false));
    }
}

#[test]
fn a_worker_cannot_change_its_kind_of_infrastructure_and_its_siblings_go_on() {
    let metal = fleet().only("AWSMachineTemplate/worker").set("", "kind", json!("MetalMachineTemplate"));
    let field = "spec.workers.machineDeployments.1.infrastructure.templateRef.kind";
    let fleet = two_classes().set(CLASS, field, json!("MetalMachineTemplate")).and(&metal);
    let fleet = fleet.set(CLUSTER, &format!("{WORKERS}.1.class"), json!("general"));
    let moved = fleet.set(CLUSTER, &format!("{WORKERS}.0.class"), json!("spare"));
    let report = plan(&fleet, &moved.with_variable("instanceType", json!("m6i.2xlarge")));
    assert_eq!(
        (&*moves(&report), complaints(&report)),
        ("batch replace 1; web held 2", vec!["generated-object-refused"])
    );

    // In an upgrade it takes the only slot, and a worker is deleted while the control plane still has its turn.
    let upgraded = moved.upgraded("v1.33.5");
    assert_eq!(moves(&plan(&fleet, &upgraded)), "batch held 1; controlPlane replace 3; web held 2");
    let without_batch =
        |files: &Objects| moves(&plan(&fleet, &files.set(CLUSTER, &format!("{WORKERS}.1"), json!(null))));
    assert_eq!(without_batch(&upgraded), "batch delete 1; controlPlane replace 3; web held 2");
    assert_eq!(without_batch(&moved), "batch held 1; web held 2");
}

#[test]
fn a_template_of_a_kind_that_was_listed_is_known_to_be_absent_even_if_no_worker_uses_it() {
    let fleet = two_classes().set(CLUSTER, &format!("{WORKERS}.1.class"), json!("general"));
    let files =
        edited(&fleet).set(CLASS, "spec.workers.machineDeployments.1.bootstrap.templateRef.name", json!("typo"));
    let snapshot = |namespace: &str| {
        let spec = json!({"formatVersion": 1, "namespaces": [namespace],
            "served": ["ClusterClass.cluster.x-k8s.io"], "listed": ["KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io"]});
        let header =
            json!({"apiVersion": "capi-check/v1", "kind": "Snapshot", "metadata": {"name": "state"}, "spec": spec});
        against(&fleet.running().and(&Objects(vec![header])), &files.only(CLASS))
    };
    let report = snapshot(fleet.only(CLASS).0[0]["metadata"]["namespace"].as_str().unwrap());
    assert_eq!((&*moves(&report), &*report.findings[0].code, report.passed()), ("", "template-not-found", false));
    assert_eq!(moves(&snapshot("elsewhere")), WORKERS_GO);
}

#[test]
fn a_generated_template_that_is_known_to_be_absent_stops_every_group() {
    let mut state = fleet().running();
    let is_generated = |it: &serde_json::Value| {
        it["kind"] == "KubeadmConfigTemplate"
            && it["metadata"]["labels"].get(crate::base::labels::TOPOLOGY_OWNED).is_some()
    };
    state.0.remove(state.0.iter().position(is_generated).unwrap());
    let spec = json!({"formatVersion": 1, "served": ["Cluster.cluster.x-k8s.io"],
        "listed": ["KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io"]});
    let header =
        json!({"apiVersion": "capi-check/v1", "kind": "Snapshot", "metadata": {"name": "state"}, "spec": spec});
    let upgrade = fleet().only(CLUSTER).set(CLUSTER, "spec.topology.version", json!("v1.33.9"));
    assert!(moves(&against(&state, &upgrade)).contains("controlPlane replace"));
    let report = against(&state.and(&Objects(vec![header])), &upgrade);
    assert_eq!((&*moves(&report), &*report.findings[0].code, report.passed()), ("", "template-not-found", false));
}

#[test]
fn a_cluster_that_could_not_be_planned_passes_no_gate_with_its_finding_ignored() {
    let broken = |text: &str| fleet().with_worker_command("swap", &format!("{{{{ fail \"{text}\" }}}}"));
    let even = fleet().set(CLUSTER, "spec.topology.controlPlane.replicas", json!(4));
    let cases = [
        (broken("one"), broken("two"), "patch-failed"),
        (fleet(), edited(&even), "generated-object-refused"),
        (fleet(), fleet().set(CLASS, "spec.controlPlane.templateRef.name", json!("unseen")), "template-not-found"),
    ];
    for (base, files, code) in cases {
        let mut report = between(&base, &files);
        let ignore = vec![Code::named(code).unwrap()];
        report.judge(&Policy {
            fail_on: vec![Condition::Replace],
            max_replace: "100%".parse().ok(),
            ignore,
            ..Policy::default()
        });
        assert!(report.summary.errors == 0 && report.gates.iter().all(|gate| gate.crossed), "{code}: {report:#?}");
    }
}

#[test]
fn a_deletion_or_a_scale_down_that_waits_is_held() {
    let smaller = fleet().set(CLUSTER, &format!("{WORKERS}.1"), json!(null));
    let smaller = smaller.set(CLUSTER, &format!("{WORKERS}.0.replicas"), json!(1));
    assert_eq!(moves(&plan(&fleet(), &smaller)), "batch delete 1; web delete 1");
    assert_eq!(moves(&plan(&fleet(), &smaller.set(CLUSTER, "spec.paused", json!(true)))), "batch held 1; web held 1");
    let unseen = paused(&smaller).set(CLASS, "spec.controlPlane.metadata.labels.team", json!("platform"));
    assert_eq!(moves(&plan(&fleet(), &unseen)), "batch held 1; web held 1");
}

#[test]
fn nothing_is_written_for_a_terminating_cluster() {
    let state = fleet().running().set(CLUSTER, "metadata.deletionTimestamp", json!(NOW));
    let report = against(&state, &edited(&fleet()));
    assert_eq!(moves(&report), "batch delete 1; controlPlane delete 3; web delete 2");
    assert!(report.updates.iter().all(|update| update.cluster.is_none()), "{:#?}", report.updates);
}

#[test]
fn a_stuck_cluster_is_a_blind_spot_of_rollout_but_not_of_somebody_elses_change() {
    let state = fleet().running();
    let blind = |report: Report| report.findings.into_iter().filter(|it| it.blind_spot).map(|it| it.code).collect();
    let unknown_worker_class = state.set(CLUSTER, &format!("{WORKERS}.0.class"), json!("gone"));
    let stuck = [(state.without(CLASS), "class-not-found"), (unknown_worker_class, "reconcile-fails")];
    let unrelated = Objects::parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: notes, namespace: retail}}");
    for (state, code) in stuck {
        let [of_rollout, of_plan]: [Vec<_>; 2] = [rollout(&state), against(&state, &unrelated)].map(blind);
        assert!(of_rollout == [code] && of_plan.is_empty(), "{code}: {of_rollout:?} and {of_plan:?}");
    }
    assert!(rollout(&state).findings.iter().all(|finding| !finding.blind_spot));
}
