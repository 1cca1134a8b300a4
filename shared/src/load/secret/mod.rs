//! The data of a Secret, and what may be shown of a kubeconfig in it.

pub(crate) mod keys;
pub(crate) mod kubeconfig;

use std::collections::BTreeMap;

use capi_check_schema::withheld::{is_withheld, same};
use data_encoding::BASE64;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json::{Json, strings};
use crate::report::Kubeconfig;

/// `data` with `stringData` on top, in base64, as the API server folds them.
pub(crate) fn encoded(secret: &Value) -> BTreeMap<&str, String> {
    let data = strings(&secret["data"]).map(|(key, text)| (key, text.replace(['\r', '\n'], "")));
    data.chain(strings(&secret["stringData"]).map(|(key, text)| (key, BASE64.encode(text.as_bytes())))).collect()
}

/// The Secret as it is stored: all in `data`.
pub(crate) fn folded(secret: &Value) -> Value {
    let mut folded = secret.clone();
    folded.take_at("stringData");
    folded.set_at("data", encoded(secret).into_iter().collect());
    folded
}

pub(crate) fn decode(base64: &str) -> Option<Vec<u8>> {
    BASE64.decode(base64.replace(['\r', '\n'], "").as_bytes()).ok()
}

/// Whether the API server takes this as a key of a Secret's data.
pub(crate) fn is_valid_key(key: &str) -> bool {
    const MAX_BYTES: usize = 253;
    let is_plain = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_plain && (1..=MAX_BYTES).contains(&key.len()) && key != "." && !key.starts_with("..")
}

pub(crate) fn has_key(secret: &Value, key: &str) -> bool {
    encoded(secret).get(key).is_some_and(|value| !value.is_empty())
}

pub(crate) fn is_withheld_entry(base64: &str) -> bool {
    is_withheld(&text(base64))
}

/// Whether two entries are equal, when either may be withheld.
pub(crate) fn same_entry(a: &str, b: &str) -> bool {
    let (plain_a, plain_b) = (text(a), text(b));
    a == b || ((is_withheld(&plain_a) || is_withheld(&plain_b)) && same(&plain_a, &plain_b))
}

pub(crate) fn same_data(a: &Value, b: &Value) -> bool {
    let (a, b) = (encoded(a), encoded(b));
    a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same_entry(a, b))
}

/// What a digest is made of: the text, or the base64 of what is not text.
fn text(base64: &str) -> String {
    decode(base64).and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_else(|| base64.into())
}

/// Where a Secret whose data is withheld keeps its [`Outline`]. A status is never applied or compared.
const OUTLINE: &str = "status.outline";

/// All that the rules need of a Secret with a kubeconfig. None of it is secret.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Outline {
    pub kubeconfig: Result<Kubeconfig, String>,
    /// The name under which an agent has registered.
    pub cluster_name: Option<String>,
    /// The address under the key `config.yaml`.
    pub grpc_server: Option<String>,
    /// Why the key `value` is of no use to the hub's importer.
    pub import_fault: Option<String>,
}

impl Outline {
    /// `None` when the data was withheld and no outline kept.
    pub fn of(secret: &Value) -> Option<Self> {
        let data = encoded(secret);
        let keys = ["kubeconfig", "cluster-name", "config.yaml", "value"];
        if keys.iter().filter_map(|key| data.get(key)).any(|it| is_withheld_entry(it)) {
            return Self::deserialize(secret.at(OUTLINE)).ok();
        }
        let name = data.get("cluster-name").and_then(|name| String::from_utf8(decode(name)?).ok());
        Some(Self {
            kubeconfig: kubeconfig::load(secret, "kubeconfig"),
            cluster_name: name.filter(|name| !name.is_empty()),
            grpc_server: kubeconfig::grpc_server(secret),
            import_fault: kubeconfig::import_fault(secret),
        })
    }
}

/// Gives a Secret with a kubeconfig its outline, before its data is withheld.
pub(crate) fn keep_outline(secret: &mut Value) {
    let is_of_cluster = secret.str_at("metadata.name").ends_with("-kubeconfig");
    if is_of_cluster || has_key(secret, "kubeconfig") || has_key(secret, "cluster-name") {
        let outline = Outline::of(secret).and_then(|outline| serde_json::to_value(outline).ok());
        secret.set_at(OUTLINE, outline.unwrap_or_default());
    }
}
