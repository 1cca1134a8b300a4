//! Settings of a Klusterlet that the CRD accepts, and that then go wrong.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest;

use super::agent::{ADDON_NAMESPACE, ANNOTATION_PREFIX, REGISTRATION};
use super::registration::{LOCAL_SECRETS, bootstrap_secrets, has_multiple_hubs};
use super::scene::Scene;
use super::secrets;
use crate::base::json::Json;
use crate::load::field_error::Issue;
use crate::ocm::kubeconfig::{Lack, is_https, without_credentials};
use crate::ocm::release::Behaviour;
use crate::ocm::resource::{MODE, Mode, strings};
use crate::ocm::types::{PRIORITY_CLASS, SECRET};
use crate::ocm::view::Seen;
use crate::report::Report;
use crate::report::codes::ocm::{
    AGENT_CANNOT_START, ENDLESS_ROLLOUT, IGNORED_SETTING, INCOMPLETE_CONFIGURATION, INSECURE_SERVER_URL,
};
use crate::report::codes::variables::NOT_CHECKED;

const SHORTEST_CERTIFICATE_SECONDS: i64 = 3600;
const BUILT_IN_CLASSES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

/// False when the operator stops before it writes any Deployment.
pub(super) fn check(scene: &Scene, priority_class: Option<&str>, report: &mut Report) -> bool {
    let new = &scene.new;
    check_mode(scene, report);
    check_urls(scene, report);
    check_annotations(scene, report);
    check_priority_class(scene, priority_class, report);
    let lifetime = format!("{REGISTRATION}.clientCertExpirationSeconds");
    if let Some(seconds @ 1..SHORTEST_CERTIFICATE_SECONDS) = new.value.at(&lifetime).as_i64() {
        let message =
            format!("the agent exits: a certificate must last {SHORTEST_CERTIFICATE_SECONDS} seconds, not {seconds}");
        scene.say(report, &AGENT_CANNOT_START, &lifetime, message);
    }
    let has_addon_copy = !scene.operators.new.skips_addon_namespace && !new.mode().is_hosted();
    for namespace in [new.pod_namespace()].into_iter().chain(has_addon_copy.then_some(ADDON_NAMESPACE)) {
        secrets::check_pull_secret(scene, namespace, report);
    }
    let external = SECRET.at(new.name(), "external-managed-kubeconfig");
    let reaches_cluster =
        !new.mode().is_hosted() || secrets::kubeconfig(scene, &external, report) != Err(Lack::Unusable);
    is_complete(scene, report) && reaches_cluster
}

fn check_mode(scene: &Scene, report: &mut Report) {
    let written = scene.new.value.str_at(MODE);
    if !written.is_empty() && scene.new.named_mode().is_none() {
        let message = format!("the mode {written:?} is not known, and acts as Default");
        let issue = Issue::new(&IGNORED_SETTING, FieldPath::of(MODE), message);
        scene.raise(report, issue.did_you_mean(closest(written, Mode::NAMES.map(|(name, _)| name))));
    }
}

fn check_urls(scene: &Scene, report: &mut Report) {
    const SERVERS: &str = "spec.externalServerURLs";
    for (index, server) in scene.new.value.items_at(SERVERS).iter().enumerate() {
        if !is_https(server.str_at("url")) {
            let message =
                format!("the agent exits, since {:?} is not https", without_credentials(server.str_at("url")));
            scene.raise(
                report,
                Issue::new(&INSECURE_SERVER_URL, FieldPath::of(SERVERS).index(index).field("url"), message),
            );
        }
    }
}

fn check_annotations(scene: &Scene, report: &mut Report) {
    let field = format!("{REGISTRATION}.clusterAnnotations");
    let keys = strings(scene.new.value.at(&field)).map(|(key, _)| key);
    let (accepted, dropped): (Vec<_>, Vec<_>) = keys.partition(|key| key.starts_with(ANNOTATION_PREFIX));
    for key in dropped {
        let message = format!("the annotation {key} is dropped, since it does not start with {ANNOTATION_PREFIX}");
        scene.raise(report, Issue::new(&IGNORED_SETTING, FieldPath::of(&field).key(key), message));
    }
    if accepted.len() > 1 && !scene.new.release.has(Behaviour::SortsClusterAnnotations) {
        let message =
            format!("{} annotations are passed in random order, so the agent keeps restarting", accepted.len());
        scene.say(report, &ENDLESS_ROLLOUT, &field, message);
    }
}

fn check_priority_class(scene: &Scene, class: Option<&str>, report: &mut Report) {
    const FIELD: &str = "spec.priorityClassName";
    let is_named = scene.old.iter().chain([&scene.new]).any(|resource| !resource.value.str_at(FIELD).is_empty());
    if is_named && scene.kube_version.is_none() {
        let message =
            "the priority class is left out, and so is any restart that it causes: the Kubernetes version is not known";
        scene.raise(report, Issue::new(&NOT_CHECKED, FieldPath::of(FIELD), message).help("pass --kube-version"));
    }
    let Some(class) = class.filter(|class| !BUILT_IN_CLASSES.contains(class)) else { return };
    let address = PRIORITY_CLASS.at("", class);
    match scene.view.after(&address) {
        Seen::Absent if scene.view.covers(PRIORITY_CLASS) => {
            scene.say(
                report,
                &AGENT_CANNOT_START,
                FIELD,
                format!("no pod can be made, since {address} does not exist"),
            );
        }
        Seen::Unreadable(cause) => scene.could_not_read(report, &address, cause),
        _ => {}
    }
}

/// False for the settings that crash the operator.
fn is_complete(scene: &Scene, report: &mut Report) -> bool {
    let new = &scene.new;
    let driver = format!("{REGISTRATION}.registrationDriver");
    let lacks_arns = new.value.at(&driver)["authType"] == "awsirsa" && !new.value.at(&driver).has("awsIrsa");
    if lacks_arns {
        scene.say(
            report,
            &INCOMPLETE_CONFIGURATION,
            &driver,
            "the driver awsirsa without awsIrsa crashes the operator",
        );
    }
    let has_hubs = has_multiple_hubs(new);
    let lacks_secrets = has_hubs && !new.value.has(LOCAL_SECRETS) && new.release.has(Behaviour::NeedsLocalSecrets);
    if lacks_secrets {
        let message = "MultipleHubs without bootstrapKubeConfigs.localSecretsConfig crashes the operator";
        scene.say(report, &INCOMPLETE_CONFIGURATION, LOCAL_SECRETS, message);
    } else if has_hubs && bootstrap_secrets(new).len() < 2 {
        let message = "the agent exits: MultipleHubs needs the type LocalSecrets and at least two Secrets";
        scene.say(report, &AGENT_CANNOT_START, LOCAL_SECRETS, message);
    }
    !lacks_arns && !lacks_secrets
}
