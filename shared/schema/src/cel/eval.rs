//! Runs an expression, charging what the API server charges.

use std::collections::BTreeMap;

use super::ast::{Access, Call, Element, Expr, Kind, Loop, LoopKind, OptionalMap, Select};
use super::cost::{self, LIST_COST, MAP_COST, Meter};
use super::library::{Args, Body, Role, sort_by_keys};
use super::value::{Fault, Key, NO_OVERLOAD, Outcome, Val};

/// Comparing, printing and dropping a value all recurse.
const MAX_VALUE_DEPTH: usize = 300;

pub(super) fn evaluate(expr: &Expr, variables: Vec<Val>, meter: &Meter) -> Outcome {
    Evaluator { variables, meter }.eval(expr)
}

struct Evaluator<'a> {
    variables: Vec<Val>,
    meter: &'a Meter,
}

/// The verdict so far of `&&`, `||`, `all` or `exists`: one decisive operand outvotes the errors of the others.
struct Vote {
    decisive: bool,
    standing: Outcome<bool>,
}

impl Vote {
    fn new(decisive: bool) -> Vote {
        Vote { decisive, standing: Ok(!decisive) }
    }

    fn is_decided(&self) -> bool {
        self.standing == Ok(self.decisive)
    }

    fn cast(&mut self, operand: Outcome) -> Outcome<()> {
        match operand.and_then(|value| value.truth()) {
            Ok(truth) if truth == self.decisive => self.standing = Ok(truth),
            Err(error @ Fault::Error(_)) if self.standing.is_ok() => self.standing = Err(error),
            Ok(_) | Err(Fault::Error(_)) => {}
            Err(fatal) => return Err(fatal),
        }
        Ok(())
    }
}

impl Evaluator<'_> {
    fn eval(&mut self, expr: &Expr) -> Outcome {
        self.meter.charge(cost::to_enter(expr))?;
        self.follow(expr)
    }

    /// Evaluates a part of an access path such as `a.b[c]`, whose start is charged once for the whole path.
    fn follow(&mut self, expr: &Expr) -> Outcome {
        self.meter.work(1)?;
        let value = match &expr.kind {
            Kind::Constant(value) => Ok(value.clone()),
            Kind::Variable(slot) => self.variables[*slot].read(),
            Kind::Select(select) => self.select(select),
            Kind::Call(call) => self.call(call),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.comprehension(each),
            Kind::OptionalMap(map) => self.optional_map(map),
        }?;
        if value.depth() > MAX_VALUE_DEPTH {
            return Err(Fault::Unsupported("it builds a value that nests too deeply"));
        }
        Ok(value)
    }

    fn select(&mut self, select: &Select) -> Outcome {
        let operand = self.follow(&select.operand)?;
        let found = self.access(&operand, &Val::text(select.field.as_str()), select.access)?;
        found.ok_or_else(|| Fault::Error(format!("the field `{}` is not set", select.field).into()))
    }

    /// `None` when the key is absent and the access is plain. An optional operand makes any access optional.
    fn access(&self, operand: &Val, key: &Val, access: Access) -> Outcome<Option<Val>> {
        self.meter.inspect(key.in_clear()?)?;
        let found = match operand.content().unwrap_or(Some(operand)) {
            Some(Val::Map(map)) => map.find(key),
            Some(Val::List(list)) => {
                let index = key.whole_number().ok_or(NO_OVERLOAD)?;
                usize::try_from(index).ok().and_then(|index| list.items.get(index))
            }
            _ => None,
        };
        let found = found.map(Val::read).transpose()?;
        let is_optional = access == Access::Optional || matches!(operand, Val::Optional(_));
        self.meter.charge(u64::from(found.is_some() || !is_optional))?;
        Ok(match access {
            Access::Presence => Some(Val::Bool(found.is_some())),
            _ if is_optional => Some(Val::optional(found)),
            _ => found,
        })
    }

    fn call(&mut self, call: &Call) -> Outcome {
        let args = &call.args;
        match call.function().body {
            Body::Strict(_) => self.strict_call(call),
            Body::Logical { decisive } => {
                let mut vote = Vote::new(decisive);
                vote.cast(self.eval(&args[0]))?;
                if !vote.is_decided() {
                    vote.cast(self.eval(&args[1]))?;
                }
                vote.standing.map(Val::Bool)
            }
            Body::Conditional => {
                let branch = if self.eval(&args[0])?.truth()? { 1 } else { 2 };
                self.follow(&args[branch])
            }
            Body::Index(access) => {
                let (operand, key) = (self.follow(&args[0])?, self.follow(&args[1])?);
                self.access(&operand, &key, access)?.ok_or(Fault::error("a key or index does not exist"))
            }
            Body::Fallback { unwraps } => match self.eval(&args[0])? {
                Val::Optional(None) => self.eval(&args[1]),
                Val::Optional(Some(content)) if unwraps => content.read(),
                other => Ok(other),
            },
        }
    }

    fn strict_call(&mut self, call: &Call) -> Outcome {
        let mut values = Vec::with_capacity(call.args.len());
        for argument in &call.args {
            let value = self.eval(argument)?;
            self.meter.inspect(if call.function().role == Role::Equality { &value } else { value.in_clear()? })?;
            values.push(value);
        }
        let overload = call.overloads.iter().find(|overload| overload.takes(&values)).ok_or(NO_OVERLOAD)?;
        let Body::Strict(function) = overload.body else { return Err(NO_OVERLOAD) };
        // Charging first is what refuses a huge call before it runs.
        if !call.is_free {
            self.meter.charge(overload.price.actual(&values, self.meter)?)?;
        }
        function(&Args { values: &values, meter: self.meter })
    }

    fn list(&mut self, items: &[Element]) -> Outcome {
        self.meter.charge(LIST_COST)?;
        self.meter.allocate_items(items.len())?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.extend(self.element(item)?);
        }
        Ok(Val::list(values))
    }

    fn map(&mut self, entries: &[(Expr, Element)]) -> Outcome {
        self.meter.charge(MAP_COST)?;
        self.meter.allocate_items(entries.len())?;
        let mut map = BTreeMap::new();
        for (key, element) in entries {
            let key = self.eval(key)?.key()?;
            match self.element(element)? {
                Some(value) => map.insert(key, value),
                None => map.remove(&key),
            };
        }
        Ok(Val::map(map))
    }

    fn element(&mut self, element: &Element) -> Outcome<Option<Val>> {
        let value = self.eval(&element.value)?;
        if element.is_optional { Ok(value.content()?.cloned()) } else { Ok(Some(value)) }
    }

    fn optional_map(&mut self, map: &OptionalMap) -> Outcome {
        let cost_before = self.meter.expression_cost();
        let source = self.eval(&map.source)?;
        let Some(content) = source.content()? else {
            self.meter.charge(2)?;
            return Ok(Val::Optional(None));
        };
        // The API server evaluates the source a second time.
        self.meter.charge(self.meter.expression_cost() - cost_before + 2 + u64::from(!map.is_flat))?;
        self.variables.push(content.clone());
        let result = self.eval(&map.body);
        self.variables.pop();
        if map.is_flat { result } else { Ok(Val::optional(Some(result?))) }
    }

    fn comprehension(&mut self, each: &Loop) -> Outcome {
        let range = self.eval(&each.range)?;
        let mut rounds = rounds(&range, each.binds_pair)?;
        let result = match each.kind {
            LoopKind::All => self.quantify(each, &mut rounds, false),
            LoopKind::Exists => self.quantify(each, &mut rounds, true),
            _ => self.collect(each, &mut rounds).and_then(|results| self.finish(each.kind, &range, results)),
        };
        self.meter.charge(1)?;
        result
    }

    fn quantify(&mut self, each: &Loop, rounds: &mut Rounds, decisive: bool) -> Outcome {
        let mut vote = Vote::new(decisive);
        for round in rounds {
            if vote.is_decided() {
                self.meter.charge(cost::per_round(each.kind) - 1)?;
                break;
            }
            self.meter.charge(cost::per_round(each.kind))?;
            vote.cast(self.within(&round, each.binds_pair, &each.body))?;
        }
        vote.standing.map(Val::Bool)
    }

    /// The key and the body's value of each round that passes the filter.
    fn collect(&mut self, each: &Loop, rounds: &mut Rounds) -> Outcome<Vec<(Val, Val)>> {
        let mut results = Vec::new();
        for round in rounds {
            if let Some(filter) = &each.filter
                && !self.within(&round, each.binds_pair, filter)?.truth()?
            {
                continue;
            }
            let value = self.within(&round, each.binds_pair, &each.body)?;
            let cost = match each.kind {
                LoopKind::ExistsOne if !value.truth()? => continue,
                LoopKind::ToList | LoopKind::SortBy if each.body.constant().is_some() => {
                    cost::per_round(each.kind) - LIST_COST
                }
                kind => cost::per_round(kind),
            };
            self.meter.charge(cost)?;
            results.push((round.0, value));
        }
        Ok(results)
    }

    fn within(&mut self, (first, second): &(Val, &Val), binds_pair: bool, expr: &Expr) -> Outcome {
        let outer_scope = self.variables.len();
        self.variables.push(first.clone());
        if binds_pair {
            self.variables.push((*second).clone());
        }
        let result = self.eval(expr);
        self.variables.truncate(outer_scope);
        result
    }

    fn finish(&self, kind: LoopKind, range: &Val, results: Vec<(Val, Val)>) -> Outcome {
        match (kind, range) {
            (LoopKind::ExistsOne, _) => self.meter.charge(1).map(|()| Val::Bool(results.len() == 1)),
            (LoopKind::TransformMap | LoopKind::TransformMapEntry, _) => self.merge(kind, results),
            (LoopKind::SortBy, Val::List(list)) => {
                let keys: Vec<_> = results.into_iter().map(|(_, key)| key).collect();
                self.meter.charge(cost::to_compare_pairs(&keys).saturating_add(2))?;
                sort_by_keys(&list.items, &keys)
            }
            (LoopKind::SortBy, _) => Err(NO_OVERLOAD),
            _ => Ok(Val::list(results.into_iter().map(|(_, value)| value))),
        }
    }

    fn merge(&self, kind: LoopKind, results: Vec<(Val, Val)>) -> Outcome {
        let mut merged = BTreeMap::new();
        let mut insert = |key: Key, value: Val| {
            self.meter.allocate_items(1)?;
            merged.insert(key, value).map_or(Ok(()), |_| Err(Fault::error("a macro gives one key twice")))
        };
        for (key, value) in results {
            match (kind, value) {
                (LoopKind::TransformMap, value) => insert(key.key()?, value)?,
                (_, Val::Map(map)) => map.pairs().try_for_each(|(key, value)| insert(key.key()?, value.clone()))?,
                _ => return Err(NO_OVERLOAD),
            }
        }
        Ok(Val::map(merged))
    }
}

/// For each round of a macro, its first variable and what a second would be.
type Rounds<'a> = Box<dyn Iterator<Item = (Val, &'a Val)> + 'a>;

fn rounds(range: &Val, binds_pair: bool) -> Outcome<Rounds<'_>> {
    match range {
        Val::List(list) if binds_pair => Ok(Box::new((0..).map(Val::Int).zip(&list.items))),
        Val::List(list) => Ok(Box::new(list.items.iter().map(|item| (item.clone(), item)))),
        Val::Map(map) => Ok(Box::new(map.pairs())),
        _ => Err(NO_OVERLOAD),
    }
}
