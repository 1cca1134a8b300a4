//! The errors and warnings that the base has too. It is checked as if it were applied again, and only if there are any.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::fleet::{Fleet, Judged};
use super::load::Files;
use super::{admit, assemble, question};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::base::kinds::CLUSTER;
use crate::load::manifest::Manifests;
use crate::load::request::{Inputs, Options};
use crate::report::{Finding, ObjectRef, Report, Severity};

fn is_open(finding: &Finding) -> bool {
    finding.severity != Severity::Note && !finding.preexisting
}

/// The names of the Clusters whose own check found something to look for in the base.
pub(super) fn troubled<'a>(judged: &[Judged<'a>]) -> HashSet<&'a str> {
    let has_any = |it: &&Judged<'a>| it.reconciled.findings.iter().chain(&it.outcome.findings).any(is_open);
    judged.iter().filter(has_any).map(|it| it.key.name.as_str()).collect()
}

pub(super) fn mark(planned: &Fleet, inputs: &Inputs, troubled: &HashSet<&str>, report: &mut Report) {
    let Some(base) = inputs.base.as_ref().filter(|_| report.findings.iter().any(is_open)) else { return };
    // Their copies are dropped in the end, and must not count as new.
    report.tally();
    let subjects = report.findings.iter().filter(|it| is_open(it)).filter_map(|finding| finding.object.as_ref());
    let subjects: Vec<_> = subjects.collect();
    let old = findings_of(narrowed(base, troubled, &subjects), planned, inputs, &subjects);

    let mut unmatched: HashMap<_, usize> = HashMap::new();
    old.iter().for_each(|finding| *unmatched.entry(essence(finding)).or_default() += 1);
    for finding in report.findings.iter_mut().filter(|it| is_open(it)) {
        if let Some(left @ 1..) = unmatched.get_mut(&essence(finding)) {
            *left -= 1;
            finding.preexisting = true;
        }
    }
}

/// The objects of the base, less the topologies that no finding is about, which are most of the work. What reading the
/// files found is matched where they are read.
fn narrowed(base: &Manifests, troubled: &HashSet<&str>, subjects: &[&ObjectRef]) -> Manifests {
    let named: HashSet<_> = subjects.iter().map(|object| &*object.name).collect();
    let members = base.objects().iter().filter(|object| named.contains(object.name()));
    let of_members: HashSet<_> = members.map(|member| member.cluster()).collect();
    // One of each API version stays, since those show the release.
    let mut versions = HashSet::new();
    let mut kept = Vec::new();
    for object in base.objects() {
        let name = object.name();
        let is_asked_about = troubled.contains(name) || named.contains(name) || of_members.contains(name);
        if !object.is(CLUSTER)
            || is_asked_about
            || versions.insert(object.api_version())
            || !object.spec().has("topology")
        {
            kept.push(object.clone());
        }
    }
    kept.into_iter().collect()
}

/// Only the Clusters in the namespaces of `subjects` are looked at.
fn findings_of(objects: Manifests, planned: &Fleet, inputs: &Inputs, subjects: &[&ObjectRef]) -> Vec<Finding> {
    let inputs =
        Inputs { files: objects.clone(), base: Some(objects), deleted: Manifests::default(), ..inputs.clone() };
    let options = Options { cluster: None, selector: None, ..planned.options.clone() };
    let files = Files::load(planned.question, &inputs, &options);
    let namespaces: HashSet<_> = subjects.iter().map(|object| &*object.namespace).collect();
    let found = admit::anew(planned.question, &files, &inputs, &options, None, |admitted| {
        // A plan leaves out some of what is wrong with an object that it does not edit.
        let mut all = Report::new(planned.question.command);
        for question in [planned.question, &question::VALIDATE] {
            let fleet = Fleet::new(question, admitted, &[], &options);
            all.findings.extend(findings_in(&fleet, &namespaces, &inputs).unwrap_or_default());
        }
        all.tally();
        all.findings
    });
    // A base that cannot be planned vouches for nothing, and must not stop the change that repairs it.
    found.unwrap_or_default()
}

fn findings_in(fleet: &Fleet, namespaces: &HashSet<&str>, inputs: &Inputs) -> Result<Vec<Finding>, Error> {
    let clusters = fleet.clusters()?;
    let asked = clusters.par_iter().filter(|cluster| namespaces.contains(&*cluster.namespace));
    let judged: Vec<_> = asked.map(|cluster| fleet.check(cluster)).collect();
    let is_narrowed_to_nothing = judged.is_empty() && !clusters.is_empty();
    let mut findings = assemble::report(fleet, judged, inputs)?.findings;
    findings.retain(|finding| !(is_narrowed_to_nothing && finding.blind_spot));
    Ok(findings)
}

/// All but its place, which any edit above it moves.
fn essence(finding: &Finding) -> impl Eq + std::hash::Hash + use<> {
    let Finding { code, severity, object, path, message, blind_spot, .. } = finding.clone();
    (code, severity, object.map(|it| (it.kind, it.namespace, it.name)), path, message, blind_spot)
}
