//! Removing the fields that a schema does not declare.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::violation::{Violation, ViolationKind, under_field, under_item};
use super::{Node, resource};
use crate::path::FieldPath;
use crate::syntax::closest;

/// Stands in where a schema says nothing about a value, so that no field in it is known.
static UNDECLARED: LazyLock<Node> = LazyLock::new(Node::default);

/// What a level inherits from the one above it.
#[derive(Clone, Copy, Default)]
pub(super) struct Leniency {
    /// `apiVersion`, `kind` and `metadata` need no declaration.
    pub is_resource: bool,
    /// The items of a list that preserves unknown fields preserve them too.
    pub keeps_unknown: bool,
}

pub(super) fn prune(node: &Node, value: &mut Value, inherited: Leniency) -> Vec<Violation> {
    let keeps_unknown = inherited.keeps_unknown || node.preserve_unknown_fields;
    match value {
        Value::Object(fields) => prune_fields(
            node,
            fields,
            Leniency { is_resource: inherited.is_resource || node.embedded_resource, keeps_unknown },
        ),
        Value::Array(items) => {
            let child = node.items.as_deref().unwrap_or(&UNDECLARED);
            let leniency = Leniency { is_resource: false, keeps_unknown };
            items
                .iter_mut()
                .enumerate()
                .flat_map(|(index, item)| under_item(index, prune(child, item, leniency)))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn prune_fields(node: &Node, fields: &mut Map<String, Value>, leniency: Leniency) -> Vec<Violation> {
    let mut found = Vec::new();
    fields.retain(|name, field| {
        if leniency.is_resource && resource::IMPLICIT_FIELDS.contains(&name.as_str()) {
            return true;
        }
        if let Some(child) = node.child(name).or(node.additional_properties.as_ref().map(|_| &*UNDECLARED)) {
            found.extend(under_field(node, name, prune(child, field, Leniency::default())));
            return true;
        }
        if !leniency.keeps_unknown {
            found.push(unknown_field(node, name));
        }
        leniency.keeps_unknown
    });
    found
}

fn unknown_field(node: &Node, name: &str) -> Violation {
    Violation {
        kind: ViolationKind::UnknownField,
        path: FieldPath::root().field(name),
        keyword: FieldPath::of(if node.properties.is_empty() { "type" } else { "properties" }),
        message: "is not a field that the schema declares".into(),
        computed_bytes: 0,
        suggestion: closest(name, node.properties.keys().map(String::as_str)).map(String::from),
        wanted: None,
    }
}
