//! In a crowded namespace a check reads only the Clusters that it touches, and answers as if it had read them all.

use capi_check_tests::{ApiServer, Grant, User, cluster_api_crds, objects_in, wait_for};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Ask, Server, example};

const CLUSTERS: i64 = 14;
const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";
const PASSWORD: &str = "Zq7xK2mP9vL4wR8tB";
/// With these a check reads the templates of kubeadm, one of which has the password.
const WORKERS: &str = "  workers:
    machineDeployments:
    - class: general
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeMachineTemplate, name: standard}
  variables:
";
const BOOTSTRAP: &str = "---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: standard, namespace: retail}
spec: {template: {spec: {format: cloud-config}}}
";

struct Crowd {
    api: ApiServer,
    server: Server,
    user: User,
    objects: Vec<Value>,
}

/// `plain0` to `plain8` have no class, and one outdated Machine each. `made0` to `made4` are of the class `standard`.
fn fleet(soon: Timestamp) -> Vec<Value> {
    let plain = |n| example("state.yaml").replace("shop", &format!("plain{n}")).replace("batch", &format!("pool{n}"));
    let made = |n| example("cluster.yaml").replace("shop", &format!("made{n}"));
    let class = example("class.yaml").replace("  variables:\n", WORKERS) + BOOTSTRAP;
    let texts: Vec<_> = (0..9).map(plain).chain((0..5).map(made)).chain([class]).collect();
    let mut objects = objects_in(&texts.join("---\n"));
    for object in &mut objects {
        match (object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap()) {
            ("Cluster", "plain1" | "made1") => object["metadata"]["labels"] = json!({"env": "prod"}),
            ("AcmeMachineTemplate", "pool3") => object["metadata"]["labels"] = json!({CLUSTER_NAME: "plain3"}),
            ("MachineDeployment", "pool2") => {
                object["spec"]["template"]["spec"]["infrastructureRef"]["name"] = "pool3".into()
            }
            ("MachineDeployment", "pool5") => {
                object["spec"]["template"]["spec"]["version"] = "v1.33.1".into();
                object["spec"]["rollout"] = json!({"after": soon});
            }
            _ => {}
        }
    }
    objects.push(json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfigTemplate",
        "metadata": {"name": "users", "namespace": "retail", "labels": {CLUSTER_NAME: "plain6"}},
        "spec": {"template": {"spec": {"users": [{"name": "ops", "passwd": PASSWORD}]}}}}));
    objects.push(json!({"apiVersion": "clusterctl.cluster.x-k8s.io/v1alpha3", "kind": "Provider",
        "metadata": {"name": "cluster-api", "namespace": "capi-system"},
        "providerName": "cluster-api", "type": "CoreProvider", "version": "v1.13.4"}));
    objects
}

fn files(objects: &[Value]) -> Value {
    objects.iter().map(|object| json!({"name": "a.json", "content": object.to_string()})).collect()
}

impl Crowd {
    fn start(soon: Timestamp) -> Self {
        let (api, objects) = (ApiServer::start(), fleet(soon));
        api.load(cluster_api_crds("v1beta2").into_iter().chain(objects.clone()));
        let (server, user) = (Server::start_live(&api.admin(), &[]), api.user(&[Grant::read_all()]));
        let crowd = Self { api, server, user, objects };
        crowd.wait_for_census();
        crowd
    }

    fn wait_for_census(&self) {
        let request = json!({"options": {"namespace": "retail", "cluster": "plain0"}});
        wait_for("the census", || (self.ask("rollout", &request).1 > 0).then_some(()));
    }

    fn object(&self, kind: &str, name: &str) -> Value {
        self.objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name).unwrap().clone()
    }

    fn edited(&self, kind: &str, name: &str, pointer: &str, value: impl Into<Value>) -> Value {
        let mut object = self.object(kind, name);
        *object.pointer_mut(pointer).unwrap() = value.into();
        files(&[object])
    }

    fn ask(&self, route: &str, request: &Value) -> (Value, i64) {
        self.ask_as(&self.user, route, request)
    }

    /// The report, which must be that on the whole namespace, and how many Clusters were not read for it.
    #[track_caller]
    fn ask_as(&self, user: &User, route: &str, request: &Value) -> (Value, i64) {
        let send = |request: &Value| {
            let before = self.server.metric("clusters_spared_total");
            let report = self.server.post(&format!("/v1/{route}")).bearer_auth(&user.token).json(request).ok();
            (report, self.server.metric("clusters_spared_total") - before)
        };
        // An option that no census knows, and that does nothing here.
        let mut whole = request.clone();
        whole["options"]["ocm"] = json!({});
        let (report, spared) = send(request);
        assert_eq!(send(&whole), (report.clone(), 0), "{request}");
        (report, spared)
    }

    fn patch(&self, kind: &str, name: &str, edit: &Value) {
        assert_eq!(self.api.send("PATCH", &self.api.path_of(&self.object(kind, name)), edit).status, 200);
    }

    /// Until the cache has the change, whether or not the census has.
    fn wait_until(&self, request: &Value, holds: impl Fn(&Value) -> bool) {
        let mut whole = request.clone();
        whole["options"]["ocm"] = json!({});
        let plan = || self.server.post("/v1/plan").bearer_auth(&self.user.token).json(&whole).ok();
        wait_for("the cache to follow", || holds(&plan()).then_some(()));
    }
}

#[test]
fn a_check_of_a_few_clusters_answers_as_one_of_all() {
    let soon = Timestamp::now() + SignedDuration::from_mins(8);
    let crowd = Crowd::start(soon);
    edits_and_deletions(&crowd);
    what_no_census_covers(&crowd, soon);
    changes_since_the_census(&crowd);
}

fn edits_and_deletions(crowd: &Crowd) {
    let (size, variable) = ("/spec/template/spec/size", "/spec/topology/variables/0/value");
    let gone = |kind, name| files(&[crowd.object(kind, name)]);
    let changes = [
        ("files", crowd.edited("Cluster", "made2", variable, "large")),
        ("files", crowd.edited("Cluster", "made2", variable, "refused")),
        ("files", crowd.edited("Cluster", "made2", "/metadata/name", "new")),
        ("files", crowd.edited("MachineDeployment", "pool4", "/spec/replicas", 0)),
        ("files", crowd.edited("MachineDeployment", "pool4", "/spec/template/spec/infrastructureRef/name", "pool3")),
        ("files", crowd.edited("ClusterClass", "standard", "/spec/variables/0/schema/openAPIV3Schema/enum/0", "tiny")),
        ("files", crowd.edited("AcmeMachineTemplate", "standard", size, "large")),
        ("files", crowd.edited("AcmeMachineTemplate", "pool3", size, "large")),
        ("files", crowd.edited("AcmeMachineTemplate", "pool4", size, PASSWORD)),
        ("delete", gone("Cluster", "plain3")),
        ("delete", gone("MachineDeployment", "pool4")),
        ("delete", gone("AcmeMachineTemplate", "pool3")),
        ("delete", gone("AcmeMachineTemplate", "standard")),
        ("delete", gone("ClusterClass", "standard")),
    ];
    for (input, change) in changes {
        for options in [json!({"cluster": "plain2"}), json!({"selector": "env=prod"})] {
            let (report, spared) = crowd.ask("plan", &json!({input: change, "options": options}));
            assert!(spared > 0 && !report.to_string().contains(PASSWORD), "{spared} {change} {report}");
        }
        if input == "files" {
            assert!(crowd.ask("validate", &json!({"files": change, "live": true})).1 > 0, "{change}");
        }
    }
    let change = crowd.edited("Cluster", "made2", variable, "large");
    let (report, spared) = crowd.ask("plan", &json!({"files": change, "options": {"cluster": "made2"}}));
    assert_eq!(report["excluded"], json!({"clusters": CLUSTERS - 1, "machines": 9, "lost": 8}));
    assert!(spared >= CLUSTERS / 2, "{spared}");
    assert!(crowd.ask("render", &json!({"files": change, "live": true})).1 > 0);
}

fn what_no_census_covers(crowd: &Crowd, soon: Timestamp) {
    let change = crowd.edited("MachineDeployment", "pool4", "/spec/replicas", 2);
    let options = json!({"cluster": "plain4"});
    let lost_at = |time: Timestamp| {
        let (report, spared) = crowd.ask("plan", &json!({"files": change, "options": options, "at": time}));
        (report["excluded"]["lost"].as_i64().unwrap(), spared > 0)
    };
    let second = SignedDuration::from_secs(1);
    assert_eq!([soon - second, soon + second, soon + second * 3600].map(lost_at), [(7, true), (8, true), (8, false)]);

    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "retail"}});
    let misspelt = crowd.edited("MachineDeployment", "pool7", "/metadata/name", "pol7");
    for request in [
        json!({"files": change}),
        json!({"files": change, "options": {"cluster": "plain4", "capiVersion": "v1.11"}}),
        json!({"files": files(&[map]), "options": options}),
        json!({"delete": misspelt, "options": options}),
    ] {
        assert_eq!(crowd.ask("plan", &request).1, 0, "{request}");
    }

    // The census was taken with rights that these lack.
    let request = json!({"files": change, "options": options});
    let tenant = crowd.api.user(&[Grant::read_all().in_namespace("retail")]);
    assert_eq!(crowd.ask_as(&tenant, "plan", &request).1, 0);
    let lesser = crowd.api.user(&[Grant::read(&["cluster.x-k8s.io"], &["*"])]);
    crowd.server.post("/v1/plan").bearer_auth(&lesser.token).json(&request).refused(403);
}

fn changes_since_the_census(crowd: &Crowd) {
    let change = crowd.edited("AcmeMachineTemplate", "pool3", "/spec/template/spec/size", "large");
    let request = json!({"files": change, "options": {"cluster": "plain3"}});
    let lost = |report: &Value| report["excluded"]["lost"].as_i64().unwrap();
    let mut expected = lost(&crowd.ask("plan", &request).0);
    let mut follow = |step: i64| {
        expected += step;
        crowd.wait_until(&request, |report| lost(report) == expected);
        crowd.ask("plan", &request).1
    };
    crowd.patch("MachineDeployment", "pool7", &json!({"spec": {"template": {"spec": {"version": "v1.33.1"}}}}));
    assert!(follow(-1) > 0);
    let template = json!({"spec": {"template": {"spec": {"infrastructureRef": {"name": "pool3"}}}}});
    crowd.patch("MachineDeployment", "pool7", &template);
    assert!(follow(1) > 0);
    for (kind, name) in
        [("Machine", "pool8-x7k2p-m4w9z"), ("MachineDeployment", "pool8"), ("MachineSet", "pool8-x7k2p")]
    {
        assert_eq!(crowd.api.send("DELETE", &crowd.api.path_of(&crowd.object(kind, name)), &Value::Null).status, 200);
    }
    crowd.wait_until(&request, |report| report["excluded"]["machines"] == 7);
    assert!(crowd.ask("plan", &request).1 > 0);

    // Neither the census nor what was compiled of a class outlives an edit to it.
    let change = crowd.edited("Cluster", "made2", "/spec/topology/variables/0/value", "huge");
    let request = json!({"files": change, "options": {"cluster": "made2"}});
    assert_eq!(crowd.ask("plan", &request).0["admitted"], false);
    let mut class = crowd.object("ClusterClass", "standard");
    class["spec"]["variables"][0]["schema"]["openAPIV3Schema"]["enum"] = json!(["huge"]);
    crowd.patch("ClusterClass", "standard", &class);
    crowd.wait_until(&request, |report| report["admitted"] == true);
    crowd.ask("plan", &request);
    crowd.wait_for_census();
    assert!(crowd.ask("plan", &request).1 > 0);
}
