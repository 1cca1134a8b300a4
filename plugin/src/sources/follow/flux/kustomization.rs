//! A Flux Kustomization, built with `flux build`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use capi_check::sops;
use regex::regex;
use serde_json::{Value, json};

use super::{FLUX_SYSTEM, applies_this_commit, artifact, disguise, namespace_of, without_secrets};
use crate::sources::appliers::Applier;
use crate::sources::follow::Built;
use crate::sources::follow::copy::Workspace;
use crate::sources::part::{Maker, Part};
use crate::sources::side::Side;
use crate::sources::tree::Authored;
use crate::sources::variables::{Missing, Values, Variable};
use crate::sources::{inputs_of, kustomize};

pub(in crate::sources::follow) fn build(
    applier: &Applier,
    side: &Side,
    given: Option<&Values>,
) -> Result<Option<Built>> {
    let source = &applier.spec["sourceRef"];
    // Every repository has a top, so finding one here says nothing.
    let is_top = applier.spec["path"].as_str().unwrap_or_default().trim_matches(['.', '/']).is_empty();
    if !applies_this_commit(applier, source, side) || (is_top && source["name"] != FLUX_SYSTEM) {
        return Ok(None);
    }
    let (object, folder) = (applier.object, &applier.folders[0]);
    let components = applier.spec["components"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut files: Vec<_> = components.flat_map(|path| kustomize::inputs(&folder.join(path), side.tree)).collect();
    files.extend(inputs_of(folder, side.tree));
    files.extend(artifact::hidden_manifests(folder, side.tree));
    artifact::drop_ignored(&mut files, applier, source, side);
    if let Some(top) = side.tree.top_of(folder) {
        let is_applied = |inside: &Path| !side.recipe.exclusions.has_file(Path::new(""), inside);
        files.retain(|file| file.path.strip_prefix(&top).is_ok_and(is_applied));
    }
    let values = values(applier, side, given, &files);

    // Flux writes its kustomization.yaml into the folder, so it gets a copy.
    let workspace = Workspace::of(&files, side.recipe.time_limit)?;
    for file in files.iter().filter(|file| file.text.contains(disguise::CIPHERTEXT)) {
        workspace.replace(&file.path, disguise::put_on(&file.text))?;
    }
    fs::create_dir_all(workspace.place_of(folder))?;
    let namespace = namespace_of(applier);
    let manifest = workspace.add("kustomization.json", with_values(applier, namespace, &values).to_string())?;

    let mut flux = Command::new("flux");
    flux.args(["build", "kustomization", "--dry-run", "--namespace", namespace, "--kustomization-file"]).arg(manifest);
    flux.arg("--path").arg(workspace.place_of(folder)).args(["--", object.name()]);
    let secrets: Vec<_> = values.values().filter(|it| it.is_secret).map(|it| it.value.clone()).collect();
    let output = workspace.run(&mut flux).map_err(|error| without_secrets(&error, &secrets))?;
    let text = disguise::take_off(&String::from_utf8(output)?);

    // A build cannot show which commit is applied, or what waited while it was suspended.
    let cut = cut_ciphertexts(applier, &values, &files);
    let unseen = json!({"sourceRef": source, "suspend": applier.spec["suspend"] == true, "cut": cut});
    let name = side.tree.name_of_output(&format!("flux build {namespace}/{}", object.name()));
    let part = Part::new(name, text.into_bytes(), Maker::Kustomize { folder: folder.clone(), inputs: files });
    Ok(Some(Built { parts: vec![part], secrets, unseen }))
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

/// The encrypted values of which only a piece is used, as in `${NAME:0:3}`. A piece of a stand-in may hide a change.
fn cut_ciphertexts<'a>(applier: &Applier, values: &'a Values, files: &[Authored]) -> BTreeSet<&'a str> {
    let spec = applier.spec.to_string();
    let texts = files.iter().map(|file| &file.text).chain([&spec]);
    let cut = regex!(r"\$\{(?:#([[:word:]]+)|([[:word:]]+)(?:[#%/^,]|:[ \d]))");
    let names = texts.flat_map(|text| cut.captures_iter(text)).map(|found| found.extract::<1>().1[0]);
    names.filter_map(|name| values.get(name)).map(|it| &*it.value).filter(|value| sops::is_one_value(value)).collect()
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
