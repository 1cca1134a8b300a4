//! A Cluster and its class at one moment: all that the generated objects depend on.

use std::cell::OnceCell;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::blueprint::Blueprint;
use super::role::Group;
use crate::base::json::Json;
use crate::base::labels;
use crate::base::release::Behaviour;
use crate::load::before_after::BeforeAfter;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{Conditions, Named, Target, Topology, Truth, Variable, Worker, WorkerKind, topology_failure};

#[derive(Clone)]
pub(super) struct TopologyInputs {
    pub blueprint: Arc<Blueprint>,
    pub cluster: Arc<Cluster>,
}

/// A Cluster that has a topology, in the controller's API version.
pub(super) struct Cluster {
    pub object: Arc<Object>,
    pub value: Value,
    pub topology: Topology,
    /// Whether its status says that the controller has caught up with it.
    pub is_reconciled: bool,
    /// The error of its last reconcile, in the controller's words.
    pub failure: Option<Arc<str>>,
}

/// What a change does to the Cluster itself. It is the same for each of its groups.
pub(super) struct ClusterEdit {
    /// See [`Cluster::reads_like`].
    pub reads_alike: bool,
    /// Whether its patches are run alike too, as far as the class has no part in that.
    pub changes_nothing: bool,
    /// The old Cluster under the new class, unless that refuses it.
    pub halfway: OnceCell<Option<TopologyInputs>>,
}

impl ClusterEdit {
    pub fn between(old: Option<&TopologyInputs>, new: &TopologyInputs) -> Self {
        let reads_alike = old.is_some_and(|old| old.cluster.reads_like(&new.cluster));
        let runs_alike = old.is_some_and(|old| {
            old.blueprint.release == new.blueprint.release && old.visible_record() == new.visible_record()
        });
        Self { reads_alike, changes_nothing: reads_alike && runs_alike, halfway: OnceCell::new() }
    }
}

/// Where a setting of a generated object was written.
#[derive(Clone, Debug)]
pub(super) enum Place {
    Cluster(FieldPath),
    Class(FieldPath),
}

impl Cluster {
    pub fn read(states: BeforeAfter, object: &Arc<Object>) -> Result<Option<Self>, FieldError> {
        let mut value = object.parse();
        let status = value.take_at("status").unwrap_or_default();
        let (is_reconciled, failure) = (is_reconciled(&status, &value["metadata"]), topology_failure(&status));
        // The status of a paused Cluster says nothing of what has happened to its class since.
        let is_reconciled = is_reconciled && !labels::is_paused(&value);
        let value = states.in_controller_version(value);
        Ok(Topology::read(&value)?.map(|topology| Self {
            object: object.clone(),
            value,
            topology,
            is_reconciled,
            failure,
        }))
    }

    /// The same Cluster with the defaults that the controller fills in, and what is wrong with its variables.
    pub fn defaulted(self: &Arc<Self>, blueprint: &Blueprint) -> (Arc<Self>, Vec<FieldError>) {
        let mut value = self.value.clone();
        let issues = blueprint.entry.definitions.admit(&mut value, None);
        let topology = Topology::read(&value).ok().flatten().filter(|_| value != self.value);
        let with = |topology| {
            Arc::new(Self { object: self.object.clone(), value, topology, failure: self.failure.clone(), ..**self })
        };
        (topology.map_or_else(|| self.clone(), with), issues)
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    pub fn class_key(&self) -> (&str, &str) {
        (&self.topology.class_namespace, &self.topology.class_name)
    }

    pub fn is_paused(&self) -> bool {
        labels::is_paused(&self.value)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.value.at("metadata.annotations")[key].as_str()
    }

    /// In the order of the topology.
    pub fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let workers = |kind| self.topology.workers(kind).iter().map(move |worker| Group::Worker(kind, &worker.name));
        [Group::InfrastructureCluster, Group::ControlPlane]
            .into_iter()
            .chain(WorkerKind::ALL.into_iter().flat_map(workers))
    }

    pub fn worker(&self, group: Group) -> Option<&Worker> {
        let Group::Worker(kind, name) = group else { return None };
        self.topology.workers(kind).first_named(name)
    }

    /// The same group, by the topology's own text.
    pub fn own_group(&self, group: Group) -> Option<Group<'_>> {
        match group {
            Group::InfrastructureCluster => Some(Group::InfrastructureCluster),
            Group::ControlPlane => Some(Group::ControlPlane),
            Group::Worker(kind, _) => Some(Group::Worker(kind, &self.worker(group)?.name)),
        }
    }

    /// What the class's selectors take the group for. `None` for a worker that the topology lacks.
    pub fn target(&self, group: Group) -> Option<Target<'_>> {
        match group {
            Group::InfrastructureCluster => Some(Target::InfrastructureCluster),
            Group::ControlPlane => Some(Target::ControlPlane),
            Group::Worker(kind, _) => Some(Target::worker(kind, &self.worker(group)?.class)),
        }
    }

    /// The group's variables. Of two with one name, the later counts.
    pub fn variables(&self, group: Group) -> impl Iterator<Item = &Variable> {
        self.topology.variables.iter().chain(self.overrides(group).into_iter().flatten())
    }

    pub fn variable(&self, group: Group, name: &str) -> Option<&Variable> {
        self.overrides(group).and_then(|it| it.last_named(name)).or_else(|| self.topology.variables.last_named(name))
    }

    fn overrides(&self, group: Group) -> Option<&Named<Variable>> {
        match group {
            Group::ControlPlane => Some(&self.topology.control_plane.overrides),
            _ => Some(&self.worker(group)?.overrides),
        }
    }

    /// Whether the parts that the controller reads are the same.
    pub fn reads_like(&self, other: &Self) -> bool {
        let fields = ["spec.topology", "spec.clusterNetwork", "spec.paused", "metadata.labels"];
        let annotations = |cluster: &Self| labels::without_records(cluster.value.at("metadata.annotations"));
        std::ptr::eq(self, other)
            || (fields.iter().all(|field| crate::load::diff::equal(self.value.at(field), other.value.at(field)))
                && annotations(self) == annotations(other))
    }
}

fn is_reconciled(status: &Value, metadata: &Value) -> bool {
    status["observedGeneration"] == metadata["generation"]
        && Conditions::of(status).status("TopologyReconciled") == Some(Truth::True)
}

impl TopologyInputs {
    /// kubectl's record of the Cluster's manifest, where the release shows it to patches.
    pub fn visible_record(&self) -> Option<&str> {
        let is_shown = self.blueprint.release.has(Behaviour::BuiltinShowsLastApplied);
        if is_shown { self.cluster.annotation(labels::LAST_APPLIED) } else { None }
    }
}
