//! Step five: the Clusters' outcomes, and what is said of the change as a whole, in one report.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::admit::Admitted;
use super::fleet::{Fleet, Judged};
use super::gaps::report_gaps;
use super::{caveats, encrypted, hosted, ocm, partial, scope, updates};
use crate::admit::apply::AppliedObject;
use crate::base::error::Error;
use crate::load::manifest::Object;
use crate::load::owners;
use crate::load::request::Inputs;
use crate::report::{self, Action, Finding, Report};
use crate::topology::{self, Purpose};
use crate::{account, rollout, timeline};

pub(super) fn report(fleet: &Fleet, mut judged: Vec<Judged>, inputs: &Inputs) -> Result<Report, Error> {
    let Fleet { question, admitted, options, .. } = *fleet;
    let (management, states) = (admitted.management, admitted.states());
    let mut report = Report::new(question.command);
    report.capi_version = Some(management.installation.core.to_string());
    report.capi_version_source = Some(management.installation.source);
    report.admitted = admitted.is_whole;
    report.findings = findings_of_change(fleet, &judged);
    if question.plans_a_change() {
        report.updates = updates::of_manifests(admitted);
        report.findings.extend(encrypted::blind_spots(admitted, inputs));
    }

    let outside: Vec<_> = judged.extract_if(.., |it| !fleet.is_in_scope(it.key)).collect();
    if question.judges_machines() {
        timeline::add(&mut report, &judged.iter().map(|it| (it.key, &it.outcome)).collect::<Vec<_>>());
    }
    // Memory is at its peak here, and a list that grows is held twice.
    report.owners.reserve_exact(judged.iter().map(|it| it.outcome.owners.len()).sum());
    report.machines.reserve_exact(judged.iter().map(|it| it.outcome.machines.len()).sum());
    report.clusters.reserve_exact(judged.len());
    report.updates.reserve_exact(judged.iter().map(|it| it.reconciled.updates.len()).sum());
    for Judged { key, reconciled, outcome } in judged {
        let (namespace, name) = (key.namespace.clone(), key.name.clone());
        report.clusters.push(report::Cluster {
            namespace,
            name,
            deleted: outcome.is_deleted,
            variables: reconciled.variables,
        });
        report.findings.extend(reconciled.findings.into_iter().chain(outcome.findings));
        report.objects.extend(reconciled.objects);
        report.owners.extend(outcome.owners);
        report.machines.extend(outcome.machines);
        if question.plans_a_change() {
            report.updates.extend(reconciled.updates);
        }
    }
    hosted::mark_refused(&mut report);
    scope::account_for(fleet, outside, &mut report);

    if question.purpose == Purpose::Objects
        && report.objects.is_empty()
        && report.findings.is_empty()
        && report.admitted
    {
        return Err(Error::BadInput("the input has no Cluster with a spec.topology to render".into()));
    }
    if question.checks_ocm {
        ocm::add(admitted, inputs, options, &mut report)?;
    }
    encrypted::excuse(&mut report.findings, inputs);
    caveats::add(question, admitted, inputs, options, &mut report);
    if !management.coverages.is_empty() {
        report_gaps(&management.coverages, inputs, options, topology::edits_a_class(states), &mut report);
    }
    Ok(report)
}

fn findings_of_change(fleet: &Fleet, judged: &[Judged]) -> Vec<Finding> {
    let admitted = fleet.admitted;
    let mut findings = admitted.findings.clone();
    let nothing_selected = fleet.selection.nothing_selected();
    let has_no_cluster = judged.is_empty() && nothing_selected.is_none();
    if fleet.question.judges_machines() && has_no_cluster && admitted.is_whole && !ocm::is_all_of(admitted) {
        findings.push(scope::nothing_checked(admitted, fleet.options));
    }
    findings.extend(nothing_selected);
    if fleet.question.plans_a_change() && admitted.management.coverages.is_empty() {
        findings.extend(partial::seemingly_new(admitted));
    }
    if !fleet.question.applies_files() && admitted.management.coverages.is_empty() {
        findings.extend(partial::without_owners(&admitted.after, judged));
    }
    findings.extend(fleet.controller.lint_classes());
    findings
        .extend(admitted.writes.iter().filter_map(|it| owners::contested_replicas(&it.manifest, it.after.as_ref()?)));
    let edited: Vec<_> = admitted.writes.iter().filter_map(AppliedObject::edited).cloned().collect();
    findings.extend(edits_without_rollout(admitted, &edited, judged));
    if fleet.question.purpose != Purpose::Objects {
        findings.extend(rollout::unsupported_versions(admitted.states(), &edited));
    }
    if let Some(ledger) = &fleet.ledger {
        findings.extend(ledger.findings(&findings));
        let crds = &admitted.management.crds;
        findings.par_extend(admitted.writes.par_iter().filter_map(|write| account::unstored_edit(write, crds)));
    }
    findings
}

fn edits_without_rollout(admitted: &Admitted, edited: &[Arc<Object>], judged: &[Judged]) -> Vec<Finding> {
    let moved = judged.iter().flat_map(|it| &it.outcome.machines).filter(|machine| machine.action != Action::Keep);
    let rolled: BTreeSet<_> = moved.map(|it| (&*it.namespace, &*it.owner.kind, &*it.owner.name)).collect();
    let is_rolled = |owner: &Object| rolled.contains(&(owner.namespace(), owner.kind(), owner.name()));
    rollout::edits_in_place(admitted.states(), edited, is_rolled)
}
