//! Groups, versions and kinds in the wrong case. Such a manifest would look like a new object that nothing uses.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use crate::base::kinds::Kind;
use crate::load::api::crds::Crds;
use crate::load::api::go_types;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::codes::apply::KIND_NOT_SERVED;

/// How the state and the files write each kind.
pub(super) struct Spellings<'a> {
    crds: &'a Crds,
    stored: &'a [Arc<Object>],
    files: &'a [Arc<Object>],
    /// By group and by name in lower case.
    kinds: HashMap<(&'a str, String), Written<'a>>,
    /// The kinds that references name. Only two spellings of one kind need them.
    referenced: OnceLock<BTreeSet<String>>,
}

#[derive(Default)]
struct Written<'a> {
    stored: BTreeSet<&'a str>,
    in_files: BTreeSet<&'a str>,
}

impl<'a> Spellings<'a> {
    pub fn new(stored: &'a [Arc<Object>], files: &'a [Arc<Object>], crds: &'a Crds) -> Self {
        let kinds_of =
            |objects: &'a [Arc<Object>]| objects.chunk_by(|a, b| a.is(b.group_kind())).map(|run| run[0].group_kind());
        let mut kinds: HashMap<_, Written> = HashMap::new();
        for kind in kinds_of(stored) {
            kinds.entry(key(kind)).or_default().stored.insert(kind.name);
        }
        for kind in kinds_of(files) {
            kinds.entry(key(kind)).or_default().in_files.insert(kind.name);
        }
        Self { crds, stored, files, kinds, referenced: OnceLock::new() }
    }

    /// Why the API server would not know the manifest's type, if that is for its case.
    pub fn refusal(&self, manifest: &'a Object) -> Option<FieldError> {
        let (api_version, kind) = (manifest.api_version(), manifest.group_kind());
        let issue = |field, message| FieldError::new(&KIND_NOT_SERVED, FieldPath::of(field), message);
        if api_version.bytes().any(|byte| byte.is_ascii_uppercase()) {
            let message = format!("{} is not served as {api_version:?}: an apiVersion has no capitals", kind.name);
            return Some(issue("apiVersion", message));
        }
        if go_types::spec_of(kind).is_some() || self.crds.get(kind).is_some() {
            return None;
        }
        let no_such_kind = || issue("kind", format!("{api_version} has no kind {:?}", kind.name));
        if let Some(meant) = self.crds.kind_in_any_case(kind) {
            return Some(no_such_kind().did_you_mean(Some(meant)));
        }

        let written = self.kinds.get(&key(kind))?;
        // A base may have the very mistake that the change mends, so what is stored is not the last word.
        let trust = |name: &str| (is_capitalised(name), self.is_referenced(name), written.stored.contains(name));
        let rival = written.stored.iter().chain(&written.in_files).filter(|name| **name != kind.name);
        match rival.max_by_key(|name| trust(name)) {
            Some(rival) if trust(rival) > trust(kind.name) => Some(no_such_kind().did_you_mean(Some(rival))),
            Some(rival) if trust(rival) == trust(kind.name) => {
                Some(issue("kind", format!("the input has both {:?} and {rival:?}, and only one is served", kind.name)))
            }
            _ if kind.is_cluster_api() && kind.name.starts_with(char::is_lowercase) => {
                Some(no_such_kind().help("a kind is written with a capital for each word"))
            }
            _ => None,
        }
    }

    fn is_referenced(&self, kind: &str) -> bool {
        let referenced = self.referenced.get_or_init(|| {
            let mut kinds = BTreeSet::new();
            for object in self.stored.iter().chain(self.files).filter(|object| object.group_kind().is_cluster_api()) {
                add_referenced_kinds(&object.spec(), &mut kinds);
            }
            kinds
        });
        referenced.contains(kind)
    }
}

fn key(kind: Kind<'_>) -> (&str, String) {
    (kind.group, kind.name.to_ascii_lowercase())
}

fn is_capitalised(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_lowercase()) && name.bytes().any(|byte| byte.is_ascii_lowercase())
}

fn add_referenced_kinds(value: &Value, kinds: &mut BTreeSet<String>) {
    kinds.extend(value["kind"].as_str().map(String::from));
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(value.as_array().into_iter().flatten()).for_each(|child| add_referenced_kinds(child, kinds));
}
