//! The reports of several targets as one answer.

use capi_check::report::{Finding, Report, Summary};
use serde::Serialize;

use crate::formats::{html, junit, markdown, sarif, text};
use crate::layout::{Layout, closing};
use crate::line::{Line, Tone, count, error_lines};
use crate::{Detail, Hints, Places, Result};

/// The judged reports of one run.
pub struct Several {
    /// The findings that belong to no one target.
    pub repository: Report,
    /// One for each target.
    pub outcomes: Vec<Outcome>,
    /// For what is said of all targets.
    pub hints: &'static Hints,
}

/// What came of one target.
pub struct Outcome {
    /// The target's name.
    pub name: String,
    /// The report, or why there is none.
    pub report: Result<Report, String>,
    /// How much of it is shown.
    pub detail: Detail,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    api_version: &'a str,
    kind: &'static str,
    command: capi_check::report::Command,
    result: Verdict,
    summary: Summary,
    findings: &'a [Finding],
    targets: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    result: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<&'a Report>,
}

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// No error, and no gate crossed.
    Passed,
    /// An error, or a gate crossed.
    Failed,
    /// There is no report.
    CouldNotRun,
}

impl Outcome {
    pub(crate) fn verdict(&self) -> Verdict {
        self.report.as_ref().map_or(Verdict::CouldNotRun, Verdict::of)
    }
}

impl Verdict {
    fn of(report: &Report) -> Self {
        if report.passed() { Self::Passed } else { Self::Failed }
    }

    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::CouldNotRun => "could not run",
        }
    }

    fn tone(self) -> Tone {
        if self == Self::Passed { Tone::Added } else { Tone::Removed }
    }
}

impl Several {
    pub(crate) fn brief(&self) -> Detail {
        Detail { is_full: false, hints: self.hints }
    }

    /// The worst of all.
    pub fn verdict(&self) -> Verdict {
        self.outcomes.iter().map(Outcome::verdict).fold(Verdict::of(&self.repository), Verdict::max)
    }

    pub(crate) fn summary(&self) -> Summary {
        let reports = self.outcomes.iter().flat_map(|outcome| &outcome.report);
        reports.fold(self.repository.summary, |sum, report| sum.plus(&report.summary))
    }

    /// A line for each target, and one for all.
    pub(crate) fn closing(&self) -> Vec<Line> {
        let width = self.outcomes.iter().map(|outcome| outcome.name.len()).max().unwrap_or_default();
        let row = |outcome: &Outcome| {
            let verdict = outcome.verdict();
            let line =
                Line::at(0).plain(format_args!("{:width$}  ", outcome.name)).toned(verdict.tone(), verdict.words());
            match &outcome.report {
                Ok(report) => line.plain(format_args!("  {}", closing(report, self.hints).text())),
                Err(_) => line,
            }
        };
        let mut total = Line::at(0).toned(Tone::Strong, count(self.outcomes.len(), "target"));
        let mut separator = ": ";
        for verdict in [Verdict::Passed, Verdict::Failed, Verdict::CouldNotRun] {
            let number = self.outcomes.iter().filter(|outcome| outcome.verdict() == verdict).count();
            if number > 0 {
                total = total.plain(separator).toned(verdict.tone(), format_args!("{number} {}", verdict.words()));
                separator = ", ";
            }
        }
        total = total.plain(".");
        let Summary { errors, warnings, .. } = self.repository.summary;
        for (number, noun, tone) in [(errors, "error", Tone::Removed), (warnings, "warning", Tone::Changed)] {
            if number > 0 {
                total = total.toned(tone, format_args!(" {} outside them.", count(number, noun)));
            }
        }
        let gates = Layout::of(&self.repository, self.brief()).gates;
        self.outcomes.iter().map(row).chain(gates).chain([total]).collect()
    }

    /// As [`crate::markdown`].
    pub fn markdown(&self) -> String {
        markdown::several(self)
    }

    /// As [`crate::html`].
    pub fn html(&self) -> Result<String> {
        html::several(self)
    }

    /// As [`crate::junit`].
    pub fn junit(&self) -> Result<String> {
        junit::several(self)
    }

    /// As [`crate::sarif`], with the places of each of `outcomes`.
    pub fn sarif<P: Places>(&self, of_repository: P, of_targets: Vec<P>) -> Result<String> {
        sarif::several(self, of_repository, of_targets)
    }

    /// As [`crate::coloured`].
    pub fn coloured(&self, width: usize) -> String {
        let heading =
            |title: &str| text::paragraph([&Line::at(0).toned(Tone::Strong, format_args!("== {title} =="))], width);
        let mut paragraphs = Vec::new();
        for Outcome { name, report, detail } in &self.outcomes {
            let body = match report {
                Ok(report) => text::coloured(report, *detail, width),
                Err(error) => text::paragraph(&error_lines(error), usize::MAX),
            };
            paragraphs.push(heading(name) + &body);
        }
        paragraphs.push(heading("All targets"));
        let findings = Layout::of(&self.repository, self.brief()).findings;
        paragraphs.extend(findings.iter().map(|it| text::paragraph([&it.heading].into_iter().chain(&it.lines), width)));
        paragraphs.push(text::paragraph(&self.closing(), width));
        paragraphs.join("\n")
    }

    /// A `ReportList`, for JSON and YAML.
    pub fn document(&self) -> impl Serialize {
        let targets = self.outcomes.iter().map(|outcome| Entry {
            name: &outcome.name,
            result: outcome.verdict(),
            error: outcome.report.as_ref().err(),
            report: outcome.report.as_ref().ok(),
        });
        Document {
            api_version: &self.repository.api_version,
            kind: "ReportList",
            command: self.repository.command,
            result: self.verdict(),
            summary: self.summary(),
            findings: &self.repository.findings,
            targets: targets.collect(),
        }
    }
}
