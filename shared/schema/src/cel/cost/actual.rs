//! What each step of a run costs.

use super::{
    Meter, PER_CHARACTER, Price, per_pair, to_build_list, to_cross, to_match, to_scan, to_scan_twice, to_search,
    to_test_network,
};
use crate::cel::ast::{Access, Expr, Kind};
use crate::cel::library::Body;
use crate::cel::value::{Outcome, Val};

/// Starting an access path costs 1, unless it is a presence test or begins with a conditional.
pub(in crate::cel) fn to_enter(expr: &Expr) -> u64 {
    let mut start = expr;
    while let Some(operand) = accessed_operand(start) {
        start = operand;
    }
    let is_access = !std::ptr::eq(start, expr) || matches!(expr.kind, Kind::Variable(_));
    let is_presence = matches!(&expr.kind, Kind::Select(select) if select.access == Access::Presence);
    let starts_with_conditional = match &start.kind {
        Kind::Call(call) => matches!(call.function().body, Body::Conditional),
        Kind::OptionalMap(_) => true,
        _ => false,
    };
    u64::from(is_access && !is_presence && !starts_with_conditional)
}

fn accessed_operand(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        Kind::Select(select) => Some(&select.operand),
        Kind::Call(call) if matches!(call.function().body, Body::Index(_)) => call.args.first(),
        _ => None,
    }
}

pub(in crate::cel) fn to_compare_pairs(items: &[Val]) -> u64 {
    let is_text = matches!(items.first(), Some(Val::String(_) | Val::Bytes(_)));
    to_build_list(((items.len() as f64).powi(2) * per_pair(is_text)) as u64)
}

impl Price {
    pub fn actual(self, args: &[Val], meter: &Meter) -> Outcome<u64> {
        let size = |index: usize| args.get(index).map_or(0, Val::size);
        let count = |index: usize| args.get(index).and_then(Val::whole_number).map(|n| n.max(0) as u64);
        let items = match args.first() {
            Some(Val::List(list)) => list.items.as_slice(),
            _ => &[],
        };
        Ok(match self {
            Price::Unit | Price::Identity | Price::Element | Price::ConcatenateLists => 1,
            Price::Scan | Price::Rewrite | Price::ToBytes | Price::Quote | Price::Affix => to_scan(size(0)),
            Price::DoubleScan | Price::Replace | Price::Split => to_scan_twice(size(0)),
            Price::Contains => to_search(size(0), size(1)),
            Price::Match | Price::Find => to_match(size(0), size(1)),
            Price::Concatenate => to_scan(size(0) + size(1)),
            Price::Equal if matches!(args[0], Val::Ip(_) | Val::Cidr(_)) => 1,
            Price::Compare | Price::Equal => to_scan(size(0).min(size(1))),
            Price::InList => size(1),
            Price::Traverse => to_traverse(&args[0], meter)?,
            Price::Join => {
                items.iter().try_for_each(|item| meter.inspect(item))?;
                to_scan_twice(items.iter().map(Val::size).sum::<u64>() + size(1) * size(0).saturating_sub(1))
            }
            Price::Cross(times) => to_cross(size(0), size(1), times),
            Price::Slice => to_build_list(count(2).unwrap_or(0).min(size(0)).saturating_sub(count(1).unwrap_or(0))),
            Price::Range => to_build_list(count(0).unwrap_or(0)),
            Price::Reverse => to_build_list(size(0)),
            Price::Flatten => to_build_list(size(0).saturating_mul(count(1).unwrap_or(1))),
            Price::Distinct | Price::Sort => to_compare_pairs(items),
            Price::ContainsIp | Price::ContainsCidr => {
                to_test_network(self, size(0), matches!(args[1], Val::String(_)).then(|| size(1)))
            }
            Price::ValidateFormat => match args[0] {
                Val::Format(format) => to_match(size(1), format.pattern_size),
                _ => 1,
            },
        })
    }
}

fn to_traverse(value: &Val, meter: &Meter) -> Outcome<u64> {
    meter.work(1)?;
    match value {
        Val::String(text) => Ok((text.len() as f64 * PER_CHARACTER) as u64),
        Val::Bytes(bytes) => Ok((bytes.len() as f64 * PER_CHARACTER) as u64),
        Val::List(list) => list.items.iter().map(|item| to_traverse(item, meter)).sum(),
        Val::Map(map) => {
            map.pairs().map(|(key, value)| Ok(to_traverse(&key, meter)? + to_traverse(value, meter)?)).sum()
        }
        _ => Ok(1),
    }
}
