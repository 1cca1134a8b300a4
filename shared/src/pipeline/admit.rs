//! Step two: what the API server stores of the manifests, and what is deleted.

use std::sync::Arc;

use super::deletions::{self, Named};
use super::load::{Files, Management};
use super::pruning::{self, Leaving};
use super::question::Question;
use super::{bystanders, copies, lifted_skips, namespaces};
use crate::admit::apply;
use crate::admit::apply::appliers::{Appliers, Scene};
use crate::admit::apply::cascade::Causes;
use crate::admit::apply::prune::{self, Deletion};
use crate::admit::apply::{ApiServer, AppliedObject, Mode, Takeover};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::base::release::Release;
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::report::codes::apply::APPLIER_UNKNOWN;
use crate::report::{Advice, Finding, Reason};

pub(super) struct Admitted<'a> {
    pub management: &'a Management,
    /// The manifests as they were written.
    pub files: &'a State,
    pub after: State,
    pub writes: Vec<AppliedObject>,
    pub deletions: Vec<Deletion>,
    /// Cluster API's objects that left the whole set of files, when nothing says whether they are deleted.
    pub left_behind: State,
    pub appliers: Arc<Appliers<'a>>,
    /// What else the appliers may make of the change, and why that is open.
    pub otherwise: Vec<(State, Reason)>,
    /// The objects to which earlier edits may come now that they are no longer skipped.
    pub lifted: Vec<(Arc<Object>, Reason)>,
    pub assumptions: Vec<String>,
    pub findings: Vec<Finding>,
    /// False when a manifest cannot be read, or a write or a deletion is refused.
    pub is_whole: bool,
}

impl<'a> Admitted<'a> {
    pub fn apply(
        question: &Question,
        management: &'a Management,
        Files { new, base, previous }: &'a Files,
        inputs: &Inputs,
        options: &'a Options,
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
        let before = cleared.as_ref().unwrap_or(objects);
        // A past commit cannot be mended, so its faults are blind spots.
        let given = inputs.previous.iter().filter(|_| !options.whole_set);
        let is_readable = [&inputs.files, &inputs.deleted].into_iter().chain(given).all(|it| it.faults().is_empty());
        let [base_set, previous_set] = [base, previous].map(|past| past.as_ref().map(|it| &it.indexed));
        let scene = Scene::new(&new.indexed, objects, base_set, previous_set, options);
        let appliers = Arc::new(Appliers::new(scene, question.plans_a_change()));
        // A document that cannot be read may be the very object that seems to be gone.
        let past = base_set.or(previous_set).filter(|_| is_readable);
        let absent =
            past.map(|past| prune::absent(&prune::absent(past, &new.indexed), &named.gone)).unwrap_or_default();

        let in_reading = |reading| {
            let mut applied = apply::all_by(&new.written, before, installation, crds, &appliers, reading);
            bystanders::excuse(&mut applied, management, &new.indexed);
            let is_whole_set = options.whole_set
                || previous.is_some()
                || base_set.is_some_and(|base| prune::is_the_whole_set(base, &applied.writes, &applied.skipped));
            let mut leaving = Leaving::sort(&absent, &appliers, reading, is_whole_set);
            let refused = apply::stop_at_refusals(&mut applied, &mut leaving.pruned, &appliers, reading);
            let mut admitted = Self {
                management,
                files: &new.indexed,
                is_whole: is_readable && applied.writes.iter().all(|write| write.after.is_some()),
                after: applied.after.with(applied.writes.iter().filter_map(with_new_replicas)),
                writes: applied.writes,
                deletions: refused,
                left_behind: State::default(),
                appliers: appliers.clone(),
                otherwise: Vec::new(),
                lifted: Vec::new(),
                assumptions: Vec::new(),
                findings: applied.findings,
            };
            admitted.left_behind = pruning::that_matter(&leaving.unsettled, &admitted.after);
            admitted.findings.extend(prune::warning(&admitted.left_behind));
            let pruned = named.gone.with(leaving.pruned.iter().map(|(object, _)| object.clone()));
            let recreated = pruning::lost_in_recreation(&applied.recreated, &admitted.writes, &admitted.after);
            // A base has what it names. Previous manifests may name what the state lacks.
            admitted.delete(&pruned.with(recreated), if previous.is_some() { &pruned } else { &named.gone });
            admitted.findings.append(&mut leaving.notes);
            (admitted, leaving)
        };
        let (mut admitted, leaving) = in_reading(0);
        if question.plans_a_change() {
            let doubt = format!("it goes under another tool or merge that fits the objects; {}", Advice::NameApplier);
            for (other, leaving) in (1..appliers.readings().max(leaving.readings)).map(in_reading) {
                let after = prune::delete(&other.left_behind.with(leaving.doubtful()), &other.after).0;
                admitted.otherwise.push((after, Reason::new(&APPLIER_UNKNOWN, doubt.clone())));
            }
            admitted.otherwise.extend(leaving.alternatives(appliers.moved(), &admitted.after));
            admitted.findings.extend(leaving.unseen(management).filter(|_| previous.is_some()));
            admitted.lifted = lifted_skips::doubts(&appliers, management, &mut admitted.findings);
            admitted.assumptions = appliers.assumptions(absent.all());
        }
        if let Some(past) = base.as_ref().or(previous.as_ref()) {
            admitted.findings.extend(copies::ambiguous(&past.written, &past.indexed));
        }
        admitted.findings.extend(misplaced.iter().map(|manifest| manifest.finding(options)));
        Ok(admitted)
    }

    pub fn states(&self) -> BeforeAfter<'_> {
        self.management.with(&self.after)
    }

    pub fn server(&self) -> ApiServer<'_> {
        self.management.server(&self.after, self.files)
    }

    /// `named` are those of `gone` that need not exist.
    fn delete(&mut self, gone: &State, named: &State) {
        if gone.all().is_empty() && self.deletions.is_empty() {
            return;
        }
        let (after, deletions) = prune::delete(gone, &self.after);
        self.after = after;
        self.deletions.extend(deletions);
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

/// Takes the first two steps again, for other files or from another `origin`, and gives what `then` makes of the result.
pub(super) fn anew<T>(
    question: &Question,
    files: &Files,
    inputs: &Inputs,
    options: &Options,
    origin: Option<Release>,
    then: impl FnOnce(&Admitted) -> T,
) -> Result<T, Error> {
    let management = Management::load(question, files, inputs, options, origin)?;
    let admitted = Admitted::apply(question, &management, files, inputs, options)?;
    Ok(then(&admitted))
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
    let server_side =
        Mode::ServerSide { manager, force: options.force_conflicts, previous: None, takeover: Takeover::Kubectl };
    if options.server_side { server_side } else { Mode::ClientSide }
}
