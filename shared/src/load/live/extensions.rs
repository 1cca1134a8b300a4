//! What tells whether a runtime extension serves a Cluster, and whether a change gives it another build.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::syntax::{is_dns_label, is_dns_subdomain};

use super::reader::{Found, Reader};
use super::{Error, Lookup, Purpose, discover};
use crate::base::kinds::{CONFIG_MAP, DEPLOYMENT, EXTENSION_CONFIG, Kind, NAMESPACE};
use crate::load::coverage::{Gap, Need};
use crate::load::extensions::{SERVICE, reads_config_map, selects_by_labels, service_of};
use crate::load::manifest::Object;

/// The Namespaces in use, if a selector needs their labels, and what runs the extensions as far as manifests may edit
/// it. Without the right to these, what hinges on them is unknown.
pub(super) async fn surroundings(reader: &Reader<'_>, known: &[&Found]) -> Result<Found, Error> {
    let known = || known.iter().flat_map(|found| &found.objects);
    let configs: Vec<_> = known().filter(|object| object.is(EXTENSION_CONFIG)).collect();
    let mut found = Found::default();
    if configs.iter().any(|config| selects_by_labels(config)) {
        let in_use: BTreeSet<_> = reader.found.objects.iter().chain(reader.files).map(|it| it.namespace()).collect();
        found = read(reader, NAMESPACE, None, None).await?;
        found.objects.retain(|it| in_use.contains(it.name()));
    }
    for (namespace, service) in configs.iter().filter_map(|config| service_of(config)).collect::<BTreeSet<_>>() {
        if is_dns_label(namespace) && is_dns_label(service) {
            found.extend(behind(reader, namespace, service).await?);
        }
    }
    let mut seen: BTreeSet<_> = known().map(|it| identity(it)).collect();
    found.objects.retain(|it| seen.insert(identity(it)));
    Ok(found)
}

/// A Service, the Deployments that it may lead to, and those of their ConfigMaps that the manifests hold.
async fn behind(reader: &Reader<'_>, namespace: &str, service: &str) -> Result<Found, Error> {
    let held = |kind: Kind<'static>| reader.files.iter().filter(move |it| it.is(kind) && it.namespace() == namespace);
    let may_be_edited = [DEPLOYMENT, SERVICE, CONFIG_MAP].into_iter().any(|kind| held(kind).next().is_some());
    if !may_be_edited && reader.scope.purpose != Purpose::Snapshot {
        return Ok(Found::default());
    }
    let mut found = read(reader, DEPLOYMENT, Some(namespace), None).await?;
    let is_read = |map: &&Arc<Object>| found.objects.iter().any(|it| reads_config_map(it, map));
    let maps: Vec<_> = held(CONFIG_MAP).filter(is_read).filter(|map| is_dns_subdomain(map.name())).collect();
    for map in maps {
        found.extend(read(reader, CONFIG_MAP, Some(namespace), Some(map.name())).await?);
    }
    found.extend(read(reader, SERVICE, Some(namespace), Some(service)).await?);
    Ok(found)
}

async fn read(
    reader: &Reader<'_>,
    kind: Kind<'_>,
    namespace: Option<&str>,
    name: Option<&str>,
) -> Result<Found, Error> {
    let Some(resource) = discover(reader.source, kind, None).await? else { return Ok(Found::default()) };
    let read = reader.source.find(Lookup { name, ..Lookup::list(&resource, namespace) }).await;
    Found::unless_forbidden(read, Gap::new(Need::Counterparts, kind, namespace))
}

fn identity(object: &Object) -> [String; 3] {
    [object.kind(), object.namespace(), object.name()].map(String::from)
}
