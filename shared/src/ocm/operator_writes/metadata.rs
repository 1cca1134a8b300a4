//! Merging metadata: what is wanted is added, what else is there stays, and a trailing `-` removes.

use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::Kind;

const OWNERS: &str = "metadata.ownerReferences";
const MAPS: [&str; 2] = ["metadata.labels", "metadata.annotations"];

pub(super) fn merge(object: &mut Value, wanted: &Value) {
    for field in MAPS {
        let mut entries = object.at(field).as_object().cloned().unwrap_or_default();
        for (key, value) in wanted.at(field).as_object().into_iter().flatten() {
            match key.strip_suffix('-') {
                Some(removed) => entries.remove(removed),
                None => entries.insert(key.clone(), value.clone()),
            };
        }
        object.set_at(field, entries.into());
    }
    let mut owners = object.items_at(OWNERS).to_vec();
    for owner in wanted.items_at(OWNERS) {
        match (owners.iter().position(|other| identity(other) == identity(owner)), owner.str_at("uid").ends_with('-')) {
            (Some(index), true) => drop(owners.remove(index)),
            (Some(index), false) => owners[index] = owner.clone(),
            (None, false) => owners.push(owner.clone()),
            (None, true) => {}
        }
    }
    object.set_at(OWNERS, owners.into());
}

pub(super) fn without_removals(wanted: &Value) -> Value {
    let mut object = wanted.clone();
    for field in MAPS.into_iter().chain([OWNERS]) {
        object.take_at(field);
    }
    merge(&mut object, wanted);
    object
}

/// Adds labels or annotations, over those that are there.
pub(super) fn add<'a>(object: &mut Value, field: &str, added: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let mut entries = object["metadata"][field].as_object().cloned().unwrap_or_default();
    entries.extend(added.into_iter().map(|(key, value)| (key.into(), value.into())));
    object.set_at(&format!("metadata.{field}"), entries.into());
}

/// Asks for a label or an annotation to be removed from the stored object.
pub(super) fn remove(wanted: &mut Value, field: &str, key: &str) {
    if let Some(entries) = wanted.at_mut(&format!("metadata.{field}")).and_then(Value::as_object_mut) {
        entries.remove(key);
    }
    add(wanted, field, [(&*format!("{key}-"), "")]);
}

fn identity(owner: &Value) -> (Kind<'_>, &str) {
    (Kind::of_object(owner), owner.str_at("name"))
}
