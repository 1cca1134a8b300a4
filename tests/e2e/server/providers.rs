//! Providers' control planes and pools through the cache, and a user's table over REST.

use std::fs;

use capi_check_tests::{ApiServer, Grant, Run, cluster_api_crds, objects_in, open_crd, plugin, repository, wait_for};
use serde_json::{Value, json};
use tempfile::tempdir;

use super::{Ask, Server};

fn fixture(name: &str) -> String {
    fs::read_to_string(repository().join("tests/fixtures/live").join(name)).unwrap()
}

fn totals(report: &Value) -> Value {
    json!([report["summary"]["keep"], report["summary"]["replace"], report["summary"]["unknown"]])
}

#[test]
fn the_cache_serves_a_providers_kinds_within_its_role_as_a_live_read_does() {
    let api = ApiServer::start();
    api.load(cluster_api_crds("v1beta2"));
    let kinds = [
        ("controlplane", "RKE2ControlPlane"),
        ("bootstrap", "RKE2Config"),
        ("controlplane", "AWSManagedControlPlane"),
        ("infrastructure", "AWSManagedMachinePool"),
    ];
    api.load(
        kinds.map(|(group, kind)| open_crd(&format!("{group}.cluster.x-k8s.io"), kind, &["v1beta2"], "Namespaced")),
    );
    let state = [objects_in(&fixture("rke2.yaml")), objects_in(&fixture("eks.yaml"))].concat();
    api.load(state.clone());

    let admin = api.admin();
    admin.kubectl().args(["apply", "-k"]).arg(repository().join("server/deploy")).run().exits(0);
    let token = admin.kubectl().args(["create", "token", "-n", "capi-check", "capi-check"]).run().exits(0).stdout;
    let account = api.user_with_token("system:serviceaccount:capi-check:capi-check", &token);
    let may_watch = || account.kubectl().args(["auth", "can-i", "-A", "watch", "machines"]).run().stdout == "yes\n";
    wait_for("the role to take effect", || may_watch().then_some(()));
    let (server, user) = (Server::start_live(&account, &[]), api.user(&[Grant::read_all()]));

    let edited = |kind: &str, from: &str, to: &str| {
        state.iter().find(|it| it["kind"] == kind).unwrap().to_string().replace(from, to)
    };
    let cached = |manifests: &str| server.post_yaml("/v1/plan", manifests).bearer_auth(&user.token).ok();
    // Both fixtures hinge on their provider's release.
    for (manifests, replaced) in [
        (edited("RKE2ControlPlane", "calico", "calico"), 0),
        (edited("RKE2ControlPlane", "calico", "cilium"), 1),
        (edited("AWSManagedControlPlane", "sales", "stores"), 5),
        (edited("AWSManagedMachinePool", "first", "second"), 5),
    ] {
        let report = cached(&manifests);
        assert_eq!((&report["summary"]["replace"], &report["summary"]["unknown"]), (&json!(replaced), &json!(0)));
        let live = user.capi_check(&["plan", "-f", "-", "-o", "json"]).run_with(&manifests).exits(0).json();
        assert_eq!(totals(&report), totals(&live), "{manifests}");
    }

    let path = "/apis/infrastructure.cluster.x-k8s.io/v1beta2/namespaces/retail/awsmanagedmachinepools/web";
    assert_eq!(api.send("PATCH", path, &json!({"spec": {"awsLaunchTemplate": {"sshKeyName": "second"}}})).status, 200);
    let applied = edited("AWSManagedMachinePool", "first", "second");
    wait_for("the cache to follow", || (cached(&applied)["summary"]["replace"] == 0).then_some(()));
}

#[test]
fn a_users_table_decides_in_a_request_and_through_the_plugin() {
    let old = fixture("eks.yaml").replace("AWSManagedMachinePool", "AcmeMachinePool");
    let new = old.replace("first", "second");
    let providers = json!([{"name": "infrastructure-acme", "kinds": [{
        "kind": "AcmeMachinePool", "group": "infrastructure.cluster.x-k8s.io",
        "rules": [{"effect": "replace", "fields": ["spec.awsLaunchTemplate"]}]}]}]);
    let (server, folder) = (Server::start(&[]), tempdir().unwrap());

    let post = |providers: &Value| {
        let [base, files] = [&old, &new].map(|content| json!([{"name": "pool.yaml", "content": content}]));
        server.post("/v1/plan").json(&json!({"base": base, "files": files, "options": {"providers": providers}}))
    };
    assert_eq!(totals(&post(&json!([])).ok()), json!([0, 0, 5]));
    assert_eq!(totals(&post(&providers).ok()), json!([0, 5, 0]));

    let config = json!({"providers": providers, "targets": [{"name": "pool", "sources": {"files": ["new.yaml"]}}]});
    for (name, text) in [("old.yaml", &old), ("new.yaml", &new), ("capi-check.yaml", &config.to_string())] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let args = ["plan", "--trust-config", "--base", "old.yaml", "-o", "json", "--remote", &server.url];
    let report = plugin().current_dir(folder.path()).env_remove("CAPI_CHECK_TOKEN").args(args).run().exits(0).json();
    assert_eq!(totals(&report), json!([0, 5, 0]));
}
