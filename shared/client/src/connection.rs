//! One API server, and single requests to it.

use std::sync::Arc;
use std::time::Duration;

use capi_check::live::{Denial, Error};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request, Response, StatusCode};
use kube::client::AuthError;
use kube::core::Status;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::discovery::Discovery;
use crate::{Access, BadKubeconfig, Progress, retry, transport};

/// Enough to keep a distant server busy, and few enough for its fairness queues.
const REQUESTS_AT_ONCE: usize = 16;
const ATTEMPTS: u32 = 6;
const MOST_REDIRECTS: u32 = 10;

/// A client of one API server. It sends nothing until it is asked to.
pub struct Connection {
    client: kube::Client,
    pub(crate) server: String,
    /// The server with the path that all requests start with.
    root: String,
    timeout: Option<Duration>,
    slots: Arc<Semaphore>,
    pub(crate) discovery: Discovery,
    pub(crate) progress: Progress,
}

/// Each attempt needs a request of its own.
type MakeRequest<'a> = &'a (dyn Fn() -> Result<Request<Vec<u8>>, http::Error> + Sync);

/// Why a request has no answer.
struct Failure {
    cause: String,
    was_dropped: bool,
}

impl Connection {
    /// Reads the kubeconfig and runs its credential plugin, if it has one.
    pub async fn open(access: &Access) -> Result<Self, BadKubeconfig> {
        let settings = access.settings()?;
        let url = &settings.cluster_url;
        let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
        let server = format!("{}://{host}", url.scheme_str().unwrap_or("https"));
        let root = format!("{server}{}", url.path().trim_end_matches('/'));
        let client = transport::client(settings)
            .await
            .map_err(|cause| BadKubeconfig(format!("cannot connect to {server}: {cause}")))?;
        Ok(Self {
            client,
            server,
            root,
            timeout: access.request_timeout.0,
            slots: Arc::new(Semaphore::new(REQUESTS_AT_ONCE)),
            discovery: Discovery::default(),
            progress: Progress::default(),
        })
    }

    /// This connection without what it has learnt about the kinds that are served.
    pub fn rediscovering(&self) -> Self {
        Self {
            client: self.client.clone(),
            server: self.server.clone(),
            root: self.root.clone(),
            timeout: self.timeout,
            slots: self.slots.clone(),
            discovery: Discovery::default(),
            progress: Progress::default(),
        }
    }

    /// The context's namespace, or else `default`.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The underlying client, for watches.
    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    /// How far the lists of this connection have come.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Sends a request and gives the body of a successful answer. A GET is repeated after a fault that may pass.
    pub async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Vec<u8>, Error> {
        let _slot = self.slots.acquire().await;
        let mut answer = self.persist(&method, path, body).await?;
        let mut place = path.to_owned();
        for _ in 0..MOST_REDIRECTS {
            let Some(next) = retry::redirection(&self.root, &method, &place, &answer) else { break };
            answer = self.persist(&method, &next, body).await?;
            place = next;
        }
        if answer.status().is_success() { Ok(answer.into_body()) } else { Err(self.refusal(&method, path, &answer)) }
    }

    /// Sends a request that changes nothing, again after a fault that may pass, and gives any answer as it is.
    pub(crate) async fn send_harmless(&self, request: MakeRequest<'_>) -> Result<Response<Vec<u8>>, Error> {
        let _slot = self.slots.acquire().await;
        self.repeat(request, ATTEMPTS).await
    }

    async fn persist(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Response<Vec<u8>>, Error> {
        let request = || {
            let request = Request::builder().method(method).uri(path).header(ACCEPT, "application/json");
            match body {
                Some(body) => request.header(CONTENT_TYPE, "application/json").body(body.to_string().into_bytes()),
                None => request.body(Vec::new()),
            }
        };
        self.repeat(&request, if method == Method::GET { ATTEMPTS } else { 1 }).await
    }

    async fn repeat(&self, request: MakeRequest<'_>, attempts: u32) -> Result<Response<Vec<u8>>, Error> {
        let mut attempt = 1;
        loop {
            let outcome = self.exchange(request).await;
            let pause = match &outcome {
                Ok(answer) => retry::pause_asked_for(answer, attempt),
                Err(failure) => failure.was_dropped.then(|| retry::backoff(attempt)),
            };
            match pause {
                Some(pause) if attempt < attempts => tokio::time::sleep(pause).await,
                _ => return outcome.map_err(|it| Error::Unreachable { server: self.server.clone(), cause: it.cause }),
            }
            attempt += 1;
        }
    }

    async fn exchange(&self, request: MakeRequest<'_>) -> Result<Response<Vec<u8>>, Failure> {
        let unreachable = |cause| Failure { cause, was_dropped: false };
        let request = request().map_err(|error| unreachable(error.to_string()))?.map(Into::into);
        let answer = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok(Response::from_parts(head, body.collect_bytes().await?.into()))
        };
        let answer = match self.timeout {
            None => answer.await,
            Some(limit) => (tokio::time::timeout(limit, answer).await)
                .map_err(|_| unreachable(format!("no answer within the --request-timeout of {limit:?}")))?,
        };
        answer
            .map_err(|error: kube::Error| Failure { cause: cause_of(&error), was_dropped: retry::was_dropped(&error) })
    }

    fn refusal(&self, method: &Method, path: &str, answer: &Response<Vec<u8>>) -> Error {
        let request = format!("{method} {}", path.split('?').next().unwrap_or_default());
        let message = match serde_json::from_slice(answer.body()) {
            Ok(Status { message, .. }) if !message.is_empty() => message,
            _ if answer.status().is_redirection() => {
                "a redirect that loops or leaves the server is not followed".into()
            }
            _ => answer.status().canonical_reason().unwrap_or_default().into(),
        };
        match answer.status() {
            StatusCode::UNAUTHORIZED => Error::Unauthorized { server: self.server.clone() },
            StatusCode::FORBIDDEN => Error::Forbidden(vec![Denial { action: request, namespace: None, message }]),
            status => Error::Refused { request, status: status.as_u16(), message },
        }
    }
}

/// The cause of a client's failure. The client's own messages repeat what an auth provider's command prints.
pub(crate) fn cause_of(error: &kube::Error) -> String {
    match error {
        kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
            format!("the auth provider failed with {}: {}", out.status, String::from_utf8_lossy(&out.stderr).trim())
        }
        kube::Error::Auth(cause) => cause.to_string(),
        _ => {
            let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
            chain.last().map(ToString::to_string).unwrap_or_default()
        }
    }
}
