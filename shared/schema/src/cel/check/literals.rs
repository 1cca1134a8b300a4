//! List and map literals, and the checks that wait until every type is known.

use cel::IdedExpr as Syntax;
use cel::common::ast::{EntryExpr, ListExpr, MapExpr};

use super::Checker;
use super::unify::most_general;
use crate::cel::ast::{Call, Element, Expr, Kind};
use crate::cel::library::interpolation::{self, Piece, Verb};
use crate::cel::program::{Compiled, invalid};
use crate::cel::types::Type;
use crate::cel::value::Val;

impl Checker {
    pub(super) fn list(&mut self, list: &ListExpr) -> Compiled<Expr> {
        let items = list.elements.iter().enumerate();
        let items = items
            .map(|(index, item)| self.element(item, list.optional_indices.binary_search(&index).is_ok()))
            .collect::<Compiled<Vec<_>>>()?;
        let ty = Type::list(self.common_type(items.iter().map(element_type)));
        Ok(Expr { kind: Kind::List(items), ty })
    }

    pub(super) fn map(&mut self, map: &MapExpr) -> Compiled<Expr> {
        let mut entries = Vec::new();
        for entry in &map.entries {
            let EntryExpr::MapEntry(entry) = &entry.expr else { return invalid("syntax error") };
            entries.push((self.expr(&entry.key)?, self.element(&entry.value, entry.optional)?));
        }
        let key = self.common_type(entries.iter().map(|(key, _)| &key.ty));
        let value = self.common_type(entries.iter().map(|(_, value)| element_type(value)));
        Ok(Expr { kind: Kind::Map(entries), ty: Type::map(key, value) })
    }

    fn element(&mut self, syntax: &Syntax, is_optional: bool) -> Compiled<Element> {
        let value = self.expr(syntax)?;
        if is_optional && value.ty != Type::Dyn && value.ty.optional_content().is_none() {
            return invalid(format!("`?` in a literal takes an optional, not {}", value.ty));
        }
        Ok(Element { value, is_optional })
    }

    fn common_type<'a>(&mut self, types: impl Iterator<Item = &'a Type>) -> Type {
        let join =
            |joined, next| if self.solver.unify([(joined, next)]) { most_general(joined, next) } else { &Type::Dyn };
        types.reduce(join).cloned().unwrap_or_else(|| self.solver.fresh())
    }

    /// Literals hold one type, except anywhere inside a call of `format`.
    pub(super) fn settle(&self, expr: &mut Expr, may_mix: bool) -> Compiled<()> {
        expr.ty = self.solver.settle(&expr.ty);
        let is_format = matches!(&expr.kind, Kind::Call(call) if call.function().name == interpolation::FUNCTION);
        for child in expr.children_mut() {
            self.settle(child, may_mix || is_format)?;
        }
        match &expr.kind {
            Kind::Call(call) if is_format => check_format(call),
            Kind::List(items) if !may_mix => check_uniform(items.iter().map(element_type)),
            Kind::Map(entries) if !may_mix => {
                check_uniform(entries.iter().map(|(key, _)| &key.ty))?;
                check_uniform(entries.iter().map(|(_, value)| element_type(value)))
            }
            _ => Ok(()),
        }
    }
}

fn element_type(element: &Element) -> &Type {
    element.value.ty.optional_content().filter(|_| element.is_optional).unwrap_or(&element.value.ty)
}

fn check_uniform<'a>(mut types: impl Iterator<Item = &'a Type>) -> Compiled<()> {
    let Some(first) = types.next() else { return Ok(()) };
    match types.find(|ty| *ty != first) {
        Some(other) => invalid(format!("a list or map literal mixes {first} and {other}")),
        None => Ok(()),
    }
}

fn check_format(call: &Call) -> Compiled<()> {
    let (Some(Val::String(template)), Kind::List(args)) = (call.args[0].constant(), &call.args[1].kind) else {
        return Ok(());
    };
    let pieces = interpolation::parse(template).or_else(invalid)?;
    let verbs: Vec<_> = pieces.iter().filter_map(Piece::verb).collect();
    if verbs.len() != args.len() {
        return invalid(format!("format() has {} clauses for {} arguments", verbs.len(), args.len()));
    }
    verbs.into_iter().zip(args).try_for_each(|(verb, argument)| check_clause(verb, &argument.value))
}

fn check_clause(verb: Verb, argument: &Expr) -> Compiled<()> {
    if !verb.takes(&argument.ty) {
        return invalid(format!("a clause of format() cannot print {}", argument.ty));
    }
    match &argument.kind {
        Kind::List(items) => items.iter().try_for_each(|item| check_clause(verb, &item.value)),
        Kind::Map(entries) => {
            entries.iter().try_for_each(|(key, entry)| check_clause(verb, key).and(check_clause(verb, &entry.value)))
        }
        _ => Ok(()),
    }
}
