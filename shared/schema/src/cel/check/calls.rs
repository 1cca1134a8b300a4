//! Chooses the overloads that a call may mean.

use cel::IdedExpr as Syntax;
use cel::common::ast::{CallExpr, Expr as SyntaxKind, LiteralValue, operators};

use super::{Checker, qualified_name};
use crate::cel::ast::{Access, Call, Expr, Kind};
use crate::cel::library::{self, Overload};
use crate::cel::program::{Compiled, invalid};
use crate::cel::types::{Type, listed};

impl Checker {
    pub(super) fn call(&mut self, call: &CallExpr) -> Compiled<Expr> {
        let name = call.func_name.trim_start_matches('.');
        let Some(target) = call.target.as_deref() else {
            return self.global_call(name, &call.args);
        };
        if let Some(expanded) = self.expand_macro(name, target, &call.args) {
            return expanded;
        }
        let namespaced = qualified_name(target).map(|namespace| format!("{namespace}.{name}"));
        match namespaced.filter(|name| !library::overloads(name).is_empty()) {
            Some(name) => self.global_call(&name, &call.args),
            None => self.resolve(name, true, [target].into_iter().chain(&call.args)),
        }
    }

    fn global_call(&mut self, name: &str, args: &[Syntax]) -> Compiled<Expr> {
        match (name, args) {
            (operators::HAS, [argument]) => match &argument.expr {
                SyntaxKind::Select(select) => self.select(&select.operand, &select.field, Access::Presence),
                _ => invalid("has() takes a field selection, such as has(self.name)"),
            },
            (operators::OPT_SELECT, [operand, field]) => match &field.expr {
                SyntaxKind::Literal(LiteralValue::String(field)) => self.select(operand, field, Access::Optional),
                _ => invalid("a field name must follow `.?`"),
            },
            _ => self.resolve(name, false, args.iter()),
        }
    }

    fn resolve<'a>(&mut self, name: &str, is_method: bool, args: impl Iterator<Item = &'a Syntax>) -> Compiled<Expr> {
        let args = args.map(|argument| self.expr(argument)).collect::<Compiled<Vec<_>>>()?;
        let declared = library::overloads(name);
        let mut overloads = Vec::new();
        let mut result = None;
        let mut too_new = None;
        let libraries = self.libraries;
        let is_retired = |overload: &Overload| overload.until.is_some_and(|change| libraries.has(change));
        for overload in declared.iter().filter(|overload| overload.is_method == is_method && !is_retired(overload)) {
            let Some(ty) = self.apply(overload, &args) else { continue };
            if !self.libraries.has(overload.since) {
                too_new = Some(overload.since);
                continue;
            }
            overloads.push(overload);
            result = Some(if result.is_none_or(|earlier| earlier == ty) { ty } else { Type::Dyn });
        }
        match (result, too_new) {
            (Some(ty), _) => Ok(Expr { kind: Kind::Call(Call { overloads, args, is_free: false }), ty }),
            (None, Some(since)) => invalid(self.libraries.explain_absence(name, since)),
            (None, None) if declared.is_empty() => invalid(format!("there is no function `{name}`")),
            (None, None) => {
                let types: Vec<_> = args.iter().map(|argument| self.solver.settle(&argument.ty)).collect();
                invalid(mismatch(name, is_method, &types))
            }
        }
    }

    /// The type of the result, if the overload takes these arguments.
    fn apply(&mut self, overload: &Overload, args: &[Expr]) -> Option<Type> {
        if overload.parameters.len() != args.len() {
            return None;
        }
        let unknowns = [self.solver.fresh(), self.solver.fresh()];
        let parameters: Vec<_> = overload.parameters.iter().map(|ty| instantiate(ty, &unknowns)).collect();
        let fits = self.solver.unify(args.iter().map(|argument| &argument.ty).zip(&parameters));
        fits.then(|| self.solver.resolve(&instantiate(&overload.result, &unknowns)))
    }
}

fn instantiate(ty: &Type, unknowns: &[Type; 2]) -> Type {
    match ty {
        Type::Variable(index) => unknowns[*index].clone(),
        Type::Generic(generic, parameters) => {
            Type::Generic(*generic, parameters.iter().map(|parameter| instantiate(parameter, unknowns)).collect())
        }
        _ => ty.clone(),
    }
}

fn mismatch(name: &str, is_method: bool, types: &[Type]) -> String {
    match types {
        [receiver, rest @ ..] if is_method => format!("{receiver} has no method {name}({})", listed(rest)),
        _ => format!("`{}` does not take ({})", name.replace(['_', '@'], ""), listed(types)),
    }
}
