//! Many values, among which one that is [`diff::equal`] to another is found without comparing it with each.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use capi_check_schema::withheld::holds_withheld;
use serde_json::Value;

use super::diff;

#[derive(Default)]
pub(crate) struct ValueSet<'v> {
    by_hash: HashMap<u64, Vec<&'v Value>>,
    /// A withheld secret equals the secret, which no hash can show.
    withheld: Vec<&'v Value>,
}

impl<'v> ValueSet<'v> {
    pub fn insert(&mut self, value: &'v Value) {
        match hash_of(value) {
            Some(hash) => self.by_hash.entry(hash).or_default().push(value),
            None => self.withheld.push(value),
        }
    }

    pub fn contains(&self, value: &Value) -> bool {
        let is_it = |own: &&Value| diff::equal(own, value);
        let is_among_plain = match hash_of(value) {
            Some(hash) => self.by_hash.get(&hash).into_iter().flatten().any(is_it),
            None => self.by_hash.values().flatten().any(is_it),
        };
        is_among_plain || self.withheld.iter().any(is_it)
    }
}

fn hash_of(value: &Value) -> Option<u64> {
    if holds_withheld(value) {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    feed(value, &mut hasher);
    Some(hasher.finish())
}

fn feed(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::Object(fields) => {
            for (name, field) in fields.iter().filter(|(_, field)| !field.is_null()) {
                name.hash(hasher);
                feed(field, hasher);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| feed(item, hasher)),
        // Adding zero takes the sign off a negative zero.
        Value::Number(number) => number.as_f64().map(|it| (it + 0.0).to_bits()).hash(hasher),
        _ => value.hash(hasher),
    }
}

#[cfg(test)]
mod tests {
    use capi_check_schema::withheld::Salt;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_set_holds_what_equals_a_member() {
        let token = |plain| Salt::new(1).token(plain);
        let values = json!([
            null, 0, -0.0, 1, 1.0, "1", token("1"), "a", token("a"), [], {}, ["a"], [token("a")],
            {"a": 1}, {"a": 1.0, "b": null}, {"b": 1}, {"a": token("1")},
        ]);
        let values = values.as_array().unwrap();
        for member in values {
            let mut set = ValueSet::default();
            set.insert(member);
            for sought in values {
                assert_eq!(set.contains(sought), diff::equal(member, sought), "{sought} beside {member}");
            }
        }
    }
}
