//! kubectl takes its global flags on either side of a subcommand, and aliases and wrappers put them first.

use std::ffi::OsString;

use clap::{Args, Command};

use crate::connection::ConnectionArgs;

/// The command line with such flags moved behind the subcommand, where they are declared.
pub(crate) fn move_behind_subcommand(root: &Command, words: Vec<OsString>) -> Vec<OsString> {
    let connection = ConnectionArgs::augment_args(Command::new("connection"));
    let (mut command, mut rest) = (root, words.iter());
    let mut names = Vec::from_iter(rest.next());
    let mut flags = Vec::new();
    while command.has_subcommands() {
        let Some(word) = rest.next() else { return words.clone() };
        if let Some(subcommand) = command.find_subcommand(word) {
            command = subcommand;
            names.push(word);
        } else if let Some(values) = values_after(&connection, &word.to_string_lossy()) {
            flags.push(word);
            flags.extend(rest.by_ref().take(values));
        } else {
            // The parser explains what is wrong, or prints the help.
            names.push(word);
            return names.into_iter().chain(rest).cloned().collect();
        }
    }
    names.into_iter().chain(flags).chain(rest).cloned().collect()
}

/// How many of the next words belong to this flag, if it is a global one.
fn values_after(connection: &Command, word: &str) -> Option<usize> {
    let Some(flag) = word.strip_prefix("--") else {
        return word.strip_prefix("-n").map(|value| usize::from(value.is_empty()));
    };
    let (name, has_value) = flag.split_once('=').map_or((flag, false), |(name, _)| (name, true));
    let needs_value = name == "namespace" || {
        let known = connection.get_arguments().find(|arg| arg.get_long() == Some(name))?;
        !known.is_require_equals_set()
    };
    Some(usize::from(needs_value && !has_value))
}
