//! Whether the Clusters of one class can be run by another, or by a later edition of it.

use capi_check_schema::path::FieldPath;

use crate::base::release::{Behaviour, Release};
use crate::load::model::{Class, TemplateRef, WorkerKind};

/// The places in `new` that Clusters of `old` cannot follow, each with a clause that says why.
pub(in crate::admit::webhooks) fn incompatibilities(
    old: &Class,
    new: &Class,
    release: Release,
) -> Vec<(FieldPath, String)> {
    let mut pairs = vec![
        (&old.infrastructure.template, &new.infrastructure.template),
        (&old.control_plane.template, &new.control_plane.template),
    ];
    let [had, has] = [old, new].map(|class| class.control_plane.machine_infrastructure.as_ref());
    pairs.extend(had.zip(has));
    for kind in WorkerKind::ALL {
        let kept = new.workers(kind).iter().filter_map(|worker| Some((old.worker(kind, &worker.name)?, worker)));
        pairs.extend(kept.map(|(before, after)| (&before.infrastructure, &after.infrastructure)));
    }
    let mut found: Vec<_> = pairs.into_iter().filter_map(|(before, after)| changed_kind(before, after)).collect();
    if had.is_some() != has.is_some() && release.has(Behaviour::MachineInfrastructureIsFixed) {
        let fault = if has.is_some() { "cannot be added" } else { "cannot be removed" };
        found.push((new.control_plane.path.field("machineInfrastructure"), fault.into()));
    }
    found
}

fn changed_kind(old: &TemplateRef, new: &TemplateRef) -> Option<(FieldPath, String)> {
    let (before, after) = (old.group_kind(), new.group_kind());
    if before.name != after.name {
        return Some((new.path.field("kind"), format!("cannot change from {} to {}", before.name, after.name)));
    }
    let fault = format!("cannot change its group from {:?} to {:?}", before.group, after.group);
    (before.group != after.group).then(|| (new.path.field("apiVersion"), fault))
}
