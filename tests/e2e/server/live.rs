//! `--live` against a real API server: the cache, and who may see what.

use capi_check_tests::{ApiServer, Grant, Run, User, cluster_api_crds, objects_in, open_crd, wait_for};
use serde_json::{Value, json};

use super::{Ask, Server, example};

/// The Cluster `shop` with one outdated Machine, in `namespace`.
pub fn shop_in(namespace: &str) -> String {
    example("state.yaml").replace("retail", namespace)
}

fn tenant(api: &ApiServer, namespace: &str) -> User {
    api.user(&[Grant::read_all().in_namespace(namespace)])
}

fn set_version(api: &ApiServer, namespace: &str, version: &str) {
    let path = format!("/apis/cluster.x-k8s.io/v1beta2/namespaces/{namespace}/machinedeployments/batch");
    assert_eq!(api.send("PATCH", &path, &json!({"spec": {"template": {"spec": {"version": version}}}})).status, 200);
}

impl Server {
    /// The JSON of a GET, when it succeeds.
    fn seen_by(&self, user: &User, path: &str) -> Option<Value> {
        self.get(path).bearer_auth(&user.token).send().unwrap().error_for_status().ok()?.json().ok()
    }

    /// Until both the list and the report of `shop` have this many Machines to replace.
    fn wait_for_outdated(&self, user: &User, namespace: &str, count: u64) {
        wait_for("the cache to follow", || {
            let list = self.seen_by(user, &format!("/v1/clusters?namespace={namespace}"))?;
            let report = self.seen_by(user, &format!("/v1/clusters/{namespace}/shop/rollout"))?;
            (list["items"][0]["machines"]["outdated"] == count && report["summary"]["replace"] == count).then_some(())
        });
    }

    fn metrics_of(&self, user: &User) -> String {
        self.get("/metrics").bearer_auth(&user.token).answers(200).text().unwrap()
    }
}

#[test]
fn the_cluster_is_shown_to_nobody_without_a_valid_token() {
    let api = ApiServer::shared();
    api.load(objects_in(&shop_in("rest-guarded")));
    let server = Server::start_live(&api.admin(), &[]);
    let requests = || {
        [
            server.get("/v1/clusters"),
            server.get("/v1/clusters/totals"),
            server.get("/v1/clusters/rest-guarded/shop/rollout"),
            server.get("/v1/clusters/rest-guarded/absent/rollout"),
            server.post("/v1/rollout").json(&json!({})),
            server.post_yaml("/v1/plan", shop_in("rest-guarded")),
            server.post_yaml("/v1/validate?live=true", shop_in("rest-guarded")),
            server.post_yaml("/v1/render?live=true", shop_in("rest-guarded")),
        ]
    };
    for (bare, wrong) in requests().into_iter().zip(requests()) {
        assert!(bare.refused(401).contains("needs a Kubernetes token"));
        assert!(wrong.bearer_auth("made-up-token").refused(401).contains("unknown"));
    }
    server.get("/metrics").bearer_auth("made-up-token").refused(401);
    let metrics = server.get("/metrics").answers(200).text().unwrap();
    assert!(metrics.contains("capi_check_cache_stale 0") && !metrics.contains("rest-guarded"), "{metrics}");
    assert_eq!(server.post_yaml("/v1/rollout", shop_in("brought-along")).ok()["summary"]["replace"], 1);
    assert!(!server.process.log().contains("made-up-token"));
}

#[test]
fn a_deletion_is_planned_against_the_cache_with_the_callers_rights() {
    let api = ApiServer::shared();
    api.load(objects_in(&shop_in("rest-deleted")));
    let server = Server::start_live(&api.admin(), &[]);
    let file = |content: &str| json!({"delete": [{"name": "gone.yaml", "content": content}]});
    let request = file("apiVersion: v1\nkind: Namespace\nmetadata: {name: rest-deleted}");
    let post = |route, user: &User| server.post(route).bearer_auth(&user.token).json(&request);

    let report = post("/v1/plan", &tenant(api, "rest-deleted")).ok();
    assert_eq!((&report["summary"]["deletedClusters"], &report["summary"]["delete"]), (&json!(1), &json!(1)));
    post("/v1/plan", &tenant(api, "default")).refused(403);
    assert!(post("/v1/rollout", &api.admin()).refused(422).contains("only plan"));
    assert!(server.post("/v1/plan").json(&file("")).refused(422).contains("holds no"));
}

#[test]
fn a_user_of_one_namespace_sees_nothing_of_another() {
    let api = ApiServer::shared();
    api.load(objects_in(&shop_in("rest-mine")));
    api.load(objects_in(&shop_in("rest-theirs").replace("batch", "hidden")));
    api.load(objects_in(&example("class.yaml").replace("retail", "rest-theirs")));
    let (server, user) = (Server::start_live(&api.admin(), &[]), tenant(api, "rest-mine"));

    let list = server.get("/v1/clusters").bearer_auth(&user.token).ok();
    let machines = json!({"outdated": 1, "keep": 0, "replace": 1, "delete": 0, "held": 0, "unknown": 0});
    let [shop] = &list["items"].as_array().unwrap()[..] else { panic!("{list}") };
    assert_eq!((&shop["namespace"], &shop["machines"]), (&json!("rest-mine"), &machines));
    let metrics = server.metrics_of(&user);
    assert!(metrics.contains(r#"capi_check_outdated_machines{namespace="rest-mine",cluster="shop"} 1"#), "{metrics}");
    let rollout = server.post("/v1/rollout").json(&json!({})).bearer_auth(&user.token).ok();
    assert_eq!(rollout["summary"]["replace"], 1);
    assert_eq!(server.post("/v1/rollout?namespace=").json(&json!({})).bearer_auth(&user.token).ok(), rollout);
    // The warning about a missing namespace names the namespace of an object of the same name.
    let unplaced = shop_in("rest-mine").replace("batch", "hidden").replace("namespace: rest-mine", "");
    let plan = server.post_yaml("/v1/plan?namespace=rest-mine", unplaced).bearer_auth(&user.token).ok();
    for reply in [metrics, rollout.to_string(), plan.to_string()] {
        assert!(!reply.contains("rest-theirs"), "{reply}");
    }

    // What exists is refused in the same words as what does not.
    let refusals = |namespace: &str| {
        let borrower = example("cluster.yaml").replace("retail", "rest-mine");
        let borrower = borrower.replace("name: standard", &format!("name: standard, namespace: {namespace}"));
        [
            server.get(&format!("/v1/clusters?namespace={namespace}")),
            server.get(&format!("/v1/clusters/totals?namespace={namespace}")),
            server.get(&format!("/v1/clusters/{namespace}/shop/rollout")),
            server.post_yaml("/v1/plan", shop_in(namespace)),
            server.post_yaml("/v1/plan?allNamespaces=true", shop_in(namespace)),
            server.post_yaml("/v1/render?live=true", borrower),
        ]
        .map(|request| request.bearer_auth(&user.token).refused(403).replace(namespace, "NAMESPACE"))
    };
    assert_eq!(refusals("rest-theirs"), refusals("rest-nobodys"));
    server.get("/v1/clusters/rest-mine/absent/rollout").bearer_auth(&user.token).refused(404);
    let gated = server.get("/v1/clusters/rest-mine/shop/rollout?format=text&maxReplace=0").bearer_auth(&user.token);
    assert!(gated.answers(200).text().unwrap().contains("Gate crossed (maxReplace=0)"));

    // An empty namespace is none, so these manifests go to `default`.
    let files = json!([{"name": "shop.yaml", "content": shop_in("rest-mine").replace("namespace: rest-mine", "")}]);
    for options in [json!({}), json!({"namespace": ""}), json!({"defaultNamespace": ""})] {
        let request = server.post("/v1/plan").json(&json!({"files": files, "options": options}));
        assert!(request.bearer_auth(&user.token).refused(403).contains("in namespace default"), "{options}");
    }

    let stranger = api.user(&[]);
    assert_eq!(server.get("/v1/clusters").bearer_auth(&stranger.token).ok()["items"], json!([]));
    server.post("/v1/rollout").json(&json!({})).bearer_auth(&stranger.token).refused(403);
}

#[test]
fn rights_count_kind_by_kind() {
    let api = ApiServer::shared();
    api.load(objects_in(&shop_in("rest-kinds")));
    let server = Server::start_live(&api.admin(), &[]);
    let grants = [Grant::read(&["cluster.x-k8s.io"], &["*"]), Grant::read(&["*"], &["acmeclusters"])];
    let user = api.user(&grants.map(|grant| grant.in_namespace("rest-kinds")));
    assert_eq!(
        server.get("/v1/clusters/rest-kinds/shop/rollout").bearer_auth(&user.token).refused(403),
        "you may not list acmemachinetemplates.infrastructure.cluster.x-k8s.io in namespace rest-kinds"
    );
}

#[test]
fn clusters_come_in_pages() {
    let api = ApiServer::shared();
    let all = ["rest-page/a", "rest-page/b", "rest-page/c", "rest-page-2/a"];
    api.load(all.map(|it| it.split_once('/').unwrap()).map(|(namespace, name)| {
        json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": {"namespace": namespace, "name": name}})
    }));
    let user = api.user(&["rest-page", "rest-page-2"].map(|it| Grant::read_all().in_namespace(it)));
    let server = Server::start_live(&api.admin(), &[]);
    let page = |query: &str| {
        let page = server.get(&format!("/v1/clusters?{query}")).bearer_auth(&user.token).ok();
        let name = |it: &Value| format!("{}/{}", it["namespace"], it["name"]).replace('"', "");
        (page["items"].as_array().unwrap().iter().map(name).collect::<Vec<_>>(), page["continue"].clone())
    };
    let (first, next) = page("limit=2");
    let (second, end) = page(&format!("limit=2&continue={}", next.as_str().unwrap()));
    assert!(first == all[..2] && second == all[2..] && end.is_null(), "{first:?} {second:?} {end}");
    for query in ["limit=0", "limit=1001", "continue=nonsense", "page=2"] {
        server.get(&format!("/v1/clusters?{query}")).bearer_auth(&user.token).refused(400);
    }
}

#[test]
fn the_plugin_prints_the_same_through_the_server_as_with_the_users_own_kubeconfig() {
    let api = ApiServer::shared();
    let class = example("class.yaml").replace("retail", "rest-same");
    let bootstrap = |passwd: &str| {
        class.replace("preKubeadmCommands: [swapoff -a]", &format!("users: [{{name: ops, passwd: {passwd}}}]"))
    };
    api.load(objects_in(&format!("{}---\n{}", shop_in("rest-same"), bootstrap("first-hash-of-ops"))));
    let write = |name: &str, text: String| {
        std::fs::write(api.dir().join(name), text).unwrap();
        api.dir().join(name).to_str().unwrap().to_owned()
    };
    let edit = write("rest-same-edit.yaml", shop_in("rest-same").replace("size: small", "size: large"));
    let new =
        write("rest-same-new.yaml", example("cluster.yaml").replace("retail", "rest-same").replace("shop", "new"));
    let same_password = write("rest-same-class.yaml", bootstrap("first-hash-of-ops"));
    let new_password = write("rest-same-password.yaml", bootstrap("second-hash-of-ops"));

    let server = Server::start_live(&api.admin(), &[]);
    for user in [api.user(&[Grant::read_all()]), tenant(api, "rest-same")] {
        for command in [
            &["rollout", "shop"][..],
            &["plan", "-f", &edit],
            &["plan", "-f", &same_password, "-o", "json"],
            &["plan", "-f", &new_password, "-o", "json"],
            &["validate", "--live", "-f", &new],
            &["render", "--live", "-f", &new],
        ] {
            let run = || {
                let mut run = user.capi_check(command);
                run.args(["-n", "rest-same"]).env("CAPI_CHECK_TOKEN", &user.token);
                run
            };
            let (local, remote) = (run().run(), run().args(["--remote", &server.url]).run());
            assert!(!local.stdout.is_empty() && !local.stdout.contains("hash-of-ops"), "{local:?}");
            assert_eq!(local, remote, "{command:?}");
        }
    }
}

#[test]
fn checks_make_no_list_call_and_see_changes_and_new_kinds() {
    let api = ApiServer::start();
    api.load(cluster_api_crds("v1beta2").into_iter().chain(objects_in(&shop_in("retail"))));
    let reviews = Grant::new(&["create"], &["authentication.k8s.io", "authorization.k8s.io"], &["*"]);
    let (account, user) = (api.user(&[Grant::read_all(), reviews]), api.user(&[Grant::read_all()]));
    let server = Server::start_live(&account, &[]);
    let plan = |manifests: String| server.post_yaml("/v1/plan", manifests).bearer_auth(&user.token);
    let lists = || {
        let requests = api.requests_of(&account).into_iter();
        requests.filter(|request| request.verb == "list").map(|request| request.uri).collect::<Vec<_>>()
    };

    // The API server refuses the first watch of a kind whose own cache is still filling, and it is listed again.
    wait_for("every watch to be current", || plan(shop_in("retail")).send().unwrap().error_for_status().ok());
    let lists_at_start = lists();
    assert_eq!(plan(shop_in("retail")).ok()["summary"]["replace"], 1);
    plan(example("class.yaml")).ok();
    set_version(&api, "retail", "v1.33.1");
    server.wait_for_outdated(&user, "retail", 0);
    assert_eq!(api.send("DELETE", &api.path_of(&objects_in(&shop_in("retail"))[0]), &Value::Null).status, 200);
    wait_for("the Cluster to go", || (server.seen_by(&user, "/v1/clusters")?["items"] == json!([])).then_some(()));
    assert_eq!(lists(), lists_at_start);

    let late = shop_in("retail").replace("AcmeMachineTemplate", "LateMachineTemplate");
    assert_eq!(plan(late.clone()).ok()["admitted"], false);
    api.load([open_crd("infrastructure.cluster.x-k8s.io", "LateMachineTemplate", &["v1beta2"], "Namespaced")]);
    api.load(objects_in(&late));
    wait_for("the new kind to be watched", || {
        let report: Value = plan(late.replace("size: small", "size: large")).send().unwrap().json().unwrap();
        report["updates"].as_array()?.iter().any(|update| update["changes"][0]["from"] == "small").then_some(())
    });
}

#[test]
fn a_stale_view_is_said_to_be_and_is_right_again_after_a_restart() {
    let api = ApiServer::start();
    api.load(cluster_api_crds("v1beta2").into_iter().chain(objects_in(&shop_in("retail"))));
    let (server, user) = (Server::start_live(&api.admin(), &[]), tenant(&api, "retail"));
    server.wait_for_outdated(&user, "retail", 1);

    api.stop();
    wait_for("the server to notice", || (server.get("/readyz").send().unwrap().status() == 503).then_some(()));
    assert!(server.get("/readyz").refused(503).contains("stale"));
    server.get("/v1/clusters").bearer_auth(&user.token).refused(503);
    let detail = server.post_yaml("/v1/plan", shop_in("retail")).bearer_auth(&user.token).refused(503);
    assert!(!detail.contains(api.url()), "{detail}");
    let metrics = server.metrics_of(&user);
    assert!(metrics.contains("capi_check_cache_stale 1") && !metrics.contains("outdated_machines"), "{metrics}");
    server.get("/healthz").answers(200);
    server.post_yaml("/v1/rollout", shop_in("brought-along")).ok();

    // Paused, so that the change falls between its watches.
    server.signal("STOP");
    api.restart();
    set_version(&api, "retail", "v1.33.1");
    server.signal("CONT");
    server.wait_for_outdated(&user, "retail", 0);
    set_version(&api, "retail", "v1.33.3");
    server.wait_for_outdated(&user, "retail", 1);
    assert!(server.metrics_of(&user).contains("capi_check_cache_stale 0"));
}

#[test]
fn an_expired_watch_is_listed_anew() {
    let api = ApiServer::start();
    api.load(cluster_api_crds("v1beta2").into_iter().chain(objects_in(&shop_in("retail"))));
    let (server, user) = (Server::start_live(&api.admin(), &[]), tenant(&api, "retail"));
    server.wait_for_outdated(&user, "retail", 1);

    // An edit to a CRD ends its watches, and the API server forgets the history from which they would go on.
    server.signal("STOP");
    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/machinedeployments.cluster.x-k8s.io";
    let path = "/apis/cluster.x-k8s.io/v1beta2/machinedeployments";
    let mut edits = 0..;
    let mut edit_crd = || {
        let edit = json!({"spec": {"names": {"shortNames": [format!("md{}", edits.next().unwrap())]}}});
        assert_eq!(api.send("PATCH", crd, &edit).status, 200);
    };
    let current_version = || api.get(path).body["metadata"]["resourceVersion"].as_str().unwrap().to_owned();
    // Old watches go on for a while. One of our own, begun after the server's, shows when they have ended.
    std::thread::scope(|scope| {
        let ours = scope.spawn(|| {
            let watch = format!("{path}?watch=true&resourceVersion={}", current_version());
            api.admin().kubectl().args(["get", "--raw", &watch]).run()
        });
        wait_for("the watches to end", || {
            edit_crd();
            std::thread::sleep(std::time::Duration::from_secs(1));
            ours.is_finished().then_some(())
        });
    });
    let version = current_version();
    set_version(&api, "retail", "v1.33.1");
    let is_expired = || {
        let first = api.get(&format!("{path}?watch=true&timeoutSeconds=1&resourceVersion={version}"));
        (first.body["object"]["code"] == 410).then_some(())
    };
    edit_crd();
    wait_for("the resource version to expire", is_expired);
    server.signal("CONT");
    server.wait_for_outdated(&user, "retail", 0);
    // While it rebuilds its cache for the last edit, the API server answers 429 rather than 410.
    let log = server.process.log();
    assert!(log.contains(r#""status":410"#) || log.contains(r#""status":429"#), "{log}");
}
