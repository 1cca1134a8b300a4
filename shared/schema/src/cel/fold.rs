//! Does ahead of time what the API server does ahead of time. That changes what a run costs, and makes a bad literal
//! an error of the definition.

use std::sync::Arc;

use capi_check_go::re2;

use super::ast::{Call, Expr, Kind};
use super::cost::Meter;
use super::eval::evaluate;
use super::library::Role;
use super::program::{CompileError, Compiled, invalid};
use super::value::{Fault, Val};

pub(super) fn fold(expr: &mut Expr) -> Compiled<()> {
    let mut has_constant_children = true;
    for child in expr.children_mut() {
        fold(child)?;
        has_constant_children &= child.constant().is_some();
    }
    let is_foldable = match &mut expr.kind {
        Kind::List(_) | Kind::Map(_) => true,
        Kind::Call(call) => {
            match call.function().role {
                Role::TakesPattern => compile_pattern(&mut call.args[1])?,
                Role::Membership => call.is_free = is_table_lookup(call),
                Role::Conversion | Role::Equality | Role::Ordinary => {}
            }
            call.function().role == Role::Conversion
        }
        _ => false,
    };
    if is_foldable && has_constant_children {
        expr.kind = match evaluate(expr, Vec::new(), &Meter::default()) {
            Ok(value) => Kind::Constant(value),
            Err(Fault::Error(reason)) => return invalid(format!("a literal is invalid: {reason}")),
            Err(Fault::Unsupported(reason)) => return Err(CompileError::Unsupported(reason)),
            Err(Fault::TooCostly) => return Ok(()),
        };
    }
    Ok(())
}

fn compile_pattern(argument: &mut Expr) -> Compiled<()> {
    if let Some(Val::String(source)) = argument.constant() {
        let regex = re2::compile(source).or_else(|reason| invalid(format!("a pattern is invalid: {reason}")))?;
        argument.kind = Kind::Constant(Val::Pattern(Arc::new((source.to_string(), regex))));
    }
    Ok(())
}

fn is_table_lookup(call: &Call) -> bool {
    matches!(call.args[1].constant(), Some(Val::List(list)) if list.items.iter().all(|item| item.key().is_ok()))
}
