//! Keeping other sites' pages from posting forms, which a browser sends without first asking the server.

use actix_web::HttpRequest;
use actix_web::http::header::{HOST, ORIGIN};

use crate::problem::Kind;
use crate::refusal::Refusal;

/// `allowed` are the origins of `--cors-origin`. A client that is no browser sends neither header, and passes.
pub(crate) fn check(request: &HttpRequest, allowed: &[String]) -> Result<(), Refusal> {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let origin = header(ORIGIN.as_str());
    let is_our_own = match (header("sec-fetch-site"), origin) {
        (Some(site), _) => ["same-origin", "none"].contains(&site),
        // Browsers send the header above only over HTTPS and to loopback.
        (None, Some(origin)) => {
            let host = header(HOST.as_str()).or(request.uri().authority().map(|authority| authority.as_str()));
            origin.split_once("://").is_some_and(|(_, theirs)| Some(theirs) == host)
        }
        (None, None) => true,
    };
    if is_our_own || allowed.iter().any(|allowed| Some(&**allowed) == origin) {
        return Ok(());
    }
    Err(Kind::CrossSiteForm
        .because("a page of another origin may send forms only if the server's operator allows it (--cors-origin)"))
}
