//! What is not known, for a format that folds its Clusters away and must say so up front.

use capi_check::report::{Action, HostedEffect, Reason, Report};

use super::alike;
use crate::line::{Line, Tone, count};

/// A line for each set of codes that makes Machines or hosted control planes `unknown`, in the words of its first.
pub(crate) fn unknowns(report: &Report) -> Vec<Line> {
    let machines = report.machines.iter().filter(|it| it.action == Action::Unknown);
    let hosted = report.owners.iter().filter_map(|owner| owner.hosted.as_ref());
    let hosted = hosted.filter(|it| it.effect == HostedEffect::Unknown).map(|it| ("hosted control plane", &it.reasons));
    let all = machines.map(|it| ("Machine", &it.reasons)).chain(hosted);
    let groups = alike::group(all.map(|(noun, reasons)| ((noun, codes(reasons)), (noun, reasons))));
    groups.iter().map(|same| line(count(same.len(), same[0].0), same[0].1)).collect()
}

/// Why the timeline may need more than it counts.
pub(crate) fn lower_bound(report: &Report) -> Option<Line> {
    let why = report.totals.as_ref()?.lower_bound.as_ref()?;
    Some(Line::at(0).toned(Tone::Strong, "New Machines and spare hosts are lower bounds").plain(": ").plain(why))
}

fn codes(reasons: &[Reason]) -> Vec<&str> {
    let mut codes: Vec<_> = reasons.iter().map(|reason| reason.code.as_str()).collect();
    codes.dedup();
    codes
}

fn line(subject: String, reasons: &[Reason]) -> Line {
    let line = Line::at(0).toned(Tone::Strong, subject);
    let line = reasons.iter().take(1).fold(line, |line, reason| line.plain(": ").plain(&reason.message));
    line.toned(Tone::Quiet, format_args!(" [{}]", codes(reasons).join(", ")))
}
