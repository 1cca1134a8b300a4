//! K3s, from k3s-io/cluster-api-k3s: `pkg/machinefilters/machine_filters.go`, `controlplane/controllers/scale.go`, and
//! the types and webhooks under `controlplane/api` and `bootstrap/api`.

use serde_json::Value;

use super::members::Go::{ListOf, Plain, Pointer, Struct};
use super::{
    Compared, FILE, Health, Literal, MACHINE_TEMPLATE, Members, Moved, PlaneRules, REMEDIATION, Record, Remediates,
    ScaleDownOrder, Side, Strategy, is_in_version, is_same_text,
};
use crate::base::json::Json;
use crate::load::owners::{Fields, Matching, OwnerRules, RollsOn, contract};

pub(in crate::load::owners) static CONTROL_PLANE: OwnerRules = OwnerRules {
    matching: Matching::ControlPlane(&RULES),
    fields: Fields {
        configuration: &["spec.kthreesConfigSpec"],
        rollout_after: &["spec.rolloutAfter", "spec.upgradeAfter"],
        remediation: &["spec.remediationStrategy"],
        ..contract::FIELDS
    },
    rolls_on: RollsOn::Only(&["spec.version", "spec.kthreesConfigSpec"]),
    secret_references: &["contentFrom.secret.name"],
    secret_fields: &[],
};

static RULES: PlaneRules = PlaneRules {
    spec: &[
        ("kthreesConfigSpec", Struct(CONFIG)),
        ("machineTemplate", Struct(MACHINE_TEMPLATE)),
        ("replicas version rolloutAfter upgradeAfter nodeDrainTimeout", Plain),
        ("infrastructureTemplate", Pointer),
        ("remediationStrategy", Struct(REMEDIATION)),
    ],
    compared: &[Compared {
        at: "spec.kthreesConfigSpec",
        with: Record::Config,
        members: CONFIG,
        ignored: "version",
        defaults: &[
            ("serverConfig.disableCloudController", Literal::Flag(true)),
            ("serverConfig.cloudProviderName", Literal::Text("external")),
        ],
        prepare: Some(convert),
    }],
    unreached: "spec.kthreesConfigSpec.version",
    moved: &[
        Moved { version: "v1beta1", from: "spec.infrastructureTemplate", to: "spec.machineTemplate.infrastructureRef" },
        Moved { version: "v1beta1", from: "spec.upgradeAfter", to: "spec.rolloutAfter" },
    ],
    version_of_machine: str::to_owned,
    accepts_version: is_same_text,
    turning_points: &[],
    needs_cloned_from: false,
    keeps_empties: true,
    asks_extension_since: None,
    strategy: Strategy::by_max_surge,
    waits_for: Health {
        of_machines: Some(&["AgentHealthy", "EtcdMemberHealthy"]),
        own_condition: None,
        of_newest: None,
    },
    remediates: Some(Remediates { since: None, guards_etcd: |_| true }),
    order: ScaleDownOrder::FullestDomain,
    counts_strangers: false,
};

const CONFIG: Members = &[
    ("files", ListOf(FILE)),
    ("preK3sCommands postK3sCommands version", Plain),
    ("agentConfig", Struct(AGENT)),
    ("serverConfig", Struct(SERVER)),
];
const AGENT: Members = &[
    ("nodeLabels nodeTaints privateRegistry kubeletArgs kubeProxyArgs nodeName", Plain),
    ("airGapped airGappedInstallScriptPath", Plain),
];
const SERVER: Members = &[
    ("kubeAPIServerArg kubeControllerManagerArgs kubeSchedulerArgs tlsSan bindAddress httpsListenPort", Plain),
    ("advertiseAddress advertisePort clusterCidr serviceCidr clusterDNS clusterDomain disableComponents", Plain),
    ("disableExternalCloudProvider systemDefaultRegistry etcdProxyImage", Plain),
    ("disableCloudController cloudProviderName", Pointer),
];

/// One flag of v1beta1 stands for two fields of v1beta2.
fn convert(config: &mut Value, side: &Side) {
    if is_in_version(side.owner, "v1beta1") && *config.at("serverConfig.disableExternalCloudProvider") == true {
        config.set_if_absent("serverConfig.disableCloudController", false.into());
        config.set_if_absent("serverConfig.cloudProviderName", "".into());
    }
}
