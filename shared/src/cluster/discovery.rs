//! Which kinds a server serves, in which versions, and under which paths.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::try_join_all;
use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use url::form_urlencoded::byte_serialize;

use super::{Connection, Error};
use crate::base::kinds::Kind;

/// A kind, in one version that the server serves. It prints as `plural.group`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Resource {
    /// The `apiVersion` of its objects.
    #[serde(skip)]
    pub api_version: String,
    /// The `kind` of its objects.
    pub kind: String,
    /// Its name in paths and in RBAC.
    #[serde(rename = "name")]
    pub plural: String,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

/// What the server has said so far. Only groups that are needed are asked, so a broken aggregated API does no harm.
#[derive(Default)]
pub(super) struct Discovery {
    groups: OnceCell<Vec<Group>>,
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

impl Resource {
    /// The path of its objects in one namespace, or in all.
    pub fn path(&self, namespace: Option<&str>) -> String {
        let root = root_of(&self.api_version);
        match namespace.and_then(|namespace| self.scope(namespace)) {
            Some(namespace) => format!("{root}/namespaces/{}/{}", encoded(namespace), self.plural),
            None => format!("{root}/{}", self.plural),
        }
    }

    /// The path of one object. `namespace` is ignored for a kind that has none.
    pub fn object_path(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.path(Some(namespace)), encoded(name))
    }

    pub(super) fn scope<'a>(&self, namespace: &'a str) -> Option<&'a str> {
        self.namespaced.then_some(namespace)
    }

    pub(super) fn group_kind(&self) -> Kind<'_> {
        Kind::of(&self.api_version, &self.kind)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.group_kind().group {
            "" => f.write_str(&self.plural),
            group => write!(f, "{}.{group}", self.plural),
        }
    }
}

impl Connection {
    /// The kind in just this `apiVersion`. `None` when the server does not serve that.
    pub async fn resource_at(&self, api_version: &str, kind: &str) -> Result<Option<Resource>, Error> {
        let served = self.resources_of(Kind::of(api_version, kind).group).await?;
        Ok(served.into_iter().find(|it| it.api_version == api_version && it.kind == kind))
    }

    /// The kind in the most mature version that has it. The core group is `""`.
    pub async fn resource(&self, group: &str, kind: &str) -> Result<Option<Resource>, Error> {
        Ok(self.resources_of(group).await?.into_iter().find(|it| it.kind == kind))
    }

    /// Every version of every kind of Cluster API and its providers, the most mature first.
    pub async fn cluster_api_resources(&self) -> Result<Vec<Resource>, Error> {
        let groups = self.groups().await?.iter().filter(|group| Kind::new(&group.name, "").is_cluster_api());
        Ok(try_join_all(groups.map(|group| self.resources_of(&group.name))).await?.concat())
    }

    async fn groups(&self) -> Result<&Vec<Group>, Error> {
        self.discovery.groups.get_or_try_init(|| async { Ok(self.document::<Groups>("/apis").await?.groups) }).await
    }

    async fn resources_of(&self, group: &str) -> Result<Vec<Resource>, Error> {
        if group.is_empty() {
            return self.resources_at("v1").await;
        }
        let Some(group) = self.groups().await?.iter().find(|it| it.name == group) else { return Ok(Vec::new()) };
        Ok(try_join_all(group.versions.iter().map(|it| self.resources_at(&it.group_version))).await?.concat())
    }

    async fn resources_at(&self, api_version: &str) -> Result<Vec<Resource>, Error> {
        let known = &self.discovery.resources;
        let cell = known.lock().unwrap_or_else(PoisonError::into_inner).entry(api_version.into()).or_default().clone();
        let ask = || async {
            let served = self.document::<Resources>(&root_of(api_version)).await?.resources.into_iter();
            let whole_objects = served.filter(|it| !it.plural.contains('/'));
            Ok(whole_objects.map(|it| Resource { api_version: api_version.into(), ..it }).collect())
        };
        cell.get_or_try_init(ask).await.cloned()
    }

    async fn document<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        let body = self.send(Method::GET, path, None).await?;
        serde_json::from_slice(&body).map_err(|_| Error::Garbled { path: path.into() })
    }
}

fn root_of(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// Names come from users' files, and must not reach into the path or the query.
fn encoded(name: &str) -> String {
    byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20")
}
