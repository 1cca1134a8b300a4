//! The objects around Cluster API, before and after.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

use crate::load::gitops::{self, Reference};
use crate::load::manifest::{Manifests, Object};
use crate::load::request::Inputs;
use crate::report::NotRendered;

pub(super) const HELP: &str =
    "send what it renders to instead, or set rendered if the files have that, or if it makes nothing for Cluster API";

/// A kind and a name. A reference may lead to any namesake, since a manifest may leave its namespace to its applier.
pub(super) type Key<'a> = (&'a str, &'a str);

pub(super) struct Change<'a> {
    pub inputs: &'a Inputs,
    pub objects: BTreeMap<Key<'a>, Namesakes<'a>>,
}

#[derive(Default)]
pub(super) struct Namesakes<'a> {
    pub new: Vec<&'a Object>,
    /// Those of the past, or else of the state.
    pub old: Vec<&'a Object>,
    pub deleted: Vec<&'a Object>,
    /// Whether those of `old` go that `new` lacks.
    is_pruned: bool,
}

impl<'a> Change<'a> {
    pub fn new(inputs: &'a Inputs, prunes: bool) -> Self {
        let keyed = |set: &'a Manifests| {
            let around = set.objects().iter().filter(|object| !object.group_kind().is_cluster_api());
            around.map(|object| ((object.kind(), object.name()), &**object))
        };
        let mut objects: BTreeMap<_, Namesakes> = BTreeMap::new();
        for (key, object) in inputs.past().into_iter().flat_map(keyed) {
            objects
                .entry(key)
                .or_insert_with(|| Namesakes { is_pruned: prunes, ..Namesakes::default() })
                .old
                .push(object);
        }
        let of_past: HashSet<_> = objects.keys().copied().collect();
        for (key, object) in keyed(&inputs.state).filter(|(key, _)| !of_past.contains(key)) {
            objects.entry(key).or_default().old.push(object);
        }
        keyed(&inputs.files).for_each(|(key, object)| objects.entry(key).or_default().new.push(object));
        keyed(&inputs.deleted).for_each(|(key, object)| objects.entry(key).or_default().deleted.push(object));
        Self { inputs, objects }
    }

    /// `None` if no input has such an object.
    pub fn key_of(&self, reference: &Reference) -> Option<Key<'a>> {
        let objects: &BTreeMap<Key, Namesakes<'a>> = &self.objects;
        let object = objects.get(&(&*reference.kind, &*reference.name))?.all().next()?;
        Some((object.kind(), object.name()))
    }

    /// The object that a reference in `home` leads to after the change, or else one of its namesakes.
    pub fn latest(&self, reference: &Reference, home: &str) -> Option<&'a Object> {
        let namesakes = &self.objects[&self.key_of(reference)?];
        namesakes.all().find(|object| reference.may_mean(object, home)).or_else(|| namesakes.all().next())
    }
}

impl<'a> Namesakes<'a> {
    pub fn all(&self) -> impl Iterator<Item = &'a Object> {
        self.deleted.iter().chain(&self.new).chain(&self.old).copied()
    }

    /// One whose content changes, comes or goes.
    pub fn changed(&self) -> Option<&'a Object> {
        self.changed_in(gitops::content)
    }

    /// As [`Self::changed`], for a part of the content.
    pub fn changed_in<T: Eq + Hash>(&self, part: impl Fn(&Object) -> T) -> Option<&'a Object> {
        let first_unlike = |these: &[&'a Object], others: &[&'a Object]| {
            let contents: HashSet<_> = others.iter().map(|object| (object.namespace(), part(object))).collect();
            these.iter().copied().find(|object| !contents.contains(&(object.namespace(), part(object))))
        };
        let pruned = || first_unlike(&self.old, &self.new);
        let edited = self.deleted.first().copied().or_else(|| first_unlike(&self.new, &self.old));
        edited.or_else(|| self.is_pruned.then(pruned)?)
    }
}

/// `what` follows the object's kind and name.
pub(super) fn gap(object: &Object, what: &str) -> NotRendered {
    NotRendered {
        file: object.file_name().into(),
        line: object.line_of(&["spec"]).unwrap_or(1),
        message: format!("{} {} {what}", object.kind(), object.name()),
        help: HELP.into(),
    }
}
