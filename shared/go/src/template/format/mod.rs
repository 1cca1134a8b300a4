//! Go's `fmt`: how values print.

mod printf;
mod scalar;

pub(super) use printf::printf;
pub(super) use scalar::quote;

use super::error::{Fault, Outcome};
use super::limits::{Budget, check_text};
use super::value::{Dict, List, Value};

/// One `%` directive.
#[derive(Clone, Copy, Default)]
struct Directive {
    verb: char,
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%#v`, which does not count as `sharp`.
    go_syntax: bool,
    width: usize,
    precision: Option<usize>,
}

/// What an action prints in place of nothing.
pub(super) fn printable(value: Value) -> Value {
    if value.is_nil() { "<no value>".into() } else { value }
}

/// Appends `value` as `%v` prints it.
pub(super) fn write_plain(out: &mut String, value: &Value, budget: &Budget) -> Outcome<()> {
    Printer { out, budget, directive: Directive { verb: 'v', ..Directive::default() } }.value(value, 0)
}

/// `value` as `%v` prints it.
pub(super) fn plain(value: &Value, budget: &Budget) -> Outcome<String> {
    let mut out = String::new();
    write_plain(&mut out, value, budget)?;
    Ok(out)
}

/// Go's `Sprint`, which puts a space between two values when neither is a string.
pub(super) fn print(values: &[Value], budget: &Budget) -> Outcome<String> {
    let mut out = String::new();
    let mut follows_text = true;
    for value in values {
        let is_text = matches!(value, Value::Text(_));
        if !follows_text && !is_text {
            out.push(' ');
        }
        write_plain(&mut out, value, budget)?;
        follows_text = is_text;
    }
    Ok(out)
}

struct Printer<'a> {
    out: &'a mut String,
    budget: &'a Budget,
    directive: Directive,
}

impl Printer<'_> {
    /// The directive applies to each member of a list or dict.
    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        self.budget.visit(depth)?;
        let Directive { verb, go_syntax, .. } = self.directive;
        match value {
            Value::Missing | Value::Nil if verb == 'T' => self.write(&self.directive.pad("<nil>".to_owned())),
            _ if verb == 'T' => self.write(&self.directive.pad(self.directive.cut(value.type_name()).to_owned())),
            Value::Missing | Value::Nil if depth > 0 => {
                self.write(if go_syntax { "interface {}(nil)" } else { "<nil>" })
            }
            Value::List(_) | Value::Dict(_) | Value::Version(_) if matches!(verb, 'p' | 'w') => {
                Err(self.unsupported(value))
            }
            Value::List(list) => self.list(value.type_name(), list, depth),
            Value::Dict(dict) => self.dict(value.type_name(), dict, depth),
            _ => self.scalar(value),
        }
    }

    fn write(&mut self, text: &str) -> Outcome<()> {
        check_text(self.out.len() + text.len())?;
        self.out.push_str(text);
        self.budget.bytes(text.len())
    }

    fn scalar(&mut self, value: &Value) -> Outcome<()> {
        let directive = self.directive;
        let verb = directive.verb;
        let formatted = match value {
            Value::Bool(flag) => matches!(verb, 'v' | 't').then(|| directive.pad(flag.to_string())),
            Value::Integer(number, kind) => directive.integer(*number, *kind),
            Value::Float(_) if matches!(verb, 'b' | 'x' | 'X') || directive.sharp => {
                return Err(self.unsupported(value));
            }
            Value::Float(number) => directive.float(*number),
            Value::Text(text) => directive.text(text),
            Value::Version(version) => {
                let formatted = directive.text(&version.to_string()).filter(|_| !directive.go_syntax);
                Some(formatted.ok_or_else(|| self.unsupported(value))?)
            }
            _ => (verb == 'v').then(|| directive.pad("<nil>".to_owned())),
        };
        match formatted {
            Some(text) => self.write(&text),
            None if value.is_nil() => self.write(&format!("%!{verb}(<nil>)")),
            None => {
                self.write(&format!("%!{verb}({}=", value.type_name()))?;
                Printer { out: self.out, budget: self.budget, directive: Directive { verb: 'v', ..directive } }
                    .scalar(value)?;
                self.write(")")
            }
        }
    }

    fn list(&mut self, type_name: &str, list: &List, depth: usize) -> Outcome<()> {
        let (open, separator, close) = self.punctuation(type_name, "[", list.is_nil());
        self.write(&open)?;
        for (index, item) in list.items(self.budget)?.iter().enumerate() {
            self.write(if index > 0 { separator } else { "" })?;
            self.value(item, depth + 1)?;
        }
        self.write(close)
    }

    fn dict(&mut self, type_name: &str, dict: &Dict, depth: usize) -> Outcome<()> {
        let (open, separator, close) = self.punctuation(type_name, "map[", dict.is_nil);
        self.write(&open)?;
        for (index, (key, item)) in dict.entries(self.budget)?.into_iter().enumerate() {
            self.write(if index > 0 { separator } else { "" })?;
            self.scalar(&Value::Text(key))?;
            self.write(":")?;
            self.value(&item, depth + 1)?;
        }
        self.write(close)
    }

    /// What opens a container, parts its members and closes it.
    fn punctuation(&self, type_name: &str, open: &str, is_nil: bool) -> (String, &'static str, &'static str) {
        match (self.directive.go_syntax, is_nil) {
            (false, _) => (open.to_owned(), " ", "]"),
            (true, false) => (format!("{type_name}{{"), ", ", "}"),
            (true, true) => (format!("{type_name}(nil"), "", ")"),
        }
    }

    fn unsupported(&self, value: &Value) -> Fault {
        Fault::unpredictable(format!("we cannot apply this verb to a value of type {}", value.type_name()))
    }
}
