//! What an applier never gets to, because something before it is refused.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::appliers::{Appliers, Prune, Stops, Unit, Way};
use super::batch::Applied;
use super::prune::Deletion;
use super::stored::AppliedObject;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::Topology;
use crate::load::request::Applier;
use crate::load::state::State;
use crate::report::codes::admission::CLASS_IN_USE;
use crate::report::codes::apply::APPLY_STOPPED;

/// The first refusal of a unit.
struct Stop {
    refused: Arc<Object>,
    rank: i64,
    /// Whether it keeps the other manifests of its rank from being written too.
    takes_its_rank: bool,
    missed: usize,
}

/// Undoes the writes, and drops the prunes, that come after a refusal. Gives the prunes that their order has refused.
///
/// Only refusals of Cluster API's objects count: they always fail the run, so what is left out here passes no gate.
pub(crate) fn stop_at_refusals(
    applied: &mut Applied,
    pruned: &mut Vec<(Arc<Object>, Prune)>,
    appliers: &Appliers,
    reading: usize,
) -> Vec<Deletion> {
    reverse_waves(pruned);
    let mut stops: HashMap<Unit, Stop> = HashMap::new();
    let mut stop = |unit: &Unit, refused: &Arc<Object>, rank, takes_its_rank: bool| {
        if stops.get(unit).is_none_or(|first| (rank, !takes_its_rank) < (first.rank, !first.takes_its_rank)) {
            stops.insert(unit.clone(), Stop { refused: refused.clone(), rank, takes_its_rank, missed: 0 });
        }
    };
    for write in applied.writes.iter().filter(|it| it.after.is_none() && it.manifest.group_kind().is_cluster_api()) {
        let Way { unit, handling, .. } = appliers.way(&write.manifest, reading);
        if handling.stops != Stops::Nothing {
            stop(unit, &write.manifest, handling.rank, handling.stops == Stops::ItsRankAndLater);
        }
    }
    let mut refusals = Vec::new();
    pruned.retain(|(class, prune)| {
        let Some((rank, user)) = late_user(class, prune, &applied.writes, appliers, reading) else { return true };
        let message = format!("the class is pruned before Cluster {} has left it, which is refused", user.name());
        let issue = FieldError::new(&CLASS_IN_USE, FieldPath::of("metadata.name"), message)
            .help("set PruneLast=true on the Application, or delete the class in a later change");
        refusals.push(Deletion { manifest: class.clone(), refusal: Some(issue.on(class)) });
        stop(&prune.unit, class, rank, true);
        false
    });
    if stops.is_empty() {
        return refusals;
    }

    pruned.retain(|(_, prune)| {
        let Some(stop) = stops.get_mut(&prune.unit) else { return true };
        let is_reached = prune.rank.is_some_and(|rank| rank <= stop.rank);
        stop.missed += usize::from(!is_reached);
        is_reached
    });
    let mut undone = Vec::new();
    for write in applied.writes.iter_mut().filter(|write| write.edited().is_some()) {
        let Way { unit, handling, .. } = appliers.way(&write.manifest, reading);
        let Some(stop) = stops.get_mut(unit) else { continue };
        if handling.rank > stop.rank || (handling.rank == stop.rank && stop.takes_its_rank) {
            stop.missed += 1;
            undone.extend(write.after.take());
        }
    }
    let undone = State::new(undone);
    let kept = applied.after.all().iter().filter(|object| undone.counterpart(object).is_none());
    let restored = applied.writes.iter().filter(|it| it.after.is_none()).filter_map(|it| it.before.as_ref());
    applied.after = State::new(kept.chain(restored).cloned());
    let notes =
        stops.iter().filter(|(_, stop)| stop.missed > 0).map(|(unit, stop)| stop.issue(unit.applier).on(&stop.refused));
    applied.findings.extend(notes);
    refusals
}

impl Stop {
    fn issue(&self, applier: Applier) -> FieldError {
        let others = match self.missed {
            1 => "1 other object is".into(),
            count => format!("{count} other objects are"),
        };
        let message =
            format!("{applier} stops at this refusal, so {others} neither written nor pruned until it is mended");
        FieldError::new(&APPLY_STOPPED, FieldPath::of("metadata.name"), message)
    }
}

/// What was applied last is pruned first: within a unit, the waves that have prunes swap ends.
fn reverse_waves(pruned: &mut [(Arc<Object>, Prune)]) {
    let mut waves: HashMap<Unit, BTreeSet<i64>> = HashMap::new();
    for (_, Prune { unit, rank }) in pruned.iter() {
        waves.entry(unit.clone()).or_default().extend(*rank);
    }
    let mirror =
        |(unit, waves): (Unit, BTreeSet<i64>)| (unit, waves.iter().copied().zip(waves.iter().rev().copied()).collect());
    let mirrors: HashMap<Unit, HashMap<i64, i64>> = waves.into_iter().map(mirror).collect();
    for (_, prune) in pruned {
        prune.rank = prune.rank.map(|rank| mirrors[&prune.unit][&rank]);
    }
}

/// The rank at which a class is pruned, and a Cluster of its unit that leaves it only then or later.
fn late_user<'w>(
    class: &Object,
    prune: &Prune,
    writes: &'w [AppliedObject],
    appliers: &Appliers,
    reading: usize,
) -> Option<(i64, &'w Arc<Object>)> {
    let rank = prune.rank.filter(|_| class.is(CLUSTER_CLASS))?;
    let uses_it = |cluster: &Arc<Object>| {
        cluster.spec_json().is_some_and(|spec| spec.contains(class.name()))
            && Topology::class_key(&cluster.parse_intent()) == Some((class.namespace(), class.name()))
    };
    let is_late = |write: &&AppliedObject| {
        let Way { unit, handling, .. } = appliers.way(&write.manifest, reading);
        let leaves_it =
            write.edited().is_some_and(|after| write.before.as_ref().is_some_and(uses_it) && !uses_it(after));
        *unit == prune.unit && handling.rank >= rank && leaves_it
    };
    Some((rank, &writes.iter().filter(|write| write.manifest.is(CLUSTER)).find(is_late)?.manifest))
}
