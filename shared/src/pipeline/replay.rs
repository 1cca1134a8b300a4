//! The answers that a snapshot has saved stand in for extensions that are not asked.

use crate::base::error::Error;
use crate::load::ask::{Consent, SavedAnswers};
use crate::load::request::Inputs;
use crate::report::Report;

pub(super) fn with_saved_answers(
    inputs: &Inputs,
    check: impl FnOnce(&Inputs) -> Result<Report, Error>,
) -> Result<Report, Error> {
    // Who asks wants today's answer, and perhaps that of another build.
    let saved = (inputs.answers.consent == Consent::default()).then(|| SavedAnswers::among(&inputs.state));
    let Some(saved) = saved.filter(|saved| !saved.is_empty()) else { return check(inputs) };
    let mut report = check(&Inputs { answers: inputs.answers.with_saved(saved), ..inputs.clone() })?;
    report.assumptions.push("Runtime extensions answer as they did when the snapshot was taken.".into());
    Ok(report)
}
