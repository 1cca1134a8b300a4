//! The old side of a change: other paths, or the same sources at a git revision.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use capi_check::Manifests;

use super::side::{Side, has_applier, render_all};
use super::tree::Tree;
use super::{Recipe, Sides, Source, identity};
use crate::files::folder::is_manifest;
use crate::files::git::{Base, Need, Want};
use crate::files::{self, STDIN};

impl Recipe {
    pub(super) fn against_paths(&self, paths: &[PathBuf]) -> Result<Sides> {
        let mut old = Self { sources: paths.iter().cloned().map(Source::Path).collect(), ..self.clone() };
        // A file of variables inside a folder of the manifests has its past in the base's folder.
        for file in &mut old.variables.files {
            let twin = |(source, base): (&Source, &PathBuf)| Some(base.join(file.strip_prefix(source.path()?).ok()?));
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

    pub(super) fn against_commit(&self, revision: &str) -> Result<Sides> {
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
