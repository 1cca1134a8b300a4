//! Passwords in manifests with a slip in them.

use super::*;
use crate::secrets::Known;

const CLUSTER: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.1
    variables:
    - name: login
      value: hunter
";
const ENTRY: &str = "- name: login\n      value: hunter";

fn assert_withheld(manifests: &str) {
    let inputs = inputs(manifests);
    let report = text(&validate(&inputs, &Options::default()).unwrap());
    let upload = format!("{:?}", sent(&Upload::new(&inputs, Salt::new(1))));
    for given_out in [&report, &upload] {
        assert!(!given_out.contains("hunter"), "{manifests}\n{given_out}");
    }
    assert!(upload.contains("shop") && upload.contains("withheld:"), "{upload}");
}

#[test]
fn a_slip_in_a_cluster_lets_no_password_out() {
    for (right, wrong) in [
        ("variables:", "varaibles:"),
        ("variables:", "vars:"),
        ("topology:", "topolgy:"),
        ("spec:", "spce:"),
        ("kind: Cluster", "kind: cluster"),
        ("kind: Cluster", "kind: Clustr"),
        ("cluster.x-k8s.io", "cluster.x-k8.io"),
        ("    variables:", "  variables:"),
        ("    variables:", "    controlPlane:\n     variables:\n      overrides: {login: hunter}\n    variables:"),
        ("      value:", "    value:"),
        (ENTRY, "  login: hunter"),
        (ENTRY, "login: hunter"),
        (ENTRY, "- login=hunter"),
        (ENTRY, "- [login, hunter]"),
        (ENTRY, "- {name: login, value:hunter}"),
    ] {
        let cluster = CLUSTER.replace(right, wrong);
        assert_withheld(&cluster);
        assert_withheld(&format!("{cluster}---{CLASS}"));
    }
}

#[test]
fn a_slip_in_a_class_lets_no_password_out() {
    let class = CLASS.replace("format: password", "format: password, default: hunter-too");
    for (right, wrong) in [("variables:", "varaibles:"), ("kind: ClusterClass", "kind: ClusterClas")] {
        assert_withheld(&format!("{CLUSTER}---{}", class.replace(right, wrong)));
    }
}

#[test]
fn a_misspelt_field_of_a_cluster_is_quoted_without_its_value() {
    let manifests = format!("{}---{CLASS}", CLUSTER.replace("    variables:", "    verison: a\n    variables:"));
    let report = validate(&inputs(&manifests), &Options::default()).unwrap();
    let finding = report.findings.iter().find(|it| it.code == "unknown-field").unwrap();
    assert_eq!(finding.source.as_ref().unwrap().snippet.as_ref().unwrap().text, "    verison:");
}

#[test]
fn an_invalid_key_of_a_secret_is_not_uploaded() {
    assert_withheld("{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {k hunter}}");
}

#[test]
fn the_twin_of_a_repeated_key_is_masked_too() {
    let key = "https://bob:Hunter2Hunter2@host/";
    let map = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  {key}: a\n  {key}: b\n");
    let report = validate(&inputs(&format!("{map}---{CLASS}")), &Options::default()).unwrap();
    let finding = report.findings.iter().find(|it| it.code == "duplicate-key").unwrap();
    assert!(finding.related[0].path.contains("https://bob:(withheld)@host/"), "{finding:?}");
    assert!(!text(&report).contains("Hunter"));
}

#[test]
fn namesakes_are_kept_apart_unless_a_manifest_leaves_out_its_namespace() {
    let in_namespace =
        |namespace: &str| CLUSTER.replace("retail", namespace).replace("hunter", &format!("of-{namespace}"));
    let hidden = |namespaces: &[&str], asked: &str| {
        let documents: Vec<_> = namespaces.iter().map(|it| in_namespace(it)).collect();
        let known = Known::of(&inputs(&documents.join("---")));
        Vec::from_iter(known.clusters.nearest(asked, "shop").unwrap().hidden.clone()).join(" ")
    };
    assert_eq!(hidden(&["a", "b"], "a"), "of-a");
    assert_eq!(hidden(&["a", "b", "null"], "a"), "of-a of-null");
    assert_eq!(hidden(&["a", "b", "null"], "default"), "of-a of-b of-null");
}
