//! One Cluster's reconciles, run until nothing more changes.

use super::current_state::{CurrentState, Existing};
use super::generate::{Desired, Failure, Generator};
use super::holds::Blockage;
use super::inputs::{Cluster, TopologyInputs};
use super::reconcile_errors::Stop;
use super::role::{Group, Part};
use super::stalls::Judge;
use super::sync::{Synced, Writer, as_controller};
use super::{
    Controller, Purpose, Reconciled, double_rollout, failing, holds, holds_of_base, lints, missing_inputs, outcome,
    ownership, reconcile_errors, upgrade, upgrade_plan,
};
use crate::load::before_after::{Baseline, BeforeAfter};
use crate::load::field_error::FieldError;
use crate::load::owners::{DesiredOwners, Hold, LiftedHold, MachineOwner};
use crate::report::codes::topology::DOUBLE_ROLLOUT;
use crate::report::{Finding, Generated, Reason};

pub(super) struct Reconcile<'p> {
    pub controller: &'p Controller<'p>,
    pub states: BeforeAfter<'p>,
    pub new: &'p TopologyInputs,
    /// Absent for a new Cluster, and when the input lacks its former class.
    pub old: Option<&'p TopologyInputs>,
    pub old_cluster: Option<&'p Cluster>,
    pub current: &'p CurrentState,
    /// Whether the generated objects are known to be what `old` gives.
    pub is_settled: bool,
    /// What the Cluster's status gives as the error of its reconcile, when we do not find the cause ourselves.
    pub failure: Option<&'p str>,
    pub judge: Judge<'p>,
}

/// What the controller does with every group, once nothing more changes.
pub(super) struct Pass<'p> {
    pub steps: Vec<GroupStep<'p>>,
    /// Why it does nothing at all.
    pub hold: Option<Hold>,
    pub blockage: Option<Blockage>,
    pub findings: Vec<Finding>,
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
    pub lifted: Option<LiftedHold>,
    pub undoes_an_edit: bool,
}

impl<'p> Reconcile<'p> {
    /// `faults` are those of the Cluster's variables.
    pub fn run(&self, faults: Vec<FieldError>) -> (DesiredOwners, Reconciled) {
        let (owners, mut reconciled) = match self.pass(faults) {
            Ok(pass) => outcome::of(self, pass),
            Err(stops) => reconcile_errors::stopped(self, stops),
        };
        reconciled.findings.extend(failing::warning(self));
        (owners, Reconciled { doubt_of_writes: failing::doubt(self), ..reconciled })
    }

    /// Whether the controller is sure to end with an error.
    pub fn fails(&self, faults: Vec<FieldError>) -> bool {
        match self.pass(faults) {
            Ok(pass) => pass.steps.iter().any(GroupStep::is_refused),
            Err(stops) => stops.iter().any(|stop| !stop.is_ours),
        }
    }

    fn pass(&self, faults: Vec<FieldError>) -> Result<Pass<'p>, Vec<Stop>> {
        let stops = reconcile_errors::before_generating(self, faults);
        if !stops.is_empty() {
            return Err(stops);
        }
        let mut steps = self.steps()?;
        let mut findings = Vec::new();
        let hold = holds::of_all(self);
        if hold.is_some() {
            steps.iter_mut().for_each(|step| step.hold = hold.clone());
        } else {
            findings = self.upgrade(&mut steps)?;
        }
        let blockage = holds::block_after_refusal(&mut steps);
        findings.extend(holds_of_base::check(self, &mut steps));
        Ok(Pass { steps, hold, blockage, findings })
    }

    /// Each group at the topology's version.
    fn steps(&self) -> Result<Vec<GroupStep<'p>>, Vec<Stop>> {
        let (mut steps, mut stops) = (Vec::new(), Vec::new());
        for group in self.new.cluster.groups() {
            match self.step(group, &self.new.cluster.topology.version) {
                Ok(step) => steps.push(step),
                Err(failure) => stops.push(reconcile_errors::of_failure(self, group, failure)),
            }
        }
        if stops.is_empty() { Ok(steps) } else { Err(stops) }
    }

    /// Leaves each step at the version that its owner gets to, or held.
    fn upgrade(&self, steps: &mut [GroupStep<'p>]) -> Result<Vec<Finding>, Vec<Stop>> {
        let upgrade = upgrade::play(self, steps).map_err(|issue| vec![Stop::at(issue.on(&self.new.cluster.object))])?;
        for (index, version) in upgrade.short_of_target {
            let GroupStep { group, is_delayed, .. } = steps[index];
            let step = self.step(group, &version.to_string());
            let step = step.map_err(|failure| vec![reconcile_errors::of_failure(self, group, failure)])?;
            steps[index] = GroupStep { is_delayed, ..step };
        }
        Ok(upgrade.findings)
    }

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
        self.old.is_some_and(|old| old.agrees_on(self.new, group))
            && self.current.get(group).is_none_or(|existing| !existing.is_edited(self.states))
    }

    pub fn generate<'r>(
        &'r self,
        inputs: &'r TopologyInputs,
        group: Group,
        version: &str,
    ) -> Result<Vec<Desired<'r>>, Failure> {
        Generator { states: self.states, inputs, group, existing: self.current.get(group), version }.generate()
    }

    fn step(&self, group: Group<'p>, version: &str) -> Result<GroupStep<'p>, Failure> {
        let existing = self.current.get(group);
        let mut step = GroupStep::new(group, existing, self.is_untouched(group));
        if step.is_preexisting && self.trusts_own_kinds() && self.purpose() != Purpose::Objects {
            return Ok(step);
        }
        let mut desired = self.generate(self.new, group, version)?;
        let old = self.old.filter(|old| old.cluster.target(group).is_some());
        let previous =
            old.and_then(|old| self.generate(old, group, step.version().unwrap_or(&old.cluster.topology.version)).ok());
        let previous = previous.as_deref();

        step.findings = lints::of_group(self, group, &desired, previous);
        if self.purpose() == Purpose::Objects {
            step.rendered = desired.iter().map(|it| self.rendered(group, it)).collect();
        }
        step.refusals = ownership::changed_kinds(self, &step, &desired);
        let acts_on_class = holds::paused_class(self).is_none();
        let first_rollout = previous
            .filter(|_| acts_on_class)
            .and_then(|previous| double_rollout::check(self, &step, previous, &desired));
        Writer { reconcile: self, previous, is_chained: self.is_chained() }.write_group(&mut step, &mut desired);
        if missing_inputs::is_missing(self, group) {
            step.written.clear();
            missing_inputs::doubt_infrastructure(self, &mut step, previous, &desired);
        }
        if let Some((finding, doubt)) = first_rollout {
            // An owner that was waiting already does not see the class's edit either.
            if self.old_cluster.is_some_and(|old| !step.is_pending(old)) {
                let message = "the class's edit may reach its owner before the Cluster's new version makes that wait";
                step.doubts_of_hold.push(Reason::new(&DOUBLE_ROLLOUT, message));
            }
            step.findings.push(finding);
            step.doubts.extend(doubt);
        }
        Ok(step)
    }

    fn rendered(&self, group: Group, desired: &Desired) -> Generated {
        let object = self.controller.after.server.dry_merge(&desired.value, None, &as_controller(None));
        Generated { cluster: self.new.cluster.name().into(), role: group.role(desired.part), object }
    }
}

impl<'p> GroupStep<'p> {
    fn new(group: Group<'p>, existing: Option<&'p Existing>, is_preexisting: bool) -> Self {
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
            lifted: None,
            undoes_an_edit: false,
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
