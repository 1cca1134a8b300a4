//! One Cluster's owners and Machines, and the objects that they refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::machine::Machine;
use crate::base::kinds;
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::manifest::Object;
use crate::load::model::{ClusterSpec, Reference};
use crate::load::owners::{ClusterKey, DesiredOwner, DesiredOwners, Hold, MachineOwner, OwnerRole};
use crate::load::state::State;
use crate::report::Reason;
use crate::report::codes::rollout::PROVIDER_DECIDES;

pub(super) struct ClusterView<'a> {
    pub states: BeforeAfter<'a>,
    pub key: &'a ClusterKey,
    /// The control plane first.
    pub targets: Vec<DesiredOwner>,
    pub cluster: Option<&'a Arc<Object>>,
    pub cluster_spec: ClusterSpec,
    /// Whether the apply writes to what owners are compared with, such as a Machine or its KubeadmConfig.
    pub edits_members: bool,
    written: Vec<ApiObject>,
    /// The Machines and MachineSets of the Cluster as the apply leaves them, by the kind and name of their controller.
    controlled: BTreeMap<(&'a str, &'a str), Vec<&'a Arc<Object>>>,
}

fn is_member(object: &Object) -> bool {
    !object.group_kind().owns_machines() || object.is(kinds::MACHINE_SET)
}

impl<'a> ClusterView<'a> {
    pub fn new(states: BeforeAfter<'a>, key: &'a ClusterKey, owners: DesiredOwners) -> Self {
        let cluster_in = |state: &'a State| state.get(kinds::CLUSTER, &key.namespace, &key.name);
        let cluster = cluster_in(states.after);
        let mut controlled: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for member in states.before.of_cluster(&key.namespace, &key.name) {
            if member.is(kinds::MACHINE) || member.is(kinds::MACHINE_SET) {
                let member = states.after.counterpart(member).unwrap_or(member);
                controlled.entry(member.controller().unwrap_or_default()).or_default().push(member);
            }
        }
        let mut members = states.after.of_cluster(&key.namespace, &key.name).iter();
        let edits_members =
            members.any(|member| member.controller().is_some() && is_member(member) && states.is_edited(member));
        let mut view = Self {
            states,
            edits_members,
            key,
            targets: owners.targets,
            cluster,
            cluster_spec: cluster
                .or(cluster_in(states.before))
                .map(|cluster| ClusterSpec::of(cluster))
                .unwrap_or_default(),
            written: owners.written,
            controlled,
        };
        view.add_direct_targets();
        let doubt = owners.doubt.or_else(|| view.moved_reference(cluster_in(states.before)?));
        for target in &mut view.targets {
            target.doubts.extend(doubt.clone());
        }
        if cluster.is_none() && cluster_in(states.before).is_some() {
            view.targets.retain(|target| target.before.is_some());
            view.targets.iter_mut().for_each(|target| target.after = None);
        }
        view.targets.sort_by_key(|target| target.role != OwnerRole::ControlPlane);
        view
    }

    /// Nothing says what becomes of the Machines when a running Cluster is pointed at another object.
    fn moved_reference(&self, old: &Arc<Object>) -> Option<Reason> {
        if !self.states.is_edited(self.cluster?) {
            return None;
        }
        let (old, new) = (ClusterSpec::of(old), &self.cluster_spec);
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
            kinds::MACHINE_SET => object.controller().is_none(),
            kind => kind == kinds::KUBEADM_CONTROL_PLANE || kind.owns_workers(),
        };
        let control_plane = self.cluster_spec.control_plane.clone();
        let owners: BTreeSet<_> = (members.into_iter().flatten().filter(is_owner))
            .map(|owner| (owner.group_kind(), owner.name()))
            .chain(key.control_planes.iter().map(|name| (kinds::KUBEADM_CONTROL_PLANE, &**name)))
            .chain(control_plane.iter().map(Reference::identity))
            .collect();
        for (kind, name) in owners {
            if self.targets.iter().any(|target| (target.latest().kind(), target.latest().name()) == (kind, name)) {
                continue;
            }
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

    pub fn control_plane(&self) -> Option<&DesiredOwner> {
        let name = self.cluster_spec.control_plane.as_ref().map_or("", |reference| &reference.name);
        let mut planes = self.targets.iter().filter(|target| target.role == OwnerRole::ControlPlane);
        planes.clone().find(|target| target.latest().name() == name).or(planes.next())
    }

    pub fn controlled_by(&self, kind: &str, name: &str) -> impl Iterator<Item = &'a Arc<Object>> {
        self.controlled.get(&(kind, name)).cloned().unwrap_or_default().into_iter()
    }

    pub fn controllers(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.controlled.keys().copied()
    }

    pub fn machines_of(&self, kind: &str, name: &str) -> Vec<Machine> {
        self.controlled_by(kind, name).filter(|object| object.is(kinds::MACHINE)).map(Machine::read).collect()
    }

    pub fn stored_before(&self, reference: &Reference) -> Option<&'a Arc<Object>> {
        self.states.before.get(reference.kind(), &self.key.namespace, &reference.name)
    }

    pub fn stored_after(&self, reference: &Reference) -> Option<&'a Arc<Object>> {
        self.states.after.get(reference.kind(), &self.key.namespace, &reference.name)
    }

    pub fn written(&self, reference: &Reference) -> Option<&ApiObject> {
        self.written.iter().find(|written| written.kind() == reference.kind() && written.name() == reference.name)
    }

    /// The object once the topology controller is done.
    pub fn settled(&self, reference: &Reference) -> Option<ApiObject> {
        self.written(reference).cloned().or_else(|| Some(self.states.read(self.stored_after(reference)?)))
    }

    /// Why the owner's controller does nothing at all.
    pub fn pause_of(&self, owner: &MachineOwner) -> Option<Hold> {
        if self.cluster_spec.is_paused {
            return Some(Hold::ClusterPaused);
        }
        owner.is_paused.then(|| Hold::OwnerPaused { kind: owner.kind().name.into() })
    }
}
