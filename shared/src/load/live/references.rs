//! The kinds that objects refer to. Providers' kinds are known to us in no other way.

use serde_json::Value;

use super::wanted::Wanted;
use crate::base::json::Json;
use crate::base::kinds;
use crate::load::manifest::Object;
use crate::load::model::{Reference, Topology};
use crate::load::owners;

/// Those of Clusters and classes. The table of owners knows the rest.
const REFERENCE_FIELDS: [&str; 3] = ["controlPlaneRef", "templateRef", "ref"];
/// These hold users' own data, or templates that no rule reads.
const PASSED_OVER: [&str; 5] = ["variables", "patches", "healthCheck", "machineHealthCheck", "kubeadmConfigSpec"];

/// What must be read beside `object`.
pub(super) fn of(object: &Object) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    if holds_references(object) {
        collect(&object.spec(), object.namespace(), &mut wanted);
    }
    if object.is(kinds::CLUSTER) {
        wanted.extend(class_namespace(object).map(|it| Wanted::new(kinds::CLUSTER_CLASS, Some(&it), None)));
    }
    wanted
}

pub(super) fn class_namespace(cluster: &Object) -> Option<String> {
    Some(Topology::class_key(&cluster.parse_intent())?.0.into())
}

/// The Secrets that a bootstrap configuration takes files and passwords from.
pub(super) fn secrets(object: &Object) -> Vec<String> {
    if object.spec_json().is_some_and(|spec| spec.contains("ecret\"") || spec.contains("ecretRef\"")) {
        owners::secrets_named_in(&object.spec())
    } else {
        Vec::new()
    }
}

/// A worker is judged by its MachineSet, so what it refers to itself is never looked at.
fn holds_references(object: &Object) -> bool {
    let is_worker = || object.controller().is_some_and(|(kind, _)| kind == kinds::MACHINE_SET.name);
    match object.group_kind() {
        kinds::MACHINE => !is_worker(),
        kinds::MACHINE_HEALTH_CHECK => false,
        kind => kind.group == kinds::CORE_GROUP || kind.name.ends_with("ControlPlane"),
    }
}

fn collect(value: &Value, namespace: &str, wanted: &mut Vec<Wanted>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, namespace, wanted)),
        Value::Object(fields) => {
            for (name, field) in fields.iter().filter(|(name, _)| !PASSED_OVER.contains(&name.as_str())) {
                match Reference::read(field)
                    .filter(|_| REFERENCE_FIELDS.contains(&name.as_str()) || owners::is_template_field(name))
                {
                    Some(reference) => {
                        let namespace = Some(&*reference.namespace).filter(|it| !it.is_empty()).unwrap_or(namespace);
                        wanted
                            .push(Wanted::new(reference.kind(), Some(namespace), None).at(field.str_at("apiVersion")));
                    }
                    None => collect(field, namespace, wanted),
                }
            }
        }
        _ => {}
    }
}
