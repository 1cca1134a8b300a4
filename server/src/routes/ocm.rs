//! `ocm check`, and the previews of `ocm apply` and `ocm cleanup`. Doc comments on routes are their text in the
//! specification.

use actix_web::web::{Data, Payload, Query};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::ocm::live::read_for_check;
use capi_check::ocm::{self, ApplyOptions, CheckOptions, CleanupOptions};
use capi_check::report::Report;
use capi_check::rest::OcmRequest;
use capi_check::{Error, Inputs, Manifests};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use super::advice::Audience;
use super::{Serialised, Server};
use crate::body::{Body, Format};
use crate::openapi::{CheckRefusals, OcmRefusals, examples};
use crate::refusal::Refusal;
use crate::workers::Turn;

type Call = (Data<Server>, HttpRequest, Payload);

#[derive(Debug, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct OcmQuery {
    /// Take the current objects from the server's cluster.
    live: Option<bool>,
}

/// What does the operator make of this Klusterlet or ClusterManager?
///
/// Checks `files` against `state`, `base` or, with `live`, the server's cluster. With none, it is a first install.
/// The server reads no Secret, so what hinges on one of its cluster is unknown.
#[utoipa::path(
    post, path = "/v1/ocm/check", operation_id = "ocm_check", tag = "ocm", params(OcmQuery), security((), ("token" = [])),
    request_body(content(
        (OcmRequest<CheckOptions> = "application/json", example = json!(examples::ocm_check())),
        (String = "application/yaml", example = json!(examples::HUB)),
    )),
    responses((status = OK, description = "Derived values, Deployments and findings", body = Report), CheckRefusals),
)]
pub(crate) async fn check(query: Query<OcmQuery>, call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, query.live.unwrap_or_default(), ocm::check).await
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
    preview(call, ocm::apply).await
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
    preview(call, ocm::cleanup).await
}

/// `in_url` is whether the URL asks for the server's cluster.
async fn answer<O: Options>(
    (server, request, payload): Call,
    in_url: bool,
    question: fn(&Inputs, &O) -> Result<Report, Error>,
) -> Result<HttpResponse, Refusal> {
    let mut share = server.memory.share();
    let body = server.bodies.receive(&request, payload, &mut share).await?;
    let audience = Audience::of(&request);
    let answer = server.workers.in_turn(share, async |turn| {
        let (mut inputs, mut options, is_live) = turn.run(move || read::<O>(body, in_url)).await?;
        if is_live {
            (inputs, options) = options.read_cluster(inputs, &server, &request, turn).await?;
        }
        Ok(turn.run(move || Serialised::of(&audience.word(question(&inputs, &options))?)).await?.respond())
    });
    answer.await
}

async fn preview<O: Options>(
    call: Call,
    question: fn(&Inputs, &O) -> Result<Report, Error>,
) -> Result<HttpResponse, Refusal> {
    if !call.1.query_string().is_empty() {
        return Err(Refusal::Malformed("this route takes its options in a JSON body, not in the URL".into()));
    }
    answer(call, false, question).await
}

/// The inputs, the options, and whether the server's cluster is wanted.
fn read<O: Options>(body: Body, in_url: bool) -> Result<(Inputs, O, bool), Refusal> {
    let (request, plain) = match body.format {
        Format::Request => (body.into_request()?, None),
        Format::Manifests => (OcmRequest::default(), Some(Manifests::read("<body>", body.into_bytes()?))),
    };
    let is_live = in_url || request.live;
    if is_live && (!request.state.is_empty() || request.base.is_some()) {
        return Err(Refusal::Unusable("live cannot be combined with state or base".into()));
    }
    let (mut inputs, options) = request.into_inputs(Timestamp::now());
    inputs.files = plain.unwrap_or(inputs.files);
    Ok((inputs, options, is_live))
}

/// The options of one route.
trait Options: DeserializeOwned + Default + Send + 'static {
    /// A preview compares whole Secrets, so it has no answer from a cluster of which the server reads none.
    async fn read_cluster(self, _: Inputs, _: &Server, _: &HttpRequest, _: &Turn) -> Result<(Inputs, Self), Refusal> {
        Err(Refusal::Unusable("only check reads the server's cluster: send state".into()))
    }
}

impl Options for ApplyOptions {}
impl Options for CleanupOptions {}

impl Options for CheckOptions {
    async fn read_cluster(
        mut self,
        mut inputs: Inputs,
        server: &Server,
        request: &HttpRequest,
        turn: &Turn,
    ) -> Result<(Inputs, Self), Refusal> {
        let live = server.cluster()?;
        let read = live.read_as(turn, live.caller(request).await?, async move |source| {
            read_for_check(source, &mut inputs, &mut self).await.map(|()| (inputs, self))
        });
        read.await
    }
}
