//! One directive on one number or string. `None` means that the verb does not suit the type.

use super::Directive;
use crate::template::number::digits_and_exponent;
use crate::template::unicode::is_printable;
use crate::template::value::IntegerType;

/// `text` as a Go string literal.
pub fn quote(text: &str) -> String {
    quote_with(text, '"', false)
}

fn quote_with(text: &str, mark: char, ascii_only: bool) -> String {
    let mut out = String::from(mark);
    for character in text.chars() {
        let code = u32::from(character);
        match character {
            _ if character == mark || character == '\\' => out.extend(['\\', character]),
            _ if is_printable(character) && (character.is_ascii() || !ascii_only) => out.push(character),
            _ if let Some(letter) = crate::control_letter(character) => out.extend(['\\', letter]),
            '\0'..='\x7f' => out.push_str(&format!("\\x{code:02x}")),
            '\u{80}'..='\u{ffff}' => out.push_str(&format!("\\u{code:04x}")),
            _ => out.push_str(&format!("\\U{code:08x}")),
        }
    }
    out.push(mark);
    out
}

impl Directive {
    pub(super) fn pad(self, text: String) -> String {
        if self.width == 0 {
            return text;
        }
        let missing = self.width.saturating_sub(text.chars().count());
        if self.minus {
            text + &" ".repeat(missing)
        } else {
            (if self.zero { "0" } else { " " }).repeat(missing) + &text
        }
    }

    fn pad_with_spaces(self, text: String) -> String {
        Self { zero: false, ..self }.pad(text)
    }

    fn sign(self, negative: bool) -> &'static str {
        match self {
            _ if negative => "-",
            Self { plus: true, .. } => "+",
            Self { space: true, .. } => " ",
            _ => "",
        }
    }

    /// How many characters zero padding asks for after `sign`.
    fn zero_padded_length(self, sign: &str) -> usize {
        if self.zero && !self.minus { self.width.saturating_sub(sign.len()) } else { 0 }
    }

    /// As many characters as the precision allows.
    pub(super) fn cut(self, text: &str) -> &str {
        self.precision.and_then(|count| text.char_indices().nth(count)).map_or(text, |(at, _)| &text[..at])
    }

    pub(super) fn text(self, text: &str) -> Option<String> {
        let shown = self.cut(text);
        let needs_escape = |c: char| c == '`' || c == '\u{feff}' || (c.is_ascii_control() && c != '\t');
        Some(self.pad(match self.verb {
            'v' if self.go_syntax => quote(shown),
            'v' | 's' => shown.to_owned(),
            'q' if self.sharp && !shown.contains(needs_escape) => format!("`{shown}`"),
            'q' => quote_with(shown, '"', self.plus),
            'x' => self.hexadecimal(text),
            'X' => self.hexadecimal(text).to_ascii_uppercase(),
            _ => return None,
        }))
    }

    fn hexadecimal(self, text: &str) -> String {
        let mut out = String::new();
        for (index, byte) in text.bytes().take(self.precision.unwrap_or(usize::MAX)).enumerate() {
            if self.space && index > 0 {
                out.push(' ');
            }
            if self.sharp && (self.space || index == 0) {
                out.push_str("0x");
            }
            data_encoding::HEXLOWER.encode_append(&[byte], &mut out);
        }
        out
    }

    pub(super) fn integer(self, number: i64, kind: IntegerType) -> Option<String> {
        let magnitude = number.unsigned_abs();
        let character = u32::try_from(number).ok().and_then(char::from_u32);
        let or_replacement = character.unwrap_or(char::REPLACEMENT_CHARACTER);
        let (digits, prefix) = match self.verb {
            'v' if self.go_syntax && matches!(kind, IntegerType::Uint8 | IntegerType::Uint64) => {
                return Self { verb: 'x', sharp: true, ..self }.integer(number, kind);
            }
            'v' | 'd' => (magnitude.to_string(), ""),
            'b' => (format!("{magnitude:b}"), "0b"),
            'o' | 'O' => (format!("{magnitude:o}"), "0"),
            'x' => (format!("{magnitude:x}"), "0x"),
            'X' => (format!("{magnitude:X}"), "0X"),
            'c' => return Some(self.pad(or_replacement.into())),
            'q' => return Some(self.pad(quote_with(&or_replacement.to_string(), '\'', self.plus))),
            'U' => return Some(self.code_point(number, character)),
            _ => return None,
        };
        if number == 0 && self.precision == Some(0) {
            return Some(self.pad_with_spaces(String::new()));
        }
        let sign = self.sign(number < 0);
        let length = self.precision.unwrap_or(self.zero_padded_length(sign));
        let digits = format!("{digits:0>length$}");
        let prefix = if self.sharp && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
        let octal = if self.verb == 'O' { "0o" } else { "" };
        Some(self.pad_with_spaces([sign, octal, prefix, &digits].concat()))
    }

    fn code_point(self, number: i64, character: Option<char>) -> String {
        let length = self.precision.unwrap_or(0).max(4);
        self.pad_with_spaces(match character.filter(|&character| self.sharp && is_printable(character)) {
            Some(character) => format!("U+{number:0length$X} '{character}'"),
            None => format!("U+{number:0length$X}"),
        })
    }

    pub(super) fn float(self, number: f64) -> Option<String> {
        if !"veEfFgG".contains(self.verb) {
            return None;
        }
        if number.is_nan() {
            return Some(self.pad_with_spaces(format!("{}NaN", self.sign(false))));
        }
        if number.is_infinite() {
            let sign = Self { plus: self.plus || !self.space, ..self }.sign(number < 0.0);
            return Some(self.pad_with_spaces(format!("{sign}Inf")));
        }
        let magnitude = number.abs();
        let places = self.precision.unwrap_or(6);
        let mut digits = match self.verb {
            'f' | 'F' => format!("{magnitude:.places$}"),
            'e' | 'E' => {
                let (digits, exponent) = digits_and_exponent(&format!("{magnitude:.places$e}"));
                scientific(&digits, exponent)
            }
            _ => general(magnitude, self.precision),
        };
        if self.verb.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        let sign = self.sign(number.is_sign_negative());
        let length = self.zero_padded_length(sign);
        Some(self.pad_with_spaces(format!("{sign}{digits:0>length$}")))
    }
}

fn scientific(digits: &str, exponent: i32) -> String {
    let (first, rest) = digits.split_at(1);
    let point = if rest.is_empty() { "" } else { "." };
    format!("{first}{point}{rest}e{exponent:+03}")
}

/// `%g`: no trailing zeros, and an exponent for large and small numbers. A million is already `1e+06`.
fn general(magnitude: f64, precision: Option<usize>) -> String {
    if magnitude == 0.0 {
        return "0".to_owned();
    }
    let significant = precision.map(|count| count.max(1));
    let (digits, exponent) = digits_and_exponent(&match significant {
        Some(count) => format!("{magnitude:.*e}", count - 1),
        None => format!("{magnitude:e}"),
    });
    let digits = digits.trim_end_matches('0');
    if exponent < -4 || exponent >= significant.unwrap_or(6) as i32 {
        return scientific(digits, exponent);
    }
    if exponent < 0 {
        return format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1));
    }
    let whole = exponent as usize + 1;
    if digits.len() <= whole {
        format!("{digits:0<whole$}")
    } else {
        format!("{}.{}", &digits[..whole], &digits[whole..])
    }
}
