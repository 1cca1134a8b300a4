//! Owners whose rules are a provider's own, and Machines whose owner is not in the input.

use std::collections::HashSet;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::assessment::{Assessment, Comparison, explain};
use super::cluster_view::{self, ClusterView, or_assumed};
use super::machine::{self, Machine};
use super::motion::Motion;
use super::owner_plan::{OwnerPlan, Surplus};
use super::pool_size::{self, Sizing};
use super::provider_edits::{ProviderEdit, ProviderView, table_of};
use super::{Outcome, hosted, pool_progress, provider_effects};
use crate::base::kinds;
use crate::load::before_after::ApiObject;
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::load::model::Reference;
use crate::load::owners::{DesiredOwner, MachineOwner, rolling_part};
use crate::load::request::providers::FieldEffect;
use crate::report::codes::rollout::{INPUT_MISSING, PROVIDER_DECIDES, PROVIDER_ROLLOUT};
use crate::report::codes::size::MAXIMUM_LOWERED;
use crate::report::{Action, Change, OwnerRef, Reason, Size};

pub(super) fn rule(view: &ClusterView, target: &DesiredOwner) -> OwnerPlan {
    let owner = target.latest();
    let mut machines = view.machines_of(owner.kind().name, owner.name());
    let is_hosted = table_of(view, owner).is_some_and(|table| table.rules.hosted);
    let has_machines = !machines.is_empty() || (owner.makes_machines() && !is_hosted);
    if has_machines {
        machines = or_assumed(view, target, machines);
    }
    let mut plan = OwnerPlan { hold: view.pause_of(owner), has_no_machines: !has_machines, ..OwnerPlan::default() };
    let Some((before, after)) = target.both() else {
        return OwnerPlan { assessments: all_alike(machines, &Comparison::default(), &[]), ..plan };
    };

    let provider = ProviderView::of(view, target);
    let mut edits = provider.as_ref().map_or_else(|| without_table(view, target), ProviderView::edits);
    hosted::doubt_failures(before, &mut edits);
    let waiting = ProviderView::of_waiting(view, target).map(|it| it.edits()).unwrap_or_default();
    let resumed = resumed(view, before).filter(|_| plan.hold.is_none());
    plan.findings = provider_effects::findings(view, &edits);
    if let Some(edit) = edits.iter().find(|it| it.is_unknown()).filter(|_| machines.is_empty()) {
        // Only a state can show that a pool is empty.
        let is_blind_spot = !has_machines || view.states.is_from_manifests();
        let issue = FieldError::new(&PROVIDER_ROLLOUT, FieldPath::of("spec"), edit.reason().message);
        plan.issues.push(FieldError { is_blind_spot, ..issue });
    }
    if !has_machines {
        return OwnerPlan { hosted: hosted::outcome(view, target, &edits, &waiting, resumed.as_slice()), ..plan };
    }

    let mut against = provider_effects::on_nodes(&edits);
    let mut waiting = provider_effects::reasons(&waiting, FieldEffect::Replace);
    against.outdated.iter_mut().chain(&mut waiting).for_each(|reason| reason.preexisting = target.is_preexisting);
    against.doubts.extend(resumed);
    if let Some(doubt) = missing_configuration(view, before, after).filter(|_| !against.outdated.is_empty()) {
        against.cast_doubt(doubt);
    }
    let limits = provider.as_ref().and_then(|it| pool_size::limits(&it.comparison, machines.len()));
    (plan.limits, plan.has_no_pace) = (limits.unwrap_or_default(), limits.is_none());
    plan.assessments = all_alike(machines, &against, &waiting);
    if before.kind() == kinds::MACHINE_POOL && !view.states.is_from_manifests() {
        pool_progress::mark(view, before, provider.as_ref(), &mut plan.assessments);
    }
    scale(&mut plan, before, after, Sizing::of(provider.as_ref(), before, after));
    for reason in provider_effects::reasons(&edits, FieldEffect::ReplaceSome) {
        replace_some(&mut plan, &reason);
    }
    plan
}

/// Any edit may replace nodes.
fn without_table(view: &ClusterView, target: &DesiredOwner) -> Vec<ProviderEdit> {
    let (changes, owner) = (changes_of(view, target), target.latest());
    if changes.is_empty() {
        return Vec::new();
    }
    let configuration = owner.bootstrap.value.as_ref().filter(|_| changes.len() == configuration_changes(view, owner));
    let why = configuration.map(|it| {
        format!(
            "the {} is edited under its old name, which probably replaces no node, but the pool's provider decides",
            it.kind().name
        )
    });
    let object = owner.resource.clone();
    vec![ProviderEdit { effect: FieldEffect::Unknown, why, object, path: FieldPath::of("spec"), changes }]
}

fn configuration_changes(view: &ClusterView, pool: &MachineOwner) -> usize {
    let both = pool.bootstrap.value.as_ref().and_then(|it| before_and_after(view, it));
    both.map_or(0, |(old, new)| diff::between(&old.value["spec"], &new.value["spec"]).len())
}

fn before_and_after(view: &ClusterView, reference: &Reference) -> Option<(ApiObject, ApiObject)> {
    Some((view.states.read(view.stored_before(reference)?), view.settled(reference)?))
}

/// A state shows what a provider is to do, and not what it has done. Between manifests, a lifted hold says the same.
fn resumed(view: &ClusterView, before: &MachineOwner) -> Option<Reason> {
    let was_paused = before.is_paused || view.was_paused;
    let message = "the change ends a pause, and its provider then acts on any edit that was made meanwhile";
    (was_paused && !view.states.is_from_manifests()).then(|| Reason::new(&PROVIDER_DECIDES, message))
}

fn missing_configuration(view: &ClusterView, before: &MachineOwner, after: &MachineOwner) -> Option<Reason> {
    let named = after.bootstrap.value.as_ref().filter(|it| before.bootstrap.value.as_ref() != Some(it))?;
    let message = format!("it is replaced only if {} {} exists, which the input lacks", named.kind().name, named.name);
    view.settled(named).is_none().then(|| Reason::new(&INPUT_MISSING, message))
}

fn scale(plan: &mut OwnerPlan, before: &MachineOwner, after: &MachineOwner, [was, is]: [Sizing; 2]) {
    let (present, replicas) = (plan.assessments.len(), after.replicas.value);
    let is_unnamed = plan.assessments.iter().all(|it| it.machine.is_assumed());
    let surplus =
        if is.is_autoscaled || before.replicas.value <= replicas { 0 } else { present.saturating_sub(replicas) };
    if is.is_autoscaled {
        let is_raised = |new: &Size| was.bounds.is_some_and(|old| old.min < new.min);
        plan.missing = Some(is.bounds.filter(is_raised).map_or(0, |new| new.min.saturating_sub(present)));
    }
    if replicas == 0 || is_unnamed {
        plan.surplus = Surplus::first(surplus);
    } else if surplus > 0 {
        let message = format!("the {} scales down, and its provider picks the {surplus} to go", after.kind().name);
        plan.assessments.iter_mut().for_each(|it| it.against.doubts.push(Reason::new(&PROVIDER_DECIDES, &message)));
    }

    let Some(new) = is.bounds.filter(|new| was.bounds.is_none_or(|old| new.max < old.max)) else { return };
    if present - surplus > new.max {
        let doubt =
            Reason::new(&MAXIMUM_LOWERED, format!("the pool's maximum falls to {}, and it may be above that", new.max));
        let at_risk = if is_unnamed { present - new.max } else { present };
        plan.assessments.iter_mut().take(at_risk).for_each(|it| it.against.doubts.push(doubt.clone()));
    }
}

/// Which nodes go is the provider's choice, so a Machine with a name of its own is unknown.
fn replace_some(plan: &mut OwnerPlan, reason: &Reason) {
    let (going, surge) = (plan.surplus.chosen.len(), plan.limits.surge);
    for (index, Assessment { machine, against, .. }) in plan.assessments.iter_mut().enumerate().filter(|_| surge > 0) {
        if !machine.is_assumed() {
            against.doubts.push(reason.clone());
        } else if index < going + surge {
            against.outdated.push(reason.clone());
        }
    }
}

fn all_alike(machines: Vec<Machine>, against: &Comparison, waiting: &[Reason]) -> Vec<Assessment> {
    let assess = |machine| Assessment { machine, against: against.clone(), waiting: waiting.to_vec() };
    machines.into_iter().map(assess).collect()
}

/// The edits to the owner and, for a pool, to the two objects that say what its nodes are.
pub(super) fn changes_of(view: &ClusterView, target: &DesiredOwner) -> Vec<Change> {
    let Some((before, after)) = target.both() else { return Vec::new() };
    let mut pairs = vec![(before.resource.clone(), after.resource.clone())];
    if after.kind().owns_workers() && target.waiting.is_none() {
        let references = after.templates().into_iter().filter_map(|field| field.value.as_ref());
        pairs.extend(references.filter_map(|it| before_and_after(view, it)));
    }
    let changes = |(old, new): (ApiObject, ApiObject)| {
        let differences = diff::between(&rolling_part(&old.value), &rolling_part(&new.value));
        differences.into_iter().map(move |difference| explain(&new, &FieldPath::root(), difference))
    };
    pairs.into_iter().flat_map(changes).collect()
}

/// A state that lacks an owner's Machines cannot show that they are up to date.
pub(super) fn doubt_if_unseen(view: &ClusterView, machine: &Machine, comparison: &mut Comparison) {
    capi_check_go::budget::step();
    if machine.is_assumed() && !view.states.is_from_manifests() {
        comparison.missing("the Machine itself");
    }
}

/// Machines that none of the Cluster's owners accounts for.
pub(super) fn rule_on_strays(view: &ClusterView, outcome: &mut Outcome) {
    let targets: HashSet<_> = view.targets.iter().map(|it| (it.latest().kind().name, it.latest().name())).collect();
    for (kind, name) in view.controllers() {
        let deployment = match view.members.controller_of_set(name) {
            _ if kind != kinds::MACHINE_SET.name => None,
            Some((_, deployment)) => Some(deployment.to_owned()),
            None => view.members.deployment_of_missing_set(view.states, view.key, name),
        };
        let owner = match deployment {
            Some(name) => OwnerRef { kind: kinds::MACHINE_DEPLOYMENT.name.into(), name },
            None => OwnerRef { kind: kind.into(), name: name.into() },
        };
        if targets.contains(&(owner.kind.as_str(), owner.name.as_str())) {
            continue;
        }
        for machine in view.controlled_by(kind, name).filter(|object| object.is(kinds::MACHINE)) {
            let missing = || format!("its {} {} is not in the input; add it to settle this", owner.kind, owner.name);
            let (action, reason) = match kind {
                _ if view.members.unreadable.iter().any(|it| Arc::ptr_eq(it, machine)) => {
                    (Action::Unknown, Some(machine::doubt_of_wrong_type()))
                }
                "" => match view.members.doubt_of(machine) {
                    Some(doubt) => (Action::Unknown, Some(doubt)),
                    None => (Action::Keep, None),
                },
                _ => (Action::Unknown, Some(Reason::new(&INPUT_MISSING, missing()))),
            };
            if kind.is_empty() && view.states.before.counterpart(machine).is_none() {
                outcome.motions.push(Motion::of_new_machine(machine.name()));
            }
            let itself = OwnerRef { kind: kinds::MACHINE.name.into(), name: machine.name().into() };
            let owner = if kind.is_empty() { &itself } else { &owner };
            outcome.machines.push(cluster_view::entry(view, owner, machine.name(), action, Vec::from_iter(reason)));
        }
    }
}
