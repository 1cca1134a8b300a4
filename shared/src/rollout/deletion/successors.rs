//! Deletions after which an owner can make no Machine again.

use capi_check_schema::path::FieldPath;

use crate::base::kinds::{MACHINE, MACHINE_DEPLOYMENT, MACHINE_SET};
use crate::load::field_error::FieldError;
use crate::load::owners::DesiredOwner;
use crate::report::codes::deletion::DELETED_IN_USE;
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::going::{Going, why_machine_goes};
use crate::rollout::member_health;
use crate::rollout::owner_plan::OwnerPlan;

/// More is lost than the Machines that are counted, so the warning passes no replacement gate.
pub(in crate::rollout) fn no_successors(
    view: &ClusterView,
    target: &DesiredOwner,
    plan: &OwnerPlan,
) -> Option<FieldError> {
    if !view.states.after.has_lost_anything() || Going::of_cluster(view).is_some() {
        return None;
    }
    let message = lost_crd(view, target, plan).or_else(|| lost_control_plane(view, target, plan))?;
    Some(FieldError {
        is_blind_spot: true,
        ..FieldError::new(&DELETED_IN_USE, FieldPath::of("metadata.name"), message)
    })
}

fn lost_crd(view: &ClusterView, target: &DesiredOwner, plan: &OwnerPlan) -> Option<String> {
    let own = target.latest().kind();
    let needed = [
        own.owns_workers().then_some(own),
        (own == MACHINE_DEPLOYMENT).then_some(MACHINE_SET),
        (!plan.has_no_machines).then_some(MACHINE),
    ];
    let lost = needed.into_iter().flatten().find(|kind| view.states.after.has_lost_kind(*kind))?;
    Some(format!(
        "the CRD of {} is deleted, so {} {} loses its Machines and can make no more",
        lost.name,
        own.name,
        target.latest().name()
    ))
}

/// A new Machine joins the others, and etcd's data is on them alone.
fn lost_control_plane(view: &ClusterView, target: &DesiredOwner, plan: &OwnerPlan) -> Option<String> {
    let owner = target.after.as_ref().filter(|owner| owner.rules.is_plane_with_machines())?;
    let machines = plan.assessments.iter().map(|it| it.machine.name());
    let reasons: Option<Vec<_>> =
        machines.map(|name| why_machine_goes(view.states, view.key, owner.kind().name, name)).collect();
    if reasons?.iter().all(|reason| reason.preexisting) {
        return None;
    }
    let etcd = if member_health::has_local_etcd(owner) { ", and etcd's data goes with it" } else { "" };
    Some(format!("its last Machine is deleted, so a successor has no control plane to join{etcd}"))
}
