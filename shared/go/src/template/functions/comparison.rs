//! Go's comparisons. Integers of any type compare with each other, but never with floats.

use std::rc::Rc;

use super::Parameter::Any;
use super::{Call, Function, fixed, variadic};
use crate::template::error::{Fault, Outcome};
use crate::template::value::Value;

// `gt` and `ge` are negations, which shows with NaN.
pub(super) const FUNCTIONS: &[Function] = &[
    variadic("eq", &[Any, Any], Any, |call| Ok(equals_any(call)?.into())),
    fixed("ne", &[Any, Any], |call| Ok((!equals_any(call)?).into())),
    fixed("lt", &[Any, Any], |call| Ok(is_less(call)?.into())),
    fixed("le", &[Any, Any], |call| Ok((is_less(call)? || equals_any(call)?).into())),
    fixed("gt", &[Any, Any], |call| Ok((!(is_less(call)? || equals_any(call)?)).into())),
    fixed("ge", &[Any, Any], |call| Ok((!is_less(call)?).into())),
];

fn equals_any(call: &Call) -> Outcome<bool> {
    for other in &call.arguments[1..] {
        if equal(call.any(0), other)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal(left: &Value, right: &Value) -> Outcome<bool> {
    let has_nil = is_go_nil(left) || is_go_nil(right);
    let both_nil = is_go_nil(left) && is_go_nil(right);
    match (left, right) {
        (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
        (Value::Integer(a, _), Value::Integer(b, _)) => Ok(a == b),
        (Value::Float(a), Value::Float(b)) => Ok(a == b),
        (Value::Text(a), Value::Text(b)) => Ok(a == b),
        (Value::Nil, _) | (_, Value::Nil) => Ok(both_nil),
        (Value::List(_), Value::List(_)) | (Value::Dict(_), Value::Dict(_)) if has_nil => Ok(both_nil),
        (Value::Version(a), Value::Version(b)) if a.is_pointer && b.is_pointer => Ok(Rc::ptr_eq(a, b)),
        (Value::Version(a), Value::Version(b)) if !a.is_pointer && !b.is_pointer => Ok(a.original == b.original),
        _ => Err(incomparable(left, right)),
    }
}

fn is_go_nil(value: &Value) -> bool {
    match value {
        Value::List(list) => list.is_nil(),
        Value::Dict(dict) => dict.is_nil,
        other => other.is_nil(),
    }
}

fn is_less(call: &Call) -> Outcome<bool> {
    match (call.any(0), call.any(1)) {
        (Value::Integer(a, _), Value::Integer(b, _)) => Ok(a < b),
        (Value::Float(a), Value::Float(b)) => Ok(a < b),
        (Value::Text(a), Value::Text(b)) => Ok(a < b),
        (left, right) => Err(incomparable(left, right)),
    }
}

fn incomparable(left: &Value, right: &Value) -> Fault {
    let advice = match (left, right) {
        (Value::Float(_), Value::Integer(..)) | (Value::Integer(..), Value::Float(_)) => {
            ": a variable's number is always a float64, so write 3.0 for 3, or convert it with `int`"
        }
        _ => "",
    };
    Fault::execution(format!("cannot compare {} with {}{advice}", left.type_name(), right.type_name()))
}
