//! The controllers and webhooks of a ClusterManager.

use serde_json::Value;

use super::context::{CheckContext, derive};
use super::deployments::{self, Pass};
use super::operator::Operator;
use super::pod::{Pod, joined};
use super::secrets::{self, PULL_SECRET};
use super::{grpc, imports, nodes};
use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::ocm::gates::{Gates, HUB_ADDON, HUB_PLACEMENT, HUB_REGISTRATION, HUB_WORK};
use crate::ocm::kubeconfig::{EXTERNAL_HUB_SECRET, Lack};
use crate::ocm::release::Behaviour;
use crate::ocm::resource::{MODE, Resource};
use crate::ocm::types::{CONFIG_MAP, SECRET};
use crate::report::Report;
use crate::report::codes::ocm::{INCOMPLETE_CONFIGURATION, MISSING_IMAGE};

const DEFAULT_TLS_VERSION: &str = "VersionTLS12";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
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
const PARTS: [(Part, &str, &str); 8] = [
    (Part::RegistrationController, "registration-controller", "spec.registrationImagePullSpec"),
    (Part::RegistrationWebhook, "registration-webhook", "spec.registrationImagePullSpec"),
    (Part::WorkWebhook, "work-webhook", "spec.workImagePullSpec"),
    (Part::WorkController, "work-controller", "spec.workImagePullSpec"),
    (Part::Placement, "placement-controller", "spec.placementImagePullSpec"),
    (Part::AddonManager, "addon-manager-controller", "spec.addOnManagerImagePullSpec"),
    (Part::AddonWebhook, "addon-webhook", "spec.addOnManagerImagePullSpec"),
    (Part::GrpcServer, "grpc-server", "spec.registrationImagePullSpec"),
];

pub(super) fn check(context: &CheckContext, report: &mut Report) {
    let (new, view, operators) = (&context.new, context.view, &context.operators);
    derive(report, "mode", format!("{:?}", new.mode()), MODE);
    let origin = if new.mode().is_hosted() { "the ClusterManager's name, in the hosted mode" } else { "fixed" };
    derive(report, "hubNamespace", new.pod_namespace(), origin);
    let replicas = nodes::check(context, report);
    context.report_labels(report, "hubLabels");
    context.report_gates(report, &[&HUB_REGISTRATION, &HUB_WORK, &HUB_ADDON, &HUB_PLACEMENT]);
    grpc::check(context, report);
    imports::check(context, report);
    secrets::check_pull_secret(context, new.pod_namespace(), report);
    if work_driver(new).is_some_and(|driver| driver != "kube") {
        secrets::require_key(
            context,
            &SECRET.at(&operators.new.namespace, "work-driver-config"),
            "config.yaml",
            report,
        );
    }

    let pull_secret = |operator: &Operator| SECRET.at(&operator.namespace, PULL_SECRET);
    // It can restart something only when the manifests change it.
    let profile = CONFIG_MAP.at(&operators.new.namespace, "ocm-tls-profile");
    let new_profile = view.manifest(&profile).map(|it| &**it);
    let old_profile = new_profile.and_then(|_| view.stored(&profile).found()).map(|it| &**it);
    let mut pass = Pass::default();
    if reaches_hub(context, report) && !context.is_being_deleted(report) {
        let has_pull_secret = view.after(&pull_secret(&operators.new)).found().is_some();
        pass =
            Pass { pods: pods(new, &operators.new, replicas, has_pull_secret, new_profile), cleans_up: true, ..pass };
    }
    for (_, suffix, field) in PARTS {
        if pass.pods.iter().any(|pod| pod.suffix == suffix && !pod.has_image()) {
            context.say(
                report,
                &MISSING_IMAGE,
                field,
                format!("{}-{suffix} has no image: {field} is empty", new.name()),
            );
        }
    }
    let old_pods = |old: &Resource, stored: Option<u32>| {
        let replicas = stored.unwrap_or_else(|| nodes::replicas(old, &operators.old, view).0);
        pods(old, &operators.old, replicas, view.stored(&pull_secret(&operators.old)).found().is_some(), old_profile)
    };
    deployments::compare(context, &PARTS.map(|(_, suffix, _)| suffix), old_pods, &pass, report);
}

/// Whether a hosted hub has what the operator needs before it writes any Deployment.
fn reaches_hub(context: &CheckContext, report: &mut Report) -> bool {
    let new = &context.new;
    if !new.mode().is_hosted() {
        return true;
    }
    let address =
        |webhook| new.value.str_at(&format!("spec.deployOption.hosted.{webhook}WebhookConfiguration.address"));
    let has_addresses = ["registration", "work"].into_iter().all(|webhook| !address(webhook).is_empty());
    if !has_addresses {
        let message = "the hosted mode needs the addresses of the registration and work webhooks";
        context.say(report, &INCOMPLETE_CONFIGURATION, "spec.deployOption.hosted", message);
    }
    secrets::kubeconfig(context, &SECRET.at(new.name(), EXTERNAL_HUB_SECRET), report) != Err(Lack::Unusable)
        && has_addresses
}

/// The driver, when the gate that makes it count is on.
fn work_driver(resource: &Resource) -> Option<&str> {
    let driver = resource.value.at("spec.workConfiguration.workDriver").as_str().unwrap_or("kube");
    Gates::of(&HUB_WORK, resource).is_on("CloudEventsDrivers").then_some(driver)
}

fn pods(
    resource: &Resource,
    operator: &Operator,
    replicas: u32,
    has_pull_secret: bool,
    tls_profile: Option<&Object>,
) -> Vec<Pod> {
    let parts = PARTS.into_iter().filter(|(part, ..)| part.exists(resource));
    let pod = |(part, suffix, image): (Part, _, _)| {
        let mut pod = Pod::new(suffix, resource.value.str_at(image), replicas, resource, operator);
        pod.set("imagePullSecrets", has_pull_secret.then_some(PULL_SECRET));
        if resource.release.has(Behaviour::PassesTlsProfile) {
            let setting = |key| tls_profile.map_or("", |profile| profile.value()["data"].str_at(key).trim());
            pod.flag("--tls-min-version", Some(setting("minTLSVersion")).filter(|it| *it != DEFAULT_TLS_VERSION));
            pod.flag("--tls-cipher-suites", setting("cipherSuites"));
        }
        part.configure(&mut pod, resource, operator);
        pod
    };
    parts.map(pod).collect()
}

impl Part {
    fn exists(self, resource: &Resource) -> bool {
        let work = Gates::of(&HUB_WORK, resource);
        match self {
            Self::WorkController => {
                work.is_on("ManifestWorkReplicaSet") || work.is_on_if_known("CleanUpCompletedManifestWork")
            }
            Self::AddonManager => Gates::of(&HUB_ADDON, resource).is_on("AddonManagement"),
            Self::AddonWebhook => resource.release.has(Behaviour::HasAddonWebhook),
            Self::GrpcServer => grpc::is_enabled(resource),
            _ => true,
        }
    }

    fn configure(self, pod: &mut Pod, resource: &Resource, operator: &Operator) {
        let gates = |component| Gates::of(component, resource);
        match self {
            Self::RegistrationController => configure_registration(pod, resource, operator),
            Self::RegistrationWebhook => {
                pod.set_gates(&gates(&HUB_REGISTRATION).arguments());
                if pod.gates().is_empty() {
                    pod.set_gates(&["DefaultClusterSet=true"]);
                }
                bind(pod, resource, "registration");
            }
            Self::WorkWebhook => {
                pod.set_gates(&gates(&HUB_WORK).arguments());
                bind(pod, resource, "work");
            }
            Self::WorkController => {
                pod.set_gates(&gates(&HUB_WORK).arguments());
                pod.flag("--work-driver", work_driver(resource));
            }
            Self::Placement => pod.set("debugServer", gates(&HUB_PLACEMENT).is_on_if_known("PlacementDebugServer")),
            Self::AddonManager => {}
            Self::AddonWebhook => bind(pod, resource, "addon"),
            Self::GrpcServer => {
                let image = resource.value.str_at("spec.serverConfiguration.imagePullSpec");
                if !image.trim().is_empty() {
                    pod.set("image", image);
                }
            }
        }
    }
}

fn configure_registration(pod: &mut Pod, resource: &Resource, operator: &Operator) {
    let (gates, block) = (Gates::of(&HUB_REGISTRATION, resource), resource.value.at("spec.registrationConfiguration"));
    pod.set_gates(&gates.arguments());
    pod.flags_from(block, &[("--cluster-auto-approval-users", "autoApproveUsers")]);
    if gates.is_on("ClusterImporter") {
        pod.flag("--agent-image", operator.agent_image.as_str());
        pod.flag("--bootstrap-serviceaccount", format!("{}/agent-registration-bootstrap", operator.namespace));
        pod.flags_from(block, &[("--import-renderers", "importerConfiguration.renderers")]);
    }
    let drivers = block.items_at("registrationDrivers");
    pod.flag("--enabled-registration-drivers", joined(drivers.iter().map(|driver| driver.str_at("authType"))));
    for driver in drivers {
        let flags: &[_] = match driver.str_at("authType") {
            "csr" => &[("--auto-approved-csr-users", "csr.autoApprovedIdentities")],
            "grpc" => &[("--auto-approved-grpc-users", "grpc.autoApprovedIdentities")],
            _ => &[
                ("--hub-cluster-arn", "awsirsa.hubClusterArn"),
                ("--auto-approved-arn-patterns", "awsirsa.autoApprovedIdentities"),
                ("--aws-resource-tags", "awsirsa.tags"),
            ],
        };
        pod.flags_from(driver, flags);
    }
}

/// The ports of a webhook.
fn bind(pod: &mut Pod, resource: &Resource, webhook: &str) {
    let mode = if resource.mode().is_hosted() { "hosted" } else { "default" };
    let block = resource.value.at(&format!("spec.deployOption.{mode}.{webhook}WebhookConfiguration.bindConfiguration"));
    let ports = [
        ("--port", "port", 9443),
        ("--health-probe-port", "healthProbePort", 8000),
        ("--metrics-port", "metricsPort", 8080),
    ];
    for (flag, field, default) in ports {
        pod.flag(flag, block.get(field).cloned().unwrap_or(Value::from(default)));
    }
    pod.set("hostNetwork", block["hostNetwork"] == true);
}
