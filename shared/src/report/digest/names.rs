//! One Cluster's values as its facts have them: without the names that are drawn by lot.

use serde::Serialize;

use super::{digest_of, json};
use crate::base::needles::Needles;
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
pub(super) struct Names<'a>(Needles<'a>);

impl<'a> Names<'a> {
    pub fn new(all: Vec<&'a str>) -> Self {
        Self(Needles::new(all))
    }

    /// The values of changes. A bulky edit is given by its sum, which all Clusters share, unless it has a name.
    pub fn abridge<'c>(&self, changes: &'c [Change], sums: &Memo<String>) -> Vec<Edit<'c>> {
        let edit = |Change { path, from, to, .. }: &'c Change| {
            let values = || from.iter().chain(to);
            let is_bulky = values().any(|value| value.is_longer_than(BULKY));
            if is_bulky && !values().any(|value| value.has_text(|text| self.0.occur_in(text))) {
                Edit::Sum(path, sums.of(path, from, to, || digest_of(vec![json((from, to))])))
            } else {
                Edit::Whole(path, from, to)
            }
        };
        changes.iter().map(edit).collect()
    }

    /// JSON text has no NUL, so no value can pass for a name that was taken out.
    pub fn taken_out_of(&self, json: String) -> String {
        self.0.found_in(&json).into_iter().fold(json, |text, name| text.replace(name, "\0"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_names_are_taken_out_as_few_are() {
        let names: Vec<_> = (0..=100).rev().map(|number| format!("p{number}")).collect();
        let names = Names::new(names.iter().map(String::as_str).collect());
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
