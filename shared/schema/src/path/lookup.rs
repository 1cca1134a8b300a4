//! Following many paths through one value, without searching a list for each.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use serde_json::Value;

use super::{FieldPath, Step, item_name};

/// Most values are asked for a few items only, and a search costs less than a table.
const SEARCHES_WITHOUT_TABLE: usize = 8;

/// Answers as [`FieldPath::get`] does.
pub struct Lookup<'v> {
    pub root: &'v Value,
    searches: Cell<usize>,
    /// By the address of a list, where it first has each name.
    tables: RefCell<HashMap<usize, HashMap<String, usize>>>,
}

impl<'v> Lookup<'v> {
    pub fn new(root: &'v Value) -> Self {
        Self { root, searches: Cell::new(0), tables: RefCell::default() }
    }

    pub fn get(&self, path: &FieldPath) -> Option<&'v Value> {
        path.steps().iter().try_fold(self.root, |value, step| match (step, value) {
            (Step::Key(name), Value::Array(items)) => Some(&items[self.position(items, name)?]),
            _ => step.get(value),
        })
    }

    /// The same path with an index for each named item that is there. It holds for a copy whose items stay in place.
    pub fn by_position(&self, path: &FieldPath) -> FieldPath {
        let mut value = self.root;
        let resolve = |step: &Step| {
            let step = match (step, value) {
                (Step::Key(name), Value::Array(items)) => self.position(items, name).map(Step::Index),
                _ => Some(step.clone()),
            };
            value = step.as_ref().and_then(|step| step.get(value)).unwrap_or(&Value::Null);
            step
        };
        let resolved = path.steps().iter().map(resolve).zip(path.steps());
        resolved.map(|(step, written)| step.unwrap_or_else(|| written.clone())).collect()
    }

    fn position(&self, items: &[Value], name: &str) -> Option<usize> {
        capi_check_go::budget::step();
        self.searches.set(self.searches.get() + 1);
        if self.searches.get() <= SEARCHES_WITHOUT_TABLE {
            return items.iter().position(|item| item_name(item) == Some(name));
        }
        let table =
            || items.iter().enumerate().rev().filter_map(|(at, it)| Some((item_name(it)?.into(), at))).collect();
        self.tables.borrow_mut().entry(items.as_ptr().addr()).or_insert_with(table).get(name).copied()
    }
}

/// As [`FieldPath::put`] of each edit in turn. A list is searched again only for an item that an earlier edit has moved.
pub fn put_all(root: &mut Value, edits: Vec<(&FieldPath, Option<Value>)>) {
    let lookup = Lookup::new(root);
    let places: Vec<_> = edits.iter().map(|(path, _)| lookup.by_position(path)).collect();
    for ((path, value), place) in edits.into_iter().zip(&places) {
        let path = if has_stayed(root, path, place) { place } else { path };
        path.put(root, value);
    }
}

/// Whether each item that `path` names is at the index that `place` has for it.
fn has_stayed(root: &Value, path: &FieldPath, place: &FieldPath) -> bool {
    let mut value = root;
    path.steps().iter().zip(place.steps()).all(|(written, placed)| {
        value = placed.get(value).unwrap_or(&Value::Null);
        match (written, placed) {
            (Step::Key(name), Step::Index(_)) => item_name(value) == Some(name.as_str()),
            _ => true,
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_tables_find_what_a_search_finds() {
        let root = json!({
            "a": [{"name": "x", "v": 1}, {"path": "y", "v": 2}, {"name": "x", "v": 3}, 4],
            "b": [{"name": "y", "v": 5}],
            "c": {"x": {"v": 6}},
            "d": [],
        });
        let lookup = Lookup::new(&root);
        for _ in 0..=SEARCHES_WITHOUT_TABLE {
            for (list, name) in ["a", "b", "c", "d", "e"].into_iter().flat_map(|it| [(it, "x"), (it, "y")]) {
                let path = FieldPath::of(list).key(name).field("v");
                assert_eq!(lookup.get(&path), path.get(&root), "{path}");
                assert_eq!(lookup.by_position(&path).get(&root), path.get(&root), "{path}");
            }
        }
        assert_eq!(lookup.by_position(&FieldPath::of("a").key("y").field("v")).to_string(), "a[1].v");
    }

    #[test]
    fn edits_follow_the_items_that_earlier_ones_move() {
        let mut root = json!({"a": [{"name": "x"}, {"name": "y", "v": 1}, {"name": "z", "v": 2}]});
        let [x, y, z, w] = ["x", "y", "z", "w"].map(|name| FieldPath::of("a").key(name));
        let [in_y, in_z] = [&y, &z].map(|item| item.field("v"));
        let new = json!({"name": "w"});
        put_all(&mut root, vec![(&in_z, Some(json!(3))), (&x, None), (&in_y, None), (&w, Some(new)), (&x, None)]);
        assert_eq!(root, json!({"a": [{"name": "y"}, {"name": "z", "v": 3}, {"name": "w"}]}));
    }
}
