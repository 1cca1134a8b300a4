//! What becomes of an object that has left its applier's manifests.

use super::evidence::{Candidate, Evidence, Scene, Side, Unit};
use super::handling::{Guard, Pruning};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::codes::apply::PRUNE_GUARDED;

/// Only settings that apply one another lead further up.
const MOST_LEVELS: usize = 8;

#[derive(Clone)]
pub(crate) enum Fate {
    Deleted(Prune),
    Stays,
    /// It would go but for a guard.
    Spared(FieldError),
    /// Nothing says whether its applier prunes.
    Unsettled,
    /// Why it may go, whatever the user says of pruning.
    Doubtful(&'static str),
}

/// When, and by whom, an object is pruned.
#[derive(Clone)]
pub(crate) struct Prune {
    pub unit: Unit,
    /// The rank before whose applies it goes. `None` for after them all.
    pub rank: Option<i64>,
}

impl Scene<'_> {
    /// `object` is of the manifests applied last. `reading` picks among the tools that may have applied it, and the
    /// number of those is given too. Unless the files are `whole`, only a tool that is named for it prunes unasked.
    pub(super) fn fate(&self, object: &Object, reading: usize, is_whole: bool) -> (Fate, usize) {
        let mut fates = self.each_candidate(object, Side::Past, |it| self.fate_under(it, is_whole, MOST_LEVELS));
        let count = fates.len();
        (fates.swap_remove(reading.min(count - 1)), count)
    }

    fn fate_under(&self, candidate: Candidate, is_whole: bool, levels: usize) -> Fate {
        let Candidate { rules, evidence, unit, subject } = candidate;
        let Pruning { mut is_on, guard, rank } = (rules.prune)(&subject);
        // Settings that left the files do what they say only if they are deleted themselves.
        if let Some(settings) = subject.settings.before.filter(|_| subject.settings.is_removed) {
            let is_deleted = |above: Candidate| {
                levels > 0
                    && above.unit != unit
                    && matches!(self.fate_under(above, is_whole, levels - 1), Fate::Deleted(_))
            };
            is_on = is_on
                .filter(|_| self.options.prune.is_none() && self.each_candidate(settings, Side::Past, is_deleted)[0]);
        }
        let is_on = self.options.prune.or(is_on.filter(|_| is_whole || evidence <= Evidence::Repository));
        match (is_on, guard) {
            (Some(false), _) => Fate::Stays,
            (_, Some(Guard::Holds(skip))) => {
                let message = format!("{} does not prune it, because of {}", rules.applier, skip.cause());
                Fate::Spared(FieldError::new(&PRUNE_GUARDED, skip.path(), message))
            }
            (None, _) => Fate::Unsettled,
            (Some(true), Some(Guard::Doubtful(why))) => Fate::Doubtful(why),
            (Some(true), None) => Fate::Deleted(Prune { unit, rank }),
        }
    }

    /// Whether the unit that had the object may prune it before `now`, its unit in the files, has made it its own.
    pub(super) fn may_lose_in_move(&self, object: &Object, now: &[&Unit]) -> bool {
        let is_named = |unit: &Unit| !unit.name.is_empty();
        let Some(past) = self.past.and_then(|past| past.counterpart(object)) else { return false };
        let prunes_it = |candidate: Candidate| {
            if !is_named(&candidate.unit) || now.contains(&&candidate.unit) {
                return false;
            }
            // What applies the unit itself may be out of sight, and delete it.
            let cascades = (candidate.rules.prune)(&candidate.subject).is_on == Some(true);
            match self.fate_under(candidate, true, MOST_LEVELS) {
                Fate::Deleted(_) | Fate::Doubtful(_) => true,
                Fate::Unsettled => cascades,
                Fate::Stays | Fate::Spared(_) => false,
            }
        };
        now.iter().all(|unit| is_named(unit)) && self.each_candidate(past, Side::Past, prunes_it).contains(&true)
    }
}
