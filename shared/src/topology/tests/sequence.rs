//! Who waits for whom in an upgrade, and the plans that the controller refuses.

use super::*;
use crate::base::labels::{
    AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE, DEFER_UPGRADE, PAUSED, PENDING_HOOKS, SKIP_VERSION_CHECK,
    UPGRADE_CONCURRENCY,
};

const ALL_GO: &str = "batch replace 1; controlPlane replace 3; web replace 2";
const ALL_WAIT: &str = "batch held 1; controlPlane held 3; web held 2";

fn chain() -> Objects {
    fleet().set(CLASS, "spec.kubernetesVersions", json!(["v1.33.4", "v1.34.2", "v1.35.1", "v1.36.0", "v1.37.0"]))
}

fn forced(fleet: &Objects, version: &str) -> Objects {
    fleet.upgraded(version).set(CLUSTER, "metadata.annotations", json!({SKIP_VERSION_CHECK: ""}))
}

/// The topology asks for this version, and the controller has not got there.
fn under_way(state: &Objects, version: &str) -> Objects {
    state.upgraded(version).set(CLUSTER, "status", json!({}))
}

fn on_release(release: &str, base: &Objects, files: &Objects) -> Report {
    run(crate::plan, files, &Objects::default(), Some(base), release)
}

#[test]
fn a_paused_worker_keeps_its_slot() {
    let fleet = fleet().annotated(0, PAUSED);
    let upgraded = fleet.upgraded("v1.34.0");
    assert_eq!(moves(&plan(&fleet, &upgraded)), "batch held 1; controlPlane replace 3; web held 2");
    let two_at_once = upgraded.set(CLUSTER, "metadata.annotations", json!({UPGRADE_CONCURRENCY: "2"}));
    assert_eq!(moves(&plan(&fleet, &two_at_once)), "batch replace 1; controlPlane replace 3; web held 2");
    assert_eq!(moves(&between(&fleet, &self::fleet())), "batch unknown 1; web unknown 2");
}

#[test]
fn a_worker_without_machines_holds_nobody() {
    let on_delete = fleet().set(CLUSTER, &format!("{WORKERS}.0.rollout.strategy.type"), json!("OnDelete"));
    let state = on_delete.running().without("Machine/shop-web").set("MachineDeployment/shop-web", "status", json!({}));
    assert!(moves(&against(&state, &on_delete.upgraded("v1.34.0"))).starts_with("batch replace 1"));

    let sizes = json!({AUTOSCALER_MIN_SIZE: "0", AUTOSCALER_MAX_SIZE: "4"});
    let autoscaled = on_delete.set(CLUSTER, &format!("{WORKERS}.0.replicas"), json!(null));
    let autoscaled = autoscaled.set(CLUSTER, &format!("{WORKERS}.0.metadata.annotations"), sizes);
    assert!(moves(&between(&autoscaled, &autoscaled.upgraded("v1.34.0"))).starts_with("batch replace 1"));
}

#[test]
fn workers_wait_for_a_held_control_plane_and_none_is_added() {
    let fleet = fleet().set(CLUSTER, "spec.topology.controlPlane.metadata.annotations", json!({PAUSED: ""}));
    let extra = json!({"name": "extra", "class": "general", "replicas": 1});
    let report = plan(&fleet, &fleet.upgraded("v1.33.5").set(CLUSTER, &format!("{WORKERS}.2"), extra));
    assert_eq!((&*moves(&report), reasons(&report).contains(&"upgrade-held")), (ALL_WAIT, true));
}

#[test]
fn a_forced_version_does_not_reach_a_control_plane_that_cannot_finish_the_last() {
    let state = under_way(&fleet().running(), "v1.33.5").set("KubeadmControlPlane/", "spec.version", json!("v1.33.5"));
    let files = forced(&fleet(), "v1.33.6");
    assert_eq!(moves(&against(&state, &files)), ALL_GO);

    let stuck = state.edit("KubeadmControlPlane/", |it| it["metadata"]["annotations"][PAUSED] = json!(""));
    let report = against(&stuck, &files);
    assert_eq!(moves(&report), ALL_WAIT);
    assert_eq!(report.updates.iter().filter(|it| it.role.is_some()).count(), 0, "{:?}", report.updates);
}

#[test]
fn a_control_plane_waits_for_a_worker_that_cannot_finish_the_last_upgrade() {
    let fleet = fleet().set(CLUSTER, &format!("{WORKERS}.1.rollout.strategy.type"), json!("OnDelete"));
    let state = (fleet.running().set("MachineSet/shop-batch", "spec.template.spec.version", json!("v1.33.3"))).set(
        "Machine/shop-batch",
        "spec.version",
        json!("v1.33.3"),
    );
    assert_eq!(moves(&against(&state, &forced(&fleet, "v1.33.5"))), ALL_WAIT);
}

#[test]
fn the_other_workers_go_as_far_as_a_deferred_one_lets_the_chain() {
    let report = plan(&chain(), &chain().upgraded("v1.37.0").annotated(1, DEFER_UPGRADE));
    assert_eq!(moves(&report), "batch held 1; controlPlane replace 3; web replace 2");
    let replaced = report.machines.iter().filter(|it| it.action == crate::report::Action::Replace);
    assert!(replaced.map(|it| &it.reasons[0].changes[0].to).all(|to| *to == Some(json!("v1.36.0").into())));
}

#[test]
fn nothing_is_written_to_a_control_plane_that_waits_in_mid_chain() {
    let fleet = chain().annotated(0, DEFER_UPGRADE).annotated(1, DEFER_UPGRADE);
    let state = (under_way(&fleet.running(), "v1.37.0").set("KubeadmControlPlane/", "spec.version", json!("v1.36.0")))
        .set("KubeadmConfig/", "spec.clusterConfiguration.featureGates", json!(null))
        .edit("Machine/", |it| {
            if it["metadata"]["ownerReferences"][0]["kind"] == "KubeadmControlPlane" {
                it["spec"]["version"] = json!("v1.36.0");
            }
        });
    let report = against(&state, &fleet.upgraded("v1.37.0").with_variable("auditBackups", json!(20)));
    assert_eq!(moves(&report), ALL_WAIT);
    assert_eq!(report.updates.iter().filter(|it| it.role.is_some()).count(), 0, "{:?}", report.updates);
}

#[test]
fn a_hook_annotation_comes_too_late_once_the_upgrade_has_begun() {
    let hook = json!({"before-upgrade.hook.cluster.cluster.x-k8s.io/backup": ""});
    let files = chain().upgraded("v1.35.1").set(CLUSTER, "metadata.annotations", hook);
    let state = under_way(&chain().running(), "v1.35.1");
    assert_eq!(against(&state, &files).summary.replace, 0);
    let begun = state.edit(CLUSTER, |it| it["metadata"]["annotations"][PENDING_HOOKS] = json!("AfterClusterUpgrade"));
    assert_eq!(moves(&against(&begun, &files)), ALL_GO);
}

#[test]
fn a_class_edit_may_get_in_before_a_deferral() {
    let files = fleet().upgraded("v1.33.5").annotated(0, DEFER_UPGRADE).with_worker_command("swap", "swapoff -a");
    assert_eq!(moves(&plan(&fleet(), &files)), "batch replace 1; controlPlane replace 3; web unknown 2");
}

#[test]
fn a_plan_that_the_controller_refuses_replaces_nothing() {
    let listing = |versions: &[&str]| fleet().set(CLASS, "spec.kubernetesVersions", json!(versions));
    let (patches, builds) = (listing(&["v1.33.4", "v1.33.5"]), listing(&["v1.33.4", "v1.33.4+1"]));
    let copy = listing(&["v1.35.0"]).only(CLASS).set(CLASS, "metadata.name", json!("later"));
    let rebased = fleet().upgraded("v1.35.0").set(CLUSTER, "spec.topology.classRef.name", json!("later")).and(&copy);
    let cases = [
        ("v1.11", fleet(), forced(&fleet(), "v1.33.1"), true),
        ("v1.12", fleet(), forced(&fleet(), "v1.33.1"), false),
        ("v1.13", fleet(), forced(&fleet(), "v1.35.0"), false),
        ("v1.12.3", patches.clone(), patches.upgraded("v1.33.5"), false),
        ("v1.12.4", patches.clone(), patches.upgraded("v1.33.5"), true),
        ("v1.12.3", chain(), chain().upgraded("v1.35.1"), true),
        ("v1.13", builds.clone(), builds.upgraded("v1.33.4+1"), false),
        ("v1.13", fleet(), fleet().upgraded("v1.33.4+1"), true),
        ("v1.13", fleet(), rebased, false),
    ];
    for (index, (release, base, files, is_valid)) in cases.into_iter().enumerate() {
        let report = on_release(release, &base, &files);
        let is_refused = complaints(&report).contains(&"upgrade-plan-invalid");
        let expected = (true, !is_valid, if is_valid { ALL_GO } else { "" });
        assert_eq!((report.admitted, is_refused, &*moves(&report)), expected, "{index}: {:?}", report.findings);
    }
}

#[test]
fn a_plan_may_fail_only_once_the_control_plane_has_moved() {
    let report = between(&fleet().upgraded("v1.33.4+old"), &fleet().upgraded("v1.33.4+new"));
    assert_eq!(moves(&report), "batch held 1; controlPlane replace 3; web held 2");
    assert_eq!(complaints(&report), ["upgrade-plan-invalid", "cannot-scale-or-heal"]);
}

#[test]
fn a_new_version_over_a_deferral_of_the_base_may_be_refused() {
    let base = fleet().annotated(1, DEFER_UPGRADE);
    let between = between(&base, &base.upgraded("v1.34.0"));
    assert_eq!(complaints(&between), ["cannot-scale-or-heal", "upgrade-may-be-unfinished"]);
    assert_eq!(complaints(&against(&base.running(), &base.upgraded("v1.34.0"))), ["cannot-scale-or-heal"]);
}

#[test]
fn machine_pools_have_their_own_slots_and_a_deferred_one_ends_the_chain() {
    let template = fleet().only("AWSMachineTemplate/worker").set("", "kind", json!("AcmeMachinePoolTemplate"));
    let with_pool = |fleet: Objects| {
        let class = fleet.only(CLASS).0[0]["spec"]["workers"]["machineDeployments"][0].clone();
        let class =
            json!({"class": "spot", "bootstrap": class["bootstrap"], "infrastructure": class["infrastructure"]});
        let kind = "spec.workers.machinePools.0.infrastructure.templateRef.kind";
        let pool = json!({"name": "spot", "class": "spot", "replicas": 2});
        (fleet.set(CLASS, "spec.workers.machinePools", json!([class])).and(&template))
            .set(CLASS, kind, json!("AcmeMachinePoolTemplate"))
            .set(CLUSTER, "spec.topology.workers.machinePools", json!([pool]))
    };
    let base = with_pool(fleet().annotated(0, PAUSED));
    let report = between(&base, &base.upgraded("v1.34.0"));
    assert_eq!(moves(&report), "batch held 1; controlPlane replace 3; spot unknown 2; web held 2");

    let (base, annotations) = (with_pool(chain()), "spec.topology.workers.machinePools.0.metadata.annotations");
    let report = between(&base, &base.upgraded("v1.37.0").set(CLUSTER, annotations, json!({DEFER_UPGRADE: ""})));
    assert_eq!(moves(&report), "batch replace 1; controlPlane replace 3; spot held 2; web replace 2");
    assert_eq!(first_change(&report).to, Some(json!("v1.36.0").into()));
}
