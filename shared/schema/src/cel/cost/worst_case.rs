//! The most that one call can cost, and how large its result can be.

use super::estimate::{Argument, OWN_TYPES_PRICED, Size};
use super::{
    PER_PATTERN_CHARACTER, Price, per_pair, scaled, to_build_list, to_cross, to_match, to_scan, to_scan_twice,
    to_search, to_test_network,
};
use crate::cel::library::{Libraries, Overload};
use crate::cel::types::Type;
use crate::cel::value::Val;

const IPV6_BYTES: u64 = 16;
const FORMAT_NAME_SIZE: u64 = 64;
const FORMAT_PATTERN_SIZE: f64 = 128.0;

impl Price {
    pub(super) fn worst_case(
        self,
        overload: &Overload,
        args: &[Argument],
        libraries: Libraries,
    ) -> (u64, Option<Size>) {
        let prices_own_types = libraries.has(OWN_TYPES_PRICED);
        let max = |index: usize| args.get(index).map_or(0, |argument| argument.size.max);
        let literal = |index: usize| match args.get(index)?.expr.constant()? {
            Val::Int(number) => Some(*number),
            _ => None,
        };
        let count = |index: usize| literal(index).map(|number| number.max(0) as u64);
        let new_list = |size: u64, factor: f64| (to_build_list(scaled(size, factor)), Some(Size::up_to(size)));
        let sized = |cost: u64, size: u64| (cost, Some(Size::up_to(size)));
        match self {
            Price::Unit | Price::Identity | Price::Element => (1, None),
            Price::Scan => (to_scan(max(0)), None),
            Price::DoubleScan => (to_scan_twice(max(0)), None),
            Price::Rewrite if overload.result == Type::Url && !prices_own_types => (to_scan(max(0)), None),
            Price::Rewrite => (to_scan(max(0)), Some(args[0].size)),
            Price::ToBytes => sized(to_scan(max(0)), max(0).wrapping_mul(4)),
            Price::Quote => sized(to_scan(max(0)), max(0).wrapping_mul(2).wrapping_add(2)),
            Price::Affix => (to_scan(max(1)), None),
            Price::Contains => (to_search(max(0), max(1)), None),
            Price::Match => (to_match(max(0), max(1)), None),
            Price::Find => sized(to_match(max(0), max(1)), max(0)),
            Price::Replace => sized(to_scan_twice(max(0)), replaced_size(max(0), args[1].size.min, max(2))),
            Price::Split => sized(to_scan_twice(max(0)), literal(2).map_or(max(0), |limit| limit as u64)),
            Price::Join => {
                let item_size = if args[0].expr.ty == Type::Dyn { 0 } else { args[0].item_size };
                let separators = max(0).saturating_sub(1).saturating_mul(max(1));
                let size = max(0).saturating_mul(item_size).saturating_add(separators);
                sized(to_scan(size), size)
            }
            Price::Concatenate | Price::ConcatenateLists => {
                let min = args[0].size.min.saturating_add(args[1].size.min);
                let size = Size { min, max: max(0).saturating_add(max(1)) };
                (if self == Price::Concatenate { to_scan(size.max) } else { 1 }, Some(size))
            }
            Price::Equal if prices_own_types => (to_test_equality(&args[0], &args[1]), None),
            Price::Compare | Price::Equal => (to_scan(max(0).min(max(1))), None),
            Price::InList => (max(1), None),
            Price::Traverse => (to_traverse(&args[0]), None),
            Price::Cross(times) => (to_cross(max(0), max(1), times), None),
            Price::Slice => new_list(count(2).unwrap_or(max(0)).wrapping_sub(count(1).unwrap_or(0)), 1.0),
            Price::Range => new_list(count(0).unwrap_or(u64::MAX), 1.0),
            Price::Reverse => new_list(max(0), 1.0),
            Price::Flatten if args.len() == 1 => new_list(max(0), 1.0),
            Price::Flatten => new_list(max(0), count(1).unwrap_or(u64::MAX) as f64),
            Price::Distinct | Price::Sort => {
                let is_text = overload.parameters[0].parameters().iter().any(is_text);
                new_list(max(0).saturating_mul(max(0)), per_pair(is_text))
            }
            Price::ContainsIp | Price::ContainsCidr => {
                (to_test_network(self, IPV6_BYTES, is_text(&overload.parameters[1]).then(|| max(1))), None)
            }
            Price::ValidateFormat => (scaled(to_scan(max(1)), FORMAT_PATTERN_SIZE * PER_PATTERN_CHARACTER), None),
        }
    }
}

fn is_text(ty: &Type) -> bool {
    matches!(ty, Type::String | Type::Bytes)
}

fn replaced_size(text: u64, shortest_match: u64, replacement: u64) -> u64 {
    match shortest_match {
        0 => text.saturating_add(1).saturating_mul(replacement).saturating_add(text),
        _ if replacement <= shortest_match => text,
        _ => text.div_ceil(shortest_match).saturating_mul(replacement),
    }
}

fn to_test_equality(left: &Argument, right: &Argument) -> u64 {
    match (&left.expr.ty, &right.expr.ty) {
        (Type::Ip, Type::Ip) | (Type::Cidr, Type::Cidr) => 1,
        (Type::Quantity, Type::Quantity) | (Type::Semver, Type::Semver) => 1,
        (Type::Format, Type::Format) => to_scan(FORMAT_NAME_SIZE),
        (Type::Url, Type::Url) => to_scan(right.size.max),
        _ => to_scan(left.size.max.min(right.size.max)),
    }
}

fn to_traverse(target: &Argument) -> u64 {
    match target.expr.ty.parameters().first() {
        Some(item) if is_text(item) => target.size.max.saturating_mul(to_scan(target.item_size).saturating_add(1)),
        Some(_) => target.size.max,
        None => to_scan(target.size.max),
    }
}
