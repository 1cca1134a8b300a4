//! Control planes with Machines other than kubeadm's, one file a provider. Each names the source that it was read from.

pub(crate) mod ck8s;
pub(super) mod k0s;
pub(super) mod k3s;
mod members;
pub(super) mod rke2;
pub(super) mod talos;

pub(crate) use members::{Decoded, Members};
use serde_json::Value;

use self::members::Go::{Map, Plain, Pointer, PointerTo, Struct};
use super::{Amount, MachineOwner};
use crate::base::json::Json;
use crate::base::kinds::{BOOTSTRAP_GROUP, Kind};
use crate::load::installation::{ProviderRelease, ProviderReleases};

pub(crate) struct PlaneRules {
    /// Every field of its spec, in any API version. No edit of another field can be vouched for.
    pub spec: Members,
    /// The parts that each Machine is held against, beside its version and its template's name.
    pub compared: &'static [Compared],
    /// The fields that shape only future Machines, apart by spaces.
    pub unreached: &'static str,
    /// The fields that a later API version has in another place.
    pub moved: &'static [Moved],
    /// The version that a Machine gets for this `spec.version`.
    pub version_of_machine: fn(&str) -> String,
    /// Whether a Machine's version will do for what the control plane gives its Machines now.
    pub accepts_version: fn(&str, &str, ProviderRelease) -> bool,
    /// The releases with which a comparison changed.
    pub turning_points: &'static [ProviderRelease],
    /// Whether a Machine is outdated when its host does not say which template it was cloned from.
    pub needs_cloned_from: bool,
    /// Whether it replaces Machines for ever over an explicit `[]` or `{}`, which no webhook drops in some release.
    pub keeps_empties: bool,
    /// From this release on it can hand an outdated Machine to an extension.
    pub asks_extension_since: Option<ProviderRelease>,
    pub strategy: fn(&MachineOwner) -> Strategy,
    pub waits_for: Health,
    /// `None` when it leaves a Machine that fails its health check in place.
    pub remediates: Option<Remediates>,
    pub order: ScaleDownOrder,
    /// Whether it takes each Machine with the control-plane label for its own, rather than stop at a stranger.
    pub counts_strangers: bool,
}

/// Each provider has one.
impl PartialEq for PlaneRules {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for PlaneRules {}

/// A part of the control plane that is compared whole, as Go values.
pub(crate) struct Compared {
    pub at: &'static str,
    pub with: Record,
    pub members: Members,
    /// Apart by spaces.
    pub ignored: &'static str,
    pub defaults: Defaults,
    /// What else is done to each side first.
    pub prepare: Option<fn(&mut Value, &Side)>,
}

/// Where a Machine says what it was made from.
#[derive(Clone, Copy)]
pub(crate) enum Record {
    /// The spec of its bootstrap object.
    Config,
    /// JSON in this annotation. Without it the Machine matches.
    Annotation(&'static str),
    /// Its bootstrap object, for a Machine that lacks the annotation which releases write from `since` on.
    ConfigUnless { annotation: &'static str, since: ProviderRelease },
}

/// One side of a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub release: ProviderRelease,
    /// The control plane that is compared with, whose API version decides the names of fields.
    pub owner: &'a Value,
    /// The host of the Cluster's endpoint.
    pub endpoint: &'a str,
    /// The annotations of the bootstrap object, when this side is what a real Machine has recorded.
    pub recorded: Option<&'a Value>,
}

pub(crate) struct Moved {
    /// The API version that has the field at `from`.
    pub version: &'static str,
    pub from: &'static str,
    pub to: &'static str,
}

type Defaults = &'static [(&'static str, Literal)];

#[derive(Clone, Copy)]
pub(crate) enum Literal {
    Text(&'static str),
    Flag(bool),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Strategy {
    /// The Machines that it makes before it deletes one.
    pub surge: usize,
    /// Why it stops as soon as a Machine is outdated.
    pub stall: Option<&'static str>,
    /// Whether it gives running Machines another version.
    pub upgrades_in_place: bool,
}

/// What must be well before it deletes a Machine.
pub(crate) struct Health {
    /// The conditions of each other Machine. `None` when Machines need not even have a Node.
    pub of_machines: Option<&'static [&'static str]>,
    pub own_condition: Option<&'static str>,
    /// For one that waits until its newest Machine has joined.
    pub of_newest: Option<SignOfJoining>,
}

/// From the spec of a Machine's bootstrap object, the condition that is sure to be waited for, if there is one.
type SignOfJoining = fn(&Value, ProviderReleases) -> Option<&'static str>;

/// How it replaces a Machine that a health check has left to it. None does so for its only Machine.
#[derive(Clone, Copy)]
pub(crate) struct Remediates {
    /// `None` when every release that was read does.
    pub since: Option<ProviderRelease>,
    /// Whether it needs etcd's quorum, and a healthy Machine to lead etcd.
    pub guards_etcd: fn(&MachineOwner) -> bool,
}

/// Which Machine goes first, after the outdated ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScaleDownOrder {
    /// An annotated one, or else the oldest of the fullest failure domain.
    FullestDomain,
    /// The same, but among those that are not ready if there are any.
    UnreadyInFullestDomain,
    AnnotatedThenOldest,
    Oldest,
}

/// `machineTemplate`, as providers and topologies write it under either contract.
const MACHINE_TEMPLATE: Members = &[
    ("metadata", Struct(&[("labels annotations", Map)])),
    ("infrastructureRef infrastructureTemplate readinessGates taints", Pointer),
    ("nodeDrainTimeout nodeVolumeDetachTimeout nodeDeletionTimeout", Pointer),
    ("spec", Struct(&[("infrastructureRef deletion readinessGates taints", Pointer)])),
];

/// Where the configurations of RKE2 and k0s name a ConfigMap that they take content from.
pub(super) const CONFIG_MAP_REFERENCES: &[&str] = &[
    "contentFrom.configMap.name",
    "contentFrom.configMapRef.name",
    "customUserDataRef.configMapRef.name",
    "manifestsConfigMapReference.name",
    "cloudProviderConfigMap.name",
    "imageCredentialProviderConfigMap.name",
    "resolvConf.name",
];

const ROLLOUT: Members = &[("type", Plain), ("rollingUpdate", Struct(&[("maxSurge", Pointer)]))];
const REMEDIATION: Members = &[("maxRetry retryPeriod minHealthyPeriod", Pointer)];
const OBJECT_REFERENCE: Members = &[("apiVersion kind name namespace uid resourceVersion fieldPath", Plain)];

/// The files of K3s and Canonical Kubernetes.
const FILE: Members = &[("path owner permissions encoding content", Plain), ("contentFrom", PointerTo(FILE_SOURCE))];
const FILE_SOURCE: Members = &[("secret", Struct(&[("name key", Plain)]))];

/// The bootstrap templates of workers, with what their webhooks and schemas fill in.
static BOOTSTRAP_TEMPLATES: [(&str, Defaults); 5] = [
    ("RKE2ConfigTemplate", rke2::DEFAULTS),
    ("KThreesConfigTemplate", &[]),
    ("CK8sConfigTemplate", ck8s::DEFAULTS),
    ("TalosConfigTemplate", &[]),
    ("K0sWorkerConfigTemplate", k0s::WORKER_DEFAULTS),
];

/// The template's `spec` with its provider's defaults, if we know them.
pub(crate) fn with_template_defaults(template: &Value) -> Option<Value> {
    let kind = Kind::of_object(template);
    let (_, defaults) = BOOTSTRAP_TEMPLATES.iter().find(|(name, _)| Kind::new(BOOTSTRAP_GROUP, name) == kind)?;
    let mut spec = template["spec"].clone();
    let mut configuration = spec.take_at("template.spec").unwrap_or_default();
    fill(&mut configuration, defaults);
    spec.set_at("template.spec", configuration);
    Some(spec)
}

impl Compared {
    /// What counts of `written`, which is this part of a control plane or a Machine's record of it.
    pub fn read(&self, written: &Value, side: &Side) -> Decoded {
        let mut value = written.clone();
        if let Some(prepare) = self.prepare {
            prepare(&mut value, side);
        }
        for field in self.ignored.split_whitespace() {
            value.take_at(field);
        }
        let mut decoded = Decoded::of(self.members, &value);
        fill(&mut decoded.known, self.defaults);
        // A part that stands in the spec itself has the control plane's other fields beside it.
        if let Some(unknown) = decoded.unknown.as_object_mut().filter(|_| self.at == "spec") {
            unknown.retain(|name, _| members::find(self.members, name).is_some());
        }
        decoded
    }
}

impl Moved {
    /// The place that `object`'s API version does not have, and the one that it has.
    pub fn places_in(&self, object: &Value) -> (&'static str, &'static str) {
        if is_in_version(object, self.version) { (self.to, self.from) } else { (self.from, self.to) }
    }
}

impl Strategy {
    /// Go reads a percentage as zero here.
    fn by_max_surge(owner: &MachineOwner) -> Self {
        let surge = match owner.max_surge {
            None => 1,
            Some(Amount::Count(count)) => count,
            Some(Amount::Percent(_)) => 0,
        };
        Self { surge, ..Self::default() }
    }
}

fn is_in_version(object: &Value, version: &str) -> bool {
    object.str_at("apiVersion").rsplit('/').next() == Some(version)
}

fn fill(value: &mut Value, defaults: Defaults) {
    for (field, default) in defaults {
        match *default {
            Literal::Text(text) => value.set_if_absent(field, text.into()),
            Literal::Flag(flag) => value.set_if_absent(field, flag.into()),
        }
    }
}

/// Cluster API's webhook gives every Machine's version one.
fn with_prefix(version: &str) -> String {
    format!("v{}", version.trim_start_matches('v'))
}

fn is_same_text(had: &str, wanted: &str, _: ProviderRelease) -> bool {
    had == wanted
}
