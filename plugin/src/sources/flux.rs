//! Following Flux Kustomizations through the repository, each with `flux build`.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use rayon::prelude::*;
use regex::regex;
use serde_json::{Value, json};

use super::appliers::{self, Applier, ApplierKind, Reference};
use super::render::{Maker, Part};
use super::side::Side;
use super::tree::Authored;
use super::variables::{Missing, Values, Variable};
use super::{inputs_of, kustomize, program};
use crate::files::real_path;
use crate::interrupt::ScratchFolder;

/// Only a Kustomization that makes itself under ever new names goes deeper.
const MAX_ROUNDS: usize = 32;
/// What `flux bootstrap` calls its namespace, and the repository that it runs from.
const FLUX_SYSTEM: &str = "flux-system";

struct Built {
    title: [String; 3],
    part: Part,
    secrets: Vec<String>,
}

/// Adds the output of each Kustomization of a source to that source, and so on down.
pub(super) fn follow(side: &mut Side, source: usize, given: Option<&Values>) -> Result<()> {
    let start = real_path(&side.sources[source].place);
    for round in 0..MAX_ROUNDS {
        let mut pending = appliers::of_source(side, &side.sources[source]);
        pending.retain(|applier| !applier.is_followed && is_followable(applier, side));
        // After a bootstrap, one of them applies the very folder that they were found in.
        let is_root = |applier: &Applier| round == 0 && applier.depth_over(&start).is_some();
        let has_root = pending.iter().any(is_root);
        // Another's output may have the ConfigMap that one waits for.
        let is_ready = |applier: &Applier| applier.variable_sources().iter().all(|it| applier.find(it, side).is_some());
        if has_root {
            pending.retain(is_root);
        } else if pending.iter().any(is_ready) {
            pending.retain(is_ready);
        } else if pending.is_empty() {
            return Ok(());
        }
        let build = |applier: &Applier| {
            let action = format!("build the Flux Kustomization {}", applier.object.name());
            build(applier, side, given).map_err(|error| side.tree.failure(&action, &error))
        };
        let built: Vec<_> = pending.par_iter().map(build).collect();
        let rendered = side.source_mut(source);
        if has_root {
            (rendered.parts, rendered.unbuilt, rendered.folder) = Default::default();
        }
        for built in built {
            let Built { title, part, secrets } = built?;
            rendered.followed.insert(title);
            rendered.parts.push(part);
            rendered.secrets.extend(secrets);
        }
    }
    bail!("Flux Kustomizations make one another more than {MAX_ROUNDS} deep")
}

/// Whether it applies this commit of this repository to this cluster, as far as the manifests show.
fn is_followable(applier: &Applier, side: &Side) -> bool {
    let Ok(source) = serde_json::from_value::<Reference>(applier.spec["sourceRef"].clone()) else { return false };
    let is_pinned = applier.find(&source, side).is_some_and(|(_, repository)| {
        let content = repository.parse();
        ["tag", "semver", "commit"].iter().any(|field| !content["spec"]["ref"][field].is_null())
    });
    // Every repository has a top, so finding one here says nothing.
    let is_top = applier.spec["path"].as_str().unwrap_or_default().trim_matches(['.', '/']).is_empty();
    applier.kind == ApplierKind::Kustomization
        && !applier.folders.is_empty()
        && applier.spec["kubeConfig"].is_null()
        && !is_pinned
        && (!is_top || source.name == FLUX_SYSTEM)
        && !side.recipe.exclusions.has_object(applier.object)
}

fn build(applier: &Applier, side: &Side, given: Option<&Values>) -> Result<Built> {
    let (object, folder) = (applier.object, &applier.folders[0]);
    let components = applier.spec["components"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut files: Vec<_> = components.flat_map(|path| kustomize::inputs(&folder.join(path), side.tree)).collect();
    files.extend(inputs_of(folder, side.tree));
    if let Some(top) = side.tree.top_of(folder) {
        let is_applied = |inside: &Path| !side.recipe.exclusions.has_file(Path::new(""), inside);
        files.retain(|file| file.path.strip_prefix(&top).is_ok_and(is_applied));
    }
    let values = values(applier, side, given, &files);

    // Flux writes its kustomization.yaml into the folder, so it gets a copy.
    let scratch = ScratchFolder::new()?;
    let copy = scratch.path().join("copy");
    fs::create_dir_all(below(&copy, folder))?;
    for file in &files {
        let target = below(&copy, &file.path);
        fs::create_dir_all(target.with_file_name(""))?;
        fs::write(target, fs::read(&file.place)?)?;
    }
    let namespace = if object.namespace().is_empty() { FLUX_SYSTEM } else { object.namespace() };
    let manifest = scratch.path().join("kustomization.json");
    fs::write(&manifest, with_values(applier, namespace, &values).to_string())?;

    let mut flux = Command::new("flux");
    flux.args(["build", "kustomization", "--dry-run", "--namespace", namespace, "--kustomization-file"]).arg(manifest);
    flux.arg("--path").arg(below(&copy, folder)).args(["--", object.name()]);
    let bytes = program::output(&mut flux, side.recipe.time_limit)
        .map_err(|error| anyhow::anyhow!(format!("{error:#}").replace(&*copy.to_string_lossy(), "")))?;

    let inputs = settings(applier, side).into_iter().chain(files).collect();
    let key = format!("{namespace}/{}", object.name());
    let name = side.tree.name_of_output(&format!("flux build {key}"));
    let mut part = Part::new(name, bytes, Maker::Kustomize { folder: folder.clone(), inputs });
    part.key = key.into();
    let secrets = values.into_values().filter(|variable| variable.is_secret).map(|variable| variable.value).collect();
    Ok(Built { title: applier.title().map(String::from), part, secrets })
}

/// The variables that the files or the patches may use. One whose value is out of sight stands for itself.
fn values(applier: &Applier, side: &Side, given: Option<&Values>, files: &[Authored]) -> Values {
    let Some((mut values, missing)) = applier.variables(side) else { return Values::new() };
    values.extend(given.cloned().unwrap_or_default());
    let spec = applier.spec.to_string();
    let texts = files.iter().map(|file| &file.text).chain([&spec]);
    let names = texts.flat_map(|text| regex!(r"\$\{#?([[:alpha:]_][[:word:]]*)").captures_iter(text));
    let mut used = Values::new();
    for (_, [name]) in names.map(|found| found.extract()) {
        let itself = || Variable { value: format!("${{{name}}}"), origin: None, is_secret: false };
        let variable = values.get(name).cloned().or_else(|| (missing == Missing::Stays).then(itself));
        used.extend(variable.map(|variable| (name.into(), variable)));
    }
    // Without any variable, Flux would not put in defaults either.
    if !values.is_empty() {
        used.entry("_".into()).or_insert_with(|| Variable::new("_", String::new()));
    }
    used
}

/// A dry run passes over `substituteFrom`, so its values are written out.
fn with_values(applier: &Applier, namespace: &str, values: &Values) -> Value {
    let mut spec = applier.spec.clone();
    if let Some(Value::Object(post_build)) = spec.get_mut("postBuild") {
        post_build.remove("substituteFrom");
        post_build.insert("substitute".into(), values.iter().map(|(name, it)| (name, &*it.value)).collect());
    }
    let metadata = json!({"name": applier.object.name(), "namespace": namespace});
    json!({"apiVersion": applier.object.api_version(), "kind": "Kustomization", "metadata": metadata, "spec": spec})
}

/// The files that the Kustomization and its ConfigMaps were written in, where an edit may be a cause too.
fn settings(applier: &Applier, side: &Side) -> Vec<Authored> {
    let references = applier.variable_sources();
    let found = references.iter().filter_map(|reference| applier.find(reference, side));
    let mut files: Vec<Authored> = Vec::new();
    for (part, object) in [(applier.part, applier.object)].into_iter().chain(found) {
        let has_it = |file: &&Authored| file.text.contains(object.kind()) && file.text.contains(object.name());
        let written = part.place().and_then(|place| side.tree.authored(place));
        for file in written.into_iter().chain(part.inputs().iter().filter(has_it).cloned()) {
            if !files.iter().any(|other| other.place == file.place) {
                files.push(file);
            }
        }
    }
    files
}

/// An absolute path, moved below `folder`.
fn below(folder: &Path, path: &Path) -> PathBuf {
    folder.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}
