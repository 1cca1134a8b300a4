//! Which file a path or a standard stream leads to.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A regular file, or the name of one that does not exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::files) enum Place {
    /// The same under all of the file's names. Only Unix tells.
    Inode {
        device: u64,
        number: u64,
    },
    Name(PathBuf),
}

impl Place {
    /// `None` for a device, a pipe or a folder, none of which a write replaces.
    pub fn of(path: &Path) -> Option<Self> {
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => None,
            found => found.ok().as_ref().and_then(inode).or_else(|| Some(Self::Name(resolved(path).ok()?))),
        }
    }

    /// The file that the shell has redirected a standard stream to or from.
    #[cfg(unix)]
    pub fn behind(stream: impl std::os::fd::AsFd) -> Option<Self> {
        let found = fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
        inode(&found).filter(|_| found.is_file())
    }

    #[cfg(not(unix))]
    pub fn behind<T>(_stream: T) -> Option<Self> {
        None
    }
}

/// The path without links or `..`. Its last part need not exist.
pub(in crate::files) fn resolved(path: &Path) -> io::Result<PathBuf> {
    let last = links_from(path).last().unwrap_or_default();
    last.canonicalize().or_else(|error| match last.parent().zip(last.file_name()) {
        Some((folder, name)) if !last.is_symlink() => Ok(folder.canonicalize()?.join(name)),
        _ => Err(error),
    })
}

/// Whether the path stands for a file that is open already, as `/dev/stdout` does.
pub(in crate::files) fn is_descriptor(path: &Path) -> bool {
    links_from(path).any(|step| ["/dev/fd", "/proc/self/fd"].iter().any(|folder| step.starts_with(folder)))
}

/// The path, and then what each link points to.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(std::path::absolute(path).ok(), target).take(MAX_LINKS)
}

#[cfg(unix)]
fn inode(file: &Metadata) -> Option<Place> {
    use std::os::unix::fs::MetadataExt;
    Some(Place::Inode { device: file.dev(), number: file.ino() })
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> Option<Place> {
    None
}
