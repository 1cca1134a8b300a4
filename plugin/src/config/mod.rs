//! `capi-check.yaml`: the management clusters of a repository, and how each is checked.

mod coverage;
mod deciding;
mod file;
mod flag;
mod flags;
mod run;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::error::ErrorKind;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches};

use crate::Status;
use crate::args::Cli;
use crate::sources::args::MANIFESTS;
pub(crate) use file::{Release, Sources, Target};
use flag::Flag;
use flags::{Flags, SOURCES};

pub(crate) const FILE_NAME: &str = "capi-check.yaml";
/// The subcommands that take targets.
const COMMANDS: [&str; 3] = ["plan", "validate", "render"];

#[derive(Debug, Args)]
pub(crate) struct ConfigArgs {
    /// The file of targets [default: the nearest capi-check.yaml, when no flag gives manifests]
    #[arg(long, value_name = "PATH", group = MANIFESTS, help_heading = "Targets")]
    config: Option<PathBuf>,
    /// Check only this target. Repeats
    #[arg(long, value_name = "NAME", group = MANIFESTS, help_heading = "Targets")]
    target: Vec<String>,
    /// The commit whose copy of the file decides [default: that of --base-ref, or the default branch]
    #[arg(long, value_name = "GIT_REF", help_heading = "Targets")]
    config_ref: Option<String>,
    /// Go by the work tree's copy of the file, and run its commands. Not for changes that you have not read
    #[arg(long, conflicts_with = "config_ref", help_heading = "Targets")]
    trust_config: bool,
}

/// Runs a command line that leaves its manifests to the file. `None` for any other, which `parsed` then speaks for.
pub(crate) fn run(words: &[OsString], parsed: &Result<ArgMatches, clap::Error>) -> Result<Option<Status>> {
    // What is required may come from the file, so each target's command line is put to the parser in full.
    let matches = match parsed {
        Ok(matches) => matches.clone(),
        Err(error) if error.kind() == ErrorKind::MissingRequiredArgument => {
            Cli::command().ignore_errors(true).try_get_matches_from(words)?
        }
        Err(_) => return Ok(None),
    };
    let root = Cli::command();
    let Some((name, matches)) = matches.subcommand().filter(|(name, _)| COMMANDS.contains(name)) else {
        return Ok(None);
    };
    let Some(command) = root.find_subcommand(name) else { return Ok(None) };
    let (args, given) = (ConfigArgs::from_arg_matches(matches)?, Flags::given(command, matches, None));
    let is_asked_for = args.config.is_some() || !args.target.is_empty();
    if !is_asked_for && (given.any_of(&SOURCES).is_some() || given.has(Flag::Delete)) {
        return Ok(None);
    }
    match deciding::settings(&args, given.value(Flag::BaseRef).or(given.value(Flag::PreviousRef)))? {
        Some(settings) => run::targets(&settings, &args.target, command, matches).map(Some),
        None if args.config.is_some() => bail!("there is no {}", args.config.unwrap_or_default().display()),
        None => bail!(
            "there is no {FILE_NAME} here or above, and no manifests are given\n\
             Write one with kubectl capi-check init, or give --filename, --kustomize, --chart, --flux, --argocd or --render."
        ),
    }
}
