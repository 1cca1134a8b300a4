//! The manifests in `server/deploy`, applied to a real API server.

use capi_check_tests::{ApiServer, Grant, Run, objects_in, repository, wait_for};
use serde_json::{Value, json};

use super::live::shop_in;
use super::{Ask, Server};

#[test]
fn the_server_runs_as_the_manifests_say_with_no_more_than_its_service_accounts_rights() {
    let api = ApiServer::shared();
    api.load(objects_in(&shop_in("rest-deployed")));
    let admin = api.admin();
    let applied = admin.kubectl().args(["apply", "-k"]).arg(repository().join("server/deploy")).run().exits(0);
    assert_eq!(applied.stderr, "");

    // The namespace enforces the restricted Pod Security Standard.
    let deployment = api.get("/apis/apps/v1/namespaces/capi-check/deployments/capi-check").body;
    let pod = &deployment["spec"]["template"]["spec"];
    let create = |spec: &Value| {
        api.send(
            "POST",
            "/api/v1/namespaces/capi-check/pods?dryRun=All",
            &json!({"metadata": {"name": "it"}, "spec": spec}),
        )
    };
    assert_eq!(create(pod).status, 201);
    assert_eq!(create(&json!({"containers": [{"name": "plain", "image": "plain"}]})).status, 403);

    let name = pod["serviceAccountName"].as_str().unwrap();
    let token = |flags: &[&str]| {
        admin.kubectl().args(["create", "token", "-n", "capi-check", name]).args(flags).run().exits(0).stdout
    };
    let account = api.user_with_token("system:serviceaccount:capi-check:capi-check", &token(&[]));
    let may =
        |what: &str| account.kubectl().args(["auth", "can-i", "-A"]).args(what.split(' ')).run().stdout == "yes\n";
    wait_for("the role to take effect", || may("watch machines").then_some(()));
    for what in
        ["get secrets", "list secrets", "list configmaps", "patch clusters", "delete machines", "impersonate users"]
    {
        assert!(!may(what), "{what}");
    }

    // The container's own arguments, with the address and the mounted files replaced.
    let container = &pod["containers"][0];
    let flags: Vec<_> = container["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    let flags = [&flags[..], &["--kubeconfig", account.kubeconfig.to_str().unwrap()]].concat();
    let asked_before = api.requests_of(&account).len();
    let server = Server::start_tls(&api.ca_file(), &api.key_file(), &flags).ready();
    for probe in ["livenessProbe", "readinessProbe"] {
        assert_eq!(container[probe]["httpGet"]["scheme"], "HTTPS");
        server.get(container[probe]["httpGet"]["path"].as_str().unwrap()).answers(200);
    }

    let user = api.user(&[Grant::read_all()]);
    let plan = server.post_yaml("/v1/plan", shop_in("rest-deployed")).bearer_auth(&user.token).ok();
    assert_eq!(plan["summary"]["replace"], 1);
    assert!(!plan.to_string().contains("could not be read"), "{plan:#}");
    for request in &api.requests_of(&account)[asked_before..] {
        assert!(
            request.uri.ends_with("reviews") || request.is_read() && !request.uri.contains("secrets"),
            "{request:?}"
        );
    }

    let particular = Server::start_live(&account, &["--token-audience", "capi-check"]);
    let list = |token: &str| particular.get("/v1/clusters?namespace=rest-deployed").bearer_auth(token.trim());
    assert_eq!(list(&token(&["--audience", "capi-check"])).ok()["items"][0]["machines"]["outdated"], 1);
    list(&account.token).refused(401);
    list(&user.token).refused(401);
}
