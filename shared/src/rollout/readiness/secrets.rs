//! Secrets and keys that a configuration needs, and that are known to be absent. What nobody has seen is not.

use std::sync::Arc;

use super::obstacle::{Cause, Configuration, Obstacle};
use crate::base::kinds::{CLUSTER, CRD, SECRET, SNAPSHOT};
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::manifest::Object;
use crate::load::model::mention;
use crate::load::owners::{MachineOwner, SecretNeed};
use crate::load::secret::is_valid_key;
use crate::load::secret::keys::SecretKeys;
use crate::load::state::State;

/// Azure's provider makes a Secret with this suffix for each of its templates, once the template is stored.
const MADE_FOR_A_TEMPLATE: &str = "-azure-json";

/// The Secrets as they are in `state`, which is one of `states`.
pub(super) struct Secrets<'a> {
    pub states: BeforeAfter<'a>,
    pub state: &'a State,
    pub namespace: &'a str,
}

impl Secrets<'_> {
    pub fn find(&self, owner: &MachineOwner, configuration: Option<&Configuration>) -> Vec<Obstacle> {
        let Some(Configuration { object, at }) = configuration else {
            let name = owner.data_secret.value.as_deref().filter(|name| !name.is_empty());
            let need = name.map(|name| SecretNeed::of_data(owner.data_secret.path(), self.namespace, name));
            return Vec::from_iter(need.and_then(|need| self.obstacle(&owner.resource, &need)));
        };
        let needs = at.get(&object.value).map(|it| SecretNeed::all_in(it, object.kind().name, self.namespace));
        let in_object = |mut need: SecretNeed| {
            need.path = at.join(&need.path);
            self.obstacle(object, &need)
        };
        needs.into_iter().flatten().filter_map(in_object).collect()
    }

    fn obstacle(&self, holder: &ApiObject, need: &SecretNeed) -> Option<Obstacle> {
        let SecretNeed { namespace, name, .. } = need;
        let stored = self.state.get(SECRET, namespace, name);
        let is_deleted = stored.is_none() && self.state.has_lost(SECRET, namespace, name);
        let keys = match stored {
            Some(secret) => SecretKeys::of(secret.value()),
            None if is_deleted => SecretKeys::Absent,
            None => SecretKeys::recorded(self.state, namespace, name)?,
        };
        let (key, fault, help, unless) = match keys {
            SecretKeys::Absent if is_deleted => {
                (None, format!("Secret {name} is deleted"), format!("keep Secret {name}, or refer to another"), None)
            }
            // A controller makes these in its own time.
            SecretKeys::Absent if name.ends_with(MADE_FOR_A_TEMPLATE) => return None,
            SecretKeys::Absent if mention::cluster_of_secret(name).is_some_and(|it| self.is_a_cluster(it)) => {
                return None;
            }
            SecretKeys::Absent => (
                None,
                format!("Secret {name} does not exist"),
                format!("create Secret {name}, or correct the name"),
                None,
            ),
            SecretKeys::Present(keys) => {
                let key = need.lacking(&keys)?;
                let help = format!("add the key {key} to Secret {name}, or correct the reference");
                (
                    Some(key.to_string()),
                    format!("Secret {name} has no key {key}"),
                    help,
                    self.doubt_of_keys(need, stored, &keys),
                )
            }
        };
        let unless = unless.or_else(|| self.may_be_supplied(need).then_some("the operator that names it supplies it"));
        let cause = Cause::Secret { name: name.to_string(), key };
        Some(Obstacle { unless, ..Obstacle::new(cause, holder, need.path.clone(), fault, help) })
    }

    fn is_a_cluster(&self, name: &str) -> bool {
        self.state.get(CLUSTER, self.namespace, name).is_some()
    }

    /// Why the Secret may have more keys than these.
    fn doubt_of_keys(&self, need: &SecretNeed, stored: Option<&Arc<Object>>, keys: &[String]) -> Option<&'static str> {
        let before = self.states.before;
        let old = before.get(SECRET, &need.namespace, &need.name);
        let had_it = old.is_some_and(|old| match SecretKeys::of(old.value()) {
            SecretKeys::Present(keys) => need.lacking(&keys).is_none(),
            SecretKeys::Absent => false,
        });
        let is_seen = old.is_some() || SecretKeys::recorded(before, &need.namespace, &need.name).is_some();
        let was_read = !self.states.is_from_manifests() && !before.of_kind(SNAPSHOT).is_empty();
        if stored.is_some() && was_read && !is_seen {
            Some("the Secret in the cluster, which was not read, has it")
        } else if keys.is_empty() && !had_it {
            Some("a controller fills the empty Secret")
        } else {
            keys.iter().any(|key| !is_valid_key(key)).then_some("it is one of the keys that are withheld")
        }
    }

    /// Whether an object such as an ExternalSecret, a SealedSecret or a Certificate has the Secret's name or holds it.
    fn may_be_supplied(&self, SecretNeed { namespace, name, .. }: &SecretNeed) -> bool {
        let quoted = format!("\"{name}\"");
        let names_it = |it: &Arc<Object>| it.name() == name || it.spec_json().is_some_and(|it| it.contains(&quoted));
        let mut rest = self.state.all();
        while let Some(first) = rest.first() {
            let kind = first.group_kind();
            let (alike, others) = rest.split_at(self.state.of_kind(kind).len());
            let here = &alike[alike.partition_point(|it| it.namespace() < namespace.as_str())..];
            let is_an_operators = kind.group.contains('.') && !kind.is_cluster_api() && kind != CRD;
            if is_an_operators && here.iter().take_while(|it| it.namespace() == namespace).any(names_it) {
                return true;
            }
            rest = others;
        }
        false
    }
}
