//! Canonical Kubernetes, from canonical/cluster-api-k8s: `pkg/machinefilters/machine_filters.go`, `scale.go` and the
//! orchestrated in-place upgrades under `controlplane/controllers` and `bootstrap/controllers`, and the types of both.

use super::members::Go::{ListOf, Map, Plain, Pointer, PointerTo, Struct};
use super::{
    Compared, Defaults, FILE, FILE_SOURCE, Health, Literal, MACHINE_TEMPLATE, Members, PlaneRules, REMEDIATION,
    ROLLOUT, Record, Remediates, ScaleDownOrder, Strategy, is_same_text, with_prefix,
};
use crate::base::kinds::{BOOTSTRAP_GROUP, CK8S_CONTROL_PLANE, Kind, MACHINE_DEPLOYMENT};
use crate::load::owners::{Fields, MachineOwner, Matching, OwnerRules, RollsOn, contract};

/// Asks for a snap on the Machines of a control plane or a MachineDeployment, or on one Machine.
pub(crate) const UPGRADE_TO: &str = "v1beta2.k8sd.io/in-place-upgrade-to";
/// The snap of the last upgrade, which an owner goes on asking of its Machines.
pub(crate) const UPGRADED_TO: &str = "v1beta2.k8sd.io/in-place-upgrade-release";

pub(in crate::load::owners) static CONTROL_PLANE: OwnerRules = OwnerRules {
    matching: Matching::ControlPlane(&RULES),
    fields: Fields {
        // The first two are where a topology writes it, whatever the kind.
        infrastructure: &[
            "spec.machineTemplate.spec.infrastructureRef",
            "spec.machineTemplate.infrastructureRef",
            "spec.machineTemplate.infrastructureTemplate",
        ],
        configuration: &["spec.spec"],
        strategy: &["spec.rolloutStrategy"],
        rollout_after: &["spec.rolloutAfter"],
        remediation: &["spec.remediationStrategy"],
        ..contract::FIELDS
    },
    rolls_on: RollsOn::Only(&["spec.version", "spec.spec"]),
    secret_references: &["contentFrom.secret.name", "datastoreServersSecretRef.name"],
    secret_fields: &[],
};

static RULES: PlaneRules = PlaneRules {
    spec: &[
        ("spec", Struct(CONFIG)),
        ("machineTemplate", Struct(MACHINE_TEMPLATE)),
        ("replicas version rolloutAfter", Plain),
        ("rolloutStrategy", Struct(ROLLOUT)),
        ("remediationStrategy", Struct(REMEDIATION)),
    ],
    compared: &[Compared {
        at: "spec.spec",
        with: Record::Config,
        members: CONFIG,
        ignored: "version",
        defaults: DEFAULTS,
        prepare: None,
    }],
    unreached: "spec.spec.version spec.machineTemplate.metadata.labels spec.machineTemplate.nodeDrainTimeout \
        spec.machineTemplate.nodeVolumeDetachTimeout spec.machineTemplate.nodeDeletionTimeout",
    moved: &[],
    version_of_machine: with_prefix,
    accepts_version: is_same_text,
    turning_points: &[],
    needs_cloned_from: false,
    keeps_empties: false,
    asks_extension_since: None,
    strategy: Strategy::by_max_surge,
    waits_for: Health { of_machines: Some(&["AgentHealthy"]), own_condition: None, of_newest: None },
    remediates: Some(Remediates { since: None, guards_etcd: |_| false }),
    order: ScaleDownOrder::FullestDomain,
    counts_strangers: false,
};

pub(super) const DEFAULTS: Defaults = &[("snapstoreProxyScheme", Literal::Text("http"))];

const CONFIG: Members = &[
    ("version bootCommands preRunCommands postRunCommands airGapped nodeName channel revision localPath", Plain),
    ("snapstoreProxyScheme snapstoreProxyDomain snapstoreProxyId httpsProxy httpProxy noProxy", Plain),
    ("additionalUserData extraKubeProxyArgs extraKubeletArgs extraContainerdArgs ExtraK8sAPIServerProxyArgs", Map),
    ("files", ListOf(FILE)),
    ("bootstrapConfig", PointerTo(&[("content", Plain), ("contentFrom", PointerTo(FILE_SOURCE))])),
    ("controlPlane", Struct(SERVER)),
    ("initConfig", Struct(INIT)),
];
const SERVER: Members = &[
    ("extraSANs cloudProvider nodeTaints datastoreType etcdPort etcdPeerPort microclusterAddress", Plain),
    ("k8sDqlitePort", Plain),
    ("ExtraK8sDqliteArgs", Map),
    ("datastoreServersSecretRef", Struct(&[("name key", Plain)])),
    ("microclusterPort", Pointer),
    ("extraKubeAPIServerArgs extraKubeControllerManagerArgs extraKubeSchedulerArgs", Map),
];
const INIT: Members = &[
    ("annotations", Map),
    ("enableDefaultDNS enableDefaultLoadBalancer enableDefaultGateway enableDefaultIngress", Pointer),
    ("enableDefaultLocalStorage enableDefaultMetricsServer enableDefaultNetwork", Pointer),
];

/// Whether the provider upgrades this owner's Machines in place when an annotation asks for it.
pub(crate) fn heeds_upgrade_annotation(owner: &MachineOwner) -> bool {
    let template = Kind::new(BOOTSTRAP_GROUP, "CK8sConfigTemplate");
    owner.kind() == CK8S_CONTROL_PLANE
        || (owner.kind() == MACHINE_DEPLOYMENT
            && owner.bootstrap.value.as_ref().is_some_and(|it| it.kind() == template))
}
