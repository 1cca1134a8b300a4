//! Whether a change puts another build of an extension in place.

use std::sync::Arc;

use regex::regex;

use super::config_in;
use crate::base::json::{Json, strings};
use crate::base::kinds::{DEPLOYMENT, Kind};
use crate::load::before_after::BeforeAfter;
use crate::load::diff;
use crate::load::manifest::Object;
use crate::load::model::mention::{self, Mention};
use crate::load::state::State;

pub(crate) const SERVICE: Kind = Kind::new("", "Service");

/// What a container runs. No address settles what another edit to its Deployment does.
const PROGRAM: [&str; 3] = ["image", "command", "args"];

/// The namespace and name of the Service behind an ExtensionConfig, which may give it as a URL.
pub(crate) fn service_of(extension: &Object) -> Option<(&str, &str)> {
    let address = extension.value().at("spec.clientConfig");
    if address.has("service") {
        return Some((address.str_at("service.namespace"), address.str_at("service.name")));
    }
    let host = regex!(r"^https://([^./]+)\.([^./]+)\.svc(?:[.:/]|$)").captures(address.str_at("url"))?;
    Some((host.get(2)?.as_str(), host.get(1)?.as_str()))
}

/// Whether the extension's Service may lead to the Pods of this Deployment.
pub(crate) fn may_serve(state: &State, deployment: &Object, extension: &Object) -> bool {
    let selects_it = |service: &Arc<Object>| {
        let (selector, pods) = (service.spec(), deployment.spec());
        strings(&selector["selector"]).all(|(key, value)| pods.at("template.metadata.labels")[key] == value)
    };
    service_of(extension).is_some_and(|(namespace, name)| {
        namespace == deployment.namespace() && state.get(SERVICE, namespace, name).is_none_or(selects_it)
    })
}

/// Whether the Deployment's Pods mount the ConfigMap, or take variables from it.
pub(crate) fn reads_config_map(deployment: &Object, config_map: &Object) -> bool {
    let is_meant = |it: &Mention| it.name == config_map.name() && it.means(deployment, config_map);
    deployment.namespace() == config_map.namespace() && mention::all_in(deployment.value()).iter().any(is_meant)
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
