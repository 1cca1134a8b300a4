//! A whole value against a whole schema's keywords.

use serde_json::Value;

use super::correlation::{OldItems, is_unchanged};
use super::keywords::{self, Strictness};
use super::violation::{Violation, under_field, under_item};
use super::{AdditionalProperties, Node};
use crate::path::FieldPath;

/// With `old`, a part that is unchanged is forgiven what it breaks, which Kubernetes calls ratcheting.
pub(super) fn check(node: &Node, value: &Value, old: Option<&Value>, strictness: Strictness) -> Vec<Violation> {
    let mut found = keywords::check(node, value, strictness);
    if !value.is_null() {
        found.extend(check_branches(node, value, strictness));
    }
    match (value, &node.items) {
        (Value::Object(fields), _) => {
            for (name, field) in fields {
                if let Some(child) = node.child(name) {
                    let old_field = old.and_then(|old| old.get(name));
                    found.extend(under_field(node, name, check(child, field, old_field, strictness)));
                } else if node.additional_properties == Some(AdditionalProperties::Allowed(false)) {
                    let refusal = Violation::of_keyword("additionalProperties", "is not allowed here");
                    found.push(refusal.at(FieldPath::root().field(name)));
                }
            }
        }
        (Value::Array(items), Some(child)) => {
            let old_items = OldItems::new(node, old);
            for (index, item) in items.iter().enumerate() {
                found.extend(under_item(index, check(child, item, old_items.find(item), strictness)));
            }
        }
        _ => {}
    }
    if !found.is_empty() && old.is_some_and(|old| is_unchanged(node, value, old)) {
        found.clear();
    }
    found
}

/// How a value fares against each of several schemas.
struct Tally {
    passed: usize,
    undecided: usize,
    /// One reason for each schema that it fails.
    failures: Vec<Violation>,
}

impl Tally {
    fn of(branches: &[Node], value: &Value, strictness: Strictness) -> Self {
        let mut tally = Tally { passed: 0, undecided: 0, failures: Vec::new() };
        for found in branches.iter().map(|branch| check(branch, value, None, strictness)) {
            match found.iter().find(|violation| violation.is_refusal()) {
                Some(refusal) => tally.failures.push(refusal.clone()),
                None if found.is_empty() => tally.passed += 1,
                None => tally.undecided += 1,
            }
        }
        tally
    }

    /// Judges the count of passes against `wanted`.
    fn verdict(&self, keyword: &str, wanted: std::ops::RangeInclusive<usize>, excess: &str) -> Option<Violation> {
        let at_most = self.passed + self.undecided;
        if self.passed > *wanted.end() {
            Some(Violation::of_keyword(keyword, excess))
        } else if at_most < *wanted.start() {
            let reason = |failure: &Violation| match failure.path.steps() {
                [] => format!("it {}", failure.message),
                _ => format!("{} {}", failure.path, failure.message),
            };
            let reasons: Vec<String> = self.failures.iter().map(reason).collect();
            Some(Violation::of_keyword(keyword, format!("fits no alternative: {}", reasons.join(", or "))))
        } else if wanted.contains(&self.passed) && wanted.contains(&at_most) {
            None
        } else {
            Some(Violation::not_checked(keyword, format!("could not be checked against `{keyword}`")))
        }
    }
}

fn check_branches(node: &Node, value: &Value, strictness: Strictness) -> Vec<Violation> {
    let mut found = Vec::new();
    for (index, branch) in node.all_of.iter().enumerate() {
        let seen_from_here =
            |violation: Violation| violation.under(&FieldPath::root(), &FieldPath::of("allOf").index(index));
        found.extend(check(branch, value, None, strictness).into_iter().map(seen_from_here));
    }
    let negated = node.not.as_deref().map(std::slice::from_ref).unwrap_or_default();
    for (keyword, branches, wanted, excess) in [
        ("anyOf", node.any_of.as_slice(), 1..=usize::MAX, ""),
        ("oneOf", node.one_of.as_slice(), 1..=1, "must fit only one of the alternatives in `oneOf`"),
        ("not", negated, 0..=0, "must not fit the schema under `not`"),
    ] {
        if !branches.is_empty() {
            found.extend(Tally::of(branches, value, strictness).verdict(keyword, wanted, excess));
        }
    }
    found
}
