//! k0s on Machines, from k0sproject/k0smotron: `helper.go`, `scale.go`, `inplace.go`, `remediation.go` and
//! `status.go` in `internal/controller/controlplane`, and the types and conversions under `api/controlplane` and `api/bootstrap`.

use serde_json::{Value, json};

use super::members::Go::{ListOf, Map, Plain, Pointer, PointerTo, Struct};
use super::{
    Compared, Defaults, Health, Literal, MACHINE_TEMPLATE, Members, Moved, PlaneRules, Record, Remediates,
    ScaleDownOrder, Side, Strategy, is_in_version, with_prefix,
};
use crate::base::json::Json;
use crate::load::installation::{ProviderRelease, ProviderReleases, v};
use crate::load::owners::{Fields, MachineOwner, Matching, OwnerRules, RollsOn, contract};

const ANNOTATION: &str = "k0s.controlplane.cluster.x-k8s.io/k0s-config";
const DEFAULTS_BOTH_SIDES: ProviderRelease = v(2, 0, 1);
const WAITS_FOR_AVAILABLE: ProviderRelease = v(2, 0, 3);
const AT: &str = "spec.k0sConfigSpec";

pub(in crate::load::owners) static CONTROL_PLANE: OwnerRules = OwnerRules {
    matching: Matching::ControlPlane(&RULES),
    fields: Fields { configuration: &[AT], rollout_after: &[], ..contract::FIELDS },
    rolls_on: RollsOn::Only(&["spec.version", AT]),
    secret_references: &["contentFrom.secretRef.name", "customUserDataRef.secretRef.name"],
    secret_fields: &[],
};

static RULES: PlaneRules = PlaneRules {
    spec: &[
        ("k0sConfigSpec", Struct(CONFIG)),
        ("machineTemplate", Struct(MACHINE_TEMPLATE)),
        ("replicas version updateStrategy", Plain),
        ("kubeconfigSecretMetadata", Pointer),
    ],
    compared: &[
        Compared {
            at: AT,
            with: Record::Annotation(ANNOTATION),
            members: CONFIG,
            ignored: "k0s",
            defaults: DEFAULTS,
            prepare: Some(prepare),
        },
        Compared {
            at: AT,
            with: Record::ConfigUnless { annotation: ANNOTATION, since: v(1, 10, 0) },
            members: CONFIG,
            ignored: "tunneling version",
            defaults: DEFAULTS,
            prepare: Some(prepare_unannotated),
        },
    ],
    // The rest of `k0s` is patched onto the workload cluster.
    unreached: "spec.k0sConfigSpec.k0s.spec.api spec.k0sConfigSpec.k0s.spec.storage \
        spec.k0sConfigSpec.k0s.spec.network.controlPlaneLoadBalancing spec.k0sConfigSpec.tunneling \
        spec.machineTemplate.metadata",
    moved: MOVED,
    version_of_machine,
    accepts_version,
    turning_points: &[DEFAULTS_BOTH_SIDES],
    needs_cloned_from: true,
    keeps_empties: true,
    asks_extension_since: None,
    strategy,
    waits_for: Health { of_machines: None, own_condition: None, of_newest: Some(sign_of_joining) },
    remediates: Some(Remediates { since: None, guards_etcd: |_| false }),
    order: ScaleDownOrder::Oldest,
    counts_strangers: true,
};

const MOVED: &[Moved] = &[
    moved("spec.k0sConfigSpec.preStartCommands", "spec.k0sConfigSpec.preK0sCommands"),
    moved("spec.k0sConfigSpec.postStartCommands", "spec.k0sConfigSpec.postK0sCommands"),
    moved("spec.k0sConfigSpec.ignition", "spec.k0sConfigSpec.provisioner.ignition"),
    moved("spec.k0sConfigSpec.customUserDataRef", "spec.k0sConfigSpec.provisioner.customUserDataRef"),
];

const DEFAULTS: Defaults = &[("k0sInstallDir", Literal::Text("/usr/local/bin"))];
pub(super) const WORKER_DEFAULTS: Defaults =
    &[("k0sInstallDir", Literal::Text("/usr/local/bin")), ("useSystemHostname", Literal::Flag(false))];

const CONFIG: Members = &[
    ("k0sInstallDir useSystemHostname args preInstalledK0s downloadURL workingDir", Plain),
    ("preStartCommands postStartCommands preK0sCommands postK0sCommands", Plain),
    ("k0s", Pointer),
    ("files", ListOf(&[("path content permissions", Plain), ("contentFrom", PointerTo(SOURCE))])),
    ("tunneling", Struct(&[("enabled serverAddress serverNodePort tunnelingNodePort mode", Plain)])),
    ("secretMetadata", PointerTo(&[("labels annotations", Map)])),
    ("ignition", PointerTo(IGNITION)),
    ("customUserDataRef", PointerTo(SOURCE)),
    ("provisioner", Struct(PROVISIONER)),
];
const PROVISIONER: Members =
    &[("type platform", Plain), ("ignition", PointerTo(IGNITION)), ("customUserDataRef", PointerTo(SOURCE))];
const IGNITION: Members = &[("variant version additionalConfig", Plain)];
const SOURCE: Members = &[("secretRef configMapRef", PointerTo(&[("name key", Plain)]))];

const fn moved(from: &'static str, to: &'static str) -> Moved {
    Moved { version: "v1beta1", from, to }
}

fn prepare(config: &mut Value, side: &Side) {
    convert(config, side.owner);
    let is_defaulted = side.release >= DEFAULTS_BOTH_SIDES;
    if is_defaulted {
        config.set_if_absent("downloadURL", "https://get.k0s.sh".into());
    }
    // Before, only the schema filled these in, below a `tunneling` that was written.
    if is_defaulted || (side.recorded.is_none() && config.has("tunneling")) {
        config.set_if_absent("tunneling.serverNodePort", 31700.into());
        config.set_if_absent("tunneling.tunnelingNodePort", 31443.into());
        config.set_if_absent("tunneling.mode", "tunnel".into());
    }
}

/// To the API version of `owner`.
fn convert(config: &mut Value, owner: &Value) {
    let had_ignition = config.has("ignition");
    for (other, own) in MOVED.iter().map(|moved| moved.places_in(owner)) {
        let [other, own] = [other, own].map(|path| &path[AT.len() + 1..]);
        if let Some(value) = config.take_at(other) {
            config.set_if_absent(own, value);
        }
    }
    if is_in_version(owner, "v1beta1") {
        config.take_at("provisioner");
    } else {
        config.set_if_absent("provisioner.type", if had_ignition { "ignition" } else { "cloud-config" }.into());
        config.set_if_absent("provisioner.platform", "linux".into());
    }
}

/// Of `k0s` only the API server and the storage count, without what the controllers write there and into `args`.
fn prepare_unannotated(config: &mut Value, side: &Side) {
    prepare(config, side);
    let path = format!("{}/k0s.yaml", config["workingDir"].as_str().unwrap_or("/etc").trim_end_matches('/'));
    if let Some(Value::Array(args)) = config.get_mut("args") {
        let is_generated = |arg: &Value| side.recorded.is_some() && (*arg == "--config" || *arg == path);
        let mut seen = std::collections::HashSet::new();
        args.retain(|arg| !is_generated(arg) && seen.insert(arg.to_string()));
    }

    let mut spec = config.take_at("k0s.spec").unwrap_or_default();
    let tunnel = side.owner.at(AT).str_at("tunneling.serverAddress");
    let balances_locally = *spec.at("network.nodeLocalLoadBalancing.enabled") == true;
    if !balances_locally {
        spec.take_at("api.externalAddress");
    }
    if let Some(Value::Array(names)) = spec.at_mut("api.sans").filter(|_| balances_locally || !tunnel.is_empty()) {
        names.retain(|name| name != tunnel && !(balances_locally && name == side.endpoint));
        names.sort_by_cached_key(Value::to_string);
    }
    spec.take_at("storage.etcd.extraArgs.name");
    let mut compared = json!({"spec": {"api": spec["api"], "storage": spec["storage"]}});
    for emptied in ["spec.api.sans", "spec.storage.etcd.extraArgs", "spec.storage.etcd", "spec.api", "spec.storage"] {
        if [json!([]), json!({}), Value::Null].contains(compared.at(emptied)) {
            compared.take_at(emptied);
        }
    }
    config.set_at("k0s", compared);
}

/// The controller writes the suffix into its own spec.
fn version_of_machine(version: &str) -> String {
    with_prefix(version) + if version.contains("+k0s.") { "" } else { "+k0s.0" }
}

fn accepts_version(had: &str, wanted: &str, _: ProviderRelease) -> bool {
    had == wanted || wanted.split_once('+').is_some_and(|(bare, _)| bare == had)
}

fn strategy(owner: &MachineOwner) -> Strategy {
    let chosen = owner.resource.value.at("spec.updateStrategy").as_str().unwrap_or("InPlace");
    let deletes_first = chosen == "RecreateDeleteFirst" && owner.replicas.value >= 3;
    Strategy { surge: usize::from(!deletes_first), stall: None, upgrades_in_place: chosen == "InPlace" }
}

/// Otherwise it looks for a ControlNode in the workload cluster, which no input shows.
fn sign_of_joining(config: &Value, releases: ProviderReleases) -> Option<&'static str> {
    let is_worker = config.items_at("args").iter().any(|arg| arg == "--enable-worker");
    (is_worker && releases.have(WAITS_FOR_AVAILABLE) == Some(true)).then_some("Available")
}
