//! Why a gate may be crossed by more than the report counts. Silencing a finding lifts none of these.

use super::{Condition, count};
use crate::report::codes::input::{LIMIT_EXCEEDED, UNREADABLE_DOCUMENT};
use crate::report::codes::scope::{BASE_INVALID, NOT_RENDERED, NOTHING_SELECTED};
use crate::report::{Finding, Report};

pub(super) struct Doubts {
    /// Some of the input was not read. This bears on every gate, so the others start with it.
    pub unread: Option<String>,
    pub unrendered: Option<String>,
    /// More Machines may go.
    pub losses: Option<String>,
    /// More may happen to a hub or an agent.
    effects: Option<String>,
}

impl Doubts {
    pub fn of(report: &Report) -> Self {
        let unread = report.unreadable().or_else(|| report.nothing_selected());
        let unrendered = unread.clone().or_else(|| report.not_rendered());
        Self {
            losses: unread.clone().or_else(|| report.blind_spot()).or_else(|| report.eviction()),
            effects: unrendered.clone().or_else(|| report.unknown_base()),
            unread,
            unrendered,
        }
    }

    pub fn on(&self, condition: &Condition) -> &Option<String> {
        match condition {
            _ if condition.counts_losses() => &self.losses,
            Condition::Effect(_) => &self.effects,
            // What was not rendered is a warning itself, which the user may ignore.
            Condition::Warning | Condition::NewWarning => &self.unread,
            _ => &self.unrendered,
        }
    }
}

pub(super) fn is_unreadable(finding: &Finding) -> bool {
    finding.is(&UNREADABLE_DOCUMENT) || finding.is(&LIMIT_EXCEEDED)
}

impl Report {
    fn unreadable(&self) -> Option<String> {
        match self.findings.iter().filter(|finding| is_unreadable(finding)).count() {
            0 => None,
            number => Some(format!("{} could not be read, and may cross it", count(number, "document"))),
        }
    }

    fn nothing_selected(&self) -> Option<String> {
        self.findings.iter().find(|finding| finding.is(&NOTHING_SELECTED)).map(|it| it.message.clone())
    }

    /// What a base had in a document that cannot be read may be a hub or an agent.
    fn unknown_base(&self) -> Option<String> {
        let is_unknown = |it: &&Finding| it.is(&BASE_INVALID) && it.blind_spot && it.path.is_none();
        self.findings.iter().find(is_unknown).map(|finding| finding.message.clone())
    }

    fn not_rendered(&self) -> Option<String> {
        let finding = self.findings.iter().find(|finding| finding.is(&NOT_RENDERED))?;
        Some(format!("what was not rendered may cross it: {}", finding.message))
    }

    /// Why more Machines may go than are counted.
    fn blind_spot(&self) -> Option<String> {
        if !self.command.judges_machines() {
            return Some("this command judges no Machine; plan and rollout do".into());
        }
        if let Some(cluster) = self.clusters.iter().find(|cluster| cluster.deleted) {
            return Some(format!(
                "no count can pass it: Cluster {} is deleted, with all that runs on it",
                cluster.name
            ));
        }
        let finding = self.findings.iter().find(|finding| finding.blind_spot)?;
        Some(format!("no count can pass it ({}): {}", finding.code, finding.message))
    }
}
