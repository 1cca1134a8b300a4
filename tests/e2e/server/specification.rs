//! Schemathesis and Chromium against `--live`.

use std::process::Command;

use capi_check_tests::{ApiServer, Grant, objects_in, repository};

use super::{Server, example};

#[test]
#[ignore = "needs the tools that scripts/test-rest installs"]
fn a_live_server_keeps_to_its_specification() {
    let api = ApiServer::shared();
    api.load(objects_in(&example("state.yaml")));
    let (server, user) = (Server::start_live(&api.admin(), &[]), api.user(&[Grant::read_all()]));
    let mut tools = Command::new(repository().join("scripts/lib/rest-tools"));
    tools.args([&server.url, "target/docs-live.png"]).env("CAPI_CHECK_TOKEN", &user.token);
    assert!(tools.status().unwrap().success());
}
