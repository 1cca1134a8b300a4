//! What an object is looked up by. A state has very many objects, so all of it is one text.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use crate::base::kinds::Kind;

#[derive(Clone, Copy)]
pub(super) enum Name {
    ApiVersion,
    Kind,
    Namespace,
    Own,
    Cluster,
    ControllerKind,
    Controller,
}

const COUNT: usize = Name::Controller as usize + 1;

#[derive(Clone, Debug)]
pub(super) struct Names {
    text: Box<str>,
    /// Where each name starts, and where the last ends.
    bounds: [u32; COUNT + 1],
    /// How much of the API version is the group. Lookups compare it very often.
    group_bytes: u32,
    pub identity_hash: u32,
}

/// Equal for the objects of one kind, namespace and name. No input can choose it.
pub(crate) fn identity_hash(kind: Kind, namespace: &str, name: &str) -> u32 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one((kind, namespace, name)) as u32
}

impl Names {
    /// Takes them in the order of [`Name`]. They are parts of one file, which has at most 2 GiB.
    pub fn new(names: [&str; COUNT]) -> Self {
        let mut bounds = [0; COUNT + 1];
        for (index, name) in names.iter().enumerate() {
            bounds[index + 1] = bounds[index] + name.len() as u32;
        }
        let [api_version, kind, namespace, name, ..] = names;
        let kind = Kind::of(api_version, kind);
        Self {
            text: names.concat().into(),
            bounds,
            group_bytes: kind.group.len() as u32,
            identity_hash: identity_hash(kind, namespace, name),
        }
    }

    pub fn in_namespace(&self, namespace: &str) -> Self {
        let mut names = std::array::from_fn(|index| self.at(index));
        names[Name::Namespace as usize] = namespace;
        Self::new(names)
    }

    #[inline]
    pub fn get(&self, name: Name) -> &str {
        self.at(name as usize)
    }

    #[inline]
    pub fn group(&self) -> &str {
        &self.text[..self.group_bytes as usize]
    }

    #[inline]
    fn at(&self, index: usize) -> &str {
        &self.text[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}
