//! Talos, from siderolabs/cluster-api-control-plane-provider-talos: `controllers/controlplane.go`, `controllers/scale.go`
//! and `api/v1alpha3`, with the TalosConfig of siderolabs/cluster-api-bootstrap-provider-talos.

use super::members::Go::{ListOf, Plain, Pointer, Raw, Struct};
use super::{
    Compared, Health, Members, PlaneRules, ROLLOUT, Record, ScaleDownOrder, Strategy, is_same_text, with_prefix,
};
use crate::load::owners::{Fields, MachineOwner, Matching, OwnerRules, RollsOn, contract};

pub(in crate::load::owners) static CONTROL_PLANE: OwnerRules = OwnerRules {
    matching: Matching::ControlPlane(&RULES),
    fields: Fields {
        configuration: &["spec.controlPlaneConfig"],
        strategy: &["spec.rolloutStrategy"],
        rollout_after: &[],
        ..contract::FIELDS
    },
    rolls_on: RollsOn::Only(&["spec.version", "spec.controlPlaneConfig.controlplane"]),
    secret_references: &[],
    secret_fields: &["talosConfig"],
};

static RULES: PlaneRules = PlaneRules {
    spec: &[
        ("controlPlaneConfig", Struct(&[("init controlplane", Struct(CONFIG))])),
        ("replicas version", Plain),
        ("infrastructureTemplate", Pointer),
        ("rolloutStrategy", Struct(ROLLOUT)),
    ],
    compared: &[Compared {
        at: "spec.controlPlaneConfig.controlplane",
        with: Record::Config,
        members: CONFIG,
        ignored: "",
        defaults: &[],
        prepare: None,
    }],
    unreached: "spec.controlPlaneConfig.init",
    moved: &[],
    version_of_machine: with_prefix,
    accepts_version: is_same_text,
    turning_points: &[],
    needs_cloned_from: false,
    keeps_empties: true,
    asks_extension_since: None,
    strategy,
    waits_for: Health { of_machines: Some(&[]), own_condition: Some("EtcdClusterHealthyCondition"), of_newest: None },
    remediates: None,
    order: ScaleDownOrder::AnnotatedThenOldest,
    counts_strangers: true,
};

const CONFIG: Members = &[
    ("talosVersion generateType data strategicPatches", Plain),
    ("configPatches", ListOf(&[("op path", Plain), ("value", Raw)])),
    ("hostname", Struct(&[("source", Plain)])),
];

fn strategy(owner: &MachineOwner) -> Strategy {
    let strategy = Strategy::by_max_surge(owner);
    let stalls = strategy.surge == 0 && owner.replicas.value <= 1 && !owner.rolls_on_delete;
    Strategy { stall: stalls.then_some("maxSurge is 0, and its only Machine is never deleted"), ..strategy }
}
