//! What keeps the controller from writing a group: pauses, annotations and refused objects.

use super::inputs::Cluster;
use super::reconcile::{GroupStep, Reconcile};
use super::role::Group;
use super::{Purpose, failing};
use crate::base::json::Json;
use crate::base::labels::{self, BEFORE_UPGRADE_PREFIX, DEFER_UPGRADE, UPGRADE_CONCURRENCY};
use crate::base::release::Behaviour;
use crate::load::installation::Provider;
use crate::load::model::WorkerKind;
use crate::load::owners::Hold;

/// What the controller does in one pass, in its order. It stops at the first error.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    InfrastructureCluster,
    ControlPlane,
    Workers(WorkerKind, Work),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    Create,
    Update,
    Delete,
}

/// The stage that the controller never gets past.
pub(super) struct Blockage {
    stage: Stage,
    hold: Hold,
}

impl Stage {
    fn of(step: &GroupStep) -> Self {
        match step.group {
            Group::InfrastructureCluster => Self::InfrastructureCluster,
            Group::ControlPlane => Self::ControlPlane,
            Group::Worker(kind, _) if step.existing.is_none() => Self::Workers(kind, Work::Create),
            Group::Worker(kind, _) => Self::Workers(kind, Work::Update),
        }
    }
}

impl Blockage {
    pub fn hold_at(&self, stage: Stage) -> Option<&Hold> {
        (stage > self.stage).then_some(&self.hold)
    }
}

/// Why the controller writes nothing at all.
pub(super) fn of_all(reconcile: &Reconcile) -> Option<Hold> {
    if reconcile.new.cluster.is_paused() {
        return Some(Hold::ClusterPaused);
    }
    paused_class(reconcile).or_else(|| failing::hold(reconcile))
}

/// A pause alone holds nothing: the Clusters wait only for an edit to the class that its controller has not seen.
pub(super) fn paused_class(reconcile: &Reconcile) -> Option<Hold> {
    let (blueprint, cluster) = (&reconcile.new.blueprint, &reconcile.new.cluster);
    // Such a class only seems new, since the input lacks what the Cluster ran on.
    let is_unseen =
        reconcile.old.is_none() && reconcile.old_cluster.is_some_and(|old| old.class_key() == cluster.class_key());
    let waits = blueprint.is_paused && blueprint.is_ahead && !is_unseen && reconcile.purpose() == Purpose::Changes;
    waits.then(|| Hold::ClassPaused { class: blueprint.object.name().into() })
}

/// Holds what is refused, and all of the later stages. The workers of one stage come in random order, so each of them
/// gets its turn sooner or later. A refusal that waits for another's upgrade blocks nothing until then.
pub(super) fn block_after_refusal(steps: &mut [GroupStep]) -> Option<Blockage> {
    for step in steps.iter_mut().filter(|step| step.hold.is_none() && !step.refusals.is_empty()) {
        step.hold = Some(Hold::BehindRefusal { group: step.group.to_string() });
    }
    let refused = steps.iter().filter(|step| step.is_refused() && !step.is_delayed);
    let first = refused.min_by_key(|step| Stage::of(step))?;
    let blockage = Blockage { stage: Stage::of(first), hold: first.hold.clone()? };
    for step in steps.iter_mut().filter(|step| step.hold.is_none()) {
        step.hold = blockage.hold_at(Stage::of(step)).cloned();
    }
    Some(blockage)
}

pub(super) fn concurrency(cluster: &Cluster) -> usize {
    cluster.annotation(UPGRADE_CONCURRENCY).and_then(|it| it.parse().ok()).unwrap_or(1).max(1)
}

pub(super) fn blocking_hook(reconcile: &Reconcile, cluster: &Cluster) -> Option<Hold> {
    let installation = reconcile.states.installation;
    let is_too_late = installation.core.has(Behaviour::ChainedUpgrades)
        && cluster.annotation(labels::PENDING_HOOKS).is_some_and(labels::is_upgrade_under_way);
    let counts = installation.core.has(Behaviour::BeforeUpgradeAnnotation)
        && installation.gate(Provider::Core, "RuntimeSDK") != Some(false)
        && !is_too_late;
    let annotations = cluster.value.at("metadata.annotations").as_object().filter(|_| counts)?;
    let hook = annotations.keys().find(|key| key.starts_with(BEFORE_UPGRADE_PREFIX))?;
    Some(Hold::Hook { annotation: hook.clone() })
}

pub(super) fn deferral(cluster: &Cluster, group: Group) -> Option<Hold> {
    let Group::Worker(kind, name) = group else { return None };
    let workers = cluster.topology.workers(kind);
    let position = workers.position_of(name)?;
    if workers[position].metadata.annotations.contains_key(DEFER_UPGRADE) {
        return Some(Hold::Deferred);
    }
    let holder = cluster.topology.first_holder(kind).filter(|holder| *holder <= position)?;
    Some(Hold::HeldBy { worker: workers[holder].name.clone() })
}
