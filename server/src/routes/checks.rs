//! `plan`, `rollout`, `validate` and `render`. Doc comments on routes are their text in the specification.

use actix_web::web::{Data, Payload};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::live::Purpose;
use capi_check::ocm::live::read_for_plan;
use capi_check::report::{Command, Report};
use capi_check::rest::{CheckRequest, InputFile};
use capi_check::{Inputs, Options};
use jiff::Timestamp;

use super::Server;
use super::answer::Answer;
use super::format::Presentation;
use super::gates::{Gates, MachineGates};
use super::query::{CheckQuery, PlainBody};
use crate::body::Body;
use crate::live::ReadScope;
use crate::openapi::{CheckRefusals, Route, examples};
use crate::problem::Kind::{ConflictingInputs, EmptyFile, MissingInput};
use crate::refusal::Refusal;
use crate::request::{self, Input, Uploads, parameters};
use crate::workers::Turn;

type Call = (Data<Server>, HttpRequest, Payload);
pub(super) type Question = fn(&Inputs, &Options) -> Result<Report, capi_check::Error>;

pub(super) const LIVE_AND_OWN: &str = "live cannot be combined with state or base: leave out one of them";
pub(super) const LEAVE_OUT_LIVE: &str = "leave out live, and send the current objects as state, in a form or in JSON";
const PLAIN_CANNOT_PLAN: &str = "a plan needs both sides, and a YAML body is only one. Send them as \
    multipart/form-data, as curl -F base=@old.yaml -F files=@new.yaml does";
const PLAIN_CANNOT_PRUNE: &str = "pruning needs the manifests that were applied last, and a YAML body has no place \
    for them. Send multipart/form-data, as curl -F previous=@old.yaml -F files=@new.yaml does";

/// What happens if I apply this?
///
/// Plans `files` and `delete` against `state`, against `base`, or else against the server's cluster.
#[utoipa::path(
    post, path = "/v1/plan", tag = "checks", security((), ("token" = [])),
    params(Presentation, Gates, MachineGates, PlainBody),
    request_body(content(
        (CheckRequest = "application/json", example = json!(examples::plan())),
        (String = "application/yaml", example = json!(examples::manifests())),
    )),
    responses((status = OK, description = "What becomes of every Machine", body = Report), CheckRefusals),
)]
pub(crate) async fn plan(call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, Command::Plan, capi_check::plan).await
}

/// Which Machines are outdated now, and why?
///
/// Reads `state`, or else the server's cluster. A body of plain YAML is the state.
#[utoipa::path(
    post, path = "/v1/rollout", tag = "checks", security((), ("token" = [])),
    params(Presentation, Gates, MachineGates, PlainBody),
    request_body(content(
        (CheckRequest = "application/json", example = json!(examples::rollout())),
        (String = "application/yaml", example = json!(examples::STATE)),
    )),
    responses((status = OK, description = "Every Machine, with the reasons", body = Report), CheckRefusals),
)]
pub(crate) async fn rollout(call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, Command::Rollout, capi_check::rollout).await
}

/// Will this be admitted?
///
/// Checks `files` as the API server and the webhooks would. `state` or `live` adds classes, CRDs and old objects.
#[utoipa::path(
    post, path = "/v1/validate", tag = "checks", security((), ("token" = [])),
    params(Presentation, Gates, MachineGates, PlainBody),
    request_body(content(
        (CheckRequest = "application/json", example = json!(examples::class_and_cluster())),
        (String = "application/yaml", example = json!(examples::manifests())),
    )),
    responses((status = OK, description = "The verdict and the findings", body = Report), CheckRefusals),
)]
pub(crate) async fn validate(call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, Command::Validate, capi_check::validate).await
}

/// Which objects does this Cluster's class generate?
///
/// Renders each Cluster of `files`. Its class may be in `files`, in `state` or, with `live`, in the server's cluster.
#[utoipa::path(
    post, path = "/v1/render", tag = "checks", security((), ("token" = [])),
    params(Presentation, Gates, MachineGates, PlainBody),
    request_body(content(
        (CheckRequest = "application/json", example = json!(examples::class_and_cluster())),
        (String = "application/yaml", example = json!(examples::manifests())),
    )),
    responses((status = OK, description = "The generated objects, in `objects`", body = Report), CheckRefusals),
)]
pub(crate) async fn render(call: Call) -> Result<HttpResponse, Refusal> {
    answer(call, Command::Render, capi_check::render).await
}

/// A request that has been read.
pub(super) struct Check {
    inputs: Inputs,
    options: Options,
    /// Absent when the request brings all that it needs.
    scope: Option<ReadScope>,
    /// What to send to a server that has no cluster.
    instead: &'static str,
    pub answer: Answer,
}

async fn answer(call: Call, command: Command, question: Question) -> Result<HttpResponse, Refusal> {
    let (server, request, payload) = call;
    let (route, query) = (Route::of(&request)?, parameters::read(&request)?);
    let mut share = server.memory.share();
    let body = server.bodies.receive(&request, payload, &mut share).await?;
    let answer = server.workers.in_turn(share, async |turn| {
        turn.run(move || read(command, route, body, query)).await?.answer(question, &server, &request, turn).await
    });
    answer.await
}

fn read(command: Command, route: Route, body: Body, query: CheckQuery) -> Result<Check, Refusal> {
    let CheckQuery { presentation, gates, machine_gates, plain, live, all_namespaces, rendered, at, options } = query;
    let policy = gates.policy(machine_gates)?;
    let (mut request, uploads) = request::read::<CheckRequest>(route, body, plain.filename)?;
    request.live = live.unwrap_or(request.live);
    request.all_namespaces = all_namespaces.unwrap_or(request.all_namespaces);
    request.rendered = rendered.unwrap_or(request.rendered);
    request.at = at.or(request.at);
    request.options = request::with_options(route, request.options, options)?;
    let mut check = Check::new(command, request, uploads)?;
    (check.answer.presentation, check.answer.policy) = (presentation, policy);
    Ok(check)
}

/// One empty file says that there is none. Beside others it is what a failed command left.
pub(super) fn refuse_empty_files(input: Input, files: &[InputFile]) -> Result<(), Refusal> {
    if files.len() > 1 && files.iter().any(|file| file.content.trim().is_empty()) {
        let input = input.name();
        return Err(EmptyFile.because(format!("a file of {input} is empty: did the command that wrote it work?")));
    }
    Ok(())
}

/// Refuses inputs that the command cannot use, and says whether they hold current objects.
fn has_current_objects(command: Command, request: &CheckRequest, uploads: &Uploads) -> Result<bool, Refusal> {
    let (is_plan, is_rollout) = (command == Command::Plan, command == Command::Rollout);
    let has_files = uploads.has(Input::Files) || !request.files.is_empty();
    let has_state = uploads.has(Input::State) || !request.state.is_empty();
    let has_base = uploads.has(Input::Base) || request.base.is_some();
    let deletes = uploads.has(Input::Delete) || !request.delete.is_empty();
    let prunes = request.options.prune == Some(true);
    refuse_empty_files(Input::State, &request.state)?;
    refuse_empty_files(Input::Delete, &request.delete)?;
    refuse_empty_files(Input::Base, request.base.as_deref().unwrap_or_default())?;
    refuse_empty_files(Input::Previous, request.previous.as_deref().unwrap_or_default())?;
    let has_content = request.files.iter().any(|file| !file.content.is_empty());
    let flaws = [
        (!is_rollout && !has_files && !deletes, MissingInput, "there is nothing to check: send the manifests as files"),
        (is_rollout && has_content, ConflictingInputs, "rollout takes no files: send state, or ask for a plan"),
        (!is_plan && has_base, ConflictingInputs, "only plan takes a base: leave it out, or ask /v1/plan"),
        (
            !is_plan && request.previous.is_some(),
            ConflictingInputs,
            "only plan takes previous: leave it out, or ask /v1/plan",
        ),
        (!is_plan && deletes, ConflictingInputs, "only plan takes delete: leave it out, or ask /v1/plan"),
        (deletes && !has_files && prunes, MissingInput, "pruning needs files, or all of the base would go"),
        (is_plan && prunes && uploads.is_plain, MissingInput, PLAIN_CANNOT_PRUNE),
        (request.live && (has_state || has_base), ConflictingInputs, LIVE_AND_OWN),
    ];
    match flaws.into_iter().find(|(holds, ..)| *holds) {
        Some((_, kind, detail)) => Err(kind.because(detail)),
        None => Ok(has_state || has_base),
    }
}

impl Check {
    /// `uploads` are the files of a body that is not a JSON request.
    pub fn new(command: Command, request: CheckRequest, uploads: Option<Uploads>) -> Result<Self, Refusal> {
        let uploads = uploads.unwrap_or_default();
        let needs_state = matches!(command, Command::Plan | Command::Rollout);
        let is_live = (!has_current_objects(command, &request, &uploads)? && needs_state) || request.live;
        let scope = is_live.then_some(ReadScope {
            purpose: if needs_state { Purpose::Machines } else { Purpose::Admission },
            all_namespaces: request.all_namespaces || command == Command::Rollout,
        });
        let instead = match command {
            _ if request.live => LEAVE_OUT_LIVE,
            Command::Plan if uploads.is_plain => PLAIN_CANNOT_PLAN,
            Command::Plan => "send the manifests as they were before as base, or the current objects as state",
            _ => "send the current objects as state",
        };

        let deletes = !request.delete.is_empty();
        let (mut inputs, options) = request.into_inputs(Timestamp::now());
        if deletes && inputs.deleted.objects().is_empty() && inputs.deleted.faults().is_empty() {
            return Err(EmptyFile.because("delete holds no Kubernetes object: name what goes, or leave it out"));
        }
        uploads.fill(&mut inputs);
        Ok(Self { inputs, options, scope, instead, answer: Answer::default() })
    }

    pub async fn answer(
        self,
        question: Question,
        server: &Server,
        request: &HttpRequest,
        turn: &Turn,
    ) -> Result<HttpResponse, Refusal> {
        let Self { inputs, mut options, scope, instead, mut answer } = self;
        let outcome = if let Some(scope) = scope {
            let live = server.cluster(instead)?;
            let caller = live.caller(request).await?;
            let (mut inputs, reading) = live.add_state(turn, caller.clone(), scope, inputs, &options).await?;
            answer
                .assumptions
                .extend(reading.is_narrowed.then(|| "Only the namespaces that you may read count.".into()));
            let read = live.read_as(turn, caller.clone(), async move |source| {
                read_for_plan(source, &mut inputs, &mut options).await.map(|()| (inputs, options))
            });
            (inputs, options) = read.await?;
            let check = move |inputs: &Inputs| question(inputs, &options).map(|it| reading.left_out.counted_in(it));
            live.check(turn, caller, inputs, check).await?
        } else {
            turn.run(move || Ok(question(&inputs, &options))).await?
        };
        answer.give(outcome, server, request, turn).await
    }
}
