//! The files that went into a side, for telling which files went into none.

use std::path::{Path, PathBuf};

use super::kustomize;
use super::part::{Maker, Part};
use super::side::Side;
use super::tree::{Authored, Tree};
use crate::files::folder::{CHART, is_manifest};

/// Each as the work tree has it or had it, with any links on the way.
pub(super) fn files(side: &Side) -> Vec<PathBuf> {
    let markers = side.sources.iter().flat_map(|source| &source.unbuilt).map(|unbuilt| unbuilt.marker.clone());
    let variables = side.recipe.variables.files.iter().map(|path| side.tree.locate(path));
    // Flux's own build takes the place of the source that led to it, and may leave that out.
    let starts = side.sources.iter().filter(|source| !source.followed.is_empty()).flat_map(|source| {
        let inputs = kustomize::inputs(&source.place, side.tree).into_iter().map(|file| file.place);
        inputs.chain([source.place.clone()])
    });
    let places = side.parts().flat_map(of_part).chain(markers).chain(variables).chain(starts);
    let Tree::Commit(base) = side.tree else { return places.collect() };
    let top = Tree::Work.top_of(Path::new(".")).unwrap_or_default();
    places.filter_map(|place| Some(top.join(place.strip_prefix(base.top_of(&place)?).ok()?))).collect()
}

fn of_part(part: &Part) -> Vec<PathBuf> {
    if let Maker::Author(place) = &part.maker {
        return vec![place.clone()];
    }
    // A chart's inputs list its whole folder, and once more the values that it was given.
    let marker = part.inputs().iter().find(|file| file.place.ends_with(CHART));
    let chart = marker.filter(|_| matches!(part.maker, Maker::Helm { .. })).and_then(|file| file.place.parent());
    let is_spare = |file: &Authored| {
        chart.is_some_and(|chart| file.place.starts_with(chart))
            && is_manifest(&file.place)
            && !file.place.ends_with("values.yaml")
            && part.inputs().iter().filter(|other| other.place == file.place).count() == 1
            && !file.text.contains("apiVersion")
            && !file.text.contains("{{")
            && !file.place.ends_with(CHART)
    };
    part.inputs().iter().filter(|file| !is_spare(file)).map(|file| file.place.clone()).collect()
}
