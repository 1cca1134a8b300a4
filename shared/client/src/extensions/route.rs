//! One way to one extension, and the limits of a call.

use std::sync::atomic::{AtomicUsize, Ordering};

use capi_check::ask::{Answer, Failure, HookCall};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::core::Status;
use tokio::sync::Semaphore;

use crate::connection::cause_of;

/// For each extension, so that a slow one delays no other. The topology controller makes up to 50.
const CALLS_AT_ONCE: usize = 32;
const MAX_ANSWER_MIB: usize = 8;
/// An extension that hangs would otherwise cost a whole timeout for every few Clusters of a fleet.
const TIMEOUTS_IN_A_ROW: usize = 2 * CALLS_AT_ONCE;

pub(super) struct Route {
    client: kube::Client,
    /// What precedes the path of a hook.
    path: String,
    /// The namespace of the Service, when the API server passes the calls on.
    proxied_to: Option<String>,
    slots: Semaphore,
    patience: Patience,
}

/// Tells an extension that hangs from one that is slow for some Clusters, whose timeouts all come at a round's end.
#[derive(Default)]
struct Patience {
    replies: AtomicUsize,
    /// Of the calls that began after the last reply.
    timeouts: AtomicUsize,
}

impl Patience {
    /// What to give to [`Self::timed_out`], or `None` if no more calls are made.
    fn begin(&self) -> Option<usize> {
        (self.timeouts.load(Ordering::Relaxed) < TIMEOUTS_IN_A_ROW).then(|| self.replies.load(Ordering::Relaxed))
    }

    fn timed_out(&self, replies_before: usize) {
        if self.replies.load(Ordering::Relaxed) == replies_before {
            self.timeouts.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn replied(&self) {
        self.replies.fetch_add(1, Ordering::Relaxed);
        self.timeouts.store(0, Ordering::Relaxed);
    }
}

impl Route {
    pub fn new(client: kube::Client, path: String, proxied_to: Option<String>) -> Self {
        Self { client, path, proxied_to, slots: Semaphore::new(CALLS_AT_ONCE), patience: Patience::default() }
    }

    /// Sends the call once: an extension may write while it answers, so nothing is repeated or redirected.
    pub async fn call(&self, call: &HookCall) -> Answer {
        let _slot = self.slots.acquire().await;
        let Some(begun) = self.patience.begin() else {
            return Answer::Failed(Failure::TimedOut, format!("it was not asked after {TIMEOUTS_IN_A_ROW} timeouts"));
        };
        let Ok(outcome) = tokio::time::timeout(call.timeout, self.exchange(call)).await else {
            self.patience.timed_out(begun);
            return Answer::Failed(Failure::TimedOut, format!("its handler's timeout is {:?}", call.timeout));
        };
        self.patience.replied();
        outcome.map_or_else(|(failure, details)| Answer::Failed(failure, details), |reply| self.read(&reply))
    }

    async fn exchange(&self, call: &HookCall) -> Result<Response<Vec<u8>>, (Failure, String)> {
        let request = Request::post(format!("{}{}", self.path, call.path_and_query()))
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json")
            .body(call.body.to_string().into_bytes().into())
            .map_err(|error| (Failure::Unreachable, error.to_string()))?;
        let reply = self.client.send(request).await.map_err(|error| (Failure::Unreachable, cause_of(&error)))?;
        let (head, body) = reply.into_parts();
        match Limited::new(body, MAX_ANSWER_MIB << 20).collect().await {
            Ok(body) => Ok(Response::from_parts(head, body.to_bytes().into())),
            Err(error) if error.is::<LengthLimitError>() => {
                Err((Failure::TooLarge, format!("the limit is {MAX_ANSWER_MIB} MiB")))
            }
            Err(_) => Err((Failure::BadReply, "its answer breaks off".into())),
        }
    }

    /// What an extension says beside a valid answer may echo the request, so it is never quoted.
    fn read(&self, reply: &Response<Vec<u8>>) -> Answer {
        let status = reply.status();
        if status == StatusCode::OK {
            let no_json = |_| Answer::Failed(Failure::BadReply, "its answer is not JSON".into());
            return serde_json::from_slice(reply.body()).map_or_else(no_json, Answer::Given);
        }
        if status.is_redirection() {
            return Answer::Failed(Failure::Redirected, format!("its status is {status}, which is not followed"));
        }
        let of_api_server = serde_json::from_slice::<Status>(reply.body()).ok().filter(|it| it.code == status.as_u16());
        match self.proxied_to.as_ref().zip(of_api_server) {
            Some((namespace, _)) if status == StatusCode::FORBIDDEN => Answer::Failed(
                Failure::NotAllowed,
                format!("you lack the right to create services/proxy in namespace {namespace}"),
            ),
            Some((_, Status { message, .. })) => {
                Answer::Failed(Failure::Unreachable, format!("the API server says: {message}"))
            }
            None => Answer::Failed(Failure::BadReply, format!("its status is {status}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_extension_that_answers_nothing_is_given_up() {
        let patience = Patience::default();
        let slow: Vec<_> = (0..TIMEOUTS_IN_A_ROW).map(|_| patience.begin().unwrap()).collect();
        patience.replied();
        slow.into_iter().for_each(|begun| patience.timed_out(begun));
        for _ in 0..TIMEOUTS_IN_A_ROW {
            patience.timed_out(patience.begin().unwrap());
        }
        assert_eq!(patience.begin(), None);
    }
}
