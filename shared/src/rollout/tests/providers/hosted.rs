//! What happens to a control plane that has no Machines.

use serde_json::json;

use super::*;
use crate::report::HostedEffect::{self, *};
use crate::report::{Condition, Policy};

fn effect(report: &Report) -> HostedEffect {
    report.owners[0].hosted.as_ref().expect("the control plane is hosted").effect
}

fn crosses(mut report: Report, condition: Condition) -> bool {
    report.judge(&Policy { fail_on: vec![condition], ..Policy::default() });
    report.gates[0].crossed
}

#[test]
fn an_upgrade_or_a_restart_crosses_the_control_planes_gate_and_an_update_does_not() {
    for (kind, path, value, expected) in [
        ("KamajiControlPlane", "spec.version", "v1.34.0", Upgrade),
        ("KamajiControlPlane", "spec.version", "v1.33.1", Upgrade),
        ("KamajiControlPlane", "spec.apiServer.extraArgs", "[--v=2]", Restart),
        ("KamajiControlPlane", "spec.apiServer", "{}", Nothing),
        ("KamajiControlPlane", "spec.replicas", "3", Update),
        ("KamajiControlPlane", "spec.replicas", "0", Restart),
        ("KamajiControlPlane", "spec.addons.konnectivity.agent.version", "v0.30.0", Restart),
        ("KamajiControlPlane", "spec.deployment.nodeSelector.planes", "''", Restart),
        ("KamajiControlPlane", "spec.network.serviceType", "NodePort", Unknown),
        ("K0smotronControlPlane", "spec.version", "v1.33.4-k0s.1", Upgrade),
        ("K0smotronControlPlane", "spec.version", "v1.35.0", Refused),
        ("K0smotronControlPlane", "spec.resources.limits.cpu", "1", Restart),
        ("K0smotronControlPlane", "spec.controllerPlaneFlags", "[--debug]", Restart),
        ("K0smotronControlPlane", "spec.replicas", "3", Restart),
        ("AWSManagedControlPlane", "spec.version", "v1.35", Upgrade),
        ("AWSManagedControlPlane", "spec.version", "v1.33.9", Nothing),
        ("AWSManagedControlPlane", "spec.version", "v1.32", Refused),
        ("AWSManagedControlPlane", "spec.additionalTags.team", "a", Update),
        ("AzureManagedControlPlane", "spec.version", "v1.33.5", Upgrade),
        ("AzureManagedControlPlane", "spec.version", "v1.35.0", Unknown),
        ("AzureManagedControlPlane", "spec.machineTemplate.metadata.labels.team", "a", Update),
        ("AzureASOManagedControlPlane", "spec.version", "v1.34.0", Upgrade),
        ("GCPManagedControlPlane", "spec.version", "v1.33.3", Upgrade),
        ("GCPManagedControlPlane", "spec.version", "v1.33.4-gke.7", Nothing),
        ("GCPManagedControlPlane", "spec.releaseChannel", "stable", Update),
        ("OtherControlPlane", "spec.version", "v1.34.0", Unknown),
    ] {
        let old = cluster("controlPlaneRef", &object(kind, "{version: v1.33.4}"));
        let new = old.set(kind, path, yaml(value));
        for report in [between(&old, &new), against(&old.running(), &new)] {
            assert_eq!((effect(&report), report.machines.len()), (expected, 0), "{kind} {path}: {value}");
            assert_eq!(crosses(report.clone(), Condition::Replace), expected == Unknown, "{kind} {path}");
            let is_disruptive = matches!(expected, Upgrade | Restart | Unknown);
            assert_eq!(crosses(report, Condition::ControlPlane), is_disruptive, "{kind} {path}");
        }
    }
}

#[test]
fn kamaji_fails_on_a_version_that_was_admitted_unless_the_spec_is_already_ahead_of_it() {
    let old = cluster("controlPlaneRef", &object("KamajiControlPlane", "{version: v1.33.4}"));
    let at = |version: &str| old.set("Kamaji", "spec.version", json!(version));
    for version in ["v1.32.9", "v1.35.0"] {
        let report = between(&old, &at(version));
        assert_eq!((report.admitted, effect(&report), complaints(&report)), (true, Refused, vec!["provider-fails"]));
    }
    let stuck = at("v1.35.0").running().set("Kamaji", "status.version", json!("v1.33.4"));
    let report = against(&stuck, &at("v1.34.0"));
    assert_eq!((effect(&report), report.summary.errors), (Unknown, 0));
}

#[test]
fn a_pause_holds_an_upgrade_and_an_open_edit_of_the_cluster_is_unknown() {
    let old = cluster("controlPlaneRef", &object("KamajiControlPlane", "{version: v1.33.4}"));
    let paused = old.set("Cluster/", "spec.paused", json!(true));
    let report = between(&paused, &paused.set("Kamaji", "spec.version", json!("v1.34.0")));
    assert_eq!((effect(&report), crosses(report, Condition::ControlPlane)), (Held, false));
    let report = between(&old, &old.set("Cluster/", "spec.clusterNetwork.apiServerPort", json!(443)));
    assert_eq!(effect(&report), Unknown);
}

#[test]
fn workers_wait_for_a_ready_control_plane_that_reports_no_version() {
    let plane = object("AWSManagedControlPlane", "{version: v1.33.4}");
    let old =
        plain().without("KubeadmControlPlane/").set("Cluster/", "spec.controlPlaneRef", reference(&plane)).and(&plane);
    let new = old.set("MachineDeployment/", "spec.replicas", json!(6));
    for (status, expected) in
        [(json!({"ready": true}), ""), (json!({"ready": true, "version": "v1.33.4"}), "web create 2")]
    {
        let report = against(&old.running().set("AWSManagedControlPlane/", "status", status), &new);
        assert_eq!((&*moves(&report), complaints(&report).contains(&"creation-held")), (expected, expected.is_empty()));
    }
}

#[test]
fn a_config_map_of_k0smotron_is_an_add_on_among_its_manifests_and_open_as_a_mount() {
    let map = Objects(vec![yaml(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: more, namespace: retail}, data: {a: b}}",
    )]);
    for (field, expected) in [("manifests", Nothing), ("mounts", Unknown)] {
        let plane = object("K0smotronControlPlane", &format!("{{{field}: [{{name: a, configMap: {{name: more}}}}]}}"));
        let old = cluster("controlPlaneRef", &plane).and(&map);
        let report = between(&old, &old.set("ConfigMap/", "data.a", json!("c")));
        let is_add_on = report.findings.iter().any(|it| it.message.contains("add-ons"));
        assert_eq!((effect(&report), is_add_on), (expected, expected == Nothing), "{field}");
    }
}

#[test]
fn kamajis_pods_restart_for_the_server_of_konnectivity_and_not_for_its_agent() {
    let plane = object("KamajiControlPlane", "{version: v1.33.4, addons: {konnectivity: {agent: {version: a}}}}");
    let old = cluster("controlPlaneRef", &plane);
    for (path, value, expected) in [
        ("spec.addons.konnectivity.agent.version", "b", Update),
        ("spec.addons.konnectivity", "null", Restart),
        ("spec.replicas", "3", Restart),
    ] {
        assert_eq!(effect(&between(&old, &old.set("Kamaji", path, yaml(value)))), expected, "{path}");
    }
}

#[test]
fn k0smotron_restarts_its_pods_for_any_edit_once_they_have_the_specs_hash() {
    let old = cluster("controlPlaneRef", &object("K0smotronControlPlane", "{version: v1.33.4}"));
    for (release, path, value, expected) in [
        ("v1.9.0", "spec.replicas", "3", Update),
        ("v1.9.0", "spec.controllerPlaneFlags", "[--debug]", Nothing),
        ("v1.9.0", "spec.kubeconfigSecretMetadata.annotations.team", "a", Restart),
        ("v1.9.0", "spec.kubeconfigSecretMetadata.labels.team", "a", Unknown),
        ("v1.10.5", "spec.replicas", "3", Unknown),
        ("v2.1.0", "spec.replicas", "3", Restart),
    ] {
        let provider = installed("k0sproject-k0smotron", release)
            .set("", "metadata.name", json!("control-plane-k0sproject-k0smotron"))
            .set("", "type", json!("ControlPlaneProvider"));
        let report = against(&old.running().and(&provider), &old.set("K0smotron", path, yaml(value)));
        assert_eq!(effect(&report), expected, "{release} {path}");
    }
}
