//! The reports of several targets as one answer.

use std::path::PathBuf;

use anstream::adapter::strip_str;
use anyhow::Result;
use capi_check::report::{Finding, Policy, Report, Summary};
use serde::Serialize;

use super::formats::{html, junit, markdown, sarif, text};
use super::layout::{Detail, Layout, closing};
use super::line::{Line, Tone, count};
use super::{Format, OutputArgs, Saved, json, print, stream, yaml};
use crate::Status;
use crate::files::atomic;

pub(crate) struct Several {
    /// The findings that belong to no one target.
    pub repository: Report,
    pub outcomes: Vec<Outcome>,
    /// Where the targets are listed.
    pub file: PathBuf,
}

pub(crate) struct Outcome {
    pub(super) name: String,
    /// The report, or why there is none.
    pub(super) report: Result<Report, String>,
    pub(super) detail: Detail,
    policy: Policy,
    pub(super) inputs: Vec<PathBuf>,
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
pub(super) enum Verdict {
    Passed,
    Failed,
    CouldNotRun,
}

impl OutputArgs {
    pub(crate) fn print_several(&self, mut several: Several) -> Result<Status> {
        let reports = several.outcomes.iter_mut().filter_map(|it| Some((it.report.as_mut().ok()?, it.policy.clone())));
        Report::judge_together(reports.collect());
        several.repository.judge_findings(&self.policy());
        for Saved { format, path } in &self.save {
            let shown = several.show(*format, usize::MAX)?;
            let plain = if *format == Format::Text { strip_str(&shown).to_string() } else { shown };
            atomic::write(path, plain.as_bytes())?;
        }
        let shown = several.show(self.format, stream::width())?;
        if self.format == Format::Text {
            stream::print_coloured(&shown)?;
        } else {
            print(&shown)?;
            for Outcome { name, report, .. } in &several.outcomes {
                if let Err(error) = report {
                    stream::print_error(&anyhow::anyhow!("target {name}: {error}"));
                }
            }
        }
        Ok(match several.verdict() {
            Verdict::Passed => Status::Passed,
            Verdict::Failed => Status::Failed,
            Verdict::CouldNotRun => Status::CouldNotRun,
        })
    }
}

impl Outcome {
    pub(crate) fn new(name: String, answer: Result<(Report, OutputArgs)>) -> Self {
        match answer {
            Ok((report, args)) => {
                let detail = if args.verbose { Detail::Full } else { Detail::Brief };
                Self { name, report: Ok(report), detail, policy: args.policy(), inputs: args.inputs }
            }
            Err(error) => Self {
                name,
                report: Err(format!("{error:#}")),
                detail: Detail::Brief,
                policy: Policy::default(),
                inputs: Vec::new(),
            },
        }
    }

    pub(super) fn verdict(&self) -> Verdict {
        self.report.as_ref().map_or(Verdict::CouldNotRun, Verdict::of)
    }
}

impl Verdict {
    fn of(report: &Report) -> Self {
        if report.passed() { Self::Passed } else { Self::Failed }
    }

    pub(super) fn words(self) -> &'static str {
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
    pub(super) fn verdict(&self) -> Verdict {
        self.outcomes.iter().map(Outcome::verdict).fold(Verdict::of(&self.repository), Verdict::max)
    }

    pub(super) fn summary(&self) -> Summary {
        let reports = self.outcomes.iter().flat_map(|outcome| &outcome.report);
        reports.fold(self.repository.summary, |sum, report| sum.plus(&report.summary))
    }

    /// A line for each target, and one for all.
    pub(super) fn closing(&self) -> Vec<Line> {
        let width = self.outcomes.iter().map(|outcome| outcome.name.len()).max().unwrap_or_default();
        let row = |outcome: &Outcome| {
            let verdict = outcome.verdict();
            let line =
                Line::at(0).plain(format_args!("{:width$}  ", outcome.name)).toned(verdict.tone(), verdict.words());
            match &outcome.report {
                Ok(report) => line.plain(format_args!("  {}", closing(report).text())),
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
        let gates = Layout::of(&self.repository, Detail::Brief).gates;
        self.outcomes.iter().map(row).chain(gates).chain([total]).collect()
    }

    fn show(&self, format: Format, width: usize) -> Result<String> {
        match format {
            Format::Text => Ok(self.text(width)),
            Format::Json => json(&self.document()),
            Format::Yaml => yaml(&self.document()),
            Format::Markdown => Ok(markdown::several(self)),
            Format::Html => html::several(self),
            Format::Sarif => sarif::several(self),
            Format::Junit => junit::several(self),
        }
    }

    fn text(&self, width: usize) -> String {
        let heading =
            |title: &str| text::paragraph([&Line::at(0).toned(Tone::Strong, format_args!("== {title} =="))], width);
        let mut paragraphs = Vec::new();
        for Outcome { name, report, detail, .. } in &self.outcomes {
            let body = match report {
                Ok(report) => text::report(&Layout::of(report, *detail), width),
                Err(error) => text::paragraph(&stream::error_lines(error), usize::MAX),
            };
            paragraphs.push(heading(name) + &body);
        }
        paragraphs.push(heading("All targets"));
        let findings = Layout::of(&self.repository, Detail::Brief).findings;
        paragraphs.extend(findings.iter().map(|it| text::paragraph([&it.heading].into_iter().chain(&it.lines), width)));
        paragraphs.push(text::paragraph(&self.closing(), width));
        paragraphs.join("\n")
    }

    fn document(&self) -> Document<'_> {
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
