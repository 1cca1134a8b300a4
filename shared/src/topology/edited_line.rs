//! Where two versions of a part of a manifest differ, down to the line of a long text.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use crate::load::diff;

/// A place below a value, and for a text the byte at which the edited line starts.
pub(super) type Spot = (FieldPath, Option<usize>);

/// `line` counts from 0.
pub(super) fn start_of_line(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line).map(str::len).sum()
}

/// The edits that turn one value into another.
pub(super) struct Edits {
    spots: Vec<Spot>,
    /// For each word that tells them apart, the edits that have it and how often.
    words: HashMap<String, HashMap<usize, usize>>,
}

impl Edits {
    pub fn between(old: &Value, new: &Value) -> Self {
        let mut edits = Vec::new();
        collect(old, new, FieldPath::root(), &mut edits);
        let mut counts: HashMap<String, HashMap<usize, usize>> = HashMap::new();
        for (at, (_, text)) in edits.iter().enumerate().filter(|_| edits.len() > 1) {
            words(text).for_each(|word| *counts.entry(word.into()).or_default().entry(at).or_default() += 1);
        }
        counts.retain(|_, counts| counts.len() < edits.len() || counts.values().min() != counts.values().max());
        Self { spots: edits.into_iter().map(|(spot, _)| spot).collect(), words: counts }
    }

    /// The one that has the most words in common with `hint`, or else the first.
    pub fn closest_to(&self, hint: &dyn Fn() -> String) -> Option<Spot> {
        let hint = if self.words.is_empty() { String::new() } else { hint() };
        let wanted: HashSet<_> = words(&hint).collect();
        let mut scores: HashMap<usize, usize> = HashMap::new();
        for (at, count) in wanted.into_iter().filter_map(|word| self.words.get(word)).flatten() {
            capi_check_go::budget::step();
            *scores.entry(*at).or_default() += count;
        }
        let best = scores.into_iter().min_by_key(|&(at, score)| (Reverse(score), at));
        self.spots.get(best.map_or(0, |(at, _)| at)).cloned()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Each edit comes with its text.
fn collect(old: &Value, new: &Value, path: FieldPath, edits: &mut Vec<(Spot, String)>) {
    match (old, new) {
        _ if diff::equal(old, new) => {}
        (Value::Object(before), Value::Object(after)) => {
            for name in after.keys().chain(before.keys().filter(|name| !after.contains_key(*name))) {
                collect(&old[name], &new[name], path.field(name), edits);
            }
        }
        (Value::Array(before), Value::Array(after)) => {
            let known: HashSet<_> = before.iter().collect();
            let count = edits.len();
            for (at, item) in after.iter().enumerate().filter(|(_, item)| !known.contains(item)) {
                let former = if before.len() == after.len() { &before[at] } else { &Value::Null };
                collect(former, item, path.index(at), edits);
            }
            if edits.len() == count {
                edits.push(((path, None), String::new()));
            }
        }
        (Value::String(before), Value::String(after)) if after.trim_end().contains('\n') || after.len() > 80 => {
            edits.extend(
                edited_lines(before, after).into_iter().map(|(at, line)| ((path.clone(), Some(at)), line.into())),
            );
        }
        _ => {
            let name = if let Some(Step::Field(name)) = path.steps().last() { name.as_str() } else { "" };
            let text = format!("{name} {new}");
            edits.push(((path, None), text));
        }
    }
}

/// The lines of `new` that `old` lacks, or else the place of the first difference. Each has its offset.
fn edited_lines<'n>(old: &str, new: &'n str) -> Vec<(usize, &'n str)> {
    let first = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    let first = new.floor_char_boundary(first.min(new.trim_end().len().saturating_sub(1)));
    let start = new[..first].rfind('\n').map_or(0, |at| at + 1);
    let mut unmatched: HashMap<_, usize> = HashMap::new();
    old[start..].lines().for_each(|line| *unmatched.entry(line).or_default() += 1);
    let (mut edited, mut at) = (Vec::new(), start);
    for line in new[start..].split_inclusive('\n') {
        match unmatched.get_mut(line.trim_end_matches(['\n', '\r'])) {
            Some(left @ 1..) => *left -= 1,
            // A file may fold one line of the text into several.
            _ => edited.push((at.max(first), line)),
        }
        at += line.len();
    }
    if edited.is_empty() { vec![(first, "")] } else { edited }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_edit_with_the_most_words_of_the_hint_is_chosen_and_else_the_first() {
        let edits = Edits::between(&json!(["", "", "", ""]), &json!(["echo a", "echo b c", "echo c c", "echo b"]));
        for (hint, expected) in [("echo", 0), ("other", 0), ("echo b", 1), ("c", 2), ("b c", 1), ("a b", 0)] {
            assert_eq!(edits.closest_to(&|| hint.into()), Some((FieldPath::root().index(expected), None)), "{hint}");
        }
    }
}
