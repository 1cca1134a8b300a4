//! The objects by which Flux and Argo CD are told to render something.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capi_check::Object;
use capi_check::gitops::{self, ApplierKind, Reference, application_sources};
use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use super::part::Part;
use super::render::Rendered;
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
    /// The files of this repository that it takes values from, and the folders that an ApplicationSet may lead to.
    pub values_files: Vec<PathBuf>,
    /// If its output is among the manifests, what of its spec that does not show.
    pub unseen: Option<&'a Value>,
    /// What its paths may start at, the likeliest first.
    roots: Arc<[PathBuf]>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PostBuild {
    substitute: BTreeMap<String, String>,
    substitute_from: Vec<Reference>,
}

pub(super) fn all_of<'a>(side: &'a Side) -> Vec<Applier<'a>> {
    side.sources.iter().flat_map(|source| of_source(side, source)).collect()
}

pub(super) fn of_source<'a>(side: &Side, source: &'a Rendered) -> Vec<Applier<'a>> {
    let objects = source.parts.iter().flat_map(|part| part.objects());
    let found: Vec<_> = objects.filter_map(|(part, object)| Some((ApplierKind::of(object)?, part, object))).collect();
    if found.is_empty() {
        return Vec::new();
    }
    // A folder that is given may stand for the repository, as in `--base old -f new`.
    let place = real_path(&source.place);
    let top = side.tree.top_of(&place);
    let above = place.ancestors().take_while(|it| top.as_ref().is_none_or(|top| it.starts_with(top)));
    let roots: Arc<[PathBuf]> = top.as_deref().into_iter().chain(above).map(PathBuf::from).collect();
    let applier = |(kind, part, object): (ApplierKind, &'a Part, &'a Object)| {
        let spec = object.parse()["spec"].take();
        let (folders, values_files) = local_paths(kind, &spec, &roots);
        // One that applies itself may only then get its namespace.
        let followed = |namespace| source.followed.get(&[object.kind(), namespace, object.name()].map(String::from));
        let unseen = followed(object.namespace()).or_else(|| followed(""));
        Applier { kind, object, part, spec, folders, values_files, unseen, roots: roots.clone() }
    };
    found.into_iter().map(applier).collect()
}

/// Where a path of the repository is, if one of `roots` has it.
fn locate(path: &str, roots: &[impl AsRef<Path>]) -> Option<PathBuf> {
    let within =
        |root: &Path| Some(real_path(&root.join(path.trim_start_matches('/')))).filter(|it| it.starts_with(root));
    roots.iter().map(AsRef::as_ref).filter_map(within).find(|place| place.exists())
}

/// The folders and the values files that a spec names, as far as one of `roots` has them.
pub(super) fn local_paths(kind: ApplierKind, spec: &Value, roots: &[impl AsRef<Path>]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let find = |path: &str| locate(path, roots);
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
            for source in application_sources(spec) {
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
        ApplierKind::Generator => {
            // Its paths are templates and patterns, of which only the start is certain.
            let text = spec.to_string();
            let paths = regex!(r#""(?:path":"|\$[[:word:]-]+/)([^"*?\[{]*)([*?\[{]?)"#).captures_iter(&text);
            for (_, [start, more]) in paths.map(|found| found.extract()) {
                let start =
                    if more.is_empty() { start } else { start.rsplit_once('/').map_or("", |(folder, _)| folder) };
                files.extend(find(start).filter(|_| !start.is_empty() || more == "*"));
            }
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

    pub fn owned_title(&self) -> [String; 3] {
        self.title().map(String::from)
    }

    /// Its object, to keep beside what it applies.
    pub fn shared(&self) -> Arc<Object> {
        Arc::new(self.object.clone())
    }

    /// Where a path of its repository is.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        locate(path, &self.roots)
    }

    fn post_build(&self) -> PostBuild {
        PostBuild::deserialize(&self.spec["postBuild"]).unwrap_or_default()
    }

    /// The ConfigMaps and Secrets that a Flux Kustomization takes variables from, or a HelmRelease values.
    pub fn data_sources(&self) -> Vec<Reference> {
        match self.kind {
            ApplierKind::HelmRelease => Vec::deserialize(&self.spec["valuesFrom"]).unwrap_or_default(),
            _ => self.post_build().substitute_from,
        }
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
        let home = self.object.namespace();
        side.named(&reference.kind, &reference.name).find(|(_, object)| reference.may_mean(object, home))
    }

    /// What `spec` leads to, which is its own or a part of it.
    pub fn reads<'s>(&self, spec: &Value, side: &'s Side) -> Vec<&'s Object> {
        gitops::read_by(spec, |reference| Some(self.find(reference, side)?.1))
    }

    /// How many names its folder's path has, if that holds `place`.
    pub fn depth_over(&self, place: &Path) -> Option<usize> {
        self.folders.iter().find(|folder| place.starts_with(folder)).map(|folder| folder.iter().count())
    }
}
