//! The type checker: from the parser's tree to a typed expression.
//!
//! The API server refuses an ill-typed rule. Neither the `cel` crate nor kube-cel checks types, so they would accept it.

mod calls;
mod literals;
mod macros;
mod unify;

use cel::IdedExpr as Syntax;
use cel::common::ast::{Expr as SyntaxKind, LiteralValue, operators};

use self::unify::Solver;
use super::ast::{Access, Expr, Kind, OLD_SELF, Select};
use super::escape::{escape, is_reserved};
use super::library::{Libraries, Since};
use super::program::{CompileError, Compiled, MAX_NESTING, invalid, too_deep};
use super::shape::{Fields, Shape};
use super::types::{Generic, Type};
use super::value::Val;
use crate::syntax::closest;

/// What the evaluator can recurse through on a small stack. The API server counts only some kinds of nesting.
const MAX_DEPTH: usize = 300;
const RESERVED_FIELD_NAMES: Since = Since::Library(31);
const PROTOBUF: CompileError = CompileError::Unsupported("it uses a Protocol Buffers type");

pub(super) struct Environment<'a> {
    pub shape: &'a Shape,
    pub optional_old_self: bool,
    pub libraries: Libraries,
}

/// Also tells whether the expression reads `oldSelf`.
pub(super) fn check(syntax: &Syntax, environment: &Environment) -> Compiled<(Expr, bool)> {
    let ty = &environment.shape.ty;
    let old = if environment.optional_old_self { Type::optional(ty.clone()) } else { ty.clone() };
    let mut checker = Checker {
        libraries: environment.libraries,
        variables: vec![("self".into(), ty.clone()), ("oldSelf".into(), old)],
        solver: Solver::default(),
        uses_old_self: false,
        depth: 0,
        nesting: 0,
    };
    let checked = checker.expr(syntax).and_then(|mut expr| checker.settle(&mut expr, false).map(|()| expr));
    if checker.solver.gave_up() {
        return Err(CompileError::Unsupported("its types are too large to check"));
    }
    Ok((checked?, checker.uses_old_self))
}

struct Checker {
    libraries: Libraries,
    variables: Vec<(String, Type)>,
    solver: Solver,
    uses_old_self: bool,
    depth: usize,
    nesting: u16,
}

impl Checker {
    fn expr(&mut self, syntax: &Syntax) -> Compiled<Expr> {
        let nests = u16::from(counts_as_nesting(syntax));
        self.depth += 1;
        self.nesting += nests;
        if self.nesting > MAX_NESTING {
            return too_deep();
        }
        if self.depth > MAX_DEPTH {
            return Err(CompileError::Unsupported("it nests too deeply to evaluate"));
        }
        let expr = match &syntax.expr {
            SyntaxKind::Literal(literal) => Ok(constant(literal)),
            SyntaxKind::Ident(name) => self.identifier(name.trim_start_matches('.')),
            SyntaxKind::Select(select) => match qualified_name(syntax).and_then(|name| self.type_name(&name)) {
                Some(expr) => expr,
                None => self.select(&select.operand, &select.field, Access::Plain),
            },
            SyntaxKind::Call(call) => self.call(call),
            SyntaxKind::List(list) => self.list(list),
            SyntaxKind::Map(map) => self.map(map),
            SyntaxKind::Struct(message) if message.type_name.contains("google.protobuf.") => Err(PROTOBUF),
            SyntaxKind::Struct(message) => invalid(format!("there is no type `{}` to construct", message.type_name)),
            SyntaxKind::Comprehension(_) | SyntaxKind::Unspecified => invalid("syntax error"),
        }?;
        self.depth -= 1;
        self.nesting -= nests;
        Ok(Expr { ty: self.solver.resolve(&expr.ty), kind: expr.kind })
    }

    fn expr_of_type(&mut self, syntax: &Syntax, wanted: &Type) -> Compiled<Expr> {
        let expr = self.expr(syntax)?;
        self.expect(&expr.ty, wanted)?;
        Ok(expr)
    }

    fn expect(&mut self, found: &Type, wanted: &Type) -> Compiled<()> {
        if self.solver.unify([(found, wanted)]) {
            return Ok(());
        }
        invalid(format!("expected {} but found {found}", self.solver.resolve(wanted)))
    }

    fn identifier(&mut self, name: &str) -> Compiled<Expr> {
        if let Some(slot) = self.variables.iter().rposition(|(variable, _)| variable == name) {
            self.uses_old_self |= slot == OLD_SELF;
            return Ok(Expr { kind: Kind::Variable(slot), ty: self.variables[slot].1.clone() });
        }
        self.type_name(name).unwrap_or_else(|| invalid(format!("there is no variable `{name}`")))
    }

    fn type_name(&self, name: &str) -> Option<Compiled<Expr>> {
        let scalars = [Type::Null, Type::Bool, Type::Int, Type::Uint, Type::Double, Type::String, Type::Bytes];
        let others = [
            Type::Duration,
            Type::Timestamp,
            Type::list(Type::Dyn),
            Type::map(Type::Dyn, Type::Dyn),
            Type::optional(Type::Dyn),
            Type::type_of(Type::Dyn),
        ];
        let network = self.libraries.has(Since::NETWORK).then_some([Type::Ip, Type::Cidr]);
        match scalars.into_iter().chain(others).chain(network.into_iter().flatten()).find(|ty| ty.name() == name) {
            Some(ty) => Some(Ok(Expr { kind: Kind::Constant(Val::Type(ty.name())), ty: Type::type_of(ty) })),
            None => name.starts_with("google.protobuf.").then_some(Err(PROTOBUF)),
        }
    }

    fn select(&mut self, operand: &Syntax, field: &str, access: Access) -> Compiled<Expr> {
        let operand = self.expr(operand)?;
        let content = operand.ty.optional_content();
        let found = match content.unwrap_or(&operand.ty) {
            Type::Generic(Generic::Map, parameters) => parameters[1].clone(),
            Type::Object(fields) => self.field(fields, field)?,
            unknown @ (Type::Dyn | Type::Variable(_)) => {
                self.expect(&Type::Dyn, unknown)?;
                Type::Dyn
            }
            other => return invalid(format!("{other} has no fields, so `.{field}` cannot follow it")),
        };
        let ty = match access {
            Access::Presence => Type::Bool,
            Access::Plain if content.is_none() => found,
            Access::Plain | Access::Optional => Type::optional(found),
        };
        Ok(Expr { kind: Kind::Select(Box::new(Select { operand, field: field.into(), access })), ty })
    }

    fn field(&self, fields: &Fields, name: &str) -> Compiled<Type> {
        let escaped = escape(name).filter(|_| is_reserved(name) && self.libraries.has(RESERVED_FIELD_NAMES));
        if let Some(shape) = fields.0.get(escaped.as_deref().unwrap_or(name)) {
            return Ok(shape.ty.clone());
        }
        let respelled = escape(name).filter(|spelling| fields.0.contains_key(spelling));
        let nearest = respelled.as_deref().or_else(|| closest(name, fields.0.keys().map(String::as_str)));
        let hint = nearest.map(|known| format!(" (did you mean `{known}`?)"));
        invalid(format!("the schema has no field `{name}`{}", hint.unwrap_or_default()))
    }
}

fn constant(literal: &LiteralValue) -> Expr {
    let (value, ty) = match literal {
        LiteralValue::Null => (Val::Null, Type::Null),
        LiteralValue::Boolean(truth) => (Val::Bool(*truth.inner()), Type::Bool),
        LiteralValue::Int(number) => (Val::Int(*number.inner()), Type::Int),
        LiteralValue::UInt(number) => (Val::Uint(*number.inner()), Type::Uint),
        LiteralValue::Double(number) => (Val::Double(*number.inner()), Type::Double),
        LiteralValue::String(text) => (Val::text(text.inner()), Type::String),
        LiteralValue::Bytes(bytes) => (Val::Bytes(bytes.inner().into()), Type::Bytes),
    };
    Expr { kind: Kind::Constant(value), ty }
}

/// `a.b.c`, when the expression is nothing more. No type or namespace has more than three parts.
fn qualified_name(syntax: &Syntax) -> Option<String> {
    let mut parts = Vec::new();
    let mut rest = syntax;
    while let SyntaxKind::Select(select) = &rest.expr
        && parts.len() < 2
    {
        parts.insert(0, select.field.as_str());
        rest = &select.operand;
    }
    let SyntaxKind::Ident(first) = &rest.expr else { return None };
    parts.insert(0, first.trim_start_matches('.'));
    Some(parts.join("."))
}

/// Selections, methods and the operators that chain to the left. Brackets were counted by the parser.
fn counts_as_nesting(syntax: &Syntax) -> bool {
    match &syntax.expr {
        SyntaxKind::Select(_) => true,
        SyntaxKind::Call(call) => {
            let is_logical = [operators::LOGICAL_AND, operators::LOGICAL_OR].contains(&call.func_name.as_str());
            call.target.is_some() || call.func_name.starts_with(['_', '@']) && !is_logical
        }
        _ => false,
    }
}
