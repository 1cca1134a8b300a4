//! Sprig's defaults, type tests and copies.

use super::Parameter::{Any, Bool, Text};
use super::{Call, Function, fixed, variadic};
use crate::template::error::{Fault, Outcome};
use crate::template::value::{Dict, List, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("hello", &[], |_| Ok("Hello!".into())),
    fixed("fail", &[Text], |call| Err(Fault::raised(call.text(0)?))),
    variadic("default", &[Any], Any, |call| Ok(call.any(usize::from(call.any(1).is_true())).clone())),
    fixed("empty", &[Any], |call| Ok((!call.any(0).is_true()).into())),
    variadic("coalesce", &[], Any, |call| {
        Ok(call.arguments.iter().find(|value| value.is_true()).cloned().unwrap_or(Value::Nil))
    }),
    variadic("all", &[], Any, |call| Ok(call.arguments.iter().all(Value::is_true).into())),
    variadic("any", &[], Any, |call| Ok(call.arguments.iter().any(Value::is_true).into())),
    fixed("ternary", &[Any, Any, Bool], |call| Ok(call.any(usize::from(!call.any(2).is_true())).clone())),
    fixed("typeOf", &[Any], |call| Ok(call.any(0).type_name().into())),
    fixed("typeIs", &[Text, Any], |call| Ok((call.text(0)? == call.any(1).type_name()).into())),
    fixed("typeIsLike", &[Text, Any], |call| {
        let actual = call.any(1).type_name();
        Ok([actual, actual.trim_start_matches('*')].contains(&call.text(0)?).into())
    }),
    fixed("kindOf", &[Any], |call| Ok(kind(call.any(0)).into())),
    fixed("kindIs", &[Text, Any], |call| Ok((call.text(0)? == kind(call.any(1))).into())),
    fixed("deepEqual", &[Any, Any], |call| Ok(call.any(0).deep_equal(call.any(1), call.budget, 0)?.into())),
    fixed("deepCopy mustDeepCopy", &[Any], |call| match call.any(0) {
        Value::Nil => Err(Fault::execution("the argument is missing or null")),
        value => copy(call, value, 0),
    }),
];

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Missing | Value::Nil => "invalid",
        Value::List(_) => "slice",
        Value::Dict(_) => "map",
        Value::Version(version) if version.is_pointer => "ptr",
        Value::Version(_) => "struct",
        scalar => scalar.type_name(),
    }
}

fn copy(call: &Call, value: &Value, depth: usize) -> Outcome<Value> {
    call.budget.visit(depth)?;
    match value {
        Value::List(list) if !list.is_nil() => {
            let items = list.items_in_any_order(call.budget)?;
            let copies = items.iter().map(|item| copy(call, item, depth + 1)).collect::<Outcome<_>>()?;
            Ok(List::new(list.element(), copies).with_order(list.order()).into())
        }
        Value::Dict(dict) if !dict.is_nil => {
            let entries = dict.entries(call.budget)?.into_iter();
            let copies = entries.map(|(key, item)| Ok((key, copy(call, &item, depth + 1)?)));
            Ok(Dict::new(dict.element, copies.collect::<Outcome<_>>()?).into())
        }
        Value::Version(_) => Err(Fault::unpredictable("we cannot copy a version as Go does")),
        other => Ok(other.clone()),
    }
}
