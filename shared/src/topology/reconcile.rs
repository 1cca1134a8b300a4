//! What one Cluster's reconciles work on, and the step that they take for each group.

use super::current_state::{CurrentState, Existing};
use super::extensions::Consultation;
use super::failure::Failure;
use super::generate::{Desired, Generator};
use super::inputs::{Cluster, ClusterEdit, TopologyInputs};
use super::role::{Group, Part};
use super::{Controller, Purpose, upgrade_plan};
use crate::load::before_after::{ApiObject, Baseline, BeforeAfter};
use crate::load::owners::{DesiredOwners, Hold, LiftedHold, MachineOwner, Route};
use crate::report::{Change, Finding, Generated, Machine, OwnerRef, Reason, UpdateAction};

pub(super) struct Reconcile<'p> {
    pub controller: &'p Controller<'p>,
    pub states: BeforeAfter<'p>,
    pub new: &'p TopologyInputs,
    /// Absent for a new Cluster, and when the input lacks its former class.
    pub old: Option<&'p TopologyInputs>,
    pub old_cluster: Option<&'p Cluster>,
    /// From `old` to `new`.
    pub edit: &'p ClusterEdit,
    pub current: &'p CurrentState,
    /// Whether the generated objects are known to be what `old` gives.
    pub is_settled: bool,
    /// What the Cluster's status gives as the error of its reconcile, when we do not find the cause ourselves.
    pub failure: Option<&'p str>,
    pub judge: Judge<'p>,
    pub consultation: Option<&'p Consultation<'p>>,
}

/// What the controller wants to do with one group.
pub(super) struct GroupStep<'p> {
    pub group: Group<'p>,
    pub existing: Option<&'p Existing>,
    /// The objects that change, in the order of writing.
    pub written: Vec<Synced>,
    pub doubts: Vec<Reason>,
    /// Why one of `written` is refused.
    pub refusals: Vec<Finding>,
    pub findings: Vec<Finding>,
    pub rendered: Vec<Generated>,
    /// True when the change has no part in it.
    pub is_preexisting: bool,
    /// Why the controller leaves it undone.
    pub hold: Option<Hold>,
    /// Why its Machines may go in spite of a wait for its upgrade.
    pub doubts_of_hold: Vec<Reason>,
    /// Whether it is written only after another owner's upgrade.
    pub is_delayed: bool,
    pub route: Route,
    pub lifted: Option<LiftedHold>,
    pub undoes_an_edit: bool,
    /// Whether an extension that has not answered gets something new for it.
    pub has_new_inputs: bool,
}

impl<'p> Reconcile<'p> {
    pub fn is_chained(&self) -> bool {
        upgrade_plan::is_chained(self.new.blueprint.class(), self.states.installation.core)
    }

    /// Whether the controller had stopped, so that the objects need not be what the old inputs give.
    pub fn was_stopped(&self) -> bool {
        let was_halted = self.old_cluster.is_some_and(|old| old.is_paused() || old.failure.is_some());
        !self.states.is_from_manifests() && (was_halted || self.old.is_some_and(|old| old.blueprint.is_ahead))
    }

    pub fn is_wholly_untouched(&self) -> bool {
        self.new.cluster.groups().all(|group| self.is_untouched(group))
    }

    pub fn purpose(&self) -> Purpose {
        self.controller.purpose
    }

    /// Whether a settled status vouches for Cluster API's own kinds too. It does not under another release's rules.
    pub fn trusts_own_kinds(&self) -> bool {
        self.is_settled && self.states.baseline != Baseline::Observed
    }

    /// Whether nothing that the group depends on is edited.
    pub fn is_untouched(&self, group: Group) -> bool {
        let has_same_class = |old: &TopologyInputs| {
            old.cluster.target(group).is_some_and(|target| old.blueprint.agrees_on(&self.new.blueprint, target))
        };
        self.edit.changes_nothing
            && self.old.is_some_and(has_same_class)
            && self.consultation.is_none_or(|it| !it.reaches_all)
            && self.current.get(group).is_none_or(|existing| !existing.is_edited(self.states))
    }

    pub fn generate<'r>(
        &'r self,
        inputs: &'r TopologyInputs,
        group: Group,
        version: &str,
    ) -> Result<Vec<Desired<'r>>, Failure> {
        let script = self.consultation.map_or(Ok(None), |it| it.script(inputs, group, version))?;
        let generator = Generator { states: self.states, inputs, group, existing: self.current.get(group), version };
        generator.generate_with(script.as_deref())
    }
}

impl<'p> GroupStep<'p> {
    pub fn new(group: Group<'p>, existing: Option<&'p Existing>, is_preexisting: bool) -> Self {
        let (written, doubts, refusals, findings, rendered) = Default::default();
        Self {
            group,
            existing,
            written,
            doubts,
            refusals,
            findings,
            rendered,
            is_preexisting,
            hold: None,
            doubts_of_hold: Vec::new(),
            is_delayed: false,
            route: Route::default(),
            lifted: None,
            undoes_an_edit: false,
            has_new_inputs: false,
        }
    }

    /// The Kubernetes version that its owner has now.
    pub fn version(&self) -> Option<&'p str> {
        self.existing
            .map(|existing| existing.owner.version())
            .filter(|version| !version.is_empty() && self.group != Group::InfrastructureCluster)
    }

    /// Its owner once the controller has written what it wants to.
    pub fn owner(&self) -> Option<MachineOwner> {
        let written = self.written.iter().find(|it| it.part == Part::Owner);
        written.map(|it| MachineOwner::new(it.resource.clone())).or_else(|| Some(self.existing?.owner.clone()))
    }

    /// Whether its owner has another version than the topology.
    pub fn is_pending(&self, cluster: &Cluster) -> bool {
        self.version().is_some_and(|version| version != cluster.topology.version)
    }

    /// Whether the controller gets as far as its objects, and fails there.
    pub fn is_refused(&self) -> bool {
        matches!(&self.hold, Some(Hold::BehindRefusal { group }) if *group == self.group.to_string())
    }

    pub fn is_behind_a_refusal(&self) -> bool {
        matches!(self.hold, Some(Hold::BehindRefusal { .. }))
    }
}

/// One object that the controller writes.
pub(super) struct Synced {
    pub part: Part,
    pub action: UpdateAction,
    pub resource: ApiObject,
    pub changes: Vec<Change>,
}

/// What becomes of a Cluster's Machines under these owners, and what may keep each owner's new ones from coming up.
pub(crate) type Judge<'j> = &'j dyn Fn(DesiredOwners) -> (Vec<Machine>, Vec<(OwnerRef, Finding)>);
