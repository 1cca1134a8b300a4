//! Sprig's dicts. `set`, `unset` and the merges change their first argument, for everyone who holds it.

use std::collections::HashSet;
use std::rc::Rc;

use super::Parameter::{Any, Map, Text};
use super::{Call, Function, fixed, variadic};
use crate::template::Libraries;
use crate::template::error::{Fault, Outcome};
use crate::template::value::{Dict, Element, List, Order, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    variadic("dict", &[], Any, dict),
    fixed("get", &[Map, Text], |call| Ok(call.dict(0)?.get(call.text(1)?).unwrap_or_else(|| "".into()))),
    fixed("hasKey", &[Map, Text], |call| Ok(call.dict(0)?.get(call.text(1)?).is_some().into())),
    variadic("dig", &[Any, Any, Any], Any, dig),
    fixed("set", &[Map, Text, Any], set),
    fixed("unset", &[Map, Text], |call| {
        call.dict(0)?.remove(call.text(1)?);
        Ok(call.any(0).clone())
    }),
    variadic("pluck", &[Text], Map, pluck),
    variadic("pick", &[Map], Text, pick),
    variadic("omit", &[Map], Text, omit),
    variadic("keys", &[], Map, keys),
    fixed("values", &[Map], |call| {
        let values = call.dict(0)?.entries(call.budget)?.into_iter().map(|(_, value)| value);
        Ok(List::collect(Element::Any, values)?.with_order(Order::Random).into())
    }),
    variadic("merge mustMerge", &[Map], Map, |call| merge(call, Winner::Target)),
    variadic("mergeOverwrite mustMergeOverwrite", &[Map], Map, |call| merge(call, Winner::Source)),
];

fn dict(call: &Call) -> Outcome<Value> {
    let dict = Dict::empty();
    for pair in call.arguments.chunks(2) {
        dict.insert(call.plain(&pair[0])?.into(), pair.get(1).cloned().unwrap_or_else(|| "".into()));
    }
    Ok(dict.into())
}

fn dig(call: &Call) -> Outcome<Value> {
    let fallback = call.arguments.len() - 2;
    let keys = (0..fallback).map(|index| call.text(index)).collect::<Outcome<Vec<_>>>()?;
    let mut value = call.any(fallback + 1).clone();
    for key in keys {
        let found = match &value {
            Value::Dict(dict) if dict.element == Element::Any => dict.get(key),
            other => return Err(Fault::execution(format!("cannot look into a value of type {}", other.type_name()))),
        };
        let Some(found) = found else { return Ok(call.any(fallback).clone()) };
        value = found;
    }
    Ok(value)
}

fn set(call: &Call) -> Outcome<Value> {
    let dict = call.dict(0)?;
    if dict.is_nil {
        return Err(Fault::execution("the dict is missing"));
    }
    call.store(dict, call.text(1)?.into(), call.any(2).clone());
    Ok(call.any(0).clone())
}

fn pluck(call: &Call) -> Outcome<Value> {
    let mut found = Vec::new();
    for index in 1..call.arguments.len() {
        found.extend(call.dict(index)?.get(call.text(0)?));
    }
    Ok(List::new(Element::Any, found).into())
}

fn named_keys<'c>(call: &'c Call) -> Outcome<HashSet<&'c str>> {
    (1..call.arguments.len()).map(|index| call.text(index)).collect()
}

fn pick(call: &Call) -> Outcome<Value> {
    let dict = call.dict(0)?;
    let picked = named_keys(call)?.into_iter().filter_map(|key| Some((key.into(), dict.get(key)?)));
    Ok(Dict::new(Element::Any, picked.collect()).into())
}

fn omit(call: &Call) -> Outcome<Value> {
    let unwanted = named_keys(call)?;
    let kept = call.dict(0)?.entries(call.budget)?.into_iter().filter(|(key, _)| !unwanted.contains(&**key));
    Ok(Dict::new(Element::Any, kept.collect()).into())
}

fn keys(call: &Call) -> Outcome<Value> {
    let mut keys = Vec::new();
    let mut order = Order::Known;
    for index in 0..call.arguments.len() {
        let entries = call.dict(index)?.entries(call.budget)?;
        if entries.len() > 1 {
            order = Order::Random;
        }
        keys.extend(entries.into_iter().map(|(key, _)| Value::Text(key)));
    }
    Ok(List::new(Element::Text, keys).with_order(order).into())
}

/// Whose value stays when both dicts have a key. An empty value in the target always loses.
#[derive(Clone, Copy, PartialEq)]
enum Winner {
    Target,
    Source,
}

fn merge(call: &Call, winner: Winner) -> Outcome<Value> {
    let mut target = Rc::clone(call.dict(0)?);
    for index in 1..call.arguments.len() {
        let source = call.dict(index)?;
        if target.is_nil && !source.is_nil {
            target = Rc::new(Dict::empty());
        }
        merge_into(call, &target, source, winner, 0)?;
    }
    Ok(Value::Dict(target))
}

fn merge_into(call: &Call, target: &Rc<Dict>, source: &Dict, winner: Winner, depth: usize) -> Outcome<()> {
    if target.element != Element::Any || source.element != Element::Any {
        return Err(Fault::unpredictable("we cannot merge the result of `split` as Go does"));
    }
    for (key, incoming) in source.entries(call.budget)? {
        call.budget.visit(depth)?;
        let existing = target.get(&key).unwrap_or(Value::Nil);
        let replaces = match (&existing, &incoming) {
            (Value::Dict(inner), Value::Dict(inner_source)) if !inner.is_nil => {
                merge_into(call, inner, inner_source, winner, depth + 1)?;
                inner.len() == 0
            }
            (Value::Version(_), _) | (Value::Dict(_), Value::Version(_)) => {
                return Err(Fault::unpredictable("we cannot merge a version as Go does"));
            }
            // Sprig 3.2 never puts a dict in the place of a value.
            (_, Value::Dict(_)) if call.libraries() == Libraries::Sprig32 => !existing.is_true(),
            _ => winner == Winner::Source || (!existing.is_true() && !incoming.is_nil()),
        };
        if replaces {
            call.store(target, key, incoming);
        }
    }
    Ok(())
}
