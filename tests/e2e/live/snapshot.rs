//! `snapshot`: the same reports as the cluster gives, a format that stays readable, and no half-written file.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;

use capi_check_tests::{Run, plugin};
use tempfile::tempdir;

use super::proxy::{self, Fault};
use super::*;

/// Written by the first release that had `snapshot`. Never write it again: users keep such files.
const VERSION_1: &str = "tests/fixtures/snapshot-v1.json";

fn contents(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
}

#[test]
fn a_snapshot_gives_the_reports_of_the_live_run() {
    let (server, folder) = (server_with_large_shop(), tempdir().unwrap());
    let (user, saved) = (reader(server), folder.path().join("state.json"));
    user.capi_check(&["snapshot", "-n", LARGE]).arg(&saved).run().exits(0);

    let unchanged = fixture("live/manifests.yaml", LARGE);
    let cases: [(&[&str], &[&str], String); 6] = [
        (&["rollout"], &[], String::new()),
        (&["plan", "-f", "-"], &[], edit(LARGE)),
        (&["plan", "-f", "-", "--server-side", "--force-conflicts"], &[], edit(LARGE)),
        (&["plan", "-f", "-"], &[], unchanged.replace("PLANTED-ops-1", "PLANTED-ops-2")),
        (&["plan", "-f", "-"], &[], unchanged.replace("PLANTED-registry-1", "PLANTED-registry-2")),
        (&["validate", "-f", "-"], &["--live"], unchanged.replace("v1.33.1", "v1.36.0")),
    ];
    for (args, live, manifests) in cases {
        let command = || user.capi_check(&[args, &["-n", LARGE, "-o", "json"]].concat());
        let from_cluster = command().args(live).run_with(&manifests);
        let from_snapshot = command().arg("--state").arg(&saved).run_with(&manifests);
        assert_eq!(from_snapshot.json(), from_cluster.json(), "{args:?}");
    }
    assert!(server.requests_of(&user).iter().all(|request| request.is_read()));
}

#[test]
fn a_snapshot_of_version_1_opens_whole() {
    let plan =
        |manifests: &str| plugin().args(["plan", "-f", "-", "--state", VERSION_1, "-o", "json"]).run_with(manifests);
    let manifests = fixture("live/manifests.yaml", "retail");

    // Its objects are all read, and its digests still match the secrets that they were made from.
    let report = plan(&manifests).exits(0).json();
    assert_eq!((totals(&report), &report["findings"]), ([1, 1, 0], &json!([])));
    assert_eq!(report["capiVersion"], "v1.13.4");
    assert_eq!(totals(&plan(&manifests.replace("ops-1", "ops-2")).exits(0).json()), [0, 2, 0]);
    let new_login = plan(&manifests.replace("registry-1", "registry-2")).exits(0).json();
    assert_eq!(messages(&new_login, "edit-reaches-no-machine").len(), 1);

    // So is its record of what it holds.
    let elsewhere = plan(&fixture("live/manifests.yaml", "logistics")).exits(1).json();
    assert_says(messages(&elsewhere, "outside-snapshot")[0], &["namespace logistics"]);
    let lacking =
        plan(&manifests.replace("kind: AcmeMachineTemplate\n", "kind: OtherMachineTemplate\n")).exits(1).json();
    assert_eq!(messages(&lacking, "kind-not-served").len(), 1);
}

#[test]
fn a_newer_or_cut_off_snapshot_does_not_pass() {
    let text = fs::read_to_string(repository().join(VERSION_1)).unwrap();
    let rollout = |state: &str| plugin().args(["rollout", "--state", "-"]).run_with(state);
    let newer = rollout(&text.replace("\"formatVersion\":1", "\"formatVersion\":2")).exits(2);
    assert_says(&newer.stderr, &["format version 2", "Upgrade"]);
    assert_says(&rollout(&text[..text.len() / 2]).exits(1).stdout, &["broken JSON"]);
}

#[test]
fn a_full_disk_leaves_the_old_file_and_a_closed_pipe_is_quiet() {
    let (user, folder) = (reader(server_with_large_shop()), tempdir().unwrap());
    let saved = folder.path().join("state.json");
    let old = fs::read_to_string(repository().join(VERSION_1)).unwrap();
    fs::write(&saved, &old).unwrap();

    // A limit on the size of files fails a write half-way, as a full disk does.
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$@""#, "sh"]).arg(plugin().get_program());
    limited.args(["snapshot", "-n", LARGE, "--kubeconfig"]).args([&user.kubeconfig, &saved]);
    assert_says(&limited.run().exits(2).stderr, &["cannot write", "state.json"]);
    assert_eq!(contents(folder.path()), [old]);

    let snapshot_to = |stdout: Stdio| user.capi_check(&["snapshot", "-n", LARGE]).stdout(stdout).output().unwrap();
    let (_, closed) = std::io::pipe().unwrap();
    let quiet = snapshot_to(closed.into());
    assert_eq!((quiet.status.code(), quiet.stderr), (Some(0), Vec::new()));
    if cfg!(target_os = "linux") {
        let full = snapshot_to(fs::File::create("/dev/full").unwrap().into());
        assert_eq!(full.status.code(), Some(2));
        assert_says(&String::from_utf8_lossy(&full.stderr), &["No space left"]);
    }
}

#[test]
fn ctrl_c_half_way_leaves_the_old_file() {
    let folder = tempdir().unwrap();
    let saved = folder.path().join("state.json");
    let old = fs::read_to_string(repository().join(VERSION_1)).unwrap();
    fs::write(&saved, &old).unwrap();

    let (reached, half_way) = mpsc::channel();
    let stall = move |path: &str| (path.contains("continue=") && reached.send(()).is_ok()).then_some(Fault::Silence);
    let plugin = proxy::capi_check(server_with_large_shop(), stall);
    // A test that runs as a background job has SIGINT ignored, and the plugin would inherit that.
    let mut command = Command::new("env");
    command.arg("--default-signal=INT").arg(plugin.get_program()).args(plugin.get_args()).env_clear();
    command.envs(plugin.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut running = command.args(["snapshot", "-n", LARGE]).arg(&saved).spawn().unwrap();
    capi_check_tests::wait_for("the second page", || half_way.try_recv().ok());
    Command::new("sh").args(["-c", &format!("kill -INT {}", running.id())]).run().exits(0);
    assert_eq!(running.wait().unwrap().signal(), Some(2));
    assert_eq!(contents(folder.path()), [old]);
}
