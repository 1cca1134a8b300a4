//! One Cluster's values as its facts have them: without the names that are drawn by lot.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use serde::Serialize;

use super::{digest_of, json};
use crate::report::{Change, Memo, SharedValue};

/// A value of more bytes is not written out for each Cluster.
const BULKY: usize = 4 << 10;

/// The two are lists of different lengths, so neither can pass for the other.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Edit<'a> {
    Whole(&'a str, &'a Option<SharedValue>, &'a Option<SharedValue>),
    Sum(&'a str, String),
}

/// Names that are taken out of facts, in this order.
pub(super) struct Names<'a> {
    all: Vec<&'a str>,
    /// Finds those that a text has, when there are too many to look for each.
    search: Option<AhoCorasick>,
}

impl<'a> Names<'a> {
    const FEWEST_FOR_SEARCH: usize = 64;

    pub fn new(all: Vec<&'a str>) -> Self {
        let search = if all.len() < Self::FEWEST_FOR_SEARCH { None } else { AhoCorasick::new(&all).ok() };
        Self { all, search }
    }

    /// The values of changes. A bulky edit is given by its sum, which all Clusters share, unless it has a name.
    pub fn abridge<'c>(&self, changes: &'c [Change], sums: &Memo<String>) -> Vec<Edit<'c>> {
        let edit = |Change { path, from, to, .. }: &'c Change| {
            let values = || from.iter().chain(to);
            let is_bulky = values().any(|value| value.is_longer_than(BULKY));
            if is_bulky && !values().any(|value| value.has_text(|text| self.occur_in(text))) {
                Edit::Sum(path, sums.of(path, from, to, || digest_of(vec![json((from, to))])))
            } else {
                Edit::Whole(path, from, to)
            }
        };
        changes.iter().map(edit).collect()
    }

    fn occur_in(&self, text: &str) -> bool {
        match &self.search {
            Some(search) => search.is_match(text),
            None => self.all.iter().any(|name| text.contains(name)),
        }
    }

    /// JSON text has no NUL, so no value can pass for a name that was taken out.
    pub fn taken_out_of(&self, json: String) -> String {
        let take_out = |text: String, name: &str| if text.contains(name) { text.replace(name, "\0") } else { text };
        let Some(search) = &self.search else { return self.all.iter().copied().fold(json, take_out) };
        let found: BTreeSet<_> = search.find_overlapping_iter(&json).map(|it| it.pattern().as_usize()).collect();
        found.into_iter().map(|at| self.all[at]).fold(json, take_out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_names_are_taken_out_as_few_are() {
        let names: Vec<_> = (0..=100).rev().map(|number| format!("p{number}")).collect();
        let names = Names::new(names.iter().map(String::as_str).collect());
        assert!(names.search.is_some());
        assert_eq!(names.taken_out_of("p1 p100 p101 p p7p7".into()), "\0 \0 \u{0}1 p \0\0");
    }

    #[test]
    fn a_bulky_value_counts_whole_but_for_the_names() {
        let fact = |name: &str, end: &str| {
            let change = serde_json::json!({"path": "file", "to": format!("{} {end}", "x".repeat(BULKY))});
            let names = Names::new(vec![name]);
            names.taken_out_of(json(names.abridge(&[serde_json::from_value(change).unwrap()], &Memo::default())))
        };
        assert!(fact("web-1", "a").len() < 100);
        assert_eq!(fact("web-1", "a"), fact("web-2", "a"));
        assert_ne!(fact("web-1", "a"), fact("web-1", "b"));
        assert_eq!(fact("web-1", "web-1"), fact("web-2", "web-2"));
    }
}
