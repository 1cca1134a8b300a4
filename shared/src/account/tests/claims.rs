//! What is claimed, what is open, and what the report says of each.

use serde_json::{Value, json};

use super::{ALL_UNKNOWN, hosted, messages};
use crate::report::Action;
use crate::testing::*;

fn with_key(objects: &Objects, which: &str, section: &str, key: &str) -> Objects {
    objects.edit(which, |object| object["metadata"][section][key] = "x".into())
}

#[test]
fn an_infrastructure_clusters_edit_is_unknown_with_its_field_and_line() {
    let new = hosted().set("AWSCluster/", "spec.partition", json!("aws-cn"));
    for report in [between(&hosted(), &new), against(&hosted().running(), &new)] {
        assert_eq!((moves(&report), reasons(&report)), (ALL_UNKNOWN.into(), vec!["change-not-understood"]));
        let message = &report.machines[0].reasons[0].message;
        assert!(message.contains("spec.partition of AWSCluster net") && message.contains("settle"), "{message}");
        let cause = first_change(&report).cause.as_ref().unwrap();
        assert_eq!(line_of(cause), ("AWSCluster/net", r#""partition": "aws-cn""#));
    }
}

#[test]
fn a_class_that_edits_the_infrastructure_cluster_is_unknown_too() {
    let new = fleet().with_cluster_template("partition", json!("other"));
    for report in [between(&fleet(), &new), against(&fleet().running(), &new)] {
        assert_eq!(moves(&report), "batch unknown 1; controlPlane unknown 3; web unknown 2");
        assert_eq!(first_change(&report).path, "spec.partition");
    }
}

#[test]
fn a_machine_that_goes_anyway_is_not_unknown() {
    let new = hosted().set("AWSCluster/", "spec.partition", json!("aws-cn"));
    let new = new.set("MachineDeployment/", "spec.template.spec.infrastructureRef.name", json!("large"));
    assert_eq!(moves(&between(&hosted(), &new)), "controlPlane unknown 3; web replace 4");
}

#[test]
fn only_a_pause_of_the_whole_cluster_holds_an_open_edit() {
    let edit = |old: &Objects| between(old, &old.set("AWSCluster/", "spec.partition", json!("aws-cn")));
    let paused = hosted().set("Cluster/", "spec.paused", json!(true));
    assert_eq!(moves(&edit(&paused)), "controlPlane held 3; web held 4");

    let old = hosted().set("MachineDeployment/", "spec.paused", json!(true));
    let new = old.set("MachineDeployment/", "spec.template.spec.infrastructureRef.name", json!("large"));
    assert_eq!(moves(&between(&old, &new)), "web held 4");
    assert_eq!(moves(&between(&old, &new.set("AWSCluster/", "spec.partition", json!("aws-cn")))), ALL_UNKNOWN);
}

#[test]
fn a_field_that_our_tables_lack_is_unknown_for_the_machines_it_is_about() {
    let plan = |old: &Objects, new: &Objects| run(crate::plan, new, &Objects::default(), Some(old), "v1.99");
    for (which, path, expected) in [
        ("Cluster/", "spec.topology.workers.machineDeployments.1.pin", "batch unknown 1"),
        ("Cluster/", "spec.topology.controlPlane.pin", "controlPlane unknown 3"),
        ("Cluster/", "spec.pin", "batch unknown 1; controlPlane unknown 3; web unknown 2"),
        ("ClusterClass/", "spec.pin", "batch unknown 1; controlPlane unknown 3; web unknown 2"),
    ] {
        let old = fleet().set(which, path, json!("a"));
        for new in [json!("b"), Value::Null] {
            assert_eq!(moves(&plan(&old, &old.set(which, path, new))), expected, "{path}");
        }
        assert_eq!(moves(&plan(&old, &old)), "", "{path}");
    }
    let new = plain().set("MachineDeployment/", "spec.deletion.pin", json!("a"));
    assert!(reasons(&plan(&plain(), &new)).contains(&"change-not-understood"));
}

#[test]
fn the_fields_of_a_variables_value_are_the_users_own() {
    let schema = json!({"type": "object", "properties": {"team": {"type": "string"}}});
    let definition = json!({"name": "unused", "required": false, "schema": {"openAPIV3Schema": schema}});
    let class = fleet().set("ClusterClass/", "spec.variables.99", definition);
    let with =
        |team| class.set("Cluster/", "spec.topology.variables.99", json!({"name": "unused", "value": {"team": team}}));
    let report = between(&with("a"), &with("b"));
    assert_eq!((report.admitted, report.updates.len(), moves(&report)), (true, 1, String::new()));
}

#[test]
fn labels_and_annotations_are_open_only_in_cluster_apis_own_domains() {
    for (which, key, expected) in [
        ("AWSCluster/", "team", ""),
        ("AWSCluster/", "multicluster.x-k8s.io/set", ""),
        ("AWSCluster/", "clusterctl.cluster.x-k8s.io/move", ""),
        ("AWSCluster/", "cluster.x-k8s.io/paused", ""),
        ("AWSCluster/", "cluster.x-k8s.io/managed-by", ALL_UNKNOWN),
        ("AWSCluster/", "aws.infrastructure.cluster.x-k8s.io/anything", ALL_UNKNOWN),
        ("Cluster/", "cluster.x-k8s.io/watch-filter", ALL_UNKNOWN),
        ("MachineDeployment/", "cluster.x-k8s.io/from-the-future", "web unknown 4"),
        ("MachineDeployment/", "pre-drain.delete.hook.machine.cluster.x-k8s.io/backup", ""),
        ("KubeadmControlPlane/", "controlplane.cluster.x-k8s.io/skip-coredns", ""),
    ] {
        for section in ["labels", "annotations"] {
            assert_eq!(moves(&between(&hosted(), &with_key(&hosted(), which, section, key))), expected, "{key}");
        }
    }
    let paused = with_key(&hosted(), "AWSCluster/", "annotations", "cluster.x-k8s.io/paused");
    assert_eq!(moves(&between(&paused, &hosted())), ALL_UNKNOWN);

    let handed_down = |key: &str| {
        let metadata = json!({"annotations": {key: "2030-01-01T00:00:00Z"}});
        moves(&between(&plain(), &plain().set("KubeadmControlPlane/", "spec.machineTemplate.metadata", metadata)))
    };
    assert_eq!(handed_down("machine.cluster.x-k8s.io/certificates-expiry"), "controlPlane unknown 3");
    assert_eq!(handed_down("team.node.cluster.x-k8s.io/since"), "");
}

#[test]
fn another_projects_annotation_is_the_users_own() {
    let new = with_key(&plain(), "MachineDeployment/", "annotations", "multicluster.x-k8s.io/restarted");
    assert_eq!(complaints(&between(&plain(), &new)).last(), Some(&"edit-reaches-no-machine"));
}

#[test]
fn a_new_pod_range_is_kept_with_a_warning_where_kubeadm_made_the_cluster() {
    let ranged = |old: &Objects| old.set("Cluster/", "spec.clusterNetwork.pods.cidrBlocks", json!(["10.8.0.0/16"]));
    let report = between(&plain(), &ranged(&plain()));
    assert_eq!(moves(&report), "");
    assert!(messages(&report, "edit-reaches-no-machine")[0].contains("clusterNetwork"));

    let other = plain().without("KubeadmControlPlane/").set(
        "Cluster/",
        "spec.controlPlaneRef.kind",
        json!("OtherControlPlane"),
    );
    assert_eq!(moves(&between(&other, &ranged(&other))), "web unknown 4");
    let moved = plain().set("Cluster/", "spec.controlPlaneEndpoint", json!({"host": "api.example", "port": 443}));
    assert_eq!(moves(&between(&plain(), &moved)), ALL_UNKNOWN);
}

#[test]
fn an_edit_that_is_not_stored_says_so() {
    let single = plain().set("KubeadmControlPlane/", "spec.replicas", json!(1));
    for (path, value, why) in [
        ("spec.replicas", Value::Null, "comes back as a default"),
        ("spec.version", json!("1.33.4"), "rewritten"),
        ("spec.rollout.strategy.type", json!("RollingUpdate"), "changes nothing that is stored"),
    ] {
        let report = between(&single, &single.set("KubeadmControlPlane/", path, value));
        let [message] = messages(&report, "edit-not-stored")[..] else { panic!("{path}: {:?}", report.findings) };
        assert!(message.contains(why), "{message}");
    }
    let stored = between(&single, &plain());
    assert!(messages(&stored, "edit-not-stored").is_empty());
}

#[test]
fn many_harmless_changes_make_one_note() {
    let maps = |value: &str| {
        let map = |index| {
            json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": value},
                "metadata": {"name": format!("app-{index}"), "namespace": "retail"}})
        };
        plain().and(&Objects((0..30).map(map).collect()))
    };
    let report = between(&maps("1"), &maps("2"));
    let expected = "the change to ConfigMap app-0 and 29 more removes no Machine: no running Cluster depends on it";
    assert_eq!(messages(&report, "harmless-change"), [expected]);
    assert!(report.machines.iter().all(|machine| machine.action == Action::Keep));
    // A state does not show whether such objects change at all.
    assert!(messages(&against(&plain().running(), &maps("2")), "harmless-change").is_empty());
}

#[test]
fn a_pool_without_machines_is_a_blind_spot() {
    let pool = Objects::parse(include_str!("../../../codes/scenes/pool.yaml"));
    let infrastructure = hosted().only("AWSCluster/").set("AWSCluster/", "metadata.name", json!("depot"));
    let old = pool.and(&infrastructure);
    let state = old.running().set("MachinePool/", "status.replicas", json!(2));
    let report = against(&state, &old.set("AWSCluster/", "spec.partition", json!("aws-cn")));
    let is_told = report.findings.iter().any(|it| it.blind_spot && it.code == "change-not-understood");
    assert!(is_told || report.summary.unknown == 2, "{report:?}");
    assert_eq!(moves(&against(&state, &old)), "");
}
