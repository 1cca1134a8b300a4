//! What the tables refuse and default when no CRD is at hand.

use serde_json::{Value, json};

use super::{Mode::ClientSide, Store, widget, yaml};
use crate::base::json::Json;

const CONFIG: &str = "bootstrap.cluster.x-k8s.io KubeadmConfig";

/// `kind` is a group and a kind.
fn manifest(kind: &str, version: &str, spec: Value) -> Value {
    let (group, kind) = kind.split_once(' ').unwrap();
    let metadata = json!({"name": "a", "namespace": "ns"});
    json!({"apiVersion": format!("{group}/{version}"), "kind": kind, "metadata": metadata, "spec": spec})
}

/// Rows are `release version | spec | complaints`. `LONG` is a text of 10,241 characters.
fn creations(kind: &str, rows: &str) {
    for row in rows.lines().map(str::trim) {
        let [target, spec, expected] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else { panic!("{row}") };
        let (release, version) = target.split_once(' ').unwrap();
        let manifest = manifest(kind, version, yaml(&spec.replace("LONG", &"a".repeat(10_241))));
        assert_eq!(Store::new(release, "").apply(&manifest, ClientSide).complaints(), expected, "{row}");
    }
}

#[test]
fn each_sort_of_bound_refuses() {
    creations(
        CONFIG,
        "v1.14 v1beta2 | {format: cloud-init} | invalid-value@spec.format
        v1.7 v1beta1 | {files: [{path: a, encoding: b64}]} | invalid-value@spec.files[0].encoding
        v1.14 v1beta2 | {files: [{content: a}]} | invalid-value@spec.files[0].path
        v1.14 v1beta2 | {files: []} | invalid-value@spec.files
        v1.14 v1beta1 | {files: []} |
        v1.14 v1beta2 | {ntp: {}} | invalid-value@spec.ntp
        v1.14 v1beta2 | {joinConfiguration: {controlPlane: {}, nodeRegistration: {taints: []}}} |
        v1.14 v1beta2 | {mounts: [[a, '']]} | invalid-value@spec.mounts[0][1]
        v1.14 v1beta2 | {initConfiguration: {localAPIEndpoint: {bindPort: 0}}} | \
            invalid-value@spec.initConfiguration.localAPIEndpoint.bindPort
        v1.14 v1beta2 | {clusterConfiguration: {scheduler: {extraArgs: [{name: v, value: a}, {name: v, value: b}]}}} | \
            failed-rule@spec.clusterConfiguration.scheduler.extraArgs",
    );
    creations(
        "cluster.x-k8s.io Cluster",
        "v1.14 v1beta2 | {infrastructureRef: {apiGroup: a.example/v1, kind: Site, name: a}} | \
            invalid-value@spec.infrastructureRef.apiGroup",
    );
}

#[test]
fn a_bound_holds_only_in_its_releases() {
    creations(
        CONFIG,
        "v1.9 v1beta1 | {preKubeadmCommands: [LONG]} |
        v1.10.0 v1beta1 | {preKubeadmCommands: [LONG]} | invalid-value@spec.preKubeadmCommands[0]
        v1.99 v1beta2 | {preKubeadmCommands: [LONG]} | not-checked@spec.preKubeadmCommands[0]
        v1.10.2 v1beta1 | {format: ignition, ignition: {containerLinuxConfig: {additionalConfig: LONG}}} | \
            invalid-value@spec.ignition.containerLinuxConfig.additionalConfig
        v1.10.3 v1beta1 | {format: ignition, ignition: {containerLinuxConfig: {additionalConfig: LONG}}} |
        v1.12 v1beta2 | {diskSetup: {partitions: [{device: a}]}} | invalid-value@spec.diskSetup.partitions[0].layout
        v1.13 v1beta2 | {diskSetup: {partitions: [{device: a}]}} | failed-rule@spec.diskSetup.partitions[0]",
    );
}

#[test]
fn a_field_is_unknown_before_its_first_release() {
    let (deployment, class) = ("cluster.x-k8s.io MachineDeployment", "cluster.x-k8s.io ClusterClass");
    let control_plane = "controlplane.cluster.x-k8s.io KubeadmControlPlane";
    let from_file = "{clusterConfiguration: {scheduler: {extraEnvs: [{name: a, valueFrom: {fileKeyRef: {}}}]}}}";
    let rows = [
        (deployment, "v1.9.7", "v1.9.8", "{machineNamingStrategy: {}}"),
        (deployment, "v1.7.3", "v1.7.4", "{strategy: {remediation: {}}}"),
        (deployment, "v1.9.11", "v1.10.0", "{template: {spec: {readinessGates: [{polarity: Negative}]}}}"),
        (control_plane, "v1.8.12", "v1.9.0", "{machineNamingStrategy: {}}"),
        (class, "v1.9.11", "v1.10.0", "{infrastructureNamingStrategy: {}}"),
        (CONFIG, "v1.11.11", "v1.12.0", from_file),
        (CONFIG, "v1.7.3", "v1.7.4", "{joinConfiguration: {discovery: {file: {kubeConfig: {}}}}}"),
    ];
    for (kind, last_without, first_with, spec) in rows {
        let manifest = manifest(kind, "v1beta1", yaml(spec));
        let is_unknown =
            |release| Store::new(release, "").apply(&manifest, ClientSide).complaints().contains("unknown-field");
        assert_eq!([last_without, first_with].map(is_unknown), [true, false], "{spec}");
    }
}

#[test]
fn an_update_may_keep_a_value_that_is_out_of_bounds() {
    let config = |first: &str, last: &str| {
        manifest(CONFIG, "v1beta1", json!({"preKubeadmCommands": [first], "postKubeadmCommands": [last]}))
    };
    let long = "a".repeat(10_241);
    let mut store = Store::new("v1.10", &config(&long, "a").to_string());
    assert_eq!(store.apply(&config(&long, "b"), ClientSide).complaints(), "");
    let edited = config(&format!("{long}b"), "b");
    assert_eq!(store.apply(&edited, ClientSide).complaints(), "invalid-value@spec.preKubeadmCommands[0]");
}

#[test]
fn only_a_mutating_webhook_supplies_a_required_field_that_go_always_writes() {
    let template = |kind: &str| json!({"ref": {"apiVersion": "a.example/v1", "kind": kind, "name": "a"}});
    let variables = yaml("[{name: zone, schema: {openAPIV3Schema: {type: string}}}]");
    let spec = json!({
        "infrastructure": template("SiteTemplate"), "controlPlane": template("PlaneTemplate"), "variables": variables,
    });
    let class = manifest("cluster.x-k8s.io ClusterClass", "v1beta1", spec);
    for (release, expected) in [("v1.10", ""), ("v1.11", "invalid-value@spec.variables[0].required")] {
        assert_eq!(Store::new(release, "").apply(&class, ClientSide).complaints(), expected);
    }
}

#[test]
fn the_schemas_defaults_are_stored() {
    let envs = "clusterConfiguration.scheduler.extraEnvs";
    let mut spec = json!({});
    spec.set_at(envs, yaml("[{name: a, valueFrom: {fileKeyRef: {volumeName: b, path: c, key: d}}}]"));
    let stored = Store::new("v1.14", "").apply(&manifest(CONFIG, "v1beta2", spec), ClientSide).spec();
    assert_eq!(stored.at(envs)[0].at("valueFrom.fileKeyRef.optional"), false);
}

#[test]
fn the_kinds_that_make_no_machine_are_checked_too() {
    creations(
        "addons.cluster.x-k8s.io ClusterResourceSet",
        "v1.10 v1beta1 | {clusterSelector: {matchLabels: {a: b}}} |
        v1.14 v1beta2 | {clusterSelector: {matchLabels: {a: b}}} | invalid-value@spec.resources
        v1.10 v1beta2 | {} | kind-not-served@apiVersion",
    );
    creations(
        "cluster.x-k8s.io MachineDrainRule",
        "v1.8 v1beta1 | {drain: {behavior: Skip}} | kind-not-served@apiVersion
        v1.9.4 v1beta1 | {drain: {behavior: WaitCompleted}} | invalid-value@spec.drain.behavior
        v1.9.5 v1beta1 | {drain: {behavior: WaitCompleted}} |",
    );
}

#[test]
fn a_missing_crd_is_noted_only_where_it_would_tell_more() {
    let manifests = format!("{}\n---\n{}", manifest(CONFIG, "v1beta2", yaml("{verbosity: 1}")), widget("{}"));
    for (release, kinds) in [("v1.14", "for Widget"), ("v1.99", "for KubeadmConfig, Widget")] {
        let findings = Store::new(release, "").apply(&manifests, ClientSide).findings;
        let note = findings.iter().find(|finding| finding.code == "crd-missing").unwrap();
        assert!(note.message.ends_with(kinds), "{}", note.message);
    }
}
