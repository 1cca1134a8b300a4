//! Comparing objects as the API server would store them.

use capi_check_schema::path::Step;
use capi_check_schema::same_quantity;
use serde_json::{Value, json};

use super::defaults;
use crate::base::json::Json;
use crate::load::diff::{self, Difference};

/// Maps of the user's own keys, in which an empty string is a value.
const STRING_MAPS: [&str; 8] =
    ["labels", "annotations", "data", "binaryData", "matchLabels", "nodeSelector", "parameters", "volumeAttributes"];
/// Fields in which even an empty string or list means something.
const VERBATIM: [&str; 4] = ["storageClassName", "default", "example", "enum"];
/// Fields that Go cannot tell from absent when they are `{}`, `false` or `0`. In all others these mean something.
const PLAIN: [&str; 28] = [
    "metadata",
    "resources",
    "limits",
    "requests",
    "strategy",
    "properties",
    "readOnly",
    "hostNetwork",
    "hostPID",
    "hostIPC",
    "hostPort",
    "nodePort",
    "stdin",
    "stdinOnce",
    "tty",
    "paused",
    "minReadySeconds",
    "initialDelaySeconds",
    "publishNotReadyAddresses",
    "preserveUnknownFields",
    "deprecated",
    "nullable",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "priority",
    "uniqueItems",
    "x-kubernetes-int-or-string",
    "x-kubernetes-embedded-resource",
];

/// Empty when writing `new` over `old` would change nothing.
pub(super) fn differences(old: &Value, new: &Value) -> Vec<Difference> {
    let mut found = diff::between(&itemised(stored(old)), &itemised(stored(new)));
    found.retain(|difference| !is_same_amount(difference));
    found
}

/// What a new object is made of, but for its name.
pub(super) fn content(object: &Value) -> Vec<Difference> {
    let name = json!({"name": object["metadata"]["name"], "namespace": object["metadata"]["namespace"]});
    let blank = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": name});
    diff::between(&itemised(blank), &itemised(trimmed(object)))
}

pub(super) fn differs_at(field: &str, old: &Value, new: &Value) -> bool {
    !diff::equal(stored(old).at(field), stored(new).at(field))
}

/// Without what equals absent.
pub(super) fn trimmed(object: &Value) -> Value {
    let mut object = object.clone();
    trim(&mut object);
    object
}

fn stored(object: &Value) -> Value {
    let mut object = trimmed(object);
    defaults::fill(&mut object);
    object
}

/// So that a first label or key is a difference of its own.
fn itemised(mut object: Value) -> Value {
    for map in ["metadata.labels", "metadata.annotations", "data", "binaryData"] {
        object.set_if_absent(map, json!({}));
    }
    object
}

fn trim(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(trim),
        Value::Object(fields) => fields.retain(|name, field| trim_field(name, field)),
        _ => {}
    }
}

/// False when the field can go.
fn trim_field(name: &str, field: &mut Value) -> bool {
    let is_flat = |map: &serde_json::Map<_, Value>| !map.is_empty() && map.values().all(Value::is_string);
    let is_string_map = STRING_MAPS.contains(&name) || (name == "selector" && field.as_object().is_some_and(is_flat));
    match field {
        _ if VERBATIM.contains(&name) => return !field.is_null(),
        Value::Object(entries) if is_string_map => {
            entries.values_mut().filter(|value| value.is_null()).for_each(|value| *value = "".into());
        }
        Value::Object(schemas) if name == "properties" => schemas.values_mut().for_each(trim),
        _ => trim(field),
    }
    let is_zero = *field == false || *field == 0 || field.as_object().is_some_and(|fields| fields.is_empty());
    let is_empty = field.is_null() || *field == "" || field.as_array().is_some_and(Vec::is_empty);
    !is_empty && !(is_zero && (is_string_map || PLAIN.contains(&name)))
}

/// The server stores `0.5` as `500m`.
fn is_same_amount(difference: &Difference) -> bool {
    let is_amount =
        |step: &Step| matches!(step, Step::Field(name) if ["resources", "sizeLimit", "divisor"].contains(&&**name));
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let amounts = difference.from.as_ref().zip(difference.to.as_ref());
    difference.path.steps().iter().any(is_amount) && amounts.is_some_and(|(a, b)| same_quantity(&text(a), &text(b)))
}
