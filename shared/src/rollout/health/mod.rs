//! Health checks: which Machines they find unhealthy, and which of those their owners then delete.
//!
//! The Cluster is examined as it was and as it will be. The first tells what the change has a part in, and what the
//! controllers have been watching for all along.

mod diagnosis;
mod guards;
mod headcount;
mod lints;
mod moment;
mod symptoms;
mod tags;

use std::collections::BTreeMap;

use super::assessment::Assessment;
use super::cluster_view::ClusterView;
use super::owner_plan::OwnerPlan;
use super::remediation::{Fate, Remediation};
use crate::base::kinds::MACHINE_HEALTH_CHECK;
use crate::load::before_after::ApiObject;
use crate::load::owners::{DesiredOwner, HealthCheck};
use crate::load::state::State;
use crate::report::{Action, Finding, Reason};
use moment::Moment;
use tags::Tags;

/// Sets the remediation of each Machine in `plans`, which are those of the view's targets. `generated` has the checks
/// that a topology writes or deletes, by name.
pub(super) fn examine(
    view: &ClusterView,
    generated: BTreeMap<String, Option<ApiObject>>,
    plans: &mut [OwnerPlan],
) -> Vec<Finding> {
    let (old_checks, checks) = checks(view, generated);
    if checks.is_empty() && !view.targets.iter().zip(&*plans).any(|(target, plan)| is_called_for(target, plan)) {
        return Vec::new();
    }
    let others = moment::other_machines(view, plans);
    let edited = moment::before_edits(view);
    let before = Moment::before(view, &old_checks, plans, &others, &edited);
    let after = Moment::after(view, &checks, plans, &others);
    let findings = lints::new_flaws(&before, &after);
    let mut remediations = remediations(&before, &after).into_iter();

    for (target, plan) in view.targets.iter().zip(plans) {
        plan.assessments.iter_mut().for_each(|it| it.against.remediation = remediations.next().flatten());
        set_pace(target, plan);
    }
    findings
}

/// Before and after.
fn checks(view: &ClusterView, generated: BTreeMap<String, Option<ApiObject>>) -> (Vec<HealthCheck>, Vec<HealthCheck>) {
    let (states, key) = (view.states, view.key);
    let stored = |state: &State| -> Vec<_> {
        let members = state.of_cluster(&key.namespace, &key.name).iter();
        members.filter(|it| it.is(MACHINE_HEALTH_CHECK)).cloned().collect()
    };
    let before: Vec<_> = stored(states.before).iter().map(|it| HealthCheck::new(states.read(it))).collect();
    let mut after = Vec::new();
    for object in stored(states.after).iter().filter(|it| !generated.contains_key(it.name())) {
        after.push(match before.binary_search_by_key(&object.name(), |old| old.resource.name()) {
            Ok(index) if !states.is_edited(object) => before[index].clone(),
            _ => HealthCheck::new(states.read(object)),
        });
    }
    after.extend(generated.into_values().flatten().map(HealthCheck::new));
    (before, after)
}

/// Whether there is something to say of an owner although its Cluster has no check.
fn is_called_for(target: &DesiredOwner, plan: &OwnerPlan) -> bool {
    let is_flagged = |it: &Assessment| it.machine.is_left_to_its_owner() || it.machine.is_marked_for_remediation();
    let mut templates = target.after.iter().chain(plan.sets.iter().map(|set| &set.owner));
    plan.assessments.iter().any(is_flagged) || templates.any(Tags::marks_all)
}

/// One for each subject.
fn remediations(before: &Moment, after: &Moment) -> Vec<Option<Remediation>> {
    let calls = diagnosis::calls(after, before);
    if calls.iter().all(|call| call.to_owner.is_none() && call.external.is_none()) {
        return Vec::new();
    }
    let old_calls = diagnosis::calls(before, before);
    let was_due: Vec<_> = old_calls.iter().map(|it| it.fate() == Some(Fate::Certain)).collect();
    let old = guards::answer(before, old_calls, &was_due);
    let mut new = guards::answer(after, calls, &was_due);
    for (new, old) in new.iter_mut().zip(old) {
        let Some((new, old)) = new.as_mut().zip(old) else { continue };
        if new.fate == old.fate || new.fate == Fate::Held {
            for reason in &mut new.reasons {
                reason.preexisting = true;
                reason.changes = Default::default();
            }
        }
    }
    new
}

/// An owner deletes an unhealthy Machine before it makes the successor, whatever its strategy is.
fn set_pace(target: &DesiredOwner, plan: &mut OwnerPlan) {
    let remediated = plan.assessments.iter().filter(|it| it.remediation() == Some(Fate::Certain)).count();
    let Some(owner) = target.after.as_ref().filter(|_| remediated > 0) else { return };
    let at_a_time = remediated.min(moment::in_flight(owner));
    if plan.assessments.iter().all(|it| it.against.outdated.is_empty()) {
        (plan.limits.surge, plan.limits.unavailable) = (0, at_a_time);
    } else if plan.hold.is_none() {
        plan.limits.unavailable = plan.limits.unavailable.max(at_a_time);
    }
}

impl Assessment {
    pub fn remediation(&self) -> Option<Fate> {
        Some(self.against.remediation.as_ref()?.fate)
    }

    /// The Machine's verdict, given the one that its owner's own rules lead to.
    pub fn with_remediation(&self, (action, reasons): (Action, Vec<Reason>)) -> (Action, Vec<Reason>) {
        let Some(remediation) = &self.against.remediation else { return (action, reasons) };
        let own = remediation.reasons.clone();
        match (action, remediation.fate) {
            (Action::Keep | Action::Held | Action::Unknown, Fate::Certain) => (Action::Replace, own),
            (Action::Keep | Action::Held, Fate::Possible) => (Action::Unknown, own),
            (Action::Keep, Fate::Held) => (Action::Held, own),
            (Action::Replace, Fate::Certain) | (Action::Unknown, Fate::Possible) | (Action::Held, Fate::Held) => {
                (action, [reasons, own].concat())
            }
            _ => (action, reasons),
        }
    }
}
