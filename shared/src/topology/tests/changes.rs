use super::*;
use crate::report::UpdateAction;

#[test]
fn a_variable_is_traced_through_its_patch_to_the_clusters_line() {
    let report = plan(&fleet(), &fleet().with_variable("auditBackups", json!(20)));
    let change = first_change(&report);
    let cause = change.cause.as_ref().unwrap();
    assert_eq!(moves(&report), "controlPlane replace 3");
    assert_eq!((&change.from, &change.to), (&Some(json!("10").into()), &Some(json!("20").into())));
    assert_eq!((cause.patch.as_deref(), &cause.variables[..]), (Some("audit"), &["auditBackups".to_owned()][..]));
    assert_eq!(line_of(cause), ("Cluster/shop", r#""value": 20"#));
}

#[test]
fn a_template_edited_in_place_rotates_its_copies_in_every_namespace() {
    let other = fleet().only(CLUSTER).set(CLUSTER, "metadata", json!({"name": "ledger", "namespace": "finance"}));
    let fleet = fleet().and(&other);
    let edited = fleet.set("KubeadmConfigTemplate/", "spec.template.spec.preKubeadmCommands.0", json!("swapoff -a"));
    let report = plan(&fleet, &edited.only("KubeadmConfigTemplate/"));
    let cause = first_change(&report).cause.as_ref().unwrap();
    assert_eq!(moves(&report), "batch replace 2; web replace 4");
    assert_eq!(cause.template.as_deref(), Some("KubeadmConfigTemplate/worker"));
    assert_eq!(line_of(cause), ("KubeadmConfigTemplate/worker", r#""swapoff -a""#));
}

#[test]
fn a_field_that_a_patch_no_longer_writes_is_dropped() {
    let report = plan(
        &fleet().with_variable("registryMirror", json!("m.example")),
        &fleet().with_variable("auditBackups", json!(10)),
    );
    let change = first_change(&report);
    assert_eq!((&*moves(&report), &change.to), ("batch replace 1; web replace 2", &None));
    assert_eq!(change.cause.as_ref().unwrap().variables, ["registryMirror"]);
}

#[test]
fn edits_of_the_topology_move_just_their_own_worker() {
    let override_of = |size| json!({"overrides": [{"name": "instanceType", "value": size}]});
    let cases = [
        ("0.variables", override_of("m6i.2xlarge"), "web replace 2"),
        ("0.variables", override_of("m6i.xlarge"), ""),
        ("0.failureDomain", json!("b"), "web replace 2"),
        ("0.metadata.labels.team", json!("shop"), ""),
        ("0.deletion.nodeDrainTimeoutSeconds", json!(60), ""),
        ("0.replicas", json!(3), "web create 1"),
        ("1", json!(null), "batch delete 1"),
        ("1.name", json!("night"), "batch delete 1; night create 1"),
    ];
    for (path, value, expected) in cases {
        assert_eq!(
            moves(&plan(&fleet(), &fleet().set(CLUSTER, &format!("{WORKERS}.{path}"), value))),
            expected,
            "{path}"
        );
    }
}

#[test]
fn another_name_for_the_same_content_rotates_nothing() {
    let copy = fleet().only("KubeadmConfigTemplate/").set("KubeadmConfigTemplate/", "metadata.name", json!("worker-2"));
    let files = fleet().and(&copy).set(
        CLASS,
        "spec.workers.machineDeployments.0.bootstrap.templateRef.name",
        json!("worker-2"),
    );
    let report = plan(&fleet(), &files);
    let actions: Vec<_> = report.updates.iter().filter(|it| it.cluster.is_some()).map(|it| it.action).collect();
    assert_eq!((&*moves(&report), actions), ("", vec![UpdateAction::Update; 2]));
}

#[test]
fn a_move_to_another_class_is_blamed_on_the_line_that_names_it() {
    let next = fleet().with_worker_command("swap", "swapoff -a").only(CLASS).set(CLASS, "metadata.name", json!("next"));
    let report = plan(&fleet().and(&next), &fleet().set(CLUSTER, "spec.topology.classRef.name", json!("next")));
    assert_eq!(moves(&report), "batch replace 1; web replace 2");
    assert_eq!(line_of(first_change(&report).cause.as_ref().unwrap()), ("Cluster/shop", r#""name": "next""#));
}

#[test]
fn a_new_cluster_creates_all_its_machines() {
    assert_eq!(
        moves(&between(&fleet().without(CLUSTER), &fleet())),
        "batch create 1; controlPlane create 3; web create 2"
    );
}

#[test]
fn pruning_deletes_the_machines_of_a_cluster_that_is_gone() {
    let mut inputs = crate::Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.base) = (fleet().without(CLUSTER).manifests(), Some(fleet().manifests()));
    let deleted = |prune| {
        crate::plan(&inputs, &crate::Options { prune: Some(prune), ..Default::default() }).unwrap().summary.delete
    };
    assert_eq!((deleted(false), deleted(true)), (0, 6));
}

#[test]
fn what_a_class_changed_during_a_pause_is_rolled_out_when_it_ends() {
    let paused = fleet().set(CLUSTER, "spec.paused", json!(true));
    let edited = paused.with_worker_command("swap", "swapoff -a");
    let report = plan(&paused, &edited);
    assert_eq!((&*moves(&report), complaints(&report)), ("batch held 1; web held 2", vec!["change-waits"]));
    let state = paused.running().without(CLASS).and(&edited.only(CLASS));
    assert_eq!(moves(&against(&state, &fleet().only(CLUSTER))), "batch replace 1; web replace 2");
}

#[test]
fn an_edit_to_a_generated_object_is_undone() {
    let state = fleet().running();
    let report =
        against(&state, &state.only("MachineDeployment/shop-web").set("MachineDeployment/", "spec.replicas", json!(9)));
    assert_eq!((&*moves(&report), complaints(&report)), ("", vec!["generated-object-edited"]));
}
