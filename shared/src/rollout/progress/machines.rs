//! What one Machine waits for, on its way up or out.

use super::wait;
use crate::report::{Awaited, Wait};
use crate::rollout::machine::{Machine, Truth};
use crate::rollout::{in_place, start_up};

const HOOK_DOMAIN: &str = ".delete.hook.machine.cluster.x-k8s.io";

/// The phases of a deletion in their order: the reason of v1beta2's `Deleting`, and v1beta1's own condition.
const PHASES: [(&str, &str, Phase); 4] = [
    ("WaitingForPreDrainHook", "PreDrainDeleteHookSucceeded", Phase::Hook("pre-drain")),
    ("DrainingNode", "DrainingSucceeded", Phase::Drain),
    ("WaitingForVolumeDetach", "VolumeDetachSucceeded", Phase::Volumes),
    ("WaitingForPreTerminateHook", "PreTerminateDeleteHookSucceeded", Phase::Hook("pre-terminate")),
];

#[derive(Clone, Copy)]
enum Phase {
    Hook(&'static str),
    Drain,
    Volumes,
}

pub(super) fn wait_of(machine: &Machine) -> Option<Wait> {
    let found = if machine.is_deleting() {
        deletion(machine)
    } else if in_place::is_under_way(machine) {
        let release = "the extension's answer that the update is done";
        wait(Awaited::InPlaceUpdate, "an update in place".into(), release.into(), machine.latest_condition("Updating"))
    } else {
        coming_up(machine)?
    };
    Some(Wait { machine: Some(machine.name().into()), ..found })
}

fn coming_up(machine: &Machine) -> Option<Wait> {
    let trouble = start_up::trouble(machine)?;
    // An export without statuses says nothing of its Machines.
    if trouble.condition.is_none() && machine.latest_condition("Ready").is_none() {
        return None;
    }
    let (message, release) = match (trouble.on, trouble.condition) {
        (Awaited::BootstrapData, _) => (
            "bootstrap data".into(),
            "the bootstrap provider, once its configuration and the Secrets in it can be read",
        ),
        (Awaited::Infrastructure, _) => {
            ("a host".into(), "the infrastructure provider, once it has capacity, quota and the image")
        }
        (Awaited::Health, Some((name, _))) => {
            (format!("the condition {name}"), "a repair on the host, or the Machine's deletion or remediation")
        }
        _ => (
            "a Node to join".into(),
            "the kubelet's registration with the host's provider ID; the host's boot log says why it does not come",
        ),
    };
    let found = wait(trouble.on, message, release.into(), trouble.condition.map(|(_, condition)| condition));
    Some(Wait { since: found.since.or(machine.metadata.creation_timestamp), ..found })
}

fn deletion(machine: &Machine) -> Wait {
    let deleting = machine.latest_condition("Deleting").filter(|it| it.status == Truth::True);
    let legacy = |name: &str| machine.status.conditions.get(name).filter(|it| it.status == Truth::False);
    let reached = PHASES.into_iter().find_map(|(reason, name, phase)| match deleting {
        Some(deleting) => (deleting.reason.as_deref() == Some(reason)).then_some((phase, deleting)),
        None => Some((phase, legacy(name)?)),
    });
    let condition = reached.map(|(_, condition)| condition).or(deleting);
    let (on, message, release) = match reached.map(|(phase, _)| phase) {
        Some(Phase::Hook(phase)) => {
            let prefix = format!("{phase}{HOOK_DOMAIN}");
            let keys = machine.metadata.annotations.keys().filter(|key| key.starts_with(&prefix));
            let keys = keys.map(String::as_str).collect::<Vec<_>>().join(", ");
            let release = format!("the hook's owner, when it removes its annotation {keys}");
            (Awaited::DeletionHook, format!("a {phase} hook"), release.trim_end().to_owned())
        }
        Some(Phase::Drain) => (
            Awaited::Drain,
            "a Node to drain".into(),
            "the Pods' eviction, which a PodDisruptionBudget may forbid, or a node drain timeout".into(),
        ),
        Some(Phase::Volumes) => (
            Awaited::VolumeDetach,
            "volumes to detach".into(),
            "the storage driver, or a node volume detach timeout".into(),
        ),
        None => (
            Awaited::Deletion,
            "a deletion to finish".into(),
            "the providers, once they have removed its host, its bootstrap data and its Node".into(),
        ),
    };
    let found = wait(on, message, release, condition);
    Wait { since: found.since.or(machine.metadata.deletion_timestamp), ..found }
}
