//! Edits a YAML or JSON document so that it holds another value, and keeps the text of all that stays.

mod block;
mod inline;
mod pairing;
mod text;

use std::collections::{HashMap, HashSet};

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use self::text::Text;
use crate::load::manifest::syntax::{Form, Node};
use crate::load::manifest::{parse_yaml, syntax_of};

/// Where the old document has what the new one has at a path.
pub(super) type Origin<'a> = &'a dyn Fn(&FieldPath) -> FieldPath;

pub(super) struct Edited {
    pub text: String,
    /// Where the entries and items that were kept stood in the old text, in their new order.
    pub order: Vec<usize>,
}

struct Printer<'a> {
    text: Text<'a>,
    is_json: bool,
    /// How much deeper than its key the document puts a list.
    list_indent: usize,
    /// How the document spells each string, for one that moves.
    spellings: HashMap<&'a str, &'a str>,
    /// The starts of the old slots that have a place in the new document.
    kept: HashSet<usize>,
    /// What each anchor holds in the text that is printed so far.
    anchors: HashMap<&'a str, &'a Value>,
}

/// `root` is the syntax of `text`, which ends in a line break. `None` unless the edited text reads as `wanted`.
pub(super) fn document<'a>(text: &'a str, root: &'a Node, wanted: &'a Value, origin: Origin) -> Option<Edited> {
    let (pair, kept) = pairing::of(root, wanted, origin);
    let is_json = text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    let text = Text::new(text);
    let list_indent = list_indent(text, root).unwrap_or_default();
    let mut printer = Printer { text, is_json, list_indent, spellings: HashMap::new(), kept, anchors: HashMap::new() };
    printer.learn_spellings(root);

    let (span, body) = if root.form == Form::Block && !pair.children.is_empty() {
        let lines = text.line_start(root.span.start)..text.line_end(root.span.end);
        (lines, printer.children(&pair, Some(root), text.column(root.span.start)))
    } else {
        (root.properties.start..root.span.end, printer.inline(&pair, Some(root), false))
    };
    let edited = [text.of(0..span.start), &body, text.from(span.end)].concat();
    let is_right = syntax_of(&edited).is_some() && parse_yaml(&edited).is_ok_and(|read| read == *wanted);
    is_right.then(|| Edited { text: edited, order: pair.order() })
}

fn list_indent(text: Text, node: &Node) -> Option<usize> {
    node.slots.iter().find_map(|slot| match &slot.node {
        list if slot.key.is_some() && list.form == Form::Block && list.value.is_array() => {
            text.column(list.span.start).checked_sub(text.column(slot.marker.start))
        }
        other => list_indent(text, other),
    })
}

impl<'a> Printer<'a> {
    fn learn_spellings(&mut self, node: &'a Node) {
        let written = self.text.of(node.span.clone());
        let is_simple = node.form == Form::Scalar && node.properties.is_empty() && !written.contains('\n');
        if let Some(value) = node.value.as_str().filter(|value| is_simple && !value.is_empty()) {
            self.spellings.entry(value).or_insert(written);
        }
        node.slots.iter().for_each(|slot| self.learn_spellings(&slot.node));
    }

    /// Whether the node's text, put here, reads as `value`. It notes the anchors in that text.
    fn can_copy(&mut self, node: &'a Node, value: &Value) -> bool {
        if let Form::Alias(name) = &node.form {
            return self.anchors.get(name.as_str()).is_some_and(|anchored| *anchored == value);
        }
        let can = node.value == *value && node.slots.iter().all(|slot| self.can_copy(&slot.node, &slot.node.value));
        if can {
            self.note_anchor(node, &node.value);
        }
        can
    }

    fn note_anchor(&mut self, node: &'a Node, value: &'a Value) {
        self.anchors.extend(node.anchor.as_deref().map(|name| (name, value)));
    }
}
