//! The fields that a manager owns.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

/// A tree of paths into an object.
#[derive(Clone, Debug, Default)]
pub(super) struct FieldSet {
    /// The value here is owned itself, and not just parts of it.
    pub is_member: bool,
    /// The value here is set as one piece, so nothing may be taken out of it.
    pub is_whole: bool,
    pub fields: BTreeMap<String, FieldSet>,
    /// List items, by an object of their key fields or, in a set, by value.
    pub items: HashMap<Value, FieldSet>,
    pub key_names: BTreeSet<String>,
}

/// One step of a path in a [`FieldSet`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Field(String),
    Item(Value),
}

impl FieldSet {
    pub fn add(&mut self, other: FieldSet) {
        self.is_member |= other.is_member;
        self.is_whole |= other.is_whole;
        self.key_names.extend(other.key_names);
        for (name, below) in other.fields {
            self.fields.entry(name).or_default().add(below);
        }
        for (key, below) in other.items {
            self.items.entry(key).or_default().add(below);
        }
    }

    pub fn contains(&self, path: &[Part]) -> bool {
        let found = path.iter().try_fold(self, |set, part| match part {
            Part::Field(name) => set.fields.get(name),
            Part::Item(key) => set.items.get(key),
        });
        found.is_some()
    }

    /// The key under which this set would hold a list item.
    pub fn key_of(&self, item: &Value) -> Value {
        if self.key_names.is_empty() {
            return item.clone();
        }
        self.key_names.iter().filter_map(|name| Some((name.clone(), item.get(name)?.clone()))).collect()
    }

    /// Whether `value` has something at every path of the set.
    pub fn is_covered_by(&self, value: &Value) -> bool {
        let covers = |set: &FieldSet, found: Option<&Value>| found.is_some_and(|found| set.is_covered_by(found));
        let list = value.as_array().filter(|_| !self.items.is_empty());
        let by_key: HashMap<_, _> = list.into_iter().flatten().map(|item| (self.key_of(item), item)).collect();
        self.fields.iter().all(|(name, set)| covers(set, value.get(name)))
            && self.items.iter().all(|(key, set)| covers(set, by_key.get(key).copied()))
    }

    /// The part of `value` that is in the set.
    pub fn extract(&self, value: &Value) -> Value {
        match value {
            Value::Object(fields) if !self.fields.is_empty() => {
                let owned = |(name, set): (&String, &FieldSet)| Some((name.clone(), set.extract(fields.get(name)?)));
                Value::Object(self.fields.iter().filter_map(owned).collect::<Map<_, _>>())
            }
            Value::Array(items) if !self.items.is_empty() => {
                let owned = |item: &Value| {
                    let key = self.key_of(item);
                    let mut part = self.items.get(&key)?.extract(item);
                    if let (Value::Object(fields), Value::Object(key)) = (&mut part, key) {
                        fields.extend(key);
                    }
                    Some(part)
                };
                items.iter().filter_map(owned).collect()
            }
            _ => value.clone(),
        }
    }

    pub fn insert_item(&mut self, key: Value, set: FieldSet, is_map_item: bool) {
        for name in key.as_object().filter(|_| is_map_item).into_iter().flat_map(Map::keys) {
            if !self.key_names.contains(name) {
                self.key_names.insert(name.clone());
            }
        }
        self.items.insert(key, set);
    }
}

/// Reads `fieldsV1`, whose keys are `f:NAME`, `k:KEY`, `v:VALUE` and `.`.
impl<'de> Deserialize<'de> for FieldSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for FieldSet {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a set of fields")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(mut key) = map.next_key::<String>()? {
            match key.split_once(':') {
                Some(("f", _)) => {
                    key.drain(.."f:".len());
                    self.fields.insert(key, map.next_value()?);
                }
                Some((prefix @ ("k" | "v"), json)) => {
                    self.insert_item(
                        capi_check_go::budget::parse_json(json).unwrap_or_default(),
                        map.next_value()?,
                        prefix == "k",
                    );
                }
                _ => {
                    map.next_value::<IgnoredAny>()?;
                    self.is_member |= key == ".";
                }
            }
        }
        self.is_member |= self.fields.is_empty() && self.items.is_empty();
        Ok(self)
    }
}
