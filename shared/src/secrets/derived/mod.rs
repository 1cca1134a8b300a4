//! What a class's patches compute from secrets.
//!
//! Each patch is run again with decoys in place of the secrets. The fields in which its output then differs are fed by
//! a secret, and in those only the text that the decoys gave too is shown. Nothing here knows what a function does, and
//! nothing needs the secret itself, so the same holds for a former password and for one that is only a digest.

mod answered;
mod pattern;
mod rehearsal;
mod stencil;

use rayon::prelude::*;

pub(super) use answered::{add_answers, may_be_field};
pub(super) use stencil::{LONG_NUMBER_DIGITS, Stencil};

use super::known::Known;
use super::namesakes::Namesakes;
use super::script::Templates;

/// By their Cluster.
pub(super) type Stencils = Namesakes<Stencil>;

/// The stencils of those wanted Clusters whose objects may hold a secret.
pub(super) fn stencils(known: &Known, is_wanted: impl Fn(&str) -> bool) -> Stencils {
    let wanted: Vec<_> = known.clusters.iter().filter(|(_, name, _)| is_wanted(name)).collect();
    let mut templates = Templates::default();
    for template in known.objects.iter().filter(|it| !wanted.is_empty() && it.group_kind().is_template()) {
        templates.slot(template.namespace(), template.name()).push(template);
    }
    let made: Vec<_> = wanted.par_iter().map(|(.., keeper)| rehearsal::stencil(known, &templates, keeper)).collect();
    let mut stencils = Stencils::default();
    for ((namespace, name, _), stencil) in wanted.into_iter().zip(made).filter(|(_, stencil)| !stencil.is_blank()) {
        *stencils.slot(namespace, name) = stencil;
    }
    stencils
}
