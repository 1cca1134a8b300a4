//! Input just past each limit in docs/limits.md is refused, under a cap on memory and processor time.

use std::fs::File;
use std::process::Command;

use capi_check_tests::{Outcome, Run, plugin};
use serde_json::{Value, json};

use super::example;

/// The kernel ends a run that maps 2 GB or computes for two minutes.
fn capped(arguments: &[&str], stdin: &str) -> Outcome {
    let plugin = plugin();
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -v 2000000 && ulimit -t 120 && exec "$0" "$@""#]).arg(plugin.get_program());
    shell.env("RAYON_NUM_THREADS", "2").current_dir(plugin.get_current_dir().unwrap()).args(arguments).run_with(stdin)
}

/// The first error of a plan of these manifests against the example fleet.
fn first_error(files: &str) -> Option<String> {
    let report = capped(&["plan", "--base", "examples/fleet", "-f", "-", "-o", "json"], files).json();
    let finding = Some(&report["findings"][0]).filter(|finding| finding["severity"] == "error")?;
    assert!(finding["source"]["line"].is_number(), "{finding}");
    Some(format!("{}: {}", finding["code"].as_str()?, finding["message"].as_str()?))
}

#[track_caller]
fn assert_limit(within: &str, past: &str, words: &str) {
    assert_eq!(first_error(within), None);
    let error = first_error(past).unwrap_or_default();
    assert!(error.contains(words), "{error}");
}

fn config_map(data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a, namespace: a}}\ndata: {data}\n")
}

fn class_with(edit: impl FnOnce(&mut Value)) -> String {
    let mut class: Value = serde_saphyr::from_str(&example("fleet/class.yaml")).unwrap();
    edit(&mut class["spec"]);
    class.to_string()
}

fn with_condition(template: &str) -> String {
    class_with(|spec| spec["patches"][2]["enabledIf"] = template.into())
}

fn with_schema(schema: Value) -> String {
    let variable = json!({"name": "extra", "required": false, "schema": {"openAPIV3Schema": schema}});
    class_with(|spec| spec["variables"].as_array_mut().unwrap().push(variable))
}

#[test]
fn a_file_past_the_size_limit_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.yaml");
    File::create(&path).unwrap().set_len(capi_check::MAX_FILE_BYTES as u64 + 1).unwrap();
    assert!(capped(&["validate", "-f", path.to_str().unwrap()], "").exits(2).stderr.contains("limit of 2 GiB"));
}

#[test]
fn nesting() {
    let nested = |depth| config_map(&format!("{}{}", "[".repeat(depth), "]".repeat(depth)));
    assert_limit(&nested(119), &nested(120), "limit-exceeded");
}

#[test]
fn alias_expansion() {
    let copies = |count| config_map(&format!("{{a: &a {}, b: [{}]}}", "x".repeat(1 << 16), "*a,".repeat(count)));
    assert_limit(&copies(254), &copies(256), "limit-exceeded");
    let laughs: String = (1..40).map(|level| format!("\n  l{level}: &l{level} [*l{0}, *l{0}]", level - 1)).collect();
    assert!(first_error(&config_map(&format!("\n  l0: &l0 lol{laughs}"))).unwrap().contains("limit-exceeded"));
}

#[test]
fn template_steps_recursion_and_output() {
    let looping = |outer| {
        with_condition(&format!("{{{{ range until {outer} }}}}{{{{ range until 1000 }}}}{{{{ end }}}}{{{{ end }}}}"))
    };
    assert_limit(&looping(10), &looping(1000), "steps");
    let endless = with_condition(r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#);
    let printing = |bytes: usize| with_condition(&format!(r#"{{{{ repeat {bytes} "a" | len }}}}"#));
    assert!(first_error(&endless).unwrap().contains("limit-exceeded"));
    assert_limit(&printing(4 << 20), &printing((4 << 20) + 1), "limit-exceeded");
}

#[test]
fn schema_depth_and_pattern_size() {
    let nested = |depth| {
        with_schema((0..depth).fold(json!({"type": "string"}), |item, _| json!({"type": "array", "items": item})))
    };
    assert_limit(&nested(47), &nested(49), "48");
    let pattern = |bytes| with_schema(json!({"type": "string", "pattern": "a".repeat(bytes)}));
    assert_limit(&pattern(512), &pattern(513), "pattern");
    // The class's own schema bounds only the outermost pattern.
    let inner =
        |bytes| with_schema(json!({"type": "array", "items": {"type": "string", "pattern": "a".repeat(bytes)}}));
    assert_limit(&inner(16 << 10), &inner((16 << 10) + 1), "pattern");
}

#[test]
fn cel_cost() {
    let squared = |items| {
        let rule = json!([{"rule": "self.all(a, self.all(b, a == b))"}]);
        let list =
            json!({"type": "array", "maxItems": items, "items": {"type": "integer"}, "x-kubernetes-validations": rule});
        with_schema(json!({"type": "object", "properties": {"list": list}}))
    };
    assert_limit(&squared(1000), &squared(1500), "cost");
}
