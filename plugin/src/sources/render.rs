//! One source in one tree, to manifests.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use capi_check::sops;
use rayon::prelude::*;
use serde_json::Value;

use super::part::{Maker, Part};
use super::tree::Tree;
use super::{Chart, Recipe, Source, helm, kustomize, program};
use crate::files::folder::{self, CHART, kustomization_in};
use crate::files::{self, STDIN, real_path};

/// What a source gives on one side.
#[derive(Default)]
pub(super) struct Rendered {
    pub parts: Vec<Part>,
    /// The kustomizations and charts inside a plain folder, by the files that mark them.
    pub unbuilt: Vec<Unbuilt>,
    /// A plain folder, as it was named and where it is.
    pub folder: Option<(PathBuf, PathBuf)>,
    /// Where the source is.
    pub place: PathBuf,
    /// False when this side does not have the source.
    pub exists: bool,
    /// Each applier whose output is among the parts, by kind, namespace and name, with what that output does not show.
    pub followed: HashMap<[String; 3], Value>,
    /// What the appliers took from Secrets, and must be withheld.
    pub secrets: Vec<String>,
}

pub(super) struct Unbuilt {
    /// Its path below the source, by which the other side knows it.
    pub key: PathBuf,
    pub marker: PathBuf,
}

pub(super) fn render(source: &Source, tree: Tree, recipe: &Recipe) -> Result<Rendered> {
    match source {
        // Appliers are followed once all sources are there, since any may have their variables.
        Source::Path(path) | Source::Flux(path) | Source::ArgoCd(path) => {
            let place = tree.locate(path);
            let is_wanted =
                |file: PathBuf| !recipe.exclusions.has_file(path, Path::new(file.file_name().unwrap_or_default()));
            if path != STDIN && kustomization_in(&place).is_some_and(is_wanted) {
                build(path, tree, recipe)
            } else {
                read(path, tree, recipe)
            }
        }
        Source::Kustomize(path) => match tree {
            // The change may be the one that brings in Kustomize.
            Tree::Commit(_) if kustomization_in(&tree.locate(path)).is_none() => read(path, tree, recipe),
            _ if tree.lacks(path) && matches!(tree, Tree::Work) => Ok(Rendered::default()),
            _ => build(path, tree, recipe),
        },
        Source::Chart(chart) => template(chart, tree, recipe)
            .map_err(|error| tree.failure(&format!("render the chart {}", chart.location.display()), &error)),
        Source::Command(script) => {
            run(script, tree, recipe).map_err(|error| tree.failure(&format!("render with `{script}`"), &error))
        }
    }
}

fn read(path: &Path, tree: Tree, recipe: &Recipe) -> Result<Rendered> {
    let place = tree.locate(path);
    if path == STDIN {
        let bytes = files::read_stdin().context("cannot read <stdin>")?;
        return Ok(Rendered::of(Part::new("<stdin>".into(), bytes, Maker::Unknown), place));
    }
    if tree.lacks(&place) {
        return Ok(Rendered::default());
    }
    let is_folder = place.is_dir();
    let mut found = match is_folder {
        true if tree.is_one_of_two() => folder::search(&place)?,
        true => folder::manifests_in(&place)?,
        false => vec![place.clone()],
    };
    let exists = !found.is_empty();
    let key_of = |file: &Path| PathBuf::from(file.strip_prefix(&place).unwrap_or(file));
    found.retain(|file| !recipe.exclusions.has_file(path, &key_of(file)));
    if is_folder && matches!(tree, Tree::Work) {
        // If git cannot say, the reading of the base says why.
        let ignored: HashSet<_> = files::git::ignored_below(&place).unwrap_or_default().into_iter().collect();
        found.retain(|file| !key_of(file).ancestors().any(|above| ignored.contains(above)));
    }
    let markers: Vec<_> = found.extract_if(.., |file| folder::is_marker(file)).collect();
    // A chart's templates are no YAML yet.
    let charts: Vec<_> = markers.iter().filter(|it| it.ends_with(CHART)).filter_map(|it| it.parent()).collect();
    found.retain(|file| !charts.iter().any(|chart| file.starts_with(chart.join("templates"))));

    let read_part = |file: &PathBuf| {
        let name = tree.name_of(file);
        let bytes = files::read_file(file).with_context(|| format!("cannot read {name}"))?;
        Ok(Part { key: key_of(file), ..Part::new(name, bytes, Maker::Author(file.clone())) })
    };
    let parts: Vec<Result<Part>> = found.par_iter().map(read_part).collect();
    Ok(Rendered {
        parts: parts.into_iter().collect::<Result<_>>()?,
        unbuilt: markers.into_iter().map(|marker| Unbuilt { key: key_of(&marker), marker }).collect(),
        folder: is_folder.then(|| (path.into(), place.clone())),
        place,
        exists,
        ..Rendered::default()
    })
}

fn build(path: &Path, tree: Tree, recipe: &Recipe) -> Result<Rendered> {
    let place = tree.locate(path);
    let built = kustomize::build(&place, recipe.time_limit);
    let bytes = built.map_err(|error| tree.failure(&format!("build the kustomization {}", path.display()), &error))?;
    let name = tree.name_of_output(&format!("kustomize build {}", path.display()));
    let maker = Maker::Kustomize { inputs: kustomize::inputs(&place, tree), folder: real_path(&place) };
    Ok(Rendered::of(Part::new(name, bytes, maker), place))
}

fn template(chart: &Chart, tree: Tree, recipe: &Recipe) -> Result<Rendered> {
    let mut place = tree.locate(&chart.location);
    if !chart.is_url() && tree.lacks(&place) {
        // `repo/name` looks like a path, and takes a version to be the same chart on both sides.
        if chart.version.is_none() || chart.location.exists() {
            return Ok(Rendered::default());
        }
        place = chart.location.clone();
    }
    let mut values: Vec<_> = chart.values.iter().map(|path| tree.locate(path)).collect();
    if let Tree::Commit(_) = tree {
        values.retain(|file| file.exists());
    }
    let bytes = match chart.render(&place, &values, tree, recipe.time_limit) {
        // All its values are new and it cannot do without, so it had no release.
        Err(error) if values.is_empty() && !chart.values.is_empty() && helm::lacks_a_value(&error) => {
            return Ok(Rendered::default());
        }
        rendered => rendered?,
    };
    let mut inputs: Vec<_> = values.iter().rev().filter_map(|file| tree.authored(file)).collect();
    let encrypted = inputs.iter().flat_map(|file| sops::values_in(&file.text)).collect();
    inputs.extend(helm::inputs(&place, tree));
    let name = tree.name_of_output(&format!("helm template {}", chart.release));
    let part = Part { encrypted, ..Part::new(name, bytes, Maker::Helm { inputs }) };
    Ok(Rendered::of(part.in_namespace(chart.namespace.as_deref()), place))
}

fn run(script: &str, tree: Tree, recipe: &Recipe) -> Result<Rendered> {
    let place = tree.locate(Path::new("."));
    if tree.lacks(&place) {
        return Ok(Rendered::default());
    }
    let bytes = program::output(program::shell(script).current_dir(&place), recipe.time_limit)?;
    let part = Part::new(tree.name_of_output(script), bytes, Maker::Unknown);
    // A script that goes on after a failure exits with 0.
    ensure!(!part.manifests.objects().is_empty(), "it prints no Kubernetes object");
    Ok(Rendered::of(part, place))
}

impl Rendered {
    fn of(part: Part, place: PathBuf) -> Self {
        Self { parts: vec![part], place, exists: true, ..Self::default() }
    }
}
