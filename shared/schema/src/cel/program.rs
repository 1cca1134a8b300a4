//! From an expression's text to something that can run.

use std::thread;

use capi_check_go::budget;

use super::ast::Expr;
use super::check::{self, Environment};
use super::cost::{self, Meter};
use super::eval;
use super::fold::fold;
use super::library::{Libraries, Since};
use super::types::Type;
use super::value::{Outcome, Val};

/// The API server's limits.
const MAX_CHARACTERS: usize = 100_000;
pub(super) const MAX_NESTING: u16 = 250;

/// The parser recurses once for each operator of a chain, before anything can measure the chain.
const BASE_STACK_BYTES: usize = 64 << 20;
const STACK_BYTES_PER_CHARACTER: usize = 8 << 10;
/// What the parser really takes, of stack and heap.
const PARSER_BYTES_PER_CHARACTER: usize = 2 << 10;

pub(super) struct Program {
    expr: Expr,
    pub uses_old_self: bool,
    pub estimated_cost: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum CompileError {
    /// The API server refuses it too.
    Invalid(String),
    Unsupported(&'static str),
}

pub(super) type Compiled<T = Program> = Result<T, CompileError>;

pub(super) fn invalid<T>(reason: impl Into<String>) -> Compiled<T> {
    Err(CompileError::Invalid(reason.into()))
}

pub(super) fn too_deep<T>() -> Compiled<T> {
    invalid(format!("it nests more than {MAX_NESTING} levels deep"))
}

impl Program {
    pub fn compile(text: &str, environment: &Environment, result: &Type) -> Compiled {
        let characters = text.chars().count();
        if characters > MAX_CHARACTERS {
            return invalid(format!("it is longer than {MAX_CHARACTERS} characters"));
        }
        budget::spend(characters * PARSER_BYTES_PER_CHARACTER);
        thread::scope(|scope| {
            let compiler = thread::Builder::new()
                .stack_size(BASE_STACK_BYTES + characters * STACK_BYTES_PER_CHARACTER)
                .spawn_scoped(scope, budget::carried(|| Self::compile_here(text, environment, result)))
                .map_err(|_| CompileError::Unsupported("there is not enough memory to compile it"))?;
            let compiled = compiler.join().ok().and_then(Result::ok);
            budget::step();
            compiled.unwrap_or(Err(CompileError::Unsupported("the CEL parser failed on it")))
        })
    }

    fn compile_here(text: &str, environment: &Environment, result: &Type) -> Compiled {
        let (mut expr, uses_old_self) = check::check(&parse(text, environment.libraries)?, environment)?;
        if expr.ty != *result {
            return invalid(format!("it gives {}, not {result}", expr.ty));
        }
        let estimated_cost = cost::estimate(&expr, environment.shape, environment.libraries);
        fold(&mut expr)?;
        Ok(Program { expr, uses_old_self, estimated_cost })
    }

    pub fn run(&self, value: &Val, old: &Val, meter: &Meter) -> Outcome {
        eval::evaluate(&self.expr, vec![value.clone(), old.clone()], meter)
    }
}

/// Macros stay calls, since which of them exist depends on the Kubernetes version.
fn parse(text: &str, libraries: Libraries) -> Compiled<cel::IdedExpr> {
    let parser = cel::Env::default().parser().max_recursion_depth(MAX_NESTING).error_recovery_limit(1);
    let parser = parser.enable_ident_escape_syntax(libraries.has(Since::CelGo29));
    parser.parse(text).or_else(|failure| {
        if failure.errors.iter().any(|error| error.to_string().contains("Recursion limit")) {
            return too_deep();
        }
        match failure.errors.iter().find(|error| error.pos.0 > 0) {
            Some(error) => invalid(format!("syntax error at line {}, column {}", error.pos.0, error.pos.1)),
            None => invalid("syntax error"),
        }
    })
}
