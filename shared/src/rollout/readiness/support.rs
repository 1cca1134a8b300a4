//! Versions of Kubernetes that the release of Cluster API does not support.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use rayon::prelude::*;

use super::removed::{Setting, refused_from};
use crate::base::json::Json;
use crate::base::release::{Behaviour, Release};
use crate::base::{kinds, labels};
use crate::load::before_after::BeforeAfter;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::KubernetesVersion;
use crate::report::Finding;
use crate::report::codes::readiness::UNSUPPORTED_KUBERNETES;

const LOCAL_MODE: &str = "ControlPlaneKubeletLocalMode";

/// For the `edited` objects that get another minor, and for all that an upgrade of Cluster API leaves behind.
pub(crate) fn unsupported_versions(states: BeforeAfter, edited: &[Arc<Object>]) -> Vec<Finding> {
    let installation = states.installation;
    if installation.is_guessed() {
        return Vec::new();
    }
    let objects = if installation.upgrade.former.is_some() { states.after.all() } else { edited };
    let check = |object: &Arc<Object>| {
        let (field, group) = (version_field(object)?, object.group_kind().group);
        let minor_of = |it: &Object| Some(KubernetesVersion::parse_tolerant(it.spec().str_at(field))?.minor());
        let (minor, release) = (minor_of(object)?, installation.release_for(group));
        let supported = release.supported_kubernetes().filter(|range| !range.contains(&minor))?;
        let formerly = installation.former().release_for(group).supported_kubernetes();
        let had_it = states.before.counterpart(object).is_some_and(|old| minor_of(old) == Some(minor));
        if had_it && formerly.is_some_and(|range| !range.contains(&minor)) {
            return None;
        }
        let (oldest, newest) = supported.into_inner();
        let mut message =
            format!("Cluster API {release} supports Kubernetes v1.{oldest} to v1.{newest}, not v1.{minor}");
        if object.group_kind() != kinds::MACHINE_DEPLOYMENT && sets_a_removed_gate(installation.kubeadm, minor) {
            message += &format!("; a KubeadmControlPlane gives kubeadm the gate {LOCAL_MODE}, which is gone by then");
        }
        let issue = FieldError::new(&UNSUPPORTED_KUBERNETES, FieldPath::of("spec").fields(field), message);
        Some(issue.help(remedy(minor, minor > newest)).on(object))
    };
    objects.par_iter().filter_map(check).collect()
}

/// Below the spec. What a topology generates is told of once, on its Cluster.
fn version_field(object: &Object) -> Option<&'static str> {
    let field = match object.group_kind() {
        kinds::CLUSTER => return Some("topology.version"),
        kinds::KUBEADM_CONTROL_PLANE => "version",
        kinds::MACHINE_DEPLOYMENT => "template.spec.version",
        _ => return None,
    };
    object.metadata()["labels"].get(labels::TOPOLOGY_OWNED).is_none().then_some(field)
}

fn sets_a_removed_gate(release: Release, minor: u64) -> bool {
    refused_from(Setting::KubeadmGate, LOCAL_MODE).is_some_and(|from| from <= minor)
        && release.has(Behaviour::SetsKubeletLocalMode)
        && !release.has(Behaviour::KubeletLocalModeEnds)
}

fn remedy(minor: u64, is_too_new: bool) -> String {
    let supports_it = |it: &Release| it.supported_kubernetes().is_some_and(|range| range.contains(&minor));
    match Release::supported().find(supports_it) {
        _ if !is_too_new => "upgrade Kubernetes".into(),
        Some(release) => format!("upgrade Cluster API first: {release} supports it"),
        None => "see whether a later release of Cluster API supports it".into(),
    }
}
