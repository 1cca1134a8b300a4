use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::ApiVersion::{self, V1Beta1, V1Beta2};
use super::{cluster_configuration_to_v1beta2, path_in_v1beta1, to};
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::base::labels::{CONVERSION_DATA, take_annotation};
use crate::base::release::Release;
use crate::load::api::crds::Crds;
use crate::load::api::go_types::{self, samples};
use crate::load::diff;
use crate::testing::yaml;

fn object(kind: Kind, version: ApiVersion, spec: &str) -> Value {
    let api_version = format!("{}/{}", kind.group, version.as_str());
    json!({"apiVersion": api_version, "kind": kind.name, "metadata": {"name": "a"}, "spec": yaml(spec)})
}

fn convert(object: Value, target: ApiVersion) -> Value {
    to(object, target, &Crds::default())
}

/// A kind, and one spec in v1beta1 and in v1beta2.
const PAIRS: [(Kind, &str, &str); 11] = [
    (
        kinds::KUBEADM_CONFIG,
        "{clusterConfiguration: {apiServer: {extraArgs: {b: '', a: '1'}, timeoutForControlPlane: 4m0s}}}",
        "{clusterConfiguration: {apiServer: {extraArgs: [{name: a, value: '1'}, {name: b, value: ''}]}},
          initConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 240}},
          joinConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 240}}}",
    ),
    (
        kinds::KUBEADM_CONFIG_TEMPLATE,
        "{template: {spec: {joinConfiguration: {discovery: {timeout: 1m30s}, nodeRegistration: {taints: []}}}}}",
        "{template: {spec: {joinConfiguration: {timeouts: {tlsBootstrapSeconds: 90}, nodeRegistration: {taints: []}}}}}",
    ),
    (
        kinds::KUBEADM_CONTROL_PLANE,
        "{rolloutAfter: '2030-01-01T00:00:00Z', rolloutStrategy: {rollingUpdate: {maxSurge: 0}},
          machineTemplate: {nodeDrainTimeout: 0s, infrastructureRef: {apiVersion: a.io/v1beta1, kind: T, name: t}}}",
        "{rollout: {after: '2030-01-01T00:00:00Z', strategy: {rollingUpdate: {maxSurge: 0}}}, machineTemplate: {spec:
          {deletion: {nodeDrainTimeoutSeconds: 0}, infrastructureRef: {apiGroup: a.io, kind: T, name: t}}}}",
    ),
    (
        kinds::KUBEADM_CONTROL_PLANE_TEMPLATE,
        "{template: {spec: {rolloutBefore: {certificatesExpiryDays: 9}, remediationStrategy: {retryPeriod: 5s}}}}",
        "{template: {spec: {rollout: {before: {certificatesExpiryDays: 9}}, remediation: {retryPeriodSeconds: 5}}}}",
    ),
    (
        kinds::MACHINE_DEPLOYMENT,
        "{minReadySeconds: 5, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 20%, deletePolicy: Oldest}}}",
        "{template: {spec: {minReadySeconds: 5}}, deletion: {order: Oldest},
          rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 20%}}}}",
    ),
    (kinds::MACHINE_SET, "{replicas: 0, deletePolicy: Newest}", "{replicas: 0, deletion: {order: Newest}}"),
    (kinds::MACHINE_POOL, "{minReadySeconds: 5}", "{template: {spec: {minReadySeconds: 5}}}"),
    (
        kinds::MACHINE,
        "{bootstrap: {configRef: {apiVersion: b.io/v1beta1, kind: C, name: c}}}",
        "{bootstrap: {configRef: {apiGroup: b.io, kind: C, name: c}}}",
    ),
    (
        kinds::MACHINE_HEALTH_CHECK,
        "{maxUnhealthy: 40%, unhealthyConditions: [{type: Ready, status: Unknown, timeout: 5m0s}]}",
        "{remediation: {triggerIf: {unhealthyLessThanOrEqualTo: 40%}},
          checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]}}",
    ),
    (
        kinds::CLUSTER,
        "{topology: {class: c, classNamespace: ns, variables: [{name: v, value: {a: false, b: []}}],
          workers: {machineDeployments: [{name: w, machineHealthCheck: {enable: false}}]}}}",
        "{topology: {classRef: {name: c, namespace: ns}, variables: [{name: v, value: {a: false, b: []}}],
          workers: {machineDeployments: [{name: w, healthCheck: {enabled: false}}]}}}",
    ),
    (
        kinds::CLUSTER_CLASS,
        "{variables: [{name: v}], patches: [{name: p, external: {generateExtension: g}}],
          workers: {machineDeployments: [{class: w, template: {bootstrap: {ref: {apiVersion: b.io/v1, name: t}}}}]}}",
        "{variables: [{name: v, required: false}], patches: [{name: p, external: {generatePatchesExtension: g}}],
          workers: {machineDeployments: [{class: w, bootstrap: {templateRef: {apiVersion: b.io/v1, name: t}}}]}}",
    ),
];

#[test]
fn every_kind_converts_both_ways() {
    for (kind, old, new) in PAIRS {
        let (old, new) = (object(kind, V1Beta1, old), object(kind, V1Beta2, new));
        assert_eq!(convert(old.clone(), V1Beta2), new);

        let mut back = convert(new, V1Beta1);
        take_annotation(&mut back, CONVERSION_DATA);
        go_types::spec_of(kind).unwrap().canonicalise(&mut back["spec"], V1Beta1);
        assert_eq!(back, old);
    }
}

#[test]
fn v1beta2_loses_what_it_has_no_field_for() {
    let rows = [
        ("{clusterConfiguration: {clusterName: a, networking: {dnsDomain: b}}, useExperimentalRetryJoin: true}", "{}"),
        ("{initConfiguration: {apiVersion: a, kind: b}, ntp: {}}", "{}"),
        ("{files: [{path: a, append: false}]}", "{files: [{path: a}]}"),
        ("{diskSetup: {partitions: [{device: a}]}}", "{diskSetup: {partitions: [{device: a, layout: false}]}}"),
        (
            "{joinConfiguration: {discovery: {timeout: 1.9s}}}",
            "{joinConfiguration: {timeouts: {tlsBootstrapSeconds: 1}}}",
        ),
    ];
    for (old, new) in rows {
        assert_eq!(convert(object(kinds::KUBEADM_CONFIG, V1Beta1, old), V1Beta2)["spec"], yaml(new), "{old}");
    }
}

#[test]
fn the_annotation_restores_explicit_zeros_and_timeouts_but_not_the_order_of_arguments() {
    let round_trip = |spec| convert(convert(object(kinds::KUBEADM_CONFIG, V1Beta2, spec), V1Beta1), V1Beta2);
    let kept = "{files: [{path: a}, {path: b, append: false}], initConfiguration: {timeouts: {discoverySeconds: 7}}}";
    assert_eq!(round_trip(kept), object(kinds::KUBEADM_CONFIG, V1Beta2, kept));

    let unsorted = "{clusterConfiguration: {scheduler: {extraArgs: [{name: b, value: x}, {name: a, value: x}]}}}";
    assert_eq!(round_trip(unsorted).items_at("spec.clusterConfiguration.scheduler.extraArgs")[0]["name"], "a");
}

#[test]
fn a_status_moves_with_its_object() {
    let mut old = object(kinds::MACHINE_SET, V1Beta1, "{replicas: 2}");
    old["status"] = yaml("{readyReplicas: 2, conditions: [old], v1beta2: {readyReplicas: 1, conditions: [new]}}");
    let new = convert(old.clone(), V1Beta2);
    let expected =
        "{readyReplicas: 1, conditions: [new], deprecated: {v1beta1: {readyReplicas: 2, conditions: [old]}}}";
    assert_eq!(new["status"], yaml(expected));
    assert_eq!(convert(new, V1Beta1)["status"], old["status"]);
}

#[test]
fn a_machines_recorded_cluster_configuration_converts_alone() {
    let old = yaml("{etcd: {}, networking: {}, scheduler: {extraArgs: {v: '2'}}}");
    assert_eq!(cluster_configuration_to_v1beta2(old), yaml("{scheduler: {extraArgs: [{name: v, value: '2'}]}}"));
}

#[test]
fn a_path_leads_back_to_the_field_in_the_v1beta1_manifest() {
    let workers = FieldPath::of("spec.topology.workers.machineDeployments").key("w");
    let rows = [
        (kinds::CLUSTER, FieldPath::of("spec.topology.classRef.name"), "spec.topology.class"),
        (kinds::CLUSTER, workers.fields("deletion.order"), "[w].strategy.rollingUpdate.deletePolicy"),
        (kinds::MACHINE, FieldPath::of("spec.infrastructureRef.apiGroup"), "spec.infrastructureRef.apiVersion"),
        (kinds::MACHINE_DEPLOYMENT, FieldPath::of("spec.rollout.strategy.type"), "spec.strategy.type"),
        (kinds::MACHINE_DEPLOYMENT, FieldPath::of("metadata.name"), "metadata.name"),
    ];
    for (kind, path, expected) in rows {
        let old = path_in_v1beta1(kind, &path).to_string();
        assert!(old.ends_with(expected), "{path} gave {old}");
    }
}

#[test]
fn a_converted_object_has_only_fields_and_types_of_its_new_version() {
    let crds = Crds::default();
    for (source, target) in [(V1Beta1, V1Beta2), (V1Beta2, V1Beta1)] {
        for (_, object) in samples::objects(source, 10) {
            let kind = Kind::of_object(&object);
            let schema = crds.stand_ins.get(kind, target.as_str(), Release::NEWEST).unwrap();
            let mut converted = convert(object, target);
            let mistyped = schema.validate(&converted, None).into_iter().filter(|fault| fault.wanted.is_some());
            let faults = schema.prune(&mut converted).into_iter().chain(mistyped);
            let paths: Vec<_> = faults.map(|fault| fault.path.to_string()).collect();
            assert!(paths.is_empty(), "{} in {target:?}: {paths:?}", converted["kind"]);
        }
    }
}

#[test]
fn what_was_written_as_v1beta1_survives_being_read_and_written_as_v1beta1() {
    for (_, object) in samples::objects(V1Beta1, 20) {
        let stored = convert(object, V1Beta2);
        let again = convert(convert(stored.clone(), V1Beta1), V1Beta2);
        assert!(again == stored, "{}: {:?}", stored["kind"], diff::between(&stored, &again));
    }
}
