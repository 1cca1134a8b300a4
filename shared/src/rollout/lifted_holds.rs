//! Holds that a change lifts. A plan between manifests cannot see the Machines that were waiting behind them.

use super::cluster_view::ClusterView;
use super::preflight;
use crate::load::model::Reference;
use crate::load::owners::{DesiredOwner, Field, LiftedHold, MachineOwner, Matching};

/// The hold on this owner that the change ends, of those that no topology has a part in.
pub(super) fn of_owner(view: &ClusterView, target: &DesiredOwner, needs_templates: bool) -> Option<LiftedHold> {
    if !view.states.is_from_manifests() {
        return None;
    }
    let (before, after) = target.both()?;
    let is_deployment = after.rules.matching == Matching::MachineDeployment;
    let passes_preflight_now =
        || preflight::failed_before(view, before) && preflight::failed_check(view, after).is_none();
    let is_supplied = |(old, new): (&Field<Option<Reference>>, &Field<Option<Reference>>)| {
        let is_added = |it| view.stored_before(it).is_none() && view.stored_after(it).is_some();
        old.value == new.value && old.value.as_ref().is_some_and(is_added)
    };
    let stalls = |it: &MachineOwner| it.rules.plane().is_some_and(|rules| (rules.strategy)(it).stall.is_some());
    let mut templates = before.templates().into_iter().zip(after.templates());
    LiftedHold::first([
        (is_unpaused(target) || (view.was_paused && !view.cluster_spec.is_paused), LiftedHold::Pause),
        (before.rolls_on_delete && !after.rolls_on_delete, LiftedHold::OnDelete),
        (stalls(before) && !stalls(after), LiftedHold::Stall),
        (is_deployment && view.control_plane().is_some_and(is_unpaused), LiftedHold::ControlPlanePause),
        (is_deployment && passes_preflight_now(), LiftedHold::Preflight),
        (needs_templates && templates.any(is_supplied), LiftedHold::MissingTemplate),
    ])
}

fn is_unpaused(target: &DesiredOwner) -> bool {
    let is_paused =
        |owner: &Option<MachineOwner>| owner.as_ref().is_some_and(|it| it.is_paused || it.is_rollout_paused);
    is_paused(&target.before) && !is_paused(&target.after)
}
