//! Judging and printing the reports of several targets as one answer.

use std::path::PathBuf;
use std::slice;

use anstream::adapter::strip_str;
use anyhow::Result;
use capi_check::report::{Policy, Report};
use capi_check_view::{self as view, Detail, Verdict};

use super::places::Files;
use super::{FLAGS, Format, OutputArgs, Saved, json, print, stream, yaml};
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
    shown: view::Outcome,
    policy: Policy,
    inputs: Vec<PathBuf>,
}

impl OutputArgs {
    pub(crate) fn print_several(&self, Several { mut repository, mut outcomes, file }: Several) -> Result<Status> {
        let reports = outcomes.iter_mut().filter_map(|it| Some((it.shown.report.as_mut().ok()?, it.policy.clone())));
        Report::judge_together(reports.collect());
        repository.judge_findings(&self.policy());

        let (outcomes, inputs): (Vec<_>, Vec<_>) = outcomes.into_iter().map(|it| (it.shown, it.inputs)).unzip();
        let several = view::Several { repository, outcomes, hints: &FLAGS };
        let show = |format| match format {
            Format::Text => Ok(strip_str(&several.coloured(usize::MAX)).to_string()),
            Format::Json => json(&several.document()),
            Format::Yaml => yaml(&several.document()),
            Format::Markdown => Ok(several.markdown()),
            Format::Html => several.html(),
            Format::Sarif => {
                let file = slice::from_ref(&file);
                let of_targets = inputs.iter().map(|own| Files::new(&[&own[..], file].concat()));
                several.sarif(Files::new(file), of_targets.collect())
            }
            Format::Junit => several.junit(),
        };
        for Saved { format, path } in &self.save {
            atomic::write(path, show(*format)?.as_bytes())?;
        }
        if self.format == Format::Text {
            stream::print_coloured(&several.coloured(stream::width()))?;
        } else {
            print(&show(self.format)?)?;
            for view::Outcome { name, report, .. } in &several.outcomes {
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
        let (report, detail, policy, inputs) = match answer {
            Ok((report, args)) => (Ok(report), args.detail(), args.policy(), args.inputs),
            Err(error) => {
                (Err(format!("{error:#}")), Detail { is_full: false, hints: &FLAGS }, Policy::default(), Vec::new())
            }
        };
        Self { shown: view::Outcome { name, report, detail }, policy, inputs }
    }
}
