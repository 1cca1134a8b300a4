//! The objects of one kind, by namespace, and there by name and by Cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check::Object;

type Named = BTreeMap<String, Arc<Object>>;

#[derive(Default)]
pub(super) struct Objects(BTreeMap<String, Namespace>);

#[derive(Default)]
struct Namespace {
    by_name: Named,
    /// Those of no Cluster are under the empty name.
    by_cluster: BTreeMap<String, Named>,
}

impl Objects {
    /// Those of one namespace or of all, and of one name or of all.
    pub fn select(&self, namespace: Option<&str>, name: Option<&str>) -> Vec<Arc<Object>> {
        pick(&self.0, namespace).flat_map(|namespace| pick(&namespace.by_name, name)).cloned().collect()
    }

    /// Those of these Clusters and of none, in the order of a list.
    pub fn select_for(&self, namespace: &str, clusters: &BTreeSet<String>) -> Vec<Arc<Object>> {
        let Some(namespace) = self.0.get(namespace) else { return Vec::new() };
        let wanted = clusters.iter().map(String::as_str).chain([""]).filter_map(|it| namespace.by_cluster.get(it));
        let mut objects: Vec<_> = wanted.flat_map(Named::values).cloned().collect();
        objects.sort_by(|a, b| a.name().cmp(b.name()));
        objects
    }

    /// An earlier version must have been removed.
    pub fn insert(&mut self, object: Arc<Object>) {
        let namespace = self.0.entry(object.namespace().into()).or_default();
        let cluster = namespace.by_cluster.entry(object.part_of().unwrap_or_default().into()).or_default();
        cluster.insert(object.name().into(), object.clone());
        namespace.by_name.insert(object.name().into(), object);
    }

    /// Gives the version that was kept, which may be another Cluster's.
    pub fn remove(&mut self, object: &Object) -> Option<Arc<Object>> {
        let namespace = self.0.get_mut(object.namespace())?;
        let kept = namespace.by_name.remove(object.name())?;
        let cluster = kept.part_of().unwrap_or_default();
        let members = namespace.by_cluster.get_mut(cluster)?;
        members.remove(kept.name());
        if members.is_empty() {
            namespace.by_cluster.remove(cluster);
        }
        if namespace.by_name.is_empty() {
            self.0.remove(object.namespace());
        }
        Some(kept)
    }
}

fn pick<'a, T>(map: &'a BTreeMap<String, T>, key: Option<&str>) -> impl Iterator<Item = &'a T> + use<'a, T> {
    let all = key.is_none().then(|| map.values());
    key.and_then(|key| map.get(key)).into_iter().chain(all.into_iter().flatten())
}
