//! Random classes give the same stored control plane before and after, for every choice of their variables.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{class, migrated};
use crate::base::json::Json;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::manifest::Manifests;
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::report::Severity;
use crate::testing::NOW;

const CLASSES: u64 = 24;
const NAMES: [&str; 4] = ["audit", "max-pods", "profiling", "v"];
const LISTS: [&str; 2] =
    ["clusterConfiguration/apiServer/extraArgs", "joinConfiguration/nodeRegistration/kubeletExtraArgs"];
const CONDITIONS: [&str; 6] =
    ["", "", "{{ .a }}", "{{ if .b }}true{{ end }}", "{{ not .a }}", "{{ if and .a .b }}true{{ else }}false{{ end }}"];

fn arguments(rng: &mut Rng) -> Value {
    Value::Object(NAMES.into_iter().filter(|_| rng.bool()).map(|name| (name.into(), "1".into())).collect())
}

fn operation(rng: &mut Rng) -> Value {
    let (list, name) = (LISTS[rng.usize(..2)], NAMES[rng.usize(..4)]);
    let one = format!("{list}/{name}");
    let (template, variable) =
        (|it: &str| json!({"valueFrom": {"template": it}}), |it: &str| json!({"valueFrom": {"variable": it}}));
    let (path, mut operation) = match rng.u8(..19) {
        0 => (&*one, json!({"value": "2"})),
        1 => (&*one, variable("text")),
        2 => (&*one, template("\"{{ .text }}-x\"")),
        3 => (list, json!({"value": arguments(rng)})),
        4 => (list, variable("map")),
        5 => (list, template("v: \"{{ .text }}\"\n{{- if .b }}\naudit: \"on\"\n{{- end }}\n")),
        6 => (
            "clusterConfiguration/apiServer",
            json!({"value": {"extraArgs": arguments(rng), "timeoutForControlPlane": "5m"}}),
        ),
        7 => ("clusterConfiguration/apiServer", template("extraArgs:\n  v: \"{{ .text }}\"\n  audit: x\n")),
        8 => ("clusterConfiguration/apiServer/timeoutForControlPlane", json!({"value": "90s"})),
        9 => ("clusterConfiguration/apiServer/certSANs", variable("list")),
        10 => ("clusterConfiguration/dns/imageTag", variable("text")),
        11 => ("clusterConfiguration/dns/imageRepository", json!({"value": "mirror"})),
        12 => ("clusterConfiguration/dns", json!({"value": {}})),
        13 => ("clusterConfiguration/clusterName", json!({"value": "gone"})),
        14 => ("initConfiguration", json!({"value": {"nodeRegistration": {"name": "node"}}})),
        15 => ("joinConfiguration/discovery/timeout", json!({"value": "1m"})),
        16 => ("clusterConfiguration/etcd", template("local:\n  imageTag: {{ .tag }}\n")),
        17 => ("files", json!({"value": []})),
        _ => ("files/-", json!({"value": {"path": format!("/{name}"), "content": "text", "append": false}})),
    };
    (operation["op"], operation["path"]) = ("add".into(), format!("@{path}").into());
    operation
}

fn random_class(rng: &mut Rng) -> String {
    let mut config = json!({
        "clusterConfiguration": {"apiServer": {"extraArgs": arguments(rng)}},
        "joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": arguments(rng)}},
        "files": [{"path": "/etc/motd", "content": "hello"}],
        "preKubeadmCommands": ["true"],
    });
    if rng.bool() {
        config.set_at("clusterConfiguration.apiServer.timeoutForControlPlane", "20m".into());
    }
    let count = rng.usize(1..5);
    let patch = |_| (CONDITIONS[rng.usize(..6)], (0..rng.usize(1..4)).map(|_| operation(rng)).collect());
    let patches: Vec<(&str, Vec<Value>)> = (0..count).map(patch).collect();
    class(&config, &patches)
}

/// The stored KubeadmConfigSpec of each Cluster that the class can make.
fn stored(class: &str) -> BTreeMap<String, Value> {
    let cluster = |choice: u8| {
        let (list, map, tag) = if choice & 4 == 0 {
            (json!([]), json!({}), "")
        } else {
            (json!(["host"]), json!({"m": "1", "b": "true"}), "v3")
        };
        let values = [
            ("a", json!(choice & 1 > 0)),
            ("b", json!(choice & 2 > 0)),
            ("text", json!("4")),
            ("tag", json!(tag)),
            ("list", list),
            ("map", map),
        ];
        let variables = values.map(|(name, value)| json!({"name": name, "value": value}));
        let topology = json!({"classRef": {"name": "standard"}, "version": "v1.32.0", "variables": variables});
        format!(
            "---\napiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {{name: c{choice}}}\nspec: {{topology: {topology}}}\n"
        )
    };
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    inputs.files = Manifests::read("fleet.yaml", (class.to_owned() + &(0..8).map(cluster).collect::<String>()).into());
    let options = Options { capi_version: Some("v1.13".into()), ..Options::default() };
    let planes = crate::render(&inputs, &options).unwrap().objects.into_iter().filter(|it| it.role == "controlPlane");
    // It leaves an object that is in v1beta2 as it is, with any empty value and in any order.
    let store = |object| convert::to(object, ApiVersion::V1Beta2, &Crds::new(&State::new([])));
    planes.map(|it| (it.cluster, store(it.object).at("spec.kubeadmConfigSpec").clone())).collect()
}

#[test]
fn an_argument_that_is_printed_empty_is_still_left_out() {
    let config = json!({"clusterConfiguration": {"apiServer": {"extraArgs": {"audit": "1", "profiling": "1"}}}});
    let add = |path: &str, from: Value| json!({"op": "add", "path": format!("@{path}"), "valueFrom": from});
    let printing = |path: &str, text: &str| add(path, json!({"template": text}));
    let one = |name: &str| printing(&format!("{}/{name}", LISTS[0]), "{{ .tag }}");
    let cases = [
        vec![one("v")],
        vec![one("audit")],
        vec![printing(LISTS[0], "v: {{ .tag }}\nb: c\n")],
        vec![printing("clusterConfiguration/scheduler", "extraArgs:\n  v: {{ .tag }}\n")],
        vec![add(LISTS[0], json!({"variable": "map"})), printing(&format!("{}/c", LISTS[0]), "x"), one("v")],
    ];
    for operations in cases {
        let old = class(&config, &[("{{ .a }}", operations)]);
        let (before, new) = (stored(&old), migrated(&old).0);
        assert_eq!((before.len(), stored(&new)), (8, before), "{new}");
    }
}

#[test]
fn old_and_new_render_the_same_stored_objects() {
    let mut compared = 0;
    for seed in 0..CLASSES {
        let old = random_class(&mut Rng::with_seed(seed));
        let (new, findings) = migrated(&old);
        assert_eq!(findings.iter().find(|it| it.severity == Severity::Error), None, "seed {seed}:\n{old}");
        assert!(!new.contains("v1beta1\n") && !new.contains("v1beta1,"), "seed {seed}:\n{new}");
        assert_eq!(migrated(&new).0, new, "seed {seed}");
        let after = stored(&new);
        for (cluster, before) in stored(&old) {
            assert_eq!(after.get(&cluster), Some(&before), "seed {seed}, Cluster {cluster}:\n{old}\n{new}");
            compared += 1;
        }
    }
    assert!(compared > CLASSES * 4, "only {compared} Clusters could be made");
}
