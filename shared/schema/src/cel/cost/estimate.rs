//! The most that an expression can cost on any value of its schema, as the API server reckons it.

use super::{LIST_COST, MAP_COST, Price, per_pair, per_round, scaled, to_build_list};
use crate::cel::ast::{Access, Call, Element, Expr, Kind, Loop, LoopKind, OptionalMap, Select};
use crate::cel::library::{Body, Libraries, Since};
use crate::cel::shape::{CONTENT_BYTES, Shape};
use crate::cel::types::{Generic, Type};
use crate::cel::value::Val;

/// Before this, `==` on Kubernetes' own types is priced by their sizes, and nothing tells those.
pub(super) const OWN_TYPES_PRICED: Since = Since::Linked(32);
/// Before this, `maxLength` does not bound an int-or-string.
const INT_OR_STRING_BOUNDED: Since = Since::Linked(34);

pub(in crate::cel) fn estimate(expr: &Expr, root: &Shape, libraries: Libraries) -> u64 {
    let variable = Facts { place: Place::At(root), ..Facts::default() };
    Estimator { root, libraries, variables: vec![variable; 2] }.expr(expr).cost
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub min: u64,
    pub max: u64,
}

impl Size {
    const UNKNOWN: Size = Size::up_to(u64::MAX);

    pub const fn up_to(max: u64) -> Size {
        Size { min: 0, max }
    }

    pub const fn exactly(size: u64) -> Size {
        Size { min: size, max: size }
    }

    fn union(self, other: Size) -> Size {
        Size { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// Where in the schema a value comes from.
#[derive(Clone, Copy, Default)]
enum Place<'a> {
    /// A literal or the result of a function.
    #[default]
    Computed,
    At(&'a Shape),
    /// The key of a map, which the API server takes to be empty.
    MapKey,
    /// Reached by a step that the schema does not have.
    Lost,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Field(&'a str),
    Element,
    Key,
    Index,
}

/// The sizes of the keys and values in a literal, or in a list that a macro built.
#[derive(Clone, Copy)]
struct Entries {
    is_list: bool,
    key: Size,
    value: Size,
}

impl Entries {
    fn union(left: Option<Entries>, right: Option<Entries>) -> Option<Entries> {
        let (left, right) = left.zip(right)?;
        Some(Entries { is_list: left.is_list, key: left.key.union(right.key), value: left.value.union(right.value) })
    }
}

#[derive(Clone, Copy, Default)]
struct Facts<'a> {
    cost: u64,
    size: Option<Size>,
    place: Place<'a>,
    entries: Option<Entries>,
}

impl Facts<'_> {
    fn size(&self) -> Size {
        self.size.unwrap_or(Size::UNKNOWN)
    }
}

/// What a function's price may depend on.
pub(super) struct Argument<'a> {
    pub expr: &'a Expr,
    pub size: Size,
    /// The most that an item can hold, if the argument is a list.
    pub item_size: u64,
}

struct Estimator<'a> {
    root: &'a Shape,
    libraries: Libraries,
    variables: Vec<Facts<'a>>,
}

impl<'a> Estimator<'a> {
    fn expr(&mut self, expr: &Expr) -> Facts<'a> {
        let mut fallback_size = None;
        let facts = match &expr.kind {
            Kind::Constant(Val::Type(_)) => Facts { cost: 1, place: Place::At(self.root), ..Facts::default() },
            Kind::Constant(value) => Facts { size: Some(Size::exactly(value.size())), ..Facts::default() },
            Kind::Variable(slot) => {
                fallback_size = self.variables[*slot].size;
                Facts { cost: 1, size: None, ..self.variables[*slot] }
            }
            Kind::Select(select) => self.select(select),
            Kind::Call(call) => self.call(call),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.comprehension(each),
            Kind::OptionalMap(map) => self.optional_map(map),
        };
        let scalar_size = is_scalar(&expr.ty).then_some(Size::exactly(1));
        Facts { size: facts.size.or(self.size_at(facts.place)).or(scalar_size).or(fallback_size), ..facts }
    }

    /// The API server takes the first step of any path for `self`, so a step from a computed value lands on the root.
    fn step(&self, from: Place<'a>, step: Step) -> Place<'a> {
        let shape = match (from, step) {
            (Place::Computed, _) => Some(self.root),
            (Place::At(shape), Step::Field(name)) => shape.field(name).map(|field| &**field),
            (Place::At(shape), Step::Element) => shape.element.as_deref(),
            (Place::At(shape), Step::Key) if shape.ty.is(Generic::Map) => return Place::MapKey,
            _ => None,
        };
        shape.map_or(Place::Lost, Place::At)
    }

    fn select(&mut self, select: &Select) -> Facts<'a> {
        let operand = self.expr(&select.operand);
        let has_fields = matches!(select.operand.ty, Type::Object(_) | Type::Generic(Generic::Map, _));
        let (cost, place) = match select.access {
            Access::Presence => (0, Place::Computed),
            Access::Optional => (1, Place::Computed),
            Access::Plain => (u64::from(has_fields), self.step(operand.place, Step::Field(&select.field))),
        };
        Facts { cost: operand.cost.saturating_add(cost), place, ..Facts::default() }
    }

    fn call(&mut self, call: &Call) -> Facts<'a> {
        let args: Vec<_> = call.args.iter().map(|argument| self.expr(argument)).collect();
        let argument_cost = total(args.iter().map(|argument| argument.cost));
        let own = match (call.function().body, call.function().price) {
            (Body::Conditional, _) => {
                return Facts {
                    cost: args[0].cost.saturating_add(args[1].cost.max(args[2].cost)),
                    size: Some(args[1].size().union(args[2].size())),
                    entries: Entries::union(args[1].entries, args[2].entries),
                    place: Place::Computed,
                };
            }
            (Body::Logical { .. }, _) => Facts::default(),
            (_, Price::Identity) => Facts { cost: 1, place: Place::Computed, ..args[0] },
            (_, Price::Element) => {
                let size = args[0].entries.map(|entries| entries.value);
                Facts { cost: 1, size, place: self.step(args[0].place, Step::Element), entries: None }
            }
            _ => self.dearest_overload(call, &args),
        };
        Facts { cost: own.cost.saturating_add(argument_cost), ..own }
    }

    fn dearest_overload(&self, call: &Call, args: &[Facts<'a>]) -> Facts<'a> {
        let describe = |(expr, facts): (_, &Facts<'a>)| {
            let item_size = match facts.place {
                Place::Computed => None,
                place => self.size_at(self.step(place, Step::Element)),
            };
            Argument { expr, size: facts.size(), item_size: item_size.unwrap_or(Size::UNKNOWN).max }
        };
        let arguments: Vec<_> = call.args.iter().zip(args).map(describe).collect();
        let mut facts = Facts::default();
        for overload in &call.overloads {
            let (cost, size) = overload.price.worst_case(overload, &arguments, self.libraries);
            facts.cost = facts.cost.max(cost);
            facts.size = facts.size.into_iter().chain(size).reduce(Size::union);
            if overload.price == Price::ConcatenateLists {
                facts.entries = Entries::union(args[0].entries, args[1].entries);
            }
        }
        facts
    }

    fn list(&mut self, items: &[Element]) -> Facts<'a> {
        let (cost, value) = self.each(items.iter().map(|item| &item.value));
        Facts {
            cost: cost.saturating_add(LIST_COST),
            size: Some(Size::exactly(items.len() as u64)),
            entries: Some(Entries { is_list: true, key: Size::exactly(1), value }),
            place: Place::Computed,
        }
    }

    fn map(&mut self, entries: &[(Expr, Element)]) -> Facts<'a> {
        let (key_cost, key) = self.each(entries.iter().map(|(key, _)| key));
        let (value_cost, value) = self.each(entries.iter().map(|(_, entry)| &entry.value));
        Facts {
            cost: total([key_cost, value_cost, MAP_COST]),
            size: Some(Size::exactly(entries.len() as u64)),
            entries: Some(Entries { is_list: false, key, value }),
            place: Place::Computed,
        }
    }

    /// The cost of them all, and the size of any one.
    fn each<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>) -> (u64, Size) {
        let all: Vec<_> = exprs.map(|expr| self.expr(expr)).collect();
        let size = all.iter().map(Facts::size).reduce(Size::union);
        (total(all.iter().map(|facts| facts.cost)), size.unwrap_or(Size::exactly(0)))
    }

    fn comprehension(&mut self, each: &Loop) -> Facts<'a> {
        let range = self.expr(&each.range);
        let outer_scope = self.variables.len();
        self.declare(each, &range);
        let filter_cost = each.filter.as_ref().map_or(0, |filter| self.expr(filter).cost);
        let body = self.expr(&each.body);
        self.variables.truncate(outer_scope);

        let rounds = range.size().max;
        let (setup, size, entries) = match each.kind {
            LoopKind::All | LoopKind::Exists => (1, None, None),
            LoopKind::ExistsOne => (2, None, None),
            LoopKind::TransformMap | LoopKind::TransformMapEntry => (1 + MAP_COST, Some(range.size()), None),
            LoopKind::ToList => {
                let entries = Entries { is_list: true, key: Size::exactly(1), value: Size::up_to(body.size().max) };
                (1 + LIST_COST, Some(range.size()), Some(entries))
            }
            LoopKind::SortBy => {
                let pairs = rounds.saturating_mul(rounds);
                let is_text = matches!(each.body.ty, Type::String | Type::Bytes | Type::Dyn);
                let sorting = to_build_list(scaled(pairs, per_pair(is_text)));
                (sorting.saturating_add(3 + 2 * LIST_COST), Some(Size::up_to(pairs)), None)
            }
        };
        let looping = rounds.saturating_mul(total([filter_cost, body.cost, per_round(each.kind)]));
        Facts { cost: total([range.cost, setup, looping]), size, entries, place: Place::Computed }
    }

    fn declare(&mut self, each: &Loop, range: &Facts<'a>) {
        let is_list = range.entries.map_or(each.range.ty.is(Generic::List), |entries| entries.is_list);
        let variable = |step, size| Facts { place: self.step(range.place, step), size, ..Facts::default() };
        let key = variable(if is_list { Step::Index } else { Step::Key }, range.entries.map(|entries| entries.key));
        let value = variable(Step::Element, range.entries.map(|entries| entries.value));
        match (each.binds_pair, is_list) {
            (true, _) => self.variables.extend([key, value]),
            (false, true) => self.variables.push(value),
            (false, false) => self.variables.push(key),
        }
    }

    fn optional_map(&mut self, map: &OptionalMap) -> Facts<'a> {
        let source = self.expr(&map.source);
        self.variables.push(Facts::default());
        let body = self.expr(&map.body);
        self.variables.pop();
        let calls = if map.is_flat { 2 } else { 3 };
        Facts { cost: total([source.cost, source.cost, body.cost, LIST_COST, calls]), ..Facts::default() }
    }

    fn size_at(&self, place: Place) -> Option<Size> {
        match place {
            Place::At(shape) if shape.ty == Type::Dyn && !self.libraries.has(INT_OR_STRING_BOUNDED) => {
                Some(Size::up_to(CONTENT_BYTES))
            }
            Place::At(shape) => Some(Size::up_to(shape.max_size)),
            Place::MapKey => Some(Size::exactly(0)),
            Place::Computed | Place::Lost => None,
        }
    }
}

fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Int | Type::Uint | Type::Double | Type::Duration | Type::Timestamp)
        || ty.optional_content().is_some_and(is_scalar)
}

fn total(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}
