//! What makes manifests and may reach Cluster API, when the caller has rendered nothing.
//!
//! The plugin names these more sparingly, since it sees the folders that they lead to.

mod appliers;
mod change;
mod files;
mod variables;

use std::collections::HashSet;

use self::appliers::Reach;
use self::change::Change;
use crate::load::request::Inputs;
use crate::report::NotRendered;

/// `prunes` says that what the files lack of the past may be deleted.
pub(crate) fn find(inputs: &Inputs, prunes: bool) -> Vec<NotRendered> {
    if inputs.rendered {
        return Vec::new();
    }
    let change = Change::new(inputs, prunes);
    let reach = Reach::of(&change);
    let mut gaps = files::without_objects(inputs);
    gaps.extend(files::kustomizations(inputs, prunes));
    gaps.extend(appliers::changed(&change, &reach));
    gaps.extend(variables::changed(&change, &reach));
    let mut seen = HashSet::new();
    gaps.retain(|gap| seen.insert((gap.file.clone(), gap.message.clone())));
    gaps
}
