//! A table's field patterns against paths and values.

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use crate::load::request::providers::{FieldPattern, Holder};

const ANY: &str = "*";

/// How many steps of `path` the pattern takes, if `path` is its field or below it.
pub(super) fn depth_in(pattern: &FieldPattern, holder: Holder, path: &FieldPath) -> Option<usize> {
    let (of_pattern, wanted) = pattern.split();
    let mut steps = path.steps().iter();
    let is_next = |wanted: &str| match steps.next() {
        Some(Step::Field(name) | Step::Key(name)) => wanted == ANY || wanted == name,
        Some(Step::Index(_)) => wanted == ANY,
        None => false,
    };
    (of_pattern == holder && wanted.clone().all(is_next)).then(|| wanted.count())
}

pub(super) fn names_exactly(pattern: &FieldPattern, path: &FieldPath) -> bool {
    depth_in(pattern, Holder::Itself, path) == Some(path.steps().len())
}

/// The first value that the steps lead to.
pub(super) fn first_at<'v>(value: &'v Value, steps: &[&str]) -> Option<&'v Value> {
    capi_check_go::budget::step();
    match (steps, value) {
        (_, Value::Null) => None,
        ([], value) => Some(value),
        ([ANY, rest @ ..], Value::Array(items)) => items.iter().find_map(|item| first_at(item, rest)),
        ([ANY, rest @ ..], Value::Object(fields)) => fields.values().find_map(|field| first_at(field, rest)),
        ([name, rest @ ..], value) => first_at(&value[*name], rest),
    }
}

/// Calls `edit` on each value that the steps lead to.
pub(super) fn each_at(value: &mut Value, steps: &[&str], edit: &dyn Fn(&mut Value)) {
    capi_check_go::budget::step();
    match (steps, value) {
        ([], value) => edit(value),
        ([ANY, rest @ ..], Value::Array(items)) => items.iter_mut().for_each(|item| each_at(item, rest, edit)),
        ([ANY, rest @ ..], Value::Object(fields)) => fields.values_mut().for_each(|field| each_at(field, rest, edit)),
        ([name, rest @ ..], value) => value.get_mut(*name).into_iter().for_each(|field| each_at(field, rest, edit)),
    }
}
