//! Looking into JSON text without building values. As in kubectl, the last of two equal keys wins.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A string that is borrowed unless it holds escapes.
#[derive(serde::Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The keys and values of a JSON object, both as the text they were written in.
#[derive(Default)]
pub(super) struct Entries<'a>(Vec<(&'a RawValue, &'a RawValue)>);

/// A value, and the key it stands under.
pub(super) struct Found<'a> {
    pub key: Option<&'a str>,
    pub value: &'a str,
}

pub(super) fn string(json: &str) -> Option<Cow<'_, str>> {
    // The text is well formed, and most has no escape.
    if let Some(inner) = json.strip_prefix('"').and_then(|it| it.strip_suffix('"')).filter(|it| !it.contains('\\')) {
        return Some(inner.into());
    }
    serde_json::from_str::<Text>(json).ok().map(|text| text.0)
}

/// The name that a key's token spells.
pub(super) fn key(token: &str) -> Cow<'_, str> {
    let written = &token[1..token.len() - 1];
    if written.contains('\\') { string(token).unwrap_or(written.into()) } else { written.into() }
}

pub(super) fn items(json: &str) -> Vec<&str> {
    capi_check_go::budget::parse_json::<Vec<&RawValue>>(json)
        .unwrap_or_default()
        .into_iter()
        .map(RawValue::get)
        .collect()
}

impl<'a> Entries<'a> {
    /// Anything but an object has no entries.
    pub fn of(json: &'a str) -> Self {
        capi_check_go::budget::parse_json(json).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().map(|(key, value)| (key.get(), value.get()))
    }

    pub fn find(&self, name: &str) -> Option<Found<'a>> {
        let (key, value) = self.0.iter().rfind(|(token, _)| key(token.get()) == name)?;
        Some(Found { key: Some(key.get()), value: value.get() })
    }

    pub fn string(&self, name: &str) -> Option<Cow<'a, str>> {
        string(self.find(name)?.value)
    }
}

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries::default())
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
