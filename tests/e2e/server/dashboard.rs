//! What a dashboard asks: Clusters by label and verdict, their totals, and whether either has changed.

use capi_check_tests::{ApiServer, Grant, User, objects_in, wait_for};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Ask, Server, example};

const ORIGIN: &str = "https://dashboard.example.com";

/// One Cluster for each of four verdicts, and a user who sees just these.
fn fleet_in(namespace: &str) -> User {
    let api = ApiServer::shared();
    for (name, env) in [("calm", "prod"), ("held", "prod"), ("moving", "test"), ("going", "test")] {
        let text = example("state.yaml").replace("retail", namespace).replace("shop", name).replace("batch", name);
        let mut objects = objects_in(&if name == "calm" { text.replace("v1.33.2", "v1.33.1") } else { text });
        objects[0]["metadata"]["labels"] = json!({"env": env});
        objects[0]["metadata"]["finalizers"] = json!(["example.com/waits"]);
        objects[0]["spec"]["paused"] = json!(name == "held");
        api.load(objects.clone());
        if name == "going" {
            assert_eq!(api.send("DELETE", &api.path_of(&objects[0]), &Value::Null).status, 200);
        }
    }
    api.user(&[Grant::read_all().in_namespace(namespace)])
}

#[test]
fn clusters_are_chosen_by_label_and_verdict_and_counted() {
    let user = fleet_in("rest-board");
    let server = Server::start_live(&ApiServer::shared().admin(), &[]);
    let get = |path: &str| server.get(&format!("/v1/clusters{path}")).bearer_auth(&user.token);
    let each = |query: &str, pointer: &str| {
        let page = get(query).ok();
        let items = page["items"].as_array().unwrap().iter();
        Vec::from_iter(items.map(|it| it.pointer(pointer).map_or("-", |it| it.as_str().unwrap()))).join(" ")
    };
    assert_eq!(each("", "/name"), "calm going held moving");
    assert_eq!(each("", "/verdict"), "upToDate deleting held rolling");
    assert_eq!(each("", "/reason/code"), "- - paused version-changed");
    for (query, names) in [
        ("?selector=env=prod", "calm held"),
        ("?selector=env+notin+(prod),!canary", "going moving"),
        ("?verdict=held,rolling", "held moving"),
        ("?verdict=held&verdict=upToDate", "calm held"),
        ("?verdict=held,rolling&selector=env=test", "moving"),
        ("?verdict=held,rolling&limit=1&continue=rest-board/held", "moving"),
        ("?verdict=unchecked", ""),
    ] {
        assert_eq!(each(query, "/name"), names, "{query}");
    }
    assert_eq!(get("?selector=env=prod&limit=2").ok().get("continue"), None);
    assert!(get("?selector=env+in+prod").refused(400).contains("not a label selector"));
    assert!(get("/totals?verdict=stuck").refused(400).contains("upToDate"));
    get("/totals?limit=1").refused(400);

    let title = &server.get("/v1/codes/paused").ok()["title"];
    let totals = json!({
        "clusters": 2,
        "verdicts": {"upToDate": 1, "rolling": 0, "unknown": 0, "held": 1, "failing": 0, "deleting": 0, "unchecked": 0},
        "machines": {"outdated": 1, "keep": 1, "replace": 0, "delete": 0, "held": 1, "unknown": 0},
        "reasons": [{"reason": {"code": "paused", "title": title}, "clusters": 1}],
    });
    assert_eq!(get("/totals?selector=env=prod").ok()["totals"], totals);
    assert_eq!(get("/totals").ok()["totals"]["clusters"], 4);
}

#[test]
fn a_cluster_that_is_stuck_with_no_machine_to_replace_is_not_up_to_date() {
    let (api, namespace) = (ApiServer::shared(), "rest-stuck");
    let read = |file: &str, name: &str| {
        objects_in(&example(file).replace("retail", namespace).replace("shop", name).replace("v1.33.2", "v1.33.1"))
    };
    let failed = |name: &str| json!({"conditions": [{"type": name, "status": "False", "reason": "ReconcileFailed"}]});
    let [mut classless, mut failing, mut headless, mut homeless, mut misfit] =
        ["classless", "failing", "headless", "homeless", "misfit"].map(|name| read("cluster.yaml", name).remove(0));
    classless["spec"]["topology"]["classRef"]["name"] = json!("gone");
    failing["status"] = failed("TopologyReconciled");
    headless["spec"] = json!({"controlPlaneRef":
        {"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": "gone"}});
    homeless["spec"] = json!({"infrastructureRef":
        {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AcmeCluster", "name": "gone"}});
    misfit["spec"]["topology"]["workers"] = json!({"machineDeployments": [{"name": "web", "class": "gone"}]});
    let mut objects = read("state.yaml", "waiting");
    objects.iter_mut().find(|it| it["kind"] == "Machine").unwrap()["status"] = failed("InfrastructureReady");
    objects.extend(read("class.yaml", "shop"));
    objects.extend([classless, failing, headless, homeless, misfit]);
    api.load(objects);

    let user = api.user(&[Grant::read_all().in_namespace(namespace)]);
    let server = Server::start_live(&api.admin(), &[]);
    let page = server.get("/v1/clusters").bearer_auth(&user.token).ok();
    let row = |it: &Value| json!([it["name"], it["verdict"], it["reason"]["code"]]);
    let rows: Value = page["items"].as_array().unwrap().iter().map(row).collect();
    let expected = json!([
        ["classless", "failing", "class-not-found"],
        ["failing", "failing", "topology-failing"],
        ["headless", "unknown", "input-missing"],
        ["homeless", "unknown", "input-missing"],
        ["misfit", "failing", "reconcile-fails"],
        ["waiting", "rolling", null],
    ]);
    assert_eq!(rows, expected);
}

#[test]
fn an_answer_is_sent_again_only_when_it_has_changed() {
    let (api, user) = (ApiServer::shared(), fleet_in("rest-polled"));
    let server = Server::start_live(&api.admin(), &["--cors-origin", ORIGIN]);
    let get = |path: &str| server.get(&format!("/v1/clusters{path}")).bearer_auth(&user.token).header("Origin", ORIGIN);
    let tag_of = |path| get(path).answers(200).headers()["etag"].to_str().unwrap().to_owned();
    let pause = |is_paused: bool| {
        let (path, counted) = ("/apis/cluster.x-k8s.io/v1beta2/namespaces/rest-polled/clusters/held", get("").ok());
        let edit = json!({"metadata": {"annotations": {"a": "b"}}, "spec": {"paused": is_paused}});
        assert_eq!(api.send("PATCH", path, &edit).status, 200);
        wait_for("a new count", || (get("").ok()["countedAt"] != counted["countedAt"]).then_some(()));
    };

    let tags = ["", "/totals"].map(|path| (path, tag_of(path)));
    assert_ne!(tags[0].1, tag_of("?selector=env"));
    pause(true);
    let stranger = api.user(&[]);
    for (path, tag) in &tags {
        for known in [tag.clone(), tag.replace("W/", ""), format!("\"other\", {tag}"), "*".into()] {
            let reply = get(path).header("If-None-Match", known).answers(304);
            assert_eq!(reply.headers()["etag"], tag);
            assert_eq!(reply.headers()["cache-control"], "private, no-cache");
            assert!(reply.headers()["access-control-expose-headers"].to_str().unwrap().contains("etag"));
        }
        get(path).header("If-None-Match", "\"other\"").answers(200);
        let by_another = || server.get(&format!("/v1/clusters{path}")).header("If-None-Match", tag);
        by_another().bearer_auth(&stranger.token).answers(200);
        by_another().refused(401);
    }
    pause(false);
    for (path, tag) in &tags {
        wait_for("a new answer", || {
            (get(path).header("If-None-Match", tag).send().unwrap().status() == 200).then_some(())
        });
    }

    let preflight =
        server.http.request(Method::OPTIONS, format!("{}/v1/clusters", server.url)).header("Origin", ORIGIN);
    let preflight = preflight.header("Access-Control-Request-Method", "GET");
    preflight.header("Access-Control-Request-Headers", "authorization,if-none-match").answers(200);
}

#[test]
fn the_specification_says_which_fields_a_client_must_send_and_can_count_on() {
    let schemas = Server::start(&[]).get("/openapi.json").ok()["components"]["schemas"].take();
    assert!(!schemas.to_string().contains("\"default\":"), "a generator would make that field required");
    assert_eq!((&schemas["CheckRequest"]["required"], &schemas["Options"]["required"]), (&Value::Null, &Value::Null));
    for (schema, field) in [("Report", "findings"), ("Summary", "scheduled"), ("Variable", "value")] {
        assert!(schemas[schema]["required"].as_array().unwrap().contains(&json!(field)), "{schema}.{field}");
    }
    assert!(!schemas["Report"].to_string().contains("\"null\""));
    assert!(schemas["Action"]["enum"].is_array() && schemas["Applier"]["enum"].is_array());
    assert!(schemas["Command"]["enum"].is_null() && schemas["Command"]["x-extensible-enum"][0] == "plan");
}
