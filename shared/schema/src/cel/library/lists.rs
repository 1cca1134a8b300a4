//! Functions on lists: Kubernetes' own, `sets.*`, and CEL's extended ones.

use std::cmp::Ordering;

use super::operators::add;
use super::{A, Args, Function, ORDERED, Overload, Since, function, introduced, method};
use crate::cel::compare::{contains, order, position};
use crate::cel::cost::{Meter, Price};
use crate::cel::types::Type::{self, Bool, Int};
use crate::cel::value::{Fault, NO_OVERLOAD, Outcome, Val};

pub(super) fn declare() -> Vec<Overload> {
    let pair = &[Type::list(A), Type::list(A)];
    let sets = [
        function("sets.contains", pair, Bool, |args| includes(args, 0, 1).map(Val::Bool)).priced(Price::Cross(1)),
        function("sets.intersects", pair, Bool, intersect).priced(Price::Cross(1)),
        function("sets.equivalent", pair, Bool, |args| Ok(Val::Bool(includes(args, 0, 1)? && includes(args, 1, 0)?)))
            .priced(Price::Cross(2)),
    ];
    let traversals = traversals().into_iter().map(|overload| overload.priced(Price::Traverse));
    traversals.chain(sets).chain(introduced(Since::EXTENDED_LISTS, extended())).collect()
}

fn traversals() -> Vec<Overload> {
    let sums: [(Type, Function); 4] = [
        (Int, |args| sum(args, Val::Int(0))),
        (Type::Uint, |args| sum(args, Val::Uint(0))),
        (Type::Double, |args| sum(args, Val::Double(0.0))),
        (Type::Duration, |args| sum(args, Val::Duration(0))),
    ];
    let mut all = vec![
        method("indexOf", &[Type::list(A), A], Int, index_of),
        method("lastIndexOf", &[Type::list(A), A], Int, last_index_of),
    ];
    all.extend(sums.map(|(item, code)| method("sum", &[Type::list(item.clone())], item, code)));
    for item in ORDERED {
        let list = &[Type::list(item.clone())];
        all.extend([
            method("isSorted", list, Bool, is_sorted),
            method("min", list, item.clone(), |args| extreme(args, Ordering::Less)),
            method("max", list, item, |args| extreme(args, Ordering::Greater)),
        ]);
    }
    all
}

fn extended() -> Vec<Overload> {
    let list = || Type::list(A);
    let mut all = vec![
        method("slice", &[list(), Int, Int], list(), slice).priced(Price::Slice),
        method("flatten", &[Type::list(list())], list(), flatten).priced(Price::Flatten),
        method("flatten", &[Type::list(Type::Dyn), Int], Type::list(Type::Dyn), flatten).priced(Price::Flatten),
        method("distinct", &[list()], list(), distinct).priced(Price::Distinct),
        method("reverse", &[list()], list(), |args| args.new_list(args.items(0)?.iter().rev().map(Val::read)))
            .priced(Price::Reverse),
        function("lists.range", &[Int], Type::list(Int), |args| args.new_list((0..args.int(0)?).map(Val::Int).map(Ok)))
            .priced(Price::Range),
    ];
    all.extend(ORDERED.map(|item| {
        let sort: Function = |args| sort_by_keys(args.items(0)?, args.items(0)?);
        method("sort", &[Type::list(item.clone())], Type::list(item), sort).priced(Price::Sort)
    }));
    all
}

fn includes(args: &Args, whole: usize, part: usize) -> Outcome<bool> {
    Ok(count_shared(args, whole, part)? == args.items(part)?.len())
}

fn intersect(args: &Args) -> Outcome {
    Ok(Val::Bool(count_shared(args, 1, 0)? > 0))
}

fn count_shared(args: &Args, whole: usize, part: usize) -> Outcome<usize> {
    let (whole, part) = (args.items(whole)?, args.items(part)?);
    args.meter.work(part.len())?;
    part.iter().map(|item| contains(whole, item, args.meter).map(usize::from)).sum()
}

fn index_of(args: &Args) -> Outcome {
    let found = position(args.items(0)?.iter(), &args.values[1], args.meter)?;
    Ok(Val::Int(found.map_or(-1, |index| index as i64)))
}

fn last_index_of(args: &Args) -> Outcome {
    let items = args.items(0)?;
    let found = position(items.iter().rev(), &args.values[1], args.meter)?;
    Ok(Val::Int(found.map_or(-1, |from_end| (items.len() - 1 - from_end) as i64)))
}

/// `zero` is the sum of an empty list. The first item tells the type of any other, which may be `dyn`.
fn sum(args: &Args, zero: Val) -> Outcome {
    match args.items(0)? {
        [] => Ok(zero),
        [first @ (Val::Int(_) | Val::Uint(_) | Val::Double(_) | Val::Duration(_)), rest @ ..] => {
            rest.iter().try_fold(first.clone(), |total, item| add(&total, item))
        }
        _ => Err(NO_OVERLOAD),
    }
}

/// Neighbours that cannot be compared count as in order.
fn is_sorted(args: &Args) -> Outcome {
    Ok(Val::Bool(ordered_items(args)?.is_sorted_by(|left, right| order(left, right) != Ok(Ordering::Greater))))
}

fn extreme(args: &Args, side: Ordering) -> Outcome {
    let found =
        ordered_items(args)?.iter().reduce(|best, item| if order(item, best) == Ok(side) { item } else { best });
    found.cloned().ok_or(Fault::error("an empty list has no minimum or maximum"))
}

fn ordered_items<'a>(args: &'a Args) -> Outcome<&'a [Val]> {
    let items = args.items(0)?;
    let is_ordered = |item: &Val| ORDERED.iter().any(|ty| ty.name() == item.type_name());
    if items.iter().all(is_ordered) { Ok(items) } else { Err(NO_OVERLOAD) }
}

fn slice(args: &Args) -> Outcome {
    let bounds = usize::try_from(args.int(1)?).ok().zip(usize::try_from(args.int(2)?).ok());
    let items = args.items(0)?;
    let part = bounds.and_then(|(start, end)| items.get(start..end));
    args.new_list(part.ok_or(Fault::error("a slice is outside its list"))?.iter().map(Val::read))
}

fn flatten(args: &Args) -> Outcome {
    let depth =
        u64::try_from(args.optional_int(1).unwrap_or(1)).or(Err(Fault::error("flatten() got a negative depth")))?;
    let mut flat = Vec::new();
    flatten_into(&mut flat, args.items(0)?, depth, args.meter)?;
    Ok(Val::list(flat))
}

fn flatten_into(flat: &mut Vec<Val>, items: &[Val], depth: u64, meter: &Meter) -> Outcome<()> {
    meter.allocate_items(items.len())?;
    for item in items {
        match item {
            Val::List(inner) if depth > 0 => flatten_into(flat, &inner.items, depth - 1, meter)?,
            _ => flat.push(item.clone()),
        }
    }
    Ok(())
}

fn distinct(args: &Args) -> Outcome {
    let mut unique = Vec::new();
    for item in args.items(0)? {
        if !contains(&unique, item, args.meter)? {
            unique.push(item.clone());
        }
    }
    Ok(Val::list(unique))
}

pub(in crate::cel) fn sort_by_keys(items: &[Val], keys: &[Val]) -> Outcome {
    for key in keys {
        if key.type_name() != keys[0].type_name() {
            return Err(Fault::error("a list to sort mixes types"));
        }
        if matches!(key, Val::Double(number) if number.is_nan()) {
            return Err(Fault::Unsupported("it sorts NaN"));
        }
        order(key, key)?;
    }
    let mut pairs: Vec<_> = keys.iter().zip(items).collect();
    pairs.sort_by(|(left, _), (right, _)| order(left, right).unwrap_or(Ordering::Equal));
    Ok(Val::list(pairs.into_iter().map(|(_, item)| item.clone())))
}
