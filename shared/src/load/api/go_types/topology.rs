//! Clusters and ClusterClasses.

use super::Shape::{self, *};
use super::machines::{
    CONTRACT_REF, DELETION_ORDER, GATES, HEALTH_CHECK, IN_FLIGHT, METADATA, NODE_DELETION, NODE_TIMEOUTS, OBJECT_REF,
    REMEDIATION, STRATEGY, TAINTS, TEMPLATE_REF, TEXTS,
};
use super::structs;
use crate::base::release::Behaviour::*;
use crate::load::api::convert::ApiVersion::{V1Beta1, V1Beta2};

const VARIABLES: Shape = Keyed(&VARIABLE, &["name"]);

structs! {
    // What a class and a topology may both say about a group of Machines.
    MACHINE_SETTINGS includes NODE_TIMEOUTS { taints: TAINTS => since(HasOwnerTaints) }
    CONTROL_PLANE_SETTINGS includes MACHINE_SETTINGS {
        metadata: METADATA,
        readinessGates: GATES => since(HasOwnerReadinessGates),
        deletion: NODE_DELETION => only(V1Beta2),
    }
    DEPLOYMENT_SETTINGS includes MACHINE_SETTINGS {
        class: Text => always,
        failureDomain: Text => pointer_in(V1Beta1),
        minReadySeconds: Integer => pointer,
        readinessGates: GATES => since(HasOwnerReadinessGates),
        strategy: STRATEGY => only(V1Beta1) pointer,
        deletion: DEPLOYMENT_DELETION => only(V1Beta2),
    }
    POOL_SETTINGS includes MACHINE_SETTINGS {
        class: Text => always,
        failureDomains: TEXTS,
        minReadySeconds: Integer => pointer,
        deletion: NODE_DELETION => only(V1Beta2),
    }
    DEPLOYMENT_DELETION includes NODE_DELETION DELETION_ORDER {}
    CONTROL_PLANE_HEALTH includes HEALTH_CHECK { remediation: REMEDIATION => only(V1Beta2) }
    DEPLOYMENT_HEALTH includes HEALTH_CHECK { remediation: DEPLOYMENT_REMEDIATION => only(V1Beta2) }
    DEPLOYMENT_REMEDIATION includes REMEDIATION IN_FLIGHT {}

    pub(super) CLUSTER {
        paused: Flag => pointer_in(V1Beta2),
        clusterNetwork: NETWORK => pointer_in(V1Beta1),
        controlPlaneEndpoint: ENDPOINT,
        controlPlaneRef: OBJECT_REF => only(V1Beta1) pointer atomic,
        controlPlaneRef: CONTRACT_REF => only(V1Beta2),
        infrastructureRef: OBJECT_REF => only(V1Beta1) pointer atomic,
        infrastructureRef: CONTRACT_REF => only(V1Beta2),
        topology: TOPOLOGY => pointer_in(V1Beta1),
        availabilityGates: GATES => since(HasMachineReadinessGates),
    }
    NETWORK {
        apiServerPort: Integer => pointer_in(V1Beta1),
        services: RANGES => pointer_in(V1Beta1),
        pods: RANGES => pointer_in(V1Beta1),
        serviceDomain: Text,
    }
    RANGES { cidrBlocks: TEXTS }
    ENDPOINT { host: Text => always, port: Integer => always }
    TOPOLOGY {
        class: Text => only(V1Beta1) always,
        classNamespace: Text => only(V1Beta1) since(HasClassNamespace),
        classRef: CLASS_REF => only(V1Beta2),
        version: Text => always,
        rolloutAfter: Time => only(V1Beta1) pointer,
        controlPlane: CONTROL_PLANE,
        workers: WORKERS => pointer_in(V1Beta1),
        variables: VARIABLES => atomic_until(TopologyListsMerge),
    }
    CLASS_REF { name: Text, namespace: Text }
    VARIABLE { name: Text => always, definitionFrom: Text => only(V1Beta1), value: Any }
    OVERRIDES { overrides: VARIABLES => atomic_until(TopologyListsMerge) }
    WORKERS {
        machineDeployments: Keyed(&DEPLOYMENT, &["name"]) => atomic_until(TopologyListsMerge),
        machinePools: Keyed(&POOL, &["name"]) => atomic_until(TopologyListsMerge),
    }
    CONTROL_PLANE includes CONTROL_PLANE_SETTINGS {
        replicas: Integer => pointer,
        rollout: ROLLOUT_AFTER => since(HasTopologyRolloutAfter),
        machineHealthCheck: CONTROL_PLANE_HEALTH_SWITCH => only(V1Beta1) pointer,
        healthCheck: CONTROL_PLANE_HEALTH_SWITCH => only(V1Beta2),
        variables: OVERRIDES => pointer_in(V1Beta1) since(ControlPlaneVariableOverrides),
    }
    WORKER {
        metadata: METADATA,
        name: Text => always,
        replicas: Integer => pointer,
        variables: OVERRIDES => pointer_in(V1Beta1),
    }
    DEPLOYMENT includes WORKER DEPLOYMENT_SETTINGS {
        machineHealthCheck: DEPLOYMENT_HEALTH_SWITCH => only(V1Beta1) pointer,
        healthCheck: DEPLOYMENT_HEALTH_SWITCH => only(V1Beta2),
        rollout: ROLLOUT_AFTER => only(V1Beta1) since(HasTopologyRolloutAfter),
        rollout: DEPLOYMENT_ROLLOUT => only(V1Beta2),
    }
    POOL includes WORKER POOL_SETTINGS {}
    ROLLOUT_AFTER { after: Time => since(HasTopologyRolloutAfter) }
    ROLLOUT_STRATEGY { strategy: STRATEGY }
    DEPLOYMENT_ROLLOUT includes ROLLOUT_AFTER ROLLOUT_STRATEGY {}
    SWITCH { enable: Flag => only(V1Beta1) pointer, enabled: Flag => only(V1Beta2) pointer }
    CONTROL_PLANE_HEALTH_SWITCH includes CONTROL_PLANE_HEALTH SWITCH {}
    DEPLOYMENT_HEALTH_SWITCH includes DEPLOYMENT_HEALTH SWITCH {}

    pub(super) CLUSTER_CLASS {
        availabilityGates: GATES => since(HasOwnerReadinessGates),
        infrastructure: INFRASTRUCTURE_CLASS,
        infrastructureNamingStrategy: NAMING => only(V1Beta1) pointer,
        controlPlane: CONTROL_PLANE_CLASS,
        workers: WORKER_CLASSES,
        variables: List(&VARIABLE_DEFINITION),
        patches: List(&PATCH),
        upgrade: UPGRADE => since(HasUpgradePlans) backported,
        kubernetesVersions: TEXTS => since(HasUpgradePlans) backported,
    }
    TEMPLATE { ref: OBJECT_REF => only(V1Beta1) pointer atomic, templateRef: TEMPLATE_REF => only(V1Beta2) }
    NAMING { template: Text => pointer_in(V1Beta1) }
    NAMED { namingStrategy: NAMING => only(V1Beta1) pointer, naming: NAMING => only(V1Beta2) }
    INFRASTRUCTURE_CLASS includes TEMPLATE { naming: NAMING => only(V1Beta2) }
    CONTROL_PLANE_CLASS includes TEMPLATE NAMED CONTROL_PLANE_SETTINGS {
        machineInfrastructure: TEMPLATE => pointer_in(V1Beta1),
        machineHealthCheck: CONTROL_PLANE_HEALTH => only(V1Beta1) pointer,
        healthCheck: CONTROL_PLANE_HEALTH => only(V1Beta2),
    }
    WORKER_CLASSES {
        machineDeployments: Keyed(&DEPLOYMENT_CLASS, &["class"]) => atomic_until(TopologyListsMerge),
        machinePools: Keyed(&POOL_CLASS, &["class"]) => atomic_until(TopologyListsMerge),
    }
    WORKER_CLASS includes NAMED {
        template: WORKER_TEMPLATES => only(V1Beta1),
        metadata: METADATA => only(V1Beta2),
        bootstrap: TEMPLATE => only(V1Beta2),
        infrastructure: TEMPLATE => only(V1Beta2),
    }
    WORKER_TEMPLATES { metadata: METADATA, bootstrap: TEMPLATE, infrastructure: TEMPLATE }
    DEPLOYMENT_CLASS includes WORKER_CLASS DEPLOYMENT_SETTINGS {
        machineHealthCheck: DEPLOYMENT_HEALTH => only(V1Beta1) pointer,
        healthCheck: DEPLOYMENT_HEALTH => only(V1Beta2),
        rollout: ROLLOUT_STRATEGY => only(V1Beta2),
    }
    POOL_CLASS includes WORKER_CLASS POOL_SETTINGS {}
    UPGRADE { external: UPGRADE_EXTENSION }
    UPGRADE_EXTENSION { generateUpgradePlanExtension: Text }

    VARIABLE_DEFINITION {
        name: Text => always,
        required: Flag => pointer_in(V1Beta2) always,
        metadata: METADATA => only(V1Beta1),
        deprecatedV1Beta1Metadata: METADATA => only(V1Beta2),
        schema: VARIABLE_SCHEMA,
    }
    VARIABLE_SCHEMA { openAPIV3Schema: SCHEMA }
    // A CRD cannot recurse, so to the API server the nested schemas are free-form.
    SCHEMA {
        description: Text,
        example: Any,
        default: Any,
        type: Text,
        format: Text,
        enum: List(&Any),
        properties: Any,
        additionalProperties: Any,
        required: TEXTS,
        minProperties: Integer => pointer since(VariableCelRules),
        maxProperties: Integer => pointer since(VariableCelRules),
        items: Any,
        minItems: Integer => pointer,
        maxItems: Integer => pointer,
        uniqueItems: Flag => pointer_in(V1Beta2),
        minLength: Integer => pointer,
        maxLength: Integer => pointer,
        pattern: Text,
        minimum: Integer => pointer,
        maximum: Integer => pointer,
        exclusiveMinimum: Flag => pointer_in(V1Beta2),
        exclusiveMaximum: Flag => pointer_in(V1Beta2),
        allOf: Any => since(VariableSchemaCombinators),
        anyOf: Any => since(VariableSchemaCombinators),
        oneOf: Any => since(VariableSchemaCombinators),
        not: Any => since(VariableSchemaCombinators),
        "x-kubernetes-int-or-string": Flag => pointer_in(V1Beta2) since(VariableSchemaCombinators),
        "x-kubernetes-preserve-unknown-fields": Flag => pointer_in(V1Beta2),
        "x-kubernetes-validations": Keyed(&RULE, &["rule"]) => since(VariableCelRules),
        "x-metadata": METADATA => pointer_in(V1Beta1) since(VariableCelRules),
    }
    RULE { rule: Text => always, message: Text, messageExpression: Text, reason: Text, fieldPath: Text }

    PATCH {
        name: Text => always,
        description: Text,
        enabledIf: Text => pointer_in(V1Beta1),
        definitions: List(&DEFINITION),
        external: EXTERNAL => pointer,
    }
    DEFINITION { selector: SELECTOR, jsonPatches: List(&OPERATION) => always }
    SELECTOR { apiVersion: Text => always, kind: Text => always, matchResources: TARGETS }
    TARGETS {
        controlPlane: Flag => pointer_in(V1Beta2),
        infrastructureCluster: Flag => pointer_in(V1Beta2),
        machineDeploymentClass: NAMES => pointer,
        machinePoolClass: NAMES => pointer,
    }
    NAMES { names: TEXTS }
    OPERATION { op: Text => always, path: Text => always, value: Any, valueFrom: VALUE_SOURCE => pointer }
    VALUE_SOURCE { variable: Text => pointer_in(V1Beta1), template: Text => pointer_in(V1Beta1) }
    EXTERNAL {
        generateExtension: Text => only(V1Beta1) pointer,
        validateExtension: Text => only(V1Beta1) pointer,
        generatePatchesExtension: Text => only(V1Beta2),
        validateTopologyExtension: Text => only(V1Beta2),
        discoverVariablesExtension: Text => pointer_in(V1Beta1),
        settings: Map(&Text),
    }
}
