//! Machines, their owners, and the structs that other kinds share with them.

use super::Shape::{self, *};
use super::bounds::*;
use super::structs;
use crate::base::release::Behaviour::*;
use crate::load::api::version::ApiVersion::{V1Beta1, V1Beta2};

pub(super) const TEXTS: Shape = List(&Text);
pub(super) const TAINTS: Shape = Keyed(&TAINT, &["key", "effect"]);
pub(super) const GATES: Shape = Keyed(&GATE, &["conditionType"]);

const DELETION_ORDERS: Bound = one_of(&["Random", "Newest", "Oldest"]);
const COUNT_RANGE: Bound = pattern(r"^\[[0-9]+-[0-9]+]$");
const SHORT_KEY_PARTS: Bound = rule(
    "self.matches('^([^/]{0,253}/)?[^/]{0,63}$')",
    "a key has at most 253 characters before its slash, and 63 after",
);
const NOT_OF_HEALTH_CHECKS: Bound = rule(
    "!self.matches('^(Ready|Available|HealthCheckSucceeded|(Owner|Externally)Remediated)$')",
    "a health check cannot watch a condition that its own verdict sets",
);

structs! {
    pub(super) MACHINE includes NODE_TIMEOUTS {
        clusterName: Text => always [REQUIRED, NOT_EMPTY, length(63)],
        bootstrap: BOOTSTRAP => [REQUIRED, EMPTY],
        infrastructureRef: OBJECT_REF => only(V1Beta1) atomic [REQUIRED],
        infrastructureRef: CONTRACT_REF => only(V1Beta2) [REQUIRED],
        version: Text => pointer_in(V1Beta1) [length(256)],
        providerID: Text => pointer_in(V1Beta1) [length(512)],
        failureDomain: Text => pointer_in(V1Beta1) [length(256)],
        minReadySeconds: Integer => only(V1Beta2) pointer [at_least(0)],
        readinessGates: GATES => since(HasMachineReadinessGates) [items(32).early()],
        deletion: NODE_DELETION => only(V1Beta2),
        taints: TAINTS => since(HasMachineTaints) backported [items(64), NOT_EMPTY],
    }
    BOOTSTRAP {
        configRef: OBJECT_REF => only(V1Beta1) pointer atomic,
        configRef: CONTRACT_REF => only(V1Beta2),
        dataSecretName: Text => pointer [length(253), EMPTY.when(DataSecretNameMayBeEmpty)],
    }
    TAINT {
        key: Text => [REQUIRED, length(317), QUALIFIED_NAME, SHORT_KEY_PARTS.when(SchemaBoundsTaintKeyParts)],
        value: Text => [length(63), LABEL_VALUE],
        effect: Text => [REQUIRED, one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"])],
        propagation: Text => [REQUIRED, one_of(&["Always", "OnInitialization"])],
    }
    GATE {
        conditionType: Text => always [REQUIRED, length(316).early(), QUALIFIED_NAME],
        polarity: Text => since(HasGatePolarity) [one_of(&["Positive", "Negative"])],
    }
    pub(super) NODE_TIMEOUTS {
        nodeDrainTimeout: Duration => only(V1Beta1) pointer,
        nodeVolumeDetachTimeout: Duration => only(V1Beta1) pointer,
        nodeDeletionTimeout: Duration => only(V1Beta1) pointer,
    }
    pub(super) NODE_DELETION {
        nodeDrainTimeoutSeconds: Integer => pointer [at_least(0)],
        nodeVolumeDetachTimeoutSeconds: Integer => pointer [at_least(0)],
        nodeDeletionTimeoutSeconds: Integer => pointer [at_least(0)],
    }

    OWNER { clusterName: Text => always [REQUIRED, NOT_EMPTY, length(63)], replicas: Integer => pointer }
    TEMPLATE { metadata: METADATA, spec: MACHINE => [REQUIRED.only(V1Beta2)] }
    pub(super) MACHINE_POOL includes OWNER {
        template: TEMPLATE => [REQUIRED],
        minReadySeconds: Integer => only(V1Beta1) pointer,
        providerIDList: TEXTS => [items(10_000), EMPTY, length(512)],
        failureDomains: TEXTS => [items(100), EMPTY, length(256)],
    }
    pub(super) MACHINE_SET includes OWNER MACHINE_NAMING {
        template: TEMPLATE => [REQUIRED.only(V1Beta2)],
        selector: SELECTOR => atomic [REQUIRED, EMPTY],
        minReadySeconds: Integer => only(V1Beta1),
        deletePolicy: Text => only(V1Beta1) [DELETION_ORDERS],
        deletion: DELETION_ORDER => only(V1Beta2),
    }
    pub(super) MACHINE_DEPLOYMENT includes OWNER MACHINE_NAMING {
        template: TEMPLATE => [REQUIRED],
        selector: SELECTOR => atomic [REQUIRED, EMPTY],
        paused: Flag => pointer_in(V1Beta2),
        rolloutAfter: Time => only(V1Beta1) pointer,
        strategy: STRATEGY => only(V1Beta1) pointer,
        minReadySeconds: Integer => only(V1Beta1) pointer,
        revisionHistoryLimit: Integer => only(V1Beta1) pointer,
        progressDeadlineSeconds: Integer => only(V1Beta1) pointer,
        rollout: ROLLOUT => only(V1Beta2),
        remediation: IN_FLIGHT => only(V1Beta2),
        deletion: DELETION_ORDER => only(V1Beta2),
    }
    ROLLOUT { after: Time, strategy: STRATEGY }
    pub(super) STRATEGY {
        type: Text => [REQUIRED.only(V1Beta2), one_of(&["RollingUpdate", "OnDelete"])],
        rollingUpdate: ROLLING_UPDATE => pointer_in(V1Beta1),
        remediation: IN_FLIGHT => only(V1Beta1) pointer since(HasMaxInFlight),
    }
    ROLLING_UPDATE {
        maxUnavailable: IntOrText => pointer,
        maxSurge: IntOrText => pointer,
        deletePolicy: Text => only(V1Beta1) pointer [DELETION_ORDERS],
    }
    pub(super) IN_FLIGHT { maxInFlight: IntOrText => pointer }
    pub(super) DELETION_ORDER { order: Text => [DELETION_ORDERS] }
    MACHINE_NAMING {
        machineNamingStrategy: NAMING => only(V1Beta1) pointer since(HasWorkerMachineNaming),
        machineNaming: NAMING => only(V1Beta2),
    }
    pub(super) NAMING { template: Text => [length(256).early(), EMPTY.unless(HasSizeBounds)] }

    pub(super) MACHINE_HEALTH_CHECK includes HEALTH_SETTINGS {
        unhealthyConditions: List(&NODE_CONDITION) => only(V1Beta1) [
            items(100),
            REQUIRED.when(HealthCheckNeedsConditions),
            NOT_EMPTY.when(HealthCheckNeedsConditions),
        ],
        clusterName: Text => always [REQUIRED, NOT_EMPTY, length(63)],
        selector: SELECTOR => atomic [REQUIRED, EMPTY],
        remediation: REMEDIATION => only(V1Beta2),
    }
    pub(super) HEALTH_CHECK includes HEALTH_SETTINGS {
        unhealthyConditions: List(&NODE_CONDITION) => only(V1Beta1) [items(100)],
    }
    HEALTH_SETTINGS {
        unhealthyMachineConditions: List(&MACHINE_CONDITION) => only(V1Beta1) since(V1Beta1CatchesUp)
            [items(100), NOT_EMPTY],
        maxUnhealthy: IntOrText => only(V1Beta1) pointer,
        unhealthyRange: Text => only(V1Beta1) pointer [length(32), COUNT_RANGE],
        nodeStartupTimeout: Duration => only(V1Beta1) pointer,
        remediationTemplate: OBJECT_REF => only(V1Beta1) pointer atomic,
        checks: CHECKS => only(V1Beta2),
    }
    CHECKS {
        nodeStartupTimeoutSeconds: Integer => pointer [at_least(0)],
        unhealthyNodeConditions: List(&NODE_CONDITION) => [items(100)],
        unhealthyMachineConditions: List(&MACHINE_CONDITION) => since(HasUnhealthyMachineConditions) [items(100)],
    }
    NODE_CONDITION includes CONDITION_TIMEOUT {
        type: Text => always [REQUIRED, NOT_EMPTY],
        status: Text => always [REQUIRED, NOT_EMPTY],
    }
    MACHINE_CONDITION includes CONDITION_TIMEOUT {
        type: Text => always [REQUIRED, length(316), QUALIFIED_NAME, NOT_OF_HEALTH_CHECKS],
        status: Text => always [REQUIRED, one_of(&["True", "False", "Unknown"])],
    }
    CONDITION_TIMEOUT {
        timeout: Duration => only(V1Beta1) always [REQUIRED],
        timeoutSeconds: Integer => only(V1Beta2) pointer [REQUIRED, at_least(0)],
    }
    pub(super) REMEDIATION { triggerIf: TRIGGER, templateRef: TEMPLATE_REF }
    TRIGGER { unhealthyLessThanOrEqualTo: IntOrText => pointer, unhealthyInRange: Text => [length(32), COUNT_RANGE] }

    pub(super) METADATA { labels: Map(&Text), annotations: Map(&Text) }
    pub(super) SELECTOR { matchLabels: Map(&Text), matchExpressions: List(&REQUIREMENT) }
    REQUIREMENT { key: Text => always [REQUIRED], operator: Text => always [REQUIRED], values: TEXTS }
    pub(super) CONTRACT_REF {
        apiGroup: Text => [REQUIRED, length(253), SUBDOMAIN],
        kind: Text => [REQUIRED, length(63), KIND],
        name: Text => [REQUIRED, length(253), SUBDOMAIN],
    }
    pub(super) TEMPLATE_REF {
        apiVersion: Text => [REQUIRED, length(317), GROUP_VERSION],
        kind: Text => [REQUIRED, length(63), KIND],
        name: Text => [REQUIRED, length(253), SUBDOMAIN],
    }
    pub(super) OBJECT_REF {
        apiVersion: Text,
        kind: Text,
        name: Text,
        namespace: Text,
        uid: Text,
        resourceVersion: Text,
        fieldPath: Text,
    }
}
