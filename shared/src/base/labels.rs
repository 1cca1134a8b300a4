//! The labels and annotations that Cluster API gives a meaning.

use serde_json::{Map, Value};

use crate::base::json::Json;

pub(crate) const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";
pub(crate) const CLONED_FROM_NAME: &str = "cluster.x-k8s.io/cloned-from-name";
pub(crate) const CLONED_FROM_GROUP_KIND: &str = "cluster.x-k8s.io/cloned-from-groupkind";
pub(crate) const CONTROL_PLANE: &str = "cluster.x-k8s.io/control-plane";
pub(crate) const CONVERSION_DATA: &str = "cluster.x-k8s.io/conversion-data";
pub(crate) const DELETE_MACHINE: &str = "cluster.x-k8s.io/delete-machine";
pub(crate) const DEPLOYMENT_NAME: &str = "cluster.x-k8s.io/deployment-name";
pub(crate) const SET_NAME: &str = "cluster.x-k8s.io/set-name";
pub(crate) const POOL_NAME: &str = "cluster.x-k8s.io/pool-name";
pub(crate) const TEMPLATE_HASH: &str = "machine-template-hash";
pub(crate) const REMEDIATE_MACHINE: &str = "cluster.x-k8s.io/remediate-machine";
pub(crate) const SKIP_REMEDIATION: &str = "cluster.x-k8s.io/skip-remediation";
pub(crate) const PAUSED: &str = "cluster.x-k8s.io/paused";
pub(crate) const PROVIDER: &str = "cluster.x-k8s.io/provider";
pub(crate) const AUTOSCALER_MIN_SIZE: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
pub(crate) const AUTOSCALER_MAX_SIZE: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub(crate) const TOPOLOGY_OWNED: &str = "topology.cluster.x-k8s.io/owned";
pub(crate) const TOPOLOGY_DEPLOYMENT_NAME: &str = "topology.cluster.x-k8s.io/deployment-name";
pub(crate) const TOPOLOGY_POOL_NAME: &str = "topology.cluster.x-k8s.io/pool-name";
pub(crate) const DEFER_UPGRADE: &str = "topology.cluster.x-k8s.io/defer-upgrade";
pub(crate) const HOLD_UPGRADE: &str = "topology.cluster.x-k8s.io/hold-upgrade-sequence";
pub(crate) const UPGRADE_CONCURRENCY: &str = "topology.cluster.x-k8s.io/upgrade-concurrency";
pub(crate) const UPGRADE_STEP: &str = "topology.internal.cluster.x-k8s.io/upgrade-step";
pub(crate) const SKIP_VERSION_CHECK: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";
pub(crate) const PENDING_HOOKS: &str = "runtime.cluster.x-k8s.io/pending-hooks";
pub(crate) const BEFORE_UPGRADE_PREFIX: &str = "before-upgrade.hook.cluster.cluster.x-k8s.io";

/// Annotations in which tools keep a copy of the object.
const RECORDS: [&str; 2] = [LAST_APPLIED, CONVERSION_DATA];

/// For a key in one of Cluster API's own domains, what stands before that domain: nothing, or such as `topology.`.
pub(crate) fn own_subdomain(key: &str) -> Option<&str> {
    let domain = key.split_once('/').map_or(key, |(domain, _)| domain);
    let subdomain = ["cluster.x-k8s.io", "clusters.x-k8s.io"].iter().find_map(|own| domain.strip_suffix(own))?;
    (subdomain.is_empty() || subdomain.ends_with('.')).then_some(subdomain)
}

pub(crate) fn without_records(entries: &Value) -> Map<String, Value> {
    let kept = entries.as_object().into_iter().flatten().filter(|(key, _)| !RECORDS.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// An object's labels and annotations as patches see them: with no records, and no empty section.
pub(crate) fn metadata_for_patches(object: &Value) -> Value {
    let sections = ["labels", "annotations"].map(|section| (section, without_records(&object["metadata"][section])));
    sections.into_iter().filter(|(_, entries)| !entries.is_empty()).collect()
}

/// The annotations that keep a change from its Machines.
pub(crate) fn holds(annotations: &Value) -> Map<String, Value> {
    let mut holds = annotations.as_object().cloned().unwrap_or_default();
    holds.retain(|key, _| key == PAUSED || key.starts_with(BEFORE_UPGRADE_PREFIX));
    holds
}

/// Whether a Cluster's pending hooks show an upgrade that has begun and not ended.
pub(crate) fn is_upgrade_under_way(pending_hooks: &str) -> bool {
    pending_hooks.split(',').any(|hook| hook == "AfterClusterUpgrade")
}

pub(crate) fn is_paused(object: &Value) -> bool {
    object["spec"]["paused"] == true || object["metadata"]["annotations"].get(PAUSED).is_some()
}

pub(crate) fn set_annotation(object: &mut Value, name: &str, text: String) {
    if !object.at("metadata.annotations").is_object() {
        object.set_at("metadata.annotations", Value::Object(Default::default()));
    }
    object["metadata"]["annotations"][name] = text.into();
}

/// Removes `annotations` too when this was the only one.
pub(crate) fn take_annotation(object: &mut Value, name: &str) -> Option<Value> {
    let annotations = object.at_mut("metadata.annotations")?.as_object_mut()?;
    let taken = annotations.remove(name)?;
    if annotations.is_empty() {
        object.take_at("metadata.annotations");
    }
    Some(taken)
}
