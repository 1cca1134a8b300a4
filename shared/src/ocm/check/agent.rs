//! The agents of a Klusterlet.

use capi_check_go::{format_duration, parse_duration};
use serde_json::Value;

use super::context::{CheckContext, derive};
use super::deployments::{self, Pass};
use super::operator::Operator;
use super::pod::{Pod, SYNC_INTERVAL, joined};
use super::registration::{self, Registration};
use super::{agent_rules, nodes};
use crate::base::json::{Json, strings};
use crate::ocm::gates::{AGENT_REGISTRATION, AGENT_WORK, Gates};
use crate::ocm::resource::{MODE, Resource};
use crate::report::Report;
use crate::report::codes::ocm::{MISSING_CLUSTER_NAME, MISSING_IMAGE, NAMESPACE_DELETED};

pub(super) const PRIORITY_CLASSES_SINCE: &str = "v1.14";
pub(super) const ADDON_NAMESPACE: &str = "open-cluster-management-agent-addon";
pub(super) const ANNOTATION_PREFIX: &str = "agent.open-cluster-management.io";
pub(super) const REGISTRATION: &str = "spec.registrationConfiguration";

const SINGLETON: Agent = Agent { suffix: "agent", image: "spec.imagePullSpec" };
const REGISTRATION_AGENT: Agent = Agent { suffix: "registration-agent", image: "spec.registrationImagePullSpec" };
const WORK_AGENT: Agent = Agent { suffix: "work-agent", image: "spec.workImagePullSpec" };
const AGENTS: [Agent; 3] = [SINGLETON, REGISTRATION_AGENT, WORK_AGENT];

#[derive(Clone, Copy, PartialEq, Eq)]
struct Agent {
    suffix: &'static str,
    /// The field that names its image.
    image: &'static str,
}

pub(super) fn check(context: &CheckContext, report: &mut Report) {
    let new = &context.new;
    report_namespaces(context, report);
    let replicas = nodes::check(context, report);
    let (class, origin) = priority_class(context, new);
    derive(report, "priorityClassName", class, origin);
    context.report_labels(report, "agentLabels");
    context.report_gates(report, &[&AGENT_REGISTRATION, &AGENT_WORK]);

    let can_reconcile = agent_rules::check(context, class, report);
    let registration = registration::check(context, report);
    let mut pass = Pass::default();
    if can_reconcile && !context.is_being_deleted(report) {
        let work_replicas = if registration.is_registered { replicas } else { 0 };
        pass = reconcile(
            context,
            pods(context, new, &context.operators.new, &registration, [replicas, work_replicas]),
            report,
        );
    }
    let old_pods = |old: &Resource, stored: Option<u32>| {
        let registration = Registration::before(old, context.view);
        let count = stored.unwrap_or_else(|| nodes::replicas(old, &context.operators.old, context.view).0);
        let work_count = if stored.is_some() || registration.is_registered { count } else { 0 };
        pods(context, old, &context.operators.old, &registration, [count, work_count])
    };
    deployments::compare(context, &AGENTS.map(|agent| agent.suffix), old_pods, &pass, report);
}

fn report_namespaces(context: &CheckContext, report: &mut Report) {
    let new = &context.new;
    let mode_origin = if new.named_mode().is_some() { MODE } else { "the default" };
    derive(report, "mode", format!("{:?}", new.mode()), mode_origin);
    let origin = if new.value.str_at("spec.namespace").is_empty() { "the default" } else { "spec.namespace" };
    derive(report, "klusterletNamespace", new.klusterlet_namespace(), origin);
    let origin =
        if new.mode().is_hosted() { "the Klusterlet's name, in a hosted mode" } else { "the klusterlet namespace" };
    derive(report, "agentNamespace", new.pod_namespace(), origin);
    match context.operators.new.skips_addon_namespace {
        true => derive(report, "addonNamespace", Value::Null, "the operator's --disable-default-addon-namespace"),
        false => derive(report, "addonNamespace", ADDON_NAMESPACE, "the default"),
    }
}

/// The class, and where it comes from.
fn priority_class<'a>(context: &CheckContext, resource: &'a Resource) -> (Option<&'a str>, String) {
    let class = resource.value.str_at("spec.priorityClassName");
    match context.kube_version {
        _ if class.is_empty() => (None, "spec.priorityClassName is not set".into()),
        None => (None, "the Kubernetes version is not known".into()),
        Some(version) if version < (1, 14) => (None, format!("it needs Kubernetes {PRIORITY_CLASSES_SINCE}")),
        Some(_) => (Some(class), "spec.priorityClassName".into()),
    }
}

/// The operator stops at the first Deployment that it cannot write.
fn reconcile(context: &CheckContext, mut pods: Vec<Pod>, report: &mut Report) -> Pass {
    let new = &context.new;
    let used: &[Agent] = if new.mode().is_singleton() { &AGENTS[..1] } else { &AGENTS[1..] };
    for agent in used.iter().filter(|agent| new.value.str_at(agent.image).is_empty()) {
        let message = format!("{}-{} has no image: {} is empty", new.name(), agent.suffix, agent.image);
        context.say(report, &MISSING_IMAGE, agent.image, message);
    }
    if new.value.str_at("spec.clusterName").is_empty() {
        let message = "spec.clusterName is empty, so the agent keeps the name that it has stored, or makes one up";
        context.say(report, &MISSING_CLUSTER_NAME, "spec.clusterName", message);
    }
    pods.truncate(pods.iter().take_while(|pod| pod.has_image()).count());
    let cleans_up = pods.len() == used.len();

    let left = context.old.as_ref().map(Resource::klusterlet_namespace);
    let is_kept = |name: &str| {
        name == new.klusterlet_namespace() || (name == ADDON_NAMESPACE && !context.operators.new.skips_addon_namespace)
    };
    let deleted_namespace = left.filter(|left| cleans_up && !is_kept(left)).map(String::from);
    if let Some(left) = &deleted_namespace {
        let message = format!("the operator deletes the namespace {left}, with everything in it");
        context.say(report, &NAMESPACE_DELETED, "spec.namespace", message);
    }
    Pass { pods, cleans_up, deleted_namespace }
}

/// `replicas` are those of the registration or singleton agent, and of the work agent.
fn pods(
    context: &CheckContext,
    resource: &Resource,
    operator: &Operator,
    registration: &Registration,
    [replicas, work_replicas]: [u32; 2],
) -> Vec<Pod> {
    let spec = &resource.value["spec"];
    let (of_registration, of_work) = (resource.value.at(REGISTRATION), &spec["workConfiguration"]);
    let start = |agent: Agent, replicas, blocks: &[&Value]| {
        let mut pod = Pod::new(agent.suffix, resource.value.str_at(agent.image), replicas, resource, operator);
        pod.set("priorityClassName", priority_class(context, resource).0);
        pod.set("hostAliases", spec["hubApiServerHostAlias"].clone());
        pod.flag("--spoke-cluster-name", spec.str_at("clusterName"));
        pod.flag(
            "--registration-auth",
            Some(of_registration.str_at("registrationDriver.authType")).filter(|it| *it != "csr"),
        );
        for (flag, field) in [("--kube-api-qps", "kubeAPIQPS"), ("--kube-api-burst", "kubeAPIBurst")] {
            pod.flag(flag, blocks.iter().filter_map(|block| block[field].as_u64()).max());
        }
        pod
    };
    let [registration_gates, work_gates] =
        [&AGENT_REGISTRATION, &AGENT_WORK].map(|it| Gates::of(it, resource).arguments());
    if resource.mode().is_singleton() {
        let mut pod = start(SINGLETON, replicas, &[of_registration, of_work]);
        pod.set_gates(&[work_gates, registration_gates].concat());
        add_registration_flags(&mut pod, resource);
        add_work_flags(&mut pod, of_work);
        return vec![pod];
    }
    let mut first = start(REGISTRATION_AGENT, replicas, &[of_registration]);
    first.set_gates(&registration_gates);
    add_registration_flags(&mut first, resource);

    let named = Some(spec.str_at("clusterName")).filter(|name| !name.is_empty());
    let second = named.or(registration.cluster_name()).map(|cluster| {
        let mut pod = start(WORK_AGENT, work_replicas, &[of_work]);
        pod.note = (work_replicas == 0).then_some("it has no replicas until the agent has registered");
        pod.flag("--spoke-cluster-name", cluster);
        pod.set_gates(&work_gates);
        add_work_flags(&mut pod, of_work);
        pod
    });
    [first].into_iter().chain(second).collect()
}

fn add_registration_flags(pod: &mut Pod, resource: &Resource) {
    let block = resource.value.at(REGISTRATION);
    let urls = resource.value.items_at("spec.externalServerURLs").iter().map(|server| server.str_at("url"));
    pod.flag("--spoke-external-server-urls", joined(urls));
    let annotations = strings(&block["clusterAnnotations"]).filter(|(key, _)| key.starts_with(ANNOTATION_PREFIX));
    let annotations: Vec<_> = annotations.map(|(key, value)| format!("{key}={value}")).collect();
    pod.flag("--cluster-annotations", annotations.join(","));
    pod.flags_from(
        block,
        &[
            ("--client-cert-expiration-seconds", "clientCertExpirationSeconds"),
            ("--max-custom-cluster-claims", "clusterClaimConfiguration.maxCustomClusterClaims"),
            ("--reserved-cluster-claim-suffixes", "clusterClaimConfiguration.reservedClusterClaimSuffixes"),
            ("--addon-kubeclient-registration-auth", "addOnKubeClientRegistrationDriver.authType"),
            ("--addon-token-expiration-seconds", "addOnKubeClientRegistrationDriver.token.expirationSeconds"),
        ],
    );
    if block["registrationDriver"]["authType"] == "awsirsa" {
        let flags = [("--hub-cluster-arn", "hubClusterArn"), ("--managed-cluster-arn", "managedClusterArn")];
        pod.flags_from(block.at("registrationDriver.awsIrsa"), &flags);
    }
    if registration::has_multiple_hubs(resource) {
        pod.flag("--bootstrap-kubeconfigs", registration::bootstrap_secrets(resource).join(","));
        let timeout = "bootstrapKubeConfigs.localSecretsConfig.hubConnectionTimeoutSeconds";
        pod.flags_from(block, &[("--hub-connection-timeout-seconds", timeout)]);
    }
}

fn add_work_flags(pod: &mut Pod, block: &Value) {
    let duration = |field| parse_duration(block.str_at(field)).map(format_duration);
    pod.flag(SYNC_INTERVAL, duration("statusSyncInterval").or((pod.replicas == 1).then(|| "60s".into())));
    pod.flag("--appliedmanifestwork-eviction-grace-period", duration("appliedManifestWorkEvictionGracePeriod"));
    pod.flags_from(block, &[("--hub-kube-api-qps", "hubKubeAPIQPS"), ("--hub-kube-api-burst", "hubKubeAPIBurst")]);
}
