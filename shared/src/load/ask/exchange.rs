//! What extensions made of what they were shown, so that whatever may come from a secret can be withheld.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use parking_lot::Mutex;
use serde_json::Value;

use super::Answers;
use crate::report::ObjectRef;

#[derive(Debug)]
pub(crate) struct Exchange {
    pub about: ObjectRef,
    /// Every key, text and number of the request, each from a new line.
    pub shown: String,
    pub settings: Value,
    /// By their place in a template. A message is at the root.
    pub written: Vec<(FieldPath, Value)>,
}

impl Answers {
    /// Notes an answer that a rule has used.
    pub(crate) fn witness(
        &self,
        about: &ObjectRef,
        request: &Value,
        written: impl IntoIterator<Item = (FieldPath, Value)>,
    ) {
        if let Some(exchanges) = &self.exchanges {
            let mut shown = String::new();
            add_texts(request, &mut shown);
            let exchange = Exchange {
                about: about.clone(),
                shown,
                settings: request["settings"].clone(),
                written: written.into_iter().collect(),
            };
            exchanges.lock().push(exchange);
        }
    }

    /// Runs `check` on a copy that notes the answers which it uses, those of each Cluster in their order.
    pub(crate) fn witnessed<T>(&self, check: impl FnOnce(Self) -> T) -> (T, Vec<Exchange>) {
        let exchanges = Arc::new(Mutex::default());
        let outcome = check(Self { exchanges: Some(Arc::clone(&exchanges)), ..self.clone() });
        let exchanges = std::mem::take(&mut *exchanges.lock());
        (outcome, exchanges)
    }
}

fn add_texts(value: &Value, texts: &mut String) {
    match value {
        Value::String(text) => texts.extend([text.as_str(), "\n"]),
        Value::Number(number) => texts.extend([number.to_string().as_str(), "\n"]),
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            texts.extend([key.as_str(), "\n"]);
            add_texts(field, texts);
        }),
        Value::Null | Value::Bool(_) => {}
    }
}
