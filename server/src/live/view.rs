//! The cache in the place of an API server: as a caller may see it, and as the server itself does.

use std::sync::{Arc, Mutex};

use capi_check::Object;
use capi_check::cluster::{Error, Lookup, Mirror};
use futures::future::BoxFuture;

use super::auth::{Caller, Right};
use super::cache::{Cache, locked};
use super::watch::{Health, Watch};

type Objects<'a> = BoxFuture<'a, Result<Vec<Arc<Object>>, Error>>;

pub(super) struct CallersView {
    pub cache: Arc<Cache>,
    pub caller: Arc<Caller>,
}

/// Remembers the watches that it read, and how they were then.
pub(super) struct OwnView {
    pub cache: Arc<Cache>,
    pub used: Mutex<Vec<(Arc<Watch>, Health)>>,
}

impl Mirror for CallersView {
    fn find<'a>(&'a self, lookup: Lookup<'a>) -> Objects<'a> {
        Box::pin(async move {
            let Lookup { resource, namespace, labels, name } = lookup;
            let group = resource.api_version.split_once('/').map_or("", |(group, _)| group);
            let right = Right::new(group, &resource.plural, namespace, name);
            // This comes first, so that a caller without the right neither starts a watch nor learns of its health.
            if !self.caller.may(&right).await? {
                return Err(Error::forbidden(format!("you may not {right}")));
            }
            Ok(self.cache.current(resource, labels).await?.0.select(namespace, name))
        })
    }
}

impl Mirror for OwnView {
    fn find<'a>(&'a self, lookup: Lookup<'a>) -> Objects<'a> {
        Box::pin(async move {
            let (watch, health) = self.cache.current(lookup.resource, lookup.labels).await?;
            let objects = watch.select(lookup.namespace, lookup.name);
            let mut used = locked(&self.used);
            if !used.iter().any(|(known, _)| Arc::ptr_eq(known, &watch)) {
                used.push((watch, health));
            }
            Ok(objects)
        })
    }
}
