//! What the webhooks of MachineDeployment, MachineSet and MachinePool share.

pub(super) mod deployment;
pub(super) mod pool;
pub(super) mod set;

use capi_check_schema::syntax::closest;

use super::defaults::Mutation;
use super::naming::{self, Subject};
use super::validation::{Checked, Validation, annotation_path};
use super::{label_selector, machine};
use crate::base::json::Json;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::Cursor;
use crate::load::owners::{AutoscalerBounds, NotANumber};
use crate::report::codes::admission::{CONFLICTING_FIELDS, INVALID_ANNOTATION, SELECTOR_MISMATCH};

const SELECTOR_LABELS: &str = "spec.selector.matchLabels";
const TEMPLATE_LABELS: &str = "spec.template.metadata.labels";
const SKIP_PREFLIGHT_CHECKS: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

/// Unset replicas become 1 or, between the autoscaler's bounds, stay as near as they can to what they were.
fn fill_replicas(mutation: &mut Mutation) {
    if mutation.object.has("spec.replicas") {
        return;
    }
    let refusal = |NotANumber { key, text }: NotANumber| {
        FieldError::new(&INVALID_ANNOTATION, annotation_path(key), format!("{text:?} is not a whole number"))
            .help("write the number of Machines, in quotes")
    };
    let bounds = AutoscalerBounds::of(&mutation.object["metadata"]);
    let bounds = bounds.map(|it| [it.min, it.max].map(|bound| bound.map(i64::from).map_err(refusal)));
    let before = mutation.old.and_then(|old| old.at("spec.replicas").as_i64());
    match bounds {
        Some([Ok(min), Ok(max)]) => {
            let kept = before.filter(|replicas| *replicas >= min).map(|replicas| replicas.min(max));
            mutation.fill("spec.replicas", kept.unwrap_or(min));
        }
        Some([min, max]) => mutation.issues.extend(min.err().into_iter().chain(max.err())),
        None => mutation.fill("spec.replicas", 1),
    }
}

/// An owner with no selector picks its Machines by a label of its own.
fn fill_selector(mutation: &mut Mutation, key: &str, value: &str) {
    let has_labels = mutation.object.at(SELECTOR_LABELS).as_object().is_some_and(|labels| !labels.is_empty());
    if !has_labels && mutation.object.items_at("spec.selector.matchExpressions").is_empty() {
        mutation.set_label(SELECTOR_LABELS, key, value);
        mutation.set_label(TEMPLATE_LABELS, key, value);
    }
}

fn fill_ref_namespaces(mutation: &mut Mutation) {
    machine::fill_ref_namespaces(mutation, "spec.template.spec");
}

/// The rules for all three kinds.
fn check_template(validation: &mut Validation, spec: &Cursor) -> Checked {
    let template = spec.object("template")?;
    let machine = template.object("spec")?;
    spec.integer("replicas")?;
    validation.require_text(spec, "clusterName")?;
    validation.check_cluster_name_is_kept();
    validation.check_metadata(&template)?;
    if machine.has("version") {
        validation.check_version(&machine)?;
    }
    let cluster = spec.text("clusterName")?;
    if validation.has(Behaviour::ChecksWorkerTemplates) && machine.text("clusterName")? != cluster {
        let issue = machine.issue(&CONFLICTING_FIELDS, "clusterName", "this differs from spec.clusterName");
        validation.push(issue.help(format!("write {cluster:?} in both")));
    }
    Ok(())
}

/// The rules for the two kinds that create Machines themselves.
fn check_machine_owner(validation: &mut Validation, spec: &Cursor) -> Checked {
    check_template(validation, spec)?;
    let machine = spec.object("template.spec")?;
    if validation.has(Behaviour::ChecksWorkerTemplates) {
        machine::check_bootstrap(validation, &machine)?;
    }
    check_selector(validation, spec)?;
    check_skipped_preflight_checks(validation);
    naming::check_for_machines(
        validation,
        spec,
        Subject { object: "machineSet", field: "name", sample: "machineset" },
    )?;
    machine::check_worker_taints(validation, &machine)?;
    validation.check_taints(Provider::Core, &machine)
}

fn check_selector(validation: &mut Validation, spec: &Cursor) -> Checked {
    let labels = spec.object("template.metadata.labels")?;
    let requirements = label_selector::read(validation, &spec.object("selector")?)?.unwrap_or_default();
    for unmet in requirements.iter().filter(|requirement| !requirement.is_met_by(labels.value)) {
        let message = format!("spec.selector says that the label {:?} must {}", unmet.key, unmet.demand());
        let issue = FieldError::new(&SELECTOR_MISMATCH, labels.path.key(&unmet.key), message);
        validation.push(issue.help("give the template the labels that the selector asks for"));
    }
    Ok(())
}

fn check_skipped_preflight_checks(validation: &mut Validation) {
    let gate = validation.context.installation.gate(Provider::Core, "MachineSetPreflightChecks");
    let is_checked = gate.unwrap_or(validation.has(Behaviour::ChecksPreflightSkipsByDefault));
    let Some(list) = validation.annotation(SKIP_PREFLIGHT_CHECKS).filter(|list| is_checked && !list.is_empty()) else {
        return;
    };
    let mut known = vec!["All", "ControlPlaneIsStable", "KubeadmVersionSkew", "KubernetesVersionSkew"];
    known.extend(validation.has(Behaviour::CanSkipControlPlaneVersionSkew).then_some("ControlPlaneVersionSkew"));
    for name in list.split(',').map(str::trim).filter(|name| !known.contains(name)) {
        let message = format!("{name:?} is not a preflight check");
        let issue = FieldError::new(&INVALID_ANNOTATION, annotation_path(SKIP_PREFLIGHT_CHECKS), message);
        validation
            .push(issue.help(format!("choose from {}", known.join(", "))).did_you_mean(closest(name, known.clone())));
    }
}
