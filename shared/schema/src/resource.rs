//! What the API server asks of an `x-kubernetes-embedded-resource` and of lists with a declared type.
//!
//! These checks stand beside the keywords, and are not ratcheted level by level.

use std::collections::HashSet;

use serde_json::Value;

use super::violation::{Violation, under_field, under_item};
use super::{ListType, Node};
use crate::path::FieldPath;
use crate::syntax::{is_dns_label, label_faults};

pub(super) const IMPLICIT_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// Runs `check` on every object and list in `value` that the schema describes.
pub(super) fn check_each(node: &Node, value: &Value, check: fn(&Node, &Value) -> Vec<Violation>) -> Vec<Violation> {
    let mut found = check(node, value);
    match (value, &node.items) {
        (Value::Object(fields), _) => {
            for (name, field) in fields.iter().filter(|(_, field)| field.is_object() || field.is_array()) {
                if let Some(child) = node.child(name) {
                    found.extend(under_field(node, name, check_each(child, field, check)));
                }
            }
        }
        (Value::Array(items), Some(child)) => {
            for (index, item) in items.iter().enumerate() {
                found.extend(under_item(index, check_each(child, item, check)));
            }
        }
        _ => {}
    }
    found
}

pub(super) fn repeated_items(node: &Node, value: &Value) -> Vec<Violation> {
    let Some(items) = value.as_array().filter(|items| items.len() > 1 && node.list_type != ListType::Atomic) else {
        return Vec::new();
    };
    let repeat = |index| {
        let violation = match node.list_type {
            ListType::Map => {
                let keys = node.list_map_keys.join(" and ");
                Violation::of_keyword("x-kubernetes-list-map-keys", format!("has the same {keys} as an earlier item"))
            }
            _ => Violation::of_keyword("x-kubernetes-list-type", "repeats an earlier item"),
        };
        violation.at(FieldPath::root().index(index))
    };
    let mut seen = HashSet::new();
    (0..items.len()).filter(|index| !seen.insert(identity(node, &items[*index]))).map(repeat).collect()
}

/// What tells an item of a set or a map list from the others.
fn identity<'a>(list: &Node, item: &'a Value) -> Vec<Option<&'a Value>> {
    match list.list_type {
        ListType::Map => list.list_map_keys.iter().map(|key| item.get(key)).collect(),
        _ => vec![Some(item)],
    }
}

pub(super) fn embedded_faults(node: &Node, value: &Value) -> Vec<Violation> {
    if !node.embedded_resource || !value.is_object() {
        return Vec::new();
    }
    let mut faults = Vec::new();
    if !value["apiVersion"].as_str().is_some_and(|text| !text.is_empty() && text.matches('/').count() < 2) {
        faults.push((FieldPath::of("apiVersion"), "must be set to a version, or a group and a version"));
    }
    let is_kind = |text: &str| text.starts_with(char::is_alphabetic) && is_dns_label(&text.to_lowercase());
    if !value["kind"].as_str().is_some_and(is_kind) {
        faults.push((FieldPath::of("kind"), "must be set to the name of a kind"));
    }
    let metadata = &value["metadata"];
    if !metadata.is_null() && !metadata.is_object() {
        faults.push((FieldPath::of("metadata"), "must be an object"));
    }
    if metadata["name"].as_str().is_some_and(|name| name == "." || name == ".." || name.contains(['/', '%'])) {
        faults.push((FieldPath::of("metadata.name"), "must be usable as one segment of a URL's path"));
    }
    if metadata["namespace"].as_str().is_some_and(|name| !name.is_empty() && !is_dns_label(name)) {
        faults.push((FieldPath::of("metadata.namespace"), "must be a lower-case DNS label"));
    }
    faults
        .extend(label_faults(metadata).into_iter().map(|(path, fault)| (FieldPath::of("metadata").join(&path), fault)));
    faults
        .into_iter()
        .map(|(path, fault)| Violation::of_keyword("x-kubernetes-embedded-resource", fault).at(path))
        .collect()
}
