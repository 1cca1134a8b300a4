//! The rules for labels and annotations.

use serde_json::Value;

use super::{is_label_value, is_qualified_name};
use crate::path::FieldPath;

const MAX_ANNOTATION_BYTES: usize = 256 * 1024;
const BAD_KEY: &str = "must have a key of at most 63 letters, digits and inner `-_.`, after an optional `domain/`";
const BAD_VALUE: &str = "must be at most 63 letters, digits and inner `-_.`";

/// What is wrong with the `labels` and `annotations` in `metadata`: a path from there, and a clause to follow it.
pub fn label_faults(metadata: &Value) -> Vec<(FieldPath, &'static str)> {
    let mut faults = Vec::new();
    for section in ["labels", "annotations"] {
        let is_label = section == "labels";
        if !metadata[section].is_null() && !metadata[section].is_object() {
            faults.push((FieldPath::of(section), "must be a map of strings"));
        }
        for (key, value) in metadata[section].as_object().into_iter().flatten() {
            let text = value.as_str().unwrap_or_default();
            let is_key = if is_label { is_qualified_name(key) } else { is_qualified_name(&key.to_lowercase()) };
            let fault = match value {
                _ if !is_key => BAD_KEY,
                Value::String(_) if is_label && !is_label_value(text) => BAD_VALUE,
                Value::String(_) | Value::Null => continue,
                _ => "must be a string",
            };
            faults.push((FieldPath::of(section).key(key), fault));
        }
    }
    if !annotations_fit(metadata) {
        faults.push((FieldPath::of("annotations"), "must be at most 256 KiB in all"));
    }
    faults
}

/// Whether the `annotations` in `metadata` are within the size that the API server stores.
pub fn annotations_fit(metadata: &Value) -> bool {
    let annotations = metadata["annotations"].as_object().into_iter().flatten();
    let bytes: usize = annotations.map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    bytes <= MAX_ANNOTATION_BYTES
}
