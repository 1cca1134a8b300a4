//! Which files of a repository make objects of Cluster API, as far as their text shows. It runs no renderer.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use capi_check::Manifests;
use capi_check::gitops::ApplierKind;
use rayon::prelude::*;
use regex::regex;
use serde::de::IgnoredAny;

use super::appliers::local_paths;
use super::inputs_of;
use super::tree::{Authored, Tree};
use crate::files::folder::{CHART, is_hidden, is_kustomization, is_manifest, is_marker};
use crate::files::real_path;

/// The extensions of what only a command of the user's can render.
const PROGRAMS: [&str; 9] = ["jsonnet", "libsonnet", "cue", "j2", "tpl", "tmpl", "gotmpl", "template", "tftpl"];

/// A file from which objects of Cluster API come.
pub(crate) struct Origin {
    /// From the working folder on.
    pub file: PathBuf,
    pub kind: OriginKind,
    /// The real paths of the files that are rendered with it.
    pub inputs: Vec<PathBuf>,
    /// The same of those that its objects of Flux or Argo CD point at.
    pub applied: Vec<PathBuf>,
    /// Who applies those.
    pub controller: Option<Controller>,
    /// A variable without which its objects have no name, size or version.
    pub variable: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OriginKind {
    /// It has the Kustomization by which Flux applies this folder, and so itself.
    Bootstrap(PathBuf),
    Kustomization,
    /// The values of the chart in this folder.
    Values(PathBuf),
    Chart,
    Manifest,
    Program,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Controller {
    Flux,
    ArgoCd,
}

pub(crate) fn may_hold_objects(file: &Path) -> bool {
    is_manifest(file) && !file.parent().is_some_and(|folder| folder.iter().any(is_hidden))
}

/// Whether a text has an object of Cluster API, a provider or OCM, or asks for a chart that is named like one that does.
pub(crate) fn names_cluster_api(text: &str) -> bool {
    let groups = regex!(r#"apiVersion"?: *["']?([a-z.]*)(?:cluster\.x-k8s|open-cluster-management)\.io/"#);
    let charts = regex!(
        r#"(?m)^ *chart: *["']?(\S*(capi\b|cluster-api)|(aws|azure|gcp|openstack|proxmox|vsphere|workload)-cluster|cluster-(aws|azure|eks|vsphere))"#
    );
    groups.captures_iter(text).any(|found| &found[1] != "clusterctl.") || charts.is_match(text)
}

/// The origins among `files`, which start at the working folder.
pub(crate) fn origins(files: &[PathBuf]) -> Vec<Origin> {
    let charts: HashSet<_> = files.iter().filter(|file| file.ends_with(CHART)).filter_map(|it| it.parent()).collect();
    let is_template = |file: &Path| {
        file.ancestors().any(|it| it.ends_with("templates") && it.parent().is_some_and(|it| charts.contains(it)))
    };
    let is_sought =
        |file: &&PathBuf| (may_hold_objects(file) || is_marker(file) || is_program(file)) && !is_template(file);
    let top = Tree::Given.top_of(Path::new(".")).unwrap_or_else(|| real_path(Path::new(".")));
    let roots = [&*top, &real_path(Path::new("."))];
    let looks: Vec<_> = files.par_iter().filter(is_sought).filter_map(|file| Look::at(file, &roots)).collect();

    // A chain of Flux Kustomizations may end in Cluster API.
    let mut bearing: HashSet<PathBuf> = looks.iter().filter(|it| it.bears).map(|it| it.place.clone()).collect();
    let (mut found, mut rest): (Vec<_>, Vec<_>) = looks.into_iter().partition(|look| look.bears);
    loop {
        let leads_there =
            |look: &mut Look| look.origin.inputs.iter().chain(&look.origin.applied).any(|it| bearing.contains(it));
        let more: Vec<_> = rest.extract_if(.., leads_there).collect();
        if more.is_empty() {
            break;
        }
        bearing.extend(more.iter().map(|look| look.place.clone()));
        found.extend(more);
    }

    let charts: Vec<_> = found.iter().filter(|look| look.origin.kind == OriginKind::Chart).collect();
    let values: Vec<_> = rest.into_iter().filter_map(|look| look.into_values_of(&charts)).collect();
    let mut origins: Vec<_> = found.into_iter().map(|look| look.origin).chain(values).collect();
    origins.sort_by(|a, b| a.file.cmp(&b.file));
    origins
}

fn is_program(file: &Path) -> bool {
    file.extension().is_some_and(|extension| PROGRAMS.iter().any(|known| extension == *known))
}

/// What one file shows by itself.
struct Look {
    origin: Origin,
    place: PathBuf,
    bears: bool,
    /// The top keys of a map that is no object, or those that a chart takes.
    keys: BTreeSet<String>,
}

impl Look {
    fn at(file: &Path, roots: &[&Path]) -> Option<Self> {
        let own = Tree::Given.authored(file)?;
        let kind = match () {
            () if is_kustomization(file) => OriginKind::Kustomization,
            () if file.ends_with(CHART) => OriginKind::Chart,
            () if is_program(file) => OriginKind::Program,
            () => OriginKind::Manifest,
        };
        let inputs =
            if is_marker(file) { inputs_of(&file.with_file_name("."), Tree::Given) } else { vec![own.clone()] };
        let mut bearing =
            inputs.iter().filter(|it| !it.name.ends_with(".md") && names_cluster_api(&it.text)).peekable();
        let bears = bearing.peek().is_some() || (kind == OriginKind::Program && own.text.contains("cluster.x-k8s.io/"));
        let needed = regex!(r#"(?m)^[ -]*(?:name|namespace|version|replicas): *["']?v?\$\{([[:word:]]+)"#);
        let variable = bearing.find_map(|it| Some(needed.captures(&it.text)?[1].to_owned()));
        let keys = match kind {
            OriginKind::Chart => chart_keys(&inputs),
            OriginKind::Manifest if !regex!(r#"(?m)^ {0,4}"?apiVersion"?:"#).is_match(&own.text) => top_keys(&own.text),
            _ => BTreeSet::new(),
        };
        let places = inputs.iter().map(|it| it.place.clone()).collect();
        let origin =
            Origin { file: file.into(), kind, inputs: places, applied: Vec::new(), controller: None, variable };
        let mut look = Self { origin, place: own.place, bears, keys };
        if look.origin.kind != OriginKind::Chart {
            let has_appliers = |it: &&Authored| regex!(r"toolkit\.fluxcd\.io/|argoproj\.io/").is_match(&it.text);
            inputs.iter().filter(has_appliers).for_each(|it| look.follow(it, roots));
        }
        Some(look)
    }

    /// Notes what the file's objects of Flux and Argo CD point at.
    fn follow(&mut self, file: &Authored, roots: &[&Path]) {
        for object in Manifests::read(&file.name, file.text.clone().into_bytes()).objects() {
            let Some(kind) = ApplierKind::of(object) else { continue };
            let spec = object.parse()["spec"].take();
            let is_argo = object.api_version().starts_with("argoproj.io/");
            self.origin.controller = Some(if is_argo { Controller::ArgoCd } else { Controller::Flux });
            let (mut folders, values) = local_paths(kind, &spec, roots);
            let is_bootstrap = kind == ApplierKind::Kustomization && object.name() == "flux-system";
            // Every repository has a top, so finding one here says nothing.
            folders.retain(|folder| is_bootstrap || !roots.contains(&&**folder));
            if let Some(folder) = folders.first().filter(|folder| is_bootstrap && self.place.starts_with(folder))
                && let Ok(below) = folder.strip_prefix(real_path(Path::new(".")))
                && self.origin.kind == OriginKind::Manifest
            {
                self.origin.kind = OriginKind::Bootstrap(below.into());
            }
            let files = folders.iter().flat_map(|folder| inputs_of(folder, Tree::Given));
            self.origin.applied.extend(files.map(|it| it.place).chain(values));
        }
    }

    /// A map is taken for the values of the nearest chart that knows all its keys.
    fn into_values_of(self, charts: &[&Look]) -> Option<Origin> {
        let file = &self.origin.file;
        let is_default = file.ends_with("values.yaml") && file.with_file_name(CHART).exists();
        if self.origin.kind != OriginKind::Manifest || self.keys.is_empty() || is_default {
            return None;
        }
        let fitting = charts.iter().filter(|chart| self.keys.is_subset(&chart.keys));
        let chart = fitting.max_by_key(|chart| shared_depth(&chart.origin.file, file))?;
        Some(Origin { kind: OriginKind::Values(chart.origin.file.parent()?.into()), ..self.origin })
    }
}

/// How many names two paths begin with alike.
pub(crate) fn shared_depth(a: &Path, b: &Path) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn top_keys(text: &str) -> BTreeSet<String> {
    let map: std::collections::BTreeMap<String, IgnoredAny> = serde_saphyr::from_str(text).unwrap_or_default();
    map.into_keys().collect()
}

fn chart_keys(files: &[Authored]) -> BTreeSet<String> {
    let defaults = files.iter().filter(|file| file.place.ends_with("values.yaml")).flat_map(|it| top_keys(&it.text));
    let used = files.iter().flat_map(|file| regex!(r"\.Values\.([[:word:]]+)").captures_iter(&file.text));
    defaults.chain(used.map(|found| found[1].to_owned())).collect()
}
