//! The error responses that operations share.

use std::collections::BTreeMap;

use capi_check::rest::Problem;
use utoipa::IntoResponses;
use utoipa::openapi::header::HeaderBuilder;
use utoipa::openapi::{Content, Object, Ref, RefOr, Response, ResponseBuilder, Type};

const MEANINGS: [(u16, &str); 10] = [
    (400, "The body or a parameter is malformed"),
    (401, "Reading the server's cluster needs a valid bearer token"),
    (403, "The caller may not read a namespace or a kind that the request names"),
    (404, "What the request names does not exist"),
    (408, "The body arrived too slowly"),
    (413, "The body is past the size limit, or the request needs more memory than one may take"),
    (415, "The Content-Type or Content-Encoding is not accepted"),
    (422, "The check cannot run on these inputs and options"),
    (429, "The server is busy"),
    (503, "The check ran out of time, or the server's view of its cluster is not current"),
];

/// The problem documents of the statuses in `MEANINGS` that `keep` picks.
fn problems(keep: impl Fn(u16) -> bool) -> BTreeMap<String, RefOr<Response>> {
    let response = |status, meaning| {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response = ResponseBuilder::new().description(meaning).content(Problem::MEDIA_TYPE, content);
        let wait =
            HeaderBuilder::new().schema(Some(Object::with_type(Type::Integer))).description(Some("Seconds to wait"));
        if [429, 503].contains(&status) { response.header("Retry-After", wait.build()) } else { response }
    };
    let kept = MEANINGS.into_iter().filter(|&(status, _)| keep(status));
    kept.map(|(status, meaning)| (status.to_string(), response(status, meaning).build().into())).collect()
}

/// Declares the sets that routes name, each by the statuses that it has.
macro_rules! refusals {
    ($($(#[$doc:meta])* $name:ident: $has:expr;)*) => {$(
        $(#[$doc])*
        pub(crate) struct $name;

        impl IntoResponses for $name {
            fn responses() -> BTreeMap<String, RefOr<Response>> {
                problems($has)
            }
        }
    )*};
}

refusals! {
    /// Of an operation that takes a body.
    CheckRefusals: |_| true;
    /// Of an operation that reads the server's cluster and takes no body.
    ClusterRefusals: |status| ![408, 415].contains(&status);
    /// Of an operation that only reviews the caller's token.
    TokenRefusals: |status| [401, 429, 503].contains(&status);
    /// Those of a check that reads no cluster and looks nothing up by name.
    OcmRefusals: |status| ![401, 403, 404].contains(&status);
}
