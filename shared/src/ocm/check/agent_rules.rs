//! Settings of a Klusterlet that the CRD accepts, and that then go wrong.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest;

use super::agent::{ADDON_NAMESPACE, ANNOTATION_PREFIX, REGISTRATION};
use super::context::CheckContext;
use super::registration::{LOCAL_SECRETS, bootstrap_secrets, has_multiple_hubs};
use super::secrets;
use crate::base::json::{Json, strings};
use crate::load::field_error::FieldError;
use crate::load::secret::kubeconfig::{is_https, without_credentials};
use crate::ocm::kubeconfig::Lack;
use crate::ocm::release::Behaviour;
use crate::ocm::resource::{MODE, Mode};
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
pub(super) fn check(context: &CheckContext, priority_class: Option<&str>, report: &mut Report) -> bool {
    let new = &context.new;
    check_mode(context, report);
    check_urls(context, report);
    check_annotations(context, report);
    check_priority_class(context, priority_class, report);
    let lifetime = format!("{REGISTRATION}.clientCertExpirationSeconds");
    if let Some(seconds @ 1..SHORTEST_CERTIFICATE_SECONDS) = new.value.at(&lifetime).as_i64() {
        let message =
            format!("the agent exits: a certificate must last {SHORTEST_CERTIFICATE_SECONDS} seconds, not {seconds}");
        context.say(report, &AGENT_CANNOT_START, &lifetime, message);
    }
    let has_addon_copy = !context.operators.new.skips_addon_namespace && !new.mode().is_hosted();
    for namespace in [new.pod_namespace()].into_iter().chain(has_addon_copy.then_some(ADDON_NAMESPACE)) {
        secrets::check_pull_secret(context, namespace, report);
    }
    let external = SECRET.at(new.name(), "external-managed-kubeconfig");
    let reaches_cluster =
        !new.mode().is_hosted() || secrets::kubeconfig(context, &external, report) != Err(Lack::Unusable);
    is_complete(context, report) && reaches_cluster
}

fn check_mode(context: &CheckContext, report: &mut Report) {
    let written = context.new.value.str_at(MODE);
    if !written.is_empty() && context.new.named_mode().is_none() {
        let message = format!("the mode {written:?} is not known, and acts as Default");
        let issue = FieldError::new(&IGNORED_SETTING, FieldPath::of(MODE), message);
        context.raise(report, issue.did_you_mean(closest(written, Mode::NAMES.map(|(name, _)| name))));
    }
}

fn check_urls(context: &CheckContext, report: &mut Report) {
    const SERVERS: &str = "spec.externalServerURLs";
    for (index, server) in context.new.value.items_at(SERVERS).iter().enumerate() {
        if !is_https(server.str_at("url")) {
            let message =
                format!("the agent exits, since {:?} is not https", without_credentials(server.str_at("url")));
            context.raise(
                report,
                FieldError::new(&INSECURE_SERVER_URL, FieldPath::of(SERVERS).index(index).field("url"), message),
            );
        }
    }
}

fn check_annotations(context: &CheckContext, report: &mut Report) {
    let field = format!("{REGISTRATION}.clusterAnnotations");
    let keys = strings(context.new.value.at(&field)).map(|(key, _)| key);
    let (accepted, dropped): (Vec<_>, Vec<_>) = keys.partition(|key| key.starts_with(ANNOTATION_PREFIX));
    for key in dropped {
        let message = format!("the annotation {key} is dropped, since it does not start with {ANNOTATION_PREFIX}");
        context.raise(report, FieldError::new(&IGNORED_SETTING, FieldPath::of(&field).key(key), message));
    }
    if accepted.len() > 1 && !context.new.release.has(Behaviour::SortsClusterAnnotations) {
        let message =
            format!("{} annotations are passed in random order, so the agent keeps restarting", accepted.len());
        context.say(report, &ENDLESS_ROLLOUT, &field, message);
    }
}

fn check_priority_class(context: &CheckContext, class: Option<&str>, report: &mut Report) {
    const FIELD: &str = "spec.priorityClassName";
    let is_named = context.old.iter().chain([&context.new]).any(|resource| !resource.value.str_at(FIELD).is_empty());
    if is_named && context.kube_version.is_none() {
        let message =
            "the priority class is left out, and so is any restart that it causes: the Kubernetes version is not known";
        context.raise(report, FieldError::new(&NOT_CHECKED, FieldPath::of(FIELD), message).help("pass --kube-version"));
    }
    let Some(class) = class.filter(|class| !BUILT_IN_CLASSES.contains(class)) else { return };
    let address = PRIORITY_CLASS.at("", class);
    match context.view.after(&address) {
        Seen::Absent if context.view.covers(PRIORITY_CLASS) => {
            context.say(
                report,
                &AGENT_CANNOT_START,
                FIELD,
                format!("no pod can be made, since {address} does not exist"),
            );
        }
        Seen::Unreadable(cause) => context.could_not_read(report, &address, cause),
        _ => {}
    }
}

/// False for the settings that crash the operator.
fn is_complete(context: &CheckContext, report: &mut Report) -> bool {
    let new = &context.new;
    let driver = format!("{REGISTRATION}.registrationDriver");
    let lacks_arns = new.value.at(&driver)["authType"] == "awsirsa" && !new.value.at(&driver).has("awsIrsa");
    if lacks_arns {
        context.say(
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
        context.say(report, &INCOMPLETE_CONFIGURATION, LOCAL_SECRETS, message);
    } else if has_hubs && bootstrap_secrets(new).len() < 2 {
        let message = "the agent exits: MultipleHubs needs the type LocalSecrets and at least two Secrets";
        context.say(report, &AGENT_CANNOT_START, LOCAL_SECRETS, message);
    }
    !lacks_arns && !lacks_secrets
}
