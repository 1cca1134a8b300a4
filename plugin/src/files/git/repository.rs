//! Questions to the `git` program. None of them changes the repository.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::files::real_path;

/// A hook inherits these, and they would point git away from the repository that a folder is in.
pub(crate) const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// A repository with its work tree.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Repository {
    pub top: PathBuf,
}

/// A path of a commit or of the index.
pub(super) struct Entry {
    pub path: PathBuf,
    pub kind: EntryKind,
}

#[derive(PartialEq, Eq)]
pub(super) enum EntryKind {
    File,
    Link,
    Submodule { commit: String },
}

impl Repository {
    /// The repository whose refs speak for `folder`: that of a submodule only when we are run inside it.
    pub fn around(folder: &Path) -> Result<Self> {
        let ask = |folder: &Path, question| run(git(folder).args(["rev-parse", question]), "");
        let top_of = |folder: &Path| ask(folder, "--show-toplevel").map(|top| real_path(Path::new(line(&top))));
        let (mut top, ours) = (top_of(folder)?, top_of(Path::new(".")).ok());
        while Some(&top) != ours.as_ref() {
            match line(&ask(&top, "--show-superproject-working-tree")?) {
                "" => break,
                parent => top = real_path(Path::new(parent)),
            }
        }
        Ok(Self { top })
    }

    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        run(git(&self.top).args(arguments), "").map(|answer| line(&answer).into())
    }

    /// The id of a commit. `REF...` is the one where `REF` and `HEAD` part.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        if let Some(branch) = revision.strip_suffix("...").or_else(|| revision.strip_suffix("...HEAD")) {
            let shared = self.ask(&["merge-base", &self.resolve(branch)?, "HEAD"]).ok();
            return shared.with_context(|| format!("{branch} and HEAD share no commit; deepen a shallow clone first"));
        }
        match self.ask(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]) {
            // Before the first commit, everything is new.
            Err(_) if revision == "HEAD" && self.ask(&["rev-list", "-n1", "--all"])?.is_empty() => {
                self.ask(&["hash-object", "-t", "tree", "--stdin"])
            }
            id => {
                id.ok().with_context(|| format!("git knows no commit {revision}; in a shallow clone, fetch it first"))
            }
        }
    }

    /// Whether `commit` has history that the work tree lacks. A shallow clone cannot tell.
    pub fn is_behind(&self, commit: &str) -> bool {
        let lacks = |head| self.ask(&["rev-list", "-n1", commit, "--not", head]).ok().map(|ids| !ids.is_empty());
        lacks("HEAD") == Some(true)
            && lacks("MERGE_HEAD") != Some(false)
            && self.ask(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "false")
    }

    /// The files that differ between `commit` and the work tree, as `--diff-filter` picks them.
    pub fn changed_since(&self, commit: &str, filter: &str) -> Result<Vec<PathBuf>> {
        let names =
            self.ask(&["diff-index", "-z", "--name-only", "--no-renames", "--diff-filter", filter, commit, "--"])?;
        Ok(names.split_terminator('\0').map(PathBuf::from).collect())
    }

    /// The name that `commit` had for a file, if git takes it for renamed.
    pub fn former_name(&self, commit: &str, path: &Path) -> Result<Option<PathBuf>> {
        let renames = self.ask(&["diff-index", "-z", "--name-status", "-M", "--diff-filter=R", commit, "--"])?;
        let words: Vec<_> = renames.split_terminator('\0').collect();
        Ok(words.as_chunks().0.iter().find(|[_, _, new]| Path::new(new) == path).map(|[_, old, _]| old.into()))
    }

    pub fn ignores(&self, path: &Path) -> bool {
        run(git(&self.top).args(["check-ignore", "-q", "--"]).arg(path), "").is_ok()
    }

    /// What the index has and the work tree lacks though nobody deleted it: all that a sparse checkout leaves out, and
    /// submodules that are not checked out.
    pub fn not_checked_out(&self) -> Result<Vec<Entry>> {
        let listing = self.ask(&["ls-files", "-z", "-t", "--stage"])?;
        let missing = |record: &str| {
            let (header, path) = record.split_once('\t')?;
            let [tag, mode, id, _] = header.split(' ').collect::<Vec<_>>().try_into().ok()?;
            let (entry, place) = (Entry::new(mode, id, path), self.top.join(path));
            let is_missing = match entry.kind {
                EntryKind::Submodule { .. } => (tag == "S" || place.exists()) && !place.join(".git").exists(),
                _ => tag == "S" && place.symlink_metadata().is_err(),
            };
            is_missing.then_some(entry)
        };
        Ok(listing.split_terminator('\0').filter_map(missing).collect())
    }
}

impl Entry {
    pub fn new(mode: &str, id: &str, path: &str) -> Self {
        let kind = match mode {
            "160000" => EntryKind::Submodule { commit: id.into() },
            "120000" => EntryKind::Link,
            _ => EntryKind::File,
        };
        Self { path: path.into(), kind }
    }
}

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    for variable in HOOK_VARIABLES {
        command.env_remove(variable);
    }
    command.env("LC_ALL", "C").env("GIT_OPTIONAL_LOCKS", "0").args(["-c", "core.fsmonitor=false", "-C"]).arg(folder);
    command
}

pub(super) fn run(command: &mut Command, input: &str) -> Result<String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("cannot run git")?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // If git stops reading, it says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    })?;
    let message = String::from_utf8_lossy(&output.stderr);
    // When a filter fails that is not marked as required, git says so, writes the raw file and exits with 0.
    let has_failed = !output.status.success() || message.lines().any(|line| line.starts_with("error: external filter"));
    ensure!(!has_failed, "git says: {}", message.trim_end());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn line(answer: &str) -> &str {
    answer.strip_suffix('\n').unwrap_or(answer)
}
