//! Upgrades of Cluster API itself, and plans for which nothing shows the release.

use serde_json::{Value, json};

use crate::report::{ReleaseSource, Report};
use crate::testing::*;
use crate::{Inputs, Options};

const IP_FAMILY: &str = "'{{ .builtin.cluster.network.ipFamily }}'";
const ANNOTATIONS: &str = "{{ toJson .builtin.cluster.metadata.annotations | quote }}";
const PLANE: &str = "KubeadmControlPlane/";

fn plan(base: Option<&Objects>, state: &Objects, files: &Objects, chosen: Option<&str>) -> Report {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.state, inputs.base) = (files.manifests(), state.manifests(), base.map(Objects::manifests));
    crate::plan(&inputs, &Options { capi_version: chosen.map(String::from), ..Options::default() }).unwrap()
}

fn from_to(base: &Objects, files: &Objects) -> Report {
    plan(Some(base), &Objects::default(), files, None)
}

fn legacy_fleet(template: &str) -> Objects {
    let path = "spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template";
    Objects::parse(include_str!("../../topology/tests/legacy.yaml")).set("ClusterClass/", path, json!(template))
}

fn upgrades(report: &Report) -> String {
    let notes = report.findings.iter().filter(|finding| finding.code == "provider-upgraded");
    notes.filter_map(|note| note.message.split("upgrade of ").nth(1)).collect::<Vec<_>>().join("; ")
}

fn operators(kind: &str, name: &str, version: &str) -> Objects {
    Objects::parse(&format!(
        "{{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: {kind}, metadata: {{name: {name}, namespace: capi}},
          spec: {{version: {version}}}}}"
    ))
}

fn core(version: &str) -> Objects {
    operators("CoreProvider", "cluster-api", version)
}

fn recorded(version: &str) -> Objects {
    Objects::parse(&format!(
        "{{apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Provider, metadata: {{name: capi, namespace: capi}},
          providerName: cluster-api, type: CoreProvider, version: {version}}}"
    ))
}

fn turtles(version: &str) -> Objects {
    Objects::parse(&format!(
        "{{apiVersion: turtles-capi.cattle.io/v1alpha1, kind: CAPIProvider, metadata: {{name: cluster-api, namespace: capi}},
          spec: {{type: core, version: {version}}}}}"
    ))
}

fn controller(image: &str) -> Objects {
    Objects::parse(&format!(
        "{{apiVersion: apps/v1, kind: Deployment, spec: {{template: {{spec: {{containers: [{{name: manager, image: '{image}'}}]}}}}}},
          metadata: {{name: capi, namespace: capi, labels: {{cluster.x-k8s.io/provider: cluster-api}}}}}}"
    ))
}

fn upstream_controller(tag: &str) -> Objects {
    controller(&format!("mirror.example:5000/cluster-api-controller:{tag}"))
}

/// Runs under v1.13, with workers whose last command copies the Cluster's annotations.
fn copying_annotations() -> Objects {
    let selector = json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "AWSMachineTemplate",
        "matchResources": {"machineDeploymentClass": {"names": ["general"]}}});
    let operation = json!({"op": "add", "path": "/spec/template/spec/note", "valueFrom": {"template": ANNOTATIONS}});
    let patch = json!({"name": "note", "definitions": [{"selector": selector, "jsonPatches": [operation]}]});
    fleet().set("ClusterClass/", "spec.patches.9", patch)
}

#[test]
fn each_way_of_installing_is_planned_as_an_upgrade() {
    for declare in [core, recorded, turtles, upstream_controller] {
        let [old, new] = ["v1.10.2", "v1.11.3"].map(|version| legacy_fleet(IP_FAMILY).and(&declare(version)));
        let report = from_to(&old, &new);
        assert_eq!(upgrades(&report), "cluster-api from v1.10.2 to v1.11.3");
        assert_eq!(moves(&report), "web replace 2");
        assert_eq!(reasons(&report), ["infrastructure-template-changed", "release-upgraded"]);
        assert_eq!(first_change(&report).from, Some(json!("IPv6").into()));

        let unchanged = from_to(&old, &old);
        assert_eq!((upgrades(&unchanged), moves(&unchanged)), Default::default());
        assert_eq!(unchanged.capi_version.as_deref(), Some("v1.10.2"));
    }
}

#[test]
fn a_release_that_only_the_new_side_shows_may_be_an_upgrade() {
    let fleet = legacy_fleet(IP_FAMILY);
    for declare in [core, recorded, turtles, upstream_controller] {
        for base in [fleet.clone(), fleet.and(&core("null"))] {
            let report = from_to(&base, &declare("v1.11.3"));
            assert_eq!(moves(&report), "web unknown 2");
            assert!(reasons(&report).contains(&"release-unknown"));
        }
    }
    assert_eq!(moves(&from_to(&legacy_fleet("none"), &core("v1.11.3"))), "");
    assert_eq!(moves(&plan(Some(&fleet), &Objects::default(), &core("v1.11.3"), Some("v1.11.3"))), "");

    let state = copying_annotations().running();
    assert_eq!(moves(&plan(None, &state, &core("v1.14.0"), None)), "batch unknown 1; web unknown 2");
    assert_eq!(moves(&plan(None, &plain().running(), &core("v1.14.0"), None)), "");
}

#[test]
fn an_image_that_is_swapped_under_its_tag_is_unknown_unless_it_is_a_mirror() {
    let pinned = |image: &str| {
        core("v1.13.4").set("", "spec.deployment.containers", json!([{"name": "manager", "imageUrl": image}]))
    };
    let unlabelled = |image| controller(image).set("", "metadata.labels", Value::Null);
    let (upstream, fork) = ("k8s.example/cluster-api-controller:v1.13.4", "vendor.example/fork:v1.13.4");
    for (old, new, unknown) in [
        (controller(upstream), controller(fork), 7),
        (controller(fork), controller("another.example/fork:v1.13.4"), 7),
        (unlabelled(upstream), unlabelled(fork), 7),
        (pinned(upstream), pinned(fork), 7),
        (pinned(fork), core("v1.13.4"), 7),
        (controller(upstream), upstream_controller("v1.13.4"), 0),
    ] {
        assert_eq!(from_to(&plain().and(&old), &plain().and(&new)).summary.unknown, unknown, "{new:?}");
    }
}

#[test]
fn the_controllers_settings_count_wherever_they_are_written() {
    const OFF: &str = "MachineSetPreflightChecks=false";
    let behind = plain().set("MachineDeployment/", "spec.template.spec.version", json!("v1.32.0"));
    let operated = |path, value| core("v1.13.4").set("", path, value);
    let deployment = upstream_controller("v1.13.4");
    let deployment = deployment.set("", "spec.template.spec.containers.0.args", json!(["--feature-gates", OFF]));
    for settings in [
        deployment.clone(),
        deployment.set("", "metadata.labels", Value::Null),
        deployment.and(&core("v1.13.4")),
        operated("spec.manager.featureGates", json!({"MachineSetPreflightChecks": false})),
        operated("spec.manager.additionalArgs", json!({"--machineset-preflight-checks": "ControlPlaneIsStable"})),
        operated("spec.deployment.containers", json!([{"name": "manager", "args": {"--feature-gates": OFF}}])),
        turtles("v1.13.4").set("", "spec.variables", json!({"EXP_MACHINE_SET_PREFLIGHT_CHECKS": "false"})),
    ] {
        for report in [
            between(&plain().and(&settings), &behind.and(&settings)),
            against(&plain().running().and(&settings), &behind),
            against(&plain().running(), &behind.and(&settings)),
        ] {
            assert_eq!(moves(&report), "web replace 4", "{settings:?}");
        }
    }
    assert_eq!(moves(&between(&behind, &behind.and(&deployment))), "web unknown 4");

    for (seen, is_assumed) in
        [(Objects::default(), true), (core("v1.13.4"), true), (upstream_controller("v1.13.4"), false)]
    {
        let report = between(&plain().and(&seen), &behind.and(&seen));
        let says_so = report.assumptions.iter().any(|it| it.contains("MachineSetPreflightChecks"));
        assert_eq!((&*moves(&report), says_so), ("web held 4", is_assumed));
    }
}

#[test]
fn an_upgrade_that_changes_no_template_keeps_every_machine() {
    for (from, to) in [("v1.9.4", "v1.10.2"), ("v1.10.2", "v1.11.3"), ("v1.10.2", "v1.13.4"), ("v1.11.3", "v1.12.7")] {
        let report = from_to(&legacy_fleet("none").and(&core(from)), &core(to));
        assert_eq!((moves(&report), report.summary.keep), (String::new(), 5), "{from} to {to}");
    }
}

#[test]
fn a_state_is_rendered_under_the_release_that_it_shows() {
    let state = copying_annotations().running().and(&recorded("v1.13.4"));
    let rollout = |release| run(crate::rollout, &Objects::default(), &state, None, release);
    assert_eq!(moves(&rollout("v1.13")), "");
    for report in [
        rollout("v1.14"),
        plan(None, &state, &copying_annotations(), Some("v1.14")),
        plan(None, &state, &core("v1.14.0"), None),
    ] {
        assert_eq!(upgrades(&report), "cluster-api from v1.13.4 to v1.14.0");
        assert_eq!(moves(&report), "batch replace 1; web replace 2");
    }
    assert_eq!(upgrades(&rollout("v1.12")), "");
}

#[test]
fn an_upgrade_without_the_class_is_unknown() {
    let state = fleet().running().without("ClusterClass/").and(&recorded("v1.13.4"));
    assert_eq!(run(crate::rollout, &Objects::default(), &state, None, "v1.14").summary.keep, 0);
}

#[test]
fn a_chosen_release_does_not_hide_the_bump_of_a_provider() {
    let fleet = legacy_fleet(IP_FAMILY);
    for base in [fleet.clone(), fleet.and(&core("v1.10.2"))] {
        let report = plan(Some(&base), &Objects::default(), &core("v1.11.3"), Some("v1.10"));
        assert_eq!((report.capi_version.as_deref(), &*moves(&report)), (Some("v1.11.3"), "web replace 2"));
    }
}

#[test]
fn a_control_plane_of_manifests_is_made_by_the_former_release() {
    let timeout = "spec.template.spec.kubeadmConfigSpec.clusterConfiguration.apiServer.timeoutForControlPlane";
    let base = legacy_fleet("none").set("KubeadmControlPlaneTemplate/", timeout, json!("20m")).and(&core("v1.10.2"));
    assert_eq!(moves(&from_to(&base, &core("v1.11.3"))), "controlPlane replace 3");
    assert_eq!(moves(&from_to(&base, &core("v1.11.4"))), "");
}

#[test]
fn a_bump_to_a_release_that_cannot_be_read_is_unknown() {
    let vendors = |tag| controller(&format!("vendor.example/capi:{tag}"));
    for (old, new, code) in [
        (upstream_controller("v1.13.4"), upstream_controller("latest"), "release-unknown"),
        (vendors("4.18"), vendors("4.19"), "release-unknown"),
        (core("v1.13.4"), core("null"), "release-unknown"),
        (core("v1.13.4"), core("v1.99.0"), "unsupported-release"),
    ] {
        for chosen in [None, Some("v1.13")] {
            let report = plan(Some(&plain().and(&old)), &Objects::default(), &new, chosen);
            assert_eq!((report.summary.unknown, reasons(&report)), (7, vec![code]), "{}", upgrades(&report));
        }
        assert_eq!(moves(&from_to(&plain().and(&new), &plain().and(&new))), "");
    }
}

#[test]
fn releases_that_fit_the_input_and_disagree_give_unknown() {
    let edit =
        |objects: &Objects| objects.set(PLANE, "spec.kubeadmConfigSpec.initConfiguration.skipPhases", json!(["addon"]));
    let report = from_to(&plain(), &edit(&plain()));
    assert_eq!(moves(&report), "controlPlane unknown 1");
    assert!(reasons(&report).contains(&"release-unknown"));

    let shown = plain().and(&core("v1.13.4"));
    assert_eq!(moves(&from_to(&shown, &edit(&shown))), "");
    let algorithm = "spec.kubeadmConfigSpec.clusterConfiguration.encryptionAlgorithm";
    let too_new_for_v1_11 = plain().set(PLANE, algorithm, json!("RSA-4096"));
    assert_eq!(moves(&from_to(&too_new_for_v1_11, &edit(&too_new_for_v1_11))), "");
}

#[test]
fn a_patch_that_only_an_earlier_release_carries_over_gives_unknown() {
    let base = fleet().set("KubeadmControlPlaneTemplate/", "spec.template.spec.rollout.after", json!(CREATED));
    let selector = json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "KubeadmControlPlaneTemplate",
        "matchResources": {"controlPlane": true}});
    let operation = json!({"op": "add", "path": "/spec/template/spec/rollout/after", "value": "2030-02-01T00:00:00Z"});
    let patch = json!({"name": "roll", "definitions": [{"selector": selector, "jsonPatches": [operation]}]});
    assert_eq!(moves(&from_to(&base, &base.set("ClusterClass/", "spec.patches.9", patch))), "controlPlane unknown 3");
}

#[test]
fn ordinary_edits_stay_definite_without_a_release() {
    for base in [fleet(), legacy_fleet(IP_FAMILY)] {
        let edits = [
            (&*format!("{WORKERS}.0.replicas"), json!(5)),
            (&*format!("{WORKERS}.0.replicas"), json!(1)),
            (&*format!("{WORKERS}.0.failureDomain"), json!("b")),
            ("spec.topology.controlPlane.metadata.labels", json!({"team": "a"})),
        ]
        .map(|(path, value)| base.set("Cluster/", path, value));
        for files in edits {
            let report = from_to(&base, &files);
            assert_eq!((report.admitted, report.summary.unknown), (true, 0), "{}", moves(&report));
        }
    }
}

#[test]
fn crds_with_a_field_that_no_known_release_has_show_a_newer_one() {
    let crd = |field: &str| {
        let spec = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {field: {"type": "boolean"}}});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        let version: Value = json!({"name": "v1beta2", "served": true, "storage": true, "schema": schema});
        Objects(vec![json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "machinedeployments.cluster.x-k8s.io"},
            "spec": {"group": "cluster.x-k8s.io", "names": {"kind": "MachineDeployment"}, "versions": [version]}})])
    };
    let report = plan(Some(&plain()), &crd("pinned"), &plain(), None);
    assert_eq!(
        (report.capi_version_source, complaints(&report)),
        (Some(ReleaseSource::Crds), vec!["unsupported-release"])
    );
    assert_eq!(complaints(&plan(Some(&plain()), &crd("paused"), &plain(), None)), [""; 0]);
}
