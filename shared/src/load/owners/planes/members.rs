//! A provider's Go structs, as far as a comparison can tell JSON apart by them.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

/// The fields of a struct: names apart by spaces, with their type.
pub(crate) type Members = &'static [(&'static str, Go)];

#[derive(Clone, Copy)]
pub(crate) enum Go {
    /// A string, number, flag or list of strings, whose zero value equals absence.
    Plain,
    /// A pointer, which counts as it is written.
    Pointer,
    /// JSON that is compared as bytes, so that a null in it differs from absence.
    Raw,
    /// The user's own keys.
    Map,
    Struct(Members),
    /// A struct whose fields stand in its parent.
    Inline(Members),
    /// A struct that differs from absence even when it is empty.
    PointerTo(Members),
    ListOf(Members),
    MapOf(Members),
}

/// A value, split by what its struct declares.
#[derive(Default)]
pub(crate) struct Decoded {
    /// The declared fields, without those that are zero.
    pub known: Value,
    /// The other fields, in their places.
    pub unknown: Value,
    /// The lists and maps that are written out as empty. Go tells them from absent ones, and never writes them.
    pub empties: Vec<FieldPath>,
}

pub(super) fn find(members: Members, name: &str) -> Option<Go> {
    members.iter().find_map(|(names, go)| match go {
        Go::Inline(inner) => find(inner, name),
        _ => names.split_whitespace().any(|own| own == name).then_some(*go),
    })
}

impl Decoded {
    pub fn of(members: Members, value: &Value) -> Self {
        let mut empties = Vec::new();
        let (known, unknown) = split(Go::PointerTo(members), value, &FieldPath::root(), &mut empties);
        let or_empty = |part: Value| if part.is_null() { Value::Object(serde_json::Map::new()) } else { part };
        Self { known: or_empty(known), unknown: or_empty(unknown), empties }
    }
}

/// The known and the unknown part, each null when there is none. A value of the wrong type is unknown.
fn split(go: Go, value: &Value, path: &FieldPath, empties: &mut Vec<FieldPath>) -> (Value, Value) {
    capi_check_go::budget::step();
    let is_empty = value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty());
    match (go, value) {
        (Go::Plain | Go::Map | Go::ListOf(_) | Go::MapOf(_), _) if is_empty => {
            empties.push(path.clone());
            (Value::Null, Value::Null)
        }
        (Go::Plain, _) if *value == "" || *value == false || *value == 0 => (Value::Null, Value::Null),
        (Go::Plain | Go::Pointer | Go::Map, _) => (value.clone(), Value::Null),
        (Go::Raw, Value::Object(_) | Value::Array(_)) => (with_nulls_spelled(value), Value::Null),
        (Go::Raw, _) => (value.clone(), Value::Null),
        (Go::ListOf(members), Value::Array(items)) => {
            let each = |(index, item)| split(Go::PointerTo(members), item, &path.index(index), empties);
            let (known, unknown): (Vec<_>, Vec<_>) = items.iter().enumerate().map(each).unzip();
            (known.into(), if unknown.iter().all(Value::is_null) { Value::Null } else { unknown.into() })
        }
        (Go::Struct(members) | Go::PointerTo(members) | Go::MapOf(members), Value::Object(fields)) => {
            let (mut known, mut unknown) = (Value::Null, Value::Null);
            if !matches!(go, Go::Struct(_)) {
                known = Value::Object(serde_json::Map::new());
            }
            for (name, field) in fields {
                let member =
                    if matches!(go, Go::MapOf(_)) { Some(Go::PointerTo(members)) } else { find(members, name) };
                let parts = match member {
                    Some(member) => split(member, field, &path.field(name), empties),
                    None => (Value::Null, field.clone()),
                };
                for (whole, part) in [(&mut known, parts.0), (&mut unknown, parts.1)] {
                    if !part.is_null() {
                        whole[name] = part;
                    }
                }
            }
            (known, unknown)
        }
        _ => (Value::Null, value.clone()),
    }
}

fn with_nulls_spelled(value: &Value) -> Value {
    match value {
        Value::Null => "(null)".into(),
        Value::Array(items) => items.iter().map(with_nulls_spelled).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name, with_nulls_spelled(field))).collect(),
        _ => value.clone(),
    }
}
