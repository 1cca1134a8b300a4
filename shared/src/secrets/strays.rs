//! The parts of a Cluster that are not what or where they should be. Any of them may be a variable, and so a password.

use serde_json::Value;

use crate::base::kinds;
use crate::load::api::convert::ApiVersion;
use crate::load::api::go_types::{Shape, spec_of};
use crate::sensitive::{Holds, Visitor, visit_all, visit_keys};

const FRAME_OF_CLUSTER: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];
const VERSIONS: [ApiVersion; 2] = [ApiVersion::V1Beta1, ApiVersion::V1Beta2];

pub(super) fn visit_strays(cluster: &mut Value, visitor: Visitor) {
    for (field, content) in cluster.as_object_mut().into_iter().flatten() {
        if !FRAME_OF_CLUSTER.contains(&field.as_str()) {
            visit_joined_keys(content, visitor);
            visit_misfits(spec_of(kinds::CLUSTER).filter(|_| field == "spec"), content, visitor);
        }
    }
}

/// Visits the texts in a value of which nothing says what it is.
pub(super) fn visit_texts(value: &mut Value, visitor: Visitor) {
    visit_all(value, Holds::Unsure, &mut |value, holds| {
        if value.is_string() {
            visitor(value, holds);
        }
    });
}

/// `shape` is `None` for a field that no API version has.
fn visit_misfits(shape: Option<Shape>, value: &mut Value, visitor: Visitor) {
    match (shape, value) {
        (Some(Shape::Any), _) => {}
        (Some(shape @ Shape::Struct(_)), Value::Object(fields)) => {
            for (name, content) in fields {
                visit_misfits(field_of(shape, name, content), content, visitor);
            }
        }
        (Some(Shape::Map(shape)), Value::Object(fields)) => {
            fields.values_mut().for_each(|content| visit_misfits(Some(*shape), content, visitor));
        }
        (Some(Shape::List(shape) | Shape::Keyed(shape, _)), Value::Array(items)) => {
            items.iter_mut().for_each(|item| visit_misfits(Some(*shape), item, visitor));
        }
        (Some(Shape::Struct(_) | Shape::Map(_) | Shape::List(_) | Shape::Keyed(..)) | None, value)
        | (_, value @ (Value::Object(_) | Value::Array(_))) => visit_texts(value, visitor),
        _ => {}
    }
}

/// The field in the API version that knows more of its content.
fn field_of(parent: Shape, name: &str, content: &Value) -> Option<Shape> {
    let shapes = VERSIONS.into_iter().filter_map(|version| Some(parent.field(name, version)?.shape));
    let keys = || content.as_object().into_iter().flatten().map(|(key, _)| key);
    shapes.max_by_key(|shape| keys().filter(|key| VERSIONS.iter().any(|it| shape.field(key, *it).is_some())).count())
}

/// In `{name: login, value:hunter2}`, the missing space makes one key of a key and its value.
fn visit_joined_keys(value: &mut Value, visitor: Visitor) {
    visit_keys(value, |key, content| content.is_null() && key.contains([' ', ':', '=']), Holds::Credential, visitor);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit_joined_keys(item, visitor)),
        Value::Object(fields) => fields.values_mut().for_each(|field| visit_joined_keys(field, visitor)),
        _ => {}
    }
}
