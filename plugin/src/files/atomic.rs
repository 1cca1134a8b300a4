//! Writing a file whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use super::outputs::{Place, is_descriptor, resolved};
use crate::interrupt;

/// Replaces `path` with `bytes`. After a full disk or Ctrl-C it holds either all of them or what it held before.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// Writes what a file is to hold.
pub(crate) trait Content: FnOnce(&mut dyn Write) -> io::Result<()> {}

impl<F: FnOnce(&mut dyn Write) -> io::Result<()>> Content for F {}

/// As [`write`], for content that is written as it is made.
pub(crate) fn write_with(path: &Path, content: impl Content) -> Result<()> {
    let written = if is_stream(path) { append(path, content) } else { replace(path, content) };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// New content for a file that was read.
pub(crate) struct Edit<'a> {
    pub path: &'a Path,
    pub old: &'a [u8],
    pub new: &'a [u8],
}

/// Replaces all the files or none. Nothing is renamed until every new content, and a copy of every old, is on the disk.
pub(crate) fn edit_all(edits: &[Edit]) -> Result<()> {
    let _writing = interrupt::defer();
    let prepare = |edit: &Edit| {
        let path = resolved(edit.path)?;
        ensure!(!fs::metadata(&path)?.permissions().readonly(), "it is read-only");
        let staged = (stage(&path, |out| out.write_all(edit.new))?, stage(&path, |out| out.write_all(edit.old))?);
        ensure!(fs::read(&path)? == edit.old, "it has changed since it was read");
        Ok((path, staged))
    };
    let failure = |path: &Path| format!("cannot write {}, so no file was changed", path.display());
    let prepared = edits.iter().map(|edit| prepare(edit).with_context(|| failure(edit.path)));
    let mut done: Vec<(_, TempPath)> = Vec::new();
    for (path, (new, old)) in prepared.collect::<Result<Vec<_>>>()? {
        if let Err(refusal) = new.persist(&path) {
            done.into_iter().try_for_each(|(path, old)| old.persist(path)).context("cannot restore a file")?;
            return Err(refusal.error).with_context(|| failure(&path));
        }
        done.push((path, old));
    }
    Ok(())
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

fn append(path: &Path, content: impl Content) -> io::Result<()> {
    // Opened anew, the file would have a position of its own, and what is printed next would overwrite this.
    let place = Place::of(path);
    if place.is_some() && place == Place::behind(io::stdout()) {
        content(&mut io::stdout()).and_then(|()| io::stdout().flush())
    } else if place.is_some() && place == Place::behind(io::stderr()) {
        content(&mut io::stderr())
    } else {
        content(&mut fs::File::options().append(true).open(path)?)
    }
}

fn replace(path: &Path, content: impl Content) -> io::Result<()> {
    // Ctrl-C waits until the temporary file is renamed or removed.
    let _writing = interrupt::defer();

    // A link stays a link, to the new content.
    let path = resolved(path)?;
    Ok(stage(&path, content)?.persist(&path)?)
}

/// A temporary file beside `path`, with its permissions.
fn stage(path: &Path, content: impl Content) -> io::Result<TempPath> {
    let create = |name: &Path| fs::File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    content(file.as_file_mut())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}
