//! The classes of one state, each compiled when its first Cluster asks for it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::blueprint::Blueprint;
use crate::admit::apply::ApiServer;
use crate::admit::webhooks::Context;
use crate::base::kinds::CLUSTER_CLASS;
use crate::load::before_after::BeforeAfter;
use crate::load::state::State;

/// A class's namespace and name.
type Key<'a> = (&'a str, &'a str);

pub(super) struct ClassCache<'a> {
    /// Takes the controller's writes.
    pub server: ApiServer<'a>,
    states: BeforeAfter<'a>,
    state: &'a State,
    blueprints: BTreeMap<Key<'a>, OnceLock<Option<Arc<Blueprint>>>>,
}

impl<'a> ClassCache<'a> {
    pub fn new(states: BeforeAfter<'a>, state: &'a State, files: &'a State) -> Self {
        let BeforeAfter { installation, crds, .. } = states;
        let server = ApiServer { installation, crds, admission: Context::new(installation, state, files) };
        let keys = state.of_kind(CLUSTER_CLASS).iter().map(|class| (class.namespace(), class.name()));
        Self { server, states, state, blueprints: keys.map(|key| (key, OnceLock::new())).collect() }
    }

    /// `None` when the class is absent or cannot be read.
    pub fn blueprint(&self, (namespace, name): Key) -> Option<Arc<Blueprint>> {
        let class = self.state.get(CLUSTER_CLASS, namespace, name)?;
        let compile = || {
            let mut blueprint = Blueprint::new(self.states, self.state, &self.server.admission, class).ok()?;
            blueprint.release = self.states.release_over(self.state);
            Some(Arc::new(blueprint))
        };
        self.blueprints[&(class.namespace(), class.name())].get_or_init(compile).clone()
    }
}
