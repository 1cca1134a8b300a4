//! An owner of Machines, before and after the change.

use std::sync::Arc;

use jiff::Timestamp;

use crate::path::FieldPath;
use crate::report::Reason;
use crate::world::Resource;

/// What the topology controller makes of a Cluster's objects. Empty for a Cluster without a class.
#[derive(Default)]
pub(crate) struct Settlement {
    pub targets: Vec<Target>,
    /// The templates and provider objects that it writes, or would if nothing held it.
    pub written: Vec<Resource>,
    /// Why none of the Cluster's Machines can be vouched for.
    pub doubt: Option<Reason>,
}

#[derive(Clone)]
pub(crate) struct Target {
    /// Absent for a new owner.
    pub before: Option<Resource>,
    /// Absent when it is deleted.
    pub after: Option<Resource>,
    /// What it would become, and why it does not.
    pub waiting: Option<(Resource, Reason)>,
    /// Why it may differ from `after` in ways that we cannot see.
    pub doubts: Vec<Reason>,
    pub role: Option<String>,
    /// True when its topology wanted `after` or `waiting` before the change too.
    pub is_overdue: bool,
}

impl Target {
    /// At least one of the two must be there.
    pub fn new(before: Option<Resource>, after: Option<Resource>) -> Self {
        Self { before, after, waiting: None, doubts: Vec::new(), role: None, is_overdue: false }
    }

    pub fn latest(&self) -> &Resource {
        let waiting = self.waiting.as_ref().map(|(resource, _)| resource);
        self.after.as_ref().or(self.before.as_ref()).or(waiting).expect("a target has a past or a future")
    }

    pub fn is_unchanged(&self) -> bool {
        self.before.as_ref().zip(self.after.as_ref()).is_some_and(|(old, new)| Arc::ptr_eq(&old.value, &new.value))
    }
}

pub(super) fn replicas(owner: &Resource) -> usize {
    owner.value["spec"]["replicas"].as_u64().unwrap_or(1) as usize
}

pub(super) fn rollout_after(owner: &Resource) -> Option<(FieldPath, Timestamp)> {
    let (path, time) = owner.either(["spec.rollout.after", "spec.rolloutAfter"]);
    Some((path, time.as_str()?.parse().ok()?))
}
