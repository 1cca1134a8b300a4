//! Helm values, as the controllers gather them before they call Helm.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use capi_check::{Object, parse_yaml};
use data_encoding::BASE64;
use serde_json::{Value, json};

/// The texts of a ConfigMap or Secret, by key. An entry that is no base64, being encrypted, is as it was written.
pub(super) fn entries(object: &Object) -> BTreeMap<String, String> {
    if !["ConfigMap", "Secret"].contains(&object.kind()) {
        return BTreeMap::new();
    }
    let (content, mut entries) = (object.parse(), BTreeMap::new());
    for field in ["data", "stringData"] {
        for (key, value) in content[field].as_object().into_iter().flatten() {
            let Some(text) = value.as_str() else { continue };
            let is_encoded = object.kind() == "Secret" && field == "data";
            let text = match BASE64.decode(text.replace(['\r', '\n'], "").as_bytes()) {
                Ok(bytes) if is_encoded => String::from_utf8_lossy(&bytes).into_owned(),
                _ => text.into(),
            };
            entries.insert(key.clone(), text);
        }
    }
    entries
}

/// `name` is what an error calls the text. None quotes it, since it may be a Secret's.
pub(super) fn parse(text: &str, name: &str) -> Result<Value> {
    match parse_yaml(text.trim_start_matches('\u{feff}')) {
        Ok(Value::Null) => Ok(json!({})),
        Ok(values @ Value::Object(_)) => Ok(values),
        _ => bail!("{name} is not a YAML map"),
    }
}

/// Maps are merged, and anything else is replaced.
pub(super) fn merge(values: &mut Value, later: Value) {
    match (values, later) {
        (Value::Object(fields), Value::Object(later)) => {
            for (key, value) in later {
                merge(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (values, later) => *values = later,
    }
}

/// Every text and number in the values.
pub(super) fn texts(values: &Value) -> Vec<String> {
    match values {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        Value::Bool(_) | Value::Null => Vec::new(),
    }
}
