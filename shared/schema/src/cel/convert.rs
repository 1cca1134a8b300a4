//! Gives JSON the types that its schema promises.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use data_encoding::{BASE64URL, Encoding};
use serde_json::Value;

use super::escape::escape;
use super::library::Time;
use super::shape::properties;
use super::value::{Identity, Key, Val};
use crate::formats::duration;
use crate::withheld::is_withheld;
use crate::{ListType, Node, Type};

/// The API server validates `format: byte` in the standard alphabet, but decodes it for rules in the URL alphabet.
static BYTES: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = BASE64URL.specification();
    specification.check_trailing_bits = false;
    specification.encoding().expect("base64 stays valid without the check of spare bits")
});

pub(super) fn to_val(value: &Value, node: &Node, is_resource: bool) -> Val {
    let converted = match (value, &node.kind) {
        (Value::Null, _) => node.nullable.then_some(Val::Null),
        (Value::String(text), _) if is_withheld(text) => Some(Val::Withheld(text.as_str().into())),
        (Value::String(text), _) if node.int_or_string => Some(Val::text(text.as_str())),
        _ if node.int_or_string => integer(value),
        (_, Some(Type::Integer)) => integer(value),
        (_, Some(Type::Number)) => value.as_f64().map(Val::Double),
        (Value::Bool(truth), Some(Type::Boolean)) => Some(Val::Bool(*truth)),
        (Value::String(text), Some(Type::String)) => string(text, node),
        (Value::Array(items), Some(Type::Array)) => list(items, node),
        (Value::Object(fields), Some(Type::Object)) => Some(match node.values() {
            Some(values) => map(fields, values),
            None => object(fields, node, is_resource),
        }),
        (_, None) => Some(Val::Untyped(Arc::new(value.clone()))),
        _ => None,
    };
    converted.unwrap_or(Val::Invalid)
}

fn nested(value: &Value, node: &Node) -> Val {
    to_val(value, node, node.embedded_resource)
}

/// kubectl sends `1.0` as `1`.
fn integer(value: &Value) -> Option<Val> {
    let whole = || Val::Double(value.as_f64()?).whole_number()?.try_into().ok();
    value.as_i64().or_else(whole).map(Val::Int)
}

fn string(text: &str, node: &Node) -> Option<Val> {
    match node.format.as_deref() {
        Some("byte") => BYTES.decode(text.as_bytes()).ok().map(|bytes| Val::Bytes(bytes.into())),
        Some("duration") => duration::nanoseconds(text).map(Val::Duration),
        Some("date") => Time::parse(&format!("{text}T00:00:00Z")).map(Val::Timestamp),
        Some("date-time") => Time::parse(text).map(Val::Timestamp),
        _ => Some(Val::text(text)),
    }
}

fn list(items: &[Value], node: &Node) -> Option<Val> {
    let identity = match node.list_type {
        ListType::Atomic => Identity::Position,
        ListType::Set => Identity::Value,
        // The API server looks a key up by its identifier, so it never finds one that needs escaping.
        ListType::Map => {
            let identifier = |name: &String| Key::String(escape(name).as_ref().unwrap_or(name).as_str().into());
            Identity::Fields(node.list_map_keys.iter().map(identifier).collect())
        }
    };
    let item_node = node.items.as_deref()?;
    Some(Val::input_list(items.iter().map(|item| nested(item, item_node)).collect(), identity))
}

fn map(entries: &serde_json::Map<String, Value>, values: &Node) -> Val {
    let entries = entries.iter().map(|(key, value)| (Key::String(key.as_str().into()), nested(value, values)));
    Val::input_map(entries.collect(), None)
}

fn object(fields: &serde_json::Map<String, Value>, node: &Node, is_resource: bool) -> Val {
    let resource_properties = is_resource.then(|| properties(node, true));
    let mut entries = BTreeMap::new();
    let mut undeclared = serde_json::Map::new();
    for (name, value) in fields {
        let property = resource_properties.as_ref().map_or(node.properties.get(name), |all| all.get(name).copied());
        if let Some(property) = property {
            let value = if value.is_null() { Val::Null } else { nested(value, property) };
            entries.insert(Key::String(name.as_str().into()), value);
        } else {
            undeclared.insert(name.clone(), value.clone());
        }
    }
    Val::input_map(entries, Some(undeclared))
}
