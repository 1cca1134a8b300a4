//! The operators, and `size`.

use cel::common::ast::operators as op;

use super::{A, Args, B, Body, Function, ORDERED, Overload, Role, function, special};
use crate::cel::ast::Access;
use crate::cel::compare::{concatenate, contains, equal, order};
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint};
use crate::cel::value::{Fault, NO_OVERLOAD, OVERFLOW, Outcome, Val};

const NUMBERS: [Type; 3] = [Int, Uint, Double];

pub(super) fn declare() -> Vec<Overload> {
    let (list, map) = (Type::list(A), Type::map(A, B));
    let mut all = vec![
        special(op::CONDITIONAL, &[Bool, A, A], A, Body::Conditional),
        special(op::LOGICAL_AND, &[Bool, Bool], Bool, Body::Logical { decisive: false }),
        special(op::LOGICAL_OR, &[Bool, Bool], Bool, Body::Logical { decisive: true }),
        function(op::LOGICAL_NOT, &[Bool], Bool, |args| Ok(Val::Bool(!args.values[0].truth()?))),
        function(op::EQUALS, &[A, A], Bool, |args| are_equal(args).map(Val::Bool))
            .priced(Price::Equal)
            .in_role(Role::Equality),
        function(op::NOT_EQUALS, &[A, A], Bool, differ).priced(Price::Compare).in_role(Role::Equality),
        special(op::INDEX, &[list.clone(), Int], A, Body::Index(Access::Plain)).priced(Price::Element),
        special(op::INDEX, &[map.clone(), A], B, Body::Index(Access::Plain)).priced(Price::Element),
        function(op::IN, &[A, list.clone()], Bool, is_member).priced(Price::InList).in_role(Role::Membership),
        function(op::IN, &[A, map.clone()], Bool, is_member),
    ];
    for sized in [String, Bytes, list, map] {
        let size =
            || function("size", std::slice::from_ref(&sized), Int, |args| Ok(Val::Int(args.values[0].size() as i64)));
        all.extend([size(), size().on_receiver()]);
    }
    all.extend(arithmetic());
    all.extend(orderings());
    all
}

fn arithmetic() -> Vec<Overload> {
    let binary = |name, ty: &Type, code| function(name, &[ty.clone(), ty.clone()], ty.clone(), code);
    let plus: Function = |args| add(&args.values[0], &args.values[1]);
    let mut all = Vec::new();
    for number in &NUMBERS {
        all.extend([
            binary(op::ADD, number, plus),
            binary(op::SUBSTRACT, number, subtract),
            binary(op::MULTIPLY, number, multiply),
            binary(op::DIVIDE, number, divide),
        ]);
    }
    all.extend([
        binary(op::MODULO, &Int, remainder),
        binary(op::MODULO, &Uint, remainder),
        function(op::NEGATE, &[Int], Int, negate),
        function(op::NEGATE, &[Double], Double, negate),
        binary(op::ADD, &String, join).priced(Price::Concatenate),
        binary(op::ADD, &Bytes, join).priced(Price::Concatenate),
        binary(op::ADD, &Type::list(A), join).priced(Price::ConcatenateLists),
        binary(op::ADD, &Duration, plus),
        function(op::ADD, &[Timestamp, Duration], Timestamp, plus),
        function(op::ADD, &[Duration, Timestamp], Timestamp, plus),
        binary(op::SUBSTRACT, &Duration, subtract),
        function(op::SUBSTRACT, &[Timestamp, Duration], Timestamp, subtract),
        function(op::SUBSTRACT, &[Timestamp, Timestamp], Duration, subtract),
    ]);
    all
}

fn orderings() -> Vec<Overload> {
    let operators: [(_, Function); 4] = [
        (op::LESS, |args| Ok(Val::Bool(order(&args.values[0], &args.values[1])?.is_lt()))),
        (op::LESS_EQUALS, |args| Ok(Val::Bool(order(&args.values[0], &args.values[1])?.is_le()))),
        (op::GREATER, |args| Ok(Val::Bool(order(&args.values[0], &args.values[1])?.is_gt()))),
        (op::GREATER_EQUALS, |args| Ok(Val::Bool(order(&args.values[0], &args.values[1])?.is_ge()))),
    ];
    let mut all = Vec::new();
    for left in &ORDERED {
        let price = if matches!(left, String | Bytes) { Price::Compare } else { Price::Unit };
        for right in ORDERED.iter().filter(|right| *right == left || NUMBERS.contains(left) && NUMBERS.contains(right))
        {
            let pair = [left.clone(), right.clone()];
            all.extend(operators.map(|(name, code)| function(name, &pair, Bool, code).priced(price)));
        }
    }
    all
}

fn are_equal(args: &Args) -> Outcome<bool> {
    equal(&args.values[0], &args.values[1], args.meter)
}

/// Values that cannot be compared differ.
fn differ(args: &Args) -> Outcome {
    match are_equal(args) {
        Err(Fault::Error(_)) => Ok(Val::Bool(true)),
        outcome => Ok(Val::Bool(!outcome?)),
    }
}

fn is_member(args: &Args) -> Outcome {
    match args.values {
        [item, Val::List(list)] => contains(&list.items, item, args.meter).map(Val::Bool),
        [key, Val::Map(map)] => Ok(Val::Bool(map.find(key).is_some())),
        _ => Err(NO_OVERLOAD),
    }
}

fn join(args: &Args) -> Outcome {
    match args.values {
        [Val::String(left), Val::String(right)] => args.new_text(&[&**left, right].concat()),
        [Val::Bytes(left), Val::Bytes(right)] => Ok(Val::Bytes([&**left, right].concat().into())),
        [Val::List(left), Val::List(right)] => concatenate(left, right, args.meter),
        _ => Err(NO_OVERLOAD),
    }
}

pub(super) fn add(left: &Val, right: &Val) -> Outcome {
    match (left, right) {
        (Val::Duration(left), Val::Duration(right)) => left.checked_add(*right).map(Val::Duration).ok_or(OVERFLOW),
        (Val::Timestamp(time), Val::Duration(nanos)) | (Val::Duration(nanos), Val::Timestamp(time)) => {
            time.shifted(i128::from(*nanos)).map(Val::Timestamp)
        }
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left + right)),
        _ => on_integers(left, right, i128::checked_add),
    }
}

fn subtract(args: &Args) -> Outcome {
    match args.values {
        [Val::Duration(left), Val::Duration(right)] => left.checked_sub(*right).map(Val::Duration).ok_or(OVERFLOW),
        [Val::Timestamp(time), Val::Duration(nanos)] => time.shifted(-i128::from(*nanos)).map(Val::Timestamp),
        [Val::Timestamp(left), Val::Timestamp(right)] => {
            (left.unix_nanos() - right.unix_nanos()).try_into().map(Val::Duration).or(Err(OVERFLOW))
        }
        [Val::Double(left), Val::Double(right)] => Ok(Val::Double(left - right)),
        values => on_integers(&values[0], &values[1], i128::checked_sub),
    }
}

fn multiply(args: &Args) -> Outcome {
    match args.values {
        [Val::Double(left), Val::Double(right)] => Ok(Val::Double(left * right)),
        values => on_integers(&values[0], &values[1], i128::checked_mul),
    }
}

fn divide(args: &Args) -> Outcome {
    match args.values {
        [Val::Double(left), Val::Double(right)] => Ok(Val::Double(left / right)),
        [_, Val::Int(0) | Val::Uint(0)] => Err(Fault::error("division by zero")),
        values => on_integers(&values[0], &values[1], i128::checked_div),
    }
}

/// It fails wherever the division does.
fn remainder(args: &Args) -> Outcome {
    divide(args)?;
    on_integers(&args.values[0], &args.values[1], i128::checked_rem)
}

fn negate(args: &Args) -> Outcome {
    match &args.values[0] {
        Val::Double(number) => Ok(Val::Double(-number)),
        number => on_integers(&Val::Int(0), number, i128::checked_sub),
    }
}

fn on_integers(left: &Val, right: &Val, operation: fn(i128, i128) -> Option<i128>) -> Outcome {
    let result = match (left, right) {
        (Val::Int(left), Val::Int(right)) => {
            operation((*left).into(), (*right).into()).and_then(|wide| wide.try_into().ok()).map(Val::Int)
        }
        (Val::Uint(left), Val::Uint(right)) => {
            operation((*left).into(), (*right).into()).and_then(|wide| wide.try_into().ok()).map(Val::Uint)
        }
        _ => return Err(NO_OVERLOAD),
    };
    result.ok_or(OVERFLOW)
}
