//! Whether a control-plane Machine has the kubeadm configuration that its KubeadmControlPlane asks for.

use std::cell::OnceCell;

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use crate::base::json::Json;
use crate::base::kinds::KUBEADM_CONFIG;
use crate::base::release::{Behaviour, Release};
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::kubeadm_spec;
use crate::load::before_after::BeforeAfter;
use crate::load::diff::{self, Difference};
use crate::load::model::KubernetesVersion;
use crate::load::owners::MachineOwner;

pub(super) const ANNOTATION: &str = "controlplane.cluster.x-k8s.io/kubeadm-cluster-configuration";

const CLUSTER: &str = "clusterConfiguration";
const INIT: &str = "initConfiguration";
const JOIN: &str = "joinConfiguration";
const FEATURE_GATES: &str = "clusterConfiguration.featureGates";
const JOINS_CONTROL_PLANE: &str = "joinConfiguration.controlPlane";

/// The `kubeadmConfigSpec` of a KubeadmControlPlane.
pub(super) struct DesiredConfig {
    spec: Value,
    release: Release,
    /// What a Machine of each role is compared with, once one has been.
    compared: [OnceCell<Value>; 2],
}

/// What a Machine was made from. What is absent counts as a match, as it does for the controller.
#[derive(Clone, Default)]
pub(super) struct MachineConfig {
    /// The spec of its KubeadmConfig.
    pub spec: Option<Value>,
    pub annotation: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum MachineRole {
    First,
    Joiner,
}

impl DesiredConfig {
    pub fn new(configuration: &Value, version: &str, release: Release) -> Self {
        let mut spec = as_go_reads(configuration.clone(), release);
        let version = KubernetesVersion::parse_tolerant(version);
        let has_gate = version.is_some_and(|version| {
            version.minor() >= 31 && (version.minor() < 36 || !release.has(Behaviour::KubeletLocalModeEnds))
        });
        if has_gate && release.has(Behaviour::KubeletLocalModeCompared) {
            spec.set_if_absent("clusterConfiguration.featureGates.ControlPlaneKubeletLocalMode", true.into());
        }
        Self { spec, release, compared: Default::default() }
    }

    /// What the controller would have made a Machine from.
    pub fn as_made(&self, role: MachineRole) -> MachineConfig {
        let mut recorded = self.spec[CLUSTER].clone();
        if self.release.has(Behaviour::StoresV1Beta2) {
            recorded.set_at("marshalVersion", "v1beta2".into());
        }
        MachineConfig { spec: Some(self.spec_for(role)), annotation: Some(recorded.to_string()) }
    }

    fn spec_for(&self, role: MachineRole) -> Value {
        let mut spec = self.spec.clone();
        match role {
            MachineRole::First => drop(spec.take_at(JOIN)),
            MachineRole::Joiner => {
                spec.take_at(INIT);
                spec.set_if_absent(JOINS_CONTROL_PLANE, json!({}));
            }
        }
        spec
    }

    /// Empty when the Machine is up to date. Paths are counted from the `kubeadmConfigSpec`.
    pub fn differences(&self, had: &MachineConfig) -> Vec<Difference> {
        let spec = had.spec.as_ref().map(|spec| as_go_reads(spec.clone(), self.release));
        if !self.release.has(Behaviour::ClusterConfigurationFromAnnotation) {
            return spec.map(|spec| self.whole_differences(spec)).unwrap_or_default();
        }
        let cluster = had.annotation.as_deref().map(|annotation| self.cluster_differences(annotation));
        let node = spec.map(|spec| self.node_differences(spec));
        cluster.into_iter().chain(node).flatten().collect()
    }

    /// Why a Machine differs, where no edit of the control plane says so.
    pub fn hidden_cause(
        &self,
        had: &MachineConfig,
        differences: &[Difference],
        is_drift: impl FnOnce() -> bool,
    ) -> Option<&'static str> {
        let spec = had.spec.as_ref()?;
        let is_whole = !self.release.has(Behaviour::ClusterConfigurationFromAnnotation);
        if is_whole && spec.has(JOIN) && !spec.has(JOINS_CONTROL_PLANE) {
            return Some(
                "its KubeadmConfig lacks joinConfiguration.controlPlane, so this release takes it for the first Machine",
            );
        }
        let has_more = differences.iter().all(|difference| difference.to.is_none());
        (has_more && is_drift()).then_some("if a webhook adds this to each new KubeadmConfig, the rollout never ends")
    }

    fn cluster_differences(&self, annotation: &str) -> Vec<Difference> {
        let recorded =
            capi_check_go::budget::parse_json::<Value>(annotation).ok().filter(|it| it.is_object() || it.is_null());
        let Some(mut recorded) = recorded else {
            let path = FieldPath::of(CLUSTER);
            return vec![Difference::new(path, &"(an annotation that cannot be decoded)".into(), &self.spec[CLUSTER])];
        };
        let is_v1beta2 = recorded.take_at("marshalVersion").is_some_and(|version| version == "v1beta2");
        if self.release.has(Behaviour::StoresV1Beta2) && !is_v1beta2 && recorded.is_object() {
            recorded = convert::cluster_configuration_to_v1beta2(recorded);
        }
        let [had, wanted] = [recorded, self.spec[CLUSTER].clone()].map(|configuration| {
            let mut spec = json!({ CLUSTER: configuration });
            spec.take_at("clusterConfiguration.dns");
            spec = as_go_reads(spec, self.release);
            spec.set_if_absent(CLUSTER, json!({}));
            spec
        });
        diff::between(&had, &wanted)
    }

    /// Everything but the cluster configuration.
    fn node_differences(&self, mut had: Value) -> Vec<Difference> {
        if !self.release.has(Behaviour::HealthCheckTimeoutCompared) {
            had = without_health_check_timeout(had, self.release);
        }
        let mut wanted = for_role_of(&had, self.spec.clone(), self.release);
        if !self.release.has(Behaviour::HealthCheckTimeoutCompared) {
            wanted = without_health_check_timeout(wanted, self.release);
        }
        apply_defaults(&mut had, self.release);
        apply_defaults(&mut wanted, self.release);
        ignore_unrelated(&mut had, &mut wanted);
        diff::between(&as_go_reads(had, self.release), &as_go_reads(wanted, self.release))
    }

    /// The first Machine may match as the joiner that would replace it, or as what it is.
    fn whole_differences(&self, had: Value) -> Vec<Difference> {
        let compare = |had: Value, role| diff::between(&self.as_compared(had), self.wanted_of(role));
        if had.has(JOINS_CONTROL_PLANE) {
            return compare(had, MachineRole::Joiner);
        }
        let as_joiner = compare(self.as_joiner(had.clone()), MachineRole::Joiner);
        if as_joiner.is_empty() {
            return as_joiner;
        }
        let as_first = compare(had, MachineRole::First);
        if as_first.len() < as_joiner.len() { as_first } else { as_joiner }
    }

    /// What a Machine has and what it is to have, as an extension that may update it is shown them.
    pub fn as_compared_in_place(&self, had: &Value) -> [Value; 2] {
        let had = as_go_reads(had.clone(), self.release);
        let had = if had.has(JOINS_CONTROL_PLANE) { had } else { self.as_joiner(had) };
        [self.as_compared(had), self.wanted_of(MachineRole::Joiner).clone()]
    }

    fn wanted_of(&self, role: MachineRole) -> &Value {
        self.compared[role as usize].get_or_init(|| self.as_compared(self.spec_for(role)))
    }

    fn as_compared(&self, mut spec: Value) -> Value {
        for field in
            ["clusterConfiguration.controlPlaneEndpoint", "clusterConfiguration.dns", "joinConfiguration.discovery"]
        {
            spec.take_at(field);
        }
        apply_defaults(&mut spec, self.release);
        without_health_check_timeout(spec, self.release)
    }

    fn as_joiner(&self, mut first: Value) -> Value {
        let mut init = first.take_at(INIT).unwrap_or_default();
        let mut join = json!({"controlPlane": {}, "caCertPath": self.spec[JOIN]["caCertPath"]});
        for field in ["timeouts", "patches", "skipPhases", "nodeRegistration"] {
            join[field] = init.take_at(field).unwrap_or_default();
        }
        join["controlPlane"]["localAPIEndpoint"] = init.take_at("localAPIEndpoint").unwrap_or_default();
        first.set_at(JOIN, join);
        first
    }
}

/// A Machine's KubeadmConfig is converted apart from its owner, which need not give what `wanted` would have made.
pub(super) fn as_made_before_upgrade(
    states: BeforeAfter,
    owner: &MachineOwner,
    wanted: &DesiredConfig,
    role: MachineRole,
) -> MachineConfig {
    let (former, afresh) = (states.installation.former().kubeadm, wanted.as_made(role));
    let version = ApiVersion::stored_by(former);
    let is_converted = version != ApiVersion::stored_by(states.installation.kubeadm);
    let Some(stored) = owner.resource.object.as_ref().filter(|_| is_converted).map(|object| object.parse_intent())
    else {
        return afresh;
    };
    let configuration = owner.configuration.path().get(&stored).unwrap_or(&Value::Null);
    let made = DesiredConfig::new(configuration, owner.version(), former).as_made(role);
    let api_version = format!("{}/{}", KUBEADM_CONFIG.group, version.as_str());
    let config = json!({"apiVersion": api_version, "kind": KUBEADM_CONFIG.name, "spec": made.spec});
    let mut spec = states.in_controller_version(config)["spec"].take();
    // The earlier controller turned on the same gates, though it did not compare them.
    if let Some(gates) = afresh.spec.and_then(|mut spec| spec.take_at(FEATURE_GATES)) {
        spec.set_at(FEATURE_GATES, gates);
    }
    MachineConfig { spec: Some(spec), ..made }
}

fn as_go_reads(spec: Value, release: Release) -> Value {
    let Value::Object(fields) = spec else { return as_go_reads(json!({}), release) };
    let is_kept =
        |value: &Value| value.as_array().is_some_and(Vec::is_empty) && release.has(Behaviour::EmptyListDiffers);
    let empty_lists: Vec<_> = fields.iter().filter(|(_, value)| is_kept(value)).map(|(name, _)| name.clone()).collect();
    let mut read = Value::Object(fields);
    kubeadm_spec::as_go_reads(&mut read, ApiVersion::stored_by(release));
    empty_lists.into_iter().for_each(|name| read[name] = json!([]));
    read
}

/// Drops the half of `wanted` that does not apply to the Machine.
pub(super) fn for_role_of(had: &Value, mut wanted: Value, release: Release) -> Value {
    let (is_first, is_joiner) = if release.has(Behaviour::StoresV1Beta2) {
        (!had.has(JOIN), had.has(JOIN))
    } else {
        (had.has(INIT), had.has(JOIN))
    };
    for (half, applies) in [(INIT, is_first), (JOIN, is_joiner)] {
        if !applies {
            wanted.take_at(half);
        }
    }
    wanted
}

/// The configuration without what is no edit: CoreDNS, which is updated in the workload cluster, and spelled-out defaults.
pub(super) fn as_edited(configuration: &Value, version: ApiVersion) -> Value {
    let mut spec = if configuration.is_object() { configuration.clone() } else { json!({}) };
    spec.take_at("clusterConfiguration.dns");
    kubeadm_spec::apply_former_defaults(&mut spec);
    kubeadm_spec::as_go_reads(&mut spec, version);
    spec
}

pub(super) fn has_external_etcd(configuration: &Value) -> bool {
    configuration.has("clusterConfiguration.etcd.external")
}

fn apply_defaults(spec: &mut Value, release: Release) {
    spec.set_if_absent("format", "cloud-config".into());
    for half in [INIT, JOIN] {
        if spec.has(half) || release.has(Behaviour::StoresV1Beta2) {
            spec[half].set_if_absent("nodeRegistration.imagePullPolicy", "IfNotPresent".into());
        }
    }
}

/// Removes what the bootstrap controller adds to a Machine's configuration, and what is compared elsewhere.
pub(super) fn ignore_unrelated(had: &mut Value, wanted: &mut Value) {
    for only_if_wanted in [JOIN, JOINS_CONTROL_PLANE, "joinConfiguration.nodeRegistration"] {
        if !wanted.has(only_if_wanted) {
            had.take_at(only_if_wanted);
        }
    }
    for spec in [had, wanted] {
        spec.take_at(CLUSTER);
        spec.take_at("joinConfiguration.discovery");
        for half in [INIT, JOIN] {
            spec.take_at(&format!("{half}.apiVersion"));
            spec.take_at(&format!("{half}.kind"));
        }
    }
}

fn without_health_check_timeout(mut spec: Value, release: Release) -> Value {
    spec.take_at("initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds");
    spec.take_at("joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds");
    as_go_reads(spec, release)
}
