use serde_json::{Value, json};

use super::MD;
use super::releases::{Release, under_each_release};
use crate::base::labels::PAUSED;
use crate::testing::*;

const HOST: &str = "spec.template.spec.infrastructureRef.name";
const VERSION: &str = "spec.template.spec.version";
const SKIP: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

/// Paused on its way to another template, with four old Machines and `new` others.
fn mid_rollout(new: u64) -> (Objects, Objects) {
    let files = plain().set(MD, HOST, json!("large")).set(MD, "spec.paused", json!(true));
    let next = files.only(MD).set(MD, "metadata.name", json!("next")).set(MD, "spec.replicas", json!(new)).running();
    let next = next.without(MD).set("MachineSet/", "metadata.ownerReferences.0.name", json!("web"));
    (plain().running().without(MD).and(&files.running().only(MD)).and(&next), files)
}

fn manager(args: &[&str]) -> Objects {
    Objects(vec![json!({"apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "capi", "namespace": "capi", "labels": {"cluster.x-k8s.io/provider": "cluster-api"}},
        "spec": {"template": {"spec": {"containers": [{"name": "manager", "args": args}]}}}})])
}

/// Only the check of kubeadm's skew fails.
fn one_minor_behind() -> Objects {
    plain().set(MD, VERSION, json!("v1.32.9"))
}

#[test]
fn a_deployment_paused_mid_rollout_scales_each_set_apart() {
    under_each_release(|release| {
        let (state, files) = mid_rollout(1);
        assert_eq!(moves(&release.rollout(&state)), "web held 4");
        for (replicas, expected) in [(6, "web create 2; web held 4"), (0, "web delete 5"), (1, "web delete 4")] {
            assert_eq!(moves(&release.against(&state, &files.set(MD, "spec.replicas", json!(replicas)))), expected);
        }
        let smaller = files.set(MD, "spec.replicas", json!(3));
        assert_eq!(moves(&release.against(&state, &smaller)), "web delete 1; web held 3");
    });
}

#[test]
fn a_pause_does_not_hold_the_old_machines_once_the_new_set_is_full() {
    under_each_release(|release| assert_eq!(moves(&release.rollout(&mid_rollout(4).0)), "web delete 4"));
}

#[test]
fn a_set_that_is_scaled_down_already_goes_on_under_the_pause_annotation() {
    let state = mid_rollout(1).0.set(MD, "metadata.annotations", json!({PAUSED: ""}));
    let state = state.set("MachineSet/web", "spec.replicas", json!(3));
    assert_eq!(moves(&Release::V1_13.rollout(&state)), "web delete 1; web held 3");
}

#[test]
fn a_paused_set_holds_its_machines() {
    let state = plain().running().set("MachineSet/", "metadata.annotations", json!({PAUSED: ""}));
    assert_eq!(moves(&against(&state, &plain().set(MD, HOST, json!("large")))), "web held 4");
}

#[test]
fn preflight_checks_hold_only_if_the_controller_runs_them() {
    for (arg, expected) in [
        ("--leader-elect", "web held 4"),
        ("--feature-gates=MachineSetPreflightChecks=0", "web replace 4"),
        ("--feature-gates=AllBeta=false", "web replace 4"),
        ("--feature-gates=MachineSetPreflightChecks=${EXP:=true}", "web unknown 4"),
        ("--machineset-preflight-checks=", "web replace 4"),
        ("--machineset-preflight-checks=ControlPlaneIsStable", "web replace 4"),
        ("--machineset-preflight-checks=KubeadmVersionSkew", "web held 4"),
        ("--machineset-preflight-checks=All", "web held 4"),
        ("--machineset-preflight-checks=$(CHECKS)", "web unknown 4"),
    ] {
        let report = run(crate::plan, &one_minor_behind(), &manager(&[arg]), Some(&plain()), "v1.13");
        assert_eq!(moves(&report), expected, "{arg}");
    }
}

#[test]
fn the_preflight_gate_is_off_by_default_up_to_v1_8() {
    let (base, files) = (Release::V1_10.written(&plain()), Release::V1_10.written(&one_minor_behind()));
    let under = |release, args: &[&str]| moves(&run(crate::plan, &files, &manager(args), Some(&base), release));
    assert_eq!(under("v1.8", &[]), "web replace 4");
    assert_eq!(under("v1.8", &["--feature-gates", "AllAlpha=true"]), "web held 4");
    assert_eq!(under("v1.9", &[]), "web held 4");
}

#[test]
fn the_owners_skip_annotation_hides_that_of_the_template() {
    let under = |release, own: Value| {
        let files = one_minor_behind().set("KubeadmConfigTemplate/", "metadata.annotations", json!({SKIP: "All"}));
        let files = files.set(MD, "metadata.annotations", own);
        moves(&run(crate::plan, &files, &Objects::default(), Some(&plain()), release))
    };
    assert_eq!(under("v1.14", json!(null)), "web replace 4");
    assert_eq!(under("v1.14", json!({SKIP: "ControlPlaneIsStable"})), "web held 4");
    assert_eq!(under("v1.13", json!(null)), "web held 4");

    let [base, files] = [plain(), one_minor_behind()].map(|it| it.without("KubeadmConfigTemplate/"));
    assert_eq!(moves(&run(crate::plan, &files, &Objects::default(), Some(&base), "v1.14")), "web unknown 4");
}

#[test]
fn a_skip_annotation_on_the_current_set_counts() {
    let state = mid_rollout(1).0.set(MD, "spec.paused", json!(null));
    let state = state.set(MD, VERSION, json!("v1.32.9")).set("MachineSet/next", VERSION, json!("v1.32.9"));
    assert_eq!(moves(&Release::V1_13.rollout(&state)), "web delete 1; web held 3");
    let state = state.set("MachineSet/next", "metadata.annotations", json!({SKIP: "All"}));
    assert_eq!(moves(&Release::V1_13.rollout(&state)), "web delete 1; web replace 3");
}

#[test]
fn no_check_fails_for_a_cluster_that_refers_to_no_control_plane() {
    let endpoint = json!({"infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AWSCluster", "name": "shop"}});
    let [base, files] = [plain(), one_minor_behind()].map(|it| it.set("Cluster/", "spec", endpoint.clone()));
    assert_eq!(moves(&between(&base, &files)), "web replace 4");
}

#[test]
fn up_to_v1_7_4_a_pruned_old_template_stops_the_rollout() {
    let renamed = plain().set("KubeadmConfigTemplate/", "metadata.name", json!("web-2"));
    let renamed = renamed.set(MD, "spec.template.spec.bootstrap.configRef.name", json!("web-2"));
    let under = |release: &str, files: &Objects| {
        let mut inputs = crate::Inputs::at(NOW.parse().unwrap());
        inputs.files = Release::V1_10.written(files).manifests();
        inputs.base = Some(Release::V1_10.written(&plain()).manifests());
        let options = crate::Options { capi_version: Some(release.into()), prune: Some(true), ..Default::default() };
        moves(&crate::plan(&inputs, &options).unwrap())
    };
    assert_eq!(under("v1.7.4", &renamed), "web held 4");
    assert_eq!(under("v1.7.5", &renamed), "web replace 4");
    let strategy = json!({"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 1}});
    assert_eq!(under("v1.7.4", &renamed.set(MD, "spec.rollout.strategy", strategy)), "web held 3; web unknown 1");
}
