//! One request to the server, and what its refusals mean to a user of the plugin.

use std::io::{BufWriter, Read};
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use capi_check::MAX_FILE_BYTES;
use capi_check::report::Report;
use capi_check::rest::Problem;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use reqwest::blocking::Response;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Certificate, StatusCode};
use serde::Serialize;

use super::endpoint::Endpoint;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(600);
const RETRIES: usize = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(crate) struct Remote {
    http: reqwest::blocking::Client,
    endpoint: Endpoint,
}

impl Remote {
    pub(super) fn new(endpoint: Endpoint, authority: Option<&Path>) -> Result<Self> {
        // A redirect would take the manifests to a place that the user did not name.
        let mut http = (reqwest::blocking::Client::builder().redirect(Policy::none()))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT)
            .user_agent(concat!("kubectl-capi-check/", env!("CARGO_PKG_VERSION")));
        if endpoint.is_loopback() {
            // A proxy would see a token that is meant to stay on this machine.
            http = http.no_proxy();
        }
        if let Some(file) = authority {
            ensure!(endpoint.is_encrypted(), "--remote-ca needs an https:// URL");
            http = http.tls_certs_only(certificates(file).with_context(|| format!("cannot read {}", file.display()))?);
        } else if endpoint.is_loopback() && !endpoint.is_encrypted() {
            // Saves loading the system's certificates.
            http = http.tls_certs_only([]);
        }
        Ok(Self { http: http.build().context("cannot set up TLS")?, endpoint })
    }

    /// Asks again when the server says how long to wait.
    pub(super) fn post(&self, route: &str, request: &impl Serialize) -> Result<Report> {
        let mut body = BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
        serde_json::to_writer(&mut body, request)?;
        let body = body.into_inner().map_err(|error| error.into_error())?.finish()?;

        let mut response = self.send(route, &body)?;
        for _ in 0..RETRIES {
            let Some(pause) = pause_asked_for(&response) else { break };
            thread::sleep(pause);
            response = self.send(route, &body)?;
        }
        let (url, status) = (&self.endpoint.url, response.status());
        let reply = read(response).with_context(|| format!("the answer of {url} broke off"))?;
        if status != StatusCode::OK {
            return Err(self.refusal(status, serde_json::from_slice(&reply).ok()));
        }
        parse(&reply).with_context(|| {
            format!(
                "the answer of {url} is not a report\nCheck that it is a capi-check-server of this plugin's version."
            )
        })
    }

    fn send(&self, route: &str, body: &[u8]) -> Result<Response> {
        let Endpoint { url, token } = &self.endpoint;
        let mut request = (self.http.post(url.join(route)?).body(body.to_vec()))
            .header(CONTENT_TYPE, "application/json")
            .header(CONTENT_ENCODING, "gzip")
            .header(ACCEPT_ENCODING, "gzip");
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        request.send().map_err(|error| {
            let cause = anyhow!(error).root_cause().to_string();
            let hint = if cause.contains("UnknownIssuer") { "\nName its authority with --remote-ca." } else { "" };
            anyhow!("cannot reach {url}: {cause}{hint}")
        })
    }

    fn refusal(&self, status: StatusCode, problem: Option<Problem>) -> anyhow::Error {
        let url = &self.endpoint.url;
        let Some(Problem { detail, .. }) = problem else {
            return anyhow!("{url} answered {status}\nCheck that it is the address of a capi-check-server.");
        };
        match status {
            // The core's own errors, which read as in a local run.
            StatusCode::NOT_FOUND | StatusCode::UNPROCESSABLE_ENTITY => anyhow!(detail),
            StatusCode::UNAUTHORIZED => anyhow!(
                "{url} answered {status}: {detail}\nGive a token with --remote-token-file or in CAPI_CHECK_TOKEN."
            ),
            _ => anyhow!("{url} answered {status}: {detail}"),
        }
    }
}

fn parse(reply: &[u8]) -> Option<Report> {
    let mut report: Report = serde_json::from_slice(reply).ok()?;
    report.expand().ok()?;
    (report.api_version == "capi-check/v1").then_some(report)
}

fn certificates(file: &Path) -> Result<Vec<Certificate>> {
    let certificates = Certificate::from_pem_bundle(&fs::read(file)?)?;
    ensure!(!certificates.is_empty(), "it holds no PEM certificate");
    Ok(certificates)
}

fn pause_asked_for(response: &Response) -> Option<Duration> {
    if ![StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE].contains(&response.status()) {
        return None;
    }
    let seconds = response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds).min(LONGEST_PAUSE))
}

/// A reply past the limit is cut, and then is not a report.
fn read(response: Response) -> Result<Vec<u8>> {
    let is_gzip = response.headers().get(CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip");
    let reader: Box<dyn Read> = if is_gzip { Box::new(GzDecoder::new(response)) } else { Box::new(response) };
    let mut reply = Vec::new();
    reader.take(MAX_FILE_BYTES as u64).read_to_end(&mut reply)?;
    Ok(reply)
}
