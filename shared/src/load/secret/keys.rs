//! What is kept of a Secret that is read only to see whether Machines can be made: the names of its keys.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::encoded;
use crate::base::kinds::{Kind, SNAPSHOT};
use crate::load::manifest::Object;
use crate::load::state::State;

const KIND: Kind = Kind::new(SNAPSHOT.group, "SecretOutline");

/// It travels among the objects of a state, under the Secret's name.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", tag = "found", content = "entries")]
pub(crate) enum SecretKeys {
    /// The API server said that there is no such Secret.
    Absent,
    Present(Vec<String>),
}

impl SecretKeys {
    pub fn of(secret: &Value) -> Self {
        Self::Present(encoded(secret).into_keys().map(String::from).collect())
    }

    /// `None` when nobody has looked.
    pub fn recorded(state: &State, namespace: &str, name: &str) -> Option<Self> {
        Self::deserialize(&state.get(KIND, namespace, name)?.spec()).ok()
    }

    pub fn to_object(&self, namespace: &str, name: &str) -> Arc<Object> {
        let (api_version, metadata) = (format!("{}/v1", KIND.group), json!({"namespace": namespace, "name": name}));
        Object::derive(&json!({"apiVersion": api_version, "kind": KIND.name, "metadata": metadata, "spec": self}), None)
    }
}
