//! Files as people really save them give the report of the clean ones.

use std::fs;
use std::path::Path;
use std::process::Command;

use capi_check_tests::{Run, plugin, repository};
use serde_json::{Value, json};

use super::{example, fleet, write};

type Saving = fn(&str) -> Vec<u8>;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
}

fn objects(text: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(text).unwrap()
}

fn list(text: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": objects(text)})
}

/// These keep every value on its line, so even the positions must be the same.
const SAME_LINES: [(&str, Saving); 5] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16 from PowerShell", |text| utf16(text, u16::to_le_bytes)),
    ("big-endian UTF-16", |text| utf16(text, u16::to_be_bytes)),
    ("no last newline", |text| text.trim_end().into()),
];

const OTHER_LINES: [(&str, Saving); 5] = [
    ("document markers", |text| format!("---\n{}...\n", text.replace("\n---\n", "\n...\n---\n")).into()),
    ("empty and comment-only documents", |text| format!("# head\n---\n---\n{text}--- # tail\n# only this\n").into()),
    ("a YAML List", |text| serde_saphyr::to_string(&list(text)).unwrap().into()),
    ("a JSON List", |text| format!("{:#}", list(text)).into()),
    ("a stream of JSON", |text| objects(text).iter().map(|object| format!("{object}\n")).collect::<String>().into()),
];

fn save(folder: &Path, saving: Saving) {
    fleet().into_iter().for_each(|(path, text)| write(&folder.join("fleet").join(path), saving(&text)));
    ["change/class.yaml", "mistake/shop.yaml"]
        .into_iter()
        .for_each(|path| write(&folder.join(path), saving(&example(path))));
}

fn reports(folder: &Path) -> Value {
    let run = |arguments: &[&str]| plugin().current_dir(folder).args(arguments).args(["-o", "json"]).run().json();
    json!([
        run(&["plan", "--base", "fleet", "-f", "change"]),
        run(&["validate", "--state", "fleet", "-f", "mistake"]),
        run(&["render", "-f", "fleet"]),
    ])
}

fn without_positions(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| *name != "source")
            .map(|(name, it)| (name, without_positions(it)))
            .collect(),
        Value::Array(items) => items.iter().map(without_positions).collect(),
        _ => value.clone(),
    }
}

#[test]
fn every_way_of_saving_gives_the_same_reports() {
    let clean = reports(&repository().join("examples"));
    assert_eq!(clean[0]["summary"]["replace"], 11);
    let folder = tempfile::tempdir().unwrap();
    for (name, saving) in SAME_LINES {
        save(folder.path(), saving);
        assert_eq!(reports(folder.path()), clean, "{name}");
    }
    for (name, saving) in OTHER_LINES {
        save(folder.path(), saving);
        assert_eq!(without_positions(&reports(folder.path())), without_positions(&clean), "{name}");
    }
}

#[test]
fn what_else_lies_in_a_folder_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path(), |text| text.into());
    for place in ["fleet", "change"].map(|name| folder.path().join(name)) {
        write(&place.join("README.md"), "# Clusters: [a list");
        write(
            &place.join("addons/kustomization.yaml"),
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [a]",
        );
        write(&place.join("chart/values.yaml"), "image: {tag: 1.2}\nreplicas: 3");
        write(&place.join("chart/Chart.yaml"), "apiVersion: v2\nname: chart");
        write(&place.join(".github/broken.yaml"), "kind: [");
        #[cfg(unix)]
        std::os::unix::fs::symlink("..", place.join("chart/loop")).unwrap();
    }
    assert_eq!(reports(folder.path()), reports(&repository().join("examples")));
}

/// The files that a plan of `fleet` names as passed over.
fn named(folder: &Path, more: &[&str]) -> Vec<String> {
    let report = plugin().current_dir(folder).args(["plan", "-f", "fleet", "-o", "json"]).args(more).run().json();
    let warnings = report["findings"].as_array().unwrap().iter().filter(|it| it["code"] == "file-passed-over");
    warnings.map(|it| it["source"]["file"].as_str().unwrap().replace('\\', "/")).collect()
}

#[test]
fn a_manifest_that_a_search_passes_over_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let (top, class) = (folder.path(), example("change/class.yaml"));
    fleet().into_iter().for_each(|(path, text)| write(&top.join("fleet").join(path), text));
    for name in [".next/class.yaml", "class.YAML", "more/class"] {
        write(&top.join("fleet").join(name), format!("{class}# {name}\n"));
    }
    write(&top.join("fleet/README.md"), format!("Like this:\n```\n---\n{class}---\n```\n"));
    write(&top.join("fleet/.github/kind.yaml"), "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n");
    let all = ["fleet/.next/class.yaml", "fleet/class.YAML", "fleet/more/class"];
    assert_eq!(named(top, &["--base", "fleet/class.yaml"]), all);
    assert_eq!(named(top, &["--base", "fleet/class.yaml", "-f", all[0]]), all[1..]);

    let commit = ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "base"];
    for arguments in [&["init", "-q"][..], &["add", "."], &commit] {
        assert!(Command::new("git").current_dir(top).args(arguments).status().unwrap().success());
    }
    fs::remove_file(top.join(all[1])).unwrap();
    assert_eq!(named(top, &["--base-ref", "HEAD"]), ["HEAD:fleet/class.YAML", all[0], all[2]]);
}
