//! Machines, their owners, and the structs that other kinds share with them.

use super::Shape::{self, *};
use super::structs;
use crate::base::release::Behaviour::*;
use crate::load::api::convert::ApiVersion::{V1Beta1, V1Beta2};

pub(super) const TEXTS: Shape = List(&Text);
pub(super) const TAINTS: Shape = Keyed(&TAINT, &["key", "effect"]);
pub(super) const GATES: Shape = Keyed(&GATE, &["conditionType"]);

structs! {
    pub(super) MACHINE includes NODE_TIMEOUTS {
        clusterName: Text => always,
        bootstrap: BOOTSTRAP,
        infrastructureRef: OBJECT_REF => only(V1Beta1) atomic,
        infrastructureRef: CONTRACT_REF => only(V1Beta2),
        version: Text => pointer_in(V1Beta1),
        providerID: Text => pointer_in(V1Beta1),
        failureDomain: Text => pointer_in(V1Beta1),
        minReadySeconds: Integer => only(V1Beta2) pointer,
        readinessGates: GATES => since(HasMachineReadinessGates),
        deletion: NODE_DELETION => only(V1Beta2),
        taints: TAINTS => since(HasMachineTaints) backported,
    }
    BOOTSTRAP {
        configRef: OBJECT_REF => only(V1Beta1) pointer atomic,
        configRef: CONTRACT_REF => only(V1Beta2),
        dataSecretName: Text => pointer,
    }
    TAINT { key: Text, value: Text, effect: Text, propagation: Text }
    GATE { conditionType: Text => always, polarity: Text }
    pub(super) NODE_TIMEOUTS {
        nodeDrainTimeout: Duration => only(V1Beta1) pointer,
        nodeVolumeDetachTimeout: Duration => only(V1Beta1) pointer,
        nodeDeletionTimeout: Duration => only(V1Beta1) pointer,
    }
    pub(super) NODE_DELETION {
        nodeDrainTimeoutSeconds: Integer => pointer,
        nodeVolumeDetachTimeoutSeconds: Integer => pointer,
        nodeDeletionTimeoutSeconds: Integer => pointer,
    }

    OWNER { clusterName: Text => always, replicas: Integer => pointer, template: TEMPLATE }
    TEMPLATE { metadata: METADATA, spec: MACHINE }
    pub(super) MACHINE_POOL includes OWNER {
        minReadySeconds: Integer => only(V1Beta1) pointer,
        providerIDList: TEXTS,
        failureDomains: TEXTS,
    }
    pub(super) MACHINE_SET includes OWNER MACHINE_NAMING {
        selector: SELECTOR => atomic,
        minReadySeconds: Integer => only(V1Beta1),
        deletePolicy: Text => only(V1Beta1),
        deletion: DELETION_ORDER => only(V1Beta2),
    }
    pub(super) MACHINE_DEPLOYMENT includes OWNER MACHINE_NAMING {
        selector: SELECTOR => atomic,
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
        type: Text,
        rollingUpdate: ROLLING_UPDATE => pointer_in(V1Beta1),
        remediation: IN_FLIGHT => only(V1Beta1) pointer,
    }
    ROLLING_UPDATE {
        maxUnavailable: IntOrText => pointer,
        maxSurge: IntOrText => pointer,
        deletePolicy: Text => only(V1Beta1) pointer,
    }
    pub(super) IN_FLIGHT { maxInFlight: IntOrText => pointer }
    pub(super) DELETION_ORDER { order: Text }
    pub(super) MACHINE_NAMING {
        machineNamingStrategy: NAMING => only(V1Beta1) pointer,
        machineNaming: NAMING => only(V1Beta2),
    }
    NAMING { template: Text }

    pub(super) MACHINE_HEALTH_CHECK includes HEALTH_CHECK {
        clusterName: Text => always,
        selector: SELECTOR => atomic,
        remediation: REMEDIATION => only(V1Beta2),
    }
    pub(super) HEALTH_CHECK {
        unhealthyConditions: List(&UNHEALTHY) => only(V1Beta1),
        unhealthyMachineConditions: List(&UNHEALTHY) => only(V1Beta1) since(V1Beta1CatchesUp),
        maxUnhealthy: IntOrText => only(V1Beta1) pointer,
        unhealthyRange: Text => only(V1Beta1) pointer,
        nodeStartupTimeout: Duration => only(V1Beta1) pointer,
        remediationTemplate: OBJECT_REF => only(V1Beta1) pointer atomic,
        checks: CHECKS => only(V1Beta2),
    }
    CHECKS {
        nodeStartupTimeoutSeconds: Integer => pointer,
        unhealthyNodeConditions: List(&UNHEALTHY),
        unhealthyMachineConditions: List(&UNHEALTHY) => since(HasUnhealthyMachineConditions),
    }
    UNHEALTHY {
        type: Text => always,
        status: Text => always,
        timeout: Duration => only(V1Beta1) always,
        timeoutSeconds: Integer => only(V1Beta2) pointer,
    }
    pub(super) REMEDIATION { triggerIf: TRIGGER, templateRef: TEMPLATE_REF }
    TRIGGER { unhealthyLessThanOrEqualTo: IntOrText => pointer, unhealthyInRange: Text }

    pub(super) METADATA { labels: Map(&Text), annotations: Map(&Text) }
    SELECTOR { matchLabels: Map(&Text), matchExpressions: List(&REQUIREMENT) }
    REQUIREMENT { key: Text => always, operator: Text => always, values: TEXTS }
    pub(super) CONTRACT_REF { apiGroup: Text, kind: Text, name: Text }
    pub(super) TEMPLATE_REF { apiVersion: Text, kind: Text, name: Text }
    pub(super) OBJECT_REF includes TEMPLATE_REF { namespace: Text, uid: Text, resourceVersion: Text, fieldPath: Text }
}
