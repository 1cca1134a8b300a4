//! Which owners never finish an upgrade. That is for the rollout rules to say, so they are shown the owners and asked.

use std::collections::{BTreeMap, HashMap};

use super::current_state::untouched;
use super::reconcile::{GroupStep, Reconcile};
use super::role::{Group, Part};
use crate::base::json::Json;
use crate::base::kinds::MACHINE;
use crate::load::owners::{DesiredOwners, MachineOwner};
use crate::report::codes::rollout::VERSION_CHANGED;
use crate::report::{Action, Finding, OwnerRef, Reason};

/// How an owner fares at a version.
#[derive(Default)]
pub(super) struct Fate {
    /// What holds its Machines at another version.
    pub stall: Option<Reason>,
    /// What may keep its new Machines from coming up. An owner that has lost all its old ones counts as upgraded.
    pub obstacles: Vec<Finding>,
}

/// By the index of a step.
#[derive(Default)]
pub(super) struct Stalls {
    /// Whether Machines of several versions run already.
    pub is_upgrading: bool,
    /// At the version that it has.
    pub now: BTreeMap<usize, Fate>,
    /// Once it is given the topology's.
    pub once_moved: BTreeMap<usize, Fate>,
}

impl Stalls {
    pub fn of(reconcile: &Reconcile, steps: &[GroupStep]) -> Self {
        let is_pending = |step: &GroupStep| step.is_pending(&reconcile.new.cluster);
        let mut stalls = Self { is_upgrading: has_mixed_versions(reconcile), ..Self::default() };
        let all: Vec<_> = steps.iter().collect();
        if stalls.is_upgrading {
            stalls.now = ask(reconcile, &all, |step| !is_pending(step));
        }
        if steps.iter().any(is_pending) {
            stalls.once_moved = once_written(reconcile, &all);
        }
        stalls
    }
}

/// By index, how each owner fares once these steps are written.
pub(super) fn once_written(reconcile: &Reconcile, steps: &[&GroupStep]) -> BTreeMap<usize, Fate> {
    ask(reconcile, steps, |_| true)
}

fn has_mixed_versions(reconcile: &Reconcile) -> bool {
    let Some(plane) = reconcile.current.get(Group::ControlPlane) else { return false };
    let cluster = &reconcile.new.cluster.object;
    let members = reconcile.states.after.of_cluster(cluster.namespace(), cluster.name());
    members.iter().any(|member| member.is(MACHINE) && member.spec().str_at("version") != plane.owner.version())
}

fn ask(reconcile: &Reconcile, steps: &[&GroupStep], is_written: impl Fn(&GroupStep) -> bool) -> BTreeMap<usize, Fate> {
    let mut owners = DesiredOwners::default();
    let mut asked = HashMap::new();
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.group != Group::InfrastructureCluster) {
        let Some(existing) = step.existing else { continue };
        let mut target = untouched(step.group, existing);
        if is_written(step) {
            target.after = step.owner();
            let children = step.written.iter().filter(|it| matches!(it.part, Part::Infrastructure | Part::Bootstrap));
            owners.written.extend(children.map(|it| it.resource.clone()));
        }
        let is_moved = target.latest().version() != existing.owner.version();
        let can_stall = !may_be_empty(reconcile, &existing.owner);
        asked.insert((existing.owner.kind().name, existing.owner.name()), (index, is_moved, can_stall));
        owners.targets.push(target);
    }

    let (machines, obstacles) = (reconcile.judge)(owners);
    let asked_of = |owner: &OwnerRef| asked.get(&(owner.kind.as_str(), owner.name.as_str())).copied();
    let mut fates: BTreeMap<usize, Fate> = BTreeMap::new();
    for machine in machines.iter().filter(|machine| machine.action == Action::Held) {
        let Some((index, is_moved, true)) = asked_of(&machine.owner) else { continue };
        let lags = is_moved || machine.reasons.iter().any(|reason| reason.code == VERSION_CHANGED.name);
        if let Some(hold) = machine.reasons.first().filter(|_| lags) {
            fates.entry(index).or_default().stall.get_or_insert_with(|| hold.clone());
        }
    }
    for (owner, finding) in obstacles {
        if let Some((index, ..)) = asked_of(&owner) {
            fates.entry(index).or_default().obstacles.push(finding);
        }
    }
    fates
}

/// A pool without Machines finishes at once, and manifests do not show whether the autoscaler has emptied it.
fn may_be_empty(reconcile: &Reconcile, owner: &MachineOwner) -> bool {
    reconcile.states.is_from_manifests() && owner.autoscaler_bounds().is_some_and(|size| size.min == 0)
}
