//! A pool that is part way through a rollout.

use serde_json::json;

use super::*;

fn now(state: &Objects) -> String {
    let report = run(crate::rollout, &Objects::default(), state, None, "v1.13");
    assert!(report.machines.iter().flat_map(|it| it.reasons.last()).all(|reason| reason.preexisting));
    moves(&report).replace("batch ", "")
}

/// Four Machines, the first of which has this version.
fn with_machines(state: &Objects, version: &str) -> Objects {
    let machine = |index: usize| {
        let name = format!("node-{index}");
        let metadata =
            json!({"name": name, "namespace": "retail", "labels": {"cluster.x-k8s.io/cluster-name": "shop"}});
        let host = json!({"apiVersion": format!("{INFRASTRUCTURE}/v1beta1"), "kind": "AzureMachinePoolMachine",
            "metadata": metadata, "status": {"ready": true, "latestModelApplied": true}});
        let mut machine = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "metadata": metadata,
            "spec": {"clusterName": "shop", "version": if index == 0 { version } else { "v1.33.4" },
                "bootstrap": {"dataSecretName": ""},
                "infrastructureRef": {"apiGroup": INFRASTRUCTURE, "kind": host["kind"], "name": name}}});
        machine["metadata"]["ownerReferences"] = json!([{"kind": "MachinePool", "name": "batch", "controller": true}]);
        [machine, host]
    };
    state.and(&Objects((0..4).flat_map(machine).collect()))
}

#[test]
fn a_node_at_another_version_goes_if_its_provider_replaces_nodes_for_that() {
    for (pool, version, expected) in [
        (on_aws("{awsLaunchTemplate: {}}"), "v1.32.9", "replace 1"),
        (on_aws("{awsLaunchTemplate: {}}"), "v1.33.4-eks-1a2b", ""),
        (on_aws("{awsLaunchTemplate: {ami: {id: a}}}"), "v1.32.9", ""),
        (on_aws("{awsLaunchTemplate: {}, refreshPreferences: {disable: true}}"), "v1.32.9", ""),
        (on_eks("AWSManagedMachinePool", "{}"), "v1.32.9-eks-1a2b", "replace 1"),
        (on_eks("AWSManagedMachinePool", "{}"), "v1.33.1-eks-1a2b", ""),
        (elsewhere("AzureManagedMachinePool", "{}"), "v1.33.1", "replace 1"),
        (elsewhere("AzureManagedMachinePool", "{}"), "v1.33.7", ""),
        (elsewhere("AcmeMachinePool", "{}"), "v1.32.9", "unknown 1"),
    ] {
        let versions = json!([{"version": version, "replicas": 1}, {"version": "v1.33.4", "replicas": 3}]);
        let counted = pool.set(POOL, "status", json!({"replicas": 4, "versions": versions}));
        assert_eq!([now(&counted), now(&with_machines(&pool, version))], [expected; 2], "{version}");
        assert_eq!(outcome(&between(&counted, &counted)), "kept", "a base is taken as rolled out");
    }
}

#[test]
fn an_instance_without_the_latest_model_goes_unless_an_autoscaler_has_the_scale_set() {
    let updating = json!([{"type": "ScaleSetModelUpdated", "status": "False"}]);
    let pool = elsewhere("AzureMachinePool", "{}").set("AzureMachinePool/", "status.conditions", updating);
    assert_eq!(now(&pool), "unknown 4");
    let state = with_machines(&pool, "v1.33.4");
    assert_eq!(now(&state), "");
    let behind = state.set("AzureMachinePoolMachine/node-2", "status.latestModelApplied", Value::Null);
    assert_eq!(now(&behind), "replace 1");
    assert_eq!(
        now(&behind.set(POOL, "metadata.annotations", json!({"cluster.x-k8s.io/replicas-managed-by": "a"}))),
        ""
    );
    assert_eq!(now(&behind.set("Cluster/", "spec.paused", json!(true))), "held 1");
}

#[test]
fn a_status_that_tells_of_an_update_leaves_the_nodes_unknown() {
    for (kind, condition, expected) in [
        ("GCPManagedMachinePool", "{type: GKEMachinePoolUpdating, status: 'True'}", "unknown 4"),
        ("GCPManagedMachinePool", "{type: GKEMachinePoolUpdating, status: 'False'}", ""),
        ("AzureManagedMachinePool", "{type: AgentPoolsReady, status: 'False', reason: Creating}", "unknown 4"),
        ("AzureManagedMachinePool", "{type: AgentPoolsReady, status: 'False', reason: Failed}", ""),
    ] {
        let state = elsewhere(kind, "{}").set(kind, "status.conditions", json!([yaml(condition)]));
        assert_eq!(now(&state), expected, "{condition}");
    }
    let pool = on_aws("{}");
    assert_eq!(now(&pool.set(POOL, "status", json!({"replicas": 4, "upToDateReplicas": 1}))), "unknown 3");
    let reported = json!([{"type": "UpToDate", "status": "False"}]);
    assert_eq!(now(&with_machines(&pool, "v1.33.4").set("Machine/node-1", "status.conditions", reported)), "unknown 1");
}

#[test]
fn spare_nodes_are_the_sign_of_a_refresh_or_an_update_on_aws() {
    for (pool, kind, expected) in [
        (on_aws("{}"), "AWSMachinePool/", "unknown 4"),
        (on_aws("{refreshPreferences: {disable: true}}"), "AWSMachinePool/", ""),
        (on_eks("AWSManagedMachinePool", "{}"), "AWSManagedMachinePool/", "unknown 4"),
    ] {
        assert_eq!([4, 5].map(|nodes| now(&pool.set(kind, "status.replicas", json!(nodes)))), ["", expected]);
    }
}
