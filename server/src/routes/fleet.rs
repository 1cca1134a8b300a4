//! The Clusters of the server's management cluster, listed and counted for dashboards.

use std::collections::BTreeSet;
use std::sync::Arc;

use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use capi_check::overview::{ClusterSummary, Filter, FleetTotals, Verdict};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::clusters::live;
use super::{Server, revalidation};
use crate::live::Survey;
use crate::openapi::ClusterRefusals;
use crate::problem::Kind;
use crate::refusal::Refusal;
use crate::request::parameters;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

#[derive(Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(crate) struct Choice {
    /// Only the Clusters of this namespace.
    namespace: Option<String>,
    /// Only those whose labels match this Kubernetes selector, such as `env=prod,tier in (a,b)`.
    selector: Option<String>,
    /// Only those with one of these verdicts. Repeat it, or join them with commas.
    verdict: Option<Vec<Verdict>>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    /// The most Clusters on a page.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
    /// The `continue` of the previous page.
    #[serde(rename = "continue")]
    after: Option<String>,
}

/// One page of Clusters.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClusterList<'a> {
    /// Sorted by namespace and name.
    #[schema(value_type = Vec<ClusterSummary>)]
    items: Vec<&'a ClusterSummary>,
    /// When the Machines were counted.
    #[schema(value_type = String, format = DateTime)]
    counted_at: Timestamp,
    /// Asks for the next page. Absent on the last.
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

/// The totals of the chosen Clusters.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fleet {
    /// Over all pages of the list.
    totals: FleetTotals,
    /// When the Machines were counted.
    #[schema(value_type = String, format = DateTime)]
    counted_at: Timestamp,
}

/// Which Clusters need attention?
///
/// Lists the namespaces in which the caller may list Clusters and Machines. Counts follow a change within seconds.
#[utoipa::path(
    get, path = "/v1/clusters", tag = "clusters", operation_id = "listClusters", security(("token" = [])),
    params(Choice, Paging, ("If-None-Match" = Option<String>, Header, nullable = false, description = "The `ETag` of an earlier answer")),
    responses(
        (status = OK, description = "A page of Clusters", body = ClusterList, headers(("ETag" = String))),
        (status = NOT_MODIFIED, description = "The page is as it was, but for `countedAt`", headers(("ETag" = String))),
        ClusterRefusals,
    ),
)]
pub(crate) async fn list(server: Data<Server>, request: HttpRequest) -> Result<HttpResponse, Refusal> {
    let Paging { limit, after } = parameters::read(&request)?;
    let limit = Some(limit.unwrap_or(DEFAULT_LIMIT)).filter(|limit| (1..=MAX_LIMIT).contains(limit));
    let limit = limit.ok_or_else(|| Kind::InvalidParameter.because(format!("limit must be from 1 to {MAX_LIMIT}")))?;
    let after = after.as_deref().filter(|it| !it.is_empty()).map_or(Some(("", "")), |it| it.split_once('/'));
    let after = after.ok_or_else(|| Kind::InvalidParameter.because("continue is not that of a previous page"))?;

    let chosen = Chosen::by(&server, &request, after.0).await?;
    let mut rest = chosen.clusters().filter(|cluster| (&*cluster.namespace, &*cluster.name) > after);
    let items: Vec<_> = rest.by_ref().take(limit).collect();
    let next = rest.next().and(items.last()).map(|last| format!("{}/{}", last.namespace, last.name));
    let page = ClusterList { items, counted_at: chosen.survey.time, next };
    revalidation::respond(&request, &(&chosen.choice, &page.items, &page.next), &page)
}

/// How is the fleet doing?
///
/// Counts the Clusters that `/v1/clusters` lists under the same filters, by verdict and by reason, and their Machines.
#[utoipa::path(
    get, path = "/v1/clusters/totals", tag = "clusters", operation_id = "fleetTotals", security(("token" = [])),
    params(Choice, ("If-None-Match" = Option<String>, Header, nullable = false, description = "The `ETag` of an earlier answer")),
    responses(
        (status = OK, description = "The totals", body = Fleet, headers(("ETag" = String))),
        (status = NOT_MODIFIED, description = "The totals are as they were", headers(("ETag" = String))),
        ClusterRefusals,
    ),
)]
pub(crate) async fn totals(server: Data<Server>, request: HttpRequest) -> Result<HttpResponse, Refusal> {
    let chosen = Chosen::by(&server, &request, "").await?;
    let fleet = Fleet { totals: chosen.clusters().collect(), counted_at: chosen.survey.time };
    revalidation::respond(&request, &(&chosen.choice, &fleet.totals), &fleet)
}

/// The Clusters that a request chooses, of those that its caller may see.
struct Chosen {
    choice: Choice,
    filter: Filter,
    survey: Arc<Survey>,
    namespaces: BTreeSet<String>,
}

impl Chosen {
    /// No rights are reviewed for the namespaces before `first`.
    async fn by(server: &Server, request: &HttpRequest, first: &str) -> Result<Self, Refusal> {
        let live = live(server)?;
        let caller = live.caller(request).await?;
        let choice: Choice = parameters::read(request)?;
        let filter =
            Filter::new(choice.selector.as_deref().unwrap_or_default(), choice.verdict.clone().unwrap_or_default());
        let filter = filter.map_err(|error| Kind::InvalidParameter.because(error.to_string()))?;

        let survey = live.survey()?;
        let namespaces = match choice.namespace.as_deref().filter(|it| !it.is_empty()) {
            Some(namespace) if caller.may_see_machines(Some(namespace)).await? => [namespace.into()].into(),
            Some(it) => {
                return Err(Refusal::Forbidden(format!("you may not list Clusters and Machines in namespace {it}")));
            }
            None => caller.readable(survey.namespaces().filter(|namespace| *namespace >= first)).await?,
        };
        Ok(Self { choice, filter, survey, namespaces })
    }

    fn clusters(&self) -> impl Iterator<Item = &ClusterSummary> {
        let visible = self.namespaces.iter().filter_map(|namespace| self.survey.clusters.get(namespace)).flatten();
        visible.filter(|cluster| self.filter.keeps(cluster))
    }
}
