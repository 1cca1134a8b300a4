//! One value against the keywords of one node, leaving aside what lies below either.

use std::fmt;
use std::sync::OnceLock;

use capi_check_go::re2;
use regex::Regex;
use serde_json::{Number, Value};

use super::formats::Format;
use super::limits::Limits;
use super::{Node, Type, Violation};
use crate::syntax::closest;
use crate::withheld::is_withheld;

const MAX_LISTED_MEMBERS: usize = 12;
/// The largest integer that a float tells from its neighbours.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// What a node compiles when a value first reaches it. Most nodes of a CRD never meet one.
#[derive(Default)]
pub(super) struct Compiled(OnceLock<Box<Parts>>);

struct Parts {
    limits: Limits,
    format: Option<&'static Format>,
    pattern: OnceLock<Result<Regex, re2::Refusal>>,
}

/// Which of the younger checks the validating program makes.
#[derive(Clone, Copy)]
pub(super) struct Strictness {
    pub kubernetes_names: Enforced,
    /// `int32` and `float` bound a number, and a string's format has no effect on other types.
    pub number_formats: Enforced,
    /// Whether `x-kubernetes-int-or-string` stands for a type.
    pub int_or_string: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Enforced {
    Yes,
    No,
    /// By API servers of this minor version and later. We do not know the server's.
    ByServersSince(u32),
}

impl Enforced {
    pub fn when(condition: bool) -> Self {
        if condition { Self::Yes } else { Self::No }
    }

    fn format_violation(self, description: &str) -> Option<Violation> {
        match self {
            Self::Yes => Some(Violation::of_keyword("format", format!("must be {description}"))),
            Self::No => None,
            Self::ByServersSince(minor) => Some(Violation::not_checked(
                "format",
                format!("is not {description}, so Kubernetes 1.{minor} and later refuse it"),
            )),
        }
    }
}

impl Node {
    fn parts(&self) -> &Parts {
        self.compiled.0.get_or_init(|| {
            let format = self.format.as_deref().and_then(Format::named);
            Box::new(Parts { limits: Limits::default(), format, pattern: OnceLock::new() })
        })
    }

    pub(super) fn regex(&self) -> Option<&Result<Regex, re2::Refusal>> {
        self.pattern.as_ref().map(|pattern| self.parts().pattern.get_or_init(|| re2::compile(pattern)))
    }

    pub fn is_password(&self) -> bool {
        self.parts().format.is_some_and(Format::is_password)
    }
}

pub(super) fn check(node: &Node, value: &Value, strictness: Strictness) -> Vec<Violation> {
    if !has_type(node, value, strictness) {
        return vec![wrong_type(node, value)];
    }
    if value.as_str().is_some_and(is_withheld) {
        return needing_the_text(node).into_iter().collect();
    }
    let mut found = node.parts().limits.check(node, value);
    found.extend(check_enum(node, value));
    match value {
        Value::String(text) => {
            found.extend(check_pattern(node, text).into_iter().chain(check_format(node, text, strictness)))
        }
        Value::Number(number) => {
            found.extend(check_multiple(node, number).into_iter().chain(check_range(node, number, strictness)));
        }
        _ => {}
    }
    found
}

fn has_type(node: &Node, value: &Value, strictness: Strictness) -> bool {
    let is_integer = || value.is_i64() || value.as_f64().is_some_and(is_nearly_whole);
    let has_format = node.parts().format.is_some_and(|format| {
        let is_known = !format.is_kubernetes_name() || strictness.kubernetes_names == Enforced::Yes;
        is_known && (strictness.number_formats != Enforced::Yes || matches!(node.kind, None | Some(Type::String)))
    });
    let int_or_string = node.int_or_string && strictness.int_or_string;
    match &node.kind {
        _ if value.is_null() => node.nullable || (node.kind.is_none() && !int_or_string),
        _ if int_or_string => value.is_string() || is_integer(),
        Some(Type::Integer) => is_integer(),
        Some(Type::Number) => value.is_number(),
        // In Kubernetes a known format takes the place of the type check for strings and lists.
        _ if has_format && (value.is_string() || value.is_array()) => true,
        Some(Type::String) => value.is_string(),
        Some(Type::Boolean) => value.is_boolean(),
        Some(Type::Object) => value.is_object(),
        Some(Type::Array) => value.is_array(),
        Some(Type::Unknown(_)) => false,
        None => !has_format,
    }
}

/// Kubernetes forgives a positive float that lies a billionth above an integer.
fn is_nearly_whole(float: f64) -> bool {
    let is_close = float >= 1.0 && float.fract() / (float + float.trunc()) < 1e-9;
    float.abs() <= MAX_SAFE_INTEGER && (float.fract() == 0.0 || is_close)
}

fn wrong_type(node: &Node, value: &Value) -> Violation {
    let (keyword, wanted) = match &node.kind {
        _ if node.int_or_string => ("x-kubernetes-int-or-string", "an integer or a string"),
        Some(Type::Object) => ("type", "an object"),
        Some(Type::Array) => ("type", "a list"),
        Some(Type::String) => ("type", "a string"),
        Some(Type::Number) => ("type", "a number"),
        Some(Type::Integer) => ("type", "an integer"),
        Some(Type::Boolean) => ("type", "true or false"),
        Some(Type::Unknown(_)) => ("type", "of a type that does not exist"),
        None => ("format", "a string"),
    };
    let given = match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.as_f64().is_some_and(|float| float.abs() > MAX_SAFE_INTEGER) => {
            "a number this large"
        }
        Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => {
            "a number with a fraction"
        }
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    let violation = Violation::of_keyword(keyword, format!("must be {wanted}, not {given}"));
    Violation { wanted: if node.int_or_string { None } else { node.kind.clone() }, ..violation }
}

/// The first keyword that a withheld secret cannot be held against.
fn needing_the_text(node: &Node) -> Option<Violation> {
    let keywords = [
        ("enum", !node.allowed.is_empty()),
        ("pattern", node.pattern.is_some()),
        ("format", node.parts().format.is_some() && !node.is_password()),
        // An empty text is no secret.
        ("minLength", node.min_length.is_some_and(|least| least > 1)),
        ("maxLength", node.max_length.is_some()),
    ];
    let (keyword, _) = keywords.into_iter().find(|(_, is_set)| *is_set)?;
    Some(Violation::not_checked(keyword, format!("is a withheld secret, so it was not checked against `{keyword}`")))
}

fn check_enum(node: &Node, value: &Value) -> Option<Violation> {
    if node.allowed.is_empty() || node.allowed.iter().any(|member| is_member(value, member)) {
        return None;
    }
    let are_listable = node.allowed.iter().all(|member| !member.is_object() && !member.is_array());
    if node.is_password() {
        return Some(Violation::of_keyword("enum", "must be one of the values in `enum`"));
    }
    let listed: Vec<String> = node.allowed.iter().take(MAX_LISTED_MEMBERS).map(Value::to_string).collect();
    let message = match node.allowed.len() - listed.len() {
        _ if !are_listable => "must be one of the values in `enum`".to_owned(),
        0 => format!("must be one of {}", listed.join(", ")),
        more => format!("must be one of {} and {more} more", listed.join(", ")),
    };
    let suggestion = value.as_str().and_then(|word| closest(word, node.allowed.iter().filter_map(Value::as_str)));
    Some(Violation { suggestion: suggestion.map(String::from), ..Violation::of_keyword("enum", message) })
}

/// Go converts the value to the member's type first: a float loses its fraction, and an integer becomes a character.
fn is_member(value: &Value, member: &Value) -> bool {
    match (value, member) {
        (Value::Null, _) => false,
        (Value::Number(number), Value::Number(member)) => match member.as_i64() {
            Some(whole) => number.as_i64().or(number.as_f64().map(|float| float as i64)) == Some(whole),
            None => number.as_f64() == member.as_f64(),
        },
        (Value::Number(number), Value::String(member)) => {
            number.as_u64().is_some_and(|code| member.chars().map(u64::from).eq([code]))
        }
        _ => value == member,
    }
}

fn check_pattern(node: &Node, text: &str) -> Option<Violation> {
    match node.regex()? {
        Ok(regex) if regex.is_match(text) => None,
        Ok(_) => Some(Violation::of_keyword("pattern", format!("must match the pattern {}", node.pattern.as_ref()?))),
        Err(error) => Some(Violation::not_checked("pattern", format!("was not checked against its pattern: {error}"))),
    }
}

fn check_format(node: &Node, text: &str, strictness: Strictness) -> Option<Violation> {
    let format = node.parts().format.filter(|format| !(format.accepts)(text))?;
    if format.depends_on_go_version(text) {
        let message = format!("is {} only to programs built with Go 1.26 or later", format.description);
        return Some(Violation::not_checked("format", message));
    }
    let enforced = if format.is_kubernetes_name() { strictness.kubernetes_names } else { Enforced::Yes };
    enforced.format_violation(format.description)
}

fn check_multiple(node: &Node, number: &Number) -> Option<Violation> {
    let written = node.multiple_of.as_ref()?;
    let factor = written.as_f64()?;
    let is_multiple = match number.as_i64() {
        // Go divides an integer by the whole part of the factor.
        Some(whole) => factor >= 1.0 && whole % factor as i64 == 0,
        None if factor < 1.0 => factor > 0.0 && is_nearly_whole(1.0 / factor * number.as_f64()?),
        None => is_nearly_whole(number.as_f64()? / factor),
    };
    (!is_multiple).then(|| Violation::of_keyword("multipleOf", format!("must be a multiple of {written}")))
}

fn check_range(node: &Node, number: &Number, strictness: Strictness) -> Option<Violation> {
    let float = number.as_f64()?;
    let description = match (node.kind.as_ref()?, node.format.as_deref()) {
        (Type::Integer, Some("int32")) if i32::try_from(float as i64).is_err() => "a 32-bit integer",
        (Type::Integer, _) if float.fract() != 0.0 => "a whole number",
        (Type::Number, Some("float")) if (float as f32).is_infinite() => "a 32-bit float",
        _ => return None,
    };
    strictness.number_formats.format_violation(description)
}

// What is compiled follows from the node's keywords, so it plays no part in copying, comparing or printing a node.

impl Clone for Compiled {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Compiled {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
