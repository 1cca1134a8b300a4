use super::*;

const EVERYTHING: &str = "batch unknown 1; controlPlane unknown 3; web unknown 2";

fn with_extension(fleet: &Objects, position: usize) -> Objects {
    fleet.edit(CLASS, |class| {
        let patch = json!({"name": "cloud", "external": {"generatePatchesExtension": "generate.cloud"}});
        class["spec"]["patches"].as_array_mut().unwrap().insert(position, patch);
    })
}

#[test]
fn an_external_patch_that_gets_anything_new_makes_the_whole_cluster_unknown() {
    let fleet = with_extension(&fleet(), 3);
    let cases = [
        (fleet.clone(), ""),
        (fleet.set(CLASS, "spec.patches.3.external.settings", json!({"zone": "b"})), EVERYTHING),
        (fleet.with_variable("auditBackups", json!(20)), EVERYTHING),
        (
            fleet.set(CLUSTER, &format!("{WORKERS}.9"), json!({"class": "general", "name": "new", "replicas": 0})),
            EVERYTHING,
        ),
        (fleet.set(CLUSTER, &format!("{WORKERS}.0.failureDomain"), json!("b")), "web replace 2"),
        (fleet.upgraded("v1.33.5"), "batch replace 1; controlPlane replace 3; web replace 2"),
    ];
    for (files, expected) in cases {
        assert_eq!(moves(&plan(&fleet, &files)), expected);
    }
    assert_eq!(moves(&plan(&fleet, &self::fleet())), EVERYTHING);
}

#[test]
fn an_unknown_machine_still_shows_the_changes_that_we_know() {
    let fleet = with_extension(&fleet(), 3);
    let report = plan(&fleet, &fleet.with_variable("auditBackups", json!(20)));
    assert_eq!((reasons(&report), &first_change(&report).to), (vec!["external-patch"], &Some(json!("20").into())));
}

#[test]
fn an_inline_patch_after_the_extension_is_certain_and_what_the_extension_wrote_is_no_drift() {
    let fleet = with_extension(&fleet(), 0);
    assert_eq!(moves(&plan(&fleet, &fleet.with_variable("auditBackups", json!(20)))), "controlPlane replace 3");
    let state = fleet.running().set(
        "KubeadmConfigTemplate/shop-",
        "spec.template.spec.preKubeadmCommands.0",
        json!("extension"),
    );
    assert_eq!(moves(&run(crate::rollout, &Objects::default(), &state, None, "v1.13")), "");
}

#[test]
fn a_random_value_is_unknown() {
    let report = plan(&fleet(), &fleet().with_worker_command("dice", "echo {{ randInt 1 6 }}"));
    assert_eq!(
        (&*moves(&report), complaints(&report)),
        ("batch unknown 1; web unknown 2", vec!["patch-unpredictable"])
    );
}

#[test]
fn a_providers_edited_value_is_a_change_and_a_dropped_one_may_be_defaulted() {
    let sized =
        |size: Value| fleet().on_acme().set("AcmeMachineTemplate/worker", "spec.template.spec.rootVolumeSize", size);
    assert_eq!(moves(&plan(&sized(json!(40)), &sized(json!(80)))), "batch replace 1; web replace 2");
    let report = plan(&sized(json!(40)), &sized(json!(null)));
    assert_eq!((&*moves(&report), reasons(&report)), ("batch unknown 1; web unknown 2", vec!["provider-may-default"]));
}

#[test]
fn a_field_that_the_provider_added_is_no_change() {
    let state = fleet().running().set("AWSMachineTemplate/shop-", "spec.template.spec.imageLookup", json!("default"));
    assert_eq!(moves(&against(&state, &fleet().with_variable("auditBackups", json!(20)))), "controlPlane replace 3");
}

#[test]
fn another_providers_control_plane_is_unknown_only_when_it_changes() {
    let fleet = (fleet().set("KubeadmControlPlaneTemplate/", "kind", json!("RKE2ControlPlaneTemplate")))
        .set(CLASS, "spec.controlPlane.templateRef.kind", json!("RKE2ControlPlaneTemplate"))
        .set(CLASS, "spec.patches.0.definitions.0.selector.kind", json!("RKE2ControlPlaneTemplate"));
    assert_eq!(moves(&between(&fleet, &fleet.with_variable("auditBackups", json!(20)))), "controlPlane unknown 3");
    assert_eq!(
        moves(&between(&fleet, &fleet.with_variable("instanceType", json!("m6i.2xlarge")))),
        "batch replace 1; web replace 2"
    );
}

#[test]
fn a_missing_class_or_template_is_never_no_change() {
    let fleet = || fleet().on_acme();
    let edit = fleet().set("AcmeMachineTemplate/control-plane", "spec.template.spec.instanceType", json!("m7i.large"));
    let edit = edit.only("AcmeMachineTemplate/");
    for gap in [CLASS, "KubeadmControlPlaneTemplate/"] {
        assert_eq!(moves(&against(&fleet().running().without(gap), &edit)), EVERYTHING, "{gap}");
        assert_eq!(moves(&between(&fleet().without(gap), &edit)), EVERYTHING, "{gap}");
    }
    assert_eq!(moves(&against(&fleet().running().without(CLASS), &fleet().only("KubeadmConfigTemplate/"))), "");
}

#[test]
fn a_state_of_manifests_alone_is_unknown_where_the_edit_reaches() {
    assert_eq!(
        moves(&against(&fleet(), &fleet().with_worker_command("swap", "swapoff -a"))),
        "batch unknown 1; web unknown 2"
    );
}

#[test]
fn a_patch_to_a_template_that_the_input_lacks_is_not_no_change() {
    let edit = fleet().with_worker_command("swap", "swapoff -a").only(CLASS);
    let report = against(&fleet().running().without("KubeadmConfigTemplate/worker"), &edit);
    assert_eq!((report.summary.keep, complaints(&report)), (0, vec!["template-not-found"]));
}

#[test]
fn what_an_extension_would_have_written_during_a_pause_is_unknown() {
    let fleet = with_extension(&fleet(), 3);
    let paused = fleet.set(CLUSTER, "spec.paused", json!(true)).running();
    assert_eq!(moves(&against(&paused, &fleet)), EVERYTHING);
}

const NETWORK: &str = "AWSClusterTemplate";

fn with_network_patch(fleet: &Objects, field: &str, template: &str) -> Objects {
    let path = format!("/spec/template/spec/{field}");
    fleet.with_patch("network", NETWORK, json!({"op": "add", "path": path, "valueFrom": {"template": template}}))
}

fn in_another_partition(fleet: &Objects) -> Objects {
    fleet.with_cluster_template("partition", json!("aws-cn"))
}

#[test]
fn an_external_patch_hides_no_edit_to_the_infrastructure_cluster() {
    let extended = with_extension(&fleet(), 3);
    let patched_first = with_extension(&with_network_patch(&fleet(), "zone", "b"), 4);
    let patched_last = with_network_patch(&extended, "zone", "b");
    let [inside_a, inside_b] = ["a", "b"].map(|zone| with_network_patch(&extended, "ofExtension/zone", zone));
    let (by_extension, by_patch) = ("external-patch", "patch-unpredictable");
    for (from, to, reason) in [
        (&extended, &in_another_partition(&extended), by_extension),
        (&extended, &patched_first, by_extension),
        (&patched_last, &extended, by_extension),
        (&inside_a, &inside_b, by_patch),
    ] {
        let report = between(from, to);
        assert_eq!((&*moves(&report), reasons(&report)), (EVERYTHING, vec![reason]));
        assert_eq!(moves(&against(&from.running(), to)), EVERYTHING);
    }
}

#[test]
fn a_random_value_in_the_infrastructure_cluster_is_unknown_only_when_its_inputs_change() {
    let random = |field, template| with_network_patch(&fleet(), field, template);
    let dice = random("vpc", "{{ .auditBackups }}-{{ randInt 1 6 }}");
    for (from, to) in [
        (&fleet(), &dice),
        (&dice, &fleet()),
        (&dice, &random("vpc", "{{ .auditBackups }}-{{ randInt 7 9 }}")),
        (&dice, &random("subnet", "{{ .auditBackups }}-{{ randInt 1 6 }}")),
    ] {
        assert_eq!(moves(&between(from, to)), EVERYTHING);
    }
    assert_eq!(moves(&against(&fleet().running(), &dice)), EVERYTHING);
    let report = between(&dice, &dice.with_variable("auditBackups", json!(20)));
    assert_eq!(moves(&report), "batch unknown 1; controlPlane replace 3; web unknown 2");
    let report = between(&dice, &dice.with_variable("instanceType", json!("m6i.2xlarge")));
    assert_eq!(moves(&report), "batch replace 1; web replace 2");
}

#[test]
fn an_edit_to_an_infrastructure_cluster_that_the_input_lacks_is_not_no_change() {
    let state = fleet().running().without("AWSCluster/");
    assert_eq!(moves(&against(&state, &in_another_partition(&fleet()))), EVERYTHING);
    assert_eq!(moves(&against(&state, &fleet().with_variable("auditBackups", json!(20)))), "controlPlane replace 3");
    assert!(against(&fleet(), &in_another_partition(&fleet())).findings.iter().any(|it| it.blind_spot));
}
