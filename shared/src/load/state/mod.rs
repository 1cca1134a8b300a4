//! A set of objects, indexed once for the lookups that the rules make.

use std::sync::Arc;

use rayon::prelude::*;

use crate::base::kinds::Kind;
use crate::load::manifest::Object;

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    /// Sorted by kind, namespace and name.
    by_name: Vec<Arc<Object>>,
    /// The objects that name a Cluster, sorted by namespace and Cluster, then as above.
    by_cluster: Vec<Arc<Object>>,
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
        let mut by_cluster: Vec<_> = by_name.iter().filter(|object| !object.cluster().is_empty()).cloned().collect();
        by_cluster.par_sort_by(|a, b| membership(a).cmp(&membership(b)));
        Self { by_name, by_cluster }
    }

    /// This state after the given objects have been stored.
    pub fn with(&self, stored: impl IntoIterator<Item = Arc<Object>>) -> Self {
        let mut stored = stored.into_iter().peekable();
        if stored.peek().is_none() { self.clone() } else { Self::new(self.by_name.iter().cloned().chain(stored)) }
    }

    pub fn all(&self) -> &[Arc<Object>] {
        &self.by_name
    }

    /// `namespace` is empty for a kind that has none.
    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Arc<Object>> {
        let index = self.by_name.binary_search_by(|object| identity(object).cmp(&(kind, namespace, name))).ok()?;
        Some(&self.by_name[index])
    }

    /// This state's version of an object from elsewhere.
    pub fn counterpart(&self, object: &Object) -> Option<&Arc<Object>> {
        self.get(object.group_kind(), object.namespace(), object.name())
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
