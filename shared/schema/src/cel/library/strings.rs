//! Functions on strings, regular expressions included. Positions count characters.

use std::borrow::Cow;

use capi_check_go::re2;
use regex::Regex;

use super::{Args, Function, Overload, Role, Since, function, method};
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, Bool, Int, String as Text};
use crate::cel::value::{Fault, NO_OVERLOAD, Outcome, Val};

const OUT_OF_RANGE: Fault = Fault::error("a position is outside its string");
const WORK_TO_COMPILE_PATTERN: usize = 10_000;
const WORK_PER_PATTERN_BYTE: usize = 500;

pub(super) fn declare() -> Vec<Overload> {
    let texts = || Type::list(Text);
    let with_pattern = [
        function("matches", &[Text, Text], Bool, matches),
        method("matches", &[Text, Text], Bool, matches).priced(Price::Match),
        method("find", &[Text, Text], Text, find).priced(Price::Find),
        method("findAll", &[Text, Text], texts(), find_all).priced(Price::Find),
        method("findAll", &[Text, Text, Int], texts(), find_all).priced(Price::Find),
    ];
    let plain = [
        method("contains", &[Text, Text], Bool, |args| test(args, |text, part| text.contains(part)))
            .priced(Price::Contains),
        method("startsWith", &[Text, Text], Bool, |args| test(args, |text, part| text.starts_with(part)))
            .priced(Price::Affix),
        method("endsWith", &[Text, Text], Bool, |args| test(args, |text, part| text.ends_with(part)))
            .priced(Price::Affix),
        method("charAt", &[Text, Int], Text, char_at),
        method("indexOf", &[Text, Text], Int, index_of).priced(Price::Traverse),
        method("indexOf", &[Text, Text, Int], Int, index_of).priced(Price::Traverse).until(Since::CelGo29),
        method("indexOf", &[Text, Text, Int], Int, |args| within_text(args, index_of)).priced(Price::Traverse),
        method("lastIndexOf", &[Text, Text], Int, last_index_of).priced(Price::Traverse),
        method("lastIndexOf", &[Text, Text, Int], Int, last_index_of).priced(Price::Traverse).until(Since::CelGo29),
        method("lastIndexOf", &[Text, Text, Int], Int, |args| within_text(args, last_index_of)).priced(Price::Traverse),
        method("lowerAscii", &[Text], Text, |args| args.new_text(&args.text(0)?.to_ascii_lowercase()))
            .priced(Price::Rewrite),
        method("upperAscii", &[Text], Text, |args| args.new_text(&args.text(0)?.to_ascii_uppercase()))
            .priced(Price::Rewrite),
        method("trim", &[Text], Text, |args| args.new_text(args.text(0)?.trim())).priced(Price::Rewrite),
        method("substring", &[Text, Int], Text, substring).priced(Price::Rewrite),
        method("substring", &[Text, Int, Int], Text, substring).priced(Price::Rewrite),
        method("replace", &[Text, Text, Text], Text, replace).priced(Price::Replace),
        method("replace", &[Text, Text, Text, Int], Text, replace).priced(Price::Replace),
        method("split", &[Text, Text], texts(), split).priced(Price::Split),
        method("split", &[Text, Text, Int], texts(), split).priced(Price::Split),
        method("join", &[texts()], Text, join).priced(Price::Join),
        method("join", &[texts(), Text], Text, join).priced(Price::Join),
        function("strings.quote", &[Text], Text, |args| args.new_text(&quote(args.text(0)?))).priced(Price::Quote),
    ];
    with_pattern.into_iter().map(|overload| overload.in_role(Role::TakesPattern)).chain(plain).collect()
}

fn test(args: &Args, holds: fn(&str, &str) -> bool) -> Outcome {
    Ok(Val::Bool(holds(args.text(0)?, args.text(1)?)))
}

fn pattern<'a>(args: &'a Args) -> Outcome<Cow<'a, Regex>> {
    if let Val::Pattern(compiled) = &args.values[1] {
        return Ok(Cow::Borrowed(&compiled.1));
    }
    let source = args.text(1)?;
    args.meter.work(WORK_TO_COMPILE_PATTERN + source.len() * WORK_PER_PATTERN_BYTE)?;
    re2::compile(source).map(Cow::Owned).or(Err(Fault::error("a string is not a regular expression")))
}

fn matches(args: &Args) -> Outcome {
    Ok(Val::Bool(pattern(args)?.is_match(args.text(0)?)))
}

fn find(args: &Args) -> Outcome {
    args.new_text(pattern(args)?.find(args.text(0)?).map_or("", |found| found.as_str()))
}

fn find_all(args: &Args) -> Outcome {
    let pattern = pattern(args)?;
    args.new_list(pattern.find_iter(args.text(0)?).take(limit(args, 2)).map(|found| args.new_text(found.as_str())))
}

/// A count that is negative or left out means all.
fn limit(args: &Args, index: usize) -> usize {
    args.optional_int(index).and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX)
}

/// The end of the text is a position too.
fn byte_offset(text: &str, position: i64) -> Outcome<usize> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    usize::try_from(position).ok().and_then(|position| offsets.nth(position)).ok_or(OUT_OF_RANGE)
}

fn char_at(args: &Args) -> Outcome {
    let text = args.text(0)?;
    let rest = &text[byte_offset(text, args.int(1)?)?..];
    args.new_text(&rest[..rest.ceil_char_boundary(1)])
}

fn substring(args: &Args) -> Outcome {
    let text = args.text(0)?;
    let end = args.optional_int(2).map_or(Ok(text.len()), |end| byte_offset(text, end))?;
    args.new_text(text.get(byte_offset(text, args.int(1)?)?..end).ok_or(OUT_OF_RANGE)?)
}

fn index_of(args: &Args) -> Outcome {
    let from = args.optional_int(2).unwrap_or(0);
    search(args, from, |text, part, start| Some(start + text[start..].find(part)?))
}

fn last_index_of(args: &Args) -> Outcome {
    let (text, part) = (args.text(0)?, args.text(1)?);
    let last_start = if part.is_empty() { text.len() } else { text.len().saturating_sub(1) };
    let from = args.optional_int(2).unwrap_or(text[..text.floor_char_boundary(last_start)].chars().count() as i64);
    search(args, from, |text, part, start| text[..text.floor_char_boundary(start + part.len())].rfind(part))
}

/// Keeps an empty text from being found at an offset outside the text that is searched.
fn within_text(args: &Args, search: Function) -> Outcome {
    let from = args.int(2)?;
    if from < 0 {
        return Err(OUT_OF_RANGE);
    }
    if args.text(1)?.is_empty() {
        return Ok(Val::Int(from.min(args.text(0)?.chars().count() as i64)));
    }
    search(args)
}

/// `find` takes and gives byte offsets.
fn search(args: &Args, from: i64, find: fn(&str, &str, usize) -> Option<usize>) -> Outcome {
    let (text, part) = (args.text(0)?, args.text(1)?);
    if part.is_empty() {
        return Ok(Val::Int(from));
    }
    if from < 0 {
        return Err(OUT_OF_RANGE);
    }
    let start = byte_offset(text, from).ok().filter(|start| *start < text.len());
    let found = start.and_then(|start| find(text, part, start));
    Ok(Val::Int(found.map_or(-1, |offset| text[..offset].chars().count() as i64)))
}

fn replace(args: &Args) -> Outcome {
    let (text, old, new) = (args.text(0)?, args.text(1)?, args.text(2)?);
    let count = text.matches(old).take(limit(args, 3)).count();
    args.meter.allocate_bytes(count.saturating_mul(new.len()))?;
    args.new_text(&text.replacen(old, new, count))
}

fn split(args: &Args) -> Outcome {
    let (text, separator, limit) = (args.text(0)?, args.text(1)?, limit(args, 2));
    if !separator.is_empty() {
        return args.new_list(text.splitn(limit, separator).map(|part| args.new_text(part)));
    }
    let parts = text.char_indices().take(limit).enumerate().map(|(index, (start, character))| {
        let is_last = index + 1 == limit;
        args.new_text(if is_last { &text[start..] } else { &text[start..start + character.len_utf8()] })
    });
    args.new_list(parts)
}

fn join(args: &Args) -> Outcome {
    let parts = args.items(0)?.iter().map(|item| match item {
        Val::String(part) => Ok(&**part),
        _ => Err(NO_OVERLOAD),
    });
    args.new_text(&parts.collect::<Outcome<Vec<_>>>()?.join(args.text(1).unwrap_or_default()))
}

pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '\\' | '"' => quoted.extend(['\\', character]),
            _ if let Some(letter) = capi_check_go::control_letter(character) => quoted.extend(['\\', letter]),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
