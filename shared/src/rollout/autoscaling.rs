//! Pools that the autoscaler sizes. Manifests give only their bounds, so they are judged at the upper one.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::Outcome;
use super::assessment::Assessment;
use super::cluster_view::ClusterView;
use super::listed_workers::ListedWorkers;
use super::machine::MAX_ASSUMED;
use super::pool_size::{Sizing, is_managed_outside};
use super::provider_edits::ProviderView;
use crate::base::kinds;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::owners::{DesiredOwner, MachineOwner, UnseenSize};
use crate::report::codes::size::{MAXIMUM_LOWERED, SIZE_UNKNOWN};
use crate::report::{self, Action, OwnerRef, Reason, Size};

/// Gives each autoscaled owner of a base the replicas that it may have reached, and keeps unless the change sets them.
/// Notes the owners of whose size the base says nothing.
pub(super) fn widen(view: &mut ClusterView) {
    if !view.states.is_from_manifests() {
        return;
    }
    let clusters = [view.states.before.get(kinds::CLUSTER, &view.key.namespace, &view.key.name), view.cluster];
    let listed = LazyCell::new(|| clusters.map(ListedWorkers::of));
    let mut targets = std::mem::take(&mut view.targets);
    for target in &mut targets {
        let Some(before) = target.before.as_ref().filter(|it| it.kind().owns_workers()) else { continue };
        let provider = ProviderView::of(view, target);
        let [was, is] = Sizing::of(provider.as_ref(), before, target.latest());
        if !was.is_autoscaled && !may_be_resized(before) {
            continue;
        }
        let machines = machines_of(view, before);
        if machines.iter().any(|machine| was_controlled(view, machine)) {
            continue;
        }
        let Some(Size { min, max }) = was.range().or(before.autoscaler_bounds()) else {
            target.unseen_size = if is.is_autoscaled { Some(UnseenSize::Left) } else { unseen_size(target, &listed) };
            continue;
        };
        // A cloud keeps a pool within its bounds, whatever the replicas are.
        let replicas = if was.range().is_some() { min } else { before.replicas.value };
        let size = Size { min: min.min(replicas), max: max.max(replicas) };
        let writes_replicas = || target.after.as_ref().is_some_and(|it| written_replicas(it, &listed[1]).is_some());
        let is_pinned =
            !is.is_autoscaled && ((was.is_autoscaled && writes_replicas()) || is_pinned(view, target, &listed));
        // Most of a fleet is not edited. There one stand-in speaks for all above the minimum, until the final count.
        let is_left_alone = target.is_unchanged()
            && !is_pinned
            && machines.is_empty()
            && !view.edits_members
            && provider.is_none_or(|it| it.edits().is_empty());
        let most = if is_left_alone { size.min.saturating_add(1) } else { size.max };
        let replicas = most.min(size.max).min(MAX_ASSUMED);
        target.before = Some(before.with_replicas(replicas));
        if !is_pinned {
            target.after = target.after.as_ref().map(|after| after.with_replicas(replicas));
        }
        (target.autoscaled, target.is_pinned) = (Some(size), is_pinned);
    }
    view.targets = targets;
}

/// Replicas that nobody wrote are 1.
fn may_be_resized(owner: &MachineOwner) -> bool {
    owner.is_autoscaled || owner.replicas.value == 1 || is_managed_outside(owner)
}

/// Its own, and those of the MachineSets that it had.
fn machines_of<'a>(view: &ClusterView<'a>, owner: &MachineOwner) -> Vec<&'a Arc<Object>> {
    let mut machines = Vec::new();
    for member in view.controlled_by(owner.kind().name, owner.name()) {
        if member.is(kinds::MACHINE) {
            machines.push(member);
        } else if !view.members.is_newcomer(member.kind(), member.name()) {
            machines.extend(view.controlled_by(member.kind(), member.name()));
        }
    }
    machines
}

/// A base that has such a Machine lists them all. One that is adopted comes on top of those that it does not list.
fn was_controlled(view: &ClusterView, machine: &Object) -> bool {
    let old = view.states.before.counterpart(machine);
    old.is_some_and(|old| old.controller().is_some() && old.controller() == machine.controller())
}

/// For an owner without the autoscaler's bounds.
fn unseen_size(target: &DesiredOwner, [old, new]: &[ListedWorkers; 2]) -> Option<UnseenSize> {
    let before = target.before.as_ref()?;
    let had = written_replicas(before, old);
    if had.is_some() && !is_managed_outside(before) {
        return None;
    }
    let writes_count = |after: &MachineOwner| {
        written_replicas(after, new).is_some_and(|has| had != Some(has) || !is_managed_outside(after))
    };
    let is_overwritten = target.waiting.is_none() && target.after.as_ref().is_some_and(writes_count);
    Some(if is_overwritten { UnseenSize::Overwritten } else { UnseenSize::Left })
}

/// Whether the change writes a count of its own over the autoscaler's.
fn is_pinned(view: &ClusterView, target: &DesiredOwner, [old, new]: &[ListedWorkers; 2]) -> bool {
    let Some((before, after)) = target.both().filter(|_| target.waiting.is_none()) else { return false };
    let is_topology_edited = new.entry(after).is_some() && view.cluster.is_some_and(|it| view.states.is_edited(it));
    match (written_replicas(before, old), written_replicas(after, new)) {
        // Any write of the owner puts back the replicas that its manifest has, even if those are the same.
        (old, Some(new)) => old != Some(new) || !target.is_unchanged() || is_topology_edited,
        (Some(_), None) => after.autoscaler_bounds().is_none(),
        (None, None) => false,
    }
}

/// As its manifest or its entry in the topology has them, before any default.
fn written_replicas(owner: &MachineOwner, listed: &ListedWorkers) -> Option<i64> {
    match listed.entry(owner) {
        Some(entry) => entry.replicas,
        None => {
            let object = owner.resource.object.as_ref()?;
            object.manifest().unwrap_or(object).spec()["replicas"].as_i64()
        }
    }
}

/// Says which of an owner's stand-ins may not exist. They come with those first that a scale-down takes first.
pub(super) fn mark(
    target: &DesiredOwner,
    can_scale: bool,
    assessments: &[Assessment],
    machines: &mut [report::Machine],
) {
    let Some(size) = target.autoscaled else { return };
    let lowered =
        match [&target.before, &target.after].map(|owner| owner.as_ref().and_then(MachineOwner::autoscaler_bounds)) {
            [Some(old), Some(new)] if new.max < old.max && can_scale => Some(new.max),
            _ => None,
        };
    machines.reverse();
    let stand_ins = machines.iter_mut().zip(assessments.iter().rev()).filter(|(_, it)| it.machine.is_assumed());
    for (index, (machine, _)) in stand_ins.enumerate() {
        machine.name = stand_in_name(&machine.owner, index);
        machine.above_minimum = index >= size.min;
        if let Some(max) = lowered.filter(|max| index >= *max && matches!(machine.action, Action::Keep | Action::Held))
        {
            let message = format!("the pool's maximum falls from {} to {max}, and it may be above that", size.max);
            (machine.action, machine.scheduled_for) = (Action::Unknown, None);
            machine.reasons.insert(0, Reason::new(&MAXIMUM_LOWERED, message));
        }
    }
}

fn stand_in_name(owner: &OwnerRef, index: usize) -> String {
    format!("{}#{}", owner.name, index + 1)
}

/// For an owner that may lose Machines, when manifests put no usable bound on their number.
pub(super) fn uncounted(view: &ClusterView, target: &DesiredOwner, loses_machines: bool) -> Option<FieldError> {
    let before = target.before.as_ref().filter(|_| view.states.is_from_manifests())?;
    let (path, message) = match target.autoscaled {
        _ if target.unseen_size == Some(UnseenSize::Overwritten) => {
            let replicas = &target.latest().replicas;
            let message = format!("the base does not show its size, and any Machines beyond {} may go", replicas.value);
            (replicas.path(), message)
        }
        _ if !loses_machines => return None,
        Some(size) if size.max > MAX_ASSUMED => {
            (FieldPath::of("metadata.annotations"), format!("it may have more Machines than the {MAX_ASSUMED} counted"))
        }
        None if is_managed_outside(before) => {
            let message = "an outside autoscaler sets its replicas, so it may have more Machines than are counted";
            (FieldPath::of("metadata.annotations"), message.into())
        }
        _ => return None,
    };
    let issue = FieldError::new(&SIZE_UNKNOWN, path, message);
    Some(FieldError { is_blind_spot: true, ..issue.help("plan against the cluster or a snapshot") })
}

fn stays(machine: &report::Machine) -> bool {
    machine.action == Action::Keep && machine.scheduled_for.is_none()
}

/// Repeats the verdict of a stand-in that speaks for all above the minimum, unless it stays.
fn fill(outcome: &mut Outcome) {
    let mut above: HashMap<&OwnerRef, (usize, &report::Machine)> = HashMap::new();
    for machine in outcome.machines.iter().filter(|machine| machine.above_minimum) {
        above.entry(&machine.owner).or_insert((0, machine)).0 += 1;
    }
    let mut more = Vec::new();
    for owner in &outcome.owners {
        let Some(size) = owner.autoscaled else { continue };
        let owner = OwnerRef { kind: owner.kind.clone(), name: owner.name.clone() };
        let Some((listed, machine)) = above.get(&owner).filter(|(_, machine)| !stays(machine)) else { continue };
        for index in size.min + listed..size.max.min(MAX_ASSUMED) {
            capi_check_go::budget::step();
            more.push(report::Machine { name: stand_in_name(&owner, index), ..(*machine).clone() });
        }
    }
    outcome.machines.extend(more);
}

/// Leaves each pool at its maximum where Machines go, and at its minimum where they stay: the worst for any gate.
pub(crate) fn count_worst_case(outcome: &mut Outcome) {
    fill(outcome);
    outcome.machines.retain(|machine| !machine.above_minimum || !stays(machine));
}
