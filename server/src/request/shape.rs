//! Where a value departs from its schema in the specification, in words for the person who sent it.

use jiff::Timestamp;
use serde_json::{Map, Value};
use utoipa::Number;
use utoipa::openapi::schema::{AdditionalProperties, ArrayItems, Object};
use utoipa::openapi::{KnownFormat, RefOr, Schema, SchemaFormat, Type};

use crate::openapi::{resolve, type_of};

pub(super) struct Mismatch {
    /// Such as `files[0].name`.
    pub path: String,
    pub flaw: Flaw,
}

pub(super) enum Flaw {
    /// The object at the path has a field that is none of `known`.
    Unknown {
        name: String,
        known: Vec<&'static str>,
    },
    Missing,
    /// What the value must be.
    Expected(String),
}

/// The first mismatch. Null is taken for a value that is left out.
pub(super) fn check(value: &Value, schema: &'static RefOr<Schema>, path: &str) -> Result<(), Mismatch> {
    let expected = |what| Err(Mismatch { path: path.into(), flaw: Flaw::Expected(what) });
    match (resolve(schema), value) {
        (_, Value::Null) => Ok(()),
        (Some(Schema::Array(list)), Value::Array(items)) => match &list.items {
            ArrayItems::RefOrSchema(schema) => {
                items.iter().enumerate().try_for_each(|(index, item)| check(item, schema, &format!("{path}[{index}]")))
            }
            ArrayItems::False => Ok(()),
        },
        (Some(Schema::Array(list)), _) => match &list.items {
            ArrayItems::RefOrSchema(item) if let Some(Schema::Object(item)) = resolve(item) => {
                expected(format!("a list, of which each item is {}", describe(item)))
            }
            _ => expected("a list".into()),
        },
        (Some(Schema::Object(object)), _) if !fits(value, object) => expected(describe(object)),
        (Some(Schema::Object(object)), Value::Object(fields)) => check_fields(fields, object, path),
        _ => Ok(()),
    }
}

fn check_fields(fields: &Map<String, Value>, object: &'static Object, path: &str) -> Result<(), Mismatch> {
    let below = |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
    for (name, value) in fields {
        match (object.properties.get(name), object.additional_properties.as_deref()) {
            (Some(schema), _) | (None, Some(AdditionalProperties::RefOr(schema))) => {
                check(value, schema, &below(name))?
            }
            (None, Some(AdditionalProperties::FreeForm(false))) => {
                let known = object.properties.keys().map(String::as_str).collect();
                return Err(Mismatch { path: path.into(), flaw: Flaw::Unknown { name: name.clone(), known } });
            }
            (None, _) => {}
        }
    }
    match object.required.iter().find(|name| fields.get(*name).is_none_or(Value::is_null)) {
        Some(name) => Err(Mismatch { path: below(name), flaw: Flaw::Missing }),
        None => Ok(()),
    }
}

fn fits(value: &Value, object: &Object) -> bool {
    if let Some(choices) = &object.enum_values {
        return choices.contains(value);
    }
    match type_of(object) {
        Some(Type::String) if is_time(object) => value.as_str().is_some_and(|text| text.parse::<Timestamp>().is_ok()),
        Some(Type::String) => value.is_string(),
        Some(Type::Boolean) => value.is_boolean(),
        Some(Type::Integer) => value.as_i64().is_some_and(|number| {
            bound(&object.minimum).is_none_or(|least| number >= least)
                && bound(&object.maximum).is_none_or(|most| number <= most)
        }),
        Some(Type::Number) => value.is_number(),
        Some(Type::Object) => value.is_object(),
        _ => true,
    }
}

fn describe(object: &Object) -> String {
    if let Some(choices) = &object.enum_values {
        return format!("one of {}", Vec::from_iter(choices.iter().filter_map(Value::as_str)).join(", "));
    }
    match type_of(object) {
        Some(Type::String) if is_time(object) => "a time such as 2031-01-31T12:00:00Z".into(),
        Some(Type::String) => "a string".into(),
        Some(Type::Boolean) => "true or false".into(),
        Some(Type::Integer) => match (bound(&object.minimum), bound(&object.maximum)) {
            (Some(least), Some(most)) => format!("a whole number from {least} to {most}"),
            (Some(least), None) => format!("a whole number of {least} or more"),
            (None, _) => "a whole number".into(),
        },
        Some(Type::Number) => "a number".into(),
        _ if object.required.is_empty() => "an object".into(),
        _ => format!("an object with {}", object.required.join(" and ")),
    }
}

fn is_time(object: &Object) -> bool {
    object.format == Some(SchemaFormat::KnownFormat(KnownFormat::DateTime))
}

fn bound(limit: &Option<Number>) -> Option<i64> {
    match limit.as_ref()? {
        Number::Int(limit) => i64::try_from(*limit).ok(),
        Number::UInt(limit) => i64::try_from(*limit).ok(),
        Number::Float(limit) => Some(*limit as i64),
    }
}
