//! The order of an upgrade, and what keeps the controller from writing a group.

use capi_check_schema::path::FieldPath;

use super::current_state::Existing;
use super::inputs::{Cluster, TopologyInputs};
use super::reconcile::{GroupStep, Reconcile};
use super::role::Group;
use crate::base::json::Json;
use crate::base::labels::{self, BEFORE_UPGRADE_PREFIX, DEFER_UPGRADE, HOLD_UPGRADE, UPGRADE_CONCURRENCY};
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::{KubernetesVersion, WorkerKind};
use crate::load::owners::{Hold, LiftedHold};
use crate::report::Finding;
use crate::report::codes::topology::CHAINED_UPGRADE;

/// How many minor releases a kubelet may lag behind its control plane.
const MAX_SKEW: u64 = 3;

/// The versions that the control plane passes through.
pub(super) struct Route {
    /// The topology's version, unless a deferred worker stops the control plane short of it.
    pub reachable: String,
    /// Whether the controller splits the upgrade into steps that the control plane accepts.
    pub is_chained: bool,
    /// Those before `reachable`, when the class lists them.
    stops: Vec<String>,
}

impl Route {
    pub fn of(reconcile: &Reconcile) -> Self {
        let (class, target) = (reconcile.new.blueprint.class(), &reconcile.new.cluster.topology.version);
        let is_chained = reconcile.states.installation.core.has(Behaviour::ChainedUpgrades)
            && (!class.kubernetes_versions.is_empty() || class.upgrade_extension.is_some());
        let mut route = Self { reachable: target.clone(), is_chained, stops: Vec::new() };
        let minor_of = |group| minor(reconcile.current.get(group)?.owner.version());
        let Some((from, to)) = minor_of(Group::ControlPlane).zip(minor(target)).filter(|_| is_chained) else {
            return route;
        };

        let deferred =
            reconcile.new.cluster.groups().filter(|group| deferral(&reconcile.new.cluster, *group).is_some());
        let end = deferred.filter_map(minor_of).min().map_or(to, |oldest| to.min(oldest + MAX_SKEW));
        let last_of =
            |wanted| class.kubernetes_versions.iter().rfind(|version| minor(version) == Some(wanted)).cloned();
        route.stops = (from + 1..end).map_while(last_of).collect();
        route.reachable = last_of(end).filter(|_| end < to).unwrap_or(route.reachable);
        route
    }

    pub fn note(&self, reconcile: &Reconcile) -> Option<Finding> {
        let cluster = &reconcile.new.cluster;
        let stops = [&self.stops[..], std::slice::from_ref(&self.reachable)].concat().join(", ");
        let message = match self.reachable == cluster.topology.version {
            true if self.stops.is_empty() => return None,
            true => format!("the control plane is replaced {} times, for {stops}", self.stops.len() + 1),
            false => {
                format!("the control plane goes to {stops}, and waits there for a worker whose upgrade is deferred")
            }
        };
        Some(FieldError::new(&CHAINED_UPGRADE, FieldPath::of("spec.topology.version"), message).on(&cluster.object))
    }
}

fn minor(version: &str) -> Option<u64> {
    KubernetesVersion::parse_tolerant(version).map(|version| version.minor())
}

/// Gives a reason to every step that the controller does not get to.
pub(super) fn hold(reconcile: &Reconcile, route: &Route, steps: &mut [GroupStep]) {
    if reconcile.new.cluster.is_paused() {
        return steps.iter_mut().for_each(|step| step.hold = Some(Hold::ClusterPaused));
    }
    let is_pending = |step: &GroupStep| step.version().is_some_and(|version| version != route.reachable);
    let plane_is_pending = steps.iter().any(|step| step.group == Group::ControlPlane && is_pending(step));
    let hook = blocking_hook(reconcile, &reconcile.new.cluster).filter(|_| plane_is_pending);
    let concurrency = concurrency(&reconcile.new.cluster);
    let mut stuck = Vec::new();
    for step in steps.iter_mut().filter(|step| step.group != Group::InfrastructureCluster) {
        let is_deployment = matches!(step.group, Group::Worker(WorkerKind::Deployment, _));
        step.hold = match () {
            () if step.existing.is_none() => hook.clone(),
            () if !is_pending(step) => None,
            () if is_deployment && stuck.len() >= concurrency => Some(Hold::BehindOnDelete { workers: stuck.clone() }),
            () => hook.clone().or_else(|| deferral(&reconcile.new.cluster, step.group)),
        };
        if is_deployment && is_pending(step) && step.hold.is_none() && never_finishes(step) {
            stuck.push(step.group.to_string());
        }
    }
    block_after_refusal(steps);
}

/// Between manifests a held change looks done, so lifting its hold would look like no change.
pub(super) fn doubt_lifted_holds(reconcile: &Reconcile, route: &Route, steps: &mut [GroupStep]) -> Vec<Finding> {
    let Some(old) = reconcile.old.filter(|_| reconcile.states.is_from_manifests()) else { return Vec::new() };
    let new = &reconcile.new.cluster;
    let is_freed = |group| deferral(&old.cluster, group).is_some() && deferral(new, group).is_none();
    let is_class_paused = |inputs: &TopologyInputs| labels::is_paused(inputs.blueprint.object.value());
    let of_all = LiftedHold::first([
        (old.cluster.is_paused(), LiftedHold::Pause),
        (is_class_paused(old) && !is_class_paused(reconcile.new), LiftedHold::ClassPause),
        (
            blocking_hook(reconcile, &old.cluster).is_some() && blocking_hook(reconcile, new).is_none(),
            LiftedHold::Upgrade,
        ),
        (route.is_chained && old.cluster.groups().any(is_freed), LiftedHold::ChainedUpgrade),
    ]);

    let is_stuck_and_dropped =
        |(group, existing): &(Group, &Existing)| new.worker(*group).is_none() && existing.owner.rolls_on_delete;
    let (mut stuck_before, mut stuck_after) = (reconcile.current.workers().filter(is_stuck_and_dropped).count(), 0);
    let mut findings = Vec::new();
    for step in steps.iter_mut().filter(|step| step.group != Group::InfrastructureCluster) {
        let Some(existing) = step.existing else { continue };
        let is_deployment = matches!(step.group, Group::Worker(WorkerKind::Deployment, _));
        let is_dequeued = is_deployment && stuck_before >= concurrency(&old.cluster) && stuck_after < concurrency(new);
        stuck_before += usize::from(existing.owner.rolls_on_delete);
        stuck_after += usize::from(step.owner().is_some_and(|owner| owner.rolls_on_delete));

        let own =
            LiftedHold::first([(is_freed(step.group), LiftedHold::Upgrade), (is_dequeued, LiftedHold::BehindOnDelete)]);
        let is_upgraded_anyway = step.version().is_some_and(|version| version != route.reachable);
        let Some(hold) = of_all.or(own).filter(|_| step.hold.is_none() && !is_upgraded_anyway) else { continue };
        step.lifted = Some(hold);
        let worker = new.worker(step.group).filter(|_| of_all.is_none());
        let path = worker.map_or_else(|| FieldPath::of("spec.topology"), |worker| worker.path.clone());
        findings.push(hold.warning(path).on(&new.object));
    }
    findings
}

fn concurrency(cluster: &Cluster) -> usize {
    cluster.annotation(UPGRADE_CONCURRENCY).and_then(|it| it.parse().ok()).unwrap_or(1)
}

/// The controller creates a kind's workers before it updates them, and stops at the first error.
fn block_after_refusal(steps: &mut [GroupStep]) {
    let mut in_order: Vec<_> = steps.iter_mut().filter(|step| step.hold.is_none()).collect();
    in_order.sort_by_key(|step| match step.group {
        Group::Worker(kind, _) => Some((kind, step.existing.is_some())),
        _ => None,
    });
    let Some(first) = in_order.iter().position(|step| !step.refusals.is_empty()) else { return };
    let hold = Hold::BehindRefusal { group: in_order[first].group.to_string() };
    in_order[first..].iter_mut().for_each(|step| step.hold = Some(hold.clone()));
}

fn blocking_hook(reconcile: &Reconcile, cluster: &Cluster) -> Option<Hold> {
    let installation = reconcile.states.installation;
    let counts = installation.core.has(Behaviour::BeforeUpgradeAnnotation)
        && installation.gate(Provider::Core, "RuntimeSDK") != Some(false);
    let annotations = cluster.value.at("metadata.annotations").as_object().filter(|_| counts)?;
    let hook = annotations.keys().find(|key| key.starts_with(BEFORE_UPGRADE_PREFIX))?;
    Some(Hold::Hook { annotation: hook.clone() })
}

fn deferral(cluster: &Cluster, group: Group) -> Option<Hold> {
    let Group::Worker(kind, name) = group else { return None };
    let workers = cluster.topology.workers(kind);
    let position = workers.iter().position(|worker| worker.name == name)?;
    if workers[position].metadata.annotations.contains_key(DEFER_UPGRADE) {
        return Some(Hold::Deferred);
    }
    let holder = workers[..=position].iter().find(|worker| worker.metadata.annotations.contains_key(HOLD_UPGRADE))?;
    Some(Hold::HeldBy { worker: holder.name.clone() })
}

/// Such a worker keeps its place among those that are upgrading until somebody deletes its Machines.
fn never_finishes(step: &GroupStep) -> bool {
    step.owner().is_some_and(|owner| owner.rolls_on_delete && owner.replicas.value != 0)
}
