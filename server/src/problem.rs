//! The kinds of problem: the one table behind a problem document's `type`, `title` and status.

use actix_web::http::StatusCode;
use capi_check::rest::Problem;

use crate::refusal::Refusal;

macro_rules! kinds {
    ($($kind:ident = $status:ident, $name:literal, $title:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind {
            $($kind,)*
        }

        /// Clients branch on the names, so none is ever renamed.
        const TABLE: &[(Kind, StatusCode, &str, &str)] = &[$((Kind::$kind, StatusCode::$status, $name, $title),)*];
    };
}

kinds! {
    EmptyBody = BAD_REQUEST, "empty-body", "The body is empty";
    BrokenBody = BAD_REQUEST, "broken-body", "The body broke off, or is not gzip";
    BrokenJson = BAD_REQUEST, "broken-json", "The body is not JSON";
    NotARequest = BAD_REQUEST, "not-a-request", "The JSON body is not a request";
    UnknownField = BAD_REQUEST, "unknown-field", "The request has no such field";
    InvalidField = BAD_REQUEST, "invalid-field", "A field is missing or has the wrong form";
    BrokenForm = BAD_REQUEST, "broken-form", "The body is not a multipart form";
    UnknownPart = BAD_REQUEST, "unknown-part", "The form has no such part";
    UnknownParameter = BAD_REQUEST, "unknown-parameter", "The route has no such parameter";
    InvalidParameter = BAD_REQUEST, "invalid-parameter", "A parameter has the wrong form";
    RefusedPreflight = BAD_REQUEST, "refused-preflight", "Pages of this origin may not make this request";
    Unauthenticated = UNAUTHORIZED, "unauthenticated", "The token is missing or not accepted";
    Forbidden = FORBIDDEN, "forbidden", "What the request needs may not be read";
    CrossSiteForm = FORBIDDEN, "cross-site-form", "A page of another site sent the form";
    NotFound = NOT_FOUND, "not-found", "What the request names does not exist";
    UnknownRoute = NOT_FOUND, "unknown-route", "There is no such route";
    WrongMethod = METHOD_NOT_ALLOWED, "wrong-method", "The route does not take this method";
    SlowUpload = REQUEST_TIMEOUT, "slow-upload", "The body arrived too slowly";
    BodyTooLarge = PAYLOAD_TOO_LARGE, "body-too-large", "The body is past the size limit";
    TooManyParts = PAYLOAD_TOO_LARGE, "too-many-parts", "The form has too many parts";
    TooMuchMemory = PAYLOAD_TOO_LARGE, "too-much-memory", "The request needs more memory than one may take";
    AnswerTooLong = PAYLOAD_TOO_LARGE, "answer-too-long", "The report is past the size limit";
    UnsupportedType = UNSUPPORTED_MEDIA_TYPE, "unsupported-type", "The Content-Type is not accepted";
    UnsupportedEncoding = UNSUPPORTED_MEDIA_TYPE, "unsupported-encoding", "The Content-Encoding is not accepted";
    MissingInput = UNPROCESSABLE_ENTITY, "missing-input", "The check needs an input that was not sent";
    EmptyFile = UNPROCESSABLE_ENTITY, "empty-file", "A file holds no object";
    ConflictingInputs = UNPROCESSABLE_ENTITY, "conflicting-inputs", "The check does not take these inputs together";
    NoCluster = UNPROCESSABLE_ENTITY, "no-cluster", "The request needs a cluster, and the server has none";
    UnusableOption = UNPROCESSABLE_ENTITY, "unusable-option", "The check cannot run with this option";
    UnusableInput = UNPROCESSABLE_ENTITY, "unusable-input", "The check cannot run on these objects";
    QueueFull = TOO_MANY_REQUESTS, "queue-full", "The queue is full";
    BodiesWaiting = TOO_MANY_REQUESTS, "bodies-waiting", "Too many bodies are waiting";
    MemoryInUse = TOO_MANY_REQUESTS, "memory-in-use", "Other requests hold the memory";
    Crashed = INTERNAL_SERVER_ERROR, "crashed", "The server has a fault";
    TimedOut = SERVICE_UNAVAILABLE, "timed-out", "The check ran out of time";
    ClusterUnavailable = SERVICE_UNAVAILABLE, "cluster-unavailable", "The server cannot read its cluster just now";
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    pub fn status(self) -> StatusCode {
        TABLE[self as usize].1
    }

    /// The end of its `type`.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].2
    }

    pub fn title(self) -> &'static str {
        TABLE[self as usize].3
    }

    /// `detail` says what is wrong, and what to do.
    pub fn because(self, detail: impl Into<String>) -> Refusal {
        Refusal::Of(self, detail.into())
    }

    pub fn document(self, detail: String) -> Problem {
        Problem::new(format!("urn:capi-check:problem:{}", self.name()), self.status().as_u16(), self.title(), detail)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_kind_under_its_status() {
        let manual = include_str!("../../docs/rest-api.md");
        for kind in Kind::all() {
            let (status, name) = (format!("| {} |", kind.status().as_u16()), format!("`{}`", kind.name()));
            assert!(manual.lines().any(|row| row.starts_with(&status) && row.contains(&name)), "{name}");
        }
    }
}
