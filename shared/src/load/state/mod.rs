//! A set of objects, indexed once for the lookups that the rules make.

use std::sync::Arc;

use rayon::prelude::*;

use crate::base::kinds::{CRD, Kind, NAMESPACE};
use crate::load::manifest::{Object, identity_hash};

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    /// Sorted by kind, namespace and name.
    by_name: Vec<Arc<Object>>,
    /// The objects that name a Cluster, sorted by namespace and Cluster, then as above.
    by_cluster: Vec<Arc<Object>>,
    /// The hash of each identity with its place in `by_name`, sorted. A search of it touches only the object it finds.
    by_hash: Vec<(u32, u32)>,
    /// What was deleted on the way to this state. Unlike what is merely absent, it is known not to exist.
    lost: Option<Arc<State>>,
}

fn identity(object: &Object) -> (Kind<'_>, &str, &str) {
    (object.group_kind(), object.namespace(), object.name())
}

fn membership(object: &Object) -> (&str, &str) {
    (object.namespace(), object.cluster())
}

impl State {
    /// Of two objects with one identity, the later is kept.
    pub fn new(objects: impl IntoIterator<Item = Arc<Object>>) -> Self {
        let mut by_name: Vec<_> = objects.into_iter().collect();
        by_name.par_sort_by(|a, b| identity(a).cmp(&identity(b)));
        by_name.dedup_by(|later, kept| {
            let is_same = identity(later) == identity(kept);
            if is_same {
                std::mem::swap(later, kept);
            }
            is_same
        });
        let mut by_hash: Vec<_> = by_name.iter().map(|object| object.identity_hash()).zip(0..).collect();
        by_hash.sort_unstable();
        let mut by_cluster = by_name.clone();
        by_cluster.retain(|object| !object.cluster().is_empty());
        by_cluster.par_sort_by(|a, b| membership(a).cmp(&membership(b)));
        Self { by_name, by_cluster, by_hash, lost: None }
    }

    /// This state after the given objects have been stored.
    pub fn with(&self, stored: impl IntoIterator<Item = Arc<Object>>) -> Self {
        let mut stored = stored.into_iter().peekable();
        if stored.peek().is_none() {
            return self.clone();
        }
        Self { lost: self.lost.clone(), ..Self::new(self.by_name.iter().cloned().chain(stored)) }
    }

    /// This state after the given objects have been deleted. They need not be in it.
    pub fn without(&self, deleted: impl IntoIterator<Item = Arc<Object>>) -> Self {
        let as_stored = deleted.into_iter().map(|object| self.counterpart(&object).cloned().unwrap_or(object));
        let lost = self.lost.as_deref().unwrap_or(&Self::default()).with(as_stored);
        let rest = Self::new(self.by_name.iter().filter(|object| lost.counterpart(object).is_none()).cloned());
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
        &self.by_name
    }

    /// `namespace` is empty for a kind that has none.
    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Arc<Object>> {
        self.with_hash(identity_hash(kind, namespace, name)).find(|object| identity(object) == (kind, namespace, name))
    }

    /// This state's version of an object from elsewhere.
    pub fn counterpart(&self, object: &Object) -> Option<&Arc<Object>> {
        let is_same = |own: &&Arc<Object>| std::ptr::eq(&***own, object) || identity(own) == identity(object);
        self.with_hash(object.identity_hash()).find(is_same)
    }

    fn with_hash(&self, hash: u32) -> impl Iterator<Item = &Arc<Object>> {
        let from = &self.by_hash[self.by_hash.partition_point(|(own, _)| *own < hash)..];
        from.iter().take_while(move |(own, _)| *own == hash).map(|(_, place)| &self.by_name[*place as usize])
    }

    /// Sorted by namespace and name.
    pub fn of_kind(&self, kind: Kind) -> &[Arc<Object>] {
        let start = self.by_name.partition_point(|object| object.group_kind() < kind);
        let length = self.by_name[start..].partition_point(|object| object.is(kind));
        &self.by_name[start..start + length]
    }

    /// The objects that name this Cluster, sorted by kind and name.
    pub fn of_cluster(&self, namespace: &str, cluster: &str) -> &[Arc<Object>] {
        let start = self.by_cluster.partition_point(|object| membership(object) < (namespace, cluster));
        let length = self.by_cluster[start..].partition_point(|object| membership(object) == (namespace, cluster));
        &self.by_cluster[start..start + length]
    }
}
