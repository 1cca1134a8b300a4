//! A target as a command line. The one parser then gives each key the value, and the checks, of its flag.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::file::{Checked, Release, Sources, Target};
use super::flag::Flag;
use crate::files::STDIN;
use crate::output::Saved;
use crate::sources::args::SourceArgs;
use crate::sources::{Chart, Recipe};

/// Any of these on the command line stands for all of a target's sources.
pub(super) const SOURCES: [Flag; 6] =
    [Flag::Filename, Flag::Kustomize, Flag::Chart, Flag::Flux, Flag::Argocd, Flag::Render];
/// These add to a target's. Any other flag replaces its key.
const ADDED: [Flag; 3] = [Flag::Exclude, Flag::Var, Flag::VarsFrom];

/// Flags by their long names, in order.
#[derive(Clone, Default)]
pub(super) struct Flags(Vec<(String, Option<OsString>)>);

impl Flags {
    /// Those that the user gave. With `origin`, paths start there wherever they are used.
    pub fn given(command: &Command, matches: &ArgMatches, origin: Option<&Path>) -> Self {
        let mut flags = Self::default();
        for argument in command.get_arguments() {
            let id = argument.get_id().as_str();
            let is_given = || matches.value_source(id) == Some(ValueSource::CommandLine);
            let Some(name) = argument.get_long().filter(|_| is_given()) else { continue };
            let values = matches.get_raw(id).into_iter().flatten();
            match origin {
                _ if !argument.get_action().takes_values() => flags.switch(name, true),
                Some(origin) if matches.try_get_many::<PathBuf>(id).is_ok() => {
                    flags.add(name, values.map(|path| if path == STDIN { path.into() } else { origin.join(path) }));
                }
                Some(origin) if matches.try_get_many::<Saved>(id).is_ok() => {
                    let pairs = values.filter_map(|value| value.to_str()?.split_once('='));
                    flags.add(name, pairs.map(|(format, path)| format!("{format}={}", origin.join(path).display())));
                }
                _ => flags.add(name, values),
            }
        }
        flags
    }

    pub fn add(&mut self, name: impl ToString, values: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.0.extend(values.into_iter().map(|value| (name.to_string(), Some(value.as_ref().into()))));
    }

    pub fn switch(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.0.push((name.into(), None));
        }
    }

    /// The first of `flags` that is here.
    pub fn any_of(&self, flags: &[Flag]) -> Option<Flag> {
        flags.iter().copied().find(|flag| self.has(*flag))
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.0.iter().any(|(name, _)| flag.is(name))
    }

    pub fn value(&self, flag: Flag) -> Option<&str> {
        self.0.iter().find(|(name, _)| flag.is(name))?.1.as_ref()?.to_str()
    }

    pub fn remove(&mut self, flags: &[Flag]) {
        self.0.retain(|(name, _)| !flags.iter().any(|flag| flag.is(name)));
    }

    pub fn only(&self, names: &[&str]) -> Self {
        Self(self.0.iter().filter(|(name, _)| names.contains(&name.as_str())).cloned().collect())
    }

    pub fn overridden_by(mut self, given: &Self) -> Self {
        if given.any_of(&SOURCES).is_some() {
            self.remove(&SOURCES);
        }
        let is_given = |name: &String| given.0.iter().any(|(other, _)| other == name);
        self.0.retain(|(name, _)| ADDED.iter().any(|flag| flag.is(name)) || !is_given(name));
        self.0.extend_from_slice(&given.0);
        self
    }

    /// Each is one word, so that no value is ever taken for a flag.
    pub fn words(&self) -> impl Iterator<Item = OsString> {
        self.0.iter().map(|(name, value)| {
            let mut word = OsString::from(format!("--{name}"));
            word.extend(value.iter().flat_map(|value| [OsStr::new("="), value.as_os_str()]));
            word
        })
    }
}

impl Target {
    /// The flags that make its manifests, but for its charts, of which a command line holds only one.
    fn source_flags(&self) -> Flags {
        let Sources { files, kustomize, charts: _, flux, argocd, render, vars, vars_from } = &self.sources;
        let mut flags = Flags::default();
        flags.add("filename", files);
        flags.add("kustomize", kustomize);
        flags.add("flux", flux);
        flags.add("argocd", argocd);
        flags.add("render", render);
        flags.add("var", vars.iter().map(|(name, value)| format!("{name}={value}")));
        flags.add("vars-from", vars_from);
        flags.add("exclude", texts(&self.exclude));
        flags.add("render-timeout", &self.render_timeout);
        flags
    }

    /// All its flags for `plan`, or else those that `validate` and `render` have a use for.
    pub(super) fn flags(&self, is_plan: bool) -> Flags {
        let mut flags = self.source_flags();
        flags.add("applier", texts(&self.applier));
        flags.switch("server-side", self.server_side);
        flags.add("field-manager", &self.field_manager);
        flags.switch("force-conflicts", self.force_conflicts);
        flags.add("capi-version", &self.capi_version);
        flags.add("state", self.state.iter().chain(&self.crds));
        flags.add("context", &self.context);
        flags.add("namespace", &self.namespace);
        flags.switch("all-namespaces", self.all_namespaces);
        flags.add("selector", &self.selector);
        flags.add("ignore", texts(&self.ignore));
        if is_plan {
            flags.add("prune", self.prune.map(|prune| prune.to_string()));
            flags.add("fail-on", texts(&self.fail_on));
            flags.add("max-replace", texts(&self.max_replace));
            flags.add("max-spare-hosts", self.max_spare_hosts.map(|limit| limit.to_string()));
        }
        flags
    }

    pub(super) fn charts(&self) -> Vec<Chart> {
        let chart = |Release { chart, version, release_name, release_namespace, values, set }| Chart {
            location: PathBuf::from(chart),
            version,
            release: release_name,
            namespace: release_namespace,
            values: values.into_iter().map(PathBuf::from).collect(),
            set,
        };
        self.sources.charts.iter().cloned().map(chart).collect()
    }

    /// How its manifests are made when no flag overrides anything.
    pub fn recipe(&self) -> Result<Recipe> {
        let command = SourceArgs::augment_args(Command::new("target").no_binary_name(true));
        let matches = command.try_get_matches_from(self.source_flags().words()).map_err(|error| refusal(&error))?;
        let mut sources = SourceArgs::from_arg_matches(&matches)?;
        sources.charts = self.charts();
        Ok(sources.recipe(self.namespace.as_deref()))
    }
}

fn texts<'a, T: 'a>(values: impl IntoIterator<Item = &'a Checked<T>>) -> impl Iterator<Item = &'a String> {
    values.into_iter().map(|value| &value.text)
}

/// The parser's complaint, without the usage of a command line that nobody typed.
pub(super) fn refusal(error: &clap::Error) -> anyhow::Error {
    let text = error.to_string();
    anyhow!("{}", text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
}
