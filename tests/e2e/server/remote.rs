//! The plugin's `--remote`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::thread::{self, JoinHandle};

use capi_check_tests::{ApiServer, Run, free_port, plugin};
use flate2::read::GzDecoder;
use serde_json::json;
use tempfile::TempDir;

use super::memory::class_with_templates;
use super::{Server, example};

const SECRETS: &str = "\
# comment-with-a-secret
apiVersion: v1
kind: Secret
metadata: {name: cloud, namespace: retail}
stringData: {key: data-of-a-secret}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: batch, namespace: retail}
spec: {template: {spec: {users: [{name: ops, passwd: hash-of-a-secret}]}}}
---
broken: [unreadable-with-a-secret
";

/// A folder of inputs, in which the plugin runs.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        let (class, cluster, state) = (example("class.yaml"), example("cluster.yaml"), example("state.yaml"));
        let dir = TempDir::new().unwrap();
        for (name, text) in [
            ("class.yaml", &*class),
            ("long.yaml", &class_with_templates(1, "{{ repeat 300 `a` }}")),
            ("old.yaml", &cluster),
            ("new.yaml", &cluster.replace("small", "large")),
            ("refused.yaml", &cluster.replace("small", "größte")),
            ("state.yaml", &state),
            ("edit.yaml", &state.replace("size: small", "size: large")),
            ("secrets.yaml", SECRETS),
            ("broken.yaml", "kind: ["),
            ("empty.yaml", ""),
        ] {
            fs::write(dir.path().join(name), text).unwrap();
        }
        Self(dir)
    }

    fn plugin(&self, args: &str) -> Command {
        let mut command = plugin();
        command.current_dir(self.0.path()).args(args.split(' ')).env_remove("CAPI_CHECK_TOKEN");
        command
    }
}

/// Stands in for a server, to show what is sent and to answer as no real one does. Gives the requests, decompressed.
fn stand_in(replies: Vec<String>) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = move |reply: String| {
        let (mut stream, mut request) = (BufReader::new(listener.accept().unwrap().0), String::new());
        while !request.ends_with("\r\n\r\n") {
            assert_ne!(stream.read_line(&mut request).unwrap(), 0);
        }
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        stream.read_exact(&mut body).unwrap();
        GzDecoder::new(&*body).read_to_string(&mut request).unwrap();
        stream.get_mut().write_all(reply.as_bytes()).unwrap();
        request
    };
    (url, thread::spawn(|| replies.into_iter().map(answer).collect()))
}

fn reply(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn the_output_and_the_exit_status_are_those_of_a_local_run() {
    let (files, server) = (Files::new(), Server::start(&[]));
    for (command, status) in [
        ("plan --base class.yaml --base old.yaml -f class.yaml -f new.yaml", 0),
        ("plan --base class.yaml --base old.yaml -f class.yaml -f new.yaml --max-replace 2", 1),
        ("plan --base class.yaml --base old.yaml -f class.yaml -f broken.yaml --prune", 1),
        ("plan --base class.yaml --base old.yaml -f long.yaml -f old.yaml", 0),
        ("plan --base class.yaml --base old.yaml -f long.yaml -f old.yaml --compact --max-replace 2", 1),
        ("plan --base empty.yaml -f class.yaml -f new.yaml", 2),
        ("plan --base state.yaml -f empty.yaml --prune", 0),
        ("plan --state state.yaml -f edit.yaml --server-side --force-conflicts", 0),
        ("plan --state state.yaml -f edit.yaml --previous state.yaml --applier helm", 0),
        ("plan --state state.yaml -f class.yaml --previous state.yaml --applier flux --prune --fail-on replace", 1),
        ("plan --state state.yaml -f edit.yaml --previous empty.yaml", 2),
        ("plan --state empty.yaml -f class.yaml", 2),
        ("plan --state state.yaml --delete old.yaml --fail-on replace", 1),
        ("plan --base class.yaml --base old.yaml --delete class.yaml", 1),
        ("plan --state state.yaml --delete secrets.yaml", 1),
        ("plan --base class.yaml -f class.yaml --fail-on replace", 1),
        ("plan --base class.yaml --base old.yaml -f new.yaml -n other --max-replace 2", 1),
        ("plan --base class.yaml --base old.yaml -f class.yaml -f new.yaml -l !env --approve another", 1),
        ("plan --base class.yaml --base old.yaml -f class.yaml -f new.yaml -l env=prod --fail-on held", 1),
        ("plan --base class.yaml --base refused.yaml -f class.yaml -f new.yaml", 0),
        ("plan --base class.yaml --base old.yaml -f class.yaml -f refused.yaml", 1),
        ("rollout --state state.yaml --capi-version v1.12 -n retail shop", 0),
        ("rollout --state state.yaml --state broken.yaml", 2),
        ("rollout --state state.yaml absent", 2),
        ("validate -f class.yaml -f refused.yaml", 1),
        ("validate -f secrets.yaml", 1),
        ("validate -f broken.yaml", 1),
        ("validate -f empty.yaml", 2),
        ("validate -f class.yaml --capi-version soon", 2),
        ("render -f class.yaml -f new.yaml", 0),
    ] {
        for format in ["text", "json", "sarif"] {
            let run = || files.plugin(&format!("{command} -o {format}"));
            let local = run().run();
            assert_eq!(local, run().args(["--remote", &server.url]).run(), "{command} -o {format}");
            local.exits(status);
        }
    }
}

#[test]
fn no_secret_and_no_credential_of_the_kubeconfig_is_sent() {
    let files = Files::new();
    let admin = ApiServer::shared().admin();
    let (url, requests) = stand_in(vec![reply("500 Oops", ""); 4]);
    let plan = || files.plugin(&format!("plan -f secrets.yaml --remote {url}"));
    plan().env("KUBECONFIG", &admin.kubeconfig).run().exits(2);
    plan().args(["--state", "secrets.yaml"]).env("CAPI_CHECK_TOKEN", "given-token\n").run().exits(2);
    files.plugin(&format!("plan --delete secrets.yaml --remote {url}")).run().exits(2);
    files.plugin(&format!("plan -f class.yaml --previous secrets.yaml --remote {url}")).run().exits(2);

    let requests = requests.join().unwrap();
    for request in &requests {
        assert!(request.contains("KubeadmConfigTemplate") && !request.contains("a-secret"), "{request}");
    }
    assert!(!requests[0].contains("authorization") && !requests[0].contains(&admin.token), "{}", requests[0]);
    assert!(requests[1].contains("authorization: Bearer given-token\r\n"), "{}", requests[1]);
    assert!(plan().args(["--context", "test"]).run().exits(2).stderr.contains("cannot be used with"));
}

#[test]
fn variables_are_sent_only_once_the_servers_class_has_cleared_them() {
    let (files, api) = (Files::new(), ApiServer::shared());
    let login = "  variables:\n  - {name: login, required: false, schema: {openAPIV3Schema: {type: string, format: password}}}\n";
    let class = example("class.yaml").replace("retail", "rest-cleared").replace("  variables:\n", login);
    api.load(capi_check_tests::objects_in(&class));
    let cluster = example("cluster.yaml").replace("retail", "rest-cleared").replace("small", "large");
    fs::write(files.0.path().join("in.yaml"), cluster + "    - {name: login, value: hunter2}\n").unwrap();
    let admin = api.admin();
    let server = Server::start_live(&admin, &[]);
    let render = |url: &str| {
        let mut command = files.plugin(&format!("render --live -f in.yaml -o json --remote {url}"));
        command.env("CAPI_CHECK_TOKEN", &admin.token).run()
    };

    let mut report = render(&server.url).exits(0).json();
    let variables = json!([{"name": "machineSize", "value": "large"}, {"name": "login", "value": "(withheld)"}]);
    assert_eq!(report["clusters"][0]["variables"], variables);
    assert!(report["objects"].to_string().contains(r#""size":"large""#), "{report}");

    report["needlesslyWithheld"] = json!(["rest-cleared/shop/spec.topology.variables[0].value"]);
    let (url, requests) = stand_in(vec![reply("200 OK", &report.to_string()); 2]);
    render(&url).exits(0);
    let sent = requests.join().unwrap().into_iter().map(|it| (it.contains("large"), it.contains("hunter2")));
    assert_eq!(Vec::from_iter(sent), [(false, false), (true, false)]);
}

#[test]
fn tls_needs_the_servers_authority_and_its_cluster_needs_a_token() {
    let (files, api) = (Files::new(), ApiServer::shared());
    api.load(capi_check_tests::objects_in(&super::live::shop_in("rest-remote")));
    let admin = api.admin();
    let flags = ["--live", "--kubeconfig", admin.kubeconfig.to_str().unwrap()];
    let server = Server::start_tls(&api.ca_file(), &api.key_file(), &flags).ready();
    fs::write(files.0.path().join("token"), format!("{}\n", admin.token)).unwrap();
    fs::copy(api.ca_file(), files.0.path().join("ca.pem")).unwrap();
    let rollout =
        |flags| files.plugin(&format!("rollout -n rest-remote -o json --remote {} {flags}", server.url)).run();

    assert_eq!(rollout("--remote-token-file token --remote-ca ca.pem").exits(0).json()["summary"]["replace"], 1);
    for (flags, cause) in [
        ("--remote-token-file token", "certificate"),
        ("--remote-ca ca.pem", "--remote-token-file"),
        ("--remote-ca token", "no PEM certificate"),
        ("--remote-token-file ca.pem", "must hold just a token"),
    ] {
        let stderr = rollout(flags).exits(2).stderr;
        assert!(stderr.contains(cause), "{flags}: {stderr}");
    }
}

#[test]
fn a_busy_server_is_asked_again_and_any_other_answer_is_an_error() {
    let files = Files::new();
    let validate = |url: &str| files.plugin(&format!("validate -f class.yaml --remote {url}")).run();
    let report = files.plugin("validate -f class.yaml -o json").run().stdout;
    let busy = reply("429 Busy\r\nRetry-After: 0", "");
    validate(&stand_in(vec![busy.clone(), reply("200 OK", &report)]).0).exits(0);

    let hostile = r#"{"type": "", "title": "", "status": 403, "detail": "\u001b[2Jgone"}"#;
    for (replies, cause) in [
        (vec![busy; 4], "429"),
        (vec![reply("200 OK", "{}")], "not a report"),
        (vec![reply("200 OK", &report[..report.len() / 2])], "not a report"),
        (vec![reply("307 Moved\r\nLocation: /elsewhere", "")], "307"),
        (vec![reply("403 No", hostile)], "gone"),
    ] {
        let stderr = validate(&stand_in(replies).0).exits(2).stderr;
        assert!(stderr.contains(cause) && !stderr.contains('\u{1b}'), "{stderr}");
    }
    let server = Server::start(&[]);
    let stderr = files.plugin(&format!("plan -f class.yaml --remote {}", server.url)).run().exits(2).stderr;
    assert!(stderr.contains("this server has no cluster"), "{stderr}");
    assert!(validate(&format!("http://127.0.0.1:{}", free_port())).exits(2).stderr.contains("cannot reach"));
}
