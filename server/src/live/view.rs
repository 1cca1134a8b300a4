//! The cache in the place of an API server: as a caller may see it, or as the server itself does.

use std::sync::Arc;

use capi_check::Object;
use capi_check::live::{Answer, Error, Lookup, Resource, Source};
use capi_check_client::Connection;
use parking_lot::Mutex;

use super::auth::{Caller, Right};
use super::cache::Cache;
use super::watch::{Health, Watch};

pub(super) struct View {
    cache: Arc<Cache>,
    viewer: Viewer,
    /// Discovery still asks the API server.
    connection: Arc<Connection>,
    /// The watches that were read, and how they were then.
    pub used: Mutex<Vec<(Arc<Watch>, Health)>>,
}

pub(super) enum Viewer {
    /// Is forbidden just what the API server would forbid them.
    Caller(Arc<Caller>),
    Server,
}

impl View {
    pub fn new(cache: &Arc<Cache>, viewer: Viewer) -> Self {
        Self { cache: cache.clone(), viewer, connection: cache.connection(), used: Mutex::default() }
    }
}

impl Source for View {
    fn server(&self) -> &str {
        self.connection.server()
    }

    fn version(&self) -> Answer<'_, Option<String>> {
        self.connection.version()
    }

    fn resources<'a>(&'a self, is_wanted: &'a dyn Fn(&str) -> bool) -> Answer<'a, Vec<Resource>> {
        self.connection.resources(is_wanted)
    }

    fn find<'a>(&'a self, lookup: Lookup<'a>) -> Answer<'a, Vec<Arc<Object>>> {
        Box::pin(async move {
            let Lookup { resource, namespace, labels, name } = lookup;
            // This comes first, so that a caller without the right neither starts a watch nor learns of its health.
            if let Viewer::Caller(caller) = &self.viewer {
                let group = resource.api_version.split_once('/').map_or("", |(group, _)| group);
                let right = Right::new(group, &resource.plural, namespace, name);
                if !caller.may(&right).await? {
                    return Err(Error::forbidden(format!("you may not {right}")));
                }
            }
            let (watch, health) = self.cache.current(resource, labels).await?;
            let mut used = self.used.lock();
            if !used.iter().any(|(known, _)| Arc::ptr_eq(known, &watch)) {
                used.push((watch.clone(), health));
            }
            Ok(watch.select(namespace, name))
        })
    }
}
