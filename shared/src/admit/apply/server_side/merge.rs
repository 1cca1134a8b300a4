//! Laying a manifest over the live object.

use std::collections::{HashMap, HashSet};

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use super::field_set::Part;
use super::layout::Layout;

type Keyed<'a> = [(Value, &'a Value)];

pub(super) fn merge(live: &mut Value, manifest: &Value, layout: Layout) {
    if live == manifest {
        return;
    }
    if let (Some(ours), Some(theirs)) = (layout.keyed(manifest), layout.keyed(live)) {
        *live = merge_lists(&theirs, &ours, layout);
    } else if let (true, Value::Object(ours), Value::Object(theirs)) = (layout.splits(manifest), manifest, &mut *live) {
        for (name, field) in ours {
            match theirs.get_mut(name) {
                Some(existing) => merge(existing, field, layout.field(name)),
                None => drop(theirs.insert(name.clone(), field.clone())),
            }
        }
    } else if !(manifest.is_null() && has_parts(live, layout)) {
        *live = manifest.clone();
    }
}

/// Null says nothing about the parts of a value. They go only if no manager owns them.
fn has_parts(value: &Value, layout: Layout) -> bool {
    let has_fields = layout.splits(value) && value.as_object().is_some_and(|fields| !fields.is_empty());
    has_fields || layout.keyed(value).is_some_and(|items| !items.is_empty())
}

/// The manifest's items keep their order. Each other item comes out as soon as a walk down the live list reaches it.
fn merge_lists(live: &Keyed, manifest: &Keyed, layout: Layout) -> Value {
    let existing: HashMap<_, _> = live.iter().map(|(key, item)| (key, *item)).collect();
    let applied: HashSet<_> = manifest.iter().map(|(key, _)| key).collect();
    let mut shared = manifest.iter().map(|(key, _)| key).filter(|key| existing.contains_key(key)).peekable();
    let mut remaining = live.iter().peekable();
    let mut merged = Vec::new();
    for (key, item) in manifest {
        // The walk waits at the next item that both lists have, until the manifest gets there.
        let awaited = shared.peek().copied();
        let is_passed = |(key, _): &&(Value, _)| !applied.contains(key) || awaited.is_some_and(|it| it != key);
        while let Some((passed, item)) = remaining.next_if(is_passed) {
            merged.extend((!applied.contains(passed)).then(|| (*item).clone()));
        }
        remaining.next_if(|(reached, _)| reached == key || awaited.is_none());
        shared.next_if(|awaited| *awaited == key);
        let mut result = existing.get(key).map_or(Value::Null, |existing| (*existing).clone());
        merge(&mut result, item, layout.item(key));
        merged.push(result);
    }
    merged.extend(remaining.filter(|(key, _)| !applied.contains(key)).map(|(_, item)| (*item).clone()));
    Value::Array(merged)
}

/// A value that a manifest sets, and that the live object has otherwise.
pub(super) struct Change {
    pub parts: Vec<Part>,
    /// Where it is in the manifest.
    pub path: FieldPath,
}

pub(super) fn changes(live: &Value, manifest: &Value, layout: Layout) -> Vec<Change> {
    let under = |part: Part, step: Step, found: Vec<Change>| {
        found.into_iter().map(move |change| Change {
            parts: [part.clone()].into_iter().chain(change.parts).collect(),
            path: FieldPath::from_iter([step.clone()]).join(&change.path),
        })
    };
    let mut found = Vec::new();
    if live == manifest || (manifest.is_null() && has_parts(live, layout)) {
        return found;
    }
    if let Some(items) = layout.keyed(manifest) {
        let existing: HashMap<_, _> = layout.keyed(live).into_iter().flatten().collect();
        for (index, (key, item)) in items.into_iter().enumerate() {
            let below = changes(existing.get(&key).copied().unwrap_or(&Value::Null), item, layout.item(&key));
            found.extend(under(Part::Item(key), Step::Index(index), below));
        }
    } else if layout.splits(manifest) {
        for (name, field) in manifest.as_object().into_iter().flatten().filter(|(name, field)| live[name] != **field) {
            let below = changes(&live[name], field, layout.field(name));
            found.extend(under(Part::Field(name.clone()), Step::Field(name.clone()), below));
        }
    } else {
        found.push(Change { parts: Vec::new(), path: FieldPath::root() });
    }
    found
}
