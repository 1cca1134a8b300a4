use data_encoding::BASE64;
use serde_json::{Value, from_value, json};

use crate::base::json::Json;
use crate::report::{Command, Report};
use crate::testing::{Objects, between, fleet};

fn machine(cluster: &str, from: Value, to: Value) -> Value {
    let source = json!({"file": format!("{cluster}.yaml"), "line": cluster.len(), "column": 1});
    let change = json!({"path": "file.content", "from": from, "to": to, "cause": {"patch": "audit", "source": source}});
    json!({"namespace": "ns", "name": format!("{cluster}-0"), "cluster": cluster, "action": "replace",
        "owner": {"kind": "MachineDeployment", "name": format!("{cluster}-web")},
        "reasons": [{"code": "version-changed", "message": "it differs", "changes": [change]}]})
}

fn grouped(machines: &[Value]) -> Vec<String> {
    let mut report = Report { machines: from_value(json!(machines)).unwrap(), ..Report::new(Command::Plan) };
    report.group();
    members(&report)
}

fn members(report: &Report) -> Vec<String> {
    let names = report.groups.iter().map(|group| Vec::from_iter(group.clusters.iter().map(|it| &*it.name)));
    names.map(|names| names.join(" ")).collect()
}

#[test]
fn values_are_alike_but_for_names_and_for_what_stays() {
    let long = |end: &str| format!("{}{end}", "long ".repeat(100));
    let encoded = |text: &str| json!(BASE64.encode(text.as_bytes()));
    let cases = [
        ("generated names", json!([["a", "east-x7k2p"], ["a", "west-zz9qq"]]), true),
        ("a name in a long value", json!([["a", long("east")], ["a", long("west")]]), true),
        ("a name in a map", json!([[null, {"east": ["x\neast"]}], [null, {"west": ["x\nwest"]}]]), true),
        ("lines that stay", json!([["eu\nold", "eu\nnew"], ["us\nus\nold", "us\nus\nnew"]]), true),
        ("items that stay", json!([[[long("eu"), 1], [long("eu"), 2]], [[long("us"), 1], [long("us"), 2]]]), true),
        ("base64", json!([[encoded("a\nb"), encoded("a\neast")], [encoded("c\nb"), encoded("c\nwest")]]), true),
        ("the other's name", json!([["a", "east"], ["a", "east"]]), false),
        ("the end of a long value", json!([["a", long("1")], ["a", long("2")]]), false),
        ("the old value", json!([["a", "c"], ["b", "c"]]), false),
        ("types", json!([["a", "1"], ["a", 1]]), false),
        ("added or removed", json!([[null, "a"], ["a", null]]), false),
        ("a line", json!([["a\nb", "a\nc"], ["a\nb", "a\nd"]]), false),
        ("a final newline", json!([["a\nb", "a\nc"], ["a\nb", "a\nc\n"]]), false),
        ("an order", json!([[[1, 2, 3], [3, 1, 2]], [[1, 2, 3], [2, 3, 1]]]), false),
        ("a text that looks like a masked name", json!([["a", "east"], ["a", "\0-"]]), false),
    ];
    for (label, values, is_alike) in cases {
        let of = |at: usize, cluster| machine(cluster, values[at][0].clone(), values[at][1].clone());
        assert_eq!(grouped(&[of(0, "east"), of(1, "west")]).len() == 1, is_alike, "{label}");
    }
}

#[test]
fn another_fate_or_reason_is_another_result() {
    let edits = [
        ("/action", json!("delete")),
        ("/owner/kind", json!("MachinePool")),
        ("/owner/name", json!("west-batch")),
        ("/reasons/0/code", json!("other")),
        ("/reasons/0/message", json!("other")),
        ("/reasons/0/changes/0/path", json!("other")),
        ("/reasons/0/changes/0/cause/patch", json!("other")),
    ];
    let [east, west] = ["east", "west"].map(|cluster| machine(cluster, json!(1), json!(2)));
    for (pointer, value) in edits {
        let mut other = west.clone();
        *other.pointer_mut(pointer).unwrap() = value;
        assert_eq!(grouped(&[east.clone(), other]), ["east", "west"], "{pointer}");
    }
    let mut drifted = west.clone();
    drifted["reasons"][0]["preexisting"] = json!(true);
    assert_eq!(grouped(&[east.clone(), drifted]), ["east", "west"]);
    // The one that loses more comes first.
    assert_eq!(grouped(&[east, west.clone(), west]), ["west", "east"]);
}

#[test]
fn a_plan_groups_the_clusters_that_it_affects() {
    let named = |name: &str| fleet().only("Cluster/").set("Cluster/", "metadata.name", json!(name));
    let base: Objects = ["east", "north", "west"].into_iter().fold(fleet(), |all, name| all.and(&named(name)));
    let files = base.edit("Cluster/", |cluster| match cluster.str_at("metadata.name") {
        "east" | "west" => cluster.set_at("spec.topology.version", json!("v1.34.0")),
        "north" => cluster.set_at("spec.topology.version", json!("v1.34.1")),
        _ => {}
    });
    let report = between(&base, &files);
    assert_eq!(members(&report), ["east west", "north"]);
    assert_eq!(report.groups[0].machines.replace, 12);
}
