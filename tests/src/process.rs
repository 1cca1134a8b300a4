//! Background processes that cannot outlive the tests.

use std::fs::File;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Becomes the program, and leaves a watcher that kills its process group when our end of stdin closes. The kernel
/// closes that however the tests end, which covers statics that are never dropped and a test run that is killed.
const TETHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-"#;

/// Generous, since tests share their machine with builds.
const PATIENCE: Duration = Duration::from_secs(180);

/// A program that runs until this is dropped or the test process ends.
pub struct Process {
    child: Child,
    tether: Option<ChildStdin>,
    log: PathBuf,
}

impl Process {
    /// Starts the command's program with its arguments and added environment. Its output is appended to `log`.
    pub fn start(command: &Command, log: &Path) -> Self {
        let output = File::options().create(true).append(true).open(log).expect("the log opens");
        let mut child = Command::new("sh")
            .args(["-c", TETHER, "sh"])
            .arg(command.get_program())
            .args(command.get_args())
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(output.try_clone().expect("the log is shared"))
            .stderr(output)
            .spawn()
            .expect("sh starts");
        Self { tether: child.stdin.take(), child, log: log.into() }
    }

    /// The program's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the program ended, if it has.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("the process can be asked")
    }

    /// What the program has printed so far.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Kills the program and waits until it is gone.
    pub fn stop(&mut self) {
        self.tether = None;
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A loopback port on which nothing listens.
pub fn free_port() -> u16 {
    // Below the range that the kernel hands to outgoing connections, so none of those takes it before we do.
    let mut ports = std::iter::repeat_with(|| fastrand::u16(15_000..32_000)).take(1000);
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).expect("a loopback port is free")
}

/// Polls until `attempt` gives something.
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
