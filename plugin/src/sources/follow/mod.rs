//! Following the objects of Flux and Argo CD through the repository, to the manifests that they apply.

mod argocd;
mod copy;
mod flux;
mod values;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};
use capi_check::gitops::ApplierKind;
use rayon::prelude::*;
use serde_json::Value;

use super::Source;
use super::appliers::{self, Applier};
use super::part::{Maker, Part};
use super::side::Side;
use super::tree::Authored;
use super::variables::Values;
use crate::files::real_path;

/// Only one that makes itself under ever new names goes deeper.
const MAX_ROUNDS: usize = 32;

/// What one applier applies.
struct Built {
    parts: Vec<Part>,
    /// The texts that went in from a Secret.
    secrets: Vec<String>,
    /// What of its spec bears on the outcome, and does not show in the parts.
    unseen: Value,
}

/// Adds the output of each applier of a source to that source, and so on down.
pub(super) fn follow(side: &mut Side, source: usize, given: Option<&Values>) -> Result<()> {
    let kinds: &[_] = match side.recipe.sources[source] {
        Source::Flux(_) => &[ApplierKind::Kustomization, ApplierKind::HelmRelease],
        Source::ArgoCd(_) => &[ApplierKind::Application, ApplierKind::Generator],
        _ => return Ok(()),
    };
    let start = real_path(&side.sources[source].place);
    let mut tried = HashSet::new();
    for _ in 0..MAX_ROUNDS {
        let mut pending = appliers::of_source(side, &side.sources[source]);
        pending.retain(|it| it.unseen.is_none() && kinds.contains(&it.kind) && !tried.contains(&it.owned_title()));
        pending.retain(|it| !side.recipe.exclusions.has_object(it.object));
        if pending.is_empty() {
            return Ok(());
        }
        let is_first = side.sources[source].followed.is_empty();
        let roots = if is_first { roots(&pending, &start) } else { Vec::new() };
        let has_roots = !roots.is_empty();
        let due = if has_roots { roots } else { due(&pending, side) };
        let built: Vec<_> = due.par_iter().map(|it| (it.owned_title(), it.kind, build(it, side, given))).collect();

        let rendered = side.source_mut(source);
        for (title, kind, built) in built {
            tried.insert(title.clone());
            let Some(Built { parts, secrets, unseen }) = built? else { continue };
            if has_roots && kind == ApplierKind::Kustomization {
                rendered.parts.retain(|part| part.applied_by.is_some());
                (rendered.unbuilt, rendered.folder) = Default::default();
            }
            rendered.followed.insert(title, unseen);
            rendered.parts.extend(parts);
            rendered.secrets.extend(secrets);
        }
        drop_what_is_applied(&mut rendered.parts);
    }
    bail!("the objects of Flux or Argo CD make one another more than {MAX_ROUNDS} deep")
}

/// What was read at the start gives way to the same files as they are applied.
fn drop_what_is_applied(parts: &mut Vec<Part>) {
    let applied = || parts.iter().filter(|part| part.applied_by.is_some());
    let inputs = applied().flat_map(Part::own_inputs).map(|file| file.place.clone());
    let used: HashSet<_> = applied().filter_map(Part::place).map(real_path).chain(inputs).collect();
    parts.retain(|part| part.applied_by.is_some() || !part.place().is_some_and(|it| used.contains(&real_path(it))));
}

/// Whether it may apply this commit's files to this cluster, with values or a template of its own.
pub(super) fn renders_its_own_way(applier: &Applier, side: &Side) -> bool {
    match applier.kind {
        ApplierKind::Kustomization => false,
        ApplierKind::HelmRelease => {
            flux::applies_this_commit(applier, &applier.spec["chart"]["spec"]["sourceRef"], side)
        }
        ApplierKind::Application => argocd::applies_this_commit(applier, side),
        ApplierKind::Generator => true,
    }
}

/// After a bootstrap, one of them applies the very files that they were found in, and may change the others.
fn roots<'p, 'a>(pending: &'p [Applier<'a>], start: &Path) -> Vec<&'p Applier<'a>> {
    let places: HashSet<_> = pending.iter().filter_map(|it| it.part.place()).map(real_path).collect();
    let is_root = |applier: &&Applier| match applier.kind {
        ApplierKind::Kustomization => applier.depth_over(start).is_some(),
        ApplierKind::Application => places.iter().any(|place| applier.depth_over(place).is_some()),
        ApplierKind::HelmRelease | ApplierKind::Generator => false,
    };
    pending.iter().filter(is_root).collect()
}

/// Another's output may have the ConfigMap or the repository that one refers to. Charts seldom do, so they come last.
fn due<'p, 'a>(pending: &'p [Applier<'a>], side: &Side) -> Vec<&'p Applier<'a>> {
    let turn = |applier: &Applier| {
        let waits = applier.data_sources().iter().any(|reference| applier.find(reference, side).is_none());
        (applier.kind == ApplierKind::HelmRelease, waits)
    };
    let first = pending.iter().map(turn).min();
    pending.iter().filter(|applier| Some(turn(applier)) == first).collect()
}

/// `None` if it cannot be followed.
fn build(applier: &Applier, side: &Side, given: Option<&Values>) -> Result<Option<Built>> {
    let (action, built) = match applier.kind {
        ApplierKind::Kustomization => ("build the Flux", flux::kustomization::build(applier, side, given)),
        ApplierKind::HelmRelease => ("render the", flux::release::build(applier, side)),
        ApplierKind::Application => ("render the", argocd::build(applier, side)),
        ApplierKind::Generator => ("expand the", Ok(argocd::set::build(applier, side))),
    };
    let [kind, _, name] = applier.title();
    let mut built = built.map_err(|error| {
        let hint = format!("If it makes nothing for Cluster API, add --exclude {kind}/{name}.");
        side.tree.failure(&format!("{action} {kind} {name}"), &anyhow::anyhow!("{error:#}\n{hint}"))
    })?;
    let applied_by = applier.shared();
    for part in built.iter_mut().flat_map(|built| &mut built.parts) {
        part.applied_by = Some(applied_by.clone());
        part.key = applier.title().iter().map(Path::new).chain([&*part.key]).collect();
        if let Maker::Kustomize { inputs, .. } | Maker::Helm { inputs } = &mut part.maker {
            let mut settings = settings(applier, side);
            settings.retain(|setting| !inputs.iter().any(|file| file.place == setting.place));
            part.settings = settings.len();
            inputs.splice(..0, settings);
        }
    }
    Ok(built)
}

/// The files that an applier and its ConfigMaps were written in, where an edit may be a cause too.
fn settings(applier: &Applier, side: &Side) -> Vec<Authored> {
    let references = applier.data_sources();
    let found = references.iter().filter_map(|reference| applier.find(reference, side));
    let mut files: Vec<Authored> = Vec::new();
    for (part, object) in [(applier.part, applier.object)].into_iter().chain(found) {
        let is_set = |set: &&_| ApplierKind::of(set) == Some(ApplierKind::Generator);
        let is_templated =
            matches!(part.maker, Maker::Helm { .. }) || part.applied_by.as_deref().filter(is_set).is_some();
        let generated = values::entries(object);
        let has_it = |file: &&Authored| {
            is_templated
                || (file.text.contains(object.kind()) && file.text.contains(object.name()))
                || generated.values().any(|text| *text == file.text)
        };
        let written = part.place().and_then(|place| side.tree.authored(place));
        for file in written.into_iter().chain(part.inputs().iter().filter(has_it).cloned()) {
            if !files.iter().any(|other| other.place == file.place) {
                files.push(file);
            }
        }
    }
    files
}
