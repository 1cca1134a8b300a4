//! Clients that leave, stop sending or stop reading.

use std::io::Read;
use std::time::Duration;

use capi_check_tests::wait_for;

use super::limits::Upload;
use super::memory::{class_with_templates, long_reply};
use super::{Ask, MIB, Server, example};

/// The class is too long for the annotation of a client-side apply.
const RENDER: &str = "/v1/render?serverSide=true";

/// One Cluster whose patches run for far longer than any test waits.
fn endless() -> String {
    let template = "{{ range until 350 }}{{ range until 350 }}{{ $_ := sha256sum `a` | len }}{{ end }}{{ end }}a";
    format!("{}---\n{}", class_with_templates(100, template), example("cluster.yaml"))
}

#[test]
fn a_client_that_leaves_frees_the_slot_of_one_large_cluster() {
    let server = Server::start(&["--max-concurrent", "1", "--timeout", "3600"]);
    let client = Upload::complete(&server, RENDER, &endless());
    wait_for("the check to run", || (server.metric("checks_running") == 1).then_some(()));
    // Lets it get past reading and admission. The test holds wherever it is.
    std::thread::sleep(Duration::from_secs(2));
    assert_eq!(server.metric("checks_running"), 1);
    drop(client);
    server.wait_until_idle();
    server.post_yaml("/v1/validate", example("class.yaml")).ok();
}

#[test]
fn the_time_limit_frees_the_slot_of_one_large_cluster() {
    let server = Server::start(&["--timeout", "3"]);
    assert!(server.post_yaml(RENDER, endless()).refused(503).contains("--timeout"));
    server.wait_until_idle();
}

#[test]
fn a_client_that_stops_sending_frees_its_share() {
    let server = Server::start(&["--timeout", "3"]);
    let mut client = Upload::unfinished(&server, MIB);
    assert_eq!(client.status(), 408);
    server.wait_until_idle();
}

#[test]
fn a_client_that_stops_reading_frees_its_reply() {
    let server = Server::start(&["--timeout", "10"]);
    let (path, body) = long_reply(32 * MIB);
    let mut client = wait_for("a reply", || {
        let mut client = Upload::complete(&server, &path, &body);
        (client.status() == 200).then_some(client)
    });
    server.wait_until_idle();

    let mut received = Vec::new();
    _ = client.0.read_to_end(&mut received);
    assert!(received.len() < 32 * MIB, "the connection ends before the reply does");
}
