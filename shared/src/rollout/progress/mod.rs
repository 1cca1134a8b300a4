//! How far an owner has come, and why it gets no further.

mod holds;
mod machines;

use super::cluster_view::ClusterView;
use super::owner_plan::OwnerPlan;
use super::start_up;
use crate::load::model::Condition;
use crate::load::owners::{DesiredOwner, Hold};
use crate::report::{Awaited, Progress, Wait};
use crate::sensitive::status_messages::without_values;

/// `None` for an owner that is at rest.
pub(super) fn of(view: &ClusterView, target: &DesiredOwner, plan: &OwnerPlan) -> Option<Progress> {
    let replicas = target.after.as_ref().map_or(0, |owner| owner.replicas.value);
    let mut progress =
        Progress { replicas, up_to_date: 0, starting: 0, outdated: 0, deleting: 0, unknown: 0, waits: Vec::new() };
    let is_due = |index: usize| {
        let it = &plan.assessments[index];
        let is_unwanted = target.after.is_none() || target.held_deletion.is_some();
        is_unwanted || !it.against.outdated.is_empty() || !it.waiting.is_empty() || plan.surplus.chosen.contains(&index)
    };
    for (index, it) in plan.assessments.iter().enumerate() {
        let count = match &it.machine {
            machine if machine.is_deleting() => &mut progress.deleting,
            _ if is_due(index) => &mut progress.outdated,
            _ if !it.against.doubts.is_empty() => &mut progress.unknown,
            machine if start_up::trouble(machine).is_some() => &mut progress.starting,
            _ => &mut progress.up_to_date,
        };
        *count += 1;
    }
    let mut of_machines: Vec<_> = plan.assessments.iter().filter_map(|it| machines::wait_of(&it.machine)).collect();
    of_machines.sort_by_key(|wait| (wait.since.is_none(), wait.since));

    let lacking = plan.lacking(target);
    if progress.outdated + lacking > 0 {
        let of_topology = target.waiting.as_ref().map(|(_, hold)| hold).or(target.held_deletion.as_ref());
        let is_told = |hold: &&Hold| matches!(hold, Hold::Unhealthy { machine, .. } if of_machines.iter().any(|it| it.machine.as_ref() == Some(machine)));
        let held = plan.hold.iter().chain(of_topology).filter(|hold| !is_told(hold));
        progress.waits.extend(held.map(|hold| holds::wait_of(view, target, hold)));
        progress.waits.dedup();
        if progress.waits.is_empty() && (of_machines.is_empty() || lacking > 0) {
            progress.waits.extend(holds::controller(target, plan, lacking));
        }
    }
    progress.waits.append(&mut of_machines);
    (progress.outdated > 0 || !progress.waits.is_empty()).then_some(progress)
}

/// A wait that began, and is explained, as `condition` says.
fn wait(on: Awaited, message: String, released_by: String, condition: Option<&Condition>) -> Wait {
    let said = condition.and_then(|it| it.message.as_ref().filter(|text| !text.is_empty()).or(it.reason.as_ref()));
    // v1beta2 writes a list, an item a line.
    let on_one_line = |text: String| {
        let lines = text.lines().map(|line| line.trim().trim_start_matches("* "));
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; ").replace(":; ", ": ")
    };
    let since = condition.and_then(Condition::since);
    Wait {
        on,
        message,
        machine: None,
        reported: said.map(|text| on_one_line(without_values(text))),
        since,
        released_by,
    }
}
