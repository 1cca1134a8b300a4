//! Holds that a change lifts. A plan between manifests cannot see the Machines that were waiting behind them.

use super::preflight;
use super::scene::Scene;
use super::target::Target;
use crate::issue::Issue;
use crate::kinds::{CLUSTER, MACHINE_DEPLOYMENT};
use crate::labels;
use crate::model::Reference;
use crate::path::FieldPath;
use crate::report::Reason;
use crate::report::codes::rollout::HOLD_LIFTED;
use crate::world::Resource;

pub(crate) fn lifted_hold(path: FieldPath, hold: &str) -> Issue {
    Issue::new(&HOLD_LIFTED, path, format!("this ends {hold}, so Machines that were waiting are replaced too"))
        .help("manifests do not show those Machines: plan against the cluster or a snapshot")
}

pub(crate) fn lifted_hold_doubt(hold: &str) -> Reason {
    Reason::new(
        &HOLD_LIFTED,
        format!("the change ends {hold}, and earlier edits may be waiting; plan against the cluster"),
    )
}

/// The hold on this owner that the change ends. `templates` are the references that its new Machines need.
pub(super) fn of_owner(scene: &Scene, target: &Target, templates: &[FieldPath]) -> Option<&'static str> {
    let (before, after) =
        target.before.as_ref().zip(target.after.as_ref()).filter(|_| scene.world.is_from_manifests)?;
    let is_deployment = after.kind() == MACHINE_DEPLOYMENT;
    let is_supplied = |path: &FieldPath| {
        let [old, new] = [before, after].map(|owner| path.get(&owner.value).and_then(Reference::read));
        old == new && old.is_some_and(|it| scene.stored_before(&it).is_none() && scene.stored_after(&it).is_some())
    };
    let holds = [
        (is_unpaused(target) || is_cluster_unpaused(scene), "a pause"),
        (before.rolls_on_delete() && !after.rolls_on_delete(), "the strategy OnDelete"),
        (is_deployment && scene.control_plane().is_some_and(is_unpaused), "the wait for a paused control plane"),
        (
            is_deployment && preflight::failed_before(scene, before) && preflight::failed_check(scene, after).is_none(),
            "a failing preflight check",
        ),
        (templates.iter().any(is_supplied), "the wait for a template that the base lacks"),
    ];
    holds.into_iter().find(|(is_lifted, _)| *is_lifted).map(|(_, hold)| hold)
}

fn is_unpaused(target: &Target) -> bool {
    let is_paused = |owner: &Option<Resource>| owner.as_ref().is_some_and(|it| labels::is_paused(&it.value));
    is_paused(&target.before) && !is_paused(&target.after)
}

fn is_cluster_unpaused(scene: &Scene) -> bool {
    let Some(new) = scene.cluster.filter(|cluster| scene.world.is_edited(cluster)) else { return false };
    let old = scene.world.before.get(CLUSTER, new.namespace(), new.name());
    old.is_some_and(|old| old.spec()["paused"] == true) && scene.cluster_spec["paused"] != true
}
