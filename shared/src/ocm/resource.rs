//! A Klusterlet or ClusterManager as the API server stores it, and the values that follow from it alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::inventory::{Generation, generations_of};
use super::release::{Behaviour, OcmRelease};
use super::spec::{ClusterManagerSpec, KlusterletSpec, Located, Mode, OcmSpec, Unread, take_unread};
use super::types::OcmRole;
use crate::base::json::{Json, strings};
use crate::load::manifest::Object;
use crate::load::model::Conditions;

const OWN_LABEL_PREFIX: &str = "open-cluster-management.io";

pub(super) type Klusterlet = OcmObject<KlusterletSpec>;
pub(super) type ClusterManager = OcmObject<ClusterManagerSpec>;

pub(super) struct OcmObject<S> {
    pub release: OcmRelease,
    /// Where a finding points that is about no one field.
    pub kind: Located<String>,
    pub spec: Located<S>,
    /// The fields that no rule knows.
    pub unknown: Unread,
    /// The fields that only a later release reads. The spec is without them.
    pub too_new: Unread,
    labels: Value,
    pub is_being_deleted: bool,
    pub conditions: Conditions,
    /// What the operator wrote for this very spec. Empty until it has seen it.
    pub generations: Vec<Generation>,
    /// The text that findings point into.
    pub object: Arc<Object>,
    /// Whether it is a manifest of the base, and so fully rolled out.
    pub is_from_base: bool,
}

impl<S: OcmSpec> OcmObject<S> {
    /// `value` is merged and defaulted.
    pub fn read(value: &Value, object: Arc<Object>, release: OcmRelease, is_from_base: bool) -> Self {
        let is_observed = value.at("status.observedGeneration") == value.at("metadata.generation");
        let mut spec = value["spec"].clone();
        let unknown = take_unread::<S>(&mut spec, OcmRelease::Main);
        let too_new = take_unread::<S>(&mut spec, release);
        Self {
            release,
            kind: Located::read(&value["kind"], FieldPath::of("kind")),
            spec: S::of(&spec),
            unknown,
            too_new,
            labels: value.at("metadata.labels").clone(),
            is_being_deleted: value.has("metadata.deletionTimestamp"),
            conditions: Conditions::of(&value["status"]),
            generations: if is_observed { generations_of(value) } else { Vec::new() },
            object,
            is_from_base,
        }
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// A mode that the operator does not know acts as the default.
    pub fn mode(&self) -> Mode {
        self.spec.mode().unwrap_or(Mode::Default)
    }

    pub fn pod_namespace(&self) -> &str {
        self.spec.pod_namespace(self.name())
    }

    /// The label by which the operator marks the pods that it made for this resource.
    fn own_label(&self, syncs_labels: bool) -> Option<&'static str> {
        let has = |behaviour| self.release.has(behaviour);
        match S::ROLE {
            OcmRole::Agent if has(Behaviour::FiltersLabels) => Some("open-cluster-management.io/created-by-klusterlet"),
            OcmRole::Agent if has(Behaviour::AlwaysLabelsAgents) || syncs_labels => Some("createdByKlusterlet"),
            OcmRole::Hub if has(Behaviour::HasFixedHubSelectors) => {
                Some("open-cluster-management.io/created-by-clustermanager")
            }
            _ => None,
        }
    }

    /// The labels of the Deployments' pods.
    pub fn pod_labels(&self, syncs_labels: bool) -> BTreeMap<&str, &str> {
        if S::ROLE == OcmRole::Hub && !self.release.has(Behaviour::LabelsHub) {
            return BTreeMap::new();
        }
        let is_reserved = |key: &str| key == "app" || key.starts_with(OWN_LABEL_PREFIX);
        let is_synced = |key: &str| syncs_labels && !(self.release.has(Behaviour::FiltersLabels) && is_reserved(key));
        let synced = strings(&self.labels).filter(|(key, _)| is_synced(key));
        synced.chain(self.own_label(syncs_labels).map(|key| (key, self.name()))).collect()
    }

    /// Those of [`Self::pod_labels`] that are in the Deployments' selectors too.
    pub fn selector_labels(&self, syncs_labels: bool) -> BTreeMap<&str, &str> {
        match S::ROLE == OcmRole::Hub && !self.release.has(Behaviour::HasFixedHubSelectors) {
            true => self.pod_labels(syncs_labels),
            false => BTreeMap::new(),
        }
    }
}
