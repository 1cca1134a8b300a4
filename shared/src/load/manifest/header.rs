//! The one pass over an object's text that finds its name and the places of its large parts.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::raw::{self, Text};

/// The top-level fields of a document, each as its JSON text. Null counts as absent.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Header<'a> {
    pub api_version: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub metadata: Option<Metadata<'a>>,
    pub spec: Option<&'a str>,
    pub status: Option<&'a str>,
    pub items: Vec<&'a str>,
    /// Whether `items` is there and is no list.
    pub has_odd_items: bool,
    /// Each key's name and token, in order and with repeats.
    pub keys: Vec<(Cow<'a, str>, &'a str)>,
    /// Whether a `kind` replaced another.
    pub has_two_kinds: bool,
    /// Whether the text is known to parse, and to have no float and no repeated key.
    pub is_plain: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Metadata<'a> {
    pub name: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub labels: Option<&'a str>,
    pub owner_references: Option<&'a str>,
    pub deletion_timestamp: Option<&'a str>,
    pub managed_fields: Option<&'a str>,
    pub resource_version: Option<&'a str>,
    pub continue_token: Option<&'a str>,
    pub remaining: Option<&'a str>,
}

impl<'a> Header<'a> {
    /// Takes a field other than `metadata` and `items`.
    pub fn note(&mut self, key: &str, value: Option<&'a str>) {
        match key {
            "apiVersion" => self.api_version = value,
            "kind" => {
                self.has_two_kinds |= self.kind.is_some() && self.kind != value;
                self.kind = value;
            }
            "spec" => self.spec = value,
            "status" => self.status = value,
            _ => {}
        }
    }
}

impl<'a> Metadata<'a> {
    pub fn note(&mut self, key: &str, value: Option<&'a str>) {
        match key {
            "name" => self.name = value,
            "namespace" => self.namespace = value,
            "labels" => self.labels = value,
            "ownerReferences" => self.owner_references = value,
            "deletionTimestamp" => self.deletion_timestamp = value,
            "managedFields" => self.managed_fields = value,
            "resourceVersion" => self.resource_version = value,
            "continue" => self.continue_token = value,
            "remainingItemCount" => self.remaining = value,
            _ => {}
        }
    }
}

/// `None` for anything but a list.
#[derive(Default)]
struct Items<'a>(Option<Vec<&'a str>>);

fn text<'de, A: MapAccess<'de>>(map: &mut A) -> Result<Option<&'de str>, A::Error> {
    Ok(map.next_value::<Option<&RawValue>>()?.map(RawValue::get))
}

/// Reads the type with a visitor that starts empty, and leaves it empty for a scalar: unrelated files hold anything.
macro_rules! lenient {
    ($name:ident { $($visit:item)* }) => {
        impl<'de> Deserialize<'de> for $name<'de> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Self::default())
            }
        }

        impl<'de> Visitor<'de> for $name<'de> {
            type Value = Self;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("any value")
            }

            fn visit_unit<E>(self) -> Result<Self, E> { Ok(self) }
            fn visit_bool<E>(self, _: bool) -> Result<Self, E> { Ok(self) }
            fn visit_i64<E>(self, _: i64) -> Result<Self, E> { Ok(self) }
            fn visit_u64<E>(self, _: u64) -> Result<Self, E> { Ok(self) }
            fn visit_f64<E>(self, _: f64) -> Result<Self, E> { Ok(self) }
            fn visit_str<E>(self, _: &str) -> Result<Self, E> { Ok(self) }

            $($visit)*
        }
    };
}

lenient!(Header {
    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(token) = map.next_key::<&RawValue>()?.map(RawValue::get) {
            capi_check_go::budget::step();
            let key = raw::key(token);
            match &*key {
                "metadata" => self.metadata = map.next_value()?,
                "items" => {
                    let items = map.next_value::<Option<Items>>()?.map(|items| items.0);
                    self.has_odd_items = matches!(items, Some(None));
                    self.items = items.flatten().unwrap_or_default();
                }
                _ => self.note(&key, text(&mut map)?),
            }
            self.keys.push((key, token));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        Ok(Self { items: Items::default().visit_seq(items)?.0.unwrap_or_default(), ..self })
    }
});

lenient!(Metadata {
    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Text(key)) = map.next_key()? {
            self.note(&key, text(&mut map)?);
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }
});

lenient!(Items {
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(map).map(|_| self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let mut texts = Vec::new();
        while let Some(item) = items.next_element::<&RawValue>()? {
            capi_check_go::budget::step();
            texts.push(item.get());
        }
        Ok(Self(Some(texts)))
    }
});
