//! What makes a check more exact, but is not needed for a verdict. A refusal of any of it is a gap, not an error.

use std::collections::{BTreeMap, BTreeSet};

use capi_check_schema::syntax::is_dns_subdomain;
use futures::future::try_join_all;
use rayon::prelude::*;

use super::reader::{Found, Reader};
use super::{Error, Lookup, Purpose, Resource, Source, discover, needed_secrets, references};
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::load::coverage::{Gap, Need};
use crate::load::installation::{KNOWN_PROVIDERS, OPERATOR_PROVIDERS};
use crate::load::manifest::Object;
use crate::load::model::mention;

const OWN_PROVIDERS: [&str; 3] = ["cluster-api", "control-plane-kubeadm", "bootstrap-kubeadm"];

/// The labels of the providers whose release decides rules.
fn providers_with_rules() -> Vec<&'static str> {
    OWN_PROVIDERS.iter().chain(KNOWN_PROVIDERS.iter().flat_map(|it| it.labels)).copied().collect()
}

/// What tells the release, its feature gates and its extensions.
pub(super) async fn installation(source: &dyn Source) -> Result<Found, Error> {
    let managers = format!("{} in ({})", labels::PROVIDER, providers_with_rules().join(","));
    let lists = [
        (kinds::PROVIDER, None, Need::Release),
        (kinds::DEPLOYMENT, Some(managers.as_str()), Need::FeatureGates),
        (kinds::EXTENSION_CONFIG, None, Need::Extensions),
    ];
    let of_operator = OPERATOR_PROVIDERS.map(|kind| (kind, None, Need::Release));
    gather(lists.into_iter().chain(of_operator).map(|(kind, labels, need)| async move {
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
    found.extend(other_controllers(reader).await?);
    Ok(found)
}

/// The Deployments of other providers that the manifests hold. They are listed, as that is the right that we ask for.
async fn other_controllers(reader: &Reader<'_>) -> Result<Found, Error> {
    let read_anyway = providers_with_rules();
    let is_others = |it: &Object| {
        let metadata = it.metadata();
        metadata["labels"][labels::PROVIDER].as_str().is_some_and(|provider| !read_anyway.contains(&provider))
    };
    let held = reader.files.iter().filter(|it| it.is(kinds::DEPLOYMENT) && is_others(it));
    let held: BTreeSet<_> = held.map(|it| (it.namespace(), it.name())).collect();
    if held.is_empty() {
        return Ok(Found::default());
    }
    let Some(resource) = discover(reader.source, kinds::DEPLOYMENT, None).await? else { return Ok(Found::default()) };
    let listed = reader.source.find(Lookup { labels: Some(labels::PROVIDER), ..Lookup::list(&resource, None) }).await;
    let mut found = Found::unless_forbidden(listed, Gap::new(Need::Counterparts, kinds::DEPLOYMENT, None))?;
    found.objects.retain(|it| held.contains(&(it.namespace(), it.name())) && is_others(it));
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

/// Those that manifests are compared with, and an outline of the others that new Machines need. Secrets are never listed.
pub(super) async fn secrets(reader: &Reader<'_>) -> Result<Found, Error> {
    let needed = needed_secrets::names(reader);
    let mut found = whole_secrets(reader, &needed).await?;
    let outlines = needed_secrets::outlines(reader, needed, &found.objects).await?;
    found.objects.extend(outlines);
    Ok(found)
}

/// The Secrets that Machines take content from or that Clusters depend on, as far as the manifests hold them too.
async fn whole_secrets(reader: &Reader<'_>, needed: &BTreeSet<(String, String)>) -> Result<Found, Error> {
    let secrets = reader.files.iter().filter(|object| object.is(kinds::SECRET));
    let edited: BTreeSet<_> = secrets.map(|secret| (secret.namespace(), secret.name())).collect();
    if edited.is_empty() && reader.scope.purpose != Purpose::Snapshot {
        return Ok(Found::default());
    }
    let mut used: BTreeSet<_> = (reader.found.objects.par_iter())
        .flat_map_iter(|object| references::secrets(object).into_iter().map(|name| (object.namespace(), name)))
        .chain(needed.par_iter().map(|(namespace, name)| (namespace.as_str(), name.clone())))
        .filter(|(_, name)| is_dns_subdomain(name))
        .filter(|(namespace, name)| reader.scope.purpose == Purpose::Snapshot || edited.contains(&(namespace, name)))
        .collect();
    used.extend(depended_on(reader).into_iter().map(|(namespace, name)| (namespace, name.to_owned())));
    let source = reader.source;
    let Some(resource) = discover(source, kinds::SECRET, None).await? else { return Ok(Found::default()) };
    gather(used.iter().map(|(namespace, name)| one(source, &resource, namespace, name, Need::Counterparts))).await
}

/// The manifests' Secrets that a Cluster reads by their name, or that a provider's object refers to.
fn depended_on<'r>(reader: &'r Reader<'_>) -> BTreeSet<(&'r str, &'r str)> {
    let mut by_name: BTreeMap<&str, Vec<&Object>> = BTreeMap::new();
    for secret in reader.files.iter().filter(|it| it.is(kinds::SECRET) && is_dns_subdomain(it.name())) {
        by_name.entry(secret.name()).or_default().push(secret);
    }
    if by_name.is_empty() {
        return BTreeSet::new();
    }
    let found = &reader.found.objects;
    let clusters = found.iter().filter(|it| it.is(kinds::CLUSTER));
    let clusters: BTreeSet<_> = clusters.map(|it| (it.namespace(), it.name())).collect();
    let is_a_clusters = |secret: &&Object| {
        mention::cluster_of_secret(secret.name()).is_some_and(|name| clusters.contains(&(secret.namespace(), name)))
    };
    let mut secrets: Vec<&Object> = by_name.values().flatten().copied().filter(is_a_clusters).collect();

    let is_providers = |kind: Kind| kind.is_cluster_api() && kind.group != kinds::CORE_GROUP;
    secrets.par_extend(found.par_iter().filter(|it| is_providers(it.group_kind())).flat_map_iter(|holder| {
        let value = holder.parse_intent();
        let mut meant = Vec::new();
        for mention in mention::all_in(&value) {
            let namesakes = by_name.get(mention.name).into_iter().flatten().copied();
            meant.extend(namesakes.filter(|secret| mention.means(holder, secret)));
        }
        meant
    }));
    secrets.into_iter().map(|secret| (secret.namespace(), secret.name())).collect()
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
