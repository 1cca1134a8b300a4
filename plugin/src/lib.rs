//! The kubectl plugin: arguments, files and output formats around the `capi-check` core. Knows no rule.

mod args;
mod ask;
mod check;
mod completion;
mod config;
mod connection;
mod explain;
mod files;
mod init;
mod interrupt;
mod leading_flags;
mod migrate;
mod names;
mod ocm;
mod output;
mod remote;
mod snapshot;
mod sources;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use args::{Cli, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status, which lets a pipeline tell a bad change from a check that did not happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Passed = 0,
    Failed = 1,
    CouldNotRun = 2,
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let command = Cli::command();
    let words = leading_flags::move_behind_subcommand(&command, std::env::args_os().collect());
    let status = run(command, &words).unwrap_or_else(|error| {
        output::print_error(&error);
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}

/// Answers kubectl's request to complete the words on this process's command line.
pub fn complete() {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // kubectl wants exit status 0 whatever happens.
    let _ = output::print(&completion::for_kubectl(&words));
}

fn run(parser: clap::Command, words: &[OsString]) -> anyhow::Result<Status> {
    let parsed = parser.try_get_matches_from(words);
    if let Some(status) = config::run(words, &parsed)? {
        return Ok(status);
    }
    let matches = &parsed.unwrap_or_else(|error| error.exit());
    let Cli { command } = Cli::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    files::outputs::check(&Cli::command(), matches)?;
    match command {
        Command::Plan(args) => check::plan(args)?.print(),
        Command::Rollout(args) => check::rollout(args)?.print(),
        Command::Validate(args) => check::validate(args)?.print(),
        Command::Render(args) => check::render(args)?.print(),
        Command::Migrate(args) => migrate::run(args),
        Command::Init(args) => init::run(&args),
        Command::Snapshot(args) => snapshot::run(&args),
        Command::Ocm(command) => ocm::run(command),
        Command::Explain(args) => explain::run(&args),
        Command::Completion { shell } => completion::script(shell),
    }
}
