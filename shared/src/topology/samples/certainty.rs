//! Which faults no Cluster can escape. They are errors, so nothing counts that was not shown for every value.

use std::collections::BTreeMap;

use super::choice::{Draft, combinations};
use super::readers::{FIRST_WORKER, Reader, groups_of};
use super::search::{MOST_TRIALS, Search};
use super::tour::Tour;
use super::trial::{Fault, FaultKey, FaultKind};

/// The groups that no Cluster gets past, by their positions.
pub(super) struct DeadEnds {
    groups: BTreeMap<usize, DeadEnd>,
    stops_all_workers: bool,
}

struct DeadEnd {
    faults: Vec<FaultKey>,
    /// Whether a Cluster that escapes one of the faults meets another.
    is_joint: bool,
}

/// The Clusters that are stopped whatever their variables are.
#[derive(Clone, Copy)]
pub(super) enum Stopped {
    All,
    AllWithWorkers,
    /// Those that use the worker class of this group. There is another that they could use.
    UsersOf(usize),
}

impl DeadEnds {
    pub fn of(tour: &mut Tour) -> Self {
        let count = groups_of(tour.search.bench.mould.blueprint.class()).len();
        let groups: BTreeMap<_, _> = (0..count).filter_map(|group| Some((group, dead_end(tour, group)?))).collect();
        Self { stops_all_workers: (FIRST_WORKER..count).all(|group| groups.contains_key(&group)), groups }
    }

    /// Whom the fault stops, and whether it takes other faults to stop them all.
    pub fn stopped_by(&self, fault: &Fault) -> Option<(Stopped, bool)> {
        let (group, end) = self.groups.iter().find(|(_, end)| end.faults.contains(&fault.key()))?;
        let stopped = match *group {
            ..FIRST_WORKER => Stopped::All,
            _ if self.stops_all_workers => Stopped::AllWithWorkers,
            group => Stopped::UsersOf(group),
        };
        Some((stopped, end.is_joint))
    }
}

fn dead_end(tour: &mut Tour, group: usize) -> Option<DeadEnd> {
    let search = &mut tour.search;
    if search.has_passed(group) {
        return None;
    }
    let in_group = |(fault, draft): &(Fault, Draft)| {
        let (_, trial) = search.trial(draft)?;
        let own = trial.stops().find(|it| it.is_sure && it.group == group && it.key() == fault.key())?;
        Some((own.clone(), draft.clone()))
    };
    let (mut faults, mut drafts) = (Vec::new(), Vec::new());
    for (fault, draft) in tour.faults.iter().filter_map(in_group).collect::<Vec<_>>() {
        if is_provable(search, &fault) {
            faults.push(fault);
            drafts.push(draft);
        }
    }
    let alone = (0..faults.len()).filter(|at| always_stop(search, &drafts[*at], &faults[*at..=*at]));
    let alone: Vec<_> = alone.map(|at| faults[at].key()).collect();
    if !alone.is_empty() {
        return Some(DeadEnd { faults: alone, is_joint: false });
    }
    always_stop(search, drafts.last()?, &faults)
        .then(|| DeadEnd { faults: faults.iter().map(Fault::key).collect(), is_joint: true })
}

fn is_provable(search: &Search, fault: &Fault) -> bool {
    let reads_nothing = |it: &&Reader| it.operation.is_none() || it.outline.uses.is_empty();
    match fault.kind {
        FaultKind::Value => true,
        FaultKind::Refusal { is_own: true, .. } if fault.writers.is_some() => true,
        // What a variable puts into an object has more forms than we try.
        FaultKind::Pointer | FaultKind::Refusal { is_own: true, .. } => {
            search.deciders(fault).iter().all(reads_nothing)
        }
        _ => false,
    }
}

/// Whether one of these faults of a group shows for every value of what decides them.
fn always_stop(search: &mut Search, draft: &Draft, faults: &[Fault]) -> bool {
    let deciders: Vec<_> = faults.iter().flat_map(|fault| search.deciders(fault)).collect();
    let dimensions = search.dimensions_of(&deciders);
    let (candidates, is_all) = combinations(&dimensions, MOST_TRIALS);
    let is_one = |stop: &Fault| {
        let is_same = |it: &Fault| it.group == stop.group && it.key() == stop.key() && it.writers == stop.writers;
        stop.is_sure && faults.iter().any(is_same)
    };
    is_all
        && deciders.iter().all(|it| !it.outline.is_partial)
        && dimensions.iter().all(|it| it.is_complete)
        && candidates.into_iter().all(|it| search.trial(&draft.with(it)).is_some_and(|(_, it)| it.stops().any(is_one)))
}
