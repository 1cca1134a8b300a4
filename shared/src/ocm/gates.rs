//! Feature gates: which a component has, which are on, and the arguments that they become.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest;

use super::release::OcmRelease::{self, Main, V0_16, V1_0, V1_1, V1_3};
use super::resource::Resource;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::report::FeatureGate;
use crate::report::codes::ocm::{CONFLICTING_FEATURE_GATE, UNKNOWN_FEATURE_GATE};

/// A gate's name, the release that brought it, and the release from which it is on by default.
type Known = (&'static str, OcmRelease, Option<OcmRelease>);

pub(super) struct Component {
    name: &'static str,
    pub field: &'static str,
    takes_flags: bool,
    gates: &'static [Known],
}

/// The operator reads this gate itself, and never passes it on.
const NETWORK_POLICIES: &str = "NetworkPolicies";

pub(super) const AGENT_REGISTRATION: Component = Component {
    name: "Registration",
    field: "spec.registrationConfiguration.featureGates",
    takes_flags: true,
    gates: &[
        ("AddonManagement", V0_16, Some(V0_16)),
        ("ClusterClaim", V0_16, Some(V0_16)),
        ("ClusterProperty", V1_0, None),
        ("MultipleHubs", V0_16, None),
        (NETWORK_POLICIES, Main, None),
        ("V1beta1CSRAPICompatibility", V0_16, None),
    ],
};
pub(super) const AGENT_WORK: Component = Component {
    name: "Work",
    field: "spec.workConfiguration.featureGates",
    takes_flags: true,
    gates: &[("ExecutorValidatingCaches", V0_16, None), ("RawFeedbackJsonString", V0_16, None)],
};
pub(super) const HUB_REGISTRATION: Component = Component {
    gates: &[
        ("ClusterImporter", V0_16, None),
        ("ClusterProfile", V0_16, None),
        ("DefaultClusterSet", V0_16, Some(V0_16)),
        ("ManagedClusterAutoApproval", V0_16, None),
        (NETWORK_POLICIES, Main, None),
        ("ResourceCleanup", V0_16, Some(V1_0)),
        ("V1beta1CSRAPICompatibility", V0_16, None),
    ],
    ..AGENT_REGISTRATION
};
pub(super) const HUB_WORK: Component = Component {
    gates: &[
        ("CleanUpCompletedManifestWork", V1_1, None),
        ("CloudEventsDrivers", V0_16, None),
        ("ManifestWorkReplicaSet", V0_16, None),
        ("NilExecutorValidating", V0_16, None),
    ],
    ..AGENT_WORK
};
pub(super) const HUB_ADDON: Component = Component {
    name: "Addon",
    field: "spec.addOnManagerConfiguration.featureGates",
    takes_flags: false,
    gates: &[("AddonManagement", V0_16, Some(V0_16))],
};
pub(super) const HUB_PLACEMENT: Component = Component {
    name: "Placement",
    field: "spec.placementConfiguration.featureGates",
    takes_flags: false,
    gates: &[("PlacementDebugServer", V1_3, None), ("SIGPlacementDecision", Main, None)],
};

/// One component's gates, as a resource lists them.
pub(super) struct Gates<'a> {
    component: &'static Component,
    release: OcmRelease,
    listed: Vec<(&'a str, bool)>,
}

impl<'a> Gates<'a> {
    pub fn of(component: &'static Component, resource: &'a Resource) -> Self {
        let entries = resource.value.items_at(component.field).iter();
        let listed = entries.map(|entry| (entry.str_at("feature"), entry["mode"] == "Enable")).collect();
        Self { component, release: resource.release, listed }
    }

    /// The first entry decides, even for a gate that the release lacks.
    pub fn is_on(&self, name: &str) -> bool {
        self.first(name).or_else(|| self.default(name)).unwrap_or(false)
    }

    /// For a gate that the operator of an earlier release never asks about.
    pub fn is_on_if_known(&self, name: &str) -> bool {
        self.default(name).is_some() && self.is_on(name)
    }

    /// `NAME=true|false` for every entry that differs from its default, in the order listed.
    pub fn arguments(&self) -> Vec<String> {
        self.passed().map(|(name, is_on)| format!("{name}={is_on}")).collect()
    }

    pub fn effective(&self) -> impl Iterator<Item = FeatureGate> {
        self.known().map(|(name, _)| {
            let passed = self.passed().filter(|(passed, _)| *passed == name);
            FeatureGate {
                component: self.component.name.into(),
                name: name.into(),
                enabled: self.is_on(name),
                listed: self.first(name).is_some(),
                flags: passed.map(|(_, is_on)| format!("--feature-gates={name}={is_on}")).collect(),
            }
        })
    }

    pub fn issues(&self) -> Vec<FieldError> {
        let list = FieldPath::of(self.component.field);
        let mut issues = Vec::from_iter(self.unknown(&list));
        for (name, _) in self.known() {
            let Some(first) = self.first(name) else { continue };
            if let Some(index) = self.listed.iter().position(|entry| *entry == (name, !first)) {
                let state = if first { "on" } else { "off" };
                let message = format!("{name} is listed as both on and off, and the operator takes it as {state}");
                issues.push(FieldError::new(&CONFLICTING_FEATURE_GATE, list.index(index), message));
            }
        }
        issues
    }

    fn unknown(&self, list: &FieldPath) -> Option<FieldError> {
        let is_unknown = |name: &str| self.default(name).is_none();
        let index = self.listed.iter().position(|(name, _)| is_unknown(name))?;
        let names: Vec<_> = self.listed.iter().map(|(name, _)| *name).filter(|name| is_unknown(name)).collect();
        let message = format!("the operator skips unknown gates of {}: [{}]", self.component.name, names.join(" "));
        let known: Vec<_> = self.known().map(|(name, _)| name).collect();
        let issue = FieldError::new(&UNKNOWN_FEATURE_GATE, list.index(index).field("feature"), message);
        Some(issue.help(format!("it knows {}", known.join(", "))).did_you_mean(closest(names[0], known)))
    }

    fn passed(&self) -> impl Iterator<Item = (&'a str, bool)> {
        let listed = self.listed.iter().copied().filter(|(name, _)| *name != NETWORK_POLICIES);
        listed.filter(|(name, is_on)| self.component.takes_flags && self.default(name) == Some(!is_on))
    }

    fn first(&self, name: &str) -> Option<bool> {
        self.listed.iter().find(|(listed, _)| *listed == name).map(|(_, is_on)| *is_on)
    }

    fn default(&self, name: &str) -> Option<bool> {
        self.known().find(|(known, _)| *known == name).map(|(_, is_on)| is_on)
    }

    fn known(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let gates = self.component.gates.iter().filter(|(_, since, _)| self.release >= *since);
        gates.map(|(name, _, on_since)| (*name, on_since.is_some_and(|since| self.release >= since)))
    }
}
