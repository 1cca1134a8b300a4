//! One Cluster's reconciles, run until nothing more changes.

use super::existing::{Existing, Inventory};
use super::generate::{Desired, Failure, Order};
use super::recipe::{Cluster, Recipe};
use super::role::{Group, Part};
use super::sync::{Synced, Writer, as_controller};
use super::{Controller, Purpose, Reconciled, lints, outcome, trouble, twice, unseen, upgrade};
use crate::load::before_after::{Baseline, World};
use crate::load::field_error::Issue;
use crate::load::owners::{Hold, LiftedHold, MachineOwner, Settlement};
use crate::report::{Finding, Generated, Reason};

pub(super) struct Pass<'p> {
    pub controller: &'p Controller<'p>,
    pub world: World<'p>,
    pub new: &'p Recipe,
    /// Absent for a new Cluster, and when the input lacks its former class.
    pub old: Option<&'p Recipe>,
    pub old_cluster: Option<&'p Cluster>,
    pub inventory: &'p Inventory,
    /// Whether the generated objects are known to be what `old` gives.
    pub is_settled: bool,
}

/// What the controller wants to do with one group.
pub(super) struct Step<'p> {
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
    pub is_overdue: bool,
    /// Why the controller leaves it undone.
    pub hold: Option<Hold>,
    pub lifted: Option<LiftedHold>,
    pub undoes_an_edit: bool,
}

impl<'p> Pass<'p> {
    /// `faults` are those of the Cluster's variables.
    pub fn run(&self, faults: Vec<Issue>) -> (Settlement, Reconciled) {
        let faults: Vec<_> = faults.into_iter().filter(Issue::is_error).collect();
        if !faults.is_empty() {
            return trouble::stopped(self, faults.into_iter().map(|fault| trouble::misfit(self, fault)).collect());
        }
        let route = upgrade::Route::of(self);
        let mut steps = Vec::new();
        let mut failures = Vec::new();
        for group in self.new.cluster.groups() {
            match self.step(group, &route) {
                Ok(step) => steps.push(step),
                Err(failure) => failures.push(trouble::of_failure(self, group, failure)),
            }
        }
        if !failures.is_empty() {
            return trouble::stopped(self, failures);
        }
        upgrade::hold(self, &route, &mut steps);
        let lifted = upgrade::doubt_lifted_holds(self, &route, &mut steps);
        let (settlement, mut reconciled) = outcome::of(self, steps);
        reconciled.findings.extend(route.note(self).into_iter().chain(lifted));
        (settlement, reconciled)
    }

    pub fn purpose(&self) -> Purpose {
        self.controller.purpose
    }

    /// Whether a settled status vouches for Cluster API's own kinds too. It does not under another release's rules.
    pub fn trusts_own_kinds(&self) -> bool {
        self.is_settled && self.world.baseline != Baseline::Observed
    }

    /// Whether nothing that the group depends on is edited.
    pub fn is_untouched(&self, group: Group) -> bool {
        self.old.is_some_and(|old| old.agrees_on(self.new, group))
            && self.inventory.get(group).is_none_or(|existing| !existing.is_edited(self.world))
    }

    pub fn generate<'r>(
        &'r self,
        recipe: &'r Recipe,
        group: Group,
        version: &str,
    ) -> Result<Vec<Desired<'r>>, Failure> {
        Order { world: self.world, recipe, group, existing: self.inventory.get(group), version }.generate()
    }

    fn step(&self, group: Group<'p>, route: &upgrade::Route) -> Result<Step<'p>, Failure> {
        let existing = self.inventory.get(group);
        let mut step = Step::new(group, existing, self.is_untouched(group));
        if step.is_overdue && self.trusts_own_kinds() && self.purpose() != Purpose::Objects {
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
        let first_rollout = previous.and_then(|previous| twice::check(self, &step, previous, &desired));
        Writer { pass: self, previous, is_chained: route.is_chained }.write_group(&mut step, &mut desired);
        if unseen::is_missing(self, group) {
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

impl<'p> Step<'p> {
    fn new(group: Group<'p>, existing: Option<&'p Existing>, is_overdue: bool) -> Self {
        let (written, doubts, refusals, findings, rendered) = Default::default();
        Self {
            group,
            existing,
            written,
            doubts,
            refusals,
            findings,
            rendered,
            is_overdue,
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
