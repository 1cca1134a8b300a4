//! How many nodes a pool has, and how fast they go.

use serde_json::json;

use super::*;
use crate::report::{Pace, Size};

fn autoscaled() -> Objects {
    let annotations = json!({"cluster.x-k8s.io/replicas-managed-by": "external-autoscaler"});
    on_eks("AWSManagedMachinePool", "{scaling: {minSize: 20, maxSize: 60}}").set(
        POOL,
        "metadata.annotations",
        annotations,
    )
}

#[test]
fn an_outside_autoscaler_gives_a_range_and_undoes_the_replicas() {
    let plan = |which, path, value| between(&autoscaled(), &autoscaled().set(which, path, value));
    let report = plan(POOL, VERSION, json!("v1.34.0"));
    assert_eq!((report.summary.replace, report.summary.above_minimum, complaints(&report)), (60, 40, vec![]));
    assert_eq!(report.owners[1].autoscaled, Some(Size { min: 20, max: 60 }));

    let report = plan(POOL, "spec.replicas", json!(2));
    assert_eq!((outcome(&report), report.summary.keep), ("kept".into(), 20));
    assert_eq!(outcome(&plan("AWSManagedMachinePool/", "spec.scaling.maxSize", json!(50))), "unknown 10");
    assert_eq!(outcome(&plan(POOL, "metadata.annotations", json!({}))), "delete 56; unknown 4");
}

#[test]
fn a_state_counts_the_nodes_of_a_pool_that_has_no_machines() {
    let state = autoscaled().running().set(POOL, "status.replicas", json!(30));
    let plan = |which, path, value| against(&state, &autoscaled().set(which, path, value));
    assert_eq!(against(&state, &autoscaled()).summary.keep, 30);
    assert_eq!(outcome(&plan(POOL, VERSION, json!("v1.34.0"))), "replace 30");
    assert_eq!(outcome(&plan(POOL, "spec.replicas", json!(2))), "kept");
    assert_eq!(outcome(&plan("AWSManagedMachinePool/", "spec.scaling.maxSize", json!(25))), "unknown 5");
    assert_eq!(outcome(&plan("AWSManagedMachinePool/", "spec.scaling.minSize", json!(32))), "create 2");
}

#[test]
fn a_cloud_that_autoscales_needs_no_annotation() {
    for (kind, spec) in [
        ("AzureManagedMachinePool", "{scaling: {minSize: 2, maxSize: 7}}"),
        ("GCPManagedMachinePool", "{scaling: {minCount: 2, maxCount: 7}}"),
        ("AzureASOManagedMachinePool", "{resources: [{spec: {enableAutoScaling: true, minCount: 2, maxCount: 7}}]}"),
    ] {
        let old = elsewhere(kind, spec);
        assert_eq!(outcome(&between(&old, &old.set(POOL, VERSION, json!("v1.34.0")))), "replace 7", "{kind}");
    }
}

#[test]
fn the_pace_is_the_pools_own_and_absent_where_no_field_says() {
    let pace = |at_a_time, spare_hosts, unavailable| Some(Pace { at_a_time, spare_hosts, unavailable });
    for (kind, spec, expected) in [
        ("AWSMachinePool", "{awsLaunchTemplate: {}}", pace(2, 0, 2)),
        (
            "AWSMachinePool",
            "{refreshPreferences: {minHealthyPercentage: 100, maxHealthyPercentage: 125}}",
            pace(5, 5, 0),
        ),
        ("AWSManagedMachinePool", "{}", pace(1, 0, 1)),
        ("AWSManagedMachinePool", "{updateConfig: {maxUnavailablePercentage: 50}}", pace(10, 0, 10)),
        ("AzureMachinePool", "{strategy: {rollingUpdate: {maxSurge: 12%, maxUnavailable: 12%}}}", pace(5, 3, 2)),
        ("AzureManagedMachinePool", "{}", None),
    ] {
        let old = elsewhere(kind, spec).set(POOL, "spec.replicas", json!(20));
        let report = between(&old, &old.set(POOL, VERSION, json!("v1.34.0")));
        assert_eq!((report.summary.replace, report.owners[0].pace), (20, expected), "{kind} {spec}");
    }
}

#[test]
fn azure_refuses_a_new_scale_set_that_could_replace_no_node() {
    for (pace, is_admitted) in [("{maxSurge: 0}", false), ("{maxSurge: 0, maxUnavailable: 1}", true), ("{}", true)] {
        let files = elsewhere("AzureMachinePool", &format!("{{strategy: {{rollingUpdate: {pace}}}}}"));
        let report = run(crate::validate, &files, &Objects::default(), None, "v1.13");
        assert_eq!(report.admitted, is_admitted, "{pace}: {:?}", report.findings);
    }
}
