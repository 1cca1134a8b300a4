//! Who names whom. Kinds and namespaces are left aside, and names are hashed: either can only make a check read more.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use super::Part;
use crate::base::json::Json;
use crate::base::kinds::{CORE_GROUP, CRD};
use crate::load::manifest::Object;
use crate::load::model::mention;

/// Some objects' names, and the names that they mention.
#[derive(Default)]
pub(super) struct Links {
    names: Vec<u64>,
    mentions: Vec<u64>,
    /// Whether the rules do without what it mentions. A template's owner matters only to a deletion of that owner.
    stands_alone: bool,
}

/// Parts go by their position.
pub(super) struct Graph {
    parts: Vec<Arc<Part>>,
    holders: Index,
    mentioners: Index,
}

/// Names with a part each, sorted.
struct Index(Vec<(u64, usize)>);

pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Links {
    pub fn of(objects: &[Arc<Object>]) -> Self {
        let mut links = Self::default();
        for object in objects {
            links.names.push(hash(object.name()));
            links.names.extend(object.part_of().map(hash));
            if !object.is(CRD) {
                links.mentions.extend(mentioned_by(object));
            }
        }
        for hashes in [&mut links.names, &mut links.mentions] {
            hashes.sort_unstable();
            hashes.dedup();
            hashes.shrink_to_fit();
        }
        links
    }

    /// Of an object that is no Cluster's.
    pub fn around(object: &Arc<Object>) -> Self {
        Self { stands_alone: object.group_kind().is_template(), ..Self::of(std::slice::from_ref(object)) }
    }

    pub fn named<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        Self { names: names.into_iter().map(hash).collect(), ..Self::default() }
    }

    pub fn extend(&mut self, more: Self) {
        self.names.extend(more.names);
        self.mentions.extend(more.mentions);
    }
}

fn mentioned_by(object: &Object) -> Vec<u64> {
    let value = object.parse_intent();
    // Cluster API's own references have a kind, and its other texts are mostly variables.
    let is_core = object.group_kind().group == CORE_GROUP;
    let mentions = mention::all_in(&value);
    let references = mentions.iter().filter(|it| !is_core || !it.is_of("")).map(|it| it.name);
    let of_secrets = mentions.iter().filter_map(|it| mention::cluster_of_secret(it.name));
    let owners = value.items_at("metadata.ownerReferences").iter().map(|owner| owner.str_at("name"));
    let clusters = [object.cluster(), value.str_at("spec.clusterName"), value.str_at("spec.template.spec.clusterName")];
    references.chain(of_secrets).chain(owners).chain(clusters).filter(|name| !name.is_empty()).map(hash).collect()
}

impl Graph {
    pub fn of(parts: &[Arc<Part>]) -> Self {
        let (holders, mentioners) = (Index::of(parts, |it| &it.names), Index::of(parts, |it| &it.mentions));
        Self { parts: parts.to_vec(), holders, mentioners }
    }

    /// The parts on which an edit of these objects may act, and all that refer to those, however indirectly.
    pub fn reached(&self, touched: &Links) -> HashSet<usize> {
        // To use a class is not to act on it.
        let acted_on = self.holders.find(&touched.mentions).filter(|at| !self.parts[*at].cluster.is_empty());
        let first = self.holders.find(&touched.names).chain(self.mentioners.find(&touched.names)).chain(acted_on);
        self.closure(first.collect(), &self.mentioners, |links| &links.names)
    }

    /// These parts and all that they refer to, however indirectly.
    pub fn with_referents(&self, parts: Vec<usize>) -> HashSet<usize> {
        self.closure(parts, &self.holders, |links| if links.stands_alone { &[] } else { &links.mentions })
    }

    fn closure(&self, mut pending: Vec<usize>, index: &Index, names: fn(&Links) -> &[u64]) -> HashSet<usize> {
        let (mut found, mut followed) = (HashSet::new(), HashSet::new());
        while let Some(at) = pending.pop() {
            if found.insert(at) {
                let new = names(&self.parts[at].links).iter().filter(|name| followed.insert(**name));
                pending.extend(index.find(new));
            }
        }
        found
    }
}

impl Index {
    fn of(parts: &[Arc<Part>], names: fn(&Links) -> &[u64]) -> Self {
        let mut entries = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            entries.extend(names(&part.links).iter().map(|name| (*name, at)));
        }
        entries.sort_unstable();
        Self(entries)
    }

    fn find<'a>(&self, names: impl IntoIterator<Item = &'a u64>) -> impl Iterator<Item = usize> {
        names.into_iter().flat_map(move |&name| {
            let from = &self.0[self.0.partition_point(|(known, _)| *known < name)..];
            from.iter().take_while(move |(known, _)| *known == name).map(|(_, at)| *at)
        })
    }
}
