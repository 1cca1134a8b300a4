//! Which Machines an owner deletes first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::assessment::Assessment;
use super::cluster_view::ClusterView;
use super::in_place;
use super::machine::{Machine, Truth};
use super::member_health::HEALTH_CONDITIONS;
use super::owner_plan::Surplus;
use super::remediation::Fate;
use crate::base::release::{Behaviour, Release};
use crate::load::model::control_plane_domains;
use crate::load::owners::planes::ScaleDownOrder;
use crate::load::owners::{DeletionOrder, MachineOwner};

/// Far more outcomes than a control plane's ties can have. Past it every Machine is at risk.
const MAX_OUTCOMES: usize = 4096;

/// The priority of an unhealthy Machine, which that of a healthy one nears as it ages.
const UNHEALTHY_PRIORITY: f64 = 50.0;
const SECONDS_IN_TEN_DAYS: f64 = 864_000.0;

/// Sorts the Machines of one MachineSet, the first to go first.
pub(super) fn sort_workers(view: &ClusterView, machines: &mut [Machine], order: DeletionOrder) {
    let (release, now) = (view.states.installation.core, view.states.now);
    // The bits of floats that are not negative sort as the floats do.
    machines.sort_by_cached_key(|it| (Reverse(priority(it, order, release, now).to_bits()), it.name().to_owned()));
}

/// In floating point, as the controller has it: from about 375 days on, ages tie with each other and with ill health.
fn priority(machine: &Machine, order: DeletionOrder, release: Release, now: Timestamp) -> f64 {
    let ranks_alike =
        matches!(order, DeletionOrder::Random) && release.has(Behaviour::RandomOrderIgnoresAnnotationRank);
    let age = machine.metadata.creation_timestamp.map_or(0.0, |made| made.duration_until(now).as_secs_f64().max(0.0));
    let by_age = UNHEALTHY_PRIORITY * (1.0 - (-age / SECONDS_IN_TEN_DAYS).exp());
    match order {
        _ if machine.is_deleting() => 100.0,
        _ if machine.is_marked_for_deletion() && !ranks_alike => 80.0,
        _ if release.has(Behaviour::InPlaceUpdates) && in_place::is_under_way(machine) => 75.0,
        _ if machine.is_marked_for_deletion() || is_unhealthy(machine, release) => UNHEALTHY_PRIORITY,
        DeletionOrder::Oldest => by_age,
        DeletionOrder::Newest => UNHEALTHY_PRIORITY - by_age,
        DeletionOrder::Random => 20.0,
    }
}

fn is_unhealthy(worker: &Machine, release: Release) -> bool {
    let has_bad_condition = if release.has(Behaviour::OrderHeedsHealthCheck) {
        ["NodeHealthy", "HealthCheckSucceeded"].iter().any(|name| worker.condition(name) == Some(Truth::False))
    } else {
        worker.condition("NodeHealthy").is_some_and(|status| status != Truth::True)
    };
    worker.status.node_ref.is_none() || worker.has_failed(release) || has_bad_condition
}

/// What a control plane picks its next Machine by.
pub(super) struct Ranking {
    order: ScaleDownOrder,
    /// Empty when they do not count.
    domains: Vec<String>,
    /// Whether it knows which Machines are outdated.
    sees_outdated: bool,
    release: Release,
}

impl Ranking {
    /// The failure domains are read only if it `may_delete` a Machine now.
    pub fn new(view: &ClusterView, owner: &MachineOwner, may_delete: bool) -> Self {
        let order = order_of(owner);
        let has_domains = matches!(order, ScaleDownOrder::FullestDomain | ScaleDownOrder::UnreadyInFullestDomain);
        let cluster = view.cluster.filter(|_| may_delete && has_domains);
        Self {
            order,
            domains: cluster.map(|it| control_plane_domains(it)).unwrap_or_default(),
            sees_outdated: !owner.rolls_on_delete,
            release: view.states.installation.kubeadm,
        }
    }
}

fn order_of(plane: &MachineOwner) -> ScaleDownOrder {
    plane.rules.plane().map_or(ScaleDownOrder::FullestDomain, |rules| rules.order)
}

/// Whether the control plane prefers a Machine that is annotated for deletion.
pub(super) fn heeds_annotation(plane: &MachineOwner) -> bool {
    order_of(plane) != ScaleDownOrder::Oldest
}

/// The Machines that a control plane deletes to get down to `replicas`, over every way that its ties can fall.
pub(super) fn of_control_plane(all: &[Assessment], replicas: usize, ranking: &Ranking) -> Surplus {
    let mut outcomes = BTreeSet::from([BTreeSet::new()]);
    for _ in replicas..all.len() {
        let next = |gone: &BTreeSet<usize>| {
            let left: Vec<_> = all.iter().enumerate().filter(|(index, _)| !gone.contains(index)).collect();
            let with = |index| gone.iter().copied().chain([index]).collect::<BTreeSet<_>>();
            next_to_go(&left, ranking).into_iter().map(with).collect::<Vec<_>>()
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
pub(super) fn next_to_go(left: &[(usize, &Assessment)], ranking: &Ranking) -> Vec<usize> {
    let Ranking { order, domains, sees_outdated, release } = ranking;
    let tier = |it: &Assessment| {
        let is_outdated = *sees_outdated && !it.against.outdated.is_empty();
        let is_marked = *order != ScaleDownOrder::Oldest && it.machine.is_marked_for_deletion();
        let is_unready =
            *order == ScaleDownOrder::UnreadyInFullestDomain && it.machine.condition("Ready") != Some(Truth::True);
        let is_unhealthy = HEALTH_CONDITIONS.iter().any(|name| it.machine.condition(name) == Some(Truth::False));
        let is_remediated = it.remediation() == Some(Fate::Certain);
        Reverse((
            it.machine.is_deleting(),
            is_remediated,
            is_marked,
            is_outdated,
            !is_marked && is_outdated && is_unhealthy,
            !is_marked && !is_outdated && is_unready,
        ))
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
