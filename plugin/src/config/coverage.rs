//! Changes to Cluster API's manifests that no target reads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::deciding::Settings;
use super::file::Target;
use crate::files::git::history::files_here;
use crate::files::real_path;
use crate::sources::survey::{self, Origin};
use crate::sources::{Exclusions, Past};

/// The files, from the working folder on. `read` is what the run's targets read, and `others` are the rest of them.
pub(super) fn uncovered(settings: &Settings, read: HashSet<PathBuf>, others: &[&Target]) -> Result<Vec<String>> {
    let Some((history, base_ref)) = settings.history.as_ref().zip(settings.base_ref.as_ref()) else {
        return Ok(Vec::new());
    };
    let (here, commit) = (real_path(Path::new(".")), history.resolve(base_ref)?);
    let changed: HashSet<_> = history.changed_since(&commit)?.into_iter().collect();
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let config = &settings.config;
    let globs = config.not_applied.iter().chain(config.targets.iter().flat_map(|target| &target.covers));
    let settled = Exclusions::from(globs.flat_map(|glob| glob.text.parse()).collect::<Vec<_>>());
    let is_open = |file: &Path| !settled.has_file(Path::new(""), file) && !read.contains(&real_path(file));

    let is_changed = |origin: &Origin| {
        changed.contains(&here.join(&origin.file)) || origin.inputs.iter().any(|it| changed.contains(it))
    };
    let origins = survey::origins(&files_here()?).into_iter().filter(is_changed);
    let mut files: Vec<_> = origins.map(|origin| origin.file).filter(|file| is_open(file)).collect();
    for place in changed.iter().filter(|place| **place != settings.place) {
        // A file that is deleted, or has lost its objects, shows only in the base.
        let Ok(file) = place.strip_prefix(&here) else { continue };
        if survey::may_hold_objects(file)
            && is_open(file)
            && history.text_at(&commit, place)?.is_some_and(|text| survey::names_cluster_api(&text))
        {
            files.push(file.into());
        }
    }

    // A job for one target must still see a folder that has none.
    for target in others.iter().filter(|target| settings.permit(target).is_ok()) {
        if files.is_empty() {
            break;
        }
        match target.recipe().and_then(|recipe| recipe.read(Past::Commit(base_ref))) {
            Ok(sides) => {
                let read: HashSet<_> = sides.read.iter().map(|file| real_path(file)).collect();
                files.retain(|file| !read.contains(&real_path(file)));
            }
            // Its own job says why.
            Err(_) => files.retain(|file| {
                !target.sources.paths().any(|path| real_path(file).starts_with(real_path(path.as_ref())))
            }),
        }
    }
    files.sort();
    files.dedup();
    Ok(files.iter().map(|file| file.display().to_string()).collect())
}
