//! Prints scalars, and the collections in brackets.

use serde_json::Value;

use super::Printer;
use super::pairing::Pair;
use crate::load::manifest::parse_yaml;
use crate::load::manifest::syntax::{Form, Node};

impl<'a> Printer<'a> {
    /// A key with its colon, or a dash.
    pub(super) fn marker(&self, pair: &Pair) -> String {
        let Some(key) = pair.key else { return "-".into() };
        let old = pair.old.map(|old| (old.key.as_deref(), self.text.of(old.marker.clone())));
        match old {
            Some((old_key, written)) if old_key == Some(key) => written.into(),
            _ => self.string(key, old.filter(|_| pair.lead.is_some()).map_or("", |(_, written)| written), true) + ":",
        }
    }

    /// `old` is the node whose place it takes.
    pub(super) fn inline(&mut self, pair: &Pair<'a>, old: Option<&'a Node>, in_flow: bool) -> String {
        let fits = |old: &&Node| old.form == Form::Flow || pair.old.is_some_and(|slot| slot.in_flow);
        if let Some(old) = old.filter(fits).filter(|old| self.can_copy(old, pair.value)) {
            return self.text.of(old.properties.start..old.span.end).into();
        }
        let written = old.map_or("", |old| self.text.of(old.span.clone()));
        let content = match pair.value {
            Value::Object(_) => format!("{{{}}}", self.bracketed(pair, old)),
            Value::Array(_) => format!("[{}]", self.bracketed(pair, old)),
            Value::String(text) => {
                let spelling = self.spellings.get(text.as_str()).filter(|_| old.is_none());
                self.string(text, spelling.copied().unwrap_or(written), in_flow)
            }
            other => other.to_string(),
        };
        self.anchor(old, pair.value) + &content
    }

    /// The old node's anchor, which from here on stands for `value`.
    pub(super) fn anchor(&mut self, old: Option<&'a Node>, value: &'a Value) -> String {
        old.into_iter().for_each(|old| self.note_anchor(old, value));
        old.and_then(|old| old.anchor.as_ref()).map(|name| format!("&{name} ")).unwrap_or_default()
    }

    /// What is between the brackets. The gaps are the old ones, with their line breaks and comments.
    fn bracketed(&mut self, pair: &Pair<'a>, old: Option<&'a Node>) -> String {
        let text = self.text;
        let old = old.filter(|old| old.form == Form::Flow && text.from(old.span.start).starts_with(['[', '{']));
        let (mut gaps, mut closing) = (Vec::new(), "");
        if let Some(old) = old {
            let mut reached = old.span.start + 1;
            for slot in &old.slots {
                gaps.push(text.of(reached..slot.marker.start));
                reached = slot.node.span.end;
            }
            closing = text.of(reached..old.span.end - 1);
        }
        let separator = match gaps.first().and_then(|gap| gap.rsplit_once('\n')) {
            Some((_, indent)) => format!(",{}{indent}", text.eol),
            None => ", ".into(),
        };
        let mut content = String::new();
        for (index, child) in pair.children.iter().enumerate() {
            content += gaps.get(index).copied().unwrap_or(if index == 0 { "" } else { &separator });
            if child.key.is_some() {
                let old = child.old.filter(|old| old.in_flow && !old.node.span.is_empty());
                let gap = old.map_or(" ", |old| text.of(old.marker.end..old.node.properties.start));
                content += &self.marker(child);
                // Only a key in quotes may touch its value.
                content += if gap.is_empty() && !content.ends_with("\":") { " " } else { gap };
            }
            content += &self.inline(child, child.old_node(), true);
        }
        let unused = gaps.iter().skip(pair.children.len());
        content.extend(unused.filter_map(|gap| Some(format!(" {}", &gap[gap.find('#')?..]))));
        content + if pair.children.is_empty() { closing.trim_start_matches([' ', ',']) } else { closing }
    }

    /// In the quotes of `model`, which is another scalar as it is written, and otherwise as plain as it can be.
    fn string(&self, text: &str, model: &str, in_flow: bool) -> String {
        let is_printable = !text.contains(char::is_control);
        let is_plain = || {
            !(in_flow && text.contains([',', '[', ']', '{', '}', '?', ':']))
                && parse_yaml(text).is_ok_and(|read| read == text)
        };
        if self.is_json || model.starts_with('"') || !is_printable {
            Value::from(text).to_string()
        } else if !model.starts_with('\'') && is_plain() {
            text.into()
        } else if model.starts_with('\'') || text.contains(['"', '\\', '{']) {
            format!("'{}'", text.replace('\'', "''"))
        } else {
            Value::from(text).to_string()
        }
    }
}
