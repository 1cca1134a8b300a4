//! One API server, and single requests to it.

use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use http::{Method, Request, Response, StatusCode};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::discovery::Discovery;
use super::error::cause_of;
use super::{Access, Denial, Error, Lookup, Mirror, Progress, Resource};
use crate::load::manifest::{Manifests, Object};

/// Enough to keep a distant server busy, and few enough for its fairness queues.
const REQUESTS_AT_ONCE: usize = 16;
const ATTEMPTS_WHEN_BUSY: u32 = 6;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A client of one API server. It sends nothing until it is asked to.
pub struct Connection {
    client: kube::Client,
    server: String,
    timeout: Option<Duration>,
    slots: Arc<Semaphore>,
    pub(super) discovery: Arc<Discovery>,
    pub(super) mirror: Option<Arc<dyn Mirror>>,
    pub(super) progress: Progress,
}

#[derive(Default, Deserialize)]
struct Status {
    message: String,
}

impl Connection {
    /// Reads the kubeconfig and runs its credential plugin, if it has one.
    pub async fn open(access: &Access) -> Result<Self, Error> {
        let settings = access.settings().await?;
        let url = &settings.cluster_url;
        let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
        let server = format!("{}://{host}", url.scheme_str().unwrap_or("https"));
        let client = kube::Client::try_from(settings)
            .map_err(|error| Error::Kubeconfig(format!("cannot connect to {server}: {}", cause_of(&error))))?;
        Ok(Self {
            client,
            server,
            timeout: access.request_timeout.0,
            slots: Arc::new(Semaphore::new(REQUESTS_AT_ONCE)),
            discovery: Arc::default(),
            mirror: None,
            progress: Progress::default(),
        })
    }

    /// This connection with its lists and gets answered by `mirror`. Discovery still asks the server.
    pub fn through(&self, mirror: Arc<dyn Mirror>) -> Self {
        Self { discovery: self.discovery.clone(), mirror: Some(mirror), ..self.rediscovering() }
    }

    /// This connection without what it has learnt about the kinds that are served.
    pub fn rediscovering(&self) -> Self {
        Self {
            client: self.client.clone(),
            server: self.server.clone(),
            timeout: self.timeout,
            slots: self.slots.clone(),
            discovery: Arc::default(),
            mirror: self.mirror.clone(),
            progress: Progress::default(),
        }
    }

    /// The context's namespace, or else `default`.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The server's address, without credentials.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The underlying client, for watches and reviews.
    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    /// How far the lists of this connection have come.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// One object, as it is stored. `None` only when the server says that there is none.
    pub async fn get(&self, resource: &Resource, namespace: &str, name: &str) -> Result<Option<Arc<Object>>, Error> {
        if let Some(mirror) = &self.mirror {
            let lookup = Lookup { resource, namespace: resource.scope(namespace), labels: None, name: Some(name) };
            return Ok(mirror.find(lookup).await?.pop());
        }
        let path = resource.object_path(namespace, name);
        let body = match self.send(Method::GET, &path, None).await {
            Err(error) if error.status() == Some(404) => return Ok(None),
            answer => answer.map_err(|error| error.doing(format!("get {resource}"), resource.scope(namespace)))?,
        };
        Manifests::read("", body).objects().first().cloned().map(Some).ok_or(Error::Garbled { path })
    }

    /// Sends a request and gives the body of a successful answer. A GET is repeated while the server is busy.
    pub async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Vec<u8>, Error> {
        let _slot = self.slots.acquire().await;
        let mut attempt = 1;
        loop {
            let answer = self.exchange(&method, path, body).await?;
            match pause_asked_for(&answer, attempt) {
                Some(pause) if method == Method::GET && attempt < ATTEMPTS_WHEN_BUSY => tokio::time::sleep(pause).await,
                _ if answer.status().is_success() => return Ok(answer.into_body()),
                _ => return Err(self.refusal(&method, path, &answer)),
            }
            attempt += 1;
        }
    }

    async fn exchange(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Response<Vec<u8>>, Error> {
        let unreachable = |cause| Error::Unreachable { server: self.server.clone(), cause };
        let request = Request::builder().method(method).uri(path).header(ACCEPT, "application/json");
        let request = match body {
            Some(body) => request.header(CONTENT_TYPE, "application/json").body(body.to_string().into_bytes().into()),
            None => request.body(Vec::new().into()),
        };
        let request = request.map_err(|error| unreachable(error.to_string()))?;
        let answer = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok(Response::from_parts(head, body.collect_bytes().await?.into()))
        };
        let answer = match self.timeout {
            None => answer.await,
            Some(limit) => (tokio::time::timeout(limit, answer).await)
                .map_err(|_| unreachable(format!("no answer within the --request-timeout of {limit:?}")))?,
        };
        answer.map_err(|error| unreachable(cause_of(&error)))
    }

    fn refusal(&self, method: &Method, path: &str, answer: &Response<Vec<u8>>) -> Error {
        let request = format!("{method} {}", path.split('?').next().unwrap_or_default());
        let unexplained = || answer.status().canonical_reason().unwrap_or_default().into();
        let message = serde_json::from_slice(answer.body()).map_or_else(|_| unexplained(), |it: Status| it.message);
        match answer.status() {
            StatusCode::UNAUTHORIZED => Error::Unauthorized { server: self.server.clone() },
            StatusCode::FORBIDDEN => Error::Forbidden(vec![Denial { action: request, namespace: None, message }]),
            status => Error::Refused { request, status: status.as_u16(), message },
        }
    }
}

fn pause_asked_for(answer: &Response<Vec<u8>>, attempt: u32) -> Option<Duration> {
    let is_busy = [StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE].contains(&answer.status());
    let asked = || answer.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs);
    is_busy.then(|| asked().unwrap_or(Duration::from_millis(100 << attempt)).min(LONGEST_PAUSE))
}
