//! A commit's files in a folder of our own, as a checkout would write them: filters run, and submodules are filled in.
//!
//! Git works on an index of our own too, so the repository stays as it is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::repository::{Entry, EntryKind, git, run};
use crate::files::{folder, normalised};

/// The repository's own settings must not narrow our checkout, or write beside its index.
const SETTINGS: [&str; 4] =
    ["core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "core.hooksPath=/dev/null"];

pub(super) struct Checkout {
    git_folder: PathBuf,
    /// Where the user has the same files.
    work_tree: PathBuf,
    pub root: PathBuf,
    index: tempfile::TempDir,
    /// What is not written yet.
    pub pending: Vec<Entry>,
}

/// A path of the commit whose content cannot be had. It is absent from the checkout.
pub(super) struct Hole {
    pub path: PathBuf,
    pub is_folder: bool,
    /// A sentence, without the path as its subject.
    pub cause: String,
}

impl Checkout {
    /// An empty checkout at `root`, with its index below `scratch`.
    pub fn new(git_folder: PathBuf, work_tree: &Path, commit: &str, root: PathBuf, scratch: &Path) -> Result<Self> {
        fs::create_dir_all(&root)?;
        let index = tempfile::tempdir_in(scratch)?;
        let mut checkout = Self { git_folder, work_tree: work_tree.into(), root, index, pending: Vec::new() };
        checkout.git(&["read-tree", "--no-recurse-submodules", commit], "")?;
        for record in checkout.git(&["ls-files", "-z", "--stage"], "")?.split_terminator('\0') {
            if let Some((header, path)) = record.split_once('\t')
                && let [mode, id, _] = header.split(' ').collect::<Vec<_>>()[..]
            {
                checkout.pending.push(Entry::new(mode, id, path));
            }
        }
        Ok(checkout)
    }

    /// Writes the entries that `is_wanted` picks.
    pub fn write(&mut self, is_wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Hole>> {
        let entries: Vec<_> = self.pending.extract_if(.., |entry| is_wanted(entry)).collect();
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        self.git(&["checkout-index", "-z", "--stdin"], &names(entries.iter()))?;
        let mut holes = self.still_filtered(&entries)?;
        for Entry { path, kind } in entries {
            match kind {
                EntryKind::File => {}
                EntryKind::Link => holes.extend(self.link_out(path)?),
                EntryKind::Submodule { commit } => holes.extend(self.submodule(path, &commit)),
            }
        }
        for hole in &holes {
            let place = self.root.join(&hole.path);
            let _ = if hole.is_folder { fs::remove_dir_all(place) } else { fs::remove_file(place) };
        }
        Ok(holes)
    }

    /// Manifests that a filter made unreadable on their way in, and that none has restored.
    fn still_filtered(&self, entries: &[Entry]) -> Result<Vec<Hole>> {
        let manifests = entries.iter().filter(|it| it.kind == EntryKind::File && folder::is_manifest(&it.path));
        let answer = self.git(&["check-attr", "--cached", "-z", "--stdin", "filter"], &names(manifests))?;
        let words: Vec<_> = answer.split_terminator('\0').collect();
        let is_readable = |top: &Path, path: &str| {
            fs::read(top.join(path)).map(|bytes| String::from_utf8_lossy(&bytes).contains(": ")).ok()
        };
        let hole = |[path, _, filter]: &[&str; 3]| {
            let is_lost = !["unspecified", "unset"].contains(filter)
                && is_readable(&self.root, path) == Some(false)
                && is_readable(&self.work_tree, path) != Some(false);
            let cause = format!("is stored through git's filter {filter}, which did not restore it: set that up");
            is_lost.then(|| Hole { path: path.into(), is_folder: false, cause })
        };
        Ok(words.as_chunks().0.iter().filter_map(hole).collect())
    }

    /// Such a link would lead to the present, and hide a change.
    fn link_out(&self, path: PathBuf) -> Result<Option<Hole>> {
        let place = self.root.join(&path);
        // Where the system has no links, git writes a file.
        let Ok(target) = fs::read_link(&place) else { return Ok(None) };
        let checkouts = self.index.path().parent().unwrap_or(&self.root);
        let target = normalised(&place.with_file_name(target));
        let outermost = self.root.ancestors().find(|it| it.parent() == Some(checkouts)).unwrap_or(&self.root);
        let cause = "is a link out of the repository, whose past git does not know: use --base".into();
        let is_folder = self.work_tree.join(&path).is_dir();
        Ok((!target.starts_with(outermost)).then_some(Hole { path, is_folder, cause }))
    }

    fn submodule(&self, path: PathBuf, commit: &str) -> Vec<Hole> {
        let work_tree = self.work_tree.join(&path);
        // Git keeps the repository of a submodule that was removed.
        let places = [work_tree.join(".git"), self.git_folder.join("modules").join(&path)];
        let scratch = self.index.path().parent().unwrap_or(&self.root);
        let fill = |git_folder: PathBuf| {
            let mut inner = Self::new(git_folder, &work_tree, commit, self.root.join(&path), scratch)?;
            inner.write(|_| true)
        };
        let cause = match places.into_iter().find(|place| place.exists()).map(fill) {
            Some(Ok(holes)) => return holes.into_iter().map(|it| Hole { path: path.join(&it.path), ..it }).collect(),
            Some(Err(error)) => format!("is a submodule whose commit {commit} cannot be read: fetch it\n{error:#}"),
            None => format!("is a submodule that is not here: clone it, with its commit {commit}"),
        };
        vec![Hole { path, is_folder: true, cause }]
    }

    fn git(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut command = git(&self.root);
        command.env("GIT_DIR", &self.git_folder).env("GIT_WORK_TREE", &self.root);
        command.env("GIT_INDEX_FILE", self.index.path().join("index"));
        run(command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments), input)
    }
}

fn names<'a>(entries: impl Iterator<Item = &'a Entry>) -> String {
    entries.map(|entry| format!("{}\0", entry.path.display())).collect()
}
