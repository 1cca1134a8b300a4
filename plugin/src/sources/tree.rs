//! The files that one side of a plan is made from.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::git::Base;
use crate::files::{self, normalised};

/// Larger files are no patches, templates or values that a person edits.
const MAX_AUTHORED_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub(super) enum Tree<'a> {
    /// The files as they are, when no commit is compared with them.
    Given,
    /// The same, when they are the paths of `--base`.
    GivenAsBase,
    /// The files as they are, beside a commit that may have a source which they lack.
    Work,
    Commit(&'a Base),
}

/// A file that a renderer reads.
#[derive(Clone)]
pub(super) struct Authored {
    /// Absolute, with any links on the way.
    pub path: PathBuf,
    /// Without links.
    pub place: PathBuf,
    /// What findings call it.
    pub name: String,
    pub text: String,
}

impl Tree<'_> {
    /// Where a path of the command line is.
    pub fn locate(self, path: &Path) -> PathBuf {
        match self {
            Self::Commit(base) => base.locate(path),
            _ => path.into(),
        }
    }

    /// Whether a source is absent from this side, rather than misnamed.
    pub fn lacks(self, place: &Path) -> bool {
        self.is_one_of_two() && place.symlink_metadata().is_err()
    }

    pub fn is_one_of_two(self) -> bool {
        matches!(self, Self::Work | Self::Commit(_))
    }

    /// What findings call a file.
    pub fn name_of(self, place: &Path) -> String {
        match self {
            Self::Commit(base) => base.name_of(place).unwrap_or_else(|| files::name_of(place)),
            _ => files::name_of(place),
        }
    }

    /// What findings call a renderer's output.
    pub fn name_of_output(self, renderer: &str) -> String {
        match self {
            Self::Commit(base) => format!("{}:<{renderer}>", base.revision),
            Self::GivenAsBase => format!("base:<{renderer}>"),
            Self::Given | Self::Work => format!("<{renderer}>"),
        }
    }

    /// The top of the repository that a place is in.
    pub fn top_of(self, place: &Path) -> Option<PathBuf> {
        match self {
            Self::Commit(base) => base.top_of(place).map(PathBuf::from),
            _ => files::real_path(place).ancestors().find(|folder| folder.join(".git").exists()).map(PathBuf::from),
        }
    }

    /// Says that `action` failed on this side.
    pub fn failure(self, action: &str, error: &anyhow::Error) -> anyhow::Error {
        let cause = format!("{error:#}");
        match self {
            Self::Commit(base) => {
                let hint = "If the change repairs this, give --base-ref the last commit that renders.";
                anyhow::anyhow!("cannot {action} at {}: {}\n{hint}", base.revision, base.reword(&cause))
            }
            Self::GivenAsBase => anyhow::anyhow!("cannot {action} for the base: {cause}"),
            Self::Given | Self::Work => anyhow::anyhow!("cannot {action} in the work tree: {cause}"),
        }
    }

    /// `None` for what is no file. An archive's text is garbled, and still differs when the archive does.
    pub fn authored(self, place: &Path) -> Option<Authored> {
        let size = fs::metadata(place).ok().filter(fs::Metadata::is_file)?.len();
        let text = match size {
            ..=MAX_AUTHORED_BYTES => String::from_utf8_lossy(&fs::read(place).ok()?).into_owned(),
            _ => format!("{size} bytes"),
        };
        Some(Authored {
            path: normalised(&std::path::absolute(place).ok()?),
            place: files::real_path(place),
            name: self.nearby_name_of(place),
            text,
        })
    }

    /// What findings call a file that the command line did not lead to.
    pub fn nearby_name_of(self, place: &Path) -> String {
        self.name_of(&self.nearby(normalised(place)))
    }

    /// A path of the work tree from the working folder on, as the user would write it.
    fn nearby(self, path: PathBuf) -> PathBuf {
        if path.is_relative() || matches!(self, Self::Commit(_)) {
            return path;
        }
        let here = files::real_path(Path::new("."));
        let top = self.top_of(&here).unwrap_or_else(|| here.clone());
        let mut up = PathBuf::new();
        for folder in here.ancestors().take_while(|folder| folder.starts_with(&top)) {
            if let Ok(below) = path.strip_prefix(folder) {
                return up.join(below);
            }
            up.push("..");
        }
        path
    }

    /// The files at and below a place, but for hidden ones.
    pub fn all_authored(self, place: &Path) -> Vec<Authored> {
        let walk = walkdir::WalkDir::new(place).follow_links(true).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(|entry| entry.depth() == 0 || !files::folder::is_hidden(entry.file_name()));
        entries.flatten().filter_map(|entry| self.authored(entry.path())).collect()
    }
}
