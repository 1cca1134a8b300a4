//! Values that fit a schema's keywords, and edits to a place in one.

use std::cell::Cell;
use std::sync::LazyLock;

use capi_check_schema::path::Step;
use capi_check_schema::{Node, Schema, Type};
use serde_json::{Map, Value, json};

use super::scalars::guesses;

/// A schema's smallest lists and maps multiply with its depth.
const MOST_PARTS: usize = 5000;
const BYTES_OF_PART: usize = 64;
const PARTS_OF_PATTERN: usize = 20;
const MOST_ITEMS: usize = 64;
/// The key of a map's first entry.
pub(in crate::topology::samples) const ENTRY: &str = "example";

/// The schema of whatever is below a node that allows anything.
static FREE: LazyLock<Node> = LazyLock::new(Node::default);

/// What is to be at a place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::topology::samples) enum Want {
    Absent,
    /// Anything that a template takes for true.
    Filled,
    /// With every optional part, and every switch on.
    Full,
    /// A list of this length.
    Items(usize),
    Exactly(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Size {
    Least,
    Filled,
    Full,
}

pub(super) struct Maker<'a> {
    pub schema: &'a Schema,
    room: Cell<usize>,
}

/// As a Go template sees it.
pub(in crate::topology::samples) fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

/// `None` when no valid value has anything there.
pub(in crate::topology::samples) fn child<'n>(node: &'n Node, step: &Step) -> Option<&'n Node> {
    let (declared, holds) = match step {
        Step::Index(_) => (node.items.as_deref(), Type::Array),
        Step::Field(name) | Step::Key(name) => (node.child(name), Type::Object),
    };
    let is_open = node.preserve_unknown_fields || (node.properties.is_empty() && !node.int_or_string);
    declared.or((is_open && node.kind.as_ref().is_none_or(|kind| *kind == holds)).then_some(&*FREE))
}

/// How many parts a value of this node counts for, with the defaults that it will get.
fn weight(node: &Node) -> usize {
    let defaults = node.properties.values().filter_map(|it| it.default.as_ref());
    let given = node.example.iter().chain(&node.default).chain(node.allowed.first()).chain(defaults);
    let bytes =
        given.map(|it| it.to_string().len()).sum::<usize>() + node.min_length.unwrap_or(0).clamp(0, 1 << 20) as usize;
    1 + bytes / BYTES_OF_PART + node.pattern.as_ref().map_or(0, |it| PARTS_OF_PATTERN + it.len() / BYTES_OF_PART)
}

impl Want {
    pub(super) fn is_met_by(&self, value: Option<&Value>) -> bool {
        match self {
            Self::Absent => value.is_none(),
            Self::Filled | Self::Full => value.is_some_and(is_true),
            Self::Items(count) => value.and_then(Value::as_array).is_some_and(|items| items.len() == *count),
            Self::Exactly(wanted) => value == Some(wanted),
        }
    }
}

impl<'a> Maker<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, room: Cell::new(MOST_PARTS) }
    }

    /// Adds what it has made to `work`, in bytes.
    pub fn charge(&self, work: &Cell<usize>) {
        work.set(work.get() + (MOST_PARTS - self.room.get()) * BYTES_OF_PART);
    }

    /// What the class's author gives comes first.
    pub fn scalars<'n>(&self, node: &'n Node) -> impl Iterator<Item = Value> + use<'a, 'n> {
        let (given, schema) = (node.example.iter().chain(&node.default).cloned(), self.schema);
        given.chain(guesses(node)).filter(move |value| schema.keywords_allow(node, value))
    }

    pub fn make(&self, node: &Node, size: Size) -> Option<Value> {
        capi_check_go::budget::step();
        let room = self.room.get().checked_sub(weight(node));
        self.room.set(room.unwrap_or(0));
        room?;
        let will_do = |value: &Value| size == Size::Least || is_true(value);
        if !matches!(node.kind, Some(Type::Object | Type::Array)) || !node.allowed.is_empty() {
            return self.scalars(node).find(will_do).or_else(|| self.scalars(node).next());
        }
        let is_intricate = !node.rules.is_empty() || !node.one_of.is_empty() || !node.any_of.is_empty();
        let takes_given = size == Size::Filled || (size == Size::Least && (is_intricate || node.items.is_some()));
        let mut given = node.example.iter().chain(&node.default).filter(|_| takes_given);
        if let Some(value) = given.find(|it| will_do(it) && self.schema.keywords_allow(node, it)) {
            return Some(value.clone());
        }
        if node.kind == Some(Type::Object) {
            return self.object(node, size);
        }
        let mut items = Vec::new();
        let count = node.min_items.unwrap_or(0).max(i64::from(size != Size::Least));
        self.resize(node, &mut items, count.try_into().ok()?, size)?;
        Some(items.into())
    }

    fn object(&self, node: &Node, size: Size) -> Option<Value> {
        let inner = if size == Size::Full { Size::Full } else { Size::Least };
        let mut fields = Map::new();
        for name in node.required.iter().chain(node.all_of.iter().flat_map(|it| &it.required)) {
            fields.insert(name.clone(), self.make(node.child(name).unwrap_or(&FREE), inner)?);
        }
        let least = node.min_properties.unwrap_or(0).max(i64::from(size != Size::Least)) as usize;
        let most = node.max_properties.map_or(usize::MAX, |most| most as usize);
        for (name, property) in &node.properties {
            let has_room = fields.len() < if size == Size::Full { most } else { least };
            if has_room && !fields.contains_key(name) {
                let inner = if size == Size::Full { Size::Full } else { Size::Filled };
                fields.extend(self.make(property, inner).map(|value| (name.clone(), value)));
            }
        }
        for index in fields.len()..least {
            let key = if index == 0 { ENTRY.into() } else { format!("{ENTRY}{index}") };
            let Some(entry) = child(node, &Step::Field(key.clone())) else { break };
            fields.insert(key, self.make(entry, inner)?);
        }
        Some(fields.into())
    }

    fn resize(&self, list: &Node, items: &mut Vec<Value>, count: usize, size: Size) -> Option<()> {
        let node = child(list, &Step::Index(0)).filter(|_| count <= MOST_ITEMS)?;
        items.truncate(count);
        while items.len() < count {
            let mut item = self.make(node, if size == Size::Full { Size::Full } else { Size::Filled })?;
            if items.contains(&item) && !item.is_object() && !item.is_array() {
                item = self.scalars(node).find(|other| !items.contains(other)).unwrap_or(item);
            }
            items.push(item);
        }
        Some(())
    }

    /// Makes the holders on the way. Null stands for absent.
    pub fn put(&self, node: &Node, holder: &mut Value, steps: &[Step], want: &Want) -> Option<()> {
        let Some((step, rest)) = steps.split_first() else {
            *holder = match want {
                Want::Absent => Value::Null,
                Want::Filled if is_true(holder) => return Some(()),
                Want::Filled => self.make(node, Size::Filled)?,
                Want::Full => self.make(node, Size::Full)?,
                Want::Exactly(value) => value.clone(),
                Want::Items(count) => {
                    let mut items = holder.as_array().cloned().unwrap_or_default();
                    self.resize(node, &mut items, *count, Size::Least).map(|()| items.into())?
                }
            };
            return Some(());
        };
        if node.kind.is_none() && !holder.is_object() && !holder.is_array() {
            *holder = if matches!(step, Step::Index(_)) { json!([]) } else { json!({}) };
        } else if holder.is_null() {
            *holder = node.default.clone().or_else(|| self.make(node, Size::Least))?;
        }
        match (step, holder) {
            (Step::Index(index), Value::Array(items)) => {
                self.resize(node, items, items.len().max(index.saturating_add(1)), Size::Least)?;
                self.put(child(node, step)?, &mut items[*index], rest, want)
            }
            (Step::Field(name), Value::Object(fields)) => {
                let mut field = fields.remove(name).unwrap_or_default();
                self.put(child(node, step)?, &mut field, rest, want)?;
                fields.extend((!field.is_null()).then(|| (name.clone(), field)));
                Some(())
            }
            _ => None,
        }
    }
}
