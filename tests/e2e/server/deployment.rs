//! The manifests in `server/deploy`, applied to a real API server.

use capi_check_tests::{ApiServer, Grant, Run, cluster_api_crds, objects_in, open_crd, repository, wait_for};
use serde_json::{Value, json};

use super::live::shop_in;
use super::{Ask, Server};

#[test]
fn the_server_runs_as_the_manifests_say_with_no_more_than_its_service_accounts_rights() {
    let api = ApiServer::start();
    api.load(cluster_api_crds("v1beta2").into_iter().chain(objects_in(&shop_in("rest-deployed"))));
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

    // Not even for a caller who may read Secrets.
    let source = "files: [{path: /a, contentFrom: {secret: {name: content, key: a}}}]";
    let header = |api_version, kind, name| {
        format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: rest-deployed}}\n")
    };
    let template = header("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfigTemplate", "batch");
    let template = format!("{template}spec: {{template: {{spec: {{{source}}}}}}}\n");
    api.load(objects_in(&template));
    let files = format!("{template}---\n{}stringData: {{a: b}}", header("v1", "Secret", "content"));
    wait_for("the warning about the Secret", || {
        let plan = server.post_yaml("/v1/plan", &*files).bearer_auth(&user.token).ok();
        plan["findings"].to_string().contains("objects of kind Secret were not read").then_some(())
    });

    // A provider outside the role costs only the namespace that uses it its counts.
    api.load([open_crd("other.example.com", "AcmeCluster", &["v1"], "Namespaced")]);
    let odd =
        shop_in("rest-odd").replacen("apiGroup: infrastructure.cluster.x-k8s.io", "apiGroup: other.example.com", 1);
    api.load(objects_in(&odd));
    wait_for("the namespace to go uncounted", || {
        let metrics = server.get("/metrics").bearer_auth(&user.token).answers(200).text().unwrap();
        let has = |namespace, value| {
            metrics.contains(&format!(r#"cluster_checked{{namespace="{namespace}",cluster="shop"}} {value}"#))
        };
        (has("rest-odd", 0) && has("rest-deployed", 1)).then_some(())
    });
    let detail = server.get("/v1/clusters/rest-odd/shop/rollout").bearer_auth(&user.token).refused(403);
    assert_eq!(detail, "the server's own account may not list and watch acmeclusters.other.example.com");

    let particular = Server::start_live(&account, &["--token-audience", "capi-check"]);
    let list = |token: &str| particular.get("/v1/clusters?namespace=rest-deployed").bearer_auth(token.trim());
    assert_eq!(list(&token(&["--audience", "capi-check"])).ok()["items"][0]["machines"]["outdated"], 1);
    list(&account.token).refused(401);
    list(&user.token).refused(401);
}
