//! Following a path through a document's text. A large collection is scanned once, however many findings point into it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use capi_check_schema::path::{FieldPath, ITEM_NAME_FIELDS, Step};

use super::file::Document;
use super::raw::{self, Entries, Found};

/// A shorter collection is scanned again, which costs less than its table.
const REMEMBERED_BYTES: usize = 8 << 10;

/// The large collections that a path has led through, by where they start.
#[derive(Debug, Default)]
pub(super) struct Outline(Mutex<HashMap<usize, Arc<Children>>>);

#[derive(Debug, Default)]
struct Children {
    items: OnceLock<Vec<Range<usize>>>,
    by_name: OnceLock<HashMap<Box<str>, Child>>,
}

#[derive(Clone, Debug)]
struct Child {
    key: Option<Range<usize>>,
    value: Range<usize>,
}

impl Document {
    /// Follows `path` from `json`, a value of this document, as far as the text has it.
    pub(super) fn nearest<'a>(&'a self, json: &'a str, path: &FieldPath) -> Found<'a> {
        let text = |range: Range<usize>| &self.json()[range];
        let mut found = Found { key: None, value: json };
        for step in path.steps() {
            match self.child(found.value, step) {
                Some(Child { key, value }) => found = Found { key: key.map(text), value: text(value) },
                None => break,
            }
        }
        found
    }

    fn child(&self, json: &str, step: &Step) -> Option<Child> {
        let children = self.children_of(json);
        match step {
            Step::Index(index) => {
                let ranges = || raw::items(json).into_iter().map(|item| self.range_of(item)).collect();
                Some(Child { key: None, value: children.items.get_or_init(ranges).get(*index)?.clone() })
            }
            Step::Field(_) if json.starts_with('[') => None,
            Step::Field(name) | Step::Key(name) => {
                children.by_name.get_or_init(|| self.named_children(json)).get(name.as_str()).cloned()
            }
        }
    }

    fn children_of(&self, json: &str) -> Arc<Children> {
        if json.len() < REMEMBERED_BYTES {
            return Arc::default();
        }
        let mut known = self.outline.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(self.range_of(json).start).or_default().clone()
    }

    /// Of two equal keys the last counts, and of two items with one name the first.
    fn named_children(&self, json: &str) -> HashMap<Box<str>, Child> {
        let child =
            |key: Option<&str>, value| Child { key: key.map(|it| self.range_of(it)), value: self.range_of(value) };
        if !json.starts_with('[') {
            return Entries::of(json)
                .iter()
                .map(|(key, value)| (raw::key(key).into(), child(Some(key), value)))
                .collect();
        }
        let named = |item| {
            let entries = Entries::of(item);
            Some((ITEM_NAME_FIELDS.iter().find_map(|field| entries.string(field))?.into(), child(None, item)))
        };
        raw::items(json).into_iter().rev().filter_map(named).collect()
    }
}
