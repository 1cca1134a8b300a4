//! Values that SOPS has encrypted, read without a key.
//!
//! Each becomes a withheld token of its ciphertext. Equal tokens are equal values, and different ones may be too.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use capi_check_schema::withheld::{Salt, tokens_in};
use data_encoding::BASE64;
use regex::{Captures, Regex, regex};
use serde_json::Value;

use super::diff;
use super::manifest::{Manifests, Object};
use super::request::Inputs;
use super::secret::decode;
use crate::base::json::Json;
use crate::base::kinds::SECRET;

/// In every encrypted value.
const CIPHER: &str = "[AES256_GCM,";

/// Tells these tokens from those of a snapshot or an upload, whose salt is random.
static SALT: LazyLock<Salt> = LazyLock::new(|| Salt::new(0x50b5));

fn ciphertext() -> &'static Regex {
    regex!(r"ENC\[AES256_GCM,[^\]]*\]")
}

/// What stands for an encrypted value. It is plain text in YAML, which ciphertext is not.
pub fn stand_in(value: &str) -> String {
    if stand_ins(value).eq([value]) { value.into() } else { SALT.token(value) }
}

/// Whether the whole text is an encrypted value, or stands for one.
pub fn is_one_value(text: &str) -> bool {
    let is_file = || text.contains(CIPHER) && regex!(r#"sops_mac|(?s)sops"?:.*mac"?:"#).is_match(text);
    ciphertext().find(text).is_some_and(|found| found.len() == text.len()) || stand_ins(text).eq([text]) || is_file()
}

/// The encrypted values in a text, and what stands for some. Comments and SOPS's own checksum are none.
pub fn values_in(text: &str) -> Vec<String> {
    let is_checksum = |start: usize| text[..start].trim_end_matches([' ', '"', ':']).ends_with("mac");
    let found = ciphertext().find_iter(text).filter(|it| !is_checksum(it.start())).map(|it| it.as_str());
    found.filter(|value| !is_comment(value)).chain(stand_ins(text)).map(String::from).collect()
}

fn stand_ins(text: &str) -> impl Iterator<Item = &str> {
    tokens_in(text).map(|range| &text[range]).filter(|token| Salt::of(token).as_ref() == Some(&*SALT))
}

fn is_comment(value: &str) -> bool {
    value.starts_with("ENC[") && value.ends_with(",type:comment]")
}

/// Whether it is a text of which something is encrypted, or the base64 of one.
pub(crate) fn is_hidden(value: &Value) -> bool {
    let has_any = |text: &str| stand_ins(text).next().is_some();
    let is_encoded = |text: &str| decode(text).is_some_and(|bytes| has_any(&String::from_utf8_lossy(&bytes)));
    value.as_str().is_some_and(|text| has_any(text) || is_encoded(text))
}

/// Whether two values differ, but only where decrypting may show them to be equal.
pub(crate) fn may_be_equal(old: &Value, new: &Value) -> bool {
    let differences = diff::between(old, new);
    let is_open = |it: &diff::Difference| match (&it.from, &it.to) {
        (Some(from), Some(to)) => is_hidden(from) || is_hidden(to),
        _ => false,
    };
    !differences.is_empty() && differences.iter().all(is_open)
}

/// Whether anything in the object is encrypted, or stands for what is.
pub(crate) fn is_in(object: &Object) -> bool {
    let is_in_text = |text: &str| text.contains(CIPHER) || stand_ins(text).next().is_some();
    let is_in_data = || {
        let entries = object.parse()["data"].take();
        let mut entries = entries.as_object().into_iter().flatten().filter_map(|(_, entry)| decode(entry.as_str()?));
        entries.any(|bytes| is_in_text(&String::from_utf8_lossy(&bytes)))
    };
    is_in_text(object.written()) || (object.is(SECRET) && is_in_data())
}

/// The inputs as a controller has them once it has decrypted them, with a stand-in for each value.
pub(crate) fn opened(inputs: &Inputs) -> Cow<'_, Inputs> {
    let has_any = |set: &Manifests| set.objects().iter().any(|object| is_in(object));
    if ![&inputs.files, &inputs.deleted].into_iter().chain(inputs.past()).any(has_any) {
        return Cow::Borrowed(inputs);
    }
    let (files, deleted) = (inputs.files.map(open), inputs.deleted.map(open));
    let [base, previous] = [&inputs.base, &inputs.previous].map(|past| past.as_ref().map(|past| past.map(open)));
    Cow::Owned(Inputs { files, deleted, base, previous, ..inputs.clone() })
}

fn open(object: &Arc<Object>) -> Arc<Object> {
    if !is_in(object) || object.fault().is_some() {
        return object.clone();
    }
    let mut value = object.parse();
    value.take_at("sops");
    if object.is(SECRET)
        && let Some(Value::Object(data)) = value.at_mut("data")
    {
        data.values_mut().for_each(open_entry);
    }
    replace_all(&mut value);
    object.rewritten(&value)
}

/// An entry of a Secret is encrypted after base64, or before it if Kustomize or Helm made the Secret.
fn open_entry(entry: &mut Value) {
    let Some(written) = entry.as_str() else { return };
    let text = decode(written).map_or(written.into(), |bytes| String::from_utf8_lossy(&bytes).into_owned());
    if text.contains(CIPHER) || is_one_value(&text) {
        *entry = BASE64.encode(stand_in(&text).as_bytes()).into();
    }
}

fn replace_all(value: &mut Value) {
    match value {
        Value::String(text) if text.contains(CIPHER) => {
            *text = ciphertext().replace_all(text, |found: &Captures| stand_in(&found[0])).into_owned();
        }
        Value::Array(items) => {
            // SOPS writes a comment inside a list as an item.
            items.retain(|item| !item.as_str().is_some_and(is_comment));
            items.iter_mut().for_each(replace_all);
        }
        Value::Object(fields) => fields.values_mut().for_each(replace_all),
        _ => {}
    }
}
