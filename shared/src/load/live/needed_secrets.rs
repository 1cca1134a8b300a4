//! Whether the Secrets that new Machines are made from exist, and with which keys. No value is kept.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::join_all;
use rayon::prelude::*;

use super::reader::Reader;
use super::{Error, Lookup, Purpose, discover};
use crate::base::kinds;
use crate::load::manifest::Object;
use crate::load::owners::SecretNeed;
use crate::load::secret::keys::SecretKeys;

/// So many are asked for at a time. Whoever is refused them all is taken to have no right to the rest.
const BATCH: usize = 64;

/// The namespaces and names that the stored configurations and those of the manifests need.
pub(super) fn names(reader: &Reader<'_>) -> BTreeSet<(String, String)> {
    if reader.scope.purpose == Purpose::Admission {
        return BTreeSet::new();
    }
    (reader.found.objects.par_iter().chain(reader.files))
        .flat_map_iter(|object| SecretNeed::of_object(object))
        .map(|need| (need.namespace, need.name))
        .collect()
}

/// An outline of each that may be read, but for those that were read `whole`.
pub(super) async fn outlines(
    reader: &Reader<'_>,
    mut names: BTreeSet<(String, String)>,
    whole: &[Arc<Object>],
) -> Result<Vec<Arc<Object>>, Error> {
    for secret in whole {
        names.remove(&(secret.namespace().to_owned(), secret.name().to_owned()));
    }
    let mut outlines = Vec::new();
    if names.is_empty() {
        return Ok(outlines);
    }
    let Some(resource) = discover(reader.source, kinds::SECRET, None).await? else { return Ok(outlines) };
    for batch in Vec::from_iter(names).chunks(BATCH) {
        let reads = batch.iter().map(|(namespace, name)| {
            reader.source.find(Lookup { name: Some(name), ..Lookup::list(&resource, Some(namespace)) })
        });
        let known = outlines.len();
        for ((namespace, name), read) in batch.iter().zip(join_all(reads).await) {
            if !matches!(read, Err(Error::Forbidden(_))) {
                let keys = read?.first().map_or(SecretKeys::Absent, |secret| SecretKeys::of(&secret.parse_intent()));
                outlines.push(keys.to_object(namespace, name));
            }
        }
        if outlines.len() == known {
            break;
        }
    }
    Ok(outlines)
}
