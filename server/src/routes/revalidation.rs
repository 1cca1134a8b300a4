//! Answers that a client which polls need not fetch again.

use actix_web::http::header::{CACHE_CONTROL, ETag, EntityTag, Header, IfNoneMatch, VARY};
use actix_web::{HttpRequest, HttpResponse};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::refusal::Refusal;

const TAG_BYTES: usize = 16;

/// 304 if the client has an answer of this `essence`. The tag is weak: the time of a count may differ, and the encoding.
pub(super) fn respond(
    request: &HttpRequest,
    essence: &impl Serialize,
    answer: &impl Serialize,
) -> Result<HttpResponse, Refusal> {
    let digest = Sha256::digest(serde_json::to_vec(essence).or(Err(Refusal::Crashed))?);
    let tag = EntityTag::new_weak(digest[..TAG_BYTES].iter().map(|byte| format!("{byte:02x}")).collect());
    let is_known = match IfNoneMatch::parse(request) {
        Ok(IfNoneMatch::Any) => true,
        Ok(IfNoneMatch::Items(known)) => known.iter().any(|known| known.weak_eq(&tag)),
        Err(_) => false,
    };
    let mut response = if is_known { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    // A browser may keep the answer, and must ask with the same token before each use.
    response.insert_header(ETag(tag)).insert_header((CACHE_CONTROL, "private, no-cache"));
    response.insert_header((VARY, "Authorization"));
    Ok(if is_known { response.finish() } else { response.json(answer) })
}
