//! The Clusters of the server's management cluster, for dashboards.

use actix_web::web::{Data, Json, Path, Query};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::report::{Command, Report};
use capi_check::rest::CheckRequest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Server;
use super::checks::Check;
use super::format::Presentation;
use super::gates::{Gates, MachineGates};
use crate::live::{ClusterSummary, Live};
use crate::openapi::ClusterRefusals;
use crate::problem::Kind;
use crate::refusal::Refusal;
use crate::request::parameters;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct ListQuery {
    /// List this namespace only.
    namespace: Option<String>,
    /// The most Clusters on a page.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
    /// The `continue` of the previous page.
    #[serde(rename = "continue")]
    after: Option<String>,
}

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

/// One page of Clusters.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClusterList {
    /// Sorted by namespace and name.
    items: Vec<ClusterSummary>,
    /// When the Machines were counted.
    #[schema(value_type = String, format = DateTime)]
    counted_at: Timestamp,
    /// Asks for the next page. Absent on the last.
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

/// Which Clusters have outdated Machines?
///
/// Lists the namespaces in which the caller may list Clusters and Machines. Counts follow a change within seconds.
#[utoipa::path(
    get, path = "/v1/clusters", tag = "clusters", operation_id = "listClusters", params(ListQuery),
    security(("token" = [])),
    responses((status = OK, description = "A page of Clusters", body = ClusterList), ClusterRefusals),
)]
pub(crate) async fn list(
    server: Data<Server>,
    request: HttpRequest,
    Query(query): Query<ListQuery>,
) -> Result<Json<ClusterList>, Refusal> {
    let live = live(&server)?;
    let caller = live.caller(&request).await?;
    let limit = Some(query.limit.unwrap_or(DEFAULT_LIMIT)).filter(|limit| (1..=MAX_LIMIT).contains(limit));
    let limit = limit.ok_or_else(|| Kind::InvalidParameter.because(format!("limit must be from 1 to {MAX_LIMIT}")))?;
    let after = query.after.as_deref().filter(|it| !it.is_empty()).map_or(Some(("", "")), |it| it.split_once('/'));
    let after = after.ok_or_else(|| Kind::InvalidParameter.because("continue is not that of a previous page"))?;

    let survey = live.survey()?;
    let namespaces = match query.namespace.filter(|it| !it.is_empty()) {
        Some(namespace) if caller.may_see_machines(Some(&namespace)).await? => [namespace].into(),
        Some(it) => {
            return Err(Refusal::Forbidden(format!("you may not list Clusters and Machines in namespace {it}")));
        }
        None => caller.readable(survey.namespaces().filter(|namespace| *namespace >= after.0)).await?,
    };
    let clusters = namespaces.iter().filter_map(|namespace| survey.clusters.get(namespace)).flatten();
    let mut rest = clusters.filter(|cluster| (&*cluster.namespace, &*cluster.name) > after);
    let items: Vec<_> = rest.by_ref().take(limit).cloned().collect();
    let next = rest.next().and(items.last()).map(|last| format!("{}/{}", last.namespace, last.name));
    Ok(Json(ClusterList { items, counted_at: survey.time, next }))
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

fn live(server: &Server) -> Result<&Live, Refusal> {
    server.live.as_ref().ok_or_else(|| Refusal::NotFound("this server has no cluster: start it with --live".into()))
}
