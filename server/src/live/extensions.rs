//! `--call-extensions`: asking the cluster's runtime extensions for a caller.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check::ask::{Answer, Failure, Question, Request};
use capi_check::report::{ObjectRef, Report};
use capi_check::{Inputs, Object};
use capi_check_client::{Connection, ExtensionAccess, Extensions, Progress, until_answered};
use tokio::sync::{OnceCell, oneshot};

use super::auth::Right;
use super::{Caller, Live};
use crate::refusal::Refusal;
use crate::workers::Turn;

const GROUP: &str = "cluster.x-k8s.io";

/// There is one only if the operator has agreed.
pub(super) struct Calls {
    pub access: ExtensionAccess,
    pub connection: Connection,
}

/// What a caller may have the server ask.
struct Permit<'a> {
    caller: &'a Caller,
    /// The namespaces and names of the Clusters that are stored.
    clusters: BTreeSet<(&'a str, &'a str)>,
    may_update_any: OnceCell<bool>,
}

impl Live {
    /// Runs a check whose state is this server's cluster, as `caller` may read it. No other check may ask anything.
    pub async fn check(
        &self,
        turn: &Turn,
        caller: Arc<Caller>,
        mut inputs: Inputs,
        check: impl Fn(&Inputs) -> Result<Report, capi_check::Error> + Send + 'static,
    ) -> Result<Result<Report, capi_check::Error>, Refusal> {
        let Some(calls) = self.calls.clone() else { return turn.run(move || Ok(check(&inputs))).await };
        inputs.answers.consent.stored_extensions = true;
        let (_wanted, abandoned) = oneshot::channel::<()>();
        let runtime = self.runtime.clone();
        let outcome = turn.run(move || {
            let (state, connection) = (inputs.state.clone(), calls.connection.rediscovering());
            let permit = Permit::new(&caller, state.objects());
            let extensions = Extensions::new(&calls.access, Ok(&connection));
            let fetch = async |question: &Question| match (&question.request, permit.refusal(&question.about).await) {
                (_, Some(refusal)) => Answer::Failed(Failure::Declined, refusal.into()),
                (Request::Hook(call), None) => extensions.call(call).await,
                (Request::DryRun(_), None) => Answer::Failed(Failure::NotAllowed, "the server never writes".into()),
            };
            let progress = Progress::default();
            runtime.block_on(async {
                tokio::select! {
                    outcome = until_answered(&mut inputs, &progress, check, fetch) => Ok(outcome),
                    _ = abandoned => Err(capi_check::Error::Cancelled.into()),
                }
            })
        });
        outcome.await
    }
}

impl<'a> Permit<'a> {
    fn new(caller: &'a Caller, state: &'a [Arc<Object>]) -> Self {
        let clusters = state.iter().filter(|it| it.kind() == "Cluster" && it.api_version().starts_with(GROUP));
        let clusters = clusters.map(|it| (it.namespace(), it.name())).collect();
        Self { caller, clusters, may_update_any: OnceCell::new() }
    }

    /// Whoever may update a Cluster can have its extensions called with any values as it is.
    async fn refusal(&self, about: &ObjectRef) -> Option<&'static str> {
        let cluster = (&*about.namespace, &*about.name);
        // A question about a class holds only a patch's settings.
        let is_allowed = if about.kind != "Cluster" {
            *self.may_update_any.get_or_init(|| self.may_update_any()).await
        } else if self.clusters.contains(&cluster) {
            self.may_update(cluster).await
        } else {
            return Some("the server asks only about Clusters that exist");
        };
        (!is_allowed).then_some("the server asks only for callers who may update the Cluster")
    }

    async fn may_update_any(&self) -> bool {
        for cluster in &self.clusters {
            if self.may_update(*cluster).await {
                return true;
            }
        }
        false
    }

    /// A review that fails allows nothing.
    async fn may_update(&self, (namespace, name): (&str, &str)) -> bool {
        self.caller.may(&Right::to_update(GROUP, "clusters", namespace, name)).await.unwrap_or(false)
    }
}
