//! What is kept of a cluster that was read for OCM's rules, in a snapshot or beside the state of a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;

use super::types::CLUSTER;
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::load::coverage::{Coverage, OcmCoverage};
use crate::load::manifest::{Manifests, Object};

/// The importer sees the Clusters of every namespace. As Clusters, a plan would take them to have lost their Machines.
const CLUSTER_OUTLINE: Kind = Kind::new(kinds::SNAPSHOT.group, "ClusterOutline");
const OUTLINED: [&str; 4] = ["metadata.namespace", "metadata.name", "metadata.deletionTimestamp", "status.phase"];

/// What the snapshots of a state have read between them. `None` when none has looked for OCM.
pub(super) fn coverage(state: &Manifests) -> Option<OcmCoverage> {
    let all: Vec<_> = Coverage::all_in(state).ok()?.into_iter().filter_map(|it| it.ocm).collect();
    let read: BTreeSet<_> = all.iter().flat_map(|it| it.read.clone()).collect();
    let refused: BTreeMap<_, _> = all.iter().flat_map(|it| it.unreadable.clone()).collect();
    let unreadable = refused.into_iter().filter(|(path, _)| !read.contains(path)).collect();
    Some(OcmCoverage { kube_version: all.last()?.kube_version.clone(), read, unreadable })
}

/// An object as it is added to a state.
pub(super) fn kept(object: Arc<Object>) -> Arc<Object> {
    if !object.is(kinds::CLUSTER) {
        return object;
    }
    outline(&object, &format!("{}/v1", CLUSTER_OUTLINE.group), CLUSTER_OUTLINE.name)
}

/// The objects of a state, with a Cluster for each outline. A whole Cluster comes after its outline, and so counts.
pub(super) fn restored(state: &Manifests) -> impl Iterator<Item = Arc<Object>> {
    let (outlines, whole): (Vec<_>, Vec<_>) = state.objects().iter().partition(|it| it.is(CLUSTER_OUTLINE));
    outlines.into_iter().map(|it| outline(it, CLUSTER.api_version, CLUSTER.kind)).chain(whole.into_iter().cloned())
}

fn outline(cluster: &Object, api_version: &str, kind: &str) -> Arc<Object> {
    let (whole, mut outline) = (cluster.parse(), json!({"apiVersion": api_version, "kind": kind}));
    for path in OUTLINED.into_iter().filter(|path| whole.has(path)) {
        outline.set_at(path, whole.at(path).clone());
    }
    Object::derive(&outline, None)
}
