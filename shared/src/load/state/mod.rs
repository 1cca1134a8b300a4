//! A set of objects, indexed once for the lookups that the rules make.

mod index;

use std::sync::Arc;

use self::index::{Index, identity, membership};
use crate::base::kinds::{CRD, Kind, NAMESPACE};
use crate::load::manifest::{Object, identity_hash};

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    index: Arc<Index>,
    /// What was deleted on the way to this state. Unlike what is merely absent, it is known not to exist.
    lost: Option<Arc<State>>,
}

impl State {
    /// Of two objects with one identity, the later is kept.
    pub fn new(objects: impl IntoIterator<Item = Arc<Object>>) -> Self {
        Self { index: Arc::new(Index::new(&Vec::from_iter(objects))), lost: None }
    }

    /// This state after the given objects have been stored.
    pub fn with(&self, stored: impl IntoIterator<Item = Arc<Object>>) -> Self {
        let stored = Vec::from_iter(stored);
        if stored.is_empty() {
            return self.clone();
        }
        Self { index: Arc::new(self.index.with(&Index::new(&stored))), lost: self.lost.clone() }
    }

    /// This state after the given objects have been deleted. They need not be in it.
    pub fn without(&self, deleted: impl IntoIterator<Item = Arc<Object>>) -> Self {
        let as_stored = deleted.into_iter().map(|object| self.counterpart(&object).cloned().unwrap_or(object));
        let lost = self.lost.as_deref().unwrap_or(&Self::default()).with(as_stored);
        let rest = Self::new(self.index.by_name.iter().filter(|object| lost.counterpart(object).is_none()).cloned());
        Self { lost: Some(Arc::new(lost)), ..rest }
    }

    /// What was deleted, whether or not this state had it.
    pub fn lost(&self) -> &[Arc<Object>] {
        self.lost.as_deref().map_or(&[], Self::all)
    }

    pub fn has_lost_anything(&self) -> bool {
        self.lost.is_some()
    }

    /// Whether such an object was deleted, by name or with its Namespace or CRD.
    pub fn has_lost(&self, kind: Kind, namespace: &str, name: &str) -> bool {
        self.as_lost(kind, namespace, name).is_some() || self.has_lost_namespace(namespace) || self.has_lost_kind(kind)
    }

    /// The kinds of which an object was deleted by name from this namespace.
    pub fn kinds_lost_in(&self, namespace: &str) -> Vec<Kind<'_>> {
        let (mut rest, mut kinds) = (self.lost(), Vec::new());
        while let Some(first) = rest.first() {
            let (alike, others) = rest.split_at(rest.partition_point(|object| object.is(first.group_kind())));
            if alike.binary_search_by(|object| object.namespace().cmp(namespace)).is_ok() {
                kinds.push(first.group_kind());
            }
            rest = others;
        }
        kinds
    }

    pub fn has_lost_namespace(&self, namespace: &str) -> bool {
        !namespace.is_empty() && self.as_lost(NAMESPACE, "", namespace).is_some()
    }

    pub fn has_lost_kind(&self, kind: Kind) -> bool {
        self.lost.as_ref().is_some_and(|lost| lost.of_kind(CRD).iter().any(|crd| kind.is_defined_by(crd.name())))
    }

    /// A deleted object as it last was.
    pub fn as_lost(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Arc<Object>> {
        self.lost.as_ref()?.get(kind, namespace, name)
    }

    pub fn all(&self) -> &[Arc<Object>] {
        &self.index.by_name
    }

    /// `namespace` is empty for a kind that has none.
    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Arc<Object>> {
        self.index
            .with_hash(identity_hash(kind, namespace, name))
            .find(|object| identity(object) == (kind, namespace, name))
    }

    /// This state's version of an object from elsewhere.
    pub fn counterpart(&self, object: &Object) -> Option<&Arc<Object>> {
        self.index.counterpart(object)
    }

    /// Sorted by namespace and name.
    pub fn of_kind(&self, kind: Kind) -> &[Arc<Object>] {
        let start = self.index.by_name.partition_point(|object| object.group_kind() < kind);
        let length = self.index.by_name[start..].partition_point(|object| object.is(kind));
        &self.index.by_name[start..start + length]
    }

    /// The objects that name this Cluster, sorted by kind and name.
    pub fn of_cluster(&self, namespace: &str, cluster: &str) -> &[Arc<Object>] {
        let start = self.index.by_cluster.partition_point(|object| membership(object) < (namespace, cluster));
        let length =
            self.index.by_cluster[start..].partition_point(|object| membership(object) == (namespace, cluster));
        &self.index.by_cluster[start..start + length]
    }
}
