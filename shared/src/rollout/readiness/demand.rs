//! Whether an owner makes Machines, and what its strategy still removes when none of them comes up.

use crate::load::owners::{DesiredOwner, Hold, MachineOwner};
use crate::rollout::assessment::Assessment;
use crate::rollout::owner_plan::OwnerPlan;
use crate::rollout::remediation::Fate;
use crate::rollout::start_up;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    None,
    /// It hangs on something that we cannot see, or the last new Machine has been made already.
    Possible,
    Certain,
}

impl Demand {
    pub fn of(target: &DesiredOwner, plan: &OwnerPlan) -> Self {
        let has_replicas = target.after.as_ref().is_some_and(|owner| owner.replicas.value > 0);
        let waits_for_newcomer = waits_for_newcomer(plan);
        if !has_replicas || plan.has_no_machines || !(plan.may_create() || waits_for_newcomer) {
            return Self::None;
        }
        let rolls = plan.hold.is_none() || waits_for_newcomer;
        let any = |test: &dyn Fn(&Assessment) -> bool| plan.assessments.iter().any(test);
        let is_kept_up = |(index, _): &(usize, &Assessment)| !plan.surplus.chosen.contains(index);
        let gets_successor = |(_, it): (usize, &Assessment)| {
            (rolls && !it.against.outdated.is_empty())
                || it.machine.is_deleting()
                || it.remediation() == Some(Fate::Certain)
        };
        // The surplus of a rollout is its surge, which stays until the new Machines are up.
        let is_surging = rolls && any(&is_newcomer) && any(&|it| !it.against.outdated.is_empty());
        let mut staying = plan.assessments.iter().enumerate().filter(is_kept_up);
        if plan.lacking(target) > 0 || is_surging || staying.any(gets_successor) {
            let may_be_empty = target.autoscaled.is_some_and(|size| size.min == 0);
            return if may_be_empty || !target.doubts.is_empty() { Self::Possible } else { Self::Certain };
        }
        let may_roll = rolls && any(&|it| !it.against.doubts.is_empty());
        if may_roll || any(&is_newcomer) { Self::Possible } else { Self::None }
    }
}

/// A Machine that is made as the owner wants it, and has not come up.
fn is_newcomer(it: &Assessment) -> bool {
    it.against.outdated.is_empty() && !it.machine.is_deleting() && start_up::trouble(&it.machine).is_some()
}

/// Whether the control plane is held only by the Machine that it has just made.
fn waits_for_newcomer(plan: &OwnerPlan) -> bool {
    let Some(Hold::Unhealthy { machine, .. }) = &plan.hold else { return false };
    plan.assessments.iter().any(|it| it.machine.name() == machine && is_newcomer(it))
}

/// Holds the owner. Old Machines go only as far as it can spare them without counting on a new one.
pub(super) fn stop(owner: &MachineOwner, plan: &mut OwnerPlan, hold: Hold) {
    if waits_for_newcomer(plan) {
        plan.limits.unavailable = 0;
        plan.surplus = Default::default();
    }
    let replicas = owner.replicas.value;
    let counts = |it: &&Assessment| !is_newcomer(it) && !it.machine.is_deleting();
    let working = plan.assessments.iter().filter(counts).count();
    let beyond = working.saturating_sub(replicas);
    let mut left = beyond;
    plan.surplus.chosen.retain(|index| {
        let it = &plan.assessments[*index];
        if it.against.outdated.is_empty() || it.machine.is_deleting() {
            return true;
        }
        let goes = left > 0;
        left = left.saturating_sub(1);
        goes
    });
    let fewest = replicas.saturating_sub(plan.limits.unavailable);
    plan.limits.unavailable = (working - beyond).saturating_sub(fewest);
    plan.hold = Some(hold);
}
