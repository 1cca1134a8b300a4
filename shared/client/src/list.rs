//! Lists, page by page. A page's bytes become the text of its objects, and are scanned once.

use std::sync::atomic::{AtomicU64, Ordering};

use capi_check::live::{Error, Page, Resource};
use http::Method;
use kube::core::Request;
use kube::core::params::ListParams;

use crate::Connection;

const PAGE_SIZE: u32 = 500;
const ATTEMPTS_WHEN_EXPIRED: usize = 3;

/// Counts of objects or answers, which may be read while they arrive.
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

    pub(crate) fn expect(&self, more: usize) {
        self.known.fetch_add(more as u64, Ordering::Relaxed);
    }

    pub(crate) fn advance(&self) {
        self.read.fetch_add(1, Ordering::Relaxed);
    }
}

impl Connection {
    /// All pages of a list, as one. A list that expires on the way is begun again, since it must show one moment.
    pub async fn list(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        labels: Option<&str>,
    ) -> Result<Page, Error> {
        for _ in 0..ATTEMPTS_WHEN_EXPIRED {
            if let Some(list) = self.pages(&resource.path(namespace), labels).await? {
                return Ok(list);
            }
        }
        Err(Error::Expired { resource: resource.to_string(), attempts: ATTEMPTS_WHEN_EXPIRED })
    }

    /// `None` when the list has expired.
    async fn pages(&self, path: &str, labels: Option<&str>) -> Result<Option<Page>, Error> {
        let garbled = || Error::Garbled { path: path.into() };
        let mut query = ListParams { label_selector: labels.map(Into::into), ..ListParams::default().limit(PAGE_SIZE) };
        let (mut objects, mut announced) = (Vec::new(), PAGE_SIZE.into());
        self.progress.known.fetch_add(announced, Ordering::Relaxed);
        loop {
            let uri = Request::new(path).list(&query).map_err(|_| garbled())?.uri().to_string();
            let body = match self.send(Method::GET, &uri, None).await {
                Err(error) if error.status() == Some(410) => return Ok(None),
                // Only the first page can say that the kind is not served, and so has no objects.
                Err(error) if error.status() == Some(404) && query.continue_token.is_some() => return Ok(None),
                answer => answer?,
            };
            let page = tokio::task::spawn_blocking(|| Page::read(body)).await.ok().flatten().ok_or_else(garbled)?;

            self.progress.read.fetch_add(page.objects.len() as u64, Ordering::Relaxed);
            objects.extend(page.objects);
            let total = objects.len() as u64 + page.remaining;
            self.progress.known.fetch_add(total, Ordering::Relaxed);
            self.progress.known.fetch_sub(announced, Ordering::Relaxed);
            announced = total;

            if page.continue_token.is_empty() {
                return Ok(Some(Page { objects, ..page }));
            }
            query.continue_token = Some(page.continue_token);
        }
    }
}
