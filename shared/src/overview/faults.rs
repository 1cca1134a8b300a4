//! What stops a Cluster from reconciling although no Machine moves, so that its `rollout` report may be silent.

use super::Verdict;
use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::load::model::{ClusterSpec, Reference, topology_failure};
use crate::load::state::State;
use crate::report::Code;
use crate::report::codes::rollout::INPUT_MISSING;
use crate::report::codes::topology::TOPOLOGY_FAILING;

/// `state` was read from the management cluster, so what it lacks does not exist.
pub(super) fn of(cluster: &Object, state: &State) -> Option<(Verdict, &'static Code)> {
    if cluster.spec().has("topology") && topology_failure(&cluster.status()).is_some() {
        return Some((Verdict::Failing, &TOPOLOGY_FAILING));
    }
    let ClusterSpec { control_plane, infrastructure, .. } = ClusterSpec::of(cluster);
    let is_missing = |reference: Reference| {
        let (kind, name) = reference.identity();
        state.get(kind, cluster.namespace(), name).is_none()
    };
    control_plane.into_iter().chain(infrastructure).any(is_missing).then_some((Verdict::Unknown, &INPUT_MISSING))
}
