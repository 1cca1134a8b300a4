//! Secrets that are no longer in any variable.
//!
//! While a new password rolls out, old Machines still hold copies of the old one. It is recognised by its place: it
//! stands where another object has the new one, with the same text around it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::search::{Search, Seek};
use crate::path::item_name;

/// A line of a string value, and where that value is.
struct Line<'a> {
    slot: Slot<'a>,
    previous: Option<&'a str>,
    text: &'a str,
}

/// What a field is called in every kind of object that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Slot<'a> {
    /// The name of the nearest list item that has one.
    item: &'a str,
    field: &'a str,
    is_in_list: bool,
}

/// The place of a secret.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Context<'a> {
    slot: Slot<'a>,
    before: &'a str,
    after: &'a str,
    /// Tells the place when the secret has its line to itself.
    previous: Option<Option<&'a str>>,
}

/// What stands in one of `relatives` at a place where another has a secret.
pub(super) fn former_secrets(relatives: &[&Value], search: &Search) -> Vec<String> {
    let lines: Vec<_> = relatives.iter().map(|value| lines_of(value)).collect();
    let spans: Vec<Vec<_>> = lines.iter().map(|it| it.iter().map(|line| secret_span(line, search)).collect()).collect();
    let contexts: Vec<BTreeSet<_>> = (lines.iter().zip(&spans))
        .map(|(lines, spans)| {
            lines.iter().zip(spans).filter_map(|(line, span)| Context::around(line, (*span)?)).collect()
        })
        .collect();
    let all: BTreeSet<_> = contexts.iter().flatten().copied().collect();

    let mut former = Vec::new();
    for ((lines, spans), own) in lines.iter().zip(&spans).zip(&contexts) {
        for context in all.difference(own) {
            let clear_lines = lines.iter().zip(spans).filter(|(_, span)| span.is_none());
            former.extend(clear_lines.filter_map(|(line, _)| context.secret_in(line)).map(String::from));
        }
    }
    former
}

/// From the start of the line's first secret to the end of its last.
fn secret_span(line: &Line, search: &Search) -> Option<(usize, usize)> {
    let hits = search.hits(line.text, Seek::for_field(line.slot.field));
    Some((hits.first()?.range.start, hits.last()?.range.end))
}

impl<'a> Context<'a> {
    fn around(line: &Line<'a>, (start, end): (usize, usize)) -> Option<Self> {
        let (before, after) = (&line.text[..start], &line.text[end..]);
        let is_alone = before.trim().is_empty() && after.trim().is_empty();
        // Nothing tells one item of a list from the next.
        let is_placeless = is_alone && line.previous.is_none() && line.slot.is_in_list;
        (!is_placeless).then_some(Self { slot: line.slot, before, after, previous: is_alone.then_some(line.previous) })
    }

    fn secret_in<'b>(&self, line: &Line<'b>) -> Option<&'b str> {
        let is_here = line.slot == self.slot && self.previous.is_none_or(|previous| previous == line.previous);
        is_here.then_some(line.text)?.strip_prefix(self.before)?.strip_suffix(self.after).filter(|it| !it.is_empty())
    }
}

fn lines_of(value: &Value) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    collect(value, Slot::default(), &mut lines);
    lines
}

fn collect<'a>(value: &'a Value, slot: Slot<'a>, lines: &mut Vec<Line<'a>>) {
    match value {
        Value::String(text) => {
            let previous = std::iter::once(None).chain(text.lines().map(Some));
            lines.extend(text.lines().zip(previous).map(|(text, previous)| Line { slot, previous, text }));
        }
        Value::Array(items) => items.iter().for_each(|item| {
            collect(item, Slot { item: item_name(item).unwrap_or(slot.item), is_in_list: true, ..slot }, lines);
        }),
        Value::Object(fields) => {
            fields.iter().for_each(|(field, value)| collect(value, Slot { field, is_in_list: false, ..slot }, lines));
        }
        _ => {}
    }
}
