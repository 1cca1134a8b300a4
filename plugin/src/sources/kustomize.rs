//! Building a kustomization, and finding the files that go into it.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::Value;

use super::program;
use super::tree::{Authored, Tree};
use crate::files::folder::{self, kustomization_in};
use crate::files::real_path;

pub(super) fn build(folder: &Path, time_limit: Duration) -> Result<Vec<u8>> {
    program::output(&mut command(folder)?, time_limit)
}

/// The command that builds a folder.
pub(super) fn command(folder: &Path) -> Result<Command> {
    let (program, verb) = match () {
        () if program::is_installed("kustomize") => ("kustomize", "build"),
        () if program::is_installed("kubectl") => ("kubectl", "kustomize"),
        () => bail!("neither kustomize nor kubectl is on the PATH: install one"),
    };
    // An absolute path cannot be taken for a flag or a URL.
    let mut command = Command::new(program);
    command.arg(verb).arg(std::path::absolute(folder)?);
    Ok(command)
}

/// The files of the kustomization in `folder`, an overlay's before those of its bases.
pub(super) fn inputs(folder: &Path, tree: Tree) -> Vec<Authored> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let mut queue = VecDeque::from_iter(kustomization_in(folder));
    while let Some(place) = queue.pop_front() {
        let Some(file) = tree.authored(&place).filter(|file| seen.insert(file.place.clone())) else { continue };
        if folder::is_kustomization(&place) {
            gather_files(&serde_saphyr::from_str(&file.text).unwrap_or_default(), &place, &mut queue);
        }
        files.push(file);
    }
    files
}

/// Any text that names a file counts, so that no field of Kustomize's need be known. Only lists name folders.
fn gather_files(value: &Value, kustomization: &Path, files: &mut VecDeque<PathBuf>) {
    let beside = |name: &str| Path::new(name).is_relative().then(|| kustomization.with_file_name(name));
    match value {
        // A generator's file may follow its key.
        Value::String(text) => files.extend(text.splitn(2, '=').filter_map(beside)),
        Value::Array(items) => {
            for item in items {
                files.extend(item.as_str().and_then(beside).and_then(|folder| kustomization_in(&folder)));
                gather_files(item, kustomization, files);
            }
        }
        Value::Object(fields) => fields.values().for_each(|field| gather_files(field, kustomization, files)),
        _ => {}
    }
}

/// Whether a kustomization lists the manifests of its folder and does nothing else, so that reading them is building it.
pub(super) fn only_lists(kustomization: &Path, inputs: &[Authored]) -> bool {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Listing {
        #[serde(default, rename = "apiVersion")]
        _api_version: String,
        #[serde(default, rename = "kind")]
        _kind: String,
        resources: Vec<PathBuf>,
    }
    let is_listing = |file: &Authored| {
        let is_local = |resource: &PathBuf| file.place.with_file_name(resource).exists();
        serde_saphyr::from_str::<Listing>(&file.text).is_ok_and(|listing| listing.resources.iter().all(is_local))
    };
    let (kustomizations, listed): (Vec<_>, Vec<_>) = inputs.iter().partition(|it| folder::is_kustomization(&it.place));
    let listed: BTreeSet<_> = listed.iter().map(|file| file.place.clone()).collect();
    let found = folder::search(&kustomization.with_file_name(".")).unwrap_or_default();
    let found = found.iter().filter(|path| !folder::is_kustomization(path)).map(|path| real_path(path));
    kustomizations.into_iter().all(is_listing) && listed == found.collect()
}
