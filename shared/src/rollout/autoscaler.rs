//! Replica counts that both a manifest and the cluster autoscaler write.

use serde_json::Value;

use crate::issue::Issue;
use crate::json::Json;
use crate::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET};
use crate::labels::{AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE};
use crate::manifest::Object;
use crate::path::FieldPath;
use crate::report::Finding;
use crate::report::codes::topology::REPLICAS_CONTESTED;

/// The autoscaler takes on the owners that have both its annotations.
pub(crate) fn is_autoscaled(metadata: &Value) -> bool {
    [AUTOSCALER_MIN_SIZE, AUTOSCALER_MAX_SIZE].iter().all(|key| metadata["annotations"].get(key).is_some())
}

pub(crate) fn replicas_issue(path: FieldPath) -> Issue {
    Issue::new(&REPLICAS_CONTESTED, path, "the autoscaler sets the replicas too, and each undoes what the other wrote")
        .help("leave replicas out, or remove the autoscaler's annotations")
}

pub(crate) fn contested_replicas(manifest: &Object, stored: &Object) -> Option<Finding> {
    let is_worker = [MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET].contains(&manifest.group_kind());
    (is_worker && manifest.spec().has("replicas") && is_autoscaled(&stored.metadata()))
        .then(|| replicas_issue(FieldPath::of("spec.replicas")).on(manifest))
}
