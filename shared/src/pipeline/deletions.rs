//! The objects that a change names for deletion, against what the input shows of them.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::copies::place;
use super::load::Management;
use crate::base::error::Error;
use crate::base::kinds;
use crate::load::before_after::Baseline;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::codes::deletion::NOTHING_TO_DELETE;
use crate::report::codes::scope::{NOT_READ, OUTSIDE_SNAPSHOT};
use crate::report::{Advice, Finding, Severity};

/// What `--delete` names. It is deleted before the files are applied.
pub(super) struct Named {
    /// What the files create again, as is done to edit an immutable template.
    pub recreated: State,
    pub gone: State,
}

impl Named {
    pub fn new(deleted: Vec<Arc<Object>>, files: &State) -> Result<Self, Error> {
        let (recreated, gone): (Vec<_>, Vec<_>) = deleted.into_iter().partition(|it| files.counterpart(it).is_some());
        if let Some(object) = recreated.iter().find(|object| !object.group_kind().is_inert()) {
            return Err(Error::BadInput(format!(
                "{} {} ({}) is both deleted and applied\n\
                 Take it out of the files to apply, or plan the deletion and the apply one after the other.",
                object.kind(),
                object.name(),
                place(object),
            )));
        }
        Ok(Self { recreated: State::new(recreated), gone: State::new(gone) })
    }
}

/// Why the report may lack what deleting this takes. `is_found` says that it, or something that it takes, is there.
pub(super) fn unseen(management: &Management, manifest: &Object, is_found: bool) -> Option<Finding> {
    let coverages = if management.baseline == Baseline::Assumed { &[] } else { &management.coverages[..] };
    let (kind, name) = (manifest.group_kind(), manifest.name());
    let namespace = if kind == kinds::NAMESPACE { name } else { manifest.namespace() };
    let issue = |code, message: String| FieldError::new(code, FieldPath::of("metadata.name"), message);

    let is_partial = !coverages.is_empty() && coverages.iter().all(|coverage| coverage.namespaces.is_some());
    if is_partial && manifest.defines_cluster_api_kind() {
        let message = "its objects go in every namespace, and only some were read from the cluster".into();
        return Some(issue(&NOT_READ, message).help(Advice::ReadAllNamespaces).on(manifest).into_blind_spot());
    }
    let reaches_clusters = kind.is_cluster_api() || kind == kinds::NAMESPACE;
    if is_partial && reaches_clusters && !namespace.is_empty() && !coverages.iter().any(|it| it.covers(namespace)) {
        let message = format!("namespace {namespace} was not read from the cluster, so its Machines are missing");
        let help = format!("take the snapshot with -A, or add one taken with -n {namespace}");
        return Some(issue(&OUTSIDE_SNAPSHOT, message).help(help).on(manifest).into_blind_spot());
    }
    if is_found {
        return None;
    }

    let is_listed = coverages.iter().any(|it| it.listed.contains(&kind.into()) || !it.served.contains(&kind.into()));
    let what = match namespace {
        "" => format!("{} {name}", kind.name),
        _ => format!("{} {name} in namespace {namespace}", kind.name),
    };
    let message = match kind {
        kinds::NAMESPACE => format!("the input has nothing in namespace {name}"),
        _ if kind.is_cluster_api() && is_listed => format!("{what} does not exist"),
        _ => format!("{what} is not in the input"),
    };
    let mut finding = issue(&NOTHING_TO_DELETE, message).help("check its name and namespace").on(manifest);
    // A saved `kubectl get` that has one object of a kind in a namespace is taken to have them all.
    let mut neighbours = management.objects.of_kind(kind).iter().filter(|it| it.namespace() == namespace);
    let was_exported = management.baseline != Baseline::Assumed && kind.is_cluster_api() && neighbours.next().is_some();
    finding.blind_spot = reaches_clusters && !kind.is_inert() && !is_listed && !was_exported;
    if !reaches_clusters {
        // Other kinds are not read, so their absence says little.
        finding.severity = Severity::Note;
    }
    Some(finding)
}
