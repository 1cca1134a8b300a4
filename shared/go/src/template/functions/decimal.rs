//! Sprig's float arithmetic, which is exact in decimal: `addf 0.1 0.2` is `0.3`.

use super::Parameter::Any;
use super::math::to_float;
use super::{Function, fixed, variadic};
use crate::template::error::{Fault, Outcome};
use crate::template::number::digits_and_exponent;
use crate::template::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("add1f", &[Any], |call| fold(&[call.any(0).clone(), Value::int(1)], Decimal::plus)),
    variadic("addf", &[], Any, |call| fold(call.arguments, Decimal::plus)),
    variadic("subf", &[Any], Any, |call| fold(call.arguments, Decimal::minus)),
    variadic("mulf", &[Any], Any, |call| fold(call.arguments, Decimal::times)),
    variadic("divf", &[Any], Any, |call| {
        if call.arguments[1..].iter().any(|divisor| to_float(divisor) == 0.0) {
            return Err(Fault::execution("division by zero"));
        }
        fold(call.arguments, Decimal::over)
    }),
];

/// A quotient is rounded to this many decimal places.
const QUOTIENT_PLACES: i32 = 16;

fn fold(operands: &[Value], combine: fn(Decimal, Decimal) -> Option<Decimal>) -> Outcome<Value> {
    let operands = operands.iter().map(|operand| Decimal::new(to_float(operand))).collect::<Option<Vec<_>>>();
    let mut operands = operands.ok_or_else(|| Fault::execution("an operand is infinite or NaN"))?.into_iter();
    let first = operands.next().unwrap_or_default();
    let total = operands.try_fold(first, combine).and_then(Decimal::to_float);
    total.map(Value::Float).ok_or_else(|| Fault::unpredictable("the exact result needs more than 38 digits"))
}

/// `digits` times ten to the `exponent`. Each operation gives `None` on overflow.
#[derive(Clone, Copy, Default)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    fn new(number: f64) -> Option<Self> {
        let (digits, exponent) = digits_and_exponent(&format!("{number:e}"));
        let places = digits.trim_start_matches('-').len() as i32 - 1;
        Some(Self { digits: digits.parse().ok()?, exponent: exponent - places })
    }

    fn to_float(self) -> Option<f64> {
        format!("{}e{}", self.digits, self.exponent).parse().ok()
    }

    /// The digits of both numbers at one exponent, and that exponent.
    fn align(self, other: Self) -> Option<(i128, i128, i32)> {
        let exponent = self.exponent.min(other.exponent);
        let scale = |number: Self| number.digits.checked_mul(10i128.checked_pow(number.exponent.abs_diff(exponent))?);
        Some((scale(self)?, scale(other)?, exponent))
    }

    fn plus(self, other: Self) -> Option<Self> {
        let (left, right, exponent) = self.align(other)?;
        Some(Self { digits: left.checked_add(right)?, exponent })
    }

    fn minus(self, other: Self) -> Option<Self> {
        self.plus(Self { digits: -other.digits, ..other })
    }

    fn times(self, other: Self) -> Option<Self> {
        Some(Self { digits: self.digits.checked_mul(other.digits)?, exponent: self.exponent + other.exponent })
    }

    /// Halves round away from zero.
    fn over(self, other: Self) -> Option<Self> {
        let (dividend, divisor, _) = Self { exponent: self.exponent + QUOTIENT_PLACES, ..self }.align(other)?;
        let rounds_away = 2 * dividend.checked_rem(divisor)?.unsigned_abs() >= divisor.unsigned_abs();
        let adjustment = if rounds_away { dividend.signum() * divisor.signum() } else { 0 };
        let mut quotient = Self { digits: dividend / divisor + adjustment, exponent: -QUOTIENT_PLACES };
        while quotient.digits != 0 && quotient.digits % 10 == 0 {
            quotient = Self { digits: quotient.digits / 10, exponent: quotient.exponent + 1 };
        }
        Some(quotient)
    }
}
