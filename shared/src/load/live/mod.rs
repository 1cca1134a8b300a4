//! Which of a management cluster's objects the rules need. A [`Source`] fetches them, and decides nothing.

mod error;
mod extensions;
mod extras;
mod needed_secrets;
mod reader;
mod references;
mod resource;
mod state;
mod wanted;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use error::{Denial, Error};
pub use resource::Resource;
pub use state::{Namespaces, Purpose, Scope, list_clusters, read_state};

use crate::base::kinds::Kind;
use crate::load::manifest::Object;
pub use crate::load::manifest::Page;

/// What a [`Source`] will say.
pub type Answer<'a, T> = futures::future::LocalBoxFuture<'a, Result<T, Error>>;

/// An API server, or a cache in its place.
pub trait Source: Sync {
    /// The server's address, without credentials.
    fn server(&self) -> &str;

    /// The server's Kubernetes version, unless that may not be read.
    fn version(&self) -> Answer<'_, Option<String>>;

    /// Every version of every kind in the wanted API groups, the most mature first. The core group is `""`.
    fn resources<'a>(&'a self, is_wanted: &'a dyn Fn(&str) -> bool) -> Answer<'a, Vec<Resource>>;

    /// The objects that match, as they are stored.
    fn find<'a>(&'a self, lookup: Lookup<'a>) -> Answer<'a, Vec<Arc<Object>>>;

    /// As [`Self::find`]. A source with an index may leave out what is [`Object::part_of`] a Cluster of another name.
    fn find_for<'a>(&'a self, lookup: Lookup<'a>, _clusters: &'a BTreeSet<String>) -> Answer<'a, Vec<Arc<Object>>> {
        self.find(lookup)
    }
}

/// A list, or with a name a get.
#[derive(Clone, Copy, Debug)]
pub struct Lookup<'a> {
    /// The kind, in the version wanted.
    pub resource: &'a Resource,
    /// Absent for all namespaces, and for a kind that has none.
    pub namespace: Option<&'a str>,
    /// A label selector.
    pub labels: Option<&'a str>,
    /// The name of the one object.
    pub name: Option<&'a str>,
}

impl<'a> Lookup<'a> {
    fn list(resource: &'a Resource, namespace: Option<&'a str>) -> Self {
        Self { resource, namespace: if resource.namespaced { namespace } else { None }, labels: None, name: None }
    }
}

/// What else is listed when these objects are read.
pub(crate) fn lists_for(objects: &[Arc<Object>]) -> impl std::hash::Hash + use<> {
    let wanted = objects.iter().flat_map(|object| references::of(object));
    wanted.map(|it| (it.kind.to_string(), it.namespace, it.api_version)).collect::<BTreeSet<_>>()
}

/// The kind in `api_version` if the server has that, or else in its most mature version.
async fn discover(source: &dyn Source, kind: Kind<'_>, api_version: Option<&str>) -> Result<Option<Resource>, Error> {
    let served = source.resources(&|group| group == kind.group).await?;
    let versions = || served.iter().filter(|it| it.kind == kind.name);
    Ok(versions().find(|it| Some(&*it.api_version) == api_version).or(versions().next()).cloned())
}
