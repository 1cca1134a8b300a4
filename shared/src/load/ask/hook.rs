//! A call to a runtime extension.

use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Key;

/// The API version of every request and answer.
pub const HOOKS_API_VERSION: &str = "hooks.runtime.cluster.x-k8s.io/v1alpha1";

const BOOKKEEPING: [&str; 2] = ["resourceVersion", "managedFields"];

/// The hooks that only answer. One that acts has no name here, so no input can have it called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum Hook {
    /// Which handlers are there?
    Discovery,
    /// Which variables does a patch define?
    DiscoverVariables,
    /// What does a patch write?
    GeneratePatches,
    /// Are the patched templates valid?
    ValidateTopology,
    /// Through which versions does an upgrade go?
    GenerateUpgradePlan,
    /// Can a control plane's Machine be updated in place?
    CanUpdateMachine,
    /// Can a MachineSet's Machines be updated in place?
    CanUpdateMachineSet,
}

/// One request to one handler. It has no address, so that no input can choose where it goes.
#[derive(Clone, Debug)]
pub struct HookCall {
    /// What is asked.
    pub hook: Hook,
    /// The name of the ExtensionConfig, a DNS label.
    pub extension: String,
    /// The handler's own name, a DNS label.
    pub handler: String,
    /// How long the controller waits.
    pub timeout: Duration,
    /// The JSON to post.
    pub body: Value,
}

impl HookCall {
    /// What follows the base URL or path. It starts with a slash, and ends with the query.
    pub fn path_and_query(&self) -> String {
        let hook = self.hook.to_string().to_lowercase();
        let handler = if self.hook == Hook::Discovery { String::new() } else { format!("/{}", self.handler) };
        format!("/{HOOKS_API_VERSION}/{hook}{handler}?timeout={}s", self.timeout.as_secs())
    }
}

/// The key of a request to the handler that a class calls `name`. It leaves out what a snapshot may not have kept.
pub(crate) fn key_of(name: &str, body: &Value) -> Key {
    let mut hash = Sha256::new_with_prefix(name);
    add_to(&mut hash, body, false);
    Key(hash.finalize().into())
}

/// Copies nothing, since a fleet's requests are hashed in every round. Each part is framed by its type and length.
fn add_to(hash: &mut Sha256, value: &Value, is_metadata: bool) {
    match value {
        Value::String(text) => add_text(hash, text),
        Value::Array(items) => {
            hash.update("[");
            items.iter().for_each(|item| add_to(hash, item, false));
            hash.update("]");
        }
        Value::Object(fields) => {
            hash.update("{");
            for (key, field) in fields.iter().filter(|(key, _)| !is_metadata || !BOOKKEEPING.contains(&key.as_str())) {
                add_text(hash, key);
                add_to(hash, field, key == "metadata");
            }
            hash.update("}");
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => hash.update(format!("#{value};")),
    }
}

fn add_text(hash: &mut Sha256, text: &str) {
    hash.update("\"");
    hash.update(text.len().to_le_bytes());
    hash.update(text);
}
