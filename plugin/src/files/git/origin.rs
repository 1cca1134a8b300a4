//! Whether a URL and a revision in a manifest mean the branch that is checked out here.

use std::collections::HashSet;
use std::path::Path;

use regex::regex;

use super::repository::{git, run};
use crate::files::real_path;

/// The remotes and tags of a work tree.
#[derive(Default)]
pub(crate) struct Origin {
    names: HashSet<String>,
    tags: HashSet<String>,
}

impl Origin {
    /// Outside a repository, nothing is known.
    pub fn around(path: &Path) -> Self {
        let path = real_path(path);
        let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) else { return Self::default() };
        let ask = |arguments: &[&str]| run(git(folder).args(arguments), "").unwrap_or_default();
        let remotes = ask(&["remote", "--verbose"]);
        Self {
            names: remotes.lines().filter_map(|line| name_in(line.split_whitespace().nth(1)?)).collect(),
            tags: ask(&["tag", "--list"]).lines().map(String::from).collect(),
        }
    }

    /// With no remote to go by, any URL may be ours.
    pub fn may_be(&self, url: &str) -> bool {
        self.names.is_empty() || name_in(url).is_some_and(|name| self.names.contains(&name))
    }

    /// Whether it is a branch of this repository, rather than a tag, a range of versions or a commit.
    pub fn tracks(&self, url: &str, revision: &str) -> bool {
        // A shallow clone has no tags.
        let is_pin = regex!(r"^([0-9a-f]{7,64}$|refs/tags/|v?\d+\.[\dx*]|[*<>=~^])").is_match(revision);
        self.may_be(url) && !is_pin && !self.tags.contains(revision)
    }
}

/// The last two names of its path. Hosts differ between SSH, HTTPS and mirrors.
fn name_in(url: &str) -> Option<String> {
    let (_, path) = url.split_once(':')?;
    let names = path.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    Some(names.take(2).collect::<Vec<_>>().join("/").to_lowercase())
}
