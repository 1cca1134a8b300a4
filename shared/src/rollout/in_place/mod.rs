//! In-place updates: an extension may update an outdated Machine rather than let it be replaced.

mod request;
mod setup;

use capi_check_schema::path::FieldPath;

pub(super) use self::request::Sides;
use super::assessment::Comparison;
use super::cluster_view::{ClusterView, place};
use super::machine::Machine;
use super::owner_plan::OwnerPlan;
use crate::base::kinds::{CLUSTER, MACHINE_DEPLOYMENT};
use crate::base::release::Behaviour;
use crate::load::ask::Hook;
use crate::load::extensions::{Fault, Handler, is_rebuilt};
use crate::load::installation::Provider;
use crate::load::owners::DesiredOwner;
use crate::report::codes::rollout::{MAY_UPDATE_IN_PLACE, UPDATED_IN_PLACE};
use crate::report::{Advice, ObjectRef, Reason};

#[derive(Clone, Copy)]
pub(super) enum Owner {
    ControlPlane,
    /// One whose release can ask, and which needs the core provider to carry the update out.
    ProvidersControlPlane,
    Deployment,
}

pub(super) fn is_under_way(machine: &Machine) -> bool {
    machine.annotation("in-place-updates.internal.cluster.x-k8s.io/update-in-progress").is_some()
}

/// Asks the extension that gets a say in a replacement, or else casts doubt on it. `sides` gives what it is shown, if
/// that is known.
pub(super) fn consider(
    view: &ClusterView,
    target: &DesiredOwner,
    owner: Owner,
    comparison: &mut Comparison,
    sides: impl FnOnce() -> Option<Sides>,
) {
    let (states, installation) = (view.states, view.states.installation);
    let (provider, release, hook) = match owner {
        Owner::ControlPlane => (Provider::KubeadmControlPlane, installation.kubeadm, Hook::CanUpdateMachine),
        Owner::ProvidersControlPlane => (Provider::Core, installation.core, Hook::CanUpdateMachine),
        Owner::Deployment => (Provider::Core, installation.core, Hook::CanUpdateMachineSet),
    };
    if comparison.outdated.is_empty()
        || comparison.is_expired
        || !release.has(Behaviour::InPlaceUpdates)
        || setup::gate(installation, provider) == Some(false)
    {
        return;
    }
    let serves = |handler: &Handler| handler.serves(states.after, &view.key.namespace);
    let mut handlers = Handler::all(states.after, hook);
    handlers.retain(|handler| serves(handler) != Some(false));
    let Some(handler) = handlers.first() else { return };

    let answers = &installation.answers;
    let is_reached = answers.is_about_all || comparison.outdated.iter().any(|reason| !reason.preexisting);
    let is_settled = target.doubts.is_empty() && comparison.doubts.is_empty();
    let is_paused = view.pause_of(target.latest()).is_some();
    let unaskable = |why| Err(handler.unaskable(answers, why));
    let answer = if !answers.consults(handler.extension()) || !is_reached || !is_settled || is_paused {
        Err(Fault::Unasked)
    } else if handlers.len() > 1 {
        unaskable("another handles the same hook, and the controller does not roll out while both serve the namespace")
    } else if let Some(why) = setup::fault(view, provider, handler) {
        unaskable(why)
    } else if serves(handler).is_none() {
        unaskable("the input lacks the Namespace, whose labels say whether it is")
    } else if is_rebuilt(states, handler.extension()) && !answers.is_at_url(handler.extension()) {
        unaskable("the change replaces the build that runs; give the address of the new one")
    } else if let Some(sides) = sides() {
        sides.are_reconciled_by(handler, answers, &cluster_of(view))
    } else {
        unaskable("the input does not show what the controller would send")
    };
    match answer {
        Ok(is_covered) => comparison.updater = is_covered.then(|| handler.name.clone()),
        Err(fault) => {
            let message =
                format!("extension {} decides whether it is updated in place or replaced", handler.extension());
            let help = (!answers.consults(handler.extension())).then(|| Advice::CallExtensions.into());
            comparison.cast_doubt(Reason { help, ..Reason::new(&MAY_UPDATE_IN_PLACE, message) });
            comparison.fault_of_updater = Some(fault);
        }
    }
}

fn cluster_of(view: &ClusterView) -> ObjectRef {
    let (namespace, name) = (view.key.namespace.clone(), view.key.name.clone());
    ObjectRef { api_version: format!("{}/v1beta2", CLUSTER.group), kind: CLUSTER.name.into(), namespace, name }
}

/// Lets the Machines stay that an extension has agreed to update, but for one that the rollout replaces all the same.
pub(super) fn settle(view: &ClusterView, target: &DesiredOwner, plan: &mut OwnerPlan) {
    let owner = target.latest();
    let faults = plan.assessments.iter().filter_map(|it| it.against.fault_of_updater.as_ref());
    let mut issues: Vec<_> = faults.filter_map(|fault| fault.issue(FieldPath::of("spec"))).collect();
    issues.dedup();
    plan.findings.extend(issues.into_iter().map(|issue| place(view, &owner.resource, issue)));
    if plan.hold.is_some() || plan.assessments.iter().all(|it| it.against.updater.is_none()) {
        return;
    }

    // A rollout that may take no Machine out of service makes one more first, so its last one is not needed.
    let outdated = plan.assessments.iter().enumerate().filter(|(_, it)| !it.against.outdated.is_empty());
    let last = match owner.kind() {
        _ if plan.limits.unavailable > 0 => None,
        MACHINE_DEPLOYMENT => outdated.map(|(index, _)| index).next_back(),
        _ => {
            outdated.max_by_key(|(_, it)| (!it.machine.is_marked_for_deletion(), it.machine.age_order())).map(|it| it.0)
        }
    };
    let is_scaled_down = !plan.surplus.chosen.is_empty();
    for (index, it) in plan.assessments.iter_mut().enumerate() {
        let is_going = it.machine.is_deleting() || it.remediation().is_some();
        let against = &mut it.against;
        let Some(updater) = against.updater.take().filter(|_| !is_going && !against.outdated.is_empty()) else {
            continue;
        };
        if is_scaled_down {
            let message =
                format!("extension {updater} can update it in place, unless it goes as the owner scales down");
            against.cast_doubt(Reason::new(&MAY_UPDATE_IN_PLACE, message));
        } else if last == Some(index) {
            against.outdated[0].help = Some(format!(
                "extension {updater} can update it in place, but a rollout that surges replaces one Machine, which may be another"
            ));
        } else {
            let preexisting = against.outdated.iter().all(|reason| reason.preexisting);
            let message = format!("extension {updater} updates it in place");
            against.in_place.push(Reason { preexisting, ..Reason::new(&UPDATED_IN_PLACE, message) });
            against.in_place.append(&mut against.outdated);
        }
    }
}
