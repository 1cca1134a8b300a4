//! From a repository to the manifests that are applied, on both sides of a change. The user's own tools render.

mod appliers;
pub(crate) mod args;
mod consumed;
mod deliveries;
mod exclude;
mod follow;
mod gaps;
mod helm;
mod kustomize;
mod part;
mod past;
mod program;
mod render;
mod side;
pub(crate) mod survey;
mod trace;
mod tree;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use capi_check::report::{NotRendered, Report};
use capi_check::{Delivery, Manifests, Object};

use crate::files::folder::{CHART, is_kustomization, kustomization_in};
pub(crate) use exclude::{Exclusions, Glob};
pub(crate) use helm::Chart;
use part::Part;
use render::Rendered;
use side::{Side, render_all};
use trace::Traces;
use tree::{Authored, Tree};
pub(crate) use variables::Variables;

/// Where some manifests come from. Paths start at the working folder.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// A file, stdin, or a folder, which is built if it has a kustomization at its top.
    Path(PathBuf),
    Kustomize(PathBuf),
    Chart(Chart),
    /// A path as for [`Self::Path`], and all that its Flux Kustomizations and HelmReleases apply from the same repository.
    Flux(PathBuf),
    /// A path as for [`Self::Path`], and all that its Argo CD Applications apply from the same repository.
    ArgoCd(PathBuf),
    /// A shell command that prints manifests.
    Command(String),
}

/// How all the manifests of a management cluster are made.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub sources: Vec<Source>,
    pub variables: Variables,
    pub exclusions: Exclusions,
    /// For each run of a renderer.
    pub time_limit: Duration,
}

/// What the manifests are compared with.
pub(crate) enum Past<'a> {
    Nothing,
    Paths(&'a [PathBuf]),
    /// The same recipe at a git revision.
    Commit(&'a str),
}

pub(crate) struct Sides {
    pub files: Manifests,
    pub base: Option<Manifests>,
    /// The values of variables that must be withheld.
    pub secrets: Vec<String>,
    /// Which tool applies which objects, where the sources show it.
    pub deliveries: Vec<Delivery>,
    pub making: Making,
    /// The files that went into either side.
    pub read: Vec<PathBuf>,
}

/// What a report should say of how its manifests were made.
#[derive(Default)]
pub(crate) struct Making {
    gaps: Vec<NotRendered>,
    /// The base's revision, if it has commits that the work tree lacks.
    behind: Option<String>,
    traces: Traces,
}

impl Source {
    /// The file or folder that it is, unless it is a chart or a command.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) | Self::Kustomize(path) | Self::Flux(path) | Self::ArgoCd(path) => Some(path),
            Self::Chart(_) | Self::Command(_) => None,
        }
    }
}

impl Making {
    pub fn gaps(&self) -> &[NotRendered] {
        &self.gaps
    }

    pub fn add_to(self, report: &mut Report) {
        report.add_not_rendered(self.gaps);
        if let Some(revision) = &self.behind {
            report.add_branch_behind(revision);
        }
        self.traces.apply(report);
    }
}

impl Recipe {
    /// Renders both sides, side by side.
    pub fn read(&self, past: Past) -> Result<Sides> {
        let sides = match past {
            Past::Nothing => Sides::of(self.side(Tree::Given)?, None),
            Past::Paths(paths) => self.against_paths(paths)?,
            Past::Commit(revision) => self.against_commit(revision)?,
        };
        if let Some(NotRendered { message, help, .. }) = sides.making.gaps.first() {
            ensure!(!sides.files.objects().is_empty(), "the files hold no Kubernetes object\n{message}: {help}.");
        }
        Ok(sides)
    }

    fn side<'a>(&'a self, tree: Tree<'a>) -> Result<Side<'a>> {
        Side::new(self, tree, render_all(self, tree)?)
    }
}

/// The files that go into a folder when it is applied.
fn inputs_of(folder: &Path, tree: Tree) -> Vec<Authored> {
    if kustomization_in(folder).is_some() {
        kustomize::inputs(folder, tree)
    } else if folder.join(CHART).exists() {
        helm::inputs(folder, tree)
    } else {
        // Flux builds the kustomizations that it finds further down, whose bases may lie anywhere.
        let files = tree.all_authored(folder);
        let inner = files.iter().filter(|file| is_kustomization(&file.place)).filter_map(|file| file.place.parent());
        let beyond: Vec<_> = inner.flat_map(|inner| kustomize::inputs(inner, tree)).collect();
        files.into_iter().chain(beyond).collect()
    }
}

fn identity(object: &Object) -> [String; 4] {
    let group = object.api_version().rsplit_once('/').map_or("", |(group, _)| group);
    [group, object.kind(), object.namespace(), object.name()].map(String::from)
}

impl Sides {
    fn of(new: Side, base: Option<Side>) -> Self {
        let gaps = gaps::find(&new, base.as_ref());
        let secrets: BTreeSet<_> = base.iter().chain([&new]).flat_map(Side::secrets).cloned().collect();
        let files = new.manifests(|_, _| true);
        // Of a commit only files that are gone are named: the search of the work tree names the others.
        let old_files = base
            .as_ref()
            .map(|base| base.manifests(|path, below| !base.tree.is_one_of_two() || !path.join(below).exists()));
        let read = base.iter().chain([&new]).flat_map(consumed::files).collect();
        let deliveries = deliveries::of(&new, base.as_ref());
        let traces = Traces { new: traced(new.sources), base: base.map(|base| traced(base.sources)) };
        Self {
            files,
            base: old_files,
            secrets: Vec::from_iter(secrets),
            read,
            deliveries,
            making: Making { gaps, behind: None, traces },
        }
    }
}

fn traced(sources: Vec<Rendered>) -> Vec<(usize, Part)> {
    let parts = sources.into_iter().enumerate().flat_map(|(at, it)| it.parts.into_iter().map(move |part| (at, part)));
    parts.filter(|(_, part)| Traces::is_traced(part)).collect()
}
