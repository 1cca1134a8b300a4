//! What a template holds after some operations, as conditions over the variables.

use std::collections::BTreeSet;

use serde_json::Value;

use super::operation::{Operation, Pointer, get, is_index};
use crate::load::model::Op;
use crate::migrate::formula::{ALWAYS, Formula, NEVER};

pub(super) struct History<'a> {
    pub template: &'a Value,
    pub done: Vec<(Formula, Operation)>,
}

impl History<'_> {
    /// A part that comes out as null counts as removed, since the API server drops it.
    pub fn record(&mut self, when: Formula, operation: Operation) {
        let absent = |(steps, is_null): &(Pointer, Formula)| {
            (when.clone() & is_null.clone(), Operation::remove([&operation.pointer[..], &steps[..]].concat()))
        };
        let absences: Vec<_> = operation.nulls.iter().map(absent).filter(|(when, _)| when.is_possible()).collect();
        self.done.push((when, operation));
        self.done.extend(absences);
    }

    /// What lies inside a value that is not known is taken to be there: the old patch needed it too.
    pub fn has(&self, pointer: &[String]) -> Formula {
        self.presence(pointer, true)
    }

    fn presence(&self, pointer: &[String], if_unknown: bool) -> Formula {
        self.replay(Formula::Fixed(get(self.template, pointer).is_some()), |operation| {
            match pointer.strip_prefix(&operation.pointer[..]) {
                Some(_) if operation.op == Op::Remove => Some(NEVER),
                Some([]) => Some(ALWAYS),
                Some(_) if operation.content.is_null() => Some(Formula::Fixed(if_unknown)),
                Some(rest) => Some(Formula::Fixed(get(&operation.content, rest).is_some())),
                None => None,
            }
        })
    }

    /// When the list or object has anything in it.
    pub fn fills(&self, pointer: &[String]) -> Formula {
        let has_items = |value: Option<&Value>| {
            Formula::Fixed(
                value.is_some_and(|it| !it.is_object() && it.as_array().is_none_or(|items| !items.is_empty())),
            )
        };
        let unnamed = self.replay(has_items(get(self.template, pointer)), |operation| {
            match pointer.strip_prefix(&operation.pointer[..]) {
                Some(_) if operation.op == Op::Remove => Some(NEVER),
                Some(_) if operation.content.is_null() => Some(operation.filled.clone()),
                Some(rest) => Some(has_items(get(&operation.content, rest))),
                None => operation.pointer.strip_prefix(pointer).filter(|rest| is_index(&rest[0])).map(|_| ALWAYS),
            }
        });
        let child = |name: &String| self.presence(&[pointer, std::slice::from_ref(name)].concat(), false);
        unnamed | Formula::any(self.names_in(pointer).into_iter().map(child))
    }

    /// The fields that the object may have.
    fn names_in(&self, pointer: &[String]) -> BTreeSet<&String> {
        let operations = self.done.iter().map(|(_, operation)| operation);
        let set = operations.clone().filter_map(|it| get(&it.content, pointer.strip_prefix(&it.pointer[..])?));
        let objects = get(self.template, pointer).into_iter().chain(set).filter_map(Value::as_object);
        let added =
            operations.filter_map(|it| it.pointer.strip_prefix(pointer)?.first()).filter(|name| !is_index(name));
        objects.flat_map(|fields| fields.keys()).chain(added).collect()
    }

    /// `effect` gives the answer once an operation is made, or nothing if that leaves it as it was.
    fn replay(&self, start: Formula, effect: impl Fn(&Operation) -> Option<Formula>) -> Formula {
        self.done.iter().fold(start, |before, (when, operation)| match effect(operation) {
            Some(Formula::Fixed(true)) => before | when.clone(),
            Some(after) => (before & !when.clone()) | (when.clone() & after),
            None => before,
        })
    }
}
