//! What makes a check more exact, but is not needed for a verdict. A refusal of any of it is a gap, not an error.

use std::collections::BTreeSet;

use capi_check_schema::syntax::is_dns_subdomain;
use futures::future::try_join_all;
use rayon::prelude::*;

use super::reader::{Found, Reader};
use super::{Error, Lookup, Purpose, Resource, Source, discover, references};
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::load::coverage::{Gap, Need};

/// What tells the release, its feature gates and its extensions.
pub(super) async fn installation(source: &dyn Source) -> Result<Found, Error> {
    let managers = format!("{} in (cluster-api,control-plane-kubeadm,bootstrap-kubeadm)", labels::PROVIDER);
    let lists = [
        (kinds::PROVIDER, None, Need::Release),
        (kinds::DEPLOYMENT, Some(managers.as_str()), Need::FeatureGates),
        (kinds::EXTENSION_CONFIG, None, Need::Extensions),
    ];
    gather(lists.map(|(kind, labels, need)| async move {
        let Some(resource) = discover(source, kind, None).await? else { return Ok(Found::default()) };
        let listed = source.find(Lookup { labels, ..Lookup::list(&resource, None) }).await;
        Found::unless_forbidden(listed, Gap::new(need, kind, None))
    }))
    .await
}

/// The CRDs of the kinds in use and of those that templates turn into. For the manifests' kinds outside Cluster API,
/// the current objects too, since a schema may compare with them.
pub(super) async fn crds(reader: &Reader<'_>) -> Result<Found, Error> {
    let source = reader.source;
    let Some(crds) = discover(source, kinds::CRD, None).await? else { return Ok(Found::default()) };
    let in_use: BTreeSet<_> = reader.chosen().map(|resource| resource.kind.trim_end_matches("Template")).collect();
    let is_needed = |it: &&Resource| reader.scope.purpose == Purpose::Snapshot || in_use.contains(it.kind.as_str());
    let names: BTreeSet<_> =
        reader.served.iter().filter(is_needed).chain(reader.chosen()).map(Resource::to_string).collect();

    let foreign = reader.files.iter().map(|object| object.group_kind());
    let foreign: BTreeSet<_> = foreign.filter(|kind| kind.group.contains('.') && !kind.is_cluster_api()).collect();
    let (mut found, more) = futures::try_join!(
        gather(names.iter().map(|name| one(source, &crds, "", name, Need::Schemas))),
        gather(foreign.iter().map(|kind| foreign_kind(reader, &crds, *kind))),
    )?;
    found.extend(more);
    Ok(found)
}

async fn foreign_kind(reader: &Reader<'_>, crds: &Resource, kind: Kind<'_>) -> Result<Found, Error> {
    let source = reader.source;
    let Some(resource) = discover(source, kind, None).await? else { return Ok(Found::default()) };
    let mut found = one(source, crds, "", &resource.to_string(), Need::Schemas).await?;
    if !found.objects.is_empty() {
        let named = reader.files.iter().filter(|object| object.is(kind) && is_dns_subdomain(object.name()));
        let current = named.map(|object| async {
            let resource = discover(source, kind, Some(object.api_version())).await?.unwrap_or(resource.clone());
            one(source, &resource, object.namespace(), object.name(), Need::Counterparts).await
        });
        found.extend(gather(current).await?);
    }
    Ok(found)
}

/// The Secrets that Machines take content from, as far as the manifests hold them too. Secrets are never listed.
pub(super) async fn secrets(reader: &Reader<'_>) -> Result<Found, Error> {
    let secrets = reader.files.iter().filter(|object| object.is(kinds::SECRET));
    let edited: BTreeSet<_> = secrets.map(|secret| (secret.namespace(), secret.name())).collect();
    if edited.is_empty() && reader.scope.purpose != Purpose::Snapshot {
        return Ok(Found::default());
    }
    let used: BTreeSet<_> = (reader.found.objects.par_iter())
        .flat_map_iter(|object| references::secrets(object).into_iter().map(|name| (object.namespace(), name)))
        .filter(|(_, name)| is_dns_subdomain(name))
        .filter(|(namespace, name)| reader.scope.purpose == Purpose::Snapshot || edited.contains(&(namespace, name)))
        .collect();
    let source = reader.source;
    let Some(resource) = discover(source, kinds::SECRET, None).await? else { return Ok(Found::default()) };
    gather(used.iter().map(|(namespace, name)| one(source, &resource, namespace, name, Need::Counterparts))).await
}

async fn one(
    source: &dyn Source,
    resource: &Resource,
    namespace: &str,
    name: &str,
    need: Need,
) -> Result<Found, Error> {
    let lookup = Lookup { name: Some(name), ..Lookup::list(resource, Some(namespace)) };
    Found::unless_forbidden(source.find(lookup).await, Gap::new(need, resource.group_kind(), lookup.namespace))
}

async fn gather(reads: impl IntoIterator<Item = impl Future<Output = Result<Found, Error>>>) -> Result<Found, Error> {
    let mut found = Found::default();
    try_join_all(reads).await?.into_iter().for_each(|more| found.extend(more));
    Ok(found)
}
