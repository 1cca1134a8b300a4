//! The Applications of an ApplicationSet whose generators are lists, or folders of this repository.

use std::collections::BTreeSet;

use capi_check_go::template::{Dialect, Template};
use regex::{Captures, regex};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use walkdir::WalkDir;

use super::directory::pattern;
use crate::files::folder::is_hidden;
use crate::sources::appliers::Applier;
use crate::sources::exclude::with_slashes;
use crate::sources::follow::Built;
use crate::sources::part::{Maker, Part};
use crate::sources::side::Side;

const MAX_NAME_BYTES: usize = 253;

type Parameters = Map<String, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    generators: Vec<Generator>,
    template: Parameters,
    template_patch: Option<String>,
    #[serde(default)]
    go_template: bool,
}

/// Any other generator, and a field that is not here, keeps the set from being followed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum Generator {
    List { elements: Vec<Parameters> },
    Git(Folders),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Folders {
    #[serde(rename = "repoURL")]
    repo_url: String,
    #[serde(default)]
    revision: String,
    directories: Vec<FolderPattern>,
    #[serde(default, rename = "requeueAfterSeconds")]
    _requeue_after_seconds: u64,
}

#[derive(Deserialize)]
struct FolderPattern {
    path: String,
    #[serde(default)]
    exclude: bool,
}

pub(in crate::sources::follow) fn build(applier: &Applier, side: &Side) -> Option<Built> {
    let spec = Spec::deserialize(&applier.spec).ok().filter(|spec| spec.template_patch.is_none())?;
    let (mut all, mut revisions) = (Vec::new(), BTreeSet::new());
    for generator in &spec.generators {
        match generator {
            Generator::List { elements } => all.extend(elements.iter().cloned()),
            Generator::Git(folders) => {
                all.extend(folders.find(applier, side)?.iter().map(|path| parameters_of(path)));
                revisions.insert((&folders.repo_url, &folders.revision));
            }
        }
    }
    let mut text = String::new();
    for parameters in all {
        let mut application = fill(&Value::Object(spec.template.clone()), &|text| spec.render(text, &parameters))?;
        application["metadata"].as_object_mut()?.insert("namespace".into(), applier.object.namespace().into());
        application["apiVersion"] = applier.object.api_version().into();
        application["kind"] = "Application".into();
        text += &format!("---\n{}", serde_saphyr::to_string(&application).ok()?);
    }
    let [kind, namespace, name] = applier.title();
    let name = side.tree.name_of_output(&format!("{kind} {namespace}/{name}"));
    let part = Part::new(name, text.into_bytes(), Maker::Helm { inputs: Vec::new() });
    Some(Built { parts: vec![part], secrets: Vec::new(), unseen: json!(revisions) })
}

impl Folders {
    fn find(&self, applier: &Applier, side: &Side) -> Option<Vec<String>> {
        let top = applier.locate(".").filter(|top| side.tree.top_of(top).is_some())?;
        if !side.origin().tracks(&self.repo_url, &self.revision) {
            return None;
        }
        let patterns = self.directories.iter().map(|it| Some((pattern(&it.path, "[^/]").ok()?, it.exclude)));
        let patterns: Vec<_> = patterns.collect::<Option<_>>()?;
        let depth = self.directories.iter().map(|it| it.path.split('/').count()).max()?;
        let walk = WalkDir::new(&top).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
        let mut paths = Vec::new();
        for entry in walk.filter_entry(|entry| entry.file_type().is_dir() && !is_hidden(entry.file_name())) {
            let place = entry.ok()?.into_path();
            let path = with_slashes(place.strip_prefix(&top).ok()?);
            let matches = |excludes: bool| patterns.iter().any(|it| it.1 == excludes && it.0.is_match(&path));
            // Git keeps no empty folder.
            let has_a_file = || WalkDir::new(&place).into_iter().flatten().any(|it| !it.file_type().is_dir());
            if matches(false) && !matches(true) && has_a_file() {
                paths.push(path);
            }
        }
        Some(paths)
    }
}

fn parameters_of(path: &str) -> Parameters {
    let segments: Vec<_> = path.split('/').collect();
    let name = segments.last().copied().unwrap_or_default();
    let mut normalized = regex!("[^-a-z0-9.]").replace_all(&name.to_lowercase(), "-").into_owned();
    normalized.truncate(MAX_NAME_BYTES);
    let normalized = normalized.trim_matches(['-', '.']);
    let fields = json!({"path": path, "basename": name, "basenameNormalized": normalized, "segments": segments});
    Parameters::from_iter([("path".into(), fields)])
}

impl Spec {
    /// `None` for a template that we cannot run.
    fn render(&self, text: &str, parameters: &Parameters) -> Option<String> {
        if !text.contains("{{") {
            return Some(text.into());
        }
        if self.go_template {
            return Some(Template::parse(text, Dialect::Patch).ok()?.render(parameters).ok()?.text);
        }
        let value = |tag: &Captures| flat(parameters, tag[1].trim()).unwrap_or(&tag[0]).to_owned();
        Some(regex!(r"(?s)\{\{(.*?)\}\}").replace_all(text, value).into_owned())
    }
}

/// A parameter by its name outside Go templates, such as `path`, `path[1]` or `values.size`.
fn flat<'a>(parameters: &'a Parameters, name: &str) -> Option<&'a str> {
    if let Some(value) = parameters.get(name) {
        return value.as_str().or_else(|| value["path"].as_str());
    }
    if let Some(index) = name.strip_prefix("path[").and_then(|rest| rest.strip_suffix(']')) {
        return parameters.get("path")?["segments"][index.parse::<usize>().ok()?].as_str();
    }
    let (group, key) = name.split_once('.')?;
    parameters.get(group)?[key].as_str()
}

fn fill(template: &Value, render: &dyn Fn(&str) -> Option<String>) -> Option<Value> {
    match template {
        Value::String(text) => render(text).map(Value::String),
        Value::Array(items) => items.iter().map(|item| fill(item, render)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| Some((render(key)?, fill(value, render)?))).collect(),
        _ => Some(template.clone()),
    }
}
