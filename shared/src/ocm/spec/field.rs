//! Reading a resource into structs whose fields know their path.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use crate::base::json::strings;
use crate::ocm::release::OcmRelease;

/// A value, and where its resource has it or would have it.
#[derive(derive_more::Deref)]
pub(in crate::ocm) struct Located<T> {
    #[deref]
    value: T,
    pub path: FieldPath,
    /// To show, or to copy whole.
    pub written: Value,
}

pub(in crate::ocm) type List<T> = Vec<Located<T>>;
pub(in crate::ocm) type Map = BTreeMap<String, String>;

/// A type that a field can have. What is absent reads as empty, and wrong types are the schema's to refuse.
pub(in crate::ocm) trait Shape {
    fn schema(release: OcmRelease) -> Value;
    fn read(value: &Value, path: &FieldPath) -> Self;
}

impl<T: Shape> Located<T> {
    pub fn read(value: &Value, path: FieldPath) -> Self {
        Self { value: T::read(value, &path), path, written: value.clone() }
    }

    pub fn is_set(&self) -> bool {
        !self.written.is_null()
    }

    /// Whether it holds anything but empty text, lists and maps.
    pub fn has_content(&self) -> bool {
        has_content(&self.written)
    }

    /// The word as it is written, known to us or not.
    pub fn text(&self) -> &str {
        self.written.as_str().unwrap_or_default()
    }
}

fn has_content(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => items.iter().any(has_content),
        Value::Object(fields) => fields.values().any(has_content),
        Value::Bool(_) | Value::Number(_) => true,
    }
}

impl<T: PartialEq> Located<Option<T>> {
    pub fn is(&self, value: T) -> bool {
        self.value == Some(value)
    }
}

impl<T: Shape> Shape for List<T> {
    fn schema(release: OcmRelease) -> Value {
        json!({"type": "array", "items": T::schema(release)})
    }

    fn read(value: &Value, path: &FieldPath) -> Self {
        let items = value.as_array().into_iter().flatten();
        items.enumerate().map(|(index, item)| Located::read(item, path.index(index))).collect()
    }
}

/// Makes a [`Shape`] of a type that has no fields of its own.
macro_rules! leaf {
    ($type:ty, $schema:tt, $read:expr) => {
        impl Shape for $type {
            fn schema(_: OcmRelease) -> Value {
                json!($schema)
            }

            fn read(value: &Value, _: &FieldPath) -> Self {
                $read(value)
            }
        }
    };
}

leaf!(String, {"type": "string"}, |it: &Value| it.as_str().unwrap_or_default().into());
leaf!(bool, {"type": "boolean"}, |it: &Value| *it == true);
leaf!(Option<i64>, {"type": "integer"}, whole);
// The operator passes no negative number on.
leaf!(Option<u64>, {"type": "integer"}, |it| whole(it)?.try_into().ok());
leaf!(Value, {"type": "object", "x-kubernetes-preserve-unknown-fields": true}, Value::clone);
leaf!(Map, {"type": "object", "additionalProperties": {"type": "string"}}, |it| {
    strings(it).map(|(key, value)| (key.into(), value.into())).collect()
});

/// The API server takes `5.0` for 5.
fn whole(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| Some(value.as_f64()? as i64))
}

/// Declares enums by their words. One reads as `None` when its word is absent or unknown.
macro_rules! words {
    ($(enum $name:ident { $($variant:ident = $word:literal),* $(,)? })*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(in crate::ocm) enum $name { $($variant),* }

        impl Word for $name {
            const ALL: &[Self] = &[$(Self::$variant),*];

            fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }
    )*};
}

pub(in crate::ocm) trait Word: Copy + 'static {
    const ALL: &[Self];

    fn word(self) -> &'static str;
}

impl<W: Word> Shape for Option<W> {
    fn schema(release: OcmRelease) -> Value {
        String::schema(release)
    }

    fn read(value: &Value, _: &FieldPath) -> Self {
        W::ALL.iter().copied().find(|known| value == known.word())
    }
}

/// Declares structs and their schemas at once: each field's type, its path, and calls of [`super::schema::Property`].
/// A field whose name starts with `_` is there for the schema alone.
macro_rules! shapes {
    ($(struct $name:ident {
        $($(#[$doc:meta])* $field:ident: $type:ty = $key:literal $(.$rule:ident($($argument:expr),*))*,)*
    })*) => {$(
        pub(in crate::ocm) struct $name { $($(#[$doc])* pub $field: Located<$type>),* }

        impl Shape for $name {
            fn schema(release: OcmRelease) -> Value {
                Property::object([$(($key, Property::of::<$type>(release) $(.$rule($($argument),*))*)),*])
            }

            fn read(value: &Value, path: &FieldPath) -> Self {
                Self { $($field: Located::read(value.at($key), path.fields($key))),* }
            }
        }
    )*};
}

pub(super) use {shapes, words};
