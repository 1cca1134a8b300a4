//! What one write leaves in the store.

use std::sync::Arc;

use serde_json::Value;

use crate::base::json::Json;
use crate::load::api::convert;
use crate::load::api::crds::Crds;
use crate::load::manifest::Object;

pub(crate) struct AppliedObject {
    pub manifest: Arc<Object>,
    pub before: Option<Arc<Object>>,
    /// `None` when the write is refused, and the very same object as `before` when it changes nothing.
    pub after: Option<Arc<Object>>,
}

impl AppliedObject {
    /// The stored object, when the write created or changed it.
    pub fn edited(&self) -> Option<&Arc<Object>> {
        self.after.as_ref().filter(|after| self.before.as_ref().is_none_or(|before| !Arc::ptr_eq(before, after)))
    }

    /// What the store would hold if the write had left this value.
    pub fn storing(&self, value: Value, crds: &Crds) -> Arc<Object> {
        stored_object(value, self.before.as_deref(), &self.manifest, crds)
    }
}

/// Gives a stored value the status and the managers of the object that it replaces, and its generation.
pub(super) fn stored_object(
    mut stored: Value,
    before: Option<&Object>,
    manifest: &Arc<Object>,
    crds: &Crds,
) -> Arc<Object> {
    let mut old = before.map(Object::parse).unwrap_or_default();
    if let Some(version) = convert::ApiVersion::of(stored.str_at("apiVersion")) {
        old = convert::to(old, version, crds);
    }
    if before.is_none() || old["spec"] != stored["spec"] {
        let generation = old.at("metadata.generation").as_i64().unwrap_or(before.is_some().into());
        stored.set_at("metadata.generation", generation.saturating_add(1).into());
    }
    if let Some(status) = old.take_at("status") {
        stored.set_at("status", status);
    }
    if let Some(managers) =
        before.and_then(|before| capi_check_go::budget::parse_json(&before.managed_fields_in_full()?).ok())
    {
        stored.set_at("metadata.managedFields", managers);
    }
    Object::derive(&stored, Some(manifest))
}
