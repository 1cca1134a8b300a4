//! The three orders in which a state holds its objects.
//!
//! To compare two objects is to fetch their names from all over memory, so each order is made with few comparisons.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::kinds::Kind;
use crate::load::manifest::Object;

#[derive(Debug, Default)]
pub(super) struct Index {
    /// Sorted by kind, namespace and name.
    pub by_name: Vec<Arc<Object>>,
    /// The objects that name a Cluster, sorted by namespace and Cluster, then as above.
    pub by_cluster: Vec<Arc<Object>>,
    /// A table with linear probing, at most half full. A search of it touches only the object that it finds.
    by_hash: Vec<Option<Slot>>,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    hash: u32,
    /// In `by_name`.
    place: u32,
}

pub(super) fn identity(object: &Object) -> (Kind<'_>, &str, &str) {
    (object.group_kind(), object.namespace(), object.name())
}

pub(super) fn membership(object: &Object) -> (&str, &str) {
    (object.namespace(), object.cluster())
}

impl Index {
    /// Of two objects with one identity, the later is kept.
    pub fn new(objects: &[Arc<Object>]) -> Self {
        let by_name: Vec<_> = (grouped(objects.iter(), Object::group_kind).into_par_iter())
            .flat_map_iter(|of_kind| {
                let mut named: Vec<_> = of_kind.into_iter().rev().map(|it| ((it.namespace(), it.name()), it)).collect();
                named.sort_by_key(|(name, _)| *name);
                named.dedup_by_key(|(name, _)| *name);
                named.into_iter().map(|(_, object)| object.clone())
            })
            .collect();
        let of_clusters = || {
            let members = by_name.iter().filter(|object| !object.cluster().is_empty());
            grouped(members, membership).into_iter().flatten().cloned().collect()
        };
        let (by_cluster, by_hash) = rayon::join(of_clusters, || table_of(&by_name));
        Self { by_name, by_cluster, by_hash }
    }

    /// With the objects of `later` in the place of their namesakes.
    pub fn with(&self, later: &Self) -> Self {
        let mut replaced: Vec<_> = later.by_name.iter().filter_map(|it| self.counterpart(it)).map(address).collect();
        replaced.sort_unstable();
        let stays = |object: &Arc<Object>| replaced.binary_search(&address(object)).is_err();
        let by_name = merged(&self.by_name, stays, &later.by_name, |a, b| identity(a).cmp(&identity(b)));
        let by_cluster = merged(&self.by_cluster, stays, &later.by_cluster, |a, b| {
            (membership(a), identity(a)).cmp(&(membership(b), identity(b)))
        });
        Self { by_hash: table_of(&by_name), by_name, by_cluster }
    }

    pub fn counterpart(&self, object: &Object) -> Option<&Arc<Object>> {
        let is_same = |own: &&Arc<Object>| std::ptr::eq(&***own, object) || identity(own) == identity(object);
        self.with_hash(object.identity_hash()).find(is_same)
    }

    pub fn with_hash(&self, hash: u32) -> impl Iterator<Item = &Arc<Object>> {
        let slots = probes(hash, self.by_hash.len()).map_while(|at| self.by_hash[at]);
        slots.filter(move |slot| slot.hash == hash).map(|slot| &self.by_name[slot.place as usize])
    }
}

fn address(object: &Arc<Object>) -> usize {
    Arc::as_ptr(object).addr()
}

/// In the order of their keys. Each group keeps the order of `objects`.
fn grouped<'a, K: Copy + Hash + Ord>(
    objects: impl Iterator<Item = &'a Arc<Object>>,
    key: impl Fn(&'a Object) -> K,
) -> Vec<Vec<&'a Arc<Object>>> {
    let mut groups: HashMap<K, Vec<_>> = HashMap::new();
    objects.for_each(|object| groups.entry(key(object)).or_default().push(object));
    let mut groups = Vec::from_iter(groups);
    groups.sort_unstable_by_key(|(key, _)| *key);
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Both lists are in that `order`.
fn merged(
    mut old: &[Arc<Object>],
    stays: impl Fn(&Arc<Object>) -> bool,
    new: &[Arc<Object>],
    order: impl Fn(&Object, &Object) -> Ordering,
) -> Vec<Arc<Object>> {
    let mut all = Vec::with_capacity(old.len() + new.len());
    for object in new {
        let (before, after) = old.split_at(old.partition_point(|it| order(it, object).is_lt()));
        all.extend(before.iter().filter(|it| stays(it)).chain([object]).cloned());
        old = after;
    }
    all.extend(old.iter().filter(|it| stays(it)).cloned());
    all
}

fn table_of(objects: &[Arc<Object>]) -> Vec<Option<Slot>> {
    let mut table = vec![None; 2 * objects.len()];
    for (object, place) in objects.iter().zip(0..) {
        let hash = object.identity_hash();
        let free = probes(hash, table.len()).find(|at| table[*at].is_none()).expect("half of the slots stay free");
        table[free] = Some(Slot { hash, place });
    }
    table
}

/// Every slot, from the one where `hash` belongs.
fn probes(hash: u32, slots: usize) -> impl Iterator<Item = usize> {
    let first = ((u64::from(hash) * slots as u64) >> u32::BITS) as usize;
    (first..slots).chain(0..first)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;
    use serde_json::json;

    use super::*;

    fn object(random: &mut Rng) -> Arc<Object> {
        let mut pick = |choices: [&'static str; 3]| random.choice(choices).unwrap();
        let labels = json!({"cluster.x-k8s.io/cluster-name": pick(["", "x", "y"])});
        let metadata = json!({"namespace": pick(["", "m", "n"]), "name": pick(["a", "b", "c"]), "labels": labels});
        let (api_version, kind) = (pick(["v1", "g/v1", "g/v2"]), pick(["A", "B", "C"]));
        Object::derive(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), None)
    }

    #[test]
    fn each_order_is_that_of_a_plain_sort_however_the_objects_arrive() {
        let mut random = Rng::with_seed(1);
        for _ in 0..300 {
            let mut objects: Vec<_> = (0..random.usize(..60)).map(|_| object(&mut random)).collect();
            objects.extend(objects.first().cloned());
            let latest: BTreeMap<_, _> = objects.iter().map(|it| (identity(it), it)).collect();
            let mut members: Vec<_> = latest.values().copied().filter(|it| !it.cluster().is_empty()).collect();
            members.sort_by_key(|it| membership(it));

            let (first, later) = objects.split_at(random.usize(..=objects.len()));
            for index in [Index::new(&objects), Index::new(first).with(&Index::new(later))] {
                assert!(index.by_name.iter().map(address).eq(latest.values().copied().map(address)));
                assert!(index.by_cluster.iter().map(address).eq(members.iter().copied().map(address)));
                for sought in objects.iter().chain([&object(&mut random)]) {
                    let expected = latest.get(&identity(sought)).copied();
                    assert_eq!(index.counterpart(sought).map(address), expected.map(address));
                }
            }
        }
    }
}
