//! The lines, columns and comments of a text.

use std::ops::Range;

use crate::load::manifest::syntax::{Form, Node, Slot};

#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    whole: &'a str,
    /// The line end of its first line.
    pub eol: &'static str,
}

impl<'a> Text<'a> {
    pub fn new(whole: &'a str) -> Self {
        let has_returns = whole.split('\n').next().is_some_and(|line| line.ends_with('\r'));
        Self { whole, eol: if has_returns { "\r\n" } else { "\n" } }
    }

    /// Empty for a range that runs backwards.
    pub fn of(self, range: Range<usize>) -> &'a str {
        self.whole.get(range).unwrap_or_default()
    }

    pub fn from(self, start: usize) -> &'a str {
        self.of(start..self.whole.len())
    }

    pub fn line_start(self, offset: usize) -> usize {
        self.of(0..offset).rfind('\n').map_or(0, |at| at + 1)
    }

    /// Past the line's break.
    pub fn line_end(self, offset: usize) -> usize {
        self.from(offset).find('\n').map_or(self.whole.len(), |at| offset + at + 1)
    }

    pub fn rest_of_line(self, offset: usize) -> &'a str {
        self.of(offset..self.line_end(offset))
    }

    pub fn column(self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    /// The comments and empty lines above a slot of a block.
    pub fn lead(self, slot: &Slot) -> &'a str {
        if slot.in_flow { "" } else { self.of(self.line_end(slot.previous_end)..self.line_start(slot.marker.start)) }
    }

    pub fn is_block_scalar(self, node: &Node) -> bool {
        node.form == Form::Scalar && self.of(node.span.clone()).starts_with(['|', '>'])
    }

    /// The comment on a slot's own line, with the blanks before it.
    pub fn remark(self, slot: &Slot) -> &'a str {
        let rest = match &slot.node {
            _ if slot.in_flow => "",
            // After a dash, the line may be that of the first entry.
            node if node.form == Form::Block => {
                self.of(slot.marker.end..self.line_end(slot.marker.end).min(node.span.start))
            }
            node if self.is_block_scalar(node) => self.rest_of_line(node.span.start),
            node => self.rest_of_line(node.span.end),
        };
        rest.find('#').map_or("", |at| rest[rest[..at].trim_end().len()..].trim_end())
    }
}

/// Moves each line that is not empty from one column to another.
pub(super) fn shifted(lines: &str, from: usize, to: usize) -> String {
    let shift = |line: &str| match line.trim_start_matches(' ') {
        _ if line.trim_end_matches(['\r', '\n']).is_empty() => line.to_owned(),
        rest => " ".repeat((line.len() - rest.len() + to).saturating_sub(from)) + rest,
    };
    lines.split_inclusive('\n').map(shift).collect()
}
