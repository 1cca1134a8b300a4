//! Writes the nodes of a document straight out as JSON text.
//!
//! A repeated key is written twice and readers take the last. That is kubectl's rule, and it makes a merge key a
//! plain splice of the other mapping's entries.

use std::ops::Range;

use super::scalar::Scalar;
use super::{AliasBudget, Converted, Mark, YamlError};
use crate::load::manifest::raw;

/// Below the depth at which serde_json gives up, and twice that of the deepest CRD we know.
const MAX_NESTING: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    List,
    Mapping,
}

#[derive(Clone, Copy)]
pub(super) struct AnchorId(usize);

pub(super) struct Writer<'a> {
    budget: &'a AliasBudget,
    json: Vec<u8>,
    marks: Vec<Mark>,
    open: Vec<Collection>,
    anchors: Vec<Anchored<'a>>,
    /// The nodes that the text holds, and those that its aliases stand for.
    written_nodes: usize,
    aliased_nodes: usize,
}

struct Collection {
    next: Slot,
    anchor: Option<AnchorId>,
    start: usize,
    first_mark: usize,
    /// The depth of the deepest collection within it, itself included.
    height: usize,
}

#[derive(Clone)]
enum Anchored<'a> {
    Unfinished,
    Scalar(Scalar<'a>),
    Collection(Fragment),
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
    pub fn new(budget: &'a AliasBudget) -> Self {
        let (json, marks, open, anchors) = Default::default();
        Self { budget, json, marks, open, anchors, written_nodes: 0, aliased_nodes: 0 }
    }

    pub fn finish(mut self) -> Converted {
        self.json.shrink_to_fit();
        self.marks.shrink_to_fit();
        Converted { json: String::from_utf8(self.json).unwrap_or_default(), marks: self.marks, base: 0 }
    }

    /// Whether the whole document is null.
    pub fn is_null(&self) -> bool {
        self.json == b"null"
    }

    pub fn new_anchor(&mut self) -> AnchorId {
        self.anchors.push(Anchored::Unfinished);
        AnchorId(self.anchors.len() - 1)
    }

    pub fn scalar(
        &mut self,
        scalar: Scalar<'a>,
        anchor: Option<AnchorId>,
        span: Range<usize>,
    ) -> Result<(), YamlError> {
        if let Some(AnchorId(id)) = anchor {
            self.anchors[id] = Anchored::Scalar(scalar.clone());
        }
        if matches!(scalar, Scalar::Merge) && self.slot() == Some(Slot::Key) {
            self.expect(Slot::Merge(self.json.len()));
            return Ok(());
        }
        self.write_scalar(&scalar, &span)?;
        self.end_node(0, span.start)
    }

    pub fn open(&mut self, shape: Shape, anchor: Option<AnchorId>, at: usize) -> Result<(), YamlError> {
        let first_mark = self.marks.len();
        let start = self.begin_collection(1, &(at..at))?;
        let (bracket, next) = if shape == Shape::List { (b'[', Slot::Item) } else { (b'{', Slot::Key) };
        self.json.push(bracket);
        self.open.push(Collection { next, anchor, start, first_mark, height: 1 });
        Ok(())
    }

    pub fn close(&mut self, end: usize) -> Result<(), YamlError> {
        let Some(Collection { next, anchor, start, first_mark, height }) = self.open.pop() else { return Ok(()) };
        self.json.push(if next == Slot::Item { b']' } else { b'}' });
        let at = self.marks[first_mark].start as usize;
        self.marks[first_mark] = Mark::new(start as u32, &(at..end));
        if let Some(AnchorId(id)) = anchor {
            self.spend(self.json.len() - start, at)?;
            self.anchors[id] = Anchored::Collection(Fragment { height, ..self.copy(start..self.json.len()) });
        }
        self.end_node(height, at)
    }

    pub fn alias(&mut self, AnchorId(id): AnchorId, span: Range<usize>) -> Result<(), YamlError> {
        let (at, before) = (span.start, self.json.len());
        let (height, nodes) = match self.anchors[id].clone() {
            Anchored::Unfinished => return Err(YamlError::broken(at, "an alias cannot stand inside its own anchor")),
            Anchored::Scalar(scalar) => self.write_scalar(&scalar, &span).map(|()| (0, 1))?,
            Anchored::Collection(mut fragment) => {
                if matches!(self.slot(), Some(Slot::Merge(_))) && fragment.json.starts_with(b"[") {
                    return Err(YamlError::broken(at, "`<<` takes no alias of a list"));
                }
                // The node itself is placed at the alias, and what it holds at the anchor.
                self.begin_collection(fragment.height, &span)?;
                fragment.marks.remove(0);
                self.paste(&fragment);
                (fragment.height, fragment.marks.len() + 1)
            }
        };
        self.spend(self.json.len() - before, at)?;
        self.count_aliased(nodes, at)?;
        self.end_node(height, at)
    }

    fn slot(&self) -> Option<Slot> {
        self.open.last().map(|parent| parent.next)
    }

    fn write_scalar(&mut self, scalar: &Scalar, span: &Range<usize>) -> Result<(), YamlError> {
        self.begin_node(span)?;
        let written = match self.slot() {
            Some(Slot::Key) => scalar.write_key(&mut self.json),
            _ => scalar.write_value(&mut self.json),
        };
        written.map_err(|cause| YamlError::broken(span.start, cause))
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
        capi_check_go::budget::step();
        if !matches!(self.slot(), Some(Slot::Merge(_))) {
            self.separate();
        }
        let json =
            u32::try_from(self.json.len()).map_err(|_| YamlError::limit(span.start, "the document is too large"))?;
        self.marks.push(Mark::new(json, span));
        self.written_nodes += 1;
        Ok(self.json.len())
    }

    fn end_node(&mut self, height: usize, at: usize) -> Result<(), YamlError> {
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

    fn begin_collection(&mut self, height: usize, span: &Range<usize>) -> Result<usize, YamlError> {
        if self.slot() == Some(Slot::Key) {
            return Err(YamlError::broken(span.start, "a key must be a scalar; is this an unrendered {{ template }}?"));
        }
        if self.open.len() + height > MAX_NESTING {
            return Err(YamlError::limit(span.start, format!("the document is nested more than {MAX_NESTING} deep")));
        }
        self.begin_node(span)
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
        for mut fragment in entries {
            fragment.marks.iter_mut().for_each(|mark| mark.is_merged = true);
            self.separate();
            self.paste(&fragment);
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

    /// kubectl lets aliases make up 99% of a small document, and a share that falls to 10% of a very large one.
    fn count_aliased(&mut self, nodes: usize, at: usize) -> Result<(), YamlError> {
        self.aliased_nodes += nodes;
        let all = (self.written_nodes + self.aliased_nodes) as f64;
        let share = 0.99 - 0.89 * ((all - 400_000.0) / 3_600_000.0).clamp(0.0, 1.0);
        if all > 1000.0 && self.aliased_nodes as f64 > share * all {
            return Err(YamlError::limit(at, "aliases make up more of the document than kubectl allows"));
        }
        Ok(())
    }
}
