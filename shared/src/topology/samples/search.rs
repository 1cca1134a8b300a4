//! Looks for the choices that make a template or a Cluster do something.

use std::collections::HashMap;
use std::rc::Rc;

use capi_check_go::template::outline::Use;
use serde_json::Value;

use super::bench::{Bench, Probe};
use super::choice::{Choice, Dimension, Draft, combinations};
use super::dimensions;
use super::readers::Reader;
use super::trial::{Fault, FaultKey, FaultKind, Trial};
use super::values::Want;

/// A probe runs one template, and a trial the whole class.
const MOST_PROBES: usize = 300;
pub(super) const MOST_TRIALS: usize = 48;

pub(super) struct Search<'b, 'a> {
    pub bench: &'b Bench<'a>,
    trials: HashMap<Value, Option<Rc<Trial>>>,
}

pub(super) enum Sought {
    Found(Draft),
    NotFound,
    /// Every value that the template can tell from another was tried.
    Impossible,
}

impl Sought {
    pub fn found(self) -> Option<Draft> {
        if let Self::Found(draft) = self { Some(draft) } else { None }
    }
}

impl<'b, 'a> Search<'b, 'a> {
    pub fn new(bench: &'b Bench<'a>) -> Self {
        Self { bench, trials: HashMap::new() }
    }

    /// `None` when we can make no such Cluster, or have run out of work.
    pub fn trial(&mut self, draft: &Draft) -> Option<(Value, Rc<Trial>)> {
        let bench = self.bench;
        if bench.is_spent() {
            return None;
        }
        let manifest = bench.manifest(draft).ok()?;
        let run = |manifest: &Value| Trial::run(bench, draft, manifest).map(Rc::new);
        let trial = self.trials.entry(manifest.clone()).or_insert_with_key(run).clone()?;
        Some((manifest, trial))
    }

    /// The fewest choices among those of `uses` with which the reader's template meets the goal in some group.
    /// `goal` gives `None` for a run that says nothing. An operation's patch must be on.
    pub fn solve(
        &self,
        start: &Draft,
        reader: &Reader,
        uses: &[&Use],
        goal: impl Fn(&Probe) -> Option<bool>,
    ) -> Sought {
        let bench = self.bench;
        let mut dimensions = dimensions::of(&bench.mould, uses.iter().copied());
        dimensions.iter_mut().for_each(|dimension| dimension.add_zero());
        let (candidates, is_all) = combinations(&dimensions, MOST_PROBES);
        let mut is_complete = is_all && !reader.outline.is_partial && dimensions.iter().all(|it| it.is_complete);
        let condition = bench.condition_of(reader).filter(|_| reader.operation.is_some());
        let meets = |draft: &Draft, group: usize| {
            let data = bench.data(draft, group)?;
            let is_on = condition.map_or(Some(true), |condition| bench.probe(condition, &data)?.is_on())?;
            Some(is_on && goal(&bench.probe(reader, &data)?)?)
        };
        for draft in candidates.into_iter().map(|choices| start.with(choices)) {
            for group in bench.groups_of(reader) {
                if bench.is_spent() {
                    return Sought::NotFound;
                }
                match meets(&draft, *group) {
                    Some(true) => return Sought::Found(draft),
                    Some(false) => {}
                    None => is_complete = false,
                }
            }
        }
        if is_complete && !reader.groups.is_empty() { Sought::Impossible } else { Sought::NotFound }
    }

    /// The readers whose variables decide whether the fault shows, the nearest first.
    pub fn deciders(&self, fault: &Fault) -> Vec<&'b Reader<'a>> {
        let (bench, readers) = (self.bench, &self.bench.readers);
        let own = fault.reader.map(|at| &readers[at]);
        let operations: Vec<_> = match (&fault.kind, fault.reader) {
            (FaultKind::Pointer, Some(at)) => readers[..at].iter().filter(|it| it.writes_above(&readers[at])).collect(),
            (FaultKind::Refusal { .. }, _) => {
                let may_write = |at: &usize| match &fault.writers {
                    Some(writers) => writers.contains(at),
                    None => readers[*at].groups.contains(&fault.group),
                };
                own.into_iter().chain((0..readers.len()).filter(may_write).map(|at| &readers[at])).collect()
            }
            _ => own.into_iter().collect(),
        };
        let conditions = operations.iter().copied().chain(own).filter_map(|it| bench.condition_of(it));
        operations.iter().copied().chain(conditions).collect()
    }

    pub fn dimensions_of(&self, readers: &[&Reader]) -> Vec<Dimension> {
        let mut dimensions = dimensions::of(&self.bench.mould, readers.iter().flat_map(|it| &it.outline.uses));
        dimensions.iter_mut().for_each(|dimension| dimension.add_zero());
        dimensions
    }

    /// A Cluster like `draft` that gets past the fault, with the `fixed` choices, and without those that it has `passed`.
    pub fn escape(&mut self, draft: &Draft, fault: &Fault, fixed: &[Choice], passed: &[FaultKey]) -> Option<Draft> {
        let deciders = self.deciders(fault);
        let mut dimensions = self.dimensions_of(&deciders[..deciders.len().min(1)]);
        let mut others = self.dimensions_of(&deciders);
        others.retain(|other| dimensions.iter().all(|it| it.path != other.path));
        dimensions.extend(others);
        for choices in combinations(&dimensions, MOST_TRIALS).0 {
            let other = draft.with(choices);
            let Some((_, trial)) = self.trial(&other).filter(|_| fixed.iter().all(|it| other.0.contains(it))) else {
                continue;
            };
            if trial.stops().all(|stop| stop.key() != fault.key() && !passed.contains(&stop.key())) {
                return Some(other);
            }
        }
        None
    }

    /// Whether nothing has stopped the group in some Cluster that was tried.
    pub fn has_passed(&self, group: usize) -> bool {
        self.trials.values().flatten().any(|trial| trial.stops().all(|stop| stop.group != group))
    }

    /// Without each choice that the fault shows without.
    pub fn shrink(&mut self, draft: &Draft, key: &FaultKey) -> Draft {
        let mut smallest = draft.clone();
        for at in (0..draft.0.len()).rev() {
            let (mut without, mut plainer) = (smallest.clone(), smallest.clone());
            let is_full = without.0.remove(at).want == Want::Full;
            plainer.0[at].want = Want::Filled;
            let mut candidates = [without].into_iter().chain(is_full.then_some(plainer));
            let shown = candidates.find(|it| self.trial(it).is_some_and(|(_, trial)| trial.shows(key)));
            smallest = shown.unwrap_or(smallest);
        }
        smallest
    }
}
