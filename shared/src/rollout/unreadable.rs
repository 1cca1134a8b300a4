//! Owners and Machines with a field of the wrong type. No verdict rests on the default that it would read as.

use super::cluster_view::ClusterView;
use super::machine::doubt_of_wrong_type;
use super::owner_plan::{OwnerPlan, Surplus};
use crate::load::owners::{DesiredOwner, MachineOwner};

/// Makes all of an owner's Machines unknown if it, or one of its MachineSets, cannot be read.
pub(super) fn check(view: &ClusterView, target: &DesiredOwner, plan: &mut OwnerPlan) {
    let before = target.before.as_ref();
    let mut fault = before.and_then(MachineOwner::wrong_type);
    if fault.is_none() && !target.is_unchanged() {
        fault = target.after.as_ref().and_then(MachineOwner::wrong_type);
    }
    if !view.states.is_from_manifests() && plan.assessments.iter().all(|it| it.machine.is_assumed()) {
        fault = fault.or_else(|| before?.wrong_type_in_status());
    }
    plan.faults.extend(fault.map(|fault| if plan.assessments.is_empty() { fault.into_blind_spot() } else { fault }));

    // One Machine that cannot be ranked leaves open which of them all go.
    let is_order_open = !plan.surplus.chosen.is_empty() && plan.assessments.iter().any(|it| it.machine.fault.is_some());
    if plan.faults.is_empty() && !is_order_open {
        return;
    }
    (plan.hold, plan.surplus, plan.missing) = (None, Surplus::default(), Some(0));
    plan.overruled.clear();
    for assessment in &mut plan.assessments {
        assessment.against.cast_doubt(doubt_of_wrong_type());
    }
}
