//! `ocm check`, and the previews of `ocm apply` and `ocm cleanup`. Doc comments on routes are their text in the
//! specification.

use actix_web::web::{Data, Payload};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::ocm::live::read_for_check;
use capi_check::ocm::{self, ApplyOptions, CheckOptions, CleanupOptions};
use capi_check::report::{Command, Report};
use capi_check::rest::OcmRequest;
use capi_check::{Error, Inputs};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Server;
use super::answer::Answer;
use super::checks::{LEAVE_OUT_LIVE, LIVE_AND_OWN, refuse_empty_files};
use super::format::Presentation;
use super::gates::{self, Gates};
use super::query::{CheckQuery, PlainBody};
use crate::body::Body;
use crate::openapi::{CheckRefusals, OcmRefusals, Route, examples};
use crate::problem::Kind;
use crate::refusal::Refusal;
use crate::request::{self, Input, parameters};
use crate::workers::Turn;

type Call = (Data<Server>, HttpRequest, Payload);

/// What does the operator make of this Klusterlet or ClusterManager?
///
/// Checks `files` against `state`, `base` or, with `live`, the server's cluster. With none, it is a first install.
/// The server reads no Secret, so what hinges on one of its cluster is unknown.
#[utoipa::path(
    post, path = "/v1/ocm/check", operation_id = "ocm_check", tag = "ocm", security((), ("token" = [])),
    params(Presentation, Gates, PlainBody),
    request_body(content(
        (OcmRequest<CheckOptions> = "application/json", example = json!(examples::ocm_check())),
        (String = "application/yaml", example = json!(examples::HUB)),
    )),
    responses((status = OK, description = "Derived values, Deployments and findings", body = Report), CheckRefusals),
)]
pub(crate) async fn check(call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, Command::OcmCheck, ocm::check).await
}

/// What would applying these manifests under the operator's rules do?
///
/// Previews `files` against `state`. Nothing is written.
#[utoipa::path(
    post, path = "/v1/ocm/apply", operation_id = "ocm_apply", tag = "ocm", params(Presentation, Gates, PlainBody),
    request_body(content(
        (OcmRequest<ApplyOptions> = "application/json", example = json!(examples::ocm_apply())),
        (String = "application/yaml", example = json!(examples::AGENT)),
    )),
    responses((status = OK, description = "What is done to each object, in `operations`", body = Report), OcmRefusals),
)]
pub(crate) async fn apply(call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, Command::OcmApply, ocm::apply).await
}

/// What would cleaning up these manifests delete?
///
/// Previews `files` against `state`. Nothing is deleted.
#[utoipa::path(
    post, path = "/v1/ocm/cleanup", operation_id = "ocm_cleanup", tag = "ocm", params(Presentation, Gates, PlainBody),
    request_body(content((OcmRequest<CleanupOptions> = "application/json", example = json!(examples::ocm_cleanup())))),
    responses((status = OK, description = "What is done to each object, in `operations`", body = Report), OcmRefusals),
)]
pub(crate) async fn cleanup(call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, Command::OcmCleanup, ocm::cleanup).await
}

async fn answer<O: Options>(
    (server, request, payload): Call,
    command: Command,
    question: fn(&Inputs, &O) -> Result<Report, Error>,
) -> Result<HttpResponse, Refusal> {
    let (route, query) = (Route::of(&request)?, parameters::read(&request)?);
    let mut share = server.memory.share();
    let body = server.bodies.receive(&request, payload, &mut share).await?;
    let answer = server.workers.in_turn(share, async |turn| {
        let Check { mut inputs, mut options, is_live, answer } =
            turn.run(move || read::<O>(command, route, body, query)).await?;
        if is_live {
            (inputs, options) = options.read_cluster(inputs, &server, &request, turn).await?;
        }
        let outcome = turn.run(move || Ok(question(&inputs, &options))).await?;
        answer.give(outcome, &server, &request, turn).await
    });
    answer.await
}

/// A request that has been read.
struct Check<O> {
    inputs: Inputs,
    options: O,
    /// Whether the server's cluster is wanted.
    is_live: bool,
    answer: Answer,
}

fn read<O: Options>(command: Command, route: Route, body: Body, query: CheckQuery) -> Result<Check<O>, Refusal> {
    let policy = query.gates.policy(query.machine_gates)?;
    policy.iter().try_for_each(|policy| gates::check_for_ocm(policy, command))?;
    let (mut request, uploads) = request::read::<OcmRequest<O>>(route, body, query.plain.filename)?;
    let uploads = uploads.unwrap_or_default();
    request.rendered = query.rendered.unwrap_or(request.rendered);
    request.at = query.at.or(request.at);
    request.options = request::with_options(route, request.options, query.options)?;
    let is_live = query.live.unwrap_or(request.live);
    let has_state = uploads.has(Input::State) || !request.state.is_empty();
    if is_live && (has_state || uploads.has(Input::Base) || request.base.is_some()) {
        return Err(Kind::ConflictingInputs.because(LIVE_AND_OWN));
    }
    if !uploads.has(Input::Files) && request.files.is_empty() {
        return Err(Kind::MissingInput.because("there is nothing to check: send the manifests as files"));
    }
    refuse_empty_files(Input::State, &request.state)?;
    refuse_empty_files(Input::Base, request.base.as_deref().unwrap_or_default())?;
    let (mut inputs, options) = request.into_inputs(Timestamp::now());
    uploads.fill(&mut inputs);
    let answer = Answer { presentation: query.presentation, policy, ..Answer::default() };
    Ok(Check { inputs, options, is_live, answer })
}

/// The options of one route.
trait Options: Serialize + DeserializeOwned + Default + Send + 'static {
    /// A preview compares whole Secrets, so it has no answer from a cluster of which the server reads none.
    async fn read_cluster(self, _: Inputs, _: &Server, _: &HttpRequest, _: &Turn) -> Result<(Inputs, Self), Refusal> {
        Err(Kind::UnusableOption.because(format!("only check reads the server's cluster: {LEAVE_OUT_LIVE}")))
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
        let live = server.cluster(LEAVE_OUT_LIVE)?;
        let read = live.read_as(turn, live.caller(request).await?, async move |source| {
            read_for_check(source, &mut inputs, &mut self).await.map(|()| (inputs, self))
        });
        read.await
    }
}
