//! Sprig's regular expressions.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use regex::{Captures, Regex};

use super::Parameter::{Int, Text};
use super::{Call, Function, fixed};
use crate::re2::{self, Refusal};
use crate::template::error::{Fault, Outcome};
use crate::template::limits::{check_list, check_text};
use crate::template::unicode::is_word;
use crate::template::value::{Element, List, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("regexMatch", &[Text, Text], |call| {
        let text = call.text(1)?;
        Ok(pattern(call)?.is_some_and(|pattern| pattern.is_match(text)).into())
    }),
    fixed("mustRegexMatch", &[Text, Text], |call| Ok(valid_pattern(call)?.is_match(call.text(1)?).into())),
    fixed("regexFind mustRegexFind", &[Text, Text], |call| {
        Ok(valid_pattern(call)?.find(call.text(1)?).map_or("", |found| found.as_str()).into())
    }),
    fixed("regexFindAll mustRegexFindAll", &[Text, Text, Int], find_all),
    fixed("regexSplit mustRegexSplit", &[Text, Text, Int], split),
    fixed("regexReplaceAll mustRegexReplaceAll", &[Text, Text, Text], |call| replace(call, expand)),
    fixed("regexReplaceAllLiteral mustRegexReplaceAllLiteral", &[Text, Text, Text], |call| {
        replace(call, |out, replacement, _| append(out, replacement))
    }),
    fixed("regexQuoteMeta", &[Text], quote),
];

/// The steps that an execution pays for each distinct pattern, cached or not, so that its outcome never varies.
const COMPILE_STEPS: usize = 10_000;
const CACHED_PATTERNS: usize = 64;

/// A pattern, or why there is none. The reason may quote the pattern, which may be data, so it is never shown.
pub(super) type Compiled = Result<Arc<Regex>, Refusal>;

/// A template's compiled patterns, shared by its executions.
#[derive(Debug, Default)]
pub struct PatternCache(RwLock<HashMap<String, Compiled>>);

impl PatternCache {
    fn get(&self, source: &str) -> Compiled {
        if let Some(known) = self.0.read().get(source) {
            return known.clone();
        }
        let compiled = re2::compile(source).map(Arc::new);
        let mut cache = self.0.write();
        if cache.len() < CACHED_PATTERNS {
            cache.insert(source.to_owned(), compiled.clone());
        }
        compiled
    }
}

/// `None` when Go would refuse the pattern.
fn pattern(call: &Call) -> Outcome<Option<Arc<Regex>>> {
    let source = call.text(0)?;
    call.budget.bytes(source.len().saturating_mul(call.text(1)?.len()) / 8)?;
    let mut paid = call.context.patterns.borrow_mut();
    if !paid.contains_key(source) {
        call.budget.steps(COMPILE_STEPS + source.len())?;
        paid.insert(source.to_owned(), call.context.template.patterns.get(source));
    }
    match &paid[source] {
        Ok(pattern) => Ok(Some(Arc::clone(pattern))),
        Err(Refusal::Limit(_)) => Err(Fault::limit("the regular expression is too large or too deeply nested")),
        Err(Refusal::Invalid(_)) => Ok(None),
    }
}

fn valid_pattern(call: &Call) -> Outcome<Arc<Regex>> {
    pattern(call)?.ok_or_else(|| Fault::execution("the regular expression is not valid"))
}

/// A negative count means no limit.
fn count(call: &Call) -> Outcome<usize> {
    Ok(call.int(2)?.try_into().unwrap_or(usize::MAX))
}

fn find_all(call: &Call) -> Outcome<Value> {
    let pattern = valid_pattern(call)?;
    let found =
        List::collect(Element::Text, pattern.find_iter(call.text(1)?).take(count(call)?).map(|found| found.as_str()))?;
    Ok(if found.len() == 0 { List::nil(Element::Text) } else { found }.into())
}

/// Go gives no empty piece for an empty match at either end.
fn split(call: &Call) -> Outcome<Value> {
    let (pattern, text, most) = (valid_pattern(call)?, call.text(1)?, count(call)?);
    if most == 0 {
        return Ok(List::nil(Element::Text).into());
    }
    if text.is_empty() && !call.text(0)?.is_empty() {
        return Ok(List::new(Element::Text, vec!["".into()]).into());
    }
    let mut pieces = Vec::new();
    let mut last = 0..0;
    for found in pattern.find_iter(text).filter(|found| found.end() > 0).take(most - 1) {
        pieces.push(text[last.end..found.start()].into());
        check_list(pieces.len())?;
        last = found.range();
    }
    if last.start != text.len() {
        pieces.push(text[last.end..].into());
    }
    Ok(List::new(Element::Text, pieces).into())
}

fn append(out: &mut String, text: &str) -> Outcome<()> {
    out.push_str(text);
    check_text(out.len())
}

fn replace(call: &Call, write: fn(&mut String, &str, &Captures) -> Outcome<()>) -> Outcome<Value> {
    let (text, replacement) = (call.text(1)?, call.text(2)?);
    let mut out = String::new();
    let mut copied = 0;
    for captures in valid_pattern(call)?.captures_iter(text) {
        call.budget.steps(1)?;
        call.budget.bytes(replacement.len())?;
        out.push_str(&text[copied..captures.get_match().start()]);
        write(&mut out, replacement, &captures)?;
        copied = captures.get_match().end();
    }
    Ok((out + &text[copied..]).into())
}

/// Fills in `$1`, `$name`, `${name}` and `$$`. A malformed reference stays as it is.
fn expand(out: &mut String, mut replacement: &str, captures: &Captures) -> Outcome<()> {
    while let Some((text, after)) = replacement.split_once('$') {
        out.push_str(text);
        let (inserted, rest) = match reference(after) {
            Some((name, rest)) => (group(captures, name), rest),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        append(out, inserted)?;
        replacement = rest;
    }
    append(out, replacement)
}

/// The name that follows a `$`, and the text after it.
fn reference(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('{').unwrap_or(text);
    let (name, rest) = inside.split_at(inside.find(|character| !is_word(character)).unwrap_or(inside.len()));
    let rest = if text.starts_with('{') { rest.strip_prefix('}')? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}

fn group<'t>(captures: &Captures<'t>, name: &str) -> &'t str {
    let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
    number.map_or_else(|| captures.name(name), |number| captures.get(number)).map_or("", |found| found.as_str())
}

fn quote(call: &Call) -> Outcome<Value> {
    let mut out = String::new();
    for character in call.text(0)?.chars() {
        if r"\.+*?()|[]{}^$".contains(character) {
            out.push('\\');
        }
        out.push(character);
    }
    Ok(out.into())
}
