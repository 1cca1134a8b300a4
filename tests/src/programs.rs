//! Finding and running kubectl, the plugin and the server.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// Names the folder that holds the programs of `scripts/pins`, in place of `.tools/bin`.
const TOOLS_VARIABLE: &str = "CAPI_CHECK_TOOLS";

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests crate is inside the repository")
}

/// The path of a program that `scripts/test` installs, such as `etcd` or `helm3`.
pub fn tool(name: &str) -> PathBuf {
    let folder = env::var_os(TOOLS_VARIABLE).map_or_else(|| repository().join(".tools/bin"), PathBuf::from);
    let path = folder.join(name);
    assert!(
        path.exists(),
        "{} is missing. Run scripts/test, which installs it, or set {TOOLS_VARIABLE} to a folder that holds it.",
        path.display()
    );
    path
}

/// The plugin, run directly from the repository's root. It finds no kubeconfig unless it is given one.
pub fn plugin() -> Command {
    isolated(&built("kubectl-capi_check"))
}

/// Real kubectl, with the plugin on its PATH. It finds no kubeconfig unless it is given one.
pub fn kubectl() -> Command {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([build_folder()].into_iter().chain(env::split_paths(&inherited)));
    let mut command = isolated(&tool("kubectl"));
    command.env("PATH", path.expect("the build folder can be on a PATH"));
    command
}

/// The path of the REST server.
pub fn server_binary() -> PathBuf {
    built("capi-check-server")
}

/// Keeps a test away from any real cluster of the person who runs it.
fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(repository()).env("HOME", build_folder().join("test-home"));
    for variable in ["KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "HTTPS_PROXY", "https_proxy"] {
        command.env_remove(variable);
    }
    command
}

fn built(name: &str) -> PathBuf {
    let path = build_folder().join(name);
    assert!(path.exists(), "{} is missing: run `cargo build --workspace` first, or scripts/test", path.display());
    path
}

fn build_folder() -> PathBuf {
    let program = env::current_exe().expect("this program has a path");
    // Cargo keeps test binaries below the programs, and a benchmark is among them.
    let is_build_folder = |folder: &&Path| folder.join("deps").is_dir() || folder.join("kubectl-capi_check").exists();
    program.ancestors().skip(1).find(is_build_folder).expect("this program is in Cargo's target folder").into()
}

/// Runs a command to its end.
pub trait Run {
    /// With this text on stdin.
    fn run_with(&mut self, stdin: &str) -> Outcome;

    /// With nothing on stdin.
    fn run(&mut self) -> Outcome {
        self.run_with("")
    }
}

impl Run for Command {
    fn run_with(&mut self, stdin: &str) -> Outcome {
        self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn().expect("the program starts");
        let mut input = child.stdin.take().expect("stdin is piped");
        let output = std::thread::scope(|scope| {
            // A program may end without reading its input.
            scope.spawn(move || _ = input.write_all(stdin.as_bytes()));
            child.wait_with_output().expect("the program ends")
        });
        Outcome {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

/// How a program ended and what it printed.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The exit status, unless a signal ended it.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Outcome {
    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// The standard output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self:?}"))
    }
}
