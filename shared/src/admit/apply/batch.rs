//! Applying a set of manifests, so that the order of the files never matters.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use rayon::prelude::*;
use serde_json::Value;

use super::appliers::{Appliers, Handling};
use super::attempt::{self, Attempt};
use super::dry_run::Trial;
use super::endpoint::Endpoint;
use super::mode::Mode;
use super::server::ApiServer;
use super::spelling::Spellings;
use super::stored::{AppliedObject, stored_object};
use super::unowned;
use crate::admit::webhooks;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, CRD};
use crate::load::api::crds::Crds;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::codes::apply::{CRD_MISSING, DUPLICATE_OBJECT, KIND_NOT_SERVED, STALE_MANIFEST};
use crate::report::codes::input::UNREADABLE_DOCUMENT;
use crate::report::{Advice, Finding};

#[derive(Default)]
pub(crate) struct Applied {
    pub after: State,
    /// One for each object, by phase and then by kind, namespace and name.
    pub writes: Vec<AppliedObject>,
    /// The manifests that their applier leaves alone. They have no write.
    pub skipped: Vec<Arc<Object>>,
    /// The manifests whose objects are deleted first. `after` has the old object, unless its successor does as well.
    pub recreated: Vec<Arc<Object>>,
    pub findings: Vec<Finding>,
}

enum Outcome {
    Refused,
    Unchanged,
    Stored(Value),
    Skipped,
    /// With the outcome for the successor. `None` when what matters is all that goes with the old object.
    Recreated(Option<Box<Outcome>>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Crds,
    Others,
    Classes,
    Clusters,
}

/// Applies `files`, whose namespaces have been defaulted, with kubectl. A refused object changes nothing.
pub(crate) fn all(
    files: &[Arc<Object>],
    before: &State,
    installation: &Installation,
    crds: &Crds,
    mode: &Mode,
) -> Applied {
    apply(files, before, installation, crds, |_| 0, |_| Handling::plain(*mode))
}

/// As [`all`], with each object's own applier in this reading of `appliers`.
pub(crate) fn all_by(
    files: &[Arc<Object>],
    before: &State,
    installation: &Installation,
    crds: &Crds,
    appliers: &Appliers,
    reading: usize,
) -> Applied {
    let turn = |manifest: &Object| appliers.turn(manifest, reading);
    apply(files, before, installation, crds, turn, |manifest| appliers.way(manifest, reading).handling.clone())
}

fn apply<'h>(
    files: &'h [Arc<Object>],
    before: &State,
    installation: &Installation,
    crds: &Crds,
    turn: impl Fn(&Object) -> i64,
    handling: impl Fn(&'h Object) -> Handling<'h> + Sync,
) -> Applied {
    let spellings = Spellings::new(before.all(), files, crds);
    let mut applied = in_phases(files, before, installation, crds, turn, |server, copies, current| {
        let duplicates = duplicates(copies);
        if !duplicates.is_empty() {
            return (Outcome::Refused, duplicates);
        }
        let (manifest, handling) = (copies[0], handling(copies[0]));
        let (value, mode) = (attempt::as_sent(manifest, current, &handling), &handling.mode);
        let mut trial = Trial::of(server, &value);
        let (mut write, is_recreated) = match attempt::of(server, manifest, &value, current, &handling, trial.as_mut())
        {
            Attempt::Skipped(issue) => return (Outcome::Skipped, Vec::from_iter(issue.map(|it| it.on(manifest)))),
            Attempt::Written(write) => (write, false),
            Attempt::Recreated(write) => (write, true),
        };
        if write.issues.iter().all(|issue| issue.code != &KIND_NOT_SERVED) {
            write.issues.extend(spellings.refusal(manifest));
        }
        write.issues.extend(sends_managed_fields(manifest, mode));
        let merged_into = current.filter(|_| !is_recreated);
        write.issues.extend(merged_into.and_then(|current| unowned::kept_field(server, &value, current, &write, mode)));
        let is_refused = write.is_refused();
        write.issues.extend(trial.into_iter().flat_map(|trial| trial.remarks));
        let findings = write.issues.into_iter().map(|issue| server.finding(issue, manifest, &write.stored)).collect();
        let outcome = match write.changes_nothing {
            _ if is_refused => Outcome::Refused,
            true => Outcome::Unchanged,
            false => Outcome::Stored(write.stored),
        };
        if !is_recreated {
            return (outcome, findings);
        }
        let kind = manifest.group_kind();
        let has_successor = is_refused || kind.is_inert() || !kind.is_cluster_api();
        (Outcome::Recreated(has_successor.then(|| outcome.into())), findings)
    });
    let mistyped = applied.writes.par_iter().flat_map_iter(|write| mistyped_before(write, installation, crds));
    applied.findings.par_extend(mistyped);
    applied.findings.extend(missing_crds(&applied.writes, installation, crds));
    applied
}

/// The state once `files` have been applied with plain `kubectl apply`, taking it that none was refused.
pub(crate) fn assume(files: &[Arc<Object>], before: &State, installation: &Installation, crds: &Crds) -> State {
    let applied = in_phases(
        files,
        before,
        installation,
        crds,
        |_| 0,
        |server, copies, current| {
            (Outcome::Stored(server.dry_merge(&copies[0].parse_intent(), current, &Mode::ClientSide)), Vec::new())
        },
    );
    applied.after
}

/// `write` gets every copy of one object that the files have, and gives what is stored. Each `turn` has all phases.
fn in_phases<'f>(
    files: &'f [Arc<Object>],
    before: &State,
    installation: &Installation,
    crds: &Crds,
    turn: impl Fn(&Object) -> i64,
    write: impl Fn(&ApiServer, &[&'f Arc<Object>], Option<&Object>) -> (Outcome, Vec<Finding>) + Sync,
) -> Applied {
    let mut phases: BTreeMap<_, BTreeMap<_, Vec<&Arc<Object>>>> = BTreeMap::new();
    for (position, file) in files.iter().enumerate() {
        // Objects without a name are not copies of each other.
        let identity = (file.group_kind(), file.namespace(), file.name(), file.name().is_empty().then_some(position));
        phases.entry((turn(file), Phase::of(file))).or_default().entry(identity).or_default().push(file);
    }
    let pending = State::new(files.iter().cloned());
    let mut applied = Applied { after: before.clone(), ..Applied::default() };
    for objects in phases.into_values() {
        let state = &applied.after;
        let server = ApiServer { installation, crds, admission: webhooks::Context::new(installation, state, &pending) };
        let apply = |copies: Vec<&'f Arc<Object>>| {
            let (manifest, before) = (copies[0], state.counterpart(copies[0]));
            let (outcome, findings) = write(&server, &copies, before.map(|it| &**it));
            let is_recreated = matches!(outcome, Outcome::Recreated(_));
            (manifest, is_recreated, outcome.into_write(manifest, before, crds), findings)
        };
        let objects: Vec<_> = objects.into_values().collect();
        let done: Vec<_> = objects.into_par_iter().map(apply).collect();
        drop(server);
        applied.after = state.with(done.iter().filter_map(|(_, _, write, _)| write.as_ref()?.edited()).cloned());
        for (manifest, is_recreated, write, findings) in done {
            if is_recreated {
                applied.recreated.push(manifest.clone());
            } else if write.is_none() {
                applied.skipped.push(manifest.clone());
            }
            applied.writes.extend(write);
            applied.findings.extend(findings);
        }
    }
    applied
}

impl Outcome {
    fn into_write(self, manifest: &Arc<Object>, before: Option<&Arc<Object>>, crds: &Crds) -> Option<AppliedObject> {
        let after = match self {
            Self::Refused => None,
            Self::Unchanged => before.cloned(),
            Self::Stored(stored) => Some(stored_object(stored, before.map(|it| &**it), manifest, crds)),
            Self::Skipped => return None,
            Self::Recreated(successor) => return successor?.into_write(manifest, before, crds),
        };
        Some(AppliedObject { manifest: manifest.clone(), before: before.cloned(), after })
    }
}

impl Phase {
    fn of(object: &Object) -> Self {
        match object.group_kind() {
            CRD => Self::Crds,
            CLUSTER_CLASS => Self::Classes,
            CLUSTER => Self::Clusters,
            _ => Self::Others,
        }
    }
}

fn duplicates(copies: &[&Arc<Object>]) -> Vec<Finding> {
    let Some((first, rest)) = copies.split_first().filter(|(_, rest)| !rest.is_empty()) else { return Vec::new() };
    let content = first.parse_intent();
    let name = FieldPath::of("metadata.name");
    let message = format!("{} {} is given twice, with different content", first.kind(), first.name());
    let issue = FieldError::new(&DUPLICATE_OBJECT, name.clone(), message).related(name, "the other one");
    let differing = rest.iter().filter(|copy| copy.parse_intent() != content);
    let help =
        format!("remove or rename one of them; if they are for two management clusters, {}", Advice::SplitTargets);
    differing.map(|copy| issue.clone().help(help.clone()).between(copy, Some(first))).collect()
}

/// No API server holds a value of the wrong type, so what such an edit starts from is not known.
fn mistyped_before(write: &AppliedObject, installation: &Installation, crds: &Crds) -> Vec<Finding> {
    let is_owed_a_check = |before: &&Arc<Object>| write.edited().is_some() && before.group_kind().is_cluster_api();
    let Some(before) = write.before.as_ref().filter(is_owed_a_check) else { return Vec::new() };
    let endpoint = Endpoint::new(before.api_version(), before.kind(), installation, crds);
    let value = before.parse_intent();
    let mut faults = endpoint.contract_faults(&value);
    // A state may be older than its CRD, while a base is a manifest like any other.
    if faults.is_empty() && before.is_derived() {
        faults = endpoint.type_faults(&value);
    }
    let finding = |fault: FieldError| {
        let message = format!("the object before the change cannot have been stored: {} has a wrong value", fault.path);
        FieldError::new(&UNREADABLE_DOCUMENT, fault.path, message).on(before)
    };
    faults.into_iter().map(finding).collect()
}

fn sends_managed_fields(manifest: &Object, mode: &Mode) -> Option<FieldError> {
    let is_refused = matches!(mode, Mode::ServerSide { .. }) && manifest.managed_fields_json().is_some();
    let message = "a manifest for server-side apply cannot have managedFields";
    is_refused.then(|| FieldError::new(&STALE_MANIFEST, FieldPath::of("metadata.managedFields"), message))
}

fn missing_crds(writes: &[AppliedObject], installation: &Installation, crds: &Crds) -> Option<Finding> {
    let types: BTreeSet<_> = writes.iter().map(|write| (write.manifest.kind(), write.manifest.api_version())).collect();
    let lacks_crd =
        |(kind, api_version): &(&str, &str)| Endpoint::new(api_version, kind, installation, crds).lacks_crd();
    let kinds: BTreeSet<_> = types.into_iter().filter(lacks_crd).map(|(kind, _)| kind).collect();
    (!kinds.is_empty()).then(|| {
        let kinds = Vec::from_iter(kinds).join(", ");
        let message = format!("not every field was checked: no CRD for {kinds}");
        Finding::new(&CRD_MISSING, message).with_help(Advice::SupplyCrds)
    })
}
