//! Server-side apply: merging by the schema's list types, and removing by who owns what.

mod field_set;
mod kept;
mod layout;
mod merge;
mod takeover;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;

use capi_check_schema::syntax::annotations_fit;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use self::field_set::{FieldSet, Part};
use self::kept::Kept;
use self::layout::Layout;
pub(crate) use self::takeover::Takeover;
use super::endpoint::Endpoint;
use super::metadata;
use super::metadata::last_applied;
use crate::base::json::Json;
use crate::base::labels::{LAST_APPLIED, set_annotation, take_annotation};
use crate::load::api::convert::{self, ApiVersion};
use crate::load::field_error::FieldError;
use crate::report::Advice;
use crate::report::codes::apply::FIELD_CONFLICT;

/// The manager for which the API server keeps up the last-applied annotation.
pub(super) const KUBECTL: &str = "kubectl";

/// One entry of `managedFields`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manager<'a> {
    #[serde(borrow, default, rename = "manager")]
    name: Cow<'a, str>,
    operation: Operation,
    #[serde(borrow, default)]
    api_version: Cow<'a, str>,
    #[serde(borrow, default)]
    subresource: Cow<'a, str>,
    #[serde(borrow, rename = "fieldsV1")]
    fields: Option<&'a RawValue>,
    #[serde(skip)]
    recorded: OnceCell<FieldSet>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
enum Operation {
    Apply,
    Update,
}

impl<'a> Manager<'a> {
    /// The managers of everything but the status.
    pub fn read_all(managed_fields: Option<&'a str>) -> Vec<Self> {
        let all = managed_fields
            .and_then(|json| capi_check_go::budget::parse_json::<Vec<Self>>(json).ok())
            .unwrap_or_default();
        all.into_iter().filter(|manager| manager.subresource != "status").collect()
    }

    pub fn is_apply(&self) -> bool {
        self.operation == Operation::Apply
    }

    /// Whether this is a plain `kubectl apply`, under whatever name.
    pub fn is_client_side(&self) -> bool {
        let annotation = ["metadata", "annotations", LAST_APPLIED].map(|name| Part::Field(name.into()));
        self.operation == Operation::Update && self.recorded().contains(&annotation)
    }

    /// Whether this is a tool that removes what its manifests drop, and keeps no last-applied annotation.
    pub fn is_other_applier(&self) -> bool {
        (self.operation == Operation::Apply && self.name != "capi-topology") || self.name == "helm"
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The part of `live` that it owns.
    pub fn share_of(&self, live: &Value) -> Option<Value> {
        self.fields.is_some().then(|| self.recorded().extract(live))
    }

    fn recorded(&self) -> &FieldSet {
        let read = |fields: &RawValue| capi_check_go::budget::parse_json(fields.get()).ok();
        self.recorded.get_or_init(|| self.fields.and_then(read).unwrap_or_default())
    }
}

/// One apply to an object that exists. `live` is in the manifest's API version.
pub(super) struct Apply<'a> {
    pub endpoint: &'a Endpoint<'a>,
    pub manifest: &'a Value,
    pub live: &'a Value,
    pub managers: &'a [Manager<'a>],
    pub manager: &'a str,
    /// What `manager` applied last. It counts only when there are no `managers`.
    pub previous: Option<&'a Value>,
    /// Whose fields have been handed over to `manager`.
    pub takeover: Takeover,
}

impl Apply<'_> {
    pub fn merged(&self) -> Value {
        let mut merged = self.live.clone();
        self.with_layout(|layout| {
            merge::merge(&mut merged, self.manifest, layout);
            let before = self.owned_before(layout);
            if !before.is_covered_by(self.manifest) {
                let others: Vec<_> = self.others().map(|other| self.fields_of(other, layout)).collect();
                let kept = Kept { applied: Some(self.manifest), others: others.iter().map(|it| &**it).collect() };
                kept.remove_rest(&before, &mut merged, layout);
            }
        });
        if let Some(record) = self.live.at("metadata.annotations")[LAST_APPLIED].as_str() {
            set_annotation(&mut merged, LAST_APPLIED, self.updated_record().unwrap_or_else(|| record.into()));
            // The API server gives up the record rather than refuse the object.
            if !annotations_fit(&merged["metadata"]) {
                take_annotation(&mut merged, LAST_APPLIED);
            }
        }
        merged
    }

    pub fn conflicts(&self) -> Vec<FieldError> {
        self.with_layout(|layout| {
            let mut changes = merge::changes(self.live, self.manifest, layout);
            if changes.is_empty() {
                return Vec::new();
            }
            // kubectl may take over what a plain `kubectl apply` set, as long as nobody has changed it since.
            let record = last_applied(self.live).filter(|it| it["apiVersion"] == self.manifest["apiVersion"]);
            if let Some(record) = record.filter(|_| self.manager == KUBECTL) {
                let set = FieldSet::of(&record, layout);
                let drift: HashSet<_> =
                    merge::changes(self.live, &record, layout).into_iter().map(|it| it.parts).collect();
                changes.retain(|change| !set.contains(&change.parts) || drift.contains(&change.parts));
            }
            let others: Vec<_> = self.others().map(|other| (&other.name, self.fields_of(other, layout))).collect();
            let conflict = |change: merge::Change| {
                let (owner, _) = others.iter().find(|(_, fields)| fields.contains(&change.parts))?;
                let message = format!("the manager {owner:?} owns {} and has set another value", change.path);
                let help = format!("leave the field out, give it its current value, or {}", Advice::ForceConflicts);
                Some(FieldError::new(&FIELD_CONFLICT, change.path, message).help(help))
            };
            changes.into_iter().filter_map(conflict).collect()
        })
    }

    fn with_layout<T>(&self, run: impl FnOnce(Layout) -> T) -> T {
        let mut seen = FieldSet::default();
        let layout = match self.endpoint.schema() {
            Some(schema) => Layout::Schema(schema.root()),
            None => {
                self.managers.iter().for_each(|manager| seen.add(manager.recorded().clone()));
                Layout::Seen(&seen)
            }
        };
        run(Layout::Resource(&layout))
    }

    fn is_own(&self, manager: &Manager) -> bool {
        manager.operation == Operation::Apply && manager.name == self.manager
    }

    fn others(&self) -> impl Iterator<Item = &Manager<'_>> {
        self.managers.iter().filter(|other| !(self.is_own(other) || self.takeover.takes(other, self.manager)))
    }

    fn owned_before(&self, layout: Layout) -> Cow<'_, FieldSet> {
        if self.managers.is_empty() {
            let previous = self.previous.cloned().or_else(|| last_applied(self.live));
            return Cow::Owned(previous.map(|previous| self.fields_in(previous, layout)).unwrap_or_default());
        }
        // All but Flux hand over only what was recorded in the same API version. The rest is left without an owner.
        let is_handed_over = |manager: &Manager| {
            self.takeover.takes(manager, self.manager)
                && (self.takeover == Takeover::Flux || manager.api_version == self.manifest.str_at("apiVersion"))
        };
        let own = self.managers.iter().filter(|manager| self.is_own(manager) || is_handed_over(manager));
        let merged = own.map(|manager| self.fields_of(manager, layout)).reduce(|mut all, fields| {
            all.to_mut().add(fields.into_owned());
            all
        });
        merged.unwrap_or_default()
    }

    /// A manager's fields, in the manifest's API version.
    fn fields_of<'m>(&self, manager: &'m Manager, layout: Layout) -> Cow<'m, FieldSet> {
        let Some(version) = self.other_version(&manager.api_version) else { return Cow::Borrowed(manager.recorded()) };
        let mut part = manager.recorded().extract(&convert::to(self.live.clone(), version, self.endpoint.crds));
        part.set_at("apiVersion", manager.api_version.as_ref().into());
        Cow::Owned(self.fields_in(part, layout))
    }

    /// The fields that applying `part` would own, in the manifest's API version.
    fn fields_in(&self, mut part: Value, layout: Layout) -> FieldSet {
        if let Some(versions) = self.endpoint.versions
            && self.other_version(part.str_at("apiVersion")).is_some()
        {
            part = convert::fields_to(part, self.endpoint.kind, versions.requested, self.endpoint.crds);
        }
        let mut set = FieldSet::of(&part, layout);
        if let Some(metadata) = set.fields.get_mut("metadata") {
            metadata.fields.retain(|name, _| metadata::MANAGED.contains(&name.as_str()));
        }
        set
    }

    /// The version of `api_version`, when it is not the manifest's and we can convert to it.
    fn other_version(&self, api_version: &str) -> Option<ApiVersion> {
        let requested = self.endpoint.versions?.requested;
        ApiVersion::of(api_version).filter(|version| *version != requested)
    }

    fn updated_record(&self) -> Option<String> {
        let mut record = (self.manager == KUBECTL).then(|| self.manifest.clone())?;
        take_annotation(&mut record, LAST_APPLIED);
        Some(format!("{record}\n"))
    }
}
