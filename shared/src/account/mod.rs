//! Accounts for every change: a Machine is kept only if all that can reach it was understood.
//!
//! [`claims`] says of each addition, edit and removal whether a rule reads it or it is harmless. What is left open
//! makes the Machines within its [`reach`] unknown.

mod claim;
mod claims;
mod doubt;
mod edit;
mod keys;
mod provider;
mod reach;
mod remarks;
mod tabled;
#[cfg(test)]
mod tests;
mod unstored;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use unstored::unstored_edit;

use crate::base::kinds::{CLUSTER, MACHINE_POOL};
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::model::ClusterSpec;
use crate::load::owners::{ClusterKey, Hold};
use crate::load::state::State;
use crate::report::{Action, Finding, Owner, Reason};
use crate::rollout::Outcome;
use crate::topology::EditsInPlace;
use claims::Tally;
use doubt::Doubt;
use edit::Edit;
use reach::{Extent, Target};
use remarks::Remarks;
use tabled::Tables;

/// One is enough for the verdict, and a fleet's report must not grow with edits times Machines.
const MOST_DOUBTS: usize = 3;

type Doubts = HashMap<Target, Vec<Arc<Doubt>>>;

/// What the rules leave open of one apply.
pub(crate) struct Ledger<'a> {
    states: BeforeAfter<'a>,
    doubts: Doubts,
    remarks: Remarks<'a>,
    tables: Tables<'a>,
}

impl<'a> Ledger<'a> {
    pub fn new(states: BeforeAfter<'a>) -> Self {
        let tables = Tables::new(states);
        let tallied = |object| (object, Tally::of(&Edit::of_stored(states, object), &tables));
        let tallies: Vec<_> = edit::changed_objects(states).into_par_iter().map(tallied).collect();
        let open = tallies.iter().filter(|(_, tally)| tally.doubt.is_some()).map(|(object, _)| *object);
        let graph = reach::Graph::new(states, open.collect());

        let mut ledger = Self { states, doubts: Doubts::new(), remarks: Remarks::default(), tables };
        for (object, mut tally) in tallies {
            if let Some(doubt) = tally.doubt.take() {
                let targets = graph.targets(object, &doubt.extents);
                if targets.is_empty() {
                    tally.found_out_of_reach(&doubt, ledger.tables.is_add_on(object));
                }
                add(&mut ledger.doubts, targets, doubt);
            }
            ledger.remarks.add(object, tally);
        }
        ledger
    }

    /// Adds objects that the change may edit in ways which the input does not show, each with the reason.
    pub fn with_unseen_edits(mut self, objects: &'a [(Arc<Object>, Reason)]) -> Self {
        let graph = reach::Graph::new(self.states, objects.iter().map(|(object, _)| object).collect());
        for (object, reason) in objects {
            let doubt = Doubt::for_reason(reason.clone());
            add(&mut self.doubts, graph.targets(object, &doubt.extents), doubt);
        }
        self
    }

    /// What there is to say of the edits that reach no Machine, beyond the findings that `others` have.
    pub fn findings(&self, others: &[Finding]) -> Vec<Finding> {
        self.remarks.findings(others)
    }

    /// Withdraws the verdicts of one Cluster that an open change may overturn. `patched` is what its topology edits.
    pub fn review(&self, key: &ClusterKey, patched: &EditsInPlace, outcome: &mut Outcome) {
        let mut generated = Doubts::new();
        if let Some(reason) = &patched.doubt_of_cluster {
            let whole_cluster = Target::in_cluster(&key.namespace, &key.name, Extent::All);
            add(&mut generated, [whole_cluster], Doubt::for_reason(reason.clone()));
        }
        for object in &patched.objects {
            if let Some(doubt) = Tally::of(&Edit::of_generated(object), &self.tables).doubt {
                let extent = object.owner_role.clone().map_or(Extent::All, Extent::Role);
                add(&mut generated, [Target::in_cluster(&key.namespace, &key.name, extent)], doubt);
            }
        }
        if self.doubts.is_empty() && generated.is_empty() {
            return;
        }
        let doubts_on = |targets: &[Target]| -> Vec<&Doubt> {
            let lists = targets.iter().flat_map(|target| [self.doubts.get(target), generated.get(target)]);
            lists.flatten().flatten().map(|doubt| &**doubt).take(MOST_DOUBTS).collect()
        };

        let is_paused = self.stays_paused(key);
        let roles: HashMap<_, _> = outcome.owners.iter().map(|it| ((&*it.kind, &*it.name), &it.role)).collect();
        for machine in outcome.machines.iter_mut().filter(|it| !matches!(it.action, Action::Replace | Action::Delete)) {
            let (kind, name) = (&*machine.owner.kind, &*machine.owner.name);
            let mut targets =
                Target::around_owner(key, kind, name, roles.get(&(kind, name)).and_then(|it| it.as_ref()));
            targets.insert(0, Target::Machine { namespace: key.namespace.clone(), name: machine.name.clone() });
            let doubts = doubts_on(&targets);
            if doubts.is_empty() {
                continue;
            }
            if !is_paused {
                machine.action = Action::Unknown;
            } else if machine.action == Action::Keep {
                machine.action = Action::Held;
                machine.reasons.push(Hold::ClusterPaused.reason());
            }
            machine.scheduled_for = None;
            machine.update_in_place &= machine.action == Action::Keep;
            let untold = doubts.iter().map(|doubt| &doubt.reason).filter(|reason| !machine.reasons.contains(reason));
            let untold: Vec<_> = untold.cloned().collect();
            machine.reasons.extend(untold);
        }

        let cluster = self.states.before.get(CLUSTER, &key.namespace, &key.name).filter(|_| !is_paused);
        let Some(cluster) = cluster else { return };
        let blind_spot = |owner: &Owner| {
            let doubts = doubts_on(&Target::around_owner(key, &owner.kind, &owner.name, owner.role.as_ref()));
            Some(doubts.first()?.blind_spot(owner, cluster))
        };
        let listed: HashSet<_> = outcome.machines.iter().map(|it| (&*it.owner.kind, &*it.owner.name)).collect();
        let unlisted = outcome.owners.iter().filter(|owner| self.has_unlisted_nodes(owner, &listed));
        let blind_spots: Vec<_> = unlisted.filter_map(blind_spot).collect();
        outcome.findings.extend(blind_spots);
        for Owner { kind, name, role, hosted, .. } in &mut outcome.owners {
            let Some(hosted) = hosted else { continue };
            let doubts = doubts_on(&Target::around_owner(key, kind, name, role.as_ref()));
            doubts.iter().for_each(|doubt| hosted.doubt(doubt.reason.clone()));
        }
    }

    /// Providers leave a paused Cluster's objects alone, unless they see an edit before the pause.
    fn stays_paused(&self, key: &ClusterKey) -> bool {
        let clusters = [self.states.before, self.states.after].map(|it| it.get(CLUSTER, &key.namespace, &key.name));
        clusters.iter().all(|cluster| cluster.is_some_and(|cluster| ClusterSpec::of(cluster).is_paused))
    }

    /// A pool need not have Machines for its nodes, and a hosted control plane has none. `listed` are the kinds and
    /// names of the owners that have Machines.
    fn has_unlisted_nodes(&self, owner: &Owner, listed: &HashSet<(&str, &str)>) -> bool {
        if owner.kind != MACHINE_POOL.name {
            return owner.is_control_plane() && owner.create == 0 && listed.is_empty();
        }
        let is_running = |pool: &Arc<Object>| pool.spec()["replicas"] != 0;
        self.states.before.get(MACHINE_POOL, &owner.namespace, &owner.name).is_some_and(is_running)
            && !listed.contains(&(&*owner.kind, &*owner.name))
    }
}

/// Those of `objects` from which a change can reach a Machine.
pub(crate) fn within_reach<'a>(states: BeforeAfter<'a>, objects: &'a [Arc<Object>]) -> State {
    let graph = reach::Graph::new(states, objects.iter().collect());
    let extents = [Extent::All].into();
    State::new(objects.iter().filter(|object| !graph.targets(object, &extents).is_empty()).cloned())
}

fn add(doubts: &mut Doubts, targets: impl IntoIterator<Item = Target>, doubt: Doubt) {
    let doubt = Arc::new(doubt);
    for target in targets {
        let known = doubts.entry(target).or_default();
        if known.len() < MOST_DOUBTS {
            known.push(doubt.clone());
        }
    }
}
