//! Writes parser events straight out as JSON text.
//!
//! A repeated key is written twice and readers take the last. That is kubectl's rule, and it makes a merge key a
//! plain splice of the other mapping's entries.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, Span};

use super::scalar::Scalar;
use super::{AliasBudget, Converted, Mark, YamlError, dialect};
use crate::manifest::raw;

/// Below the depth at which serde_json gives up, and twice that of the deepest CRD we know.
const MAX_NESTING: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// A document of a file that kubectl reads.
    File,
    /// Text that a controller parses.
    Value,
}

pub(super) struct Writer<'a> {
    /// Where the document starts in its file.
    base: usize,
    budget: &'a AliasBudget,
    json: Vec<u8>,
    marks: Vec<Mark>,
    open: Vec<Collection>,
    anchors: HashMap<usize, Fragment>,
}

struct Collection {
    next: Slot,
    anchor: usize,
    start: usize,
    /// The depth of the deepest collection within it, itself included.
    height: usize,
}

/// What the next node of a collection is.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Item,
    Key,
    Value,
    /// The value of `<<`, to be written from this offset on.
    Merge(usize),
}

/// The text of a finished node, with marks counted from its start.
#[derive(Clone)]
struct Fragment {
    json: Vec<u8>,
    marks: Vec<Mark>,
    height: usize,
}

impl<'a> Writer<'a> {
    pub fn new(base: usize, budget: &'a AliasBudget) -> Self {
        Self { base, budget, json: Vec::new(), marks: Vec::new(), open: Vec::new(), anchors: HashMap::new() }
    }

    pub fn run(mut self, text: &str, source: Source) -> Result<Converted, YamlError> {
        if let Some((offset, cause)) = dialect::unusual_line_break(text) {
            return Err(YamlError::broken(self.base + offset, cause));
        }
        let options = granit_parser::options! {
            emit_comments: false,
            emit_anchor_events: true,
            block_scalar_eof_without_line_feed: source == Source::Value,
            block_scalar_indent_at_least_one: true,
        };
        let mut is_done = false;
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.map_err(|error| {
                let offset = error.marker().byte_offset().unwrap_or_default();
                YamlError::broken(self.base + offset, error.info())
            })?;
            let span = self.in_file(&span);
            if let Some(cause) = dialect::misreading(&event, text.get(span.end - self.base..).unwrap_or_default()) {
                return Err(YamlError::broken(span.start, cause));
            }
            match event {
                Event::DocumentEnd { .. } if source == Source::Value => break,
                Event::DocumentEnd { .. } => is_done = true,
                _ if is_done && event.is_node() => {
                    return Err(YamlError::broken(span.start, "kubectl drops what follows `...`: put `---` before it"));
                }
                _ => self.write(event, span)?,
            }
        }
        if self.json.is_empty() {
            self.json.extend(b"null");
        }
        self.json.shrink_to_fit();
        self.marks.shrink_to_fit();
        Ok(Converted { json: String::from_utf8(self.json).unwrap_or_default(), marks: self.marks })
    }

    fn in_file(&self, span: &Span) -> Range<usize> {
        let range = span.byte_range().unwrap_or_default();
        self.base + range.start..self.base + range.end
    }

    fn write(&mut self, event: Event, span: Range<usize>) -> Result<(), YamlError> {
        crate::budget::step();
        let at = span.start;
        let slot = self.open.last().map(|parent| parent.next);
        match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }
                if slot == Some(Slot::Key) && value == "<<" =>
            {
                self.expect(Slot::Merge(self.json.len()));
                Ok(())
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let scalar = Scalar::resolve(value, style, tag.as_deref());
                let start = self.begin_node(&span)?;
                let written = scalar.and_then(|scalar| match slot {
                    Some(Slot::Key) => scalar.write_key(&mut self.json),
                    _ => scalar.write_value(&mut self.json),
                });
                written.map_err(|cause| YamlError::broken(at, cause))?;
                self.end_node(start, anchor_id, 0, at)
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } if slot == Some(Slot::Key) => {
                Err(YamlError::broken(at, "a key must be a scalar; is this an unrendered {{ template }}?"))
            }
            Event::SequenceStart { anchor_id, .. } => self.begin_collection(b'[', Slot::Item, anchor_id, &span),
            Event::MappingStart { anchor_id, .. } => self.begin_collection(b'{', Slot::Key, anchor_id, &span),
            Event::SequenceEnd { .. } => self.end_collection(b']', at),
            Event::MappingEnd { .. } => self.end_collection(b'}', at),
            Event::Alias { anchor_id, .. } => self.expand(anchor_id, slot, &span),
            _ => Ok(()),
        }
    }

    fn expect(&mut self, slot: Slot) {
        if let Some(parent) = self.open.last_mut() {
            parent.next = slot;
        }
    }

    fn separate(&mut self) {
        if !matches!(self.json.last(), None | Some(b'{' | b'[' | b':')) {
            self.json.push(b',');
        }
    }

    fn begin_node(&mut self, span: &Range<usize>) -> Result<usize, YamlError> {
        if !matches!(self.open.last(), Some(Collection { next: Slot::Merge(_), .. })) {
            self.separate();
        }
        let json =
            u32::try_from(self.json.len()).map_err(|_| YamlError::limit(span.start, "the document is too large"))?;
        self.marks.push(Mark { json, start: span.start as u32, end: span.end as u32 });
        Ok(self.json.len())
    }

    fn end_node(&mut self, start: usize, anchor: usize, height: usize, at: usize) -> Result<(), YamlError> {
        if anchor != 0 {
            self.spend(self.json.len() - start, at)?;
            self.anchors.insert(anchor, Fragment { height, ..self.copy(start..self.json.len()) });
        }
        let Some(parent) = self.open.last_mut() else { return Ok(()) };
        parent.height = parent.height.max(height + 1);
        match parent.next {
            Slot::Item => {}
            Slot::Key => {
                parent.next = Slot::Value;
                self.json.push(b':');
            }
            Slot::Value => parent.next = Slot::Key,
            Slot::Merge(from) => {
                parent.next = Slot::Key;
                self.merge(from, at)?;
            }
        }
        Ok(())
    }

    fn begin_collection(&mut self, open: u8, next: Slot, anchor: usize, span: &Range<usize>) -> Result<(), YamlError> {
        self.check_depth(1, span.start)?;
        let start = self.begin_node(span)?;
        self.json.push(open);
        self.open.push(Collection { next, anchor, start, height: 1 });
        Ok(())
    }

    fn end_collection(&mut self, close: u8, at: usize) -> Result<(), YamlError> {
        let Some(Collection { anchor, start, height, .. }) = self.open.pop() else { return Ok(()) };
        self.json.push(close);
        // A snippet underlines the collection as far as its first line goes.
        let first = self.marks.partition_point(|mark| (mark.json as usize) < start);
        self.marks[first].end = self.marks[first].end.max(at as u32 + 1);
        self.end_node(start, anchor, height, at)
    }

    fn expand(&mut self, anchor: usize, slot: Option<Slot>, span: &Range<usize>) -> Result<(), YamlError> {
        let at = span.start;
        let unfinished = || YamlError::broken(at, "an alias cannot stand inside its own anchor");
        self.spend(self.anchors.get(&anchor).ok_or_else(unfinished)?.json.len(), at)?;
        let mut fragment = self.anchors[&anchor].clone();
        self.check_depth(fragment.height, at)?;
        if slot == Some(Slot::Key) && !fragment.json.starts_with(b"\"") {
            if fragment.height > 0 {
                return Err(YamlError::broken(at, "a key must be a scalar"));
            }
            fragment.json = [b"\"", &fragment.json[..], b"\""].concat();
        }
        // The node itself is placed at the alias, and what it holds at the anchor.
        let start = self.begin_node(span)?;
        fragment.marks.retain(|mark| mark.json > 0);
        self.paste(&fragment);
        self.end_node(start, 0, fragment.height, at)
    }

    /// Replaces the mapping, or list of mappings, written since `from` with its entries.
    fn merge(&mut self, from: usize, at: usize) -> Result<(), YamlError> {
        let text = String::from_utf8_lossy(&self.json[from..]);
        let mappings = if text.starts_with('[') { raw::items(&text) } else { vec![&*text] };
        if !mappings.iter().all(|mapping| mapping.starts_with('{')) {
            return Err(YamlError::broken(at, "`<<` takes a mapping or a list of mappings"));
        }
        // The first mapping of a list wins, so it goes last.
        let entries: Vec<_> = (mappings.iter().rev().filter(|mapping| **mapping != "{}"))
            .map(|mapping| {
                let start = from + mapping.as_ptr().addr() - text.as_ptr().addr();
                self.copy(start + 1..start + mapping.len() - 1)
            })
            .collect();
        self.json.truncate(from);
        self.marks.truncate(self.marks.partition_point(|mark| (mark.json as usize) < from));
        for fragment in &entries {
            self.separate();
            self.paste(fragment);
        }
        Ok(())
    }

    fn copy(&self, range: Range<usize>) -> Fragment {
        let index = |offset| self.marks.partition_point(|mark| (mark.json as usize) < offset);
        let marks = &self.marks[index(range.start)..index(range.end)];
        let marks = marks.iter().map(|mark| Mark { json: mark.json - range.start as u32, ..*mark }).collect();
        Fragment { json: self.json[range].to_vec(), marks, height: 0 }
    }

    fn paste(&mut self, fragment: &Fragment) {
        let offset = self.json.len() as u32;
        self.marks.extend(fragment.marks.iter().map(|mark| Mark { json: offset.saturating_add(mark.json), ..*mark }));
        self.json.extend(&fragment.json);
    }

    fn spend(&self, bytes: usize, at: usize) -> Result<(), YamlError> {
        let message = "aliases expand to more than 16 MiB and more than the file's own size";
        self.budget.spend(bytes).then_some(()).ok_or_else(|| YamlError::limit(at, message))
    }

    fn check_depth(&self, added: usize, at: usize) -> Result<(), YamlError> {
        if self.open.len() + added > MAX_NESTING {
            return Err(YamlError::limit(at, format!("the document is nested more than {MAX_NESTING} deep")));
        }
        Ok(())
    }
}
