//! Pools that the autoscaler sizes. Manifests give only their bounds, so they are judged at the upper one.

use std::collections::HashMap;

use capi_check_schema::path::FieldPath;

use super::Outcome;
use super::cluster_view::ClusterView;
use super::listed_workers::ListedWorkers;
use super::machine::MAX_ASSUMED;
use crate::base::{kinds, labels};
use crate::load::field_error::FieldError;
use crate::load::owners::{DesiredOwner, MachineOwner};
use crate::report::codes::size::{MAXIMUM_LOWERED, SIZE_UNKNOWN};
use crate::report::{self, Action, OwnerRef, Reason, Size};

/// With any value but `false`, something outside Cluster API sets the replicas.
const MANAGED_BY: &str = "cluster.x-k8s.io/replicas-managed-by";

/// `None` for an owner that the autoscaler leaves alone.
pub(super) fn bounds(owner: &MachineOwner) -> Option<Size> {
    let bound = |key| owner.resource.annotation(key)?.parse().ok();
    let size = Size { min: bound(labels::AUTOSCALER_MIN_SIZE)?, max: bound(labels::AUTOSCALER_MAX_SIZE)? };
    (owner.kind().owns_workers() && size.min <= size.max).then_some(size)
}

/// Gives each autoscaled owner of a base the replicas that it may have reached, and keeps unless the change sets them.
pub(super) fn widen(view: &mut ClusterView) {
    if !view.states.is_from_manifests() || !view.targets.iter().any(|it| it.before.as_ref().and_then(bounds).is_some())
    {
        return;
    }
    let old_cluster = view.states.before.get(kinds::CLUSTER, &view.key.namespace, &view.key.name);
    let listed = [old_cluster, view.cluster].map(ListedWorkers::of);
    let mut targets = std::mem::take(&mut view.targets);
    for target in &mut targets {
        let Some(before) = target.before.as_ref().filter(|before| !has_machines(view, before)) else { continue };
        let Some(Size { min, max }) = bounds(before) else { continue };
        let size = Size { min: min.min(before.replicas.value), max: max.max(before.replicas.value) };
        let is_pinned = is_pinned(target, &listed);
        // Most of a fleet is not edited. There one stand-in speaks for all above the minimum, until the final count.
        let most = if target.is_unchanged() && !is_pinned { size.min.saturating_add(1) } else { size.max };
        let replicas = most.min(size.max).min(MAX_ASSUMED);
        target.before = Some(before.with_replicas(replicas));
        if !is_pinned {
            target.after = target.after.as_ref().map(|after| after.with_replicas(replicas));
        }
        target.autoscaled = Some(size);
    }
    view.targets = targets;
}

fn has_machines(view: &ClusterView, owner: &MachineOwner) -> bool {
    view.controlled_by(owner.kind().name, owner.name())
        .any(|member| member.is(kinds::MACHINE) || view.controlled_by(member.kind(), member.name()).next().is_some())
}

/// Whether the change writes a count of its own over the autoscaler's.
fn is_pinned(target: &DesiredOwner, [old, new]: &[ListedWorkers; 2]) -> bool {
    let Some((before, after)) = target.both().filter(|_| target.waiting.is_none()) else { return false };
    match (written_replicas(before, old), written_replicas(after, new)) {
        // Replicas that stay beside the autoscaler are contested, whatever the change is.
        (old, Some(new)) => old != Some(new) || bounds(after).is_none(),
        (Some(_), None) => bounds(after).is_none(),
        (None, None) => false,
    }
}

/// As its manifest or its entry in the topology has them, before any default.
fn written_replicas(owner: &MachineOwner, listed: &ListedWorkers) -> Option<i64> {
    match listed.entry(owner) {
        Some(entry) => entry.replicas,
        None => owner.resource.object.as_ref()?.manifest()?.spec()["replicas"].as_i64(),
    }
}

/// Says which of an owner's stand-ins may not exist. They come with those first that a scale-down takes first.
pub(super) fn mark(target: &DesiredOwner, can_scale: bool, machines: &mut [report::Machine]) {
    let Some(size) = target.autoscaled else { return };
    let lowered = match [&target.before, &target.after].map(|owner| owner.as_ref().and_then(bounds)) {
        [Some(old), Some(new)] if new.max < old.max && can_scale => Some(new.max),
        _ => None,
    };
    machines.reverse();
    for (index, machine) in machines.iter_mut().enumerate() {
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

/// For an owner that loses Machines, when manifests put no usable bound on their number.
pub(super) fn uncounted(view: &ClusterView, target: &DesiredOwner) -> Option<FieldError> {
    let before = target.before.as_ref().filter(|_| view.states.is_from_manifests())?;
    let message = match target.autoscaled {
        Some(size) if size.max > MAX_ASSUMED => format!("it may have more Machines than the {MAX_ASSUMED} counted"),
        None if before.resource.annotation(MANAGED_BY).is_some_and(|manager| manager != "false") => {
            "an outside autoscaler sets its replicas, so it may have more Machines than are counted".into()
        }
        _ => return None,
    };
    let issue = FieldError::new(&SIZE_UNKNOWN, FieldPath::of("metadata.annotations"), message);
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
