//! An Application's source that is a kustomization. Its overrides are made with `kustomize edit`, in a copy.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::Job;
use crate::files::folder::kustomization_in;
use crate::sources::follow::copy::Workspace;
use crate::sources::follow::values;
use crate::sources::kustomize;
use crate::sources::part::{Maker, Part};
use crate::sources::tree::Authored;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Options {
    name_prefix: String,
    name_suffix: String,
    namespace: String,
    images: Vec<String>,
    replicas: Vec<Replicas>,
    common_labels: BTreeMap<String, String>,
    force_common_labels: bool,
    label_without_selector: bool,
    label_include_templates: bool,
    common_annotations: BTreeMap<String, String>,
    force_common_annotations: bool,
    common_annotations_envsubst: bool,
    patches: Vec<Value>,
    components: Vec<String>,
    ignore_missing_components: bool,
    #[serde(rename = "version")]
    _version: String,
}

#[derive(Deserialize)]
struct Replicas {
    name: String,
    /// A number, or its text.
    count: Value,
}

/// The words after `kustomize edit`: the verb with its flags, and the operands.
type Edit = (Vec<&'static str>, Vec<String>);

pub(super) fn render(job: &Job, options: &Options, mut inputs: Vec<Authored>) -> Result<Part> {
    let (folder, tree, time_limit) = (&job.folder, job.side.tree, job.side.recipe.time_limit);
    let is_wanted = |path: &&String| !options.ignore_missing_components || folder.join(path).exists();
    let components: Vec<_> = options.components.iter().filter(is_wanted).cloned().collect();
    let mut files: Vec<_> = components.iter().flat_map(|path| kustomize::inputs(&folder.join(path), tree)).collect();
    let patch_files = options.patches.iter().filter_map(|patch| patch["path"].as_str());
    files.extend(patch_files.filter_map(|path| tree.authored(&folder.join(path))));
    files.extend(kustomize::inputs(folder, tree));

    let edits = edits(job, options, components);
    let bytes = if edits.is_empty() && options.patches.is_empty() {
        kustomize::build(folder, time_limit)?
    } else {
        let workspace = Workspace::of(&files, time_limit)?;
        let file = kustomization_in(folder).and_then(|it| tree.authored(&it)).context("it has no kustomization")?;
        let mut kustomization = values::parse(&file.text, &file.name)?;
        let own = kustomization["patches"].as_array().into_iter().flatten();
        kustomization["patches"] = own.chain(&options.patches).cloned().collect();
        workspace.replace(&file.path, serde_saphyr::to_string(&kustomization)?)?;
        let copy = workspace.place_of(folder);
        for (verb, operands) in edits {
            workspace
                .run(Command::new("kustomize").arg("edit").args(verb).arg("--").args(operands).current_dir(&copy))?;
        }
        workspace.run(&mut kustomize::command(&copy)?)?
    };
    inputs.extend(files);
    Ok(Part::new(job.output.clone(), bytes, Maker::Kustomize { folder: folder.clone(), inputs }))
}

fn edits(job: &Job, options: &Options, components: Vec<String>) -> Vec<Edit> {
    let one = |text: &String| if text.is_empty() { Vec::new() } else { vec![text.clone()] };
    let pairs = |pairs: &BTreeMap<String, String>, expands: bool| -> Vec<String> {
        let value = |text: &String| if expands { job.expand(text) } else { text.clone() };
        pairs.iter().map(|(key, text)| format!("{key}:{}", value(text))).collect()
    };
    let add = |what: &'static str, flags: &[(&'static str, bool)]| -> Vec<&'static str> {
        ["add", what].into_iter().chain(flags.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| *flag)).collect()
    };
    let label_flags = [
        ("--force", options.force_common_labels),
        ("--without-selector", options.label_without_selector),
        ("--include-templates", options.label_include_templates),
    ];
    let count = |it: &Replicas| format!("{}={}", it.name, it.count.to_string().trim_matches('"'));
    let mut edits: Vec<Edit> = vec![
        (vec!["set", "nameprefix"], one(&options.name_prefix)),
        (vec!["set", "namesuffix"], one(&options.name_suffix)),
        (vec!["set", "image"], options.images.iter().map(|image| job.expand(image)).collect()),
        (vec!["set", "replicas"], options.replicas.iter().map(count).collect()),
        (add("label", &label_flags), pairs(&options.common_labels, true)),
        (
            add("annotation", &[("--force", options.force_common_annotations)]),
            pairs(&options.common_annotations, options.common_annotations_envsubst),
        ),
        (vec!["set", "namespace"], one(&options.namespace)),
        (vec!["add", "component"], components),
    ];
    edits.retain(|(_, operands)| !operands.is_empty());
    edits
}
