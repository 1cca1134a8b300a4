//! Clusters and ClusterClasses.

use serde_json::json;

use super::Shape::{self, *};
use super::bounds::*;
use super::machines::{
    CONTRACT_REF, DELETION_ORDER, GATES, HEALTH_CHECK, IN_FLIGHT, METADATA, NODE_DELETION, NODE_TIMEOUTS, OBJECT_REF,
    REMEDIATION, STRATEGY, TAINTS, TEMPLATE_REF, TEXTS,
};
use super::structs;
use crate::base::release::Behaviour::*;
use crate::load::api::version::ApiVersion::{V1Beta1, V1Beta2};

const VARIABLES: Shape = Keyed(&VARIABLE, &["name"]);

const PORT: Bound = between(1, 65_535).only(V1Beta2);
const ENDPOINT_PART: Bound = REQUIRED.only(V1Beta1).when(EndpointNeedsHostAndPort);
const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
const REASONS: [&str; 4] = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"];

structs! {
    // What a class and a topology may both say about a group of Machines.
    MACHINE_SETTINGS includes NODE_TIMEOUTS { taints: TAINTS => since(HasOwnerTaints) [items(64), NOT_EMPTY] }
    CONTROL_PLANE_SETTINGS includes MACHINE_SETTINGS {
        metadata: METADATA,
        readinessGates: GATES => since(HasOwnerReadinessGates) [items(32)],
        deletion: NODE_DELETION => only(V1Beta2),
    }
    DEPLOYMENT_SETTINGS includes MACHINE_SETTINGS {
        class: Text => always [REQUIRED, length(256)],
        failureDomain: Text => pointer_in(V1Beta1) [length(256)],
        minReadySeconds: Integer => pointer [at_least(0).only(V1Beta2)],
        readinessGates: GATES => since(HasOwnerReadinessGates) [items(32)],
        strategy: STRATEGY => only(V1Beta1) pointer,
        deletion: DEPLOYMENT_DELETION => only(V1Beta2),
    }
    POOL_SETTINGS includes MACHINE_SETTINGS {
        class: Text => always [REQUIRED, length(256)],
        minReadySeconds: Integer => pointer [at_least(0).only(V1Beta2)],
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
        availabilityGates: GATES => since(HasMachineReadinessGates) [items(32).early()],
    }
    NETWORK {
        apiServerPort: Integer => pointer_in(V1Beta1) [PORT],
        services: RANGES => pointer_in(V1Beta1),
        pods: RANGES => pointer_in(V1Beta1),
        serviceDomain: Text => [length(253)],
    }
    RANGES { cidrBlocks: TEXTS => [REQUIRED, items(100), length(43)] }
    ENDPOINT {
        host: Text => always [length(512), EMPTY.only(V1Beta1), ENDPOINT_PART],
        port: Integer => always [PORT, ENDPOINT_PART],
    }
    TOPOLOGY {
        class: Text => only(V1Beta1) always [REQUIRED, length(253)],
        classNamespace: Text => only(V1Beta1) since(HasClassNamespace) [
            length(253).early(),
            SUBDOMAIN,
            length(63).when(ClassNamespaceIsLabel),
            DNS_LABEL.when(ClassNamespaceIsLabel),
        ],
        classRef: CLASS_REF => only(V1Beta2) [REQUIRED],
        version: Text => always [REQUIRED, length(256)],
        rolloutAfter: Time => only(V1Beta1) pointer,
        controlPlane: CONTROL_PLANE,
        workers: WORKERS => pointer_in(V1Beta1),
        variables: VARIABLES => atomic_until(TopologyListsMerge) [items(1000)],
    }
    CLASS_REF { name: Text => [REQUIRED, length(253), SUBDOMAIN], namespace: Text => [length(63), DNS_LABEL] }
    VARIABLE {
        name: Text => always [REQUIRED, length(256)],
        definitionFrom: Text => only(V1Beta1) [length(256), EMPTY],
        value: Any => [REQUIRED],
    }
    OVERRIDES { overrides: VARIABLES => atomic_until(TopologyListsMerge) [items(1000)] }
    WORKERS {
        machineDeployments: Keyed(&DEPLOYMENT, &["name"]) => atomic_until(TopologyListsMerge) [items(2000)],
        machinePools: Keyed(&POOL, &["name"]) => atomic_until(TopologyListsMerge) [items(2000)],
    }
    CONTROL_PLANE includes CONTROL_PLANE_SETTINGS {
        replicas: Integer => pointer,
        rollout: ROLLOUT_AFTER => since(HasTopologyRolloutAfter) [NOT_EMPTY],
        machineHealthCheck: CONTROL_PLANE_HEALTH_SWITCH => only(V1Beta1) pointer,
        healthCheck: CONTROL_PLANE_HEALTH_SWITCH => only(V1Beta2),
        variables: OVERRIDES => pointer_in(V1Beta1) since(ControlPlaneVariableOverrides),
    }
    WORKER {
        metadata: METADATA,
        name: Text => always [REQUIRED, length(63), SUBDOMAIN.only(V1Beta2)],
        replicas: Integer => pointer,
        variables: OVERRIDES => pointer_in(V1Beta1),
    }
    DEPLOYMENT includes WORKER DEPLOYMENT_SETTINGS {
        machineHealthCheck: DEPLOYMENT_HEALTH_SWITCH => only(V1Beta1) pointer,
        healthCheck: DEPLOYMENT_HEALTH_SWITCH => only(V1Beta2),
        rollout: ROLLOUT_AFTER => only(V1Beta1) since(HasTopologyRolloutAfter) [NOT_EMPTY],
        rollout: DEPLOYMENT_ROLLOUT => only(V1Beta2),
    }
    POOL includes WORKER POOL_SETTINGS { failureDomains: TEXTS => [items(100), length(256)] }
    ROLLOUT_AFTER { after: Time => since(HasTopologyRolloutAfter) }
    ROLLOUT_STRATEGY { strategy: STRATEGY }
    DEPLOYMENT_ROLLOUT includes ROLLOUT_AFTER ROLLOUT_STRATEGY {}
    SWITCH { enable: Flag => only(V1Beta1) pointer, enabled: Flag => only(V1Beta2) pointer }
    CONTROL_PLANE_HEALTH_SWITCH includes CONTROL_PLANE_HEALTH SWITCH {}
    DEPLOYMENT_HEALTH_SWITCH includes DEPLOYMENT_HEALTH SWITCH {}

    pub(super) CLUSTER_CLASS {
        availabilityGates: GATES => since(HasOwnerReadinessGates) [items(32)],
        infrastructure: INFRASTRUCTURE_CLASS => [REQUIRED.only(V1Beta2)],
        infrastructureNamingStrategy: NAMING => only(V1Beta1) pointer since(HasInfrastructureNaming),
        controlPlane: CONTROL_PLANE_CLASS => [REQUIRED.only(V1Beta2)],
        workers: WORKER_CLASSES,
        variables: List(&VARIABLE_DEFINITION) => [items(1000)],
        patches: List(&PATCH) => [items(1000)],
        upgrade: UPGRADE => since(HasUpgradePlans) backported [NOT_EMPTY],
        kubernetesVersions: TEXTS => since(HasUpgradePlans) backported [items(100), NOT_EMPTY, length(256)],
    }
    TEMPLATE {
        ref: OBJECT_REF => only(V1Beta1) pointer atomic [REQUIRED],
        templateRef: TEMPLATE_REF => only(V1Beta2) [REQUIRED],
    }
    NAMING { template: Text => pointer_in(V1Beta1) [length(1024)] }
    NAMED { namingStrategy: NAMING => only(V1Beta1) pointer, naming: NAMING => only(V1Beta2) }
    INFRASTRUCTURE_CLASS includes TEMPLATE { naming: NAMING => only(V1Beta2) }
    CONTROL_PLANE_CLASS includes TEMPLATE NAMED CONTROL_PLANE_SETTINGS {
        machineInfrastructure: TEMPLATE => pointer_in(V1Beta1),
        machineHealthCheck: CONTROL_PLANE_HEALTH => only(V1Beta1) pointer,
        healthCheck: CONTROL_PLANE_HEALTH => only(V1Beta2),
    }
    WORKER_CLASSES {
        machineDeployments: Keyed(&DEPLOYMENT_CLASS, &["class"]) => atomic_until(TopologyListsMerge) [items(100)],
        machinePools: Keyed(&POOL_CLASS, &["class"]) => atomic_until(TopologyListsMerge) [items(100)],
    }
    WORKER_CLASS includes NAMED {
        template: WORKER_TEMPLATES => only(V1Beta1) [REQUIRED],
        metadata: METADATA => only(V1Beta2),
        bootstrap: TEMPLATE => only(V1Beta2) [REQUIRED],
        infrastructure: TEMPLATE => only(V1Beta2) [REQUIRED],
    }
    WORKER_TEMPLATES { metadata: METADATA, bootstrap: TEMPLATE => [REQUIRED], infrastructure: TEMPLATE => [REQUIRED] }
    DEPLOYMENT_CLASS includes WORKER_CLASS DEPLOYMENT_SETTINGS {
        machineHealthCheck: DEPLOYMENT_HEALTH => only(V1Beta1) pointer,
        healthCheck: DEPLOYMENT_HEALTH => only(V1Beta2),
        rollout: ROLLOUT_STRATEGY => only(V1Beta2),
    }
    POOL_CLASS includes WORKER_CLASS POOL_SETTINGS { failureDomains: TEXTS => [items(100), EMPTY, length(256)] }
    UPGRADE { external: UPGRADE_EXTENSION => [NOT_EMPTY] }
    UPGRADE_EXTENSION { generateUpgradePlanExtension: Text => [length(512)] }

    VARIABLE_DEFINITION {
        name: Text => always [REQUIRED, length(256)],
        required: Flag => pointer_in(V1Beta2) always [REQUIRED],
        metadata: METADATA => only(V1Beta1),
        deprecatedV1Beta1Metadata: METADATA => only(V1Beta2),
        schema: VARIABLE_SCHEMA => [REQUIRED],
    }
    VARIABLE_SCHEMA { openAPIV3Schema: SCHEMA => [REQUIRED] }
    // A CRD cannot recurse, so to the API server the nested schemas are free-form.
    SCHEMA {
        description: Text => [length(4096)],
        example: Any,
        default: Any,
        type: Text => [one_of(&TYPES).when(HasSizeBounds), REQUIRED.unless(VariableSchemaCombinators)],
        format: Text => [length(32)],
        enum: List(&Any) => [items(100), EMPTY],
        properties: Any,
        additionalProperties: Any,
        required: TEXTS => [items(1000), length(256)],
        minProperties: Integer => pointer since(VariableCelRules) [INT64],
        maxProperties: Integer => pointer since(VariableCelRules) [INT64],
        items: Any,
        minItems: Integer => pointer [INT64],
        maxItems: Integer => pointer [INT64],
        uniqueItems: Flag => pointer_in(V1Beta2),
        minLength: Integer => pointer [INT64],
        maxLength: Integer => pointer [INT64],
        pattern: Text => [length(512)],
        minimum: Integer => pointer [INT64],
        maximum: Integer => pointer [INT64],
        exclusiveMinimum: Flag => pointer_in(V1Beta2),
        exclusiveMaximum: Flag => pointer_in(V1Beta2),
        allOf: Any => since(VariableSchemaCombinators),
        anyOf: Any => since(VariableSchemaCombinators),
        oneOf: Any => since(VariableSchemaCombinators),
        not: Any => since(VariableSchemaCombinators),
        "x-kubernetes-int-or-string": Flag => pointer_in(V1Beta2) since(VariableSchemaCombinators),
        "x-kubernetes-preserve-unknown-fields": Flag => pointer_in(V1Beta2),
        "x-kubernetes-validations": Keyed(&RULE, &["rule"]) => since(VariableCelRules) [items(100)],
        "x-metadata": METADATA => pointer_in(V1Beta1) since(VariableCelRules),
    }
    RULE {
        rule: Text => always [REQUIRED, length(4096)],
        message: Text => [length(512)],
        messageExpression: Text => [length(1024)],
        reason: Text => [one_of(&REASONS), default(|| json!(REASONS[0]))],
        fieldPath: Text => [length(512)],
    }

    PATCH {
        name: Text => always [REQUIRED, length(256)],
        description: Text => [length(1024)],
        enabledIf: Text => pointer_in(V1Beta1) [length(256)],
        definitions: List(&DEFINITION) => [items(100), EMPTY],
        external: EXTERNAL => pointer,
    }
    DEFINITION { selector: SELECTOR => [REQUIRED], jsonPatches: List(&OPERATION) => always [REQUIRED, items(100)] }
    SELECTOR {
        apiVersion: Text => always [REQUIRED, length(512), length(317).only(V1Beta2), GROUP_VERSION.only(V1Beta2)],
        kind: Text => always [REQUIRED, length(256), length(63).only(V1Beta2), KIND.only(V1Beta2)],
        matchResources: TARGETS => [REQUIRED],
    }
    TARGETS {
        controlPlane: Flag => pointer_in(V1Beta2),
        infrastructureCluster: Flag => pointer_in(V1Beta2),
        machineDeploymentClass: NAMES => pointer,
        machinePoolClass: NAMES => pointer,
    }
    NAMES { names: TEXTS => [items(100), EMPTY, length(256)] }
    OPERATION {
        op: Text => always [REQUIRED, one_of(&["add", "replace", "remove"]).when(HasSizeBounds)],
        path: Text => always [REQUIRED, length(512)],
        value: Any,
        valueFrom: VALUE_SOURCE => pointer,
    }
    VALUE_SOURCE {
        variable: Text => pointer_in(V1Beta1) [length(256)],
        template: Text => pointer_in(V1Beta1) [length(10_240)],
    }
    EXTERNAL {
        generateExtension: Text => only(V1Beta1) pointer [length(512)],
        validateExtension: Text => only(V1Beta1) pointer [length(512)],
        generatePatchesExtension: Text => only(V1Beta2) [length(512)],
        validateTopologyExtension: Text => only(V1Beta2) [length(512)],
        discoverVariablesExtension: Text => pointer_in(V1Beta1) [length(512)],
        settings: Map(&Text),
    }
}
