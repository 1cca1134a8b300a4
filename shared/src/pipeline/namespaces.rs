//! The namespace of a manifest that names none.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::copies::place;
use crate::base::error::Error;
use crate::load::field_error::FieldError;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::ocm;
use crate::report::codes::scope::NAMESPACE_DEFAULTED;
use crate::report::{Advice, Effect, Finding};

/// A manifest that misses the object it may mean, because one of the two was put in the default namespace.
pub(super) struct Misplaced<'a> {
    manifest: &'a Arc<Object>,
    namesake: &'a Arc<Object>,
}

pub(super) fn defaulted(manifests: &Manifests, options: &Options) -> Vec<Arc<Object>> {
    manifests.objects().iter().map(|object| object.or_in_namespace(options.manifest_namespace())).collect()
}

/// `files` and `before` have their namespaces, and `inputs` are as they were given.
pub(super) fn misplaced<'a>(
    inputs: &'a Inputs,
    options: &Options,
    files: &State,
    before: &State,
) -> Vec<Misplaced<'a>> {
    let default = options.manifest_namespace();
    let is_unplaced = |object: &Object| object.namespace().is_empty() && !object.group_kind().is_cluster_scoped();
    let is_in = |state: &State, object: &Object| {
        let namespace = if is_unplaced(object) { default } else { object.namespace() };
        state.get(object.group_kind(), namespace, object.name()).is_some()
    };
    let previous = inputs.previous.iter().flat_map(Manifests::objects).filter(|object| !is_in(files, object));
    let manifests = inputs.files.objects().iter().chain(inputs.deleted.objects()).chain(previous);
    let unmatched: Vec<_> = manifests.filter(|manifest| !is_in(before, manifest)).collect();
    if unmatched.is_empty() {
        return Vec::new();
    }
    let names: HashSet<_> = unmatched.iter().map(|manifest| manifest.name()).collect();
    let current = inputs.base.iter().chain([&inputs.state]).flat_map(Manifests::objects);
    let mut unclaimed: HashMap<_, &Arc<Object>> = HashMap::new();
    let is_ours = |object: &Object| object.group_kind().is_cluster_api() || ocm::is_part(object);
    for object in current.filter(|object| names.contains(object.name()) && is_ours(object) && !is_in(files, object)) {
        unclaimed.entry((object.group_kind(), object.name(), is_unplaced(object))).or_insert(object);
    }
    let pair = |manifest: &'a Arc<Object>| {
        let namesake = unclaimed.get(&(manifest.group_kind(), manifest.name(), !is_unplaced(manifest)))?;
        Some(Misplaced { manifest, namesake })
    };
    unmatched.into_iter().filter_map(pair).collect()
}

impl Misplaced<'_> {
    /// The one that names no namespace, and the namespace of the other.
    fn sides(&self) -> (&Arc<Object>, &str) {
        match self.manifest.namespace() {
            "" => (self.manifest, self.namesake.namespace()),
            namespace => (self.namesake, namespace),
        }
    }

    pub fn refusal(&self) -> Error {
        let (unplaced, namespace) = self.sides();
        Error::BadInput(format!(
            "{} {} ({}) names no namespace, and has a namesake in {namespace}\n\
             Set {} {namespace}, {}.",
            unplaced.kind(),
            unplaced.name(),
            place(unplaced),
            Advice::NameNamespace,
            Advice::DefaultNamespace,
        ))
    }

    pub fn finding(&self, options: &Options) -> Finding {
        let ((unplaced, namespace), default) = (self.sides(), options.manifest_namespace());
        let (kind, name) = (unplaced.kind(), unplaced.name());
        let message = format!(
            "{kind} {name} names no namespace, so it is taken to be in {default}, and not the one in {namespace}"
        );
        let issue = FieldError::new(&NAMESPACE_DEFAULTED, FieldPath::of("metadata.name"), message)
            .help(format!("set {} {namespace}", Advice::NameNamespace));
        let is_blind_spot = options.namespace.is_none();
        let effects: &[_] = if is_blind_spot && ocm::is_part(self.namesake) { &Effect::ALL } else { &[] };
        FieldError { is_blind_spot, effects, ..issue }.on(&unplaced.or_in_namespace(default))
    }
}
