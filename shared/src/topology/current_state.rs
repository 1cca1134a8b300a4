//! The objects that the controller has generated for a Cluster so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::inputs::Cluster;
use super::role::{Group, Part};
use crate::base::json::Json;
use crate::base::kinds::MACHINE_HEALTH_CHECK;
use crate::base::labels;
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::model::{Reference, WorkerKind};
use crate::load::owners::{DesiredOwner, MachineOwner};

/// A group's owner, by which its other objects are found.
#[derive(Clone)]
pub(super) struct Existing {
    /// As the apply left it.
    pub owner: MachineOwner,
    /// As it was before the apply.
    pub before: Option<MachineOwner>,
}

pub(super) struct CurrentState {
    infrastructure_cluster: Option<Existing>,
    control_plane: Option<Existing>,
    workers: BTreeMap<(WorkerKind, String), Existing>,
    /// Workers that are labelled as the topology's, with no entry's name or with that of another worker.
    pub misnamed: Vec<(WorkerKind, Arc<Object>)>,
}

impl CurrentState {
    pub fn of(states: BeforeAfter, cluster: &Cluster) -> Self {
        let namespace = cluster.object.namespace();
        let referenced = |field: &str| {
            let reference = Reference::read(cluster.value.at(field))?;
            Some(Existing::read(states, states.after.get(reference.kind(), namespace, &reference.name)?))
        };
        let mut state = Self {
            infrastructure_cluster: referenced("spec.infrastructureRef"),
            control_plane: referenced("spec.controlPlaneRef"),
            workers: BTreeMap::new(),
            misnamed: Vec::new(),
        };
        for object in states.after.of_cluster(namespace, cluster.name()) {
            if let Some(kind) = WorkerKind::ALL.into_iter().find(|kind| object.is(kind.kind())) {
                state.add_worker(kind, object, Existing::read(states, object));
            }
        }
        state
    }

    fn add_worker(&mut self, kind: WorkerKind, object: &Arc<Object>, existing: Existing) {
        let labels = existing.owner.resource.value.at("metadata.labels");
        if labels.get(labels::TOPOLOGY_OWNED).is_none() {
            return;
        }
        let key = (kind, labels[name_label(kind)].as_str().unwrap_or_default().to_owned());
        if key.1.is_empty() || self.workers.contains_key(&key) {
            self.misnamed.push((kind, object.clone()));
        } else {
            self.workers.insert(key, existing);
        }
    }

    pub fn get(&self, group: Group) -> Option<&Existing> {
        match group {
            Group::InfrastructureCluster => self.infrastructure_cluster.as_ref(),
            Group::ControlPlane => self.control_plane.as_ref(),
            Group::Worker(kind, name) => self.workers.get(&(kind, name.to_owned())),
        }
    }

    pub fn workers(&self) -> impl Iterator<Item = (Group<'_>, &Existing)> {
        self.workers.iter().map(|((kind, name), existing)| (Group::Worker(*kind, name), existing))
    }
}

/// The label that ties a worker's objects to its entry in the topology.
pub(super) fn name_label(kind: WorkerKind) -> &'static str {
    match kind {
        WorkerKind::Deployment => labels::TOPOLOGY_DEPLOYMENT_NAME,
        WorkerKind::Pool => labels::TOPOLOGY_POOL_NAME,
    }
}

impl Existing {
    fn read(states: BeforeAfter, object: &Arc<Object>) -> Self {
        let owner = MachineOwner::new(states.read(object));
        let old = states.before.counterpart(object);
        let before =
            old.map(|old| if Arc::ptr_eq(old, object) { owner.clone() } else { MachineOwner::new(states.read(old)) });
        Self { owner, before }
    }

    pub fn reference(&self, part: Part) -> Option<&Reference> {
        match part {
            Part::Infrastructure => self.owner.infrastructure.value.as_ref(),
            Part::Bootstrap => self.owner.bootstrap.value.as_ref(),
            Part::Owner | Part::HealthCheck => None,
        }
    }

    /// `None` when it does not exist, or the input lacks it.
    pub fn object<'a>(&'a self, states: BeforeAfter<'a>, part: Part) -> Option<&'a Arc<Object>> {
        let namespace = self.owner.resource.value.str_at("metadata.namespace");
        match part {
            Part::Owner => self.owner.resource.object.as_ref(),
            Part::HealthCheck => states.after.get(MACHINE_HEALTH_CHECK, namespace, self.owner.name()),
            _ => self.reference(part).and_then(|it| states.after.get(it.kind(), namespace, &it.name)),
        }
    }

    /// Whether the apply itself wrote to one of the group's objects.
    pub fn is_edited(&self, states: BeforeAfter) -> bool {
        let parts = [Part::Owner, Part::Infrastructure, Part::Bootstrap, Part::HealthCheck];
        parts.into_iter().filter_map(|part| self.object(states, part)).any(|object| states.is_edited(object))
    }
}

/// An owner that the controller leaves as the apply left it.
pub(super) fn untouched(group: Group, existing: &Existing) -> DesiredOwner {
    DesiredOwner::new(group.owners_role(), existing.before.clone(), Some(existing.owner.clone()))
}
