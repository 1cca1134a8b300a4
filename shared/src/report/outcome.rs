//! What a report says of each Cluster, gathered from its lists.

use std::collections::{BTreeMap, HashSet};

use super::{Action, HostedEffect, Machine, Owner, Report, Update};

/// What happens to one Cluster.
#[derive(Debug, Default)]
pub struct Outcome<'a> {
    /// The Cluster's namespace.
    pub namespace: &'a str,
    /// Its name.
    pub name: &'a str,
    /// True when it is deleted.
    pub is_deleted: bool,
    /// The control plane comes first, as it does in a rollout.
    pub pools: Vec<Pool<'a>>,
    /// Those of the objects that its topology generates.
    pub updates: Vec<&'a Update>,
}

/// An owner and its Machines.
#[derive(Debug)]
pub struct Pool<'a> {
    /// The owner's `kind`.
    pub kind: &'a str,
    /// Its name.
    pub name: &'a str,
    /// Absent when only its Machines name it.
    pub owner: Option<&'a Owner>,
    /// In the order of the report.
    pub machines: Vec<&'a Machine>,
}

impl Report {
    /// The Clusters to which anything happens, by namespace and name.
    pub fn affected(&self) -> BTreeMap<(&str, &str), Outcome<'_>> {
        let mut pools = BTreeMap::new();
        for owner in &self.owners {
            let pool = Pool { kind: &owner.kind, name: &owner.name, owner: Some(owner), machines: Vec::new() };
            pools.insert(((&*owner.namespace, &*owner.cluster), pool.kind, pool.name), pool);
        }
        for run in self.machines.chunk_by(|a, b| a.is_beside(b) && a.owner == b.owner) {
            let Machine { namespace, cluster, owner, .. } = &run[0];
            let new = Pool { kind: &owner.kind, name: &owner.name, owner: None, machines: Vec::new() };
            pools
                .entry(((namespace.as_str(), cluster.as_str()), new.kind, new.name))
                .or_insert(new)
                .machines
                .extend(run);
        }

        let mut outcomes: BTreeMap<(&str, &str), Outcome> = BTreeMap::new();
        for ((cluster, ..), pool) in pools {
            outcomes.entry(cluster).or_default().pools.push(pool);
        }
        for cluster in self.clusters.iter().filter(|cluster| cluster.deleted) {
            outcomes.entry((&cluster.namespace, &cluster.name)).or_default().is_deleted = true;
        }
        for update in &self.updates {
            if let Some(cluster) = &update.cluster {
                outcomes.entry((&update.object.namespace, cluster)).or_default().updates.push(update);
            }
        }
        outcomes.retain(|_, it| it.is_deleted || !it.updates.is_empty() || it.pools.iter().any(Pool::is_affected));
        for (cluster, outcome) in &mut outcomes {
            (outcome.namespace, outcome.name) = *cluster;
            outcome.pools.sort_by_key(|pool| (!pool.owner.is_some_and(Owner::is_control_plane), pool.role()));
        }
        outcomes
    }
}

impl<'a> Outcome<'a> {
    /// The updates that are not already told as the reason why an owner's Machines come or go.
    pub fn other_updates(&self) -> Vec<&'a Update> {
        let told: HashSet<_> = self.pools.iter().filter(|pool| pool.is_affected()).filter_map(Pool::role).collect();
        // The owner itself and its templates. Its health check has no bearing on a rollout.
        let parts = ["", "/bootstrap", "/infrastructure", "MachineTemplate"];
        let is_told = |role: &str| parts.iter().filter_map(|it| role.strip_suffix(it)).any(|it| told.contains(it));
        self.updates.iter().copied().filter(|update| !update.role.as_deref().is_some_and(is_told)).collect()
    }

    /// How grave it is in so many Clusters: a deletion most, then the Machines that may go, then those that are held.
    pub fn gravity(&self, clusters: usize) -> (bool, [usize; 3]) {
        let machines = || self.pools.iter().flat_map(|pool| &pool.machines);
        let total = |actions: &[Action]| clusters * machines().filter(|it| actions.contains(&it.action)).count();
        let lost = total(&[Action::Replace, Action::Delete, Action::Unknown]);
        (self.is_deleted, [lost, total(&[Action::Held]), clusters])
    }
}

impl<'a> Pool<'a> {
    /// The owner's place in its topology.
    pub fn role(&self) -> Option<&'a str> {
        self.owner?.role.as_deref()
    }

    /// True unless it and its Machines simply stay.
    pub fn is_affected(&self) -> bool {
        let moves = |owner: &Owner| {
            let effect = owner.hosted.as_ref().map_or(HostedEffect::Nothing, |hosted| hosted.effect);
            !matches!(effect, HostedEffect::Nothing | HostedEffect::Update)
                || owner.create > 0
                || owner.progress.is_some()
        };
        self.owner.is_some_and(moves) || self.machines.iter().any(|machine| machine.is_touched())
    }
}

impl Machine {
    /// True unless it stays as it is.
    pub fn is_touched(&self) -> bool {
        self.action != Action::Keep || self.update_in_place
    }

    /// True for two of one Cluster.
    pub(super) fn is_beside(&self, other: &Self) -> bool {
        self.cluster == other.cluster && self.namespace == other.namespace
    }
}
