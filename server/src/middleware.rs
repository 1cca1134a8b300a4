//! What happens around every route.

use std::time::Instant;

use actix_cors::{Cors, CorsError};
use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::middleware::Next;
use actix_web::web::Data;
use capi_check::rest::Problem;

use crate::metrics::Metrics;
use crate::problem::Kind;
use crate::refusal::Refusal;
use crate::routes::PASSED;

const PREFLIGHT_SECONDS: usize = 600;
/// An error may quote the request, which can be of any length.
const MAX_DETAIL_BYTES: usize = 4096;

/// Gives every error a problem document, whether it is ours or the framework's.
pub(crate) async fn problem_documents(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let response = next.call(request).await?;
    let status = response.status();
    if status < StatusCode::BAD_REQUEST {
        return Ok(response.map_into_boxed_body());
    }
    let refusal = refusal_of(response.response().error(), status);
    let detail = refusal.to_string();
    let end = detail.floor_char_boundary(MAX_DETAIL_BYTES);
    let detail = if end < detail.len() { format!("{}…", &detail[..end]) } else { detail };
    let document = serde_json::to_vec(&refusal.kind().document(detail))?;
    Ok(response.map_body(|head, _| {
        head.status = refusal.kind().status();
        head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(Problem::MEDIA_TYPE));
        BoxBody::new(document)
    }))
}

fn refusal_of(error: Option<&actix_web::Error>, status: StatusCode) -> Refusal {
    match (error, status) {
        (Some(error), _) if let Some(refusal) = error.as_error::<Refusal>() => refusal.clone(),
        (Some(error), _) if error.as_error::<CorsError>().is_some() => Kind::RefusedPreflight
            .because("a page may call the API only if the server's operator allows its origin (--cors-origin)"),
        (_, StatusCode::METHOD_NOT_ALLOWED) => {
            Kind::WrongMethod.because("the route does not take this method: see the Allow header")
        }
        _ if status.is_client_error() => Kind::UnknownRoute.because("there is no such route: /docs lists them"),
        _ => Refusal::Crashed,
    }
}

/// Logs and counts by route pattern, so that no name or other text of a request reaches a log or a label.
pub(crate) async fn observe(
    metrics: Data<Metrics>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let start = Instant::now();
    let response = next.call(request).await?;
    let route = response.request().match_pattern().unwrap_or_else(|| "none".into());
    let (status, seconds) = (response.status().as_u16(), start.elapsed().as_secs_f64());
    let peer = response.request().peer_addr().map(|peer| tracing::field::display(peer.ip()));
    if ["/healthz", "/readyz", "/metrics"].contains(&route.as_str()) {
        tracing::debug!(route, status, seconds, peer, "request");
    } else {
        tracing::info!(route, status, seconds, peer, "request");
    }
    metrics.record(route, status, seconds);
    Ok(response)
}

pub(crate) fn cors(origins: &[String]) -> Cors {
    let cors = Cors::default()
        .allowed_methods(["GET", "POST"])
        .allowed_headers([header::AUTHORIZATION, header::CONTENT_TYPE, header::CONTENT_ENCODING, header::IF_NONE_MATCH])
        .expose_headers([HeaderName::from_static(PASSED), header::ETAG, header::RETRY_AFTER])
        .max_age(PREFLIGHT_SECONDS);
    origins.iter().fold(cors, |cors, origin| cors.allowed_origin(origin))
}
