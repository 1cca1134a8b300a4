//! Directives, and the full names of tags.

use std::collections::HashMap;

use super::lexer::is_name_byte;

const STANDARD: &str = "tag:yaml.org,2002:";

/// The tags that change what a scalar means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tag {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Binary,
    Merge,
    /// `!!str`, and any that is not known.
    Text,
}

#[derive(Default)]
pub(super) struct Directives<'a> {
    has_version: bool,
    prefixes: HashMap<&'a str, &'a str>,
}

impl<'a> Directives<'a> {
    /// False for a line that is no directive of YAML 1.1, or that repeats one.
    pub fn add(&mut self, line: &'a str) -> bool {
        let words: Vec<_> = line.split('#').next().unwrap_or_default().split_ascii_whitespace().take(4).collect();
        match words[..] {
            ["%YAML", "1.1"] => !std::mem::replace(&mut self.has_version, true),
            ["%TAG", handle, prefix] => split(handle) == (handle, "") && self.prefixes.insert(handle, prefix).is_none(),
            _ => false,
        }
    }

    /// `None` for a tag that is malformed, or whose handle was not declared.
    pub fn resolve(&self, written: &str) -> Option<Tag> {
        let (prefix, suffix) = match (written.strip_prefix("!<"), split(written)) {
            (Some(verbatim), _) => ("", verbatim.trim_end_matches('>')),
            (None, ("!", "")) => return Some(Tag::Text),
            (None, (_, "")) => return None,
            (None, (handle, suffix)) => match (self.prefixes.get(handle), handle) {
                (Some(prefix), _) => (*prefix, suffix),
                (None, "!") => (handle, suffix),
                (None, "!!") => (STANDARD, suffix),
                (None, _) => return None,
            },
        };
        if !capi_check_go::url::has_whole_escapes(suffix) {
            return None;
        }
        Some(match STANDARD.strip_prefix(prefix).and_then(|rest| suffix.strip_prefix(rest)) {
            Some("null") => Tag::Null,
            Some("bool") => Tag::Bool,
            Some("int") => Tag::Int,
            Some("float") => Tag::Float,
            Some("timestamp") => Tag::Timestamp,
            Some("binary") => Tag::Binary,
            Some("merge") => Tag::Merge,
            _ => Tag::Text,
        })
    }
}

/// Parts the handle, which is `!`, `!!` or `!name!`, from the rest.
fn split(tag: &str) -> (&str, &str) {
    let name = tag.bytes().skip(1).take_while(|&byte| is_name_byte(byte)).count();
    match tag.as_bytes() {
        [b'!', rest @ ..] => tag.split_at(if rest.get(name) == Some(&b'!') { name + 2 } else { 1 }),
        _ => ("", tag),
    }
}
