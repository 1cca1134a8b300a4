//! A Cluster that stays, and loses every worker at once.

use capi_check_schema::path::FieldPath;

use crate::load::field_error::FieldError;
use crate::report::codes::readiness::NO_WORKERS_LEFT;
use crate::report::{Action, Finding, Machine, Owner};
use crate::rollout::Outcome;
use crate::rollout::cluster_view::ClusterView;

pub(in crate::rollout) fn no_workers_left(
    view: &ClusterView,
    outcome: &Outcome,
    plane_upgrades: bool,
) -> Option<Finding> {
    let cluster = view.cluster.filter(|_| !outcome.is_deleted)?;
    let planes: Vec<_> = outcome.owners.iter().filter(|owner| owner.is_control_plane()).collect();
    let is_of = |it: &Machine, owner: &Owner| it.owner.kind == owner.kind && it.owner.name == owner.name;
    let workers: Vec<_> = outcome.machines.iter().filter(|it| !planes.iter().any(|plane| is_of(it, plane))).collect();
    let count = |action| workers.iter().filter(|it| it.action == action).count();
    let pools = || outcome.owners.iter().filter(|owner| !owner.is_control_plane());

    let gone_at_once = count(Action::Delete) + pools().filter_map(|it| it.pace).map(|it| it.unavailable).sum::<usize>();
    let is_caused = workers.iter().any(|it| it.reasons.iter().any(|reason| !reason.preexisting));
    // The autoscaler's Machines are not listed while they stay.
    let may_have_more =
        view.targets.iter().any(|it| it.autoscaled.is_some() && it.both().is_some() && it.is_unchanged());
    if gone_at_once < workers.len() || !is_caused || may_have_more {
        return None;
    }
    let (message, help) = match (count(Action::Replace), pools().any(|owner| owner.create > 0)) {
        (0, false) => ("no worker is left", "keep a pool, unless nothing needs to run"),
        (0, true) if plane_upgrades => (
            "no worker is left for the whole upgrade of the control plane: the old ones go at once, and the new wait",
            "add the new pool in one change, and remove the old one in the next",
        ),
        (0, true) => (
            "no worker is left until the new ones are up, since the old ones go at once",
            "add the new pool in one change, and remove the old one in the next",
        ),
        _ => ("no worker may be left for a time, since all may be unavailable at once", "lower maxUnavailable"),
    };
    Some(FieldError::new(&NO_WORKERS_LEFT, FieldPath::of("metadata.name"), message).help(help).on(cluster))
}
