//! What tells whether a runtime extension serves a Cluster, and whether a change gives it another build.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::syntax::is_dns_label;

use super::reader::{Found, Reader};
use super::{Error, Lookup, Purpose, discover};
use crate::base::json::Json;
use crate::base::kinds::{DEPLOYMENT, EXTENSION_CONFIG, Kind, NAMESPACE};
use crate::load::extensions::selects_by_labels;
use crate::load::manifest::Object;

/// The Namespaces in use, if a selector needs their labels, and the Deployments behind the extensions' Services as far
/// as manifests may hold them. Without the right to these, what hinges on them is unknown.
pub(super) async fn surroundings(reader: &Reader<'_>, known: &[&Found]) -> Result<Found, Error> {
    let known = || known.iter().flat_map(|found| &found.objects);
    let configs: Vec<_> = known().filter(|object| object.is(EXTENSION_CONFIG)).collect();
    let mut objects = Vec::new();
    if configs.iter().any(|config| selects_by_labels(config)) {
        let in_use: BTreeSet<_> = reader.found.objects.iter().chain(reader.files).map(|it| it.namespace()).collect();
        objects.extend(list(reader, NAMESPACE, None).await?.into_iter().filter(|it| in_use.contains(it.name())));
    }
    let homes = configs.iter().map(|config| config.value().str_at("spec.clientConfig.service.namespace"));
    for namespace in homes.filter(|it| is_dns_label(it)).collect::<BTreeSet<_>>() {
        let held = reader.files.iter().filter(|it| it.is(DEPLOYMENT) && it.namespace() == namespace);
        let held: BTreeSet<_> = held.map(|it| it.name()).collect();
        let is_for_any_files = reader.scope.purpose == Purpose::Snapshot;
        if is_for_any_files || !held.is_empty() {
            let listed = list(reader, DEPLOYMENT, Some(namespace)).await?;
            objects.extend(listed.into_iter().filter(|it| is_for_any_files || held.contains(it.name())));
        }
    }
    let is_same =
        |a: &Object, b: &Object| a.is(b.group_kind()) && (a.namespace(), a.name()) == (b.namespace(), b.name());
    objects.retain(|new| new.is(NAMESPACE) || !known().any(|old| is_same(old, new)));
    Ok(Found { objects, gaps: Vec::new() })
}

async fn list(reader: &Reader<'_>, kind: Kind<'_>, namespace: Option<&str>) -> Result<Vec<Arc<Object>>, Error> {
    let Some(resource) = discover(reader.source, kind, None).await? else { return Ok(Vec::new()) };
    match reader.source.find(Lookup::list(&resource, namespace)).await {
        Err(Error::Forbidden(_)) => Ok(Vec::new()),
        listed => listed,
    }
}
