//! From objects to a report: load, admit, render, judge, report. Each step is a type that the next one takes.

mod admit;
mod alternatives;
mod assemble;
mod bystanders;
mod caveats;
pub(crate) mod census;
mod copies;
mod deletions;
mod dry_run;
mod encrypted;
mod fleet;
mod gaps;
mod hosted;
mod lifted_skips;
mod load;
mod mended;
pub(crate) mod migration;
mod namespaces;
mod ocm;
mod partial;
mod preconditions;
mod preexisting;
mod pruning;
mod question;
mod repairs;
mod replay;
mod round;
mod sample_plan;
mod samples;
mod scope;
mod selection;
#[cfg(test)]
mod tests;
mod unseen_upgrade;
mod updates;

use self::admit::Admitted;
use self::alternatives::Alternative;
use self::fleet::Fleet;
use self::load::{Files, Management};
use self::question::Question;
use self::repairs::Repairs;
use crate::base::error::Error;
use crate::load::request::{Inputs, Options};
use crate::load::{sops, unrendered};
use crate::report::Report;
use crate::secrets;

/// What happens if `inputs.deleted` are deleted and `inputs.files` are applied?
pub fn plan(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(&question::PLAN, inputs, options)
}

/// Which Machines of `inputs.state` are outdated now, and why?
pub fn rollout(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(&question::ROLLOUT, inputs, options)
}

/// Will `inputs.files` be admitted?
pub fn validate(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(&question::VALIDATE, inputs, options)
}

/// Which objects do the classes of the Clusters in `inputs.files` generate?
pub fn render(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    run(&question::RENDER, inputs, options)
}

fn run(question: &Question, inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    let options = options.without_empty_namespaces();
    preconditions::check(question, inputs, &options)?;
    let all = samples::with_chosen(question, inputs, &options)?;
    let mut report = secrets::guard(&sops::opened(&all), |revealed| {
        let mut report = replay::with_saved_answers(revealed, |inputs| answer(question, inputs, &options))?;
        samples::show_chosen(&inputs.files, &all.files, &mut report);
        report.add_not_rendered(unrendered::find(revealed, options.prune != Some(false)));
        Ok(report)
    })?;
    report.seal();
    Ok(report)
}

fn answer(question: &Question, inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    let mut files = Files::load(question, inputs, options);
    let mut management = Management::load(question, &files, inputs, options, None)?;
    let repairs = Repairs::find(&files, &management);
    if repairs.mend(&mut files) {
        management = Management::load(question, &files, inputs, options, None)?;
    }
    let admitted = Admitted::apply(question, &management, &files, inputs, options)?;
    let alternatives = if question.judges_machines() { Alternative::all(&admitted) } else { Vec::new() };

    round::run(Fleet::new(question, &admitted, &alternatives, options), |fleet, mut judged| {
        unseen_upgrade::weigh(fleet, &files, inputs, &mut judged)?;
        repairs.weigh(fleet, inputs, &mut judged)?;

        let troubled = preexisting::troubled(&judged);
        let once_mended = mended::foresee(fleet, &judged);
        let mut report = Report { once_mended, ..assemble::report(fleet, judged, inputs)? };
        preexisting::mark(fleet, inputs, &troubled, &mut report);
        samples::add_findings(fleet, &mut report);
        report.findings.extend(repairs.into_warnings());
        dry_run::gather_remarks(&mut report.findings);
        Ok(report)
    })
}

/// The objects as a controller would write them, from which tests build a running state.
#[cfg(test)]
pub(crate) fn render_unmasked(inputs: &Inputs, options: &Options) -> Result<Report, Error> {
    let mut report = answer(&question::RENDER, inputs, options)?;
    report.tally();
    Ok(report)
}
