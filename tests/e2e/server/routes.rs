//! The routes of a server with no cluster.

use std::fs;
use std::process::Command;

use capi_check_tests::{Run, repository, server_binary};
use serde_json::{Value, json};

use super::{Ask, Server, example, gzip};

#[test]
fn the_committed_specification_is_current() {
    let generated = Command::new(server_binary()).arg("--print-openapi").run().exits(0).stdout;
    let committed = fs::read_to_string(repository().join("openapi/openapi.json")).unwrap();
    assert!(generated == committed, "run: cargo run -p capi-check-server -- --print-openapi > openapi/openapi.json");
}

#[test]
fn every_example_of_the_specification_gives_a_report_that_follows_it() {
    let server = Server::start(&[]);
    let specification = server.get("/openapi.json").ok();
    let schema = json!({"$ref": "#/components/schemas/Report", "components": specification["components"]});
    let schema = jsonschema::validator_for(&schema).unwrap();
    let mut replaced = Vec::new();
    for (path, item) in specification["paths"].as_object().unwrap() {
        for (media_type, content) in item["post"]["requestBody"]["content"].as_object().into_iter().flatten() {
            if media_type == "multipart/form-data" {
                continue;
            }
            let body = content["example"].as_str().map_or_else(|| content["example"].to_string(), String::from);
            let report = server.post(path).header("Content-Type", media_type).body(body).ok();
            schema.validate(&report).unwrap();
            assert_eq!((&report["admitted"], &report["summary"]["errors"]), (&json!(true), &json!(0)), "{report:#}");
            replaced.extend(report["summary"]["replace"].as_u64().filter(|&count| count > 0).map(|it| (&**path, it)));
        }
    }
    assert_eq!(replaced, [("/v1/plan", 3), ("/v1/rollout", 1), ("/v1/rollout", 1)]);
}

#[test]
fn plain_manifests_get_findings_with_positions_however_they_were_saved() {
    let server = Server::start(&[]);
    let text = format!("{}---\n{}", example("cluster.yaml").replace("small", "huge"), example("class.yaml"));
    let path = "/v1/validate?filename=shop.yaml";
    let report = server.post_yaml(path, text.clone()).ok();
    let source = &report["findings"][0]["source"];
    assert_eq!(
        (&report["admitted"], &source["file"], &source["line"]),
        (&json!(false), &json!("shop.yaml"), &json!(10))
    );

    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(server.post_yaml(path, windows).ok(), report);
    assert_eq!(server.post_yaml(path, utf16).ok(), report);
    assert_eq!(server.post_yaml(path, gzip(text.as_bytes())).header("Content-Encoding", "gzip").ok(), report);
    let request = json!({"files": [{"name": "shop.yaml", "content": text}]});
    assert_eq!(server.post("/v1/validate").json(&request).ok(), report);
}

#[test]
fn options_come_from_the_body_and_the_url() {
    let server = Server::start(&[]);
    let request =
        json!({"state": [{"name": "s", "content": example("state.yaml")}], "options": {"capiVersion": "v1.11.3"}});
    assert_eq!(server.post("/v1/rollout").json(&request).ok()["capiVersion"], "v1.11.3");
    assert_eq!(server.post("/v1/rollout?capiVersion=v1.12.1").json(&request).ok()["capiVersion"], "v1.12.1");
    server.post("/v1/rollout?capiVersion=newest").json(&request).refused(422);
    server.post("/v1/rollout?cluster=absent").json(&request).refused(404);
}

#[test]
fn a_file_name_is_only_a_label() {
    let name = repository().join("openapi/examples/cluster.yaml");
    let request = json!({"files": [{"name": name, "content": "kind: ["}]});
    let report = Server::start(&[]).post("/v1/validate").json(&request).ok();
    assert_eq!((&report["findings"][0]["code"], &report["clusters"]), (&json!("unreadable-document"), &Value::Null));
}

#[test]
fn codes_are_listed_and_explained() {
    let server = Server::start(&[]);
    let code = server.get("/v1/codes/unknown-variable").ok();
    assert_eq!(code["severity"], "error");
    assert!(server.get("/v1/codes").ok().as_array().unwrap().contains(&code));
}

#[test]
fn metrics_and_logs_hold_route_patterns_and_no_text_of_a_request() {
    let server = Server::start(&[]);
    server.get("/v1/codes/hunter2").bearer_auth("hunter2").refused(404);
    server.get("/hunter2").refused(404);
    let metrics = server.get("/metrics").answers(200).text().unwrap();
    assert!(metrics.contains(r#"capi_check_requests_total{route="/v1/codes/{code}",status="404"} 1"#), "{metrics}");

    let log = server.process.log();
    let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(entries.iter().any(|entry| entry["route"] == "/v1/codes/{code}" && entry["status"] == 404), "{log}");
    assert!(!(log + &metrics).contains("hunter2"));
}

#[test]
fn advice_names_the_parts_of_a_request_and_flags_only_for_the_plugin() {
    let server = Server::start(&[]);
    let ask = || server.post_yaml("/v1/validate", example("cluster.yaml"));
    let [api, plugin] = [ask(), ask().header("User-Agent", "kubectl-capi-check/0.1.0")].map(|it| it.ok().to_string());
    assert!(api.contains("supply it in files or state") && !api.contains("--"), "{api}");
    assert!(plugin.contains("supply it with -f or --state"), "{plugin}");

    let unplaced = example("cluster.yaml").replace(", namespace: retail", "");
    let file = |content: String| json!([{"name": "shop.yaml", "content": content}]);
    let request = json!({"files": file(unplaced), "base": file(example("cluster.yaml"))});
    let problem = server.post("/v1/plan").json(&request).send().unwrap().text().unwrap();
    assert!(problem.contains("or the option namespace to retail, or to default if"), "{problem}");
}
