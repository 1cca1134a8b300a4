//! The controllers and webhooks of a ClusterManager.

use super::context::{HubContext, derive};
use super::deployments::{self, OperatorPass};
use super::operator::Operator;
use super::pod::{Pod, joined};
use super::secrets::{self, Kept};
use super::{drivers, grpc, hub_move, hub_settings, imports, nodes, upgrade};
use crate::ocm::kubeconfig::{EXTERNAL_HUB_SECRET, Lack};
use crate::ocm::release::Behaviour;
use crate::ocm::resource::ClusterManager;
use crate::ocm::spec::{self, Bind, ClusterManagerSpec, Driver, Located, OcmSpec, Word, WorkDriver};
use crate::ocm::types::SECRET;
use crate::report::Report;
use crate::report::codes::ocm::INCOMPLETE_CONFIGURATION;

type Image = fn(&ClusterManagerSpec) -> &Located<String>;

#[derive(Clone, Copy)]
enum HubPart {
    RegistrationController,
    RegistrationWebhook,
    WorkWebhook,
    WorkController,
    Placement,
    AddonManager,
    AddonWebhook,
    GrpcServer,
}

/// Each part, the end of its Deployment's name, and the field of its image.
const PARTS: [(HubPart, &str, Image); 8] = [
    (HubPart::RegistrationController, "registration-controller", |spec| &spec.registration_image),
    (HubPart::RegistrationWebhook, "registration-webhook", |spec| &spec.registration_image),
    (HubPart::WorkWebhook, "work-webhook", |spec| &spec.work_image),
    (HubPart::WorkController, "work-controller", |spec| &spec.work_image),
    (HubPart::Placement, "placement-controller", |spec| &spec.placement_image),
    (HubPart::AddonManager, "addon-manager-controller", |spec| &spec.addon_image),
    (HubPart::AddonWebhook, "addon-webhook", |spec| &spec.addon_image),
    (HubPart::GrpcServer, "grpc-server", |spec| match spec.server.image.trim() {
        "" => &spec.registration_image,
        _ => &spec.server.image,
    }),
];

pub(super) fn check(context: &HubContext, report: &mut Report) {
    let (new, view, operators) = (&context.new, context.view, &context.operators);
    derive(report, "mode", new.mode().word(), new.spec.mode().path.to_string());
    let origin = if new.spec.is_hosted() { "the ClusterManager's name, in the hosted mode" } else { "fixed" };
    derive(report, "hubNamespace", new.pod_namespace(), origin);
    let replicas = nodes::check(context, report);
    context.report_labels(report, "hubLabels");
    context
        .report_gates(report, &[new.registration_gates(), new.work_gates(), new.addon_gates(), new.placement_gates()]);
    grpc::check(context, report);
    drivers::check(context, report);
    hub_move::check(context, report);
    let has_work_controller = HubPart::WorkController.exists(new);
    hub_settings::check(context, has_work_controller, report);
    imports::check(context, imports::Scope::All, report);
    secrets::check_other_pull_secrets(context, report);
    secrets::check_pull_secret(context, new.pod_namespace(), report);
    let driver = &new.spec.work.driver;
    if has_work_controller && uses_work_driver(new) && driver.is_set() && !driver.is(WorkDriver::Kube) {
        let config = SECRET.at(&operators.new.namespace, "work-driver-config");
        secrets::require_key(context, &config, "config.yaml", &driver.path, report);
    }

    let pull_secret = |operator: &Operator| SECRET.at(&operator.namespace, &operator.pull_secret);
    let mut pass = OperatorPass::default();
    let operator_runs = upgrade::check(context, report);
    if reaches_hub(context, report) && !context.is_being_deleted(report) && operator_runs {
        let has_pull_secret = view.after(&pull_secret(&operators.new)).found().is_some();
        pass = OperatorPass { pods: pods(new, &operators.new, replicas, has_pull_secret), cleans_up: true, ..pass };
    }
    context.report_faults(report, &pass.pods);
    upgrade::check_images(context, &pass.pods, report);
    for (_, suffix, image) in PARTS {
        if pass.pods.iter().any(|pod| pod.suffix == suffix && !pod.has_image()) {
            context.lacks_image(report, suffix, image(&new.spec));
        }
    }
    let old_pods = |old: &ClusterManager, stored: Option<u32>| {
        let replicas = stored.unwrap_or_else(|| nodes::replicas(old, &operators.old, view).0);
        pods(old, &operators.old, replicas, view.stored(&pull_secret(&operators.old)).found().is_some())
    };
    deployments::compare(context, &PARTS.map(|(_, suffix, _)| suffix), old_pods, &pass, report);
}

/// Whether a hosted hub has what the operator needs before it writes any Deployment.
fn reaches_hub(context: &HubContext, report: &mut Report) -> bool {
    let new = &context.new;
    if !new.spec.is_hosted() {
        return true;
    }
    let hosted = &new.spec.deploy.hosted;
    let has_addresses = !hosted.registration.address.is_empty() && !hosted.work.address.is_empty();
    if !has_addresses {
        let message = "the hosted mode needs the addresses of the registration and work webhooks";
        context.say(report, &INCOMPLETE_CONFIGURATION, &hosted.path, message);
    }
    let external = SECRET.at(new.name(), EXTERNAL_HUB_SECRET);
    let loaded = secrets::kubeconfig(context, &external, &new.spec.mode().path, report);
    if let Ok(loaded) = &loaded {
        let kept = Kept { server_name: false, proxy: false, insecure: true };
        secrets::check_copy(
            &external,
            loaded,
            kept,
            "the kubeconfigs that the operator writes for the hub's pods",
            report,
        );
    }
    loaded != Err(Lack::Unusable) && has_addresses
}

fn uses_work_driver(resource: &ClusterManager) -> bool {
    resource.work_gates().is_on("CloudEventsDrivers")
}

fn pods(resource: &ClusterManager, operator: &Operator, replicas: u32, has_pull_secret: bool) -> Vec<Pod> {
    let parts = PARTS.into_iter().filter(|(part, ..)| part.exists(resource));
    let pod = |(part, suffix, image): (HubPart, _, Image)| {
        let mut pod = Pod::new(suffix, image(&resource.spec), replicas, resource, operator);
        pod.set("imagePullSecrets", has_pull_secret.then_some(operator.pull_secret.as_str()));
        part.configure(&mut pod, resource, operator);
        pod
    };
    parts.map(pod).collect()
}

impl HubPart {
    fn exists(self, resource: &ClusterManager) -> bool {
        let work = resource.work_gates();
        match self {
            Self::WorkController => {
                work.is_on("ManifestWorkReplicaSet") || work.is_on_if_known("CleanUpCompletedManifestWork")
            }
            Self::AddonManager => resource.addon_gates().is_on("AddonManagement"),
            Self::AddonWebhook => resource.release.has(Behaviour::HasAddonWebhook),
            Self::GrpcServer => grpc::is_enabled(resource),
            _ => true,
        }
    }

    fn configure(self, pod: &mut Pod, resource: &ClusterManager, operator: &Operator) {
        let spec = &resource.spec;
        let (default, hosted) = (&spec.deploy.default, &spec.deploy.hosted);
        let bind = |pod: &mut Pod, default: &Bind, hosted: &Bind| {
            set_ports(pod, if spec.is_hosted() { hosted } else { default })
        };
        match self {
            Self::RegistrationController => configure_registration(pod, resource, operator),
            Self::RegistrationWebhook => {
                pod.set_gates(&resource.registration_gates().arguments());
                if pod.gates().is_empty() {
                    pod.set_gates(&["DefaultClusterSet=true"]);
                }
                bind(pod, &default.registration, &hosted.registration.bind);
            }
            Self::WorkWebhook => {
                pod.set_gates(&resource.work_gates().arguments());
                bind(pod, &default.work, &hosted.work.bind);
            }
            Self::WorkController => {
                if resource.release.has(Behaviour::PassesGatesToWorkController) {
                    pod.set_gates(&resource.work_gates().arguments());
                }
                if uses_work_driver(resource) {
                    pod.flag("--work-driver", spec.work.driver.written.as_str().unwrap_or(WorkDriver::Kube.word()));
                }
            }
            Self::Placement => {
                pod.set("debugServer", resource.placement_gates().is_on_if_known("PlacementDebugServer"))
            }
            Self::AddonWebhook => bind(pod, &default.addon, &hosted.addon),
            Self::AddonManager | Self::GrpcServer => {}
        }
    }
}

fn configure_registration(pod: &mut Pod, resource: &ClusterManager, operator: &Operator) {
    let (gates, block) = (resource.registration_gates(), &resource.spec.registration);
    pod.set_gates(&gates.arguments());
    pod.list_flag("--cluster-auto-approval-users", &block.auto_approve_users);
    if gates.is_on("ClusterImporter") {
        pod.flag("--agent-image", operator.agent_image.as_str());
        pod.flag("--bootstrap-serviceaccount", format!("{}/agent-registration-bootstrap", operator.namespace));
        pod.list_flag("--import-renderers", &block.import_renderers);
    }
    if resource.release.has(Behaviour::NamesPullSecret) {
        pod.flag("--image-pull-secret-name", operator.pull_secret.as_str());
    }
    pod.flag("--enabled-registration-drivers", joined(block.drivers.iter().map(|driver| driver.auth.text())));
    for driver in block.drivers.iter() {
        match *driver.auth {
            Some(Driver::Csr) => pod.list_flag("--auto-approved-csr-users", &driver.csr_identities),
            Some(Driver::Grpc) => pod.list_flag("--auto-approved-grpc-users", &driver.grpc_identities),
            Some(Driver::AwsIrsa) | None => {
                pod.flag("--hub-cluster-arn", driver.aws_hub_arn.text());
                pod.list_flag("--auto-approved-arn-patterns", &driver.aws_identities);
                pod.list_flag("--aws-resource-tags", &driver.aws_tags);
            }
        }
    }
}

fn set_ports(webhook: &mut Pod, bind: &Bind) {
    webhook.flag("--port", bind.port.unwrap_or(spec::WEBHOOK_PORT));
    webhook.flag("--health-probe-port", bind.health_probe_port.unwrap_or(spec::HEALTH_PROBE_PORT));
    webhook.flag("--metrics-port", bind.metrics_port.unwrap_or(spec::METRICS_PORT));
    webhook.set("hostNetwork", *bind.host_network);
}
