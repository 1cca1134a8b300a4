//! Go's own functions, other than the comparisons.

use super::Parameter::{Any, Text};
use super::{Body, Call, Function, fixed, url, variadic};
use crate::template::error::{Fault, Outcome};
use crate::template::format;
use crate::template::unicode::{is_printable, substring};
use crate::template::value::{Element, IntegerType, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function { names: "and", required: &[Any], repeated: Some(Any), body: Body::StopAt(false) },
    Function { names: "or", required: &[Any], repeated: Some(Any), body: Body::StopAt(true) },
    fixed("not", &[Any], |call| Ok((!call.any(0).is_true()).into())),
    fixed("len", &[Any], length),
    variadic("index", &[Any], Any, index),
    variadic("slice", &[Any], Any, slice),
    variadic("call", &[Any], Any, |_| Err(Fault::execution("the first argument is not a function"))),
    variadic("print", &[], Any, |call| Ok(format::print(call.arguments, call.budget)?.into())),
    variadic("printf", &[Text], Any, |call| {
        Ok(format::printf(call.text(0)?, &call.arguments[1..], call.budget)?.into())
    }),
    variadic("println", &[], Any, println),
    variadic("html", &[], Any, html),
    variadic("js", &[], Any, javascript),
    variadic("urlquery", &[], Any, |call| Ok(url::escape_query(&unescaped(call)?).into())),
];

fn length(call: &Call) -> Outcome<Value> {
    let length = match call.any(0) {
        Value::Text(text) => text.len(),
        Value::List(list) => list.len(),
        Value::Dict(dict) => dict.len(),
        other => return Err(Fault::execution(format!("a value of type {} has no length", other.type_name()))),
    };
    Ok(Value::int(length as i64))
}

fn index(call: &Call) -> Outcome<Value> {
    let mut value = call.any(0).clone();
    if value.is_nil() {
        return Err(Fault::execution("the first argument is missing or null"));
    }
    for argument in 1..call.arguments.len() {
        let position = || Ok(usize::try_from(call.int(argument)?).unwrap_or(usize::MAX));
        value = match &value {
            Value::List(list) => list.get(position()?)?,
            Value::Dict(dict) => {
                let absent = || if dict.element == Element::Text { "".into() } else { Value::Nil };
                dict.get(call.text(argument)?).unwrap_or_else(absent)
            }
            Value::Text(text) => match text.as_bytes().get(position()?) {
                Some(&byte) => Value::Integer(byte.into(), IntegerType::Uint8),
                None => return Err(Fault::execution("the index is outside the string")),
            },
            other => return Err(Fault::execution(format!("cannot index a value of type {}", other.type_name()))),
        };
    }
    Ok(value)
}

fn slice(call: &Call) -> Outcome<Value> {
    let bounds = (1..call.arguments.len()).map(|index| call.int(index)).collect::<Outcome<Vec<_>>>()?;
    let start = bounds.first().copied().unwrap_or(0);
    let end = |length: usize| bounds.get(1).copied().unwrap_or(length as i64);
    match (call.any(0), bounds.as_slice()) {
        (Value::Text(text), [] | [_] | [_, _]) => Ok(substring(text, start, end(text.len()))?.into()),
        (Value::List(list), [] | [_] | [_, _]) => Ok(list.slice(start, end(list.len()))?.into()),
        (Value::List(list), &[_, end, capacity]) => {
            list.slice(end, capacity)?;
            Ok(list.slice(start, end)?.into())
        }
        _ => Err(Fault::execution("takes a string and up to two indexes, or a list and up to three")),
    }
}

fn println(call: &Call) -> Outcome<Value> {
    let words = call.arguments.iter().map(|value| call.plain(value)).collect::<Outcome<Vec<_>>>()?;
    Ok((words.join(" ") + "\n").into())
}

/// The text that an escaping function works on.
fn unescaped(call: &Call) -> Outcome<String> {
    let values: Vec<Value> = call.arguments.iter().cloned().map(format::printable).collect();
    format::print(&values, call.budget)
}

fn html(call: &Call) -> Outcome<Value> {
    let mut out = String::new();
    for character in unescaped(call)?.chars() {
        match character {
            '\0' => out.push(char::REPLACEMENT_CHARACTER),
            '"' => out.push_str("&#34;"),
            '\'' => out.push_str("&#39;"),
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            _ => out.push(character),
        }
    }
    Ok(out.into())
}

fn javascript(call: &Call) -> Outcome<Value> {
    let mut out = String::new();
    for character in unescaped(call)?.chars() {
        match character {
            '\\' | '\'' | '"' => out.extend(['\\', character]),
            _ if character == '\x7f' || (is_printable(character) && !"<>&=".contains(character)) => out.push(character),
            _ => out.push_str(&format!("\\u{:04X}", u32::from(character))),
        }
    }
    Ok(out.into())
}
