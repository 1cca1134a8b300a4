//! Solves for the type variables of generic signatures and empty literals.

use std::cell::Cell;

use crate::cel::types::{Generic, Type};

/// A short expression can double a type at every step, so solving has a budget.
const MAX_STEPS: usize = 5_000_000;
const MAX_TYPE_DEPTH: usize = 300;

#[derive(Default)]
pub(super) struct Solver {
    bindings: Vec<Option<Type>>,
    /// The bindings that the attempt in progress has replaced.
    undo: Vec<(usize, Option<Type>)>,
    steps: Cell<usize>,
}

impl Solver {
    pub fn fresh(&mut self) -> Type {
        self.bindings.push(None);
        Type::Variable(self.bindings.len() - 1)
    }

    /// Once true, answers are meaningless.
    pub fn gave_up(&self) -> bool {
        self.steps.get() > MAX_STEPS
    }

    /// Makes each pair agree, or changes nothing.
    pub fn unify<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a Type, &'a Type)>) -> bool {
        self.undo.clear();
        let agree = pairs.into_iter().all(|(left, right)| self.agree(left, right));
        while !agree && let Some((variable, previous)) = self.undo.pop() {
            self.bindings[variable] = previous;
        }
        agree
    }

    /// The type with what is known so far filled in.
    pub fn resolve(&self, ty: &Type) -> Type {
        self.substitute(ty, false, 0)
    }

    /// The type with `dyn` for whatever stayed unknown.
    pub fn settle(&self, ty: &Type) -> Type {
        self.substitute(ty, true, 0)
    }

    fn step(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        !self.gave_up()
    }

    fn substitute(&self, ty: &Type, is_final: bool, depth: usize) -> Type {
        if depth > MAX_TYPE_DEPTH {
            self.steps.set(MAX_STEPS);
        }
        match ty {
            _ if !self.step() => Type::Dyn,
            Type::Variable(variable) => match &self.bindings[*variable] {
                Some(bound) => self.substitute(bound, is_final, depth),
                None if is_final => Type::Dyn,
                None => ty.clone(),
            },
            Type::Generic(generic, parameters) => {
                Type::Generic(*generic, parameters.iter().map(|ty| self.substitute(ty, is_final, depth + 1)).collect())
            }
            _ => ty.clone(),
        }
    }

    fn agree(&mut self, left: &Type, right: &Type) -> bool {
        match (left, right) {
            _ if !self.step() => true,
            (Type::Variable(left), Type::Variable(right)) if left == right => true,
            (other, Type::Variable(variable)) if self.bindings[*variable].is_some() => self.bind(*variable, other),
            (other, Type::Variable(variable)) if self.bind(*variable, other) => true,
            (Type::Variable(variable), other) => self.bind(*variable, other),
            (_, Type::Variable(_)) => false,
            (Type::Dyn, _) | (_, Type::Dyn) => true,
            (Type::Null, other) | (other, Type::Null) => is_nullable(other),
            (Type::Generic(Generic::Type, _), Type::Generic(Generic::Type, _)) => true,
            (Type::Generic(generic, left), Type::Generic(other, right)) => {
                generic == other && left.iter().zip(right.iter()).all(|(left, right)| self.agree(left, right))
            }
            _ => left == right,
        }
    }

    /// A variable that is already bound widens to the more general of the two types.
    fn bind(&mut self, variable: usize, ty: &Type) -> bool {
        let previous = self.bindings[variable].clone();
        let binding = match &previous {
            Some(bound) if !self.agree(ty, bound) => return false,
            Some(bound) => most_general(ty, bound),
            None => ty,
        };
        if self.occurs(variable, binding) {
            return previous.is_some();
        }
        self.bindings[variable] = Some(binding.clone());
        self.undo.push((variable, previous));
        true
    }

    fn occurs(&self, variable: usize, within: &Type) -> bool {
        match within {
            _ if !self.step() => true,
            Type::Variable(other) => {
                *other == variable || self.bindings[*other].as_ref().is_some_and(|bound| self.occurs(variable, bound))
            }
            _ => within.parameters().iter().any(|parameter| self.occurs(variable, parameter)),
        }
    }
}

pub(super) fn most_general<'a>(first: &'a Type, second: &'a Type) -> &'a Type {
    if covers(first, second) { first } else { second }
}

fn covers(general: &Type, specific: &Type) -> bool {
    match (general, specific) {
        (Type::Dyn | Type::Variable(_), _) => true,
        (Type::Generic(Generic::Type, _), Type::Generic(Generic::Type, _)) => true,
        (Type::Generic(generic, general), Type::Generic(other, specific)) => {
            generic == other && general.iter().zip(specific.iter()).all(|(general, specific)| covers(general, specific))
        }
        _ => general == specific,
    }
}

fn is_nullable(ty: &Type) -> bool {
    match ty {
        Type::Bool | Type::Int | Type::Uint | Type::Double | Type::String | Type::Bytes => false,
        Type::Generic(generic, _) => *generic == Generic::Optional,
        _ => true,
    }
}
