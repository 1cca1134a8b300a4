use super::*;
use crate::base::labels::{DEFER_UPGRADE, HOLD_UPGRADE, UPGRADE_CONCURRENCY};

#[test]
fn annotations_hold_one_worker_or_all_later_ones() {
    let upgraded = fleet().upgraded("v1.34.0");
    let cases = [
        (upgraded.clone(), "batch replace 1; controlPlane replace 3; web replace 2"),
        (upgraded.annotated(0, DEFER_UPGRADE), "batch replace 1; controlPlane replace 3; web held 2"),
        (upgraded.annotated(0, HOLD_UPGRADE), "batch held 1; controlPlane replace 3; web held 2"),
        (upgraded.annotated(1, HOLD_UPGRADE), "batch held 1; controlPlane replace 3; web replace 2"),
    ];
    for (files, expected) in cases {
        assert_eq!(moves(&plan(&fleet(), &files)), expected);
    }
}

#[test]
fn a_hook_annotation_holds_an_upgrade_only_under_its_feature_gate() {
    let hook = json!({"before-upgrade.hook.cluster.cluster.x-k8s.io/backup": ""});
    let files = fleet().upgraded("v1.34.0").set(CLUSTER, "metadata.annotations", hook);
    let with_gate = |is_on: bool| {
        let manager = json!({"name": "manager", "args": [format!("--feature-gates=RuntimeSDK={is_on}")]});
        let controller = json!({"apiVersion": "apps/v1", "kind": "Deployment",
            "metadata": {"name": "capi", "namespace": "capi", "labels": {crate::base::labels::PROVIDER: "cluster-api"}},
            "spec": {"template": {"spec": {"containers": [manager]}}}});
        moves(&against(&fleet().running().and(&Objects(vec![controller])), &files))
    };
    assert_eq!(with_gate(true), "batch held 1; controlPlane held 3; web held 2");
    assert_eq!(with_gate(false), "batch replace 1; controlPlane replace 3; web replace 2");
    assert_eq!(moves(&plan(&fleet(), &files)), "batch unknown 1; controlPlane unknown 3; web unknown 2");
}

#[test]
fn scaling_waits_with_a_deferred_upgrade() {
    let files = fleet().upgraded("v1.34.0").annotated(0, DEFER_UPGRADE).set(
        CLUSTER,
        &format!("{WORKERS}.0.replicas"),
        json!(9),
    );
    let report = plan(&fleet(), &files);
    assert_eq!((report.summary.create, complaints(&report)), (0, vec!["cannot-scale-or-heal", "change-waits"]));
}

#[test]
fn a_worker_that_rolls_on_delete_keeps_the_next_from_its_turn() {
    let fleet = fleet().set(CLUSTER, &format!("{WORKERS}.0.rollout.strategy.type"), json!("OnDelete"));
    let upgraded = fleet.upgraded("v1.34.0");
    assert_eq!(moves(&plan(&fleet, &upgraded)), "batch held 1; controlPlane replace 3; web held 2");
    let two_at_once = upgraded.set(CLUSTER, "metadata.annotations", json!({UPGRADE_CONCURRENCY: "2"}));
    assert_eq!(moves(&plan(&fleet, &two_at_once)), "batch replace 1; controlPlane replace 3; web held 2");
}

#[test]
fn a_chained_upgrade_lists_its_stops_and_waits_for_a_deferred_worker() {
    let versions = json!(["v1.33.4", "v1.34.0", "v1.34.2", "v1.35.1", "v1.36.0", "v1.37.0"]);
    let fleet = fleet().set(CLASS, "spec.kubernetesVersions", versions);
    let note =
        |report: &Report| report.findings.iter().find(|it| it.code == "chained-upgrade").unwrap().message.clone();
    let report = plan(&fleet, &fleet.upgraded("v1.36.0"));
    assert_eq!((report.summary.replace, report.summary.errors), (6, 0));
    assert_eq!(note(&report), "the control plane is replaced 3 times, for v1.34.2, v1.35.1, v1.36.0");
    let stalled = plan(&fleet, &fleet.upgraded("v1.37.0").annotated(1, DEFER_UPGRADE));
    assert_eq!(first_change(&stalled).to, Some(json!("v1.36.0").into()));
}

#[test]
fn a_version_and_a_template_in_one_commit_roll_twice() {
    let both = fleet().upgraded("v1.34.0").with_worker_command("swap", "swapoff -a");
    assert_eq!(complaints(&plan(&fleet(), &both)), ["double-rollout"]);
    let in_the_cluster_alone = fleet().upgraded("v1.34.0").with_variable("instanceType", json!("m6i.2xlarge"));
    assert_eq!(complaints(&plan(&fleet(), &in_the_cluster_alone)), [""; 0]);
}

#[test]
fn a_class_edit_that_the_cluster_undoes_is_not_called_no_change() {
    let files = fleet().set(
        CLASS,
        "spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template",
        json!(r#"{name: audit-log-maxbackup, value: "{{ add .auditBackups 1 }}"}"#),
    );
    let report = plan(&fleet(), &files.with_variable("auditBackups", json!(9)));
    assert_eq!((&*moves(&report), complaints(&report)), ("controlPlane unknown 3", vec!["double-rollout"]));
}

#[test]
fn lifting_a_deferral_replaces_what_waited_and_between_manifests_is_unknown() {
    let deferred = fleet().annotated(0, DEFER_UPGRADE);
    let behind = ["MachineDeployment/shop-web", "MachineSet/shop-web"]
        .into_iter()
        .fold(deferred.running(), |state, which| state.set(which, "spec.template.spec.version", json!("v1.32.0")));
    assert_eq!(moves(&against(&behind, &fleet())), "web replace 2");
    let report = between(&deferred, &fleet());
    assert_eq!((&*moves(&report), complaints(&report)), ("web unknown 2", vec!["hold-lifted"]));
}

#[test]
fn between_manifests_every_lifted_hold_makes_unknown_just_what_it_held() {
    let all = "batch unknown 1; controlPlane unknown 3; web unknown 2";
    let paused = json!({crate::base::labels::PAUSED: ""});
    let on_delete =
        |worker| fleet().set(CLUSTER, &format!("{WORKERS}.{worker}.rollout.strategy.type"), json!("OnDelete"));
    let cases = [
        (fleet().set(CLUSTER, "spec.paused", json!(true)), all),
        (fleet().set(CLUSTER, "metadata.annotations", paused.clone()), all),
        (fleet().set(CLASS, "metadata.annotations", paused), all),
        (fleet().annotated(0, HOLD_UPGRADE), "batch unknown 1; web unknown 2"),
        (on_delete(0), "batch unknown 1; web unknown 2"),
        (on_delete(1), "batch unknown 1"),
    ];
    for (held, expected) in cases {
        assert_eq!(moves(&between(&held, &fleet())), expected);
        assert_eq!(moves(&between(&held, &held)), "");
    }
}

#[test]
fn an_edit_that_the_topology_undoes_may_start_a_rollout_first() {
    let state = fleet().running();
    let edited = |path, value| moves(&against(&state, &state.only("MachineDeployment/shop-web").set("", path, value)));
    assert_eq!(edited("spec.template.spec.infrastructureRef.name", json!("by-hand")), "web unknown 2");
    assert_eq!(edited("spec.replicas", json!(1)), "web unknown 1");
    assert_eq!(edited("spec.replicas", json!(5)), "");
}
