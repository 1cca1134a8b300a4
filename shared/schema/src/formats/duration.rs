//! `format: duration`: a Go duration, or else any text in which numbers have units, as in `1 week and 2 days`.

use capi_check_go::parse_duration;

const SECOND: i64 = 1_000_000_000;
/// Each unit's symbols, how its word starts, and its nanoseconds.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "\u{b5}s"], "micro", 1000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", SECOND),
    (&["m"], "min", 60 * SECOND),
    (&["h", "hr"], "hour", 3600 * SECOND),
    (&["d"], "day", 24 * 3600 * SECOND),
    (&["w", "wk"], "week", 7 * 24 * 3600 * SECOND),
];

pub(super) fn is_duration(text: &str) -> bool {
    parse_duration(text).is_some()
        || (terms(text).all(|(count, _)| count.is_some()) && terms(text).any(|(_, unit)| unit.is_some()))
}

/// What a CEL rule sees.
pub(crate) fn nanoseconds(text: &str) -> Option<i64> {
    let lengths = || terms(text).filter_map(|(count, unit)| Some(count?.wrapping_mul(unit?)));
    parse_duration(text).or_else(|| lengths().reduce(i64::wrapping_add))
}

/// Each number that a word follows, unless it overflows, and the word's nanoseconds, if it is a unit.
fn terms(text: &str) -> impl Iterator<Item = (Option<i64>, Option<i64>)> {
    regex::regex!(r"([0-9]+)[\t\n\f\r ]*([A-Za-z\u{b5}]+)").captures_iter(text).map(|term| {
        let name = term[2].to_ascii_lowercase();
        let unit = UNITS.iter().find(|(symbols, word, _)| symbols.contains(&&*name) || name.starts_with(word));
        (term[1].parse().ok(), unit.map(|(_, _, length)| *length))
    })
}
