//! One Cluster's owners and Machines, and the objects that they refer to.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::going::why_machine_goes;
use super::machine::{self, Machine};
use super::membership::Membership;
use crate::base::kinds;
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{ClusterSpec, Reference};
use crate::load::owners::{
    ClusterKey, DesiredOwner, DesiredOwners, Hold, MachineOwner, OwnerRole, control_plane_kinds,
    wrong_type_in_references,
};
use crate::load::state::State;
use crate::report::codes::rollout::PROVIDER_DECIDES;
use crate::report::{self, Action, Finding, OwnerRef, Reason};

pub(super) struct ClusterView<'a> {
    pub states: BeforeAfter<'a>,
    pub key: &'a ClusterKey,
    /// The control plane first.
    pub targets: Vec<DesiredOwner>,
    pub cluster: Option<&'a Arc<Object>>,
    pub cluster_spec: ClusterSpec,
    /// Whether the Cluster was paused before the change.
    pub was_paused: bool,
    /// Whether the apply writes to what owners are compared with, such as a Machine or its KubeadmConfig.
    pub edits_members: bool,
    /// Sorted by name.
    written: Vec<ApiObject>,
    pub members: Membership<'a>,
}

fn is_member(object: &Object) -> bool {
    !object.group_kind().owns_machines() || object.is(kinds::MACHINE_SET)
}

impl<'a> ClusterView<'a> {
    pub fn new(states: BeforeAfter<'a>, key: &'a ClusterKey, owners: DesiredOwners) -> Self {
        let cluster_in = |state: &'a State| state.get(kinds::CLUSTER, &key.namespace, &key.name);
        let (former, cluster) = (cluster_in(states.before), cluster_in(states.after));
        let cluster_spec = cluster.or(former).map(|it| ClusterSpec::of(it)).unwrap_or_default();
        let edited_from =
            former.filter(|_| cluster.is_some_and(|it| states.is_edited(it))).map(|it| ClusterSpec::of(it));
        let was_paused = former.is_some() && edited_from.as_ref().unwrap_or(&cluster_spec).is_paused;
        let members = Membership::of(states, key, cluster_spec.control_plane.as_ref());
        let is_edited_member = |it: &Arc<Object>| it.controller().is_some() && is_member(it) && states.is_edited(it);
        let edits_members =
            members.has_newcomers() || states.after.of_cluster(&key.namespace, &key.name).iter().any(is_edited_member);
        let mut view = Self {
            states,
            edits_members,
            key,
            targets: owners.targets,
            cluster,
            cluster_spec,
            was_paused,
            written: owners.written,
            members,
        };
        view.written.sort_by(|a, b| a.name().cmp(b.name()));
        view.add_direct_targets();
        view.doubt_membership();
        let doubt = owners.doubt.or_else(|| view.moved_reference(edited_from.as_ref()?));
        for target in &mut view.targets {
            target.doubts.extend(doubt.clone());
        }
        view.targets.sort_by_key(|target| target.role != OwnerRole::ControlPlane);
        view
    }

    /// Nothing says what becomes of the Machines when a running Cluster is pointed at another object.
    fn moved_reference(&self, old: &ClusterSpec) -> Option<Reason> {
        let new = &self.cluster_spec;
        let pairs = [(&old.control_plane, &new.control_plane), (&old.infrastructure, &new.infrastructure)];
        let (kind, name) = pairs.into_iter().find_map(|(old, new)| {
            let old = old.as_ref()?.identity();
            (new.as_ref().map(Reference::identity) != Some(old)).then_some(old)
        })?;
        let message =
            format!("the Cluster leaves its {} {name}, and its providers decide what that replaces", kind.name);
        Some(Reason::new(&PROVIDER_DECIDES, message))
    }

    /// Adds the owners that no topology writes: they are as the apply left them.
    fn add_direct_targets(&mut self) {
        let (states, key) = (self.states, self.key);
        let members = [states.before, states.after].map(|state| state.of_cluster(&key.namespace, &key.name));
        let is_owner = |object: &&Arc<Object>| match object.group_kind() {
            kinds::MACHINE_SET => self.members.controller_of_set(object.name()).is_none(),
            kind => control_plane_kinds().any(|known| known == kind) || kind.owns_workers(),
        };
        let control_plane = self.cluster_spec.control_plane.clone();
        let written: BTreeSet<_> = self.targets.iter().map(|it| (it.latest().kind(), it.latest().name())).collect();
        let owners: BTreeSet<_> = (members.into_iter().flatten().filter(is_owner))
            .map(|owner| (owner.group_kind(), owner.name()))
            .chain(key.control_planes.iter().map(|(kind, name)| (*kind, &**name)))
            .chain(control_plane.iter().map(Reference::identity))
            .filter(|&(kind, name)| !written.contains(&(kind, name)))
            .collect();
        for (kind, name) in owners {
            let [old, new] = [states.before, states.after].map(|state| state.get(kind, &key.namespace, name));
            let read = |object| MachineOwner::new(states.read(object));
            let before = old.map(read);
            let after = match new {
                Some(new) if states.is_edited(new) => Some(read(new)),
                Some(_) => before.clone(),
                None => None,
            };
            if before.is_some() || after.is_some() {
                let role = if kind.owns_workers() { OwnerRole::Workers(None) } else { OwnerRole::ControlPlane };
                self.targets.push(DesiredOwner::new(role, before, after));
            }
        }
    }

    fn doubt_membership(&mut self) {
        for target in &mut self.targets {
            let own = (target.latest().kind().name, target.latest().name());
            let is_own = |(kind, name)| {
                (kind, name) == own
                    || (kind == kinds::MACHINE_SET.name && self.members.controller_of_set(name) == Some(own))
            };
            let doubts = self.members.doubts.iter().filter(|(controller, _)| is_own(*controller));
            let doubts: Vec<_> = doubts.map(|(_, doubt)| doubt.clone()).collect();
            target.doubts.extend(doubts);
            if !self.members.unreadable.is_empty() {
                target.doubts.push(machine::doubt_of_wrong_type());
            }
        }
    }

    pub fn control_plane(&self) -> Option<&DesiredOwner> {
        let name = self.cluster_spec.control_plane.as_ref().map_or("", |reference| &reference.name);
        let mut planes = self.targets.iter().take_while(|target| target.role == OwnerRole::ControlPlane);
        planes.clone().find(|target| target.latest().name() == name).or(planes.next())
    }

    pub fn controlled_by(&self, kind: &str, name: &str) -> impl Iterator<Item = &'a Arc<Object>> {
        self.members.controlled.get(&(kind, name)).cloned().unwrap_or_default().into_iter()
    }

    pub fn controllers(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.members.controlled.keys().copied()
    }

    pub fn machines_of(&self, kind: &str, name: &str) -> Vec<Machine> {
        let objects: Vec<_> = self.controlled_by(kind, name).filter(|object| object.is(kinds::MACHINE)).collect();
        let read = |object: &&Arc<Object>| {
            let mut machine = Machine::read(object);
            // As its owner will see it, so that a scale-down counts one that is deleted before any other.
            if why_machine_goes(self.states, self.key, kinds::MACHINE_DEPLOYMENT.name, object.name()).is_some() {
                machine.metadata.deletion_timestamp.get_or_insert(self.states.now);
            }
            if machine.fault.is_none() && control_plane_kinds().any(|known| known.name == kind) {
                machine.fault = wrong_type_in_references(object).map(Box::new);
            }
            if self.states.before.counterpart(object).is_none() {
                machine.metadata.creation_timestamp = Some(self.states.now);
            }
            machine
        };
        let mut machines: Vec<_> = objects.iter().map(read).collect();
        let was_controlled = |it: &&Arc<Object>| {
            self.states.before.counterpart(it).is_some_and(|old| old.controller() == Some((kind, name)))
        };
        if !objects.is_empty() && !objects.iter().any(was_controlled) {
            let had = objects.iter().filter(|it| !self.members.is_newcomer(it.kind(), it.name())).count();
            machines.extend(self.stand_ins(kind, name).into_iter().skip(had));
        }
        machines
    }

    /// For the replicas of an owner of which the input shows only the Machines that it adopts.
    fn stand_ins(&self, kind: &str, name: &str) -> Vec<Machine> {
        let mut kinds = control_plane_kinds().chain(kinds::WORKER_OWNERS).filter(|known| known.name == kind);
        let Some(old) = kinds.find_map(|kind| self.states.before.get(kind, &self.key.namespace, name)) else {
            return Vec::new();
        };
        let mut before = MachineOwner::new(self.states.read(old));
        let owner = self.members.controller_of_set(name).filter(|_| old.is(kinds::MACHINE_SET)).unwrap_or((kind, name));
        let mut widened = self.targets.iter().filter(|it| it.autoscaled.is_some()).filter_map(|it| it.before.as_ref());
        if let Some(pool) = widened.find(|pool| (pool.kind().name, pool.name()) == owner) {
            before = before.with_replicas(pool.replicas.value);
        }
        or_assumed(self, &DesiredOwner::new(OwnerRole::Workers(None), Some(before), None), Vec::new())
    }

    pub fn stored_before(&self, reference: &Reference) -> Option<&'a Arc<Object>> {
        self.states.before.get(reference.kind(), &self.key.namespace, &reference.name)
    }

    pub fn stored_after(&self, reference: &Reference) -> Option<&'a Arc<Object>> {
        self.states.after.get(reference.kind(), &self.key.namespace, &reference.name)
    }

    pub fn written(&self, reference: &Reference) -> Option<&ApiObject> {
        let from = &self.written[self.written.partition_point(|written| written.name() < reference.name.as_str())..];
        from.iter().take_while(|it| it.name() == reference.name).find(|it| it.kind() == reference.kind())
    }

    /// The object once the topology controller is done.
    pub fn settled(&self, reference: &Reference) -> Option<ApiObject> {
        self.written(reference).cloned().or_else(|| Some(self.states.read(self.stored_after(reference)?)))
    }

    /// Why the Cluster's control plane gets no further than adoption.
    pub fn refusal_of(&self, target: &DesiredOwner) -> Option<Hold> {
        let owner = target.after.as_ref().filter(|owner| self.pause_of(owner).is_none())?;
        let is_adopter = self.cluster_spec.control_plane.as_ref()?.identity() == (owner.kind(), owner.name());
        self.members.refusal.clone().filter(|_| is_adopter)
    }

    /// Why the owner's controller does nothing at all.
    pub fn pause_of(&self, owner: &MachineOwner) -> Option<Hold> {
        if self.cluster_spec.is_paused {
            return Some(Hold::ClusterPaused);
        }
        owner.is_paused.then(|| Hold::OwnerPaused { kind: owner.kind().name.into() })
    }
}

pub(super) fn entry(
    view: &ClusterView,
    owner: &OwnerRef,
    name: &str,
    action: Action,
    reasons: Vec<Reason>,
) -> report::Machine {
    capi_check_go::budget::step();
    let (namespace, cluster) = (view.key.namespace.clone(), view.key.name.clone());
    report::Machine {
        namespace,
        name: name.into(),
        cluster,
        owner: owner.clone(),
        action,
        reasons,
        scheduled_for: None,
        above_minimum: false,
        update_in_place: false,
    }
}

/// An object that a topology generates has no text, so its findings go to the Cluster.
pub(super) fn place(view: &ClusterView, resource: &ApiObject, issue: FieldError) -> Finding {
    if let Some(object) = &resource.object {
        return issue.on(object);
    }
    let message = format!("{} {}: {}", resource.kind().name, resource.name(), issue.message);
    let issue = FieldError { path: FieldPath::of("spec.topology"), message, ..issue };
    match view.cluster {
        Some(cluster) => issue.on(cluster),
        None => Finding::new(issue.code, issue.message),
    }
}

/// Where the input has no Machines of an owner that should have some, stands in for each replica.
pub(super) fn or_assumed(view: &ClusterView, target: &DesiredOwner, machines: Vec<Machine>) -> Vec<Machine> {
    let Some(before) = target.before.as_ref().filter(|_| machines.is_empty()) else { return machines };
    let status = if view.states.is_from_manifests() { None } else { before.status() };
    let running = status.map_or(before.replicas.value, |status| status.replicas);
    Machine::assumed(before.name(), running)
}
