//! The form that rewritten patches take. That they give the same objects is for `properties`.

use serde_json::{Value, json};

use super::{class, migrated};
use crate::base::json::Json;
use crate::testing::Objects;

const ARGUMENTS: &str = "@clusterConfiguration/apiServer/extraArgs";

fn add(path: &str, value: Value) -> Value {
    json!({"op": "add", "path": path, "value": value})
}

fn template(path: &str, text: &str) -> Value {
    json!({"op": "add", "path": path, "valueFrom": {"template": text}})
}

fn config() -> Value {
    json!({"clusterConfiguration": {"apiServer": {"extraArgs": {"profiling": "false", "cloud": "external"}}}})
}

/// Each patch's condition and operations, in the form that they were given in.
fn rewritten(patches: &[(&str, Vec<Value>)]) -> Value {
    let objects = Objects::parse(&migrated(&class(&config(), patches)).0);
    let patch = |patch: &Value| json!([patch.str_at("enabledIf"), patch["definitions"][0]["jsonPatches"]]);
    let patches = Value::from_iter(objects.0[0].items_at("spec.patches").iter().map(patch));
    serde_json::from_str(&patches.to_string().replace("/spec/template/spec/kubeadmConfigSpec/", "@")).unwrap()
}

#[test]
fn an_argument_at_either_end_is_appended_or_prepended() {
    for (name, index) in [("v", "-"), ("audit", "0")] {
        let expected = add(&format!("{ARGUMENTS}/{index}"), json!({"name": name, "value": "2"}));
        assert_eq!(
            rewritten(&[("", vec![add(&format!("{ARGUMENTS}/{name}"), "2".into())])]),
            json!([["", [expected]]])
        );
    }
}

#[test]
fn an_argument_in_between_or_a_removal_sets_the_list_whole() {
    let item = |name: &str, value: &str| json!({"name": name, "value": value});
    let between = add(&format!("{ARGUMENTS}/max"), "2".into());
    let list = json!([item("cloud", "external"), item("max", "2"), item("profiling", "false")]);
    assert_eq!(rewritten(&[("{{ .a }}", vec![between])]), json!([["{{ .a }}", [add(ARGUMENTS, list)]]]));

    let removal = json!({"op": "remove", "path": format!("{ARGUMENTS}/cloud")});
    assert_eq!(rewritten(&[("", vec![removal])]), json!([["", [add(ARGUMENTS, json!([item("profiling", "false")]))]]]));
}

#[test]
fn a_parent_that_two_patches_need_is_made_when_either_is_on() {
    let [tag, repository] =
        ["imageTag", "imageRepository"].map(|it| add(&format!("@clusterConfiguration/dns/{it}"), "x".into()));
    let parent = add("@clusterConfiguration/dns", json!({}));
    let expected =
        json!([["{{ if or .a .b }}true{{ end }}", [parent]], ["{{ .a }}", [tag]], ["{{ .b }}", [repository]]]);
    assert_eq!(rewritten(&[("{{ .a }}", vec![tag]), ("{{ .b }}", vec![repository])]), expected);
}

#[test]
fn a_condition_that_is_too_long_is_shared_among_patches() {
    let conditions =
        Vec::from_iter((0..12).map(|index| format!("{{{{ eq .text \"the-long-name-of-addon-{index}\" }}}}")));
    let file = |index| vec![add("@files/-", json!({"path": format!("/etc/{index}"), "content": "on"}))];
    let patches =
        rewritten(&Vec::from_iter(conditions.iter().enumerate().map(|(index, it)| (it.as_str(), file(index)))));
    let written: Vec<_> = patches.as_array().unwrap().iter().map(|patch| patch[0].as_str().unwrap()).collect();
    let added = &written[..written.len() - conditions.len()];
    assert!(added.iter().all(|condition| condition.len() <= 256), "{added:?}");
    assert_eq!(added.concat().matches("addon").count(), conditions.len());
}

#[test]
fn moved_fields_get_their_new_paths_and_a_patch_with_nothing_left_goes() {
    let patches = [
        ("", vec![add("@clusterConfiguration/clusterName", "shop".into()), add("@files", json!([]))]),
        ("", vec![add("/spec/template/spec/rolloutBefore", json!({"certificatesExpiryDays": 21}))]),
    ];
    let moved = add("/spec/template/spec/rollout/before", json!({"certificatesExpiryDays": 21}));
    assert_eq!(rewritten(&patches), json!([["", [add("/spec/template/spec/rollout", json!({})), moved]]]));
}

#[test]
fn a_range_prints_each_value_as_it_did() {
    for value in ["{{ $value }}", "\"{{ $value }}\"", "{{ $value | quote }}"] {
        let range = format!("{{{{ range $key, $value := .map }}}}\n{{{{ $key }}}}: {value}\n{{{{ end }}}}");
        let new = migrated(&class(&config(), &[("", vec![template(ARGUMENTS, &range)])])).0;
        let patches = Objects::parse(&new).0[0].at("spec.patches").to_string();
        assert!(patches.contains(json!(format!("value: {value}\n")).to_string().trim_matches('"')), "{new}");
        assert_eq!(patches.contains("if $value"), value == "{{ $value }}");
    }
}

#[test]
fn what_only_running_a_template_shows_needs_a_person() {
    let operations = [
        template(ARGUMENTS, "{{ range .list }}\n{{ . }}: \"true\"\n{{ end }}\n"),
        template("@clusterConfiguration/apiServer/timeoutForControlPlane", "{{ .text }}"),
        template("@clusterConfiguration/apiServer", "extraArgs:\n  v: x\n{{- if .a }}\n  audit: x\n{{- end }}\n"),
        json!({"op": "add", "path": "@clusterConfiguration/apiServer", "valueFrom": {"variable": "map"}}),
    ];
    for operation in operations {
        let findings = migrated(&class(&config(), &[("", vec![operation.clone()])])).1;
        let found: Vec<_> = findings.iter().map(|it| (&*it.code, it.source.as_ref().unwrap().line)).collect();
        assert_eq!(found, [("migration-needs-person", 26)], "{operation}");
    }
}
