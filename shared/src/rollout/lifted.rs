//! Holds that a change lifts. A plan between manifests cannot see the Machines that were waiting behind them.

use super::scene::Scene;
use super::target::Target;
use crate::issue::Issue;
use crate::kinds::CLUSTER;
use crate::labels;
use crate::path::FieldPath;
use crate::report::Finding;
use crate::report::codes::rollout::HOLD_LIFTED;
use crate::world::Resource;

pub(crate) fn lifted_hold(path: FieldPath, hold: &str) -> Issue {
    Issue::new(&HOLD_LIFTED, path, format!("this ends {hold}, so Machines that were waiting are replaced too"))
        .help("manifests do not show those Machines: plan against the cluster or a snapshot")
}

pub(super) fn of_owner(scene: &Scene, target: &Target) -> Option<Issue> {
    lifted(target.before.as_ref().filter(|_| scene.world.is_from_manifests)?, target.after.as_ref()?)
}

pub(super) fn of_cluster(scene: &Scene) -> Option<Finding> {
    let world = scene.world;
    let new = scene.cluster.filter(|cluster| world.is_from_manifests && world.is_edited(cluster))?;
    let old = world.before.get(CLUSTER, new.namespace(), new.name())?;
    Some(lifted(&world.read(old), &world.read(new))?.on(new))
}

fn lifted(before: &Resource, after: &Resource) -> Option<Issue> {
    let hold = hold_of(before).filter(|_| hold_of(after).is_none())?;
    Some(lifted_hold(FieldPath::of("spec"), hold))
}

fn hold_of(object: &Resource) -> Option<&'static str> {
    if labels::is_paused(&object.value) {
        return Some("a pause");
    }
    object.rolls_on_delete().then_some("the strategy OnDelete")
}
