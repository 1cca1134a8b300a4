//! Settings that pass from an entry of the topology, or else of the class, into the generated object.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::{Desired, Generator};
use crate::base::json::Json;
use crate::load::model::Metadata;
use crate::topology::inputs::Place;

/// A field of the entries, and the field of the object that takes its value.
pub(super) type Setting = (&'static str, &'static str);

/// One of the two entries that describe a control plane or a worker.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub raw: &'a Value,
    pub path: &'a FieldPath,
    pub metadata: &'a Metadata,
}

#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    pub topology: Entry<'a>,
    pub class: Entry<'a>,
}

impl Entries<'_> {
    pub fn pass<'s>(self, settings: impl IntoIterator<Item = &'s Setting>, object: &mut Desired) {
        for (from, to) in settings {
            let (value, place) = match (self.topology.raw.at(from), self.class.raw.at(from)) {
                (value, _) if is_set(value) => (value, Place::Cluster(self.topology.path.fields(from))),
                (_, value) if is_set(value) => (value, Place::Class(self.class.path.fields(from))),
                _ => continue,
            };
            object.set(to, value.clone(), place);
        }
    }

    /// Labels or annotations, where the topology wins key by key. Notes who set each under every one of `holders`.
    pub fn merged(self, section: Section, holders: &[&str], object: &mut Desired) -> BTreeMap<String, String> {
        let mut merged = BTreeMap::new();
        for (entry, place) in [(self.topology, Place::Cluster as fn(_) -> _), (self.class, Place::Class)] {
            for (key, value) in section.of(entry.metadata) {
                merged.entry(key.clone()).or_insert_with(|| value.clone());
                let written = place(entry.metadata.path.field(section.field()).key(key));
                let paths = holders.iter().map(|holder| FieldPath::of(holder).field(section.field()).key(key));
                object.settings.extend(paths.map(|path| (path, written.clone())));
            }
        }
        merged
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Labels,
    Annotations,
}

impl Section {
    pub const ALL: [Self; 2] = [Self::Labels, Self::Annotations];

    pub fn field(self) -> &'static str {
        match self {
            Self::Labels => "labels",
            Self::Annotations => "annotations",
        }
    }

    fn of(self, metadata: &Metadata) -> &BTreeMap<String, String> {
        match self {
            Self::Labels => &metadata.labels,
            Self::Annotations => &metadata.annotations,
        }
    }
}

/// An empty list is set, since it takes the place of the class's.
pub(super) fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Object(fields) => fields.values().any(is_set),
        _ => true,
    }
}

impl Desired<'_> {
    pub(super) fn set(&mut self, field: &str, value: Value, place: Place) {
        self.value.set_at(field, value);
        self.settings.push((FieldPath::of(field), place));
    }
}

impl Generator<'_, '_> {
    pub(super) fn set_version(self, field: &str, object: &mut Desired) {
        object.set(field, self.version.into(), Place::Cluster(FieldPath::of("spec.topology.version")));
    }
}
