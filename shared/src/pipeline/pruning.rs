//! The objects that left the files, by what their appliers do with them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::deletions;
use super::load::Management;
use crate::admit::apply::appliers::{Appliers, Fate, Prune};
use crate::admit::apply::cascade::{self, Causes};
use crate::admit::apply::{AppliedObject, prune};
use crate::base::kinds::SECRET;
use crate::load::manifest::Object;
use crate::load::owners::SecretNeed;
use crate::load::state::State;
use crate::ocm;
use crate::report::codes::scope::LEFT_THE_FILES;
use crate::report::{Finding, Reason};

const MOVED: &str = "an object moves to another Kustomization, HelmRelease or Application, and the old one may prune \
    it first; guard it against pruning in an earlier change";

#[derive(Default)]
pub(super) struct Leaving {
    pub pruned: Vec<(Arc<Object>, Prune)>,
    /// Nothing says whether they are pruned. Empty for a partial apply, which deletes nothing.
    pub unsettled: State,
    /// By why they may go.
    doubtful: BTreeMap<&'static str, Vec<Arc<Object>>>,
    pub notes: Vec<Finding>,
    /// How many readings of the appliers they have.
    pub readings: usize,
}

impl Leaving {
    pub fn sort(absent: &State, appliers: &Appliers, reading: usize, is_whole_set: bool) -> Self {
        let fates: Vec<_> =
            absent.all().par_iter().map(|object| appliers.fate(object, reading, is_whole_set)).collect();
        let (mut leaving, mut unsettled) = (Self::default(), Vec::new());
        for (object, (fate, readings)) in absent.all().iter().cloned().zip(fates) {
            leaving.readings = leaving.readings.max(readings);
            match fate {
                Fate::Deleted(prune) => leaving.pruned.push((object, prune)),
                Fate::Spared(issue) => leaving.notes.push(issue.on(&object)),
                Fate::Doubtful(why) => leaving.doubtful.entry(why).or_default().push(object),
                Fate::Unsettled if is_whole_set => unsettled.push(object),
                Fate::Unsettled | Fate::Stays => {}
            }
        }
        Self { unsettled: State::new(unsettled), ..leaving }
    }

    pub fn doubtful(&self) -> impl Iterator<Item = Arc<Object>> {
        self.doubtful.values().flatten().cloned()
    }

    /// `after` without each group of objects that may be pruned, of which `moved` is one.
    pub fn alternatives(&self, mut moved: Vec<Arc<Object>>, after: &State) -> Vec<(State, Reason)> {
        let groups = self
            .doubtful
            .iter()
            .map(|(why, objects)| (format!("what left the files may be deleted: {why}"), objects.clone()));
        // The new applier makes an inert object again, and nothing is lost.
        moved.retain(|object| !object.group_kind().is_inert());
        let without = |(message, objects): (String, Vec<Arc<Object>>)| {
            let gone = that_matter(&State::new(objects), after);
            (!gone.all().is_empty()).then(|| (prune::delete(&gone, after).0, Reason::new(&LEFT_THE_FILES, message)))
        };
        groups.chain([(MOVED.into(), moved)]).filter_map(without).collect()
    }

    /// Where what may be pruned lies beyond what was read.
    pub fn unseen(&self, management: &Management) -> impl Iterator<Item = Finding> {
        let open = self.unsettled.all().iter().cloned().chain(self.doubtful());
        open.filter_map(|object| deletions::unseen(management, &object, true))
    }
}

/// Those of `absent` whose deletion can reach a Machine, or a hub or an agent of OCM.
pub(super) fn that_matter(absent: &State, after: &State) -> State {
    if absent.all().is_empty() {
        return State::default();
    }
    let taken = cascade::taken(absent, after);
    let causes = Causes::of(taken.iter().filter(|object| object.group_kind().is_cluster_api()));
    let holders = if absent.of_kind(SECRET).is_empty() { &[][..] } else { after.all() };
    let needed: BTreeSet<_> =
        holders.iter().flat_map(|it| SecretNeed::of_object(it)).map(|need| (need.namespace, need.name)).collect();
    let matters = |object: &Object| {
        let is_needed = object.is(SECRET) && needed.contains(&(object.namespace().into(), object.name().into()));
        let is_cluster_apis = object.group_kind().is_cluster_api() || object.defines_cluster_api_kind();
        is_cluster_apis || is_needed || causes.include(object) || ocm::is_part(object)
    };
    State::new(absent.all().iter().filter(|object| matters(object)).cloned())
}

/// What goes when these objects are deleted and made anew: those with no successor in `writes`, and all that they own.
pub(super) fn lost_in_recreation(
    recreated: &[Arc<Object>],
    writes: &[AppliedObject],
    after: &State,
) -> Vec<Arc<Object>> {
    if recreated.is_empty() {
        return Vec::new();
    }
    // OCM's controllers tear down what one of their objects stood for before its successor can be made.
    let successors = writes.iter().filter_map(|write| write.after.clone()).filter(|it| !it.group_kind().is_ocm());
    let successors = State::new(successors);
    let (back, mut lost): (Vec<_>, Vec<_>) =
        recreated.iter().cloned().partition(|it| successors.counterpart(it).is_some());
    lost.extend(cascade::taken(&State::new(back), after));
    lost
}
