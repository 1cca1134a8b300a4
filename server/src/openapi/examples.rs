//! The request of each operation that "Try it out" sends.

use serde_json::{Value, json};

const CLASS: &str = include_str!("../../../openapi/examples/class.yaml");
const CLUSTER: &str = include_str!("../../../openapi/examples/cluster.yaml");
pub(crate) const STATE: &str = include_str!("../../../openapi/examples/state.yaml");
pub(crate) const HUB: &str = include_str!("../../../openapi/examples/hub.yaml");
pub(crate) const AGENT: &str = include_str!("../../../openapi/examples/agent.yaml");

fn files(cluster: &str) -> Value {
    json!([{"name": "class.yaml", "content": CLASS}, {"name": "cluster.yaml", "content": cluster}])
}

pub(crate) fn plan() -> Value {
    json!({"base": files(CLUSTER), "files": files(&CLUSTER.replace("small", "large"))})
}

pub(crate) fn rollout() -> Value {
    json!({"state": [{"name": "state.yaml", "content": STATE}]})
}

pub(crate) fn class_and_cluster() -> Value {
    json!({"files": files(CLUSTER)})
}

pub(crate) fn manifests() -> String {
    format!("{CLUSTER}---\n{CLASS}")
}

fn file(name: &str, content: &str) -> Value {
    json!([{"name": name, "content": content}])
}

pub(crate) fn ocm_check() -> Value {
    let changed = HUB.replace("ClusterImporter", "ManagedClusterAutoApproval");
    json!({"base": file("hub.yaml", HUB), "files": file("hub.yaml", &changed), "options": {"ocmVersion": "v1.3"}})
}

pub(crate) fn ocm_apply() -> Value {
    json!({"files": file("agent.yaml", AGENT), "options": {"labels": {"team": "edge"}}})
}

pub(crate) fn ocm_cleanup() -> Value {
    json!({"files": file("agent.yaml", AGENT), "state": file("state.yaml", AGENT)})
}
