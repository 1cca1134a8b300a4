//! One Cluster's reconciles, run until nothing more changes.

use super::failure::Failure;
use super::generate::Desired;
use super::outcome::{self, Pass};
use super::reconcile::{GroupStep, Reconcile};
use super::reconcile_errors::{self, Stop};
use super::role::Group;
use super::sync::{Writer, as_controller};
use super::{
    Purpose, Reconciled, double_rollout, failing, holds, holds_of_base, lints, missing_inputs, ownership, unasked,
    upgrade,
};
use crate::load::field_error::FieldError;
use crate::load::owners::DesiredOwners;
use crate::report::codes::topology::DOUBLE_ROLLOUT;
use crate::report::{Finding, Generated, Reason};

impl<'p> Reconcile<'p> {
    /// `faults` are those of the Cluster's variables.
    pub fn run(&self, faults: Vec<FieldError>) -> (DesiredOwners, Reconciled) {
        if !faults.iter().any(FieldError::is_error)
            && let Some(doubt) = self.awaited_answer()
        {
            return (DesiredOwners { doubt: Some(doubt), ..DesiredOwners::default() }, Reconciled::default());
        }
        let (mut owners, mut reconciled) = match self.pass(faults) {
            Ok(pass) => outcome::of(self, pass),
            Err(stops) => reconcile_errors::stopped(self, stops),
        };
        reconciled.findings.extend(failing::warning(self));
        reconciled.doubt_of_writes = failing::doubt(self);
        self.add_silences(&mut owners, &mut reconciled);
        (owners, reconciled)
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
        let (mut steps, at_target) = self.steps()?;
        let mut findings = Vec::new();
        let hold = holds::of_all(self);
        if hold.is_some() && !at_target.is_empty() {
            return Err(at_target);
        } else if hold.is_some() {
            steps.iter_mut().for_each(|step| step.hold = hold.clone());
        } else {
            findings = self.upgrade(&mut steps, at_target)?;
        }
        let blockage = holds::block_after_refusal(&mut steps);
        findings.extend(holds_of_base::check(self, &mut steps));
        Ok(Pass { steps, hold, blockage, findings })
    }

    /// Each group at the topology's version. One that fails only there is at its own, and comes with why it fails.
    fn steps(&self) -> Result<(Vec<GroupStep<'p>>, Vec<Stop>), Vec<Stop>> {
        let (mut steps, mut stops) = (Vec::new(), Vec::new());
        for group in self.new.cluster.groups() {
            match self.step(group, &self.new.cluster.topology.version) {
                Ok(step) => steps.push(step),
                Err(failure) => {
                    stops.push(reconcile_errors::of_failure(self, group, failure));
                    steps.extend(self.step_while_waiting(group));
                }
            }
        }
        let may_begin = steps.len() == self.new.cluster.groups().count() && stops.iter().all(|stop| !stop.is_ours);
        if may_begin { Ok((steps, stops)) } else { Err(stops) }
    }

    fn step_while_waiting(&self, group: Group<'p>) -> Option<GroupStep<'p>> {
        let waiting = GroupStep::new(group, self.current.get(group), false);
        let version = waiting
            .version()
            .filter(|_| self.purpose() == Purpose::Changes && waiting.is_pending(&self.new.cluster))?;
        self.step(group, version).ok()
    }

    /// Leaves each step at the version that its owner gets to, or held.
    fn upgrade(&self, steps: &mut [GroupStep<'p>], at_target: Vec<Stop>) -> Result<Vec<Finding>, Vec<Stop>> {
        let played = upgrade::play(self, steps, !at_target.is_empty());
        if !at_target.is_empty() && !played.as_ref().is_ok_and(|it| it.has_begun && !it.stops.is_empty()) {
            return Err(at_target);
        }
        let upgrade = played.map_err(|issue| vec![Stop::at(issue.on(&self.new.cluster.object))])?;
        if !upgrade.stops.is_empty() && (!upgrade.has_begun || upgrade.stops.iter().any(|stop| stop.is_ours)) {
            return Err(upgrade.stops);
        }
        let again = self.steps_to_ask_again(steps, &upgrade.short_of_target);
        let again = again.into_iter().map(|index| (index, self.new.cluster.topology.version.clone()));
        for (index, version) in upgrade.short_of_target.iter().map(|(index, it)| (*index, it.to_string())).chain(again)
        {
            let GroupStep { group, is_delayed, .. } = steps[index];
            let step = self.step(group, &version);
            let step = step.map_err(|failure| vec![reconcile_errors::of_failure(self, group, failure)])?;
            steps[index] = GroupStep { is_delayed, route: std::mem::take(&mut steps[index].route), ..step };
        }
        Ok(upgrade.stops.into_iter().map(|stop| stop.half_way(self)).chain(upgrade.findings).collect())
    }

    pub fn step(&self, group: Group<'p>, version: &str) -> Result<GroupStep<'p>, Failure> {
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

        step.has_new_inputs = unasked::has_new_inputs(previous.unwrap_or_default(), &desired);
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
            step.route.is_rolled_twice = doubt.is_none();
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
