//! The objects by which Flux and Argo CD are told to render something.

use std::collections::{HashMap, HashSet, VecDeque};

use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use crate::base::json::Json;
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
    /// It stamps out others from a template, or supplies the inputs for that.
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
            ("argoproj.io", "ApplicationSet") => Self::Generator,
            ("fluxcd.controlplane.io", "ResourceSet" | "ResourceSetInputProvider") => Self::Generator,
            _ => return None,
        })
    }
}

impl Reference {
    /// Those at any depth of a spec.
    pub(crate) fn all_in(spec: &Value) -> Vec<Self> {
        match spec {
            Value::Array(items) => items.iter().flat_map(Self::all_in).collect(),
            Value::Object(fields) => {
                let own = Self::deserialize(spec).ok().or_else(|| Self::of_include(spec));
                own.into_iter().chain(fields.values().flat_map(Self::all_in)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a namesake is in the namespace that it means from `home`. An empty namespace may turn out to be any.
    pub fn may_mean(&self, namesake: &Object, home: &str) -> bool {
        let namespace = self.namespace.as_deref().unwrap_or(home);
        namespace.is_empty() || ["", namespace].contains(&namesake.namespace())
    }

    /// A GitRepository names those that it includes without their kind.
    fn of_include(entry: &Value) -> Option<Self> {
        Some(Self { kind: "GitRepository".into(), name: entry.at("repository.name").as_str()?.into(), namespace: None })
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

/// The objects that a spec names, and those that they name: a HelmChart names its repository.
pub fn read_by<'a>(spec: &Value, find: impl Fn(&Reference) -> Option<&'a Object>) -> Vec<&'a Object> {
    let mut references = VecDeque::from(Reference::all_in(spec));
    let (mut read, mut seen) = (Vec::new(), HashSet::new());
    while let Some(reference) = references.pop_front() {
        capi_check_go::budget::step();
        let Some(object) = find(&reference).filter(|it| seen.insert((it.kind(), it.namespace(), it.name()))) else {
            continue;
        };
        let home = || Some(object.namespace().to_owned()).filter(|namespace| !namespace.is_empty());
        for Reference { kind, name, namespace } in Reference::all_in(&without_pacing(object.spec())) {
            references.push_back(Reference { kind, name, namespace: namespace.or_else(home) });
        }
        read.push(object);
    }
    read
}

/// The sources of an Argo CD Application. Its `source` counts only if it has no `sources`.
pub fn application_sources(spec: &Value) -> &[Value] {
    match spec["sources"].as_array() {
        Some(sources) if !sources.is_empty() => sources,
        _ => std::slice::from_ref(&spec["source"]),
    }
}

/// The versions, tags, branches and commits that an applier and the objects that it reads ask for, in words. A digest
/// knows only a blind spot's message, and an approval is for one version, so the message has them.
pub fn revisions(spec: &Value, read: &[&Object]) -> Option<String> {
    let specs: Vec<_> = read.iter().map(|object| object.spec()).collect();
    let sources = [spec, spec.at("template.spec")].into_iter().flat_map(application_sources);
    let asked = sources.map(|source| &source["targetRevision"]).chain([spec.at("chart.spec.version")]);
    let pins = specs
        .iter()
        .flat_map(|it| it["ref"].as_object().into_iter().flat_map(|pin| pin.values()).chain([&it["version"]]));
    let all: Vec<_> = asked.chain(pins).filter_map(Value::as_str).collect();
    (!all.is_empty()).then(|| all.join(" and "))
}

/// Each `NAME` of a `${NAME}` that Flux would fill in. `$${NAME}` is its escape.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let found = regex!(r"(\$?)\$\{#?([[:word:]]+)").captures_iter(text).map(|found| found.extract().1);
    found.filter(|[escape, _]| escape.is_empty()).map(|[_, name]| name)
}

/// The ConfigMaps and Secrets that supply one of `names` and have variables themselves, and those that supply these.
pub fn relays<'a>(mut names: Vec<&'a str>, objects: impl Iterator<Item = &'a Object>) -> Vec<&'a Object> {
    let holders = objects.filter(|it| ["ConfigMap", "Secret"].contains(&it.kind()));
    let mut unused: Vec<_> = holders.filter(|it| variables_in(it.written()).next().is_some()).map(Some).collect();
    let mut suppliers = HashMap::<_, Vec<_>>::new();
    for (at, content) in unused.iter().flatten().map(|holder| holder.parse()).enumerate() {
        let entries = [&content["data"], &content["stringData"]].into_iter().filter_map(Value::as_object).flatten();
        entries.for_each(|(name, _)| suppliers.entry(name.clone()).or_default().push(at));
    }
    let mut relays = Vec::new();
    while let Some(name) = names.pop() {
        for holder in suppliers.remove(name).into_iter().flatten().filter_map(|at| unused[at].take()) {
            names.extend(variables_in(holder.written()));
            relays.push(holder);
        }
    }
    relays
}
