//! The current objects for a caller's check.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use capi_check::live::{Namespaces, Purpose, Scope, Source, read_state};
use capi_check::{Census, Excerpt, Inputs, LeftOut, Options};

use super::cache::Cache;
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

/// What the report must say of how its state was read.
pub(crate) struct Reading {
    /// Whether all namespaces were wanted by a caller who may read only some.
    pub is_narrowed: bool,
    pub left_out: LeftOut,
}

impl Live {
    /// Gives `inputs` their state.
    pub async fn add_state(
        &self,
        turn: &Turn,
        caller: Arc<Caller>,
        scope: ReadScope,
        mut inputs: Inputs,
        options: &Options,
    ) -> Result<(Inputs, Reading), Refusal> {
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
        // What extensions would say of a Cluster is in no census.
        let is_one_namespace = !scope.all_namespaces || options.namespace.is_some();
        let cache = (is_one_namespace && self.calls.is_none()).then(|| self.cache.clone());
        inputs.compiled = self.compiled.clone();
        let read = self.read_as(turn, caller, async move |source| {
            if let Some(cache) = cache
                && let Some(excerpt) = excerpt(&cache, source, &inputs, &options, scope.purpose).await
            {
                let left_out = excerpt.put_in(&mut inputs);
                return Ok((inputs, left_out));
            }
            let namespaces = match (&options.namespace, &readable) {
                (Some(namespace), _) => Namespaces::Only(namespace),
                (None, Some(readable)) => Namespaces::These(readable),
                (None, None) if scope.all_namespaces => Namespaces::All,
                (None, None) => Namespaces::Affected,
            };
            let default_namespace = options.manifest_namespace();
            let (files, deleted) = (&inputs.files, &inputs.leaving());
            let scope = Scope { namespaces, default_namespace, files, deleted, purpose: scope.purpose };
            inputs.state = read_state(source, scope).await?;
            Ok((inputs, LeftOut::default()))
        });
        let (inputs, left_out) = read.await?;
        self.spared.fetch_add(left_out.clusters() as u64, Ordering::Relaxed);
        Ok((inputs, Reading { is_narrowed, left_out }))
    }
}

/// Only the Clusters that the check touches, if its namespace has a census that fits what the caller may read.
async fn excerpt(
    cache: &Cache,
    source: &dyn Source,
    inputs: &Inputs,
    options: &Options,
    purpose: Purpose,
) -> Option<Excerpt> {
    let (taken, changed) = cache.censuses.get(&Census::namespace_for(inputs, options, purpose)?)?;
    let excerpt = taken.census.read_for(source, &changed, (inputs, options), purpose).await?;
    taken.sources.are_current().then_some(excerpt)
}
