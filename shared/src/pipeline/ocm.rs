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
    let mut undecided = admitted.left_behind.all().to_vec();
    if let Some(base) = inputs.base.as_ref().filter(|_| options.prune.is_none()) {
        undecided.extend(ocm::renamed(base.objects(), admitted.files.all()));
    }
    ocm::add_to(report, inputs, options, &mode(options), Departures::new(admitted.after.lost(), &undecided))
}

/// Whether the change is to OCM and nothing else, so that a plan needs no Cluster to have checked it.
pub(super) fn is_all_of(admitted: &Admitted) -> bool {
    let written = admitted.writes.iter().filter(|write| write.before.is_none() || write.edited().is_some());
    let departing = || admitted.after.lost().iter().chain(admitted.left_behind.all());
    let is_accounted_for = |object: &Object| ocm::is_part(object) || COMPANIONS.contains(&object.kind());
    admitted.files.all().iter().chain(departing()).any(|object| ocm::is_part(object))
        && written.map(|write| &write.manifest).chain(departing()).all(|object| is_accounted_for(object))
}
