//! Probes and metrics.

use actix_web::HttpResponse;
use actix_web::web::Data;

use super::Server;
use crate::metrics::Metrics;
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
    responses((status = OK, description = "It can", body = String, content_type = "text/plain")),
)]
pub(crate) async fn readiness() -> &'static str {
    "ok\n"
}

/// Metrics for Prometheus
#[utoipa::path(
    get, path = "/metrics", tag = "operations",
    responses((status = OK, description = "OpenMetrics text", body = String, content_type = "application/openmetrics-text")),
)]
pub(crate) async fn metrics(server: Data<Server>, metrics: Data<Metrics>) -> Result<HttpResponse, Refusal> {
    let registry = metrics.registry(&server.workers);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).or(Err(Refusal::Crashed))?;
    Ok(HttpResponse::Ok().content_type(OPEN_METRICS).body(text))
}
