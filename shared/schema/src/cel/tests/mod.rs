mod definition;
mod expressions;
mod fuzz;
mod limits;
mod values;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::{Options, Rules, check_rules};
use crate::{Node, Violation, ViolationKind};

const VARIABLE: Options = Options { libraries: 34, cel_go_29: false, resource_root: false };
const RESOURCE: Options = Options { resource_root: true, ..VARIABLE };

/// A `schema` with a field of every type, and a `value` of it.
static SUBJECT: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(include_str!("subject.json")).unwrap());

/// The outcome and the text of each rule in the table.
fn table() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("rules.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn with_rule(schema: &Value, rule: &str) -> Value {
    let mut schema = schema.clone();
    schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
    schema
}

/// What admission says of a schema whose rules are all new.
fn review(schema: &Value, options: Options) -> Vec<Violation> {
    check_rules(&Node::read(schema).unwrap(), options, &BTreeSet::new())
}

fn run(schema: &Value, options: Options, value: &Value, old: Option<&Value>) -> Vec<Violation> {
    Rules::new(Arc::new(Node::read(schema).unwrap()), options).validate(value, old)
}

/// A word of the table for what becomes of a rule on [`SUBJECT`], and our message.
fn outcome(rule: &str, options: Options) -> (&'static str, String) {
    let schema = with_rule(&SUBJECT["schema"], rule);
    let found = review(&schema, options).pop().or_else(|| run(&schema, options, &SUBJECT["value"], None).pop());
    let Some(Violation { kind, message, .. }) = found else { return ("true", String::new()) };
    let word = match kind {
        ViolationKind::Definition => "invalid",
        ViolationKind::NotChecked => "unchecked",
        _ if message.starts_with("breaks") => "false",
        _ => "error",
    };
    (word, message)
}

/// Each violation as `path: message`.
fn messages(violations: &[Violation]) -> String {
    violations.iter().map(|found| format!("{}: {}", found.path, found.message)).collect::<Vec<_>>().join("\n")
}
