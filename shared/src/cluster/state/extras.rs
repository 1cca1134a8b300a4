//! What makes a check more exact, but is not needed for a verdict. A refusal of any of it is a gap, not an error.

use std::collections::BTreeSet;

use capi_check_schema::syntax::is_dns_subdomain;
use futures::future::try_join_all;
use rayon::prelude::*;

use super::reader::{Found, Reader};
use super::{Purpose, references};
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::cluster::{Connection, Error, Resource, Selection};
use crate::load::coverage::{Gap, Need};

/// What tells the release, its feature gates and its extensions.
pub(super) async fn installation(connection: &Connection) -> Result<Found, Error> {
    let managers = format!("{} in (cluster-api,control-plane-kubeadm,bootstrap-kubeadm)", labels::PROVIDER);
    let lists = [
        (kinds::PROVIDER, None, Need::Release),
        (kinds::DEPLOYMENT, Some(managers.as_str()), Need::FeatureGates),
        (kinds::EXTENSION_CONFIG, None, Need::Extensions),
    ];
    gather(lists.map(|(kind, labels, need)| async move {
        let Some(resource) = connection.resource(kind.group, kind.name).await? else { return Ok(Found::default()) };
        let listed = connection.list(&resource, Selection { namespace: None, labels }).await;
        Found::unless_forbidden(listed.map(|listing| listing.objects), Gap::new(need, kind, None))
    }))
    .await
}

/// The CRDs of the kinds in use and of those that templates turn into. For the manifests' kinds outside Cluster API,
/// the current objects too, since a schema may compare with them.
pub(super) async fn crds(reader: &Reader<'_>) -> Result<Found, Error> {
    let connection = reader.connection;
    let Some(crds) = connection.resource(kinds::CRD.group, kinds::CRD.name).await? else { return Ok(Found::default()) };
    let in_use: BTreeSet<_> = reader.chosen().map(|resource| resource.kind.trim_end_matches("Template")).collect();
    let is_needed = |it: &&Resource| reader.scope.purpose == Purpose::Snapshot || in_use.contains(it.kind.as_str());
    let names: BTreeSet<_> =
        reader.served.iter().filter(is_needed).chain(reader.chosen()).map(Resource::to_string).collect();

    let foreign = reader.files.iter().map(|object| object.group_kind());
    let foreign: BTreeSet<_> = foreign.filter(|kind| kind.group.contains('.') && !kind.is_cluster_api()).collect();
    let (mut found, more) = futures::try_join!(
        gather(names.iter().map(|name| one(connection, &crds, "", name, Need::Schemas))),
        gather(foreign.iter().map(|kind| foreign_kind(reader, &crds, *kind))),
    )?;
    found.extend(more);
    Ok(found)
}

async fn foreign_kind(reader: &Reader<'_>, crds: &Resource, kind: Kind<'_>) -> Result<Found, Error> {
    let connection = reader.connection;
    let Some(resource) = connection.resource(kind.group, kind.name).await? else { return Ok(Found::default()) };
    let mut found = one(connection, crds, "", &resource.to_string(), Need::Schemas).await?;
    if !found.objects.is_empty() {
        let named = reader.files.iter().filter(|object| object.is(kind) && is_dns_subdomain(object.name()));
        let current = named.map(|object| async {
            let resource = connection.resource_at(object.api_version(), kind.name).await?.unwrap_or(resource.clone());
            one(connection, &resource, object.namespace(), object.name(), Need::Counterparts).await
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
    let connection = reader.connection;
    let Some(resource) = connection.resource("", kinds::SECRET.name).await? else { return Ok(Found::default()) };
    gather(used.iter().map(|(namespace, name)| one(connection, &resource, namespace, name, Need::Counterparts))).await
}

async fn one(
    connection: &Connection,
    resource: &Resource,
    namespace: &str,
    name: &str,
    need: Need,
) -> Result<Found, Error> {
    let gap = Gap::new(need, resource.group_kind(), resource.scope(namespace));
    Found::unless_forbidden(connection.get(resource, namespace, name).await.map(Vec::from_iter), gap)
}

async fn gather(reads: impl IntoIterator<Item = impl Future<Output = Result<Found, Error>>>) -> Result<Found, Error> {
    let mut found = Found::default();
    try_join_all(reads).await?.into_iter().for_each(|more| found.extend(more));
    Ok(found)
}
