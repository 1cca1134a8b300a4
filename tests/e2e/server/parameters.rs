//! Options and gates in the query.

use std::collections::BTreeSet;

use capi_check::report::Policy;
use serde_json::{Value, json};

use super::forms::Form;
use super::{Ask, Server, example};

#[test]
fn every_option_and_gate_is_a_parameter_that_the_route_accepts() {
    // A new gate does not compile until it is listed here.
    let Policy { fail_on: _, max_replace: _, max_spare_hosts: _, ignore: _, approve: _ } = Policy::default();
    let gates = ["failOn", "maxReplace", "maxSpareHosts", "ignore", "approve"];

    let server = Server::start(&[]);
    let specification = server.get("/openapi.json").ok();
    let fields = |schema: &Value| match schema["$ref"].as_str() {
        Some(reference) => specification.pointer(&reference[1..]).unwrap()["properties"].clone(),
        None => schema["properties"].clone(),
    };
    for (path, item) in specification["paths"].as_object().unwrap().iter().filter(|(_, it)| it["post"].is_object()) {
        let request = &item["post"]["requestBody"]["content"]["application/json"];
        let parameters = item["post"]["parameters"].as_array().unwrap();
        let names: BTreeSet<_> = parameters.iter().map(|it| it["name"].as_str().unwrap()).collect();
        assert_eq!(names.len(), parameters.len(), "{path} has two parameters of one name");

        let request_fields = fields(&request["schema"]);
        let options = fields(&request_fields["options"]);
        let all = request_fields.as_object().unwrap().keys().chain(options.as_object().unwrap().keys());
        let inputs = ["files", "base", "state", "delete", "previous", "options"];
        let gates = gates.into_iter().filter(|_| !path.starts_with("/v1/ocm"));
        for name in all.map(String::as_str).filter(|name| !inputs.contains(name)).chain(gates) {
            assert!(names.contains(name), "{path} lacks {name}");
        }

        let switches = parameters.iter().filter(|it| it["schema"]["type"] == "boolean");
        let query: Vec<_> = switches.map(|it| format!("{}=false", it["name"].as_str().unwrap())).collect();
        server.post(&format!("{path}?{}", query.join("&"))).json(&request["example"]).ok();
        // Swagger UI would send a default, and so override the body.
        assert!(parameters.iter().all(|it| it["schema"]["default"].is_null()), "{path}");
    }
}

#[test]
fn an_option_in_the_query_acts_as_in_the_body_and_wins_over_it() {
    let server = Server::start(&[]);
    let file = |name: &str| json!({"name": name, "content": example(name)});
    let plan = |query: &str, options: Value| {
        let request = json!({"base": [file("class.yaml"), file("cluster.yaml")], "files": [file("class.yaml")], "options": options});
        server.post(&format!("/v1/plan?{query}")).json(&request).ok()
    };
    let pruned = plan("", json!({"prune": true, "capiVersion": "v1.12"}));
    assert_eq!(pruned["summary"]["deletedClusters"], 1);
    assert_eq!(plan("prune=true&capiVersion=v1.12", json!({})), pruned);
    assert_eq!(plan("prune=true", json!({"prune": false, "capiVersion": "v1.12"})), pruned);
    assert_eq!(plan("prune=false", json!({"prune": true}))["summary"]["delete"], 0);

    let labelled = server.post_yaml(r#"/v1/ocm/apply?labels={"team":"edge"}"#, example("agent.yaml")).ok();
    let request = json!({"files": [{"name": "<body>", "content": example("agent.yaml")}], "options": {"labels": {"team": "edge"}}});
    assert_eq!(labelled, server.post("/v1/ocm/apply").json(&request).ok());
    assert_ne!(labelled, server.post_yaml("/v1/ocm/apply", example("agent.yaml")).ok());
}

#[test]
fn gates_decide_the_header_and_never_the_status() {
    let server = Server::start(&[]);
    let plan = |query: &str| server.post_form(&format!("/v1/plan?{query}"), Form::of_change());
    let approved = format!("maxReplace=0&approve=other&approve={}", plan("").ok()["digest"].as_str().unwrap());
    let cases: [(&str, &[bool]); 11] = [
        ("", &[]),
        ("maxReplace=3", &[false]),
        ("maxReplace=2", &[true]),
        ("maxReplace=10%25", &[true]),
        ("maxSpareHosts=1", &[false]),
        ("maxSpareHosts=0", &[true]),
        ("failOn=held,unknown", &[false, false]),
        ("failOn=replace&failOn=held", &[true, false]),
        (&approved, &[false, false]),
        ("approve=other", &[true]),
        ("approve=", &[true]),
    ];
    for (query, crossed) in cases {
        let response = plan(query).answers(200);
        assert_eq!(response.headers()["capi-check-passed"], (!crossed.contains(&true)).to_string(), "{query}");
        let report: Value = response.json().unwrap();
        let gates = report["gates"].as_array().into_iter().flatten();
        assert_eq!(Vec::from_iter(gates.map(|gate| gate["crossed"] == true)), crossed, "{query}");
    }
    let broken = server.post_yaml("/v1/validate", "kind: [").answers(200);
    assert_eq!(broken.headers()["capi-check-passed"], "false");
}

#[test]
fn a_code_can_be_gated_on_or_ignored() {
    let server = Server::start(&[]);
    let validate = |query: &str| server.post_yaml(&format!("/v1/validate?{query}"), example("cluster.yaml")).ok();
    let code = validate("")["findings"][0]["code"].as_str().unwrap().to_owned();
    assert_eq!(validate(&format!("failOn={code}"))["gates"][0]["crossed"], true);
    assert_eq!(validate(&format!("ignore={code}"))["ignored"], 1);
}
