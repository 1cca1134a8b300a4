//! The address of a value inside an object.

mod by_path;
mod lookup;

use std::fmt;

use serde_json::Value;

pub use by_path::ByPath;
pub use lookup::{Lookup, put_all};

/// A path that prints as Kubernetes writes it: `spec.topology.variables[region].value`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldPath(Box<[Step]>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// `.name`
    Field(String),
    /// `[3]`
    Index(usize),
    /// `[name]`: a key of a map, or the item of a list that goes by that name.
    Key(String),
}

/// The fields by which a list item is known, in the order they are tried.
pub const ITEM_NAME_FIELDS: [&str; 3] = ["name", "class", "path"];

impl FieldPath {
    pub fn root() -> Self {
        Self::default()
    }

    /// A path of plain fields, written with dots.
    pub fn of(dotted: &str) -> Self {
        Self::root().fields(dotted)
    }

    pub fn fields(&self, dotted: &str) -> Self {
        capi_check_go::budget::step();
        let steps = dotted.split('.').filter(|name| !name.is_empty()).map(|name| Step::Field(name.into()));
        Self(self.0.iter().cloned().chain(steps).collect())
    }

    pub fn field(&self, name: &str) -> Self {
        self.with(Step::Field(name.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.with(Step::Index(index))
    }

    pub fn key(&self, key: &str) -> Self {
        self.with(Step::Key(key.into()))
    }

    pub fn join(&self, rest: &FieldPath) -> Self {
        Self([self.steps(), rest.steps()].concat().into())
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].into())
    }

    pub fn starts_with(&self, prefix: &FieldPath) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// Whether one path leads into the other, however each writes the keys of maps.
    pub fn overlaps(&self, other: &FieldPath) -> bool {
        capi_check_go::budget::step();
        self.0.iter().zip(&other.0).all(|steps| match steps {
            (Step::Field(a) | Step::Key(a), Step::Field(b) | Step::Key(b)) => a == b,
            (a, b) => a == b,
        })
    }

    pub fn strip_prefix(&self, prefix: &FieldPath) -> Option<Self> {
        self.0.strip_prefix(prefix.steps()).map(|rest| Self(rest.into()))
    }

    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| step.get(value))
    }

    /// Writes or removes the value, making the maps and lists on the way. An item that is not there is appended.
    pub fn put(&self, root: &mut Value, value: Option<Value>) {
        put(root, &self.0, value);
    }

    fn with(&self, step: Step) -> Self {
        capi_check_go::budget::step();
        Self(self.0.iter().cloned().chain([step]).collect())
    }
}

fn put(holder: &mut Value, steps: &[Step], value: Option<Value>) {
    let Some((step, rest)) = steps.split_first() else { return *holder = value.unwrap_or_default() };
    if value.is_none() && step.get(holder).is_none() {
        return;
    }
    let is_removal = value.is_none() && rest.is_empty();
    let index = match (step, &*holder) {
        (Step::Index(index), _) => *index,
        (Step::Key(name), Value::Array(items)) => {
            items.iter().position(|item| item_name(item) == Some(name)).unwrap_or(items.len())
        }
        (Step::Field(name) | Step::Key(name), _) => {
            let mut fields = if let Value::Object(fields) = holder.take() { fields } else { Default::default() };
            if is_removal {
                fields.remove(name);
            } else {
                put(fields.entry(name).or_insert(Value::Null), rest, value);
            }
            return *holder = fields.into();
        }
    };
    let mut items = if let Value::Array(items) = holder.take() { items } else { Vec::new() };
    let index = index.min(items.len());
    if is_removal {
        items.remove(index);
    } else {
        items.resize(items.len().max(index + 1), Value::Null);
        put(&mut items[index], rest, value);
    }
    *holder = items.into();
}

impl FromIterator<Step> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

impl Step {
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match (self, value) {
            (Step::Field(name) | Step::Key(name), Value::Object(map)) => map.get(name),
            (Step::Index(index), Value::Array(items)) => items.get(*index),
            (Step::Key(name), Value::Array(items)) => items.iter().find(|item| item_name(item) == Some(name)),
            _ => None,
        }
    }
}

/// The name by which `[name]` finds this list item.
pub fn item_name(item: &Value) -> Option<&str> {
    capi_check_go::budget::step();
    ITEM_NAME_FIELDS.iter().find_map(|field| item.get(field)?.as_str())
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if position == 0 => f.write_str(name)?,
                Step::Field(name) => write!(f, ".{name}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) => write!(f, "[{key}]")?,
            }
        }
        Ok(())
    }
}
