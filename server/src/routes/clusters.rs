//! One Cluster of the server's management cluster.

use actix_web::web::{Data, Path};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::report::{Command, Report};
use capi_check::rest::CheckRequest;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Server;
use super::checks::Check;
use super::format::Presentation;
use super::gates::{Gates, MachineGates};
use crate::live::Live;
use crate::openapi::ClusterRefusals;
use crate::refusal::Refusal;
use crate::request::parameters;

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(crate) struct RolloutQuery {
    /// The time of the check.
    #[param(value_type = Option<String>, format = DateTime)]
    at: Option<Timestamp>,
    /// Use the rules of this Cluster API release, such as `v1.12`.
    capi_version: Option<String>,
}

/// Which Machines of this Cluster are outdated now, and why?
#[utoipa::path(
    get, path = "/v1/clusters/{namespace}/{name}/rollout", tag = "clusters", operation_id = "clusterRollout",
    params(
        ("namespace" = String, Path, description = "The Cluster's namespace", example = "retail"),
        ("name" = String, Path, description = "The Cluster's name", example = "shop"),
        Presentation, Gates, MachineGates, RolloutQuery,
    ),
    security(("token" = [])),
    responses((status = OK, description = "Every Machine, with the reasons", body = Report), ClusterRefusals),
)]
pub(crate) async fn rollout(
    server: Data<Server>,
    request: HttpRequest,
    path: Path<(String, String)>,
) -> Result<HttpResponse, Refusal> {
    let (namespace, name) = path.into_inner();
    let query: RolloutQuery = parameters::read(&request)?;
    live(&server)?.caller(&request).await?;
    let mut asked = CheckRequest::default();
    asked.at = query.at;
    asked.options.capi_version = query.capi_version;
    asked.options.namespace = Some(namespace);
    asked.options.cluster = Some(name);
    let mut check = Check::new(Command::Rollout, asked, None)?;
    check.answer.presentation = parameters::read(&request)?;
    check.answer.policy = parameters::read::<Gates>(&request)?.policy(parameters::read(&request)?)?;
    let share = server.memory.share();
    server.workers.in_turn(share, async |turn| check.answer(capi_check::rollout, &server, &request, turn).await).await
}

pub(super) fn live(server: &Server) -> Result<&Live, Refusal> {
    server.live.as_ref().ok_or_else(|| Refusal::NotFound("this server has no cluster: start it with --live".into()))
}
