//! The objects by which Flux and Argo CD are told to render something.

use serde::Deserialize;
use serde_json::Value;

use crate::load::manifest::Object;

/// Fields that say when and how patiently to apply, and not what.
const PACING: [&str; 10] = [
    "interval",
    "retryInterval",
    "timeout",
    "wait",
    "dependsOn",
    "healthChecks",
    "healthCheckExprs",
    "maxHistory",
    "revisionHistoryLimit",
    "info",
];

/// A kind of object that has manifests rendered and applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApplierKind {
    /// Flux's, and not the file of that kind.
    Kustomization,
    /// Flux's.
    HelmRelease,
    /// Argo CD's.
    Application,
    /// It stamps out others from a template.
    Generator,
}

/// An object that a spec names.
#[derive(Deserialize)]
pub struct Reference {
    /// Without its group.
    pub kind: String,
    /// Its own name.
    pub name: String,
    /// Otherwise that of the object which names it.
    pub namespace: Option<String>,
}

impl ApplierKind {
    /// `None` for any other object.
    pub fn of(object: &Object) -> Option<Self> {
        Some(match (object.api_version().split_once('/')?.0, object.kind()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Self::Kustomization,
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Self::HelmRelease,
            ("argoproj.io", "Application") => Self::Application,
            ("argoproj.io", "ApplicationSet") | ("fluxcd.controlplane.io", "ResourceSet") => Self::Generator,
            _ => return None,
        })
    }
}

impl Reference {
    /// Those at any depth of a spec.
    pub fn all_in(spec: &Value) -> Vec<Self> {
        match spec {
            Value::Array(items) => items.iter().flat_map(Self::all_in).collect(),
            Value::Object(fields) => {
                Self::deserialize(spec).into_iter().chain(fields.values().flat_map(Self::all_in)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A spec with only what decides its output.
pub fn without_pacing(mut spec: Value) -> Value {
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|name, _| !PACING.contains(&&**name));
    }
    spec
}

/// What an applier takes from an object that it names, such as its values or its chart's repository.
pub fn content(object: &Object) -> Value {
    let mut value = object.parse();
    serde_json::json!([without_pacing(value["spec"].take()), value["data"], value["stringData"]])
}
