//! Providers' tables, through whole plans.

mod fixed_fields;
mod hosted;
mod pools;
mod progress;
mod sizes;
mod tables;
mod versions;
mod webhooks;

use serde_json::{Value, json};

use crate::report::Report;
use crate::testing::*;

const POOL: &str = "MachinePool/";
const VERSION: &str = "spec.template.spec.version";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

/// In the API version that its table is for.
fn object(kind: &str, spec: &str) -> Objects {
    let group = match kind {
        "AWSManagedControlPlane" | "KamajiControlPlane" | "K0smotronControlPlane" => "controlplane.cluster.x-k8s.io",
        "KubeadmConfig" | "EKSConfig" => "bootstrap.cluster.x-k8s.io",
        _ => INFRASTRUCTURE,
    };
    let version = match kind {
        "KamajiControlPlane" => "v1alpha1",
        _ if kind.starts_with("AWS") || kind.ends_with("Config") => "v1beta2",
        _ => "v1beta1",
    };
    let metadata = json!({"name": "shop", "namespace": "retail"});
    Objects(vec![
        json!({"apiVersion": format!("{group}/{version}"), "kind": kind, "metadata": metadata, "spec": yaml(spec)}),
    ])
}

fn reference(to: &Objects) -> Value {
    let group = to.0[0]["apiVersion"].as_str().and_then(|it| it.split('/').next());
    json!({"apiGroup": group, "kind": to.0[0]["kind"], "name": "shop"})
}

fn cluster(field: &str, part: &Objects) -> Objects {
    let cluster = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: shop, namespace: retail}}";
    Objects(vec![yaml(cluster)]).set("Cluster/", &format!("spec.{field}"), reference(part)).and(part)
}

/// Four nodes of `batch`.
fn pool(cluster: Objects, kind: &str, spec: &str) -> Objects {
    let (part, configuration) = (object(kind, spec), object("EKSConfig", "{containerRuntime: containerd}"));
    let machine = json!({"clusterName": "shop", "version": "v1.33.4", "infrastructureRef": reference(&part),
        "bootstrap": {"configRef": reference(&configuration)}});
    let pool = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "MachinePool",
        "metadata": {"name": "batch", "namespace": "retail"},
        "spec": {"clusterName": "shop", "replicas": 4, "template": {"spec": machine}}});
    cluster.and(&Objects(vec![pool])).and(&part).and(&configuration)
}

fn on_aws(spec: &str) -> Objects {
    pool(cluster("infrastructureRef", &object("AWSCluster", "{region: eu-west-1}")), "AWSMachinePool", spec)
}

fn on_eks(kind: &str, spec: &str) -> Objects {
    pool(cluster("controlPlaneRef", &object("AWSManagedControlPlane", "{version: v1.34}")), kind, spec)
}

fn elsewhere(kind: &str, spec: &str) -> Objects {
    pool(cluster("infrastructureRef", &object("OtherCluster", "{}")), kind, spec)
}

fn installed(name: &str, version: &str) -> Objects {
    Objects(vec![json!({"apiVersion": "clusterctl.cluster.x-k8s.io/v1alpha3", "kind": "Provider",
        "metadata": {"name": format!("infrastructure-{name}"), "namespace": "providers"},
        "type": "InfrastructureProvider", "providerName": name, "version": version})])
}

/// `refused`, `warned` for nodes that stay with a warning, `kept`, or what becomes of them.
fn outcome(report: &Report) -> String {
    match moves(report).replace("batch ", "") {
        _ if !report.admitted => "refused".into(),
        moves if !moves.is_empty() => moves,
        _ if complaints(report).contains(&"edit-reaches-no-machine") => "warned".into(),
        _ => "kept".into(),
    }
}

/// Each edit is an object, a path and a value in YAML. It has the same outcome between manifests and on a state.
fn assert_outcomes(old: &Objects, edits: &[(&str, &str, &str, &str)]) {
    for (which, path, value, expected) in edits {
        let new = old.set(which, path, yaml(value));
        for report in [between(old, &new), against(&old.running(), &new)] {
            assert_eq!(outcome(&report), *expected, "{which} {path}: {value}\n{:?}", report.findings);
        }
    }
}
