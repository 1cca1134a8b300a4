//! An extension's answer as an item of a snapshot.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use capi_check_schema::withheld::Salt;
use data_encoding::{BASE64, HEXLOWER};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Answer, Key};
use crate::base::kinds::Kind;
use crate::load::manifest::{Manifests, Object};

const KIND: Kind = Kind::new("capi-check", "Answer");

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedAnswer {
    /// Salted digests of the one request that it answers: as it was sent, and with its secrets withheld.
    requests: BTreeSet<String>,
    /// Its patches are JSON and not base64, so that secrets can be withheld from them and put back.
    answer: Value,
}

/// The answers of the snapshots in a state.
#[derive(Debug, Default)]
pub(crate) struct SavedAnswers {
    salts: BTreeSet<Salt>,
    by_digest: HashMap<String, Arc<Answer>>,
}

impl SavedAnswer {
    /// `withhold` gets the answer with its patches decoded. `None` if one cannot be, and so may hide anything.
    pub fn new(keys: [Key; 2], salt: &Salt, mut answer: Value, withhold: impl FnOnce(&mut Value)) -> Option<Self> {
        edit_patches(&mut answer, &|patch| match BASE64.decode(patch.as_str()?.as_bytes()).ok()? {
            text if text.is_empty() => Some(Value::Null),
            text => serde_json::from_slice(&text).ok(),
        })?;
        withhold(&mut answer);
        Some(Self { requests: keys.iter().map(|key| digest(salt, *key)).collect(), answer })
    }

    pub fn to_json(&self) -> String {
        let name = self.requests.first().and_then(|digest| digest.rsplit(':').next());
        json!({"apiVersion": format!("{}/v1", KIND.group), "kind": KIND.name, "metadata": {"name": name}, "spec": self})
            .to_string()
    }

    fn read(object: &Object) -> Option<Self> {
        let mut saved = Self::deserialize(object.spec()).ok()?;

        edit_patches(&mut saved.answer, &|patch| Some(BASE64.encode(patch.to_string().as_bytes()).into()))?;
        Some(saved)
    }
}

impl SavedAnswers {
    /// An item that cannot be read answers nothing.
    pub fn among(state: &Manifests) -> Self {
        let mut all = Self::default();
        let items = state.objects().iter().filter(|object| object.is(KIND));
        for SavedAnswer { requests, answer } in items.filter_map(|object| SavedAnswer::read(object)) {
            let answer = Arc::new(Answer::Given(answer));
            all.salts.extend(requests.iter().filter_map(|digest| Salt::of(digest)));
            all.by_digest.extend(requests.into_iter().map(|digest| (digest, answer.clone())));
        }
        all
    }

    pub fn are_in(state: &Manifests) -> bool {
        state.objects().iter().any(|object| object.is(KIND))
    }

    pub fn is_empty(&self) -> bool {
        self.by_digest.is_empty()
    }

    pub fn get(&self, key: Key) -> Option<&Arc<Answer>> {
        self.salts.iter().find_map(|salt| self.by_digest.get(&digest(salt, key)))
    }
}

fn digest(salt: &Salt, key: Key) -> String {
    salt.token(&HEXLOWER.encode(&key.0))
}

/// Every hook has its patches beside a `patchType`, as fields or in a list.
fn edit_patches(value: &mut Value, edit: &dyn Fn(&Value) -> Option<Value>) -> Option<()> {
    match value {
        Value::Object(fields) if fields.contains_key("patchType") || fields.contains_key("patch") => {
            if let Some(patch) = fields.get_mut("patch").filter(|patch| !patch.is_null()) {
                *patch = edit(patch)?;
            }
            Some(())
        }
        // Variables have schemas, in which any name may occur.
        Value::Object(fields) => {
            fields.iter_mut().filter(|(name, _)| *name != "variables").try_for_each(|(_, it)| edit_patches(it, edit))
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| edit_patches(item, edit)),
        _ => Some(()),
    }
}
