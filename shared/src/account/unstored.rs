//! Edits to a manifest that leave the stored object as it was.

use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Lookup};
use serde_json::Value;

use super::edit::written_metadata;
use crate::admit::apply::{AppliedObject, last_applied};
use crate::base::json::Json;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::diff::{self, Difference};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::Finding;
use crate::report::codes::scope::EDIT_NOT_STORED;

const MOST_PATHS: usize = 3;

/// Compares the manifest with the one that was applied last, where the object has a record of that.
pub(crate) fn unstored_edit(write: &AppliedObject, crds: &Crds) -> Option<Finding> {
    let (before, after) = write.before.as_ref().zip(write.after.as_ref())?;
    if !before.group_kind().is_cluster_api() {
        return None;
    }
    let api_version = write.manifest.api_version();
    let current = before.parse_intent();
    // Between two API versions, most of what differs is only spelling.
    let previous = last_applied(&current).filter(|previous| previous["apiVersion"] == api_version)?;
    let mut edits = diff::between(&content(previous), &content(write.manifest.parse_intent()));
    // A base that leaves the replicas unset does not show what is stored.
    if before.group_kind().owns_workers() && before.manifest().is_some_and(|base| !base.spec().has("replicas")) {
        edits.retain(|edit| edit.path != FieldPath::of("spec.replicas"));
    }
    if edits.is_empty() {
        return None;
    }
    let as_written = |stored: Value| match ApiVersion::of(api_version) {
        Some(version) => content(convert::to(stored, version, crds)),
        None => content(stored),
    };
    let old = as_written(current);
    let new = if Arc::ptr_eq(before, after) { old.clone() } else { as_written(after.parse_intent()) };
    let (old, new) = (Lookup::new(&old), Lookup::new(&new));
    edits.retain(|edit| diff::equal(value_at(&edit.path, &old), value_at(&edit.path, &new)));
    finding(&write.manifest, &edits, &new)
}

fn content(mut object: Value) -> Value {
    object.set_at("metadata", written_metadata(&object));
    object.take_at("status");
    object
}

fn value_at<'v>(path: &FieldPath, object: &Lookup<'v>) -> &'v Value {
    object.get(path).unwrap_or(&Value::Null)
}

fn finding(manifest: &Object, edits: &[Difference], stored: &Lookup) -> Option<Finding> {
    let first = edits.first()?;
    let why = match (&first.to, value_at(&first.path, stored)) {
        (None, Value::Null) => "it was not stored before either",
        (None, _) => "the value stays, or comes back as a default",
        (Some(_), Value::Null) => "the API server drops it",
        (Some(wanted), has) if diff::equal(wanted, has) => "the object has that value already",
        (Some(_), _) => "it is rewritten to the value that the object has",
    };
    let mut message = format!("the edit to {} changes nothing that is stored: {why}", first.path);
    if edits.len() > 1 {
        let paths: Vec<_> = edits.iter().take(MOST_PATHS).skip(1).map(|edit| edit.path.to_string()).collect();
        message += &format!("; nor does that to {}", paths.join(" or "));
    }
    if edits.len() > MOST_PATHS {
        message += &format!(", or {} more", edits.len() - MOST_PATHS);
    }
    Some(FieldError::new(&EDIT_NOT_STORED, first.path.clone(), message).on(manifest))
}
