//! What the apply itself does to Cluster API's objects.

use std::sync::Arc;

use rayon::prelude::*;

use super::admit::Admitted;
use crate::admit::apply::AppliedObject;
use crate::base::kinds::{CRD, NAMESPACE};
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::report::{Update, UpdateAction};

pub(super) fn of_manifests(admitted: &Admitted) -> Vec<Update> {
    let is_listed = |object: &Object| object.group_kind().is_cluster_api();
    let writes = admitted.writes.par_iter().filter(|write| is_listed(&write.manifest));
    let mut updates: Vec<_> = writes.filter_map(|write| of_write(admitted.states(), write)).collect();
    let is_container = |object: &Object| object.is(NAMESPACE) || object.is(CRD);
    for deletion in admitted.deletions.iter().filter(|it| is_listed(&it.manifest) || is_container(&it.manifest)) {
        let action = if deletion.refusal.is_some() { UpdateAction::Refused } else { UpdateAction::Delete };
        updates.push(update(&deletion.manifest, action));
    }
    updates
}

fn of_write(states: BeforeAfter, write: &AppliedObject) -> Option<Update> {
    match (&write.before, &write.after) {
        (_, None) => Some(update(&write.manifest, UpdateAction::Refused)),
        (None, Some(_)) => Some(update(&write.manifest, UpdateAction::Create)),
        (Some(before), Some(after)) if Arc::ptr_eq(before, after) => None,
        (Some(before), Some(after)) => {
            let mut changes = states.read(after).changes_from(&states.read(before).value);
            // The webhook puts variables in an order of its own, which means nothing.
            changes.retain(|change| {
                change.path != "spec.topology.variables" || change.from.is_none() || change.to.is_none()
            });
            (!changes.is_empty())
                .then(|| Update { changes: changes.into(), ..update(&write.manifest, UpdateAction::Update) })
        }
    }
}

fn update(manifest: &Object, action: UpdateAction) -> Update {
    Update { object: manifest.reference(), action, cluster: None, role: None, changes: Default::default() }
}
