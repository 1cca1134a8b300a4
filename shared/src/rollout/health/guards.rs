//! What keeps an owner from deleting a Machine that a check has left to it.

use jiff::Timestamp;
use serde::Deserialize;

use super::diagnosis::Call;
use super::moment::{Family, Moment, Subject, in_flight};
use crate::base::kinds::MACHINE_SET;
use crate::base::release::Behaviour;
use crate::load::model::Truth;
use crate::load::owners::planes::PlaneRules;
use crate::load::owners::{Hold, MachineOwner, Matching};
use crate::report::Reason;
use crate::report::codes::health::{HEALTH_UNKNOWN, REMEDIATION_HELD};
use crate::report::codes::rollout::{PREFLIGHT_CHECK_FAILS, PROVIDER_DECIDES};
use crate::rollout::machine::Machine;
use crate::rollout::remediation::{Fate, Remediation};
use crate::rollout::{member_health, preflight};

const REVISION: &str = "machinedeployment.clusters.x-k8s.io/revision";
const REMEDIATION_FOR: &str = "controlplane.cluster.x-k8s.io/remediation-for";

#[derive(Clone)]
enum Guard {
    Stops(Reason),
    MayStop(Reason),
}

/// What a control plane needs of its other Machines before it deletes an unhealthy one.
#[derive(Clone, Copy)]
struct Needs {
    quorum: bool,
    leader: bool,
    components: bool,
}

/// The remediation that a control-plane Machine came from.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LastRemediation {
    timestamp: Timestamp,
    #[serde(default)]
    retry_count: u64,
}

fn stops(message: impl Into<String>) -> Option<Guard> {
    Some(Guard::Stops(Reason::new(&REMEDIATION_HELD, message)))
}

/// What comes of each call. `was_due` tells those that the owners had before the change.
pub(super) fn answer(moment: &Moment, calls: Vec<Call>, was_due: &[bool]) -> Vec<Option<Remediation>> {
    // Nothing deletes a Machine that has no owner.
    let mut answers = vec![None; calls.len()];
    for family in &moment.families {
        let own = family.subjects.clone();
        if calls[own.clone()].iter().all(|call| call.to_owner.is_none()) {
            continue;
        }
        let of_all = of_owner(moment, family, &calls[own.clone()], &was_due[own.clone()]);
        for index in own {
            let Some(call) = calls[index].to_owner.clone() else { continue };
            let of_one = || of_machine(moment, family.owner, &moment.subjects[index], was_due[index]);
            let guard = match &of_all {
                Some(Guard::Stops(_)) => of_all.clone(),
                _ => of_one().or(of_all.clone()),
            };
            answers[index] = match guard {
                Some(Guard::Stops(reason)) if call.fate != Fate::Held => call.stopped(reason),
                Some(Guard::MayStop(reason)) if call.fate != Fate::Held => Some(call.limited(Fate::Possible, reason)),
                _ => Some(call),
            };
        }
    }
    answers.into_iter().zip(calls).map(|(answer, call)| Remediation::graver(answer, call.external)).collect()
}

fn of_owner(moment: &Moment, family: &Family, calls: &[Call], was_due: &[bool]) -> Option<Guard> {
    let (owner, kind) = (family.owner, family.owner.kind().name);
    if moment.is_paused {
        return Some(Guard::Stops(Hold::ClusterPaused.reason()));
    }
    // A MachineDeployment's sets remediate, and heed only their own pause.
    if owner.is_paused && owner.rules.matching != Matching::MachineDeployment {
        return Some(Guard::Stops(Hold::OwnerPaused { kind: kind.into() }.reason()));
    }
    if let Some(refusal) = moment.view.refusal_of(family.target) {
        return Some(Guard::Stops(refusal.reason()));
    }
    match owner.rules.matching {
        Matching::KubeadmControlPlane => of_kubeadm(moment, family, calls, was_due),
        Matching::ControlPlane(rules) => of_providers_plane(moment, family, rules, calls, was_due),
        Matching::MachineDeployment | Matching::MachineSet => of_workers(moment, family),
        Matching::Provider => left_to_provider(kind),
    }
}

fn left_to_provider(kind: &str) -> Option<Guard> {
    let message = format!("the provider of the {kind} decides whether an unhealthy Machine is replaced");
    Some(Guard::MayStop(Reason::new(&PROVIDER_DECIDES, message)))
}

fn of_workers(moment: &Moment, family: &Family) -> Option<Guard> {
    let (view, owner) = (moment.view, family.owner);
    if in_flight(owner) == 0 {
        return stops("the MachineDeployment's maxInFlight is 0");
    }
    if moment.is_after {
        let sets = view.controlled_by(owner.kind().name, owner.name()).filter(|it| it.is(MACHINE_SET));
        let largest = sets.map(|set| MachineOwner::new(view.states.read(set))).max_by_key(|set| set.replicas.value);
        let checked = preflight::whose_skips_count(family.target, largest.as_ref());
        let hold = preflight::failed_check(view, checked)?;
        return Some(preflight::doubt(view, checked).map_or(Guard::Stops(hold.reason()), Guard::MayStop));
    }
    let reason = Reason::new(&PREFLIGHT_CHECK_FAILS, "a preflight check fails");
    preflight::failed_before(view, owner).then_some(Guard::Stops(reason))
}

fn of_machine(moment: &Moment, owner: &MachineOwner, subject: &Subject, was_due: bool) -> Option<Guard> {
    match owner.rules.matching {
        Matching::MachineDeployment if subject.set.is_some_and(|set| set.is_paused) => {
            Some(Guard::Stops(Hold::OwnerPaused { kind: MACHINE_SET.name.into() }.reason()))
        }
        Matching::MachineDeployment if is_in_old_set(moment, owner, subject) => {
            stops("a MachineDeployment remediates only the Machines of its current MachineSet")
        }
        // The wait ends by itself, so a gate must count a remediation that the change calls for.
        Matching::KubeadmControlPlane | Matching::ControlPlane(_) if was_due => {
            let until = next_retry(owner, subject.machine).filter(|until| *until > moment.view.states.now)?;
            stops(format!("it comes from a remediation itself, and the control plane does not retry before {until}"))
        }
        _ => None,
    }
}

/// A paused MachineDeployment makes no new set, so the one that it has stays current.
pub(super) fn is_in_old_set(moment: &Moment, owner: &MachineOwner, subject: &Subject) -> bool {
    let release = moment.view.states.installation.core;
    let is_old = if owner.is_paused {
        let revisions =
            subject.set.and_then(|set| set.resource.annotation(REVISION)).zip(owner.resource.annotation(REVISION));
        revisions.is_some_and(|(own, current)| own != current)
    } else {
        subject.is_outdated && !owner.is_rollout_paused
    };
    is_old && release.has(Behaviour::OnlyCurrentSetRemediates)
}

fn next_retry(owner: &MachineOwner, machine: &Machine) -> Option<Timestamp> {
    let last: LastRemediation = serde_json::from_str(machine.annotation(REMEDIATION_FOR)?).ok()?;
    let retries = &owner.retries;
    let is_exhausted = retries.max.is_some_and(|max| last.retry_count >= max);
    let wait = if is_exhausted { retries.min_healthy_period } else { retries.period.min(retries.min_healthy_period) };
    last.timestamp.checked_add(wait).ok()
}

fn of_kubeadm(moment: &Moment, family: &Family, calls: &[Call], was_due: &[bool]) -> Option<Guard> {
    let (view, owner) = (moment.view, family.owner);
    let release = view.states.installation.kubeadm;
    let is_behind = family.target.waiting.is_some() && view.cluster_spec.topology_version != owner.version();
    if moment.is_after && is_behind && release.has(Behaviour::RemediationWaitsForTopology) {
        return stops("the control plane waits for the version of its topology");
    }
    let has_etcd = member_health::has_local_etcd(owner);
    let needs = Needs {
        quorum: has_etcd,
        leader: has_etcd && release.has(Behaviour::RemediationNeedsHealthyLeader),
        components: release.has(Behaviour::RemediationNeedsHealthyComponents),
    };
    of_control_plane(moment, family, calls, was_due, needs)
}

fn of_providers_plane(
    moment: &Moment,
    family: &Family,
    rules: &PlaneRules,
    calls: &[Call],
    was_due: &[bool],
) -> Option<Guard> {
    let (owner, kind) = (family.owner, family.owner.kind());
    let releases = moment.view.states.installation.releases_for(kind, owner.resource.api_version());
    let Some(releases) = releases.filter(|it| it.doubt().is_none()) else { return left_to_provider(kind.name) };
    let Some(remediates) = rules.remediates.filter(|it| it.since.and_then(|it| releases.have(it)) != Some(false))
    else {
        return stops(format!("the {} provider does not replace an unhealthy Machine", releases.title()));
    };
    let mut members = moment.subjects[family.subjects.clone()].iter().map(|subject| subject.machine).zip(calls);
    let is_nodeless = |(machine, call): (&Machine, &Call)| call.to_owner.is_none() && !machine.has_node();
    // Only the Machines show whether K3s has etcd.
    let has_etcd = (remediates.guards_etcd)(owner)
        && members.clone().any(|(machine, _)| machine.condition("EtcdMemberHealthy").is_some());
    let needs = Needs { quorum: has_etcd, leader: has_etcd, components: false };
    let guard = of_control_plane(moment, family, calls, was_due, needs);
    if guard.is_none() && rules.waits_for.of_machines.is_none() && members.any(is_nodeless) {
        return may_stop(
            "the control plane does not remediate while a healthy Machine has no Node, and one may never get any",
        );
    }
    guard
}

fn of_control_plane(moment: &Moment, family: &Family, calls: &[Call], was_due: &[bool], needs: Needs) -> Option<Guard> {
    let (view, owner) = (moment.view, family.owner);
    if !moment.readiness.is_initialized {
        return None;
    }
    let subjects = moment.subjects[family.subjects.clone()].iter().map(|subject| subject.machine);
    let members: Vec<_> = subjects.zip(calls).filter(|(machine, _)| !machine.is_deleting()).collect();
    let fault_of = |machine| member_health::fault_of(view, owner, machine);
    if let [(only, _)] = members[..] {
        let can_grow = owner.replicas.value > 1 && fault_of(only).is_none();
        return if can_grow { None } else { stops("a control plane does not remediate its only Machine") };
    }
    let is_stuck = |(machine, call): &&(&Machine, &Call)| {
        call.to_owner.is_none() && !machine.has_node() && member_health::fault_of(view, owner, machine).is_some()
    };
    if let Some((machine, _)) = members.iter().find(is_stuck) {
        return stops(format!("the control plane waits for Machine {} to get a Node", machine.name()));
    }

    let is_unhealthy = |(_, call): &(&Machine, &Call)| call.fate().is_some_and(|fate| fate != Fate::Possible);
    if needs.leader && members.iter().all(is_unhealthy) {
        let message = "the control plane remediates only while one Machine passes its check, to lead etcd";
        // Machines are marked one after the other, and the control plane may act in between.
        return if was_due.contains(&false) { may_stop(message) } else { stops(message) };
    }
    let machines: Vec<_> = members.iter().map(|(machine, _)| *machine).collect();
    let candidates = members.iter().filter(|(_, call)| call.to_owner.is_some());
    let spared: Vec<_> = candidates.map(|(it, _)| can_spare(&machines, it, needs.quorum, needs.components)).collect();
    let message = "the control plane remediates only while the other Machines keep it and etcd's quorum up";
    match (spared.contains(&true), spared.contains(&false)) {
        (_, false) => None,
        (true, true) => may_stop(message),
        (false, true) => stops(message),
    }
}

fn may_stop(message: &str) -> Option<Guard> {
    Some(Guard::MayStop(Reason::new(&HEALTH_UNKNOWN, message)))
}

/// Whether the control plane works without one of its Machines.
fn can_spare(all: &[&Machine], spared: &Machine, has_etcd: bool, needs_components: bool) -> bool {
    capi_check_go::budget::step();
    let is_up = |machine: &Machine, name: &str| machine.condition(name).is_none_or(|status| status == Truth::True);
    let others = || all.iter().filter(|it| it.name() != spared.name() && it.has_node());
    let pods = member_health::HEALTH_CONDITIONS.into_iter().filter(|name| name.ends_with("PodHealthy"));
    let pods: Vec<_> = pods.filter(|name| has_etcd || !name.starts_with("Etcd")).collect();
    if needs_components && !others().any(|it| pods.iter().all(|pod| is_up(it, pod))) {
        return false;
    }
    let is_member = has_etcd && (spared.has_node() || !needs_components);
    !is_member || others().filter(|it| is_up(it, "EtcdMemberHealthy")).count() > others().count() / 2
}
