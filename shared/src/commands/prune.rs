//! Deleting what the base has and the new manifests lack, as GitOps tools do.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::issue::Issue;
use crate::kinds::{CLUSTER, CLUSTER_CLASS};
use crate::manifest::Object;
use crate::model::Topology;
use crate::path::FieldPath;
use crate::report::Finding;
use crate::report::codes::admission::CLASS_IN_USE;
use crate::state::State;

pub(super) struct Deletion {
    /// As the base has it.
    pub manifest: Arc<Object>,
    pub refusal: Option<Finding>,
}

pub(super) fn absent(base: &[Arc<Object>], files: &State, after: State) -> (State, Vec<Deletion>) {
    let gone = State::new(base.iter().filter(|object| files.counterpart(object).is_none()).cloned());
    if gone.all().is_empty() {
        return (after, Vec::new());
    }
    let mut users = BTreeMap::new();
    for cluster in after.of_kind(CLUSTER).iter().filter(|cluster| gone.counterpart(cluster).is_none()) {
        if let Some((namespace, name)) = Topology::class_key(&cluster.parse_intent()) {
            users.entry((namespace.to_owned(), name.to_owned())).or_insert(cluster);
        }
    }
    let refusal = |class: &Arc<Object>| {
        let user = users.get(&(class.namespace().into(), class.name().into())).filter(|_| class.is(CLUSTER_CLASS))?;
        let message = format!("the class cannot be deleted while Cluster {} uses it", user.name());
        let issue = Issue::new(&CLASS_IN_USE, FieldPath::of("metadata.name"), message);
        Some(issue.help("move its Clusters to another class in one change, and delete it in the next").on(class))
    };
    let deletions: Vec<_> =
        gone.all().iter().map(|it| Deletion { refusal: refusal(it), manifest: it.clone() }).collect();
    let deleted = State::new(deletions.iter().filter(|it| it.refusal.is_none()).map(|it| it.manifest.clone()));
    (State::new(after.all().iter().filter(|object| deleted.counterpart(object).is_none()).cloned()), deletions)
}
