//! Why an object goes, whatever its owner wants.

use std::sync::Arc;

use crate::base::kinds::{self, Kind};
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::owners::ClusterKey;
use crate::report::Reason;
use crate::report::codes::rollout::{ALREADY_DELETING, OWNER_DELETED};

/// Why an object goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Going {
    /// It has a deletionTimestamp.
    Already,
    Deleted,
    WithNamespace,
    WithCrd,
}

impl Going {
    pub fn of(states: BeforeAfter, key: &ClusterKey, kind: Kind, name: &str) -> Option<Self> {
        let namespace = &key.namespace;
        if states.before.get(kind, namespace, name).is_some_and(|object| object.is_terminating()) {
            Some(Self::Already)
        } else if states.after.has_lost_namespace(namespace) {
            Some(Self::WithNamespace)
        } else if states.after.has_lost_kind(kind) {
            Some(Self::WithCrd)
        } else {
            states.after.has_lost(kind, namespace, name).then_some(Self::Deleted)
        }
    }

    /// What is said of the object.
    pub fn words(self) -> &'static str {
        match self {
            Self::Already => "is being deleted already",
            Self::Deleted => "is deleted",
            Self::WithNamespace => "is deleted with its Namespace",
            Self::WithCrd => "is deleted with its CRD",
        }
    }

    /// `subject` is the object as a Machine sees it, such as "its Cluster".
    pub fn reason(self, subject: &str) -> Reason {
        let preexisting = self == Self::Already;
        let code = if preexisting { &ALREADY_DELETING } else { &OWNER_DELETED };
        Reason { preexisting, ..Reason::new(code, format!("{subject} {}", self.words())) }
    }
}

/// Why a Machine goes whatever its owner wants: it is deleted itself, or the MachineSet between the two is.
pub(super) fn why_machine_goes(states: BeforeAfter, key: &ClusterKey, owner_kind: &str, name: &str) -> Option<Reason> {
    if let Some(going) = Going::of(states, key, kinds::MACHINE, name) {
        return Some(going.reason("it"));
    }
    let set = match stored_machine(states, key, name) {
        Some(machine) => machine.controller().filter(|(kind, _)| *kind == kinds::MACHINE_SET.name)?.1,
        // A stand-in's set has no name, and goes only with its CRD.
        None => "",
    };
    let going = (owner_kind == kinds::MACHINE_DEPLOYMENT.name).then(|| Going::of(states, key, kinds::MACHINE_SET, set));
    Some(going??.reason("its MachineSet"))
}

pub(super) fn stored_machine<'a>(states: BeforeAfter<'a>, key: &ClusterKey, name: &str) -> Option<&'a Arc<Object>> {
    let mut states = [states.after, states.before].into_iter();
    states.find_map(|state| state.get(kinds::MACHINE, &key.namespace, name))
}
