//! Findings for what stops a Cluster's reconcile.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::causes::Origin;
use super::generate::Failure;
use super::pass::Pass;
use super::role::Group;
use super::{Purpose, Reconciled, unseen};
use crate::base::json::Json;
use crate::load::field_error::Issue;
use crate::load::manifest::Object;
use crate::load::owners::Settlement;
use crate::report::codes::input::LIMIT_EXCEEDED;
use crate::report::codes::rollout::INPUT_MISSING;
use crate::report::codes::topology::*;
use crate::report::{Change, Finding, Reason, Related, Severity};

/// The controller writes nothing, unless it is only we who cannot go on.
pub(super) fn stopped(pass: &Pass, mut findings: Vec<Finding>) -> (Settlement, Reconciled) {
    let cluster = &pass.new.cluster;
    let is_untouched = cluster.groups().all(|group| pass.is_untouched(group));
    let is_ours = |finding: &Finding| {
        finding.code == LIMIT_EXCEEDED.name
            || (finding.code == TEMPLATE_NOT_FOUND.name && finding.severity != Severity::Error)
    };
    let is_blind = findings.iter().all(is_ours) && !(is_untouched && pass.is_settled);
    let doubt =
        is_blind.then(|| Reason::new(&INPUT_MISSING, format!("its class cannot be applied: {}", findings[0].message)));
    // A Cluster that is stuck already, or paused, must not fail the check of somebody else's change.
    if pass.purpose() != Purpose::Objects && (is_untouched || cluster.is_paused()) {
        findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    findings.iter_mut().for_each(|finding| finding.blind_spot = finding.severity == Severity::Error);
    let settlement = unseen::as_it_is(pass.world, cluster, pass.old_cluster, pass.inventory, doubt);
    (settlement, Reconciled { findings, ..Reconciled::default() })
}

/// A fault in the variables of a stored Cluster, which its class now refuses.
pub(super) fn misfit(pass: &Pass, fault: Issue) -> Finding {
    let class = &pass.new.blueprint.object;
    let message = format!("the Cluster stops reconciling under class {}: {}", class.name(), fault.message);
    Issue { code: &RECONCILE_FAILS, message, ..fault }.between(&pass.new.cluster.object, Some(class))
}

pub(super) fn of_failure(pass: &Pass, group: Group, failure: Failure) -> Finding {
    let (cluster, class) = (&pass.new.cluster, &pass.new.blueprint);
    let (issue, variables) = match failure {
        Failure::InCluster(issue) => return issue.on(&cluster.object),
        Failure::InClass(issue, variables) => (*issue, variables),
    };
    let had_template = |old: &super::recipe::Recipe| {
        let reference = old.blueprint.templates().map(|it| &it.reference).find(|it| issue.path.starts_with(&it.path));
        reference.is_some_and(|it| issue.path.get(class.stored.value()).is_some_and(|name| *name == *it.name))
    };
    let is_certain = pass.purpose() == Purpose::Objects || pass.old.is_some_and(had_template);
    Finding {
        severity: if is_certain { Severity::Error } else { issue.code.severity },
        help: issue.help,
        object: Some(cluster.object.reference()),
        source: pass.controller.locator.find(&class.object, &issue.path),
        related: places_of(pass, group, variables.iter()),
        ..Finding::new(issue.code, issue.message)
    }
}

/// Why the API server refuses a generated object, each placed where the offending value was written.
pub(super) fn refusals(origin: &Origin, issues: Vec<Issue>) -> Vec<Finding> {
    let Origin { pass, group, desired, .. } = *origin;
    let refusal = |issue: Issue| {
        let (write, source) = origin.author_of(&issue.path);
        let author = write.map(|write| format!(" after patch {:?}", write.patch.name)).unwrap_or_default();
        let place =
            if issue.message.contains(&issue.path.to_string()) { String::new() } else { format!(" at {}", issue.path) };
        let message =
            format!("the {} of {group} is refused{author}{place}: {}", desired.value.str_at("kind"), issue.message);
        Finding {
            help: issue.help,
            object: Some(pass.new.cluster.object.reference()),
            source,
            related: places_of(pass, group, write.into_iter().flat_map(|write| &write.reads)),
            ..Finding::new(&GENERATED_OBJECT_REFUSED, message)
        }
    };
    issues.into_iter().filter(Issue::is_error).map(refusal).collect()
}

/// Warns when the controller writes over a field that a manifest has just set on a generated object.
pub(super) fn undone_edit(pass: &Pass, current: &Arc<Object>, changes: &[Change]) -> Option<Finding> {
    let world = pass.world;
    let before = world.before.counterpart(current).filter(|_| world.is_edited(current))?;
    let edits = world.read(current).differences_from(&world.read(before).value);
    let undone = edits.into_iter().find(|edit| changes.iter().any(|change| change.path == edit.path.to_string()))?;
    let message = format!("the topology of Cluster {} sets this field, and undoes the edit", pass.new.cluster.name());
    Some(
        Issue::new(&GENERATED_OBJECT_EDITED, undone.path, message)
            .help("edit the Cluster or its class instead")
            .on(current),
    )
}

fn places_of<'n>(pass: &Pass, group: Group, variables: impl Iterator<Item = &'n String>) -> Vec<Related> {
    let cluster = &pass.new.cluster;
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
