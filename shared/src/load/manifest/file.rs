//! A file's text, and the way from a byte offset to a line and column.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::numbers::Respelt;
use super::outline::Outline;
use super::tokens::offset_in;
use super::yaml::Converted;
use crate::report::{Snippet, Source};

/// Positions are counted from the nearest checkpoint, so a file of one huge line costs no more than any other.
const CHECKPOINT_BYTES: usize = 4096;
/// Longer lines are machine-written, and showing one helps nobody.
const MAX_SNIPPET_BYTES: usize = 240;

#[derive(Debug)]
pub(super) struct File {
    pub name: String,
    /// Offsets count in this text, and lines and columns in the original.
    pub text: String,
    /// In the order of the text.
    pub cuts: Vec<Cut>,
    checkpoints: OnceLock<Vec<Position>>,
}

/// One byte of a file's text that stands for more. See [`super::intake`].
#[derive(Debug)]
pub(super) struct Cut {
    pub at: usize,
    pub text: Arc<str>,
}

fn cuts_in<'a>(cuts: &'a [Cut], range: &Range<usize>) -> &'a [Cut] {
    let from = &cuts[cuts.partition_point(|cut| cut.at < range.start)..];
    &from[..from.partition_point(|cut| cut.at < range.end)]
}

/// What `range` of an abridged text stands for.
pub(super) fn original_parts<'a>(
    bytes: &'a [u8],
    cuts: &'a [Cut],
    range: Range<usize>,
) -> impl Iterator<Item = &'a [u8]> {
    let cuts = cuts_in(cuts, &range);
    let last = &bytes[cuts.last().map_or(range.start, |cut| cut.at + 1)..range.end];
    let mut from = range.start;
    let up_to = move |cut: &'a Cut| [&bytes[std::mem::replace(&mut from, cut.at + 1)..cut.at], cut.text.as_bytes()];
    cuts.iter().flat_map(up_to).chain([last])
}

#[derive(Clone, Copy, Debug)]
struct Position {
    line: usize,
    column: usize,
}

/// JSON text and where it came from.
#[derive(Debug)]
pub(super) struct Document {
    pub file: Arc<File>,
    pub form: Form,
    pub outline: Outline,
}

#[derive(Debug)]
pub(super) enum Form {
    /// The whole file, as it is.
    Json,
    /// One object of a JSON file.
    Respelt(Respelt),
    /// One document of a YAML file.
    Yaml(Converted),
}

impl File {
    pub fn new(name: &str, text: String) -> Self {
        Self::abridged(name, text, Vec::new())
    }

    pub fn abridged(name: &str, text: String, cuts: Vec<Cut>) -> Self {
        Self { name: name.into(), text, cuts, checkpoints: OnceLock::new() }
    }

    pub fn count_cuts(&self, range: &Range<usize>) -> usize {
        cuts_in(&self.cuts, range).len()
    }

    /// A range of the text as it was written. `None` unless it is one of whole characters.
    pub fn original(&self, range: Range<usize>) -> Option<Cow<'_, str>> {
        let text = self.text.get(range.clone())?;
        if self.count_cuts(&range) == 0 {
            return Some(text.into());
        }
        let parts: Vec<_> = original_parts(self.text.as_bytes(), &self.cuts, range).collect();
        String::from_utf8(parts.concat()).ok().map(Cow::from)
    }

    /// The place of a byte offset, without the text there.
    pub fn place(&self, offset: usize) -> Source {
        let bytes = self.text.as_bytes();
        let offset = offset.min(bytes.len());
        let past = |position, range| original_parts(bytes, &self.cuts, range).fold(position, Position::after);
        let checkpoints = self.checkpoints.get_or_init(|| {
            let mut positions = vec![Position { line: 1, column: 1 }];
            for start in (0..bytes.len()).step_by(CHECKPOINT_BYTES) {
                positions.push(past(positions[positions.len() - 1], start..bytes.len().min(start + CHECKPOINT_BYTES)));
            }
            positions
        });
        let nearest = offset / CHECKPOINT_BYTES;
        let Position { line, column } = past(checkpoints[nearest], nearest * CHECKPOINT_BYTES..offset);
        Source { file: self.name.clone(), line, column, snippet: None }
    }

    /// The place of a byte of the scalar at `start`, whose value is `text`. Its line is not quoted: nothing says which
    /// lines of a long text are secret.
    pub fn place_in_scalar(&self, start: usize, text: &str, offset: usize) -> Option<Source> {
        let written = self.text.get(start..)?;
        let is_escaped = written.starts_with('"') && !text.starts_with('"');
        let is_block = written.starts_with(['|', '>']) && !text.trim_start().starts_with(['|', '>']);
        let skipped = if is_block { written.find('\n')? } else { 0 };
        // Indentation and folding change only the space between the other characters.
        let mut source = written.char_indices().skip_while(|(at, _)| *at < skipped).filter(|(_, c)| !c.is_whitespace());
        let mut last = 0;
        for (at, wanted) in text.char_indices().filter(|(_, c)| !c.is_whitespace()) {
            let (mut here, mut found) = source.next()?;
            while found != wanted {
                match found {
                    '\\' if is_escaped => {
                        (here, found) = source.next()?;
                        if matches!(found, 'n' | 't' | 'r') && written[..here].ends_with('\\') {
                            (here, found) = source.next()?;
                        }
                    }
                    '\\' | '"' | '\'' => (here, found) = source.next()?,
                    _ => return None,
                }
            }
            last = here;
            if at >= offset {
                break;
            }
        }
        Some(self.place(start + last))
    }

    /// The place of a span, with the line that it starts on.
    pub fn quote(&self, span: Range<usize>) -> Source {
        Source { snippet: self.snippet(&span), ..self.place(span.start) }
    }

    fn snippet(&self, span: &Range<usize>) -> Option<Snippet> {
        let from = self.text.floor_char_boundary(span.start.saturating_sub(MAX_SNIPPET_BYTES + 1));
        let to = self.text.ceil_char_boundary(span.start + MAX_SNIPPET_BYTES + 1);
        let (before, after) = (self.original(from..span.start)?, self.original(span.start..to)?);
        let (before, after) = (before.rsplit('\n').next()?, after.split(['\n', '\r']).next()?);
        if before.len() + after.len() > MAX_SNIPPET_BYTES {
            return None;
        }
        let marked = self.original(span.start..span.end.min(to))?;
        let length = marked.get(..marked.len().min(after.len()))?.trim_end().chars().count();
        Some(Snippet { text: [before, after].concat(), length })
    }
}

impl Position {
    fn after(self, bytes: &[u8]) -> Self {
        let characters = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        match memchr::memrchr(b'\n', bytes) {
            Some(last) => Self {
                line: self.line + memchr::memchr_iter(b'\n', bytes).count(),
                column: 1 + characters(&bytes[last + 1..]),
            },
            None => Self { line: self.line, column: self.column + characters(bytes) },
        }
    }
}

impl Document {
    pub fn new(file: Arc<File>, form: Form) -> Self {
        Self { file, form, outline: Outline::default() }
    }

    pub fn json(&self) -> &str {
        match &self.form {
            Form::Json => &self.file.text,
            Form::Respelt(respelt) => &respelt.json,
            Form::Yaml(converted) => &converted.json,
        }
    }

    /// Where a slice of [`Self::json`] lies within it.
    pub fn range_of(&self, token: &str) -> Range<usize> {
        let start = offset_in(self.json(), token);
        start..start + token.len()
    }

    /// The bytes of the file that a JSON key or value was read from.
    pub fn span_of(&self, token: &str) -> Range<usize> {
        let range = self.range_of(token);
        match &self.form {
            Form::Json => range,
            Form::Respelt(respelt) => respelt.span_of(range),
            Form::Yaml(converted) => converted.span_at(range.start),
        }
    }

    /// Where a JSON key or value was written, without the text there.
    pub fn place_of(&self, token: &str) -> Source {
        self.file.place(self.span_of(token).start)
    }

    /// Whether YAML's `<<` brought a key in.
    pub fn is_merged(&self, token: &str) -> bool {
        matches!(&self.form, Form::Yaml(converted) if converted.is_merged(self.range_of(token).start))
    }
}
