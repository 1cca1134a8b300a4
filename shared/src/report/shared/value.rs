//! A value that many changes hold together.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// About this many bytes of JSON make a value worth looking up.
const LONG: usize = 256;
/// What JSON takes for a number, or around a text.
const FRAME: usize = 4;

/// A JSON value whose clones are one in memory. It is hashed once, and is equal to a clone at a glance.
#[derive(Clone, Debug)]
pub struct SharedValue(Arc<(Value, OnceLock<u64>)>);

impl SharedValue {
    pub(crate) fn is_long(&self) -> bool {
        self.is_longer_than(LONG)
    }

    pub(crate) fn is_longer_than(&self, bytes: usize) -> bool {
        room_after(self, bytes).is_none()
    }

    /// True if `is_sought` holds for a text or a key in it.
    pub(crate) fn has_text(&self, is_sought: impl Fn(&str) -> bool) -> bool {
        has_text(self, &is_sought)
    }

    /// Edits a copy, and stays shared if that comes out the same.
    pub(crate) fn edit<T>(&mut self, edit: impl FnOnce(&mut Value) -> T) -> T {
        let mut copy = Value::clone(self);
        let outcome = edit(&mut copy);
        if copy != **self {
            *self = copy.into();
        }
        outcome
    }
}

fn room_after(value: &Value, room: usize) -> Option<usize> {
    let room = room.checked_sub(FRAME)?;
    match value {
        Value::String(text) => room.checked_sub(text.len()),
        Value::Array(items) => items.iter().try_fold(room, |room, item| room_after(item, room)),
        Value::Object(fields) => {
            fields.iter().try_fold(room, |room, (key, field)| room_after(field, room.checked_sub(key.len())?))
        }
        _ => Some(room),
    }
}

fn has_text(value: &Value, is_sought: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_sought(text),
        Value::Array(items) => items.iter().any(|item| has_text(item, is_sought)),
        Value::Object(fields) => fields.iter().any(|(key, field)| is_sought(key) || has_text(field, is_sought)),
        _ => false,
    }
}

impl From<Value> for SharedValue {
    fn from(value: Value) -> Self {
        Self(Arc::new((value, OnceLock::new())))
    }
}

impl Deref for SharedValue {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0.0
    }
}

impl PartialEq for SharedValue {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Eq for SharedValue {}

impl Hash for SharedValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (value, hash) = &*self.0;
        state.write_u64(*hash.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            value.hash(&mut hasher);
            hasher.finish()
        }));
    }
}

impl Serialize for SharedValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Value::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for SharedValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}
