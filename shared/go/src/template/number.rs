//! Numbers in the notations that Go reads.

/// An integer literal: a sign, a base prefix or a leading zero for octal, and underscores between digits.
pub(super) fn parse_integer(text: &str) -> Option<i128> {
    let (negative, unsigned) = split_sign(text);
    let plain = without_underscores(unsigned)?;
    let (radix, digits) = match plain.as_bytes() {
        [b'0', b'x', ..] => (16, &plain[2..]),
        [b'0', b'o', ..] => (8, &plain[2..]),
        [b'0', b'b', ..] => (2, &plain[2..]),
        [b'0', ..] => (8, &plain[..]),
        _ => (10, &plain[..]),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if negative { -magnitude } else { magnitude })
}

/// A decimal or hexadecimal float, an infinity or NaN. A number too large for a `float64` is refused.
pub(super) fn parse_float(text: &str) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    let plain = without_underscores(unsigned)?;
    let magnitude = match plain.as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" if unsigned.len() == text.len() => f64::NAN,
        _ if plain.starts_with(['+', '-']) => return None,
        _ => plain.strip_prefix("0x").map_or_else(|| plain.parse().ok(), hexadecimal).filter(|n| n.is_finite())?,
    };
    Some(if negative { -magnitude } else { magnitude })
}

fn hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    // In two halves, since the whole power may be out of range when the product is not.
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// Whether `text` starts with a minus, and what follows its sign.
pub(super) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// In lower case and without underscores, each of which must stand between digits or after a base prefix.
fn without_underscores(text: &str) -> Option<String> {
    let text = text.to_ascii_lowercase();
    let radix = if text.starts_with("0x") { 16 } else { 10 };
    let is_digit = |character: char| character.is_digit(radix);
    let well_placed = text.match_indices('_').all(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        (before.ends_with(is_digit) || matches!(before, "0x" | "0o" | "0b")) && after.starts_with(is_digit)
    });
    well_placed.then(|| text.replace('_', ""))
}

/// The whole part of `number`, when an `int64` can hold it.
pub(super) fn truncate(number: f64) -> Option<i64> {
    let bound = -(i64::MIN as f64);
    (-bound..bound).contains(&number).then_some(number as i64)
}

/// Splits Rust's `1.25e3` into the digits `125` and the exponent 3.
pub(super) fn digits_and_exponent(scientific: &str) -> (String, i32) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
}
