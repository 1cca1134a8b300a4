//! Tab completion, for shells and for kubectl.

use anyhow::Result;
use clap::{Arg, Command, CommandFactory, ValueHint};
use clap_complete::Shell;

use crate::args::Cli;
use crate::{Status, output};

/// Cobra's directives, which end an answer to kubectl.
const COMPLETE_FILES: &str = ":0";
const NO_FILES: &str = ":4";

/// The script that completes `kubectl-capi-check` when it is run without kubectl.
pub(crate) fn script(shell: Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "kubectl-capi-check", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(Status::Passed)
}

/// kubectl's protocol: the words typed so far come in, and a candidate a line goes out.
pub(crate) fn for_kubectl(words: &[String]) -> String {
    let (partial, before) = words.split_last().map_or(("", words), |(last, before)| (last, before));
    let mut root = Cli::command();
    root.build();
    let command = before.iter().fold(&root, |command, word| command.find_subcommand(word).unwrap_or(command));

    let (candidates, directive) = if let Some(flag) = before.last().and_then(|word| flag_with_value(command, word)) {
        values(flag, partial)
    } else if let Some((word, value)) = partial.split_once('=')
        && let Some(flag) = flag_with_value(command, word)
    {
        values(flag, value)
    } else if partial.starts_with('-') {
        let flags = command.get_arguments().filter(|arg| !arg.is_hide_set());
        let flags = flags.filter_map(|arg| Some(described(&format!("--{}", arg.get_long()?), arg.get_help())));
        (flags.filter(|flag| flag.starts_with(partial)).collect(), NO_FILES)
    } else if let Some(positional) = command.get_positionals().next() {
        values(positional, partial)
    } else {
        let commands =
            command.get_subcommands().filter(|sub| !sub.is_hide_set() && sub.get_name().starts_with(partial));
        (commands.map(|sub| described(sub.get_name(), sub.get_about())).collect(), NO_FILES)
    };
    candidates.iter().map(String::as_str).chain([directive]).flat_map(|line| [line, "\n"]).collect()
}

fn flag_with_value<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let is_named = |arg: &&Arg| {
        arg.get_long().is_some_and(|long| word == format!("--{long}"))
            || arg.get_short().is_some_and(|short| word == format!("-{short}"))
    };
    command.get_arguments().find(is_named).filter(|arg| arg.get_action().takes_values())
}

fn values(arg: &Arg, partial: &str) -> (Vec<String>, &'static str) {
    // In a list such as `warning,unk`, only the last item is being typed.
    let done = &partial[..partial.rfind(',').map_or(0, |comma| comma + 1)];
    let names = arg.get_possible_values().into_iter().map(|value| format!("{done}{}", value.get_name()));
    let directive = if arg.get_value_hint() == ValueHint::AnyPath { COMPLETE_FILES } else { NO_FILES };
    (names.filter(|name| name.starts_with(partial)).collect(), directive)
}

fn described(name: &str, help: Option<&clap::builder::StyledStr>) -> String {
    help.map_or_else(|| name.into(), |help| format!("{name}\t{help}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn kubectl_gets_candidates_and_a_directive() {
        let cases = [
            ("a command", "pl", "plan :4"),
            ("a flag", "plan --base", "--base --base-ref :4"),
            ("a flag's values", "plan -f x -o j", "json junit :4"),
            ("a value after =", "plan --output=y", "yaml :4"),
            ("a list", "plan --fail-on held,control-pl", "held,control-plane"),
            ("files", "plan -f ", ":0"),
            ("a code", "explain unreadable-d", "unreadable-document :4"),
            ("free text", "rollout -n ", ":4"),
        ];
        for (label, typed, expected) in cases {
            let answer = super::for_kubectl(&typed.split(' ').map(String::from).collect::<Vec<_>>());
            let names: Vec<_> = answer.lines().filter_map(|line| line.split('\t').next()).collect();
            assert!(names.join(" ").starts_with(expected), "{label}: {names:?}");
        }
    }
}
