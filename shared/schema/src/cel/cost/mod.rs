//! Kubernetes' cost model: a worst case estimated from the schema, and a meter for each run.
//!
//! kube-cel accepts rules over either limit, which the API server refuses, and lets them run unchecked.

mod actual;
mod estimate;
mod meter;
mod worst_case;

pub(super) use actual::{to_compare_pairs, to_enter};
pub(super) use estimate::estimate;
pub(super) use meter::{EXPRESSION_LIMIT, Meter, VALUE_LIMIT};

use super::ast::LoopKind;

pub(super) const LIST_COST: u64 = 10;
pub(super) const MAP_COST: u64 = 30;
const PER_CHARACTER: f64 = 0.1;
const PER_PATTERN_CHARACTER: f64 = 0.25;

/// How a function's cost follows from the sizes of its arguments, and what is known of the size of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Price {
    Unit,
    /// One pass over the first argument.
    Scan,
    /// One pass, for a result that is no longer than the argument.
    Rewrite,
    DoubleScan,
    ToBytes,
    Quote,
    /// `startsWith` and `endsWith`.
    Affix,
    Contains,
    Match,
    Find,
    Replace,
    Split,
    Join,
    Concatenate,
    ConcatenateLists,
    Compare,
    Equal,
    InList,
    /// One pass over the items of a list, or over a string.
    Traverse,
    /// Each item of one list against each of another, this many times.
    Cross(u64),
    Slice,
    Range,
    Reverse,
    Flatten,
    Distinct,
    Sort,
    ContainsIp,
    ContainsCidr,
    ValidateFormat,
    /// `dyn(x)`.
    Identity,
    /// `a[b]` on a list or map.
    Element,
}

/// What a macro's own bookkeeping costs in each round.
pub(super) fn per_round(kind: LoopKind) -> u64 {
    match kind {
        LoopKind::ExistsOne | LoopKind::TransformMapEntry => 2,
        LoopKind::All | LoopKind::TransformMap => 3,
        LoopKind::Exists => 4,
        LoopKind::ToList | LoopKind::SortBy => 2 + LIST_COST,
    }
}

/// Floating point on purpose: the API server's rounding decides cases at the limit.
fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}

fn to_scan(size: u64) -> u64 {
    scaled(size, PER_CHARACTER)
}

fn to_scan_twice(size: u64) -> u64 {
    scaled(size, 2.0 * PER_CHARACTER)
}

fn to_search(text: u64, substring: u64) -> u64 {
    to_scan(text).saturating_mul(to_scan(substring))
}

fn to_match(text: u64, pattern: u64) -> u64 {
    to_scan(text.saturating_add(1)).saturating_mul(scaled(pattern, PER_PATTERN_CHARACTER))
}

fn to_cross(left: u64, right: u64, times: u64) -> u64 {
    left.saturating_mul(right).saturating_mul(times).saturating_add(1)
}

fn to_build_list(work: u64) -> u64 {
    work.saturating_add(1 + LIST_COST)
}

fn per_pair(is_text: bool) -> f64 {
    if is_text { 2.0 + PER_CHARACTER } else { 2.0 }
}

/// `text` is the size of an address or network given as a string.
fn to_test_network(price: Price, prefix_bytes: u64, text: Option<u64>) -> u64 {
    let masking = if price == Price::ContainsCidr { to_scan(prefix_bytes) + 1 } else { 0 };
    (to_scan(2 * prefix_bytes) + masking).saturating_add(text.map_or(0, to_scan))
}
