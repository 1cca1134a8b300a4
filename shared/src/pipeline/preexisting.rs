//! The errors and warnings that the base has too. It is checked as if it were applied again, and only if there are any.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::admit::Admitted;
use super::fleet::Fleet;
use super::load::{Files, Management};
use super::{assemble, question};
use crate::base::error::Error;
use crate::load::manifest::Manifests;
use crate::load::request::{Inputs, Options};
use crate::report::{Finding, ObjectRef, Report, Severity};

pub(super) fn mark(planned: &Fleet, inputs: &Inputs, report: &mut Report) -> Result<(), Error> {
    let is_open = |finding: &Finding| finding.severity != Severity::Note && !finding.preexisting;
    let Some(base) = inputs.base.as_ref().filter(|_| report.findings.iter().any(is_open)) else { return Ok(()) };
    // Their copies are dropped in the end, and must not count as new.
    report.tally();
    let subjects = report.findings.iter().filter(|it| is_open(it)).filter_map(|finding| finding.object.as_ref());
    let old = findings_of(base, planned, inputs, &subjects.collect::<Vec<_>>())?;

    let mut unmatched: HashMap<_, usize> = HashMap::new();
    old.iter().for_each(|finding| *unmatched.entry(essence(finding)).or_default() += 1);
    for finding in report.findings.iter_mut().filter(|it| is_open(it)) {
        if let Some(left @ 1..) = unmatched.get_mut(&essence(finding)) {
            *left -= 1;
            finding.preexisting = true;
        }
    }
    Ok(())
}

/// Only the Clusters in the namespaces of `subjects` are looked at.
fn findings_of(
    base: &Manifests,
    planned: &Fleet,
    inputs: &Inputs,
    subjects: &[&ObjectRef],
) -> Result<Vec<Finding>, Error> {
    // What reading the files found is matched where they are read.
    let objects: Manifests = base.objects().iter().cloned().collect();
    let inputs =
        Inputs { files: objects.clone(), base: Some(objects), deleted: Manifests::default(), ..inputs.clone() };
    let options = Options { cluster: None, selector: None, ..planned.options.clone() };
    let files = Files::load(planned.question, &inputs, &options);
    let management = Management::load(planned.question, &files, &inputs, &options, None)?;
    // A base that cannot be planned vouches for nothing, and must not stop the change that repairs it.
    let Ok(admitted) = Admitted::apply(planned.question, &management, &files, &inputs, &options) else {
        return Ok(Vec::new());
    };
    let namespaces: HashSet<_> = subjects.iter().map(|object| &*object.namespace).collect();

    // A plan leaves out some of what is wrong with an object that it does not edit.
    let mut all = Report::new(planned.question.command);
    for question in [planned.question, &question::VALIDATE] {
        let fleet = Fleet::new(question, &admitted, &[], &options);
        let clusters = fleet.clusters()?;
        let asked = clusters.par_iter().filter(|cluster| namespaces.contains(&*cluster.namespace));
        let judged: Vec<_> = asked.map(|cluster| fleet.judge(fleet.render(cluster))).collect();
        let is_narrowed_to_nothing = judged.is_empty() && !clusters.is_empty();
        let found = assemble::report(&fleet, judged, &inputs).map(|report| report.findings).unwrap_or_default();
        all.findings.extend(found.into_iter().filter(|it| !(is_narrowed_to_nothing && it.blind_spot)));
    }
    all.tally();
    Ok(all.findings)
}

/// All but its place, which any edit above it moves.
fn essence(finding: &Finding) -> impl Eq + std::hash::Hash + use<> {
    let Finding { code, severity, object, path, message, blind_spot, .. } = finding.clone();
    (code, severity, object.map(|it| (it.kind, it.namespace, it.name)), path, message, blind_spot)
}
