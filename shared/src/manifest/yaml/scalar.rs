//! What a scalar means under YAML 1.1, as Go's YAML library reads it.

use std::borrow::Cow;

use granit_parser::{ScalarStyle, Tag};

pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
}

impl<'a> Scalar<'a> {
    pub fn resolve(text: Cow<'a, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Self, String> {
        let Some(tag) = tag else {
            return Ok(if matches!(style, ScalarStyle::Plain { .. }) { Self::plain(text) } else { Self::Text(text) });
        };
        match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
            Some("binary") => {
                let encoded: String = text.split_whitespace().collect();
                let bytes = data_encoding::BASE64.decode(encoded.as_bytes()).map_err(|_| "!!binary is not base64")?;
                Ok(Self::Text(String::from_utf8_lossy(&bytes).into_owned().into()))
            }
            Some(wanted @ ("null" | "bool" | "int" | "float")) => match (wanted, Self::plain(text)) {
                ("null", scalar @ Self::Null)
                | ("bool", scalar @ Self::Bool(_))
                | ("int" | "float", scalar @ Self::Integer(_))
                | ("float", scalar @ Self::Float(_)) => Ok(scalar),
                _ => Err(format!("the value is not a !!{wanted}")),
            },
            _ => Ok(Self::Text(text)),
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
            word if word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
                let digits = word.replace('_', "");
                integer(&digits).map(Self::Integer).or(float(&digits).map(Self::Float)).unwrap_or(Self::Text(text))
            }
            _ => Self::Text(text),
        }
    }

    pub fn write_value(&self, json: &mut Vec<u8>) -> Result<(), String> {
        match self {
            Self::Null => json.extend(b"null"),
            Self::Bool(flag) => json.extend(flag.to_string().bytes()),
            Self::Integer(number) => json.extend(number.to_string().bytes()),
            Self::Float(number) if !number.is_finite() => return Err("JSON has no infinity and no NaN".into()),
            // Go writes a whole float without a fraction, so `1.0` reaches the API server as an integer.
            Self::Float(number) if number.abs() < 1e21 => json.extend(number.to_string().bytes()),
            Self::Float(number) => json.extend(format!("{number:e}").bytes()),
            Self::Text(text) => serde_json::to_writer(json, text).map_err(|error| error.to_string())?,
        }
        Ok(())
    }

    /// JSON keys are strings, so `on:` becomes `"true"`.
    pub fn write_key(self, json: &mut Vec<u8>) -> Result<(), String> {
        let text = match self {
            Self::Null => return Err("a key cannot be null or empty".into()),
            Self::Bool(flag) => flag.to_string().into(),
            Self::Integer(number) => number.to_string().into(),
            Self::Float(number) => (number as f32).to_string().into(),
            Self::Text(text) => text,
        };
        Self::Text(text).write_value(json)
    }
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, radix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[2..], 16),
        [b'0', b'o' | b'O', ..] => (&unsigned[2..], 8),
        [b'0', b'b' | b'B', ..] => (&unsigned[2..], 2),
        [b'0', _, ..] => (&unsigned[1..], 8),
        _ => (unsigned, 10),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude }).filter(|&number| number >= i64::MIN.into())
}

fn float(text: &str) -> Option<f64> {
    // Rust also reads "+inf" and "-nan", which are words here.
    let is_numeric = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    text.parse().ok().filter(|number: &f64| is_numeric && number.is_finite())
}
