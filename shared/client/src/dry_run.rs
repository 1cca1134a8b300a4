//! Sending a dry run. The core makes the request, and a redirect, which could lose its query, is never followed.

use capi_check::ask::{Answer, DryRun, DryRunReply, Failure};
use capi_check::live::Error;
use http::header::WARNING;
use http::{HeaderValue, Response};
use serde_json::json;

use crate::Connection;

impl Connection {
    /// What the API server says to the write, or why it does not.
    pub async fn dry_run(&self, run: &DryRun) -> Answer {
        match self.reply_to(run).await {
            Ok(reply) => Answer::Given(json!(reply)),
            Err(Error::Unreachable { cause, .. }) => Answer::Failed(Failure::Unreachable, cause),
            Err(error) => Answer::Failed(Failure::BadReply, error.headline()),
        }
    }

    async fn reply_to(&self, run: &DryRun) -> Result<DryRunReply, Error> {
        let object = run.object();
        let group = object.api_version.rsplit_once('/').map_or("", |(group, _)| group);
        let served = self.discover(&|it| it == group).await?;
        let Some(resource) = served.iter().find(|it| it.api_version == object.api_version && it.kind == object.kind)
        else {
            let message = format!("no kind {} is served in {}", object.kind, object.api_version);
            return Ok(DryRunReply { status: 404, body: json!({"message": message}), warnings: Vec::new() });
        };
        let path = resource.object_path(resource.namespaced.then_some(&*object.namespace), &object.name);
        Ok(read(&self.send_harmless(&|| run.request(&path)).await?))
    }
}

fn read(reply: &Response<Vec<u8>>) -> DryRunReply {
    DryRunReply {
        status: reply.status().as_u16(),
        body: serde_json::from_slice(reply.body()).unwrap_or_default(),
        warnings: reply.headers().get_all(WARNING).iter().filter_map(warning).collect(),
    }
}

/// Kubernetes writes `299 - "TEXT"`.
fn warning(header: &HeaderValue) -> Option<String> {
    serde_json::from_slice(header.as_bytes().strip_prefix(b"299 - ")?).ok()
}
