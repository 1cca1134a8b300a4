//! Runtime extensions as their ExtensionConfigs describe them, and what comes of calling one.

mod builds;
mod call;
pub(crate) mod patch;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

pub(crate) use self::builds::{SERVICE, is_rebuilt, may_serve, reads_config_map, service_of};
pub(crate) use self::call::Fault;
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, EXTENSION_CONFIG, NAMESPACE};
use crate::load::ask::{Answers, Hook};
use crate::load::manifest::Object;
use crate::load::model::Requirement;
use crate::load::state::State;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TIMEOUT_SECONDS: u64 = 30;

/// Every Namespace has this label.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// One handler of one extension.
#[derive(Clone, Debug)]
pub(crate) struct Handler {
    /// As a class writes it: `HANDLER.CONFIG`.
    pub name: String,
    pub hook: Hook,
    /// Those of its ExtensionConfig.
    pub settings: Map<String, Value>,
    selector: Vec<Requirement>,
    registration: Registration,
}

/// What the status of its ExtensionConfig says of a handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Registration {
    Listed {
        timeout: Duration,
    },
    Absent,
    /// The input has no such status.
    Unseen,
}

impl Handler {
    pub fn named(state: &State, name: &str, hook: Hook) -> Self {
        let config = config_in(state, split(name).1).map_or(&Value::Null, |config| config.value());
        let listed = config.items_at("status.handlers");
        let registration = match listed.iter().find(|it| it["name"] == name && handles(it, hook)) {
            Some(entry) => {
                let seconds = entry["timeoutSeconds"].as_u64().filter(|it| (1..=LONGEST_TIMEOUT_SECONDS).contains(it));
                Registration::Listed { timeout: seconds.map_or(DEFAULT_TIMEOUT, Duration::from_secs) }
            }
            None if listed.is_empty() => Registration::Unseen,
            None => Registration::Absent,
        };
        Self {
            name: name.into(),
            hook,
            settings: config.at("spec.settings").as_object().cloned().unwrap_or_default(),
            selector: Requirement::all_in(config.at("spec.namespaceSelector")),
            registration,
        }
    }

    /// Every handler that is registered for the hook.
    pub fn all(state: &State, hook: Hook) -> Vec<Self> {
        let listed = state.of_kind(EXTENSION_CONFIG).iter().flat_map(|it| it.value().items_at("status.handlers"));
        listed.filter(|it| handles(it, hook)).map(|it| Self::named(state, it.str_at("name"), hook)).collect()
    }

    /// The name of its ExtensionConfig.
    pub fn extension(&self) -> &str {
        split(&self.name).1
    }

    /// Whether its ExtensionConfig selects the namespace. `None` when that hangs on labels that the input lacks.
    pub fn serves(&self, state: &State, namespace: &str) -> Option<bool> {
        if self.selector.is_empty() {
            return Some(true);
        }
        // The manifest of a Namespace that exists and was not read need not have all its labels.
        let exists = || state.of_kind(CLUSTER).iter().any(|it| it.namespace() == namespace && it.metadata().has("uid"));
        let is_whole = |it: &&Arc<Object>| !it.is_derived() || it.metadata().has("uid") || !exists();
        let mut labels = match state.get(NAMESPACE, "", namespace).filter(is_whole) {
            Some(object) => object.metadata()["labels"].as_object().cloned().map_or(json!({}), Value::Object),
            None if self.selector.iter().all(|it| it.key == NAME_LABEL) => json!({}),
            None => return None,
        };
        labels[NAME_LABEL] = namespace.into();
        Some(self.selector.iter().all(|it| it.is_met_by(&labels)))
    }

    /// Why the controller cannot call it for this namespace, as far as that shows without asking. The status is out of
    /// date if the change `may_add_handlers`.
    pub fn obstacle(
        &self,
        state: &State,
        answers: &Answers,
        namespace: &str,
        may_add_handlers: bool,
    ) -> Option<String> {
        if self.registration == Registration::Absent && !may_add_handlers && !answers.is_at_url(self.extension()) {
            return Some(self.not_registered());
        }
        (self.serves(state, namespace) == Some(false))
            .then(|| format!("the namespaceSelector of ExtensionConfig {} leaves out {namespace}", self.extension()))
    }

    fn not_registered(&self) -> String {
        format!("extension {} has no {} handler {:?}", self.extension(), self.hook, split(&self.name).0)
    }
}

/// How many handlers of UpdateMachine may serve the namespace. That hook acts, so it is only ever counted.
pub(crate) fn updaters(state: &State, namespace: &str) -> usize {
    let listed = state.of_kind(EXTENSION_CONFIG).iter().flat_map(|it| it.value().items_at("status.handlers"));
    let may_serve = |name| Handler::named(state, name, Hook::Discovery).serves(state, namespace) != Some(false);
    listed.filter(|it| it.str_at("requestHook.hook") == "UpdateMachine" && may_serve(it.str_at("name"))).count()
}

pub(crate) fn config_in<'s>(state: &'s State, name: &str) -> Option<&'s Arc<Object>> {
    state.of_kind(EXTENSION_CONFIG).iter().find(|config| config.name() == name)
}

/// Whether only a Namespace itself can say that this ExtensionConfig selects it.
pub(crate) fn selects_by_labels(config: &Object) -> bool {
    Requirement::all_in(&config.spec()["namespaceSelector"]).iter().any(|it| it.key != NAME_LABEL)
}

fn split(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or((name, ""))
}

fn handles(entry: &Value, hook: Hook) -> bool {
    entry.str_at("requestHook.hook") == hook.to_string()
}
