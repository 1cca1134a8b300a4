//! Changed fields: `~ path: old → new`, and who wrote them.

use capi_check::report::{Cause, Change};
use serde_json::Value;
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use crate::Detail;
use crate::escape::{columns, cut};
use crate::formats::data::yaml;
use crate::line::{Line, Tone};

const MOST_CHANGES: usize = 8;
const MOST_ITEMS: usize = 20;
const MOST_DIFF_LINES: usize = 8;
/// A list or a map that is longer than this is shown as lines of YAML, and a string is cut.
const VALUE_LENGTH: usize = 60;
const DIFF_LINE_LENGTH: usize = 100;
/// How much of what two long strings have in common is kept before the place where they part.
const LEAD_LENGTH: usize = 20;

pub(super) fn lines(changes: &[Change], indent: usize, detail: Detail) -> Vec<Line> {
    let (shown, hidden) = detail.first(MOST_CHANGES, changes);
    let mut lines = Vec::new();
    for run in shown.chunk_by(|a, b| a.cause == b.cause) {
        lines.extend(run.iter().flat_map(|change| field(change, indent, detail)));
        lines.extend(run[0].cause.as_ref().and_then(|cause| cause_line(cause, indent + 2)));
    }
    lines.extend(detail.more(indent, hidden, "changes"));
    lines
}

fn field(change: &Change, indent: usize, detail: Detail) -> Vec<Line> {
    let (from, to) = (change.from.as_deref(), change.to.as_deref());
    let line = match (from, to) {
        (None, Some(_)) => Line::at(indent).toned(Tone::Added, "+ "),
        (Some(_), None) => Line::at(indent).toned(Tone::Removed, "- "),
        _ => Line::at(indent).toned(Tone::Changed, "~ "),
    };
    let line = line.plain(&change.path);
    if let Some((from, to)) = from.zip(to).filter(|_| change.is_reordering()) {
        let order = |label, tone, list| Line::at(indent + 2).plain(label).toned(tone, items(list, detail));
        return vec![
            line.plain(": only the order changes"),
            order("old: ", Tone::Removed, from),
            order("new: ", Tone::Added, to),
        ];
    }
    if let Some([from, to]) = change.decoded().map(|texts| texts.map(Value::from)) {
        let lines = diff(Some(&from), Some(&to), indent + 2, detail);
        return [line.plain(", decoded from base64:")].into_iter().chain(lines).collect();
    }
    let same_type = from.zip(to).is_none_or(|(from, to)| from.is_string() == to.is_string());
    if same_type && from.into_iter().chain(to).any(needs_lines) {
        return [line.plain(":")].into_iter().chain(diff(from, to, indent + 2, detail)).collect();
    }
    let (old, new) = (from.map(Value::to_string), to.map(Value::to_string));
    let skip = old.as_deref().zip(new.as_deref()).map_or(0, |(old, new)| skippable(old, new, VALUE_LENGTH));
    let show = |text: &str| excerpt(text, skip, VALUE_LENGTH, detail);
    vec![match (old, new) {
        (Some(old), Some(new)) => {
            line.plain(": ").toned(Tone::Removed, show(&old)).plain(" → ").toned(Tone::Added, show(&new))
        }
        (Some(old), None) => line.plain(": ").toned(Tone::Removed, show(&old)),
        (None, Some(new)) => line.plain(": ").toned(Tone::Added, show(&new)),
        (None, None) => line,
    }]
}

fn items(list: &Value, detail: Detail) -> String {
    let text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), String::from);
    let texts = list.as_array().into_iter().flatten().map(|item| excerpt(&text(item), 0, VALUE_LENGTH, detail));
    detail.list(MOST_ITEMS, &texts.collect::<Vec<_>>())
}

fn needs_lines(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim_end_matches('\n').contains('\n'),
        _ => value.to_string().len() > VALUE_LENGTH,
    }
}

fn diff(from: Option<&Value>, to: Option<&Value>, indent: usize, detail: Detail) -> Vec<Line> {
    let as_text = |value: Option<&Value>| match value {
        Some(Value::String(text)) => text.clone(),
        Some(value) => yaml(value).unwrap_or_else(|_| value.to_string()),
        None => String::new(),
    };
    let (old, new) = (as_text(from), as_text(to));
    let edits = edits(&old, &new);
    let (shown, hidden) = detail.first(MOST_DIFF_LINES, &edits);
    // A final newline is enough to replace a Machine, so it is shown where it is what differs.
    let shows_newlines = from.is_some() && to.is_some() && old.ends_with('\n') != new.ends_with('\n');
    let skip = match shown {
        [old, new] if old.tag() != new.tag() => skippable(old.value(), new.value(), DIFF_LINE_LENGTH),
        _ => 0,
    };
    let is_numbered = from.is_some_and(Value::is_string) && to.is_some();
    let line = |edit: &similar::Change<&str>| {
        let (tone, sign) = if edit.tag() == ChangeTag::Delete { (Tone::Removed, '-') } else { (Tone::Added, '+') };
        let number = edit.old_index().or(edit.new_index()).unwrap_or_default() + 1;
        let text = edit.value();
        let text = if shows_newlines { text } else { text.strip_suffix('\n').unwrap_or(text) };
        let gutter = if is_numbered { format!("{number:>3} ") } else { String::new() };
        let text = excerpt(text, skip, DIFF_LINE_LENGTH, detail);
        Line::at(indent).incidental(Tone::Quiet, gutter).toned(tone, format_args!("{sign} {text}"))
    };
    shown.iter().map(line).chain(detail.more(indent, hidden, "lines")).collect()
}

/// The lines that only one of the texts has.
fn edits<'t>(old: &'t str, new: &'t str) -> Vec<similar::Change<&'t str>> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let runs = capture_diff_slices(Algorithm::Myers, &old, &new);
    runs.iter().flat_map(|run| run.iter_changes(&old, &new)).filter(|line| line.tag() != ChangeTag::Equal).collect()
}

/// How many leading characters to drop so that two texts, each cut to `length`, still show where they differ.
fn skippable(old: &str, new: &str, length: usize) -> usize {
    let shared: String = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    let is_cut = columns(old).max(columns(new)) > length;
    if is_cut && columns(&shared) > length - LEAD_LENGTH {
        shared.chars().count().saturating_sub(LEAD_LENGTH)
    } else {
        0
    }
}

fn excerpt(text: &str, skip: usize, length: usize, detail: Detail) -> String {
    match (detail.is_full, skip) {
        (true, _) => text.into(),
        (false, 0) => cut(text, length).into(),
        (false, _) => cut(&['…'].into_iter().chain(text.chars().skip(skip)).collect::<String>(), length).into(),
    }
}

/// `from patch "audit" ← variable auditBackups (clusters/shop.yaml:31)`.
fn cause_line(cause: &Cause, indent: usize) -> Option<Line> {
    let writer = match (&cause.patch, &cause.template) {
        (Some(patch), _) if let Some(name) = &cause.extension => Some(format!("extension {name}, patch \"{patch}\"")),
        (Some(patch), _) => Some(format!("patch \"{patch}\"")),
        (None, template) => template.clone(),
    };
    let variables = match cause.variables.as_slice() {
        [] => None,
        [variable] => Some(format!("variable {variable}")),
        several => Some(format!("variables {}", several.join(", "))),
    };
    let chain = writer.into_iter().chain(variables).collect::<Vec<_>>().join(" ← ");
    let line = Line::at(indent).toned(Tone::Quiet, "from ").plain(&chain);
    match (&cause.source, chain.is_empty()) {
        (None, true) => None,
        (None, false) => Some(line),
        (Some(source), true) => Some(line.incidental(Tone::Quiet, format_args!("{}:{}", source.file, source.line))),
        (Some(source), false) => Some(line.incidental(Tone::Quiet, format_args!(" ({}:{})", source.file, source.line))),
    }
}
