//! Which object of the files a reference means, and so which files belong together.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::file::File;
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS};
use crate::load::manifest::Object;

/// An object, with the index of its file.
type Placed<'a> = (usize, &'a Arc<Object>);

pub(super) struct Index<'a> {
    files: &'a [File<'a>],
    /// By kind and name.
    objects: HashMap<(&'a str, &'a str), Vec<Placed<'a>>>,
}

impl<'a> Index<'a> {
    pub fn of(files: &'a [File<'a>]) -> Self {
        let mut objects: HashMap<_, Vec<_>> = HashMap::new();
        for (at, file) in files.iter().enumerate() {
            for object in file.old.objects() {
                objects.entry((object.kind(), object.name())).or_default().push((at, object));
            }
        }
        Self { files, objects }
    }

    /// A repository may have namesakes for several management clusters. The one that lies nearest to `from` counts.
    pub fn find(&self, from: usize, kind: &str, namespace: &str, name: &str) -> Option<Placed<'a>> {
        let fits = |other: &str| other == namespace || other.is_empty() || namespace.is_empty();
        let nearness = |(at, object): &(usize, &Arc<Object>)| {
            let steps = |file: usize| self.files[file].name().split(['/', '\\']);
            (object.namespace() == namespace, steps(from).zip(steps(*at)).take_while(|(a, b)| a == b).count())
        };
        let objects: &HashMap<(&str, &str), Vec<Placed<'a>>> = &self.objects;
        objects.get(&(kind, name))?.iter().copied().filter(|(_, object)| fits(object.namespace())).max_by_key(nearness)
    }

    pub fn linked_files(&self) -> Vec<Vec<usize>> {
        // Each file points at another of its set, and the set's first at itself.
        let mut leaders: Vec<_> = (0..self.files.len()).collect();
        for (at, file) in self.files.iter().enumerate() {
            for object in file.old.objects().iter().filter(|object| object.group_kind().is_cluster_api()) {
                let spec = object.spec();
                let topology = |paths: [&str; 2]| {
                    paths.map(|it| spec["topology"].str_at(it)).into_iter().max().unwrap_or_default()
                };
                let class = (
                    CLUSTER_CLASS.name,
                    topology(["classNamespace", "classRef.namespace"]),
                    topology(["class", "classRef.name"]),
                );
                let mut named = vec![class, (CLUSTER.name, "", object.cluster())];
                references(&spec, &mut named);
                for (kind, namespace, name) in named {
                    let namespace = if namespace.is_empty() { object.namespace() } else { namespace };
                    let Some((other, _)) = self.find(at, kind, namespace, name) else { continue };
                    let (a, b) = (leader(&mut leaders, at), leader(&mut leaders, other));
                    leaders[a.max(b)] = a.min(b);
                }
            }
        }
        let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
        (0..self.files.len()).for_each(|at| sets.entry(leader(&mut leaders, at)).or_default().push(at));
        sets.into_values().collect()
    }
}

fn leader(leaders: &mut [usize], mut at: usize) -> usize {
    while leaders[at] != at {
        leaders[at] = leaders[leaders[at]];
        at = leaders[at];
    }
    at
}

/// The kind, namespace and name of each reference.
fn references<'v>(value: &'v Value, found: &mut Vec<(&'v str, &'v str, &'v str)>) {
    match value {
        Value::Object(_) if value.has("kind") && value.has("name") => {
            found.push((value.str_at("kind"), value.str_at("namespace"), value.str_at("name")));
        }
        Value::Object(fields) => fields.values().for_each(|field| references(field, found)),
        Value::Array(items) => items.iter().for_each(|item| references(item, found)),
        _ => {}
    }
}
