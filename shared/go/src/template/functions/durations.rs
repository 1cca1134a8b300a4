//! Sprig's durations. Both take only a string or an `int64`, and treat anything else as zero.

use super::Parameter::Any;
use super::math::decimal_or_zero;
use super::{Call, Function, fixed};
use crate::template::error::Outcome;
use crate::template::value::{IntegerType, Value};
use crate::{format_duration, parse_duration};

pub(super) const FUNCTIONS: &[Function] = &[fixed("duration", &[Any], duration), fixed("durationRound", &[Any], round)];

const SECOND: u64 = 1_000_000_000;
const HOUR: u64 = 3600 * SECOND;
const DAY: u64 = 24 * HOUR;
const UNITS: [(u64, &str); 6] =
    [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (60 * SECOND, "m"), (SECOND, "s")];

fn amount(value: &Value, parse: fn(&str) -> i64) -> i64 {
    match value {
        Value::Text(text) => parse(text),
        Value::Integer(number, IntegerType::Int64) => *number,
        _ => 0,
    }
}

fn duration(call: &Call) -> Outcome<Value> {
    let seconds = amount(call.any(0), decimal_or_zero);
    Ok(format_duration(seconds.wrapping_mul(SECOND as i64)).into())
}

fn round(call: &Call) -> Outcome<Value> {
    let nanoseconds = amount(call.any(0), |text| parse_duration(text).unwrap_or(0)).unsigned_abs();
    let largest = UNITS.iter().find(|(size, _)| nanoseconds > *size);
    Ok(largest.map_or("0s".into(), |(size, unit)| format!("{}{unit}", nanoseconds / size).into()))
}
