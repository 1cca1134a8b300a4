//! Settings of a Klusterlet that the CRD accepts, and that then go wrong.

use capi_check_schema::syntax::closest;

use super::context::AgentContext;
use super::pasting;
use super::registration::{bootstrap_secrets, has_multiple_hubs};
use super::secrets::{self, Kept};
use crate::load::field_error::FieldError;
use crate::load::secret::Outline;
use crate::load::secret::kubeconfig::{is_https, without_credentials};
use crate::ocm::kubeconfig::{Lack, about};
use crate::ocm::release::Behaviour;
use crate::ocm::resource::Klusterlet;
use crate::ocm::spec::{AddonAuth, Driver, Mode, OcmSpec, Word};
use crate::ocm::types::{PRIORITY_CLASS, SECRET};
use crate::ocm::view::Seen;
use crate::report::codes::ocm::{
    AGENT_CANNOT_START, BOOTSTRAP_SECRET_CHANGED, ENDLESS_ROLLOUT, IGNORED_SETTING, INCOMPLETE_CONFIGURATION,
    INSECURE_SERVER_URL,
};
use crate::report::codes::ocm_rules::{DRIVER_MISCONFIGURED, GARBLED_VALUE, SHARED_AGENT_NAMESPACE};
use crate::report::codes::variables::NOT_CHECKED;
use crate::report::{Advice, Report};

pub(super) const ADDON_NAMESPACE: &str = "open-cluster-management-agent-addon";
pub(super) const EXTERNAL_MANAGED_SECRET: &str = "external-managed-kubeconfig";
const ANNOTATION_PREFIX: &str = "agent.open-cluster-management.io";
const SHORTEST_CERTIFICATE_SECONDS: u64 = 3600;
const SHORTEST_TOKEN_SECONDS: u64 = 600;
const BUILT_IN_CLASSES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

/// False when the operator stops before it writes any Deployment.
pub(super) fn check(context: &AgentContext, priority_class: Option<&str>, report: &mut Report) -> bool {
    let new = &context.new;
    check_mode(context, report);
    check_urls(context, report);
    check_annotations(context, report);
    check_priority_class(context, priority_class, report);
    check_lifetimes(context, report);
    check_neighbours(context, report);
    secrets::check_other_pull_secrets(context, report);
    secrets::check_pull_secret(context, new.pod_namespace(), report);
    if !context.operators.new.skips_addon_namespace && !new.spec.is_hosted() {
        secrets::check_pull_secret(context, ADDON_NAMESPACE, report);
    }
    let reaches_cluster = !new.spec.is_hosted() || reaches_hosted_cluster(context, report);
    is_complete(context, report) && reaches_cluster
}

/// The annotations that the operator passes to the agent.
pub(super) fn passed_annotations(resource: &Klusterlet) -> Vec<(&String, &String)> {
    resource
        .spec
        .registration
        .cluster_annotations
        .iter()
        .filter(|(key, _)| key.starts_with(ANNOTATION_PREFIX))
        .collect()
}

fn reaches_hosted_cluster(context: &AgentContext, report: &mut Report) -> bool {
    let new = &context.new;
    let external = SECRET.at(new.name(), EXTERNAL_MANAGED_SECRET);
    let loaded = secrets::kubeconfig(context, &external, &new.spec.mode().path, report);
    if let Ok(loaded) = &loaded {
        let kept = Kept { server_name: new.release.has(Behaviour::KeepsTlsServerName), proxy: false, insecure: true };
        secrets::check_copy(&external, loaded, kept, "the kubeconfigs that the operator writes for the agents", report);
        let stored = context.view.stored(&external).found().filter(|_| context.old.is_some());
        let was = stored.and_then(|secret| Outline::of(&secret.parse())?.kubeconfig.ok());
        if was.is_some_and(|was| was.server != loaded.server || was.authority_digest != loaded.authority_digest) {
            let clause = "has another server or authority, which makes the agents exit and start again";
            report.findings.push(about(&external, &BOOTSTRAP_SECRET_CHANGED, clause));
        }
    }
    loaded != Err(Lack::Unusable)
}

fn check_lifetimes(context: &AgentContext, report: &mut Report) {
    let block = &context.new.spec.registration;
    // Only the driver csr checks it at start.
    if let Some(seconds @ 1..SHORTEST_CERTIFICATE_SECONDS) = *block.certificate_seconds
        && block.driver.auth.is_none_or(|driver| driver == Driver::Csr)
    {
        let message =
            format!("the agent exits: a certificate must last {SHORTEST_CERTIFICATE_SECONDS} seconds, not {seconds}");
        context.say(report, &AGENT_CANNOT_START, &block.certificate_seconds.path, message);
    }
    if let Some(1..SHORTEST_TOKEN_SECONDS) = *block.addon_token_seconds
        && block.addon_auth.is(AddonAuth::Token)
    {
        let message = format!("no add-on gets a token: the hub issues none for under {SHORTEST_TOKEN_SECONDS} seconds");
        context.say(report, &DRIVER_MISCONFIGURED, &block.addon_token_seconds.path, message);
    }
}

fn check_neighbours(context: &AgentContext, report: &mut Report) {
    let (new, namespace) = (&context.new, context.new.pod_namespace());
    let Some(other) = context.tenants.get(namespace).into_iter().flatten().find(|it| *it != new.name()) else { return };
    let message = format!(
        "the agents of the Klusterlet {other} run in {namespace} too. Both keep their identity in its one \
         hub-kubeconfig-secret, so each drops off whenever the other registers"
    );
    let help = "give the newer Klusterlet a spec.namespace of its own, and put its bootstrap Secret there first";
    context
        .raise(report, FieldError::new(&SHARED_AGENT_NAMESPACE, new.spec.namespace.path.clone(), message).help(help));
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
    let servers = &context.new.spec.external_servers;
    for url in servers.iter().map(|server| &server.url).filter(|url| !is_https(url)) {
        let message = format!("the agent exits, since {:?} is not https", without_credentials(url));
        context.say(report, &INSECURE_SERVER_URL, &url.path, message);
    }
    if servers.len() > 1 {
        let message = "the operator joins the URLs with commas, and the agent takes the whole as one URL";
        let help = "list one, and add the others to the ManagedCluster on the hub";
        context.raise(report, FieldError::new(&GARBLED_VALUE, servers.path.clone(), message).help(help));
    }
}

fn check_annotations(context: &AgentContext, report: &mut Report) {
    let field = &context.new.spec.registration.cluster_annotations;
    let (accepted, dropped): (Vec<_>, Vec<_>) = field.keys().partition(|key| key.starts_with(ANNOTATION_PREFIX));
    for key in dropped {
        let message = format!("the annotation {key} is dropped, since it does not start with {ANNOTATION_PREFIX}");
        context.say(report, &IGNORED_SETTING, &field.path.key(key), message);
    }
    // With more than one `=` in it, the agent splits the argument at every comma.
    let is_split = accepted.len() > 1 || accepted.iter().any(|key| field[*key].contains('='));
    for key in accepted.iter().filter(|key| is_split && pasting::unquoted(&field[**key]).is_some()) {
        let rest: Vec<_> = field[*key].split(',').skip(1).collect();
        if rest.iter().any(|part| !part.contains('=')) {
            let message = "the agent exits, since it takes what follows the comma for an annotation without a value";
            context.say(report, &AGENT_CANNOT_START, &field.path.key(key), message);
        } else if !rest.is_empty() {
            context.say(
                report,
                &GARBLED_VALUE,
                &field.path.key(key),
                "the agent cuts the value off at its first comma",
            );
        }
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
    } else if has_hubs && driver.auth.is(Driver::Grpc) {
        let message = "the agent cannot register: with MultipleHubs, no Secret is mounted where the driver grpc looks";
        context.say(report, &AGENT_CANNOT_START, &driver.auth.path, message);
    }
    !lacks_arns && !lacks_secrets
}
