//! The values of number, character and string literals.

use super::Literal;
use crate::template::error::{Fault, Outcome};
use crate::template::number::{parse_float, parse_integer, truncate};

pub(super) fn number(text: &str) -> Outcome<Literal> {
    let invalid = || Fault::syntax(format!("`{text}` is not a valid number"));
    if let Some(parts) = text.strip_suffix('i') {
        let mut signs = parts.match_indices(['+', '-']).map(|(at, _)| parts.split_at(at));
        let is_pair = signs.any(|(real, imaginary)| parse_float(real).and(parse_float(imaginary)).is_some());
        return if is_pair || parse_float(parts).is_some() { Ok(Literal::Complex) } else { Err(invalid()) };
    }
    // Go overlooks a hexadecimal prefix behind a sign, so `-0x1e` is a float.
    let is_hexadecimal = matches!(text.get(..2), Some("0x" | "0X")) && !text.contains(['p', 'P']);
    let spelled_as_float = !is_hexadecimal && text.contains(['.', 'e', 'E', 'p', 'P']);
    let whole = parse_integer(text).filter(|&whole| i64::try_from(whole).is_ok() || !text.starts_with(['+', '-']));
    if let Some(whole) = whole {
        return Ok(Literal::Number { integer: whole.try_into().ok(), float: whole as f64, spelled_as_float });
    }
    let float = parse_float(text).filter(|_| spelled_as_float).ok_or_else(invalid)?;
    Ok(Literal::Number { integer: truncate(float).filter(|_| float.fract() == 0.0), float, spelled_as_float })
}

/// The text between single quotes.
pub(super) fn character(mut text: &str) -> Outcome<Literal> {
    let code = match next_unit(&mut text, '\'') {
        Some(Unit::Byte(byte)) if text.is_empty() => u32::from(byte),
        Some(Unit::Character(character)) if text.is_empty() => u32::from(character),
        _ => return Err(Fault::syntax("single quotes hold exactly one character; strings take double quotes")),
    };
    Ok(Literal::Number { integer: Some(code.into()), float: code.into(), spelled_as_float: false })
}

/// The text between double quotes.
pub(super) fn string(mut text: &str) -> Outcome<Literal> {
    let mut bytes = Vec::with_capacity(text.len());
    while !text.is_empty() {
        match next_unit(&mut text, '"') {
            Some(Unit::Byte(byte)) => bytes.push(byte),
            Some(Unit::Character(character)) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => return Err(Fault::syntax("a string has an invalid escape: double the backslash")),
        }
    }
    Ok(String::from_utf8(bytes).map_or(Literal::Bytes, Literal::Text))
}

enum Unit {
    Byte(u8),
    Character(char),
}

fn next_unit(text: &mut &str, quote: char) -> Option<Unit> {
    let mut characters = text.chars();
    let first = characters.next()?;
    if first != '\\' {
        *text = characters.as_str();
        return Some(Unit::Character(first));
    }
    if characters.as_str().starts_with(|next: char| next.is_digit(8)) {
        *text = characters.as_str();
        return Some(Unit::Byte(digits(text, 3, 8)?.try_into().ok()?));
    }
    let escape = characters.next()?;
    *text = characters.as_str();
    Some(Unit::Character(match escape {
        'x' => return Some(Unit::Byte(digits(text, 2, 16)?.try_into().ok()?)),
        'u' => char::from_u32(digits(text, 4, 16)?)?,
        'U' => char::from_u32(digits(text, 8, 16)?)?,
        _ if escape == '\\' || escape == quote => escape,
        _ => crate::control_character(escape)?,
    }))
}

fn digits(text: &mut &str, count: usize, radix: u32) -> Option<u32> {
    let (digits, rest) = text.split_at_checked(count)?;
    *text = rest;
    digits.chars().try_fold(0, |code, digit| Some(code * radix + digit.to_digit(radix)?))
}
