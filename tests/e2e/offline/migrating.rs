//! `migrate` writes what it has proved, and nothing else.

use std::fs;
use std::path::Path;

use capi_check_tests::{Outcome, Run, plugin, repository};

use super::write;

fn scene(name: &str) -> String {
    fs::read_to_string(repository().join("shared/codes/scenes").join(name)).unwrap()
}

fn migrate(folder: &Path, more: &[&str]) -> Outcome {
    plugin().current_dir(folder).args(["migrate", "-f", ".", "-o", "json"]).args(more).run()
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn only_write_edits_a_file_and_a_second_run_changes_nothing() {
    let (folder, old) = (tempfile::tempdir().unwrap(), scene("legacy-fleet.yaml"));
    let folder = folder.path();
    write(&folder.join("fleet.yaml"), &old);
    migrate(folder, &[]).exits(0);
    assert_eq!(read(folder, "fleet.yaml"), old);

    let report = migrate(folder, &["--write"]).json();
    let (new, proof) = (read(folder, "fleet.yaml"), &report["migration"]["proof"]);
    assert!(new.contains("classRef:") && !new.contains("x-k8s.io/v1beta1"), "{new}");
    assert!(proof["clusters"] == 1 && proof["generatedClusters"].as_u64() > Some(0), "{proof}");
    migrate(folder, &["--write"]).exits(0);
    assert_eq!(read(folder, "fleet.yaml"), new);
}

#[test]
fn files_that_belong_together_wait_for_each_other_and_hold_no_others_back() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, fleet) = (folder.path(), scene("legacy-fleet.yaml").replace("name: plane}", "name: gone}"));
    let (class, cluster) = fleet.rsplit_once("---\n").unwrap();
    write(&folder.join("class.yaml"), class);
    write(&folder.join("cluster.yaml"), cluster);
    write(&folder.join("other.yaml"), scene("legacy.yaml").replace("retail", "other"));
    let is_migrated =
        || ["class.yaml", "cluster.yaml", "other.yaml"].map(|it| !read(folder, it).contains("x-k8s.io/v1beta1"));

    migrate(folder, &["--write"]).exits(1);
    assert_eq!(is_migrated(), [false, false, true]);
    migrate(folder, &["--write", "--force"]).exits(1);
    assert_eq!(is_migrated(), [true; 3]);
}

#[test]
fn a_file_that_cannot_be_parsed_or_written_leaves_all_as_they_were() {
    let (folder, old) = (tempfile::tempdir().unwrap(), scene("legacy.yaml"));
    let (folder, last) = (folder.path(), folder.path().join("z.yaml"));
    write(&folder.join("a.yaml"), &old);
    write(&last, "kind: [");
    migrate(folder, &["--write", "--force"]).exits(1);
    assert_eq!(read(folder, "a.yaml"), old);

    write(&last, old.replace("retail", "other"));
    let mut permissions = fs::metadata(&last).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&last, permissions).unwrap();
    migrate(folder, &["--write"]).exits(2);
    assert_eq!((read(folder, "a.yaml"), fs::read_dir(folder).unwrap().count()), (old, 2));
}

#[test]
#[cfg(target_os = "linux")]
fn files_whose_names_are_shown_alike_each_get_their_own_content() {
    use std::os::unix::ffi::OsStrExt;

    let folder = tempfile::tempdir().unwrap();
    let files = [(b"caf\xe8.yaml", "north"), (b"caf\xe9.yaml", "south")]
        .map(|(name, namespace)| (folder.path().join(std::ffi::OsStr::from_bytes(name)), namespace));
    files.iter().for_each(|(path, namespace)| write(path, scene("legacy.yaml").replace("retail", namespace)));
    migrate(folder.path(), &["--write"]).exits(0);
    for (path, namespace) in files {
        let new = fs::read_to_string(path).unwrap();
        assert!(new.contains(&format!("namespace: {namespace}")) && !new.contains("x-k8s.io/v1beta1"), "{new}");
    }
}

#[test]
fn an_overlay_or_a_chart_needs_a_person() {
    let overlay = "resources: [a.yaml]\npatches:\n- target: {kind: KubeadmControlPlane}\n  path: flags.yaml\n";
    let template = "{{- if .Values.on }}\napiVersion: cluster.x-k8s.io/v1beta1\n{{- end }}\n";
    for (name, text) in [("kustomization.yaml", overlay), ("chart/templates/cluster.yaml", template)] {
        let folder = tempfile::tempdir().unwrap();
        write(&folder.path().join("a.yaml"), scene("legacy.yaml"));
        write(&folder.path().join("chart/Chart.yaml"), "name: chart\n");
        write(&folder.path().join(name), text);
        let report = migrate(folder.path(), &[]).json();
        let finding = &report["findings"][0];
        assert!(finding["code"] == "migration-needs-person" && finding["source"]["line"] == 2, "{finding}");
    }
}

#[test]
fn the_diff_shows_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let users = "kubeadmConfigSpec: {files: [], users: [{name: admin, passwd: correct-horse-battery}]}";
    write(&folder.path().join("a.yaml"), scene("legacy.yaml").replace("kubeadmConfigSpec: {}", users));
    let shown = migrate(folder.path(), &["--write"]).stdout;
    assert!(shown.contains("apiGroup") && !shown.contains("correct-horse"), "{shown}");
    assert!(read(folder.path(), "a.yaml").contains("{users: [{name: admin, passwd: correct-horse-battery}]}"));
}

/// A class with these arguments in its template, and a patch with these operations on them.
fn class_with(arguments: &str, operations: &[&str]) -> String {
    let path = "path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/apiServer";
    let operations: String = operations.iter().map(|it| format!("      - op: add\n        {path}{it}\n")).collect();
    let patch = "  - name: edit
    definitions:
    - selector:
        apiVersion: controlplane.cluster.x-k8s.io/v1beta1
        kind: KubeadmControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:\n";
    fs::read_to_string(repository().join("shared/src/migrate/tests/class.yaml"))
        .unwrap()
        .replace("  - PATCHES\n", &format!("{patch}{operations}"))
        .replace("CONFIG", &format!("{{clusterConfiguration: {{apiServer: {{extraArgs: {{{arguments}}}}}}}}}"))
}

#[test]
fn a_secret_argument_that_is_copied_into_a_patch_is_not_shown() {
    let folder = tempfile::tempdir().unwrap();
    let operation = "/extraArgs/m\n        valueFrom:\n          variable: text";
    write(&folder.path().join("a.yaml"), class_with("a: b, oidc-client-secret: correct-horse", &[operation]));
    let shown = migrate(folder.path(), &["--write"]).stdout;
    assert!(shown.contains("templateRef") && !shown.contains("correct-horse"), "{shown}");
    assert_eq!(read(folder.path(), "a.yaml").matches("correct-horse").count(), 2);
}

#[test]
fn the_proof_tries_an_empty_text() {
    let folder = tempfile::tempdir().unwrap();
    let operation = "/extraArgs/v\n        valueFrom: {template: '{{ .tag | lower }}'}";
    write(&folder.path().join("a.yaml"), class_with("a: b", &[operation]));
    let shown = migrate(folder.path(), &[]).stdout;
    assert!(shown.contains("`tag` is \\\"\\\" would no longer reconcile"), "{shown}");
}
