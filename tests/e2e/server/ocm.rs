//! The OCM routes, and `ocm … --remote`.

use capi_check_tests::Run;
use serde_json::json;

use super::{Ask, Server};
use crate::ocm::examples::{COMMANDS, run};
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
