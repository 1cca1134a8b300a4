//! What `apply`, `cleanup` and `sync-secret` do to each object.

use capi_check::report::{Command, Operation, OperationAction, Report};

use super::heading;
use crate::Detail;
use crate::layout::{changes, qualified};
use crate::line::{Line, Section, Tone, count};

const MOST_RECORDS: usize = 10;

pub(super) fn sections(report: &Report, detail: Detail) -> Vec<Section> {
    // Every write is shown, however many there are: this is what the user agrees to.
    let is_shown = |it: &&Operation| {
        detail.is_full || it.reason.is_some() || !matches!(it.action, OperationAction::Keep | OperationAction::Absent)
    };
    let lines: Vec<_> = report.operations.iter().filter(is_shown).flat_map(|it| operation(it, detail)).collect();
    let objects = (!lines.is_empty()).then(|| Section { heading: heading("Objects"), lines });
    let inventory = report.inventory.as_ref().map(|records| {
        let listed = if detail.is_full || report.command == Command::OcmCleanup { &records[..] } else { &[] };
        let (shown, hidden) = detail.first(MOST_RECORDS, listed);
        let lines = shown
            .iter()
            .map(|it| Line::at(2).plain(format_args!("{} {}", it.resource, qualified(&it.namespace, &it.name))));
        let title = format!("Inventory afterwards: {}", count(records.len(), "object"));
        Section { heading: heading(title), lines: lines.chain(detail.more(2, hidden, "objects")).collect() }
    });
    objects.into_iter().chain(inventory).collect()
}

fn operation(operation: &Operation, detail: Detail) -> Vec<Line> {
    let (word, tone) = match operation.action {
        OperationAction::Create => ("create", Tone::Added),
        OperationAction::Update => ("update", Tone::Changed),
        OperationAction::Recreate => ("recreate", Tone::Removed),
        OperationAction::Delete => ("delete", Tone::Removed),
        OperationAction::Keep => ("keep", Tone::Quiet),
        OperationAction::Absent => ("absent", Tone::Quiet),
        OperationAction::Failed => ("fail", Tone::Removed),
    };
    let object = &operation.object;
    let line = Line::at(2).toned(tone, word).plain(format_args!(
        " {} {}",
        object.kind,
        qualified(&object.namespace, &object.name)
    ));
    let mut lines =
        vec![operation.reason.iter().fold(line, |line, reason| line.toned(Tone::Quiet, format_args!(": {reason}")))];
    lines.extend(operation.calls.iter().map(|call| Line::at(4).toned(Tone::Quiet, call)));
    lines.extend(changes::lines(&operation.changes, 4, detail));
    lines
}
