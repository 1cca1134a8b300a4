//! What Kubernetes itself deletes with an object. What Cluster API's controllers delete is for the rollout rules.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::load::coverage::KindName;
use crate::load::manifest::Object;
use crate::load::model::Reference;
use crate::load::state::State;

/// An object with its owners.
struct Dependent<'a> {
    object: &'a Arc<Object>,
    owners: Vec<Reference>,
}

/// The objects of `state` that go with `named`: all in a Namespace, all of a CRD, and those left without an owner.
pub(crate) fn taken(named: &State, state: &State) -> Vec<Arc<Object>> {
    let lost = State::default().without(named.all().iter().cloned());
    let (mut taken, rest): (Vec<_>, Vec<_>) = (state.all().iter().filter(|object| named.counterpart(object).is_none()))
        .partition(|object| lost.has_lost(object.group_kind(), object.namespace(), object.name()));

    let of_no_namespace = cluster_scoped(named, state);
    let dependents: Vec<_> = rest.into_par_iter().filter_map(Dependent::of).collect();
    let mut owners_left: Vec<_> = dependents.iter().map(|dependent| dependent.owners.len()).collect();
    let mut by_owner: HashMap<_, Vec<usize>> = HashMap::new();
    let mut bereft = Vec::new();
    for (index, dependent) in dependents.iter().enumerate() {
        for (kind, name) in dependent.owners.iter().map(Reference::identity) {
            let namespace = if kind.is_cluster_scoped() { "" } else { dependent.object.namespace() };
            if lost.has_lost(kind, namespace, name) || of_no_namespace.contains(&(kind, name)) {
                bereft.push(index);
            } else {
                by_owner.entry((kind, namespace, name)).or_default().push(index);
            }
        }
    }
    while let Some(index) = bereft.pop() {
        owners_left[index] -= 1;
        if owners_left[index] == 0 {
            let object = dependents[index].object;
            taken.push(object);
            bereft
                .extend(by_owner.remove(&(object.group_kind(), object.namespace(), object.name())).unwrap_or_default());
        }
    }
    taken.into_iter().cloned().collect()
}

/// Those of `named` that were given a default namespace although their CRD says that they have none.
fn cluster_scoped<'a>(named: &'a State, state: &State) -> BTreeSet<(Kind<'a>, &'a str)> {
    let mut scoped: BTreeSet<_> = named.all().iter().map(|object| object.group_kind()).collect();
    scoped.retain(|kind| {
        let crd = state.of_kind(kinds::CRD).iter().find(|crd| kind.is_defined_by(crd.name()));
        !kind.is_cluster_api() && crd.is_some_and(|crd| crd.spec()["scope"] == "Cluster")
    });
    scoped.into_iter().flat_map(|kind| named.of_kind(kind)).map(|it| (it.group_kind(), it.name())).collect()
}

/// What the objects that were taken are in, are of, or belong to. It tells which deletions took something.
#[derive(Default)]
pub(crate) struct Causes {
    namespaces: BTreeSet<String>,
    kinds: BTreeSet<KindName>,
    owners: BTreeSet<(KindName, String)>,
}

impl Causes {
    pub fn of<'a>(taken: impl Iterator<Item = &'a Arc<Object>>) -> Self {
        let mut causes = Self::default();
        for object in taken {
            causes.namespaces.insert(object.namespace().into());
            causes.kinds.insert(object.group_kind().into());
            for owner in Dependent::of(object).into_iter().flat_map(|dependent| dependent.owners) {
                causes.kinds.insert(owner.kind().into());
                causes.owners.insert((owner.kind().into(), owner.name));
            }
        }
        causes
    }

    pub fn include(&self, deleted: &Object) -> bool {
        match deleted.group_kind() {
            kinds::NAMESPACE => self.namespaces.contains(deleted.name()),
            kinds::CRD => self.kinds.iter().any(|kind| kind.kind().is_defined_by(deleted.name())),
            kind => self.owners.contains(&(kind.into(), deleted.name().into())),
        }
    }
}

impl<'a> Dependent<'a> {
    /// `None` for an object that the garbage collector gets to only after a controller of Cluster API is done.
    fn of(object: &'a Arc<Object>) -> Option<Self> {
        let kind = object.group_kind();
        let is_part = kind.is_cluster_api() && !kind.owns_machines() && object.controller().is_some();
        if is_part || kind == kinds::CRD {
            return None;
        }
        let metadata = object.metadata();
        let references = metadata.items_at("ownerReferences");
        let owners: Vec<_> = references.iter().filter_map(Reference::read).collect();
        let is_managed = |owner: Kind| owner.is_cluster_api() && kind != kinds::CLUSTER;
        (!owners.is_empty() && !owners.iter().any(|owner| is_managed(owner.kind()))).then_some(Self { object, owners })
    }
}
