//! JSON as Go's `encoding/json` writes and reads it.

use serde::de::IgnoredAny;

use super::Parameter::{Any, Text};
use super::{Call, Function, fixed};
use crate::template::error::{Fault, Outcome};
use crate::template::limits::{Budget, check_text};
use crate::template::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("toJson", &[Any], |call| Ok(encode(call, Style::Compact)?.unwrap_or_else(|| "".into()))),
    fixed("toPrettyJson", &[Any], |call| Ok(encode(call, Style::Pretty)?.unwrap_or_else(|| "".into()))),
    fixed("mustToJson", &[Any], |call| encode(call, Style::Compact)?.ok_or_else(not_finite)),
    fixed("mustToPrettyJson", &[Any], |call| encode(call, Style::Pretty)?.ok_or_else(not_finite)),
    fixed("toRawJson mustToRawJson", &[Any], |call| encode(call, Style::Raw)?.ok_or_else(not_finite)),
    fixed("fromJson", &[Text], |call| Ok(decode(call)?.unwrap_or(Value::Nil))),
    fixed("mustFromJson", &[Text], |call| decode(call)?.ok_or_else(|| Fault::execution("the text is not JSON"))),
];

fn not_finite() -> Fault {
    Fault::execution("JSON cannot hold an infinity or NaN")
}

/// `None` when the text is not JSON.
fn decode(call: &Call) -> Outcome<Option<Value>> {
    let text = call.text(0)?;
    match crate::budget::parse_json(text) {
        Ok(json) => Value::from_json(&json, call.budget, 0).map(Some),
        Err(_) if serde_json::from_str::<IgnoredAny>(text).is_err() => Ok(None),
        Err(_) => Err(Fault::unpredictable("the JSON is too deep, or has a huge number or half a surrogate pair")),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Compact,
    Pretty,
    /// Compact, and leaves `<`, `>` and `&` alone.
    Raw,
}

/// `None` when the value holds a number that JSON cannot.
fn encode(call: &Call, style: Style) -> Outcome<Option<Value>> {
    let mut writer = Writer { out: String::new(), style, budget: call.budget, is_finite: true };
    writer.value(call.any(0), 0)?;
    call.budget.bytes(if writer.is_finite { 0 } else { writer.out.len() })?;
    Ok(writer.is_finite.then(|| writer.out.into()))
}

struct Writer<'a> {
    out: String,
    style: Style,
    budget: &'a Budget,
    is_finite: bool,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        self.budget.visit(depth)?;
        match value {
            Value::Bool(flag) => self.out.push_str(&flag.to_string()),
            Value::Integer(number, _) => self.out.push_str(&number.to_string()),
            Value::Float(number) => self.float(*number),
            Value::Text(text) => self.string(text),
            Value::Version(version) => self.string(&version.to_string()),
            Value::List(list) if !list.is_nil() => {
                let items = list.items(self.budget)?;
                self.members(['[', ']'], items.iter().map(|item| (None, item)), depth)?;
            }
            Value::Dict(dict) if !dict.is_nil => {
                let entries = dict.entries(self.budget)?;
                self.members(['{', '}'], entries.iter().map(|(key, item)| (Some(&**key), item)), depth)?;
            }
            _ => self.out.push_str("null"),
        }
        check_text(self.out.len())
    }

    fn members<'v>(
        &mut self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
        depth: usize,
    ) -> Outcome<()> {
        self.out.push(open);
        let mut is_empty = true;
        for (key, value) in members {
            self.out.push_str(if is_empty { "" } else { "," });
            is_empty = false;
            self.new_line(depth + 1);
            if let Some(key) = key {
                self.string(key);
                self.out.push_str(if self.style == Style::Pretty { ": " } else { ":" });
            }
            self.value(value, depth + 1)?;
        }
        if !is_empty {
            self.new_line(depth);
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.style == Style::Pretty {
            self.out.push('\n');
            self.out.push_str(&"  ".repeat(depth));
        }
    }

    fn float(&mut self, number: f64) {
        self.is_finite &= number.is_finite();
        self.out.push_str(&match number.abs() {
            1e21.. => format!("{number:e}").replace('e', "e+"),
            ..1e-6 if number != 0.0 => format!("{number:e}"),
            _ => number.to_string(),
        });
    }

    fn string(&mut self, text: &str) {
        for character in serde_json::Value::from(text).to_string().chars() {
            let is_markup = matches!(character, '<' | '>' | '&') && self.style != Style::Raw;
            if is_markup || matches!(character, '\u{2028}' | '\u{2029}') {
                self.out.push_str(&format!("\\u{:04x}", u32::from(character)));
            } else {
                self.out.push(character);
            }
        }
    }
}
