//! `ocm check`, and the previews of `ocm apply` and `ocm cleanup`. Doc comments on routes are their text in the
//! specification. These never read the server's cluster: they need Secrets, to which the server has no rights.

use actix_web::web::{Data, Payload};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::ocm::{self, ApplyOptions, CheckOptions, CleanupOptions};
use capi_check::report::Report;
use capi_check::rest::OcmRequest;
use capi_check::{Error, Inputs, Manifests};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::advice::Audience;
use super::{Serialised, Server};
use crate::body::Format;
use crate::openapi::{OcmRefusals, examples};
use crate::refusal::Refusal;

type Call = (Data<Server>, HttpRequest, Payload);

/// What does the operator make of this Klusterlet or ClusterManager?
///
/// Checks `files` against `state` or `base`. With neither, it is a first install.
#[utoipa::path(
    post, path = "/v1/ocm/check", operation_id = "ocm_check", tag = "ocm",
    request_body(content(
        (OcmRequest<CheckOptions> = "application/json", example = json!(examples::ocm_check())),
        (String = "application/yaml", example = json!(examples::HUB)),
    )),
    responses((status = OK, description = "Derived values, Deployments and findings", body = Report), OcmRefusals),
)]
pub(crate) async fn check(call: Call) -> Result<HttpResponse, Refusal> {
    answer::<CheckOptions>(call, ocm::check).await
}

/// What would applying these manifests under the operator's rules do?
///
/// Previews `files` against `state`. Nothing is written.
#[utoipa::path(
    post, path = "/v1/ocm/apply", operation_id = "ocm_apply", tag = "ocm",
    request_body(content(
        (OcmRequest<ApplyOptions> = "application/json", example = json!(examples::ocm_apply())),
        (String = "application/yaml", example = json!(examples::AGENT)),
    )),
    responses((status = OK, description = "What is done to each object, in `operations`", body = Report), OcmRefusals),
)]
pub(crate) async fn apply(call: Call) -> Result<HttpResponse, Refusal> {
    answer::<ApplyOptions>(call, ocm::apply).await
}

/// What would cleaning up these manifests delete?
///
/// Previews `files` against `state`. Nothing is deleted.
#[utoipa::path(
    post, path = "/v1/ocm/cleanup", operation_id = "ocm_cleanup", tag = "ocm",
    request_body(content((OcmRequest<CleanupOptions> = "application/json", example = json!(examples::ocm_cleanup())))),
    responses((status = OK, description = "What is done to each object, in `operations`", body = Report), OcmRefusals),
)]
pub(crate) async fn cleanup(call: Call) -> Result<HttpResponse, Refusal> {
    answer::<CleanupOptions>(call, ocm::cleanup).await
}

async fn answer<O: DeserializeOwned + Default + 'static>(
    (server, request, payload): Call,
    question: fn(&Inputs, &O) -> Result<Report, Error>,
) -> Result<HttpResponse, Refusal> {
    if !request.query_string().is_empty() {
        return Err(Refusal::Malformed("this route takes its options in a JSON body, not in the URL".into()));
    }
    let mut share = server.memory.share();
    let body = server.bodies.receive(&request, payload, &mut share).await?;
    let audience = Audience::of(&request);
    let answer = server.workers.in_turn(share, async |turn| {
        let report = turn.run(move || {
            let (request, plain) = match body.format {
                Format::Request => (body.into_request()?, None),
                Format::Manifests => (OcmRequest::default(), Some(Manifests::read("<body>", body.into_bytes()?))),
            };
            let (mut inputs, options) = request.into_inputs(Timestamp::now());
            inputs.files = plain.unwrap_or(inputs.files);
            Serialised::of(&audience.word(question(&inputs, &options))?)
        });
        Ok(report.await?.respond())
    });
    answer.await
}
