//! Go's durations, as counts of nanoseconds.

const MICROSECOND: u64 = 1_000;
const MILLISECOND: u64 = 1_000 * MICROSECOND;
const SECOND: u64 = 1_000 * MILLISECOND;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;

/// Reads `1h30m`, `-1.5s` or `0` as Go's `time.ParseDuration` does.
pub fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0i128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        total += i128::from(nanoseconds(number, unit_length(unit)?)?);
        if tail.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
        rest = tail;
    }
}

fn unit_length(unit: &str) -> Option<u64> {
    match unit {
        "ns" => Some(1),
        "us" | "\u{b5}s" | "\u{3bc}s" => Some(MICROSECOND),
        "ms" => Some(MILLISECOND),
        "s" => Some(SECOND),
        "m" => Some(MINUTE),
        "h" => Some(HOUR),
        _ => None,
    }
}

fn nanoseconds(number: &str, unit: u64) -> Option<u64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
    // Go keeps the digits that fit 63 bits and scales them in floating point, which decides how the result rounds.
    let (mut numerator, mut denominator) = (0i64, 1f64);
    for digit in fraction.bytes() {
        let Some(longer) = numerator.checked_mul(10).and_then(|n| n.checked_add(i64::from(digit - b'0'))) else {
            break;
        };
        numerator = longer;
        denominator *= 10.0;
    }
    whole.checked_mul(unit)?.checked_add((numerator as f64 * (unit as f64 / denominator)) as u64)
}

/// Writes a duration as Go does: `1h30m0s`, `1.5ms`, `0s`.
pub fn format_duration(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let length = nanoseconds.unsigned_abs();
    let seconds = decimal(length % MINUTE, SECOND);
    match length {
        0 => "0s".to_owned(),
        1..MICROSECOND => format!("{sign}{length}ns"),
        MICROSECOND..MILLISECOND => format!("{sign}{}\u{b5}s", decimal(length, MICROSECOND)),
        MILLISECOND..SECOND => format!("{sign}{}ms", decimal(length, MILLISECOND)),
        SECOND..MINUTE => format!("{sign}{seconds}s"),
        MINUTE..HOUR => format!("{sign}{}m{seconds}s", length / MINUTE),
        HOUR.. => format!("{sign}{}h{}m{seconds}s", length / HOUR, length % HOUR / MINUTE),
    }
}

fn decimal(length: u64, unit: u64) -> String {
    let padded = format!("{}.{:0width$}", length / unit, length % unit, width = unit.ilog10() as usize);
    padded.trim_end_matches('0').trim_end_matches('.').to_owned()
}
