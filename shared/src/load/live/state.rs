//! Reading what the rules need from a management cluster. It only ever reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::syntax::is_dns_label;
use futures::try_join;

use super::reader::Reader;
use super::wanted::Wanted;
use super::{Error, Lookup, Source, discover, extras, references};
use crate::base::kinds::{self, Kind};
use crate::load::coverage::{Coverage, Gap, Need, bears_on_classes};
use crate::load::manifest::{Manifests, Object};

/// The kinds that are read whether or not anything refers to them.
const OWN_KINDS: [Kind; 7] = [
    kinds::MACHINE,
    kinds::MACHINE_SET,
    kinds::MACHINE_DEPLOYMENT,
    kinds::MACHINE_POOL,
    kinds::MACHINE_HEALTH_CHECK,
    kinds::CLUSTER,
    kinds::CLUSTER_CLASS,
];

/// What to read.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// The namespaces whose Clusters are read. Their classes are followed into any other.
    pub namespaces: Namespaces<'a>,
    /// Where manifests that name no namespace go.
    pub default_namespace: &'a str,
    /// The manifests to apply. Their kinds, references and current objects are read too.
    pub files: &'a Manifests,
    /// The objects to delete. They are read as the manifests are, and so is all that goes with them.
    pub deleted: &'a Manifests,
    /// What the objects are for.
    pub purpose: Purpose,
}

impl<'a> Scope<'a> {
    fn manifests(&self) -> impl Iterator<Item = &'a Arc<Object>> {
        self.files.objects().iter().chain(self.deleted.objects())
    }
}

/// A choice of namespaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespaces<'a> {
    /// Every namespace.
    All,
    /// This one. For a plan also the others that the manifests affect, as far as they may be read.
    Only(&'a str),
    /// These.
    These(&'a BTreeSet<String>),
    /// Those of the manifests, or else the default one, and those with Clusters that an edit to their classes reaches.
    Affected,
}

/// What the objects are read for, which decides what cannot be done without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `plan` and `rollout`.
    Machines,
    /// `validate` and `render`, which can do with classes and their templates.
    Admission,
    /// Any later command, whatever its manifests.
    Snapshot,
}

/// The state for a check, with secrets as they are stored.
///
/// What a verdict hangs on is either read or an error. What else could not be read is recorded among the objects,
/// and becomes a finding of the checks that it bears on.
pub async fn read_state(source: &dyn Source, scope: Scope<'_>) -> Result<Manifests, Error> {
    let served = source.resources(&|group| Kind::new(group, "").is_cluster_api()).await?;
    if !served.iter().any(|resource| resource.group_kind() == kinds::CLUSTER) {
        return match is_for_ocm_alone(source, scope).await? {
            true => Ok(Manifests::from_iter([Coverage::default().to_object()])),
            false => Err(Error::NoClusterApi { server: source.server().into() }),
        };
    }
    let files: Vec<_> = scope.manifests().map(|it| it.or_in_namespace(scope.default_namespace)).collect();
    let mut reader = Reader::new(source, scope, &files, &served);
    let (namespaces, installation) = try_join!(read_clusters(&mut reader), extras::installation(source))?;
    let (crds, secrets) = try_join!(extras::crds(&reader), extras::secrets(&reader))?;
    let of_extensions = super::extensions::surroundings(&reader, &[&installation, &crds]).await?;

    let listed = reader.listed_kinds().map(Into::into).collect();
    let mut found = reader.found;
    [installation, crds, secrets, of_extensions].into_iter().for_each(|more| found.extend(more));
    found.gaps.sort();
    found.gaps.dedup();
    let served = served.iter().map(|resource| resource.group_kind().into()).collect();
    let coverage = Coverage { salt: None, namespaces, served, listed, gaps: found.gaps, ocm: None };
    Ok([coverage.to_object()].into_iter().chain(found.objects).collect())
}

/// A hub or a managed cluster of Open Cluster Management need not run Cluster API.
async fn is_for_ocm_alone(source: &dyn Source, scope: Scope<'_>) -> Result<bool, Error> {
    let has_subject = scope.purpose == Purpose::Snapshot || scope.manifests().next().is_some();
    if !has_subject || scope.manifests().any(|it| it.group_kind().is_cluster_api()) {
        return Ok(false);
    }
    let served = source.resources(&|group| Kind::new(group, "").is_ocm()).await?;
    Ok(!served.is_empty() || scope.manifests().any(|it| it.group_kind().is_ocm()))
}

/// The Clusters of all namespaces.
pub async fn list_clusters(source: &dyn Source) -> Result<Vec<Arc<Object>>, Error> {
    let Some(resource) = discover(source, kinds::CLUSTER, None).await? else { return Ok(Vec::new()) };
    source.find(Lookup::list(&resource, None)).await
}

/// Gives the namespaces that were read in full, or `None` for all.
async fn read_clusters(reader: &mut Reader<'_>) -> Result<Option<BTreeSet<String>>, Error> {
    let mut namespaces = match reader.scope.namespaces {
        Namespaces::All => None,
        _ if reader.scope.deleted.objects().iter().any(|object| object.defines_cluster_api_kind()) => None,
        Namespaces::Only(namespace) => Some(BTreeSet::from([namespace.into()])),
        Namespaces::These(namespaces) => Some(namespaces.clone()),
        Namespaces::Affected => Some(namespaces_of_files(reader)),
    };
    reader.read_with_references(own_kinds(reader, namespaces.as_ref())).await?;

    let Some(namespaces) = &mut namespaces else { return Ok(None) };
    let users = class_users(reader, namespaces).await?;
    let mut others = users.clone();
    if reader.scope.purpose == Purpose::Machines {
        others.extend(cluster_api_namespaces(reader));
        others.extend(owned_from_outside(reader).await?);
        if reader.scope.namespaces == Namespaces::Affected {
            others.extend(namesakes(reader).await?);
        }
        others.retain(|namespace| !namespaces.contains(namespace));
    }
    // A chosen namespace narrows a plan's report, and its gates still count all that the change reaches.
    if reader.scope.namespaces == Namespaces::Affected || reader.scope.purpose == Purpose::Machines {
        match reader.read_with_references(own_kinds(reader, Some(&others))).await {
            Err(Error::Forbidden(_)) if reader.scope.namespaces != Namespaces::Affected => {}
            read => read.map(|()| namespaces.extend(others))?,
        }
    }
    let unread = users.iter().filter(|namespace| !namespaces.contains(*namespace));
    reader.found.gaps.extend(unread.map(|it| Gap::new(Need::ClassUsersOutOfScope, kinds::CLUSTER, Some(it))));
    Ok(Some(std::mem::take(namespaces)))
}

/// Those in which the change touches Cluster API. An object to delete of any kind may own a Cluster, or hold some.
fn cluster_api_namespaces(reader: &Reader) -> BTreeSet<String> {
    let mut namespaces = namespaces_of(reader.files.iter().filter(|object| object.group_kind().is_cluster_api()));
    for object in reader.scope.deleted.objects() {
        let object = object.or_in_namespace(reader.scope.default_namespace);
        let namespace = if object.is(kinds::NAMESPACE) { object.name() } else { object.namespace() };
        namespaces.extend(is_dns_label(namespace).then(|| namespace.to_owned()));
    }
    namespaces
}

/// The namespaces of the Clusters whose owner may be a deleted object that has no namespace, or go with a deleted CRD.
async fn owned_from_outside(reader: &Reader<'_>) -> Result<BTreeSet<String>, Error> {
    let may_own = |object: &Arc<Object>| {
        object.namespace().is_empty() && !object.group_kind().is_cluster_api() && !object.is(kinds::NAMESPACE)
    };
    if !reader.scope.deleted.objects().iter().any(may_own) {
        return Ok(BTreeSet::new());
    }
    let clusters = reader.look_everywhere(kinds::CLUSTER).await?.unwrap_or_default();
    Ok(namespaces_of(clusters.iter().filter(|cluster| cluster.metadata().get("ownerReferences").is_some())))
}

fn namespaces_of<'a>(objects: impl Iterator<Item = &'a Arc<Object>>) -> BTreeSet<String> {
    objects.map(|object| object.namespace()).filter(|name| is_dns_label(name)).map(Into::into).collect()
}

/// The namespaces that have an owner of the same name as a manifest which names no namespace, and would be new.
async fn namesakes(reader: &Reader<'_>) -> Result<BTreeSet<String>, Error> {
    let is_owner = |object: &&Arc<Object>| object.group_kind().owns_machines();
    let unplaced = reader.scope.manifests().filter(is_owner).filter(|it| it.namespace().is_empty());
    let mut new: BTreeSet<_> = unplaced.map(|object| (object.group_kind(), object.name())).collect();
    for object in reader.found.objects.iter().filter(|it| it.namespace() == reader.scope.default_namespace) {
        new.remove(&(object.group_kind(), object.name()));
    }
    let mut namespaces = BTreeSet::new();
    for kind in new.iter().map(|(kind, _)| *kind).collect::<BTreeSet<_>>() {
        let everywhere = reader.look_everywhere(kind).await?.unwrap_or_default();
        namespaces.extend(namespaces_of(everywhere.iter().filter(|it| new.contains(&(kind, it.name())))));
    }
    Ok(namespaces)
}

fn namespaces_of_files(reader: &Reader) -> BTreeSet<String> {
    let found =
        [cluster_api_namespaces(reader), namespaces_of(reader.files.iter())].into_iter().find(|it| !it.is_empty());
    found.unwrap_or_else(|| [reader.scope.default_namespace.into()].into())
}

fn own_kinds(reader: &Reader, namespaces: Option<&BTreeSet<String>>) -> Vec<Wanted> {
    let places = namespaces.map_or(vec![None], |names| names.iter().map(|name| Some(name.as_str())).collect());
    let in_each = |kind, need| places.iter().map(move |namespace| Wanted::new(kind, *namespace, need));
    let need =
        |kind| (reader.scope.purpose == Purpose::Admission && kind != kinds::CLUSTER_CLASS).then_some(Need::Admission);
    let mut wanted: Vec<_> = OWN_KINDS.into_iter().flat_map(|kind| in_each(kind, need(kind))).collect();
    if reader.scope.purpose == Purpose::Snapshot {
        // Later manifests may edit or refer to a template that nothing uses today.
        let templates = reader.served.iter().map(|it| it.group_kind()).filter(|kind| kind.is_template());
        wanted.extend(templates.flat_map(|kind| in_each(kind, Some(Need::Counterparts))));
    }
    wanted
}

/// The other namespaces that have Clusters of a class which the manifests may change.
async fn class_users(reader: &mut Reader<'_>, namespaces: &BTreeSet<String>) -> Result<BTreeSet<String>, Error> {
    let is_exposed = |namespace: &str| {
        (reader.scope.purpose == Purpose::Snapshot && namespaces.contains(namespace))
            || reader.files.iter().any(|object| object.namespace() == namespace && bears_on_classes(object))
    };
    let classes = reader.found.objects.iter().filter(|object| object.is(kinds::CLUSTER_CLASS));
    let homes: BTreeSet<String> =
        classes.map(|it| it.namespace()).filter(|it| is_exposed(it)).map(Into::into).collect();
    if homes.is_empty() {
        return Ok(BTreeSet::new());
    }
    let Some(clusters) = reader.look_everywhere(kinds::CLUSTER).await? else {
        reader.found.gaps.push(Gap::new(Need::ClassUsers, kinds::CLUSTER, None));
        return Ok(BTreeSet::new());
    };
    let elsewhere = clusters.iter().filter(|cluster| !namespaces.contains(cluster.namespace()));
    let users = elsewhere.filter(|cluster| references::class_namespace(cluster).is_some_and(|it| homes.contains(&it)));
    Ok(users.map(|cluster| cluster.namespace().into()).collect())
}
