//! Patches of arguments. v1beta1 sorted the map when it stored it, and a v1beta2 list stays as the patches leave it.

use regex::regex;
use serde_json::{Value, json};

use super::argument_list::{self, Argument, Change, Quoting, Write};
use super::nulls::prints_nothing;
use super::operation::{Operation, Pointer, Source, Step, get};
use super::translation::Subject;
use super::variables::printed_whole;
use super::{Blocked, Fault};
use crate::base::json::Json;
use crate::load::manifest::syntax::{Form, Node};
use crate::load::model::Op;
use crate::migrate::formula::{ALWAYS, Formula, NEVER};
use crate::migrate::go_template::{Skeleton, has_action, reading};
use crate::migrate::obstacle::Obstacle;
use crate::migrate::placeholders;

const LISTS: [&str; 6] = [
    "clusterConfiguration.apiServer.extraArgs",
    "clusterConfiguration.controllerManager.extraArgs",
    "clusterConfiguration.scheduler.extraArgs",
    "clusterConfiguration.etcd.local.extraArgs",
    "initConfiguration.nodeRegistration.kubeletExtraArgs",
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
];

pub(super) fn lists(subject: &Subject) -> [Pointer; 6] {
    LISTS.map(|list| subject.in_config(list))
}

/// Fills in the steps that edit one argument of `list`, and those that set it whole and have no operation yet.
/// Says whether the template's own arguments were copied into a patch.
pub(super) fn rewrite(subject: &Subject, list: &[String], steps: &mut Vec<Step>, end: usize) -> Result<bool, Fault> {
    let own = get(&subject.stored, list).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let is_sorted = own.is_sorted_by_key(|item| item.str_at("name"));
    let reaching = |(index, step): (usize, &Step)| {
        let old = Operation::read(step.written?);
        (list.starts_with(&old.pointer) || old.pointer.starts_with(list)).then_some((index, old))
    };
    let olds: Vec<_> = steps.iter().enumerate().filter_map(reaching).collect();
    // A map dropped an argument that is printed as null, where a list refuses it.
    let is_null = |when: &Formula, change: &Change| match change {
        Change::Set(_, Argument::Yaml(template)) => when.clone() & prints_nothing(template, subject.variables),
        _ => NEVER,
    };
    let is_open = |index: usize, old: &Operation| {
        let may_be_null =
            |(guard, change): (Formula, Change)| is_null(&(steps[index].when.clone() & guard), &change).is_possible();
        (old.pointer.len() >= list.len() && steps[index].operations.is_empty())
            || changes(old, list).into_iter().flatten().any(may_be_null)
    };
    let open: Vec<_> = olds.iter().filter(|(index, old)| is_open(*index, old)).map(|(index, _)| *index).collect();
    if open.is_empty() && is_sorted {
        return Ok(false);
    }

    let set = |item: &Value| Change::Set(item.str_at("name").into(), Argument::Literal(item["value"].clone()));
    let mut writes: Vec<_> = own.iter().map(|item| Write { step: None, when: ALWAYS, change: set(item) }).collect();
    let blocked = |index: usize, obstacle| Fault::Step(Blocked::at(&steps[index], obstacle));
    for (index, old) in &olds {
        let changes = changes(old, list).map_err(|obstacle| blocked(*index, obstacle))?;
        let write = |(guard, change)| Write { step: Some(*index), when: steps[*index].when.clone() & guard, change };
        writes.extend(changes.into_iter().map(write));
    }
    // The range over a dict leaves those out by itself.
    if !writes.iter().any(|write| matches!(write.change, Change::Spread(..))) {
        let with_removal = |write: Write| {
            let when = is_null(&write.when, &write.change);
            let removal = match &write.change {
                Change::Set(name, _) if when.is_possible() => {
                    Some(Write { step: write.step, when, change: Change::Unset(name.clone()) })
                }
                _ => None,
            };
            [write].into_iter().chain(removal)
        };
        writes = writes.into_iter().flat_map(with_removal).collect();
    }
    let at_ends: Option<Vec<_>> = open.iter().map(|index| at_an_end(&writes, *index, list)).collect();
    if let Some(operations) = at_ends.filter(|_| is_sorted) {
        open.iter().zip(operations).for_each(|(index, operation)| steps[*index].operations = vec![operation]);
        return Ok(false);
    }

    let edited = if is_sorted { Formula::any(open.iter().map(|index| steps[*index].when.clone())) } else { ALWAYS };
    let last = olds.last().map(|(index, _)| *index);
    let whole = argument_list::whole(&writes, &edited).map_err(|fault| match (fault, last) {
        (Some(patch), _) => Fault::Condition(patch),
        (None, last) => blocked(last.unwrap_or_default(), Obstacle::TangledArguments),
    })?;
    // What sets the list whole has no effect where the one operation follows.
    for (index, old) in &olds {
        if old.pointer == list && steps[*index].when.implies(&edited) {
            steps[*index].operations.clear();
        }
    }
    let set = Operation::add(list.to_vec(), whole.source);
    for (when, operation) in [(whole.filled.clone(), set), (!whole.filled, Operation::remove(list.to_vec()))] {
        let when = edited.clone() & when;
        let is_same = |index: &usize| steps[*index].when.implies(&when) && when.implies(&steps[*index].when);
        match last.filter(|last| open.contains(last)).filter(is_same) {
            Some(last) => steps[last].operations.push(operation),
            None if when.is_possible() => {
                steps.push(Step { patch: end, when, written: None, operations: vec![operation] })
            }
            None => {}
        }
    }
    Ok(whole.copies_template)
}

/// The step as an append or a prepend, if its one argument sorts after, or before, all that may be there.
fn at_an_end(writes: &[Write], step: usize, list: &[String]) -> Option<Operation> {
    let position = writes.iter().position(|write| write.step == Some(step))?;
    let Write { when, change: Change::Set(name, argument), .. } = &writes[position] else { return None };
    if writes.get(position + 1).is_some_and(|next| next.step == Some(step)) {
        return None;
    }
    let earlier = argument_list::lasting(&writes[..position]);
    let mut names = Vec::new();
    for (write, _) in earlier.iter().filter(|(_, lasts)| (lasts.clone() & when.clone()).is_possible()) {
        let Change::Set(name, _) = &write.change else { return None };
        names.push(name);
    }
    let is_last = names.iter().all(|other| *other < name);
    let index = if is_last { "-" } else { names.iter().all(|other| *other > name).then_some("0")? };
    let source = match argument {
        Argument::Literal(value) => Source::Literal(json!({"name": name, "value": value})),
        _ => Source::Template(argument_list::fields(name, argument, "")),
    };
    Some(Operation::add([list, &[index.to_owned()]].concat(), source))
}

/// What an operation at, above or inside the list does to it, each under a condition of its own template.
fn changes(old: &Operation, list: &[String]) -> Result<Vec<(Formula, Change)>, Obstacle> {
    if let Some(name) = old.pointer.get(list.len()).cloned() {
        let change = match &old.source {
            Source::Literal(value) if !value.is_null() => Change::Set(name, Argument::Literal(value.clone())),
            Source::Variable(variable) => Change::Set(name, Argument::Pipeline(reading(variable))),
            Source::Template(template) => Change::Set(name, Argument::Yaml(template.clone())),
            _ => Change::Unset(name),
        };
        return Ok(vec![(ALWAYS, change)]);
    }
    let below = &list[old.pointer.len()..];
    let mut changes = vec![(ALWAYS, Change::Clear)];
    match &old.source {
        _ if old.op == Op::Remove => {}
        Source::Variable(variable) if below.is_empty() => {
            changes.push((ALWAYS, Change::Spread(reading(variable), Quoting::Exact)))
        }
        Source::Template(template) => match spread_by(template).filter(|_| below.is_empty()) {
            Some(spread) => changes.push((ALWAYS, spread)),
            // A variable that may hold arguments further down has been refused by now.
            None if printed_whole(template).is_some() => {}
            None => changes.extend(entries(&Skeleton::of(template), below)?),
        },
        _ => {
            let entries = get(&old.content, below).and_then(Value::as_object).into_iter().flatten();
            let set = |(name, value): (&String, &Value)| Change::Set(name.clone(), Argument::Literal(value.clone()));
            changes.extend(entries.map(|entry| (ALWAYS, set(entry))));
        }
    }
    let is_named = |change: &Change| !matches!(change, Change::Set(name, _) if placeholders::is_in(name));
    if changes.iter().all(|(_, change)| is_named(change)) { Ok(changes) } else { Err(Obstacle::BuiltKeys) }
}

/// The map that a template prints entry for entry, and nothing else.
fn spread_by(template: &str) -> Option<Change> {
    let range = regex!(
        r#"^\s*\{\{-?\s*range\s+(\$\w+)\s*,\s*(\$\w+)\s*:=\s*(\.[\w.]+)\s*\}\}\s*"?\{\{\s*(\$\w+)(?:\s*\|\s*quote)?\s*\}\}"?: +(["'])?\{\{\s*(\$\w+)(\s*\|\s*quote)?\s*\}\}["']?\s*\{\{-?\s*end\s*-?\}\}\s*$"#
    );
    let Some(found) = range.captures(template).filter(|found| found[1] == found[4] && found[2] == found[6]) else {
        return printed_whole(template).map(|variable| Change::Spread(reading(variable), Quoting::Exact));
    };
    let quoting = match (found.get(5).and_then(|mark| mark.as_str().chars().next()), found.get(7)) {
        (None, Some(_)) => Quoting::Exact,
        (Some(mark), None) => Quoting::Between(mark),
        (None, None) => Quoting::Bare,
        (Some(_), Some(_)) => return None,
    };
    Some(Change::Spread(found[3].to_owned(), quoting))
}

/// The arguments that a template has at these steps.
fn entries(skeleton: &Skeleton, below: &[String]) -> Result<Vec<(Formula, Change)>, Obstacle> {
    let mut maps: Vec<&Node> = vec![skeleton.root.as_ref().ok_or(Obstacle::BuiltKeys)?];
    for step in below {
        let slots = maps.iter().flat_map(|map| &map.slots);
        maps = slots.filter(|slot| slot.key.as_ref() == Some(step)).map(|slot| &slot.node).collect();
    }
    if maps.iter().any(|map| !map.value.is_object() && !map.value.is_null()) {
        return Err(Obstacle::BuiltKeys);
    }
    let mut entries = Vec::new();
    for slot in maps.iter().flat_map(|map| &map.slots) {
        let name = slot.key.clone().filter(|name| !has_action(name)).ok_or(Obstacle::BuiltKeys)?;
        let blocks = skeleton.blocks_at(slot.marker.start);
        let written = &skeleton.yaml[slot.node.span.clone()];
        let argument = match &slot.node.form {
            _ if !has_action(written) => Argument::Literal(slot.node.value.clone()),
            Form::Scalar if blocks.keep_dot() => Argument::Yaml(skeleton.show(written)),
            _ => return Err(Obstacle::TangledArguments),
        };
        entries.push((blocks.condition().ok_or(Obstacle::TangledArguments)?, Change::Set(name, argument)));
    }
    Ok(entries)
}
