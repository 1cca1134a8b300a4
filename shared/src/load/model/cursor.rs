//! A value together with its place in an object, read with its type checked.

use std::collections::{BTreeMap, HashSet};

use capi_check_schema::path::{FieldPath, item_name};
use serde_json::Value;

use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::report::Code;
use crate::report::codes::admission::WRONG_FIELD_TYPE;

/// Methods take a dotted path below the cursor. Null counts as absent.
#[derive(Clone, Debug)]
pub(crate) struct Cursor<'a> {
    pub value: &'a Value,
    pub path: FieldPath,
}

impl<'a> Cursor<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, path: FieldPath::root() }
    }

    pub fn has(&self, dotted: &str) -> bool {
        self.value.has(dotted)
    }

    /// An issue about a field below.
    pub fn issue(&self, code: &'static Code, dotted: &str, message: impl Into<String>) -> FieldError {
        FieldError::new(code, self.path.fields(dotted), message)
    }

    /// Of a field's v1beta2 and v1beta1 names, the one that is set, or else the first.
    pub fn either<'n>(&self, v1beta2: &'n str, v1beta1: &'n str) -> &'n str {
        if !self.has(v1beta2) && self.has(v1beta1) { v1beta1 } else { v1beta2 }
    }

    /// The object at `dotted`, or null when there is none.
    pub fn object(&self, dotted: &str) -> Result<Self, FieldError> {
        let value = self.typed(dotted, "an object", |value| value.is_object().then_some(value))?;
        Ok(Self { value: value.unwrap_or(&Value::Null), path: self.path.fields(dotted) })
    }

    pub fn optional_text(&self, dotted: &str) -> Result<Option<&'a str>, FieldError> {
        self.typed(dotted, "a string", Value::as_str)
    }

    pub fn text(&self, dotted: &str) -> Result<&'a str, FieldError> {
        Ok(self.optional_text(dotted)?.unwrap_or_default())
    }

    /// The text, unless it is absent or empty.
    pub fn filled_text(&self, dotted: &str) -> Result<Option<&'a str>, FieldError> {
        Ok(self.optional_text(dotted)?.filter(|text| !text.is_empty()))
    }

    pub fn flag(&self, dotted: &str) -> Result<bool, FieldError> {
        Ok(self.typed(dotted, "true or false", Value::as_bool)?.unwrap_or_default())
    }

    pub fn integer(&self, dotted: &str) -> Result<Option<i64>, FieldError> {
        self.typed(dotted, "a 32-bit whole number", |value| {
            let number = value.as_f64().filter(|number| number.fract() == 0.0)?;
            i32::try_from(number as i64).ok().map(i64::from)
        })
    }

    /// The objects of a list, each addressed by its index.
    pub fn items(&self, dotted: &str) -> Result<Vec<Self>, FieldError> {
        self.list(dotted, |path, index, _| path.index(index))
    }

    /// The objects of a list, each addressed by its name where that finds it.
    pub fn named_items(&self, dotted: &str) -> Result<Vec<Self>, FieldError> {
        let mut seen = HashSet::new();
        self.list(dotted, |path, index, item| match item_name(item) {
            Some(name) if !name.is_empty() && seen.insert(name) => path.key(name),
            _ => path.index(index),
        })
    }

    pub fn texts(&self, dotted: &str) -> Result<Vec<&'a str>, FieldError> {
        let items = self.typed(dotted, "a list", Value::as_array)?.into_iter().flatten().enumerate();
        items.map(|(index, item)| text_of(item, || self.path.fields(dotted).index(index))).collect()
    }

    pub fn text_map(&self, dotted: &str) -> Result<BTreeMap<&'a str, &'a str>, FieldError> {
        let entries = self.typed(dotted, "a map", Value::as_object)?.into_iter().flatten();
        (entries.filter(|(_, value)| !value.is_null()))
            .map(|(key, value)| Ok((key.as_str(), text_of(value, || self.path.fields(dotted).key(key))?)))
            .collect()
    }

    fn list(
        &self,
        dotted: &str,
        mut place: impl FnMut(&FieldPath, usize, &'a Value) -> FieldPath,
    ) -> Result<Vec<Self>, FieldError> {
        let Some(items) = self.typed(dotted, "a list", Value::as_array)? else { return Ok(Vec::new()) };
        let list_path = self.path.fields(dotted);
        let cursor = |(index, value): (usize, &'a Value)| {
            let path = place(&list_path, index, value);
            if value.is_object() { Ok(Self { value, path }) } else { Err(wrong_type(path, "an object", value)) }
        };
        items.iter().enumerate().map(cursor).collect()
    }

    fn typed<T>(
        &self,
        dotted: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, FieldError> {
        let mut value = self.value;
        let mut walked = 0;
        for name in dotted.split('.') {
            if !value.is_object() && !value.is_null() {
                return Err(wrong_type(self.path.fields(&dotted[..walked]), "an object", value));
            }
            value = &value[name];
            walked += name.len() + 1;
        }
        if value.is_null() {
            return Ok(None);
        }
        read(value).map(Some).ok_or_else(|| wrong_type(self.path.fields(dotted), expected, value))
    }
}

/// Whether the text holds a `${VARIABLE}` that clusterctl or envsubst would have replaced.
pub(crate) fn has_placeholder(text: &str) -> bool {
    let is_name = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && rest.contains('}');
    text.split("${").skip(1).any(is_name)
}

fn text_of(value: &Value, path: impl FnOnce() -> FieldPath) -> Result<&str, FieldError> {
    value.as_str().ok_or_else(|| wrong_type(path(), "a string", value))
}

fn wrong_type(path: FieldPath, expected: &str, value: &Value) -> FieldError {
    let found = match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    let help = match value {
        Value::String(text) if has_placeholder(text) => "substitute the ${VARIABLE} before you apply or check".into(),
        Value::Bool(_) | Value::Number(_) if expected == "a string" => "put the value in quotes".into(),
        _ => format!("write {expected} here"),
    };
    FieldError::new(&WRONG_FIELD_TYPE, path, format!("this must be {expected}, not {found}")).help(help)
}
