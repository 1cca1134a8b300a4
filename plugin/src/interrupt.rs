//! Ctrl-C and SIGTERM, which must leave no half-written file, no running renderer and no copy of the repository behind.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
#[cfg(unix)]
const TERMINATED: i32 = 143;

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { process_groups: Vec::new(), folders: Vec::new() });

/// What an interruption cleans up.
pub(crate) struct Leftovers {
    pub process_groups: Vec<u32>,
    folders: Vec<PathBuf>,
}

/// Makes an interruption wait until the result is dropped.
pub(crate) fn defer() -> MutexGuard<'static, Leftovers> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without a handler, the signal still ends the process.
        _ = ctrlc::set_handler(|| clean_up_and_exit(INTERRUPTED));
        #[cfg(unix)]
        let _ = handle_termination();
    });
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// SIGTERM is how a pipeline cancels a job.
#[cfg(unix)]
fn handle_termination() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut termination = {
        let _inside = runtime.enter();
        signal(SignalKind::terminate())?
    };
    std::thread::spawn(move || {
        runtime.block_on(termination.recv());
        clean_up_and_exit(TERMINATED);
    });
    Ok(())
}

fn clean_up_and_exit(status: i32) {
    let leftovers = defer();
    leftovers.process_groups.iter().copied().for_each(kill_group);
    for folder in &leftovers.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    std::process::exit(status);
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
