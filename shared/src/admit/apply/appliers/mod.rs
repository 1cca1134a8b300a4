//! The tools that apply manifests. Each has a file with its row of rules: its merge, its order, what it skips, makes
//! anew and prunes.

mod argocd;
mod evidence;
mod fate;
mod flux;
mod handling;
mod helm;
mod kubectl;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use self::evidence::{Candidate, Evidence, Identity, Side, identity};
pub(crate) use self::evidence::{Scene, Unit};
pub(crate) use self::fate::{Fate, Prune};
pub(crate) use self::handling::{Handling, Recreate, Skip, Stops};
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS};
use crate::load::manifest::Object;
use crate::load::request::Applier;
use crate::report::Advice;

/// How each manifest of the files may be applied.
pub(crate) struct Appliers<'a> {
    scene: Scene<'a>,
    /// The likeliest first. A *reading* takes the nth of each list, or else its last.
    ways: HashMap<Identity<'a>, Vec<Way<'a>>>,
    units_with_classes: HashSet<Unit>,
}

pub(crate) struct Way<'a> {
    pub unit: Unit,
    pub handling: Handling<'a>,
    evidence: Evidence,
}

impl<'a> Appliers<'a> {
    /// Only a plan `obeys_skips`: other commands check a manifest for the day that it is applied.
    pub fn new(scene: Scene<'a>, obeys_skips: bool) -> Self {
        let ways_under = |Candidate { rules, evidence, unit, subject }: Candidate<'a, '_>| {
            let mut handling = Handling { marks: rules.marks, ..(rules.handle)(&subject) };
            if !obeys_skips {
                (handling.skip, handling.lifted, handling.stops) = (None, None, Stops::Nothing);
            }
            let other = handling.other_mode.map(|mode| Handling { mode, ..handling.clone() });
            [handling].into_iter().chain(other).map(|handling| Way { unit: unit.clone(), handling, evidence }).collect()
        };
        let of_object = |object: &'a Arc<Object>| {
            let ways: Vec<Vec<Way>> = scene.each_candidate(object, Side::Files, ways_under);
            (identity(object), ways.into_iter().flatten().collect())
        };
        let ways: HashMap<_, Vec<Way>> = scene.files.all().par_iter().map(of_object).collect();
        let of_classes = scene.files.of_kind(CLUSTER_CLASS).iter().flat_map(|class| &ways[&identity(class)]);
        let units_with_classes = of_classes.map(|way| way.unit.clone()).collect();
        Self { scene, ways, units_with_classes }
    }

    /// `manifest` is one of the files.
    pub fn way<'s>(&'s self, manifest: &'s Object, reading: usize) -> &'s Way<'s> {
        let ways: &HashMap<Identity<'s>, Vec<Way<'s>>> = &self.ways;
        let ways = &ways[&identity(manifest)];
        &ways[reading.min(ways.len() - 1)]
    }

    /// When the manifest reaches the API server, the lowest first. Flux's stages end as our own order does, and a
    /// Cluster that is new, or whose class comes from elsewhere, is left to wait for that class.
    pub fn turn(&self, manifest: &Object, reading: usize) -> i64 {
        let Way { unit, handling, .. } = self.way(manifest, reading);
        let has_waves = handling.stops == Stops::LaterRanks;
        match manifest.is(CLUSTER) {
            true if !has_waves
                || self.scene.stored.counterpart(manifest).is_none()
                || !self.units_with_classes.contains(unit) =>
            {
                i64::MAX
            }
            _ if has_waves => handling.rank,
            _ => 0,
        }
    }

    /// How many readings the files have.
    pub fn readings(&self) -> usize {
        self.ways.values().map(Vec::len).max().unwrap_or(1)
    }

    /// See [`Scene::fate`].
    pub fn fate(&self, object: &Object, reading: usize, is_whole: bool) -> (Fate, usize) {
        self.scene.fate(object, reading, is_whole)
    }

    /// The manifests that move from a unit that prunes to another.
    pub fn moved(&self) -> Vec<Arc<Object>> {
        let may_be_lost = |manifest: &&Arc<Object>| {
            let units: Vec<_> = self.ways[&identity(manifest)].iter().map(|way| &way.unit).collect();
            units.iter().any(|unit| !unit.name.is_empty()) && self.scene.may_lose_in_move(manifest, &units)
        };
        self.scene.files.all().par_iter().filter(may_be_lost).cloned().collect()
    }

    /// The manifests whose earlier versions may never have been applied, and why.
    pub fn lifted(&self) -> Vec<(&'a Arc<Object>, &Skip)> {
        let lifted = |manifest: &'a Arc<Object>| {
            Some((manifest, self.ways[&identity(manifest)].iter().find_map(|way| way.handling.lifted.as_ref())?))
        };
        self.scene.files.all().iter().filter_map(lifted).collect()
    }

    /// What was taken for granted of the tools that apply Cluster API's objects, and `gone`, those that left the files.
    pub fn assumptions(&self, gone: &[Arc<Object>]) -> Vec<String> {
        let applied = self.ways.iter().filter(|((kind, ..), _)| kind.is_cluster_api());
        let mut seen: BTreeSet<_> = applied.map(|(_, ways)| (ways[0].unit.applier, ways[0].evidence)).collect();
        for object in gone.iter().filter(|object| object.group_kind().is_cluster_api()) {
            seen.insert(self.scene.each_candidate(object, Side::Past, |it| (it.unit.applier, it.evidence))[0]);
        }
        seen.retain(|(applier, _)| *applier != Applier::Kubectl);
        let sentence = |&(applier, evidence): &(Applier, Evidence)| {
            let objects = match evidence {
                Evidence::Repository => "that the repository gives it",
                Evidence::Stored => "whose managers, labels or annotations show that it did before",
                Evidence::Directives => "that have its annotations",
                Evidence::Options | Evidence::Nothing => return None,
            };
            Some(format!("{applier} applies the objects {objects}; if not, {}.", Advice::NameApplier))
        };
        let unpruned = (!seen.is_empty() && self.scene.past.is_none())
            .then(|| format!("No object has left the files; to see what is pruned, {}.", Advice::GivePrevious));
        seen.iter().filter_map(sentence).chain(unpruned).collect()
    }
}
