//! The objects that install a controller, or that act on every Cluster as one does.

use serde_json::Value;

use super::edit::Edit;
use crate::base::json::Json;
use crate::base::kinds::{DEPLOYMENT, Kind, PROVIDER};
use crate::base::labels;
use crate::load::manifest::Object;

const TURTLES_GROUP: &str = "turtles-capi.cattle.io";
const OPERATOR_GROUP: &str = "operator.cluster.x-k8s.io";
pub(super) const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

/// The starts of flags that say how a controller runs, and not what it decides.
const TUNING_FLAGS: &str = "v= vmodule= log leader-elect kube-api- sync-period= diagnostics- insecure-diagnostics \
    metrics- profiler- health-addr= tls-";
/// The same of feature gates, and those that a release lists at the value that they had before it.
const TUNING_GATES: &str = "PriorityQueue= ReconcilerRateLimiting= ClusterResourceSet= MachineTaintPropagation= \
    MachineWaitForVolumeDetachConsiderVolumeAttachments= InPlaceUpdates=false";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The core provider or a kubeadm one, whose releases we have rules for.
    Own,
    /// Any other provider of infrastructure, bootstrap data or control planes.
    Other,
    Extension,
    /// It hands out addresses or installs add-ons.
    Peripheral,
}

pub(super) fn role(edit: &Edit) -> Option<Role> {
    role_of(edit.object?)
}

/// For a provider's Deployment, clusterctl's record of it, or an operator's object for it.
pub(super) fn role_of(object: &Object) -> Option<Role> {
    let label = match object.group_kind() {
        DEPLOYMENT => object.metadata()["labels"][labels::PROVIDER].as_str()?.to_owned(),
        PROVIDER => label_for(object.value().str_at("type"), object.value().str_at("providerName")),
        Kind { group: OPERATOR_GROUP, name } => label_for(name, object.name()),
        Kind { group: TURTLES_GROUP, name: "CAPIProvider" } => {
            let spec = &object.value()["spec"];
            label_for(spec.str_at("type"), spec["name"].as_str().unwrap_or(object.name()))
        }
        _ => return None,
    };
    Some(match &*label {
        "cluster-api" | "control-plane-kubeadm" | "bootstrap-kubeadm" => Role::Own,
        _ if label.starts_with("addon-") || label.starts_with("ipam-") => Role::Peripheral,
        _ if label.starts_with("runtime-extension-") => Role::Extension,
        _ => Role::Other,
    })
}

/// The label that clusterctl puts on the components of a provider.
fn label_for(provider_type: &str, name: &str) -> String {
    // Such as `kubeadm-control-plane`, since the two kubeadm providers may share a namespace.
    let name = if name.contains("kubeadm") { "kubeadm" } else { name };
    let prefix = match &*provider_type.trim_end_matches("Provider").to_ascii_lowercase() {
        "core" => return "cluster-api".into(),
        "controlplane" => "control-plane",
        "bootstrap" => "bootstrap",
        "addon" => "addon",
        "ipam" => "ipam",
        "runtimeextension" => "runtime-extension",
        _ => "infrastructure",
    };
    format!("{prefix}-{name}")
}

pub(super) fn is_admission_hook(edit: &Edit) -> bool {
    edit.kind.group == ADMISSION_GROUP
}

/// Whether it is a webhook or a policy that rewrites Cluster API's objects. A provider's own go with its version.
pub(super) fn rewrites_cluster_api(object: &Object) -> bool {
    let kind = object.group_kind();
    if kind.group != ADMISSION_GROUP || !kind.name.starts_with("Mutating") {
        return false;
    }
    let value = object.parse();
    let of_webhooks = value.items_at("webhooks").iter().flat_map(|webhook| webhook.items_at("rules"));
    let rules = of_webhooks.chain(value.items_at("spec.matchConstraints.resourceRules"));
    let mut groups = rules.flat_map(|rule| rule.items_at("apiGroups")).filter_map(Value::as_str);
    value.at("metadata.labels").get(labels::PROVIDER).is_none()
        && groups.any(|group| group == "*" || Kind::new(group, "").is_cluster_api())
}

pub(super) fn drop_tuning_flags(object: &mut Value) {
    if Kind::of_object(object) != DEPLOYMENT || object.at("metadata.labels").get(labels::PROVIDER).is_none() {
        return;
    }
    let is_tuning = |argument: &Value| {
        let flag = argument.as_str().and_then(|text| text.strip_prefix("--")).unwrap_or_default();
        flag.contains("-concurrency=") || TUNING_FLAGS.split_whitespace().any(|start| flag.starts_with(start))
    };
    let containers = object.at_mut("spec.template.spec.containers").and_then(Value::as_array_mut);
    for container in containers.into_iter().flatten() {
        let arguments = container.items_at("args").iter().flat_map(one_for_each_gate);
        let deciding = arguments.filter(|argument| !is_tuning(argument)).collect();
        container.set_at("args", deciding);
    }
}

fn one_for_each_gate(argument: &Value) -> Vec<Value> {
    let Some(list) = argument.as_str().and_then(|text| text.strip_prefix("--feature-gates=")) else {
        return vec![argument.clone()];
    };
    let mut gates: Vec<_> = list.split(',').map(str::trim).collect();
    gates.retain(|gate| !TUNING_GATES.split_whitespace().any(|start| gate.starts_with(start)));
    gates.sort_by_key(|gate| gate.split('=').next());
    gates.into_iter().map(|gate| format!("--feature-gates={gate}").into()).collect()
}
