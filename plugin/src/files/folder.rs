//! Which files of a folder are manifests.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

/// The file that makes a folder a Helm chart.
pub(crate) const CHART: &str = "Chart.yaml";
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// As [`search`], but a folder without manifests is a mistake.
pub(crate) fn manifests_in(root: &Path) -> Result<Vec<PathBuf>> {
    let files = search(root)?;
    ensure!(!files.is_empty(), "the folder {} holds no .yaml, .yml or .json file", root.display());
    Ok(files)
}

/// The manifests under `root`, sorted, each once however many links lead to it.
pub(crate) fn search(root: &Path) -> Result<Vec<PathBuf>> {
    let mut seen = HashSet::new();
    let wanted = |entry: &DirEntry| {
        let is_candidate = if entry.file_type().is_dir() {
            entry.depth() == 0 || !is_hidden(entry.file_name())
        } else {
            entry.file_type().is_file() && is_manifest(entry.path())
        };
        is_candidate && seen.insert(entry.path().canonicalize().unwrap_or_else(|_| entry.path().into()))
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) if hides_no_manifest(&error) => {}
            Err(error) => return Err(error).with_context(|| format!("cannot search {}", root.display())),
        }
    }
    Ok(files)
}

/// True for a link back to a parent folder, and for a link to nowhere that is not named like a manifest.
fn hides_no_manifest(error: &walkdir::Error) -> bool {
    let leads_nowhere = |path: &Path| path.is_symlink() && !path.exists() && !is_manifest(path);
    error.loop_ancestor().is_some() || error.path().is_some_and(leads_nowhere)
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension == *known))
}

pub(crate) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

pub(crate) fn is_kustomization(path: &Path) -> bool {
    KUSTOMIZATIONS.iter().any(|name| path.ends_with(name))
}

pub(crate) fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    KUSTOMIZATIONS.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// Whether the file says that its folder is for a renderer.
pub(crate) fn is_marker(path: &Path) -> bool {
    is_kustomization(path) || path.ends_with(CHART)
}
