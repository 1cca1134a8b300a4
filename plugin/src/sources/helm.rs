//! Rendering a chart as an upgrade would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::program;
use super::tree::{Authored, Tree};
use crate::files::folder::CHART;

/// What has Helm print the objects that a release has after an upgrade.
pub(super) const AS_UPGRADE: [&str; 4] = ["template", "--is-upgrade", "--no-hooks", "--skip-tests"];

/// A release of a Helm chart.
#[derive(Clone, Debug)]
pub(crate) struct Chart {
    /// A path, or else whatever Helm takes for a chart.
    pub location: PathBuf,
    /// Of a chart from a repository.
    pub version: Option<String>,
    pub release: String,
    pub namespace: Option<String>,
    /// The last wins.
    pub values: Vec<PathBuf>,
    /// As for `helm --set`.
    pub set: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependency {
    repository: String,
}

impl Chart {
    pub(super) fn is_url(&self) -> bool {
        self.location.to_string_lossy().contains("://")
    }

    /// `place` is where the chart is, and `values` are the files that this side has.
    pub(super) fn render(&self, place: &Path, values: &[PathBuf], tree: Tree, limit: Duration) -> Result<Vec<u8>> {
        // Dependencies are seldom committed. Those of the work tree are the user's to fetch.
        let is_ours = matches!(tree, Tree::Commit(base) if base.top_of(place).is_some());
        if is_ours && lacks_dependencies(place) {
            program::output(Command::new("helm").args(["dependency", "build"]).arg(place), limit)?;
        }
        let mut helm = Command::new("helm");
        helm.args(AS_UPGRADE);
        helm.args(self.namespace.iter().flat_map(|namespace| ["--namespace", namespace]));
        helm.args(self.version.iter().flat_map(|version| ["--version", version]));
        helm.args(values.iter().flat_map(|file| [Path::new("--values"), file]));
        helm.args(self.set.iter().flat_map(|value| ["--set", value]));
        program::output(helm.args(["--", &self.release]).arg(place), limit)
    }
}

pub(super) fn lacks_dependencies(chart: &Path) -> bool {
    chart.join("charts").read_dir().into_iter().flatten().next().is_none() && !dependencies(chart).is_empty()
}

/// Whether a template refused to render, as opposed to Helm failing to run or to load the chart.
pub(super) fn lacks_a_value(error: &anyhow::Error) -> bool {
    ["execution error at", "nil pointer evaluating", "values don't meet"]
        .iter()
        .any(|it| error.to_string().contains(it))
}

/// The files of a chart, and of the charts beside it that it depends on.
pub(super) fn inputs(chart: &Path, tree: Tree) -> Vec<Authored> {
    let dependencies = dependencies(chart);
    let local = dependencies.iter().filter_map(|it| Some(chart.join(it.repository.strip_prefix("file://")?)));
    [chart.into()].into_iter().chain(local).flat_map(|folder: PathBuf| tree.all_authored(&folder)).collect()
}

fn dependencies(chart: &Path) -> Vec<Dependency> {
    let text = std::fs::read_to_string(chart.join(CHART)).unwrap_or_default();
    serde_saphyr::from_str::<Metadata>(&text).unwrap_or_default().dependencies
}
