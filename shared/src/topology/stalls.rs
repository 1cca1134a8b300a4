//! Which owners never finish an upgrade. That is for the rollout rules to say, so they are shown the owners and asked.

use std::collections::{BTreeMap, HashMap};

use super::current_state::untouched;
use super::reconcile::{GroupStep, Reconcile};
use super::role::{Group, Part};
use crate::base::json::Json;
use crate::base::kinds::MACHINE;
use crate::load::owners::{DesiredOwners, MachineOwner};
use crate::report::codes::rollout::VERSION_CHANGED;
use crate::report::{Action, Reason};

/// By the index of a step, what holds its owner's Machines at another version.
#[derive(Default)]
pub(super) struct Stalls {
    /// Whether Machines of several versions run already.
    pub is_upgrading: bool,
    /// At the version that it has.
    pub now: BTreeMap<usize, Reason>,
    /// Once it is given the topology's.
    pub once_moved: BTreeMap<usize, Reason>,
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

/// By index, what holds each owner's Machines once these steps are written.
pub(super) fn once_written(reconcile: &Reconcile, steps: &[&GroupStep]) -> BTreeMap<usize, Reason> {
    ask(reconcile, steps, |_| true)
}

fn has_mixed_versions(reconcile: &Reconcile) -> bool {
    let Some(plane) = reconcile.current.get(Group::ControlPlane) else { return false };
    let cluster = &reconcile.new.cluster.object;
    let members = reconcile.states.after.of_cluster(cluster.namespace(), cluster.name());
    members.iter().any(|member| member.is(MACHINE) && member.spec().str_at("version") != plane.owner.version())
}

fn ask(
    reconcile: &Reconcile,
    steps: &[&GroupStep],
    is_written: impl Fn(&GroupStep) -> bool,
) -> BTreeMap<usize, Reason> {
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
        if !may_be_empty(reconcile, &existing.owner) {
            let is_moved = target.latest().version() != existing.owner.version();
            asked.insert((existing.owner.kind().name, existing.owner.name()), (index, is_moved));
        }
        owners.targets.push(target);
    }

    let mut stalls = BTreeMap::new();
    for machine in (reconcile.judge)(owners).iter().filter(|machine| machine.action == Action::Held) {
        let Some(&(index, is_moved)) = asked.get(&(machine.owner.kind.as_str(), machine.owner.name.as_str())) else {
            continue;
        };
        let lags = is_moved || machine.reasons.iter().any(|reason| reason.code == VERSION_CHANGED.name);
        if let Some(hold) = machine.reasons.first().filter(|_| lags) {
            stalls.entry(index).or_insert_with(|| hold.clone());
        }
    }
    stalls
}

/// A pool without Machines finishes at once, and manifests do not show whether the autoscaler has emptied it.
fn may_be_empty(reconcile: &Reconcile, owner: &MachineOwner) -> bool {
    reconcile.states.is_from_manifests() && owner.autoscaler_bounds().is_some_and(|size| size.min == 0)
}
