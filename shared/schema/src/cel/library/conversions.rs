//! `int(x)`, `string(x)` and the other functions that are named after a type.

use capi_check_go::parse_duration;

use super::{A, Args, Function, Overload, Role, Since, Time, function};
use crate::cel::compare::as_double;
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint};
use crate::cel::value::{Fault, NO_OVERLOAD, OVERFLOW, Outcome, Val};

const NOT_A_NUMBER: Fault = Fault::error("a string is not a number of the wanted type");
pub(super) const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub(super) fn declare() -> Vec<Overload> {
    let table: [(&str, Type, &[Type], Function); 8] = [
        ("bool", Bool, &[Bool, String], to_bool),
        ("bytes", Bytes, &[Bytes, String], to_bytes),
        ("double", Double, &[Double, Int, String, Uint], to_double),
        ("duration", Duration, &[Duration, String], to_duration),
        ("int", Int, &[Int, Double, Duration, String, Timestamp, Uint], to_int),
        ("string", String, &[String, Bool, Bytes, Double, Duration, Int, Timestamp, Uint], to_string),
        ("timestamp", Timestamp, &[Timestamp, Int, String], to_timestamp),
        ("uint", Uint, &[Uint, Double, Int, String], to_uint),
    ];
    let mut all = vec![
        function("dyn", &[A], Type::Dyn, |args| Ok(args.values[0].clone())).priced(Price::Identity),
        function("type", &[A], Type::type_of(A), |args| Ok(Val::Type(args.values[0].type_name()))),
        // Declared, though it fails on every number.
        function("duration", &[Int], Duration, to_duration).until(Since::CelGo29),
    ];
    for (name, result, sources, code) in table {
        all.extend(sources.iter().map(|source| {
            let price = match (source, &result) {
                (String, Bytes) => Price::ToBytes,
                (Bytes, String) => Price::Rewrite,
                _ => Price::Unit,
            };
            function(name, std::slice::from_ref(source), result.clone(), code).priced(price)
        }));
    }
    all.into_iter().map(|overload| overload.in_role(Role::Conversion)).collect()
}

fn to_bool(args: &Args) -> Outcome {
    match args.text(0) {
        Ok("1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(Val::Bool(true)),
        Ok("0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(Val::Bool(false)),
        Ok(_) => Err(Fault::error("a string is not a boolean")),
        Err(_) => Ok(args.values[0].clone()),
    }
}

fn to_bytes(args: &Args) -> Outcome {
    Ok(args.text(0).map_or_else(|_| args.values[0].clone(), |text| Val::Bytes(text.as_bytes().into())))
}

fn to_double(args: &Args) -> Outcome {
    let Ok(text) = args.text(0) else { return as_double(&args.values[0]).map(Val::Double) };
    if text.contains(['x', 'X']) && text.contains(['p', 'P']) {
        return Err(Fault::Unsupported("it reads a hexadecimal floating-point number"));
    }
    let is_too_large = |number: &f64| number.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
    text.parse().ok().filter(|number| !is_too_large(number)).map(Val::Double).ok_or(NOT_A_NUMBER)
}

fn to_int(args: &Args) -> Outcome {
    let number = match &args.values[0] {
        Val::Int(number) | Val::Duration(number) => Some(*number),
        Val::Uint(number) => i64::try_from(*number).ok(),
        Val::Double(number) => (number.abs() < i64::MAX as f64).then_some(*number as i64),
        Val::Timestamp(time) => time.unix_nanos().div_euclid(NANOS_PER_SECOND.into()).try_into().ok(),
        _ => Some(args.text(0)?.parse().or(Err(NOT_A_NUMBER))?),
    };
    number.map(Val::Int).ok_or(OVERFLOW)
}

fn to_uint(args: &Args) -> Outcome {
    let number = match &args.values[0] {
        Val::Uint(number) => Some(*number),
        Val::Int(number) => u64::try_from(*number).ok(),
        Val::Double(number) => (0.0..u64::MAX as f64).contains(number).then_some(*number as u64),
        Val::String(text) if !text.starts_with('+') => Some(text.parse().or(Err(NOT_A_NUMBER))?),
        _ => return Err(NOT_A_NUMBER),
    };
    number.map(Val::Uint).ok_or(OVERFLOW)
}

/// `duration(int)` passes the type check and always fails.
fn to_duration(args: &Args) -> Outcome {
    match &args.values[0] {
        Val::Duration(nanos) => Ok(Val::Duration(*nanos)),
        _ => parse_duration(args.text(0)?).map(Val::Duration).ok_or(Fault::error("a string is not a duration")),
    }
}

fn to_timestamp(args: &Args) -> Outcome {
    let time = match &args.values[0] {
        Val::Timestamp(time) => *time,
        Val::Int(seconds) => Time::EPOCH.shifted(i128::from(*seconds) * i128::from(NANOS_PER_SECOND))?,
        _ => Time::parse(args.text(0)?).ok_or(Fault::error("a string is not an RFC 3339 time"))?.shifted(0)?,
    };
    Ok(Val::Timestamp(time))
}

fn to_string(args: &Args) -> Outcome {
    match &args.values[0] {
        text @ Val::String(_) => Ok(text.clone()),
        value => args.new_text(&scalar_text(value)?),
    }
}

pub(super) fn scalar_text(value: &Val) -> Outcome<std::string::String> {
    Ok(match value {
        Val::String(text) => text.to_string(),
        Val::Bool(truth) => truth.to_string(),
        Val::Int(number) => number.to_string(),
        Val::Uint(number) => number.to_string(),
        Val::Double(number) => double_text(*number),
        Val::Bytes(bytes) => str::from_utf8(bytes).or(Err(Fault::error("bytes are not UTF-8")))?.to_owned(),
        Val::Duration(nanos) => {
            let fraction = (nanos % NANOS_PER_SECOND) as f64 / NANOS_PER_SECOND as f64;
            format!("{}s", (nanos / NANOS_PER_SECOND) as f64 + fraction)
        }
        Val::Timestamp(time) => time.text()?,
        Val::Type(name) => (*name).to_owned(),
        Val::Null => "null".to_owned(),
        _ => return Err(NO_OVERLOAD),
    })
}

/// Go's `%g`: the shortest digits, with an exponent of at least two digits outside 0.0001 to 999999.
fn double_text(number: f64) -> std::string::String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ if number.is_infinite() => if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
        _ => number.to_string(),
    }
}
