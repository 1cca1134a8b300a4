//! A preview on files refuses the fields that real kubectl and the real API server refuse, and no others.

use std::collections::BTreeSet;

use capi_check_tests::{objects_in, plugin};

use super::*;

/// The JSON pointer of every value in an object.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(name, it)| (name.replace('/', "~1"), it));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, it)| (index.to_string(), it));
    fields.chain(items).for_each(|(step, child)| pointers(child, format!("{at}/{step}"), found));
    found.push(at);
}

/// The object with a stray field in each map, and with each other value wrapped in a list or taken out of one.
fn spoilt(object: &Value) -> Vec<Value> {
    let mut all = Vec::new();
    pointers(object, String::new(), &mut all);
    all.retain(|at| !["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"].contains(&at.as_str()));
    let spoil = |at: &String| {
        let mut object = object.clone();
        match object.pointer_mut(at).unwrap() {
            Value::Object(fields) => drop(fields.insert("stray".into(), "word".into())),
            value @ Value::Array(_) => *value = true.into(),
            value => *value = json!([[value]]),
        }
        object
    };
    all.iter().map(spoil).collect()
}

#[test]
fn every_kind_is_as_strict_as_kubectl() {
    let name = "ocm-strict";
    server().load([namespace(name)]);
    let text =
        format!("{}---\n{}---\n{}\n", fixture("cleaned.yaml", name), fixture("applied.yaml", name), namespace("a"));
    let mut cases: Vec<_> = objects_in(&text).iter().flat_map(spoilt).collect();
    let folder = tempfile::tempdir().unwrap();
    for (number, case) in cases.iter_mut().enumerate() {
        case["metadata"]["name"] = format!("case-{number}").into();
        fs::write(folder.path().join(format!("case-{number}.json")), case.to_string()).unwrap();
    }

    let mut kubectl = server().admin().kubectl();
    let said = kubectl.args(["create", "--dry-run=server", "--validate=strict", "-f"]).arg(folder.path()).run();
    let number_in = |line: &str| {
        let digits = line.split_once("/case-")?.1.split(['.', ' ']).next()?;
        digits.parse::<usize>().ok()
    };
    // What is decoded is then accepted or found invalid. Among other errors, kubectl does not list its own refusals.
    let is_decoded = |line: &&str| !["cannot be handled as", "unable to decode"].iter().any(|it| line.contains(it));
    let lines = said.stdout.lines().chain(said.stderr.lines());
    let decoded: BTreeSet<_> = lines.filter(is_decoded).filter_map(number_in).collect();
    let theirs: BTreeSet<_> = (0..cases.len()).filter(|number| !decoded.contains(number)).collect();

    let mut preview = plugin();
    let report =
        preview.args(["ocm", "apply", "--state", "/dev/null", "-o", "json", "-f"]).arg(folder.path()).run().json();
    let refusals = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    let ours: BTreeSet<usize> = refusals.filter_map(|it| number_in(it["source"]["file"].as_str().unwrap())).collect();

    let differing: Vec<_> =
        ours.symmetric_difference(&theirs).map(|it| format!("{} {}", ours.contains(it), cases[*it])).collect();
    assert_eq!(differing, [""; 0]);
    let kinds: BTreeSet<_> = ours.iter().map(|number| cases[*number]["kind"].as_str()).collect();
    assert!(kinds.len() == 21 && ours.len() > 250 && ours.len() < cases.len(), "{} of {}", ours.len(), cases.len());
}
