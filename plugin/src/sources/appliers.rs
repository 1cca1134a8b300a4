//! The objects by which Flux and Argo CD are told to render something.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use capi_check::Object;
use serde::Deserialize;
use serde_json::Value;

use super::render::{Part, Rendered};
use super::side::Side;
use super::variables::{self, Missing, Values, Variable};
use crate::files::real_path;

/// An object that has manifests rendered and applied.
pub(super) struct Applier<'a> {
    pub kind: ApplierKind,
    pub object: &'a Object,
    pub part: &'a Part,
    pub spec: Value,
    /// The folders of this repository that it renders. Empty when its source is elsewhere.
    pub folders: Vec<PathBuf>,
    /// The files of this repository that it takes values from.
    pub values_files: Vec<PathBuf>,
    /// Whether its output is among the manifests.
    pub is_followed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ApplierKind {
    Kustomization,
    HelmRelease,
    Application,
    /// It stamps out others from a template.
    Generator,
}

/// An object that a spec names.
#[derive(Deserialize)]
pub(super) struct Reference {
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PostBuild {
    substitute: BTreeMap<String, String>,
    substitute_from: Vec<Reference>,
}

impl ApplierKind {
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

pub(super) fn all_of<'a>(side: &'a Side) -> Vec<Applier<'a>> {
    side.sources.iter().flat_map(|source| of_source(side, source)).collect()
}

pub(super) fn of_source<'a>(side: &Side, source: &'a Rendered) -> Vec<Applier<'a>> {
    let mut appliers = Vec::new();
    for (part, object) in source.parts.iter().flat_map(|part| part.objects()) {
        let Some(kind) = ApplierKind::of(object) else { continue };
        let spec = object.parse()["spec"].take();
        // A folder that is given may stand for the repository, as in `--base old -f new`.
        let place = real_path(&source.place);
        let top = side.tree.top_of(&place);
        let above = place.ancestors().take_while(|it| top.as_ref().is_none_or(|top| it.starts_with(top)));
        let roots: Vec<_> = top.as_deref().into_iter().chain(above).collect();
        let (folders, values_files) = local_paths(kind, &spec, &roots);
        let mut applier = Applier { kind, object, part, spec, folders, values_files, is_followed: false };
        applier.is_followed = source.followed.contains(&applier.title().map(String::from));
        appliers.push(applier);
    }
    appliers
}

/// The folders and the values files that a spec names, as far as one of `roots` has them.
pub(super) fn local_paths(kind: ApplierKind, spec: &Value, roots: &[&Path]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let find = |path: &str| {
        let within =
            |root: &&Path| Some(real_path(&root.join(path.trim_start_matches('/')))).filter(|it| it.starts_with(root));
        roots.iter().filter_map(within).find(|place| place.exists())
    };
    let is_in_git = |source: &Value| source["sourceRef"]["kind"] == "GitRepository";
    let (mut folders, mut files) = (Vec::new(), Vec::new());
    match kind {
        ApplierKind::Kustomization if is_in_git(spec) => folders.extend(find(spec["path"].as_str().unwrap_or("."))),
        ApplierKind::HelmRelease if is_in_git(&spec["chart"]["spec"]) => {
            let chart = &spec["chart"]["spec"];
            folders.extend(chart["chart"].as_str().and_then(find));
            files.extend(texts(&chart["valuesFiles"]).filter_map(find));
        }
        ApplierKind::Application => {
            let mut is_all_here = true;
            for source in [&spec["source"]].into_iter().chain(spec["sources"].as_array().into_iter().flatten()) {
                let path = source["path"].as_str();
                let folder = path.and_then(find);
                is_all_here &= source["chart"].is_null() && folder.is_some() == path.is_some();
                folders.extend(folder);
                files.extend(texts(&source["helm"]["valueFiles"]).filter_map(|file| match file.split_once('/') {
                    Some((start, rest)) if start.is_empty() || start.starts_with('$') => find(rest),
                    _ => find(&format!("{}/{file}", path?)),
                }));
            }
            folders.retain(|_| is_all_here);
        }
        _ => {}
    }
    (folders, files)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Applier<'_> {
    /// Its kind, namespace and name.
    pub fn title(&self) -> [&str; 3] {
        [self.object.kind(), self.object.namespace(), self.object.name()]
    }

    fn post_build(&self) -> PostBuild {
        PostBuild::deserialize(&self.spec["postBuild"]).unwrap_or_default()
    }

    /// The ConfigMaps and Secrets that a Flux Kustomization takes variables from.
    pub fn variable_sources(&self) -> Vec<Reference> {
        self.post_build().substitute_from
    }

    /// The variables of a Flux Kustomization that has any, and whether they are all there.
    pub fn variables(&self, side: &Side) -> Option<(Values, Missing)> {
        let PostBuild { substitute, substitute_from } = self.post_build();
        let (mut values, mut missing) = (Values::new(), Missing::Defaults);
        for reference in &substitute_from {
            match self.find(reference, side).and_then(|(part, object)| variables::read::object(object, &part.name)) {
                Some(data) => values.extend(data),
                None => missing = Missing::Stays,
            }
        }
        for (name, value) in substitute {
            let line = self.object.line_of(&["spec", "postBuild", "substitute", &name]);
            values.insert(name.clone(), Variable::new(&name, value.replace('\n', "")).written(&self.part.name, line));
        }
        (!values.is_empty() || missing == Missing::Stays).then_some((values, missing))
    }

    pub fn find<'s>(&self, reference: &Reference, side: &'s Side) -> Option<(&'s Part, &'s Object)> {
        let namespace = reference.namespace.as_deref().unwrap_or(self.object.namespace());
        let is_there = |object: &Object| namespace.is_empty() || ["", namespace].contains(&object.namespace());
        side.named(&reference.kind, &reference.name).find(|(_, object)| is_there(object))
    }

    /// How many names its folder's path has, if that holds `place`.
    pub fn depth_over(&self, place: &Path) -> Option<usize> {
        self.folders.iter().find(|folder| place.starts_with(folder)).map(|folder| folder.iter().count())
    }
}
