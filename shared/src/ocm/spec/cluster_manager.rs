//! The spec of a ClusterManager.

use super::*;

pub(in crate::ocm) const WEBHOOK_PORT: i64 = 9443;
pub(in crate::ocm) const HEALTH_PROBE_PORT: i64 = 8000;
pub(in crate::ocm) const METRICS_PORT: i64 = 8080;

words! {
    enum WorkDriver { Kube = "kube", Mqtt = "mqtt", Grpc = "grpc" }
    enum Renderer { Auto = "render-auto", FromConfigSecret = "render-from-config-secret" }
    enum Protocol { Grpc = "grpc", Https = "https" }
    enum EndpointType { Hostname = "hostname", LoadBalancer = "loadBalancer", Route = "route" }
}

shapes! {
    struct ClusterManagerSpec {
        registration_image: String = "registrationImagePullSpec".or(image("registration")),
        work_image: String = "workImagePullSpec".or(image("work")),
        placement_image: String = "placementImagePullSpec".or(image("placement")),
        addon_image: String = "addOnManagerImagePullSpec".or(image("addon-manager")),
        placement: Placement = "nodePlacement",
        resources: Resources = "resourceRequirement",
        deploy: HubDeployOption = "deployOption".or(json!({})),
        registration: HubRegistration = "registrationConfiguration",
        work: HubWork = "workConfiguration".or(json!({})),
        addon_gates: List<Gate> = "addOnManagerConfiguration.featureGates",
        placement_gates: List<Gate> = "placementConfiguration.featureGates".since(V1_3),
        server: Server = "serverConfiguration".since(V1_1),
    }

    struct HubWork {
        gates: List<Gate> = "featureGates",
        driver: Option<WorkDriver> = "workDriver".one_of(WorkDriver::ALL),
    }

    struct HubRegistration {
        gates: List<Gate> = "featureGates",
        auto_approve_users: List<String> = "autoApproveUsers",
        drivers: List<HubDriver> = "registrationDrivers"
            .with("x-kubernetes-list-type", "map")
            .with("x-kubernetes-list-map-keys", ["authType"]),
        import_renderers: List<Option<Renderer>> = "importerConfiguration.renderers".since(V1_2),
    }

    struct HubDriver {
        auth: Option<Driver> = "authType".one_of(Driver::ALL).lacking_before(V1_1, &[Driver::Grpc]),
        csr_identities: List<String> = "csr.autoApprovedIdentities",
        grpc_identities: List<String> = "grpc.autoApprovedIdentities".since(V1_1),
        aws_identities: List<String> = "awsirsa.autoApprovedIdentities",
        aws_hub_arn: String = "awsirsa.hubClusterArn".matching(CLUSTER_ARN),
        aws_tags: List<String> = "awsirsa.tags",
    }

    struct HubDeployOption {
        mode: Option<Mode> = "mode".one_of(&[Mode::Default, Mode::Hosted]),
        default: DefaultWebhooks = "default".since(V1_1),
        hosted: HostedWebhooks = "hosted",
    }

    struct DefaultWebhooks {
        registration: Bind = "registrationWebhookConfiguration.bindConfiguration",
        work: Bind = "workWebhookConfiguration.bindConfiguration",
        addon: Bind = "addonWebhookConfiguration.bindConfiguration".since(V1_3),
    }

    struct HostedWebhooks {
        registration: HostedWebhook = "registrationWebhookConfiguration",
        work: HostedWebhook = "workWebhookConfiguration",
        /// No release has it. Should a later one, an edit of it must not read as no change.
        addon: Bind = "addonWebhookConfiguration.bindConfiguration".since(OcmRelease::Main),
    }

    struct HostedWebhook {
        address: String = "address".matching(HOST).required(),
        _port: Option<i64> = "port".port(443),
        bind: Bind = "bindConfiguration".since(V1_1),
    }

    struct Bind {
        port: Option<i64> = "port".port(WEBHOOK_PORT),
        health_probe_port: Option<i64> = "healthProbePort".port(HEALTH_PROBE_PORT),
        metrics_port: Option<i64> = "metricsPort".port(METRICS_PORT),
        host_network: bool = "hostNetwork",
    }

    struct Server {
        image: String = "imagePullSpec",
        gates: List<Gate> = "featureGates",
        exposures: List<Exposure> = "endpointsExposure",
    }

    struct Exposure {
        /// The CRD allows only grpc and https. Any other is evaluated, with a warning.
        protocol: Option<Protocol> = "protocol".or(Protocol::Grpc.word()),
        _usage: String = "usage",
        grpc: Endpoint = "grpc",
        https: Endpoint = "https",
    }

    struct Endpoint {
        kind: Option<EndpointType> = "type"
            .one_of(EndpointType::ALL)
            .lacking_before(V1_2, &[EndpointType::LoadBalancer, EndpointType::Route]),
        hostname: Host = "hostname".with("required", ["host"]),
        load_balancer: Host = "loadBalancer".since(V1_2),
        route: Host = "route".since(V1_2),
    }

    struct Host {
        host: String = "host",
        _ca_bundle: String = "caBundle".with("format", "byte"),
    }
}

fn image(name: &str) -> String {
    format!("quay.io/open-cluster-management/{name}")
}

impl HubRegistration {
    /// A hub that lists no driver runs csr.
    pub fn runs(&self, wanted: Driver) -> bool {
        self.drivers.iter().any(|driver| driver.auth.is(wanted)) || (self.drivers.is_empty() && wanted == Driver::Csr)
    }
}

impl OcmSpec for ClusterManagerSpec {
    const ROLE: OcmRole = OcmRole::Hub;

    fn mode(&self) -> &Located<Option<Mode>> {
        &self.deploy.mode
    }

    fn placement(&self) -> &Located<Placement> {
        &self.placement
    }

    fn resources(&self) -> &Resources {
        &self.resources
    }

    fn home_namespace(&self) -> &str {
        "open-cluster-management-hub"
    }
}
