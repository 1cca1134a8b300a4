//! Where a class's patches put a variable that only the text around it shows to be secret, as in `curl -u {{ .login }}`.

use std::collections::HashMap;
use std::ops::Range;

use capi_check_go::template::{Dialect, Sketch, Template};
use regex::{Captures, regex};
use serde_json::Value;

use crate::base::json::Json;
use crate::sensitive::{Hit, MIN_WORD_BYTES, Search, Seek, is_secret_name};

/// No secret on their own, and one wherever a password, a token or a URL's authority is expected.
const PROBES: [&str; 3] = ["Pr0beValue", "probe:Pr0beValue", "probe:Pr0beValue@host"];
/// How much of the text on each side of an action may say what it is.
const CONTEXT_BYTES: usize = 300;

/// Those of one class.
pub(super) struct Slots {
    by_variable: HashMap<String, Vec<Slot>>,
    lines: Vec<Line>,
    defaults: Values,
}

/// What fills a hole of a template.
#[derive(Clone)]
struct Filling {
    variable: String,
    /// The names on the way to the part of it that is shown.
    fields: Vec<String>,
}

struct Slot {
    filling: Filling,
    before: String,
    after: String,
}

/// A line in which one variable may be the context of another, as in `{{ .tool }} -u {{ .login }}`.
struct Line {
    text: String,
    holes: Vec<(usize, Filling)>,
}

/// By variable. A Cluster has several for one that it overrides.
pub(super) type Values = HashMap<String, Vec<Value>>;

impl Slots {
    pub fn all_in(class: &Value) -> Self {
        let definitions = class.items_at("spec.patches").iter().flat_map(|patch| patch.items_at("definitions"));
        let can_be_secret =
            |slot: &Slot| PROBES.iter().any(|probe| !secrets_between(&slot.before, probe, &slot.after).is_empty());
        let (mut by_variable, mut lines) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for operation in definitions.flat_map(|definition| definition.items_at("jsonPatches")) {
            let Sketch { text, holes } = sketch_of(operation);
            let holes: Vec<_> = holes.into_iter().filter_map(|(at, path)| Some((at, Filling::of(&path)?))).collect();
            for slot in holes.iter().map(|(at, filling)| Slot::at(&text, *at, filling)).filter(can_be_secret) {
                by_variable.entry(slot.filling.variable.clone()).or_default().push(slot);
            }
            lines.extend(Line::all_in(&text, &holes));
        }
        let defaults = if lines.is_empty() { Values::new() } else { defaults_in(class) };
        Self { by_variable, lines, defaults }
    }

    pub fn is_empty(&self) -> bool {
        self.by_variable.is_empty() && self.lines.is_empty()
    }

    /// The secrets that they make of these values.
    pub fn secrets_of(&self, values: &Values) -> Vec<String> {
        let slots = values.keys().filter_map(|variable| self.by_variable.get(variable)).flatten();
        let of_slot = |slot: &Slot| -> Vec<_> {
            let texts = slot.filling.texts(values).into_iter();
            texts.flat_map(|text| secrets_between(&slot.before, text, &slot.after)).collect()
        };
        let in_lines = self.lines.iter().flat_map(|line| line.secrets_of(values, &self.defaults));
        slots.flat_map(of_slot).chain(in_lines).collect()
    }
}

impl Filling {
    fn of(path: &[String]) -> Option<Self> {
        let (variable, fields) = path.split_first().filter(|(variable, _)| *variable != "builtin")?;
        Some(Self { variable: variable.clone(), fields: fields.to_vec() })
    }

    fn texts<'a>(&self, values: &'a Values) -> Vec<&'a str> {
        let mut texts = Vec::new();
        for value in values.get(&self.variable).into_iter().flatten() {
            texts_under(&self.fields, value, true, &mut texts);
        }
        texts
    }
}

impl Slot {
    fn at(text: &str, at: usize, filling: &Filling) -> Self {
        Self {
            filling: filling.clone(),
            before: text[text.floor_char_boundary(at.saturating_sub(CONTEXT_BYTES))..at].into(),
            after: text[at + 1..text.floor_char_boundary(at + CONTEXT_BYTES)].into(),
        }
    }
}

impl Line {
    /// Those with several holes. `holes` are in the order of the text.
    fn all_in(text: &str, holes: &[(usize, Filling)]) -> Vec<Self> {
        let lines = holes.chunk_by(|(left, _), (right, _)| !text[*left..*right].contains('\n'));
        let line = |holes: &[(usize, Filling)]| {
            let (first, last) = (holes.first()?.0, holes.last()?.0);
            let start = text[..first].rfind('\n').map_or(0, |at| at + 1);
            let end = text[last..].find('\n').map_or(text.len(), |at| last + at);
            let holes = holes.iter().map(|(at, filling)| (at - start, filling.clone())).collect();
            (first < last).then(|| Self { text: text[start..end].into(), holes })
        };
        lines.filter_map(line).collect()
    }

    /// Fills it with the variables' texts in step, as a `range` does. One that has run out gives its first again, as a
    /// variable does beside another's overrides.
    fn secrets_of(&self, values: &Values, defaults: &Values) -> Vec<String> {
        let of_hole = |alike: &[(usize, Filling)]| {
            let texts_in = |values| Vec::from_iter(alike.iter().flat_map(|(_, filling)| filling.texts(values)));
            let given = texts_in(values);
            (alike[0].0, if given.is_empty() { texts_in(defaults) } else { given })
        };
        let holes = self.holes.chunk_by(|left, right| left.0 == right.0).map(of_hole);
        let holes: Vec<_> = holes.filter(|(_, texts)| !texts.is_empty()).collect();
        let turns = holes.iter().map(|(_, texts)| texts.len()).max().filter(|_| holes.len() > 1);
        let of_turn = |turn: usize| {
            let (mut text, mut places, mut done) = (String::new(), Vec::new(), 0);
            for (at, texts) in &holes {
                let value = texts.get(turn).unwrap_or(&texts[0]);
                text.extend([&self.text[done..*at], value]);
                places.push(text.len() - value.len()..text.len());
                done = at + 1;
            }
            secrets_within(&(text + &self.text[done..]), &places)
        };
        (0..turns.unwrap_or(0)).flat_map(of_turn).collect()
    }
}

fn secrets_between(before: &str, value: &str, after: &str) -> Vec<String> {
    let place = before.len()..before.len() + value.len();
    secrets_within(&[before, value, after].concat(), &[place])
}

/// The secrets of a text, as far as they lie in the values that stand at `places`, which are in order.
fn secrets_within(text: &str, places: &[Range<usize>]) -> Vec<String> {
    let mut secrets = Vec::new();
    for Hit { range, .. } in Search::default().hits(text, Seek::All) {
        let first = places.partition_point(|place| place.end <= range.start);
        for place in places[first..].iter().take_while(|place| place.start < range.end).filter(|it| !it.is_empty()) {
            let part = range.start.max(place.start)..range.end.min(place.end);
            // Copies of a very short secret are not sought, so the whole value stands for it.
            secrets.push(text[if part.len() < MIN_WORD_BYTES { place.clone() } else { part }].into());
        }
    }
    secrets
}

fn sketch_of(operation: &Value) -> Sketch {
    let target = operation.str_at("path").rsplit('/').next().unwrap_or_default();
    let label = if is_secret_name(target) { format!("{target}: ") } else { String::new() };
    let template = operation.str_at("valueFrom.template");
    match operation.str_at("valueFrom.variable") {
        "" if template.trim_start().starts_with("{{") => sketch(&format!("{label}{}", template.trim_start())),
        "" => sketch(template),
        path => {
            let names = path.split('.').filter_map(|step| step.split('[').next()).map(String::from);
            Sketch { text: format!("{label}x"), holes: vec![(label.len(), names.collect())] }
        }
    }
}

/// A template that does not parse still shows what its author means to put where: each action's first field.
fn sketch(template: &str) -> Sketch {
    let simplified = |action: &Captures| {
        let fields = regex!(r"(?:\.[[:alpha:]_][[:word:]]*)+").find(&action[1]);
        let is_condition = regex!(r"^[\s-]*(?:if|else)\s").is_match(&action[1]);
        fields.filter(|_| !is_condition).map(|it| format!("{{{{ {} }}}}", it.as_str())).unwrap_or_default()
    };
    let lenient = || regex!(r"(?s)\{\{(.*?)(?:\}\}|\z)").replace_all(template, simplified);
    let parsed = Template::parse(template, Dialect::Patch).or_else(|_| Template::parse(&lenient(), Dialect::Patch));
    parsed.map(|template| template.sketch()).unwrap_or_default()
}

/// The texts to which the names lead, through any items and entries between them. A text that is reached early is one
/// that a function takes apart.
fn texts_under<'a>(names: &[String], value: &'a Value, is_named: bool, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if is_named => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| texts_under(names, item, is_named, texts)),
        Value::Object(parts) => {
            for (name, part) in parts {
                match names.split_first() {
                    Some((first, rest)) if first == name => texts_under(rest, part, true, texts),
                    _ => texts_under(names, part, names.is_empty(), texts),
                }
            }
        }
        _ => {}
    }
}

pub(super) fn defaults_in(class: &Value) -> Values {
    let mut defaults = Values::new();
    for definition in class.items_at("spec.variables") {
        let schema = definition.at("schema.openAPIV3Schema");
        defaults.entry(definition.str_at("name").into()).or_default().push(defaults_of(schema));
    }
    defaults
}

/// The value that a schema's defaults make up.
fn defaults_of(schema: &Value) -> Value {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let of_parts = Value::from_iter(properties.map(|(name, part)| (name.clone(), defaults_of(part))));
    let of_items = schema.get("items").map(defaults_of).unwrap_or_default();
    Value::from(vec![schema["default"].clone(), of_parts, of_items])
}
