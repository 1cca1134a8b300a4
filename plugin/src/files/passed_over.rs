//! Files that the search of a folder passes over although they hold manifests.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use capi_check::Manifests;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::folder::{is_hidden, is_manifest};
use super::{name_of, read_file};

/// A file without `apiVersion` this near its start is read no further, however large it is.
const HEAD_BYTES: usize = 64 << 10;

/// A warning for each such file under those of `paths` that are folders. `read` is the files that were read.
pub(super) fn in_folders(paths: &[PathBuf], read: &[PathBuf]) -> Manifests {
    let folders = paths.iter().filter(|path| *path != super::STDIN && path.is_dir());
    warnings(folders.flat_map(|root| candidates(root, |_| true)).collect(), read.iter().cloned(), name_of)
}

/// The files under `root` that may be such, each with the cause. `is_wanted` is given their paths below it.
pub(crate) fn candidates(root: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, &'static str)> {
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    // What cannot be searched here would not have been read anyway.
    let entries = walk.filter_entry(|entry| entry.file_name() != ".git").flatten();
    let candidate = |file: DirEntry| {
        let below = file.path().strip_prefix(root).ok()?;
        let cause = cause(below).filter(|_| is_wanted(below))?;
        may_hold_manifests(&head_of(file.path())?).then(|| (file.into_path(), cause))
    };
    entries.filter(|entry| entry.file_type().is_file()).filter_map(candidate).collect()
}

/// A warning for each of the `candidates` that does hold manifests, and is not among those that were `read`.
pub(crate) fn warnings(
    mut candidates: Vec<(PathBuf, &str)>,
    read: impl Iterator<Item = PathBuf>,
    name_of: impl Fn(&Path) -> String + Sync,
) -> Manifests {
    if candidates.is_empty() {
        return Manifests::default();
    }
    // A link or another argument may have led to the same file.
    let mut seen: HashSet<_> = read.filter_map(|path| path.canonicalize().ok()).collect();
    candidates.retain(|(path, _)| path.canonicalize().is_ok_and(|path| seen.insert(path)));
    let warn =
        |(path, cause): &(PathBuf, &str)| Some(Manifests::passed_over(&name_of(path), read_file(path).ok()?, cause));
    candidates.par_iter().filter_map(warn).collect::<Vec<_>>().into_iter().collect()
}

/// Why a search passes over the file at this path below its folder, if it does.
fn cause(below: &Path) -> Option<&'static str> {
    if below.parent()?.iter().any(is_hidden) {
        return Some("it is in a hidden folder");
    }
    (!is_manifest(below)).then_some("its name does not end in .yaml, .yml or .json")
}

fn head_of(path: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path).ok()?.take(HEAD_BYTES as u64).read_to_end(&mut head).ok()?;
    Some(head)
}

fn may_hold_manifests(head: &[u8]) -> bool {
    let is_utf16 = matches!(head, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    is_utf16 || String::from_utf8_lossy(head).contains("apiVersion")
}
