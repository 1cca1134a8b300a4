//! Extensions' answers on their way into a snapshot.
//!
//! Nothing shows what an extension has made of a secret. So of an answer to a request that held one, a text is kept
//! only if the snapshot has it anyway, or if it is a variable that is no secret.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::withhold::Withholder;
use crate::base::json::Json;
use crate::base::kinds::CLUSTER_CLASS;
use crate::load::ask::{Hook, HookCall, Question, SavedAnswer, key_of};
use crate::load::state::State;
use crate::report::ObjectRef;
use crate::sensitive::{Seek, rewrite};

/// Without these an answer or one of its operations means nothing.
const STRUCTURAL: [&str; 9] = ["apiVersion", "kind", "status", "uid", "patchType", "op", "path", "from", "version"];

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
                visit_leaves("", answer, &mut |field, leaf| match leaf {
                    Value::String(text) if !STRUCTURAL.contains(&field) && !public.contains(text.as_str()) => {
                        *text = self.tokeniser.token(text);
                    }
                    Value::Number(number) if hidden.contains(&number.to_string()) => {
                        *number = self.tokeniser.salt.number(&number.to_string()).into();
                    }
                    _ => {}
                });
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
        let mut texts = BTreeSet::new();
        for mut value in saved.chain(holders.map(|holder| holder["variables"].clone())) {
            visit_leaves("", &mut value, &mut |_, leaf| texts.extend(leaf.as_str().map(String::from)));
        }
        texts.retain(|text| !hidden.contains(text));
        texts
    }
}

fn visit_leaves(field: &str, value: &mut Value, visit: &mut dyn FnMut(&str, &mut Value)) {
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| visit_leaves(name, value, visit)),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_leaves(field, item, visit)),
        leaf => visit(field, leaf),
    }
}
