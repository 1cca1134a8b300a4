//! CRDs that accept any content, in place of upstream's.

use std::collections::BTreeSet;

use serde_json::{Value, json};

const KINDS: [(&str, &[&str]); 4] = [
    (
        "cluster.x-k8s.io",
        &["Cluster", "ClusterClass", "Machine", "MachineDeployment", "MachineHealthCheck", "MachinePool", "MachineSet"],
    ),
    ("bootstrap.cluster.x-k8s.io", &["KubeadmConfig", "KubeadmConfigTemplate"]),
    ("controlplane.cluster.x-k8s.io", &["KubeadmControlPlane", "KubeadmControlPlaneTemplate"]),
    // A provider that we made up.
    ("infrastructure.cluster.x-k8s.io", &["AcmeCluster", "AcmeClusterTemplate", "AcmeMachine", "AcmeMachineTemplate"]),
];

/// Cluster API's kinds and those of the provider Acme, served in one version, with Providers and ExtensionConfigs.
pub fn cluster_api_crds(version: &str) -> Vec<Value> {
    let kinds = KINDS.iter().flat_map(|(group, kinds)| kinds.iter().map(move |kind| (group, kind)));
    let mut crds: Vec<_> = kinds.map(|(group, kind)| open_crd(group, kind, &[version], "Namespaced")).collect();
    crds.push(open_crd("clusterctl.cluster.x-k8s.io", "Provider", &["v1alpha3"], "Namespaced"));
    crds.push(open_crd("runtime.cluster.x-k8s.io", "ExtensionConfig", &[version], "Cluster"));
    crds
}

/// An open CRD for each of Cluster API's kinds that the objects have and do not define.
pub fn open_crds_for(objects: &[Value]) -> Vec<Value> {
    let defined: BTreeSet<_> = objects.iter().filter_map(|it| it["spec"]["names"]["kind"].as_str()).collect();
    let types =
        objects.iter().filter_map(|it| Some((it["apiVersion"].as_str()?.split_once('/')?, it["kind"].as_str()?)));
    let types: BTreeSet<_> =
        types.filter(|((group, _), kind)| group.ends_with("x-k8s.io") && !defined.contains(kind)).collect();
    types.into_iter().map(|((group, version), kind)| open_crd(group, kind, &[version], "Namespaced")).collect()
}

/// A CRD that keeps every field, `status` included. The first version is stored. `scope` is `Namespaced` or `Cluster`.
pub fn open_crd(group: &str, kind: &str, versions: &[&str], scope: &str) -> Value {
    let plural = kind.to_lowercase() + if kind.ends_with('s') { "es" } else { "s" };
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version =
        |name: &&str| json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
            "versions": versions.iter().map(version).collect::<Vec<_>>()},
    })
}
