//! Sprig's lists.

use std::collections::HashSet;

use super::Parameter::{Any, Int, Text};
use super::math::to_integer;
use super::{Call, Function, fixed, variadic};
use crate::template::error::{Fault, Outcome};
use crate::template::limits::check_text;
use crate::template::value::{Element, List, Order, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    variadic("list tuple", &[], Any, |call| Ok(List::new(Element::Any, call.arguments.to_vec()).into())),
    fixed("append push mustAppend mustPush", &[Any, Any], |call| {
        rebuild(call, |items| Ok([items, vec![call.any(1).clone()]].concat()))
    }),
    fixed("prepend mustPrepend", &[Any, Any], |call| {
        rebuild(call, |items| Ok([vec![call.any(1).clone()], items].concat()))
    }),
    fixed("reverse mustReverse", &[Any], |call| rebuild(call, |items| Ok(items.into_iter().rev().collect()))),
    fixed("compact mustCompact", &[Any], |call| {
        rebuild(call, |items| Ok(items.into_iter().filter(Value::is_true).collect()))
    }),
    fixed("uniq mustUniq", &[Any], |call| rebuild(call, |items| distinct(call, items))),
    variadic("without mustWithout", &[Any], Any, |call| rebuild(call, |items| without(call, items))),
    fixed("first mustFirst", &[Any], |call| item(call, |_| 0)),
    fixed("last mustLast", &[Any], |call| item(call, |length| length - 1)),
    fixed("rest mustRest", &[Any], |call| part(call, <[Value]>::split_first)),
    fixed("initial mustInitial", &[Any], |call| part(call, <[Value]>::split_last)),
    fixed("has mustHas", &[Any, Any], has),
    variadic("slice mustSlice", &[Any], Any, slice),
    variadic("concat", &[], Any, concat),
    fixed("chunk mustChunk", &[Int, Any], chunk),
    fixed("toStrings", &[Any], |call| Ok(strings(call, call.any(0))?.into())),
    fixed("sortAlpha", &[Any], sort),
    fixed("join", &[Text, Any], join),
];

/// A new list from the first argument, by a change that suits items in any order.
fn rebuild(call: &Call, change: impl FnOnce(Vec<Value>) -> Outcome<Vec<Value>>) -> Outcome<Value> {
    let list = call.list(0)?;
    Ok(List::new(Element::Any, change(list.items_in_any_order(call.budget)?)?).with_order(list.order()).into())
}

fn contains(call: &Call, items: &[Value], wanted: &Value) -> Outcome<bool> {
    for item in items {
        if wanted.deep_equal(item, call.budget, 0)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn distinct(call: &Call, items: Vec<Value>) -> Outcome<Vec<Value>> {
    let mut kept = Vec::new();
    let mut seen = HashSet::new();
    for item in items {
        let is_new = match &item {
            Value::Text(text) => call.budget.bytes(text.len()).map(|()| seen.insert(text.clone()))?,
            other => !contains(call, &kept, other)?,
        };
        if is_new {
            kept.push(item);
        }
    }
    Ok(kept)
}

fn without(call: &Call, items: Vec<Value>) -> Outcome<Vec<Value>> {
    let mut kept = Vec::new();
    for item in items {
        if !contains(call, &call.arguments[1..], &item)? {
            kept.push(item);
        }
    }
    Ok(kept)
}

fn item(call: &Call, position: fn(usize) -> usize) -> Outcome<Value> {
    let list = call.list(0)?;
    if list.len() == 0 { Ok(Value::Nil) } else { list.get(position(list.len())) }
}

fn part(call: &Call, split: impl Fn(&[Value]) -> Option<(&Value, &[Value])>) -> Outcome<Value> {
    let items = call.list(0)?.items(call.budget)?;
    Ok(split(&items).map_or_else(|| List::nil(Element::Any), |(_, kept)| List::new(Element::Any, kept.to_vec())).into())
}

fn has(call: &Call) -> Outcome<Value> {
    if call.any(1).is_nil() {
        return Ok(false.into());
    }
    Ok(contains(call, &call.list(1)?.items_in_any_order(call.budget)?, call.any(0))?.into())
}

fn slice(call: &Call) -> Outcome<Value> {
    let list = call.list(0)?;
    if list.len() == 0 {
        return Ok(Value::Nil);
    }
    let end = call.arguments.get(2).map_or(Ok(list.len() as i64), |end| to_integer(call, end))?;
    Ok(list.slice(to_integer(call, call.any(1))?, end)?.into())
}

fn concat(call: &Call) -> Outcome<Value> {
    let mut items = Vec::new();
    let mut order = Order::Known;
    for index in 0..call.arguments.len() {
        let list = call.list(index)?;
        items.append(&mut list.items_in_any_order(call.budget)?);
        order = order.max(list.order());
    }
    Ok(if items.is_empty() { List::nil(Element::Any) } else { List::new(Element::Any, items).with_order(order) }.into())
}

fn chunk(call: &Call) -> Outcome<Value> {
    let items = call.list(1)?.items(call.budget)?;
    let size = usize::try_from(call.int(0)?).ok().filter(|&size| size > 0);
    let size = size.ok_or_else(|| Fault::unpredictable("the size is not positive"))?;
    call.budget.steps(items.len() / size)?;
    Ok(List::collect(Element::List, items.chunks(size).map(|chunk| List::new(Element::Any, chunk.to_vec())))?.into())
}

/// `value` as a `[]string` without its nils. A `[]string` is not copied, and anything but a list becomes one item.
fn strings(call: &Call, value: &Value) -> Outcome<List> {
    let (items, order) = match value {
        Value::List(list) if list.element() == Element::Text => return Ok(list.clone()),
        Value::List(list) => (list.items_in_any_order(call.budget)?, list.order()),
        other => (vec![other.clone()], Order::Known),
    };
    let texts = items.iter().filter(|item| !item.is_nil()).map(|item| Ok(call.plain(item)?.into()));
    Ok(List::new(Element::Text, texts.collect::<Outcome<_>>()?).with_order(order))
}

fn texts(call: &Call, items: &[Value]) -> Outcome<Vec<String>> {
    items.iter().map(|item| call.plain(item)).collect()
}

/// Sorts a `[]string` in place, so other holders of the list see the new order.
fn sort(call: &Call) -> Outcome<Value> {
    let list = match call.any(0) {
        Value::Nil => strings(call, &"<nil>".into())?,
        other => strings(call, other)?,
    };
    let mut sorted = texts(call, &list.items_in_any_order(call.budget)?)?;
    sorted.sort_unstable();
    list.rearrange(&sorted.into_iter().map(Value::from).collect::<Vec<_>>());
    Ok(list.into())
}

fn join(call: &Call) -> Outcome<Value> {
    let separator = call.text(0)?;
    let parts = texts(call, &strings(call, call.any(1))?.items(call.budget)?)?;
    check_text(separator.len().saturating_mul(parts.len().saturating_sub(1)))?;
    Ok(parts.join(separator).into())
}
