//! The agents of a Klusterlet.

use capi_check_go::{format_duration, parse_duration};
use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::agent_rules::{self, ADDON_NAMESPACE, passed_annotations};
use super::context::{AgentContext, derive};
use super::deployments::{self, OperatorPass};
use super::operator::Operator;
use super::pod::{Pod, SYNC_INTERVAL, joined};
use super::registration::{self, Registration};
use super::{agent_settings, nodes, pasting, refusals, reregistration, upgrade};
use crate::ocm::resource::Klusterlet;
use crate::ocm::spec::{AgentWork, Driver, KlusterletSpec, Located, OcmSpec, Word};
use crate::report::Report;
use crate::report::codes::ocm::{MISSING_CLUSTER_NAME, NAMESPACE_DELETED};

const PRIORITY_CLASSES_SINCE: &str = "v1.14";

const SINGLETON: Agent = Agent { suffix: "agent", image: |spec| &spec.singleton_image };
const REGISTRATION_AGENT: Agent = Agent { suffix: "registration-agent", image: |spec| &spec.registration_image };
const WORK_AGENT: Agent = Agent { suffix: "work-agent", image: |spec| &spec.work_image };
const AGENTS: [Agent; 3] = [SINGLETON, REGISTRATION_AGENT, WORK_AGENT];

struct Agent {
    suffix: &'static str,
    image: fn(&KlusterletSpec) -> &Located<String>,
}

pub(super) fn check(context: &AgentContext, report: &mut Report) {
    let new = &context.new;
    report_namespaces(context, report);
    let replicas = nodes::check(context, report);
    let (class, origin) = priority_class(context, new);
    derive(report, "priorityClassName", class, origin);
    context.report_labels(report, "agentLabels");
    context.report_gates(report, &[new.registration_gates(), new.work_gates()]);

    let can_reconcile = agent_rules::check(context, class, report);
    let operator_runs = upgrade::check(context, report);
    agent_settings::check(context, report);
    let hubs = registration::check_bootstrap(context, report);
    let registration = Registration::after(context);
    if reregistration::check(context, &registration, hubs, report) {
        agent_settings::check_first_registration(context, report);
    }
    let mut pass = OperatorPass::default();
    if can_reconcile && !context.is_being_deleted(report) && operator_runs {
        let work_replicas = if registration.is_registered { replicas } else { 0 };
        let pods = pods(context, new, &context.operators.new, &registration, [replicas, work_replicas]);
        pass = reconcile(context, pods, report);
    }
    let old_pods = |old: &Klusterlet, stored: Option<u32>| {
        let registration = Registration::before(old, context.view);
        let count = stored.unwrap_or_else(|| nodes::replicas(old, &context.operators.old, context.view).0);
        let work_count = if stored.is_some() || registration.is_registered { count } else { 0 };
        pods(context, old, &context.operators.old, &registration, [count, work_count])
    };
    deployments::compare(context, &AGENTS.map(|agent| agent.suffix), old_pods, &pass, report);
}

fn report_namespaces(context: &AgentContext, report: &mut Report) {
    let (new, spec) = (&context.new, &context.new.spec);
    let origin = |is_set, path: &FieldPath| if is_set { path.to_string() } else { "the default".into() };
    derive(report, "mode", new.mode().word(), origin(spec.mode().is_some(), &spec.mode().path));
    let namespace = &spec.namespace;
    derive(report, "klusterletNamespace", spec.home_namespace(), origin(!namespace.is_empty(), &namespace.path));
    let origin = if spec.is_hosted() { "the Klusterlet's name, in a hosted mode" } else { "the klusterlet namespace" };
    derive(report, "agentNamespace", new.pod_namespace(), origin);
    match context.operators.new.skips_addon_namespace {
        true => derive(report, "addonNamespace", Value::Null, "the operator's --disable-default-addon-namespace"),
        false => derive(report, "addonNamespace", ADDON_NAMESPACE, "the default"),
    }
}

/// The class, and where it comes from.
fn priority_class<'a>(context: &AgentContext, resource: &'a Klusterlet) -> (Option<&'a str>, String) {
    let class = &resource.spec.priority_class;
    match context.kube_version {
        _ if class.is_empty() => (None, format!("{} is not set", class.path)),
        None => (None, "the Kubernetes version is not known".into()),
        Some(version) if version < (1, 14) => (None, format!("it needs Kubernetes {PRIORITY_CLASSES_SINCE}")),
        Some(_) => (Some(class.as_str()), class.path.to_string()),
    }
}

/// The operator stops at the first Deployment that it cannot write.
fn reconcile(context: &AgentContext, mut pods: Vec<Pod>, report: &mut Report) -> OperatorPass {
    let spec = &context.new.spec;
    let used: &[Agent] = if spec.is_singleton() { &AGENTS[..1] } else { &AGENTS[1..] };
    for agent in used.iter().filter(|agent| (agent.image)(spec).is_empty()) {
        context.lacks_image(report, agent.suffix, (agent.image)(spec));
    }
    if spec.cluster_name.is_empty() {
        let path = &spec.cluster_name.path;
        let message = format!("{path} is empty, so the agent keeps the name that it has stored, or makes one up");
        context.say(report, &MISSING_CLUSTER_NAME, path, message);
    }
    context.report_faults(report, &pods);
    pods.truncate(pods.iter().take_while(|pod| pod.can_be_written()).count());
    upgrade::check_images(context, &pods, report);
    let cleans_up = pods.len() == used.len();

    let left = context.old.as_ref().map(|old| old.spec.home_namespace());
    let is_kept = |name: &str| {
        name == spec.home_namespace() || (name == ADDON_NAMESPACE && !context.operators.new.skips_addon_namespace)
    };
    let deleted_namespace = left.filter(|left| cleans_up && !is_kept(left)).map(String::from);
    if let Some(left) = &deleted_namespace {
        let message = format!("the operator deletes the namespace {left}, with everything in it");
        context.say(report, &NAMESPACE_DELETED, &spec.namespace.path, message);
    }
    OperatorPass { pods, cleans_up, deleted_namespace }
}

/// `replicas` are those of the registration or singleton agent, and of the work agent.
fn pods(
    context: &AgentContext,
    resource: &Klusterlet,
    operator: &Operator,
    registration: &Registration,
    [replicas, work_replicas]: [u32; 2],
) -> Vec<Pod> {
    let spec = &resource.spec;
    let (of_registration, of_work) = (&spec.registration, &spec.work);
    let start = |agent: Agent, replicas, qps: Option<u64>, burst: Option<u64>| {
        let mut pod = Pod::new(agent.suffix, (agent.image)(spec), replicas, resource, operator);
        pod.set("priorityClassName", priority_class(context, resource).0);
        pod.faults.extend(pasting::quoted(&spec.priority_class.path, &spec.priority_class));
        pod.faults.extend(refusals::of_host_alias(spec));
        pod.set("hostAliases", spec.hub_alias.written.clone());
        pod.flag("--spoke-cluster-name", spec.cluster_name.text());
        if !of_registration.driver.auth.is(Driver::Csr) {
            pod.flag("--registration-auth", of_registration.driver.auth.text());
        }
        pod.flag("--kube-api-qps", qps);
        pod.flag("--kube-api-burst", burst);
        pod
    };
    let (registration_gates, work_gates) =
        (resource.registration_gates().arguments(), resource.work_gates().arguments());
    if spec.is_singleton() {
        let (qps, burst) = (of_registration.qps.max(*of_work.qps), of_registration.burst.max(*of_work.burst));
        let mut pod = start(SINGLETON, replicas, qps, burst);
        pod.set_gates(&[work_gates, registration_gates].concat());
        add_registration_flags(&mut pod, resource, operator);
        add_work_flags(&mut pod, of_work);
        return vec![pod];
    }
    let mut first = start(REGISTRATION_AGENT, replicas, *of_registration.qps, *of_registration.burst);
    first.set_gates(&registration_gates);
    add_registration_flags(&mut first, resource, operator);

    let cluster =
        if spec.cluster_name.is_empty() { registration.cluster_name() } else { Some(spec.cluster_name.text()) };
    let Some(cluster) = cluster else { return vec![first] };
    let mut second = start(WORK_AGENT, work_replicas, *of_work.qps, *of_work.burst);
    if work_replicas == 0 {
        second.note = Some("it has no replicas until the agent has registered");
    }
    second.flag("--spoke-cluster-name", cluster);
    second.set_gates(&work_gates);
    add_work_flags(&mut second, of_work);
    vec![first, second]
}

fn add_registration_flags(pod: &mut Pod, resource: &Klusterlet, operator: &Operator) {
    let block = &resource.spec.registration;
    let urls = resource.spec.external_servers.iter().map(|server| &server.url);
    pod.faults.extend(urls.clone().filter_map(|url| pasting::quoted(&url.path, url)));
    pod.flag("--spoke-external-server-urls", joined(urls.map(Located::text)));
    let mut annotations = Vec::new();
    for (key, value) in passed_annotations(resource) {
        let annotation = format!("{key}={value}");
        pod.faults.extend(pasting::quoted(&block.cluster_annotations.path.key(key), &annotation));
        annotations.push(annotation);
    }
    pod.flag("--cluster-annotations", annotations.join(","));
    if !operator.version.is_covered {
        // No release that the rules cover reads them, but a later one may.
        pod.set("clusterLabels", block.cluster_labels.written.clone());
    }
    pod.flag("--client-cert-expiration-seconds", *block.certificate_seconds);
    pod.flag("--max-custom-cluster-claims", *block.max_custom_claims);
    pod.list_flag("--reserved-cluster-claim-suffixes", &block.reserved_claim_suffixes);
    pod.flag("--addon-kubeclient-registration-auth", block.addon_auth.text());
    pod.flag("--addon-token-expiration-seconds", *block.addon_token_seconds);
    if block.driver.auth.is(Driver::AwsIrsa) {
        pod.flag("--hub-cluster-arn", block.driver.arns.hub.text());
        pod.flag("--managed-cluster-arn", block.driver.arns.managed.text());
    }
    if registration::has_multiple_hubs(resource) {
        pod.faults.extend(refusals::of_bootstrap_secrets(&block.local_secrets));
        pod.flag("--bootstrap-kubeconfigs", registration::bootstrap_secrets(resource).join(","));
        pod.flag("--hub-connection-timeout-seconds", *block.local_secrets.timeout_seconds);
    }
}

fn add_work_flags(pod: &mut Pod, block: &AgentWork) {
    let duration = |text: &str| parse_duration(text).map(format_duration);
    match duration(&block.status_sync_interval) {
        None if pod.replicas == 1 => pod.flag(SYNC_INTERVAL, "60s"),
        interval => pod.flag(SYNC_INTERVAL, interval),
    }
    pod.flag("--appliedmanifestwork-eviction-grace-period", duration(&block.eviction_grace_period));
    pod.flag("--hub-kube-api-qps", *block.hub_qps);
    pod.flag("--hub-kube-api-burst", *block.hub_burst);
}
