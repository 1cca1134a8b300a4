//! RKE2, from rancher/cluster-api-provider-rke2: `pkg/rke2/machine_filters.go`, `controlplane/internal/controllers/scale.go`,
//! and the types and webhooks under `controlplane/api` and `bootstrap/api`.

use serde_json::Value;

use super::members::Go::{Inline, ListOf, Map, MapOf, Plain, Pointer, PointerTo, Struct};
use super::{
    Compared, Defaults, Health, Literal, MACHINE_TEMPLATE, Members, Moved, OBJECT_REFERENCE, PlaneRules, REMEDIATION,
    ROLLOUT, Record, Remediates, ScaleDownOrder, Side, Strategy, with_prefix,
};
use crate::base::json::Json;
use crate::load::diff;
use crate::load::installation::{ProviderRelease, v};
use crate::load::manifest::parse_yaml;
use crate::load::owners::{Fields, MachineOwner, Matching, OwnerRules, RollsOn, contract};

const CORRECTS_USER_DATA: ProviderRelease = v(0, 20, 0);
const COMPARES_WHOLE_VERSION: ProviderRelease = v(0, 25, 0);

pub(in crate::load::owners) static CONTROL_PLANE: OwnerRules = OwnerRules {
    matching: Matching::ControlPlane(&RULES),
    fields: Fields {
        version: &["spec.version", "spec.agentConfig.version"],
        configuration: &["spec"],
        strategy: &["spec.rolloutStrategy"],
        rollout_after: &[],
        remediation: &["spec.remediationStrategy"],
        ..contract::FIELDS
    },
    rolls_on: RollsOn::Only(&[
        "spec.version",
        "spec.serverConfig",
        "spec.files",
        "spec.preRKE2Commands",
        "spec.postRKE2Commands",
        "spec.agentConfig",
        "spec.privateRegistriesConfig",
        "spec.gzipUserData",
    ]),
    secret_references: &[
        "contentFrom.secret.name",
        "auditPolicySecret.name",
        "externalDatastoreSecret.name",
        "encryptionKeySecret.name",
        "endpointCAsecret.name",
        "s3CredentialSecret.name",
        "authSecret.name",
        "tlsConfigSecret.name",
    ],
    secret_fields: &[],
};

static RULES: PlaneRules = PlaneRules {
    spec: &[
        ("", Inline(CONFIG)),
        ("serverConfig", Struct(SERVER)),
        ("machineTemplate", Struct(MACHINE_TEMPLATE)),
        ("replicas version registrationMethod registrationAddress nodeDrainTimeout", Plain),
        ("infrastructureRef manifestsConfigMapReference", Struct(OBJECT_REFERENCE)),
        ("rolloutStrategy", Struct(ROLLOUT)),
        ("remediationStrategy", Struct(REMEDIATION)),
    ],
    compared: &[
        Compared {
            at: "spec",
            with: Record::Config,
            members: CONFIG,
            // Where v1alpha1 has the Kubernetes version.
            ignored: "agentConfig.version",
            defaults: DEFAULTS,
            prepare: Some(prepare),
        },
        Compared {
            at: "spec.serverConfig",
            with: Record::Annotation("controlplane.cluster.x-k8s.io/rke2-server-configuration"),
            members: SERVER,
            ignored: "",
            defaults: &[],
            prepare: None,
        },
    ],
    unreached: "spec.manifestsConfigMapReference spec.registrationAddress spec.infrastructureRef.name \
        spec.infrastructureRef.kind",
    moved: &[Moved {
        version: "v1beta1",
        from: "spec.machineTemplate.infrastructureRef",
        to: "spec.machineTemplate.spec.infrastructureRef",
    }],
    version_of_machine: with_prefix,
    accepts_version,
    turning_points: &[CORRECTS_USER_DATA, COMPARES_WHOLE_VERSION],
    needs_cloned_from: false,
    keeps_empties: false,
    asks_extension_since: Some(v(0, 25, 0)),
    strategy,
    waits_for: Health {
        of_machines: Some(&["AgentHealthy", "EtcdMemberHealthy"]),
        own_condition: None,
        of_newest: None,
    },
    remediates: Some(Remediates {
        since: Some(v(0, 15, 0)),
        guards_etcd: |owner| !owner.resource.value.has("spec.serverConfig.externalDatastoreSecret"),
    }),
    order: ScaleDownOrder::UnreadyInFullestDomain,
    counts_strangers: false,
};

pub(super) const DEFAULTS: Defaults = &[("agentConfig.format", Literal::Text("cloud-config"))];

const CONFIG: Members = &[
    ("files", ListOf(FILE)),
    ("preRKE2Commands postRKE2Commands", Plain),
    ("agentConfig", Struct(AGENT)),
    ("privateRegistriesConfig", Struct(&[("mirrors", MapOf(MIRROR)), ("configs", MapOf(REGISTRY))])),
    ("gzipUserData", Pointer),
];
const FILE: Members = &[
    ("path owner permissions encoding content", Plain),
    ("contentFrom", PointerTo(&[("secret configMap", Struct(&[("name namespace key", Plain)]))])),
];
const AGENT: Members = &[
    ("dataDir nodeLabels nodeTaints nodeName containerRuntimeEndpoint snapshotter cisProfile kubeletPath", Plain),
    ("podSecurityAdmissionConfigFile protectKernelDefaults systemDefaultRegistry enableContainerdSElinux", Plain),
    ("runtimeImage loadBalancerPort airGapped airGappedChecksum format version", Plain),
    ("nodeAnnotations", Map),
    ("ntp", PointerTo(&[("servers", Plain), ("enabled", Pointer)])),
    ("imageCredentialProviderConfigMap resolvConf", PointerTo(OBJECT_REFERENCE)),
    ("kubelet kubeProxy", PointerTo(COMPONENT)),
    ("additionalUserData", Struct(&[("config strict", Plain), ("data", Map)])),
];
const COMPONENT: Members = &[("extraArgs overrideImage", Plain), ("extraEnv extraMounts", Map)];
const MIRROR: Members = &[("endpoint", Plain), ("rewrite", Map)];
const REGISTRY: Members = &[
    ("authSecret", Struct(OBJECT_REFERENCE)),
    ("tls", Struct(&[("tlsConfigSecret", Struct(OBJECT_REFERENCE)), ("insecureSkipVerify", Plain)])),
];

const SERVER: Members = &[
    ("bindAddress advertiseAddress tlsSan serviceNodePortRange clusterDNS clusterDomain cni cniMultusEnable", Plain),
    ("pauseImage cloudProviderName supervisorMetrics embeddedRegistry", Plain),
    ("auditPolicySecret cloudProviderConfigMap externalDatastoreSecret", PointerTo(OBJECT_REFERENCE)),
    ("disableComponents", Struct(&[("kubernetesComponents pluginComponents", Plain)])),
    ("kubeAPIServer kubeControllerManager kubeScheduler cloudControllerManager", PointerTo(COMPONENT)),
    ("secretsEncryption", PointerTo(&[("provider", Plain), ("encryptionKeySecret", PointerTo(OBJECT_REFERENCE))])),
    ("etcd", Struct(ETCD)),
];
const ETCD: Members =
    &[("exposeMetrics", Plain), ("backupConfig", Struct(BACKUP)), ("customConfig", PointerTo(COMPONENT))];
const BACKUP: Members = &[
    ("snapshotName scheduleCron retention directory", Plain),
    ("disableAutomaticSnapshots", Pointer),
    ("s3", PointerTo(S3)),
];
const S3: Members = &[
    ("endpoint enforceSslVerify bucket region folder", Plain),
    ("endpointCAsecret s3CredentialSecret", PointerTo(OBJECT_REFERENCE)),
];

/// Rancher Turtles marks the configurations that it has added its agent to.
const TURTLES_MARK: &str = "cluster-api.cattle.io/turtles-system-agent";
const TURTLES_FILES: [&str; 3] =
    ["/etc/rancher/agent/connect-info-config.json", "/etc/rancher/agent/config.yaml", "/opt/system-agent-install.sh"];
const TURTLES_COMMAND: &str = "sh /opt/system-agent-install.sh";

fn prepare(config: &mut Value, side: &Side) {
    if side.recorded.is_some_and(|annotations| annotations.get(TURTLES_MARK).is_some()) {
        if let Some(Value::Array(files)) = config.get_mut("files") {
            files.retain(|file| !TURTLES_FILES.contains(&file.str_at("path")));
        }
        if let Some(Value::Array(commands)) = config.get_mut("postRKE2Commands") {
            commands.retain(|command| command != TURTLES_COMMAND);
        }
    }
    if side.release >= CORRECTS_USER_DATA
        && let Some(Value::Object(data)) = config.at_mut("agentConfig.additionalUserData.data")
    {
        // The webhook drops the modules that the provider writes itself, and encodes maps and lists anew.
        data.retain(|module, _| !["write_files", "ntp", "runcmd"].contains(&module.as_str()));
        let parse = |text: &Value| parse_yaml(text.as_str()?).ok().filter(|it| it.is_object() || it.is_array());
        for (module, text) in data {
            let wanted = &side.owner.at("spec.agentConfig.additionalUserData.data")[module];
            if text != wanted && parse(text).zip(parse(wanted)).is_some_and(|(a, b)| diff::equal(&a, &b)) {
                *text = wanted.clone();
            }
        }
    }
}

/// The pattern by which earlier releases take the suffix off knows only patches of one digit.
fn accepts_version(had: &str, wanted: &str, release: ProviderRelease) -> bool {
    let is_bare = |(bare, _): (&str, &str)| bare == had && bare.rsplit('.').next().is_some_and(|it| it.len() == 1);
    had == wanted || (release < COMPARES_WHOLE_VERSION && wanted.split_once("+rke2r").is_some_and(is_bare))
}

fn strategy(owner: &MachineOwner) -> Strategy {
    let written = owner.resource.value.at("spec.rolloutStrategy");
    let stalls = written.is_object() && written["type"] != "RollingUpdate";
    let stall = stalls.then_some("spec.rolloutStrategy.type is not RollingUpdate, and has no default");
    Strategy { stall, ..Strategy::by_max_surge(owner) }
}
