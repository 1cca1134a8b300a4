//! A release that only the manifests show may be an upgrade. The change is planned anew from each release that may run.

use std::collections::HashSet;

use rayon::prelude::*;

use super::admit;
use super::alternatives::{Alternative, doubt_where_different, has_every_field, is_caused, stays};
use super::fleet::{Fleet, Judged};
use super::load::{Files, Management};
use crate::base::error::Error;
use crate::base::release::Release;
use crate::load::request::Inputs;
use crate::report::codes::input::RELEASE_UNKNOWN;
use crate::report::{Advice, Reason};

/// Makes each Machine unknown that such an upgrade takes. One other plan is held at a time.
pub(super) fn weigh(planned: &Fleet, files: &Files, inputs: &Inputs, judged: &mut [Judged]) -> Result<(), Error> {
    let Fleet { question, options, admitted, .. } = *planned;
    let Management { installation, crds, objects, .. } = admitted.management;
    let old_side = files.base.as_ref().map_or(objects, |base| &base.indexed);
    let origins = &installation.upgrade.possible_origins;
    let mut fitting: Vec<_> = origins.iter().filter(|origin| has_every_field(**origin, crds, old_side)).collect();
    // A field that the destination lacks too speaks for no release.
    if fitting.len() < origins.len() && !has_every_field(installation.core, crds, old_side) {
        fitting = origins.iter().collect();
    }
    for &origin in fitting {
        admit::anew(question, files, inputs, options, Some(origin), |admitted| {
            let alternatives = Alternative::all(admitted);
            doubt_by(&Fleet::new(question, admitted, &alternatives, options), origin, judged);
        })?;
    }
    Ok(())
}

fn doubt_by(upgraded: &Fleet, origin: Release, judged: &mut [Judged]) {
    let message = format!("it may go if {origin} runs today, and nothing shows which release does");
    let doubt = Reason::new(&RELEASE_UNKNOWN, format!("{message}; {}", Advice::CapiVersion));
    judged.par_iter_mut().for_each(|Judged { key, outcome, .. }| {
        let staying = outcome.machines.iter().filter(|machine| stays(machine));
        let staying: HashSet<_> = staying.map(|machine| &machine.owner).collect();
        if staying.is_empty() && !outcome.machines.is_empty() {
            return;
        }
        let mut other = upgraded.check(key).outcome;
        other.machines.retain(|machine| is_caused(machine) && staying.contains(&machine.owner));
        doubt_where_different(outcome, other, &doubt);
    });
}
