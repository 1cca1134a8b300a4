//! The current objects for a caller's check.

use std::sync::Arc;

use capi_check::live::{Namespaces, Purpose, Scope, read_state};
use capi_check::{Inputs, Manifests, Options};

use super::{Caller, Live};
use crate::refusal::Refusal;
use crate::workers::Turn;

/// What a check wants of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct ReadScope {
    pub purpose: Purpose,
    /// Otherwise those that the manifests affect.
    pub all_namespaces: bool,
}

pub(crate) struct State {
    pub objects: Manifests,
    /// Whether all namespaces were wanted by a caller who may read only some.
    pub is_narrowed: bool,
}

impl Live {
    pub async fn state(
        &self,
        turn: &Turn,
        caller: Arc<Caller>,
        scope: ReadScope,
        inputs: Arc<Inputs>,
        options: &Options,
    ) -> Result<State, Refusal> {
        let options = options.clone();
        // A plan that left out a namespace of its manifests would miss their Machines, so only `rollout` is narrowed.
        let changes_nothing = inputs.files.objects().is_empty() && inputs.leaving().objects().is_empty();
        let may_narrow = scope.all_namespaces && options.namespace.is_none() && changes_nothing;
        let readable = if may_narrow && !caller.may_see_machines(None).await? {
            Some(caller.readable(self.survey()?.namespaces()).await?)
        } else {
            None
        };
        if readable.as_ref().is_some_and(|namespaces| namespaces.is_empty()) {
            return Err(Refusal::Forbidden(
                "there is no namespace with Clusters and Machines that you may list".into(),
            ));
        }

        let is_narrowed = readable.is_some();
        let objects = self.read_as(turn, caller, async move |source| {
            let namespaces = match (&options.namespace, &readable) {
                (Some(namespace), _) => Namespaces::Only(namespace),
                (None, Some(readable)) => Namespaces::These(readable),
                (None, None) if scope.all_namespaces => Namespaces::All,
                (None, None) => Namespaces::Affected,
            };
            let default_namespace = options.manifest_namespace();
            let (files, deleted) = (&inputs.files, &inputs.leaving());
            read_state(source, Scope { namespaces, default_namespace, files, deleted, purpose: scope.purpose }).await
        });
        Ok(State { objects: objects.await?, is_narrowed })
    }
}
