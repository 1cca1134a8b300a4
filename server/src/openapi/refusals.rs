//! The error responses that operations share.

use std::collections::BTreeMap;

use capi_check::rest::Problem;
use utoipa::IntoResponses;
use utoipa::openapi::header::HeaderBuilder;
use utoipa::openapi::{Content, Object, Ref, RefOr, Response, ResponseBuilder, Type};

use crate::problem::Kind;

const STATUSES: [u16; 10] = [400, 401, 403, 404, 408, 413, 415, 422, 429, 503];

/// The kinds of problem that have this status, each with the end of its `type`.
fn meaning(status: u16) -> String {
    let kinds = Kind::all().filter(|kind| kind.status() == status);
    Vec::from_iter(kinds.map(|kind| format!("{} (`{}`).", kind.title(), kind.name()))).join(" ")
}

/// The problem documents of the statuses in `STATUSES` that `keep` picks.
fn problems(keep: impl Fn(u16) -> bool) -> BTreeMap<String, RefOr<Response>> {
    let response = |status| {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response = ResponseBuilder::new().description(meaning(status)).content(Problem::MEDIA_TYPE, content);
        let wait =
            HeaderBuilder::new().schema(Some(Object::with_type(Type::Integer))).description(Some("Seconds to wait"));
        if [429, 503].contains(&status) { response.header("Retry-After", wait.build()) } else { response }
    };
    let kept = STATUSES.into_iter().filter(|&status| keep(status));
    kept.map(|status| (status.to_string(), response(status).build().into())).collect()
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
    OcmRefusals: |status| ![401, 404].contains(&status);
}
