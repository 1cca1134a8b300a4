//! The `${NAME}` syntax that clusterctl and Flux share.

use capi_check::sops;
use regex::{Regex, regex};

/// Defaults may nest, though nobody goes this deep.
const MAX_DEPTH: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Unset(String),
    Unsupported,
}

/// What is known of a variable.
pub(super) enum Lookup<'a> {
    Value(&'a str),
    Unset,
    /// It may be set where we cannot see, so its default says nothing.
    Unknown,
}

/// Expands one line. An expression with a fault stays as it is written, and the first fault is returned too.
pub(super) fn line<'a>(text: &str, look_up: &mut dyn FnMut(&str) -> Lookup<'a>) -> (String, Option<Fault>) {
    expand(text, look_up, 0)
}

fn expand<'a>(mut text: &str, look_up: &mut dyn FnMut(&str) -> Lookup<'a>, depth: usize) -> (String, Option<Fault>) {
    let (mut expanded, mut first_fault) = (String::new(), None);
    while let Some(start) = text.find('$') {
        expanded += &text[..start];
        text = &text[start..];
        let length = if !text.starts_with("${") {
            expanded.push('$');
            if depth == 0 && text.starts_with("$$") { 2 } else { 1 }
        } else if let Some(end) = closing_brace(text).filter(|_| depth < MAX_DEPTH) {
            match evaluate(&text[2..end], look_up, depth) {
                Ok(value) => expanded += &value,
                Err(fault) => {
                    expanded += &text[..=end];
                    first_fault.get_or_insert(fault);
                }
            }
            end + 1
        } else {
            first_fault.get_or_insert(Fault::Unsupported);
            break;
        };
        text = &text[length..];
    }
    (expanded + text, first_fault)
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 0;
    let last = regex!(r"\$\{|\}").find_iter(text).find(|brace| {
        open += if brace.as_str() == "}" { -1 } else { 1 };
        open == 0
    });
    last.map(|brace| brace.start())
}

fn evaluate<'a>(expression: &str, look_up: &mut dyn FnMut(&str) -> Lookup<'a>, depth: usize) -> Result<String, Fault> {
    if let Some(name) = expression.strip_prefix('#').filter(|name| regex!(r"^[[:word:]]+$").is_match(name)) {
        return match look_up(name) {
            Lookup::Value(value) if sops::is_one_value(value) => Ok(sops::stand_in(&format!("{value}{expression}"))),
            Lookup::Value(value) => Ok(value.len().to_string()),
            Lookup::Unset | Lookup::Unknown => Err(Fault::Unset(name.into())),
        };
    }
    // clusterctl takes spaces around a bare name.
    let parts = regex!(r"^(?: *([[:word:]]+) *|([[:word:]]+)(:=|:-|=|:|\^\^?|,,?|##?|%%?|//|/#|/%|/)(.*))$")
        .captures(expression);
    let parts = parts.ok_or(Fault::Unsupported)?;
    let [bare, name, operator, argument] = [1, 2, 3, 4].map(|group| parts.get(group).map_or("", |it| it.as_str()));
    let name = if bare.is_empty() { name } else { bare };
    let value = match (look_up(name), operator) {
        (Lookup::Unset | Lookup::Value(""), ":=" | ":-" | "=") => {
            let (default, fault) = expand(argument, look_up, depth + 1);
            return fault.map_or(Ok(default), Err);
        }
        (Lookup::Value(value), _) => value,
        (Lookup::Unset | Lookup::Unknown, _) => return Err(Fault::Unset(name.into())),
    };
    let is_literal = |(old, new): &(&str, &str)| ![old, new].iter().any(|text| text.contains(['$', '\\']));
    match (operator, argument.split_once('/').filter(is_literal)) {
        ("" | ":=" | ":-" | "=", _) => Ok(value.into()),
        // Cutting a stand-in to size could hide that it changes.
        _ if sops::is_one_value(value) => Ok(sops::stand_in(&format!("{value}{expression}"))),
        (":", _) => substring(value, argument).map(String::from).ok_or(Fault::Unsupported),
        ("#" | "##" | "%" | "%%", _) => trimmed(value, operator, argument).map(String::from).ok_or(Fault::Unsupported),
        ("^" | ",", _) if argument.is_empty() => {
            let (first, rest) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
            Ok(if operator == "^" { first.to_uppercase() } else { first.to_lowercase() } + rest)
        }
        ("^^", _) if argument.is_empty() => Ok(value.to_uppercase()),
        (",,", _) if argument.is_empty() => Ok(value.to_lowercase()),
        ("/", Some((old, new))) => Ok(value.replacen(old, new, 1)),
        ("//", Some((old, new))) => Ok(value.replace(old, new)),
        ("/#", Some((old, new))) => Ok(value.strip_prefix(old).map_or(value.into(), |rest| format!("{new}{rest}"))),
        ("/%", Some((old, new))) => Ok(value.strip_suffix(old).map_or(value.into(), |rest| format!("{rest}{new}"))),
        _ => Err(Fault::Unsupported),
    }
}

/// `range` is `START` or `START:LENGTH`, in bytes.
fn substring<'v>(value: &'v str, range: &str) -> Option<&'v str> {
    let (start, length) = range.split_once(':').map_or((range, None), |(start, length)| (start, Some(length)));
    let rest = value.get(start.parse::<usize>().ok()?.min(value.len())..)?;
    length.map_or(Some(rest), |length| rest.get(..length.parse::<usize>().ok()?.min(rest.len())))
}

/// Without the shortest or longest start or end that fits a pattern. What is empty never fits.
fn trimmed<'v>(value: &'v str, operator: &str, pattern: &str) -> Option<&'v str> {
    if pattern.contains(['$', '\\', '[']) {
        return None;
    }
    let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    let pattern = Regex::new(&format!("(?s)^{pattern}$")).ok()?;
    let cuts = value.char_indices().map(|(at, _)| at).chain([value.len()]).map(|at| value.split_at(at));
    let cuts = cuts.map(|(start, end)| if operator.starts_with('#') { (start, end) } else { (end, start) });
    let rests = cuts.filter(|(cut, _)| !cut.is_empty() && pattern.is_match(cut)).map(|(_, rest)| rest);
    let is_longest = operator.len() == 2;
    Some(if is_longest { rests.min_by_key(|it| it.len()) } else { rests.max_by_key(|it| it.len()) }.unwrap_or(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_expanded_stays_and_is_named() {
        let unset = |name: &str| Some(Fault::Unset(name.into()));
        let cases = [
            ("${A} ${U} ${A}", "a ${U} a", unset("U")),
            ("${HIDDEN:=d}", "${HIDDEN:=d}", unset("HIDDEN")),
            ("${U:=${V}}", "${U:=${V}}", unset("V")),
            ("${A} ${A", "a ${A", Some(Fault::Unsupported)),
            ("${A[0]} é$", "${A[0]} é$", Some(Fault::Unsupported)),
            ("${ A }", "a", None),
        ];
        let mut look_up = |name: &str| match name {
            "A" => Lookup::Value("a"),
            "HIDDEN" => Lookup::Unknown,
            _ => Lookup::Unset,
        };
        for (text, expanded, fault) in cases {
            assert_eq!(line(text, &mut look_up), (expanded.into(), fault));
        }
        assert_eq!(line(&("${U:=".repeat(999) + &"}".repeat(999)), &mut look_up).1, Some(Fault::Unsupported));
    }
}
