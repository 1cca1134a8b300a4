//! Sprig's conversions, integer arithmetic and sequences. What is not a number counts as zero.

use std::num::{IntErrorKind, ParseIntError};

use super::Parameter::{Any, Float, Int, Text};
use super::{Call, Function, fixed, variadic};
use crate::template::Libraries;
use crate::template::error::{Fault, Outcome};
use crate::template::limits::check_list;
use crate::template::number::{parse_float, parse_integer, split_sign, truncate};
use crate::template::value::{Element, List, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("atoi", &[Text], |call| Ok(Value::int(decimal_or_zero(call.text(0)?)))),
    fixed("int", &[Any], |call| to_integer(call, call.any(0)).map(Value::int)),
    fixed("int64", &[Any], |call| to_integer(call, call.any(0)).map(Value::int64)),
    fixed("float64", &[Any], |call| Ok(to_float(call.any(0)).into())),
    fixed("toDecimal", &[Any], |call| Ok(Value::int64(i64::from_str_radix(&call.plain(call.any(0))?, 8).unwrap_or(0)))),
    fixed("add1", &[Any], |call| Ok(Value::int64(to_integer(call, call.any(0))?.wrapping_add(1)))),
    variadic("add", &[], Any, |call| fold(call, i64::wrapping_add)),
    fixed("sub", &[Any, Any], |call| fold(call, i64::wrapping_sub)),
    variadic("mul", &[Any], Any, |call| fold(call, i64::wrapping_mul)),
    fixed("div", &[Any, Any], |call| divide(call, i64::wrapping_div)),
    fixed("mod", &[Any, Any], |call| divide(call, i64::wrapping_rem)),
    variadic("max biggest", &[Any], Any, |call| fold(call, i64::max)),
    variadic("min", &[Any], Any, |call| fold(call, i64::min)),
    variadic("maxf", &[Any], Any, |call| Ok(extreme(call, 1.0).into())),
    variadic("minf", &[Any], Any, |call| Ok(extreme(call, -1.0).into())),
    fixed("ceil", &[Any], |call| Ok(to_float(call.any(0)).ceil().into())),
    fixed("floor", &[Any], |call| Ok(to_float(call.any(0)).floor().into())),
    variadic("round", &[Any, Int], Float, round),
    fixed("until", &[Int], |call| integer_list(0, call.int(0)?, call.int(0)?.signum())),
    fixed("untilStep", &[Int, Int, Int], |call| integer_list(call.int(0)?, call.int(1)?, call.int(2)?)),
    variadic("seq", &[], Int, sequence),
];

/// Go's `Atoi` with its error ignored, which saturates.
pub(super) fn decimal_or_zero(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => i64::MAX,
        IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

pub(super) fn to_integer(call: &Call, value: &Value) -> Outcome<i64> {
    match value {
        Value::Integer(number, _) => Ok(*number),
        Value::Bool(flag) => Ok((*flag).into()),
        Value::Float(number) => truncate(*number)
            .ok_or_else(|| Fault::unpredictable("the number does not fit an integer, so the processor decides")),
        Value::Text(text) => {
            let whole = parse_integer(without_fraction(text, call.libraries()));
            Ok(whole.and_then(|whole| whole.try_into().ok()).unwrap_or(0))
        }
        _ => Ok(0),
    }
}

/// Older libraries drop only a fraction of zeros, so that `"1.5"` is no integer at all.
fn without_fraction(text: &str, libraries: Libraries) -> &str {
    let Some((whole, fraction)) = text.split_once('.') else { return text };
    let is_dropped = if libraries >= Libraries::Sprig33Semver34 {
        split_sign(whole).1.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
    } else {
        !fraction.is_empty() && fraction.bytes().all(|byte| byte == b'0')
    };
    if is_dropped { whole } else { text }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Integer(number, _) => *number as f64,
        Value::Bool(flag) => u8::from(*flag).into(),
        Value::Text(text) => parse_float(text).unwrap_or(0.0),
        _ => 0.0,
    }
}

fn fold(call: &Call, combine: fn(i64, i64) -> i64) -> Outcome<Value> {
    let mut total = to_integer(call, call.any(0))?;
    for operand in call.arguments.iter().skip(1) {
        total = combine(total, to_integer(call, operand)?);
    }
    Ok(Value::int64(total))
}

fn divide(call: &Call, combine: fn(i64, i64) -> i64) -> Outcome<Value> {
    if to_integer(call, call.any(1))? == 0 { Err(Fault::execution("division by zero")) } else { fold(call, combine) }
}

/// The argument furthest in `direction`. In Go that infinity beats NaN, and NaN beats the rest.
fn extreme(call: &Call, direction: f64) -> f64 {
    let rank = |number: f64| (number * direction == f64::INFINITY, number.is_nan());
    let numbers = call.arguments.iter().map(to_float);
    numbers.max_by(|&a, &b| rank(a).cmp(&rank(b)).then((a * direction).total_cmp(&(b * direction)))).unwrap_or(0.0)
}

fn round(call: &Call) -> Outcome<Value> {
    let places = call.int(1)?;
    if places.unsigned_abs() > 22 {
        return Err(Fault::unpredictable("we cannot round to more than 22 places as Go does"));
    }
    let power = 10u128.pow(places.unsigned_abs() as u32) as f64;
    let scale = if places < 0 { power.recip() } else { power };
    let scaled = to_float(call.any(0)) * scale;
    let threshold = call.arguments.get(2).map_or(0.5, to_float);
    Ok((if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() } / scale).into())
}

/// From `start` up to but without `stop`. A step that leads elsewhere gives nothing.
fn integers(start: i64, stop: i64, step: i64) -> Outcome<impl Iterator<Item = i64>> {
    let approaches = step != 0 && (stop > start) == (step > 0);
    let count = if approaches { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    check_list(count.try_into().unwrap_or(usize::MAX))?;
    if i64::try_from(i128::from(start) + i128::from(step) * i128::from(count)).is_err() {
        return Err(Fault::unpredictable("the sequence overflows"));
    }
    Ok((0..count as i64).map(move |index| start.wrapping_add(index.wrapping_mul(step))))
}

fn integer_list(start: i64, stop: i64, step: i64) -> Outcome<Value> {
    Ok(List::collect(Element::Int, integers(start, stop, step)?.map(Value::int))?.into())
}

fn sequence(call: &Call) -> Outcome<Value> {
    let (first, step, last) = match call.arguments.len() {
        1 => (1, None, call.int(0)?),
        2 => (call.int(0)?, None, call.int(1)?),
        3 => (call.int(0)?, Some(call.int(1)?), call.int(2)?),
        _ => return Ok("".into()),
    };
    let direction = if last < first { -1 } else { 1 };
    let numbers = integers(first, last.wrapping_add(direction), step.unwrap_or(direction))?;
    Ok(numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" ").into())
}
