//! The macros that bind variables: `all`, `map`, `optMap` and their kin.

use cel::IdedExpr as Syntax;
use cel::common::ast::Expr as SyntaxKind;

use super::Checker;
use crate::cel::ast::{Expr, Kind, Loop, LoopKind, OptionalMap};
use crate::cel::library::{ORDERED, Since};
use crate::cel::program::{Compiled, invalid};
use crate::cel::types::{Generic, Type};

const PAIR_MACROS: Since = Since::Library(32);

/// A macro call, with its arguments told apart.
struct Form<'a> {
    kind: LoopKind,
    variables: &'a [Syntax],
    filter: Option<&'a Syntax>,
    body: &'a Syntax,
}

impl Checker {
    /// `None` when the call is not a macro.
    pub(super) fn expand_macro(&mut self, name: &str, target: &Syntax, args: &[Syntax]) -> Option<Compiled<Expr>> {
        let (kind, variable_count, since) = match (name, args) {
            ("optMap", [variable, body]) => return Some(self.optional_map(target, variable, body, false)),
            ("optFlatMap", [variable, body]) => return Some(self.optional_map(target, variable, body, true)),
            ("all", [_, _]) => (LoopKind::All, 1, Since::Always),
            ("exists", [_, _]) => (LoopKind::Exists, 1, Since::Always),
            ("exists_one", [_, _]) => (LoopKind::ExistsOne, 1, Since::Always),
            ("existsOne", [_, _]) => return Some(invalid("with one variable, `existsOne` is spelt `exists_one`")),
            ("filter", [_, _]) | ("map", [_, _] | [_, _, _]) => (LoopKind::ToList, 1, Since::Always),
            ("sortBy", [_, _]) => (LoopKind::SortBy, 1, Since::EXTENDED_LISTS),
            ("all", [_, _, _]) => (LoopKind::All, 2, PAIR_MACROS),
            ("exists", [_, _, _]) => (LoopKind::Exists, 2, PAIR_MACROS),
            ("exists_one" | "existsOne", [_, _, _]) => (LoopKind::ExistsOne, 2, PAIR_MACROS),
            ("transformList", [_, _, _] | [_, _, _, _]) => (LoopKind::ToList, 2, PAIR_MACROS),
            ("transformMap", [_, _, _] | [_, _, _, _]) => (LoopKind::TransformMap, 2, PAIR_MACROS),
            ("transformMapEntry", [_, _, _] | [_, _, _, _]) => (LoopKind::TransformMapEntry, 2, PAIR_MACROS),
            _ => return None,
        };
        if !self.libraries.has(since) {
            let label = if variable_count == 2 { format!("{name}(key, value, …)") } else { name.to_owned() };
            return Some(invalid(self.libraries.explain_absence(&label, since)));
        }
        let (variables, rest) = args.split_at(variable_count);
        let (filter, body) = match rest {
            [condition] if name == "filter" => (Some(condition), &variables[0]),
            [condition, body] => (Some(condition), body),
            _ => (None, &rest[0]),
        };
        Some(self.comprehension(target, &Form { kind, variables, filter, body }))
    }

    fn comprehension(&mut self, target: &Syntax, form: &Form) -> Compiled<Expr> {
        let range = self.expr(target)?;
        let binds_pair = form.variables.len() == 2;
        let (key, value) = match &range.ty {
            Type::Generic(Generic::List, item) => (Type::Int, item[0].clone()),
            Type::Generic(Generic::Map, entry) => (entry[0].clone(), entry[1].clone()),
            unknown @ (Type::Dyn | Type::Variable(_)) => {
                self.expect(&Type::Dyn, unknown)?;
                (Type::Dyn, Type::Dyn)
            }
            other => return invalid(format!("a macro ranges over a list or map, not over {other}")),
        };
        let types = if range.ty.is(Generic::List) && !binds_pair { vec![value] } else { vec![key.clone(), value] };

        let outer_scope = self.variables.len();
        for (variable, ty) in form.variables.iter().zip(types) {
            self.declare(variable, ty, outer_scope)?;
        }
        let filter = form.filter.map(|condition| self.expr_of_type(condition, &Type::Bool)).transpose()?;
        let body = self.expr(form.body)?;
        self.variables.truncate(outer_scope);

        let ty = self.loop_result(form.kind, &range.ty, key, &body.ty)?;
        Ok(Expr { kind: Kind::Loop(Box::new(Loop { kind: form.kind, range, binds_pair, filter, body })), ty })
    }

    fn loop_result(&mut self, kind: LoopKind, range: &Type, key: Type, body: &Type) -> Compiled<Type> {
        match kind {
            LoopKind::All | LoopKind::Exists | LoopKind::ExistsOne => {
                self.expect(body, &Type::Bool)?;
                Ok(Type::Bool)
            }
            LoopKind::ToList => Ok(Type::list(body.clone())),
            LoopKind::TransformMap => Ok(Type::map(key, body.clone())),
            LoopKind::TransformMapEntry => {
                let entries = Type::map(self.solver.fresh(), self.solver.fresh());
                self.expect(body, &entries)?;
                Ok(entries)
            }
            LoopKind::SortBy => {
                if !ORDERED.iter().any(|ordered| self.solver.unify([(body, ordered)])) {
                    return invalid(format!("sortBy cannot order by {body}"));
                }
                let list = Type::list(self.solver.fresh());
                self.expect(range, &list)?;
                Ok(list)
            }
        }
    }

    fn optional_map(&mut self, target: &Syntax, variable: &Syntax, body: &Syntax, is_flat: bool) -> Compiled<Expr> {
        let content = self.solver.fresh();
        let source = self.expr_of_type(target, &Type::optional(content.clone()))?;
        let outer_scope = self.variables.len();
        self.declare(variable, content, outer_scope)?;
        let body = self.expr(body)?;
        self.variables.truncate(outer_scope);

        let ty = if is_flat { body.ty.clone() } else { Type::optional(body.ty.clone()) };
        let any_optional = Type::optional(self.solver.fresh());
        self.expect(&ty, &any_optional)?;
        Ok(Expr { kind: Kind::OptionalMap(Box::new(OptionalMap { source, body, is_flat })), ty })
    }

    fn declare(&mut self, variable: &Syntax, ty: Type, scope_start: usize) -> Compiled<()> {
        let SyntaxKind::Ident(name) = &variable.expr else {
            return invalid("a macro's variable must be a plain name");
        };
        if name == "__result__" || self.variables[scope_start..].iter().any(|(taken, _)| taken == name) {
            return invalid(format!("the variable name `{name}` is taken"));
        }
        self.variables.push((name.clone(), ty));
        Ok(())
    }
}
