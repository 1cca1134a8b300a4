//! The CRDs of the two resources, for a state that lacks them.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{OcmSpec, Shape, Word};
use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::ocm::release::OcmRelease;
use crate::ocm::types::OcmRole;

pub(in crate::ocm) fn stand_in<S: OcmSpec>(release: OcmRelease) -> Arc<Object> {
    let mut spec = S::schema(release);
    if S::ROLE == OcmRole::Hub {
        spec["default"] = json!({});
    }
    if release == OcmRelease::Main {
        allow_unknown_fields(&mut spec);
    }
    let root = json!({"type": "object", "properties": {"spec": spec, "status": Value::schema(release)}});
    let (kind, address) = (S::ROLE.of_type().group_kind(), S::ROLE.of_type().crd());
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}});
    let crd = json!({
        "apiVersion": address.of.api_version,
        "kind": address.of.kind,
        "metadata": {"name": address.name},
        "spec": {"group": kind.group, "names": {"kind": kind.name}, "scope": "Cluster", "versions": [version]},
    });
    Object::derive(&crd, None)
}

/// A release that we do not know may have fields that we do not know.
fn allow_unknown_fields(schema: &mut Value) {
    if let Some(items) = schema.get_mut("items") {
        allow_unknown_fields(items);
    }
    if let Some(Value::Object(fields)) = schema.get_mut("properties") {
        fields.values_mut().for_each(allow_unknown_fields);
        schema["x-kubernetes-preserve-unknown-fields"] = true.into();
    }
}

/// One field's schema in one release.
pub(super) struct Property {
    release: OcmRelease,
    schema: Value,
    exists: bool,
    is_required: bool,
}

impl Property {
    pub fn of<T: Shape>(release: OcmRelease) -> Self {
        Self { release, schema: T::schema(release), exists: true, is_required: false }
    }

    pub fn object(properties: impl IntoIterator<Item = (&'static str, Self)>) -> Value {
        let mut object = json!({"type": "object"});
        let mut required = Vec::new();
        for (key, property) in properties.into_iter().filter(|(_, property)| property.exists) {
            if property.is_required {
                required.push(key);
            }
            let slot = key.split('.').fold(&mut object, |parent, name| {
                parent["type"] = "object".into();
                &mut parent["properties"][name]
            });
            *slot = property.schema;
        }
        if !required.is_empty() {
            object["required"] = required.into();
        }
        object
    }

    pub fn since(self, release: OcmRelease) -> Self {
        Self { exists: self.release >= release, ..self }
    }

    /// Only for a path of one step.
    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub fn required_since(self, release: OcmRelease) -> Self {
        Self { is_required: self.release >= release, ..self }
    }

    pub fn with(mut self, keyword: &str, value: impl Into<Value>) -> Self {
        self.schema.set_at(keyword, value.into());
        self
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        self.with("default", default)
    }

    pub fn matching(self, pattern: &str) -> Self {
        self.with("pattern", pattern)
    }

    pub fn port(self, default: i64) -> Self {
        self.or(default).with("maximum", u16::MAX)
    }

    /// The first word is the default.
    pub fn one_of(self, words: &[impl Word]) -> Self {
        self.with("enum", Value::from_iter(words.iter().map(|it| it.word()))).or(words[0].word())
    }

    /// For the words of [`Self::one_of`] that came with `release`.
    pub fn lacking_before(mut self, release: OcmRelease, words: &[impl Word]) -> Self {
        if self.release < release
            && let Value::Array(allowed) = &mut self.schema["enum"]
        {
            allowed.retain(|allowed| words.iter().all(|it| allowed != it.word()));
        }
        self
    }
}
