//! The data of a Secret.

use std::collections::BTreeMap;

use capi_check_schema::withheld::{is_withheld, same};
use data_encoding::BASE64;
use serde_json::Value;

use super::resource::strings;
use crate::base::json::Json;

/// `data` with `stringData` on top, in base64, as the API server folds them.
pub(super) fn encoded(secret: &Value) -> BTreeMap<&str, String> {
    let data = strings(&secret["data"]).map(|(key, text)| (key, text.replace(['\r', '\n'], "")));
    data.chain(strings(&secret["stringData"]).map(|(key, text)| (key, BASE64.encode(text.as_bytes())))).collect()
}

/// The Secret as it is stored: all in `data`.
pub(super) fn folded(secret: &Value) -> Value {
    let mut folded = secret.clone();
    folded.take_at("stringData");
    folded.set_at("data", encoded(secret).into_iter().collect());
    folded
}

pub(super) fn decode(base64: &str) -> Option<Vec<u8>> {
    BASE64.decode(base64.replace(['\r', '\n'], "").as_bytes()).ok()
}

pub(super) fn has_key(secret: &Value, key: &str) -> bool {
    encoded(secret).get(key).is_some_and(|value| !value.is_empty())
}

pub(super) fn is_withheld_entry(base64: &str) -> bool {
    is_withheld(&text(base64))
}

/// Whether two entries are equal, when either may be withheld.
pub(super) fn same_entry(a: &str, b: &str) -> bool {
    let (plain_a, plain_b) = (text(a), text(b));
    a == b || ((is_withheld(&plain_a) || is_withheld(&plain_b)) && same(&plain_a, &plain_b))
}

pub(super) fn same_data(a: &Value, b: &Value) -> bool {
    let (a, b) = (encoded(a), encoded(b));
    a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same_entry(a, b))
}

/// What a digest is made of: the text, or the base64 of what is not text.
fn text(base64: &str) -> String {
    decode(base64).and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_else(|| base64.into())
}
