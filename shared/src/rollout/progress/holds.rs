//! What ends each hold, and since when the controllers report it.

use std::sync::Arc;

use super::wait;
use crate::base::labels::{DEFER_UPGRADE, HOLD_UPGRADE, PAUSED, TEMPLATE_HASH};
use crate::load::manifest::Object;
use crate::load::model::{Condition, Conditions, Truth};
use crate::load::owners::{DesiredOwner, Hold};
use crate::report::{Awaited, Wait};
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::owner_plan::OwnerPlan;

/// The conditions in which an owner says why it makes no Machine, in v1beta2 and in v1beta1.
const NOT_CREATING: [(&str, Truth); 2] = [("ScalingUp", Truth::True), ("MachinesCreated", Truth::False)];

pub(super) fn wait_of(view: &ClusterView, target: &DesiredOwner, hold: &Hold) -> Wait {
    let owner = stored(target);
    let condition = match hold {
        Hold::ClusterPaused => condition_of(view.cluster, &[("Paused", Truth::True)]),
        Hold::OwnerPaused { .. } => condition_of(owner, &[("Paused", Truth::True)]),
        _ if target.waiting.is_some() || target.held_deletion.is_some() => {
            condition_of(view.cluster, &[("TopologyReconciled", Truth::False)])
        }
        _ => condition_of(owner, &[("RollingOut", Truth::True), ("MachinesSpecUpToDate", Truth::False)])
            .or_else(|| condition_of(owner, &NOT_CREATING)),
    };
    let (on, what) = match hold {
        Hold::NoNewMachine(_) => (Awaited::Repair, "a repair"),
        _ => (Awaited::Hold, "the end of a hold"),
    };
    // The hold's own words say more than the condition's.
    Wait { reported: None, ..wait(on, format!("{what}, as {hold}"), release_of(hold), condition.as_ref()) }
}

/// For an owner that nothing holds, and that lacks Machines or says why it makes none.
pub(super) fn controller(target: &DesiredOwner, plan: &OwnerPlan, lacking: usize) -> Option<Wait> {
    let sets = plan.sets.iter().filter_map(|set| set.owner.resource.object.as_ref());
    let condition = sets.chain(stored(target)).find_map(|it| condition_of(Some(it), &NOT_CREATING));
    let release = "the controller's next reconcile; if that makes none, its log says why";
    (lacking > 0 || condition.is_some())
        .then(|| wait(Awaited::Creation, "a Machine to be made".into(), release.into(), condition.as_ref()))
}

fn stored(target: &DesiredOwner) -> Option<&Arc<Object>> {
    target.before.as_ref()?.resource.object.as_ref()
}

/// The first of `wanted` that the object has with that status.
fn condition_of(object: Option<&Arc<Object>>, wanted: &[(&str, Truth)]) -> Option<Condition> {
    let status = object?.status();
    let lists = [Conditions::of(&status["v1beta2"]), Conditions::of(&status)];
    let mut found = wanted.iter().flat_map(|(name, truth)| {
        lists.iter().filter_map(move |list| list.get(name).filter(|condition| condition.status == *truth))
    });
    found.next().cloned()
}

fn release_of(hold: &Hold) -> String {
    match hold {
        Hold::ClusterPaused => format!("unsetting the Cluster's spec.paused, or its annotation {PAUSED}"),
        Hold::ClassPaused { class } => format!("removing the annotation {PAUSED} from ClusterClass {class}"),
        Hold::OwnerPaused { kind } => format!("removing that annotation from the {kind}"),
        Hold::RolloutPaused => "unsetting the MachineDeployment's spec.paused".into(),
        Hold::OnDelete => "deleting each outdated Machine, or the strategy RollingUpdate".into(),
        Hold::TemplateDeleted { template, .. } | Hold::OldTemplateDeleted { template } => {
            format!("restoring {template}")
        }
        Hold::Preflight { control_plane, .. } => {
            format!("the control plane and this owner both running {control_plane}, or another version that they share")
        }
        Hold::Unhealthy { machine, .. } => format!("repairing or deleting Machine {machine}"),
        Hold::ControlPlaneUnhealthy { condition } => format!("its condition {condition} turning true"),
        Hold::Stalled { .. } => "another strategy".into(),
        Hold::Stranger { machine } | Hold::AdoptionRefused { machine } => {
            format!("deleting Machine {machine}, or removing its control-plane label")
        }
        Hold::SetWithoutHash { set } => format!("deleting MachineSet {set}, or giving it the label {TEMPLATE_HASH}"),
        Hold::Deferred => format!("removing the annotation {DEFER_UPGRADE} in the topology"),
        Hold::HeldBy { worker } => format!("removing the annotation {HOLD_UPGRADE} from {worker} in the topology"),
        Hold::Hook { annotation } => format!("removing the annotation {annotation} from the Cluster"),
        Hold::BehindUpgrade { group, .. } => format!("the end of the upgrade of {group}"),
        Hold::NoNewMachine(reason) => format!("a change: {}", reason.help.as_deref().unwrap_or(&reason.message)),
        _ => "a change that removes that cause".into(),
    }
}
