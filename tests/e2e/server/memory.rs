//! Small requests that expand to a great deal.

use capi_check_tests::{ApiServer, Grant, wait_for};
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use super::limits::{Upload, padded};
use super::{Ask, MIB, Server, example, gzip};

const LIMIT: [&str; 2] = ["--max-memory-mib", "64"];

impl Server {
    /// Asserts that the request is refused for good, and has cost neither much memory nor the next request.
    #[track_caller]
    fn never_fits(&self, request: RequestBuilder) {
        let detail = request.refused(413);
        assert!(detail.contains("64 MiB (--max-memory-mib)"), "{detail}");
        self.wait_until_idle();
        self.post_yaml("/v1/validate", example("class.yaml")).ok();
        if cfg!(target_os = "linux") {
            let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
            let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
            assert!(peak.trim().parse::<usize>().unwrap() << 10 < 384 * MIB, "the server took {peak} KiB");
        }
    }

    fn plan_between(&self, base: &str, files: &str) -> RequestBuilder {
        self.post("/v1/plan").json(&json!({"base": file(base), "files": file(files)}))
    }
}

fn file(content: &str) -> Value {
    json!([{"name": "it.yaml", "content": content}])
}

/// The example's class, with this many more patches. Each runs `template` a hundred times.
pub(super) fn class_with_templates(patches: usize, template: &str) -> String {
    let operation = |index| json!({"op": "add", "path": format!("/spec/template/spec/f{index}"), "valueFrom": {"template": template}});
    let selector = json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
        "kind": "AcmeMachineTemplate",
        "matchResources": {"controlPlane": true},
    });
    let definitions = json!([{"selector": selector, "jsonPatches": Value::from_iter((0..100).map(operation))}]);
    let again: String = (1..patches).map(|index| format!("  - {{name: p{index}, definitions: *it}}\n")).collect();
    let patches = format!("  patches:\n  - {{name: p0, definitions: &it {definitions}}}\n{again}");
    example("class.yaml").replace("  patches:\n", &patches)
}

fn clusters(count: usize) -> String {
    (0..count).map(|index| format!("---\n{}", example("cluster.yaml").replace("shop", &format!("s{index}")))).collect()
}

/// A path and a small body whose reply is longer than `bytes`, since each finding repeats the file's long name.
pub(super) fn long_reply(bytes: usize) -> (String, String) {
    let name = "-".repeat(32 << 10);
    (format!("/v1/validate?filename={name}"), "---\n[\n".repeat(bytes / name.len()))
}

/// An object of 4 MiB whose values take eighty times that.
fn dense(api_version: &str, kind: &str) -> String {
    let spec = format!(r#"{{"it": [{}0]}}"#, r#"{"a":0},"#.repeat(MIB / 2));
    format!(r#"{{"apiVersion": "{api_version}", "kind": "{kind}", "metadata": {{"name": "it"}}, "spec": {spec}}}"#)
}

#[test]
fn stand_in_machines_are_bounded() {
    let server = Server::start(&LIMIT);
    let pools = |count: usize, version: &str| -> String {
        let pool = |index| {
            json!({
                "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "MachineDeployment",
                "metadata": {"name": format!("pool{index}")},
                "spec": {"clusterName": "shop", "replicas": 5000, "selector": {}, "template": {"spec": {
                    "clusterName": "shop", "version": version, "bootstrap": {"dataSecretName": "it"},
                    "infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AcmeMachineTemplate", "name": "it"},
                }}},
            })
        };
        (0..count).map(|index| pool(index).to_string()).collect()
    };
    let plan = |count| server.plan_between(&pools(count, "v1.33.1"), &pools(count, "v1.33.2"));
    assert_eq!(plan(1).ok()["summary"]["replace"], 5000);
    server.never_fits(plan(400));
}

#[test]
fn a_reason_that_each_machine_repeats_is_held_once() {
    let server = Server::start(&LIMIT);
    let cluster = clusters(1).replace("replicas: 3", "replicas: 99");
    let with = |letter| class_with_templates(1, &format!("{{{{ repeat 5000 `{letter}` }}}}")) + &cluster;
    let request = json!({"base": file(&with('a')), "files": file(&with('b'))});
    let report = server.post("/v1/plan?compact=true").json(&request).ok();
    assert_eq!(report["summary"]["replace"], 99);
    assert_eq!(report["values"], json!(["a".repeat(5000), "b".repeat(5000)]));
    let detail = server.post("/v1/plan").json(&request).refused(413);
    assert!(detail.contains("compact=true"), "{detail}");
}

#[test]
fn what_templates_and_defaults_generate_is_bounded() {
    let server = Server::start(&LIMIT);
    let class = class_with_templates(1, "{{ repeat 10000 `a` }}");
    server.post_yaml("/v1/render", class.clone() + &clusters(1)).ok();
    server.never_fits(server.post_yaml("/v1/render", class + &clusters(1000)));

    let items = json!({"type": "object", "properties": {"a": {"type": "string", "default": "a".repeat(100_000)}}});
    let class =
        example("class.yaml").replace("type: string, enum: [small, large]", &format!("type: array, items: {items}"));
    let cluster = clusters(1).replace("value: small", &format!("value: [{}]", "{},".repeat(10_000)));
    server.never_fits(server.post_yaml("/v1/validate", class + &cluster));
}

#[test]
fn dense_text_is_bounded_on_every_route() {
    let server = Server::start(&LIMIT);
    let cluster = dense("cluster.x-k8s.io/v1beta2", "Cluster");
    for route in ["plan", "rollout", "validate", "render"] {
        let (files, state) = if route == "rollout" { (json!([]), &*cluster) } else { (file(&cluster), &*clusters(1)) };
        server.never_fits(server.post(&format!("/v1/{route}")).json(&json!({"files": files, "state": file(state)})));
    }
    server.never_fits(server.post_yaml("/v1/ocm/check", dense("operator.open-cluster-management.io/v1", "Klusterlet")));
    let state = file(&dense("apps/v1", "Deployment").replace(r#""it"}"#, r#""it", "namespace": "it"}"#));
    server.never_fits(server.post("/v1/ocm/apply").json(&json!({"files": state, "state": state})));
    let list = format!(r#"{{"kind": "List", "items": [{}0]}}"#, "0,".repeat(8 * MIB));
    server.never_fits(server.post("/v1/ocm/cleanup").json(&json!({"files": file(&list)})));
}

#[test]
fn aliases_and_gzip_are_bounded() {
    let server = Server::start(&LIMIT);
    let aliases = format!("{}  a: &a {}\n  b: [{}]", clusters(1), "a".repeat(150_000), "*a,".repeat(90));
    let files = vec![file(&aliases)[0].take(); 40];
    server.never_fits(server.post("/v1/validate").json(&json!({"files": files})));
    server.never_fits(server.post_yaml("/v1/validate", gzip(&padded(60 * MIB))).header("Content-Encoding", "gzip"));
}

#[test]
fn findings_and_their_reply_are_bounded() {
    let server = Server::start(&LIMIT);
    for (bytes, format) in [(30 * MIB, "text&verbose=true"), (1000 * MIB, "json")] {
        let (path, body) = long_reply(bytes);
        server.never_fits(server.post_yaml(&format!("{path}&format={format}"), body));
    }
    let quoted = server.post("/v1/plan").json(&json!({"a".repeat(MIB): 0})).refused(400);
    assert!(quoted.len() < 5000);
}

#[test]
fn following_references_into_the_live_cluster_is_bounded() {
    let api = ApiServer::shared();
    let (server, user) = (Server::start_live(&api.admin(), &LIMIT), api.user(&[Grant::read_all()]));
    let request = server.post_yaml("/v1/plan", dense("cluster.x-k8s.io/v1beta2", "Cluster"));
    server.never_fits(request.bearer_auth(&user.token));
}

#[test]
fn a_request_that_only_has_to_wait_is_served_once_there_is_room() {
    let server = Server::start(&LIMIT);
    let (path, body) = long_reply(12 * MIB);
    let mut unread = Vec::new();
    let detail = wait_for("unread replies to fill the memory", || {
        unread.push(Upload::complete(&server, &path, &body));
        unread.last_mut().unwrap().status();
        let reply = server.post_yaml(&path, &*body).send().unwrap();
        assert!([200, 429].contains(&reply.status().as_u16()), "{reply:?}");
        reply.headers().contains_key("retry-after").then(|| reply.text().unwrap())
    });
    assert!(detail.contains("64 MiB of memory (--max-memory-mib)"), "{detail}");
    server.post_yaml("/v1/validate", example("class.yaml")).ok();

    drop(unread);
    server.wait_until_idle();
    assert!(server.post_yaml(&path, body).answers(200).bytes().unwrap().len() > 12 * MIB);
}
