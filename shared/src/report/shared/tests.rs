use std::collections::HashSet;

use serde_json::{Value, json};

use crate::report::{Change, Changes, Policy, Report};
use crate::secrets::{Salt, Upload};
use crate::testing::{NOW, Objects, between, fleet};
use crate::{Inputs, MASK};

const PASSWORD: &str = "correct-horse-battery";

/// Four Clusters, whose workers have a long file with this last line.
fn with_file(last: &str) -> Objects {
    let content = format!("{}{last}\n", "a line of a long file\n".repeat(100));
    let files = json!([{"path": "/etc/motd", "content": content}]);
    let one = fleet().set("KubeadmConfigTemplate/", "spec.template.spec.files", files);
    let named = |name: &str| one.only("Cluster/").set("Cluster/", "metadata.name", json!(name));
    ["east", "north", "west"].into_iter().fold(one.clone(), |all, name| all.and(&named(name)))
}

fn is_of_file(change: &&Change) -> bool {
    change.path.ends_with("files[/etc/motd].content")
}

/// Those of Machines that have the file.
fn lists(report: &Report) -> Vec<&Changes> {
    let all = report.machines.iter().flat_map(|machine| &machine.reasons).map(|reason| &reason.changes);
    all.filter(|list| list.iter().any(|change| is_of_file(&change))).collect()
}

/// How many Machines have the file, and how many lists and new texts they have in memory.
fn copies(report: &Report) -> [usize; 3] {
    let lists = lists(report);
    let texts = lists.iter().copied().flatten().filter(is_of_file).filter_map(|change| change.to.as_deref());
    let texts: HashSet<_> = texts.map(std::ptr::from_ref).collect();
    [lists.len(), lists.iter().map(|list| list.as_ptr()).collect::<HashSet<_>>().len(), texts.len()]
}

#[test]
fn a_long_value_is_held_once_for_all_machines_and_clusters() {
    let mut report = between(&with_file("old"), &with_file("new"));
    report.judge(&Policy::default());
    assert_eq!(copies(&report), [12, 1, 1]);
}

#[test]
fn what_masking_rewrites_is_shared_again() {
    let line = |host: &str| format!("url = https://admin:{PASSWORD}@{host}.example.com");
    let report = between(&with_file(&line("old")), &with_file(&line("new")));
    assert_eq!(copies(&report), [12, 1, 1]);
    let json = serde_json::to_string(&report).unwrap();
    assert!(json.contains(MASK) && !json.contains(PASSWORD));
}

#[test]
fn a_compact_report_has_each_value_once_and_expands_to_the_same() {
    let report = between(&with_file("old"), &with_file("new"));
    let mut compact = report.clone();
    compact.compact();
    compact.compact();
    let json = serde_json::to_string(&compact).unwrap();
    assert_eq!(json.matches(r#"file\nnew\n""#).count(), 1);
    let change = lists(&compact)[0].iter().find(is_of_file).unwrap();
    assert!(compact.values[change.to_index.unwrap()].as_str().unwrap().ends_with("new\n") && change.to.is_none());

    let mut received: Report = serde_json::from_str(&json).unwrap();
    received.expand().unwrap();
    assert_eq!(received, report);

    // As `--remote` goes on.
    let mut restored = Upload::new(&Inputs::at(NOW.parse().unwrap()), Salt::new(1)).restore(received);
    restored.judge(&Policy::default());
    assert_eq!((copies(&restored), restored.digest, restored.groups), ([12, 1, 1], report.digest, report.groups));
}

#[test]
fn an_index_past_the_values_is_no_added_field() {
    let mut report = between(&with_file("old"), &with_file("new"));
    report.compact();
    report.values = vec![Value::Null.into()];
    assert!(report.expand().is_err());
}
