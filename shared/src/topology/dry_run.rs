//! Generated objects as the controller sends them: it compares two dry runs, and then creates or applies.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::causes::Authorship;
use super::generate::{Desired, rotated_name};
use super::reconcile::GroupStep;
use super::reconcile_errors;
use super::role::Part;
use super::unpredictable::Revision;
use crate::admit::apply::Write;
use crate::admit::apply::dry_run::{Refusal, Trial, adopt, reference_to};
use crate::base::json::Json;
use crate::base::labels::{self, set_annotation, take_annotation};
use crate::load::ask::{DryRun, Patch};
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::UpdateAction;
use crate::report::codes::admission::VERSION_SKIPS_MINOR;
use crate::report::codes::topology::GENERATED_OBJECT_REFUSED;

/// Asks providers' webhooks to let an immutable field change.
const COMPARING: &str = "topology.cluster.x-k8s.io/dry-run";

const NOT_KNOWN: &str = "an extension, a random function or a conversion has a hand in it";

/// Puts what the server would store of a new object into `write`.
pub(super) fn create(authorship: &Authorship, step: &mut GroupStep, write: &mut Write) {
    let Authorship { reconcile, desired, .. } = *authorship;
    let Some(mut trial) = trial(authorship, step).filter(|_| !write.is_refused()) else { return };
    let real = if is_known(desired) { trial.send(apply(intent(desired))) } else { trial.leave_open(NOT_KNOWN) };
    if let Some(real) = real {
        adopt(trial.server, &mut write.stored, reconcile.states.in_controller_version(real));
    }
    report(authorship, step, trial);
}

/// Puts the server's two sides into `revision`, and says whether it could.
pub(super) fn revise(
    authorship: &Authorship,
    step: &mut GroupStep,
    current: Option<&Arc<Object>>,
    revision: &mut Revision,
) -> bool {
    let Authorship { reconcile, desired, .. } = *authorship;
    let (Some(current), Some((old, new))) = (current, &mut revision.values) else { return false };
    let Some(mut trial) = trial(authorship, step) else { return false };
    let mut errors = revision.issues.iter().filter(|issue| issue.is_error()).peekable();
    let sides = if errors.peek().is_some() {
        if reconcile.is_chained() && errors.all(|issue| *issue.code == VERSION_SKIPS_MINOR) {
            trial.leave_open("it gets to its version in several steps");
        }
        None
    } else if current.is_derived() {
        trial.leave_open("a manifest of the change edits it too");
        None
    } else if !is_known(desired) {
        if old != new || !revision.doubts.is_empty() {
            trial.leave_open(NOT_KNOWN);
        }
        None
    } else {
        both_sides(authorship, &mut trial, current)
    };
    let server = trial.server;
    report(authorship, step, trial);
    let Some((real_old, real_new)) = sides else { return false };
    adopt(server, old, reconcile.states.in_controller_version(real_old));
    adopt(server, new, reconcile.states.in_controller_version(real_new));
    revision.doubts.clear();
    true
}

/// The current object with today's defaults, and the desired one.
fn both_sides(authorship: &Authorship, trial: &mut Trial, current: &Object) -> Option<(Value, Value)> {
    let Authorship { reconcile, group, desired, .. } = *authorship;
    let (is_copy, mut wanted) = (group.rotates(desired.part), intent(desired));
    let mut successor = wanted.clone();
    let name = rotated_name(reconcile.new.cluster.name(), group, desired.part, wanted.str_at("metadata.name"));
    successor.set_at("metadata.name", name.into());
    if wanted["kind"] != current.kind() {
        return if is_copy { Some((current.parse_intent(), trial.send(apply(successor))?)) } else { None };
    }

    // The controller sets these too, and an apply without them would remove them.
    if let Some(owners) = current.metadata().take_at("ownerReferences") {
        wanted.set_at("metadata.ownerReferences", owners);
    }
    let (mut compared, mut untouched) = (wanted.clone(), json!({}));
    set_annotation(&mut compared, COMPARING, String::new());
    set_annotation(&mut untouched, COMPARING, String::new());
    // The controller applies the current object to itself. A patch of nothing does the same in any API version.
    let unchanged = DryRun { patch: Patch::Merge, body: untouched, ..apply(wanted.clone()) };
    let (old, new) = (trial.send(unchanged), trial.send(apply(compared)));
    let (mut old, mut new) = (old?, new?);
    take_annotation(&mut old, COMPARING);
    take_annotation(&mut new, COMPARING);

    let differs = |field: &str| !diff::equal(old.at(field), new.at(field));
    if is_copy && differs("spec") {
        trial.send(apply(successor));
    } else if ["spec", "metadata.labels", "metadata.annotations"].into_iter().any(differs) {
        new = trial.send(apply(wanted)).unwrap_or(new);
    }
    Some((old, new))
}

fn is_known(desired: &Desired) -> bool {
    desired.trace.is_exact()
        && desired.trace.unplaced.is_empty()
        && desired.template.is_none_or(|it| !it.is_unconverted)
}

/// The fields on which the controller has an opinion.
fn intent(desired: &Desired) -> Value {
    let mut intent = json!({});
    for field in ["apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.labels", "spec"] {
        if desired.value.has(field) {
            intent.set_at(field, desired.value.at(field).clone());
        }
    }
    let annotations = labels::without_records(desired.value.at("metadata.annotations"));
    if !annotations.is_empty() {
        intent.set_at("metadata.annotations", annotations.into());
    }
    // An empty endpoint is left to its provider.
    if desired.part == Part::Owner
        && let Some(Value::Object(endpoint)) = intent.at_mut("spec.controlPlaneEndpoint")
    {
        endpoint.retain(|_, value| *value != "" && *value != 0);
        if endpoint.is_empty() {
            intent.take_at("spec.controlPlaneEndpoint");
        }
    }
    intent
}

fn apply(body: Value) -> DryRun {
    let (object, manager) = (reference_to(&body), "capi-topology".into());
    DryRun { object, patch: Patch::ForcedApply, manager, body, is_manifest: false }
}

fn trial<'t>(authorship: &Authorship<'t>, step: &GroupStep) -> Option<Trial<'t>> {
    // The server does not have what is only taken as rolled out, such as the objects of a generated Cluster.
    if authorship.reconcile.states.is_from_manifests() {
        return None;
    }
    let trial = Trial::of(&authorship.reconcile.controller.after.server, &authorship.desired.value)?;
    let created = step.written.iter().filter(|it| matches!(it.action, UpdateAction::Create | UpdateAction::Rotate));
    Some(Trial { siblings: created.map(|it| reference_to(&it.resource.value)).collect(), ..trial })
}

fn report(authorship: &Authorship, step: &mut GroupStep, Trial { remarks, refusal, .. }: Trial) {
    let Authorship { reconcile, group, desired, .. } = *authorship;
    let cluster = &reconcile.new.cluster;
    let path = cluster.worker(group).map_or_else(|| FieldPath::of("spec.topology"), |worker| worker.path.clone());
    step.findings.extend(remarks.into_iter().map(|it| FieldError { path: path.clone(), ..it }.on(&cluster.object)));
    match refusal {
        Some(Refusal { issue, .. }) if issue.path.steps().is_empty() => {
            let message = format!("the {} of {group} is refused: {}", desired.value.str_at("kind"), issue.message);
            step.refusals.push(FieldError::new(&GENERATED_OBJECT_REFUSED, path, message).on(&cluster.object));
        }
        Some(Refusal { issue, .. }) => step.refusals.extend(reconcile_errors::refusals(authorship, vec![issue])),
        None => {}
    }
}
