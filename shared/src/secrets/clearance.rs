//! Learning from a server which variables are no passwords, when only it has their class.
//!
//! The first request withholds every text in them. The report names those that need not have been.

use std::collections::BTreeSet;

use capi_check_schema::path::FieldPath;
use capi_check_schema::withheld::is_withheld;
use serde_json::Value;

use super::known::Known;
use super::quotes::differing_leaves;
use crate::admit::variables::entries_of;
use crate::base::kinds;
use crate::load::manifest::{Manifests, Object};
use crate::sensitive::{Holds, visit_all};

/// The places in `files` at which a variable is withheld although its class makes no secret of it.
pub(super) fn needlessly_withheld(files: &Manifests, known: &Known) -> Vec<String> {
    let with_tokens = clusters(files).filter(|cluster| cluster.spec_json().is_some_and(is_withheld));
    let places = with_tokens.flat_map(|cluster| {
        let public = known.erased(&cluster.parse());
        let mut rest = public.clone();
        entries_of(&mut rest, &mut |entry| {
            visit_all(entry, Holds::Unsure, &mut |value, _| {
                if value.as_str().is_some_and(is_withheld) {
                    *value = Value::Null;
                }
            });
        });
        differing_leaves(FieldPath::root(), &public, &rest).into_iter().map(|path| place(cluster, &path))
    });
    places.collect()
}

/// The texts in `files` that were withheld for want of their class, and stand at no other places than these.
pub(super) fn cleared(files: &Manifests, known: &Known, places: &[String]) -> BTreeSet<String> {
    let places = BTreeSet::from_iter(places);
    let (mut cleared, mut kept) = (BTreeSet::new(), BTreeSet::new());
    for cluster in clusters(files) {
        let original = cluster.parse();
        for path in differing_leaves(FieldPath::root(), &original, &known.erased(&original)) {
            let texts = if places.contains(&place(cluster, &path)) { &mut cleared } else { &mut kept };
            texts.extend(path.get(&original).and_then(Value::as_str).map(String::from));
        }
    }
    &(&cleared - &kept) - &known.credentials
}

fn clusters(files: &Manifests) -> impl Iterator<Item = &Object> {
    files.objects().iter().map(|object| &**object).filter(|object| object.is(kinds::CLUSTER))
}

fn place(cluster: &Object, path: &FieldPath) -> String {
    format!("{}/{}/{path}", cluster.namespace(), cluster.name())
}
