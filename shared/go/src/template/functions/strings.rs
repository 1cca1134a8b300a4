//! Sprig's plain string functions. Positions and lengths count bytes.

use std::collections::HashSet;

use super::Parameter::{Any, Int, Text};
use super::{Call, Function, fixed, variadic};
use crate::template::error::{Fault, Outcome};
use crate::template::format;
use crate::template::limits::{check_list, check_text};
use crate::template::unicode::substring;
use crate::template::value::{Dict, Element, List, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("toString", &[Any], |call| Ok(call.plain(call.any(0))?.into())),
    variadic("cat", &[], Any, |call| each_present(call, |text| text)),
    variadic("quote", &[], Any, |call| each_present(call, |text| format::quote(&text))),
    variadic("squote", &[], Any, |call| each_present(call, |text| format!("'{text}'"))),
    fixed("contains", &[Text, Text], |call| Ok(call.text(1)?.contains(call.text(0)?).into())),
    fixed("hasPrefix", &[Text, Text], |call| Ok(call.text(1)?.starts_with(call.text(0)?).into())),
    fixed("hasSuffix", &[Text, Text], |call| Ok(call.text(1)?.ends_with(call.text(0)?).into())),
    fixed("trim", &[Text], |call| Ok(call.text(0)?.trim().into())),
    fixed("trimAll trimall", &[Text, Text], |call| {
        let unwanted: HashSet<char> = call.text(0)?.chars().collect();
        Ok(call.text(1)?.trim_matches(|character| unwanted.contains(&character)).into())
    }),
    fixed("trimPrefix", &[Text, Text], |call| {
        Ok(call.text(1)?.strip_prefix(call.text(0)?).unwrap_or(call.text(1)?).into())
    }),
    fixed("trimSuffix", &[Text, Text], |call| {
        Ok(call.text(1)?.strip_suffix(call.text(0)?).unwrap_or(call.text(1)?).into())
    }),
    fixed("trunc", &[Int, Text], truncate),
    fixed("substr", &[Int, Int, Text], part),
    fixed("abbrev", &[Int, Text], |call| Ok(abbreviate(call.text(1)?, 0, call.int(0)?)?.into())),
    fixed("abbrevboth", &[Int, Int, Text], |call| Ok(abbreviate(call.text(2)?, call.int(0)?, call.int(1)?)?.into())),
    fixed("repeat", &[Int, Text], |call| Ok(repeat(call.text(1)?, call.int(0)?)?.into())),
    fixed("replace", &[Text, Text, Text], |call| Ok(replace(call.text(2)?, call.text(0)?, call.text(1)?)?.into())),
    fixed("indent", &[Int, Text], |call| Ok(indent(call)?.into())),
    fixed("nindent", &[Int, Text], |call| Ok(format!("\n{}", indent(call)?).into())),
    fixed("plural", &[Text, Text, Int], |call| Ok(call.any(usize::from(call.int(2)? != 1)).clone())),
    fixed("splitList", &[Text, Text], |call| {
        Ok(List::new(Element::Text, split(call.text(1)?, call.text(0)?, -1)?).into())
    }),
    fixed("split", &[Text, Text], |call| Ok(numbered(split(call.text(1)?, call.text(0)?, -1)?))),
    fixed("splitn", &[Text, Int, Text], |call| Ok(numbered(split(call.text(2)?, call.text(0)?, call.int(1)?)?))),
];

/// Joins the arguments that are not nil, with spaces.
fn each_present(call: &Call, decorate: fn(String) -> String) -> Outcome<Value> {
    let present = call.arguments.iter().filter(|value| !value.is_nil());
    Ok(present.map(|value| call.plain(value).map(decorate)).collect::<Outcome<Vec<_>>>()?.join(" ").into())
}

/// A negative count keeps the end.
fn truncate(call: &Call) -> Outcome<Value> {
    let (count, text) = (call.int(0)?, call.text(1)?);
    let length = text.len() as i64;
    let (start, end) = if count < 0 { ((length + count).max(0), length) } else { (0, count.min(length)) };
    Ok(substring(text, start, end)?.into())
}

/// Only one of the two bounds is ever forgiven.
fn part(call: &Call) -> Outcome<Value> {
    let (start, end, text) = (call.int(0)?, call.int(1)?, call.text(2)?);
    let length = text.len() as i64;
    let end = if start >= 0 && !(0..=length).contains(&end) { length } else { end };
    Ok(substring(text, start.max(0), end)?.into())
}

/// At most `width` bytes from around `offset`, with dots for what is cut.
fn abbreviate(text: &str, offset: i64, width: i64) -> Outcome<String> {
    let length = text.len() as i64;
    if length <= width || width < if offset > 0 { 7 } else { 4 } {
        return Ok(text.to_owned());
    }
    let room = width - 3;
    let offset = if length.wrapping_sub(offset) < room { length - room } else { offset };
    Ok(match offset {
        ..=4 => format!("{}...", substring(text, 0, room)?),
        start if start + room < length => format!("...{}...", substring(text, start, start + room - 3)?),
        start => format!("...{}", substring(text, start, length)?),
    })
}

fn repeat(text: &str, count: i64) -> Outcome<String> {
    let count = usize::try_from(count).map_err(|_| Fault::execution("the count is negative"))?;
    check_text(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn replace(text: &str, old: &str, new: &str) -> Outcome<String> {
    check_text(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new))
}

fn indent(call: &Call) -> Outcome<String> {
    let padding = repeat(" ", call.int(0)?)?;
    let indented = replace(call.text(1)?, "\n", &format!("\n{padding}"))?;
    Ok(padding + &indented)
}

/// At most `count` pieces, unless that is negative. An empty separator splits between characters.
fn split(text: &str, separator: &str, count: i64) -> Outcome<Vec<Value>> {
    let most = usize::try_from(count).unwrap_or(usize::MAX);
    let pieces: Box<dyn Iterator<Item = &str>> = if separator.is_empty() {
        Box::new(text.splitn(most.saturating_add(1), "").skip(1).filter(|piece| !piece.is_empty()))
    } else {
        Box::new(text.splitn(most, separator))
    };
    pieces.enumerate().map(|(index, piece)| check_list(index + 1).map(|()| piece.into())).collect()
}

fn numbered(pieces: Vec<Value>) -> Value {
    let entries = pieces.into_iter().enumerate().map(|(index, piece)| (format!("_{index}").into(), piece));
    Dict::new(Element::Text, entries.collect()).into()
}
