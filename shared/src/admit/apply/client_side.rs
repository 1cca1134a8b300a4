//! JSON merge patches. That of plain `kubectl apply` is made from the last applied manifest, the new one and the live object.

use serde_json::{Map, Value};

use super::metadata::last_applied;
use crate::base::json::Json;
use crate::base::labels::{LAST_APPLIED, set_annotation, take_annotation};

type Fields = Map<String, Value>;

/// The object that reaches the API server. `None` when kubectl finds nothing to send.
pub(super) fn apply(mut manifest: Value, live: Option<&Value>) -> Option<Value> {
    let original = live.and_then(last_applied);
    take_annotation(&mut manifest, LAST_APPLIED);
    manifest.set_if_absent("metadata.annotations", Value::Object(Map::new()));
    // Go escapes JSON differently, so an equal record keeps its text.
    let unchanged = live.filter(|_| original.as_ref() == Some(&manifest));
    let record = unchanged.and_then(|live| live.at("metadata.annotations")[LAST_APPLIED].as_str().map(String::from));
    let record = record.unwrap_or_else(|| format!("{manifest}\n"));
    set_annotation(&mut manifest, LAST_APPLIED, record);

    let Some(live) = live else {
        manifest.drop_nulls();
        return Some(manifest);
    };
    let patch = three_way_patch(original.as_ref().and_then(Value::as_object), manifest.as_object()?, live.as_object());
    (!patch.is_empty()).then(|| {
        let mut merged = live.clone();
        merge_patch(&mut merged, Value::Object(patch));
        merged
    })
}

/// Helm's patch, which is made from two manifests and leaves alone what they agree on. `None` when it is empty.
pub(super) fn two_way(manifest: &Value, previous: Option<&Value>, live: &Value) -> Option<Value> {
    let from = previous.unwrap_or(live).as_object();
    let patch = three_way_patch(previous.and_then(Value::as_object), manifest.as_object()?, from);
    (!patch.is_empty()).then(|| {
        let mut merged = live.clone();
        merge_patch(&mut merged, Value::Object(patch));
        merged
    })
}

/// The patch that makes `to` of `from`. `None` when it is empty.
pub(super) fn patch_between(from: &Value, to: &Value) -> Option<Value> {
    let patch = three_way_patch(from.as_object(), to.as_object()?, from.as_object());
    (!patch.is_empty()).then_some(Value::Object(patch))
}

/// Sets what differs from `live`, and deletes what the manifest had and no longer has. Lists are replaced whole.
fn three_way_patch(original: Option<&Fields>, modified: &Fields, live: Option<&Fields>) -> Fields {
    let dropped = original.into_iter().flatten().filter(|(name, _)| !modified.contains_key(*name));
    let mut patch: Fields = dropped.map(|(name, _)| (name.clone(), Value::Null)).collect();
    for (name, value) in modified {
        let original = original.and_then(|fields| fields.get(name));
        let live = live.and_then(|fields| fields.get(name));
        let change = match value {
            Value::Null => (original != Some(value)).then_some(Value::Null),
            Value::Object(fields) => {
                let live = live.and_then(Value::as_object);
                let below = three_way_patch(original.and_then(Value::as_object), fields, live);
                (!below.is_empty() || (fields.is_empty() && live.is_none())).then_some(Value::Object(below))
            }
            _ => (live != Some(value)).then(|| value.clone()),
        };
        patch.extend(change.map(|change| (name.clone(), change)));
    }
    patch
}

fn merge_patch(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(fields), Value::Object(changes)) => {
            for (name, change) in changes {
                if change.is_null() {
                    fields.remove(&name);
                } else {
                    merge_patch(fields.entry(name).or_insert(Value::Null), change);
                }
            }
        }
        (target, mut value) => {
            value.drop_nulls();
            *target = value;
        }
    }
}
