//! What the webhooks can see: the installation, the stored objects, and the classes among them, each read once.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::Value;

use super::discovery::{Discovered, discover};
use crate::admit::variables::Definitions;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS};
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::model::{Class, Conditions, Topology, Truth};
use crate::load::state::State;

pub(crate) struct Context<'a> {
    pub(super) installation: &'a Installation,
    /// The objects as they are stored at this moment.
    pub state: &'a State,
    /// Every manifest of this apply, stored yet or not.
    pub pending: &'a State,
    /// By the address of the object, which the slot keeps alive.
    classes: Mutex<HashMap<usize, Arc<ClassSlot>>>,
    users: OnceLock<HashMap<ClassKey, Vec<Arc<Object>>>>,
}

struct ClassSlot {
    object: Arc<Object>,
    entry: OnceLock<Result<Arc<ClassEntry>, FieldError>>,
}

/// A ClusterClass, read and compiled for all its Clusters.
#[derive(Debug)]
pub(crate) struct ClassEntry {
    pub class: Arc<Class>,
    pub definitions: Arc<Definitions>,
    /// What its extensions were asked for, where the status does not do.
    pub discovered: Discovered,
    /// Why its variables never become ready, if they do not.
    pub unreconciled: Option<String>,
}

/// A class's namespace and name.
type ClassKey = (String, String);

impl<'a> Context<'a> {
    pub fn new(installation: &'a Installation, state: &'a State, pending: &'a State) -> Self {
        Self { installation, state, pending, classes: Mutex::default(), users: OnceLock::new() }
    }

    /// The stored class that this Cluster names.
    pub fn class_of(&self, cluster: &Value) -> Option<Arc<Object>> {
        let (namespace, name) = Topology::class_key(cluster)?;
        self.state.get(CLUSTER_CLASS, namespace, name).cloned()
    }

    /// The issue, about the class itself, says why it cannot be read.
    pub fn class(&self, object: &Arc<Object>) -> Result<Arc<ClassEntry>, FieldError> {
        let new_slot = || Arc::new(ClassSlot { object: object.clone(), entry: OnceLock::new() });
        let mut classes = self.classes.lock();
        let slot = classes.entry(Arc::as_ptr(object).addr()).or_insert_with(new_slot).clone();
        drop(classes);
        slot.entry.get_or_init(|| self.compile(&slot.object).map(Arc::new)).clone()
    }

    /// The stored Clusters of a class, in every namespace. A fleet's topologies are too large to keep.
    pub(super) fn users_of(&self, class: &Class) -> &[Arc<Object>] {
        let users = self.users.get_or_init(|| {
            let mut users = HashMap::<_, Vec<_>>::new();
            for cluster in self.state.of_kind(CLUSTER) {
                if let Ok(Some(topology)) = Topology::read(&cluster.parse_intent()) {
                    users.entry((topology.class_namespace, topology.class_name)).or_default().push(cluster.clone());
                }
            }
            users
        });
        users.get(&(class.namespace.clone(), class.name.clone())).map_or(&[], Vec::as_slice)
    }

    fn compile(&self, object: &Arc<Object>) -> Result<ClassEntry, FieldError> {
        let Installation { core: release, ref compiled, ref answers, .. } = *self.installation;
        let class = Arc::unwrap_or_clone(compiled.of(object, None, || Class::read(object.value()).map(Arc::new)))?;
        let mut definitions = compiled.of(object, Some(release), || Definitions::of_class(object.value(), release));
        let discovered = discover(answers, self.state, object, &class, &definitions);
        if !discovered.is_empty() {
            let answered = |patch: &str| discovered.get(patch)?.as_deref().ok();
            definitions = Definitions::with_answers(object.value(), release, answered).into();
        }
        let conflicts = definitions.conflicts();
        let unreconciled = if !conflicts.is_empty() && !release.has(Behaviour::DefinitionFromSelects) {
            Some(format!("its definitions of {} conflict", conflicts.join(", ")))
        } else {
            // The status of a class in this apply is about to be written anew.
            let has_failed = self.pending.counterpart(object).is_none() && variables_failed(object.value());
            has_failed.then(|| "its status says that its variables are not ready".into())
        };
        Ok(ClassEntry { class, definitions, discovered, unreconciled })
    }
}

fn variables_failed(class: &Value) -> bool {
    let conditions = Conditions::of(&class["status"]);
    ["VariablesReady", "VariablesReconciled"].iter().any(|name| conditions.status(name) == Some(Truth::False))
}
