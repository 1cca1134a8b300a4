//! What a class's patches compute from secrets.
//!
//! Each patch is run again with decoys in place of the secrets. The fields in which its output then differs are fed by
//! a secret, and in those only the text that the decoys gave too is shown. Nothing here knows what a function does, and
//! nothing needs the secret itself, so the same holds for a former password and for one that is only a digest.

mod pattern;
mod rehearsal;
mod script;
mod stencil;

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

pub(super) use script::Script;
pub(super) use stencil::Stencil;

use super::known::Known;
use crate::load::manifest::Object;

/// By the name of the Cluster.
pub(super) type Stencils<'a> = HashMap<&'a str, Stencil>;

/// The templates of the input, by name.
type Templates<'a> = HashMap<&'a str, Vec<&'a Arc<Object>>>;

/// The stencils of those wanted Clusters whose objects may hold a secret.
pub(super) fn stencils<'a>(known: &'a Known, is_wanted: impl Fn(&str) -> bool) -> Stencils<'a> {
    let wanted: Vec<_> = known.clusters.iter().filter(|(name, _)| is_wanted(name)).collect();
    let mut templates = Templates::new();
    for template in known.objects.iter().filter(|it| !wanted.is_empty() && it.kind().ends_with("Template")) {
        templates.entry(template.name()).or_default().push(template);
    }
    let made = wanted.into_par_iter().map(|(name, keeper)| (&**name, rehearsal::stencil(known, &templates, keeper)));
    made.filter(|(_, stencil)| !stencil.is_blank()).collect()
}
