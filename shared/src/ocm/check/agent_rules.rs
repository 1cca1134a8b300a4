//! Settings of a Klusterlet that the CRD accepts, and that then go wrong.

use capi_check_schema::syntax::closest;

use super::context::AgentContext;
use super::registration::{bootstrap_secrets, has_multiple_hubs};
use super::secrets;
use crate::load::field_error::FieldError;
use crate::load::secret::kubeconfig::{is_https, without_credentials};
use crate::ocm::kubeconfig::Lack;
use crate::ocm::release::Behaviour;
use crate::ocm::spec::{Driver, Mode, OcmSpec, Word};
use crate::ocm::types::{PRIORITY_CLASS, SECRET};
use crate::ocm::view::Seen;
use crate::report::codes::ocm::{
    AGENT_CANNOT_START, ENDLESS_ROLLOUT, IGNORED_SETTING, INCOMPLETE_CONFIGURATION, INSECURE_SERVER_URL,
};
use crate::report::codes::variables::NOT_CHECKED;
use crate::report::{Advice, Report};

pub(super) const ADDON_NAMESPACE: &str = "open-cluster-management-agent-addon";
pub(super) const ANNOTATION_PREFIX: &str = "agent.open-cluster-management.io";
const SHORTEST_CERTIFICATE_SECONDS: u64 = 3600;
const BUILT_IN_CLASSES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

/// False when the operator stops before it writes any Deployment.
pub(super) fn check(context: &AgentContext, priority_class: Option<&str>, report: &mut Report) -> bool {
    let new = &context.new;
    check_mode(context, report);
    check_urls(context, report);
    check_annotations(context, report);
    check_priority_class(context, priority_class, report);
    let lifetime = &new.spec.registration.certificate_seconds;
    if let Some(seconds @ 1..SHORTEST_CERTIFICATE_SECONDS) = **lifetime {
        let message =
            format!("the agent exits: a certificate must last {SHORTEST_CERTIFICATE_SECONDS} seconds, not {seconds}");
        context.say(report, &AGENT_CANNOT_START, &lifetime.path, message);
    }
    secrets::check_pull_secret(context, new.pod_namespace(), report);
    if !context.operators.new.skips_addon_namespace && !new.spec.is_hosted() {
        secrets::check_pull_secret(context, ADDON_NAMESPACE, report);
    }
    let external = SECRET.at(new.name(), "external-managed-kubeconfig");
    let reaches_cluster = !new.spec.is_hosted()
        || secrets::kubeconfig(context, &external, &new.spec.mode().path, report) != Err(Lack::Unusable);
    is_complete(context, report) && reaches_cluster
}

fn check_mode(context: &AgentContext, report: &mut Report) {
    let mode = context.new.spec.mode();
    let written = mode.text();
    if !written.is_empty() && mode.is_none() {
        let message = format!("the mode {written:?} is not known, and acts as Default");
        let issue = FieldError::new(&IGNORED_SETTING, mode.path.clone(), message);
        context.raise(report, issue.did_you_mean(closest(written, Mode::ALL.iter().map(|mode| mode.word()))));
    }
}

fn check_urls(context: &AgentContext, report: &mut Report) {
    for url in context.new.spec.external_servers.iter().map(|server| &server.url).filter(|url| !is_https(url)) {
        let message = format!("the agent exits, since {:?} is not https", without_credentials(url));
        context.say(report, &INSECURE_SERVER_URL, &url.path, message);
    }
}

fn check_annotations(context: &AgentContext, report: &mut Report) {
    let field = &context.new.spec.registration.cluster_annotations;
    let (accepted, dropped): (Vec<_>, Vec<_>) = field.keys().partition(|key| key.starts_with(ANNOTATION_PREFIX));
    for key in dropped {
        let message = format!("the annotation {key} is dropped, since it does not start with {ANNOTATION_PREFIX}");
        context.say(report, &IGNORED_SETTING, &field.path.key(key), message);
    }
    if accepted.len() > 1 && !context.new.release.has(Behaviour::SortsClusterAnnotations) {
        let message =
            format!("{} annotations are passed in random order, so the agent keeps restarting", accepted.len());
        context.say(report, &ENDLESS_ROLLOUT, &field.path, message);
    }
}

fn check_priority_class(context: &AgentContext, class: Option<&str>, report: &mut Report) {
    let path = &context.new.spec.priority_class.path;
    let is_named = context.old.iter().chain([&context.new]).any(|resource| !resource.spec.priority_class.is_empty());
    if is_named && context.kube_version.is_none() {
        let message =
            "the priority class is left out, and so is any restart that it causes: the Kubernetes version is not known";
        context.raise(report, FieldError::new(&NOT_CHECKED, path.clone(), message).help(Advice::KubeVersion));
    }
    let Some(class) = class.filter(|class| !BUILT_IN_CLASSES.contains(class)) else { return };
    let address = PRIORITY_CLASS.at("", class);
    match context.view.after(&address) {
        Seen::Absent if context.view.covers(PRIORITY_CLASS) => {
            let message = format!("no pod can be made, since {address} does not exist");
            context.say(report, &AGENT_CANNOT_START, path, message);
        }
        Seen::Unreadable(cause) => context.could_not_read(report, &address, cause),
        _ => {}
    }
}

/// False for the settings that crash the operator.
fn is_complete(context: &AgentContext, report: &mut Report) -> bool {
    let new = &context.new;
    let (driver, local) = (&new.spec.registration.driver, &new.spec.registration.local_secrets);
    let lacks_arns = driver.auth.is(Driver::AwsIrsa) && !driver.arns.is_set();
    if lacks_arns {
        let message = "the driver awsirsa without awsIrsa crashes the operator";
        context.say(report, &INCOMPLETE_CONFIGURATION, &driver.path, message);
    }
    let has_hubs = has_multiple_hubs(new);
    let lacks_secrets = has_hubs && !local.is_set() && new.release.has(Behaviour::NeedsLocalSecrets);
    if lacks_secrets {
        let message = "MultipleHubs without bootstrapKubeConfigs.localSecretsConfig crashes the operator";
        context.say(report, &INCOMPLETE_CONFIGURATION, &local.path, message);
    } else if has_hubs && bootstrap_secrets(new).len() < 2 {
        let message = "the agent exits: MultipleHubs needs the type LocalSecrets and at least two Secrets";
        context.say(report, &AGENT_CANNOT_START, &local.path, message);
    }
    !lacks_arns && !lacks_secrets
}
