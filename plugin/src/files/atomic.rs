//! Writing a file whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Held while a temporary file exists, so that Ctrl-C waits until it is renamed or removed.
static WRITING: Mutex<()> = Mutex::new(());

/// Replaces `path` with `bytes`. After a full disk or Ctrl-C it holds either all of them or what it held before.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    // A device or a pipe must not be replaced by a file.
    let is_special = fs::metadata(path).is_ok_and(|found| !found.is_file());
    let written = if is_special { fs::write(path, bytes) } else { replace(path, bytes) };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // This fails only when an earlier write has set it.
    let _ = ctrlc::set_handler(|| {
        let _finished = WRITING.lock();
        std::process::exit(INTERRUPTED);
    });
    let _writing = WRITING.lock();

    // A link stays a link, to the new content.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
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
