//! The hubs, agents and operators that a change deletes.

use capi_check::report::{Removal, RemovedPart, Report};

use super::resources::deployment_lines;
use crate::Detail;
use crate::layout::qualified;
use crate::line::{Line, Section, Tone, count};

const PARTS: [RemovedPart; 3] = [RemovedPart::Hub, RemovedPart::Agent, RemovedPart::Operator];

pub(super) fn section(removal: &Removal, report: &Report, detail: Detail) -> Section {
    let name = qualified(&removal.object.namespace, &removal.object.name);
    let (verb, tone) = fate(removal.undecided);
    let heading = Line::at(0).toned(Tone::Strong, format_args!("{} {name}: ", removal.object.kind)).toned(tone, verb);
    let takes = removal.takes.iter().map(|what| Line::at(2).toned(tone, "-").plain(format_args!(" {what}")));
    // One that may stay has its Deployments among those of the resources.
    let deployments = if removal.undecided { Vec::new() } else { deployment_lines(&removal.object, report, detail) };
    Section { heading, lines: takes.chain(deployments).collect() }
}

/// ` 1 ClusterManager deleted, which reaches 12 managed clusters.` It holds no user's text, as Markdown shows it bare.
pub(super) fn headline(mut line: Line, report: &Report) -> Line {
    for (part, undecided) in PARTS.into_iter().flat_map(|part| [(part, false), (part, true)]) {
        let alike: Vec<_> = report.removals.iter().filter(|it| it.part == part && it.undecided == undecided).collect();
        if alike.is_empty() {
            continue;
        }
        let reach = match alike.iter().map(|it| it.managed_clusters).sum() {
            Some(0) => String::new(),
            Some(clusters) => format!(", which reaches {}", count(clusters, "managed cluster")),
            None => ", which reaches an unknown number of managed clusters".into(),
        };
        let (verb, tone) = fate(undecided);
        line = line.toned(tone, format_args!(" {} {verb}{reach}.", count(alike.len(), noun(part))));
    }
    line
}

fn fate(is_undecided: bool) -> (&'static str, Tone) {
    if is_undecided { ("may be deleted", Tone::Unsure) } else { ("deleted", Tone::Removed) }
}

fn noun(part: RemovedPart) -> &'static str {
    match part {
        RemovedPart::Hub => "ClusterManager",
        RemovedPart::Agent => "Klusterlet",
        RemovedPart::Operator => "OCM operator",
    }
}
