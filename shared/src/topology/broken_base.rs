//! A base whose class cannot generate a Cluster's objects, so that nothing shows what the Machines were made from.

use super::failure::Failure;
use super::reconcile::Reconcile;
use super::role::Group;
use crate::report::codes::scope::BASE_INVALID;
use crate::report::{Advice, Finding};

/// For a group whose objects are missing, and which the change reaches.
pub(super) fn warning(reconcile: &Reconcile, group: Group) -> Option<Finding> {
    let old = reconcile.old.filter(|_| reconcile.states.is_from_manifests())?;
    let Failure::InClass(issue, _) = reconcile.generate(old, group, &old.cluster.topology.version).err()? else {
        return None;
    };
    let finding = Finding::new(&BASE_INVALID, format!("the base cannot generate {group}: {}", issue.message));
    Some(Finding {
        object: Some(old.cluster.object.reference()),
        source: old.blueprint.object.locate(&issue.path),
        preexisting: true,
        ..finding.with_help(Advice::SupplyState)
    })
}
