//! `'%s of %d'.format([a, b])`.

use data_encoding::HEXLOWER;

use super::conversions::scalar_text;
use super::strings::quote;
use super::{Args, ORDERED, Overload, method};
use crate::cel::cost::{Meter, Price};
use crate::cel::types::{Generic, Type};
use crate::cel::value::{Fault, NO_OVERLOAD, Outcome, Val};

pub(in crate::cel) const FUNCTION: &str = "format";
const DEFAULT_PRECISION: usize = 6;
const MAX_PRECISION: usize = 15;

pub(in crate::cel) enum Piece<'a> {
    Text(&'a str),
    Clause(Verb),
}

#[derive(Clone, Copy)]
pub(in crate::cel) enum Verb {
    String,
    Decimal,
    Fixed { precision: usize },
    Scientific,
    Binary,
    Octal,
    Hex { is_upper: bool },
}

pub(super) fn declare() -> Vec<Overload> {
    vec![method(FUNCTION, &[Type::String, Type::list(Type::Dyn)], Type::String, format).priced(Price::Scan)]
}

pub(in crate::cel) fn parse(template: &str) -> Result<Vec<Piece<'_>>, &'static str> {
    const BAD_CLAUSE: &str = "format() has a clause that is not one of %s %d %f %e %b %o %x %X %%";
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, mut clause)) = rest.split_once('%') {
        pieces.push(Piece::Text(text));
        let mut precision = None;
        if let Some(digits) = clause.strip_prefix('.') {
            clause = digits.trim_start_matches(|c: char| c.is_ascii_digit());
            precision = Some(digits[..digits.len() - clause.len()].parse().or(Err(BAD_CLAUSE))?);
        }
        pieces.push(match clause.bytes().next() {
            Some(b'%') if precision.is_none() => Piece::Text("%"),
            Some(b's') => Piece::Clause(Verb::String),
            Some(b'd') => Piece::Clause(Verb::Decimal),
            Some(b'f') => Piece::Clause(Verb::Fixed { precision: precision.unwrap_or(DEFAULT_PRECISION) }),
            Some(b'e') => Piece::Clause(Verb::Scientific),
            Some(b'b') => Piece::Clause(Verb::Binary),
            Some(b'o') => Piece::Clause(Verb::Octal),
            Some(letter @ (b'x' | b'X')) => Piece::Clause(Verb::Hex { is_upper: letter == b'X' }),
            _ => return Err(BAD_CLAUSE),
        });
        rest = &clause[1..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

impl Piece<'_> {
    pub fn verb(&self) -> Option<Verb> {
        match self {
            Piece::Text(_) => None,
            Piece::Clause(verb) => Some(*verb),
        }
    }
}

impl Verb {
    pub fn takes(self, ty: &Type) -> bool {
        match (self, ty) {
            (_, Type::Dyn) => true,
            (Verb::String, Type::Generic(generic, _)) => *generic != Generic::Optional,
            (Verb::String, _) => *ty == Type::Null || ORDERED.contains(ty),
            (Verb::Fixed { .. } | Verb::Scientific, _) => matches!(ty, Type::Double | Type::String),
            (_, Type::Int | Type::Uint) | (Verb::Binary, Type::Bool) => true,
            (Verb::Hex { .. }, _) => matches!(ty, Type::String | Type::Bytes),
            _ => false,
        }
    }

    fn print(self, value: &Val, meter: &Meter) -> Outcome<String> {
        const LOCALISED: Fault = Fault::Unsupported("it formats a number by the API server's locale rules");
        let integer = value.whole_number().filter(|_| !matches!(value, Val::Double(_)));
        let sign = if integer.is_some_and(i128::is_negative) { "-" } else { "" };
        Ok(match (self, value, integer.map(i128::unsigned_abs)) {
            (Verb::String, Val::List(_) | Val::Map(_), _) => literal(value, meter)?,
            (Verb::String, ..) | (Verb::Decimal, _, Some(_)) => scalar_text(value)?,
            (Verb::Binary, Val::Bool(truth), _) => u8::from(*truth).to_string(),
            (Verb::Binary, _, Some(magnitude)) => format!("{sign}{magnitude:b}"),
            (Verb::Octal, _, Some(magnitude)) => format!("{sign}{magnitude:o}"),
            (Verb::Hex { is_upper: true }, ..) => Verb::Hex { is_upper: false }.print(value, meter)?.to_uppercase(),
            (Verb::Hex { .. }, _, Some(magnitude)) => format!("{sign}{magnitude:x}"),
            (Verb::Hex { .. }, Val::String(text), _) => HEXLOWER.encode(text.as_bytes()),
            (Verb::Hex { .. }, Val::Bytes(bytes), _) => HEXLOWER.encode(bytes),
            (Verb::Fixed { precision }, Val::Double(number), _) if number.is_finite() && precision <= MAX_PRECISION => {
                with_separators(*number, precision)
            }
            (Verb::Fixed { .. } | Verb::Scientific, Val::Double(_), _) => return Err(LOCALISED),
            (Verb::Fixed { .. } | Verb::Scientific, Val::String(text), _)
                if ["NaN", "Infinity", "-Infinity"].contains(&&**text) =>
            {
                return Err(LOCALISED);
            }
            _ => return Err(NO_OVERLOAD),
        })
    }
}

fn format(args: &Args) -> Outcome {
    let mut values = args.items(1)?.iter();
    let mut output = String::new();
    for piece in parse(args.text(0)?).map_err(Fault::error)? {
        let text = match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Clause(verb) => {
                verb.print(values.next().ok_or(Fault::error("format() has too few arguments"))?, args.meter)?
            }
        };
        args.meter.allocate_bytes(text.len())?;
        output.push_str(&text);
    }
    Ok(Val::text(output))
}

/// `1,234.50`
fn with_separators(number: f64, precision: usize) -> String {
    let mut text = format!("{number:.precision$}");
    let first_digit = usize::from(text.starts_with('-'));
    let mut group_start = text.find('.').unwrap_or(text.len());
    while group_start > first_digit + 3 {
        group_start -= 3;
        text.insert(group_start, ',');
    }
    text
}

/// A value as it appears inside a list or map.
fn literal(value: &Val, meter: &Meter) -> Outcome<String> {
    let text = match value {
        Val::List(list) => {
            let items = list.items.iter().map(|item| literal(item, meter));
            format!("[{}]", items.collect::<Outcome<Vec<_>>>()?.join(", "))
        }
        Val::Map(map) => {
            let entries = map.pairs().map(|(key, value)| Ok((literal(&key, meter)?, literal(value, meter)?)));
            let mut entries = entries.collect::<Outcome<Vec<_>>>()?;
            entries.sort();
            let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}:{value}")).collect();
            format!("{{{}}}", entries.join(", "))
        }
        Val::String(text) => quote(text),
        Val::Bytes(_) => format!("b{}", quote(&scalar_text(value)?)),
        Val::Double(number) if number.is_finite() => format!("{number:.DEFAULT_PRECISION$}"),
        Val::Double(_) => quote(&scalar_text(value)?),
        Val::Duration(_) => format!("duration({})", quote(&scalar_text(value)?)),
        Val::Timestamp(_) => format!("timestamp({})", quote(&scalar_text(value)?)),
        _ => scalar_text(value)?,
    };
    meter.allocate_items(1)?;
    meter.allocate_bytes(text.len())?;
    Ok(text)
}
