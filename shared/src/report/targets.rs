//! What a front knows of a repository's targets, and the sum of their reports.

use super::codes::scope::{CONFIG_CHANGED, NO_TARGET};
use super::{Command, Condition, Finding, Policy, Report, Source, Summary};

/// How the work tree's file of targets stands to that of `base`, a revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConfigChange {
    /// The base has none, or there is no base.
    New {
        /// Where it was sought.
        base: Option<String>,
    },
    /// The two differ.
    Edited {
        /// Whose copy decides.
        base: String,
    },
    /// The work tree has none.
    Deleted {
        /// Whose copy decides.
        base: String,
    },
}

impl Report {
    /// An empty report, for the findings that belong to no one target.
    pub fn of_repository(command: Command) -> Self {
        Self::new(command)
    }

    /// Says what the change does to `file`, which lists the targets, and which changed files none of them reads.
    pub fn add_config_findings(&mut self, file: &str, change: Option<&ConfigChange>, uncovered: &[String]) {
        let at = |file: &str| Some(Source { file: file.into(), line: 1, column: 1, snippet: None });
        self.findings.extend(change.map(|change| Finding { source: at(file), ..change.finding(file) }));
        for name in uncovered {
            let message = format!("the change reaches Cluster API or OCM through {name}, which no target reads");
            let help = format!("add it to a target's sources in {file}, or first merge an entry for it in notApplied");
            self.findings.push(Finding { source: at(name), ..Finding::new(&NO_TARGET, message).with_help(help) });
        }
        self.tally();
    }

    /// Judges the reports of one run. Once one of them is approved, the others answer only to their own gates.
    pub fn judge_together(mut reports: Vec<(&mut Self, Policy)>) {
        let is_approved = |report: &Self, policy: &Policy| {
            let names_it = |digest: &String| policy.approve.iter().any(|it| it.trim().eq_ignore_ascii_case(digest));
            report.digest.as_ref().is_some_and(names_it)
        };
        reports.iter_mut().filter(|(_, policy)| !policy.approve.is_empty()).for_each(|(report, _)| report.seal());
        let is_any_approved = reports.iter().any(|(report, policy)| is_approved(report, policy));
        for (report, mut policy) in reports {
            if is_any_approved && !is_approved(report, &policy) {
                policy.approve.clear();
            }
            report.judge(&policy);
        }
    }

    /// As [`Self::judge`], for a report that has findings only. It lists no gate that it passes.
    pub fn judge_findings(&mut self, policy: &Policy) {
        let mut policy = Policy { max_replace: None, max_spare_hosts: None, approve: Vec::new(), ..policy.clone() };
        policy
            .fail_on
            .retain(|condition| matches!(condition, Condition::Warning | Condition::NewWarning | Condition::Code(_)));
        self.judge(&policy);
        self.digest = None;
        self.gates.retain(|gate| gate.crossed);
    }
}

impl ConfigChange {
    fn finding(&self, file: &str) -> Finding {
        let later = "the change counts once it is merged; try it before with --trust-config";
        let (message, help) = match self {
            Self::New { base } => (
                format!("{} has no {file}, so the work tree's copy is used", base.as_deref().unwrap_or("the base")),
                "merge it; until then a change can set its own gates, and its commands need --trust-config",
            ),
            Self::Edited { base } => (format!("{file} changed, and the copy of {base} decides"), later),
            Self::Deleted { base } => (
                format!("{file} is deleted, and the copy of {base} decides"),
                "restore it, unless the repository is to have no targets",
            ),
        };
        Finding::new(&CONFIG_CHANGED, message).with_help(help)
    }
}

impl Summary {
    /// The totals of two reports.
    pub fn plus(&self, other: &Self) -> Self {
        Self {
            keep: self.keep + other.keep,
            replace: self.replace + other.replace,
            delete: self.delete + other.delete,
            held: self.held + other.held,
            unknown: self.unknown + other.unknown,
            scheduled: self.scheduled + other.scheduled,
            update_in_place: self.update_in_place + other.update_in_place,
            create: self.create + other.create,
            provision: self.provision.saturating_add(other.provision),
            extra_hosts: self.extra_hosts.saturating_add(other.extra_hosts),
            lower_bound: self.lower_bound || other.lower_bound,
            above_minimum: self.above_minimum + other.above_minimum,
            deleted_clusters: self.deleted_clusters + other.deleted_clusters,
            errors: self.errors + other.errors,
            warnings: self.warnings + other.warnings,
        }
    }
}
