//! The flags that say where the manifests come from. Doc comments here are the help text.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};

use super::exclude::Glob;
use super::{Chart, Recipe, Source, Variables};

/// The group of the flags that give manifests.
pub(crate) const MANIFESTS: &str = "manifests";

#[derive(Clone, Debug, Args)]
#[command(group = ArgGroup::new(MANIFESTS).multiple(true))]
pub(crate) struct SourceArgs {
    /// The manifests: a YAML or JSON file, a folder, or - for stdin. A folder with a kustomization.yaml is built. Repeats
    #[arg(short, long = "filename", value_name = "PATH", group = MANIFESTS, help_heading = "Input")]
    files: Vec<PathBuf>,
    /// Leave out the files that match, or vouch for a HelmRelease/NAME, Kustomization/NAME or Application/NAME. Repeats
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    exclude: Vec<Glob>,
    /// Build this folder with kustomize, or else with kubectl. Repeats
    #[arg(short, long, value_name = "DIR", group = MANIFESTS, help_heading = "Rendering")]
    kustomize: Vec<PathBuf>,
    /// Render this chart as `helm upgrade` would: a folder, an archive, REPO/NAME or a URL
    #[arg(long, value_name = "CHART", group = MANIFESTS, requires = "release_name", help_heading = "Rendering")]
    chart: Option<String>,
    /// The version of a chart from a repository
    #[arg(long, value_name = "VERSION", requires = "chart", help_heading = "Rendering")]
    chart_version: Option<String>,
    /// The name of the chart's release
    #[arg(long, value_name = "NAME", requires = "chart", help_heading = "Rendering")]
    release_name: Option<String>,
    /// The namespace of the chart's release [default: that of -n]
    #[arg(long, value_name = "NAME", requires = "chart", help_heading = "Rendering")]
    release_namespace: Option<String>,
    /// A values file for the chart. Repeats, and the last wins
    #[arg(long, value_name = "PATH", requires = "chart", help_heading = "Rendering")]
    values: Vec<PathBuf>,
    /// A value for the chart, as for `helm --set`, on both sides. Repeats
    #[arg(long, value_name = "KEY=VALUE", requires = "chart", help_heading = "Rendering")]
    set: Vec<String>,
    /// Follow the Flux Kustomizations and HelmReleases of this folder or file, and theirs. Repeats
    #[arg(long, value_name = "PATH", group = MANIFESTS, help_heading = "Rendering")]
    flux: Vec<PathBuf>,
    /// Follow the Argo CD Applications of this folder or file, and theirs. Repeats
    #[arg(long, value_name = "PATH", group = MANIFESTS, help_heading = "Rendering")]
    argocd: Vec<PathBuf>,
    /// A shell command that prints manifests. With --base-ref it also runs in a copy of that commit. Repeats
    #[arg(long, value_name = "COMMAND", group = MANIFESTS, help_heading = "Rendering")]
    render: Vec<String>,
    /// Put this value for ${NAME}, as clusterctl and Flux do, on both sides. Repeats
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value, help_heading = "Rendering")]
    var: Vec<(String, String)>,
    /// Read variables, on each side, from NAME=VALUE lines, a YAML map, a ConfigMap or a Secret. Repeats
    #[arg(long, value_name = "PATH", help_heading = "Rendering")]
    vars_from: Vec<PathBuf>,
    /// Stop a renderer that takes longer than this
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration, help_heading = "Rendering")]
    render_timeout: Duration,
    /// Those of a target, which may have several.
    #[arg(skip)]
    pub charts: Vec<Chart>,
}

impl SourceArgs {
    /// `namespace` is that of `-n`.
    pub fn recipe(self, namespace: Option<&str>) -> Recipe {
        let chart = self.chart.zip(self.release_name).map(|(location, release)| Chart {
            location: location.into(),
            version: self.chart_version,
            release,
            namespace: self.release_namespace.or(namespace.map(String::from)).filter(|name| !name.is_empty()),
            values: self.values,
            set: self.set,
        });
        let mut sources: Vec<_> = self.files.into_iter().map(Source::Path).collect();
        sources.extend(self.kustomize.into_iter().map(Source::Kustomize));
        let in_namespace = |chart: Chart| Chart { namespace: chart.namespace.or(namespace.map(String::from)), ..chart };
        sources.extend(chart.into_iter().chain(self.charts.into_iter().map(in_namespace)).map(Source::Chart));
        sources.extend(self.flux.into_iter().map(Source::Flux));
        sources.extend(self.argocd.into_iter().map(Source::ArgoCd));
        sources.extend(self.render.into_iter().map(Source::Command));
        Recipe {
            sources,
            variables: Variables { files: self.vars_from, given: self.var },
            exclusions: self.exclude.into(),
            time_limit: self.render_timeout,
        }
    }
}

pub(crate) fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let limit = text.parse().map(Duration::from_secs).ok().or_else(with_unit);
    limit.filter(|limit| !limit.is_zero()).ok_or("give whole seconds above zero, or a duration such as 30s or 2m")
}
