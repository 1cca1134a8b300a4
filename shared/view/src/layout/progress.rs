//! How far an owner has come, and what it waits for.

use capi_check::report::{Progress, Wait};

use crate::Detail;
use crate::line::{Line, Tone};

const MOST_WAITS: usize = 3;

/// Nothing for a rollout that has not begun and that nothing holds: its verdicts say all.
pub(super) fn lines(progress: &Progress, indent: usize, detail: Detail) -> Vec<Line> {
    let Progress { replicas, up_to_date, starting, outdated, deleting, unknown, waits, .. } = progress;
    if waits.is_empty() && *up_to_date == 0 {
        return Vec::new();
    }
    let mut counts =
        Line::at(indent).toned(Tone::Quiet, "so far: ").plain(format_args!("{up_to_date} of {replicas} done"));
    for (number, word) in [(starting, "not up"), (outdated, "to go"), (deleting, "being deleted"), (unknown, "unknown")]
    {
        if *number > 0 {
            counts = counts.plain(format_args!(", {number} {word}"));
        }
    }
    let (shown, hidden) = detail.first(MOST_WAITS, waits);
    let waits = shown.iter().flat_map(|wait| wait_lines(wait, indent));
    [counts].into_iter().chain(waits).chain(detail.more(indent, hidden, "waits")).collect()
}

fn wait_lines(wait: &Wait, indent: usize) -> Vec<Line> {
    let subject = wait.machine.as_ref().map(|name| format!("Machine {name} ")).unwrap_or_default();
    let since = wait.since.map(|time| format!(" since {time}")).unwrap_or_default();
    let detail = |label: &str, text: &String| Line::at(indent + 2).toned(Tone::Quiet, label).plain(text);
    let heading = Line::at(indent).plain(subject).toned(Tone::Waiting, "waits").plain(since);
    let mut lines = vec![heading.plain(format_args!(" for {}", wait.message))];
    lines.extend(wait.reported.iter().map(|text| detail("reported: ", text)));
    lines.push(detail("released by: ", &wait.released_by));
    lines
}
