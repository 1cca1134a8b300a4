//! A Klusterlet or ClusterManager as the API server stores it, and the values that follow from it alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::release::{Behaviour, OcmRelease};
use super::types::{CLUSTER_MANAGER, KLUSTERLET, Type};
use crate::base::json::{Json, strings};
use crate::load::manifest::Object;

pub(super) const DEFAULT_AGENT_NAMESPACE: &str = "open-cluster-management-agent";
const DEFAULT_HUB_NAMESPACE: &str = "open-cluster-management-hub";
const OWN_LABEL_PREFIX: &str = "open-cluster-management.io";

pub(super) const MODE: &str = "spec.deployOption.mode";

/// Which of the two resources it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Agent,
    Hub,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Default,
    Singleton,
    Hosted,
    SingletonHosted,
}

pub(super) struct Resource {
    pub role: Role,
    pub release: OcmRelease,
    /// After merging and defaulting.
    pub value: Value,
    /// The text that findings point into.
    pub object: Arc<Object>,
    /// Whether it is a manifest of the base, and so fully rolled out.
    pub is_from_base: bool,
}

impl Role {
    pub fn of(object: &Object) -> Option<Self> {
        [Self::Agent, Self::Hub].into_iter().find(|role| object.is(role.of_type().group_kind()))
    }

    pub fn of_type(self) -> Type {
        match self {
            Self::Agent => KLUSTERLET,
            Self::Hub => CLUSTER_MANAGER,
        }
    }
}

impl Mode {
    pub const NAMES: [(&str, Self); 4] = [
        ("Default", Self::Default),
        ("Singleton", Self::Singleton),
        ("Hosted", Self::Hosted),
        ("SingletonHosted", Self::SingletonHosted),
    ];

    pub fn is_hosted(self) -> bool {
        matches!(self, Self::Hosted | Self::SingletonHosted)
    }

    pub fn is_singleton(self) -> bool {
        matches!(self, Self::Singleton | Self::SingletonHosted)
    }
}

impl Resource {
    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// The mode, if it is spelt as the operator knows it.
    pub fn named_mode(&self) -> Option<Mode> {
        Mode::NAMES.into_iter().find(|(name, _)| *name == self.value.str_at(MODE)).map(|(_, mode)| mode)
    }

    pub fn mode(&self) -> Mode {
        self.named_mode().unwrap_or(Mode::Default)
    }

    /// The namespace that a Klusterlet gets on the managed cluster.
    pub fn klusterlet_namespace(&self) -> &str {
        Some(self.value.str_at("spec.namespace")).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_AGENT_NAMESPACE)
    }

    /// Where the pods run and their Secrets are looked for.
    pub fn pod_namespace(&self) -> &str {
        match self.role {
            _ if self.mode().is_hosted() => self.name(),
            Role::Agent => self.klusterlet_namespace(),
            Role::Hub => DEFAULT_HUB_NAMESPACE,
        }
    }

    /// The label by which the operator marks what it made for this resource.
    pub fn own_label(&self) -> &'static str {
        match (self.role, self.release.has(Behaviour::FiltersLabels)) {
            (Role::Agent, true) => "open-cluster-management.io/created-by-klusterlet",
            (Role::Hub, true) => "open-cluster-management.io/created-by-clustermanager",
            (Role::Agent, false) => "createdByKlusterlet",
            (Role::Hub, false) => "createdByClusterManager",
        }
    }

    /// The labels of the Deployments and their pods.
    pub fn pod_labels(&self, syncs_labels: bool) -> BTreeMap<&str, &str> {
        if self.role == Role::Hub && !self.release.has(Behaviour::LabelsHub) {
            return BTreeMap::new();
        }
        let is_reserved = |key: &str| key == "app" || key.starts_with(OWN_LABEL_PREFIX);
        let is_synced = |key: &str| syncs_labels && !(self.release.has(Behaviour::FiltersLabels) && is_reserved(key));
        let synced = strings(self.value.at("metadata.labels")).filter(|(key, _)| is_synced(key));
        synced.chain([(self.own_label(), self.name())]).collect()
    }
}

/// The condition of this type in an object's status.
pub(super) fn condition<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    object.items_at("status.conditions").iter().find(|condition| condition["type"] == name)
}
