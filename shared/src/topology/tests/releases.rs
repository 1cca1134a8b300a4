//! What the controller does in one release and not in another.

use super::*;
use crate::base::json::Json;
use crate::{Inputs, Options};

const BOOTSTRAP: &str = "KubeadmConfigTemplate/";
const PLANE: &str = "KubeadmControlPlaneTemplate";

fn under(release: &str, from: &Objects, to: &Objects) -> Report {
    run(crate::plan, to, &Objects::default(), Some(from), release)
}

/// A v1beta1 class that writes the output of `template` into the hosts of its Cluster's two workers, `web`.
fn legacy_fleet(template: &str) -> Objects {
    let path = "spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template";
    Objects::parse(include_str!("legacy.yaml")).set(CLASS, path, json!(template))
}

fn control_plane(objects: &Objects, release: &str) -> Value {
    let report = run(crate::render, objects, &Objects::default(), None, release);
    report.objects.into_iter().find(|it| it.role == "controlPlane").expect("it is generated").object
}

#[test]
fn a_patch_moves_the_time_of_a_rollout_only_before_v1_13() {
    let from = fleet().set(PLANE, "spec.template.spec.rollout.after", json!("2029-01-01T00:00:00Z"));
    let to = from.with_patch(
        "roll",
        PLANE,
        json!({"op": "add", "path": "/spec/template/spec/rollout/after", "value": CREATED}),
    );
    assert_eq!(moves(&under("v1.12", &from, &to)), "controlPlane unknown 3");
    assert_eq!(moves(&under("v1.13", &from, &to)), "");
}

#[test]
fn from_v1_14_patches_start_from_the_labels_that_the_topology_sets() {
    let objects = (fleet().set(CLUSTER, "spec.topology.controlPlane.metadata.labels", json!({"tier": "gold"})))
        .set(PLANE, "spec.template.metadata.labels", json!({"tier": "tin"}))
        .with_patch("label", PLANE, json!({"op": "add", "path": "/spec/template/metadata/labels/team", "value": "a"}));
    for (release, team) in [("v1.13", Value::Null), ("v1.14", json!("a"))] {
        let labels = control_plane(&objects, release)["metadata"]["labels"].take();
        assert_eq!((&labels["tier"], &labels["team"]), (&json!("gold"), &team), "{release}");
    }
    let without_labels = objects.set(PLANE, "spec.template.metadata", Value::Null);
    assert_eq!(control_plane(&without_labels, "v1.14")["metadata"]["labels"]["team"], "a");
}

#[test]
fn the_taints_of_a_v1beta1_contract_are_misplaced_before_v1_13_5() {
    let (api_version, taints) = (
        "controlplane.cluster.x-k8s.io/v1beta1",
        json!([{"key": "a", "effect": "NoSchedule", "propagation": "Always"}]),
    );
    let objects =
        (fleet().set(CLASS, "spec.patches", Value::Null).set(CLASS, "spec.controlPlane.taints", taints.clone()))
            .set(CLASS, "spec.controlPlane.templateRef.apiVersion", json!(api_version))
            .set(CLASS, "spec.controlPlane.templateRef.kind", json!("AcmePlaneTemplate"))
            .set(PLANE, "apiVersion", json!(api_version))
            .set(PLANE, "kind", json!("AcmePlaneTemplate"));
    assert_eq!(*control_plane(&objects, "v1.13.4").at("spec.machineTemplate.spec.taints"), taints);
    assert_eq!(*control_plane(&objects, "v1.13.5").at("spec.machineTemplate.taints"), taints);
}

#[test]
fn a_patch_that_copies_the_annotations_sees_kubectls_record_only_in_v1_10() {
    let from = legacy_fleet("{{ toJson .builtin.cluster.metadata.annotations | quote }}");
    let to = from.set(CLUSTER, "spec.topology.controlPlane.nodeDrainTimeout", json!("5m"));
    assert_eq!(moves(&under("v1.10", &from, &to)), "web replace 2");
    assert_eq!(moves(&under("v1.11", &from, &to)), "");
}

#[test]
fn a_former_default_that_is_spelt_out_or_dropped_rotates_nothing() {
    let spelt_out = (fleet().set(BOOTSTRAP, "spec.template.spec.format", json!("cloud-config"))).set(
        BOOTSTRAP,
        "spec.template.spec.joinConfiguration.nodeRegistration.imagePullPolicy",
        json!("IfNotPresent"),
    );
    assert_eq!(moves(&plan(&fleet(), &spelt_out)), "");
    assert_eq!(moves(&plan(&spelt_out, &fleet())), "");
    let other = fleet().set(
        BOOTSTRAP,
        "spec.template.spec.joinConfiguration.nodeRegistration.imagePullPolicy",
        json!("Always"),
    );
    assert_eq!(moves(&plan(&spelt_out, &other)), "batch replace 1; web replace 2");
}

#[test]
fn a_class_too_large_for_kubectls_record_can_be_applied_server_side() {
    let padding = (0..80).map(|index| {
        let schema = json!({"type": "string", "description": "x".repeat(4000)});
        json!({"name": format!("pad{index}"), "required": false, "schema": {"openAPIV3Schema": schema}})
    });
    let from = fleet().edit(CLASS, |class| class["spec"]["variables"].as_array_mut().unwrap().extend(padding.clone()));
    let to = from.set(CLASS, "metadata.labels", json!({"team": "a"}));
    for (server_side, manager) in [(true, None), (true, Some("flux")), (false, None)] {
        let mut inputs = Inputs::at(NOW.parse().unwrap());
        (inputs.files, inputs.base) = (to.manifests(), Some(from.manifests()));
        let options = Options { server_side, field_manager: manager.map(String::from), ..Options::default() };
        assert_eq!(crate::plan(&inputs, &options).unwrap().admitted, server_side, "{manager:?}");
    }
}
