//! Field-level differences between two values.

use std::collections::{BTreeMap, BTreeSet};

use capi_check_schema::path::{FieldPath, Step, item_name};
use capi_check_schema::withheld;
use serde_json::{Map, Value, json};

use crate::base::json::same_items;
use crate::report::Change;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Difference {
    pub path: FieldPath,
    pub from: Option<Value>,
    pub to: Option<Value>,
}

/// Maps whose keys are the user's own, and so are written in brackets.
const KEYED_MAPS: [&str; 6] = ["annotations", "labels", "matchLabels", "extraArgs", "kubeletExtraArgs", "featureGates"];

/// Empty exactly when the values are [`equal`]. Named list items are paired by name, and a new order is a difference.
pub(crate) fn between(old: &Value, new: &Value) -> Vec<Difference> {
    under(&FieldPath::root(), old, new)
}

/// As [`between`], for two values that stand at `path`.
pub(crate) fn under(path: &FieldPath, old: &Value, new: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(path, old, new, &mut found);
    found
}

/// Null equals absent, 1 equals 1.0, and a withheld secret equals the secret.
pub(crate) fn equal(old: &Value, new: &Value) -> bool {
    capi_check_go::budget::step();
    match (old, new) {
        (Value::Object(a), Value::Object(b)) => {
            // Both are sorted by key.
            let (mut a, mut b) = (set_fields(a), set_fields(b));
            a.all(|(key, old)| b.next().is_some_and(|(other, new)| key == other && equal(old, new)))
                && b.next().is_none()
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (Value::String(a), Value::String(b)) => withheld::same(a, b),
        (Value::String(token), Value::Number(number)) | (Value::Number(number), Value::String(token)) => {
            withheld::is_withheld(token) && withheld::same(token, &number.to_string())
        }
        (Value::Number(a), Value::Number(b)) => a == b || (a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64()),
        _ => old == new,
    }
}

fn set_fields(fields: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    fields.iter().filter(|(_, value)| !value.is_null())
}

/// Splits each map or list that comes or goes whole, so that a field is judged alike however much comes with it.
pub(crate) fn leaves(differences: Vec<Difference>) -> Vec<Difference> {
    let mut found = Vec::new();
    for difference in differences {
        let empty = match (&difference.from, &difference.to) {
            (Some(Value::Object(_)), None) | (None, Some(Value::Object(_))) => json!({}),
            (Some(Value::Array(_)), None) | (None, Some(Value::Array(_))) => json!([]),
            _ => {
                found.push(difference);
                continue;
            }
        };
        let parts = between(difference.from.as_ref().unwrap_or(&empty), difference.to.as_ref().unwrap_or(&empty));
        if parts.is_empty() {
            found.push(difference);
        } else {
            let placed = |part: Difference| Difference { path: difference.path.join(&part.path), ..part };
            found.extend(leaves(parts.into_iter().map(placed).collect()));
        }
    }
    found
}

/// The items of a list by name, when each has a name of its own.
pub(crate) fn named(items: &[Value]) -> Option<BTreeMap<&str, &Value>> {
    let by_name: BTreeMap<_, _> = items.iter().filter_map(|item| Some((item_name(item)?, item))).collect();
    (by_name.len() == items.len()).then_some(by_name)
}

impl Difference {
    pub fn new(path: FieldPath, from: &Value, to: &Value) -> Self {
        let present = |value: &Value| Some(value.clone()).filter(|value| !value.is_null());
        Self { path, from: present(from), to: present(to) }
    }
}

impl From<Difference> for Change {
    fn from(Difference { path, from, to }: Difference) -> Self {
        let (from, to) = (from.map(Into::into), to.map(Into::into));
        Self { path: path.to_string(), from, to, from_index: None, to_index: None, cause: None }
    }
}

fn compare(path: &FieldPath, old: &Value, new: &Value, found: &mut Vec<Difference>) {
    if !equal(old, new) {
        compare_unequal(path, old, new, found);
    }
}

fn compare_unequal(path: &FieldPath, old: &Value, new: &Value, found: &mut Vec<Difference>) {
    match (old, new) {
        (Value::Object(a), Value::Object(b)) => {
            let is_keyed = matches!(path.steps().last(), Some(Step::Field(name)) if KEYED_MAPS.contains(&&**name));
            let keys = a.keys().chain(b.keys().filter(|key| !a.contains_key(*key)));
            for key in keys.filter(|key| !equal(&old[*key], &new[*key])).collect::<BTreeSet<_>>() {
                let path = if is_keyed || key.contains(['.', '/']) { path.key(key) } else { path.field(key) };
                compare_unequal(&path, &old[key], &new[key], found);
            }
        }
        (Value::Array(a), Value::Array(b)) => compare_lists(path, a, b, found),
        _ => found.push(Difference::new(path.clone(), old, new)),
    }
}

fn compare_lists(path: &FieldPath, old: &[Value], new: &[Value], found: &mut Vec<Difference>) {
    let Some((old_items, new_items)) = named(old).zip(named(new)) else {
        return compare_by_position(path, old, new, found);
    };
    let removed = old.iter().filter_map(item_name).filter(|name| !new_items.contains_key(name));
    for name in removed.chain(new.iter().filter_map(item_name)) {
        let [old, new] = [&old_items, &new_items].map(|items| items.get(name).copied().unwrap_or(&Value::Null));
        // The `value` of a `{name, value}` pair says nothing that the name does not.
        let is_pair = |item: &Value| {
            item.is_null() || (item.as_object().is_some_and(|it| it.len() == 2) && !item["value"].is_null())
        };
        if is_pair(old) && is_pair(new) {
            compare(&path.key(name), &old["value"], &new["value"], found);
        } else {
            compare(&path.key(name), old, new, found);
        }
    }
    let order = |items: &[Value], others: &BTreeMap<&str, &Value>| -> Value {
        items.iter().filter_map(item_name).filter(|name| others.contains_key(name)).collect()
    };
    let (old_order, new_order) = (order(old, &new_items), order(new, &old_items));
    if old_order != new_order {
        found.push(Difference::new(path.clone(), &old_order, &new_order));
    }
}

/// Sets aside what both lists start and end with, so that one insertion is one difference.
fn compare_by_position(path: &FieldPath, old: &[Value], new: &[Value], found: &mut Vec<Difference>) {
    if same_items(old, new) {
        return found.push(Difference::new(path.clone(), &old.into(), &new.into()));
    }
    let start = old.iter().zip(new).take_while(|(a, b)| equal(a, b)).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| equal(a, b)).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    for offset in 0..old.len().max(new.len()) {
        let path = path.index(start + offset);
        match (old.get(offset), new.get(offset)) {
            (Some(old), Some(new)) => compare(&path, old, new, found),
            (from, to) => found.push(Difference { path, from: from.cloned(), to: to.cloned() }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_are_as_small_as_the_edit() {
        let (a, b) = (json!({"name": "a", "value": "1"}), json!({"path": "/b", "content": "x"}));
        for (old, new, expected) in [
            (json!({"a": 1, "b": null}), json!({"a": 1.0}), json!([])),
            (json!({"a": []}), json!({}), json!([["a", [], null]])),
            (json!({"labels": {"k": "1"}}), json!({"labels": {"k": "2"}}), json!([["labels[k]", "1", "2"]])),
            (json!([a]), json!([{"name": "a", "value": "2"}]), json!([["[a]", "1", "2"]])),
            (json!([a]), json!([b, a]), json!([["[/b]", null, b]])),
            (json!([a, b]), json!([b, a]), json!([["", ["a", "/b"], ["/b", "a"]]])),
            (json!(["x", "z"]), json!(["x", "y", "z"]), json!([["[1]", null, "y"]])),
            (json!([a, a]), json!([a]), json!([["[1]", a, null]])),
            (json!([null]), json!([]), json!([["[0]", null, null]])),
        ] {
            let found: Value =
                between(&old, &new).into_iter().map(|d| json!([d.path.to_string(), d.from, d.to])).collect();
            assert_eq!(found, expected, "{old} to {new}");
        }
    }
}
