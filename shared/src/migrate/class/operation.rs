//! One operation of a patch, and the pointers that it goes by.

use serde_json::{Value, json};

use crate::load::model::{self, Op};
use crate::migrate::formula::{ALWAYS, Formula};

/// A JSON pointer, by its steps.
pub(super) type Pointer = Vec<String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Operation {
    pub op: Op,
    pub pointer: Pointer,
    pub source: Source,
    /// The value as far as its text shows it. Null for a removal, and for a value that is not known.
    pub content: Value,
    /// When the value is not an empty list or object.
    pub filled: Formula,
    /// The parts of the value that may be absent, each by its steps from `pointer` and with when it is.
    pub nulls: Vec<(Pointer, Formula)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Source {
    Nothing,
    Literal(Value),
    Variable(String),
    Template(String),
}

/// An operation of the class with what it becomes, or operations that the rewrite adds after all others.
pub(super) struct Step<'c> {
    /// The index of its patch, or the number of patches.
    pub patch: usize,
    pub when: Formula,
    pub written: Option<&'c model::Operation>,
    pub operations: Vec<Operation>,
}

impl Operation {
    pub fn read(operation: &model::Operation) -> Self {
        let source = match (&operation.variable, &operation.template, &operation.value) {
            _ if operation.op == Op::Remove => Source::Nothing,
            (Some(variable), ..) if !variable.is_empty() => Source::Variable(variable.clone()),
            (_, Some(template), _) => Source::Template(template.clone()),
            (.., value) => Source::Literal(value.clone().unwrap_or_default()),
        };
        let steps = operation.pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"));
        Self { op: operation.op, ..Self::add(steps.collect(), source) }
    }

    pub fn add(pointer: Pointer, source: Source) -> Self {
        let content = if let Source::Literal(value) = &source { value.clone() } else { Value::Null };
        Self { op: Op::Add, pointer, source, content, filled: ALWAYS, nulls: Vec::new() }
    }

    pub fn remove(pointer: Pointer) -> Self {
        Self { op: Op::Remove, ..Self::add(pointer, Source::Nothing) }
    }

    pub fn json(&self) -> Value {
        let op = match self.op {
            Op::Add => "add",
            Op::Replace => "replace",
            Op::Remove => "remove",
        };
        let path: String =
            self.pointer.iter().map(|it| format!("/{}", it.replace('~', "~0").replace('/', "~1"))).collect();
        let mut json = json!({"op": op, "path": path});
        match &self.source {
            Source::Nothing => {}
            Source::Literal(value) => json["value"] = value.clone(),
            Source::Variable(variable) => json["valueFrom"] = json!({"variable": variable}),
            Source::Template(template) => json["valueFrom"] = json!({"template": template}),
        }
        json
    }
}

pub(super) fn pointer(start: &[String], dotted: &str) -> Pointer {
    start.iter().cloned().chain(dotted.split('.').map(String::from)).collect()
}

/// A class may name no item of a list but these.
pub(super) fn is_index(step: &str) -> bool {
    matches!(step, "-" | "0")
}

/// The smallest value that has `value` at these steps.
pub(super) fn nested(steps: &[String], value: Value) -> Value {
    steps.iter().rev().fold(value, |inner, step| if is_index(step) { json!([inner]) } else { json!({step: inner}) })
}

pub(super) fn get<'v>(value: &'v Value, steps: &[String]) -> Option<&'v Value> {
    let found = steps.iter().try_fold(value, |value, step| if is_index(step) { value.get(0) } else { value.get(step) });
    found.filter(|found| !found.is_null())
}

/// For each condition in a row of writes, when its write is the last that is made.
pub(super) fn lasting(conditions: &[&Formula]) -> Vec<Formula> {
    let later = |index: usize| Formula::any(conditions[index + 1..].iter().map(|it| (*it).clone()));
    conditions.iter().enumerate().map(|(index, when)| (*when).clone() & !later(index)).collect()
}
