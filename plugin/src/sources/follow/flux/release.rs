//! A HelmRelease whose chart is in the repository, rendered with the values that helm-controller would give it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use capi_check::gitops::Reference;
use capi_check::sops;
use data_encoding::HEXLOWER;
use regex::regex;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::post_render::PostRendering;
use super::{FLUX_SYSTEM, applies_this_commit, artifact, namespace_of, without_secrets};
use crate::files::folder::CHART;
use crate::sources::appliers::Applier;
use crate::sources::follow::copy::Workspace;
use crate::sources::follow::{Built, values};
use crate::sources::helm;
use crate::sources::part::{Maker, Part};
use crate::sources::side::Side;
use crate::sources::tree::Authored;

const MAX_NAME_BYTES: usize = 53;
const NAME_HASH_BYTES: usize = 12;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    release_name: Option<String>,
    target_namespace: Option<String>,
    values: Option<Value>,
    #[serde(default)]
    values_from: Vec<ValuesReference>,
    #[serde(flatten)]
    post_rendering: PostRendering,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChartSpec {
    source_ref: Reference,
    #[serde(default)]
    values_files: Vec<String>,
    /// Of Flux's beta APIs, where it comes before the others.
    values_file: Option<String>,
    #[serde(default)]
    ignore_missing_values_files: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ValuesReference {
    #[serde(flatten)]
    object: Reference,
    values_key: Option<String>,
    target_path: Option<String>,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    literal: bool,
}

pub(in crate::sources::follow) fn build(applier: &Applier, side: &Side) -> Result<Option<Built>> {
    let written = &applier.spec["chart"]["spec"];
    let (Ok(spec), Ok(chart)) = (Spec::deserialize(&applier.spec), ChartSpec::deserialize(written)) else {
        return Ok(None);
    };
    if !applies_this_commit(applier, &written["sourceRef"], side) || !is_in_this_repository(&chart, applier, side) {
        return Ok(None);
    }
    let (mut given, mut absent) = (Vec::new(), Vec::new());
    for reference in &spec.values_from {
        let key = reference.values_key.as_deref().unwrap_or("values.yaml");
        match applier.find(&reference.object, side).and_then(|(_, object)| values::entries(object).remove(key)) {
            // Whole files of values that are out of sight may make any object.
            Some(text) if reference.target_path.is_none() && sops::is_one_value(&text) => return Ok(None),
            Some(text) => given.push((reference, text)),
            None if reference.optional => absent.push(json!([reference.object.name, key, reference.target_path])),
            None => return Ok(None),
        }
    }

    let folder = &applier.folders[0];
    let mut files = helm::inputs(folder, side.tree);
    artifact::drop_ignored(&mut files, applier, &written["sourceRef"], side);
    let workspace = Workspace::of_chart(folder, &files, side.recipe.time_limit)?;
    let defaults = values_files(&chart, applier, side)?;
    if !defaults.is_empty() {
        // They take the place of the chart's own, which counts only if it is among them.
        let mut merged = json!({});
        for file in &defaults {
            values::merge(&mut merged, values::parse(&fs::read_to_string(&file.place)?, &file.name)?);
        }
        workspace.replace(&folder.join("values.yaml"), merged.to_string())?;
    }
    let mut secrets = Vec::new();
    let rendered = gather(&spec, &given, &workspace, &mut secrets).and_then(|values| {
        let mut helm = Command::new("helm");
        helm.args(helm::AS_UPGRADE).args(["--namespace", spec.namespace(applier), "--values"]);
        helm.arg(workspace.add("values.json", values.to_string())?);
        let bytes = workspace.run(helm.args(["--", &spec.release_name(applier)]).arg(workspace.place_of(folder)))?;
        Ok((values, spec.post_rendering.apply(bytes, &workspace)?))
    });
    let (values, bytes) = rendered.map_err(|error| without_secrets(&error, &secrets))?;

    let mut encrypted = sops::values_in(&values.to_string());
    encrypted.extend(defaults.iter().flat_map(|file| sops::values_in(&file.text)));
    let inputs = defaults.into_iter().rev().chain(files).collect();
    // Kustomize drops the comments by which Helm names each object's template.
    let is_helms = spec.post_rendering.is_empty();
    let maker = if is_helms { Maker::Helm { inputs } } else { Maker::Kustomize { folder: folder.clone(), inputs } };
    let name = side.tree.name_of_output(&format!("HelmRelease {}/{}", namespace_of(applier), applier.object.name()));
    let part = Part { encrypted, ..Part::new(name, bytes, maker) }.in_namespace(Some(spec.namespace(applier)));
    let unseen =
        json!({"sourceRef": written["sourceRef"], "suspend": applier.spec["suspend"] == true, "absent": absent});
    Ok(Some(Built { parts: vec![part], secrets, unseen }))
}

fn is_in_this_repository(chart: &ChartSpec, applier: &Applier, side: &Side) -> bool {
    let url = applier.find(&chart.source_ref, side).map(|(_, repository)| repository.parse()["spec"]["url"].take());
    let is_ours = || url.as_ref().and_then(Value::as_str).is_none_or(|url| side.origin().may_be(url));
    applier.folders[0].join(CHART).is_file() && (chart.source_ref.name == FLUX_SYSTEM || is_ours())
}

fn values_files(chart: &ChartSpec, applier: &Applier, side: &Side) -> Result<Vec<Authored>> {
    let mut files = Vec::new();
    for path in chart.values_file.iter().chain(&chart.values_files) {
        let file = applier.locate(path).and_then(|place| side.tree.authored(&place));
        ensure!(file.is_some() || chart.ignore_missing_values_files, "there is no values file at {path}");
        files.extend(file);
    }
    Ok(files)
}

/// Later references win over earlier ones, and the release's own values over all.
fn gather(
    spec: &Spec,
    given: &[(&ValuesReference, String)],
    workspace: &Workspace,
    secrets: &mut Vec<String>,
) -> Result<Value> {
    let (mut all, own) = (json!({}), spec.values.clone().unwrap_or_else(|| json!({})));
    for (reference, text) in given {
        let Reference { kind, name, .. } = &reference.object;
        let is_secret = kind == "Secret" && !sops::is_one_value(text);
        let values = match &reference.target_path {
            None => values::parse(text, &format!("what {kind} {name} holds"))?,
            Some(_) => json!(text.trim_matches(['"', '\''])),
        };
        secrets.extend(values::texts(&values).into_iter().filter(|it| is_secret && !sops::is_one_value(it)));
        let values = match &reference.target_path {
            None => values,
            Some(path) => {
                values::merge(&mut all, own.clone());
                with_value_at(&all, path, text, reference.literal, workspace)?
            }
        };
        values::merge(&mut all, values);
    }
    values::merge(&mut all, own);
    Ok(all)
}

/// A target path is in the syntax of `--set`, so Helm applies it, to a chart that prints its values.
fn with_value_at(values: &Value, path: &str, text: &str, is_literal: bool, workspace: &Workspace) -> Result<Value> {
    let is_quoted = ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    let (flag, text) = if is_literal || sops::is_one_value(text) {
        ("--set-string", regex!(r"[\\,\[\]{}]").replace_all(text, r"\$0"))
    } else if is_quoted {
        ("--set-string", text.trim_matches(['"', '\'']).into())
    } else {
        ("--set", text.into())
    };
    workspace.add("echo/templates/values.yaml", "values: {{ toJson .Values }}")?;
    let chart = workspace.add("echo/Chart.yaml", "{apiVersion: v2, name: echo, version: 1.0.0}")?;
    let mut helm = Command::new("helm");
    helm.args(["template", "--values"]).arg(workspace.add("values.json", values.to_string())?);
    helm.arg(format!("{flag}={path}={text}")).arg(chart.parent().unwrap_or(Path::new(".")));
    // Helm's message would quote a piece of the value.
    let printed = workspace.run(&mut helm).ok().with_context(|| format!("helm cannot set the targetPath {path}"))?;
    Ok(values::parse(&String::from_utf8_lossy(&printed), "helm's output")?["values"].take())
}

impl Spec {
    fn target_namespace(&self) -> Option<&str> {
        self.target_namespace.as_deref().filter(|name| !name.is_empty())
    }

    fn namespace<'a>(&'a self, applier: &Applier<'a>) -> &'a str {
        self.target_namespace().unwrap_or(namespace_of(applier))
    }

    fn release_name(&self, applier: &Applier) -> String {
        let name = match (&self.release_name, self.target_namespace()) {
            (Some(name), _) if !name.is_empty() => name.clone(),
            (_, Some(namespace)) => format!("{namespace}-{}", applier.object.name()),
            (_, None) => applier.object.name().into(),
        };
        match name.get(..MAX_NAME_BYTES - NAME_HASH_BYTES - 1).filter(|_| name.len() > MAX_NAME_BYTES) {
            Some(start) => format!("{start}-{}", &HEXLOWER.encode(&Sha256::digest(&name))[..NAME_HASH_BYTES]),
            None => name,
        }
    }
}
