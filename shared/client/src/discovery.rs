//! Which kinds a server serves, and in which versions.

use std::collections::HashMap;
use std::sync::Arc;

use capi_check::live::{Error, Resource};
use futures::future::try_join_all;
use http::Method;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::Connection;

/// What the server has said so far. Only groups that are needed are asked, so a broken aggregated API does no harm.
#[derive(Default)]
pub(crate) struct Discovery {
    groups: OnceCell<Groups>,
    /// By `apiVersion`.
    resources: Mutex<HashMap<String, Arc<OnceCell<Vec<Resource>>>>>,
}

#[derive(Deserialize)]
struct Groups {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    /// The most mature comes first.
    versions: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    group_version: String,
}

#[derive(Deserialize)]
struct Resources {
    resources: Vec<Resource>,
}

impl Connection {
    pub(crate) async fn discover(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Resource>, Error> {
        let groups = self.discovery.groups.get_or_try_init(|| self.document("/apis")).await?;
        let wanted = groups.groups.iter().filter(|group| is_wanted(&group.name));
        let mut versions: Vec<_> = wanted.flat_map(|group| &group.versions).map(|it| &*it.group_version).collect();
        if is_wanted("") {
            versions.push("v1");
        }
        Ok(try_join_all(versions.into_iter().map(|version| self.resources_at(version))).await?.concat())
    }

    async fn resources_at(&self, api_version: &str) -> Result<Vec<Resource>, Error> {
        let cell = self.discovery.resources.lock().entry(api_version.into()).or_default().clone();
        let ask = || async {
            let served = match self.document::<Resources>(&Resource::root(api_version)).await {
                // The list of groups can name a version whose last CRD is gone.
                Err(error) if error.status() == Some(404) && api_version != "v1" => return Ok(Vec::new()),
                answer => answer?.resources.into_iter(),
            };
            let whole_objects = served.filter(|it| !it.plural.contains('/'));
            Ok::<Vec<_>, Error>(whole_objects.map(|it| Resource { api_version: api_version.into(), ..it }).collect())
        };
        cell.get_or_try_init(ask).await.cloned()
    }

    async fn document<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        let body = self.send(Method::GET, path, None).await?;
        serde_json::from_slice(&body).map_err(|_| Error::Garbled { path: path.into() })
    }
}
