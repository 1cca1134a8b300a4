//! Kubeconfigs and connection flags, which act as kubectl's do.

use std::env::join_paths;
use std::path::{Path, PathBuf};

use capi_check_tests::{Outcome, Run, kubectl};
use tempfile::tempdir;

use super::*;

fn write(folder: &Path, name: &str, content: impl ToString) -> PathBuf {
    fs::write(folder.join(name), content.to_string()).expect("the file is written");
    folder.join(name)
}

fn rollout(kubeconfigs: &[&Path], args: &[&str]) -> Outcome {
    let list = join_paths(kubeconfigs).expect("the paths hold no separator");
    kubectl().env("KUBECONFIG", list).args(["capi-check", "rollout", "-o", "json"]).args(args).run()
}

#[test]
fn kubeconfigs_are_merged_and_the_context_gives_the_namespace() {
    let (server, folder) = (server_with_shop("live-context"), tempdir().unwrap());
    let user = reader(server);
    let context = json!({"name": "shop", "context": {"cluster": "test", "user": "test", "namespace": "live-context"}});
    let first = json!({"apiVersion": "v1", "kind": "Config", "current-context": "shop", "contexts": [context]});
    let first = write(folder.path(), "first", first);
    let list = [&*folder.path().join("absent"), &first, &user.kubeconfig];

    assert_eq!(totals(&rollout(&list, &[]).exits(0).json()), [1, 1, 0]);
    assert_eq!(totals(&rollout(&list, &["--context", "test"]).exits(0).json()), [0, 0, 0]);
    assert_eq!(
        totals(&rollout(&list, &["--kubeconfig", user.kubeconfig.to_str().unwrap()]).exits(0).json()),
        [0, 0, 0]
    );
    assert_says(&rollout(&list, &["--context", "shpo"]).exits(2).stderr, &["no context \"shpo\""]);
    assert_says(&rollout(&list, &["--kubeconfig", "absent"]).exits(2).stderr, &["cannot read the kubeconfig absent"]);
    assert_says(&rollout(&list[..1], &[]).exits(2).stderr, &["no kubeconfig", "--state"]);

    let unplaced = edit("X").replace(", namespace: X", "").replace("  namespace: X\n", "");
    let mut plan = kubectl();
    plan.env("KUBECONFIG", join_paths(list).unwrap()).args(["capi-check", "plan", "-f", "-", "-o", "json"]);
    assert_eq!(totals(&plan.run_with(&unplaced).exits(0).json()), [0, 2, 0]);
}

#[test]
fn as_takes_on_the_rights_of_another_user() {
    let server = server_with_shop("live-as");
    let (allowed, denied) = (reader(server), server.user(&[]));
    let user = server.user(&[Grant::new(&["impersonate"], &[""], &["users"])]);
    let run = |name: &str| rollout(&[&user.kubeconfig], &["-n", "live-as", "--as", name]);
    assert_eq!(totals(&run(&allowed.name).exits(0).json()), [1, 1, 0]);
    assert_says(&run(&denied.name).exits(2).stderr, &["403", &format!("\"{}\"", denied.name)]);
}

#[test]
fn a_credential_plugin_is_run() {
    let (server, folder) = (server_with_shop("live-exec"), tempdir().unwrap());
    let api_version = "client.authentication.k8s.io/v1";
    let run = |token: &str, status: u8| {
        let credential = json!({"apiVersion": api_version, "kind": "ExecCredential", "status": {"token": token}});
        let login = write(folder.path(), "login", format!("echo '{credential}'; exit {status}"));
        let mut kubeconfig = server.kubeconfig("");
        kubeconfig["users"][0]["user"] =
            json!({"exec": {"apiVersion": api_version, "command": "sh", "args": [login], "interactiveMode": "Never"}});
        rollout(&[&write(folder.path(), "config", kubeconfig)], &["-n", "live-exec"])
    };
    assert_eq!(totals(&run(&reader(server).token, 0).exits(0).json()), [1, 1, 0]);
    for (status, expected) in [(0, "does not accept your credentials"), (3, "the credential plugin failed")] {
        let refused = run("PLANTED-token", status).exits(2).stderr;
        assert!(refused.contains(expected) && !refused.contains("PLANTED"), "{refused}");
    }
}

#[test]
fn a_broken_kubeconfig_is_not_quoted_and_not_read_for_files_alone() {
    let folder = tempdir().unwrap();
    let broken = write(folder.path(), "config", "users:\n- name: a\n  user: {token: PLANTED-token\n");
    let refused = rollout(&[&broken], &[]).exits(2).stderr;
    assert!(refused.contains("it is broken at line") && !refused.contains("PLANTED"), "{refused}");
    rollout(&[&broken], &["--state", "tests/fixtures/live"]).exits(0);
}
