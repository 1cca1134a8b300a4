mod definition;
mod formats;
mod keywords;
mod resource;

use serde_json::Value;

use super::{Dialect, Node, Schema, Validator, Violation};

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn schema(text: &str, dialect: Dialect) -> Schema {
    Schema::new(Node::read(&yaml(text)).unwrap(), dialect)
}

/// As Cluster API's webhooks have it in this release.
fn validator(release: &str) -> Validator {
    let minor: u32 = release.split('.').nth(1).unwrap().parse().unwrap();
    Validator {
        libraries: minor + 22,
        cel_go_29: minor >= 14,
        combinators: minor >= 9,
        name_formats_in_defaults: minor >= 12,
        name_formats: minor >= 13,
        number_formats: minor >= 14,
    }
}

fn variable(release: &str) -> Dialect {
    Dialect::Variable(validator(release))
}

/// Each violation as `path@keyword`, with a `?` after those that were not checked.
fn summary(violations: &[Violation]) -> String {
    let line =
        |found: &Violation| format!("{}@{}{}", found.path, found.keyword, if found.is_refusal() { "" } else { "?" });
    violations.iter().map(line).collect::<Vec<_>>().join(" ")
}

/// Rows of label, schema, value and the summary of its violations.
fn check(dialect: Dialect, rows: &[(&str, &str, &str, &str)]) {
    for (label, text, value, expected) in rows {
        assert_eq!(summary(&schema(text, dialect).validate(&yaml(value), None)), *expected, "{label}");
    }
}
