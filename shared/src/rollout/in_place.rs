//! In-place updates: an extension may update an outdated Machine rather than let it be replaced.

use serde_json::Value;

use super::assessment::Comparison;
use super::cluster_view::ClusterView;
use super::machine::Machine;
use crate::base::json::Json;
use crate::base::kinds;
use crate::base::release::Behaviour;
use crate::load::installation::Provider;
use crate::report::Reason;
use crate::report::codes::rollout::MAY_UPDATE_IN_PLACE;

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

/// Casts doubt on a replacement that an extension gets a say in. `can_stay` is false when the owner never asks.
pub(super) fn consider(view: &ClusterView, owner: Owner, can_stay: bool, comparison: &mut Comparison) {
    let installation = view.states.installation;
    let (provider, release, hook) = match owner {
        Owner::ControlPlane => (Provider::KubeadmControlPlane, installation.kubeadm, "CanUpdateMachine"),
        Owner::ProvidersControlPlane => (Provider::Core, installation.core, "CanUpdateMachine"),
        Owner::Deployment => (Provider::Core, installation.core, "CanUpdateMachineSet"),
    };
    if comparison.outdated.is_empty()
        || comparison.is_expired
        || !can_stay
        || !release.has(Behaviour::InPlaceUpdates)
        || installation.gate(provider, "InPlaceUpdates") == Some(false)
    {
        return;
    }
    let handles = |handler: &Value| handler.str_at("requestHook.hook") == hook;
    let mut extensions = view.states.after.of_kind(kinds::EXTENSION_CONFIG).iter();
    if let Some(extension) = extensions.find(|it| it.value().items_at("status.handlers").iter().any(handles)) {
        let message = format!("extension {} decides whether it is updated in place or replaced", extension.name());
        comparison.cast_doubt(Reason::new(&MAY_UPDATE_IN_PLACE, message));
    }
}
