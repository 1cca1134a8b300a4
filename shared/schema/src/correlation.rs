//! Pairs the parts of a value with their earlier selves.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use super::{ListType, Node};

/// The old items of a keyed list. Items of any other list have no earlier self.
pub(super) struct OldItems<'a> {
    node: &'a Node,
    by_key: HashMap<Vec<&'a Value>, &'a Value>,
}

impl<'a> OldItems<'a> {
    pub fn new(node: &'a Node, old: Option<&'a Value>) -> Self {
        let items = old.and_then(Value::as_array).filter(|_| node.list_type == ListType::Map);
        // Reversed, so that the first of two items with one key wins.
        let by_key = items.into_iter().flatten().rev().filter_map(|item| Some((key(node, item)?, item))).collect();
        OldItems { node, by_key }
    }

    pub fn find(&self, item: &'a Value) -> Option<&'a Value> {
        self.by_key.get(&key(self.node, item)?).copied()
    }
}

fn key<'a>(list: &Node, item: &'a Value) -> Option<Vec<&'a Value>> {
    list.list_map_keys.iter().map(|name| item.get(name)).collect()
}

/// A value and its earlier self. While they are the same, the value and all in it may go on breaking a rule.
pub(super) struct Ratchet<'a> {
    node: &'a Node,
    new: &'a Value,
    old: &'a Value,
    is_unchanged: OnceCell<bool>,
}

impl<'a> Ratchet<'a> {
    pub fn new(node: &'a Node, new: &'a Value, old: &'a Value) -> Self {
        Ratchet { node, new, old, is_unchanged: OnceCell::new() }
    }

    pub fn excuses(&self) -> bool {
        *self.is_unchanged.get_or_init(|| is_unchanged(self.node, self.new, self.old))
    }
}

/// The order of a keyed list does not count. A field with no schema cannot be paired, so it counts as changed.
pub(super) fn is_unchanged(node: &Node, new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(fields), Value::Object(old_fields)) => {
            let same = |(name, value): (&String, _)| {
                node.child(name).zip(old_fields.get(name)).is_some_and(|(child, old)| is_unchanged(child, value, old))
            };
            fields.len() == old_fields.len() && fields.iter().all(same)
        }
        (Value::Array(items), Value::Array(before)) if node.list_type == ListType::Map => {
            let old_items = OldItems::new(node, Some(old));
            let same = |item| {
                node.items.as_deref().zip(old_items.find(item)).is_some_and(|(node, old)| is_unchanged(node, item, old))
            };
            items.len() == before.len() && items.iter().all(same)
        }
        _ => new == old,
    }
}
