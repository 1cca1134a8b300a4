//! What a MachineSet does to its Machines apart from its MachineDeployment, whose holds do not bind it.

use super::assessment::{Assessment, field_reason};
use super::cluster_view::ClusterView;
use super::machine::{Machine, Truth};
use super::machine_set::Set;
use super::orphans;
use super::owner_plan::OwnerPlan;
use crate::base::release::Behaviour;
use crate::load::owners::{Hold, MachineOwner, Stops};
use crate::report::codes::rollout::{MACHINE_SET_RESIZED, SCALED_DOWN};
use crate::report::{Action, Reason};

/// A set, and where its Machines are among the plan's assessments.
pub(super) struct Seating<'a> {
    pub set: &'a Set,
    pub is_current: bool,
    /// The first to go first.
    pub counted: Vec<usize>,
    pub orphans: Vec<usize>,
}

impl Seating<'_> {
    /// The Machines that go if the set has this size.
    pub fn beyond(&self, size: usize) -> &[usize] {
        &self.counted[..self.counted.len().saturating_sub(size)]
    }
}

pub(super) fn apply(view: &ClusterView, owner: &MachineOwner, seatings: &[Seating], plan: &mut OwnerPlan) {
    let mut unmanaged = 0;
    for seating in seatings {
        if !collect_orphans(view, seating, plan) {
            unmanaged += seating.orphans.len();
        }
        if view.cluster_spec.is_paused {
            continue;
        }
        if let Some(hold) = hold_of(view, owner, seating) {
            stop(seating, &hold, plan);
        } else if !seating.set.is_stand_in() {
            resize(view, seating, plan);
        }
    }
    // What a set takes by itself goes at once, whatever the strategy is.
    let at_once = plan.overruled.values().filter(|(action, _)| *action == Action::Replace).count();
    plan.limits.unavailable = plan.limits.unavailable.max(at_once);
    if unmanaged > 0 {
        plan.issues.push(orphans::warning(unmanaged));
    }
}

/// An old set that counts no Machine is deleted, even under OnDelete. Says whether its orphans go with it.
fn collect_orphans(view: &ClusterView, seating: &Seating, plan: &mut OwnerPlan) -> bool {
    let is_emptied = match plan.hold {
        None => true,
        Some(Hold::OnDelete) => seating.beyond(0).iter().all(|index| plan.surplus.chosen.contains(index)),
        Some(_) => false,
    };
    if seating.is_current || !is_emptied {
        return false;
    }
    for &index in &seating.orphans {
        let against = &plan.assessments[index].against;
        let reasons = [&[orphans::collected()], &against.outdated[..], &against.doubts].concat();
        let action = match &mut plan.missing {
            _ if view.states.installation.core.has(Behaviour::KeepsEmptySets) => Action::Unknown,
            Some(missing @ 1..) => {
                *missing -= 1;
                Action::Replace
            }
            _ => Action::Delete,
        };
        plan.overruled.insert(index, (action, reasons));
    }
    true
}

fn hold_of(view: &ClusterView, owner: &MachineOwner, Seating { set, is_current, .. }: &Seating) -> Option<Hold> {
    if set.owner.is_paused && !set.is_stand_in() {
        return view.pause_of(&set.owner);
    }
    if *is_current || !view.states.installation.core.has(Behaviour::OldSetNeedsTemplates) {
        return None;
    }
    let in_use = owner.templates().map(|field| field.value.as_ref().map(|it| it.identity()));
    let mut templates = set.owner.templates().into_iter().filter_map(|field| field.value.as_ref());
    let gone = templates.find(|it| {
        !in_use.contains(&Some(it.identity())) && view.stored_before(it).is_some() && view.settled(it).is_none()
    })?;
    Some(Hold::OldTemplateDeleted { template: format!("{} {}", gone.kind().name, gone.name) })
}

/// The set deletes nothing, but for what it may get to between the apply and the deletion of its template.
fn stop(seating: &Seating, hold: &Hold, plan: &mut OwnerPlan) {
    if plan.hold.as_ref().is_some_and(|hold| hold.stops() == Stops::Everything) {
        return;
    }
    let is_race = matches!(hold, Hold::OldTemplateDeleted { .. });
    let early = plan.surplus.chosen.len() + plan.limits.unavailable;
    for (rank, &index) in seating.counted.iter().enumerate() {
        let outdated = &plan.assessments[index].against.outdated;
        if !outdated.is_empty() || plan.surplus.chosen.contains(&index) {
            let action = if is_race && rank < early { Action::Unknown } else { Action::Held };
            plan.overruled.insert(index, (action, [&[hold.reason()], &outdated[..]].concat()));
        }
    }
}

/// A set acts on its own replicas before its MachineDeployment can put them back, if that is at work at all.
fn resize(view: &ClusterView, seating: &Seating, plan: &mut OwnerPlan) {
    let Set { owner, before: Some(before), .. } = seating.set else { return };
    let (old, new) = (before.replicas.value, owner.replicas.value);
    let stops = plan.hold.as_ref().map(Hold::stops);
    let is_alone = stops == Some(Stops::Everything);
    let edit = |message: &str| field_reason(&MACHINE_SET_RESIZED, message, owner, &owner.replicas, &old.into());

    if new < old || is_alone {
        let message = format!("MachineSet {} scales down to {new} by itself", owner.name());
        let reason = if new < old {
            edit(&message)
        } else {
            Reason { preexisting: !view.edits_members, ..Reason::new(&SCALED_DOWN, message) }
        };
        let action = if is_alone || stops == Some(Stops::Creation) { Action::Delete } else { Action::Replace };
        for &index in seating.beyond(new).iter().filter(|index| is_alone || !plan.surplus.chosen.contains(index)) {
            plan.overruled.insert(index, (action, vec![reason.clone()]));
        }
    } else if new > old && new > seating.counted.len() + plan.missing.unwrap_or(0) {
        let doubt = edit("the MachineDeployment takes the extra replicas back, and this Machine may go in their stead");
        for &index in seating.counted.iter().take(new - old).filter(|index| !plan.surplus.chosen.contains(index)) {
            let Assessment { machine, against, .. } = &plan.assessments[index];
            if ranks_with_new_machines(machine) && (against.outdated.is_empty() || stops.is_some()) {
                plan.overruled.insert(index, (Action::Unknown, vec![doubt.clone()]));
            }
        }
    }
}

/// A Machine without a Node is among the first to be deleted.
fn ranks_with_new_machines(machine: &Machine) -> bool {
    let is_sick = ["NodeHealthy", "HealthCheckSucceeded"].iter().any(|it| machine.condition(it) == Some(Truth::False));
    machine.is_marked_for_deletion() || is_sick || (!machine.is_assumed() && machine.status.node_ref.is_none())
}
