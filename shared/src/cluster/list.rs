//! Lists, page by page. A page's bytes become the text of its objects, and are scanned once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use http::Method;
use url::form_urlencoded::Serializer;

use super::{Connection, Error, Lookup, Resource};
use crate::load::manifest::{Object, Page};

const PAGE_SIZE: u64 = 500;
const ATTEMPTS_WHEN_EXPIRED: usize = 3;

/// Which objects of a kind to list. The default is all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Those of this namespace.
    pub namespace: Option<&'a str>,
    /// Those that this label selector matches.
    pub labels: Option<&'a str>,
}

/// The objects of a kind at one moment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// As they are stored.
    pub objects: Vec<Arc<Object>>,
    /// Where a watch goes on from. Empty when a mirror answered.
    pub resource_version: String,
}

/// Counts of objects, which may be read while lists run.
#[derive(Debug, Default)]
pub struct Progress {
    read: AtomicU64,
    known: AtomicU64,
}

impl Progress {
    /// The objects that have arrived.
    pub fn read(&self) -> u64 {
        self.read.load(Ordering::Relaxed)
    }

    /// Those, and the ones that the server has said are to come. Until it has, a list counts as one page.
    pub fn known(&self) -> u64 {
        self.known.load(Ordering::Relaxed)
    }
}

impl Connection {
    /// All pages of a list. One that expires on the way is begun again, since its pages must show one moment.
    pub async fn list(&self, resource: &Resource, selection: Selection<'_>) -> Result<Listing, Error> {
        let namespace = selection.namespace.and_then(|namespace| resource.scope(namespace));
        if let Some(mirror) = &self.mirror {
            let objects = mirror.find(Lookup { resource, namespace, labels: selection.labels, name: None }).await?;
            return Ok(Listing { objects, resource_version: String::new() });
        }
        for _ in 0..ATTEMPTS_WHEN_EXPIRED {
            match self.pages(resource, selection).await {
                Err(error) if error.status() == Some(410) => {}
                listed => return listed.map_err(|error| error.doing(format!("list {resource}"), namespace)),
            }
        }
        Err(Error::Expired { resource: resource.to_string(), attempts: ATTEMPTS_WHEN_EXPIRED })
    }

    async fn pages(&self, resource: &Resource, selection: Selection<'_>) -> Result<Listing, Error> {
        let path = resource.path(selection.namespace);
        let (mut objects, mut token, mut announced) = (Vec::new(), String::new(), PAGE_SIZE);
        self.progress.known.fetch_add(announced, Ordering::Relaxed);
        loop {
            let body = self.send(Method::GET, &format!("{path}?{}", query(selection, &token)), None).await?;
            let page = tokio::task::spawn_blocking(|| Page::read(body)).await.ok().flatten();
            let page = page.ok_or_else(|| Error::Garbled { path: path.clone() })?;

            self.progress.read.fetch_add(page.objects.len() as u64, Ordering::Relaxed);
            objects.extend(page.objects);
            let total = objects.len() as u64 + page.remaining;
            self.progress.known.fetch_add(total, Ordering::Relaxed);
            self.progress.known.fetch_sub(announced, Ordering::Relaxed);
            announced = total;

            if page.continue_token.is_empty() {
                return Ok(Listing { objects, resource_version: page.resource_version });
            }
            token = page.continue_token;
        }
    }
}

fn query(selection: Selection, continue_token: &str) -> String {
    let limit = PAGE_SIZE.to_string();
    let pairs = [("limit", &*limit), ("labelSelector", selection.labels.unwrap_or("")), ("continue", continue_token)];
    Serializer::new(String::new()).extend_pairs(pairs.iter().filter(|(_, value)| !value.is_empty())).finish()
}
