//! Which Cluster API Cluster the importer pairs each ManagedCluster with.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use crate::base::json::Json;
use crate::base::labels::LAST_APPLIED;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{Conditions, Truth};
use crate::ocm::types::{CLUSTER, MANAGED_CLUSTER};
use crate::ocm::view::View;
use crate::report::codes::ocm::{IGNORED_SETTING, IMPORT_BLOCKED};
use crate::report::{Code, Finding};

const ANNOTATION: &str = "cluster.x-k8s.io/cluster";

/// A ManagedCluster once the files have been applied.
pub(super) struct Managed<'a> {
    /// Its manifest, if it has one.
    object: &'a Arc<Object>,
    annotation: Option<String>,
    has_joined: bool,
    pub is_in_files: bool,
    pub is_imported: bool,
    pub is_being_deleted: bool,
}

impl<'a> Managed<'a> {
    /// `listed` is the stored object, or the manifest of a new one.
    pub fn of(listed: &'a Arc<Object>, view: &'a View) -> Self {
        let address = MANAGED_CLUSTER.at("", listed.name());
        let manifest = view.manifest(&address);
        let named = |metadata: &Value| metadata["annotations"][ANNOTATION].as_str().map(String::from);
        let stored = listed.metadata();
        let annotation = match manifest {
            None => named(&stored),
            // An apply removes only what an earlier one wrote.
            Some(manifest) => named(&manifest.metadata()).or_else(|| {
                let was_applied =
                    stored["annotations"][LAST_APPLIED].as_str().is_some_and(|it| it.contains(ANNOTATION));
                named(&stored).filter(|_| !was_applied && !view.is_in_base(listed))
            }),
        };
        let conditions = Conditions::of(&listed.status());
        let is_true = |condition| conditions.status(condition) == Some(Truth::True);
        Self {
            object: manifest.unwrap_or(listed),
            annotation,
            has_joined: is_true("ManagedClusterJoined"),
            is_in_files: manifest.is_some(),
            is_imported: is_true("ManagedClusterImportSucceeded"),
            is_being_deleted: stored.has("deletionTimestamp") || view.is_deleted(&address),
        }
    }

    pub fn name(&self) -> &'a str {
        self.object.name()
    }

    /// The namespace and the name of its Cluster.
    pub fn cluster(&self) -> (&str, &str) {
        match &self.annotation {
            Some(key) => key.split_once('/').unwrap_or(("", key)),
            None => (self.name(), self.name()),
        }
    }

    /// For a hub whose importer is off.
    pub fn unread_annotation(&self) -> Option<Finding> {
        let message = "nothing imports this cluster, since the hub's gate ClusterImporter is off";
        (self.annotation.is_some() && self.awaits_import())
            .then(|| self.issue(&IGNORED_SETTING, message).on(self.object))
    }

    fn awaits_import(&self) -> bool {
        !self.is_imported && !self.has_joined && !self.is_being_deleted
    }

    fn issue(&self, code: &'static Code, message: impl Into<String>) -> FieldError {
        let path = match self.annotation {
            Some(_) => FieldPath::of("metadata.annotations").key(ANNOTATION),
            None => FieldPath::of("metadata.name"),
        };
        FieldError::new(code, path, message)
    }
}

/// Those ManagedClusters, or those of the files, that are paired with no Cluster by mistake, or with another's.
pub(super) fn faults(all: &[Managed], clusters: &[&Arc<Object>], view: &View, only_files: bool) -> Vec<Finding> {
    let existing: BTreeSet<_> = clusters.iter().map(|it| (it.namespace(), it.name())).collect();
    let mut pairs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for managed in all.iter().filter(|managed| !managed.is_being_deleted) {
        pairs.entry(managed.cluster()).or_default().push(managed.name());
    }
    let unpaired = existing.iter().filter(|cluster| !pairs.contains_key(*cluster));
    let unpaired: BTreeMap<_, _> = unpaired.map(|(namespace, name)| (*name, *namespace)).collect();
    let shows_clusters = view.covers(CLUSTER);

    let fault = |managed: &Managed| {
        let (namespace, name) = managed.cluster();
        let namesake = unpaired.get(name).map(|namespace| format!("{namespace}/{name}"));
        let cause = if existing.contains(&(namespace, name)) {
            let other = pairs.get(&(namespace, name))?.iter().find(|other| **other != managed.name())?;
            format!("{other} is paired with {namespace}/{name} too, and each import overwrites the other's Klusterlet")
        } else if namespace.is_empty() {
            "its annotation is not NAMESPACE/NAME, so it is never imported and gets no condition".into()
        } else if namesake.is_some() || (managed.annotation.is_some() && shows_clusters) {
            format!("there is no Cluster {namespace}/{name}, so it is never imported and gets no condition")
        } else {
            return None;
        };
        let message = format!("the ManagedCluster {} is wrongly paired: {cause}", managed.name());
        let help = namesake.map(|cluster| format!("annotate it with {ANNOTATION}: {cluster}"));
        Some(FieldError { help, ..managed.issue(&IMPORT_BLOCKED, message) }.on(managed.object))
    };
    all.iter()
        .filter(|managed| managed.awaits_import() && (managed.is_in_files || !only_files))
        .filter_map(fault)
        .collect()
}
