//! The spec of a Klusterlet.

use super::*;

pub(crate) const AGENT_NAMESPACE: &str = "open-cluster-management-agent";
const IPV4: &str = r"^((25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)\.){3}(25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)$";
const DURATION: &str = "^([0-9]+[smh])+$";

words! {
    enum BootstrapSource { None = "None", LocalSecrets = "LocalSecrets" }
    enum AddonAuth { Csr = "csr", Token = "token" }
}

shapes! {
    struct KlusterletSpec {
        cluster_name: String = "clusterName".matching("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$").with("maxLength", 63),
        namespace: String = "namespace".matching("^open-cluster-management-[-a-z0-9]*[a-z0-9]$").with("maxLength", 57),
        mode: Option<Mode> = "deployOption.mode",
        external_servers: List<ExternalServer> = "externalServerURLs",
        hub_alias: HostAlias = "hubApiServerHostAlias",
        singleton_image: String = "imagePullSpec",
        registration_image: String = "registrationImagePullSpec",
        work_image: String = "workImagePullSpec",
        priority_class: String = "priorityClassName",
        placement: Placement = "nodePlacement",
        resources: Resources = "resourceRequirement",
        registration: AgentRegistration = "registrationConfiguration",
        work: AgentWork = "workConfiguration",
    }

    struct ExternalServer {
        url: String = "url".required_since(V1_0),
        ca_bundle: String = "caBundle".with("format", "byte"),
    }

    struct HostAlias {
        _ip: String = "ip".matching(IPV4).required(),
        hostname: String = "hostname".matching(HOST).required(),
    }

    struct AgentWork {
        gates: List<Gate> = "featureGates",
        qps: Option<u64> = "kubeAPIQPS".or(50),
        burst: Option<u64> = "kubeAPIBurst".or(100),
        hub_qps: Option<u64> = "hubKubeAPIQPS".or(50).since(V1_0),
        hub_burst: Option<u64> = "hubKubeAPIBurst".or(100).since(V1_0),
        eviction_grace_period: String = "appliedManifestWorkEvictionGracePeriod".matching(DURATION),
        status_sync_interval: String = "statusSyncInterval".matching(DURATION).since(V1_0),
    }

    struct AgentRegistration {
        gates: List<Gate> = "featureGates",
        qps: Option<u64> = "kubeAPIQPS".or(50),
        burst: Option<u64> = "kubeAPIBurst".or(100),
        certificate_seconds: Option<u64> = "clientCertExpirationSeconds",
        cluster_annotations: Map = "clusterAnnotations",
        cluster_labels: Map = "clusterLabels".since(V1_1),
        bootstrap_source: Option<BootstrapSource> = "bootstrapKubeConfigs.type".one_of(BootstrapSource::ALL),
        local_secrets: LocalSecrets = "bootstrapKubeConfigs.localSecretsConfig",
        max_custom_claims: Option<u64> = "clusterClaimConfiguration.maxCustomClusterClaims".or(20).since(V1_0),
        reserved_claim_suffixes: List<String> = "clusterClaimConfiguration.reservedClusterClaimSuffixes"
            .with("maxItems", 10)
            .with("items.minLength", 1)
            .with("items.maxLength", 64)
            .since(V1_0),
        driver: AgentDriver = "registrationDriver",
        addon_auth: Option<AddonAuth> = "addOnKubeClientRegistrationDriver.authType"
            .with("enum", ["csr", "token"])
            .since(V1_2),
        addon_token_seconds: Option<u64> = "addOnKubeClientRegistrationDriver.token.expirationSeconds".since(V1_2),
    }

    struct LocalSecrets {
        timeout_seconds: Option<u64> = "hubConnectionTimeoutSeconds".or(600).with("minimum", 180),
        secrets: List<LocalSecret> = "kubeConfigSecrets".required_since(V1_0),
    }

    struct LocalSecret {
        name: String = "name".required_since(V1_0),
    }

    struct AgentDriver {
        auth: Option<Driver> = "authType".one_of(Driver::ALL).lacking_before(V1_1, &[Driver::Grpc]),
        arns: Arns = "awsIrsa",
    }

    struct Arns {
        hub: String = "hubClusterArn".matching(CLUSTER_ARN).required_since(V1_0),
        managed: String = "managedClusterArn".matching(CLUSTER_ARN).required_since(V1_0),
    }
}

impl KlusterletSpec {
    pub fn is_singleton(&self) -> bool {
        matches!(*self.mode, Some(Mode::Singleton | Mode::SingletonHosted))
    }
}

impl OcmSpec for KlusterletSpec {
    const ROLE: OcmRole = OcmRole::Agent;

    fn mode(&self) -> &Located<Option<Mode>> {
        &self.mode
    }

    fn placement(&self) -> &Located<Placement> {
        &self.placement
    }

    fn resources(&self) -> &Resources {
        &self.resources
    }

    /// The managed cluster gets this namespace in every mode.
    fn home_namespace(&self) -> &str {
        if self.namespace.is_empty() { AGENT_NAMESPACE } else { &self.namespace }
    }

    fn priority_class(&self) -> &str {
        &self.priority_class
    }
}
