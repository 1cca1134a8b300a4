//! Bytes to objects, as kubectl reads them. Knows nothing of Cluster API's rules.
//!
//! Every object is kept as JSON text and parsed only when a rule reads it. YAML is turned into that text once,
//! with marks that lead back to the file.

mod contents;
mod file;
#[cfg(test)]
mod fuzz;
mod header;
mod intake;
mod long_list;
mod names;
mod numbers;
mod object;
mod outline;
mod page;
mod plain;
mod raw;
mod read;
mod repeats;
#[cfg(test)]
mod tests;
mod tokens;
mod yaml;

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

pub use intake::Intake;
pub(crate) use names::identity_hash;
pub use object::Object;
pub use page::Page;
pub use yaml::parse_value as parse_yaml;
pub(crate) use yaml::{documents, syntax, syntax_of};

use self::file::File;
use crate::base::kinds::SNAPSHOT;
use crate::report::codes::input::FILE_PASSED_OVER;
use crate::report::{Finding, ObjectRef};

/// The largest file that is read, in bytes.
pub const MAX_FILE_BYTES: usize = 2 << 30;

/// Objects read from any number of files, with a finding for each document that could not be read.
#[derive(Clone, Debug, Default)]
pub struct Manifests {
    objects: Vec<Arc<Object>>,
    faults: Vec<Finding>,
    repeated_keys: Vec<Finding>,
    passed_over: Vec<Finding>,
    objectless: Vec<Objectless>,
}

/// A file that gave neither an object nor a fault, and is not all comments or empty Lists.
#[derive(Clone, Debug)]
pub(crate) struct Objectless {
    pub name: String,
    /// Of its lines. `None` when it is blank.
    pub digest: Option<[u8; 32]>,
}

impl Manifests {
    /// Reads a YAML or JSON file. `name` is what findings call it. One broken document does not stop the others.
    pub fn read(name: &str, bytes: Vec<u8>) -> Self {
        read::file(name, bytes).without_a_snapshots_file()
    }

    /// Nobody edits a snapshot, and its report must equal the live one.
    fn without_a_snapshots_file(mut self) -> Self {
        if self.objects.first().is_some_and(|first| first.is(SNAPSHOT)) {
            self.objects.iter_mut().for_each(|object| Arc::make_mut(object).forget_file());
        }
        self
    }

    /// No objects, and a warning if a file that a search passed over holds some. `cause` says why it was passed over.
    pub fn passed_over(name: &str, bytes: Vec<u8>, cause: &str) -> Self {
        let read = read::file(name, bytes);
        // Prose and templates may have an object in them too, amid text that is none.
        let is_yaml_by_name = [".yaml", ".yml", ".json"].iter().any(|end| name.to_lowercase().ends_with(end));
        let is_manifest = read.faults.is_empty() || is_yaml_by_name;
        let named = read.objects.iter().filter(|object| is_manifest && !object.name().is_empty());
        let warning = named.min_by_key(|object| !object.group_kind().owns_machines()).map(|first| Finding {
            object: Some(first.reference()),
            source: Some(File::new(name, String::new()).place(0)),
            help: Some("to have it checked, rename or move it, or name it on the command line".into()),
            ..Finding::new(
                &FILE_PASSED_OVER,
                format!("{name} holds {} {}, but was not read: {cause}", first.kind(), first.name()),
            )
        });
        Self { passed_over: warning.into_iter().collect(), ..Self::default() }
    }

    /// With each object that needs a namespace, and names none, in this one.
    pub fn or_in_namespace(&self, namespace: &str) -> Self {
        self.map(|object| object.or_in_namespace(namespace))
    }

    /// The objects, in the order they were read.
    pub fn objects(&self) -> &[Arc<Object>] {
        &self.objects
    }

    /// What could not be read.
    pub fn faults(&self) -> &[Finding] {
        &self.faults
    }

    pub(crate) fn objectless(&self) -> &[Objectless] {
        &self.objectless
    }

    /// As [`Self::faults`], with those of objects that have a name but no content that can be parsed.
    pub(crate) fn all_faults(&self) -> impl Iterator<Item = Finding> {
        self.faults.iter().cloned().chain(self.objects.iter().filter_map(|object| object.fault()))
    }

    pub(crate) fn map(&self, replace: impl Fn(&Arc<Object>) -> Arc<Object> + Sync + Send) -> Self {
        Self {
            objects: self.objects.par_iter().map(replace).collect(),
            faults: self.faults.clone(),
            repeated_keys: self.repeated_keys.clone(),
            passed_over: self.passed_over.clone(),
            objectless: self.objectless.clone(),
        }
    }

    fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.faults.extend(other.faults);
        self.repeated_keys.extend(other.repeated_keys);
        self.passed_over.extend(other.passed_over);
        self.objectless.extend(other.objectless);
    }
}

/// The first of these that is set, or else `default`. As in kubectl, an empty one is not set.
pub(crate) fn first_namespace<'a>(choices: impl IntoIterator<Item = Option<&'a str>>) -> &'a str {
    choices.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or("default")
}

/// What was read as kubectl reads it, but probably not as it was meant.
pub(crate) fn warnings(files: &Manifests, state: &Manifests, base: Option<&Manifests>) -> Vec<Finding> {
    // A key that the base repeats hides no edit, and must not stop the change that removes it.
    let in_base: HashSet<_> =
        base.iter().flat_map(|base| &base.repeated_keys).map(|it| (&it.object, &it.path)).collect();
    let repeated_keys = (files.repeated_keys.iter().chain(&state.repeated_keys))
        .map(|it| Finding { preexisting: in_base.contains(&(&it.object, &it.path)), ..it.clone() });
    let passed_in_base: HashSet<_> = base.iter().flat_map(|base| &base.passed_over).map(|it| &it.object).collect();
    let passed_over =
        (files.passed_over.iter()).map(|it| Finding { preexisting: passed_in_base.contains(&it.object), ..it.clone() });
    // An object whose past was passed over looks new, and so seems to replace nothing.
    let of_past = [state].into_iter().chain(base).flat_map(|set| &set.passed_over).map(|warning| {
        let is_applied =
            |past: &ObjectRef| files.objects.iter().any(|it| it.kind() == past.kind && it.name() == past.name);
        let blind_spot = warning.object.as_ref().is_some_and(is_applied);
        Finding { blind_spot, preexisting: passed_in_base.contains(&warning.object), ..warning.clone() }
    });
    repeated_keys.chain(passed_over).chain(of_past).collect()
}

impl FromIterator<Manifests> for Manifests {
    fn from_iter<I: IntoIterator<Item = Manifests>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.append(part));
        all
    }
}

impl FromIterator<Arc<Object>> for Manifests {
    fn from_iter<I: IntoIterator<Item = Arc<Object>>>(objects: I) -> Self {
        Self { objects: objects.into_iter().collect(), ..Self::default() }
    }
}

impl From<Finding> for Manifests {
    fn from(fault: Finding) -> Self {
        Self { faults: vec![fault], ..Self::default() }
    }
}
