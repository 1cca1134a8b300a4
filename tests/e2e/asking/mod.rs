//! What only a cluster knows: its webhooks in a dry run, and its runtime extensions.

mod dry_run;
mod misbehaving;
mod routes;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use capi_check_tests::{ApiServer, Outcome, Process, Run, User, objects_in, repository, wait_for};
use serde_json::{Value, json};
use tempfile::TempDir;

const FIXTURES: &str = "tests/fixtures/asking";

/// The extension and the webhooks of `serve.py`.
pub struct Acme {
    process: Process,
    dir: TempDir,
    urls: Value,
}

impl Acme {
    pub fn start() -> Self {
        let dir = TempDir::new().unwrap();
        let mut command = Command::new("python3");
        command.arg(repository().join(FIXTURES).join("serve.py")).arg(dir.path());
        let mut process = Process::start(&command, &dir.path().join("log"));
        let urls = wait_for("the extension to listen", || {
            assert_eq!(process.exit_status(), None, "{}", process.log());
            serde_json::from_str(process.log().lines().next()?).ok()
        });
        Self { process, dir, urls }
    }

    /// `kind` is `http`, `https`, or `mutual` for the one that asks for a client certificate.
    pub fn url(&self, kind: &str) -> &str {
        self.urls[kind].as_str().unwrap()
    }

    /// `tls.crt` is its own authority, and with `tls.key` a client certificate too.
    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn flag(&self, kind: &str) -> String {
        format!("--extension=acme={}", self.url(kind))
    }

    pub fn client_config(&self, url: &str) -> Value {
        json!({"url": url, "caBundle": data_encoding::BASE64.encode(&fs::read(self.file("tls.crt")).unwrap())})
    }

    /// The hooks' requests so far, each with its `path`, `cluster` and `authorization`.
    pub fn heard(&self) -> Vec<Value> {
        self.process.log().lines().skip(1).map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// The class `acme` and its templates.
fn class(namespace: &str) -> Vec<Value> {
    objects_in(
        &fs::read_to_string(repository().join(FIXTURES).join("class.yaml")).unwrap().replace("retail", namespace),
    )
}

/// The same, with the extension in place of its variables and patches.
pub fn external_class(namespace: &str) -> Vec<Value> {
    let mut objects = class(namespace);
    let spec = objects[0]["spec"].as_object_mut().unwrap();
    spec.remove("variables");
    spec["patches"] = json!([{"name": "sizing", "external": {"discoverVariablesExtension": "variables.acme",
        "generatePatchesExtension": "patch.acme", "validateTopologyExtension": "check.acme"}}]);
    let schemas = [("licence", json!({"type": "string", "format": "password"})), ("size", json!({"type": "string"}))];
    let variables = schemas.map(|(name, schema)| {
        let definition = json!({"from": "sizing", "required": false, "schema": {"openAPIV3Schema": schema}});
        json!({"name": name, "definitions": [definition]})
    });
    objects[0]["status"] = json!({"observedGeneration": 1, "variables": variables});
    objects
}

pub fn extension_config(client_config: Value) -> Value {
    let hooks = [("variables", "DiscoverVariables"), ("patch", "GeneratePatches"), ("check", "ValidateTopology")];
    let handlers = hooks.map(|(name, hook)| {
        json!({"name": format!("{name}.acme"), "timeoutSeconds": 5, "failurePolicy": "Ignore",
            "requestHook": {"apiVersion": "hooks.runtime.cluster.x-k8s.io/v1alpha1", "hook": hook}})
    });
    json!({"apiVersion": "runtime.cluster.x-k8s.io/v1beta2", "kind": "ExtensionConfig", "metadata": {"name": "acme"},
        "spec": {"clientConfig": client_config}, "status": {"handlers": handlers}})
}

/// A Cluster of the class, with one worker.
pub fn cluster(namespace: &str, name: &str, variables: Value) -> Value {
    let variables = variables.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value}));
    json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"topology": {"classRef": {"name": "acme"}, "version": "v1.33.1", "controlPlane": {"replicas": 1},
            "workers": {"machineDeployments": [{"class": "general", "name": "web", "replicas": 1}]},
            "variables": variables.collect::<Vec<_>>()}}})
}

pub fn text<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects.into_iter().map(|object| format!("---\n{object}\n")).collect()
}

/// Applies a class and a Cluster, and stores what the controllers would: the generated objects, and the worker.
pub fn install(api: &ApiServer, class: &[Value], cluster: &Value, flags: &[&str]) {
    let (admin, manifests) = (api.admin(), text(class.iter().chain([cluster])));
    let namespace = &cluster["metadata"]["namespace"];
    api.send("POST", "/api/v1/namespaces", &json!({"metadata": {"name": namespace}}));
    admin.kubectl().args(["apply", "-f", "-"]).run_with(&manifests).exits(0);
    let rendered = admin.capi_check(&["render", "-f", "-", "-o", "json"]).args(flags).run_with(&manifests).exits(0);
    let rendered = rendered.json()["objects"].as_array().unwrap().clone();
    let as_controller = ["apply", "--server-side", "--field-manager=capi-topology", "-f", "-"];
    admin.kubectl().args(as_controller).run_with(&text(rendered.iter().map(|it| &it["object"]))).exits(0);

    let of_role = |role: &str| &rendered.iter().find(|it| it["role"] == role).unwrap()["object"];
    let [infrastructure, plane] = ["infrastructureCluster", "controlPlane"].map(of_role).map(|it| {
        let group = it["apiVersion"].as_str().unwrap().split('/').next();
        json!({"apiGroup": group, "kind": it["kind"], "name": it["metadata"]["name"]})
    });
    let references = json!({"spec": {"infrastructureRef": infrastructure, "controlPlaneRef": plane}});
    assert_eq!(api.send("PATCH", &api.path_of(cluster), &references).status, 200);

    let workers = of_role("machineDeployment/web");
    let (version, name, template) =
        (&workers["apiVersion"], &workers["metadata"]["name"], &workers["spec"]["template"]);
    let child = |kind: &str, owner: &str, spec: &Value| {
        json!({"apiVersion": version, "kind": kind, "spec": spec, "metadata": {
            "name": name, "namespace": namespace, "labels": template["metadata"]["labels"],
            "ownerReferences": [{"apiVersion": version, "kind": owner, "name": name, "controller": true}]}})
    };
    api.load([
        child("MachineSet", "MachineDeployment", &workers["spec"]),
        child("Machine", "MachineSet", &template["spec"]),
    ]);
}

fn plan(user: &User, flags: &[&str], manifests: &[Value]) -> Outcome {
    user.capi_check(&["plan", "-f", "-", "-o", "json"]).args(flags).run_with(&text(manifests))
}

/// What becomes of a Cluster's worker.
#[track_caller]
pub fn worker(report: &Value, cluster: &str) -> String {
    let mut machines = report["machines"].as_array().into_iter().flatten();
    let found = machines.find(|it| it["cluster"] == cluster && it["owner"]["kind"] == "MachineDeployment");
    found.unwrap_or_else(|| panic!("{report:#}"))["action"].as_str().unwrap().into()
}

/// Asserts that a finding has all the phrases, in its code or any other field.
#[track_caller]
pub fn assert_finds(report: &Value, phrases: &[&str]) {
    let mut findings = report["findings"].as_array().unwrap().iter().map(Value::to_string);
    assert!(findings.any(|it| phrases.iter().all(|phrase| it.contains(phrase))), "{phrases:?}: {report:#}");
}
