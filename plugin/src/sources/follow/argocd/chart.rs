//! An Application's source that is a Helm chart.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use capi_check::sops;
use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use super::Job;
use crate::sources::follow::copy::Workspace;
use crate::sources::helm;
use crate::sources::part::{Maker, Part};
use crate::sources::tree::Authored;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Options {
    release_name: String,
    namespace: String,
    value_files: Vec<String>,
    ignore_missing_value_files: bool,
    values: String,
    /// It takes the place of `values`.
    values_object: Option<Value>,
    parameters: Vec<Parameter>,
    file_parameters: Vec<FileParameter>,
    kube_version: String,
    api_versions: Vec<String>,
    skip_crds: bool,
    skip_schema_validation: bool,
    #[serde(rename = "skipTests")]
    _skip_tests: bool,
    #[serde(rename = "passCredentials")]
    _pass_credentials: bool,
    #[serde(rename = "version")]
    _version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parameter {
    name: String,
    value: String,
    force_string: bool,
}

#[derive(Deserialize)]
struct FileParameter {
    name: String,
    path: String,
}

/// `None` if a values file is a URL or a pattern.
pub(super) fn render(job: &Job, options: &Options, mut inputs: Vec<Authored>) -> Result<Option<Part>> {
    if options.value_files.iter().any(|path| path.contains("://") || path.contains(['*', '?', '['])) {
        return Ok(None);
    }
    let mut helm = Command::new("helm");
    // Argo CD has no release to upgrade, and keeps no hook.
    helm.args(["template", "--no-hooks", "--skip-tests"]).args(flags(job, options));
    let mut values: Vec<Authored> = Vec::new();
    for path in &options.value_files {
        let file = find(job, path);
        ensure!(file.is_some() || options.ignore_missing_value_files, "there is no values file at {path}");
        if let Some(file) = file.filter(|file| !values.iter().any(|it| it.place == file.place)) {
            helm.arg("--values").arg(&file.place);
            values.push(file);
        }
    }
    for FileParameter { name, path } in &options.file_parameters {
        let file = find(job, path).with_context(|| format!("there is no file at {path}"))?;
        helm.arg(format!("--set-file={name}={}", escaped(&file.place.to_string_lossy())));
        values.push(file);
    }
    let files = helm::inputs(&job.folder, job.side.tree);
    let workspace = Workspace::of_chart(&job.folder, &files, job.side.recipe.time_limit)?;
    let own = options.values_object.as_ref().map_or_else(|| options.values.clone(), Value::to_string);
    helm.arg("--values").arg(workspace.add("values.yaml", &own)?);
    let release = if options.release_name.is_empty() { job.applier.object.name() } else { &options.release_name };
    let bytes = workspace.run(helm.args(["--name-template", release]).arg(workspace.place_of(&job.folder)))?;

    let encrypted = values.iter().map(|file| &file.text).chain([&own]).flat_map(|text| sops::values_in(text)).collect();
    inputs.extend(values.into_iter().rev().chain(files));
    Ok(Some(Part { encrypted, ..Part::new(job.output.clone(), bytes, Maker::Helm { inputs }) }))
}

fn flags(job: &Job, options: &Options) -> Vec<String> {
    let namespace = if options.namespace.is_empty() { job.namespace } else { &options.namespace };
    let named = [("--namespace", namespace), ("--kube-version", &*options.kube_version)].into_iter();
    let named = named.chain(options.api_versions.iter().map(|version| ("--api-versions", &**version)));
    let mut flags: Vec<_> = named.filter(|(_, it)| !it.is_empty()).map(|(flag, it)| format!("{flag}={it}")).collect();
    flags.extend((!options.skip_crds).then(|| "--include-crds".into()));
    flags.extend(options.skip_schema_validation.then(|| "--skip-schema-validation".into()));
    let parameters: BTreeMap<_, _> = options.parameters.iter().map(|it| ((it.force_string, &it.name), it)).collect();
    for Parameter { name, value, force_string } in parameters.into_values() {
        let flag = if *force_string { "--set-string" } else { "--set" };
        flags.push(format!("{flag}={name}={}", escaped(&job.expand(value))));
    }
    flags
}

/// A path starts at the chart, or at the top of the repository if it starts with `/` or another source's `$name`.
fn find(job: &Job, path: &str) -> Option<Authored> {
    let is_reference = |name: &str| job.sources.iter().any(|source| source.reference.as_deref() == Some(name));
    let path = match path.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
        Some((name, rest)) if is_reference(name) => format!("/{}", job.expand(rest)),
        _ => job.expand(path),
    };
    let start = if path.starts_with('/') { "" } else { job.source.path.as_deref()? };
    job.side.tree.authored(&job.applier.locate(&format!("{start}/{path}"))?)
}

/// A comma is text, except in a list.
fn escaped(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.into();
    }
    regex!(r"\\?,").replace_all(value, r"\,").into_owned()
}
