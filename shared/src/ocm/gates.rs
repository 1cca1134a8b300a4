//! Feature gates: which a component has, which are on, and the arguments that they become.

use capi_check_schema::syntax::closest;

use super::release::OcmRelease::{self, Main, V0_16, V1_0, V1_1, V1_3};
use super::resource::{ClusterManager, Klusterlet};
use super::spec::{Gate, GateMode, List, Located};
use crate::load::field_error::FieldError;
use crate::report::FeatureGate;
use crate::report::codes::ocm::{CONFLICTING_FEATURE_GATE, UNKNOWN_FEATURE_GATE};

/// A gate's name, the release that brought it, and the release from which it is on by default.
type Known = (&'static str, OcmRelease, Option<OcmRelease>);

#[derive(Clone, Copy, Debug)]
enum Component {
    Registration,
    Work,
    Addon,
    Placement,
}

/// The operator reads this gate itself, and never passes it on.
const NETWORK_POLICIES: &str = "NetworkPolicies";

/// One component's gates, as a resource lists them.
pub(super) struct Gates<'a> {
    component: Component,
    table: &'static [Known],
    release: OcmRelease,
    list: &'a Located<List<Gate>>,
}

impl Klusterlet {
    pub fn registration_gates(&self) -> Gates<'_> {
        let table = &[
            ("AddonManagement", V0_16, Some(V0_16)),
            ("ClusterClaim", V0_16, Some(V0_16)),
            ("ClusterProperty", V1_0, None),
            ("MultipleHubs", V0_16, None),
            (NETWORK_POLICIES, Main, None),
            ("V1beta1CSRAPICompatibility", V0_16, None),
        ];
        Gates { component: Component::Registration, table, release: self.release, list: &self.spec.registration.gates }
    }

    pub fn work_gates(&self) -> Gates<'_> {
        let table = &[("ExecutorValidatingCaches", V0_16, None), ("RawFeedbackJsonString", V0_16, None)];
        Gates { component: Component::Work, table, release: self.release, list: &self.spec.work.gates }
    }
}

impl ClusterManager {
    pub fn registration_gates(&self) -> Gates<'_> {
        let table = &[
            ("ClusterImporter", V0_16, None),
            ("ClusterProfile", V0_16, None),
            ("DefaultClusterSet", V0_16, Some(V0_16)),
            ("ManagedClusterAutoApproval", V0_16, None),
            (NETWORK_POLICIES, Main, None),
            ("ResourceCleanup", V0_16, Some(V1_0)),
            ("V1beta1CSRAPICompatibility", V0_16, None),
        ];
        Gates { component: Component::Registration, table, release: self.release, list: &self.spec.registration.gates }
    }

    pub fn work_gates(&self) -> Gates<'_> {
        let table = &[
            ("CleanUpCompletedManifestWork", V1_1, None),
            ("CloudEventsDrivers", V0_16, None),
            ("ManifestWorkReplicaSet", V0_16, None),
            ("NilExecutorValidating", V0_16, None),
        ];
        Gates { component: Component::Work, table, release: self.release, list: &self.spec.work.gates }
    }

    pub fn addon_gates(&self) -> Gates<'_> {
        let table = &[("AddonManagement", V0_16, Some(V0_16))];
        Gates { component: Component::Addon, table, release: self.release, list: &self.spec.addon_gates }
    }

    pub fn placement_gates(&self) -> Gates<'_> {
        let table = &[("PlacementDebugServer", V1_3, None), ("SIGPlacementDecision", Main, None)];
        Gates { component: Component::Placement, table, release: self.release, list: &self.spec.placement_gates }
    }
}

impl<'a> Gates<'a> {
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
                component: format!("{:?}", self.component),
                name: name.into(),
                enabled: self.is_on(name),
                listed: self.first(name).is_some(),
                flags: passed.map(|(_, is_on)| format!("--feature-gates={name}={is_on}")).collect(),
            }
        })
    }

    pub fn issues(&self) -> Vec<FieldError> {
        let mut issues = Vec::from_iter(self.unknown());
        for (name, _) in self.known() {
            let Some(first) = self.first(name) else { continue };
            if let Some(index) = self.listed().position(|entry| entry == (name, !first)) {
                let state = if first { "on" } else { "off" };
                let message = format!("{name} is listed as both on and off, and the operator takes it as {state}");
                issues.push(FieldError::new(&CONFLICTING_FEATURE_GATE, self.list[index].path.clone(), message));
            }
        }
        issues
    }

    fn unknown(&self) -> Option<FieldError> {
        let unknown = self.list.iter().map(|gate| &gate.feature).filter(|name| self.default(name).is_none());
        let path = unknown.clone().next()?.path.clone();
        let names: Vec<_> = unknown.map(Located::text).collect();
        let message = format!("the operator skips unknown gates of {:?}: [{}]", self.component, names.join(" "));
        let known: Vec<_> = self.known().map(|(name, _)| name).collect();
        let issue = FieldError::new(&UNKNOWN_FEATURE_GATE, path, message);
        Some(issue.help(format!("it knows {}", known.join(", "))).did_you_mean(closest(names[0], known)))
    }

    fn passed(&self) -> impl Iterator<Item = (&'a str, bool)> {
        let takes_flags = matches!(self.component, Component::Registration | Component::Work);
        let listed = self.listed().filter(|(name, _)| *name != NETWORK_POLICIES);
        listed.filter(move |(name, is_on)| takes_flags && self.default(name) == Some(!is_on))
    }

    fn listed(&self) -> impl Iterator<Item = (&'a str, bool)> {
        self.list.iter().map(|gate| (gate.feature.as_str(), gate.mode.is(GateMode::Enable)))
    }

    fn first(&self, name: &str) -> Option<bool> {
        self.listed().find(|(listed, _)| *listed == name).map(|(_, is_on)| is_on)
    }

    fn default(&self, name: &str) -> Option<bool> {
        self.known().find(|(known, _)| *known == name).map(|(_, is_on)| is_on)
    }

    fn known(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let gates = self.table.iter().filter(|(_, since, _)| self.release >= *since);
        gates.map(|(name, _, on_since)| (*name, on_since.is_some_and(|since| self.release >= since)))
    }
}
