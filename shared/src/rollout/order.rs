//! Which Machines an owner deletes first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::assessment::Assessment;
use super::control_plane::HEALTH_CONDITIONS;
use super::in_place;
use super::machine::{Machine, Truth};
use super::verdict::Surplus;
use crate::base::release::{Behaviour, Release};
use crate::load::owners::DeletionOrder;

/// Far more outcomes than a control plane's ties can have. Past it every Machine is at risk.
const MAX_OUTCOMES: usize = 4096;

/// Sorts the Machines of one MachineSet, the first to go first.
pub(super) fn sort_workers(machines: &mut [Machine], order: DeletionOrder, release: Release) {
    machines.sort_by_cached_key(|machine| {
        let is_unhealthy = machine.status.node_ref.is_none()
            || (machine.status.failure_reason.is_some() && !release.has(Behaviour::StoresV1Beta2))
            || ["NodeHealthy", "HealthCheckSucceeded"].iter().any(|it| machine.condition(it) == Some(Truth::False));
        let ranks_alike =
            matches!(order, DeletionOrder::Random) && release.has(Behaviour::RandomOrderIgnoresAnnotationRank);
        let urgency = match () {
            () if machine.is_deleting() => 0,
            () if machine.is_marked_for_deletion() && !ranks_alike => 1,
            () if release.has(Behaviour::InPlaceUpdates) && in_place::is_under_way(machine) => 2,
            () if machine.is_marked_for_deletion() || is_unhealthy => 3,
            () => 4,
        };
        let made = machine.metadata.creation_timestamp.filter(|_| urgency == 4).map_or(0, |time| time.as_second());
        let by_age = match order {
            DeletionOrder::Oldest => made,
            DeletionOrder::Newest => -made,
            DeletionOrder::Random => 0,
        };
        (urgency, by_age, machine.name().to_owned())
    });
}

/// The Machines that a control plane deletes to get down to `replicas`, over every way that its ties can fall.
pub(super) fn of_control_plane(all: &[Assessment], replicas: usize, domains: &[String], release: Release) -> Surplus {
    let mut outcomes = BTreeSet::from([BTreeSet::new()]);
    for _ in replicas..all.len() {
        let next = |gone: &BTreeSet<usize>| {
            let left: Vec<_> = all.iter().enumerate().filter(|(index, _)| !gone.contains(index)).collect();
            let with = |index| gone.iter().copied().chain([index]).collect::<BTreeSet<_>>();
            next_to_go(&left, domains, release).into_iter().map(with).collect::<Vec<_>>()
        };
        outcomes = outcomes.iter().flat_map(next).collect();
        if outcomes.len() > MAX_OUTCOMES {
            return Surplus { chosen: (replicas..all.len()).collect(), by_chance: (0..all.len()).collect() };
        }
    }
    let is_certain = |index: &usize| outcomes.iter().all(|gone| gone.contains(index));
    let by_chance = outcomes.iter().flatten().copied().filter(|index| !is_certain(index)).collect();
    Surplus { chosen: outcomes.pop_first().unwrap_or_default(), by_chance }
}

/// One Machine for each failure domain that ties.
fn next_to_go(left: &[(usize, &Assessment)], domains: &[String], release: Release) -> Vec<usize> {
    let tier = |it: &Assessment| {
        let is_outdated = !it.against.outdated.is_empty();
        let is_marked = it.machine.is_marked_for_deletion();
        let is_unhealthy = HEALTH_CONDITIONS.iter().any(|name| it.machine.condition(name) == Some(Truth::False));
        Reverse((it.machine.is_deleting(), is_marked, is_outdated, !is_marked && is_outdated && is_unhealthy))
    };
    let first_tier = left.iter().map(|(_, it)| tier(it)).min();
    let mut candidates: Vec<_> = left.iter().filter(|(_, it)| Some(tier(it)) == first_tier).collect();
    candidates.sort_by_key(|(_, it)| it.machine.age_order());
    if let Some((index, _)) = candidates.iter().find(|(_, it)| !domains.contains(&it.machine.spec.failure_domain)) {
        return vec![*index];
    }

    let mut by_domain: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, it) in candidates {
        by_domain.entry(&it.machine.spec.failure_domain).or_default().push(*index);
    }
    let weight = |domain: &str, candidates: &[usize]| {
        let machines = left.iter().filter(|(_, it)| it.machine.spec.failure_domain == domain).count();
        (if release.has(Behaviour::DomainByCandidates) { candidates.len() } else { 0 }, machines)
    };
    let heaviest = by_domain.iter().map(|(domain, candidates)| weight(domain, candidates)).max();
    let tied = by_domain.iter().filter(|(domain, candidates)| Some(weight(domain, candidates)) == heaviest);
    tied.map(|(_, candidates)| candidates[0]).collect()
}
