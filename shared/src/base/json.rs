//! Short ways to read and edit JSON values by dotted path.

use serde_json::{Map, Value};

/// On short text a set of characters is found faster than one character, whose searcher sets up `memchr`.
const DOT: [char; 1] = ['.'];

/// Paths are plain field names joined by dots. Anything absent or of another type reads as empty.
pub(crate) trait Json {
    fn at(&self, dotted: &str) -> &Value;
    /// Writes a value, making the objects on the way.
    fn set_at(&mut self, dotted: &str, value: Value);
    fn at_mut(&mut self, dotted: &str) -> Option<&mut Value>;
    fn take_at(&mut self, dotted: &str) -> Option<Value>;
    /// Removes every null field, at any depth.
    fn drop_nulls(&mut self);

    fn has(&self, dotted: &str) -> bool {
        !self.at(dotted).is_null()
    }

    fn str_at(&self, dotted: &str) -> &str {
        self.at(dotted).as_str().unwrap_or_default()
    }

    fn items_at(&self, dotted: &str) -> &[Value] {
        self.at(dotted).as_array().map_or(&[], Vec::as_slice)
    }

    fn set_if_absent(&mut self, dotted: &str, value: Value) {
        if !self.has(dotted) {
            self.set_at(dotted, value);
        }
    }
}

impl Json for Value {
    fn at(&self, dotted: &str) -> &Value {
        capi_check_go::budget::step();
        dotted.split(DOT).try_fold(self, |value, name| field(value.as_object()?, name)).unwrap_or(&Value::Null)
    }

    fn set_at(&mut self, dotted: &str, value: Value) {
        capi_check_go::budget::step();
        let slot = dotted.split(DOT).fold(self, |parent, name| {
            if !parent.is_object() {
                *parent = Value::Object(Map::new());
            }
            &mut parent[name]
        });
        *slot = value;
    }

    fn at_mut(&mut self, dotted: &str) -> Option<&mut Value> {
        dotted.split(DOT).try_fold(self, |value, name| value.get_mut(name))
    }

    fn take_at(&mut self, dotted: &str) -> Option<Value> {
        let (parent, name) = match dotted.rsplit_once('.') {
            Some((parent, name)) => (self.at_mut(parent)?, name),
            None => (self, dotted),
        };
        parent.as_object_mut()?.remove(name).filter(|value| !value.is_null())
    }

    fn drop_nulls(&mut self) {
        match self {
            Value::Object(fields) => {
                fields.retain(|_, value| !value.is_null());
                fields.values_mut().for_each(Json::drop_nulls);
            }
            Value::Array(items) => items.iter_mut().for_each(Json::drop_nulls),
            _ => {}
        }
    }
}

/// In a small map it is faster to try each key, since most differ in their length.
fn field<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    if fields.len() > 12 { fields.get(name) } else { fields.iter().find(|(key, _)| *key == name).map(|(_, it)| it) }
}

/// The entries of a map of strings.
pub(crate) fn strings(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}

/// Whether two lists have the same items, in any order.
pub(crate) fn same_items(a: &[Value], b: &[Value]) -> bool {
    let sorted = |items: &[Value]| {
        let mut texts: Vec<_> = items.iter().map(Value::to_string).collect();
        texts.sort_unstable();
        texts
    };
    a.len() == b.len() && sorted(a) == sorted(b)
}
