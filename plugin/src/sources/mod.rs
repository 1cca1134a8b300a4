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
mod program;
mod render;
mod side;
pub(crate) mod survey;
mod trace;
mod tree;
mod variables;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use capi_check::report::{NotRendered, Report};
use capi_check::{Delivery, Manifests, Object};

use crate::files::folder::{CHART, is_kustomization, is_manifest, kustomization_in};
use crate::files::git::{Base, Need, Want};
use crate::files::{self, STDIN};
pub(crate) use exclude::{Exclusions, Glob};
pub(crate) use helm::Chart;
use render::{Part, Rendered};
use side::{Side, has_applier, render_all};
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

impl Making {
    pub fn gaps(&self) -> &[NotRendered] {
        &self.gaps
    }

    pub fn add_to(self, report: &mut Report) {
        if !self.gaps.is_empty() {
            report.add_not_rendered(self.gaps);
        }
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

    fn against_paths(&self, paths: &[PathBuf]) -> Result<Sides> {
        let mut old = Self { sources: paths.iter().cloned().map(Source::Path).collect(), ..self.clone() };
        // A file of variables inside a folder of the manifests has its past in the base's folder.
        for file in &mut old.variables.files {
            let twin = |(source, base): (&Source, &PathBuf)| match source {
                Source::Path(path) | Source::Kustomize(path) | Source::Flux(path) | Source::ArgoCd(path) => {
                    Some(base.join(file.strip_prefix(path).ok()?))
                }
                Source::Chart(_) | Source::Command(_) => None,
            };
            if let Some(twin) = self.sources.iter().zip(paths).filter_map(twin).find(|twin| twin.is_file()) {
                *file = twin;
            }
        }
        let (new, base) = rayon::join(|| self.side(Tree::Given), || old.side(Tree::GivenAsBase));
        let (new, base) = (new?, base?);
        for (path, source) in paths.iter().zip(&base.sources) {
            files::ensure_holds_objects(path, &source.parts.iter().map(|part| part.manifests.clone()).collect())?;
        }
        Ok(Sides::of(new, Some(base)))
    }

    fn against_commit(&self, revision: &str) -> Result<Sides> {
        let is_stdin = |source: &Source| matches!(source, Source::Path(path) | Source::Flux(path) | Source::ArgoCd(path) if path == STDIN);
        ensure!(
            !self.sources.iter().any(is_stdin),
            "--base-ref needs paths in a git repository, not stdin: use --base"
        );
        let render_base = || {
            let is_excluded = |path: &Path, below: &Path| self.exclusions.has_file(path, below);
            let base = Base::open(revision, &self.wants(), &is_excluded)?;
            let mut old = self.clone();
            old.sources.extend(self.deleted_siblings(&base).into_iter().map(Source::Path));
            let rendered = render_all(&old, Tree::Commit(&base))?;
            anyhow::Ok((base, old, rendered))
        };
        let (now, then) = rayon::join(|| render_all(self, Tree::Work), render_base);
        let (now, (mut commit, old, then)) = (now?, then?);
        for (source, _) in self.sources.iter().zip(now.iter().zip(&then)).filter(|(_, (a, b))| !a.exists && !b.exists) {
            match source {
                Source::Path(path) | Source::Kustomize(path) | Source::Flux(path) | Source::ArgoCd(path) => {
                    bail!("there is no manifest at {}, in the work tree or at {revision}", path.display())
                }
                Source::Chart(chart) => bail!(
                    "there is no chart at {}, in the work tree or at {revision}\nOne of a repository needs --chart-version.",
                    chart.location.display()
                ),
                Source::Command(_) => {}
            }
        }
        // Their paths lead anywhere in the repository.
        if has_applier(&now) || has_applier(&then) {
            commit.complete()?;
        }
        let (new, base) =
            rayon::join(|| Side::new(self, Tree::Work, now), || Side::new(&old, Tree::Commit(&commit), then));
        let mut sides = Sides::of(new?, Some(base?));
        let base = sides.base.take().unwrap_or_default();
        let moved = moved_in(&sides.files, &base, &commit)?;
        sides.base = Some([base, moved].into_iter().collect());
        sides.making.behind = commit.is_ahead().then(|| revision.into());
        Ok(sides)
    }

    fn wants(&self) -> Vec<Want<'_>> {
        let mut settings: Vec<_> = self.variables.files.iter().collect();
        let mut wants = Vec::new();
        for source in &self.sources {
            match source {
                Source::Path(path) => wants.push(Want { path, need: Need::Manifests }),
                Source::Kustomize(path) => wants.push(Want { path, need: Need::Build }),
                Source::Chart(chart) => {
                    wants.extend((!chart.is_url()).then_some(Want { path: &chart.location, need: Need::Build }));
                    settings.extend(&chart.values);
                }
                Source::Flux(path) | Source::ArgoCd(path) => {
                    wants.extend([path, Path::new(".")].map(|path| Want { path, need: Need::Build }))
                }
                Source::Command(_) => wants.push(Want { path: Path::new("."), need: Need::Build }),
            }
        }
        wants.extend(settings.into_iter().map(|path| Want { path, need: Need::Setting }));
        wants
    }

    /// The deleted manifests of the folders all of whose others are named. A shell's `*` cannot name those.
    fn deleted_siblings(&self, base: &Base) -> Vec<PathBuf> {
        let files = self.sources.iter().filter_map(|source| match source {
            Source::Path(path) if path.is_file() => Some(path),
            _ => None,
        });
        let named: HashSet<_> = files.clone().flat_map(std::path::absolute).collect();
        let manifests_in = |folder: &Path| {
            let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            entries.filter(|path| is_manifest(path)).collect::<BTreeSet<_>>()
        };
        let (mut deleted, mut seen) = (Vec::new(), HashSet::new());
        for file in files {
            let (Ok(now), then) = (std::path::absolute(file), base.locate(file)) else { continue };
            let Some((folder, old_folder)) = now.parent().zip(then.parent()) else { continue };
            if seen.insert(folder.to_owned()) && manifests_in(folder).iter().all(|path| named.contains(path)) {
                let is_deleted = |name: &_| {
                    !now.with_file_name(name).exists()
                        && !self.exclusions.has_file(&file.with_file_name(name), Path::new(""))
                };
                let old = manifests_in(old_folder).into_iter();
                deleted.extend(
                    old.filter(|path| path.file_name().map(PathBuf::from).is_some_and(|name| is_deleted(&name))),
                );
            }
        }
        deleted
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

/// The old versions of objects whose files were moved into the sources from elsewhere, which would otherwise look new.
fn moved_in(files: &Manifests, base: &Manifests, commit: &Base) -> Result<Manifests> {
    let deleted = commit.deleted_manifests();
    if deleted.is_empty() {
        return Ok(Manifests::default());
    }
    let mut new: HashSet<_> = files.objects().iter().map(|object| identity(object)).collect();
    for object in base.objects() {
        new.remove(&identity(object));
    }
    let mut moved = Vec::new();
    for place in &deleted {
        if new.is_empty() {
            break;
        }
        let manifests = Manifests::read(&Tree::Commit(commit).name_of(place), std::fs::read(place)?);
        moved.extend(manifests.objects().iter().filter(|object| new.remove(&identity(object))).cloned());
    }
    Ok(moved.into_iter().collect())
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
