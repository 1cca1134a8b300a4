//! Where a class's patches put a variable that only the text around it shows to be secret, as in `curl -u {{ .login }}`.

use regex::regex;
use serde_json::Value;

use crate::base::json::Json;
use crate::sensitive::{MIN_WORD_BYTES, Search, Seek, is_secret_name};

/// No secret on their own, and one wherever a password, a token or a URL's authority is expected.
const PROBES: [&str; 3] = ["Pr0beValue", "probe:Pr0beValue", "probe:Pr0beValue@host"];
/// How much of the text on each side of an action may say what it is.
const CONTEXT_BYTES: usize = 300;

pub(super) struct Slot {
    /// The variables of which it may show a part.
    variables: Vec<String>,
    /// The variable, or its field, that it shows.
    field: String,
    before: String,
    after: String,
}

/// A part of a template's output that an action gives.
struct Output<'a> {
    at: usize,
    field: &'a str,
}

impl Slot {
    pub fn all_in(patches: &[Value]) -> Vec<Self> {
        let definitions = patches.iter().flat_map(|patch| patch.items_at("definitions"));
        let operations = definitions.flat_map(|definition| definition.items_at("jsonPatches"));
        let can_be_secret = |slot: &Self| PROBES.iter().any(|probe| !slot.secrets_in(probe).is_empty());
        operations.flat_map(Self::of_operation).filter(can_be_secret).collect()
    }

    fn of_operation(operation: &Value) -> Vec<Self> {
        let mut template = match operation.str_at("valueFrom.variable") {
            "" => operation.str_at("valueFrom.template").to_owned(),
            path => format!("{{{{ .{path} }}}}"),
        };
        let target = operation.str_at("path").rsplit('/').next().unwrap_or_default();
        if is_secret_name(target) && template.trim_start().starts_with("{{") {
            template = format!("{target}: {}", template.trim_start());
        }
        let (text, outputs) = sketch(&template);
        let mut variables: Vec<String> = fields_in(&template).map(Into::into).collect();
        variables.sort();
        variables.dedup();
        let slot = |Output { at, field }| Self {
            variables: variables.clone(),
            field: field.into(),
            before: text[text.floor_char_boundary(at.saturating_sub(CONTEXT_BYTES))..at].into(),
            after: text[at + 1..text.floor_char_boundary(at + CONTEXT_BYTES)].into(),
        };
        outputs.into_iter().map(slot).collect()
    }

    /// The secrets that it makes of the value of a variable.
    pub fn secrets_of(&self, variable: &str, value: &Value) -> Vec<String> {
        let mut texts = Vec::new();
        if self.variables.iter().any(|it| it == variable) {
            texts_under(&self.field, value, variable == self.field, &mut texts);
        }
        texts.into_iter().flat_map(|text| self.secrets_in(text)).collect()
    }

    fn secrets_in(&self, value: &str) -> Vec<String> {
        let text = format!("{}{value}{}", self.before, self.after);
        let (start, end) = (self.before.len(), self.before.len() + value.len());
        // Copies of a very short secret are not sought, so the whole value stands for it.
        let findable = |secret: &str| String::from(if secret.len() < MIN_WORD_BYTES { value } else { secret });
        let parts = Search::default().hits(&text, Seek::All).into_iter();
        let parts = parts.map(|hit| hit.range.start.max(start)..hit.range.end.min(end)).filter(|part| !part.is_empty());
        parts.map(|part| findable(&text[part])).collect()
    }
}

/// A template's text with one letter for each action that prints, and what each of those prints.
fn sketch(template: &str) -> (String, Vec<Output<'_>>) {
    let is_silent =
        |action: &str| regex!(r"^(?:if|else|end|range|with|define|/\*)(?:\W|$)|^\$\w* *:?=").is_match(action);
    let (mut text, mut outputs, mut done, mut latest) = (String::new(), Vec::new(), 0, None);
    for found in regex!(r"(?s)\s*\{\{-\s.*?\}\}|\{\{.*?\}\}").find_iter(template) {
        text += &template[done..found.start()];
        done = found.end();
        let action = found.as_str().trim_matches(|c: char| c.is_whitespace() || "{}-".contains(c));
        let field = regex!(r"(?:\.\w+)+").find(action).and_then(|chain| fields_in(chain.as_str()).last());
        if is_silent(action) {
            latest = field.or(latest);
        } else {
            // A bare `.` or `$item` is what was last ranged over or assigned.
            outputs.extend(field.or(latest).map(|field| Output { at: text.len(), field }));
            text.push('x');
        }
    }
    (text + &template[done..], outputs)
}

fn fields_in(template: &str) -> impl Iterator<Item = &str> {
    regex!(r"\.\w+").find_iter(template).map(|found| &found.as_str()[1..])
}

fn texts_under<'a>(field: &str, value: &'a Value, is_inside: bool, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if is_inside => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| texts_under(field, item, is_inside, texts)),
        Value::Object(parts) => {
            parts.iter().for_each(|(name, part)| texts_under(field, part, is_inside || name == field, texts));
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
