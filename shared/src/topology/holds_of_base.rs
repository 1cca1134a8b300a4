//! Between manifests a held change looks done, so nothing shows what waits behind the holds of the base.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use capi_check_schema::path::FieldPath;

use super::holds::{blocking_hook, concurrency, deferral};
use super::inputs::TopologyInputs;
use super::reconcile::{GroupStep, Reconcile};
use super::role::Group;
use super::upgrade::VERSION;
use crate::base::labels::SKIP_VERSION_CHECK;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::model::{KubernetesVersion, WorkerKind};
use crate::load::owners::{LiftedHold, MachineOwner};
use crate::report::Finding;
use crate::report::codes::topology::UPGRADE_MAY_BE_UNFINISHED;

pub(super) fn check(reconcile: &Reconcile, steps: &mut [GroupStep]) -> Vec<Finding> {
    let Some(old) = reconcile.old.filter(|_| reconcile.states.is_from_manifests()) else { return Vec::new() };
    let mut findings = doubt_lifted(reconcile, old, steps);
    findings.extend(unfinished_upgrade(reconcile, old));
    findings
}

fn doubt_lifted(reconcile: &Reconcile, old: &TopologyInputs, steps: &mut [GroupStep]) -> Vec<Finding> {
    let new = &reconcile.new.cluster;
    let is_freed = |group| deferral(&old.cluster, group).is_some() && deferral(new, group).is_none();
    let of_all = lifted_from_all(reconcile, old, steps);

    let (mut before, mut after) = (Slots::of(concurrency(&old.cluster)), Slots::of(concurrency(new)));
    for (group, existing) in reconcile.current.workers().filter(|(group, _)| new.worker(*group).is_none()) {
        before.pass(group, &existing.owner);
    }
    let mut findings = Vec::new();
    for step in steps.iter_mut().filter(|step| step.group != Group::InfrastructureCluster) {
        let Some((existing, owner)) = step.existing.zip(step.owner()) else { continue };
        let (had_turn, has_turn) = (before.pass(step.group, &existing.owner), after.pass(step.group, &owner));
        let own = LiftedHold::first([
            (is_freed(step.group), LiftedHold::Upgrade),
            (has_turn && !had_turn, LiftedHold::BehindWorker),
        ]);
        let Some(hold) = of_all.or(own).filter(|_| step.hold.is_none() && !step.is_pending(new)) else { continue };
        step.lifted = Some(hold);
        let worker = new.worker(step.group).filter(|_| of_all.is_none());
        let path = worker.map_or_else(|| FieldPath::of("spec.topology"), |worker| worker.path.clone());
        findings.push(hold.warning(path).on(&new.object));
    }
    findings
}

fn lifted_from_all(reconcile: &Reconcile, old: &TopologyInputs, steps: &[GroupStep]) -> Option<LiftedHold> {
    let new = &reconcile.new.cluster;
    let stalling = LazyCell::new(|| {
        let stalling = steps.iter().filter(|step| step.owner().is_some_and(|it| may_stall(&it)));
        stalling.map(|step| step.group).collect::<BTreeSet<_>>()
    });
    let stops_blocking = |group| {
        let stalled = reconcile.current.get(group).is_some_and(|it| may_stall(&it.owner));
        (deferral(&old.cluster, group).is_some() && deferral(new, group).is_none())
            || (stalled && !stalling.contains(&group))
    };
    // The base has objects for every group that can be generated.
    let is_mended = |group| {
        reconcile.current.get(group).is_none() && (new.target(group).is_none() || !reconcile.is_untouched(group))
    };
    let has_hook = |cluster| blocking_hook(reconcile, cluster).is_some();
    LiftedHold::first([
        (old.cluster.is_paused(), LiftedHold::Pause),
        (old.blueprint.is_paused && !reconcile.new.blueprint.is_paused, LiftedHold::ClassPause),
        (has_hook(&old.cluster) && !has_hook(new), LiftedHold::Upgrade),
        (reconcile.is_chained() && old.cluster.groups().any(stops_blocking), LiftedHold::ChainedUpgrade),
        (old.cluster.groups().any(is_mended), LiftedHold::FailingReconcile),
    ])
}

fn may_stall(owner: &MachineOwner) -> bool {
    owner.rolls_on_delete || owner.is_paused || owner.is_rollout_paused
}

/// The places for upgrading workers, as those that may never finish fill them.
struct Slots {
    size: usize,
    taken: BTreeMap<WorkerKind, usize>,
}

impl Slots {
    fn of(size: usize) -> Self {
        Self { size, taken: BTreeMap::new() }
    }

    /// Whether there is a place left for this owner.
    fn pass(&mut self, group: Group, owner: &MachineOwner) -> bool {
        let Group::Worker(kind, _) = group else { return true };
        let taken = self.taken.entry(kind).or_default();
        let has_turn = *taken < self.size;
        if has_turn && may_stall(owner) {
            *taken += 1;
        }
        has_turn
    }
}

/// The webhook refuses a new version while an owner lacks the last one, which is what such an annotation is for.
fn unfinished_upgrade(reconcile: &Reconcile, old: &TopologyInputs) -> Option<Finding> {
    let new = &reconcile.new.cluster;
    let [from, to] = [&old.cluster, new].map(|it| KubernetesVersion::parse_tolerant(&it.topology.version));
    let (from, to) = from.zip(to).filter(|(from, to)| from != to)?;
    let blocks_patches = reconcile.states.installation.core.has(Behaviour::UpgradeBlocksPatchVersions);
    if new.annotation(SKIP_VERSION_CHECK).is_some() || !(blocks_patches || to.minor() > from.minor()) {
        return None;
    }
    let deferred = old.cluster.groups().find(|group| deferral(&old.cluster, *group).is_some());
    let held = deferred.or_else(|| blocking_hook(reconcile, &old.cluster).map(|_| Group::ControlPlane))?;
    let message = format!("the base holds back the upgrade of {held}; unless that is at {from}, {to} is refused");
    let issue = FieldError::new(&UPGRADE_MAY_BE_UNFINISHED, FieldPath::of(VERSION), message);
    Some(issue.help("plan against the cluster or a snapshot, or lift the hold in a commit of its own").on(&new.object))
}
