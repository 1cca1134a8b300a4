//! What a scalar means under YAML 1.1, as Go's YAML library reads it.

use std::borrow::Cow;

use regex::regex;

use super::tags::Tag;

#[derive(Clone)]
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    /// `<<`, which is text anywhere but as a key.
    Merge,
}

impl<'a> Scalar<'a> {
    /// Only a plain scalar comes without a tag.
    pub fn resolve(text: Cow<'a, str>, tag: Option<Tag>) -> Result<Self, &'static str> {
        const MISMATCH: &str = "the value is not of the type that its tag names";
        match tag {
            None | Some(Tag::Merge) if text == "<<" => Ok(Self::Merge),
            None => Ok(Self::plain(text)),
            Some(Tag::Text | Tag::Merge) => Ok(Self::Text(text)),
            Some(Tag::Binary) => binary(&text).map(|text| Self::Text(text.into())).ok_or(MISMATCH),
            Some(Tag::Timestamp) if is_timestamp(&text) => Ok(Self::Text(text)),
            Some(tag) => match (tag, Self::plain(text)) {
                (Tag::Null, scalar @ Self::Null)
                | (Tag::Bool, scalar @ Self::Bool(_))
                | (Tag::Int, scalar @ Self::Integer(_))
                | (Tag::Float, scalar @ Self::Float(_)) => Ok(scalar),
                (Tag::Float, Self::Integer(number)) if number <= i64::MAX.into() => Ok(Self::Float(number as f64)),
                _ => Err(MISMATCH),
            },
        }
    }

    fn plain(text: Cow<'a, str>) -> Self {
        match &*text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Self::Bool(true),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            word if word.starts_with('.') && word.contains('_') && !has_underscores_between_digits(word) => {
                Self::Text(text)
            }
            word if word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
                let digits = word.replace('_', "");
                integer(&digits).map(Self::Integer).or(float(&digits).map(Self::Float)).unwrap_or(Self::Text(text))
            }
            _ => Self::Text(text),
        }
    }

    pub fn write_value(&self, json: &mut Vec<u8>) -> Result<(), &'static str> {
        match self {
            Self::Null => json.extend(b"null"),
            Self::Bool(flag) => json.extend(flag.to_string().bytes()),
            Self::Integer(number) => json.extend(number.to_string().bytes()),
            Self::Float(number) if !number.is_finite() => return Err("JSON has no infinity and no NaN"),
            // Go writes a whole float without a fraction, so `1.0` reaches the API server as an integer.
            Self::Float(number) if *number == 0.0 => json.push(b'0'),
            Self::Float(number) if number.abs() < 1e21 => json.extend(number.to_string().bytes()),
            Self::Float(number) => json.extend(format!("{number:e}").bytes()),
            Self::Text(text) => serde_json::to_writer(json, text).map_err(|_| "the text cannot be written as JSON")?,
            Self::Merge => json.extend(b"\"<<\""),
        }
        Ok(())
    }

    /// JSON keys are strings, so `on:` becomes `"true"`.
    pub fn write_key(&self, json: &mut Vec<u8>) -> Result<(), &'static str> {
        let text = match *self {
            Self::Null => return Err("a key cannot be null or empty"),
            Self::Bool(flag) => flag.to_string(),
            Self::Integer(number) if number > i64::MAX.into() => return Err("put so large a key in quotes"),
            Self::Integer(number) => number.to_string(),
            Self::Float(number) => float_key(number as f32),
            Self::Text(_) | Self::Merge => return self.write_value(json),
        };
        Self::Text(text.into()).write_value(json)
    }
}

/// As Go's `%g` writes it.
fn float_key(number: f32) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => number.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => scientific.to_lowercase().replace("inf", ".inf").replace("nan", ".nan"),
    }
}

/// Go skips line breaks and no other blanks, and writes U+FFFD for each byte that is not UTF-8.
fn binary(text: &str) -> Option<String> {
    let encoded = text.replace(['\r', '\n'], "");
    let bytes = data_encoding::BASE64_MIME_PERMISSIVE.decode(encoded.as_bytes()).ok()?;
    let repair = |chunk: std::str::Utf8Chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len());
    (!encoded.trim_end_matches('=').contains('=')).then(|| bytes.utf8_chunks().map(repair).collect())
}

fn is_timestamp(text: &str) -> bool {
    regex!(r"(?-u)^\d{4}-\d\d?-\d\d?([Tt](\d\d?:){2}\d\d?([.,]\d+)?(Z|[+-]\d\d:\d\d)| +(\d\d?:){2}\d\d?([.,]\d+)?)?$")
        .is_match(text)
}

fn has_underscores_between_digits(word: &str) -> bool {
    let is_digit = |at: usize| word.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    word.match_indices('_').all(|(at, _)| is_digit(at - 1) && is_digit(at + 1))
}

fn integer(text: &str) -> Option<i128> {
    if let Some(signed) = text.strip_prefix("0b").filter(|digits| digits.starts_with(['+', '-'])) {
        return i64::from_str_radix(signed, 2).ok().map(i128::from);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, radix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[2..], 16),
        [b'0', b'o' | b'O', ..] => (&unsigned[2..], 8),
        [b'0', b'b' | b'B', ..] => (&unsigned[2..], 2),
        [b'0', _, ..] => (&unsigned[1..], 8),
        _ => (unsigned, 10),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    match text.as_bytes()[0] {
        b'-' => Some(-magnitude).filter(|&number| number >= i64::MIN.into()),
        b'+' => Some(magnitude).filter(|&number| number <= i64::MAX.into()),
        _ => Some(magnitude),
    }
}

fn float(text: &str) -> Option<f64> {
    // Rust also reads "+inf" and "-nan", which are words here.
    let is_numeric = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    text.parse().ok().filter(|number: &f64| is_numeric && number.is_finite())
}
