//! Who is calling, and what they may read. The API server decides both, with TokenReviews and SubjectAccessReviews.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::HttpRequest;
use actix_web::http::header::AUTHORIZATION;
use capi_check::live::Error;
use capi_check_client::Connection;
use futures::future::try_join_all;
use k8s_openapi::api::authentication::v1::{TokenReviewStatus, UserInfo};
use k8s_openapi::api::authorization::v1::SubjectAccessReviewStatus;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use crate::refusal::Refusal;

/// How long a token or a right that was taken away may still work.
const DECISION_LIFE: Duration = Duration::from_secs(10);
const REVIEW_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TOKEN_BYTES: usize = 32 << 10;

pub(super) struct Reviewer {
    connection: Arc<Connection>,
    audiences: Vec<String>,
    /// By the digest of the token.
    callers: Mutex<HashMap<[u8; 32], Arc<Caller>>>,
}

pub(crate) struct Caller {
    connection: Arc<Connection>,
    user: UserInfo,
    since: Instant,
    decisions: Mutex<HashMap<Right, Arc<OnceCell<bool>>>>,
}

/// To list a kind, or to get or update one object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Right {
    updates: bool,
    group: String,
    plural: String,
    namespace: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Review<T> {
    status: T,
}

impl Reviewer {
    pub fn new(connection: Connection, audiences: Vec<String>) -> Self {
        Self { connection: Arc::new(connection), audiences, callers: Mutex::default() }
    }

    pub async fn caller(&self, request: &HttpRequest) -> Result<Arc<Caller>, Refusal> {
        let token = bearer_token(request).ok_or(Refusal::Unauthenticated(
            "reading the server's cluster needs a Kubernetes token, as Authorization: Bearer TOKEN",
        ))?;
        let digest = Sha256::digest(token).into();
        if let Some(caller) = self.callers.lock().get(&digest).filter(|caller| caller.is_fresh()) {
            return Ok(caller.clone());
        }
        let (since, spec) = (Instant::now(), json!({"token": token, "audiences": self.audiences}));
        let status: TokenReviewStatus = review(&self.connection, "authentication.k8s.io/v1/tokenreviews", spec).await?;
        // An authenticator that knows nothing of audiences accepts the token and names none of ours.
        let is_for_us =
            self.audiences.is_empty() || status.audiences.iter().flatten().any(|it| self.audiences.contains(it));
        let user = status.user.filter(|_| status.authenticated == Some(true) && is_for_us);
        let user = user.ok_or(Refusal::Unauthenticated("the token is unknown, expired or for another audience"))?;

        let caller = Arc::new(Caller { connection: self.connection.clone(), user, since, decisions: Mutex::default() });
        let mut callers = self.callers.lock();
        callers.retain(|_, caller| caller.is_fresh());
        callers.insert(digest, caller.clone());
        Ok(caller)
    }
}

impl Caller {
    /// Those of `namespaces` in which the caller may list both Clusters and Machines.
    pub async fn readable(&self, namespaces: impl Iterator<Item = &str>) -> Result<BTreeSet<String>, Error> {
        let kept =
            namespaces.map(|it| async move { Ok(self.may_see_machines(Some(it)).await?.then(|| it.to_owned())) });
        Ok(try_join_all(kept).await?.into_iter().flatten().collect())
    }

    /// In one namespace, or in all.
    pub async fn may_see_machines(&self, namespace: Option<&str>) -> Result<bool, Error> {
        let right = |plural| Right::new("cluster.x-k8s.io", plural, namespace, None);
        Ok(self.may(&right("clusters")).await? && self.may(&right("machines")).await?)
    }

    /// One decision for the whole cluster saves one for each namespace and name.
    pub(super) async fn may(&self, right: &Right) -> Result<bool, Error> {
        let everywhere = Right { namespace: None, name: None, ..right.clone() };
        Ok(self.decide(everywhere).await? || self.decide(right.clone()).await?)
    }

    async fn decide(&self, right: Right) -> Result<bool, Error> {
        let decision = self.decisions.lock().entry(right.clone()).or_default().clone();
        let ask = || async {
            let UserInfo { username, uid, groups, extra } = &self.user;
            let attributes = json!({"verb": right.verb(), "group": right.group, "resource": right.plural,
                "namespace": right.namespace, "name": right.name});
            let spec = json!({"user": username, "uid": uid, "groups": groups, "extra": extra, "resourceAttributes": attributes});
            let path = "authorization.k8s.io/v1/subjectaccessreviews";
            Ok(review::<SubjectAccessReviewStatus>(&self.connection, path, spec).await?.allowed)
        };
        decision.get_or_try_init(ask).await.copied()
    }

    fn is_fresh(&self) -> bool {
        self.since.elapsed() < DECISION_LIFE
    }
}

impl Right {
    pub fn new(group: &str, plural: &str, namespace: Option<&str>, name: Option<&str>) -> Self {
        let (namespace, name) = (namespace.map(Into::into), name.map(Into::into));
        Self { updates: false, group: group.into(), plural: plural.into(), namespace, name }
    }

    pub fn to_update(group: &str, plural: &str, namespace: &str, name: &str) -> Self {
        Self { updates: true, ..Self::new(group, plural, Some(namespace), Some(name)) }
    }

    fn verb(&self) -> &'static str {
        match self.name {
            _ if self.updates => "update",
            Some(_) => "get",
            None => "list",
        }
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}{}{}", self.verb(), self.plural, if self.group.is_empty() { "" } else { "." }, self.group)?;
        match &self.namespace {
            Some(namespace) => write!(f, " in namespace {namespace}"),
            None => f.write_str(" in all namespaces"),
        }
    }
}

fn bearer_token(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|it| scheme.eq_ignore_ascii_case("bearer") && (1..=MAX_TOKEN_BYTES).contains(&it.len()))
}

/// A review that fails is never a denial, not even when the server's own account is forbidden to ask.
async fn review<T: DeserializeOwned>(connection: &Connection, path: &str, spec: Value) -> Result<T, Error> {
    let (path, body) = (format!("/apis/{path}"), json!({"spec": spec}));
    let cause =
        match tokio::time::timeout(REVIEW_TIMEOUT, connection.send(http::Method::POST, &path, Some(&body))).await {
            Ok(Ok(answer)) => match serde_json::from_slice::<Review<T>>(&answer) {
                Ok(review) => return Ok(review.status),
                Err(_) => "the answer is not a review".into(),
            },
            Ok(Err(error)) => error.headline(),
            Err(elapsed) => elapsed.to_string(),
        };
    tracing::warn!(path, cause, "a review failed");
    Err(Error::Unavailable("the API server cannot confirm your access: try again shortly".into()))
}
