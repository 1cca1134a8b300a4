//! `plan`, `rollout`, `validate` and `render`. Doc comments on routes are their text in the specification.

use std::sync::Arc;

use actix_web::web::{Data, Payload, Query};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::live::Purpose;
use capi_check::ocm::live::read_for_plan;
use capi_check::report::{Command, Policy, Report};
use capi_check::rest::{CheckRequest, InputFile};
use capi_check::{Inputs, Manifests, Options};
use jiff::Timestamp;

use super::advice::Audience;
use super::query::CheckQuery;
use super::{Serialised, Server};
use crate::body::{Body, Format};
use crate::live::ReadScope;
use crate::openapi::{CheckRefusals, examples};
use crate::refusal::Refusal;
use crate::workers::Turn;

type Call = (Data<Server>, HttpRequest, Query<CheckQuery>, Payload);
pub(super) type Question = fn(&Inputs, &Options) -> Result<Report, capi_check::Error>;

/// What happens if I apply this?
///
/// Plans `files` and `delete` against `state`, against `base`, or else against the server's cluster.
#[utoipa::path(
    post, path = "/v1/plan", tag = "checks", params(CheckQuery), security((), ("token" = [])),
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
    post, path = "/v1/rollout", tag = "checks", params(CheckQuery), security((), ("token" = [])),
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
    post, path = "/v1/validate", tag = "checks", params(CheckQuery), security((), ("token" = [])),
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
    post, path = "/v1/render", tag = "checks", params(CheckQuery), security((), ("token" = [])),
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
    max_spare_hosts: Option<usize>,
}

async fn answer(call: Call, command: Command, question: Question) -> Result<HttpResponse, Refusal> {
    let (server, request, Query(query), payload) = call;
    let mut share = server.memory.share();
    let body = server.bodies.receive(&request, payload, &mut share).await?;
    let answer = server.workers.in_turn(share, async |turn| {
        turn.run(move || read(command, body, query)).await?.answer(question, &server, &request, turn).await
    });
    answer.await
}

fn read(command: Command, body: Body, mut query: CheckQuery) -> Result<Check, Refusal> {
    let (mut request, plain) = match body.format {
        Format::Request => (body.into_request()?, None),
        Format::Manifests => {
            let name = query.filename.take().unwrap_or_default();
            (CheckRequest::default(), Some(Manifests::read(label(&name), body.into_bytes()?)))
        }
    };
    let max_spare_hosts = query.max_spare_hosts;
    query.override_in(&mut request);
    Ok(Check { max_spare_hosts, ..Check::new(command, request, plain)? })
}

impl Check {
    /// `plain` is a body of manifests: the state for `rollout`, and the files for every other command.
    pub fn new(command: Command, request: CheckRequest, plain: Option<Manifests>) -> Result<Self, Refusal> {
        let (has_files, has_state) = match command {
            Command::Rollout => (
                request.files.iter().any(|file| !file.content.is_empty()),
                plain.is_some() || !request.state.is_empty(),
            ),
            _ => (plain.is_some() || !request.files.is_empty(), !request.state.is_empty()),
        };
        let (has_base, deletes) = (request.base.is_some(), !request.delete.is_empty());
        // One empty file says that there is none. Beside others it is what a failed command left.
        let has_gap = |files: &[InputFile]| files.len() > 1 && files.iter().any(|file| file.content.trim().is_empty());
        let conflicts = [
            (has_gap(&request.state), "a file of state is empty: did the command that wrote it work?"),
            (command != Command::Rollout && !has_files && !deletes, "files is empty: there is nothing to check"),
            (command == Command::Rollout && has_files, "rollout takes no files: send state, or ask for a plan"),
            (command != Command::Plan && has_base, "only plan takes a base"),
            (command != Command::Plan && request.previous.is_some(), "only plan takes previous"),
            (command != Command::Plan && deletes, "only plan takes delete"),
            (
                deletes && !has_files && request.options.prune == Some(true),
                "pruning needs files, or all of the base would go",
            ),
            (request.live && (has_state || has_base), "live cannot be combined with state or base"),
        ];
        if let Some((_, message)) = conflicts.into_iter().find(|(holds, _)| *holds) {
            return Err(Refusal::Unusable(message.into()));
        }
        let needs_state = matches!(command, Command::Plan | Command::Rollout);
        let is_live = request.live || (needs_state && !has_state && !has_base);

        let scope = is_live.then_some(ReadScope {
            purpose: if needs_state { Purpose::Machines } else { Purpose::Admission },
            all_namespaces: request.all_namespaces || command == Command::Rollout,
        });

        let (mut inputs, options) = request.into_inputs(Timestamp::now());
        if deletes && inputs.deleted.objects().is_empty() && inputs.deleted.faults().is_empty() {
            return Err(Refusal::Unusable("delete holds no Kubernetes object".into()));
        }
        match (plain, command) {
            (Some(state), Command::Rollout) => inputs.state = state,
            (Some(files), _) => inputs.files = files,
            (None, _) => {}
        }
        Ok(Self { inputs, options, scope, max_spare_hosts: None })
    }

    pub async fn answer(
        self,
        question: Question,
        server: &Server,
        request: &HttpRequest,
        turn: &Turn,
    ) -> Result<HttpResponse, Refusal> {
        let Self { mut inputs, mut options, scope, max_spare_hosts } = self;
        let mut is_narrowed = false;
        let outcome = if let Some(scope) = scope {
            let live = server.cluster()?;
            let caller = live.caller(request).await?;
            let shared = Arc::new(inputs);
            let state = live.state(turn, caller.clone(), scope, shared.clone(), &options).await?;
            inputs = Arc::unwrap_or_clone(shared);
            (inputs.state, is_narrowed) = (state.objects, state.is_narrowed);
            let read = live.read_as(turn, caller.clone(), async move |source| {
                read_for_plan(source, &mut inputs, &mut options).await.map(|()| (inputs, options))
            });
            (inputs, options) = read.await?;
            live.check(turn, caller, inputs, move |inputs| question(inputs, &options)).await?
        } else {
            turn.run(move || Ok(question(&inputs, &options))).await?
        };
        let audience = Audience::of(request);
        let report = turn.run(move || {
            let mut report = audience.word(outcome)?;
            report.assumptions.extend(is_narrowed.then(|| "Only the namespaces that you may read count.".into()));
            if max_spare_hosts.is_some() {
                report.judge(&Policy { max_spare_hosts, ..Policy::default() });
            }
            Serialised::of(&report)
        });
        Ok(report.await?.respond())
    }
}

fn label(filename: &str) -> &str {
    if filename.is_empty() { "<body>" } else { filename }
}
