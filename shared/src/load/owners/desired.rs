//! Each Cluster's owners, as they are and as they will be.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Hold, LiftedHold, MachineOwner, Route, control_plane_kinds};
use crate::base::kinds::{self, Kind};
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::model::ClusterSpec;
use crate::report::{Reason, Size};

/// A Cluster, which need not be in the input itself: it is enough that an owner or a Machine names it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClusterKey {
    pub namespace: String,
    pub name: String,
    /// Its control planes that carry no label to say so.
    pub control_planes: Vec<(Kind<'static>, String)>,
}

/// What the topology controller makes of a Cluster's objects. Empty for a Cluster without a class.
#[derive(Default)]
pub(crate) struct DesiredOwners {
    pub targets: Vec<DesiredOwner>,
    /// The templates and provider objects that it writes, or would if nothing held it.
    pub written: Vec<ApiObject>,
    /// The health checks that it writes, by name. `None` for one that it deletes.
    pub health_checks: BTreeMap<String, Option<ApiObject>>,
    /// Why none of the Cluster's Machines can be vouched for.
    pub doubt: Option<Reason>,
}

#[derive(Clone)]
pub(crate) struct DesiredOwner {
    /// Absent for a new owner.
    pub before: Option<MachineOwner>,
    /// Absent when it is deleted.
    pub after: Option<MachineOwner>,
    /// What it would become, and why it does not.
    pub waiting: Option<(MachineOwner, Hold)>,
    /// Why its topology, which it has left, does not delete it.
    pub held_deletion: Option<Hold>,
    /// Why it may differ from `after` in ways that we cannot see.
    pub doubts: Vec<Reason>,
    /// A hold of its topology that the change ends.
    pub lifted: Option<LiftedHold>,
    /// How many Machines it may have, when only the autoscaler's bounds say.
    pub autoscaled: Option<Size>,
    /// Whether the change writes a count of its own over that.
    pub is_pinned: bool,
    /// Set when manifests give neither its size nor bounds on that.
    pub unseen_size: Option<UnseenSize>,
    pub role: OwnerRole,
    pub route: Route,
    /// True when its topology wanted `after` or `waiting` before the change too.
    pub is_preexisting: bool,
}

/// What the change does to a size that something outside the manifests has chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnseenSize {
    Left,
    Overwritten,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum OwnerRole {
    ControlPlane,
    /// With its place in the topology, if one generates it.
    Workers(Option<String>),
}

impl DesiredOwner {
    /// At least one of the two must be there.
    pub fn new(role: OwnerRole, before: Option<MachineOwner>, after: Option<MachineOwner>) -> Self {
        Self {
            before,
            after,
            waiting: None,
            held_deletion: None,
            doubts: Vec::new(),
            lifted: None,
            autoscaled: None,
            is_pinned: false,
            unseen_size: None,
            role,
            route: Route::default(),
            is_preexisting: false,
        }
    }

    pub fn latest(&self) -> &MachineOwner {
        let waiting = self.waiting.as_ref().map(|(owner, _)| owner);
        self.after.as_ref().or(self.before.as_ref()).or(waiting).expect("a target has a past or a future")
    }

    /// Before and after, of an owner that is neither new nor deleted.
    pub fn both(&self) -> Option<(&MachineOwner, &MachineOwner)> {
        self.before.as_ref().zip(self.after.as_ref())
    }

    pub fn is_unchanged(&self) -> bool {
        self.both().is_some_and(|(old, new)| Arc::ptr_eq(&old.resource.value, &new.resource.value))
    }
}

impl ClusterKey {
    /// Every Cluster that exists before or after, sorted by namespace and name.
    pub fn all(states: BeforeAfter) -> Vec<Self> {
        let of_kind = |kind| states.before.of_kind(kind).iter().chain(states.after.of_kind(kind));
        let mut keys: BTreeMap<(&str, &str), BTreeSet<(Kind<'static>, &str)>> = BTreeMap::new();
        for cluster in of_kind(kinds::CLUSTER) {
            keys.entry((cluster.namespace(), cluster.name())).or_default();
        }
        for member in kinds::WORKER_OWNERS.into_iter().chain([kinds::MACHINE]).flat_map(of_kind) {
            keys.entry((member.namespace(), member.cluster())).or_default();
        }
        let mut claims = None;
        for (kind, plane) in control_plane_kinds().flat_map(|kind| of_kind(kind).map(move |plane| (kind, plane))) {
            if plane.cluster().is_empty() {
                let claims = claims.get_or_insert_with(|| control_plane_claims(states));
                let claim = claims.get(&(plane.namespace(), plane.name().into())).copied();
                keys.entry((plane.namespace(), claim.unwrap_or(plane.name())))
                    .or_default()
                    .insert((kind, plane.name()));
            } else {
                keys.entry((plane.namespace(), plane.cluster())).or_default();
            }
        }
        let key = |((namespace, name), planes): ((&str, &str), BTreeSet<(Kind<'static>, &str)>)| Self {
            namespace: namespace.into(),
            name: name.into(),
            control_planes: planes.into_iter().map(|(kind, name)| (kind, name.into())).collect(),
        };
        keys.into_iter().map(key).collect()
    }
}

/// The Cluster that each control plane belongs to, as Clusters and Machines tell it.
fn control_plane_claims<'a>(states: BeforeAfter<'a>) -> BTreeMap<(&'a str, String), &'a str> {
    let by_machines = states.before.of_kind(kinds::MACHINE).iter().filter_map(|machine| {
        let (kind, name) = machine.controller()?;
        let is_known = control_plane_kinds().any(|known| known.name == kind);
        is_known.then(|| ((machine.namespace(), name.into()), machine.cluster()))
    });
    let clusters = states.before.of_kind(kinds::CLUSTER).iter().chain(states.after.of_kind(kinds::CLUSTER));
    let by_clusters = clusters.filter_map(|cluster| {
        Some(((cluster.namespace(), ClusterSpec::of(cluster).control_plane?.name), cluster.name()))
    });
    by_machines.chain(by_clusters).collect()
}
