//! Where a plan meets Open Cluster Management.

use super::admit::{Admitted, mode};
use crate::base::error::Error;
use crate::load::manifest::Object;
use crate::load::request::{Inputs, Options};
use crate::ocm::{self, Departures};
use crate::report::Report;

/// What OCM's charts hold outside its namespaces. None of it decides over a Machine.
const COMPANIONS: [&str; 3] = ["ClusterRole", "ClusterRoleBinding", "PriorityClass"];

pub(super) fn add(admitted: &Admitted, inputs: &Inputs, options: &Options, report: &mut Report) -> Result<(), Error> {
    let lost_otherwise = admitted.otherwise.iter().flat_map(|(state, _)| state.lost());
    let mut undecided: Vec<_> = admitted.left_behind.all().iter().chain(lost_otherwise).cloned().collect();
    // Where the files are known to be the whole set, their applier has had its say.
    if let Some(base) = inputs.base.as_ref().filter(|_| options.prune.is_none() && !options.whole_set) {
        undecided.extend(ocm::renamed(base.objects(), admitted.files.all()));
    }
    let departures = Departures::new(admitted.after.lost(), &undecided);
    ocm::add_to(report, inputs, options, &mode(options), &admitted.after, departures)
}

/// Whether the change is to OCM and nothing else, so that a plan needs no Cluster to have checked it.
pub(super) fn is_all_of(admitted: &Admitted) -> bool {
    let written = admitted.writes.iter().filter(|write| write.before.is_none() || write.edited().is_some());
    let departing = || admitted.after.lost().iter().chain(admitted.left_behind.all());
    let is_accounted_for = |object: &Object| ocm::is_part(object) || COMPANIONS.contains(&object.kind());
    admitted.files.all().iter().chain(departing()).any(|object| ocm::is_part(object))
        && written.map(|write| &write.manifest).chain(departing()).all(|object| is_accounted_for(object))
}
