//! Running a renderer within limits.

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::files::git::HOOK_VARIABLES;
use crate::interrupt;

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const MAX_MESSAGE_BYTES: u64 = 8 << 10;

pub(super) fn is_installed(name: &str) -> bool {
    let (path, file) = (env::var_os("PATH").unwrap_or_default(), format!("{name}{}", env::consts::EXE_SUFFIX));
    env::split_paths(&path).any(|folder| folder.join(&file).is_file())
}

/// A command of the shell. Where that is bash, it fails if any part of a pipeline does.
pub(super) fn shell(script: &str) -> Command {
    let (program, flags): (_, &[_]) = match () {
        () if cfg!(windows) => ("cmd", &["/C"]),
        () if is_installed("bash") => ("bash", &["-o", "pipefail", "-c"]),
        () => ("sh", &["-c"]),
    };
    let mut command = Command::new(program);
    command.args(flags).arg(script);
    command
}

/// What the command prints, or else its own message. Past a limit, it is stopped with all that it started.
pub(super) fn output(command: &mut Command, time_limit: Duration) -> Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    for variable in HOOK_VARIABLES {
        command.env_remove(variable);
    }
    // Nobody can answer a prompt.
    command.env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);

    let mut leftovers = interrupt::defer();
    let mut child = match command.spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => bail!("{program} is not on the PATH: install it"),
        spawned => spawned.with_context(|| format!("cannot run {program}"))?,
    };
    leftovers.process_groups.push(child.id());
    drop(leftovers);

    let outcome = finish(&mut child, time_limit);
    let mut leftovers = interrupt::defer();
    leftovers.process_groups.retain(|leader| *leader != child.id());
    if outcome.is_err() {
        interrupt::kill_group(child.id());
        let _ = child.wait();
    }
    outcome
}

fn finish(child: &mut Child, time_limit: Duration) -> Result<Vec<u8>> {
    let started = Instant::now();
    let time_left = || time_limit.saturating_sub(started.elapsed());
    let too_slow = || format!("it was stopped after {time_limit:?}: allow more with --render-timeout");
    let stdout = collect(child.stdout.take().context("it has no stdout")?, MAX_OUTPUT_BYTES + 1);
    let stderr = collect(child.stderr.take().context("it has no stderr")?, MAX_MESSAGE_BYTES);

    let bytes = stdout.recv_timeout(time_left()).ok().with_context(too_slow)??;
    ensure!(bytes.len() as u64 <= MAX_OUTPUT_BYTES, "it prints more than the limit of {} MiB", MAX_OUTPUT_BYTES >> 20);
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if time_left().is_zero() => bail!(too_slow()),
            None => thread::sleep(Duration::from_millis(1)),
        }
    };
    if status.success() {
        return Ok(bytes);
    }
    // A process that it left behind may hold the pipe open.
    let message = stderr.recv_timeout(time_left()).ok().and_then(Result::ok).unwrap_or_default();
    let message = anstream::adapter::strip_str(&String::from_utf8_lossy(&message)).to_string();
    bail!("it failed ({status})\n{}", message.trim())
}

/// Sends the first bytes of a pipe, and then drains it so that its writer can go on.
fn collect(mut pipe: impl Read + Send + 'static, most: u64) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = sender.send(pipe.by_ref().take(most).read_to_end(&mut bytes).map(|_| bytes));
        let _ = io::copy(&mut pipe, &mut io::sink());
    });
    receiver
}
