//! An object's `metadata`: what the API server asks of it, and the part of it that only the server writes.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::{closest, is_dns_label, is_dns_subdomain, label_faults};
use serde_json::Value;

use crate::base::json::Json;
use crate::base::labels::LAST_APPLIED;
use crate::load::field_error::FieldError;
use crate::report::codes::apply::{INVALID_METADATA, STALE_MANIFEST};
use crate::report::codes::variables::UNKNOWN_FIELD;

/// The fields that a manager can own.
pub(super) const MANAGED: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];
const IDENTITY: [&str; 3] = ["name", "generateName", "namespace"];
const SERVER_SET: [&str; 8] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "selfLink",
    "managedFields",
];

/// The manifest that kubectl last applied.
pub(crate) fn last_applied(object: &Value) -> Option<Value> {
    capi_check_go::budget::parse_json(object.at("metadata.annotations")[LAST_APPLIED].as_str()?)
        .ok()
        .filter(Value::is_object)
}

/// Whether two objects are equal apart from kubectl's record of the last applied manifest.
pub(super) fn is_same_but_for_record(a: &Value, b: &Value) -> bool {
    fn without<'a>(value: &'a Value, skipped: &'a str) -> impl Iterator<Item = (&'a String, &'a Value)> {
        value.as_object().into_iter().flatten().filter(move |(name, _)| *name != skipped)
    }
    let (ours, theirs) = (&a["metadata"], &b["metadata"]);
    without(a, "metadata").eq(without(b, "metadata"))
        && without(ours, "annotations").eq(without(theirs, "annotations"))
        && without(&ours["annotations"], LAST_APPLIED).eq(without(&theirs["annotations"], LAST_APPLIED))
}

/// What is wrong with the metadata of a manifest, whatever is stored.
pub(super) fn faults(manifest: &Value) -> Vec<FieldError> {
    let metadata = &manifest["metadata"];
    let mut faults = label_faults(metadata);
    match metadata.str_at("name") {
        "" => faults.push((FieldPath::of("name"), "must be set")),
        name if is_dns_subdomain(name) => {}
        _ => faults.push((FieldPath::of("name"), "must be at most 253 lower-case letters, digits and inner `-.`")),
    }
    if Some(metadata.str_at("namespace")).is_some_and(|name| !name.is_empty() && !is_dns_label(name)) {
        faults.push((FieldPath::of("namespace"), "must be at most 63 lower-case letters, digits and inner `-`"));
    }
    let is_list_of = |name: &str, is_item: fn(&Value) -> bool| {
        metadata[name].is_null() || metadata[name].as_array().is_some_and(|items| items.iter().all(is_item))
    };
    if !is_list_of("finalizers", Value::is_string) {
        faults.push((FieldPath::of("finalizers"), "must be a list of strings"));
    }
    let is_owner = |owner: &Value| ["apiVersion", "kind", "name", "uid"].iter().all(|it| !owner.str_at(it).is_empty());
    if !is_list_of("ownerReferences", is_owner) {
        faults.push((FieldPath::of("ownerReferences"), "must each have an apiVersion, a kind, a name and a uid"));
    }
    faults.into_iter().map(invalid).chain(unknown_fields(metadata)).collect()
}

fn invalid((path, fault): (FieldPath, &str)) -> FieldError {
    let path = FieldPath::of("metadata").join(&path);
    let message = format!("{path} {fault}");
    FieldError::new(&INVALID_METADATA, path, message)
}

fn unknown_fields(metadata: &Value) -> impl Iterator<Item = FieldError> {
    let known = || IDENTITY.into_iter().chain(MANAGED).chain(SERVER_SET);
    let fields = metadata.as_object().into_iter().flatten();
    fields.filter(move |(name, value)| !value.is_null() && known().all(|field| field != *name)).map(move |(name, _)| {
        let message = format!("{name:?} is not a field of an object's metadata");
        FieldError::new(&UNKNOWN_FIELD, FieldPath::of("metadata").field(name), message)
            .did_you_mean(closest(name, known()))
    })
}

/// What is wrong with the metadata once it has been merged into the stored object.
pub(super) fn merged_faults(merged: &Value, old: Option<&Value>) -> Vec<FieldError> {
    // The copy of the manifest that kubectl adds counts towards the size of the annotations.
    let mut issues: Vec<_> = label_faults(&merged["metadata"]).into_iter().map(invalid).collect();
    for name in ["resourceVersion", "uid"] {
        let stored = old.map_or("", |old| old["metadata"].str_at(name));
        let message = match merged["metadata"].str_at(name) {
            sent if stored.is_empty() || sent == stored => continue,
            "" if name == "uid" => continue,
            "" => format!("the last applied manifest had a {name}, so kubectl would clear it, which is refused"),
            _ => format!("the manifest's {name} is not that of the stored object"),
        };
        issues.push(FieldError::new(&STALE_MANIFEST, FieldPath::of("metadata").field(name), message));
    }
    issues
}

/// Whatever a request says, these fields keep their stored values. Empty collections are not stored.
pub(super) fn settle(merged: &mut Value, old: Option<&Value>) {
    let Some(metadata) = merged.get_mut("metadata").and_then(Value::as_object_mut) else { return };
    metadata.retain(|name, value| {
        let is_empty =
            value.is_null() || value.as_object().is_some_and(|it| it.is_empty()) || *value == Value::Array(vec![]);
        !is_empty && !SERVER_SET.contains(&name.as_str())
    });
    let stored = SERVER_SET.iter().filter_map(|name| Some((name.to_string(), old?["metadata"].get(name)?.clone())));
    metadata.extend(stored);
}
