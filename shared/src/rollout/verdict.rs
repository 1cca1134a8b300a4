//! From outdated Machines, a replica count and what stands in the way, to each Machine's action.

use capi_check_schema::path::FieldPath;

use super::assessment::Assessment;
use super::cluster_view::{ClusterView, entry, place};
use super::machine::MAX_ASSUMED;
use super::owner_plan::{Limits, OwnerPlan};
use super::{Outcome, autoscaling, deletion, edits_without_rollout, generic_owner, going, lifted_holds};
use crate::base::kinds::MACHINE_POOL;
use crate::load::field_error::FieldError;
use crate::load::owners::{DesiredOwner, Hold, MachineOwner, OwnerRole, Stops};
use crate::report::codes::input::{LIMIT_EXCEEDED, UNSUPPORTED_RELEASE};
use crate::report::codes::rollout::*;
use crate::report::{Action, Advice, Owner, OwnerRef, Pace, Reason};

pub(super) fn settle(view: &ClusterView, target: &DesiredOwner, mut plan: OwnerPlan, outcome: &mut Outcome) {
    let owner = target.latest();
    if plan.assessments.iter().filter(|it| it.machine.is_assumed()).count() > MAX_ASSUMED {
        let message = format!("without its Machines, an owner is planned for at most {MAX_ASSUMED} replicas");
        let issue = FieldError::new(&LIMIT_EXCEEDED, owner.replicas.path(), message);
        return outcome.findings.push(place(
            view,
            &owner.resource,
            issue.help("plan against the cluster or a snapshot"),
        ));
    }
    deletion::check_templates(view, target, &mut plan);
    let present = plan.assessments.len();
    let missing = plan.lacking(target);
    let dead_end = deletion::no_successors(view, target, &plan);
    let may_create = plan.may_create() && dead_end.is_none();
    let create = if may_create { missing } else { 0 };
    plan.issues.extend(dead_end);
    note_gaps(view, target, &mut plan);
    outcome.findings.append(&mut plan.faults);
    outcome.findings.append(&mut plan.findings);
    outcome.findings.extend(plan.assessments.iter().filter_map(|it| it.machine.fault.as_deref()).cloned());

    let mut doubts = target.doubts.clone();
    doubts.extend(lifted_hold(view, target, &mut plan));
    doubts.extend(view.states.installation.upgrade.doubt.clone().or_else(|| edit_without_rules(view, target)));
    let deletions_left = if plan.stops() == Some(Stops::Creation) { plan.limits.unavailable } else { 0 };
    let mut judge = Judge {
        view,
        target,
        doubts,
        plan: &plan,
        scaling: scaling_reason(view, target, present),
        deletions_left,
        may_create,
    };
    let verdicts: Vec<_> =
        plan.assessments.iter().enumerate().map(|(index, it)| it.with_remediation(judge.verdict(index, it))).collect();

    let mut issues = std::mem::take(&mut plan.issues);
    let is_updated_in_place = plan.assessments.iter().any(|it| !it.against.in_place.is_empty());
    if present > 0 && verdicts.iter().all(|(action, _)| *action == Action::Keep) && !is_updated_in_place {
        issues.extend(edits_without_rollout::owner_edit(target));
    }
    let loses_machines =
        target.after.is_none() || verdicts.iter().any(|(action, _)| !matches!(action, Action::Keep | Action::Held));
    issues.extend(autoscaling::uncounted(view, target, loses_machines));
    issues.extend(scheduled_rollout(view, target).or_else(|| scheduled_renewal(&plan)));
    if let Some(hold) = &plan.hold
        && !matches!(hold, Hold::NoNewMachine(_))
        && create < missing
    {
        let message = format!("{missing} new Machines are not created: {hold}");
        issues.push(FieldError::new(&CREATION_HELD, owner.replicas.path(), message));
    }
    outcome.findings.extend(issues.into_iter().map(|issue| place(view, &owner.resource, issue)));

    let replaced = verdicts.iter().filter(|(action, _)| *action == Action::Replace).count();
    outcome.owners.push(Owner {
        namespace: view.key.namespace.clone(),
        cluster: view.key.name.clone(),
        kind: owner.kind().name.into(),
        name: owner.name().into(),
        role: match &target.role {
            OwnerRole::ControlPlane => Some(Owner::CONTROL_PLANE.into()),
            OwnerRole::Workers(place) => place.clone(),
        },
        create,
        pace: pace(plan.limits, replaced).filter(|_| !plan.has_no_pace),
        autoscaled: target.autoscaled,
        hosted: plan.hosted.clone(),
        progress: plan.progress.take(),
    });
    let first = outcome.machines.len();
    let lists_stand_ins = view.states.is_from_manifests() || owner.kind() == MACHINE_POOL;
    let owner = OwnerRef { kind: owner.kind().name.into(), name: owner.name().into() };
    for (assessment, (action, reasons)) in plan.assessments.iter().zip(verdicts) {
        // A real state lists real Machines. An imagined one is added only to carry a verdict, or for a pool's node.
        if assessment.machine.is_assumed() && !lists_stand_ins && action == Action::Keep {
            continue;
        }
        let mut machine = entry(view, &owner, assessment.machine.name(), action, reasons);
        if action == Action::Keep && plan.hold.is_none() {
            machine.scheduled_for = assessment.against.scheduled_for;
        }
        if action == Action::Keep && !assessment.against.in_place.is_empty() {
            machine.update_in_place = true;
            machine.reasons.extend_from_slice(&assessment.against.in_place);
        }
        outcome.machines.push(machine);
    }
    autoscaling::mark(
        target,
        plan.stops() != Some(Stops::Everything),
        &plan.assessments,
        &mut outcome.machines[first..],
    );
}

fn pace(Limits { surge, unavailable }: Limits, replaced: usize) -> Option<Pace> {
    (replaced > 0).then(|| Pace {
        at_a_time: (surge + unavailable).clamp(1, replaced),
        spare_hosts: surge.min(replaced),
        unavailable: unavailable.min(replaced),
    })
}

/// A topology warns of its own holds.
fn lifted_hold(view: &ClusterView, target: &DesiredOwner, plan: &mut OwnerPlan) -> Option<Reason> {
    if target.lifted.is_some() || target.waiting.is_some() || plan.hold.is_some() {
        return target.lifted.map(|hold| hold.doubt());
    }
    let hold = lifted_holds::of_owner(view, target, plan.needs_templates)?;
    if plan.has_no_machines || plan.assessments.iter().any(|it| it.against.outdated.is_empty()) {
        plan.issues.push(FieldError { is_blind_spot: plan.has_no_machines, ..hold.warning(FieldPath::of("spec")) });
    }
    Some(hold.doubt())
}

struct Judge<'a> {
    view: &'a ClusterView<'a>,
    target: &'a DesiredOwner,
    /// Those that bear on every Machine of the owner.
    doubts: Vec<Reason>,
    plan: &'a OwnerPlan,
    scaling: Reason,
    /// Outdated Machines that may still go although no successor can come.
    deletions_left: usize,
    may_create: bool,
}

impl Judge<'_> {
    fn verdict(&mut self, index: usize, assessment: &Assessment) -> (Action, Vec<Reason>) {
        capi_check_go::budget::step();
        let OwnerPlan { surplus, hold, .. } = self.plan;
        let outdated = &assessment.against.outdated[..];
        let doubts = [&assessment.against.doubts[..], &self.doubts].concat();
        let held = |hold: &Hold, reasons: &[Reason]| (Action::Held, [&[hold.reason()], reasons].concat());
        let is_surplus = surplus.chosen.contains(&index);

        let owner = self.target.latest();
        if self.target.after.is_none() {
            return (Action::Delete, vec![deletion::why_owner_goes(self.view, owner)]);
        }
        if let Some(reason) =
            going::why_machine_goes(self.view.states, self.view.key, owner.kind().name, assessment.machine.name())
        {
            let has_successor = !is_surplus && self.may_create;
            return (if has_successor { Action::Replace } else { Action::Delete }, vec![reason]);
        }
        if let Some(verdict) = self.plan.overruled.get(&index) {
            return verdict.clone();
        }
        if let Some(hold) = hold.as_ref().filter(|hold| hold.stops() == Stops::Everything) {
            if is_surplus {
                return held(hold, &[std::slice::from_ref(&self.scaling), outdated].concat());
            }
        } else if surplus.by_chance.contains(&index) && (outdated.is_empty() || hold.is_some()) {
            let tie = Reason::new(&FAILURE_DOMAIN_TIE, "failure domains tie, and the controller picks one at random");
            return (Action::Unknown, vec![tie, self.scaling.clone()]);
        } else if is_surplus {
            return (Action::Delete, vec![self.scaling.clone()]);
        }

        match (hold, &self.target.waiting) {
            (None, _) if !outdated.is_empty() => (Action::Replace, outdated.to_vec()),
            (Some(hold), _) if !outdated.is_empty() && self.deletions_left > 0 => {
                self.deletions_left -= 1;
                let message = format!("it goes within maxUnavailable and gets no successor: {hold}");
                (Action::Delete, [&[Reason { message, ..hold.reason() }], outdated].concat())
            }
            (Some(hold), _) if !outdated.is_empty() => held(hold, outdated),
            (None, _) if !doubts.is_empty() => (Action::Unknown, doubts),
            (_, Some((_, hold))) if !assessment.waiting.is_empty() => held(hold, &assessment.waiting),
            (Some(hold), _) if !doubts.is_empty() => held(hold, &doubts),
            _ => (Action::Keep, Vec::new()),
        }
    }
}

fn scaling_reason(view: &ClusterView, target: &DesiredOwner, present: usize) -> Reason {
    let owner = target.latest();
    let (before, after) = (target.before.as_ref().map_or(present, |old| old.replicas.value), owner.replicas.value);
    let there_are = if target.autoscaled.is_some() { "the autoscaler may have made" } else { "there are" };
    let message = format!("{there_are} {present} Machines for {after} replicas");
    if before == after {
        return Reason { preexisting: !view.edits_members, ..Reason::new(&SCALED_DOWN, message) };
    }
    super::assessment::field_reason(&SCALED_DOWN, &message, owner, &owner.replicas, &before.into())
}

/// Casts doubt where a Machine, or a template that its successor needs, is not in the input.
fn note_gaps(view: &ClusterView, target: &DesiredOwner, plan: &mut OwnerPlan) {
    let Some(owner) = &target.after else { return };
    let old_templates = target.before.as_ref().map(MachineOwner::templates);
    for (index, field) in owner.templates().into_iter().enumerate() {
        let Some(reference) = field.value.as_ref().filter(|_| plan.needs_templates) else { continue };
        let old = old_templates.and_then(|old| old[index].value.as_ref());
        let (states, namespace) = (view.states, &view.key.namespace);
        let is_deleted = states.after.has_lost(reference.kind(), namespace, &reference.name);
        if is_deleted || view.written(reference).is_some() || view.stored_after(reference).is_some() {
            continue;
        }
        // An export that leaves out a template in use is common, and says nothing about the cluster.
        let is_new = old != Some(reference) || view.stored_before(reference).is_some();
        let is_absent = !states.is_from_manifests() && states.was_listed(reference.kind(), namespace);
        if !is_new && !is_absent {
            continue;
        }
        let what = format!("{} {}", reference.kind().name, reference.name);
        let fault = if is_absent { "does not exist" } else { "is not in the input" };
        let issue = FieldError::new(&REFERENCE_NOT_FOUND, field.path().field("name"), format!("{what} {fault}"));
        plan.issues.push(issue.help("add it, or correct the name: no Machine can be made while it does not exist"));
        let doubt = Reason::new(&INPUT_MISSING, format!("it is replaced only if {what} exists, which the input lacks"));
        for assessment in plan.assessments.iter_mut().filter(|it| !it.against.outdated.is_empty()) {
            assessment.against.cast_doubt(doubt.clone());
        }
    }
    for Assessment { machine, against, .. } in &mut plan.assessments {
        if machine.fault.is_some() {
            against.cast_doubt(Reason::new(&INPUT_MISSING, "the Machine has fields that cannot be read"));
        }
    }
}

fn scheduled_rollout(view: &ClusterView, target: &DesiredOwner) -> Option<FieldError> {
    let field = &target.after.as_ref()?.rollout_after;
    let after = field.value.filter(|after| *after > view.states.now)?;
    let message = format!("every Machine made before {after} is replaced at that time");
    Some(FieldError::new(&ROLLOUT_SCHEDULED, field.path(), message).help(Advice::PlanLater))
}

fn scheduled_renewal(plan: &OwnerPlan) -> Option<FieldError> {
    let first = plan.assessments.iter().filter_map(|it| it.against.scheduled_for).min()?;
    let message = format!("its Machines are replaced to renew their certificates, the first at {first}");
    Some(FieldError::new(&ROLLOUT_SCHEDULED, FieldPath::of("spec"), message).help(Advice::PlanLater))
}

/// A release that we have no rules for may compare any field.
fn edit_without_rules(view: &ClusterView, target: &DesiredOwner) -> Option<Reason> {
    let release = view.states.installation.release_for(target.latest().kind().group);
    let changes = if release.is_supported() { Vec::new() } else { generic_owner::changes_of(view, target) };
    let message = || format!("there are no rules for {release}, which may compare these fields");
    (!changes.is_empty()).then(|| Reason { changes: changes.into(), ..Reason::new(&UNSUPPORTED_RELEASE, message()) })
}
