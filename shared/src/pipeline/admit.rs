//! Step two: what the API server stores of the manifests, and what is deleted.

use std::sync::Arc;

use super::deletions::{self, Named};
use super::load::{Files, Management};
use super::question::Question;
use super::{copies, namespaces};
use crate::admit::apply;
use crate::admit::apply::cascade::{self, Causes};
use crate::admit::apply::prune::{self, Deletion};
use crate::admit::apply::{AppliedObject, Mode};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::report::Finding;

pub(super) struct Admitted<'a> {
    pub management: &'a Management,
    /// The manifests as they were written.
    pub files: &'a State,
    pub after: State,
    pub writes: Vec<AppliedObject>,
    pub deletions: Vec<Deletion>,
    /// Cluster API's objects that left the whole set of files, when nothing says whether they are deleted.
    pub left_behind: State,
    pub findings: Vec<Finding>,
    /// False when a manifest cannot be read, or a write or a deletion is refused.
    pub is_whole: bool,
}

impl<'a> Admitted<'a> {
    pub fn apply(
        question: &Question,
        management: &'a Management,
        Files { new, base }: &'a Files,
        inputs: &Inputs,
        options: &Options,
    ) -> Result<Self, Error> {
        let Management { installation, crds, objects, .. } = management;
        let misplaced = namespaces::misplaced(inputs, options, &new.indexed, objects);
        let is_guessed = options.namespace.is_none() && options.default_namespace.is_none();
        if let Some(first) = misplaced.first()
            && is_guessed
            && question.plans_a_change()
        {
            return Err(first.refusal());
        }

        let named = Named::new(namespaces::defaulted(&inputs.deleted, options), &new.indexed)?;
        let cleared = objects.all().iter().filter(|object| named.recreated.counterpart(object).is_none());
        let cleared = (!named.recreated.all().is_empty()).then(|| State::new(cleared.cloned()));
        let applied = apply::all(&new.written, cleared.as_ref().unwrap_or(objects), installation, crds, &mode(options));
        let is_readable = inputs.files.faults().is_empty() && inputs.deleted.faults().is_empty();
        let mut admitted = Self {
            management,
            files: &new.indexed,
            is_whole: is_readable && applied.writes.iter().all(|write| write.after.is_some()),
            after: applied.after.with(applied.writes.iter().filter_map(with_new_replicas)),
            writes: applied.writes,
            deletions: Vec::new(),
            left_behind: State::default(),
            findings: applied.findings,
        };
        let mut gone = named.gone.clone();
        if let Some(base) = base {
            // A document that cannot be read may be the very object that seems to be gone.
            if is_readable {
                gone = admitted.prune(&base.indexed, &named.gone, options);
            }
            admitted.findings.extend(copies::ambiguous(&base.written, &base.indexed));
        }
        admitted.delete(&gone, &named.gone);
        admitted.findings.extend(misplaced.iter().map(|manifest| manifest.finding(options)));
        Ok(admitted)
    }

    pub fn states(&self) -> BeforeAfter<'_> {
        self.management.with(&self.after)
    }

    /// Gives all that is deleted: `named`, and what left the files if that is pruned.
    fn prune(&mut self, base: &State, named: &State, options: &Options) -> State {
        let absent = prune::absent(&prune::absent(base, self.files), named);
        match options.prune {
            Some(true) => return named.with(absent.all().iter().cloned()),
            None if options.whole_set || prune::repeats_an_owner(base, &self.writes) => {
                let taken = cascade::taken(&absent, &self.after);
                let causes = Causes::of(taken.iter().filter(|object| object.group_kind().is_cluster_api()));
                let matters = |object: &Object| {
                    object.group_kind().is_cluster_api() || object.defines_cluster_api_kind() || causes.include(object)
                };
                self.left_behind = State::new(absent.all().iter().filter(|object| matters(object)).cloned());
                self.findings.extend(prune::warning(&self.left_behind));
            }
            _ => {}
        }
        named.clone()
    }

    /// `named` are those of `gone` that need not exist.
    fn delete(&mut self, gone: &State, named: &State) {
        if gone.all().is_empty() {
            return;
        }
        (self.after, self.deletions) = prune::delete(gone, &self.after);
        let taken = self.deletions.iter().map(|it| &it.manifest).filter(|object| gone.counterpart(object).is_none());
        let causes = Causes::of(taken);
        let is_absent = |object: &Object| {
            let is_stored = self.management.objects.counterpart(object).is_some();
            !is_stored && named.counterpart(object).is_some() && !causes.include(object)
        };
        let unseen = named.all().iter().filter_map(|it| deletions::unseen(self.management, it, !is_absent(it)));
        self.findings.extend(unseen);
        self.deletions.retain(|deletion| !is_absent(&deletion.manifest));

        let refusals: Vec<_> = self.deletions.iter().filter_map(|deletion| deletion.refusal.clone()).collect();
        self.is_whole &= refusals.is_empty();
        self.findings.extend(refusals);
    }
}

/// Replicas that a manifest sets for the first time are an edit even where they equal the default that a base assumes,
/// since an autoscaler may have moved on from that.
fn with_new_replicas(write: &AppliedObject) -> Option<Arc<Object>> {
    let stored = write.after.as_ref().filter(|it| it.group_kind().owns_workers() && write.edited().is_none())?;
    let is_new = !stored.manifest()?.spec().has("replicas") && write.manifest.spec().has("replicas");
    is_new.then(|| Object::derive(&stored.parse(), Some(&write.manifest)))
}

pub(super) fn mode(options: &Options) -> Mode<'_> {
    let manager = options.field_manager.as_deref().unwrap_or("kubectl");
    let server_side = Mode::ServerSide { manager, force: options.force_conflicts, previous: None };
    if options.server_side { server_side } else { Mode::ClientSide }
}
