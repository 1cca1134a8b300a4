//! Which answers and failures are worth another request, and where to send it.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::time::Duration;

use http::header::{LOCATION, RETRY_AFTER};
use http::{Method, Response, StatusCode};
use url::{Position, Url};

const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(crate) fn backoff(attempt: u32) -> Duration {
    Duration::from_millis(100 << attempt)
}

/// A busy server is always asked again, and a failing one if it says when.
pub(crate) fn pause_asked_for<B>(answer: &Response<B>, attempt: u32) -> Option<Duration> {
    let asked = answer.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    let asked = asked.map(|seconds| Duration::from_secs(seconds).min(LONGEST_PAUSE));
    match answer.status() {
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => asked.or(Some(backoff(attempt))),
        status if status.is_server_error() => asked,
        _ => None,
    }
}

/// Whether a connection was made, and then ended before the whole answer came.
pub(crate) fn was_dropped(error: &(dyn Error + 'static)) -> bool {
    if let Some(error) = error.downcast_ref::<io::Error>() {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        // `source` skips the error that an `io::Error` wraps.
        return matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
            || error.get_ref().is_some_and(|inner| was_dropped(inner));
    }
    error.downcast_ref::<hyper::Error>().is_some_and(|error| error.is_incomplete_message() || error.is_canceled())
        || error.source().is_some_and(was_dropped)
}

/// The path that a redirect leads to. None outside `root`, since the credentials would go along.
pub(crate) fn redirection<B>(root: &str, method: &Method, path: &str, answer: &Response<B>) -> Option<String> {
    let keeps_request = matches!(answer.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    if !(keeps_request || (method == Method::GET && answer.status().is_redirection())) {
        return None;
    }
    let location = answer.headers().get(LOCATION)?.to_str().ok()?;
    let target = Url::parse(&format!("{root}{path}")).ok()?.join(location).ok()?;
    let root = Url::parse(root).ok()?;
    let below = target[Position::BeforePath..Position::AfterQuery].strip_prefix(root.path().trim_end_matches('/'))?;
    (target.origin() == root.origin() && below.starts_with('/')).then(|| below.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_is_followed_only_within_the_server() {
        let follow = |location: &str| {
            let answer = Response::builder().status(307).header(LOCATION, location).body(()).unwrap();
            redirection("https://api.invalid/k8s", &Method::GET, "/apis", &answer)
        };
        for inside in ["/k8s/b?c=d", "b?c=d", "https://api.invalid:443/k8s/b?c=d"] {
            assert_eq!(follow(inside).as_deref(), Some("/b?c=d"), "{inside}");
        }
        for outside in ["http://api.invalid/k8s/b", "//other.invalid/k8s/b", "/k8s-other/b", "/b"] {
            assert_eq!(follow(outside), None, "{outside}");
        }
    }
}
