//! What `capi-check.yaml` holds. A test holds `docs/capi-check.schema.json` against these types.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::marker::PhantomData;
use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};
use capi_check::Applier;
use capi_check::providers::ProviderRules;
use capi_check::report::{Code, Condition, Limit};
use regex::regex;
use serde::Deserialize;

use crate::sources::Glob;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Config {
    pub base_ref: Option<String>,
    /// Files that no management cluster applies.
    #[serde(default)]
    pub not_applied: Vec<Checked<Glob>>,
    pub targets: Vec<Target>,
    /// Rules for providers that capi-check has no table for.
    #[serde(default)]
    pub providers: Vec<ProviderRules>,
}

/// One management cluster.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Target {
    pub name: String,
    pub sources: Sources,
    /// The files that its commands read.
    pub covers: Vec<Checked<Glob>>,
    pub exclude: Vec<Checked<Glob>>,
    pub render_timeout: Option<String>,
    pub applier: Option<Checked<Applier>>,
    pub prune: Option<bool>,
    pub server_side: bool,
    pub field_manager: Option<String>,
    pub force_conflicts: bool,
    pub capi_version: Option<String>,
    pub crds: Vec<String>,
    pub state: Vec<String>,
    pub context: Option<String>,
    pub live: bool,
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    pub selector: Option<String>,
    pub fail_on: Vec<Checked<Condition>>,
    pub max_replace: Option<Checked<Limit>>,
    pub max_spare_hosts: Option<usize>,
    pub ignore: Vec<Checked<CodeName>>,
}

/// How a target's manifests are made.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Sources {
    pub files: Vec<String>,
    pub kustomize: Vec<String>,
    pub charts: Vec<Release>,
    pub flux: Vec<String>,
    pub argocd: Vec<String>,
    pub render: Vec<String>,
    pub vars: BTreeMap<String, String>,
    pub vars_from: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Release {
    pub chart: String,
    pub version: Option<String>,
    pub release_name: String,
    pub release_namespace: Option<String>,
    #[serde(default)]
    pub values: Vec<String>,
    #[serde(default)]
    pub set: Vec<String>,
}

/// Text that a flag will take for a `T`. It is tried while the file is read, so that a fault has its line.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String", bound = "T: FromStr, T::Err: Display")]
pub(crate) struct Checked<T> {
    pub text: String,
    parsed: PhantomData<T>,
}

#[derive(Clone)]
pub(crate) struct CodeName;

impl Config {
    /// `name` is what an error calls the file.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        let config: Self = serde_saphyr::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            let message = error.without_snippet().to_string();
            anyhow!("{name}:{line}: {}", regex!(r" at line \d+, column \d+").replace(&message, ""))
        })?;
        ensure!(!config.targets.is_empty(), "{name} lists no target");
        let mut seen = HashSet::new();
        for target in &config.targets {
            let is_new = seen.insert(&target.name);
            target.check(is_new).map_err(|error| anyhow!("{name}:{}: {error}", target.line_in(text)))?;
        }
        Ok(config)
    }
}

impl Target {
    fn check(&self, is_new: bool) -> Result<()> {
        let name = &self.name;
        ensure!(
            regex!(r"^[[:alnum:]][[:word:].-]*$").is_match(name),
            "a target needs a name of letters, digits, . _ -"
        );
        ensure!(is_new, "two targets are named {name}");
        ensure!(self.sources.count() > 0, "target {name} has no source");
        ensure!(self.state.is_empty() || !self.is_live(), "target {name} has both a state and a cluster: keep one");
        ensure!(self.crds.is_empty() || !self.has_state(), "target {name} has its CRDs from its state or cluster");
        Ok(())
    }

    fn line_in(&self, text: &str) -> usize {
        let names_it =
            |line: &str| regex!(r#"\bname: *["']?([^\s"',}]*)"#).captures(line).is_some_and(|it| it[1] == *self.name);
        text.lines().zip(1..).filter(|(line, _)| names_it(line)).last().map_or(1, |(_, number)| number)
    }

    pub(super) fn is_live(&self) -> bool {
        self.live || self.context.is_some()
    }

    /// Whether it is planned against what runs, and not against the base's manifests.
    pub(super) fn has_state(&self) -> bool {
        self.is_live() || !self.state.is_empty()
    }
}

impl Sources {
    /// The files and folders that are read or built.
    pub fn places(&self) -> impl Iterator<Item = &String> {
        [&self.files, &self.kustomize, &self.flux, &self.argocd].into_iter().flatten()
    }

    pub fn count(&self) -> usize {
        self.places().count() + self.charts.len() + self.render.len()
    }

    /// Whether any tool may be the one that applies some of them.
    pub fn hides_its_applier(&self) -> bool {
        !self.files.is_empty() || !self.kustomize.is_empty()
    }

    /// All that name a file or a folder.
    pub(super) fn paths(&self) -> impl Iterator<Item = &String> {
        let of_charts = self.charts.iter().flat_map(|release| release.values.iter().chain([&release.chart]));
        self.places().chain(&self.vars_from).chain(of_charts)
    }
}

impl<T: FromStr<Err: Display>> TryFrom<String> for Checked<T> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.parse::<T>() {
            Ok(_) => Ok(Self { text, parsed: PhantomData }),
            Err(error) => Err(format!("invalid value `{text}`: {error}")),
        }
    }
}

impl FromStr for CodeName {
    type Err = capi_check::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Code::named(name).map(|_| Self)
    }
}
