//! Putting a whole fleet into the API server's storage, far faster than its API would take it.

use data_encoding::BASE64;
use serde_json::{Value, json};

use crate::ApiServer;
use crate::objects::text;

/// etcd takes up to 128 writes and 1.5 MiB at once.
const BATCH: usize = 64;

impl ApiServer {
    /// Stores namespaced custom objects as they are, with their `uid`s and times. Their CRDs must be loaded.
    pub fn plant(&self, objects: &[Value]) {
        self.create_namespaces(objects);
        for batch in objects.chunks(BATCH) {
            let writes: Vec<_> = batch.iter().map(|object| json!({"requestPut": self.record_of(object)})).collect();
            let request = self.http.post(format!("{}/v3/kv/txn", self.storage)).json(&json!({"success": writes}));
            request.send().and_then(|reply| reply.error_for_status()).expect("etcd stores the objects");
        }
    }

    fn record_of(&self, object: &Value) -> Value {
        let (api_version, kind, metadata) = (text(&object["apiVersion"]), text(&object["kind"]), &object["metadata"]);
        let resource = self.resource(api_version, kind).unwrap_or_else(|| panic!("{api_version} has no {kind}"));
        let (group, _) = api_version.split_once('/').expect("a custom kind has a group");
        let (namespace, name) = (text(&metadata["namespace"]), text(&metadata["name"]));
        let key = format!("/registry/{group}/{}/{namespace}/{name}", resource.name);
        json!({"key": BASE64.encode(key.as_bytes()), "value": BASE64.encode(object.to_string().as_bytes())})
    }
}
