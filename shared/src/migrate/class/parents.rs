//! v1beta1 always had some parents and dropped what was empty. v1beta2 does neither, so operations must.

use std::collections::{BTreeMap, BTreeSet};

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::history::History;
use super::operation::{Operation, Source, Step, is_index, nested};
use super::translation::Subject;
use crate::load::model::Op;
use crate::migrate::formula::{ALWAYS, Formula};

/// The steps of `/spec/template/spec`, which is never removed.
const CONTENT_DEPTH: usize = 3;

/// The patches of one template, rewritten.
#[derive(Default)]
pub(super) struct Rewritten {
    /// What takes the place of each operation, by its path in the class.
    pub in_place: BTreeMap<FieldPath, Vec<Value>>,
    pub added: Vec<AddedPatch>,
}

#[derive(Clone, PartialEq)]
pub(super) struct AddedPatch {
    /// The index of the patch that it goes before.
    pub before: usize,
    pub when: Formula,
    pub operations: Vec<Value>,
}

struct Run<'a> {
    history: History<'a>,
    rewritten: Rewritten,
}

/// `end` is the number of patches.
pub(super) fn complete(subject: &Subject, steps: &[Step], end: usize) -> Rewritten {
    let mut run =
        Run { history: History { template: &subject.stored, done: Vec::new() }, rewritten: Rewritten::default() };
    for (index, step) in steps.iter().enumerate() {
        run.rewritten.in_place.extend(step.written.map(|written| (written.path.clone(), Vec::new())));
        for operation in &step.operations {
            let is_there = run.history.has(&operation.pointer);
            if operation.op == Op::Remove {
                run.make(step, step.when.clone() & is_there, operation.clone());
                continue;
            }
            run.add_parents(steps, index, &operation.pointer);
            let op = if step.when.implies(&is_there) { operation.op } else { Op::Add };
            run.keep(step, Operation { op, ..operation.clone() });
        }
    }
    run.remove_empties(subject, end);
    run.rewritten
}

impl Run<'_> {
    /// Makes the operation in the step's own place.
    fn keep(&mut self, step: &Step, operation: Operation) {
        let Some(written) = step.written else { return self.add_patch(step.patch, step.when.clone(), operation) };
        self.rewritten.in_place.entry(written.path.clone()).or_default().push(operation.json());
        self.history.record(step.when.clone(), operation);
    }

    /// Makes the operation exactly `when`: in the step's place if that is the same, or else before its patch.
    fn make(&mut self, step: &Step, when: Formula, operation: Operation) {
        match when {
            _ if !when.is_possible() => {}
            _ if step.when.implies(&when) && when.implies(&step.when) => self.keep(step, operation),
            _ => self.add_patch(step.patch, when, operation),
        }
    }

    fn add_patch(&mut self, before: usize, when: Formula, operation: Operation) {
        let when = when.given(&ALWAYS);
        match self.rewritten.added.last_mut() {
            Some(last) if last.before == before && last.when == when => last.operations.push(operation.json()),
            _ => {
                self.rewritten.added.push(AddedPatch { before, when: when.clone(), operations: vec![operation.json()] })
            }
        }
        self.history.record(when, operation);
    }

    fn add_parents(&mut self, steps: &[Step], index: usize, pointer: &[String]) {
        let (step, Some((_, parents))) = (&steps[index], pointer.split_last()) else { return };
        if parents.iter().any(|name| is_index(name)) {
            return;
        }
        // Those that go missing together are made by one operation.
        let mut missing: Vec<(Formula, Operation)> = Vec::new();
        let done = self.history.done.len();
        for depth in 1..pointer.len() {
            let parent = &pointer[..depth];
            let lacks = !self.history.has(parent);
            if !(step.when.clone() & lacks.clone()).is_possible() {
                continue;
            }
            let when = self.users(steps, index, parent) & lacks;
            let empty = match parent {
                _ if is_index(&pointer[depth]) => json!([]),
                [.., rollout, last] if rollout == "rollout" && last == "strategy" => json!({"type": "RollingUpdate"}),
                _ => json!({}),
            };
            let operation = Operation::add(parent.to_vec(), Source::Literal(empty.clone()));
            self.history.done.push((when.clone(), operation.clone()));
            match missing.last_mut() {
                Some((outer, made)) if outer.implies(&when) && when.implies(outer) => {
                    let mut content = made.content.clone();
                    overlay(&mut content, nested(&parent[made.pointer.len()..], empty));
                    *made = Operation::add(made.pointer.clone(), Source::Literal(content));
                }
                _ => missing.push((when, operation)),
            }
        }
        self.history.done.truncate(done);
        missing.into_iter().for_each(|(when, operation)| self.make(step, when, operation));
    }

    /// When this step or a later one needs the parent, so that one patch can make it for them all.
    fn users(&self, steps: &[Step], index: usize, parent: &[String]) -> Formula {
        let step = &steps[index];
        let overwrites = |step: &Step| step.operations.iter().any(|it| parent.starts_with(&it.pointer));
        let needs =
            |step: &&Step| step.operations.iter().any(|it| it.op != Op::Remove && it.pointer.starts_with(parent));
        let later = steps[index..].iter().take_while(|step| !overwrites(step)).filter(needs);
        let all = step.when.clone() | Formula::any(later.map(|step| step.when.clone()));
        let is_undone = steps[..index].iter().any(|earlier| earlier.patch == step.patch && overwrites(earlier));
        if !is_undone && all.implies(&self.history.has(&parent[..parent.len() - 1])) { all } else { step.when.clone() }
    }

    fn remove_empties(&mut self, subject: &Subject, end: usize) {
        let may_empty =
            self.history.done.iter().map(|(_, it)| it).filter(|it| it.op == Op::Remove || it.filled != ALWAYS);
        let holders =
            may_empty.flat_map(|it| (CONTENT_DEPTH + 1..=it.pointer.len()).map(|depth| it.pointer[..depth].to_vec()));
        let holders: BTreeSet<_> = holders.filter(|holder| !holder.iter().any(|name| is_index(name))).collect();
        // Backwards, a field comes before its parent.
        for holder in holders.into_iter().rev().filter(|holder| subject.drops_empty(holder)) {
            let is_empty = self.history.has(&holder) & !self.history.fills(&holder);
            if is_empty.is_possible() {
                self.add_patch(end, is_empty, Operation::remove(holder));
            }
        }
    }
}

fn overlay(value: &mut Value, more: Value) {
    match more {
        Value::Object(fields) if !fields.is_empty() => {
            fields.into_iter().for_each(|(name, it)| overlay(&mut value[name], it))
        }
        leaf => *value = leaf,
    }
}
