//! One Cluster's reconciles, run until nothing more changes.

use super::current_state::{CurrentState, Existing};
use super::generate::{Desired, Failure, Generator};
use super::inputs::{Cluster, TopologyInputs};
use super::role::{Group, Part};
use super::sync::{Synced, Writer, as_controller};
use super::{
    Controller, Purpose, Reconciled, double_rollout, lints, missing_inputs, outcome, reconcile_errors, upgrade,
};
use crate::load::before_after::{Baseline, BeforeAfter};
use crate::load::field_error::FieldError;
use crate::load::owners::{DesiredOwners, Hold, LiftedHold, MachineOwner};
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
    pub lifted: Option<LiftedHold>,
    pub undoes_an_edit: bool,
}

impl<'p> Reconcile<'p> {
    /// `faults` are those of the Cluster's variables.
    pub fn run(&self, faults: Vec<FieldError>) -> (DesiredOwners, Reconciled) {
        let faults: Vec<_> = faults.into_iter().filter(FieldError::is_error).collect();
        if !faults.is_empty() {
            return reconcile_errors::stopped(
                self,
                faults.into_iter().map(|fault| reconcile_errors::misfit(self, fault)).collect(),
            );
        }
        let route = upgrade::Route::of(self);
        let mut steps = Vec::new();
        let mut failures = Vec::new();
        for group in self.new.cluster.groups() {
            match self.step(group, &route) {
                Ok(step) => steps.push(step),
                Err(failure) => failures.push(reconcile_errors::of_failure(self, group, failure)),
            }
        }
        if !failures.is_empty() {
            return reconcile_errors::stopped(self, failures);
        }
        upgrade::hold(self, &route, &mut steps);
        let lifted = upgrade::doubt_lifted_holds(self, &route, &mut steps);
        let (owners, mut reconciled) = outcome::of(self, steps);
        reconciled.findings.extend(route.note(self).into_iter().chain(lifted));
        (owners, reconciled)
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

    fn step(&self, group: Group<'p>, route: &upgrade::Route) -> Result<GroupStep<'p>, Failure> {
        let existing = self.current.get(group);
        let mut step = GroupStep::new(group, existing, self.is_untouched(group));
        if step.is_preexisting && self.trusts_own_kinds() && self.purpose() != Purpose::Objects {
            return Ok(step);
        }
        let mut desired = self.generate(self.new, group, &route.reachable)?;
        let old = self.old.filter(|old| old.cluster.target(group).is_some());
        let previous =
            old.and_then(|old| self.generate(old, group, step.version().unwrap_or(&old.cluster.topology.version)).ok());
        let previous = previous.as_deref();

        step.findings = lints::of_group(self, group, &desired, previous);
        if self.purpose() == Purpose::Objects {
            step.rendered = desired.iter().map(|it| self.rendered(group, it)).collect();
        }
        let first_rollout = previous.and_then(|previous| double_rollout::check(self, &step, previous, &desired));
        Writer { reconcile: self, previous, is_chained: route.is_chained }.write_group(&mut step, &mut desired);
        if missing_inputs::is_missing(self, group) {
            step.written.clear();
        }
        if let Some((finding, doubt)) = first_rollout {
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

    pub fn is_behind_a_refusal(&self) -> bool {
        matches!(self.hold, Some(Hold::BehindRefusal { .. }))
    }
}
