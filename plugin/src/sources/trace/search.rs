//! Seeking a line of a renderer's output in its inputs.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use capi_check::report::AuthoredLine;
use regex::regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::outline::{Document, Line, Outline};
use crate::sources::part::{Maker, Part};
use crate::sources::tree::Authored;

/// A shorter value is inside many others by chance.
const MIN_INNER_BYTES: usize = 4;

pub(super) struct Search<'a> {
    pub output: Outline<'a>,
    old_output: Option<Outline<'a>>,
    /// What wins comes first.
    inputs: Vec<Input<'a>>,
    is_chart: bool,
}

struct Input<'a> {
    file: &'a Authored,
    outline: Outline<'a>,
    /// The runs of its lines that differ from the base. One that is empty is where lines were removed.
    edits: Vec<Range<usize>>,
}

/// A line of an input.
#[derive(Clone, Copy)]
struct Spot<'s, 'a> {
    input: &'s Input<'a>,
    index: usize,
}

impl<'a> Search<'a> {
    pub fn new(part: &'a Part, old: Option<&'a Part>) -> Self {
        let outline = |part: &'a Part| Outline::of(part.text.as_deref().unwrap_or_default());
        let input = |file: &'a Authored| {
            let outline = Outline::of(&file.text);
            let edits = old.map(|old| edits(&outline, twin(file, old.inputs()))).unwrap_or_default();
            Input { file, outline, edits }
        };
        let (inputs, is_chart) = (part.inputs().iter().map(input).collect(), matches!(part.maker, Maker::Helm { .. }));
        Self { output: outline(part), old_output: old.map(outline), inputs, is_chart }
    }

    pub fn find(&self, number: usize) -> Option<AuthoredLine> {
        let block = self.output.block(number);
        let head = block.first()?;
        let object = &self.output.documents[head.document];
        // What is said of a whole object points at its first line.
        let is_whole = self.output.lines_of(object).first()?.number == number;
        let edit = if is_whole { None } else { self.edit_behind(block, object) };
        let spot =
            edit.or_else(|| if self.is_chart { self.in_chart(head, object) } else { self.in_layers(head, object) })?;
        let line = spot.line();
        Some(AuthoredLine { file: spot.input.file.name.clone(), line: line.number, text: line.text.into() })
    }

    /// The edit that made a block differ from the base's.
    fn edit_behind(&self, block: &[Line], object: &Document) -> Option<Spot<'_, 'a>> {
        let old_output = self.old_output.as_ref()?;
        let is_same = |it: &&Document| (it.kind, it.name, it.namespace) == (object.kind, object.name, object.namespace);
        let old_lines = old_output.documents.iter().find(is_same).map_or(&[][..], |it| old_output.lines_of(it));
        let old: HashSet<_> = old_lines.iter().map(|line| (&line.keys, line.value)).collect();
        let new: HashSet<_> = self.output.lines_of(object).iter().map(|line| (&line.keys, line.value)).collect();
        let fresh: Vec<_> = block.iter().filter(|line| !old.contains(&(&line.keys, line.value))).collect();
        let has_lost = old.difference(&new).any(|(keys, _)| keys.starts_with(&block[0].keys));
        if fresh.is_empty() && !has_lost {
            return None;
        }
        let edits = || self.inputs.iter().flat_map(|input| input.edits.iter().map(move |edit| (input, edit)));
        let edited = edits().flat_map(|(input, edit)| edit.clone().map(move |index| Spot { input, index }));
        let rank = |spot: &Spot| {
            let made = fresh.iter().filter(|made| spot.holds(made.value));
            made.map(|made| (spot.likeness(object), spot.nearness(made), spot.line().value == made.value)).max()
        };
        first_best(edited, rank).or_else(|| match edits().collect::<Vec<_>>()[..] {
            [(input, edit)] if !old_lines.is_empty() => {
                Some(Spot { input, index: edit.start.min(input.outline.lines.len().checked_sub(1)?) })
            }
            _ => None,
        })
    }

    /// The patch that sets the value, or else the nearest field of the resource.
    fn in_layers(&self, made: &Line, object: &Document) -> Option<Spot<'_, 'a>> {
        let sets = |spot: &Spot| {
            let is_same_field =
                spot.line().keys == made.keys && spot.line().value == made.value && !made.value.is_empty();
            match spot.likeness(object) {
                // An inline patch, or a field of the kustomization.
                Some(0) => (spot.holds(made.value) && spot.nearness(made) > 0).then_some(0),
                likeness => likeness.filter(|_| is_same_field),
            }
        };
        let is_whole = made.keys == ["apiVersion"];
        first_best(self.spots().filter(|_| !is_whole), sets).or_else(|| {
            let rank = |spot: &Spot| Some((spot.likeness(object).filter(|it| *it > 0)?, spot.depth_along(made)));
            // A base comes last, and has the whole object.
            let resources = self.inputs.iter().rev().flat_map(Input::spots);
            first_best(resources, rank).or_else(|| self.spots().next())
        })
    }

    /// The value that the template's line asks for, or else that line.
    fn in_chart(&self, made: &Line, object: &Document) -> Option<Spot<'_, 'a>> {
        let path = object.template?;
        let templates = self.inputs.iter().filter(|input| input.file.place.ends_with(path));
        let Some(template) = templates.min_by_key(|input| input.file.place.iter().count()) else {
            // It is in a dependency's archive.
            return self.spots().find(|spot| spot.input.file.place.ends_with(crate::files::folder::CHART));
        };
        let rank = |spot: &Spot| {
            let is_of_kind = spot.input.outline.documents[spot.line().document].kind == object.kind;
            Some((is_of_kind, spot.depth_along(made), spot.line().value == made.value))
        };
        let spot = first_best(template.spots(), rank)?;
        let asked =
            regex!(r"\.Values\.([[:word:].]+)").captures(spot.line().text).filter(|_| spot.line().keys == made.keys);
        let keys: Option<Vec<_>> = asked.and_then(|found| found.get(1)).map(|path| path.as_str().split('.').collect());
        Some(keys.and_then(|keys| self.spots().find(|spot| spot.sets_value(&keys))).unwrap_or(spot))
    }

    fn spots(&self) -> impl Iterator<Item = Spot<'_, 'a>> {
        self.inputs.iter().flat_map(Input::spots)
    }
}

impl<'a> Input<'a> {
    fn spots(&self) -> impl Iterator<Item = Spot<'_, 'a>> {
        (0..self.outline.lines.len()).map(move |index| Spot { input: self, index })
    }
}

impl<'s, 'a> Spot<'s, 'a> {
    fn line(&self) -> &'s Line<'a> {
        &self.input.outline.lines[self.index]
    }

    /// Whether it is the chart's value at these keys, in a file of values or inside an object.
    fn sets_value(&self, keys: &[&str]) -> bool {
        let above = self.line().keys.strip_suffix(keys);
        matches!(above, Some([] | [.., "values" | "valuesObject" | "values.yaml"]))
    }

    /// Whether the line has the value, or a part that went into it.
    fn holds(&self, value: &str) -> bool {
        let written = self.line().value;
        let is_inside = |inner: &str, outer: &str| match inner.len() {
            0 => false,
            MIN_INNER_BYTES.. => outer.contains(inner),
            _ => outer.split([' ', ',', '[', ']', '{', '}', '"', '\'', '=', '-']).any(|word| word == inner),
        };
        !value.starts_with(['|', '>']) && (is_inside(value, written) || is_inside(written, value))
    }

    /// How surely its document is the object: zero if it is none, and `None` if it is another. A prefix or a suffix may
    /// have been put to its name.
    fn likeness(&self, object: &Document) -> Option<usize> {
        let document = &self.input.outline.documents[self.line().document];
        match document.kind {
            kind if kind == object.kind && object.name.contains(document.name) => Some(1 + document.name.len()),
            _ if document.name.is_empty() || document.name.contains("{{") => Some(0),
            _ => None,
        }
    }

    /// How many of the field's keys it names. A JSON patch has them on the line before its value.
    fn nearness(&self, made: &Line) -> usize {
        let lines = &self.input.outline.lines[self.index.saturating_sub(1)..=self.index];
        let words = lines.iter().map(|line| line.text).chain(self.line().keys.iter().copied());
        let words = words.collect::<String>().to_lowercase();
        made.keys.iter().filter(|key| **key != "spec" && words.contains(&key.to_lowercase())).count()
    }

    /// How far its keys lead towards the field, if they do not stray.
    fn depth_along(&self, made: &Line) -> usize {
        let keys = &self.line().keys;
        if made.keys.starts_with(keys) { keys.len() } else { 0 }
    }
}

/// The first of those that rank highest. What has no rank is out.
fn first_best<T, R: Ord>(items: impl Iterator<Item = T>, rank: impl Fn(&T) -> Option<R>) -> Option<T> {
    let ranked = items.filter_map(|item| Some((Reverse(rank(&item)?), item)));
    ranked.min_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, item)| item)
}

/// The base's version of a file: the one whose path ends most alike.
fn twin<'a>(file: &Authored, old: &'a [Authored]) -> Option<&'a Authored> {
    let shared = |a: &Path, b: &Path| a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    first_best(old.iter(), |old| Some(shared(&file.place, &old.place)).filter(|names| *names > 0))
}

fn edits(new: &Outline, old: Option<&Authored>) -> Vec<Range<usize>> {
    let old = Outline::of(old.map_or("", |file| &file.text));
    let old: Vec<_> = old.lines.iter().map(|line| line.text).collect();
    let new: Vec<_> = new.lines.iter().map(|line| line.text).collect();
    let steps = capture_diff_slices(Algorithm::Myers, &old, &new);
    steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| step.new_range()).collect()
}
