//! Bad requests, and what they are told.

use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use super::forms::{FORM, Form};
use super::{Ask, Server, example};

/// Each case is a request, the status and type of its problem, and words of the detail.
fn check<const N: usize>(cases: [(RequestBuilder, u16, &str, &str); N]) {
    for (request, status, kind, words) in cases {
        let response = request.header("Accept", "text/html").answers(status);
        assert_eq!(response.headers()["content-type"], "application/problem+json");
        let problem: Value = response.json().unwrap();
        assert_eq!(problem["type"], format!("urn:capi-check:problem:{kind}"), "{problem}");
        let detail = problem["detail"].as_str().unwrap();
        assert!(detail.contains(words), "{detail}");
        let foreign = ["EOF", "parsing", "expected", "deserialize", "struct", "--"];
        assert!(!foreign.iter().any(|word| detail.replace("--data-binary", "").contains(word)), "{detail}");
    }
}

#[test]
fn a_bad_json_body_is_told_where_it_is_wrong() {
    let server = Server::start(&[]);
    let plan = |body: &'static str| server.post("/v1/plan").header("Content-Type", "application/json").body(body);
    check([
        (plan(""), 400, "empty-body", r#"such as {"files": ["#),
        (plan(r#"{"files": ["#), 400, "broken-json", "ends too early"),
        (plan("{\n\"files\": [],}"), 400, "broken-json", "line 2, column 13"),
        (plan("kind: Cluster"), 400, "not-a-request", "application/yaml"),
        (plan("[]"), 400, "not-a-request", "must be an object"),
        (plan(r#"{"kind": "Cluster"}"#), 400, "not-a-request", "application/yaml"),
        (plan(r#"{"file": []}"#), 400, "unknown-field", "did you mean files?"),
        (plan(r#"{"options": {"prun": true}}"#), 400, "unknown-field", "did you mean prune?"),
        (plan(r#"{"options": {"ocm": {"kubeversion": ""}}}"#), 400, "unknown-field", "did you mean kubeVersion?"),
        (plan(r#"{"prune": true}"#), 400, "unknown-field", "set options.prune"),
        (plan(r#"{"options": {"maxReplace": 0}}"#), 400, "unknown-field", "?maxReplace=VALUE"),
        (plan(r#"{"files": "a: b"}"#), 400, "invalid-field", "files must be a list, of which each item is an object"),
        (plan(r#"{"files": [{"name": "a"}]}"#), 400, "invalid-field", "files[0].content is missing"),
        (plan(r#"{"options": {"prune": "yes"}}"#), 400, "invalid-field", "options.prune must be true or false"),
        (plan(r#"{"options": {"applier": "argo"}}"#), 400, "invalid-field", "one of kubectl, flux, argocd, helm"),
        (plan(r#"{"at": "noon"}"#), 400, "invalid-field", "at must be a time such as"),
        (plan(r#"{"files": [], "files": []}"#), 400, "invalid-field", "given twice"),
        (plan("\u{feff}{}"), 422, "missing-input", "nothing to check"),
    ]);
}

#[test]
fn a_bad_query_is_told_the_nearest_name_or_the_right_form() {
    let server = Server::start(&[]);
    let plan = |query: &str| server.post_form(&format!("/v1/plan?{query}"), Form::of_change());
    check([
        (plan("prun=true"), 400, "unknown-parameter", "did you mean prune?"),
        (plan("max-replace=0"), 400, "unknown-parameter", "did you mean maxReplace?"),
        (plan("options.prune=true"), 400, "unknown-parameter", "did you mean prune?"),
        (plan("base=old.yaml"), 400, "unknown-parameter", "-F base=@FILE"),
        (plan("prune="), 400, "invalid-parameter", "prune must be true or false"),
        (plan("maxSpareHosts=-1"), 400, "invalid-parameter", "a whole number of 0 or more"),
        (plan("maxReplace=few"), 400, "invalid-parameter", "a count such as 5"),
        (plan("maxReplace=0&maxReplace=9"), 400, "invalid-parameter", "given twice"),
        (plan("failOn=replaced"), 400, "invalid-parameter", "did you mean replace?"),
        (plan("failOn="), 400, "invalid-parameter", "/v1/codes"),
        (plan("ignore=unknown-variabel"), 400, "invalid-parameter", "did you mean unknown-variable?"),
        (plan("at=2031-01-01T00:00:00+01:00"), 400, "invalid-parameter", "%2B"),
        (plan("ocm=v1.3"), 400, "invalid-parameter", "must be JSON"),
        (plan(r#"ocm={"kubeVersion":1}"#), 400, "invalid-parameter", "ocm.kubeVersion must be a string"),
        (plan("capiVersion=newest"), 422, "unusable-option", "newest"),
        (server.get("/v1/clusters?limt=1"), 400, "unknown-parameter", "did you mean limit?"),
        (server.get("/v1/clusters?limit=all"), 400, "invalid-parameter", "from 1 to 1000"),
        (server.post_yaml("/v1/ocm/check?failOn=replace", "a: b"), 422, "unusable-option", "failOn=replace"),
    ]);
}

#[test]
fn a_bad_form_or_header_is_told_what_to_send() {
    let server = Server::start(&[]);
    let plan = |form| server.post_form("/v1/plan", form);
    let raw =
        |content_type, body: &'static str| server.post("/v1/plan").header("Content-Type", content_type).body(body);
    let encoded = |encoding| server.post_yaml("/v1/validate", "a: b").header("Content-Encoding", encoding);
    check([
        (server.get("/v2/plan"), 404, "unknown-route", "/docs"),
        (server.get("/docs/absent.js"), 404, "unknown-route", "/docs"),
        (server.get("/v1/plan"), 405, "wrong-method", "Allow"),
        (server.get("/v1/codes/nonsense"), 404, "not-found", "no such code"),
        (server.post("/v1/plan"), 415, "unsupported-type", "curl -F files=@FILE"),
        (raw("application/x-www-form-urlencoded", "a: b"), 415, "unsupported-type", "application/yaml"),
        (encoded("br"), 415, "unsupported-encoding", "gzip"),
        (encoded("gzip"), 400, "broken-body", "not valid gzip"),
        (raw(FORM, ""), 400, "empty-body", "curl -F"),
        (raw(FORM, "a: b"), 400, "broken-form", "boundary"),
        (raw("multipart/form-data", "a: b"), 400, "broken-form", "boundary"),
        (plan(Form::of_change().file("deletes", "a", "")), 400, "unknown-part", "did you mean delete?"),
        (plan(Form::of_change().text("prune", "true")), 400, "unknown-part", "?prune=VALUE"),
        (server.post_form("/v1/validate", Form::of_change()), 400, "unknown-part", "it takes files, state"),
    ]);
}

#[test]
fn inputs_that_do_not_fit_are_told_what_their_body_can_hold() {
    let server = Server::start(&[]);
    let file = json!([{"name": "a", "content": example("cluster.yaml")}]);
    let ask = |route: &str, request: Value| server.post(&format!("/v1/{route}")).json(&request);
    let yaml = |route: &str| server.post_yaml(&format!("/v1/{route}"), example("cluster.yaml"));
    check([
        (yaml("plan"), 422, "no-cluster", "curl -F base=@old.yaml -F files=@new.yaml"),
        (yaml("plan?prune=true"), 422, "missing-input", "-F previous=@old.yaml"),
        (yaml("validate?live=true"), 422, "no-cluster", "leave out live"),
        (server.post_yaml("/v1/validate", ""), 422, "empty-file", "the body is empty"),
        (server.post_form("/v1/plan", Form::default()), 422, "missing-input", "nothing to check"),
        (ask("plan", json!({"files": file})), 422, "no-cluster", "as base"),
        (ask("rollout", json!({})), 422, "no-cluster", "as state"),
        (ask("validate", json!({"files": file, "base": file})), 422, "conflicting-inputs", "only plan"),
        (ask("rollout", json!({"files": file, "state": file})), 422, "conflicting-inputs", "no files"),
        (ask("plan", json!({"files": file, "state": file, "live": true})), 422, "conflicting-inputs", "combined"),
        (ask("plan", json!({"files": file, "base": []})), 422, "unusable-input", "the base holds no"),
    ]);
}
