//! Owners whose rules are a provider's own, and Machines whose owner is not in the input.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::Outcome;
use super::assessment::{Assessment, Comparison, explain};
use super::cluster_view::{self, ClusterView, or_assumed};
use super::machine::{self, Machine};
use super::machine_set::deployment_of_missing_set;
use super::owner_plan::{OwnerPlan, Surplus};
use crate::base::kinds;
use crate::load::before_after::ApiObject;
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::load::owners::{DesiredOwner, rolling_part};
use crate::report::codes::rollout::{INPUT_MISSING, PROVIDER_DECIDES, PROVIDER_ROLLOUT};
use crate::report::{Action, Change, OwnerRef, Reason};

pub(super) fn rule(view: &ClusterView, target: &DesiredOwner) -> OwnerPlan {
    let owner = target.latest();
    let (kind, replicas) = (owner.kind().name, owner.replicas.value);
    let mut machines = view.machines_of(kind, owner.name());
    let has_machines = !machines.is_empty() || owner.makes_machines();
    if has_machines {
        machines = or_assumed(view, target, machines);
    }
    let mut plan = OwnerPlan { hold: view.pause_of(owner), has_no_machines: !has_machines, ..OwnerPlan::default() };
    let mut against = Comparison::default();

    let changes = changes_of(view, target);
    if !changes.is_empty() {
        let message = format!("the {kind} changes, and its provider decides whether that replaces nodes");
        if machines.is_empty() {
            // Only a state can show that a pool is empty.
            let is_blind_spot = !has_machines || view.states.is_from_manifests();
            plan.issues.push(FieldError {
                is_blind_spot,
                ..FieldError::new(&PROVIDER_ROLLOUT, FieldPath::of("spec"), &message)
            });
        }
        against.doubts.push(Reason { changes, ..Reason::new(&PROVIDER_DECIDES, message) });
    }
    let surplus = machines.len().saturating_sub(replicas);
    if surplus > 0 && target.before.as_ref().is_some_and(|old| old.replicas.value > replicas) {
        if replicas == 0 || machines.iter().all(Machine::is_assumed) {
            plan.surplus = Surplus::first(surplus);
        } else {
            let message = format!("the {kind} scales down, and its provider picks the {surplus} to go");
            against.doubts.push(Reason::new(&PROVIDER_DECIDES, message));
        }
    }
    OwnerPlan { assessments: all_alike(machines, &against), ..plan }
}

fn all_alike(machines: Vec<Machine>, against: &Comparison) -> Vec<Assessment> {
    machines.into_iter().map(|machine| Assessment { machine, against: against.clone(), waiting: Vec::new() }).collect()
}

/// The edits to the owner and, for a pool, to the two objects that say what its nodes are.
pub(super) fn changes_of(view: &ClusterView, target: &DesiredOwner) -> Vec<Change> {
    let Some((before, after)) = target.both() else { return Vec::new() };
    let mut pairs = vec![(before.resource.clone(), after.resource.clone())];
    if after.kind().owns_workers() && target.waiting.is_none() {
        let references = after.templates().into_iter().filter_map(|field| field.value.as_ref());
        pairs.extend(references.filter_map(|it| Some((view.states.read(view.stored_before(it)?), view.settled(it)?))));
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
    let is_target = |kind: &str, name: &str| {
        view.targets.iter().any(|target| (target.latest().kind().name, target.latest().name()) == (kind, name))
    };
    for (kind, name) in view.controllers() {
        let deployment = match view.members.controller_of_set(name) {
            _ if kind != kinds::MACHINE_SET.name => None,
            Some((_, deployment)) => Some(deployment.to_owned()),
            None => deployment_of_missing_set(view, name),
        };
        let owner = match deployment {
            Some(name) => OwnerRef { kind: kinds::MACHINE_DEPLOYMENT.name.into(), name },
            None => OwnerRef { kind: kind.into(), name: name.into() },
        };
        if is_target(&owner.kind, &owner.name) {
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
            let itself = OwnerRef { kind: kinds::MACHINE.name.into(), name: machine.name().into() };
            let owner = if kind.is_empty() { &itself } else { &owner };
            outcome.machines.push(cluster_view::entry(view, owner, machine.name(), action, Vec::from_iter(reason)));
        }
    }
}
