//! The four questions, each from objects to a report.

use crate::report::{Command, Report};
use crate::request::{Error, Inputs, Options};

/// What happens if `inputs.files` are applied?
pub fn plan(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(Command::Plan, inputs, options)
}

/// Which Machines of `inputs.state` are outdated now, and why?
pub fn rollout(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(Command::Rollout, inputs, options)
}

/// Will `inputs.files` be admitted?
pub fn validate(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(Command::Validate, inputs, options)
}

/// Which objects do the classes of the Clusters in `inputs.files` generate?
pub fn render(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(Command::Render, inputs, options)
}

fn run(command: Command, inputs: &Inputs, _options: &Options) -> Result<Report, Error> {
    let mut report = Report::new(command);
    report.findings = [inputs.files.faults(), inputs.state.faults()].concat();
    report.tally();
    Ok(report)
}
