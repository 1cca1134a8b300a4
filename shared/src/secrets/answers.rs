//! Extensions' answers on their way into a snapshot.
//!
//! Nothing shows what an extension has made of a secret. So of an answer to a request that held one, a text is kept
//! only if the snapshot has it anyway, or if it is a variable that is no secret.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::derived::{LONG_NUMBER_DIGITS, may_be_field};
use super::tokens::Tokeniser;
use super::withhold::Withholder;
use crate::base::json::Json;
use crate::base::kinds::CLUSTER_CLASS;
use crate::load::ask::{Hook, HookCall, Question, SavedAnswer, key_of};
use crate::load::state::State;
use crate::report::ObjectRef;
use crate::sensitive::{Seek, rewrite};

/// Without these an answer or one of its operations means nothing. In what a patch writes, they are like any field.
const STRUCTURAL: [&str; 7] = ["apiVersion", "kind", "status", "uid", "patchType", "op", "version"];

/// What may be kept of an answer to a request that held a secret.
struct Sieve<'s> {
    tokeniser: &'s Tokeniser<'s>,
    public: BTreeSet<String>,
    hidden: &'s BTreeSet<&'s String>,
}

impl Withholder<'_> {
    /// `state` is what the snapshot holds. `None` for an answer that cannot be searched.
    pub fn saved_answer(
        &self,
        state: &State,
        Question { key, about, .. }: &Question,
        call: &HookCall,
        answer: &Value,
    ) -> Option<SavedAnswer> {
        let keepers = self.tokeniser.known.clusters.possible(&about.namespace, &about.name);
        let hidden: BTreeSet<_> = keepers.into_iter().flat_map(|keeper| &keeper.hidden).collect();
        let request = self.withheld_request(call, &hidden);
        // These get only settings, and answer with names and schemas.
        let sees_cluster = !matches!(call.hook, Hook::Discovery | Hook::DiscoverVariables);
        let has_secrets = sees_cluster && (request != call.body || !hidden.is_empty());

        let name = format!("{}.{}", call.handler, call.extension);
        let keys = [*key, if request == call.body { *key } else { key_of(&name, &request) }];
        SavedAnswer::new(keys, &self.tokeniser.salt, answer.clone(), |answer| {
            if sees_cluster {
                self.withhold("", answer);
            } else {
                self.withhold_definitions(answer, request != call.body);
            }
            if has_secrets {
                let public = self.public_texts(state, about, &request, &hidden);
                Sieve { tokeniser: &self.tokeniser, public, hidden: &hidden }.frame("", answer);
            }
        })
    }

    /// Variables lose what those of a class do: the defaults and examples of passwords, and copies of known secrets.
    fn withhold_definitions(&self, answer: &mut Value, saw_secret: bool) {
        if let Some(variables) = answer.get_mut("variables") {
            let api_version = format!("{}/v1beta2", CLUSTER_CLASS.group);
            let mut class =
                json!({"apiVersion": api_version, "kind": CLUSTER_CLASS.name, "spec": {"variables": variables}});
            self.withhold("", &mut class);
            *variables = class["spec"]["variables"].take();
        }
        match answer.get_mut("message") {
            Some(Value::String(text)) if saw_secret && !text.is_empty() => *text = self.tokeniser.token(text),
            Some(message) => self.withhold("", message),
            None => {}
        }
    }

    /// The request as a check against the snapshot would make it. Only its digest is saved.
    fn withheld_request(&self, call: &HookCall, hidden: &BTreeSet<&String>) -> Value {
        let (mut request, token) = (call.body.clone(), |secret: &str| self.tokeniser.token(secret));
        rewrite("", &mut request, Seek::All, &|text, seek| match hidden.iter().any(|secret| *secret == text) {
            true => Some(token(text)),
            false => self.search.substitute(text, seek, &token),
        });
        request
    }

    fn public_texts(
        &self,
        state: &State,
        cluster: &ObjectRef,
        request: &Value,
        hidden: &BTreeSet<&String>,
    ) -> BTreeSet<String> {
        let members = state.of_cluster(&cluster.namespace, &cluster.name).iter();
        let saved = members.filter_map(|member| serde_json::from_str::<Value>(&self.stored_json(member)?).ok());
        let holders = request.items_at("items").iter().chain([request]);
        let mut texts = Vec::new();
        for value in saved.chain(holders.map(|holder| holder["variables"].clone())) {
            add_texts(&value, &mut texts);
        }
        texts.into_iter().filter(|text| !hidden.contains(text)).collect()
    }
}

impl Sieve<'_> {
    /// For the answer itself, and the operations of its patches.
    fn frame(&self, field: &str, value: &mut Value) {
        match (field, value) {
            ("patch", patch @ Value::Object(_)) => self.content(patch),
            ("value", written) => self.content(written),
            (_, Value::Object(fields)) => fields.iter_mut().for_each(|(name, value)| self.frame(name, value)),
            (_, Value::Array(items)) => items.iter_mut().for_each(|item| self.frame("", item)),
            ("path" | "from", Value::String(pointer)) => {
                *pointer = Vec::from_iter(pointer.split('/').map(|step| self.step(step))).join("/");
            }
            (_, leaf) if !STRUCTURAL.contains(&field) => self.content(leaf),
            _ => {}
        }
    }

    fn content(&self, value: &mut Value) {
        match value {
            Value::String(text) if !self.public.contains(text.as_str()) => *text = self.tokeniser.token(text),
            Value::Number(number) => {
                let text = number.to_string();
                if self.hidden.contains(&text) || (text.len() >= LONG_NUMBER_DIGITS && !self.public.contains(&text)) {
                    *number = self.tokeniser.salt.number(&text).into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.content(item)),
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    self.content(&mut field);
                    fields.insert(if self.is_plain(&key) { key } else { self.tokeniser.token(&key) }, field);
                }
            }
            _ => {}
        }
    }

    fn step(&self, step: &str) -> String {
        let key = step.replace("~1", "/").replace("~0", "~");
        let is_kept = step == "-" || step.parse::<u16>().is_ok() || self.is_plain(&key);
        if is_kept { step.into() } else { self.tokeniser.token(&key) }
    }

    fn is_plain(&self, key: &str) -> bool {
        may_be_field(key) || self.public.contains(key)
    }
}

/// Every key, text and number.
fn add_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            texts.push(key.clone());
            add_texts(field, texts);
        }),
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Value::String(text) => texts.push(text.clone()),
        Value::Number(number) => texts.push(number.to_string()),
        Value::Null | Value::Bool(_) => {}
    }
}
