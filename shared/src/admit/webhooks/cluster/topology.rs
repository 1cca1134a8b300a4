//! A Cluster's topology, alone and against its class.

use std::sync::Arc;

use capi_check_schema::syntax::{closest, is_dns_subdomain, is_label_value};

use super::update;
use crate::admit::webhooks::ClassEntry;
use crate::admit::webhooks::class_compatibility::{fights_autoscaler, misfits};
use crate::admit::webhooks::health_check::{self, Embedded};
use crate::admit::webhooks::validation::{Checked, Validation, annotation_path};
use crate::base::kinds::CLUSTER_CLASS;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::{Class, Cursor, Topology, Worker, WorkerKind};
use crate::report::Advice;
use crate::report::codes::admission::{
    CLASS_NOT_FOUND, CLASS_NOT_RECONCILED, CLASS_UNAVAILABLE, INVALID_ANNOTATION, INVALID_NAME, MISSING_FIELD,
    REPLICAS_WITH_AUTOSCALER,
};

const UPGRADE_CONCURRENCY: &str = "topology.cluster.x-k8s.io/upgrade-concurrency";

pub(super) fn check(validation: &mut Validation, topology: &Topology) -> Checked {
    let written = validation.at("spec.topology")?;
    if !validation.require_gate(Provider::Core, "ClusterTopology", written.path.clone()) {
        return Ok(());
    }
    validation.check_version(&written)?;
    check_upgrade_concurrency(validation);
    validation.check_machine_settings(&written.object("controlPlane")?)?;
    for kind in WorkerKind::ALL {
        topology.workers(kind).iter().try_for_each(|worker| check_worker(validation, kind, worker))?;
    }
    if topology.class_name.is_empty() {
        let path = written.path.fields(validation.named("classRef.name", "class"));
        validation
            .push(FieldError::new(&MISSING_FIELD, path, "the topology names no class").help("name a ClusterClass"));
        return Ok(());
    }
    let Some(entry) = find_class(validation, topology) else { return Ok(()) };
    if let Some(reason) = &entry.unreconciled {
        let message =
            format!("the variables were not checked: ClusterClass {} is not ready, as {reason}", entry.class.name);
        validation.push(
            FieldError::new(&CLASS_NOT_RECONCILED, topology.class_path.clone(), message).help("mend the class first"),
        );
    }
    if validation.can_use(&entry) {
        check_against_class(validation, topology, &entry.class)?;
    }
    validation.old.map_or(Ok(()), |old| update::check(validation, topology, &entry, old))
}

fn check_upgrade_concurrency(validation: &mut Validation) {
    if let Some(text) = validation.annotation(UPGRADE_CONCURRENCY).filter(|it| !it.parse::<i64>().is_ok_and(|n| n >= 1))
    {
        let message = format!("{text:?} is not a whole number of at least 1");
        let issue = FieldError::new(&INVALID_ANNOTATION, annotation_path(UPGRADE_CONCURRENCY), message);
        validation.push(issue.help("write how many workers may upgrade at once, in quotes"));
    }
}

fn check_worker(validation: &mut Validation, kind: WorkerKind, worker: &Worker) -> Checked {
    let entry = Cursor { value: &worker.raw, path: worker.path.clone() };
    // The CRD says this, so it holds even when the class is absent.
    if validation.has(Behaviour::WorkerNamesAreSubdomains)
        && !(is_dns_subdomain(&worker.name) && is_label_value(&worker.name))
    {
        let issue = entry.issue(&INVALID_NAME, "name", format!("{:?} is not a name for a worker", worker.name));
        validation.push(issue.help("use at most 63 lower-case letters, digits and inner `-.`"));
    }
    if fights_autoscaler(kind, worker, &worker.metadata, validation.release) {
        let message = "this worker has the autoscaler's annotations, so replicas cannot be set";
        validation.push(entry.issue(&REPLICAS_WITH_AUTOSCALER, "replicas", message).help("remove replicas"));
    }
    validation.check_machine_settings(&entry)
}

/// The class, or else an issue in the review that says how to supply it.
fn find_class(validation: &mut Validation, topology: &Topology) -> Option<Arc<ClassEntry>> {
    let context = validation.context;
    let (namespace, name) = (topology.class_namespace.as_str(), topology.class_name.as_str());
    let stored = context.state.get(CLUSTER_CLASS, namespace, name);
    if let Some(entry) = stored.and_then(|class| context.class(class).ok()) {
        return Some(entry);
    }
    let classes = context.state.of_kind(CLUSTER_CLASS);
    let supply = Advice::SupplyClass;
    let (fault, help) = if stored.is_some() {
        ("cannot be read", "mend the class first".into())
    } else if context.pending.get(CLUSTER_CLASS, namespace, name).is_some() {
        ("is itself refused", "mend the class first".into())
    } else if let Some(elsewhere) = classes.iter().find(|class| class.name() == name) {
        (
            "is not in the input",
            format!("there is one in namespace {:?}; if you mean another, {supply}", elsewhere.namespace()),
        )
    } else {
        let neighbours = classes.iter().filter(|class| class.namespace() == namespace).map(|class| class.name());
        let help = closest(name, neighbours).map(|meant| format!("did you mean {meant:?}? If not, {supply}"));
        ("is not in the input", help.unwrap_or_else(|| supply.into()))
    };
    let (code, outcome) = match validation.old {
        Some(_) => (&CLASS_UNAVAILABLE, "the Cluster cannot be updated"),
        None => (&CLASS_NOT_FOUND, "the Cluster's variables and workers were not checked"),
    };
    let message = format!("ClusterClass {namespace}/{name} {fault}, so {outcome}");
    validation.push(FieldError::new(code, topology.class_path.clone(), message).help(help));
    None
}

fn check_against_class(validation: &mut Validation, topology: &Topology, class: &Class) -> Checked {
    validation.issues.extend(misfits(topology, class, validation.release).iter().map(|misfit| misfit.issue(class)));
    let own_check = Embedded::of(&topology.control_plane.raw, &topology.control_plane.path);
    if own_check.has_settings() {
        validation.issues.extend(own_check.without_machines(class));
        health_check::check_settings(validation, &own_check.settings)?;
    }
    for kind in WorkerKind::ALL {
        let workers = topology.workers(kind);
        validation.check_unique("worker", workers.iter().map(|it| (it.name.as_str(), it.path.field("name"))));
        for worker in workers {
            let is_label = !worker.name.is_empty() && is_label_value(&worker.name);
            if !is_label && !validation.has(Behaviour::WorkerNamesAreSubdomains) {
                let message = format!("{:?} is not a name for a worker", worker.name);
                let issue = FieldError::new(&INVALID_NAME, worker.path.field("name"), message);
                validation.push(issue.help("use at most 63 letters, digits and inner `-_.`"));
            }
            let own_check = Embedded::of(&worker.raw, &worker.path);
            if own_check.has_settings() {
                health_check::check_settings(validation, &own_check.settings)?;
            }
        }
    }
    Ok(())
}
