//! Filling in defaults, and dropping the nulls that stand for "not set".

use serde_json::Value;

use super::Node;

/// Defaults inside lists of defaults multiply, so a small schema can describe an enormous value.
pub(super) const MAX_DEFAULTED_VALUES: usize = 100_000;

pub(super) fn drop_nulls(node: &Node, value: &mut Value) {
    match (value, &node.items) {
        (Value::Object(fields), _) => fields.retain(|name, field| {
            let Some(child) = node.child(name) else { return true };
            drop_nulls(child, field);
            !field.is_null() || child.nullable || child.default.is_some()
        }),
        (Value::Array(items), Some(child)) => items.iter_mut().for_each(|item| drop_nulls(child, item)),
        _ => {}
    }
}

pub(super) fn apply(node: &Node, value: &mut Value) {
    fill(node, value, &mut { usize::MAX });
}

/// Whether all the defaults of this schema, filled in, stay within [`MAX_DEFAULTED_VALUES`].
pub(super) fn are_bounded(root: &Node) -> bool {
    let mut allowance = MAX_DEFAULTED_VALUES;
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if let Some(default) = &node.default {
            fill(node, &mut default.clone(), &mut allowance);
        }
        pending.extend(node.properties.values().chain(node.values()).chain(node.items.as_deref()));
    }
    allowance > 0
}

/// Stops once it has visited `allowance` values.
fn fill(node: &Node, value: &mut Value, allowance: &mut usize) {
    capi_check_go::budget::step();
    let Some(left) = allowance.checked_sub(1) else { return };
    *allowance = left;
    if let (Value::Null, Some(default), false) = (&value, &node.default, node.nullable) {
        *value = default.clone();
    }
    match (value, &node.items) {
        (Value::Object(fields), _) => {
            for (name, child) in &node.properties {
                if let Some(default) = &child.default {
                    fields.entry(name).or_insert_with(|| default.clone());
                }
            }
            for (name, field) in fields {
                if let Some(child) = node.child(name) {
                    fill(child, field, allowance);
                }
            }
        }
        (Value::Array(items), Some(child)) => items.iter_mut().for_each(|item| fill(child, item, allowance)),
        _ => {}
    }
}
