//! Equality, order and concatenation, with Kubernetes' meaning for sets and keyed lists.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::cost::Meter;
use super::value::{Fault, Identity, Key, List, Map, NO_OVERLOAD, Outcome, Val, WITHHELD};
use crate::withheld::same;

/// The left operand's list type decides whether order matters.
pub(super) fn equal(left: &Val, right: &Val, meter: &Meter) -> Outcome<bool> {
    meter.inspect(left)?;
    Ok(match (left, right) {
        (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => true,
        (Val::List(left), Val::List(right)) => equal_lists(left, right, meter)?,
        (Val::Map(left), Val::Map(right)) => equal_maps(left, right, meter)?,
        (Val::Optional(Some(left)), Val::Optional(Some(right))) => equal(left, right, meter)?,
        (Val::Type(left), Val::Type(right)) => left == right,
        (Val::Url(left), Val::Url(right)) => left == right,
        (Val::Quantity(left), Val::Quantity(right)) => left.equals(right)?,
        (Val::Semver(left), Val::Semver(right)) => left.cmp_precedence(right).is_eq(),
        (Val::Format(left), Val::Format(right)) => left.name == right.name,
        (Val::Ip(left), Val::Ip(right)) => left == right,
        (Val::Cidr(left), Val::Cidr(right)) => left == right,
        (Val::Untyped(left), Val::Untyped(right)) => meter.equal_json(left, right)?,
        (Val::Withheld(token), Val::String(text)) | (Val::String(text), Val::Withheld(token)) => same(token, text),
        // Two tokens of one secret differ when their salts do.
        (Val::Withheld(left), Val::Withheld(right)) if left == right => true,
        (Val::Withheld(_), _) | (_, Val::Withheld(_)) => return Err(WITHHELD),
        _ => order(left, right) == Ok(Ordering::Equal),
    })
}

pub(super) fn contains(items: &[Val], wanted: &Val, meter: &Meter) -> Outcome<bool> {
    Ok(position(items.iter(), wanted, meter)?.is_some())
}

pub(super) fn position<'a>(
    items: impl Iterator<Item = &'a Val>,
    wanted: &Val,
    meter: &Meter,
) -> Outcome<Option<usize>> {
    for (index, item) in items.enumerate() {
        if equal(item, wanted, meter)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

pub(super) fn order(left: &Val, right: &Val) -> Outcome<Ordering> {
    let doubles = |left: f64, right: f64| left.partial_cmp(&right).ok_or(Fault::error("NaN has no order"));
    match (left, right) {
        (Val::String(left), Val::String(right)) => Ok(left.cmp(right)),
        (Val::Bytes(left), Val::Bytes(right)) => Ok(left.cmp(right)),
        (Val::Bool(left), Val::Bool(right)) => Ok(left.cmp(right)),
        (Val::Duration(left), Val::Duration(right)) => Ok(left.cmp(right)),
        (Val::Timestamp(left), Val::Timestamp(right)) => Ok(left.unix_nanos().cmp(&right.unix_nanos())),
        (Val::Int(_) | Val::Uint(_), Val::Int(_) | Val::Uint(_)) => Ok(left.whole_number().cmp(&right.whole_number())),
        _ => doubles(as_double(left)?, as_double(right)?),
    }
}

pub(super) fn as_double(number: &Val) -> Outcome<f64> {
    match *number {
        Val::Int(number) => Ok(number as f64),
        Val::Uint(number) => Ok(number as f64),
        Val::Double(number) => Ok(number),
        _ => Err(NO_OVERLOAD),
    }
}

/// On a set or keyed list, an item of `right` takes the place of the same item in `left`.
pub(super) fn concatenate(left: &List, right: &List, meter: &Meter) -> Outcome {
    meter.allocate_items(left.items.len() + right.items.len())?;
    let mut items = left.items.clone();
    if let Identity::Position = left.identity {
        items.extend_from_slice(&right.items);
        return Ok(Val::list(items));
    }
    let mut positions = index(left, meter)?;
    for item in &right.items {
        let identity = identify(item, &left.identity, meter)?;
        if let Some(&position) = positions.get(&identity) {
            items[position] = item.clone();
            continue;
        }
        if let Identity::Value = left.identity {
            positions.insert(identity, items.len());
        }
        items.push(item.clone());
    }
    Ok(Val::input_list(items, left.identity.clone()))
}

fn equal_lists(left: &List, right: &List, meter: &Meter) -> Outcome<bool> {
    if left.items.len() != right.items.len() {
        return Ok(false);
    }
    let positions = index(left, meter)?;
    for (position, item) in right.items.iter().enumerate() {
        let counterpart = match &left.identity {
            Identity::Position => Some(position),
            identity => positions.get(&identify(item, identity, meter)?).copied(),
        };
        match counterpart {
            Some(position) if equal(&left.items[position], item, meter)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn equal_maps(left: &Map, right: &Map, meter: &Meter) -> Outcome<bool> {
    if left.len() != right.len() {
        return Ok(false);
    }
    for (key, value) in &left.entries {
        let absent = left.undeclared.as_ref().map(|_| &Val::Null);
        let same_key = right.entries.get(key);
        match same_key.or_else(|| right.find(&key.value())).or(absent) {
            Some(other) if equal(value, other, meter)? => {}
            _ => return Ok(false),
        }
    }
    // The API server compares an undeclared field only when both sides have it.
    for (name, value) in left.undeclared.iter().flatten() {
        meter.work(1)?;
        if let Some(other) = right.undeclared.as_ref().and_then(|fields| fields.get(name))
            && !meter.equal_json(value, other)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

type ItemKey = Vec<Option<Key>>;

fn index(list: &List, meter: &Meter) -> Outcome<BTreeMap<ItemKey, usize>> {
    if let Identity::Position = list.identity {
        return Ok(BTreeMap::new());
    }
    let keyed = list.items.iter().enumerate();
    keyed.map(|(position, item)| Ok((identify(item, &list.identity, meter)?, position))).collect()
}

fn identify(item: &Val, identity: &Identity, meter: &Meter) -> Outcome<ItemKey> {
    meter.allocate_items(1)?;
    match (identity, item) {
        (Identity::Fields(names), Val::Map(object)) => {
            Ok(names.iter().map(|name| object.entries.get(name)?.key().ok()).collect())
        }
        _ => Ok(vec![Some(item.key()?)]),
    }
}
