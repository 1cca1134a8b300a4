//! Following a path through a document's text. A large collection is scanned once, however many findings point into it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use capi_check_schema::path::{FieldPath, ITEM_NAME_FIELDS, Step};

use super::raw::{self, Entries, Found};
use super::tokens::offset_in;

/// A shorter collection is scanned again, which costs less than its table.
const REMEMBERED_BYTES: usize = 8 << 10;

/// The large collections of one document that a path has led through, by where they start.
#[derive(Debug, Default)]
pub(super) struct Outline(Mutex<HashMap<usize, Arc<Children>>>);

/// Ranges count from the start of their collection.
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

impl Outline {
    /// Follows `path` from `json`, a value of `document`, as far as the text has it.
    pub fn nearest<'a>(&self, document: &str, json: &'a str, path: &FieldPath) -> Found<'a> {
        let mut found = Found { key: None, value: json };
        for step in path.steps() {
            let parent = found.value;
            let Some(Child { key, value }) = self.children_of(document, parent).find(parent, step) else { break };
            found = Found { key: key.map(|key| &parent[key]), value: &parent[value] };
        }
        found
    }

    fn children_of(&self, document: &str, json: &str) -> Arc<Children> {
        if json.len() < REMEMBERED_BYTES {
            return Arc::default();
        }
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(offset_in(document, json)).or_default().clone()
    }
}

impl Children {
    fn find(&self, json: &str, step: &Step) -> Option<Child> {
        match step {
            Step::Index(index) => {
                let ranges = || raw::items(json).into_iter().map(|item| range_in(json, item)).collect();
                Some(Child { key: None, value: self.items.get_or_init(ranges).get(*index)?.clone() })
            }
            Step::Field(_) if json.starts_with('[') => None,
            Step::Field(name) | Step::Key(name) => self.by_name.get_or_init(|| by_name(json)).get(&**name).cloned(),
        }
    }
}

/// Of two equal keys the last counts, and of two items with one name the first.
fn by_name(json: &str) -> HashMap<Box<str>, Child> {
    let child =
        |key: Option<&str>, value| Child { key: key.map(|it| range_in(json, it)), value: range_in(json, value) };
    if !json.starts_with('[') {
        return Entries::of(json).iter().map(|(key, value)| (raw::key(key).into(), child(Some(key), value))).collect();
    }
    let named = |item| {
        let entries = Entries::of(item);
        Some((ITEM_NAME_FIELDS.iter().find_map(|field| entries.string(field))?.into(), child(None, item)))
    };
    raw::items(json).into_iter().rev().filter_map(named).collect()
}

fn range_in(json: &str, part: &str) -> Range<usize> {
    let start = offset_in(json, part);
    start..start + part.len()
}
