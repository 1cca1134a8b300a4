//! Rendering each thing that may be applied, the outermost first, to learn what it reads and makes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::regex;

use crate::config::{Release, Sources, Target};
use crate::files::folder::{CHART, kustomization_in};
use crate::files::real_path;
use crate::sources::Past;
use crate::sources::survey::{Controller, Origin, OriginKind};

/// Something that is applied as a whole.
pub(super) struct Candidate<'a> {
    pub origin: &'a Origin,
    pub sources: Sources,
    /// The kind, namespace and name of each of its objects of Cluster API.
    pub objects: HashSet<[String; 3]>,
    pub clusters: usize,
}

#[derive(Default)]
pub(super) struct Found<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// What the files do not show, in sentences.
    pub doubts: Vec<String>,
}

pub(super) fn candidates<'a>(origins: &'a [Origin], files: &[PathBuf]) -> Found<'a> {
    let (mut found, mut taken) = (Found::default(), HashSet::new());
    let variable_files: Vec<_> = files.iter().filter(|file| is_variable_file(file)).collect();
    for origin in outermost_first(origins) {
        if taken.contains(&real_path(&origin.file)) {
            continue;
        }
        match found.add(origin, &variable_files) {
            Ok(read) => taken.extend(read),
            Err(error) => {
                let cause = format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ");
                found.doubts.push(left_out(&origin.file, &cause));
                if origin.kind != OriginKind::Chart {
                    taken.extend(origin.inputs.iter().cloned());
                }
            }
        }
    }
    found
}

pub(super) fn left_out(file: &Path, cause: &str) -> String {
    format!("{} is left out, and a change to it will fail the plan: {cause}", text(file))
}

fn outermost_first(origins: &[Origin]) -> Vec<&Origin> {
    let mut inner = HashSet::new();
    for origin in origins {
        let own = real_path(&origin.file);
        // A file of values is not applied for lying in its chart's folder.
        let is_part = |place: &&PathBuf| **place != own && (origin.kind != OriginKind::Chart || place.ends_with(CHART));
        inner.extend(origin.inputs.iter().chain(&origin.applied).filter(is_part));
    }
    let mut ordered: Vec<_> = origins.iter().collect();
    ordered.sort_by_cached_key(|origin| {
        let is_bootstrap = matches!(origin.kind, OriginKind::Bootstrap(_));
        (!is_bootstrap, inner.contains(&real_path(&origin.file)), origin.controller.is_none(), origin.kind.clone())
    });
    ordered
}

fn is_variable_file(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    regex!(r"^(.*\.env|\.env\..*|\.envrc|.*\.rc|env|clusterctl.*\.ya?ml|.*(vars|variables)\.ya?ml)$").is_match(&name)
}

impl<'a> Found<'a> {
    /// Gives the files that went into it.
    fn add(&mut self, origin: &'a Origin, variable_files: &[&PathBuf]) -> Result<HashSet<PathBuf>> {
        let sources = sources_of(origin)?;
        let Some(variable) = origin.variable.as_ref().filter(|_| origin.controller.is_none()) else {
            return self.render(origin, sources);
        };
        let sets_it = |file: &&&PathBuf| std::fs::read_to_string(file).is_ok_and(|text| text.contains(variable));
        let mut outcome =
            Err(anyhow::anyhow!("it is a template, and no file here sets ${{{variable}}}. Give it vars or varsFrom"));
        for file in variable_files.iter().filter(sets_it) {
            let rendered = self.render(origin, Sources { vars_from: vec![text(file)], ..sources.clone() });
            outcome = outcome.or(rendered);
        }
        outcome
    }

    fn render(&mut self, origin: &'a Origin, sources: Sources) -> Result<HashSet<PathBuf>> {
        let sides = Target { sources: sources.clone(), ..Target::default() }.recipe()?.read(Past::Nothing)?;
        let groups = ["cluster.x-k8s.io/", "open-cluster-management.io/"];
        let ours =
            sides.files.objects().iter().filter(|it| groups.iter().any(|group| it.api_version().contains(group)));
        let objects: HashSet<_> = ours.map(|it| [it.kind(), it.namespace(), it.name()].map(String::from)).collect();
        let gaps: Vec<_> = sides.making.gaps().iter().map(|gap| format!("{}: {}.", gap.file, gap.message)).collect();
        let read = sides.read.iter().map(|file| real_path(file)).collect();
        if objects.is_empty() && gaps.is_empty() {
            anyhow::ensure!(origin.controller.is_some(), "it makes no object of Cluster API as it is");
            return Ok(read);
        }
        self.doubts.extend(gaps);
        let clusters = objects.iter().filter(|[kind, ..]| kind == "Cluster").count();
        self.candidates.push(Candidate { origin, sources, objects, clusters });
        Ok(read)
    }
}

fn sources_of(origin: &Origin) -> Result<Sources> {
    let mut sources = Sources::default();
    let folder = origin.file.parent().unwrap_or(Path::new(""));
    let release = |chart: &Path, values| {
        let release_name = real_path(chart).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Release { chart: text(chart), release_name, values, ..Release::default() }
    };
    let path = if origin.kind == OriginKind::Kustomization { folder } else { &origin.file };
    match (&origin.kind, origin.controller) {
        (OriginKind::Program, _) => anyhow::bail!("only a command of yours can render it. Give that under render"),
        (OriginKind::Manifest, _) if kustomization_in(folder).is_some() => {
            anyhow::bail!("the kustomization beside it does not list it")
        }
        (OriginKind::Bootstrap(root), _) if origin.applied.contains(&real_path(path)) => sources.flux.push(text(root)),
        // The folder that it applies leaves it out.
        (OriginKind::Bootstrap(_), _) => sources.flux.push(text(folder)),
        (OriginKind::Chart, _) => sources.charts.push(release(folder, Vec::new())),
        (OriginKind::Values(chart), _) => sources.charts.push(release(chart, vec![text(path)])),
        (_, Some(Controller::Flux)) => sources.flux.push(text(path)),
        (_, Some(Controller::ArgoCd)) => sources.argocd.push(text(path)),
        (OriginKind::Kustomization, _) => sources.kustomize.push(text(path)),
        (OriginKind::Manifest, _) => sources.files.push(text(path)),
    }
    Ok(sources)
}

/// A path as the file has it, on any system.
pub(super) fn text(path: &Path) -> String {
    if path.as_os_str().is_empty() {
        ".".into()
    } else {
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}
