//! What is read, and what the report says of what could not be.

use capi_check_tests::{ApiServer, Grant, Run, cluster_api_crds, objects_in, wait_for};

use super::*;

#[test]
fn plan_and_rollout_read_every_page_and_only_read() {
    let server = server_with_large_shop();
    let user = reader(server);

    let rollout = user.capi_check(&["rollout", "-n", LARGE, "-o", "json"]).run().exits(0);
    assert_eq!(totals(&rollout.json()), [1, WORKERS, 0]);
    assert_eq!(rollout.stderr, "", "there is no progress bar without a terminal");

    let change = edit(LARGE).replace("replicas: 1\n  selector", &format!("replicas: {WORKERS}\n  selector"));
    let plan = user.capi_check(&["plan", "-f", "-", "-o", "json"]).run_with(&change).exits(0).json();
    assert_eq!(totals(&plan), [0, WORKERS + 1, 0]);

    let requests = server.requests_of(&user);
    assert!(requests.iter().all(|request| request.is_read()));
    assert!(requests.iter().any(|request| request.uri.contains("/machines?") && request.uri.contains("continue=")));
    assert!(!requests.iter().any(|request| request.verb == "list" && request.uri.contains("/secrets")));
}

#[test]
fn a_user_confined_to_a_namespace_gets_verdicts_and_is_told_what_went_unchecked() {
    let server = server_with_shop("live-tenant");
    let user = server.user(&[Grant::read(&GROUPS, &["*"]).in_namespace("live-tenant")]);

    let report = user.capi_check(&["plan", "-f", "-", "-o", "json"]).run_with(&edit("live-tenant")).exits(0).json();
    assert_eq!(totals(&report), [0, 2, 0]);
    assert_says(&messages(&report, "not-read").join("\n"), &["schemas", "release is not known", "kind Secret"]);
}

#[test]
fn every_missing_right_is_named_at_once() {
    let server = server_with_shop("live-denied");
    let user = server.user(&[Grant::read(&GROUPS[..2], &["*"]).in_namespace("live-denied")]);

    let refused = user.capi_check(&["rollout", "-n", "live-denied"]).run().exits(2);
    assert_eq!(refused.stdout, "");
    let missing = [
        "list kubeadmcontrolplanes.controlplane.cluster.x-k8s.io in namespace live-denied",
        "list acmemachinetemplates.infrastructure.cluster.x-k8s.io in namespace live-denied",
    ];
    assert_says(&refused.stderr, &["403", &user.name, missing[0], missing[1]]);
    assert_says(
        &user.capi_check(&["rollout", "-A"]).run().exits(2).stderr,
        &["list machines.cluster.x-k8s.io\n", "-n"],
    );
}

#[test]
fn validate_compares_with_the_cluster_only_when_asked_to() {
    let server = server_with_shop("live-validate");
    let user = reader(server);
    let jump = fixture("live/manifests.yaml", "live-validate").replace("v1.33.1", "v1.36.0");

    user.capi_check(&["validate", "-f", "-"]).run_with(&jump).exits(0);
    assert!(server.requests_of(&user).is_empty());
    let report = user.capi_check(&["validate", "-f", "-", "--live", "-o", "json"]).run_with(&jump).exits(1).json();
    assert_eq!(report["admitted"], false);
    assert_eq!(report["findings"][0]["path"], "spec.version");
}

#[test]
fn a_kind_that_the_cluster_lacks_is_refused() {
    let user = reader(ApiServer::shared());
    let manifest =
        "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeMachineTemplat, metadata: {name: a}}";
    let report = user.capi_check(&["plan", "-f", "-", "-o", "json"]).run_with(manifest).exits(1).json();
    assert_eq!(report["admitted"], false);
    assert_says(messages(&report, "kind-not-served")[0], &["AcmeMachineTemplat."]);
}

#[test]
fn a_class_is_followed_into_its_namespace_and_an_edit_to_it_reaches_back() {
    let example = |name: &str, namespace: &str| fixture(&format!("../../openapi/examples/{name}"), namespace);
    let class = example("class.yaml", "live-classes");
    let cluster =
        example("cluster.yaml", "live-member").replace("name: standard}", "name: standard, namespace: live-classes}");
    let server = ApiServer::shared();
    server.load(objects_in(&class).into_iter().chain(objects_in(&cluster)));
    let user = reader(server);

    let larger = cluster.replace("value: small", "value: large");
    assert_says(&user.capi_check(&["render", "-f", "-", "--live"]).run_with(&larger).exits(0).stdout, &["size: large"]);

    let edited = class.replace("spec: {size: small}", "spec: {size: small, disk: 40}");
    assert_ne!(edited, class);
    let plan = |user: &User, flags: &[&str]| {
        user.capi_check(&["plan", "-f", "-", "-o", "json", "--fail-on", "replace"]).args(flags).run_with(&edited)
    };
    assert_eq!(plan(&user, &[]).exits(1).json()["clusters"][0]["namespace"], "live-member");
    let narrowed = plan(&user, &["-n", "live-classes"]).exits(1).json();
    assert_says(messages(&narrowed, "outside-scope")[0], &["live-member/"]);
    assert_eq!(narrowed.get("clusters"), None);

    server.load(objects_in("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: own, namespace: live-classes}, spec: {paused: false}}"));
    let confined = server.user(&[Grant::read(&GROUPS, &["*"]).in_namespace("live-classes")]);
    let blind = plan(&confined, &[]).exits(1).json();
    assert_says(blind["gates"][0]["message"].as_str().unwrap(), &["Clusters in other namespaces"]);
    plan(&confined, &["--local-classes"]).exits(0);
}

#[test]
fn a_manifest_with_no_namespace_does_not_pass_for_new_beside_its_namesake() {
    let user = reader(server_with_shop("live-namesake"));
    let unplaced = edit("live-namesake").replace("namespace: live-namesake", "namespace: null");
    let plan = |flags: &[&str]| {
        user.capi_check(&["plan", "-f", "-", "-o", "json", "--fail-on", "replace"]).args(flags).run_with(&unplaced)
    };
    for unset in [&[][..], &["-n", ""]] {
        assert!(!messages(&plan(unset).exits(1).json(), "namespace-defaulted").is_empty());
    }
    assert_eq!(totals(&plan(&["-n", "live-namesake"]).exits(1).json()), [0, 2, 0]);
}

#[test]
fn a_server_is_followed_from_before_cluster_api_until_it_is_gone() {
    let server = ApiServer::start();
    let user = reader(&server);
    let rollout = |scope: &[&str]| user.capi_check(&["rollout", "-o", "json"]).args(scope).run();
    assert_says(&rollout(&[]).exits(2).stderr, &["no CRD clusters.cluster.x-k8s.io", "--context"]);

    server.load(cluster_api_crds("v1beta2"));
    server.load(shop("north", 1).into_iter().chain(shop("south", 2)));
    server.load(objects_in(
        "{apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Provider, metadata: {name: core, namespace: capi},
          providerName: cluster-api, type: CoreProvider, version: v1.12.3}",
    ));
    let report = rollout(&["-A"]).exits(0).json();
    assert_eq!((totals(&report), &report["capiVersion"]), ([2, 3, 0], &json!("v1.12.3")));
    assert_eq!(totals(&rollout(&["-n", "south"]).exits(0).json()), [1, 2, 0]);
    assert_eq!(totals(&rollout(&[]).exits(0).json()), [0, 0, 0]);

    server.stop();
    assert_says(&rollout(&["-A"]).exits(2).stderr, &["cannot reach the API server", server.url(), "--state"]);
}

#[test]
fn the_role_in_the_manual_leaves_only_secrets_unread() {
    let manual = fs::read_to_string(repository().join("docs/live.md")).unwrap();
    let role = manual.split("```yaml").nth(1).and_then(|rest| rest.split("```").next()).expect("the page has a role");
    let server = server_with_shop("live-role");
    let user = server.user(&[]);
    server.load(objects_in(role));
    let binding = ["create", "clusterrolebinding", "capi-check", "--clusterrole=capi-check", "--user", &user.name];
    server.admin().kubectl().args(binding).run().exits(0);

    let plan = || user.capi_check(&["plan", "-f", "-", "-o", "json"]).run_with(&edit("live-role"));
    let report = wait_for("the role to take effect", || Some(plan()).filter(|outcome| outcome.code == Some(0))).json();
    assert_eq!(totals(&report), [0, 2, 0]);
    let unread = messages(&report, "not-read");
    assert!(matches!(unread[..], [only] if only.contains("kind Secret")), "{unread:?}");
}
