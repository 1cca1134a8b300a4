//! `explain` over REST.

use actix_web::web::{Json, Path};
use capi_check::report::Code;
use capi_check::rest::Problem;

use crate::refusal::Refusal;

/// Every code of a finding or a reason
#[utoipa::path(
    get, path = "/v1/codes", tag = "codes", operation_id = "listCodes",
    responses((status = OK, description = "The codes, sorted by name", body = [Code])),
)]
pub(crate) async fn list() -> Json<Vec<&'static Code>> {
    Json(Code::all())
}

/// What does this code mean, and how do I fix it?
#[utoipa::path(
    get, path = "/v1/codes/{code}", tag = "codes",
    params(("code" = String, Path, description = "The `code` of a finding or a reason", example = "unknown-variable")),
    responses(
        (status = OK, description = "The explanation", body = Code),
        (status = NOT_FOUND, description = "There is no such code", body = Problem, content_type = "application/problem+json"),
    ),
)]
pub(crate) async fn explain(code: Path<String>) -> Result<Json<&'static Code>, Refusal> {
    Code::find(&code).map(Json).ok_or_else(|| Refusal::NotFound("there is no such code: /v1/codes lists them".into()))
}
