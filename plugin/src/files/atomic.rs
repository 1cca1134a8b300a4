//! Writing a file whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::outputs::{Place, is_descriptor, resolved};
use crate::interrupt;

/// Replaces `path` with `bytes`. After a full disk or Ctrl-C it holds either all of them or what it held before.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = if is_stream(path) { append(path, bytes) } else { replace(path, bytes) };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Whether [`write`] would replace a file that is not empty.
pub(crate) fn would_lose_content(path: &Path) -> bool {
    !is_stream(path) && fs::metadata(path).is_ok_and(|found| found.len() > 0)
}

/// Keeps other runs from taking their turn at `path` until the result is dropped, where the system can lock a folder.
/// A lock on the file itself would not outlast its replacement.
pub(crate) fn take_turn(path: &Path) -> Option<fs::File> {
    let folder = fs::File::open(resolved(path).ok()?.parent()?).ok()?;
    folder.lock().ok().map(|()| folder)
}

/// A device, a pipe, or a file that the shell holds open, must not be replaced.
fn is_stream(path: &Path) -> bool {
    is_descriptor(path) || fs::metadata(path).is_ok_and(|found| !found.is_file())
}

fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opened anew, the file would have a position of its own, and what is printed next would overwrite this.
    let place = Place::of(path);
    if place.is_some() && place == Place::behind(io::stdout()) {
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    } else if place.is_some() && place == Place::behind(io::stderr()) {
        io::stderr().write_all(bytes)
    } else {
        fs::File::options().append(true).open(path)?.write_all(bytes)
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Ctrl-C waits until the temporary file is renamed or removed.
    let _writing = interrupt::defer();

    // A link stays a link, to the new content.
    let path = resolved(path)?;
    let create = |name: &Path| fs::File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
