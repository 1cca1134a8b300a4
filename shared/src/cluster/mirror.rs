//! A copy of a cluster's objects that answers lists and gets in the API server's place.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::{Error, Resource};
use crate::load::manifest::Object;

/// What [`super::Connection::through`] reads from, such as a watch cache.
pub trait Mirror: Send + Sync {
    /// The objects that match, or the error that a list of them, or a get of the one name, would meet.
    fn find<'a>(&'a self, lookup: Lookup<'a>) -> BoxFuture<'a, Result<Vec<Arc<Object>>, Error>>;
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
