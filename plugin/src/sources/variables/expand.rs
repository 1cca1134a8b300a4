//! The `${NAME}` syntax that clusterctl and Flux share.

use regex::regex;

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
    // clusterctl takes spaces around a bare name.
    let parts = regex!(r"^(?: *([[:word:]]+) *|([[:word:]]+)(:=|:-|=|\^\^|,,|//|/#|/%|/)(.*))$").captures(expression);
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
        ("^^", _) if argument.is_empty() => Ok(value.to_uppercase()),
        (",,", _) if argument.is_empty() => Ok(value.to_lowercase()),
        ("/", Some((old, new))) => Ok(value.replacen(old, new, 1)),
        ("//", Some((old, new))) => Ok(value.replace(old, new)),
        ("/#", Some((old, new))) => Ok(value.strip_prefix(old).map_or(value.into(), |rest| format!("{new}{rest}"))),
        ("/%", Some((old, new))) => Ok(value.strip_suffix(old).map_or(value.into(), |rest| format!("{rest}{new}"))),
        _ => Err(Fault::Unsupported),
    }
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
