//! The rules of a MachineDeployment: its template against those of its MachineSets.

use jiff::Timestamp;

use super::assessment::{self, Assessment, Comparison};
use super::cluster_view::ClusterView;
use super::machine_set::{self, Set};
use super::orphans::{self, Selection};
use super::owner_plan::{Limits, OwnerPlan, Surplus};
use super::set_effects::{self, Seating};
use super::template_match::template_differences;
use super::{generic_owner, in_place, order, paused_scaling, preflight};
use crate::base::release::{Behaviour, Release};
use crate::load::owners::{Amount, DesiredOwner, Hold, MachineOwner};
use crate::report::codes::rollout::*;
use crate::report::{Action, Reason};

/// A Machine, and the index of its set.
struct Row {
    set: usize,
    is_orphan: bool,
    assessment: Assessment,
}

pub(super) fn rule(view: &ClusterView, target: &DesiredOwner) -> OwnerPlan {
    let owner = target.latest();
    let sets = machine_set::of_deployment(view, target);
    let rows = rows_of(view, target, &sets);

    let mut seatings = Vec::new();
    for (index, set) in sets.iter().enumerate() {
        let is_current = compare(view, target, owner, &sets, index).outdated.is_empty();
        seatings.push(Seating { set, is_current, counted: Vec::new(), orphans: Vec::new() });
    }
    for (index, row) in rows.iter().enumerate() {
        let Seating { counted, orphans, .. } = &mut seatings[row.set];
        if row.is_orphan { orphans.push(index) } else { counted.push(index) }
    }
    let (counted, replicas) = (rows.iter().filter(|row| !row.is_orphan).count(), owner.replicas.value);
    let mut plan = OwnerPlan {
        surplus: Surplus::first(counted.saturating_sub(replicas)),
        missing: Some(replicas.saturating_sub(counted)),
        seats: rows.iter().map(|row| row.set).collect(),
        assessments: rows.into_iter().map(|row| row.assessment).collect(),
        needs_templates: true,
        faults: sets.iter().filter(|set| !set.is_stand_in()).filter_map(|set| set.owner.wrong_type()).collect(),
        ..OwnerPlan::default()
    };
    if target.after.is_none() {
        return OwnerPlan { hold: view.pause_of(owner), sets, ..plan };
    }
    hold(view, target, &seatings, &mut plan);
    if owner.is_rollout_paused {
        scale_while_paused(view, target, &seatings, &mut plan);
    }
    set_effects::apply(view, owner, &seatings, &mut plan);
    OwnerPlan { sets, ..plan }
}

/// The first to go first, and orphans last.
fn rows_of(view: &ClusterView, target: &DesiredOwner, sets: &[Set]) -> Vec<Row> {
    let owner = target.latest();
    let release = view.states.installation.core;
    let mut by_set = Vec::new();
    for (index, set) in sets.iter().enumerate().filter(|(_, set)| !set.machines.is_empty()) {
        let (mut against, waiting) = assessment::assess(view, target, |it| compare(view, target, it, sets, index));
        let is_updated = view.pause_of(owner).is_none()
            && (against.outdated.is_empty() || release.has(Behaviour::OldSetsAreUpdated));
        let selector =
            if is_updated { orphans::selector_from(owner, &set.owner) } else { orphans::selector_of(&set.owner) };
        let maker = target.before.as_ref().filter(|_| !set.is_adopted());
        let selection = Selection { selector, before: set.before.as_ref(), maker };
        against.doubts.extend(selection.doubt());
        by_set.push((index, selection, against, waiting));
    }
    // The spare Machine takes the place of the only one that is outdated, whatever an extension says.
    let old = by_set.iter().filter(|(_, _, against, _)| !against.is_current());
    let is_alone =
        limits(owner).unavailable == 0 && old.map(|(index, ..)| sets[*index].machines.len()).sum::<usize>() == 1;
    for (index, _, against, _) in by_set.iter_mut().filter(|_| !is_alone && !owner.rolls_on_delete) {
        let set = &sets[*index];
        if set.owner.bootstrap.value.is_some() == owner.bootstrap.value.is_some() {
            let is_seen = !set.is_stand_in() || view.states.is_from_manifests();
            let sides = || in_place::Sides::of_set(view, owner, &set.owner).filter(|_| is_seen);
            in_place::consider(view, target, in_place::Owner::Deployment, against, sides);
        }
    }
    by_set.sort_by_key(|(index, _, against, _)| (against.outdated.is_empty(), sets[*index].created));

    let mut rows = Vec::new();
    for (set, selection, against, waiting) in by_set {
        let mut machines = sets[set].machines.clone();
        order::sort_workers(view, &mut machines, owner.deletion_order);
        let orphans = if target.after.is_some() { selection.take_orphans(view, &mut machines) } else { Vec::new() };
        for (is_orphan, machines) in [(false, machines), (true, orphans)] {
            for machine in machines {
                let mut against = against.clone();
                generic_owner::doubt_if_unseen(view, &machine, &mut against);
                let assessment = Assessment { machine, against, waiting: waiting.clone() };
                rows.push(Row { set, is_orphan, assessment });
            }
        }
    }
    rows.sort_by_key(|row| (row.is_orphan, !row.assessment.machine.is_deleting()));
    rows
}

/// Sets the plan's hold and limits. A hold that may not be there holds nothing, and casts doubt instead.
fn hold(view: &ClusterView, target: &DesiredOwner, seatings: &[Seating], plan: &mut OwnerPlan) {
    let owner = target.latest();
    let no_rollout = match (owner.is_rollout_paused, owner.rolls_on_delete) {
        (true, _) => Some(Hold::RolloutPaused),
        (_, true) => Some(Hold::OnDelete),
        _ => None,
    };
    plan.limits = if no_rollout.is_some() { Limits::default() } else { limits(owner) };
    plan.hold = view.pause_of(owner).or_else(|| set_without_hash(view, seatings));

    let needs_machines = plan.missing != Some(0) || plan.assessments.iter().any(|it| !it.against.is_current());
    if plan.hold.is_none() && needs_machines && !target.route.is_cut_off() {
        let current = seatings.iter().find(|it| it.is_current).map(|it| &it.set.owner);
        let checked = preflight::whose_skips_count(target, current);
        plan.hold = preflight::failed_check(view, checked);
        if plan.hold.is_some()
            && let Some(doubt) = preflight::doubt(view, checked)
        {
            plan.hold = None;
            for it in plan.assessments.iter_mut().filter(|it| no_rollout.is_none() && !it.against.outdated.is_empty()) {
                it.against.cast_doubt(doubt.clone());
            }
        }
    }
    plan.hold = plan.hold.take().or(no_rollout);
}

/// The controller fails on every set that it updates and finds without the label, which only its own sets have.
fn set_without_hash(view: &ClusterView, seatings: &[Seating]) -> Option<Hold> {
    let updates_all = view.states.installation.core.has(Behaviour::OldSetsAreUpdated);
    let mut updated = seatings.iter().filter(|it| it.is_current || updates_all).map(|it| it.set);
    let set = updated.find(|set| set.is_adopted() && orphans::template_hash(&set.owner).is_none())?;
    Some(Hold::SetWithoutHash { set: set.owner.name().into() })
}

/// Each set is scaled apart, so Machines beyond the replicas may stay, and up-to-date ones may go.
fn scale_while_paused(view: &ClusterView, target: &DesiredOwner, seatings: &[Seating], plan: &mut OwnerPlan) {
    let owner = target.latest();
    let is_unseen = |it: &Seating| it.set.is_stand_in() && target.before.is_some();
    if seatings.iter().any(is_unseen) {
        return;
    }
    // What is left of the stand-ins is that of a new MachineDeployment, which gets no set while it is paused.
    let sets: Vec<_> = seatings.iter().map(|it| it.set).filter(|set| !set.is_stand_in()).collect();
    let current = seatings[..sets.len()].iter().position(|it| it.is_current);
    let sizes = paused_scaling::sizes(owner, surge_of(owner), &sets, current, view.states.installation.core);
    let sized = || seatings.iter().zip(sizes.iter().copied());
    plan.missing = Some(sized().map(|(it, size)| size.saturating_sub(it.counted.len())).fold(0, usize::saturating_add));
    plan.surplus.chosen = sized().flat_map(|(it, size)| it.beyond(size)).copied().collect();

    let is_resized = target.both().is_some_and(|(old, new)| old.replicas.value != new.replicas.value);
    let is_running = view.pause_of(owner).is_none();
    if is_running && !is_resized && !target.is_unchanged() {
        let reason = Reason::new(&SCALED_DOWN, "a paused MachineDeployment fits its MachineSets to replicas and surge");
        plan.overruled.extend(plan.surplus.chosen.iter().map(|index| (*index, (Action::Delete, vec![reason.clone()]))));
    }
}

fn compare(view: &ClusterView, target: &DesiredOwner, owner: &MachineOwner, sets: &[Set], index: usize) -> Comparison {
    let (release, now) = (view.states.installation.core, view.states.now);
    let set = &sets[index];
    let mut comparison =
        Comparison { outdated: template_differences(view, owner, &set.owner), ..Comparison::default() };
    comparison.check_rollout_after(owner, target, now, |after| is_expired(set.created, after, now, release));

    if let Some(name) = &set.missing {
        comparison.missing(format!("its MachineSet {name}"));
        comparison.doubts.append(&mut comparison.outdated);
    } else if comparison.is_current() {
        let is_current = |set: &&Set| {
            owner.rollout_after.value.is_none_or(|after| is_expired(set.created, after, now, release) == Some(false))
                && template_differences(view, owner, &set.owner).is_empty()
        };
        // Without creation times only a larger set is sure to be preferred.
        let outranks = |twin: &&Set| {
            set.created.is_some()
                || (view.members.is_newcomer(twin.owner.kind().name, twin.owner.name())
                    && twin.owner.replicas.value > set.owner.replicas.value)
        };
        if let Some(twin) = sets[..index].iter().filter(outranks).find(is_current) {
            let message = format!("MachineSet {} matches too, and only one is kept", twin.owner.name());
            comparison.outdated.push(Reason::new(&DUPLICATE_MACHINE_SET, message));
        }
    }
    comparison
}

/// `None` when it hinges on a creation time that we do not have.
fn is_expired(created: Option<Timestamp>, after: Timestamp, now: Timestamp, release: Release) -> Option<bool> {
    let is_exclusive = release.has(Behaviour::RolloutAfterExclusive);
    if now < after || (now == after && is_exclusive) {
        return Some(false);
    }
    let spares_same_time = is_exclusive || release.has(Behaviour::SetMadeAtRolloutAfterIsCurrent);
    created.map(|created| created < after || (created == after && !spares_same_time))
}

fn surge_of(owner: &MachineOwner) -> usize {
    owner.max_surge.map_or(1, |amount| hundredths_of(owner, amount).div_ceil(100))
}

fn hundredths_of(owner: &MachineOwner, amount: Amount) -> usize {
    match amount {
        Amount::Count(count) => count.saturating_mul(100),
        Amount::Percent(percent) => percent.saturating_mul(owner.replicas.value),
    }
}

fn limits(owner: &MachineOwner) -> Limits {
    let (replicas, surge) = (owner.replicas.value, surge_of(owner));
    let unavailable = owner.max_unavailable.map_or(0, |amount| hundredths_of(owner, amount) / 100);
    Limits { surge: surge.min(replicas), unavailable: unavailable.max(usize::from(surge == 0)).min(replicas) }
}
