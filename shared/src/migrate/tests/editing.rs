//! Only the migration shows in the text.

use serde_json::Value;

use super::migrated;
use crate::load::state::State;
use crate::migrate::{SourceFile, rewrite};
use crate::testing::yaml;

const OLD: &str = include_str!("commented.yaml");
const NEW: &str = include_str!("commented-migrated.yaml");

const TEMPLATE: &str = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: web}
spec:
  template:
    spec:
";

#[test]
fn comments_order_quotes_anchors_and_placeholders_stay() {
    assert_eq!(migrated(OLD), (NEW.to_owned(), Vec::new()));
    assert_eq!(migrated(NEW).0, NEW);
}

#[test]
fn line_ends_and_the_encoding_stay() {
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.split("\n---").next().unwrap().into(),
    ];
    for (index, save) in savings.into_iter().enumerate() {
        let sources = [SourceFile { name: "fleet.yaml".into(), bytes: save(OLD), is_chart_template: false }];
        assert_eq!(rewrite(&sources, &State::new([])).files[0].new_bytes(), save(NEW), "saving {index}");
    }
}

#[test]
fn an_alias_is_written_out_once_it_differs_from_its_anchor() {
    let spec = "      ignition: &shared {}\n      joinConfiguration:\n        controlPlane: *shared\n";
    let expected = "      joinConfiguration:\n        controlPlane: {}\n";
    assert_eq!(migrated(&(TEMPLATE.to_owned() + spec)).0, TEMPLATE.replace("v1beta1", "v1beta2") + expected);
}

#[test]
fn json_stays_json() {
    let spec = "      joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {v: '2'}}}\n";
    let old = TEMPLATE.to_owned() + spec;
    let new: Value = serde_json::from_str(&migrated(&format!("{:#}\n", yaml(&old))).0).unwrap();
    assert_eq!(new, yaml(&migrated(&old).0));
    assert_eq!(
        new["spec"]["template"]["spec"]["joinConfiguration"]["nodeRegistration"]["kubeletExtraArgs"][0]["name"],
        "v"
    );
}

#[test]
fn what_cannot_be_converted_is_an_error_at_its_line() {
    let specs = [
        "      joinConfiguration:\n        discovery: {timeout: '${WAIT}'}\n",
        "      joinConfiguration:\n        nodeRegistration: {kubeletExtraArgs: {'${FLAG}': 'true'}}\n",
        "      format: ignition\nsops: {version: 3.9.0}\n",
    ];
    for spec in specs {
        let findings = migrated(&(TEMPLATE.to_owned() + spec)).1;
        let found: Vec<_> = findings.iter().map(|it| (&*it.code, it.source.as_ref().unwrap().line)).collect();
        assert_eq!(found, [("migration-needs-person", 8)], "{spec}");
    }
}
