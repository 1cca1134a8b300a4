//! Raw requests, and putting many objects into the API server quickly.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::access::ADMIN_TOKEN;
use crate::{ApiServer, Run, kubectl, wait_for};

/// Writes spend their time waiting for etcd's disk, so more of them than cores pay off.
const WRITERS: usize = 16;

/// An answer of the API server.
#[derive(Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// Null when it is not JSON.
    pub body: Value,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Resource {
    pub name: String,
    kind: String,
    namespaced: bool,
}

/// The objects in YAML or JSON text, as kubectl reads them.
pub fn objects_in(text: &str) -> Vec<Value> {
    read_with_kubectl(Path::new("-"), text)
}

/// The objects in a file or folder, as kubectl reads them. A relative path starts at the repository's root.
pub fn read_objects(path: impl AsRef<Path>) -> Vec<Value> {
    read_with_kubectl(path.as_ref(), "")
}

fn read_with_kubectl(path: &Path, stdin: &str) -> Vec<Value> {
    let mut command = kubectl();
    command.args(["annotate", "--local", "no-such-annotation-", "-o", "json", "--recursive", "-f"]).arg(path);
    let printed = command.run_with(stdin).exits(0).stdout;
    let documents = serde_json::Deserializer::from_str(&printed).into_iter::<Value>();
    let objects = |document: Value| document["items"].as_array().cloned().unwrap_or_else(|| vec![document]);
    documents.flat_map(|document| objects(document.expect("kubectl prints JSON"))).collect()
}

impl ApiServer {
    /// A GET as the administrator.
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &Value::Null)
    }

    /// A request as the administrator. A null body is left out, and a PATCH is a merge patch.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Reply {
        let url = format!("{}{path}", self.url());
        let mut request = self.http.request(method.parse().expect("an HTTP method"), url).bearer_auth(ADMIN_TOKEN);
        if !body.is_null() {
            let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
            request = request.header("Content-Type", media_type).body(body.to_string());
        }
        let reply = request.send().expect("the API server answers");
        Reply { status: reply.status().as_u16(), body: reply.json().unwrap_or_default() }
    }

    /// Creates or replaces objects with their `status`, and creates their namespaces. CRDs are served on return.
    /// The server gives each object a new `uid` and `creationTimestamp`.
    pub fn load(&self, objects: impl IntoIterator<Item = Value>) {
        let (crds, others): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|object| object["kind"] == "CustomResourceDefinition");
        self.store_all(&crds);
        crds.iter().for_each(|crd| self.wait_until_served(&crd["spec"]));

        self.create_namespaces(&others);
        self.store_all(&others);
    }

    pub(crate) fn create_namespaces(&self, objects: &[Value]) {
        let namespaces: BTreeSet<_> = objects.iter().filter_map(|it| it["metadata"]["namespace"].as_str()).collect();
        for name in namespaces {
            let reply = self.send("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}}));
            assert!([201, 409].contains(&reply.status), "cannot create the namespace {name}: {reply:?}");
        }
    }

    /// The path of an object, from its `apiVersion`, `kind`, namespace and name.
    pub fn path_of(&self, object: &Value) -> String {
        format!("{}/{}", self.collection_of(object), text(&object["metadata"]["name"]))
    }

    fn store_all(&self, objects: &[Value]) {
        std::thread::scope(|scope| {
            for share in objects.chunks(objects.len().div_ceil(WRITERS).max(1)) {
                scope.spawn(|| share.iter().for_each(|object| self.store(object)));
            }
        });
    }

    fn store(&self, object: &Value) {
        let (path, mut body) = (self.path_of(object), as_new(object));
        let mut reply = self.send("POST", &self.collection_of(object), &body);
        if reply.status == 409 {
            body["metadata"]["resourceVersion"] = self.get(&path).body["metadata"]["resourceVersion"].take();
            reply = self.send("PUT", &path, &body);
        }
        if reply.status < 300 && object["status"].is_object() && reply.body["status"] != object["status"] {
            reply = self.send("PATCH", &format!("{path}/status"), &json!({"status": object["status"]}));
        }
        assert!(reply.status < 300, "cannot store {path}: {reply:?}");
    }

    fn wait_until_served(&self, crd_spec: &Value) {
        let versions = crd_spec["versions"].as_array().into_iter().flatten();
        for version in versions.filter(|version| version["served"] == true) {
            let api_version = format!("{}/{}", text(&crd_spec["group"]), text(&version["name"]));
            wait_for("a CRD to be served", || self.resource(&api_version, text(&crd_spec["names"]["kind"])));
        }
    }

    fn collection_of(&self, object: &Value) -> String {
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let resource = self.resource(api_version, kind).unwrap_or_else(|| panic!("{api_version} has no {kind}"));
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        let scope = if resource.namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        format!("{}{scope}/{}", root_of(api_version), resource.name)
    }

    pub(crate) fn resource(&self, api_version: &str, kind: &str) -> Option<Resource> {
        let key = (api_version.to_owned(), kind.to_owned());
        let mut known = self.resources.lock().expect("no lookup failed");
        if !known.contains_key(&key) {
            let served = Vec::<Resource>::deserialize(&self.get(&root_of(api_version)).body["resources"]).ok()?;
            known.insert(key.clone(), served.into_iter().find(|it| it.kind == kind && !it.name.contains('/'))?);
        }
        known.get(&key).cloned()
    }
}

/// Without what only the server may set, and with the owners' `uid`s that it insists on.
fn as_new(object: &Value) -> Value {
    let mut object = object.clone();
    let metadata = object["metadata"].as_object_mut().expect("an object has metadata");
    metadata.retain(|field, _| !["uid", "resourceVersion", "creationTimestamp"].contains(&field.as_str()));
    let owners = metadata.get_mut("ownerReferences").and_then(Value::as_array_mut).into_iter().flatten();
    for owner in owners.filter(|owner| owner["uid"].is_null()) {
        owner["uid"] = format!("{}-{}", text(&owner["kind"]), text(&owner["name"])).into();
    }
    object
}

fn root_of(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
