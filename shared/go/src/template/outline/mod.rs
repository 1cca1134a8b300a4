//! What a template does with its data, as far as its text shows it.

mod walk;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
pub(super) use walk::outline_of;

use super::syntax::Pipeline;

/// Tells an action or a condition from the others of its template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(usize);

/// A condition, and whether it holds. A `range` holds when it has an item.
pub type Way = (Site, bool);

#[derive(Debug, Default)]
pub struct Outline {
    pub uses: Vec<Use>,
    /// Each comes after those that it is inside.
    pub branches: Vec<Branch>,
    /// The uses that each action prints.
    pub prints: BTreeMap<Site, BTreeSet<usize>>,
    /// The lines that call `fail`.
    pub failing_lines: BTreeSet<usize>,
    /// Whether it may read what `uses` does not list.
    pub is_partial: bool,
    /// Whether it adds keys to maps, which may be those of its data.
    pub adds_keys: bool,
}

/// One place where the template reads its data.
#[derive(Clone, Debug)]
pub struct Use {
    /// Never empty.
    pub path: Vec<Key>,
    pub line: usize,
    /// The way that leads to it.
    pub inside: Option<Way>,
    pub handling: Handling,
    /// What it is compared with, or searched for.
    pub constants: Vec<Value>,
    /// The regular expressions that it is matched against.
    pub patterns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Field(String),
    Index(usize),
    /// Any item or entry.
    Each,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
    /// It is only printed, tested, or compared with constants.
    Plain,
    Computed,
    /// A function expects it to have some form.
    Parsed,
    /// It is read as a semantic version.
    Version,
}

#[derive(Debug)]
pub struct Branch {
    pub site: Site,
    /// The way that leads to it.
    pub inside: Option<Way>,
    /// The uses that decide it.
    pub uses: BTreeSet<usize>,
}

impl Key {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Field(name) => Some(name),
            Self::Index(_) | Self::Each => None,
        }
    }
}

impl Site {
    pub(super) fn of(pipeline: &Pipeline) -> Self {
        Self(std::ptr::from_ref(pipeline).addr())
    }
}

/// Where one execution went.
#[derive(Debug, Default)]
pub struct Route {
    pub ways: BTreeSet<Way>,
    /// The actions that printed `<no value>`, with their lines.
    pub blanks: BTreeMap<Site, usize>,
    /// The work that it took, in steps.
    pub cost: usize,
}
