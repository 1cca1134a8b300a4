//! Holding once what many Machines and Clusters have in common: lists of changes, and long values.

mod compact;
#[cfg(test)]
mod tests;
mod value;

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use value::SharedValue;

use super::{Change, Machine, Owner, Update};

/// A list of changes whose clones are one in memory.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Changes(Arc<[Change]>);

/// One copy of each list and long value that it has been shown.
#[derive(Default)]
pub(crate) struct Store {
    lists: Mutex<HashSet<Changes>>,
    values: Mutex<HashSet<SharedValue>>,
}

/// Puts one list in place of another, and works that out once for all who hold it.
#[derive(Default)]
pub(super) struct Replacer {
    /// By the old list's address. The old list is kept, so that no other comes to have that address.
    done: HashMap<*const Change, (Changes, Changes)>,
}

/// What has been worked out from the path and the values of a change, where a value is long.
pub(crate) struct Memo<T>(Mutex<HashMap<Edit, T>>);

type Edit = (String, Option<SharedValue>, Option<SharedValue>);

impl Changes {
    /// True when no field differs.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An edited copy, or `None` if that is the same.
    pub(super) fn edited(&self, edit: impl FnOnce(&mut [Change])) -> Option<Self> {
        let mut copy = self.to_vec();
        edit(&mut copy);
        (copy != **self).then(|| copy.into())
    }
}

impl Store {
    /// Makes one Cluster's results hold the stored copies.
    pub fn share(&self, owners: &mut [Owner], machines: &mut [Machine], updates: &mut [Update]) {
        let mut replacer = Replacer::default();
        lists_of(owners, machines, updates).for_each(|list| replacer.replace(list, |list| Some(self.list(list))));
    }

    /// The stored copy of `list`.
    pub fn list(&self, list: &Changes) -> Changes {
        if let Some(stored) = self.lists.lock().get(list) {
            return stored.clone();
        }
        let mut copy = list.to_vec();
        let values = copy.iter_mut().flat_map(|change| change.from.iter_mut().chain(&mut change.to));
        values.filter(|value| value.is_long()).for_each(|value| *value = stored(&self.values, value.clone()));
        stored(&self.lists, copy.into())
    }
}

fn stored<T: Clone + Eq + Hash>(set: &Mutex<HashSet<T>>, new: T) -> T {
    let mut set = set.lock();
    set.get(&new).cloned().unwrap_or_else(|| {
        set.insert(new.clone());
        new
    })
}

fn lists_of<'a>(
    owners: &'a mut [Owner],
    machines: &'a mut [Machine],
    updates: &'a mut [Update],
) -> impl Iterator<Item = &'a mut Changes> {
    let hosted = owners.iter_mut().flat_map(|owner| &mut owner.hosted).flat_map(|hosted| &mut hosted.reasons);
    let reasons = hosted.chain(machines.iter_mut().flat_map(|machine| &mut machine.reasons));
    reasons.map(|reason| &mut reason.changes).chain(updates.iter_mut().map(|update| &mut update.changes))
}

impl Replacer {
    /// `successor` gives `None` for a list that stays.
    pub fn replace(&mut self, list: &mut Changes, successor: impl FnOnce(&Changes) -> Option<Changes>) {
        if list.is_empty() {
            return;
        }
        let pair = || (list.clone(), successor(list).unwrap_or_else(|| list.clone()));
        *list = self.done.entry(list.as_ptr()).or_insert_with(pair).1.clone();
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    /// `work_out` must go by nothing but the other arguments.
    pub fn of(
        &self,
        path: &str,
        from: &Option<SharedValue>,
        to: &Option<SharedValue>,
        work_out: impl FnOnce() -> T,
    ) -> T {
        if !from.iter().chain(to).any(SharedValue::is_long) {
            return work_out();
        }
        let edit = (path.to_owned(), from.clone(), to.clone());
        if let Some(known) = self.0.lock().get(&edit) {
            return known.clone();
        }
        let new = work_out();
        self.0.lock().entry(edit).or_insert(new).clone()
    }
}

impl PartialEq for Changes {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl Hash for Changes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Deref for Changes {
    type Target = [Change];

    fn deref(&self) -> &[Change] {
        &self.0
    }
}

impl From<Vec<Change>> for Changes {
    fn from(changes: Vec<Change>) -> Self {
        Self(changes.into())
    }
}

impl FromIterator<Change> for Changes {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        Self(changes.into_iter().collect())
    }
}

impl<'a> IntoIterator for &'a Changes {
    type Item = &'a Change;
    type IntoIter = std::slice::Iter<'a, Change>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
