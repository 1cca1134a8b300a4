//! The nodes of a document with their places in its text, by which the text can be edited.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Map, Value};

use super::lexer::{Lexeme, Token};
use super::scalar::Scalar;
use super::writer::Shape;

pub(crate) const MERGE_KEY: &str = "<<";

#[derive(Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub form: Form,
    pub span: Range<usize>,
    /// Its anchor and its tag. Without them, an empty range at the node's start.
    pub properties: Range<usize>,
    pub anchor: Option<String>,
    /// The entries of a mapping as they are written, repeated keys and `<<` included, or the items of a list.
    pub slots: Vec<Slot>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Scalar,
    Alias(String),
    /// A collection that goes by indentation.
    Block,
    /// A collection in brackets.
    Flow,
}

/// An entry or an item.
#[derive(Debug)]
pub(crate) struct Slot {
    pub key: Option<String>,
    /// From the key to its colon, or the dash. Empty for an item in brackets.
    pub marker: Range<usize>,
    /// Where the token before it ends. What lies between is blanks, commas and comments.
    pub previous_end: usize,
    pub in_flow: bool,
    pub node: Node,
}

impl Node {
    /// The entry that counts, which is the last of its key.
    pub fn entry(&self, key: &str) -> Option<&Slot> {
        self.slots.iter().rfind(|slot| slot.key.as_deref() == Some(key))
    }
}

/// Builds the nodes from what the parser meets.
pub(super) struct Recorder<'a> {
    text: &'a str,
    open: Vec<Open>,
    root: Option<Node>,
    anchors: HashMap<String, Value>,
    /// Those of the node to come.
    properties: Option<Range<usize>>,
    anchor: Option<String>,
    reached: Option<usize>,
}

struct Open {
    node: Node,
    /// The key, marker and previous end of the slot whose node is to come.
    next: Option<(Option<String>, Range<usize>, usize)>,
}

impl<'a> Recorder<'a> {
    pub fn new(text: &'a str) -> Self {
        let (open, root, anchors, properties, anchor, reached) = Default::default();
        Self { text, open, root, anchors, properties, anchor, reached }
    }

    pub fn finish(self) -> Option<Node> {
        self.root
    }

    pub fn token(&mut self, token: &Token) {
        let span = token.span.clone();
        let previous_end = self.reached.unwrap_or(span.start);
        match (&token.lexeme, self.open.last_mut()) {
            (Lexeme::Dash, Some(list)) => list.next = Some((None, span.clone(), previous_end)),
            (Lexeme::Colon, Some(Open { next: Some((_, marker, _)), .. })) => marker.end = span.end,
            (Lexeme::Anchor(_) | Lexeme::Tag(_), _) => {
                self.properties = Some(self.properties.as_ref().map_or(span.start, |it| it.start)..span.end);
                if let Lexeme::Anchor(name) = token.lexeme {
                    self.anchor = Some(name.into());
                }
            }
            (&Lexeme::Alias(name), _) => {
                let value = self.anchors.get(name).cloned().unwrap_or_default();
                let node = self.node(value, Form::Alias(name.into()), span);
                return self.place(node, None);
            }
            _ => return,
        }
        self.reached = Some(span.end);
    }

    pub fn scalar(&mut self, scalar: &Scalar, span: Range<usize>) {
        let (mut json, mut key) = (Vec::new(), Vec::new());
        let value = scalar.write_value(&mut json).ok().and_then(|()| serde_json::from_slice(&json).ok());
        let key = scalar.write_key(&mut key).ok().and_then(|()| serde_json::from_slice(&key).ok());
        // A block scalar's token runs up to the next one.
        let end = span.start + self.text[span.clone()].trim_end_matches([' ', '\r', '\n']).len();
        let node = self.node(value.unwrap_or_default(), Form::Scalar, span.start..end);
        self.place(node, key);
    }

    pub fn open(&mut self, shape: Shape, token: &Token) {
        let is_flow = matches!(token.lexeme, Lexeme::OpenList | Lexeme::OpenMapping)
            || self.open.last().is_some_and(|parent| parent.node.form == Form::Flow);
        let value = if shape == Shape::List { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
        let node = self.node(value, if is_flow { Form::Flow } else { Form::Block }, token.span.start..token.span.start);
        self.open.push(Open { node, next: None });
    }

    pub fn close(&mut self, end: usize) {
        let Some(Open { mut node, .. }) = self.open.pop() else { return };
        node.span.end = node.slots.last().filter(|_| node.form == Form::Block).map_or(end, |last| last.node.span.end);
        for Slot { key, node: child, .. } in &node.slots {
            match (&mut node.value, key) {
                (Value::Object(fields), Some(key)) if key == MERGE_KEY => fields.extend(merged(&child.value)),
                (Value::Object(fields), Some(key)) => drop(fields.insert(key.clone(), child.value.clone())),
                (Value::Array(items), _) => items.push(child.value.clone()),
                _ => {}
            }
        }
        self.place(node, None);
    }

    fn node(&mut self, value: Value, form: Form, span: Range<usize>) -> Node {
        let properties = self.properties.take().unwrap_or(span.start..span.start);
        Node { value, form, span, properties, anchor: self.anchor.take(), slots: Vec::new() }
    }

    /// `as_key` is what the node is called if it stands where a key does.
    fn place(&mut self, node: Node, as_key: Option<String>) {
        let start = node.properties.start;
        let previous_end = self.reached.replace(node.span.end).unwrap_or(start);
        self.anchors.extend(node.anchor.clone().map(|name| (name, node.value.clone())));
        let Some(parent) = self.open.last_mut() else { return self.root = Some(node) };
        if parent.next.is_none() && parent.node.value.is_object() {
            let key = as_key.or_else(|| node.value.as_str().map(String::from));
            return parent.next = Some((key, start..node.span.end, previous_end));
        }
        let (key, marker, previous_end) = parent.next.take().unwrap_or((None, start..start, start));
        parent.node.slots.push(Slot { key, marker, previous_end, in_flow: parent.node.form == Form::Flow, node });
    }
}

/// The entries that `<<` brings in. The first mapping of a list wins.
pub(crate) fn merged(value: &Value) -> Map<String, Value> {
    match value {
        Value::Array(mappings) => mappings.iter().rev().flat_map(merged).collect(),
        _ => value.as_object().cloned().unwrap_or_default(),
    }
}
