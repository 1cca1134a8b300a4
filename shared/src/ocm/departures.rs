//! What a change deletes, and what it may delete.

use std::sync::Arc;

use super::types::Address;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::{Advice, Finding};

#[derive(Default)]
pub(crate) struct Departures {
    /// Each is a state that has lost these objects, and so also what lies in their Namespaces or is of their CRDs.
    deleted: State,
    undecided: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Deleted,
    /// It has left the files, and nothing says whether that deletes it.
    Undecided,
}

impl Departures {
    pub fn new(deleted: &[Arc<Object>], undecided: &[Arc<Object>]) -> Self {
        let losing = |objects: &[Arc<Object>]| State::default().without(objects.iter().cloned());
        Self { deleted: losing(deleted), undecided: losing(undecided) }
    }

    pub(super) fn fate(&self, address: &Address) -> Option<Fate> {
        let has_lost = |state: &State| state.has_lost(address.of.group_kind(), &address.namespace, &address.name);
        if has_lost(&self.deleted) { Some(Fate::Deleted) } else { has_lost(&self.undecided).then_some(Fate::Undecided) }
    }

    pub(super) fn deleted(&self) -> &[Arc<Object>] {
        self.deleted.lost()
    }

    /// The objects that the change names, or is known to take with those.
    pub(super) fn all(&self) -> impl Iterator<Item = (&Arc<Object>, Fate)> {
        let undecided = self
            .undecided
            .lost()
            .iter()
            .filter(|it| self.deleted.as_lost(it.group_kind(), it.namespace(), it.name()).is_none());
        self.deleted().iter().map(|it| (it, Fate::Deleted)).chain(undecided.map(|it| (it, Fate::Undecided)))
    }
}

impl Fate {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Deleted => "is deleted",
            Self::Undecided => "may be pruned",
        }
    }

    /// While the deletion is open, what settles it is the best help.
    pub fn finding(self, issue: FieldError, object: &Object) -> Finding {
        if self == Self::Undecided { issue.help(Advice::ChoosePrune).on(object) } else { issue.on(object) }
    }
}
