//! The management cluster before and after an apply, as the controllers' rules see it.

use std::sync::Arc;

use capi_check_schema::path::{ByPath, FieldPath};
use jiff::Timestamp;
use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::base::labels;
use crate::base::release::Release;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::coverage::Coverage;
use crate::load::diff;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::{Cause, Change, Source};

#[derive(Clone, Copy)]
pub(crate) struct BeforeAfter<'a> {
    pub installation: &'a Installation,
    pub crds: &'a Crds,
    pub before: &'a State,
    /// With the manifests stored, but before any controller has acted on them.
    pub after: &'a State,
    /// How the state was read. There are none for objects that capi-check did not read itself.
    pub coverages: &'a [Coverage],
    pub now: Timestamp,
    pub baseline: Baseline,
}

/// What `before` is, and how far it is trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Baseline {
    /// Manifests, taken as rolled out. It has no Machines.
    Assumed,
    /// A state, in which a Cluster whose status says so has the objects that its class gives.
    Reconciled,
    /// A state, whose objects of Cluster API's own kinds are compared afresh.
    Observed,
}

/// An object in the API version that its controller works on, without its status.
#[derive(Clone, Debug)]
pub(crate) struct ApiObject {
    pub value: Arc<Value>,
    /// What it was read from. An object that a topology is yet to write has none.
    pub object: Option<Arc<Object>>,
    /// Who wrote each field that a topology changed.
    pub causes: ByPath<Cause>,
}

impl BeforeAfter<'_> {
    pub fn is_from_manifests(&self) -> bool {
        self.baseline == Baseline::Assumed
    }

    /// Whether every object of this kind in the namespace was read, so that what the state lacks does not exist.
    pub fn was_listed(&self, kind: Kind, namespace: &str) -> bool {
        self.coverages.iter().any(|coverage| coverage.covers(namespace) && coverage.listed.contains(&kind.into()))
    }

    /// The release whose core controllers act on `state`, which is `before` or `after`.
    pub fn release_over(&self, state: &State) -> Release {
        if std::ptr::eq(state, self.after) { self.installation.core } else { self.installation.former().core }
    }

    pub fn read(&self, object: &Arc<Object>) -> ApiObject {
        ApiObject { object: Some(object.clone()), ..ApiObject::new(self.in_controller_version(object.parse_intent())) }
    }

    pub fn in_controller_version(&self, object: Value) -> Value {
        let group = Kind::of(object.str_at("apiVersion"), "").group;
        let version = ApiVersion::stored_by(self.installation.release_for(group));
        convert::to(object, version, self.crds)
    }

    /// The same for an object that many share. One that needs no conversion is not parsed again.
    pub fn stored_form(&self, object: &Arc<Object>) -> Arc<Object> {
        let version = ApiVersion::stored_by(self.installation.release_for(object.group_kind().group));
        if ApiVersion::of(object.api_version()).is_none_or(|own| own == version) {
            return object.clone();
        }
        Object::derive(&convert::to(object.parse(), version, self.crds), Some(object))
    }

    /// Whether the apply created this object of `after`, or changed what is stored of it.
    pub fn is_edited(&self, object: &Arc<Object>) -> bool {
        self.before.counterpart(object).is_none_or(|old| !Arc::ptr_eq(old, object))
    }
}

impl ApiObject {
    pub fn new(value: Value) -> Self {
        Self { value: Arc::new(value), object: None, causes: ByPath::default() }
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::of_object(&self.value)
    }

    pub fn name(&self) -> &str {
        self.value.str_at("metadata.name")
    }

    pub fn api_version(&self) -> &str {
        self.value.str_at("apiVersion")
    }

    pub fn annotations(&self) -> &Value {
        self.value.at("metadata.annotations")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations()[key].as_str()
    }

    /// Who wrote the value at `path`: a part of the class, or else the line of the manifest.
    pub fn cause_of(&self, path: &FieldPath) -> Option<Cause> {
        let written = self.causes.first_overlapping(path);
        let in_manifest = || Some(Cause { source: Some(self.locate(path)?), ..Cause::default() });
        written.and_then(|cause| cause.clone().if_known()).or_else(in_manifest)
    }

    /// As [`Self::differences_from`], each with its cause.
    pub fn changes_from(&self, old: &Value) -> Vec<Change> {
        self.differences_from(old)
            .into_iter()
            .map(|it| Change { cause: self.cause_of(&it.path), ..it.into() })
            .collect()
    }

    /// How it differs from `old` in what people write: the spec, labels and annotations.
    pub fn differences_from(&self, old: &Value) -> Vec<diff::Difference> {
        let [old_metadata, new_metadata] = [old, &self.value].map(|object| {
            let annotations = labels::without_records(object.at("metadata.annotations"));
            let labels = object.at("metadata.labels").as_object().cloned().unwrap_or_default();
            Value::from_iter([("annotations", annotations), ("labels", labels)])
        });
        let mut found = diff::under(&FieldPath::of("metadata"), &old_metadata, &new_metadata);
        found.extend(diff::under(&FieldPath::of("spec"), &old["spec"], &self.value["spec"]));
        found
    }

    fn locate(&self, path: &FieldPath) -> Option<Source> {
        self.object.as_ref().filter(|object| object.is_derived())?.locate(path)
    }
}
