//! The census of each crowded namespace, and which of its Clusters have changed since that was taken.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use capi_check::{Census, Object};
use parking_lot::Mutex;

use super::watch::Sources;

/// One lock holds both, so that no change is forgotten before the census that knows it is in place.
#[derive(Default)]
pub(super) struct Censuses(Mutex<Books>);

#[derive(Default)]
struct Books {
    revision: Revision,
    namespaces: HashMap<String, Book>,
}

/// Counts the changes to all Clusters' objects.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) struct Revision(u64);

#[derive(Default)]
struct Book {
    taken: Option<Arc<Taken>>,
    /// The last change to each Cluster.
    changes: HashMap<String, Revision>,
}

pub(super) struct Taken {
    pub census: Census,
    /// A watch that is interrupted may miss changes, and the census then counts for nothing.
    pub sources: Sources,
}

impl Censuses {
    /// Must be called before anyone can read the change.
    pub fn note(&self, object: &Object) {
        let Some(cluster) = object.part_of() else { return };
        let Books { revision, namespaces } = &mut *self.0.lock();
        revision.0 += 1;
        namespaces.entry(object.namespace().into()).or_default().changes.insert(cluster.into(), *revision);
    }

    pub fn revision(&self) -> Revision {
        self.0.lock().revision
    }

    /// With the names of the Clusters that have changed.
    pub fn get(&self, namespace: &str) -> Option<(Arc<Taken>, BTreeSet<String>)> {
        let books = self.0.lock();
        let book = books.namespaces.get(namespace)?;
        Some((book.taken.clone()?, book.changes.keys().cloned().collect()))
    }

    /// `taken` was read after the changes up to `revision`.
    pub fn put(&self, namespace: &str, taken: Option<Taken>, revision: Revision) {
        let mut books = self.0.lock();
        let book = books.namespaces.entry(namespace.into()).or_default();
        book.changes.retain(|_, change| *change > revision);
        let outdated = std::mem::replace(&mut book.taken, taken.map(Arc::new));
        drop(books);
        drop(outdated);
    }

    /// Forgets the other namespaces. Only the one who puts censuses may call it.
    pub fn keep_only(&self, is_kept: impl Fn(&str) -> bool) {
        self.0.lock().namespaces.retain(|namespace, _| is_kept(namespace));
    }
}
