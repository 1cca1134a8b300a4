//! Step one: the manifests, and the management cluster as it is before they are applied.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::question::Question;
use super::{copies, namespaces};
use crate::admit::apply::{self, ApiServer};
use crate::admit::webhooks::Context;
use crate::base::error::Error;
use crate::base::kinds::{CLUSTER, CRD};
use crate::base::release::Release;
use crate::load::api::crds::Crds;
use crate::load::before_after::{Baseline, BeforeAfter};
use crate::load::coverage::{Coverage, Need};
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::report::ReleaseSource;
use crate::topology;

/// Manifests, each in its namespace.
pub(super) struct ManifestSet {
    /// As they were given, copies included.
    pub written: Vec<Arc<Object>>,
    pub indexed: State,
}

pub(super) struct Files {
    pub new: ManifestSet,
    /// Those that were applied last.
    pub base: Option<ManifestSet>,
    /// The same, when the state says what runs.
    pub previous: Option<ManifestSet>,
}

/// No later step changes it, and every thread reads the same one.
pub(super) struct Management {
    pub installation: Installation,
    /// The other installations that fit the input, when it does not show the release.
    pub candidates: Vec<Installation>,
    pub crds: Crds,
    pub objects: State,
    pub baseline: Baseline,
    /// What was read, for each state that says so.
    pub coverages: Vec<Coverage>,
    /// Whether two states gave one object with different statuses.
    pub mixes_moments: bool,
    pub now: Timestamp,
}

impl Files {
    pub fn load(question: &Question, inputs: &Inputs, options: &Options) -> Self {
        let set = |written: Vec<_>| ManifestSet { indexed: State::new(written.iter().cloned()), written };
        let new = if question.applies_files() { namespaces::defaulted(&inputs.files, options) } else { Vec::new() };
        let [base, previous] =
            [&inputs.base, &inputs.previous].map(|past| Some(set(namespaces::defaulted(past.as_ref()?, options))));
        Self { new: set(new), base, previous }
    }
}

impl Management {
    /// The files have a say only through their CRDs, and in what they install. See [`Installation::after_change`] for `origin`.
    pub fn load(
        question: &Question,
        files: &Files,
        inputs: &Inputs,
        options: &Options,
        origin: Option<Release>,
    ) -> Result<Self, Error> {
        let coverages = Coverage::all_in(&inputs.state)?;
        let chosen =
            options.capi_version.as_deref().map(str::parse::<Release>).transpose().map_err(Error::BadOption)?;
        let (state, mixes_moments) = copies::merge_states(namespaces::defaulted(&inputs.state, options))?;
        let manifests = State::new(files.base.iter().chain([&files.new]).flat_map(|set| &set.written).cloned());
        let crds = State::new(state.of_kind(CRD).iter().chain(manifests.of_kind(CRD)).cloned());
        let crds = Crds::reusing(&crds, &inputs.compiled);
        let mut installation = if question.judges_machines() {
            let base = files.base.as_ref().map(|base| &base.indexed);
            Installation::after_change(&state, base, &files.new.indexed, chosen, origin)
        } else {
            Installation::detect(&state, &manifests, chosen)
        };
        installation.users_tables = options.providers.as_slice().into();
        installation.compiled = inputs.compiled.for_check();
        installation.hides_gates = coverages.iter().flat_map(|it| &it.gaps).any(|gap| gap.need == Need::FeatureGates);
        let mut answers = inputs.answers.clone();
        answers.is_about_all = !question.applies_files();
        installation.set_answers(&answers);
        if installation.is_guessed() && installation.core == Release::NEWEST && crds.are_newer_than_our_tables() {
            installation = installation.at(Release::NEXT, ReleaseSource::Crds);
        }
        let candidates =
            if question.plans_a_change() { installation.candidates(files.base.is_some()) } else { Vec::new() };
        let has_other_rules = installation.source == ReleaseSource::Flag || installation.upgrade.former.is_some();
        let baseline = match files.base {
            Some(_) => Baseline::Assumed,
            None if !question.applies_files() || has_other_rules => Baseline::Observed,
            None => Baseline::Reconciled,
        };
        let mut management = Self {
            installation,
            candidates,
            crds,
            objects: state,
            baseline,
            coverages,
            mixes_moments,
            now: inputs.now,
        };
        if let Some(base) = &files.base {
            management.objects = management.rolled_out(&base.indexed);
        }
        Ok(management)
    }

    /// The management cluster, and what an apply has made of it.
    pub fn with<'a>(&'a self, after: &'a State) -> BeforeAfter<'a> {
        let Self { installation, crds, objects, baseline, now, .. } = self;
        BeforeAfter {
            installation,
            crds,
            before: objects,
            after,
            coverages: &self.coverages,
            now: *now,
            baseline: *baseline,
        }
    }

    /// Its API server, while it has `stored` and is being sent `pending`.
    pub fn server<'a>(&'a self, stored: &'a State, pending: &'a State) -> ApiServer<'a> {
        let Self { installation, crds, .. } = self;
        ApiServer { installation, crds, admission: Context::new(installation, stored, pending) }
    }

    /// The objects once `base` has been applied and every controller is done. The state lends only what `base` lacks.
    fn rolled_out(&self, base: &State) -> State {
        let named = base.of_kind(CLUSTER).iter().map(|cluster| (cluster.namespace(), cluster.name()));
        let members = base.all().iter().map(|object| (object.namespace(), object.cluster()));
        let clusters: BTreeSet<_> = named.chain(members).filter(|(_, name)| !name.is_empty()).collect();
        let is_superseded = |object: &Object| {
            base.counterpart(object).is_some() || clusters.contains(&(object.namespace(), object.cluster()))
        };
        let rest = State::new(self.objects.all().iter().filter(|object| !is_superseded(object)).cloned());
        let installation = self.installation.former();
        let stored = apply::assume(base.all(), &rest, installation, &self.crds);
        stored.with(topology::assume_generated(
            BeforeAfter { installation, before: &stored, ..self.with(&stored) },
            base.of_kind(CLUSTER),
        ))
    }
}
