//! The conditions in an object's status.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::base::json::Json;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Conditions(Vec<Condition>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Condition {
    #[serde(rename = "type")]
    name: String,
    pub status: Truth,
    pub reason: Option<String>,
    last_transition_time: Option<String>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub(crate) enum Truth {
    True,
    False,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Condition {
    /// When it got its status.
    pub fn since(&self) -> Option<Timestamp> {
        self.last_transition_time.as_ref()?.parse().ok()
    }
}

impl Conditions {
    /// Leaves out those that cannot be read.
    pub fn of(status: &Value) -> Self {
        Self(status.items_at("conditions").iter().flat_map(Condition::deserialize).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.name == name)
    }

    pub fn status(&self, name: &str) -> Option<Truth> {
        Some(self.get(name)?.status)
    }
}
