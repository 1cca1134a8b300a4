//! Judging and printing the reports of several targets as one answer.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::adapter::strip_str;
use anyhow::Result;
use capi_check::report::{Policy, Report};
use capi_check_view::{self as view, Detail, Verdict};

use super::places::Files;
use super::{FLAGS, Format, OutputArgs, Saved, stream, yaml};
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
        let mut several = view::Several { repository, outcomes, hints: &FLAGS };
        let shape = |several: &mut view::Several, format| {
            let mut reports = several.outcomes.iter_mut().flat_map(|outcome| &mut outcome.report);
            reports.try_for_each(|report| self.shape(report, format))
        };
        for Saved { format, path } in &self.save {
            shape(&mut several, *format)?;
            atomic::write_with(path, |out| write(out, *format, &several, &file, &inputs))?;
        }
        shape(&mut several, self.format)?;
        if self.format == Format::Text {
            stream::print_coloured(&several.coloured(stream::width()))?;
        } else {
            stream::print_with(|out| write(out, self.format, &several, &file, &inputs))?;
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

/// `inputs` are those of each target, and `file` lists the targets.
fn write(
    out: &mut dyn Write,
    format: Format,
    several: &view::Several,
    file: &Path,
    inputs: &[Vec<PathBuf>],
) -> io::Result<()> {
    let text = match format {
        Format::Text => Ok(strip_str(&several.coloured(usize::MAX)).to_string()),
        Format::Json => return view::write_json(out, &several.document()),
        Format::Yaml => yaml(&several.document()),
        Format::Markdown => Ok(several.markdown()),
        Format::Html => several.html(),
        Format::Sarif => {
            let files = |own: &[PathBuf]| Files::new(&[own, &[file.to_owned()]].concat());
            several.sarif(files(&[]), inputs.iter().map(|own| files(own)).collect())
        }
        Format::Junit => several.junit(),
    };
    out.write_all(text.map_err(io::Error::other)?.as_bytes())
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
