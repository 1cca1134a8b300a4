//! What the README shows, and input that is simply wrong.

use std::fs::{self, File};
use std::process::Stdio;

use capi_check_tests::{Run, kubectl, plugin, repository};

use super::{PLAN, example, plan};

#[test]
fn kubectl_finds_the_plugin_and_plans_the_example() {
    let text = kubectl().arg("capi-check").args(PLAN).run().exits(0).stdout;
    for part in [
        "retail/checkout, and 2 clusters with the same result",
        r#"extraArgs[audit-log-maxbackup]: "10" → "20""#,
        r#"from patch "audit" (examples/change/class.yaml:52)"#,
        "Plan: 11 to replace, 0 to create, 0 to delete, 4 held, 0 unknown.",
    ] {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
    assert!(!text.contains('\u{1b}'), "colour is for terminals");
}

#[test]
fn the_readme_quotes_real_output() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let output =
        plugin().args(["validate", "--state", "examples/fleet", "-f", "examples/mistake"]).run().exits(1).stdout;
    let quoted = readme.split("-f examples/mistake\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(quoted.contains("error[") && output.contains(quoted.trim()), "{output}");
}

#[test]
fn render_prints_a_stream_that_reads_back() {
    let stream = plugin().args(["render", "-f", "examples/fleet", "--cluster", "shop"]).run().exits(0).stdout;
    assert_eq!(stream.matches("\nkind: ").count(), 6);
    plugin().args(["validate", "-f", "-"]).run_with(&stream).exits(0);
}

#[test]
fn a_broken_document_is_placed_and_the_others_are_still_checked() {
    let files = format!("kind: [\n---\n{}", example("change/class.yaml"));
    let report =
        plugin().args(["plan", "--base", "examples/fleet", "-f", "-", "-o", "json"]).run_with(&files).exits(1).json();
    assert_eq!(
        (&report["findings"][0]["code"], &report["findings"][0]["source"]["file"]),
        (&"unreadable-document".into(), &"<stdin>".into())
    );
    assert_eq!((&report["admitted"], &report["summary"]["replace"]), (&false.into(), &11.into()));
}

#[test]
fn a_missing_file_and_an_empty_folder_cannot_be_run() {
    let empty = tempfile::tempdir().unwrap();
    for path in [empty.path().join("absent.yaml"), empty.path().into()] {
        let outcome = plugin().args(["validate", "-f"]).arg(&path).run().exits(2);
        assert!(outcome.stderr.contains(path.to_str().unwrap()), "{outcome:?}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_a_full_disk_is_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed =
        plugin().args(PLAN).args(["--max-replace", "0"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!(closed.status.code(), Some(1));
    assert!(!String::from_utf8_lossy(&closed.stderr).contains("panicked"));
    if let Ok(full) = File::options().write(true).open("/dev/full") {
        assert_eq!(plugin().args(PLAN).stdout(full).stderr(Stdio::null()).status().unwrap().code(), Some(2));
    }
}

#[test]
fn one_cluster_can_be_opened_up_and_the_rest_is_not_hushed_up() {
    let report = plan(&["--cluster", "warehouse", "-o", "json"]).exits(0).json();
    assert_eq!((&report["summary"]["replace"], &report["findings"][0]["code"]), (&2.into(), &"outside-scope".into()));
}
