//! An object in another API version of its provider, where the table says how the two compare.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::Table;
use super::fields::first_at;
use crate::base::json::Json;
use crate::load::diff;
use crate::load::request::providers::FieldPattern;

impl Table<'_> {
    /// `None` when the table does not settle what the provider makes of it.
    pub(super) fn converted(&self, object: &Value, api_version: &str) -> Option<Value> {
        let conversion = self.rules.conversion.as_ref().filter(|_| self.doubt_of_release().is_none())?;
        let [had, wanted] = [object.str_at("apiVersion"), api_version].map(|it| it.rsplit('/').next().unwrap_or(it));
        let is_forward = [had, wanted] == [&conversion.from, &conversion.to];
        let has = |field: &FieldPattern| first_at(object, &field.split().1.collect::<Vec<_>>()).is_some();
        if !(is_forward || [wanted, had] == [&conversion.from, &conversion.to]) || conversion.except.iter().any(has) {
            return None;
        }
        let mut converted = object.clone();
        converted["apiVersion"] = api_version.into();
        for (older, newer) in &conversion.renamed {
            let place = |field: &FieldPattern| field.split().1.fold(FieldPath::root(), |path, name| path.field(name));
            let [from, to] = if is_forward { [older, newer] } else { [newer, older] }.map(place);
            if let Some(value) = from.get(object) {
                from.put(&mut converted, None);
                to.put(&mut converted, Some(value.clone()));
            }
        }
        Some(converted)
    }

    /// Whether the spec of `old`, once its provider has converted it, is sure to be that of `new` to the letter.
    pub fn is_only_moved(&self, old: &Value, new: &Value) -> bool {
        let Some(mut old) = self.converted(old, new.str_at("apiVersion")) else { return false };
        if let Some(Value::Object(fields)) = old.at_mut("spec.template.spec") {
            fields.retain(|_, value| value != "");
        }
        let mut new = new.clone();
        for object in [&mut old, &mut new] {
            self.settle(object);
        }
        // A conversion goes through Go's types, which keep some zeros and drop others.
        !has_zero(&old["spec"]) && diff::equal(&old["spec"], &new["spec"])
    }
}

fn has_zero(value: &Value) -> bool {
    capi_check_go::budget::step();
    match value {
        Value::Object(fields) => fields.values().any(has_zero),
        Value::Array(items) => items.is_empty() || items.iter().any(has_zero),
        _ => *value == false || *value == 0 || *value == "",
    }
}
