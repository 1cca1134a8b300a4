//! The fields of a resource that a release's operator has no place for.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::OcmSpec;
use crate::ocm::release::OcmRelease;

pub(in crate::ocm) type Unread = BTreeMap<FieldPath, Value>;

/// Takes them out of `spec`, as decoding it into that release's types would.
pub(in crate::ocm) fn take_unread<S: OcmSpec>(spec: &mut Value, release: OcmRelease) -> Unread {
    let mut unread = Unread::new();
    take(spec, &S::schema(release), &FieldPath::of("spec"), &mut unread);
    unread
}

fn take(value: &mut Value, schema: &Value, path: &FieldPath, unread: &mut Unread) {
    match (value, schema["properties"].as_object()) {
        (Value::Array(items), _) => {
            for (index, item) in items.iter_mut().enumerate() {
                take(item, &schema["items"], &path.index(index), unread);
            }
        }
        (Value::Object(fields), Some(known)) => fields.retain(|name, field| {
            match known.get(name) {
                Some(schema) => take(field, schema, &path.field(name), unread),
                None => unread.extend([(path.field(name), field.take())]),
            }
            known.contains_key(name)
        }),
        _ => {}
    }
}
