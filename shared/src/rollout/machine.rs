//! What the rules need to know of a Machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::base::labels;
use crate::base::release::{Behaviour, Release};
use crate::load::manifest::Object;
use crate::load::model::{Condition, Conditions, Reference};
use crate::report::codes::rollout::INPUT_MISSING;
use crate::report::{Finding, Reason};

pub(super) use crate::load::model::Truth;

/// The most Machines that are imagined for one owner. No control plane or pool comes near.
pub(super) const MAX_ASSUMED: usize = 10_000;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Machine {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
    #[serde(skip)]
    pub origin: MachineSource,
    /// Why its fields cannot be read.
    #[serde(skip)]
    pub fault: Option<Box<Finding>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum MachineSource {
    #[default]
    State,
    /// Stands for a replica of an owner that is taken as rolled out.
    Assumed { index: usize },
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub name: String,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub labels: Value,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    pub version: String,
    pub failure_domain: String,
    bootstrap: Value,
    infrastructure_ref: Value,
}

impl Spec {
    pub fn configuration(&self) -> Option<Reference> {
        Reference::read(&self.bootstrap["configRef"])
    }

    pub fn infrastructure(&self) -> Option<Reference> {
        Reference::read(&self.infrastructure_ref)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    pub node_ref: Option<IgnoredAny>,
    phase: Option<String>,
    pub certificates_expiry_date: Option<Timestamp>,
    failure_reason: Option<IgnoredAny>,
    failure_message: Option<IgnoredAny>,
    pub conditions: Conditions,
    /// Where v1beta1 has the conditions of v1beta2.
    v1beta2: NextStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct NextStatus {
    conditions: Conditions,
}

impl Machine {
    pub fn read(object: &Arc<Object>) -> Self {
        let unreadable = |fault| Self { fault: Some(fault), ..Self::named(object.name().into(), MachineSource::State) };
        object.view().unwrap_or_else(unreadable)
    }

    /// One more than the limit tells that it was passed.
    pub fn assumed(owner: &str, replicas: usize) -> Vec<Self> {
        let machine = |index| Self::named(format!("{owner}#{}", index + 1), MachineSource::Assumed { index });
        (0..replicas.min(MAX_ASSUMED + 1)).map(machine).collect()
    }

    fn named(name: String, origin: MachineSource) -> Self {
        capi_check_go::budget::step();
        Self { metadata: Metadata { name, ..Metadata::default() }, origin, ..Self::default() }
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn is_assumed(&self) -> bool {
        matches!(self.origin, MachineSource::Assumed { .. })
    }

    pub fn is_deleting(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.get(key).map(String::as_str)
    }

    pub fn is_marked_for_deletion(&self) -> bool {
        self.annotation(labels::DELETE_MACHINE).is_some()
    }

    pub fn is_marked_for_remediation(&self) -> bool {
        self.annotation(labels::REMEDIATE_MACHINE).is_some()
    }

    /// Whether a health check has asked its owner to delete it.
    pub fn is_left_to_its_owner(&self) -> bool {
        self.condition("OwnerRemediated") == Some(Truth::False)
    }

    /// One that is only assumed is taken to run.
    pub fn has_node(&self) -> bool {
        self.status.node_ref.is_some() || self.is_assumed()
    }

    /// Whether its host has yet to come up for the first time.
    pub fn awaits_host(&self) -> bool {
        matches!(self.status.phase.as_deref(), Some("Pending" | "Provisioning"))
    }

    /// Whether it reports a failure that this release takes for final.
    pub fn has_failed(&self, release: Release) -> bool {
        let Status { failure_reason, failure_message, .. } = &self.status;
        (failure_reason.is_some() || failure_message.is_some()) && !release.has(Behaviour::StoresV1Beta2)
    }

    /// As v1beta2 has it, where the Machine reports that.
    pub fn latest_condition(&self, name: &str) -> Option<&Condition> {
        self.status.v1beta2.conditions.get(name).or(self.status.conditions.get(name))
    }

    pub fn condition(&self, name: &str) -> Option<Truth> {
        self.status.conditions.status(name)
    }

    /// Oldest first. Kubernetes' timestamps have whole seconds, so ties are common and go by name.
    pub fn age_order(&self) -> (Option<Timestamp>, &str) {
        (self.metadata.creation_timestamp, self.name())
    }
}

pub(super) fn doubt_of_wrong_type() -> Reason {
    Reason::new(&INPUT_MISSING, "an object that decides its fate has a field of the wrong type")
}
