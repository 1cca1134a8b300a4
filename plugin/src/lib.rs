//! The kubectl plugin: arguments, files and output formats around the `capi-check` core. Knows no rule.

mod args;
mod check;
mod files;
mod output;

use std::process::ExitCode;

use clap::Parser;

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
    let status = run(Cli::parse().command).unwrap_or_else(|error| {
        output::print_error(&error);
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}

fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::Plan(args) => check::plan(args),
        Command::Rollout(args) => check::rollout(args),
        Command::Validate(args) => check::validate(args),
        Command::Render(args) => check::render(args),
    }
}
