//! Every way in which a request gets no answer, with its status.

use actix_web::http::StatusCode;
use actix_web::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use actix_web::{HttpResponse, ResponseError};

use crate::problem::Kind;

const RETRY_SECONDS: u32 = 2;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{1}")]
    Of(Kind, String),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("the body did not arrive within the limit of {0} s (--timeout): send it with Content-Encoding: gzip")]
    SlowUpload(u64),
    #[error(
        "the body is larger than the limit of {0} MiB (--max-body-mib), which also holds after decompression: send \
         fewer objects at once"
    )]
    TooLarge(usize),
    #[error(
        "the request needs more than the {share_mib} MiB of memory that one may take of the limit of {limit_mib} MiB \
         (--max-memory-mib): check fewer objects or Machines at once, or run the plugin locally"
    )]
    NeverFits { share_mib: isize, limit_mib: isize },
    #[error("the server has all the work that it can take (--max-queued): try again shortly")]
    QueueFull,
    #[error("the bodies of other requests fill four times the size limit (--max-body-mib): try again shortly")]
    BodiesWaiting,
    #[error("other requests hold too much of the limit of {0} MiB of memory (--max-memory-mib): try again shortly")]
    MemoryInUse(isize),
    #[error("the check failed through a fault of the server")]
    Crashed,
    #[error("the check did not finish within the limit of {0} s (--timeout)")]
    TimedOut(u64),
    #[error("{0}")]
    Unavailable(String),
}

impl From<capi_check::Error> for Refusal {
    fn from(error: capi_check::Error) -> Self {
        match error {
            capi_check::Error::NotFound(message) => Self::NotFound(message),
            capi_check::Error::BadOption(message) => Kind::UnusableOption.because(message),
            other => Kind::UnusableInput.because(other.to_string()),
        }
    }
}

impl Refusal {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Of(kind, _) => *kind,
            Self::Unauthenticated(_) => Kind::Unauthenticated,
            Self::Forbidden(_) => Kind::Forbidden,
            Self::NotFound(_) => Kind::NotFound,
            Self::SlowUpload(_) => Kind::SlowUpload,
            Self::TooLarge(_) => Kind::BodyTooLarge,
            Self::NeverFits { .. } => Kind::TooMuchMemory,
            Self::QueueFull => Kind::QueueFull,
            Self::BodiesWaiting => Kind::BodiesWaiting,
            Self::MemoryInUse(_) => Kind::MemoryInUse,
            Self::Crashed => Kind::Crashed,
            Self::TimedOut(_) => Kind::TimedOut,
            Self::Unavailable(_) => Kind::ClusterUnavailable,
        }
    }
}

impl ResponseError for Refusal {
    fn status_code(&self) -> StatusCode {
        self.kind().status()
    }

    /// The status and headers. [`crate::middleware::problem_documents`] writes the body, as for the framework's errors.
    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        match self.status_code() {
            StatusCode::UNAUTHORIZED => response.insert_header((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                response.insert_header((RETRY_AFTER, RETRY_SECONDS))
            }
            _ => &mut response,
        }
        .finish()
    }
}
