//! What the rollout rules need of a Cluster.

use std::sync::Arc;

use serde_json::Value;

use super::{Conditions, Reference, Truth};
use crate::base::json::Json;
use crate::load::manifest::Object;

#[derive(Default)]
pub(crate) struct ClusterSpec {
    pub is_paused: bool,
    pub control_plane: Option<Reference>,
    pub infrastructure: Option<Reference>,
    /// Empty without a topology.
    pub topology_version: String,
}

impl ClusterSpec {
    pub fn of(cluster: &Object) -> Self {
        let spec = cluster.spec();
        Self {
            is_paused: spec["paused"] == true,
            control_plane: Reference::read(&spec["controlPlaneRef"]),
            infrastructure: Reference::read(&spec["infrastructureRef"]),
            topology_version: spec.str_at("topology.version").into(),
        }
    }
}

/// The error of the topology controller's last reconcile, in its words.
pub(crate) fn topology_failure(status: &Value) -> Option<Arc<str>> {
    let conditions = Conditions::of(status);
    let condition = conditions.get("TopologyReconciled").filter(|it| it.status == Truth::False)?;
    let has_failed = matches!(condition.reason.as_deref(), Some("ReconcileFailed" | "TopologyReconcileFailed"));
    has_failed.then(|| condition.message.as_deref().unwrap_or("it gives no message").into())
}

/// The failure domains that take control-plane Machines: a map in v1beta1, and a list in v1beta2.
pub(crate) fn control_plane_domains(cluster: &Object) -> Vec<String> {
    let status = cluster.status();
    let as_map = status["failureDomains"].as_object().into_iter().flatten().map(|(name, domain)| (&**name, domain));
    let as_list = status.items_at("failureDomains").iter().map(|domain| (domain.str_at("name"), domain));
    as_map.chain(as_list).filter(|(_, domain)| domain["controlPlane"] == true).map(|(name, _)| name.into()).collect()
}
