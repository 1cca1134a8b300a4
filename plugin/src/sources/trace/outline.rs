//! The rough shape of YAML, by its indentation alone, so that templates and patches inside strings have one too.
//!
//! It decides only which line a report points at, and never a verdict.

use std::ops::Range;

use regex::regex;

pub(super) struct Outline<'a> {
    /// Without blank lines and comments.
    pub lines: Vec<Line<'a>>,
    pub documents: Vec<Document<'a>>,
}

pub(super) struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    pub text: &'a str,
    /// The keys above it, and its own.
    pub keys: Vec<&'a str>,
    /// What follows its key, without quotes.
    pub value: &'a str,
    pub document: usize,
    indent: usize,
}

#[derive(Default)]
pub(super) struct Document<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
    /// The template that Helm says it came from, below the chart.
    pub template: Option<&'a str>,
    pub lines: Range<usize>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut lines, mut documents) = (Vec::new(), Vec::new());
        let mut document = Document::default();
        let mut open: Vec<(usize, &str)> = Vec::new();
        for (text, number) in text.lines().zip(1..) {
            let content = text.trim();
            if text.starts_with("---") {
                let next = Document { lines: lines.len()..lines.len(), ..Document::default() };
                documents.push(std::mem::replace(&mut document, next));
            } else if let Some(source) = text.strip_prefix("# Source: ") {
                document.template = source.split_once('/').map(|(_, below)| below);
            } else if !content.is_empty() && !content.starts_with('#') {
                let (indent, key, value) = split(text);
                // A template's own lines stand anywhere.
                if !content.starts_with("{{") {
                    open.retain(|(above, _)| *above < indent);
                }
                open.extend(key.map(|key| (indent, key)));
                let keys: Vec<_> = open.iter().map(|(_, key)| *key).collect();
                document.note(&keys, value);
                lines.push(Line { number, text, keys, value, document: documents.len(), indent });
                document.lines.end = lines.len();
            }
        }
        documents.push(document);
        Self { lines, documents }
    }

    /// The line of this number, and those that belong to it.
    pub fn block(&self, number: usize) -> &[Line<'a>] {
        let Ok(start) = self.lines.binary_search_by_key(&number, |line| line.number) else { return &[] };
        let head = &self.lines[start];
        let inner =
            self.lines[start + 1..].iter().take_while(|it| it.indent > head.indent && it.document == head.document);
        &self.lines[start..=start + inner.count()]
    }

    pub fn lines_of(&self, document: &Document) -> &[Line<'a>] {
        &self.lines[document.lines.clone()]
    }
}

impl<'a> Document<'a> {
    fn note(&mut self, keys: &[&str], value: &'a str) {
        let in_braces = |key: &str| {
            let mut fields = value.trim_matches(['{', '}']).split(',').filter_map(|field| field.split_once(':'));
            fields.find(|(name, _)| name.trim() == key).map_or("", |(_, value)| unquoted(value))
        };
        match keys {
            ["kind"] => self.kind = value,
            ["metadata", "name"] => self.name = value,
            ["metadata", "namespace"] => self.namespace = value,
            ["metadata"] if value.starts_with('{') => {
                (self.name, self.namespace) = (in_braces("name"), in_braces("namespace"))
            }
            _ => {}
        }
    }
}

/// How deep a line's content starts, past any dashes, and its key and value.
fn split(line: &str) -> (usize, Option<&str>, &str) {
    let indent = regex!(r"^\s*(?:- +)*").find(line).map_or(0, |found| found.end());
    let content = &line[indent..];
    let content = content.split_once(" #").map_or(content, |(content, _)| content);
    match regex!(r#"^["']?([[:word:]./-]+)["']?:(?:\s+|$)(.*)"#).captures(content).map(|found| found.extract()) {
        Some((_, [key, value])) => (indent, Some(key), unquoted(value)),
        None => (indent, None, unquoted(content)),
    }
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\''])
}
