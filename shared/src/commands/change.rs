//! From the inputs to the management cluster before and after the apply.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{copies, namespaces, prune};
use crate::apply::{self, AppliedObject, Mode};
use crate::crds::Crds;
use crate::installation::Installation;
use crate::kinds::{CLUSTER, CRD};
use crate::manifest::{Manifests, Object};
use crate::release::Release;
use crate::report::{Command, Finding};
use crate::request::{Error, Inputs, Options};
use crate::state::State;
use crate::topology;
use crate::world::World;

pub(super) struct Change {
    pub installation: Installation,
    pub crds: Crds,
    /// The manifests as they were written.
    pub files: State,
    pub before: State,
    pub after: State,
    pub writes: Vec<AppliedObject>,
    pub deletions: Vec<prune::Deletion>,
    /// Cluster API's objects that left the whole set of files, when nothing says whether they are deleted.
    pub left_behind: State,
    pub findings: Vec<Finding>,
    pub assumptions: Vec<String>,
    pub is_admitted: bool,
    now: Timestamp,
    is_from_manifests: bool,
}

impl Change {
    pub fn apply(command: Command, inputs: &Inputs, options: &Options) -> Result<Self, Error> {
        let chosen =
            options.capi_version.as_deref().map(str::parse::<Release>).transpose().map_err(Error::BadOption)?;
        let place = |manifests: &Manifests| namespaces::defaulted(manifests, options);
        let written = if command == Command::Rollout { Vec::new() } else { place(&inputs.files) };
        let written_base = inputs.base.as_ref().map(place);
        let base = written_base.as_ref().map(|objects| State::new(objects.iter().cloned()));
        let (state, merging) = copies::merge_states(place(&inputs.state))?;
        let files = State::new(written.iter().cloned());

        let manifests = State::new(written_base.iter().flatten().chain(&written).cloned());
        let installation = Installation::detect(&state, &manifests, chosen);
        let crds = Crds::new(&State::new(state.of_kind(CRD).iter().chain(manifests.of_kind(CRD)).cloned()));
        let before = match &base {
            Some(base) => rolled_out(base, &state, &installation, &crds, inputs.now),
            None => state,
        };
        let misplaced = namespaces::misplaced(inputs, options, &files, &before);
        let is_guessed = options.namespace.is_none() && options.default_namespace.is_none();
        if let Some(first) = misplaced.first().filter(|_| is_guessed && command == Command::Plan) {
            return Err(first.refusal());
        }

        let applied = apply::all(&written, &before, &installation, &crds, &mode(options));
        let (mut after, mut deletions, mut left_behind) = (applied.after, Vec::new(), State::default());
        // A document that cannot be read may be the very object that seems to be gone.
        if let Some(base) = base.as_ref().filter(|_| inputs.files.faults().is_empty()) {
            let gone = prune::absent(base, &files);
            match options.prune {
                Some(true) => (after, deletions) = prune::delete(&gone, &after),
                None if options.whole_set || prune::repeats_an_owner(base, &applied.writes) => {
                    left_behind = State::new(gone.all().iter().filter(|it| it.group_kind().is_cluster_api()).cloned());
                }
                _ => {}
            }
        }

        let mut findings = applied.findings;
        findings.extend(deletions.iter().filter_map(|deletion| deletion.refusal.clone()));
        findings.extend(prune::warning(&left_behind));
        findings.extend(misplaced.iter().map(|manifest| manifest.finding(options)));
        findings.extend(written_base.iter().zip(&base).flat_map(|(written, base)| copies::ambiguous(written, base)));
        let is_admitted = inputs.files.faults().is_empty()
            && applied.writes.iter().all(|write| write.after.is_some())
            && deletions.iter().all(|deletion| deletion.refusal.is_none());
        Ok(Self {
            installation,
            crds,
            files,
            before,
            after,
            writes: applied.writes,
            deletions,
            left_behind,
            findings,
            assumptions: merging.into_iter().collect(),
            is_admitted,
            now: inputs.now,
            is_from_manifests: base.is_some(),
        })
    }

    pub fn world(&self) -> World<'_> {
        let Self { installation, crds, before, after, now, is_from_manifests, .. } = self;
        World { installation, crds, before, after, now: *now, is_from_manifests: *is_from_manifests }
    }
}

pub(super) fn mode(options: &Options) -> Mode<'_> {
    let manager = options.field_manager.as_deref().unwrap_or("kubectl");
    let server_side = Mode::ServerSide { manager, force: options.force_conflicts, previous: None };
    if options.server_side { server_side } else { Mode::ClientSide }
}

/// The state once `base` has been applied and every controller is done. Of `state`, only what `base` lacks counts.
fn rolled_out(given: &State, state: &State, installation: &Installation, crds: &Crds, now: Timestamp) -> State {
    let clusters: BTreeSet<_> = (given.of_kind(CLUSTER).iter().map(|cluster| (cluster.namespace(), cluster.name())))
        .chain(
            given
                .all()
                .iter()
                .map(|object| (object.namespace(), object.cluster()))
                .filter(|(_, name)| !name.is_empty()),
        )
        .collect();
    let is_superseded = |object: &Object| {
        given.counterpart(object).is_some() || clusters.contains(&(object.namespace(), object.cluster()))
    };
    let rest = State::new(state.all().iter().filter(|object| !is_superseded(object)).cloned());
    let stored = apply::assume(given.all(), &rest, installation, crds);
    let world = World { installation, crds, before: &stored, after: &stored, now, is_from_manifests: true };
    stored.with(topology::assume_generated(world, given.of_kind(CLUSTER)))
}
