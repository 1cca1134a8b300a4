//! What a deletion takes with it inside one Cluster, whether the change asks for it or it is under way.

mod in_use;
mod successors;
mod waits;

use std::collections::{HashMap, HashSet};

use super::Outcome;
use super::cluster_view::ClusterView;
use super::going::{Going, stored_machine, why_machine_goes};
use super::listed_workers::ListedWorkers;
use super::machine::Machine;
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::load::owners::{DesiredOwner, MachineOwner, OwnerRole};
use crate::report::{self, Action, OwnerRef, Reason};
use waits::{Doomed, Workers};

pub(super) use in_use::check_templates;
pub(super) use successors::no_successors;

impl Going {
    fn of_cluster(view: &ClusterView) -> Option<Self> {
        Self::of(view.states, view.key, kinds::CLUSTER, &view.key.name)
    }

    fn of_owner(view: &ClusterView, owner: &MachineOwner) -> Option<Self> {
        Self::of(view.states, view.key, owner.kind(), owner.name())
    }
}

/// Takes the future from each owner that goes. A terminating one is still stored, and acts on no edit.
pub(super) fn drop_owners(view: &mut ClusterView) {
    let cluster_goes = Going::of_cluster(view).is_some();
    let mut targets = std::mem::take(&mut view.targets);
    targets.retain_mut(|target| {
        if cluster_goes || Going::of_owner(view, target.latest()).is_some() {
            (target.after, target.waiting) = (None, None);
            return target.before.is_some();
        }
        true
    });
    view.targets = targets;
}

/// For an owner that has no future.
pub(super) fn why_owner_goes(view: &ClusterView, owner: &MachineOwner) -> Reason {
    match Going::of_cluster(view) {
        Some(going) => going.reason("its Cluster"),
        None => Going::of_owner(view, owner).unwrap_or(Going::Deleted).reason("its owner"),
    }
}

/// Revises the owners' verdicts by what no one owner sees: what a deletion waits for, and what it takes from others.
pub(super) fn follow(view: &ClusterView, outcome: &mut Outcome) {
    let members = view.states.before.of_cluster(&view.key.namespace, &view.key.name);
    let is_anything_deleted = may_have_lost_a_part(view)
        || Going::of_cluster(view).is_some()
        || in_use::lost_cluster_infrastructure(view).is_some()
        || view.targets.iter().any(|target| target.after.is_none())
        || members.iter().any(|member| member.is_terminating());
    if !is_anything_deleted {
        return;
    }
    let targets: HashMap<_, _> = view.targets.iter().map(|target| (key_of(target.latest()), target)).collect();
    let (mut planes, mut workers) = (Vec::new(), Vec::new());
    for machine in &mut outcome.machines {
        let target = targets.get(&machine.owner).copied();
        let is_plane = target.is_some_and(|target| target.role == OwnerRole::ControlPlane);
        let group = if is_plane { &mut planes } else { &mut workers };
        group.push((target, machine));
    }
    for (target, machine) in &mut workers {
        revise(view, *target, Workers::Gone, machine);
    }
    let workers = Workers::of(view, workers.iter().map(|(_, machine)| &**machine));
    for (target, machine) in &mut planes {
        revise(view, *target, workers, machine);
    }

    outcome.is_deleted = Going::of_cluster(view).is_some();
    outcome.findings.extend(in_use::findings(view));
    count_regenerated(view, outcome);
}

/// Revising reads every Machine, and no template, Secret or ConfigMap takes one with it.
fn may_have_lost_a_part(view: &ClusterView) -> bool {
    let after = view.states.after;
    let may_be_part = |kind: &Kind| !kind.group.is_empty() && !kind.is_template();
    after.kinds_lost_in(&view.key.namespace).iter().any(may_be_part) || after.kinds_lost_in("").contains(&kinds::CRD)
}

fn key_of(owner: &MachineOwner) -> OwnerRef {
    OwnerRef { kind: owner.kind().name.into(), name: owner.name().into() }
}

/// `target` is absent for a Machine whose owner is not in the input, or that has none.
fn revise(view: &ClusterView, target: Option<&DesiredOwner>, workers: Workers, verdict: &mut report::Machine) {
    let stored = stored_machine(view.states, view.key, &verdict.name).map(Machine::read);
    let itself = why_machine_goes(view.states, view.key, &verdict.owner.kind, &verdict.name);
    let with_owner = target.map_or(Going::of_cluster(view).is_some(), |target| target.after.is_none());
    if itself.is_some() || with_owner {
        let doomed = Doomed { stored: stored.as_ref(), target, is_deleted_itself: itself.is_some(), workers };
        if !matches!(verdict.action, Action::Replace | Action::Delete) {
            let reason = itself.or_else(|| Some(Going::of_cluster(view)?.reason("its Cluster")));
            (verdict.action, verdict.reasons) = (Action::Delete, Vec::from_iter(reason));
        }
        doomed.wait(view, verdict);
    }
    if matches!(verdict.action, Action::Keep | Action::Held)
        && let Some(loss) = in_use::lost_host(view, target, stored.as_ref())
    {
        // Providers honour the Cluster's pause, and no other hold.
        let pause = waits::cluster_pause(view);
        verdict.action = if pause.is_some() { Action::Held } else { Action::Unknown };
        verdict.scheduled_for = None;
        verdict.reasons.extend(pause.filter(|_| verdict.reasons.is_empty()).into_iter().chain([loss]));
    }
}

/// A topology makes a worker anew for as long as it lists it.
fn count_regenerated(view: &ClusterView, outcome: &mut Outcome) {
    let deleted: Vec<_> = view.targets.iter().filter(|it| it.after.is_none()).map(DesiredOwner::latest).collect();
    let Some(cluster) = view.cluster.filter(|_| !deleted.is_empty() && Going::of_cluster(view).is_none()) else {
        return;
    };
    if labels::is_paused(&cluster.parse_intent()) {
        return;
    }
    let listed = ListedWorkers::of(Some(cluster));
    let planned: HashSet<_> =
        view.targets.iter().filter_map(|it| ListedWorkers::place_of(it.after.as_ref()?)).collect();
    let mut counts = HashMap::new();
    for owner in
        deleted.into_iter().filter(|owner| ListedWorkers::place_of(owner).is_some_and(|it| !planned.contains(&it)))
    {
        let Some(entry) = listed.entry(owner).filter(|_| !view.states.after.has_lost_kind(owner.kind())) else {
            continue;
        };
        let least = owner.autoscaler_bounds().map_or(1, |size| size.min);
        counts.insert(key_of(owner), entry.replicas.map_or(least, |replicas| replicas.max(0) as usize));
    }
    for owner in &mut outcome.owners {
        owner.create += counts.get(&OwnerRef { kind: owner.kind.clone(), name: owner.name.clone() }).unwrap_or(&0);
    }
}
