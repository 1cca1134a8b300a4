//! Where a class's patches put a variable that only the text around it shows to be secret, as in `curl -u {{ .login }}`.

use std::collections::HashMap;

use capi_check_go::template::{Dialect, Sketch, Template};
use regex::{Captures, regex};
use serde_json::Value;

use crate::base::json::Json;
use crate::sensitive::{Search, Seek, findable, is_secret_name};

/// No secret on their own, and one wherever a password, a token, a URL's authority or a login's flag is expected.
const PROBES: [&str; 5] =
    ["Pr0beValue", "probe:Pr0beValue", "probe:Pr0beValue@host", "-pPr0beValue", "-u probe:Pr0beValue"];
/// How much of the text on each side of an action may say what it is.
const CONTEXT_BYTES: usize = 300;

/// Those of one class, by their variable.
pub(super) struct Slots(HashMap<String, Vec<Slot>>);

struct Slot {
    variable: String,
    /// The names on the way to the part of it that is shown.
    fields: Vec<String>,
    before: String,
    after: String,
}

impl Slots {
    pub fn all_in(patches: &[Value]) -> Self {
        let definitions = patches.iter().flat_map(|patch| patch.items_at("definitions"));
        let operations = definitions.flat_map(|definition| definition.items_at("jsonPatches"));
        let can_be_secret = |slot: &Slot| PROBES.iter().any(|probe| !slot.secrets_in(probe).is_empty());
        let mut by_variable: HashMap<_, Vec<_>> = HashMap::new();
        for slot in operations.flat_map(Slot::of_operation).filter(can_be_secret) {
            by_variable.entry(slot.variable.clone()).or_default().push(slot);
        }
        Self(by_variable)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The secrets that they make of the value of a variable.
    pub fn secrets_of(&self, variable: &str, value: &Value) -> Vec<String> {
        self.0.get(variable).into_iter().flatten().flat_map(|slot| slot.secrets_of(value)).collect()
    }
}

impl Slot {
    fn of_operation(operation: &Value) -> Vec<Self> {
        let target = operation.str_at("path").rsplit('/').next().unwrap_or_default();
        let label = if is_secret_name(target) { format!("{target}: ") } else { String::new() };
        let template = operation.str_at("valueFrom.template");
        let Sketch { text, holes } = match operation.str_at("valueFrom.variable") {
            "" if template.trim_start().starts_with("{{") => sketch(&format!("{label}{}", template.trim_start())),
            "" => sketch(template),
            path => {
                let names = path.split('.').filter_map(|step| step.split('[').next()).map(String::from);
                Sketch { text: format!("{label}x"), holes: vec![(label.len(), names.collect())] }
            }
        };
        let slot = |(at, path): (usize, Vec<String>)| {
            let (variable, fields) = path.split_first()?;
            Some(Self {
                variable: variable.clone(),
                fields: fields.to_vec(),
                before: text[text.floor_char_boundary(at.saturating_sub(CONTEXT_BYTES))..at].into(),
                after: text[at + 1..text.floor_char_boundary(at + CONTEXT_BYTES)].into(),
            })
        };
        holes.into_iter().filter_map(slot).collect()
    }

    fn secrets_of(&self, value: &Value) -> Vec<String> {
        let mut texts = Vec::new();
        texts_under(&self.fields, value, true, &mut texts);
        texts.into_iter().flat_map(|text| self.secrets_in(text)).collect()
    }

    fn secrets_in(&self, value: &str) -> Vec<String> {
        let text = format!("{}{value}{}", self.before, self.after);
        let (start, end) = (self.before.len(), self.before.len() + value.len());
        let parts = Search::default().hits(&text, Seek::All).into_iter();
        let parts = parts.map(|hit| hit.range.start.max(start)..hit.range.end.min(end)).filter(|part| !part.is_empty());
        parts.map(|part| findable(value, part.start - start..part.end - start).into()).collect()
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

/// The value that a schema's defaults make up.
pub(super) fn defaults_of(schema: &Value) -> Value {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let of_parts = Value::from_iter(properties.map(|(name, part)| (name.clone(), defaults_of(part))));
    let of_items = schema.get("items").map(defaults_of).unwrap_or_default();
    Value::from(vec![schema["default"].clone(), of_parts, of_items])
}
