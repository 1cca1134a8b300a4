mod digests;
mod files;
mod functions;
mod mistakes;
mod recognition;

use std::sync::Arc;

use capi_check_schema::withheld::same;
use data_encoding::BASE64;
use serde_json::{Value, json};

use super::{Salt, Upload};
use crate::load::manifest::Object;
use crate::report::Report;
use crate::testing::Objects;
use crate::{Inputs, Manifests, Options, plan, snapshot, validate};

const CLASS: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard, namespace: retail}
spec:
  variables:
  - {name: login, schema: {openAPIV3Schema: {type: string, format: password}}}
  - {name: size, schema: {openAPIV3Schema: {type: string}}}
";

fn read(text: &str) -> Manifests {
    Manifests::read("in.yaml", text.into())
}

fn cluster(login: &str) -> String {
    let variables = json!([{"name": "login", "value": login}, {"name": "size", "value": "large"}]);
    let topology = json!({"classRef": {"name": "standard"}, "version": "v1.33.1", "variables": variables});
    let metadata = json!({"name": "shop", "namespace": "retail"});
    json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": metadata, "spec": {"topology": topology}})
        .to_string()
}

fn config(name: &str, spec: Value) -> String {
    let metadata = json!({"name": name, "namespace": "retail", "labels": {"cluster.x-k8s.io/cluster-name": "shop"}});
    json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfig", "metadata": metadata, "spec": spec})
        .to_string()
}

fn saved(documents: &[&str]) -> String {
    snapshot::text(&read(&documents.join("\n---\n")), &Manifests::default(), &[], Salt::new(7)).unwrap()
}

fn inputs(files: &str) -> Inputs {
    Inputs { files: read(files), ..Inputs::at(jiff::Timestamp::UNIX_EPOCH) }
}

fn text(report: &Report) -> String {
    serde_json::to_string(report).unwrap()
}

const COMMANDS: &str = "/spec/template/spec/kubeadmConfigSpec/preKubeadmCommands/-";

/// A class with a patch for each of these control-plane commands, and a Cluster of three Machines.
/// Its variables are passwords only once they are [`marked`].
fn fleet(commands: &[impl AsRef<str>], login: &str) -> Objects {
    let operation = |text: &str| json!({"op": "add", "path": COMMANDS, "valueFrom": {"template": text}});
    patched(commands.iter().map(|text| operation(text.as_ref())).collect(), login)
}

fn patched(operations: Vec<Value>, login: &str) -> Objects {
    let variables =
        json!([{"name": "login", "value": login}, {"name": "proxy", "value": {"user": "squid", "key": login}}]);
    Objects::parse(include_str!("fleet.yaml"))
        .set("ClusterClass/", "spec.patches.0.definitions.0.jsonPatches", operations.into())
        .set("Cluster/", "spec.topology.variables", variables)
}

fn marked(objects: &Objects) -> Objects {
    let all = json!(objects.0).to_string().replace(r#""description":"password""#, r#""format":"password""#);
    Objects(serde_json::from_str(&all.replace(r#"\"description\":\"password"#, r#"\"format\":\"password"#)).unwrap())
}

fn snapshot_of(state: &Objects) -> String {
    snapshot::text(&state.manifests(), &Manifests::default(), &[], Salt::new(7)).unwrap()
}

/// The objects of a snapshot of a server that has all their kinds.
fn reopened(state: &Objects) -> Objects {
    let kind = |it: &Arc<Object>| format!("{}.{}", it.kind(), it.group_kind().group);
    let kinds = Value::from_iter(state.manifests().objects().iter().map(kind));
    let header = format!("{}/", crate::base::kinds::SNAPSHOT.name);
    Objects::parse(&snapshot_of(state)).set(&header, "spec.served", kinds.clone()).set(&header, "spec.listed", kinds)
}

fn between(base: &Objects, files: &Objects) -> Inputs {
    Inputs { base: Some(base.manifests()), ..against(&Objects::default(), files) }
}

fn against(state: &Objects, files: &Objects) -> Inputs {
    Inputs { files: files.manifests(), state: state.manifests(), ..Inputs::at(crate::testing::NOW.parse().unwrap()) }
}

fn sent(upload: &Upload) -> crate::rest::CheckRequest {
    let mut request = crate::rest::CheckRequest::default();
    upload.fill(&mut request);
    request
}

fn planned(inputs: &Inputs) -> Report {
    plan(inputs, &Options::default()).unwrap()
}

/// As a server plans it.
fn planned_remotely(inputs: &Inputs) -> Report {
    let upload = Upload::new(inputs, Salt::new(9));
    upload.restore(planned(&sent(&upload).into_inputs(inputs.now).0))
}

#[test]
fn a_token_equals_its_secret_and_nothing_else() {
    let [a, b] = ["first", "second"].map(|secret| Salt::new(1).token(secret));
    let line = format!("login {a}, then {b}");
    assert!(same(&line, "login first, then second") && same("login first, then second", &line));
    assert!(same(&line, &format!("login first, then {b}")));
    for other in ["login first, then third", "login second, then first", "login first, then second ", "login first"] {
        assert!(!same(&line, other), "{other}");
    }
    assert!(!same(&a, &b) && !same(&a, &Salt::new(2).token("first")));
}

#[test]
fn copies_of_a_password_are_found_in_the_forms_that_templates_give_them() {
    let password = "it's <7> \"long\"&odd";
    let copies = [
        format!("--password={password}"),
        json!(password).to_string(),
        password.replace('\'', "''"),
        password.to_uppercase(),
        "https://me:it%27s+%3C7%3E+%22long%22%26odd@proxy".into(),
        BASE64.encode(format!("me:{password}").as_bytes()),
        BASE64.encode(format!("auth: {}", BASE64.encode(format!("me:{password}").as_bytes())).as_bytes()),
    ];
    let snapshot = saved(&[CLASS, &cluster(password), &config("a", json!({"preKubeadmCommands": copies}))]);
    let list: Value = serde_json::from_str(&snapshot).unwrap();
    let withheld = list["items"][3]["spec"]["preKubeadmCommands"].as_array().unwrap();
    assert_eq!(withheld.len(), copies.len());
    copies.iter().zip(withheld).for_each(|(copy, withheld)| assert_ne!(withheld, copy));
    assert!(!snapshot.to_lowercase().contains("odd"), "{snapshot}");
}

#[test]
fn a_weak_password_takes_no_name_with_it() {
    let spec = json!({"users": [{"name": "shop"}], "preKubeadmCommands": ["login shop", "workshop"]});
    let snapshot = saved(&[CLASS, &cluster("shop"), &config("shop", spec)]);
    assert_eq!(snapshot.matches("\"name\":\"shop\"").count(), 3);
    assert!(
        snapshot.contains("workshop") && !snapshot.contains("login shop") && !snapshot.contains("\"value\":\"shop\"")
    );
}

#[test]
fn a_password_is_found_decoded_or_in_parts() {
    let commands = config("a", json!({"preKubeadmCommands": ["login me:s3cr3t", "key=a1b2c3d4e5f6g7 $$ x"]}));
    assert!(!saved(&[CLASS, &cluster(&BASE64.encode(b"me:s3cr3t")), &commands]).contains("s3cr3t"));
    assert!(!saved(&[CLASS, &cluster("a1b2c3d4e5f6g7 $ x"), &commands]).contains("a1b2"));
}

#[test]
fn a_variable_that_only_an_extension_defines_is_not_shown_but_its_change_is() {
    let class = format!("{CLASS}  patches: [{{name: a, external: {{discoverVariablesExtension: b.c}}}}]");
    let with = |key: &str| cluster("open-sesame-9").replace("size", "key").replace("large", key);
    let inputs = Inputs { base: Some(read(&format!("{class}\n---\n{}", with("old-41")))), ..inputs(&with("new-42")) };
    let report = text(&plan(&inputs, &Options::default()).unwrap());
    assert!(report.contains(r#""from":"(withheld)","to":"(withheld, changed)""#), "{report}");
    assert!(!report.contains("old-41") && !report.contains("new-42"), "{report}");
}

#[test]
fn an_upload_holds_no_secret_and_gives_the_local_report() {
    let user = "users:\n  - name: me\n    passwd: open-sesame-9\n    passwdFrom: {secret: {name: a, key: b}}";
    let header = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfig\nmetadata: {name: a}";
    let local = inputs(&format!("# was open-sesame-8\n{header}\nspec:\n  {user}\n---\npasswd: 'open-sesame-7\n"));
    let upload = Upload::new(&local, Salt::new(7));
    let request = sent(&upload);
    assert!(!format!("{request:?}").contains("sesame"), "{request:?}");

    let (remote, _) = request.into_inputs(local.now);
    let [local, remote] = [local, remote].map(|inputs| validate(&inputs, &Options::default()).unwrap());
    assert_eq!(local.summary.errors, 2);
    assert_eq!(upload.restore(remote), local);
    assert!(!text(&local).contains("sesame"));
}

#[test]
fn an_uploaded_secret_that_is_too_long_does_not_pass_in_silence() {
    let warnings = |length| {
        let header = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfig\nmetadata: {name: a}";
        let local = inputs(&format!("{header}\nspec: {{users: [{{name: me, passwd: {}}}]}}", "x".repeat(length)));
        let upload = Upload::new(&local, Salt::new(7));
        let (remote, _) = sent(&upload).into_inputs(local.now);
        upload.restore(validate(&remote, &Options::default()).unwrap()).summary.warnings
    };
    assert_eq!([256, 257].map(warnings), [0, 1]);
}

#[test]
fn what_the_ocm_operator_passes_on_is_masked_too() {
    let klusterlet = |password: &str| {
        let metadata = json!({"name": "edge"});
        let image = format!("https://me:{password}@registry.example/operator");
        let spec = json!({"clusterName": "shop", "imagePullSpec": image, "deployOption": {"mode": "Singleton"}});
        let api_version = "operator.open-cluster-management.io/v1";
        json!({"apiVersion": api_version, "kind": "Klusterlet", "metadata": metadata, "spec": spec}).to_string()
    };
    let inputs = Inputs { base: Some(read(&klusterlet("open-sesame-8"))), ..inputs(&klusterlet("open-sesame-9")) };
    let report = text(&crate::ocm::check(&inputs, &Default::default()).unwrap());
    assert!(report.contains("registry.example") && !report.contains("sesame"), "{report}");
}

#[test]
fn a_value_that_a_status_quotes_does_not_leave() {
    let message = r#"spec.command: Invalid value: "regpull Zq81xkfw": it is immutable"#;
    let conditions =
        json!([{"type": "TopologyReconciled", "status": "False", "reason": "ReconcileFailed", "message": message}]);
    let manifests = crate::testing::fleet();
    let state = (manifests.running().set("Cluster/", "status.conditions", conditions.clone()))
        .set("Cluster/", "status.deprecated.v1beta1.conditions", conditions)
        .set("AWSCluster/", "status.failureMessage", json!(message));
    let inputs = against(&state, &manifests.only("ClusterClass/"));
    let upload = format!("{:?}", sent(&Upload::new(&inputs, Salt::new(9))));
    for given_out in [text(&planned(&inputs)), text(&planned_remotely(&inputs)), snapshot_of(&state), upload] {
        assert!(given_out.contains("spec.command: Invalid value: (withheld)"), "{given_out}");
        assert!(!given_out.contains("Zq81"), "{given_out}");
    }
}

#[test]
fn a_digest_hides_no_edit_to_the_infrastructure_cluster() {
    let with_key = |template: &str| {
        let selector = json!({
            "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
            "kind": "AWSClusterTemplate",
            "matchResources": {"infrastructureCluster": true},
        });
        let operation = json!({"op": "add", "path": "/spec/template/spec/key", "valueFrom": {"template": template}});
        let patch = json!({"name": "key", "definitions": [{"selector": selector, "jsonPatches": [operation]}]});
        marked(&fleet(&["true"], "first-pass-1").set("ClusterClass/", "spec.patches.9", patch))
    };
    let (short, long) = (with_key("k{{ trunc 3 .login }}"), with_key("k{{ trunc 5 .login }}"));
    assert_eq!(planned_remotely(&between(&short, &long)).summary.keep, 0);
    assert_eq!(planned_remotely(&between(&short, &short)).summary.unknown, 0);
}
