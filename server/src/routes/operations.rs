//! Probes and metrics.

use actix_web::http::header::AUTHORIZATION;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use capi_check::rest::Problem;

use super::Server;
use crate::gauges;
use crate::live::Live;
use crate::metrics::Metrics;
use crate::openapi::TokenRefusals;
use crate::refusal::Refusal;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Is the server running?
#[utoipa::path(
    get, path = "/healthz", tag = "operations",
    responses((status = OK, description = "It is, however busy", body = String, content_type = "text/plain")),
)]
pub(crate) async fn health() -> &'static str {
    "ok\n"
}

/// Can the server answer every check?
#[utoipa::path(
    get, path = "/readyz", tag = "operations",
    responses(
        (status = OK, description = "It can", body = String, content_type = "text/plain"),
        (status = 503, description = "Its view of its cluster is stale", body = Problem, content_type = "application/problem+json"),
    ),
)]
pub(crate) async fn readiness(server: Data<Server>) -> Result<&'static str, Refusal> {
    server.live.as_ref().map(Live::survey).transpose()?;
    Ok("ok\n")
}

/// Metrics for Prometheus
///
/// With a token, a server that has a cluster adds gauges of the Clusters that the caller may see.
#[utoipa::path(
    get, path = "/metrics", tag = "operations", security((), ("token" = [])),
    responses(
        (status = OK, description = "OpenMetrics text", body = String, content_type = "application/openmetrics-text"),
        TokenRefusals,
    ),
)]
pub(crate) async fn metrics(
    server: Data<Server>,
    metrics: Data<Metrics>,
    request: HttpRequest,
) -> Result<HttpResponse, Refusal> {
    let mut registry = metrics.registry(&server);
    if let Some(live) = &server.live {
        let survey = live.survey().ok();
        gauges::of_cache(&mut registry, live, survey.is_none());
        // A stale server says so to a scraper with a token too, although it may be unable to review that token.
        if let Some(survey) = survey.filter(|_| request.headers().contains_key(AUTHORIZATION)) {
            let namespaces = live.caller(&request).await?.readable(survey.namespaces()).await?;
            gauges::of_clusters(&mut registry, namespaces.iter().flat_map(|namespace| &survey.clusters[namespace]));
        }
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).or(Err(Refusal::Crashed))?;
    Ok(HttpResponse::Ok().content_type(OPEN_METRICS).body(text))
}
