//! What passing through Go's float64 does to the numbers in a value.

use serde_json::{Number, Value};

/// Up to here a float holds every integer.
const EXACT_UP_TO: u64 = 1 << 53;

/// Defaulting decodes a value to floats and encodes it again: `1.0` becomes `1`, and large integers are rounded.
pub(super) fn reencode(value: &mut Value) {
    convert(value, &|number| {
        if number.as_i64().is_some_and(|whole| whole.unsigned_abs() <= EXACT_UP_TO) {
            return None;
        }
        let float = number.as_f64()?;
        // Go and Rust both print the fewest digits that identify the float, padded with zeros.
        float.to_string().parse::<i64>().map(Number::from).ok().or(Number::from_f64(float))
    });
}

pub(super) fn make_floats(value: &mut Value) {
    convert(value, &|number| Number::from_f64(number.as_f64()?));
}

fn convert(value: &mut Value, change: &impl Fn(&Number) -> Option<Number>) {
    match value {
        Value::Number(number) => {
            if let Some(changed) = change(number) {
                *number = changed;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| convert(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| convert(field, change)),
        _ => {}
    }
}
