//! The objects that the rules may look at. Every look is noted, which is how a live run learns what to fetch.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::departures::{Departures, Fate};
use super::saved;
use super::types::{Address, CRD, Type};
use crate::load::coverage::OcmCoverage;
use crate::load::manifest::{Manifests, Object, first_namespace};
use crate::load::request::{Inputs, Reading};
use crate::load::state::State;
use crate::report::Finding;
use crate::report::codes::ocm::UNREADABLE_OBJECT;

const NOT_SAVED: &str = "the snapshot does not hold it, so take that again and give it these manifests with -f";

pub(super) struct View {
    pub departures: Departures,
    before: State,
    base: State,
    files: State,
    /// The objects of OCM's kinds once their own appliers are done. Empty where that is taken to be kubectl.
    applied: State,
    /// The causes of failed reads, by path. `None` when the state came from files.
    unreadable: Option<BTreeMap<String, String>>,
    /// Set when the state is a snapshot, which knows nothing of what it did not ask for.
    snapshot: Option<OcmCoverage>,
    looks: RefCell<BTreeSet<Look>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    Get(Address),
    List(Type),
}

#[derive(Clone, Copy)]
pub(super) enum Seen<'a> {
    Found(&'a Arc<Object>),
    Absent,
    /// With the cause.
    Unreadable(&'a str),
}

impl View {
    /// The state alone.
    pub fn of_state(state: &Manifests, reading: Option<&Reading>) -> Self {
        let causes = |it: &Reading| it.unreadable.iter().map(|read| (read.path.clone(), read.cause.clone())).collect();
        Self {
            departures: Departures::default(),
            before: State::new(saved::restored(state)),
            base: State::default(),
            files: State::default(),
            applied: State::default(),
            unreadable: reading.map(causes),
            snapshot: None,
            looks: RefCell::default(),
        }
    }

    /// The state with the base on top, and the files that are about to be applied to it.
    pub fn of_change(inputs: &Inputs, namespace: Option<&str>, reading: Option<&Reading>) -> Self {
        let place = |object: &Arc<Object>| object.or_in_namespace(first_namespace([namespace]));
        let mut view = Self::of_state(&inputs.state, reading);
        // Beside a base, a snapshot only lends what that lacks.
        if reading.is_none() && inputs.base.is_none() {
            view.snapshot = saved::coverage(&inputs.state);
            view.unreadable = view.snapshot.as_ref().map(|it| it.unreadable.iter().cloned().collect());
        }
        let base = State::new(inputs.base.iter().flat_map(Manifests::objects).map(place));
        let before = view.before.with(base.all().iter().cloned());
        Self { before, base, files: State::new(inputs.files.objects().iter().map(place)), ..view }
    }

    pub fn losing(self, departures: Departures) -> Self {
        Self { departures, ..self }
    }

    pub fn applied_as(self, after: &State) -> Self {
        Self { applied: State::new(after.all().iter().filter(|it| it.group_kind().is_ocm()).cloned()), ..self }
    }

    /// What is stored of a manifest, of which kubectl would make `by_kubectl`.
    pub fn as_applied(&self, by_kubectl: &Arc<Object>) -> Arc<Object> {
        self.applied.counterpart(by_kubectl).unwrap_or(by_kubectl).clone()
    }

    /// The version of the cluster that a snapshot was taken of.
    pub fn kube_version(&self) -> Option<&str> {
        self.snapshot.as_ref()?.kube_version.as_deref()
    }

    /// Whether the state was read from a cluster, now or for a snapshot, so that what is absent does not exist.
    pub fn is_live(&self) -> bool {
        self.unreadable.is_some()
    }

    /// Whether an absent object of this type says anything: files that hold none may just not have been asked for any.
    pub fn covers(&self, of: Type) -> bool {
        self.is_live() || self.shows(of, |_| true)
    }

    pub fn is_in_base(&self, object: &Object) -> bool {
        self.base.counterpart(object).is_some()
    }

    /// Whether the state or the base has such an object.
    pub fn was_there(&self, object: &Object) -> bool {
        self.before.counterpart(object).is_some()
    }

    pub fn is_deleted(&self, address: &Address) -> bool {
        self.departures.fate(address) == Some(Fate::Deleted)
    }

    /// Whether the state itself, and not just the base, holds such an object.
    pub fn shows(&self, of: Type, is_sought: impl Fn(&Object) -> bool) -> bool {
        self.at_hand(of).iter().any(|object| !self.is_in_base(object) && is_sought(object))
    }

    /// The object as it is now.
    pub fn stored(&self, address: &Address) -> Seen<'_> {
        self.looks.borrow_mut().insert(Look::Get(address.clone()));
        match self.before.get(address.of.group_kind(), &address.namespace, &address.name) {
            Some(object) => Seen::Found(object),
            None if self.snapshot.as_ref().is_some_and(|it| it.read.contains(&address.of.collection(""))) => {
                Seen::Absent
            }
            None => self.cause(&address.path()).map_or(Seen::Absent, Seen::Unreadable),
        }
    }

    pub fn manifest(&self, address: &Address) -> Option<&Arc<Object>> {
        self.files.get(address.of.group_kind(), &address.namespace, &address.name)
    }

    /// The object once the files have been applied. A deleted CRD stays, so that its objects can be told as they were.
    pub fn after(&self, address: &Address) -> Seen<'_> {
        if address.of != CRD && self.is_deleted(address) {
            return Seen::Absent;
        }
        self.manifest(address).map_or_else(|| self.stored(address), Seen::Found)
    }

    /// The stored objects and those that only the files have, or the cause of a failed list.
    pub fn list(&self, of: Type) -> Result<Vec<&Arc<Object>>, &str> {
        self.looks.borrow_mut().insert(Look::List(of));
        let new = self.manifests(of).iter().filter(|it| self.before.counterpart(it).is_none());
        let all = self.at_hand(of).iter().chain(new);
        self.cause(&of.collection("")).map_or_else(|| Ok(all.collect()), Err)
    }

    /// The stored objects that happen to be at hand. A live run fetches nothing for this.
    pub fn at_hand(&self, of: Type) -> &[Arc<Object>] {
        self.before.of_kind(of.group_kind())
    }

    pub fn manifests(&self, of: Type) -> &[Arc<Object>] {
        self.files.of_kind(of.group_kind())
    }

    pub fn files(&self) -> &[Arc<Object>] {
        self.files.all()
    }

    pub fn into_looks(self) -> BTreeSet<Look> {
        self.looks.into_inner()
    }

    fn cause(&self, path: &str) -> Option<&str> {
        let is_unsaved = self.snapshot.as_ref().is_some_and(|it| !it.read.contains(path));
        self.unreadable.as_ref()?.get(path).map(String::as_str).or(is_unsaved.then_some(NOT_SAVED))
    }
}

impl Look {
    pub fn path(&self) -> String {
        match self {
            Self::Get(address) => address.path(),
            Self::List(of) => of.collection(""),
        }
    }
}

impl<'a> Seen<'a> {
    pub fn found(self) -> Option<&'a Arc<Object>> {
        match self {
            Self::Found(object) => Some(object),
            _ => None,
        }
    }
}

pub(super) fn unreadable(address: &Address, cause: &str) -> Finding {
    let message = format!("{address} could not be read: {cause}");
    Finding { object: Some(address.reference()), ..Finding::new(&UNREADABLE_OBJECT, message) }
}
