//! What becomes of JSON that Go decodes and encodes again.

use capi_check_go::{format_duration, parse_duration};
use capi_check_schema::path::FieldPath;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::Shape;
use crate::load::api::version::ApiVersion;

const ZERO_DURATION: &str = "0s";
const ZERO_TIME: &str = "0001-01-01T00:00:00Z";

impl Shape {
    /// Rewrites `value` so that two values are equal as JSON exactly when they decode to equal Go values.
    ///
    /// Fields that we do not know and values of the wrong type stay, so that a difference in them is never lost.
    pub fn canonicalise(self, value: &mut Value, version: ApiVersion) {
        match (self, value) {
            (Self::Struct(_), Value::Object(fields)) => fields.retain(|name, value| {
                let Some(field) = self.field(name, version).filter(|_| !value.is_null()) else {
                    return !value.is_null();
                };
                field.shape.canonicalise(value, version);
                field.pointer.include(version) || !field.shape.is_zero(value)
            }),
            (Self::Map(element), Value::Object(entries)) => {
                entries.values_mut().for_each(|entry| element.canonicalise(entry, version));
            }
            (Self::List(element) | Self::Keyed(element, _), Value::Array(items)) => {
                items.iter_mut().for_each(|item| element.canonicalise(item, version));
            }
            (Self::Duration, Value::String(text)) => {
                if let Some(duration) = parse_duration(text) {
                    *text = format_duration(duration);
                }
            }
            (Self::Time, Value::String(text)) => {
                if let Ok(time) = text.parse::<Timestamp>() {
                    *text = time.to_string();
                }
            }
            (_, value @ Value::Null) => *value = self.zero(),
            _ => {}
        }
    }

    /// Adds to a canonical v1beta1 value the zeros that Go writes: structs, and fields without `omitempty`.
    pub fn spell_out_v1beta1(self, value: &mut Value) {
        match (self.element(), value) {
            (Some(element), Value::Array(items)) => items.iter_mut().for_each(|item| element.spell_out_v1beta1(item)),
            (None, Value::Object(fields)) => self.for_each_field(ApiVersion::V1Beta1, &mut |field| {
                // Structs that came later are marked `omitzero`.
                let is_struct = matches!(field.shape, Self::Struct(_)) && field.since.is_none();
                if (is_struct || field.always) && !field.pointer.include(ApiVersion::V1Beta1) {
                    fields.entry(field.name).or_insert_with(|| field.shape.zero());
                }
                if let Some(child) = fields.get_mut(field.name) {
                    field.shape.spell_out_v1beta1(child);
                }
            }),
            _ => {}
        }
    }

    /// The durations that Go cannot read. A CRD knows them only as strings.
    pub fn bad_durations(self, value: &Value, version: ApiVersion) -> Vec<FieldPath> {
        let mut found = Vec::new();
        match (self, value) {
            (Self::Duration, Value::String(text)) if parse_duration(text).is_none() => found.push(FieldPath::root()),
            (Self::Struct(_), Value::Object(fields)) => {
                for (name, child) in fields {
                    let below = self.field(name, version).map(|field| field.shape.bad_durations(child, version));
                    found.extend(below.iter().flatten().map(|path| FieldPath::root().field(name).join(path)));
                }
            }
            (Self::List(element) | Self::Keyed(element, _), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    let below = element.bad_durations(item, version);
                    found.extend(below.iter().map(|path| FieldPath::root().index(index).join(path)));
                }
            }
            _ => {}
        }
        found
    }

    fn zero(self) -> Value {
        match self {
            Self::Text => "".into(),
            Self::Flag => false.into(),
            Self::Integer | Self::IntOrText => 0.into(),
            Self::Duration => ZERO_DURATION.into(),
            Self::Time | Self::Any => Value::Null,
            Self::Map(_) | Self::Struct(_) => Value::Object(Map::new()),
            Self::List(_) | Self::Keyed(..) => Value::Array(Vec::new()),
        }
    }

    pub fn is_zero(self, value: &Value) -> bool {
        match self {
            Self::Duration => value == ZERO_DURATION,
            Self::Time => value == ZERO_TIME,
            _ => *value == self.zero(),
        }
    }
}
