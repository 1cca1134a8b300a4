//! Ctrl-C, which must leave no half-written file, no running renderer and no copy of the repository behind.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { process_groups: Vec::new(), folders: Vec::new() });

/// What Ctrl-C cleans up.
pub(crate) struct Leftovers {
    pub process_groups: Vec<u32>,
    folders: Vec<PathBuf>,
}

/// Makes Ctrl-C wait until the result is dropped.
pub(crate) fn defer() -> MutexGuard<'static, Leftovers> {
    static HANDLER: Once = Once::new();
    // Without a handler, Ctrl-C still ends the process.
    HANDLER.call_once(|| _ = ctrlc::set_handler(clean_up_and_exit));
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn clean_up_and_exit() {
    let leftovers = defer();
    leftovers.process_groups.iter().copied().for_each(kill_group);
    for folder in &leftovers.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    std::process::exit(INTERRUPTED);
}

/// Ends a process that leads its group, and all that it started.
#[cfg(unix)]
pub(crate) fn kill_group(leader: u32) {
    use nix::sys::signal::{Signal, killpg};
    let _ = killpg(nix::unistd::Pid::from_raw(leader.cast_signed()), Signal::SIGKILL);
}

#[cfg(not(unix))]
pub(crate) fn kill_group(leader: u32) {
    let _ = std::process::Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
}

/// A folder that only this user can read, and that goes when this is dropped or the run is interrupted.
pub(crate) struct ScratchFolder {
    path: PathBuf,
    _owner: tempfile::TempDir,
}

impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut leftovers = defer();
        let owner = builder.prefix("capi-check-").tempdir()?;
        let path = crate::files::real_path(owner.path());
        leftovers.folders.push(path.clone());
        Ok(Self { path, _owner: owner })
    }

    /// Without links.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
