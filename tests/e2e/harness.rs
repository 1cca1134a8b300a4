//! The guarantees of the harness that other tests lean on.

use std::net::TcpStream;

use capi_check_tests::{ApiServer, Grant, Run, objects_in};

const MACHINE: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: one, namespace: harness, ownerReferences: [{apiVersion: v1, kind: Owner, name: x}]}
status: {phase: Running}
";

#[test]
fn a_user_has_only_the_rights_granted_and_every_attempt_is_audited() {
    let server = ApiServer::shared();
    server.load(objects_in(MACHINE));
    let user = server.user(&[Grant::read_all().in_namespace("harness")]);

    let machine = user.kubectl().args(["get", "machine", "one", "-n", "harness", "-o", "json"]).run().exits(0).json();
    assert_eq!(machine["status"]["phase"], "Running");
    assert!(server.requests_of(&user).iter().all(|request| request.is_read()));

    user.kubectl().args(["get", "machines", "-A"]).run().exits(1);
    user.kubectl().args(["delete", "machine", "one", "-n", "harness"]).run().exits(1);
    assert!(server.requests_of(&user).iter().any(|request| request.verb == "delete"));
}

#[test]
fn objects_survive_a_restart_and_nothing_survives_a_drop() {
    let server = ApiServer::start();
    let objects = objects_in("{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: harness}}");
    server.load(objects.clone());
    server.restart();
    assert_eq!(server.get(&server.path_of(&objects[0])).status, 200);

    let (address, dir) = (server.url().replace("https://", ""), server.dir().to_owned());
    drop(server);
    assert!(TcpStream::connect(address).is_err());
    assert!(!dir.exists());
}
