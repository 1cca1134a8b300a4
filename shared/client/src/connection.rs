//! One API server, and single requests to it.

use std::sync::Arc;
use std::time::Duration;

use capi_check::live::{Denial, Error};
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use http::{Method, Request, Response, StatusCode};
use kube::client::AuthError;
use kube::core::Status;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::discovery::Discovery;
use crate::{Access, BadKubeconfig, Progress};

/// Enough to keep a distant server busy, and few enough for its fairness queues.
const REQUESTS_AT_ONCE: usize = 16;
const ATTEMPTS_WHEN_BUSY: u32 = 6;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A client of one API server. It sends nothing until it is asked to.
pub struct Connection {
    client: kube::Client,
    pub(crate) server: String,
    timeout: Option<Duration>,
    slots: Arc<Semaphore>,
    pub(crate) discovery: Discovery,
    pub(crate) progress: Progress,
}

impl Connection {
    /// Reads the kubeconfig and runs its credential plugin, if it has one.
    pub async fn open(access: &Access) -> Result<Self, BadKubeconfig> {
        let settings = access.settings().await?;
        let url = &settings.cluster_url;
        let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
        let server = format!("{}://{host}", url.scheme_str().unwrap_or("https"));
        let client = kube::Client::try_from(settings)
            .map_err(|error| BadKubeconfig(format!("cannot connect to {server}: {}", cause_of(&error))))?;
        Ok(Self {
            client,
            server,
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
        let message = match serde_json::from_slice(answer.body()) {
            Ok(Status { message, .. }) if !message.is_empty() => message,
            _ => answer.status().canonical_reason().unwrap_or_default().into(),
        };
        match answer.status() {
            StatusCode::UNAUTHORIZED => Error::Unauthorized { server: self.server.clone() },
            StatusCode::FORBIDDEN => Error::Forbidden(vec![Denial { action: request, namespace: None, message }]),
            status => Error::Refused { request, status: status.as_u16(), message },
        }
    }
}

fn pause_asked_for(answer: &Response<Vec<u8>>, attempt: u32) -> Option<Duration> {
    if ![StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE].contains(&answer.status()) {
        return None;
    }
    let asked = answer.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    Some(asked.map_or(Duration::from_millis(100 << attempt), Duration::from_secs).min(LONGEST_PAUSE))
}

/// The cause of a client's failure. The client's own messages repeat what credential plugins print, and proxies' URLs.
fn cause_of(error: &kube::Error) -> String {
    match error {
        kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
            format!("the credential plugin failed with {}: {}", out.status, String::from_utf8_lossy(&out.stderr).trim())
        }
        kube::Error::Auth(AuthError::AuthExecParse(_)) => "the credential plugin printed no ExecCredential".into(),
        kube::Error::Auth(AuthError::AuthExecStart(cause)) => format!("the credential plugin does not start: {cause}"),
        kube::Error::Auth(cause) => cause.to_string(),
        kube::Error::ProxyProtocolUnsupported { .. } => "the proxy is not of type http, https or socks5".into(),
        _ => {
            let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
            chain.last().map(ToString::to_string).unwrap_or_default()
        }
    }
}
