//! A table that the user gives, and what tables say of a patch's parents.

use serde_json::json;

use super::*;
use crate::providers::ProviderRules;
use crate::{Inputs, Options};

const TABLE: &str = "
name: infrastructure-acme
newest: v1.4
kinds:
  - kind: AcmeMachinePool
    group: infrastructure.cluster.x-k8s.io
    rules:
      - {effect: replace, fields: [spec.size, machinePool.spec.template.spec.version]}
      - {effect: inPlace, fields: [spec.disks.*.label]}
      - {effect: refused, fields: [spec.zone]}";

#[test]
fn a_users_table_gives_verdicts_for_the_fields_and_releases_that_it_has() {
    let options = Options { providers: vec![serde_json::from_value(yaml(TABLE)).unwrap()], ..Options::default() };
    for (release, path, expected) in [
        ("v1.4.9", "spec.size", "replace 4"),
        ("v1.4.9", "spec.disks.0.label", "kept"),
        ("v1.4.9", "spec.disks.0.type", "unknown 4"),
        ("v1.4.9", "spec.zone", "refused"),
        ("v1.5.0", "spec.disks.0.label", "unknown 4"),
    ] {
        let old =
            elsewhere("AcmeMachinePool", "{size: a, zone: a, disks: [{label: a}]}").and(&installed("acme", release));
        let mut inputs = Inputs::at(NOW.parse().unwrap());
        (inputs.base, inputs.files) = (Some(old.manifests()), old.set("Acme", path, json!("b")).manifests());
        assert_eq!(outcome(&crate::plan(&inputs, &options).unwrap()), expected, "{release} {path}");
    }
}

#[test]
fn a_slip_in_a_table_is_refused_by_name() {
    for (right, wrong, named) in [
        ("spec.size", "size", "\"size\" is no field"),
        ("spec.size", "spec..size", "is no field"),
        ("v1.4", "v1.4.2", "is no minor release"),
        ("inPlace", "inplace", "unknown variant `inplace`"),
        ("rules:", "rule:", "unknown field `rule`"),
    ] {
        let error = serde_json::from_value::<ProviderRules>(yaml(&TABLE.replace(right, wrong))).unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
    }
}

#[test]
fn a_patchs_missing_parent_is_the_providers_default_or_else_in_doubt() {
    let patched = |kind: &str, place: &str, path: &str, value: &str| {
        let selector =
            json!({"apiVersion": format!("{INFRASTRUCTURE}/v1beta2"), "kind": kind, "matchResources": {place: true}});
        let operation = json!({"op": "add", "path": format!("/spec/template/spec/{path}"), "value": value});
        let patch = json!({"name": "more", "definitions": [{"selector": selector, "jsonPatches": [operation]}]});
        fleet().set("ClusterClass/", "spec.patches.99", patch)
    };
    let vpc = patched("AWSClusterTemplate", "infrastructureCluster", "network/vpc/cidrBlock", "10.1.0.0/16");
    let report = run(crate::render, &vpc, &Objects::default(), None, "v1.13");
    assert_eq!(complaints(&report), [""; 0]);
    assert_eq!(report.objects[0].object["spec"]["network"]["vpc"]["cidrBlock"], "10.1.0.0/16");

    let unseen = |value| patched("AWSMachineTemplate", "controlPlane", "other/name", value);
    let report = between(&unseen("a"), &unseen("b"));
    assert_eq!((moves(&report), complaints(&report)), ("controlPlane unknown 3".into(), vec!["patch-parent-unseen"]));
}
