//! YAML to JSON text by kubectl's rules: YAML 1.1 as Go's library reads it, with anchors and merge keys.
//!
//! Other parsers, libyaml among them, differ from that library on tabs, escapes, and `?` and `:` in brackets.

mod lexer;
mod parser;
mod scalar;
mod source;
mod strings;
pub(crate) mod syntax;
mod tags;
#[cfg(test)]
mod tests;
mod writer;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

pub(crate) use parser::syntax_of;

/// Aliases may add this much text to a file, or as much again as the file holds if that is more.
const ALIAS_BYTES: usize = 16 << 20;

/// One document as JSON text, with the way back to the YAML.
#[derive(Debug, Default)]
pub(super) struct Converted {
    pub json: String,
    /// One for each key and value, in order.
    marks: Vec<Mark>,
    /// Where the document starts in its file.
    base: usize,
}

/// Whose way of reading applies.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    /// A document of a file.
    Kubectl,
    /// Text that is parsed whole, such as a template's output.
    Controller,
}

/// Offsets fit 32 bits because files are limited in size.
#[derive(Clone, Copy, Debug)]
struct Mark {
    json: u32,
    start: u32,
    /// Cut short for a long node: a snippet shows one line of it.
    length: u16,
    /// Whether `<<` brought it here.
    is_merged: bool,
}

#[derive(Debug)]
pub(super) struct YamlError {
    pub message: String,
    pub offset: usize,
    pub is_limit: bool,
}

/// The bytes that the aliases of one file may still expand to.
pub(super) struct AliasBudget(AtomicUsize);

impl AliasBudget {
    pub fn for_text(text: &str) -> Self {
        Self(AtomicUsize::new(ALIAS_BYTES.max(text.len())))
    }

    fn spend(&self, bytes: usize) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }
}

impl Mark {
    fn new(json: u32, span: &Range<usize>) -> Self {
        Self { json, start: span.start as u32, length: span.len().try_into().unwrap_or(u16::MAX), is_merged: false }
    }
}

impl Converted {
    /// The YAML behind the JSON token at this offset.
    pub fn span_at(&self, json_offset: usize) -> Range<usize> {
        let Some(mark) = self.mark_at(json_offset) else { return 0..0 };
        let start = self.base + mark.start as usize;
        start..start + usize::from(mark.length)
    }

    /// Whether `<<` brought in the JSON token at this offset.
    pub fn is_merged(&self, json_offset: usize) -> bool {
        self.mark_at(json_offset).is_some_and(|mark| mark.is_merged)
    }

    fn mark_at(&self, json_offset: usize) -> Option<&Mark> {
        self.marks[..self.marks.partition_point(|mark| mark.json as usize <= json_offset)].last()
    }
}

impl YamlError {
    fn broken(offset: usize, cause: impl AsRef<str>) -> Self {
        Self { message: format!("broken YAML: {}", cause.as_ref()), offset, is_limit: false }
    }

    fn limit(offset: usize, message: impl Into<String>) -> Self {
        Self { message: message.into(), offset, is_limit: true }
    }
}

/// Splits at `---` lines before parsing, as kubectl does, so that one broken document leaves the others readable.
pub(crate) fn documents(text: &str) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    starts.extend(memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|newline| newline + 1));
    starts.push(text.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Converts one of the [`documents`] of a file.
pub(super) fn convert(text: &str, range: Range<usize>, budget: &AliasBudget) -> Result<Converted, YamlError> {
    let mut base = range.start;
    if let Some(line) = text[range.clone()].split_inclusive('\n').next().filter(|line| line.starts_with("---")) {
        let after_marker = line["---".len()..].trim();
        if !after_marker.is_empty() && !after_marker.starts_with('#') {
            return Err(YamlError::broken(base, "kubectl allows only a comment on a `---` line"));
        }
        // kubectl drops the line, unless it is the file's first.
        if base > 0 {
            base += line.len();
        }
    }
    // kubectl ends every line of a file with a newline, the last one too.
    let mut document = Cow::from(&text[base..range.end]);
    if !document.ends_with('\n') {
        document += "\n";
    }
    match parser::parse(&document, Reader::Kubectl, budget) {
        Ok(converted) => Ok(Converted { base, ..converted }),
        Err(error) => Err(YamlError { offset: base + error.offset, ..error }),
    }
}

/// Reads YAML that a controller parses whole, such as a template's output. Only the first document counts.
pub fn parse_value(text: &str) -> Result<Value, String> {
    let converted = parser::parse(text, Reader::Controller, &AliasBudget::for_text(text)).map_err(|error| {
        let line = 1 + text.bytes().take(error.offset).filter(|&byte| byte == b'\n').count();
        format!("{} (line {line})", error.message)
    })?;
    capi_check_go::budget::parse_json(&converted.json).map_err(|error| error.to_string())
}
