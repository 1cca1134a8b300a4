//! How each kind differs between v1beta1 and v1beta2. Of a status, only what the rules read is carried over in full.

use serde_json::Value;

use super::ApiVersion;
use super::rule::Codec::{Arguments, ContractRef, NamedItems, TemplateRef};
use super::rule::Rule::{self, *};
use super::rule::{self, Surroundings};
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::load::api::crds::Crds;

pub(super) struct Table {
    pub kind: Kind<'static>,
    pub spec: &'static [Rule],
    status: &'static [Rule],
    /// Where the object has a KubeadmConfigSpec.
    pub kubeadm_spec: Option<&'static str>,
    pub saves_conversion_data: bool,
}

pub(super) fn of(kind: Kind) -> Option<&'static Table> {
    TABLES.iter().find(|table| table.kind == kind)
}

impl Table {
    const fn new(kind: Kind<'static>, spec: &'static [Rule], status: &'static [Rule]) -> Self {
        Self { kind, spec, status, kubeadm_spec: None, saves_conversion_data: true }
    }

    const fn with_kubeadm_spec(self, path: &'static str) -> Self {
        Self { kubeadm_spec: Some(path), ..self }
    }

    pub fn rewrite(&self, object: &mut Value, target: ApiVersion, crds: &Crds) {
        let rules = [Within("spec", self.spec), Within("status", self.status)];
        match target {
            ApiVersion::V1Beta2 => rule::upgrade(&rules, object),
            ApiVersion::V1Beta1 => {
                let namespace = object.str_at("metadata.namespace").to_owned();
                rule::downgrade(&rules, object, &Surroundings { namespace: &namespace, crds });
            }
        }
        object.set_at("apiVersion", format!("{}/{}", self.kind.group, target.as_str()).into());
    }
}

static TABLES: [Table; 11] = [
    Table::new(kinds::CLUSTER, CLUSTER, CLUSTER_STATUS),
    Table::new(kinds::CLUSTER_CLASS, CLUSTER_CLASS, CLUSTER_CLASS_STATUS),
    Table::new(kinds::MACHINE, &[Within("", MACHINE), Added("minReadySeconds")], MACHINE_STATUS),
    Table::new(kinds::MACHINE_DEPLOYMENT, MACHINE_DEPLOYMENT, OWNER_STATUS),
    Table::new(kinds::MACHINE_HEALTH_CHECK, HEALTH_CHECK, STATUS),
    Table::new(kinds::MACHINE_POOL, MACHINE_OWNER, &[Within("", OWNER_STATUS), Within("", PROVISIONING)]),
    Table { saves_conversion_data: false, ..Table::new(kinds::MACHINE_SET, MACHINE_SET, OWNER_STATUS) },
    Table::new(kinds::KUBEADM_CONFIG, KUBEADM_CONFIG, KUBEADM_CONFIG_STATUS).with_kubeadm_spec("spec"),
    Table::new(kinds::KUBEADM_CONFIG_TEMPLATE, &[Within("template.spec", KUBEADM_CONFIG)], &[])
        .with_kubeadm_spec("spec.template.spec"),
    Table::new(kinds::KUBEADM_CONTROL_PLANE, CONTROL_PLANE, CONTROL_PLANE_STATUS)
        .with_kubeadm_spec("spec.kubeadmConfigSpec"),
    Table::new(kinds::KUBEADM_CONTROL_PLANE_TEMPLATE, CONTROL_PLANE_TEMPLATE, &[])
        .with_kubeadm_spec("spec.template.spec.kubeadmConfigSpec"),
];

// The kubeadm kinds

pub(super) const KUBEADM_CONFIG: &[Rule] = &[
    Dropped("useExperimentalRetryJoin"),
    Added("initConfiguration.timeouts"),
    Added("joinConfiguration.timeouts"),
    Seconds(
        "clusterConfiguration.apiServer.timeoutForControlPlane",
        "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
    ),
    Seconds("joinConfiguration.discovery.timeout", "joinConfiguration.timeouts.tlsBootstrapSeconds"),
    Within("clusterConfiguration", CLUSTER_CONFIGURATION),
    Within("initConfiguration", NODE_CONFIGURATION),
    Within("joinConfiguration", NODE_CONFIGURATION),
    Each("initConfiguration.bootstrapTokens", &[Seconds("ttl", "ttlSeconds")]),
    Each("diskSetup.partitions", &[Filled("layout", || false.into())]),
];

const CLUSTER_CONFIGURATION: &[Rule] = &[
    Dropped("apiVersion"),
    Dropped("kind"),
    Dropped("networking"),
    Dropped("kubernetesVersion"),
    Dropped("clusterName"),
    Recoded("apiServer.extraArgs", Arguments),
    Recoded("controllerManager.extraArgs", Arguments),
    Recoded("scheduler.extraArgs", Arguments),
    Recoded("etcd.local.extraArgs", Arguments),
];

const NODE_CONFIGURATION: &[Rule] =
    &[Dropped("apiVersion"), Dropped("kind"), Recoded("nodeRegistration.kubeletExtraArgs", Arguments)];

const CONTROL_PLANE: &[Rule] = &[
    Within("kubeadmConfigSpec", KUBEADM_CONFIG),
    Within("machineTemplate", CONTROL_PLANE_MACHINE),
    Moved("rolloutBefore", "rollout.before"),
    Moved("rolloutAfter", "rollout.after"),
    Moved("rolloutStrategy", "rollout.strategy"),
    Moved("remediationStrategy", "remediation"),
    Seconds("remediation.retryPeriod", "remediation.retryPeriodSeconds"),
    Seconds("remediation.minHealthyPeriod", "remediation.minHealthyPeriodSeconds"),
    Moved("machineNamingStrategy", "machineNaming"),
];

const CONTROL_PLANE_MACHINE: &[Rule] = &[
    Within("", NODE_TIMEOUTS),
    Recoded("infrastructureRef", ContractRef),
    Moved("deletion", "spec.deletion"),
    Moved("infrastructureRef", "spec.infrastructureRef"),
    Moved("readinessGates", "spec.readinessGates"),
    Moved("taints", "spec.taints"),
];

const CONTROL_PLANE_TEMPLATE: &[Rule] = &[
    Within("template.spec.rolloutStrategy", &[Filled("type", || "RollingUpdate".into())]),
    Within("template.spec", CONTROL_PLANE),
];

// Machines and their owners

const NODE_TIMEOUTS: &[Rule] = &[
    Seconds("nodeDrainTimeout", "deletion.nodeDrainTimeoutSeconds"),
    Seconds("nodeVolumeDetachTimeout", "deletion.nodeVolumeDetachTimeoutSeconds"),
    Seconds("nodeDeletionTimeout", "deletion.nodeDeletionTimeoutSeconds"),
];

const MACHINE: &[Rule] = &[
    Within("", NODE_TIMEOUTS),
    Recoded("bootstrap.configRef", ContractRef),
    Recoded("infrastructureRef", ContractRef),
];

const MACHINE_OWNER: &[Rule] =
    &[Within("template.spec", MACHINE), Moved("minReadySeconds", "template.spec.minReadySeconds")];

const MACHINE_SET: &[Rule] = &[
    Within("", MACHINE_OWNER),
    Moved("deletePolicy", "deletion.order"),
    Moved("machineNamingStrategy", "machineNaming"),
];

const MACHINE_DEPLOYMENT: &[Rule] = &[
    Within("", MACHINE_OWNER),
    Dropped("revisionHistoryLimit"),
    Dropped("progressDeadlineSeconds"),
    Moved("rolloutAfter", "rollout.after"),
    Moved("strategy.remediation", "remediation"),
    Within("", STRATEGY),
    Moved("machineNamingStrategy", "machineNaming"),
];

const STRATEGY: &[Rule] =
    &[Moved("strategy.rollingUpdate.deletePolicy", "deletion.order"), Moved("strategy", "rollout.strategy")];

const HEALTH_CHECK: &[Rule] = &[
    Each("unhealthyConditions", UNHEALTHY),
    Each("unhealthyMachineConditions", UNHEALTHY),
    Recoded("remediationTemplate", TemplateRef),
    Moved("enable", "enabled"),
    Moved("unhealthyConditions", "checks.unhealthyNodeConditions"),
    Moved("unhealthyMachineConditions", "checks.unhealthyMachineConditions"),
    Seconds("nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds"),
    Moved("maxUnhealthy", "remediation.triggerIf.unhealthyLessThanOrEqualTo"),
    Moved("unhealthyRange", "remediation.triggerIf.unhealthyInRange"),
    Moved("remediationTemplate", "remediation.templateRef"),
];

const UNHEALTHY: &[Rule] = &[Seconds("timeout", "timeoutSeconds"), Filled("timeoutSeconds", || 0.into())];

// Clusters and classes

/// What a class and a topology may both say about a group of Machines.
const MACHINE_GROUP: &[Rule] = &[
    Within("", NODE_TIMEOUTS),
    Within("machineHealthCheck", HEALTH_CHECK),
    Moved("machineHealthCheck", "healthCheck"),
    Moved("strategy.remediation.maxInFlight", "healthCheck.remediation.maxInFlight"),
    Dropped("strategy.remediation"),
    Within("", STRATEGY),
];

const CLUSTER: &[Rule] =
    &[Recoded("controlPlaneRef", ContractRef), Recoded("infrastructureRef", ContractRef), Within("topology", TOPOLOGY)];

const TOPOLOGY: &[Rule] = &[
    Moved("class", "classRef.name"),
    Moved("classNamespace", "classRef.namespace"),
    Dropped("rolloutAfter"),
    Each("variables", VARIABLE),
    Within("controlPlane", TOPOLOGY_GROUP),
    Each("workers.machineDeployments", TOPOLOGY_GROUP),
    Each("workers.machinePools", TOPOLOGY_GROUP),
];

const TOPOLOGY_GROUP: &[Rule] = &[Within("", MACHINE_GROUP), Each("variables.overrides", VARIABLE)];

const VARIABLE: &[Rule] = &[Dropped("definitionFrom")];

const CLUSTER_CLASS: &[Rule] = &[
    Within("infrastructure", TEMPLATE),
    Moved("infrastructureNamingStrategy", "infrastructure.naming"),
    Within("controlPlane", CONTROL_PLANE_CLASS),
    Each("workers.machineDeployments", WORKER_CLASS),
    Each("workers.machinePools", WORKER_CLASS),
    Each("variables", VARIABLE_DEFINITION),
    Each("patches", PATCH),
];

const TEMPLATE: &[Rule] = &[Recoded("ref", TemplateRef), Moved("ref", "templateRef")];

const CONTROL_PLANE_CLASS: &[Rule] = &[
    Within("", MACHINE_GROUP),
    Within("", TEMPLATE),
    Within("machineInfrastructure", TEMPLATE),
    Moved("namingStrategy", "naming"),
];

const WORKER_CLASS: &[Rule] = &[
    Within("", MACHINE_GROUP),
    Moved("template.metadata", "metadata"),
    Moved("template.bootstrap", "bootstrap"),
    Moved("template.infrastructure", "infrastructure"),
    Within("bootstrap", TEMPLATE),
    Within("infrastructure", TEMPLATE),
    Moved("namingStrategy", "naming"),
];

const VARIABLE_DEFINITION: &[Rule] =
    &[Moved("metadata", "deprecatedV1Beta1Metadata"), Filled("required", || false.into())];

const PATCH: &[Rule] = &[
    Moved("external.generateExtension", "external.generatePatchesExtension"),
    Moved("external.validateExtension", "external.validateTopologyExtension"),
];

// Status. The old fields step aside before the new ones take their names.

const STATUS: &[Rule] = &[
    Moved("conditions", "deprecated.v1beta1.conditions"),
    Moved("failureReason", "deprecated.v1beta1.failureReason"),
    Moved("failureMessage", "deprecated.v1beta1.failureMessage"),
    Moved("v1beta2.conditions", "conditions"),
];

const OWNER_STATUS: &[Rule] = &[
    Within("", STATUS),
    Moved("updatedReplicas", "deprecated.v1beta1.updatedReplicas"),
    Moved("readyReplicas", "deprecated.v1beta1.readyReplicas"),
    Moved("availableReplicas", "deprecated.v1beta1.availableReplicas"),
    Moved("unavailableReplicas", "deprecated.v1beta1.unavailableReplicas"),
    Moved("fullyLabeledReplicas", "deprecated.v1beta1.fullyLabeledReplicas"),
    Moved("v1beta2.readyReplicas", "readyReplicas"),
    Moved("v1beta2.availableReplicas", "availableReplicas"),
    Moved("v1beta2.upToDateReplicas", "upToDateReplicas"),
];

const PROVISIONING: &[Rule] = &[
    Moved("bootstrapReady", "initialization.bootstrapDataSecretCreated"),
    Moved("infrastructureReady", "initialization.infrastructureProvisioned"),
];

const MACHINE_STATUS: &[Rule] = &[
    Within("", STATUS),
    Within("", PROVISIONING),
    Within("nodeRef", &[Dropped("apiVersion"), Dropped("kind"), Dropped("uid")]),
];

const CLUSTER_STATUS: &[Rule] = &[
    Within("", STATUS),
    Within("", PROVISIONING),
    Moved("controlPlaneReady", "initialization.controlPlaneInitialized"),
    Moved("v1beta2.controlPlane", "controlPlane"),
    Moved("v1beta2.workers", "workers"),
    Recoded("failureDomains", NamedItems),
];

const CLUSTER_CLASS_STATUS: &[Rule] =
    &[Within("", STATUS), Each("variables", &[Each("definitions", VARIABLE_DEFINITION)])];

const KUBEADM_CONFIG_STATUS: &[Rule] = &[Within("", STATUS), Moved("ready", "initialization.dataSecretCreated")];

const CONTROL_PLANE_STATUS: &[Rule] = &[
    Within("", OWNER_STATUS),
    Dropped("ready"),
    Moved("initialized", "initialization.controlPlaneInitialized"),
    Moved("lastRemediation.timestamp", "lastRemediation.time"),
];
