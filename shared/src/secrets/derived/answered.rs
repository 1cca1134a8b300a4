//! What an extension computes from secrets. It cannot be tried with decoys, since it may act on what it is given.
//!
//! So all that it writes in answer to a request with a secret in it is taken to come from that secret.

use std::collections::HashSet;

use capi_check_schema::path::{FieldPath, Step};
use regex::regex;
use serde_json::Value;

use super::stencil::Stencil;
use crate::load::ask::Exchange;
use crate::secrets::known::Known;
use crate::secrets::namesakes::Namesakes;
use crate::secrets::script::{lines_in, place_of};
use crate::sensitive::{Search, looks_secret, shaped_in};

pub(in crate::secrets) fn add_answers(stencils: &mut Namesakes<Stencil>, known: &Known, exchanges: &[Exchange]) {
    if exchanges.is_empty() {
        return;
    }
    let credentials = Search::new(known.credentials.iter().map(String::as_str));
    for Exchange { about, shown, settings, written } in exchanges {
        let (namespace, name) = (&about.namespace, &about.name);
        let hidden = known.clusters.nearest(namespace, name).into_iter().flat_map(|keeper| &keeper.hidden);
        let derived = stencils.nearest(namespace, name).into_iter().flat_map(|stencil| &stencil.derived);
        let saw_secret = hidden.chain(derived).any(|secret| shown.contains(secret))
            || settings.as_object().into_iter().flatten().any(|(name, value)| looks_secret(name, value))
            || credentials.occurs_in(shown)
            || !shaped_in(&mut Value::from(shown.as_str())).is_empty();
        if saw_secret {
            mark(stencils.nearest_slot(namespace, name), shown, written);
        }
    }
}

fn mark(stencil: &mut Stencil, shown: &str, written: &[(FieldPath, Value)]) {
    // A line that it only copied is withheld from messages if it is a secret itself.
    let copied: HashSet<_> = shown.lines().map(str::trim).collect();
    let made_name = |step: &Step| match step {
        Step::Field(name) if may_be_field(name) => None,
        Step::Field(name) | Step::Key(name) => (!copied.contains(name.as_str())).then(|| name.clone()),
        Step::Index(_) => None,
    };
    let mut lines = Vec::new();
    for (path, value) in written {
        // A key or the name of an item may come from a secret too, and the map or list is then the place.
        lines.extend(path.steps().iter().filter_map(made_name));
        let fields = path.steps().iter().take_while(|step| made_name(step).is_none()).filter_map(|step| match step {
            Step::Field(name) => Some(name.clone()),
            Step::Index(_) | Step::Key(_) => None,
        });
        stencil.places.extend(Some(place_of(fields.collect())).filter(|place| !place.is_empty()));
        lines_in(value, &mut lines);
    }
    stencil.derived.extend(lines.into_iter().filter(|line| !copied.contains(line.as_str())));
    *stencil = std::mem::take(stencil).settle();
}

/// Whether a key reads as a field of a type, such as `rootVolume` or `ipv6`, and not as a digest or a password.
pub(in crate::secrets) fn may_be_field(name: &str) -> bool {
    regex!(r"^[a-z][a-zA-Z]*(?:[0-9]{1,3}(?:[A-Z][a-zA-Z]*)?)?$").is_match(name)
}
