//! ClusterClass.

pub(super) mod builtins;
mod compatibility;
mod in_use;
mod patches;
mod selectors;

pub(super) use compatibility::incompatibilities;

use capi_check_schema::path::FieldPath;

use super::defaults::Mutation;
use super::health_check::{self, Embedded};
use super::naming::{self, Subject};
use super::rules::invalid_version;
use super::validation::{Checked, Validation};
use crate::admit::variables::check_class_variables;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::{Class, Cursor, KubernetesVersion, TemplateRef, WorkerClass, WorkerKind};
use crate::report::codes::admission::{
    CROSS_NAMESPACE_REFERENCE, INCOMPATIBLE_CLASS, INVALID_TEMPLATE_REFERENCE, INVALID_VERSION_LIST,
};

const TEMPLATE_SUFFIX: &str = "Template";

pub(super) fn mutate(mutation: &mut Mutation) {
    if mutation.is_v1beta2() {
        return;
    }
    for holder in ["infrastructure", "controlPlane", "controlPlane.machineInfrastructure"] {
        mutation.fill_namespace(&format!("spec.{holder}.ref"));
    }
    for list in WorkerKind::ALL.map(WorkerKind::list_field) {
        for holder in ["bootstrap", "infrastructure"] {
            mutation.fill_namespace(&format!("spec.workers.{list}.*.template.{holder}.ref"));
        }
    }
    if mutation.has(Behaviour::DefaultsRemediationNamespace) {
        for holder in ["controlPlane", "workers.machineDeployments.*"] {
            mutation.fill_namespace(&format!("spec.{holder}.machineHealthCheck.remediationTemplate"));
        }
    }
}

pub(super) fn validate(validation: &mut Validation) -> Checked {
    if !validation.require_gate(Provider::Core, "ClusterTopology", FieldPath::of("spec")) {
        return Ok(());
    }
    validation.issues.extend(check_class_variables(validation.object, validation.old, validation.release));
    let class = Class::read(validation.object)?;
    check_reference(validation, &class.infrastructure.template);
    class.infrastructure.naming.iter().for_each(|it| naming::check(validation, it, None));
    check_control_plane(validation, &class)?;
    for kind in WorkerKind::ALL {
        let workers = class.workers(kind);
        validation.check_unique("worker class", workers.iter().map(|it| (it.name.as_str(), it.path.field("class"))));
        workers.iter().try_for_each(|worker| check_worker(validation, kind, worker))?;
    }
    check_versions(validation, &class.kubernetes_versions);
    patches::check(validation, &class);
    if let Some(old) = validation.old.and_then(|old| Class::read(old).ok()) {
        for (path, fault) in incompatibilities(&old, &class, validation.release) {
            let issue = FieldError::new(&INCOMPATIBLE_CLASS, path, format!("this {fault}"));
            validation.push(issue.help("make it a new class, or a new worker class, under another name"));
        }
        in_use::check(validation, &old, &class);
    }
    Ok(())
}

fn check_control_plane(validation: &mut Validation, class: &Class) -> Checked {
    let control_plane = &class.control_plane;
    check_reference(validation, &control_plane.template);
    control_plane.machine_infrastructure.iter().for_each(|reference| check_reference(validation, reference));
    control_plane.naming.iter().for_each(|it| naming::check(validation, it, None));
    validation.check_machine_settings(&Cursor { value: &control_plane.raw, path: control_plane.path.clone() })?;
    let health_check = Embedded::in_class(class, None);
    if health_check.is_defined_in_class() {
        validation.issues.extend(health_check.without_machines(class));
        health_check::check_settings(validation, &health_check.settings)?;
    }
    Ok(())
}

fn check_worker(validation: &mut Validation, kind: WorkerKind, worker: &WorkerClass) -> Checked {
    check_reference(validation, &worker.bootstrap);
    check_reference(validation, &worker.infrastructure);
    let (object, sample) = match kind {
        WorkerKind::Deployment => ("machineDeployment", "mdtopology"),
        WorkerKind::Pool => ("machinePool", "mptopology"),
    };
    worker
        .naming
        .iter()
        .for_each(|it| naming::check(validation, it, Some(Subject { object, field: "topologyName", sample })));
    let entry = Cursor { value: &worker.raw, path: worker.path.clone() };
    validation.check_machine_settings(&entry)?;
    // v1beta1 keeps the metadata one level down.
    validation.check_metadata(&entry.object("template")?)?;
    let health_check = Embedded::of(&worker.raw, &worker.path);
    if health_check.is_defined_in_class() {
        health_check::check_settings(validation, &health_check.settings)?;
    }
    Ok(())
}

fn check_reference(validation: &mut Validation, reference: &TemplateRef) {
    let TemplateRef { api_version, kind, namespace, name, path } = reference;
    let mut refuse = |field: &str, message: String, help: String| {
        validation.push(FieldError::new(&INVALID_TEMPLATE_REFERENCE, path.fields(field), message).help(help));
    };
    if [api_version, kind, name].iter().all(|part| part.is_empty()) {
        return refuse("", "no template is named".into(), "add its apiVersion, kind and name".into());
    }
    if name.is_empty() {
        refuse("name", "the reference has no name".into(), "add the template's name".into());
    }
    if kind.strip_suffix(TEMPLATE_SUFFIX).is_none_or(str::is_empty) {
        let help = match kind.as_str() {
            "" | TEMPLATE_SUFFIX => "add the template's kind".into(),
            _ => format!("did you mean \"{kind}{TEMPLATE_SUFFIX}\"?"),
        };
        refuse("kind", format!("{kind:?} is not a kind of template"), help);
    }
    if ["", "/"].contains(&api_version.as_str()) || api_version.matches('/').count() > 1 {
        refuse("apiVersion", format!("{api_version:?} is not an apiVersion"), "write GROUP/VERSION".into());
    }
    let ours = validation.namespace();
    if namespace != ours {
        let message = format!("this must be {ours:?}, the namespace of the class");
        let issue = FieldError::new(&CROSS_NAMESPACE_REFERENCE, path.field("namespace"), message);
        validation.push(issue.help(format!("put the template in {ours:?}, and remove this field")));
    }
}

fn check_versions(validation: &mut Validation, versions: &[String]) {
    let mut previous: Option<KubernetesVersion> = None;
    for (index, text) in versions.iter().enumerate() {
        let path = FieldPath::of("spec.kubernetesVersions").index(index);
        let Some(version) = KubernetesVersion::parse_tolerant(text) else {
            validation.push(invalid_version(path, text));
            continue;
        };
        let Some(before) = previous.replace(version.clone()) else { continue };
        if version.precedence_with_build(&before).is_some_and(|order| order.is_le()) {
            let issue = FieldError::new(&INVALID_VERSION_LIST, path, format!("{version} does not come after {before}"));
            validation.push(issue.help("list each version once, oldest first"));
        } else if version.minor().checked_sub(before.minor()).is_none_or(|step| step > 1) {
            let issue =
                FieldError::new(&INVALID_VERSION_LIST, path, format!("the list jumps from {before} to {version}"));
            validation.push(issue.help("add a version of each minor in between"));
        }
    }
}
