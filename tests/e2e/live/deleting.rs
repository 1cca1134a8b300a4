//! `plan --delete`: all that a deletion reaches is read, though no file names it.

use capi_check_tests::{Run, open_crd};

use super::*;

fn manifest(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}})
}

fn plan(user: &User, deleted: &Value, more: &[&str]) -> capi_check_tests::Outcome {
    user.capi_check(&["plan", "--delete", "-", "-o", "json"]).args(more).run_with(&deleted.to_string())
}

/// Each Machine of the namespace with its action, the control plane's first.
fn actions(report: &Value, namespace: &str) -> String {
    let machines = report["machines"].as_array().into_iter().flatten().filter(|it| it["namespace"] == namespace);
    machines.map(|it| it["action"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_deletion_is_followed_and_nothing_is_deleted() {
    const HOME: &str = "live-delete";
    let server = server_with_shop(HOME);
    let user = reader(server);
    let own = |group: &str, kind, name| manifest(&format!("{group}cluster.x-k8s.io/v1beta2"), kind, Some(HOME), name);
    let crd = |name| manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", None, name);
    for (deleted, expected) in [
        (manifest("v1", "Namespace", None, HOME), "delete delete"),
        (own("", "Cluster", "shop"), "delete delete"),
        (own("", "MachineDeployment", "batch"), "keep delete"),
        // It is the only member of etcd, so no successor can join.
        (own("", "Machine", "shop-a"), "delete replace"),
        (own("infrastructure.", "AcmeMachine", "shop-a"), "unknown replace"),
        (crd("machinedeployments.cluster.x-k8s.io"), "keep delete"),
    ] {
        assert_eq!(actions(&plan(&user, &deleted, &[]).json(), HOME), expected, "{deleted}");
    }

    let elsewhere = ["-n", "default", "--max-replace", "100%"];
    let report = plan(&user, &manifest("v1", "Namespace", None, HOME), &elsewhere).exits(1).json();
    assert_eq!((&report["outside"]["all"]["delete"], &report["gates"][0]["crossed"]), (&json!(2), &json!(true)));

    let report = plan(&user, &own("", "Cluster", "shoe"), &["--max-replace", "1"]).exits(0).json();
    assert_eq!(messages(&report, "nothing-to-delete"), ["Cluster shoe in namespace live-delete does not exist"]);
    assert!(server.requests_of(&user).iter().all(|request| request.is_read()));
}

#[test]
fn a_cluster_goes_with_its_owner_of_another_project() {
    const HOME: &str = "live-owned";
    let server = server_with_shop(HOME);
    let order = manifest("orders.example.com/v1", "Order", None, "one");
    server.load([open_crd("orders.example.com", "Order", &["v1"], "Cluster")]);
    let owner = json!({"apiVersion": order["apiVersion"], "kind": "Order", "name": "one", "uid": "1"});
    let cluster = server.path_of(&shop(HOME, 1)[0]);
    assert_eq!(server.send("PATCH", &cluster, &json!({"metadata": {"ownerReferences": [owner]}})).status, 200);

    let crd = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", None, "orders.orders.example.com");
    for deleted in [order, crd] {
        assert_eq!(actions(&plan(&reader(server), &deleted, &[]).exits(0).json(), HOME), "delete delete", "{deleted}");
    }
}

#[test]
fn a_cluster_that_the_api_server_is_deleting_is_reported() {
    const HOME: &str = "live-terminating";
    let server = server_with_shop(HOME);
    let cluster = server.path_of(&shop(HOME, 1)[0]);
    let finalizer = json!({"metadata": {"finalizers": ["cluster.cluster.x-k8s.io"]}});
    assert_eq!(server.send("PATCH", &cluster, &finalizer).status, 200);
    assert_eq!(server.send("DELETE", &cluster, &json!({})).status, 200);

    let user = reader(server);
    assert_says(
        &user.capi_check(&["rollout", "-n", HOME]).run().exits(0).stdout,
        &["2 to delete", "1 Cluster deleted."],
    );
    let edited = user.capi_check(&["plan", "-f", "-", "-o", "json"]).run_with(&edit(HOME)).json();
    assert_eq!(actions(&edited, HOME), "delete delete", "applying it again does not bring it back");
}

#[test]
fn a_snapshot_of_one_namespace_does_not_vouch_for_a_deletion_beyond_it() {
    let user = reader(server_with_shop("live-delete-saved"));
    let folder = tempfile::TempDir::new().unwrap();
    let state = folder.path().join("state.json");
    let state = state.to_str().unwrap();
    user.capi_check(&["snapshot", "-n", "live-delete-saved", state]).run().exits(0);

    let crd = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", None, "machinepools.cluster.x-k8s.io");
    for (deleted, code) in [(manifest("v1", "Namespace", None, "other"), "outside-snapshot"), (crd, "not-read")] {
        let report = plan(&user, &deleted, &["--state", state, "--max-replace", "100%"]).exits(1).json();
        assert_says(report["gates"][0]["message"].as_str().unwrap(), &[code]);
    }
}
