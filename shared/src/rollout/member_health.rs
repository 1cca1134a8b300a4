//! When a control plane takes one of its Machines for unhealthy.

use jiff::SignedDuration;

use super::cluster_view::ClusterView;
use super::kubeadm_config;
use super::machine::{Machine, Truth};
use super::machine_parts::MachineParts;
use crate::load::owners::{Hold, MachineOwner};

pub(super) const HEALTH_CONDITIONS: [&str; 5] = [
    "APIServerPodHealthy",
    "ControllerManagerPodHealthy",
    "SchedulerPodHealthy",
    "EtcdPodHealthy",
    "EtcdMemberHealthy",
];

/// A Machine without a Node is taken to be on its way for this long.
const PROVISIONING_TIME: SignedDuration = SignedDuration::from_hours(1);

pub(super) fn has_local_etcd(owner: &MachineOwner) -> bool {
    !kubeadm_config::has_external_etcd(owner.written(&owner.configuration))
}

/// Why the Machine fails the test that comes before each scale-up and scale-down.
pub(super) fn fault_of(view: &ClusterView, owner: &MachineOwner, machine: &Machine) -> Option<Hold> {
    let fault = |condition| Hold::Unhealthy { machine: machine.name().into(), condition };
    let conditions = match owner.rules.plane() {
        Some(rules) => rules.waits_for.of_machines?,
        None => &HEALTH_CONDITIONS[..],
    };
    if machine.status.node_ref.is_none() {
        return (has_had_its_time(view, machine) && machine.condition("Ready").is_some()).then(|| fault(None));
    }
    let has_etcd = has_local_etcd(owner);
    let mut needed = conditions.iter().copied().filter(|name| has_etcd || !name.starts_with("Etcd"));
    let failing = needed.find(|name| machine.condition(name).is_some_and(|status| status != Truth::True))?;
    Some(fault(Some(failing)))
}

/// Why a control plane that waits for its newest Machine is sure to be waiting for this one.
pub(super) fn fault_of_newest(view: &ClusterView, owner: &MachineOwner, machine: &Machine) -> Option<Hold> {
    let sign_of_joining = owner.rules.plane()?.waits_for.of_newest?;
    let fault = |condition| Hold::Unhealthy { machine: machine.name().into(), condition };
    if !has_had_its_time(view, machine) {
        return None;
    }
    if machine.awaits_host() {
        return Some(fault(None));
    }
    let releases = view.states.installation.releases_for(owner.kind(), owner.resource.api_version())?;
    let name = sign_of_joining(&MachineParts::read(view, machine).configuration?.value["spec"], releases)?;
    (machine.latest_condition(name)?.status != Truth::True).then(|| fault(Some(name)))
}

fn has_had_its_time(view: &ClusterView, machine: &Machine) -> bool {
    let created = machine.metadata.creation_timestamp;
    created.is_some_and(|created| created.duration_until(view.states.now) > PROVISIONING_TIME)
}
