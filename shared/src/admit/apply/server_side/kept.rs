//! Removing what the applier has given up. What stays owned is looked up on the way, since little of it is asked for.

use std::collections::HashMap;

use serde_json::Value;

use super::field_set::FieldSet;
use super::layout::Layout;

/// Who owns one place of an object after an apply.
pub(super) struct Kept<'a> {
    /// What the manifest has there.
    pub applied: Option<&'a Value>,
    /// What other managers have there.
    pub others: Vec<&'a FieldSet>,
}

impl<'a> Kept<'a> {
    /// Removes from `value` what is in `before` and is not kept. An object that nobody owns any part of goes whole.
    pub fn remove_rest(&self, before: &FieldSet, value: &mut Value, layout: Layout) {
        if (before.fields.is_empty() && before.items.is_empty()) || self.is_whole(layout) {
            return;
        }
        match value {
            Value::Object(fields) => {
                for (name, before) in &before.fields {
                    let (kept, layout) = (self.field(name), layout.field(name));
                    // The server sees a list that merges only through its items: it goes with the last of them, or never.
                    let is_empty_list = |it: &Value| it.as_array().is_some_and(Vec::is_empty) && layout.merges_lists();
                    let Some(field) = fields.get_mut(name).filter(|field| !is_empty_list(field)) else { continue };
                    kept.iter().for_each(|kept| kept.remove_rest(before, field, layout));
                    if kept.is_none() || is_empty_list(field) {
                        fields.remove(name);
                    }
                }
            }
            Value::Array(items) if !before.items.is_empty() => {
                let applied: HashMap<_, _> =
                    self.applied.and_then(|it| layout.keyed(it)).into_iter().flatten().collect();
                items.retain_mut(|item| {
                    let key = before.key_of(item);
                    let Some(before) = before.items.get(&key) else { return true };
                    let others = self.others.iter().filter_map(|other| other.items.get(&key)).collect();
                    let kept = Self { applied: applied.get(&key).copied(), others };
                    kept.remove_rest(before, item, layout.item(&key));
                    kept.applied.is_some() || kept.others.iter().any(|other| other.is_member) || !before.is_member
                });
            }
            _ => {}
        }
    }

    fn is_whole(&self, layout: Layout) -> bool {
        self.applied.is_some_and(|applied| layout.is_whole(applied)) || self.others.iter().any(|other| other.is_whole)
    }

    /// `None` when nobody owns any part of the field.
    fn field(&self, name: &str) -> Option<Self> {
        let applied = self.applied.and_then(|applied| applied.get(name));
        let others: Vec<_> = self.others.iter().filter_map(|other| other.fields.get(name)).collect();
        (applied.is_some() || !others.is_empty()).then_some(Self { applied, others })
    }
}
