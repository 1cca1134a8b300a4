//! Which files of a repository reach Flux's controllers.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use capi_check::gitops::Reference;
use regex::regex;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use crate::files::folder::{is_hidden, is_kustomization, is_manifest, kustomization_in};
use crate::files::git::ignored_below;
use crate::sources::appliers::Applier;
use crate::sources::side::Side;
use crate::sources::tree::{Authored, Tree};
use crate::sources::{Exclusions, Glob, kustomize};

const IGNORE_FILE: &str = ".sourceignore";
/// Flux leaves these out by itself.
const NEVER_APPLIED: [&str; 3] = [".git", ".github", ".circleci"];

/// A line of a `.sourceignore`, or of a GitRepository's `ignore`.
struct Rule {
    /// Where its pattern starts.
    folder: PathBuf,
    pattern: Exclusions,
    is_for_folders: bool,
    /// It starts with `!`.
    keeps: bool,
}

/// Takes out the files that the GitRepository which `source` names leaves out.
pub(super) fn drop_ignored(files: &mut Vec<Authored>, applier: &Applier, source: &Value, side: &Side) {
    let Some(top) = side.tree.top_of(&applier.folders[0]) else { return };
    let above = files.iter().flat_map(|file| file.path.ancestors().skip(1));
    // A folder sorts before those inside it, whose rules win.
    let folders: BTreeSet<_> = above.filter(|folder| folder.starts_with(&top)).collect();
    let mut rules = Vec::new();
    for folder in folders {
        rules.extend(Rule::all_of(&fs::read_to_string(folder.join(IGNORE_FILE)).unwrap_or_default(), folder));
    }
    if let Some((_, repository)) = Reference::deserialize(source).ok().and_then(|it| applier.find(&it, side)) {
        rules.extend(Rule::all_of(repository.parse()["spec"]["ignore"].as_str().unwrap_or_default(), &top));
    }
    files.retain(|file| rules.iter().rfind(|rule| rule.fits(&file.path)).is_none_or(|rule| rule.keeps));
}

impl Rule {
    fn all_of(text: &str, folder: &Path) -> Vec<Self> {
        let rule = |line: &str| {
            let pattern = line.strip_prefix('!').unwrap_or(line);
            let dot = if pattern.starts_with('/') { "." } else { "" };
            let glob: Glob = format!("{dot}{pattern}").parse().ok()?;
            let (is_for_folders, keeps) = (pattern.ends_with('/'), line.starts_with('!'));
            Some(Self { folder: folder.into(), pattern: vec![glob].into(), is_for_folders, keeps })
        };
        text.lines().map(str::trim_end).filter(|line| !line.starts_with('#')).filter_map(rule).collect()
    }

    fn fits(&self, file: &Path) -> bool {
        let path = if self.is_for_folders { file.parent() } else { Some(file) };
        let below = path.and_then(|path| path.strip_prefix(&self.folder).ok());
        below.is_some_and(|below| !below.as_os_str().is_empty() && self.pattern.has_file(Path::new(""), below))
    }
}

/// Flux's search of a folder with no kustomization does not stop at names that start with a dot.
pub(super) fn hidden_manifests(folder: &Path, tree: Tree) -> Vec<Authored> {
    if kustomization_in(folder).is_some() {
        return Vec::new();
    }
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !NEVER_APPLIED.iter().any(|name| entry.file_name() == *name)).flatten();
    let mut found: Vec<_> = entries.filter_map(|it| it.path().strip_prefix(folder).ok().map(PathBuf::from)).collect();
    found.retain(|below| below.iter().any(is_hidden) && (is_manifest(below) || is_kustomization(below)));
    if !found.is_empty() && matches!(tree, Tree::Work) {
        let ignored = ignored_below(folder).unwrap_or_default();
        found.retain(|below| !ignored.iter().any(|it| below.starts_with(it)));
    }
    let mut files = Vec::new();
    for place in found.into_iter().map(|below| folder.join(below)) {
        match place.parent().filter(|_| is_kustomization(&place)) {
            Some(inner) => files.extend(kustomize::inputs(inner, tree)),
            // The settings of other tools are no objects.
            None => files.extend(tree.authored(&place).filter(|it| regex!(r#"(?m)^"?kind"?:"#).is_match(&it.text))),
        }
    }
    files
}
