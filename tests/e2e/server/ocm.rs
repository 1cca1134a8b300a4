//! The OCM routes, and `ocm … --remote`.

use capi_check_tests::{Grant, Run, repository, wait_for};
use serde_json::json;

use super::{Ask, Server};
use crate::ocm::examples::{COMMANDS, run};
use crate::ocm::snapshots::{moved_agent, stored_agent};
use crate::ocm::{file, reading, secret, writer, writes};

#[test]
fn a_remote_run_on_files_prints_what_a_local_one_does() {
    let server = Server::start(&[]);
    let secrets = ["old", "new"].map(|name| file(&format!("remote-{name}.json"), secret("a", "b", "key", name)));
    let edit = format!("apply -f {} --state {}", secrets[1], secrets[0]);
    for command in COMMANDS.map(|(command, ..)| command).into_iter().chain([&*edit]) {
        for format in ["text", "json"] {
            assert_eq!(run(command, &["-o", format, "--remote", &server.url]), run(command, &["-o", format]));
        }
    }
}

#[test]
fn the_plugin_reads_the_cluster_for_a_remote_run() {
    reading::cluster();
    let (server, user) = (Server::start(&[]), writer());
    for command in
        ["check -f examples/ocm/klusterlet.yaml", "apply -f examples/ocm/agent", "cleanup -f examples/ocm/agent"]
    {
        let ask = |more: &[&str]| user.capi_check(&["ocm"]).args(command.split(' ')).args(more).run();
        let local = ask(&[]);
        assert_eq!((ask(&["--remote", &server.url, "--context", "test"]), local.stderr.is_empty()), (local, true));
    }
    assert_eq!(writes(&user), [""; 0]);
}

#[test]
fn a_request_that_cannot_be_answered_is_refused() {
    let server = Server::start(&[]);
    let files = json!([{"name": "a", "content": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"}]);
    for (path, request, status) in [
        ("/v1/ocm/check", json!({"files": files}), 422),
        ("/v1/ocm/check?live=true", json!({"files": files}), 422),
        ("/v1/ocm/check", json!({"files": files, "state": files, "live": true}), 422),
        ("/v1/ocm/apply", json!({"files": files, "live": true}), 422),
        ("/v1/ocm/apply", json!({}), 422),
        ("/v1/ocm/apply", json!({"files": files, "base": files}), 422),
        ("/v1/ocm/apply", json!({"files": files, "options": {"owner": 1}}), 422),
        (
            "/v1/ocm/apply",
            json!({"files": files, "options": {"inventory": {"kind": "OcmInventory", "formatVersion": 2}}}),
            422,
        ),
        ("/v1/ocm/apply", json!({"files": files, "options": {"write": true}}), 400),
        ("/v1/ocm/cleanup?write=true", json!({"files": files}), 400),
    ] {
        server.post(path).json(&request).refused(status);
    }
}

#[test]
fn the_check_reads_the_servers_cluster_with_the_shipped_role_and_the_callers_rights() {
    let api = reading::cluster();
    api.admin().kubectl().args(["apply", "-k"]).arg(repository().join("server/deploy")).run().exits(0);
    let token = api.admin().kubectl().args(["create", "token", "-n", "capi-check", "capi-check"]).run().exits(0).stdout;
    let account = api.user_with_token("system:serviceaccount:capi-check:capi-check", &token);
    let may_watch = || account.kubectl().args(["auth", "can-i", "watch", "klusterlets"]).run().stdout == "yes\n";
    wait_for("the role to take effect", || may_watch().then_some(()));
    let (server, user) = (Server::start_live(&account, &[]), api.user(&[Grant::read_all()]));

    let moved = moved_agent().to_string();
    let check = || server.post_yaml("/v1/ocm/check?live=true", &*moved);
    assert!(check().refused(401).contains("needs a Kubernetes token"));
    let local = user.capi_check(&["ocm", "check", "-f", "-", "-o", "json"]).run_with(&moved).json();
    for request in [check(), server.post_yaml("/v1/plan", &*moved)] {
        let report = request.bearer_auth(&user.token).ok();
        assert_eq!(
            (&report["deployments"], &report["operatorResources"]),
            (&local["deployments"], &local["operatorResources"])
        );
        assert!(report["findings"].to_string().contains("the server never reads Secrets"), "{report:#}");
    }
    let refused = check().bearer_auth(&api.user(&[Grant::read_all().in_namespace("default")]).token).ok();
    assert!(refused["findings"].to_string().contains("you may not get klusterlets"), "{refused:#}");
    assert!(refused["operatorResources"].is_null() && !refused.to_string().contains("shop-1"), "{refused:#}");

    // Only the stored Secret could show that this one is the same.
    let [_, secret] = stored_agent();
    let gated = |command: &[&str], manifests: &str| {
        let arguments = ["-f", "-", "--fail-on", "eviction"];
        user.capi_check(command).args(arguments).env("CAPI_CHECK_TOKEN", &user.token).run_with(manifests)
    };
    gated(&["ocm", "check"], &secret.to_string()).exits(0);
    for command in [&["ocm", "check", "--live", "--remote", &server.url][..], &["plan", "--remote", &server.url]] {
        gated(command, &moved).exits(0);
        assert!(gated(command, &secret.to_string()).exits(1).stdout.contains("registration-unknown"));
    }
    assert!(api.requests_of(&account).iter().all(|request| !request.uri.contains("secrets")));
}
