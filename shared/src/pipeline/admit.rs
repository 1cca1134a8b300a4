//! Step two: what the API server stores of the manifests, and what is deleted.

use super::alternatives::Alternative;
use super::load::{Files, Management};
use super::question::Question;
use super::{copies, namespaces};
use crate::admit::apply;
use crate::admit::apply::prune::{self, Deletion};
use crate::admit::apply::{AppliedObject, Mode};
use crate::base::error::Error;
use crate::load::before_after::BeforeAfter;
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
    pub alternatives: Vec<Alternative>,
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

        let applied = apply::all(&new.written, objects, installation, crds, &mode(options));
        let is_readable = inputs.files.faults().is_empty();
        let mut admitted = Self {
            management,
            files: &new.indexed,
            is_whole: is_readable && applied.writes.iter().all(|write| write.after.is_some()),
            after: applied.after,
            writes: applied.writes,
            deletions: Vec::new(),
            left_behind: State::default(),
            alternatives: Vec::new(),
            findings: applied.findings,
        };
        if let Some(base) = base {
            // A document that cannot be read may be the very object that seems to be gone.
            if is_readable {
                admitted.prune(&base.indexed, options);
            }
            admitted.findings.extend(copies::ambiguous(&base.written, &base.indexed));
        }
        admitted.findings.extend(misplaced.iter().map(|manifest| manifest.finding(options)));
        if question.judges_machines() {
            admitted.alternatives = Alternative::all(&admitted, options);
        }
        Ok(admitted)
    }

    pub fn states(&self) -> BeforeAfter<'_> {
        self.management.with(&self.after)
    }

    fn prune(&mut self, base: &State, options: &Options) {
        let gone = prune::absent(base, self.files);
        match options.prune {
            Some(true) => (self.after, self.deletions) = prune::delete(&gone, &self.after),
            None if options.whole_set || prune::repeats_an_owner(base, &self.writes) => {
                self.left_behind = State::new(gone.all().iter().filter(|it| it.group_kind().is_cluster_api()).cloned());
            }
            _ => {}
        }
        let refusals: Vec<_> = self.deletions.iter().filter_map(|deletion| deletion.refusal.clone()).collect();
        self.is_whole &= refusals.is_empty();
        self.findings.extend(refusals.into_iter().chain(prune::warning(&self.left_behind)));
    }
}

pub(super) fn mode(options: &Options) -> Mode<'_> {
    let manager = options.field_manager.as_deref().unwrap_or("kubectl");
    let server_side = Mode::ServerSide { manager, force: options.force_conflicts, previous: None };
    if options.server_side { server_side } else { Mode::ClientSide }
}
