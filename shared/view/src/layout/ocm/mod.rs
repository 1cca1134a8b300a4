//! The reports of the `ocm` commands, and the part of a plan that is about Open Cluster Management.

mod kubeconfigs;
mod operations;
mod removals;
mod resources;

use capi_check::report::{Command, DeploymentAction, Effect, OperationAction, Report};

pub(crate) use resources::deployment;

use super::totals::numbers;
use crate::line::{Line, Section, Tone};
use crate::{Detail, Hints};

pub(super) fn opening(report: &Report) -> Option<Line> {
    let release = report.ocm_version.as_ref().filter(|_| report.command != Command::Validate)?;
    Some(Line::at(0).toned(Tone::Strong, format_args!("Open Cluster Management {release}")))
}

pub(super) fn sections(report: &Report, detail: Detail) -> Vec<Section> {
    let mut sections: Vec<_> = report.removals.iter().map(|it| removals::section(it, report, detail)).collect();
    sections.extend(resources::sections(report, detail));
    sections.extend(report.kubeconfigs.iter().map(kubeconfigs::section));
    sections.extend(operations::sections(report, detail));
    sections
}

/// The start of the last line. `None` for a report that has no totals of OCM's.
pub(super) fn closing(report: &Report, hints: &Hints) -> Option<Line> {
    let title = |title| Line::at(0).toned(Tone::Strong, title);
    if report.command == Command::OcmCheck {
        return Some(deployment_totals(title("Deployments: "), report));
    }
    let is_written = report.written?;
    let count =
        |actions: &[OperationAction]| report.operations.iter().filter(|it| actions.contains(&it.action)).count();
    let words = |done, planned| if is_written { done } else { planned };
    let line = numbers(
        title(words("Written: ", "Preview: ")),
        [
            (count(&[OperationAction::Create]), words("created", "to create"), Tone::Added),
            (
                count(&[OperationAction::Update, OperationAction::Recreate]),
                words("changed", "to change"),
                Tone::Changed,
            ),
            (count(&[OperationAction::Delete]), words("deleted", "to delete"), Tone::Removed),
            (count(&[OperationAction::Keep, OperationAction::Absent]), "unchanged", Tone::Plain),
            (count(&[OperationAction::Failed]), words("failed", "would fail"), Tone::Removed),
        ],
    );
    let has_calls = report.operations.iter().any(|operation| !operation.calls.is_empty());
    let hint = if report.passed() {
        format!(" ({} sends them)", hints.write)
    } else {
        " (nothing is written while this fails)".into()
    };
    Some(if has_calls && !is_written { line.toned(Tone::Quiet, hint) } else { line })
}

/// Adds what the last line says of OCM after its first sentence.
pub(super) fn headline(mut line: Line, report: &Report) -> Line {
    if report.command == Command::Plan && !report.deployments.is_empty() {
        line = deployment_totals(line.toned(Tone::Strong, " OCM Deployments: "), report).plain(".");
    }
    line = removals::headline(line, report);
    let is_judged = matches!(report.command, Command::Plan | Command::OcmCheck);
    // A blind spot may hide anything, in a repository without OCM too.
    if is_judged && report.findings_with(Effect::Eviction).any(|finding| !finding.blind_spot) {
        line = line.toned(Tone::Removed, " Workloads can be evicted.");
    }
    line
}

fn deployment_totals(start: Line, report: &Report) -> Line {
    let count = |action| report.deployments.iter().filter(|it| it.action == action).count();
    let totals = [
        (count(DeploymentAction::Create), "to create", Tone::Added),
        (count(DeploymentAction::Restart), "to restart", Tone::Changed),
        (count(DeploymentAction::Delete), "to delete", Tone::Removed),
        (count(DeploymentAction::Keep), "kept", Tone::Plain),
    ];
    numbers(start, totals)
}

fn heading(text: impl std::fmt::Display) -> Line {
    Line::at(0).toned(Tone::Strong, text)
}

/// `name  value (origin)`, with the values of one section in a column.
fn entry(name: &str, width: usize, value: impl std::fmt::Display, origin: &str) -> Line {
    let line = Line::at(2).plain(format_args!("{name:width$}  {value}"));
    if origin.is_empty() { line } else { line.toned(Tone::Quiet, format_args!(" ({origin})")) }
}
