//! The lines that open and close a report.

use capi_check::report::{Command, Excluded, Gate, HostedEffect, ReleaseSource, Report, Severity};

use crate::Hints;
use crate::line::{Line, Section, Tone, count};

pub(super) fn opening(report: &Report, affected: usize, hints: &Hints) -> Vec<Line> {
    let Some(release) = &report.capi_version else { return Vec::new() };
    let mut line = Line::at(0).toned(Tone::Strong, format_args!("Cluster API {release}"));
    if let Some(source) = report.capi_version_source {
        line = line.toned(Tone::Quiet, format_args!(" ({})", found_by(source, hints)));
    }
    if report.migration.is_some() {
        return vec![line];
    }
    line = line.plain(format_args!(" · {} checked", count(report.clusters.len(), "cluster")));
    if !matches!(report.command, Command::Plan | Command::Rollout) {
        return vec![line];
    }
    line = line.plain(format_args!(", {affected} affected"));
    if report.summary.deleted_clusters > 0 {
        line = line.plain(", ").toned(Tone::Removed, format_args!("{} deleted", report.summary.deleted_clusters));
    }
    let mut lines = vec![line];
    if !report.machines.is_empty() {
        let start = Line::at(0).plain(format_args!("{}: ", count(report.machines.len(), "Machine")));
        lines.push(numbers(start, shares(report)));
    }
    lines.extend(super::timeline::needs(report));
    lines.extend(report.excluded.map(excluded));
    lines
}

/// The Machines by what becomes of them, without what is zero.
pub(crate) fn shares(report: &Report) -> Vec<(usize, &'static str, Tone)> {
    let summary = report.summary;
    let going = report.once_mended.as_ref().map_or(0, |it| it.total.replace + it.total.delete + it.total.unknown);
    let due = going.saturating_sub(summary.replace + summary.delete + summary.unknown).min(summary.keep);
    let shares = [
        (summary.replace, "replaced", Tone::Changed),
        (summary.delete, "deleted", Tone::Removed),
        (summary.held, "held", Tone::Waiting),
        (summary.unknown, "unknown", Tone::Unsure),
        (due, "due once the errors are mended", Tone::Waiting),
        (summary.keep - due, "kept", Tone::Plain),
    ];
    shares.into_iter().filter(|(number, ..)| *number > 0).collect()
}

fn excluded(Excluded { clusters, machines, lost, .. }: Excluded) -> Line {
    let (clusters, machines) = (count(clusters, "cluster"), count(machines, "Machine"));
    let line = Line::at(0).plain(format_args!("Not chosen, and in no gate: {clusters} with {machines}"));
    match lost {
        Some(lost @ 1..) => line.plain(", ").toned(Tone::Changed, format_args!("of which {lost} may go")),
        _ => line,
    }
}

fn found_by(source: ReleaseSource, hints: &Hints) -> String {
    let origin = match source {
        ReleaseSource::Flag => hints.capi_version,
        ReleaseSource::ControllerImage => "its controller's image",
        ReleaseSource::ProviderObject => "its Provider object",
        ReleaseSource::Crds => "its CRDs",
        ReleaseSource::Assumed => return "assumed".into(),
    };
    format!("from {origin}")
}

pub(super) fn assumptions(report: &Report) -> Option<Section> {
    let lines: Vec<_> = report.assumptions.iter().map(|text| Line::at(2).toned(Tone::Quiet, text)).collect();
    (!lines.is_empty()).then(|| Section { heading: Line::at(0).toned(Tone::Quiet, "Assumed"), lines })
}

/// How each gate fared, and the digest by which the plan can be approved.
pub(super) fn gates(report: &Report, hints: &Hints) -> Vec<Line> {
    let needs_approval = !report.passed() && !report.gates.iter().any(|gate| gate.unapprovable);
    let digest = report.digest.iter().filter(|_| report.summary.errors == 0).map(|digest| match needs_approval {
        true => Line::at(0).plain(format_args!("To let this plan past its gates: {}{digest}", hints.approve)),
        false => Line::at(0).toned(Tone::Quiet, format_args!("Digest: {digest}")),
    });
    report.gates.iter().map(|it| gate(it, hints)).chain(digest).collect()
}

fn gate(gate: &Gate, hints: &Hints) -> Line {
    let (tone, verdict) = match (gate.crossed, gate.approved) {
        (true, _) => (Tone::Removed, "Gate crossed"),
        (false, true) => (Tone::Changed, "Gate approved"),
        (false, false) => (Tone::Added, "Gate passed"),
    };
    Line::at(0).toned(tone, verdict).plain(format_args!(" ({}): {}", (hints.gate)(&gate.gate), gate.message))
}

pub(crate) fn closing(report: &Report, hints: &Hints) -> Line {
    let summary = report.summary;
    let title = |title| Line::at(0).toned(Tone::Strong, title);
    let machines = [
        (summary.replace, "to replace", Tone::Changed),
        (summary.create, "to create", Tone::Added),
        (summary.delete, "to delete", Tone::Removed),
        (summary.held, "held", Tone::Waiting),
        (summary.unknown, "unknown", Tone::Unsure),
    ];
    let mut line = super::ocm::closing(report, hints)
        .or_else(|| super::migration::closing(report, hints))
        .unwrap_or_else(|| match report.command {
            Command::Plan => numbers(title("Plan: "), machines),
            Command::Rollout => numbers(title("Rollout: "), machines),
            Command::Render => title("Render: ").plain(count(report.objects.len(), "object")),
            _ if report.passed() => title("Result: ").toned(Tone::Added, "passed"),
            _ => title("Result: ").toned(Tone::Removed, "failed"),
        });
    if summary.update_in_place > 0 {
        line = line.plain(", ").toned(Tone::Changed, format_args!("{} to update in place", summary.update_in_place));
    }
    if summary.scheduled > 0 {
        line = line.plain(", ").toned(Tone::Waiting, format_args!("{} to replace later", summary.scheduled));
    }
    let hosted = report.owners.iter().filter_map(|owner| owner.hosted.as_ref());
    for (effect, words) in [(HostedEffect::Upgrade, "to upgrade"), (HostedEffect::Restart, "to restart")] {
        let number = hosted.clone().filter(|it| it.effect == effect).count();
        if number > 0 {
            line = line
                .plain(", ")
                .toned(Tone::Changed, format_args!("{} {words}", count(number, "hosted control plane")));
        }
    }
    line = line.plain(".");
    if summary.deleted_clusters > 0 {
        line = line.toned(Tone::Removed, format_args!(" {} deleted.", count(summary.deleted_clusters, "Cluster")));
    }
    line = super::ocm::headline(line, report);
    if summary.above_minimum > 0 {
        line = line.plain(" Autoscaled pools count at their maximum.");
    }
    if report.findings.iter().any(|finding| finding.blind_spot && finding.severity != Severity::Note) && report.admitted
    {
        line = line.toned(Tone::Unsure, " Incomplete.");
    }
    if !report.admitted {
        line = line.toned(Tone::Removed, " Not admitted.");
    }
    if let Some(mended) = report.once_mended.as_ref().filter(|mended| !mended.owners.is_empty()) {
        line = super::mended::moves(line.plain(" Once mended: "), mended.total).plain(".");
    }
    let findings = [(summary.errors, "error", Tone::Removed), (summary.warnings, "warning", Tone::Changed)];
    for (number, noun, tone) in findings.into_iter().chain([(report.ignored, "ignored finding", Tone::Quiet)]) {
        if number > 0 {
            line = line.toned(tone, format_args!(" {}.", count(number, noun)));
        }
    }
    line
}

/// `3 to replace, 0 to create`, with colour on what is not zero.
pub(super) fn numbers<'a>(mut line: Line, parts: impl IntoIterator<Item = (usize, &'a str, Tone)>) -> Line {
    for (position, (number, words, tone)) in parts.into_iter().enumerate() {
        line = line.plain(if position == 0 { "" } else { ", " });
        line = line.toned(if number == 0 { Tone::Plain } else { tone }, format_args!("{number} {words}"));
    }
    line
}
