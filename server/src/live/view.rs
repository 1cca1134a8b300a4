//! The cache in the place of an API server: as a caller may see it, or as the server itself does.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check::Object;
use capi_check::live::{Answer, Error, Lookup, Resource, Source};
use capi_check_client::Connection;
use parking_lot::Mutex;

use super::auth::{Caller, Right};
use super::cache::Cache;
use super::watch::{Sources, Watch};

pub(super) struct View {
    cache: Arc<Cache>,
    viewer: Viewer,
    /// Discovery still asks the API server.
    connection: Arc<Connection>,
    pub used: Mutex<Sources>,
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

    async fn watch_of(&self, Lookup { resource, namespace, labels, name }: Lookup<'_>) -> Result<Arc<Watch>, Error> {
        // This comes first, so that a caller without the right neither starts a watch nor learns of its health.
        if let Viewer::Caller(caller) = &self.viewer {
            let group = resource.api_version.split_once('/').map_or("", |(group, _)| group);
            let right = Right::new(group, &resource.plural, namespace, name);
            if !caller.may(&right).await? {
                return Err(Error::forbidden(format!("you may not {right}")));
            }
        }
        let (watch, health) = self.cache.current(resource, labels).await?;
        self.used.lock().add(&watch, health);
        Ok(watch)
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
        Box::pin(async move { Ok(self.watch_of(lookup).await?.objects().select(lookup.namespace, lookup.name)) })
    }

    fn find_for<'a>(&'a self, lookup: Lookup<'a>, clusters: &'a BTreeSet<String>) -> Answer<'a, Vec<Arc<Object>>> {
        let Lookup { namespace: Some(namespace), name: None, .. } = lookup else { return self.find(lookup) };
        Box::pin(async move { Ok(self.watch_of(lookup).await?.objects().select_for(namespace, clusters)) })
    }
}
