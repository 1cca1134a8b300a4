//! Following text that stands for something else, such as a digest for a password, to see what the output owes to it.

use std::rc::Rc;

use crate::template::Reliance;
use crate::template::limits::Budget;
use crate::template::value::Value;

/// These choose, hold or count values, and ask of a text only whether it is empty.
const SELECTORS: &str = "and or not default empty coalesce all any ternary get dig hasKey keys values pick omit pluck \
    set unset dict list tuple first last rest initial append push prepend concat reverse merge mergeOverwrite deepCopy \
    kindIs kindOf typeIs typeOf";
/// These do the same unless they are given the text itself.
const CONTAINER_SELECTORS: &str = "index len slice";
/// These give different results for different texts.
const COPIERS: &str = "print println printf cat join quote squote toString toStrings toJson toRawJson toPrettyJson \
    indent nindent";
const ENCODERS: &str = "b64enc b32enc sha1sum sha256sum sha512sum urlquery";

pub(super) struct Watch {
    /// `None` when no text is opaque.
    is_opaque: Option<fn(&str) -> bool>,
    /// What encoders made of opaque text.
    encoded: Vec<Rc<str>>,
    /// Its own, so that watching changes no outcome.
    budget: Budget,
    pub reliance: Reliance,
}

impl Watch {
    pub fn new(is_opaque: Option<fn(&str) -> bool>) -> Self {
        Self { is_opaque, encoded: Vec::new(), budget: Budget::default(), reliance: Reliance::None }
    }

    pub fn printed(&mut self, value: &Value) {
        if self.reliance == Reliance::None && self.holds(value, 0) {
            self.reliance = Reliance::Copies;
        }
    }

    pub fn called(&mut self, function: &str, arguments: &[Value], result: &Value) {
        if self.is_opaque.is_none() || self.reliance == Reliance::Computes {
            return;
        }
        let plain = function.strip_prefix("must").unwrap_or(function);
        let is_in = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(plain));
        let is_given_text = arguments.iter().any(|it| matches!(it, Value::Text(_)) && self.holds(it, 0));
        let selects = is_in(SELECTORS) || (is_in(CONTAINER_SELECTORS) && !is_given_text);
        if selects || !arguments.iter().any(|argument| self.holds(argument, 0)) {
            return;
        }
        match result {
            Value::Text(text) if is_in(ENCODERS) => self.encoded.push(text.clone()),
            _ if is_in(COPIERS) && self.holds(result, 0) => {}
            _ => self.reliance = Reliance::Computes,
        }
    }

    /// A value that is too large to search may.
    fn holds(&self, value: &Value, depth: usize) -> bool {
        let Some(is_opaque) = self.is_opaque else { return false };
        let in_text = |text: &str| {
            self.budget.bytes(text.len() * (1 + self.encoded.len())).is_err()
                || is_opaque(text)
                || self.encoded.iter().any(|encoded| text.contains(&**encoded))
        };
        match value {
            _ if self.budget.visit(depth).is_err() => true,
            Value::Text(text) => in_text(text),
            Value::List(list) => (list.items_in_any_order(&self.budget).ok())
                .is_none_or(|items| items.iter().any(|item| self.holds(item, depth + 1))),
            Value::Dict(dict) => (dict.entries(&self.budget).ok())
                .is_none_or(|entries| entries.iter().any(|(key, item)| in_text(key) || self.holds(item, depth + 1))),
            _ => false,
        }
    }
}
