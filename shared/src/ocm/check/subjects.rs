//! The resources that a change is checked for: those in the files, and the stored ones that it bears on.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::stored;
use crate::load::manifest::{Manifests, Object};
use crate::ocm::spec::{ClusterManagerSpec, KlusterletSpec, OcmSpec};
use crate::ocm::types::OcmRole;
use crate::ocm::view::View;
use crate::report::Report;

pub(super) struct Subject {
    pub role: OcmRole,
    /// Its manifests, or the stored object if it has none.
    pub copies: Vec<Arc<Object>>,
    pub is_only_asked_for_imports: bool,
}

/// Those that the change deletes are left to the rules on deletions.
pub(super) fn all(files: &Manifests, view: &View, report: &mut Report) -> Vec<Subject> {
    let mut subjects = BTreeMap::new();
    for object in files.objects() {
        let Some(role) = OcmRole::of(object) else { continue };
        let known = subjects.entry((role, object.name())).and_modify(|it: &mut Subject| it.copies.push(object.clone()));
        known.or_insert_with(|| Subject::of(role, object));
    }
    for role in OcmRole::ALL {
        for object in stored::reached(view, role, report) {
            let is_only_asked_for_imports = role == OcmRole::Hub && stored::is_only_asked_for_imports(view);
            subjects.insert((role, object.name()), Subject { is_only_asked_for_imports, ..Subject::of(role, object) });
        }
    }
    subjects.retain(|(role, name), _| !view.is_deleted(&role.of_type().at("", name)));
    subjects.into_values().collect()
}

impl Subject {
    pub fn of(role: OcmRole, object: &Arc<Object>) -> Self {
        Self { role, copies: vec![object.clone()], is_only_asked_for_imports: false }
    }
}

/// Where the pods of a resource run.
pub(super) fn pod_namespace(role: OcmRole, resource: &Object) -> String {
    match role {
        OcmRole::Agent => KlusterletSpec::of(&resource.spec()).pod_namespace(resource.name()).into(),
        OcmRole::Hub => ClusterManagerSpec::of(&resource.spec()).pod_namespace(resource.name()).into(),
    }
}
