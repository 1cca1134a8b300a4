//! What a deletion takes with it inside one Cluster, whether the change asks for it or it is under way.

mod in_use;
mod successors;
mod waits;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(super) use in_use::check_templates;
pub(super) use successors::no_successors;

use super::Outcome;
use super::cluster_view::ClusterView;
use super::listed_workers::ListedWorkers;
use super::machine::Machine;
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::load::manifest::Object;
use crate::load::owners::{DesiredOwner, MachineOwner, OwnerRole};
use crate::report::codes::rollout::{ALREADY_DELETING, OWNER_DELETED};
use crate::report::{self, Action, OwnerRef, Reason};
use waits::{Doomed, Workers};

/// Why an object goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Going {
    /// It has a deletionTimestamp.
    Already,
    Deleted,
    WithNamespace,
    WithCrd,
}

impl Going {
    fn of(view: &ClusterView, kind: Kind, name: &str) -> Option<Self> {
        let (states, namespace) = (view.states, &view.key.namespace);
        if states.before.get(kind, namespace, name).is_some_and(|object| object.is_terminating()) {
            Some(Self::Already)
        } else if states.after.has_lost_namespace(namespace) {
            Some(Self::WithNamespace)
        } else if states.after.has_lost_kind(kind) {
            Some(Self::WithCrd)
        } else {
            states.after.has_lost(kind, namespace, name).then_some(Self::Deleted)
        }
    }

    fn of_cluster(view: &ClusterView) -> Option<Self> {
        Self::of(view, kinds::CLUSTER, &view.key.name)
    }

    fn of_owner(view: &ClusterView, owner: &MachineOwner) -> Option<Self> {
        Self::of(view, owner.kind(), owner.name())
    }

    /// What is said of the object.
    fn words(self) -> &'static str {
        match self {
            Self::Already => "is being deleted already",
            Self::Deleted => "is deleted",
            Self::WithNamespace => "is deleted with its Namespace",
            Self::WithCrd => "is deleted with its CRD",
        }
    }

    /// `subject` is the object as a Machine sees it, such as "its Cluster".
    fn reason(self, subject: &str) -> Reason {
        let preexisting = self == Self::Already;
        let code = if preexisting { &ALREADY_DELETING } else { &OWNER_DELETED };
        Reason { preexisting, ..Reason::new(code, format!("{subject} {}", self.words())) }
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

/// Why a Machine goes whatever its owner wants: it is deleted itself, or the MachineSet between the two is.
pub(super) fn why_machine_goes(view: &ClusterView, owner_kind: &str, name: &str) -> Option<Reason> {
    if let Some(going) = Going::of(view, kinds::MACHINE, name) {
        return Some(going.reason("it"));
    }
    let set = match stored_machine(view, name) {
        Some(machine) => machine.controller().filter(|(kind, _)| *kind == kinds::MACHINE_SET.name)?.1,
        // A stand-in's set has no name, and goes only with its CRD.
        None => "",
    };
    let going = (owner_kind == kinds::MACHINE_DEPLOYMENT.name).then(|| Going::of(view, kinds::MACHINE_SET, set));
    Some(going??.reason("its MachineSet"))
}

/// The Machine as its owner will see it, so that a scale-down counts one that is deleted before any other.
pub(super) fn read_machine(view: &ClusterView, object: &Arc<Object>) -> Machine {
    let mut machine = Machine::read(object);
    if why_machine_goes(view, kinds::MACHINE_DEPLOYMENT.name, object.name()).is_some() {
        machine.metadata.deletion_timestamp.get_or_insert(view.states.now);
    }
    machine
}

fn stored_machine<'a>(view: &ClusterView<'a>, name: &str) -> Option<&'a Arc<Object>> {
    let mut states = [view.states.after, view.states.before].into_iter();
    states.find_map(|state| state.get(kinds::MACHINE, &view.key.namespace, name))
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
    let stored = stored_machine(view, &verdict.name).map(Machine::read);
    let itself = why_machine_goes(view, &verdict.owner.kind, &verdict.name);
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
