//! Findings for what stops a Cluster's reconcile.

use std::collections::HashSet;
use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Lookup};

use super::causes::Authorship;
use super::failure::Failure;
use super::reconcile::Reconcile;
use super::role::{Group, Part};
use super::{Purpose, Reconciled, missing_inputs, ownership};
use crate::admit::apply::last_applied;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{KubernetesVersion, Reference, TemplateRef};
use crate::load::owners::DesiredOwners;
use crate::report::codes::rollout::INPUT_MISSING;
use crate::report::codes::topology::*;
use crate::report::{Change, Finding, Reason, Related, Severity};

/// One reason why a reconcile stops.
pub(super) struct Stop {
    finding: Finding,
    /// Only we cannot go on, and the controller may.
    pub is_ours: bool,
}

impl Stop {
    pub fn at(finding: Finding) -> Self {
        Self { finding, is_ours: false }
    }

    pub fn at_step(mut self, version: &KubernetesVersion) -> Self {
        self.finding.message = format!("at the upgrade's step {version}, {}", self.finding.message);
        self
    }

    /// For a stop that comes after part of an upgrade is done.
    pub fn half_way(self, reconcile: &Reconcile) -> Finding {
        match reconcile.is_wholly_untouched() {
            true => Finding { severity: Severity::Warning, ..self.finding },
            false => self.finding.into_blind_spot(),
        }
    }
}

/// The controller checks the variables, reads the class's templates, and then the Cluster's objects.
pub(super) fn before_generating(reconcile: &Reconcile, faults: Vec<FieldError>) -> Vec<Stop> {
    let misfits = misfits(reconcile, faults.into_iter().filter(FieldError::is_error).collect()).into_iter();
    let absent = reconcile.new.blueprint.missing.iter().filter_map(|template| absent_template(reconcile, template));
    misfits
        .chain(absent)
        .chain(absent_generated(reconcile))
        .chain(ownership::faults(reconcile).into_iter().map(Stop::at))
        .collect()
}

/// The controller writes nothing, unless it is only we who cannot go on.
pub(super) fn stopped(reconcile: &Reconcile, stops: Vec<Stop>) -> (DesiredOwners, Reconciled) {
    let cluster = &reconcile.new.cluster;
    let is_untouched = reconcile.is_wholly_untouched();
    let is_stuck = stops.iter().any(|stop| !stop.is_ours);
    let is_vouched_for = is_untouched && reconcile.is_settled;
    let is_blind = !is_stuck && !is_vouched_for;
    let mut findings: Vec<_> = stops.into_iter().map(|stop| stop.finding).collect();
    let doubt =
        is_blind.then(|| Reason::new(&INPUT_MISSING, format!("its class cannot be applied: {}", findings[0].message)));
    // A Cluster that is stuck already, or paused, must not fail the check of somebody else's change.
    if reconcile.purpose() != Purpose::Objects && (is_untouched || cluster.is_paused()) {
        findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    let hides_a_rollout = is_blind || (is_stuck && reconcile.controller.diagnoses);
    findings.iter_mut().for_each(|finding| finding.blind_spot = hides_a_rollout || finding.severity == Severity::Error);
    let owners = missing_inputs::as_it_is(reconcile.states, cluster, reconcile.old_cluster, reconcile.current, doubt);
    (owners, Reconciled { findings, ..Reconciled::default() })
}

/// Faults in the variables of a stored Cluster, which its class now refuses.
fn misfits(reconcile: &Reconcile, faults: Vec<FieldError>) -> Vec<Stop> {
    if faults.is_empty() {
        return Vec::new();
    }
    let (class, cluster) = (&reconcile.new.blueprint.object, &reconcile.new.cluster.object);
    let stored = cluster.parse();
    let written = std::iter::successors(cluster.manifest(), |derived| derived.manifest()).last();
    let manifest = written.map(|manifest| manifest.parse()).or_else(|| last_applied(&stored));
    let (stored, manifest) = (Lookup::new(&stored), manifest.as_ref().map(Lookup::new));
    let misfit = |fault: FieldError| {
        let message = format!("the Cluster stops reconciling under class {}: {}", class.name(), fault.message);
        let mut issue = FieldError { code: &RECONCILE_FAILS, message, ..fault };
        let is_unwritten = manifest.as_ref().is_some_and(|manifest| manifest.get(&issue.path).is_none());
        if is_unwritten && stored.get(&issue.path).is_some() {
            issue = issue.help(
                "the manifest does not have this value: it is on the stored Cluster, into which the class's defaults \
                 are written. Remove or change it there with kubectl edit, once the class is applied",
            );
        }
        Stop::at(issue.between(cluster, Some(class)))
    };
    faults.into_iter().map(misfit).collect()
}

/// The controller reads every template of the class, even that of a worker class which the Cluster does not use.
fn absent_template(reconcile: &Reconcile, template: &TemplateRef) -> Option<Stop> {
    let (kind, namespace, name) = (template.group_kind(), &template.namespace, &template.name);
    let is_deleted = reconcile.states.after.has_lost(kind, namespace, name);
    if !is_deleted && !reconcile.states.was_listed(kind, namespace) {
        return None;
    }
    let fate = if is_deleted { "is deleted" } else { "does not exist" };
    let message = format!("{} {name} {fate}, so the Cluster stops reconciling", template.kind);
    Some(Stop::at(Finding {
        severity: Severity::Error,
        object: Some(reconcile.new.cluster.object.reference()),
        source: reconcile.controller.locator.find(&reconcile.new.blueprint.object, &template.path.field("name")),
        ..Finding::new(&TEMPLATE_NOT_FOUND, message).with_help("add it, or correct the name")
    }))
}

/// The controller reads the templates that it has made, and makes none of them again.
fn absent_generated(reconcile: &Reconcile) -> Vec<Stop> {
    let (states, cluster) = (reconcile.states, &reconcile.new.cluster.object);
    let is_absent = |it: &&Reference| {
        let (kind, namespace) = (it.kind(), cluster.namespace());
        let is_unseen =
            [states.before, states.after].iter().all(|state| state.get(kind, namespace, &it.name).is_none());
        is_unseen && !states.is_from_manifests() && states.was_listed(kind, namespace)
    };
    let stop = |reference: &Reference| {
        let (kind, name) = (reference.kind().name, &reference.name);
        let message = format!("the generated {kind} {name} does not exist, so the Cluster stops reconciling");
        let issue = FieldError::new(&TEMPLATE_NOT_FOUND, FieldPath::of("spec.topology"), message);
        Stop::at(Finding { severity: Severity::Error, ..issue.help("restore it from a backup").on(cluster) })
    };
    let workers = reconcile.current.workers().map(|(_, existing)| existing);
    let owners = reconcile.current.get(Group::ControlPlane).into_iter().chain(workers);
    let staying = owners.filter(|it| it.object(states, Part::Owner).is_some_and(|owner| !owner.is_terminating()));
    let references = staying.flat_map(|it| [Part::Bootstrap, Part::Infrastructure].map(|part| it.reference(part)));
    references.flatten().filter(is_absent).map(stop).collect()
}

pub(super) fn of_failure(reconcile: &Reconcile, group: Group, failure: Failure) -> Stop {
    let (cluster, class) = (&reconcile.new.cluster, &reconcile.new.blueprint);
    let (is_limit, lacks_template) = (matches!(failure, Failure::Limit(..)), matches!(failure, Failure::NoTemplate(_)));
    let (issue, variables) = match failure {
        Failure::InCluster(issue) => return Stop::at(issue.on(&cluster.object)),
        Failure::InClass(issue, variables) | Failure::Limit(issue, variables) => (*issue, variables),
        Failure::NoTemplate(issue) => (*issue, Vec::new()),
    };
    let is_certain = reconcile.purpose() == Purpose::Objects;
    let finding = Finding {
        severity: if is_certain { Severity::Error } else { issue.code.severity },
        help: issue.help,
        object: Some(cluster.object.reference()),
        source: reconcile.controller.locator.find(&class.object, &issue.path),
        related: places_of(reconcile, group, variables.iter()),
        ..Finding::new(issue.code, issue.message)
    };
    Stop { finding, is_ours: is_limit || (lacks_template && !is_certain) }
}

/// Why the API server refuses a generated object, each placed where the offending value was written.
pub(super) fn refusals(authorship: &Authorship, issues: Vec<FieldError>) -> Vec<Finding> {
    let Authorship { reconcile, group, desired, .. } = *authorship;
    let refusal = |issue: FieldError| {
        let (write, source) = authorship.author_of(&issue.path);
        let patch = write.map(|it| it.patch).or_else(|| authorship.answer_at(&desired.path_in_template(&issue.path)));
        let author = patch.map(|patch| format!(" after patch {:?}", patch.name)).unwrap_or_default();
        let place =
            if issue.message.contains(&issue.path.to_string()) { String::new() } else { format!(" at {}", issue.path) };
        let message =
            format!("the {} of {group} is refused{author}{place}: {}", desired.value.str_at("kind"), issue.message);
        Finding {
            help: issue.help,
            object: Some(reconcile.new.cluster.object.reference()),
            source,
            related: places_of(reconcile, group, write.into_iter().flat_map(|write| &write.reads)),
            ..Finding::new(&GENERATED_OBJECT_REFUSED, message)
        }
    };
    issues.into_iter().filter(FieldError::is_error).map(refusal).collect()
}

/// Warns when the controller writes over a field that a manifest has just set on a generated object.
pub(super) fn undone_edit(reconcile: &Reconcile, current: &Arc<Object>, changes: &[Change]) -> Option<Finding> {
    let states = reconcile.states;
    let before = states.before.counterpart(current).filter(|_| states.is_edited(current))?;
    let edits = states.read(current).differences_from(&states.read(before).value);
    let changed: HashSet<_> = changes.iter().map(|change| &change.path).collect();
    let undone = edits.into_iter().find(|edit| changed.contains(&edit.path.to_string()))?;
    let message =
        format!("the topology of Cluster {} sets this field, and undoes the edit", reconcile.new.cluster.name());
    Some(
        FieldError::new(&GENERATED_OBJECT_EDITED, undone.path, message)
            .help("edit the Cluster or its class instead")
            .on(current),
    )
}

fn places_of<'n>(reconcile: &Reconcile, group: Group, variables: impl Iterator<Item = &'n String>) -> Vec<Related> {
    let cluster = &reconcile.new.cluster;
    let related = |name: &String| {
        let path: FieldPath = cluster.variable(group, name)?.path.field("value");
        Some(Related {
            message: format!("the variable {name}"),
            path: path.to_string(),
            source: cluster.object.locate(&path)?,
        })
    };
    variables.filter_map(related).collect()
}
