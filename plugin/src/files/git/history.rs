//! Single questions about the repository around a folder, which need no checkout.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::repository::{self, Repository};

/// The usual names of a default branch, for a clone that was not told its remote's.
const DEFAULT_BRANCHES: [&str; 2] = ["main", "master"];

pub(crate) struct History(Repository);

impl History {
    /// `None` outside any repository. Inside one, a git that cannot answer is an error.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        let nearest = folder.ancestors().find(|folder| folder.join(".git").exists());
        nearest.map(|top| Repository::around(top).map(Self)).transpose()
    }

    pub fn top(&self) -> &Path {
        &self.0.top
    }

    /// The id of a commit. `REF...` is the one where `REF` and `HEAD` part.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        self.0.resolve(revision)
    }

    /// The full name of the branch that changes are merged into. No file of the work tree has a say in it.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let refs = self.0.ask(&["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"])?;
        let refs: Vec<_> = refs.lines().collect();
        let usual = |prefix: &str| {
            DEFAULT_BRANCHES.iter().map(|name| format!("{prefix}/{name}")).find(|name| refs.contains(&&**name))
        };
        let remotes = self.0.ask(&["remote"])?;
        // Beside a remote, a local branch may be a fork's that was checked out under its own name.
        let remote = match remotes.lines().collect::<Vec<_>>()[..] {
            [] if refs.len() <= 1 => return Ok(self.0.ask(&["symbolic-ref", "HEAD"]).ok()),
            [] => return Ok(usual("refs/heads")),
            [only] => format!("refs/remotes/{only}"),
            _ => "refs/remotes/origin".into(),
        };
        let named = self.0.ask(&["symbolic-ref", &format!("{remote}/HEAD")]).ok();
        Ok(named.filter(|name| refs.contains(&&**name)).or_else(|| usual(&remote)))
    }

    /// False before the first commit.
    pub fn has_commits(&self) -> Result<bool> {
        Ok(!self.0.ask(&["rev-list", "-n1", "--all"])?.is_empty())
    }

    /// The text that a commit has at an absolute path. `None` only if it has nothing there.
    pub fn text_at(&self, commit: &str, place: &Path) -> Result<Option<String>> {
        let Ok(inside) = place.strip_prefix(self.top()) else { return Ok(None) };
        let entry = self.0.ask(&["--literal-pathspecs", "ls-tree", commit, "--", &inside.to_string_lossy()])?;
        match entry.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "blob", id, ..] => self.0.ask(&["cat-file", "blob", id]).map(Some),
            _ => Ok(None),
        }
    }

    /// The absolute paths at which the work tree differs from a commit, with the files that are not yet added.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<PathBuf>> {
        // Counting lines makes git look into a file that was only touched.
        let counts = self.0.ask(&["diff-index", "-z", "--numstat", "--no-renames", commit, "--"])?;
        let edited = counts.split_terminator('\0').filter(|it| !it.starts_with("0\t0\t"));
        let new = self.0.ask(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let names = edited.filter_map(|record| record.splitn(3, '\t').nth(2)).chain(new.split_terminator('\0'));
        Ok(names.map(|name| self.top().join(name)).collect())
    }
}

/// The files below the working folder that git has or would add, from there on.
pub(crate) fn files_here() -> Result<Vec<PathBuf>> {
    let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let names = repository::run(repository::git(Path::new(".")).args(listing), "")?;
    Ok(names.split_terminator('\0').map(PathBuf::from).collect())
}

/// `origin/main` for `refs/remotes/origin/main`.
pub(crate) fn short_name(branch: &str) -> &str {
    ["refs/remotes/", "refs/heads/"].iter().find_map(|prefix| branch.strip_prefix(prefix)).unwrap_or(branch)
}
