//! Edits a value until its rules and alternatives let it pass. Each edit is one that a broken rule hints at.

use std::cell::Cell;
use std::collections::HashSet;

use capi_check_schema::path::{FieldPath, Step};
use capi_check_schema::{Node, Schema, Type, Violation, ViolationKind, stops_rules};
use regex::regex;
use serde_json::Value;

use super::make::{Maker, Want, child};
use super::scalars::{around, matches_of};

const MOST_TRIES: usize = 600;
/// Edits that leave their fault as it is, and may prepare one that mends it.
const MOST_IDLE_STEPS: usize = 4;
/// Running rules costs more than copying.
const WORK_OF_BYTE: usize = 8;
const MOST_DEPTH: usize = 4;
const MOST_GUESSES: usize = 4;

/// Several changes that are made together.
type Edit = Vec<(FieldPath, Want)>;

/// The lower the better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_idle: bool,
    harm: usize,
    faults: usize,
}

fn refusals(schema: &Schema, value: &Value, work: &Cell<usize>) -> Vec<Violation> {
    let mut stored = value.clone();
    schema.apply_defaults(&mut stored);
    work.set(work.get() + WORK_OF_BYTE * (100 + stored.to_string().len()));
    let mut found = schema.validate(&stored, None);
    found.extend(schema.prune(&mut stored));
    found.retain(Violation::is_refusal);
    found
}

/// `harm` counts the earlier choices that an edit has undone, and refuses one that undoes what must stay. `work` counts
/// the bytes that are handled.
pub(super) fn repair(
    schema: &Schema,
    mut value: Value,
    harm: &dyn Fn(&Value) -> Option<usize>,
    work: &Cell<usize>,
) -> Option<Value> {
    let mut faults = refusals(schema, &value, work);
    let (mut seen, mut tries, mut idle_steps) = (HashSet::new(), 0..MOST_TRIES, 0..MOST_IDLE_STEPS);
    while let Some(fault) = faults.first() {
        seen.insert(value.clone());
        let mut best: Option<(Rank, Value, Vec<Violation>)> = None;
        for edit in edits_for(schema, &value, fault) {
            tries.next()?;
            let (mut edited, maker) = (value.clone(), Maker::new(schema));
            let made = edit.iter().try_for_each(|(at, want)| maker.put(schema.root(), &mut edited, at.steps(), want));
            maker.charge(work);
            let Some(harm) = made.and_then(|()| harm(&edited)).filter(|_| !seen.contains(&edited)) else { continue };
            let left = refusals(schema, &edited, work);
            if left.is_empty() && harm == 0 {
                return Some(edited);
            }
            // A value that no rule is run on only seems to break none.
            if fault.kind == ViolationKind::Rule && left.iter().any(stops_rules) {
                continue;
            }
            let is_idle = left.iter().any(|it| it.path == fault.path && it.keyword == fault.keyword);
            let rank = Rank { is_idle, harm, faults: left.len() };
            if best.as_ref().is_none_or(|(best, ..)| rank < *best) {
                best = Some((rank, edited, left));
            }
        }
        let (rank, edited, left) = best?;
        if rank.is_idle {
            idle_steps.next()?;
        } else {
            idle_steps = 0..MOST_IDLE_STEPS;
        }
        (value, faults) = (edited, left);
    }
    Some(value)
}

fn edits_for(schema: &Schema, value: &Value, fault: &Violation) -> Vec<Edit> {
    let (mut node, mut depth, mut keyword) = (schema.root(), 0, fault.keyword.steps());
    loop {
        (node, keyword) = match keyword {
            [Step::Field(word), Step::Key(name) | Step::Field(name), rest @ ..] if word == "properties" => {
                let Some(property) = node.properties.get(name) else { break };
                (property, rest)
            }
            [Step::Field(word), rest @ ..] if word == "items" || word == "additionalProperties" => {
                let Some(inner) = node.items.as_deref().or(node.values()) else { break };
                (inner, rest)
            }
            _ => break,
        };
        depth += 1;
    }
    let mut steps = Vec::new();
    for step in fault.path.steps().iter().take(depth) {
        steps.push(if let Step::Key(name) = step { Step::Field(name.clone()) } else { step.clone() });
    }
    let place: FieldPath = steps.into_iter().collect();
    let rule = match keyword {
        [Step::Field(word), Step::Index(index), ..] if word == "x-kubernetes-validations" => node.rules.get(*index),
        _ => None,
    };
    let hints = Hints::of(rule.map(|rule| rule.rule.as_str()));
    let mut edits: Vec<_> = node.one_of.iter().chain(&node.any_of).map(|it| adoption(node, it, &place)).collect();
    edits.extend(node.all_of.iter().map(|it| adoption(node, it, &place)));
    hints.add_edits(&Maker::new(schema), node, place.get(value), &place, MOST_DEPTH, &mut edits);
    // What cannot be mended may be optional.
    let holders = (1..=place.steps().len()).rev().filter(|end| matches!(place.steps()[end - 1], Step::Field(_)));
    edits.extend(holders.map(|end| vec![(place.steps()[..end].iter().cloned().collect(), Want::Absent)]));
    edits
}

/// Gives an object what one alternative asks for, and takes away what only the others do.
fn adoption(node: &Node, branch: &Node, place: &FieldPath) -> Edit {
    let others = node.one_of.iter().chain(branch.not.as_deref()).flat_map(|it| &it.required);
    let dropped = others.filter(|name| !branch.required.contains(name) && !node.required.contains(name));
    let fixed = branch.properties.iter().filter_map(|(name, it)| Some((name, it.allowed.first()?.clone())));
    (dropped.map(|name| (name, Want::Absent)))
        .chain(branch.required.iter().map(|name| (name, Want::Filled)))
        .chain(fixed.map(|(name, value)| (name, Want::Exactly(value))))
        .map(|(name, want)| (place.field(name), want))
        .collect()
}

/// What the text of a rule mentions.
struct Hints<'r> {
    /// `None` for a keyword, which any field may bear on.
    words: Option<HashSet<&'r str>>,
    constants: Vec<Value>,
}

impl<'r> Hints<'r> {
    fn of(rule: Option<&'r str>) -> Self {
        let Some(rule) = rule else { return Self { words: None, constants: Vec::new() } };
        let mut constants = Vec::new();
        for found in regex!(r#"(matches\(r?)?(?:"([^"]*)"|'([^']*)')|\b([0-9]+)\b"#).captures_iter(rule).take(16) {
            match (found.get(2).or(found.get(3)), found.get(4).and_then(|it| it.as_str().parse().ok())) {
                (Some(text), _) if found.get(1).is_some() => {
                    let examples = matches_of(&text.as_str().replace(r"\\", r"\"), 1);
                    constants.extend(examples.into_iter().take(2).map(Value::from));
                }
                (Some(text), _) => constants.push(text.as_str().into()),
                (None, Some(number)) => constants.extend(around(&number).map(Value::from)),
                (None, None) => {}
            }
        }
        Self { words: Some(rule.split(|c: char| !c.is_alphanumeric() && c != '_').collect()), constants }
    }

    fn add_edits(
        &self,
        maker: &Maker,
        node: &Node,
        value: Option<&Value>,
        place: &FieldPath,
        depth: usize,
        edits: &mut Vec<Edit>,
    ) {
        let Some(depth) = depth.checked_sub(1).filter(|_| edits.len() < MOST_TRIES) else { return };
        edits.extend(self.wants(maker, node, value).into_iter().map(|want| vec![(place.clone(), want)]));
        let is_mentioned = |name: &&String| self.words.as_ref().is_none_or(|words| words.contains(name.as_str()));
        let entries = value.and_then(Value::as_object).filter(|_| node.properties.is_empty()).into_iter().flatten();
        let names = node.properties.keys().filter(is_mentioned).chain(entries.map(|(key, _)| key));
        let items = 0..value.and_then(Value::as_array).map_or(0, Vec::len);
        for step in names.map(|name| Step::Field(name.clone())).chain(items.map(Step::Index)) {
            let (inner, below) = (value.and_then(|it| step.get(it)), place.join(&[step.clone()].into_iter().collect()));
            if inner.is_some() && matches!(step, Step::Field(_)) {
                edits.push(vec![(below.clone(), Want::Absent)]);
            }
            if let Some(node) = child(node, &step) {
                self.add_edits(maker, node, inner, &below, depth, edits);
            }
        }
    }

    fn wants(&self, maker: &Maker, node: &Node, value: Option<&Value>) -> Vec<Want> {
        let fitting = self.constants.iter().filter(|it| maker.schema.keywords_allow(node, it)).cloned();
        match node.kind {
            Some(Type::Object) => vec![Want::Filled],
            Some(Type::Array) => {
                let counts = self.constants.iter().filter_map(Value::as_u64).map(|count| Want::Items(count as usize));
                let texts = self.constants.iter().filter(|it| it.is_string());
                let lists = texts.map(|text| Want::Exactly(Value::Array(vec![text.clone()])));
                counts.chain(lists).chain([Want::Filled]).collect()
            }
            // A rule on the text itself, such as `isIP(self)`, may want any of the usual forms.
            _ if value.is_some_and(Value::is_string) && !node.rules.is_empty() => {
                fitting.chain(maker.scalars(node)).map(Want::Exactly).collect()
            }
            _ => fitting.chain(maker.scalars(node).take(MOST_GUESSES)).map(Want::Exactly).collect(),
        }
    }
}
