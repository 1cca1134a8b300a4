//! Deleting objects: those that are named, and those that the base has and the new manifests lack.

use std::collections::BTreeMap;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::{AppliedObject, cascade};
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, NAMESPACE};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::Topology;
use crate::load::state::State;
use crate::report::codes::admission::CLASS_IN_USE;
use crate::report::codes::scope::LEFT_THE_FILES;
use crate::report::{Advice, Finding};

pub(crate) struct Deletion {
    /// As it was named, or as it is stored if it goes with another object.
    pub manifest: Arc<Object>,
    pub refusal: Option<Finding>,
}

/// The objects of the base that the files lack.
pub(crate) fn absent(base: &State, files: &State) -> State {
    State::new(base.all().iter().filter(|object| files.counterpart(object).is_none()).cloned())
}

/// Only who applies everything applies an unchanged Cluster, owner or Namespace again, or nothing but
/// unchanged objects of other projects.
pub(crate) fn is_the_whole_set(base: &State, writes: &[AppliedObject], skipped: &[Arc<Object>]) -> bool {
    let is_repeated = |write: &AppliedObject| write.after.is_some() && write.edited().is_none();
    let mut repeated = writes.iter().filter(|write| is_repeated(write)).map(|write| &write.manifest).chain(skipped);
    let stands_for_all = |manifest: &Object| manifest.group_kind().owns_machines() || manifest.is(NAMESPACE);
    let is_ours = |manifest: &Object| manifest.group_kind().is_cluster_api() || manifest.group_kind().is_ocm();
    (!writes.is_empty() && writes.iter().all(|write| is_repeated(write) && !is_ours(&write.manifest)))
        || repeated.any(|manifest| stands_for_all(manifest) && base.counterpart(manifest).is_some())
}

/// For objects that are gone from the files while nothing says what becomes of them.
pub(crate) fn warning(gone: &State) -> Option<Finding> {
    let first = gone.all().iter().min_by_key(|object| (!object.is(CLUSTER), !object.group_kind().owns_machines()))?;
    let others = match gone.all().len() - 1 {
        0 => "is".into(),
        more => format!("and {more} more objects are"),
    };
    let message = format!("{} {} {others} in the base, and gone from the files", first.kind(), first.name());
    let issue = FieldError::new(&LEFT_THE_FILES, FieldPath::of("metadata.name"), message);
    Some(issue.help(Advice::ChoosePrune).on(first))
}

/// The state without `named` and what Kubernetes takes with them, as far as the webhooks let them go.
pub(crate) fn delete(named: &State, after: &State) -> (State, Vec<Deletion>) {
    let gone = State::new(cascade::taken(named, after).into_iter().chain(named.all().iter().cloned()));
    let mut users = BTreeMap::new();
    for cluster in after.of_kind(CLUSTER).iter().filter(|cluster| gone.counterpart(cluster).is_none()) {
        if let Some((namespace, name)) = Topology::class_key(&cluster.parse_intent()) {
            users.entry((namespace.to_owned(), name.to_owned())).or_insert(cluster);
        }
    }
    let refusal = |class: &Arc<Object>| {
        let user = users.get(&(class.namespace().into(), class.name().into())).filter(|_| class.is(CLUSTER_CLASS))?;
        let message = format!("the class cannot be deleted while Cluster {} uses it", user.name());
        let issue = FieldError::new(&CLASS_IN_USE, FieldPath::of("metadata.name"), message);
        Some(issue.help("move its Clusters to another class in one change, and delete it in the next").on(class))
    };
    let deletions: Vec<_> =
        gone.all().iter().map(|it| Deletion { refusal: refusal(it), manifest: it.clone() }).collect();
    let deleted = deletions.iter().filter(|it| it.refusal.is_none()).map(|it| it.manifest.clone());
    (after.without(deleted), deletions)
}
