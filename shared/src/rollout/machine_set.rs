//! MachineSets: those of a MachineDeployment, and those on their own.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;

use super::cluster_view::{self, ClusterView};
use super::machine::Machine;
use super::template_match;
use crate::base::kinds;
use crate::load::manifest::Object;
use crate::load::owners::{DesiredOwner, MachineOwner, OwnerRole};

/// A MachineSet, or the MachineDeployment as it was where the input has none.
pub(super) struct Set {
    /// As the apply leaves it.
    pub owner: MachineOwner,
    /// Absent when the apply adds it.
    pub before: Option<MachineOwner>,
    pub created: Option<Timestamp>,
    pub machines: Vec<Machine>,
    /// Its name, when Machines refer to it but the input lacks it.
    pub missing: Option<String>,
}

impl Set {
    fn read(view: &ClusterView, object: &Arc<Object>) -> Self {
        let read = |object| MachineOwner::new(view.states.read(object));
        let owner = read(object);
        let old = view.states.before.counterpart(object);
        let before = old.map(|old| if Arc::ptr_eq(old, object) { owner.clone() } else { read(old) });
        let created = if old.is_some() { owner.created } else { Some(view.states.now) };
        Self { owner, before, created, machines: view.machines_of(object.kind(), object.name()), missing: None }
    }

    pub fn is_stand_in(&self) -> bool {
        self.owner.kind() != kinds::MACHINE_SET
    }

    /// Whether it is the MachineDeployment's by its labels, with no reference yet.
    pub fn is_adopted(&self) -> bool {
        !self.is_stand_in() && self.owner.resource.object.as_ref().is_some_and(|it| it.controller().is_none())
    }
}

/// In the order in which the controller looks for the current one.
pub(super) fn of_deployment(view: &ClusterView, target: &DesiredOwner) -> Vec<Set> {
    let owner = target.latest();
    let set_kind = kinds::MACHINE_SET.name;
    let objects = view.controlled_by(owner.kind().name, owner.name()).filter(|it| it.is(kinds::MACHINE_SET));
    let mut sets: Vec<_> = objects.map(|object| Set::read(view, object)).collect();
    sets.sort_by_key(|set| (Reverse(set.owner.replicas.value), set.created));

    let was = target.before.as_ref().unwrap_or(owner);
    let stand_in =
        |machines, missing| Set { owner: was.clone(), before: Some(was.clone()), created: None, machines, missing };
    for name in view.members.missing_sets.get(owner.name()).into_iter().flatten() {
        sets.push(stand_in(view.machines_of(set_kind, name), Some((*name).into())));
    }

    let is_newcomer = |set: &Set| !set.is_stand_in() && view.members.is_newcomer(set_kind, set.owner.name());
    if sets.iter().all(|set| set.machines.is_empty() || is_newcomer(set)) {
        let machines = cluster_view::or_assumed(view, target, Vec::new());
        // A base that lists the current set says where the Machines are.
        let ran_them = |set: &&mut Set| {
            let is_alike = |old: &MachineOwner| template_match::template_differences(view, was, old).is_empty();
            view.states.is_from_manifests() && !is_newcomer(set) && set.before.as_ref().is_some_and(is_alike)
        };
        match sets.iter_mut().find(ran_them) {
            Some(set) => set.machines = machines,
            None => sets.push(stand_in(machines, None)),
        }
    }
    for set in sets.iter_mut().filter(|set| is_newcomer(set) && set.machines.is_empty()) {
        let alone = DesiredOwner::new(OwnerRole::Workers(None), set.before.clone(), Some(set.owner.clone()));
        set.machines = cluster_view::or_assumed(view, &alone, Vec::new());
    }
    sets
}
