//! Whether a change puts another build of an extension in place.

use std::sync::Arc;

use super::config_in;
use crate::base::json::{Json, strings};
use crate::base::kinds::{DEPLOYMENT, Kind};
use crate::load::before_after::BeforeAfter;
use crate::load::diff;
use crate::load::manifest::Object;
use crate::load::state::State;

const SERVICE: Kind = Kind::new("", "Service");

/// What a container runs. No address settles what another edit to its Deployment does.
const PROGRAM: [&str; 3] = ["image", "command", "args"];

/// Whether the extension's Service may lead to the Pods of this Deployment.
pub(crate) fn may_serve(state: &State, deployment: &Object, extension: &Object) -> bool {
    let service = extension.value().at("spec.clientConfig.service");
    let selects_it = |service: &Arc<Object>| {
        let (selector, pods) = (service.spec(), deployment.spec());
        strings(&selector["selector"]).all(|(key, value)| pods.at("template.metadata.labels")[key] == value)
    };
    service["namespace"] == deployment.namespace()
        && state.get(SERVICE, deployment.namespace(), service.str_at("name")).is_none_or(selects_it)
}

/// As [`may_serve`], for a Deployment that a state may have left out: the manifests' own Service leads to it.
pub(crate) fn is_shown_to_serve(states: BeforeAfter, deployment: &Object, extension: &Object) -> bool {
    let service = extension.value().str_at("spec.clientConfig.service.name");
    !states.is_from_manifests()
        && states.after.get(SERVICE, deployment.namespace(), service).is_some()
        && may_serve(states.after, deployment, extension)
}

/// Whether what answers for the ExtensionConfig today may not be what answers after the change.
pub(crate) fn is_rebuilt(states: BeforeAfter, extension: &str) -> bool {
    let (Some(old), Some(new)) = (config_in(states.before, extension), config_in(states.after, extension)) else {
        return false;
    };
    let is_moved =
        |field: &&str| old.value()["spec"]["clientConfig"][field] != new.value()["spec"]["clientConfig"][field];
    let runs_another = |deployment: &Arc<Object>| {
        states.is_edited(deployment)
            && may_serve(states.before, deployment, old)
            && states.before.counterpart(deployment).is_some_and(|was| !has_same_program(was, deployment))
    };
    ["url", "service"].iter().any(is_moved) || states.after.of_kind(DEPLOYMENT).iter().any(runs_another)
}

fn has_same_program(old: &Object, new: &Object) -> bool {
    let specs = [old.spec(), new.spec()];
    let [old, new] = specs.each_ref().map(|spec| spec.items_at("template.spec.containers"));
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| PROGRAM.iter().all(|field| diff::equal(&old[field], &new[field])))
}
