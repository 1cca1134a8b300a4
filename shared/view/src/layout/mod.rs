//! A report as people read it: grouped, cut short and put in words. Knows no output format.

mod alike;
mod changes;
mod clusters;
mod concerns;
mod findings;
mod marks;
mod mended;
mod migration;
mod ocm;
mod owners;
mod progress;
pub(super) mod timeline;
mod totals;
mod updates;

use capi_check::report::{Command, Report};

pub(super) use clusters::in_full as clusters_in_full;
pub(super) use clusters::{ClusterGroup, groups as cluster_groups};
pub(super) use concerns::{lower_bound, unknowns};
pub(super) use findings::{groups as finding_groups, section as finding_section};
pub(super) use marks::{Mark, Marks, of_clusters as cluster_marks};
pub(super) use totals::{closing, shares};

pub(super) use ocm::deployment as deployment_lines;

use crate::Detail;
use crate::line::{Line, Section};

/// A whole report, in the order that a terminal shows it.
pub(super) struct Layout {
    /// The release and the totals.
    pub opening: Vec<Line>,
    /// What happens to Clusters and other objects.
    pub outcomes: Vec<Section>,
    /// Where in them the Clusters and their timelines end.
    pub first_other: usize,
    pub findings: Vec<Section>,
    pub assumptions: Option<Section>,
    pub gates: Vec<Line>,
    /// The answer, in one line.
    pub closing: Line,
}

impl Layout {
    pub fn of(report: &Report, detail: Detail) -> Self {
        let groups = shown_clusters(report, detail);
        let affected = groups.iter().map(|group| group.members.len()).sum();
        let mut outcomes = clusters::sections(groups, detail);
        outcomes.extend(timeline::sections(report, detail));
        let first_other = outcomes.len();
        outcomes.extend(other_outcomes(report, detail));

        Self {
            opening: totals::opening(report, affected, detail.hints).into_iter().chain(ocm::opening(report)).collect(),
            outcomes,
            first_other,
            findings: findings::sections(report, detail),
            assumptions: totals::assumptions(report),
            gates: totals::gates(report, detail.hints),
            closing: totals::closing(report, detail.hints),
        }
    }
}

fn shows_outcomes(report: &Report) -> bool {
    !matches!(report.command, Command::Validate | Command::Render)
}

/// The affected Clusters, if the command tells of them.
pub(super) fn shown_clusters(report: &Report, detail: Detail) -> Vec<ClusterGroup<'_>> {
    if shows_outcomes(report) { clusters::groups(report, detail) } else { Vec::new() }
}

/// What happens to all but Clusters.
pub(super) fn other_outcomes(report: &Report, detail: Detail) -> Vec<Section> {
    let applied = updates::applied(report, detail).filter(|_| shows_outcomes(report));
    mended::section(report, detail)
        .into_iter()
        .chain(applied)
        .chain(ocm::sections(report, detail))
        .chain(migration::sections(report, detail))
        .collect()
}

/// `namespace/name`, or the name of an object that has no namespace.
pub(super) fn qualified(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { format!("{namespace}/{name}") }
}
