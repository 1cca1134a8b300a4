//! Resource quantities such as `1.5Gi` and `100m`.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Args, Overload, comparisons, function, method};
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, Bool, Double, Int, String as Text};
use crate::cel::value::{Fault, NO_OVERLOAD, Outcome, Val};

const NOT_A_QUANTITY: Fault = Fault::error("a string is not a quantity");
const TOO_LARGE: Fault = Fault::Unsupported("a quantity has more than 29 digits");
const NANO: i64 = -9;
const MAX_BINARY_NANOS: i128 = i64::MAX as i128 * 1_000_000_000;

#[derive(Clone, Copy, Debug)]
pub(in crate::cel) struct Quantity {
    nanos: i128,
    /// The power of ten by which Kubernetes scales its 64-bit form, if it has one. `isInteger` looks only at that
    /// form, so `1.5k` is an integer while `1000m` and `1.5Ki` are not.
    scale: Option<i64>,
    is_sum: bool,
}

#[derive(Clone, Copy)]
enum Suffix {
    PowerOfTen(i64),
    PowerOfTwo(i64),
}

/// Whether both texts are quantities of one amount, such as `0.5` and `500m`.
pub fn same_quantity(a: &str, b: &str) -> bool {
    compare_quantities(a, b).is_some_and(Ordering::is_eq)
}

/// The order of two amounts. `None` unless both texts are quantities.
pub fn compare_quantities(a: &str, b: &str) -> Option<Ordering> {
    Some(Quantity::parse(a).ok()?.order(&Quantity::parse(b).ok()?))
}

pub(super) fn declare() -> Vec<Overload> {
    let one = &[Type::Quantity];
    let mut all = vec![
        function("quantity", &[Text], Type::Quantity, |args| Quantity::parse(args.text(0)?).map(Quantity::value))
            .priced(Price::Scan),
        function("isQuantity", &[Text], Bool, is_quantity).priced(Price::Scan),
        function("sign", one, Int, |args| Ok(Val::Int(operand(args, 0)?.nanos.signum() as i64))),
        method("isInteger", one, Bool, |args| Ok(Val::Bool(operand(args, 0)?.integer().is_some()))),
        method("asInteger", one, Int, |args| {
            operand(args, 0)?.integer().map(Val::Int).ok_or(Fault::error("a quantity is not an integer"))
        }),
        method("asApproximateFloat", one, Double, |args| Ok(Val::Double(operand(args, 0)?.approximately()))),
    ];
    for other in [Type::Quantity, Int] {
        let pair = &[Type::Quantity, other];
        all.push(method("add", pair, Type::Quantity, |args| sum(args, 1)));
        all.push(method("sub", pair, Type::Quantity, |args| sum(args, -1)));
    }
    all.extend(comparisons(&Type::Quantity));
    all
}

fn is_quantity(args: &Args) -> Outcome {
    Ok(Val::Bool(!matches!(Quantity::parse(args.text(0)?), Err(Fault::Error(_)))))
}

fn operand(args: &Args, index: usize) -> Outcome<Quantity> {
    match &args.values[index] {
        Val::Quantity(quantity) => Ok(**quantity),
        Val::Int(number) => Ok(Quantity { nanos: i128::from(*number) * 1_000_000_000, scale: Some(0), is_sum: false }),
        _ => Err(NO_OVERLOAD),
    }
}

fn sum(args: &Args, sign: i128) -> Outcome {
    let (left, right) = (operand(args, 0)?, operand(args, 1)?);
    let nanos = right.nanos.checked_mul(sign).and_then(|term| left.nanos.checked_add(term)).ok_or(TOO_LARGE)?;
    let scale = left.scale.zip(right.scale).map(|(left_scale, right_scale)| match (left.nanos, right.nanos) {
        (_, 0) => left_scale,
        (0, _) => right_scale,
        _ => left_scale.min(right_scale),
    });
    let scale = scale.filter(|scale| i64::try_from(digits_at(nanos, *scale)).is_ok());
    Ok(Quantity { nanos, scale, is_sum: true }.value())
}

fn digits_at(nanos: i128, scale: i64) -> i128 {
    power_of_ten(scale - NANO).map_or(0, |unit| nanos / unit)
}

fn power_of_ten(exponent: i64) -> Option<i128> {
    10_i128.checked_pow(exponent.try_into().ok()?)
}

impl Quantity {
    pub fn equals(&self, other: &Quantity) -> Outcome<bool> {
        if other.is_sum {
            return Err(Fault::error("Kubernetes cannot compare with the result of add() or sub() on the right of =="));
        }
        Ok(self.nanos == other.nanos)
    }

    pub(super) fn order(&self, other: &Quantity) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }

    fn value(self) -> Val {
        Val::Quantity(Arc::new(self))
    }

    fn integer(self) -> Option<i64> {
        self.scale.filter(|scale| *scale >= 0).and_then(|_| digits_at(self.nanos, 0).try_into().ok())
    }

    fn approximately(self) -> f64 {
        let scale = self.scale.unwrap_or(NANO);
        digits_at(self.nanos, scale) as f64 * 10_f64.powi(scale.min(f64::MAX_10_EXP.into()) as i32)
    }

    fn parse(text: &str) -> Outcome<Quantity> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = leading_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), leading_digits);
        let suffix = Suffix::parse(suffix).filter(|_| !text.is_empty()).ok_or(NOT_A_QUANTITY)?;

        let significant = whole.trim_start_matches('0');
        let scale = suffix.compact_scale(significant.len().max(1) as i64, fraction.len() as i64);
        if scale.is_none() && whole.is_empty() && fraction.is_empty() {
            return Err(NOT_A_QUANTITY);
        }
        let digits: i128 = format!("0{significant}{fraction}").parse().or(Err(TOO_LARGE))?;
        let magnitude = match suffix {
            Suffix::PowerOfTen(exponent) => to_nanos(digits, exponent - fraction.len() as i64),
            Suffix::PowerOfTwo(exponent) => {
                let nanos =
                    digits.checked_mul(1 << exponent).and_then(|digits| to_nanos(digits, -(fraction.len() as i64)));
                nanos.map(|nanos| nanos.min(MAX_BINARY_NANOS))
            }
        };
        let sign = if text.starts_with('-') { -1 } else { 1 };
        Ok(Quantity { nanos: sign * magnitude.ok_or(TOO_LARGE)?, scale, is_sum: false })
    }
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Anything smaller than a nano is rounded up.
fn to_nanos(digits: i128, scale: i64) -> Option<i128> {
    if scale >= NANO && digits > 0 {
        return digits.checked_mul(power_of_ten(scale - NANO)?);
    }
    Some(power_of_ten(NANO - scale).map_or(digits.signum(), |unit| digits / unit + (digits % unit).signum()))
}

impl Suffix {
    fn parse(text: &str) -> Option<Suffix> {
        let rank = |names: &[&str]| names.iter().position(|name| *name == text).map(|rank| rank as i64);
        if let Some(rank) = rank(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            return Some(Suffix::PowerOfTen(NANO + 3 * rank));
        }
        if let Some(rank) = rank(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
            return Some(Suffix::PowerOfTwo(10 * (rank + 1)));
        }
        let exponent: i64 = text.strip_prefix(['e', 'E'])?.parse().ok()?;
        Some(Suffix::PowerOfTen((exponent as i32).into()))
    }

    /// Kubernetes chooses its 64-bit form by counting digits.
    fn compact_scale(self, whole_digits: i64, fraction_digits: i64) -> Option<i64> {
        match self {
            Suffix::PowerOfTen(exponent) => {
                Some(exponent - fraction_digits).filter(|scale| *scale >= NANO && whole_digits + fraction_digits <= 18)
            }
            Suffix::PowerOfTwo(exponent) => {
                (fraction_digits == 0 && whole_digits + exponent * 3 / 10 <= 14).then_some(0)
            }
        }
    }
}
