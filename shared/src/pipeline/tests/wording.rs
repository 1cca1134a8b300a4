//! Messages that name a cause which the edited line does not show.

use serde_json::{Value, json};

use crate::report::Report;
use crate::testing::{Objects, against, between, first_change, fleet, plain, run};

const PLANE: &str = "KubeadmControlPlane/";
const COMMANDS: &str = "spec.kubeadmConfigSpec.preKubeadmCommands";
const FLAGS: &str = "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs";

fn help_of<'r>(report: &'r Report, code: &str) -> &'r str {
    let finding = report.findings.iter().find(|it| it.code == code);
    finding.unwrap_or_else(|| panic!("no {code} in {:#?}", report.findings)).help.as_deref().unwrap_or_default()
}

fn reason_help(report: &Report) -> &str {
    report.machines.iter().flat_map(|it| &it.reasons).find_map(|it| it.help.as_deref()).unwrap_or_default()
}

fn validate(files: &Objects) -> Report {
    run(crate::validate, files, &Objects::default(), None, "v1.13")
}

#[test]
fn a_new_order_is_one_change_and_says_how_to_avoid_the_rollout() {
    let flag = |name| json!({"name": name, "value": "1"});
    let with = |path, items: Value| plain().set(PLANE, path, items);
    for (path, old, new) in [
        (COMMANDS, json!(["a", "b", "c"]), json!(["c", "a", "b"])),
        (FLAGS, json!([flag("a"), flag("b"), flag("c")]), json!([flag("c"), flag("a"), flag("b")])),
    ] {
        let report = between(&with(path, old), &with(path, new));
        assert_eq!(report.summary.replace, 3);
        assert!(first_change(&report).is_reordering(), "{path}");
        assert_eq!(first_change(&report).from, Some(json!(["a", "b", "c"]).into()));
        assert!(reason_help(&report).contains("old order"), "{path}");
    }
    let edited =
        between(&with(FLAGS, json!([flag("a"), flag("b")])), &with(FLAGS, json!([flag("b"), flag("a"), flag("c")])));
    assert_eq!(reason_help(&edited), "", "the old order alone would not avoid it");
}

#[test]
fn a_field_of_the_other_api_version_says_where_it_went() {
    let web = |path, value| plain().set("MachineDeployment/", path, value);
    let legacy = fleet().set("Cluster/", "apiVersion", "cluster.x-k8s.io/v1beta1".into());
    for (files, code, expected) in [
        (web("spec.minReadySeconds", json!(5)), "unknown-field", "in v1beta2 it is spec.template.spec.minReadySeconds"),
        (web("spec.revisionHistoryLimit", json!(5)), "unknown-field", "v1beta2 has no such field"),
        (plain().set(PLANE, FLAGS, json!({"v": "2"})), "unknown-field", "in v1beta2 it is a list"),
        (legacy, "unknown-field", "in v1beta1 it is spec.topology.class"),
    ] {
        let report = validate(&files);
        assert!(help_of(&report, code).contains(expected), "{expected}: {}", help_of(&report, code));
    }
    assert!(!help_of(&validate(&web("spec.replicaz", json!(1))), "unknown-field").contains("v1beta1"));
}

#[test]
fn a_default_that_was_stored_is_named_when_its_variable_goes() {
    let variable = json!({"name": "flavour", "required": false,
        "schema": {"openAPIV3Schema": {"type": "string", "default": "mint"}}});
    let base = fleet()
        .edit("ClusterClass/", |class| class["spec"]["variables"].as_array_mut().unwrap().push(variable.clone()));
    let report = between(&base, &fleet());
    assert!(help_of(&report, "reconcile-fails").contains("default"), "{:#?}", report.findings);
}

#[test]
fn a_rule_on_the_old_value_is_named_when_there_is_none() {
    let variable = json!({"name": "zone", "required": false, "schema": {"openAPIV3Schema":
        {"type": "string", "default": "a", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}}});
    let files = fleet()
        .edit("ClusterClass/", |class| class["spec"]["variables"].as_array_mut().unwrap().push(variable.clone()));
    let is_noted = |report: Report| report.findings.iter().any(|it| it.code == "old-value-unseen");
    assert!(is_noted(validate(&files)));
    assert!(!is_noted(between(&files, &files)));
    assert!(!is_noted(validate(&fleet())));
}

#[test]
fn drift_that_only_the_machine_has_may_come_from_a_webhook() {
    let state = plain().running().set("KubeadmConfig/", "spec.files", json!([{"path": "/a", "content": "x"}]));
    assert!(reason_help(&against(&state, &plain())).contains("webhook"));

    let with_file = plain().set(PLANE, "spec.kubeadmConfigSpec.files", json!([{"path": "/a", "content": "x"}]));
    let removal = against(&with_file.running(), &plain());
    assert_eq!((removal.summary.replace, reason_help(&removal)), (3, ""));
}

#[test]
fn every_owner_that_reads_an_edited_secret_is_named() {
    let files = json!([{"path": "/a", "contentFrom": {"secret": {"name": "trust", "key": "a"}}}]);
    let readers = plain().set(PLANE, "spec.kubeadmConfigSpec.files", files.clone());
    let readers = readers.set("KubeadmConfigTemplate/", "spec.template.spec.files", files);
    let namespace = readers.only(PLANE).0[0]["metadata"]["namespace"].clone();
    let with = |content| {
        readers.and(&Objects(vec![json!({"apiVersion": "v1", "kind": "Secret",
            "metadata": {"name": "trust", "namespace": namespace}, "stringData": {"a": content}})]))
    };
    let report = between(&with("one"), &with("two"));
    let [finding] = &Vec::from_iter(report.findings.iter().filter(|it| it.code == "edit-reaches-no-machine"))[..]
    else {
        panic!("{:#?}", report.findings)
    };
    assert!(finding.message.contains("KubeadmControlPlane plane and MachineDeployment web"), "{}", finding.message);
}
