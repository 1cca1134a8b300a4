//! Prints the collections that go by indentation. Every function here gives whole lines.

use serde_json::{Map, Value};

use super::Printer;
use super::pairing::Pair;
use super::text::shifted;
use crate::load::manifest::syntax::{self, Form, MERGE_KEY, Node, Slot};

const INDENT: usize = 2;

impl<'a> Printer<'a> {
    /// The entries or items of `pair`, among what must stay of the `old` collection's other slots.
    pub(super) fn children(&mut self, pair: &Pair<'a>, old: Option<&'a Node>, column: usize) -> String {
        let slots = old.filter(|old| old.form == Form::Block).map_or(&[][..], |old| &old.slots);
        let left: Vec<_> = slots.iter().filter(|slot| !self.kept.contains(&slot.marker.start)).collect();
        let mut left = left.into_iter().peekable();
        let (mut lines, mut inherited) = (String::new(), Map::new());
        for child in &pair.children {
            // A new key goes last, and a new item where it belongs.
            let position = child.position().unwrap_or(if child.key.is_some() { usize::MAX } else { 0 });
            while let Some(slot) = left.next_if(|slot| slot.marker.start < position) {
                lines += &self.leftover(slot, pair.value, column, &mut inherited);
            }
            if child.old.is_none() && child.key.and_then(|key| inherited.get(key)) == Some(child.value) {
                continue;
            }
            lines.extend(child.lead.map(|slot| self.lead(slot, column)));
            lines += &self.slot(child, column);
        }
        left.for_each(|slot| lines += &self.leftover(slot, pair.value, column, &mut inherited));
        lines
    }

    /// A `<<` that still fits and a repeated key stay. Of any other slot the comments do.
    fn leftover(
        &mut self,
        slot: &'a Slot,
        holder: &Value,
        column: usize,
        inherited: &mut Map<String, Value>,
    ) -> String {
        let stays = match slot.key.as_deref() {
            Some(MERGE_KEY) => {
                let merged = self.resolved(&slot.node).map(|value| syntax::merged(&value));
                let fitting = merged.filter(|merged| merged.keys().all(|key| holder.get(key).is_some()));
                fitting.map(|merged| inherited.extend(merged)).is_some()
            }
            Some(key) => holder.get(key).is_some() && self.can_copy(&slot.node, &slot.node.value),
            None => false,
        };
        if stays {
            return self.lead(slot, column) + &self.copy(slot, self.text.of(slot.marker.clone()), column);
        }
        self.comments(slot, column)
    }

    /// What the value of a `<<` now stands for.
    fn resolved(&self, node: &Node) -> Option<Value> {
        match &node.form {
            Form::Alias(name) => self.anchors.get(name.as_str()).copied().filter(|it| it.is_object()).cloned(),
            _ if node.value.is_array() => node.slots.iter().map(|slot| self.resolved(&slot.node)).collect(),
            _ => None,
        }
    }

    /// The comments in and above a slot that is gone, but for those that moved.
    fn comments(&self, slot: &Slot, column: usize) -> String {
        let own = self.text.lead(slot).lines().chain([self.text.remark(slot)]).map(str::trim);
        let own = own.filter(|line| line.starts_with('#')).map(|line| " ".repeat(column) + line + self.text.eol);
        own.collect::<String>() + &self.comments_within(&slot.node, column)
    }

    fn comments_within(&self, node: &Node, column: usize) -> String {
        let gone = node.slots.iter().filter(|slot| !self.kept.contains(&slot.marker.start));
        gone.map(|slot| self.comments(slot, column)).collect()
    }

    fn lead(&self, slot: &Slot, column: usize) -> String {
        shifted(self.text.lead(slot), self.text.column(slot.marker.start), column)
    }

    fn copy(&self, slot: &Slot, marker: &str, column: usize) -> String {
        let first_end = self.text.line_end(slot.marker.end);
        let rest = self.text.of(first_end..self.text.line_end(slot.node.span.end));
        let first = " ".repeat(column) + marker + self.text.of(slot.marker.end..first_end);
        first + &shifted(rest, self.text.column(slot.marker.start), column)
    }

    fn slot(&mut self, pair: &Pair<'a>, column: usize) -> String {
        let marker = self.marker(pair);
        let old = pair.old.filter(|slot| !slot.in_flow);
        if let Some(old) = old.filter(|old| self.can_copy(&old.node, pair.value)) {
            return self.copy(old, &marker, column);
        }
        let (start, eol) = (" ".repeat(column) + &marker, self.text.eol);
        let remark = old.map_or("", |old| self.text.remark(old));
        let was_flow = pair.old_node().is_some_and(|node| node.form == Form::Flow && !node.slots.is_empty());
        if !pair.children.is_empty() && !was_flow {
            return self.nested(pair, start, column);
        }
        if let Some(literal) = self.literal(pair, remark, column) {
            return format!("{start} {literal}");
        }
        let comments = old.map(|old| self.comments_within(&old.node, column)).unwrap_or_default();
        let is_beside = |old: &&Slot| old.node.form != Form::Block && !old.node.span.is_empty();
        let gap = old.filter(is_beside).map(|old| self.text.of(old.marker.end..old.node.properties.start));
        let gap = gap.filter(|gap| !gap.contains('\n')).unwrap_or(" ");
        format!("{comments}{start}{gap}{}{remark}{eol}", self.inline(pair, pair.old_node(), false))
    }

    /// `start` is the slot's line up to its colon or dash.
    fn nested(&mut self, pair: &Pair<'a>, start: String, column: usize) -> String {
        let (text, old) = (self.text, pair.old.filter(|slot| !slot.in_flow));
        let is_alike = |old: &&Slot| old.node.form == Form::Block && old.node.value.is_array() == pair.value.is_array();
        let depth = match old.filter(is_alike) {
            Some(old) => text.column(old.node.span.start).saturating_sub(text.column(old.marker.start)),
            None if pair.key.is_some() && pair.value.is_array() => self.list_indent,
            None => INDENT,
        };
        let anchor = pair.old_node().and_then(|node| node.anchor.as_ref()).map(|name| format!(" &{name}"));
        let head = anchor.unwrap_or_default() + old.map_or("", |old| text.remark(old));
        let mut lines = self.children(pair, pair.old_node(), column + depth);
        pair.old_node().into_iter().for_each(|node| self.note_anchor(node, pair.value));

        let was_beside = old.is_none_or(|old| !text.of(old.marker.end..old.node.span.start).contains('\n'));
        if pair.key.is_some() || !head.is_empty() || !was_beside {
            return start + &head + text.eol + &lines;
        }
        let above =
            lines.split_inclusive('\n').take_while(|line| line.trim().is_empty() || line.trim().starts_with('#'));
        let dash = above.map(str::len).sum::<usize>() + column;
        if lines.get(dash..=dash) == Some(" ") {
            lines.replace_range(dash..=dash, "-");
        }
        lines
    }

    /// A string of several lines as a block scalar, from its `|` on, if that can hold it.
    fn literal(&mut self, pair: &Pair<'a>, remark: &str, column: usize) -> Option<String> {
        let value = pair.value.as_str()?;
        let old = pair.old.filter(|old| self.text.is_block_scalar(&old.node));
        let is_fit = value.starts_with(|first: char| !first.is_whitespace())
            && !value.ends_with("\n\n")
            && !value.contains(|it: char| (it.is_control() && !"\n\t".contains(it)) || "\u{2028}\u{2029}".contains(it));
        if !is_fit || (old.is_none() && !value.contains('\n')) {
            return None;
        }
        let depth = old.and_then(|old| {
            let first = self.text.of(old.node.span.clone()).lines().skip(1).find(|line| !line.trim().is_empty())?;
            (first.len() - first.trim_start().len()).checked_sub(self.text.column(old.marker.start))
        });
        let lines: String = value.lines().flat_map(|line| [line, self.text.eol]).collect();
        let lines = shifted(&lines, 0, column + depth.unwrap_or(INDENT));
        let chomping = if value.ends_with('\n') { "" } else { "-" };
        Some(format!("{}|{chomping}{remark}{}{lines}", self.anchor(pair.old_node(), pair.value), self.text.eol))
    }
}
