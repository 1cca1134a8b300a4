//! The choices that are worth trying at a place, from its schema and from what templates compare it with.

use std::collections::{BTreeMap, HashSet};

use capi_check_go::template::outline::{Handling, Key, Use};
use capi_check_schema::path::{FieldPath, Step};
use capi_check_schema::{Node, Type};
use serde_json::{Value, json};

use super::choice::{BUILTIN, Choice, Dimension};
use super::cluster::{self, Mould};
use super::values::{ENTRY, Variable, Want, around, child, matches_of, versions_around};
use crate::sensitive::looks_secret;

/// A place that a schema declares.
pub(super) struct Place<'a> {
    pub path: FieldPath,
    pub node: &'a Node,
    variable: &'a Variable<'a>,
    /// It and its holders, where a Cluster may leave them out and gets no default. The innermost is first.
    optional: Vec<FieldPath>,
    is_secret: bool,
    /// Whether a rule or an alternative above it may tie it to other fields.
    is_tied: bool,
}

/// Where a chain of fields leaves the schemas.
pub(super) struct Undeclared<'a> {
    /// Up to the first key that is not declared.
    pub path: FieldPath,
    /// The schema of its holder, unless it would be a variable.
    pub holder: Option<&'a Node>,
}

impl<'a> Place<'a> {
    pub fn of(mould: &'a Mould, keys: &[Key]) -> Result<Self, Undeclared<'a>> {
        let name = keys[0].name().unwrap_or_default();
        let path = FieldPath::root().field(name);
        let Some(variable) = mould.variables.get(name) else { return Err(Undeclared { path, holder: None }) };
        let node = variable.schema.root();
        let optional = Vec::from_iter((!variable.is_required && node.default.is_none()).then(|| path.clone()));
        let mut place = Self { path, node, variable, optional, is_secret: node.is_password(), is_tied: false };
        for key in &keys[1..] {
            let step = match key {
                Key::Field(name) => Step::Field(name.clone()),
                Key::Index(index) => Step::Index(*index),
                Key::Each if place.node.kind == Some(Type::Array) => Step::Index(0),
                Key::Each if place.node.values().is_some() => Step::Field(ENTRY.into()),
                Key::Each => break,
            };
            place = place.below(step)?;
        }
        Ok(place)
    }

    fn below(&self, step: Step) -> Result<Self, Undeclared<'a>> {
        let path = self.path.join(&[step.clone()].into_iter().collect());
        let Some(node) = child(self.node, &step) else { return Err(Undeclared { path, holder: Some(self.node) }) };
        let is_optional = matches!(&step, Step::Field(name) if !self.node.required.contains(name));
        let own = (is_optional && node.default.is_none()).then(|| path.clone());
        let optional = own.into_iter().chain(self.optional.iter().cloned()).collect();
        let Node { rules, all_of, any_of, one_of, not, .. } = self.node;
        let is_tied = self.is_tied || not.is_some() || rules.len() + all_of.len() + any_of.len() + one_of.len() > 0;
        Ok(Self {
            path,
            node,
            optional,
            is_tied,
            is_secret: self.is_secret || node.is_password(),
            variable: self.variable,
        })
    }

    /// Its declared fields, or its first item or entry.
    pub fn parts(&self) -> impl Iterator<Item = Self> {
        let fields = self.node.properties.keys().cloned().chain(self.node.values().map(|_| ENTRY.into()));
        let steps = fields.map(Step::Field).chain(self.node.items.as_ref().map(|_| Step::Index(0)));
        steps.filter_map(|step| self.below(step).ok())
    }

    pub fn choice(&self, want: Want) -> Choice {
        let is_secret = |value: &Value| {
            let named_so = |step: &Step| matches!(step, Step::Field(name) if looks_secret(name, value));
            self.is_secret || self.path.steps().iter().any(named_so)
        };
        let is_shown = matches!(&want, Want::Exactly(value) if value.is_boolean() || !is_secret(value));
        Choice { path: self.path.clone(), want, is_shown }
    }

    /// Each value of its own, whatever reads it, and its absence.
    pub fn choices(&self) -> Vec<Choice> {
        let wants = match self.members() {
            Some(members) => members.into_iter().map(Want::Exactly).collect(),
            None => vec![Want::Filled],
        };
        let absent = self.optional.first().filter(|it| **it == self.path).map(|_| Want::Absent);
        wants.into_iter().chain(absent).map(|want| self.choice(want)).collect()
    }

    fn members(&self) -> Option<Vec<Value>> {
        match self.node.kind {
            _ if !self.node.allowed.is_empty() => Some(self.node.allowed.clone()),
            Some(Type::Boolean) => Some(vec![true.into(), false.into()]),
            _ => None,
        }
    }

    fn dimension(&self, uses: &[&Use]) -> Dimension {
        let (node, members) = (self.node, self.members());
        let is_unconstrained = node.pattern.is_none() && node.rules.is_empty() && node.all_of.is_empty();
        let is_complete = !self.is_tied
            && uses.iter().all(|it| !it.path.contains(&Key::Each))
            && (members.is_some()
                || (uses.iter().all(|it| it.handling == Handling::Plain)
                    && is_unconstrained
                    && node.kind.as_ref().is_some_and(|kind| *kind != Type::Number)));
        let constants = constants_of(uses);
        let wants = match members {
            Some(mut members) => {
                members.sort_by_key(|member| !constants.contains(member));
                members.into_iter().map(Want::Exactly).collect()
            }
            None => self.wants_for(constants),
        };
        let absent = |path: &FieldPath| Choice { path: path.clone(), want: Want::Absent, is_shown: true };
        let choices = wants.into_iter().map(|want| self.choice(want)).chain(self.optional.iter().map(absent));
        let zero = [json!(""), json!(0)].into_iter().find(|it| self.variable.schema.keywords_allow(node, it));
        let zero = zero.map(|it| self.choice(Want::Exactly(it)));
        Dimension { path: self.path.clone(), choices: choices.collect(), is_complete, zero }
    }

    fn wants_for(&self, constants: Vec<Value>) -> Vec<Want> {
        let fitting = |values: Vec<Value>| {
            values.into_iter().filter(|it| self.variable.schema.keywords_allow(self.node, it)).map(Want::Exactly)
        };
        match self.node.kind {
            Some(Type::Object) => [Want::Filled, Want::Full].into_iter().chain(fitting(vec![json!({})])).collect(),
            Some(Type::Array) => {
                let counts = constants.iter().filter_map(Value::as_u64).map(|count| Want::Items(count as usize));
                let lists = constants.iter().filter(|it| it.is_string()).map(|it| json!([it])).collect();
                let others = [Want::Filled, Want::Full].into_iter().chain(counts).chain(fitting(vec![json!([])]));
                fitting(lists).chain(others).collect()
            }
            _ => {
                let other = self.variable.scalars(self.node).find(|it| !constants.contains(it));
                let other = other.filter(|_| !constants.is_empty()).map(Want::Exactly);
                fitting(constants).chain([Want::Filled]).chain(other).collect()
            }
        }
    }
}

/// What the uses compare with, and the values next to that.
fn constants_of(uses: &[&Use]) -> Vec<Value> {
    let mut found = Vec::new();
    for used in uses {
        if used.handling == Handling::Version {
            let versions = used.constants.iter().flat_map(versions_around).chain([cluster::VERSION.into()]);
            found.extend(versions.map(Value::from));
            continue;
        }
        for constant in &used.constants {
            match constant {
                Value::Number(number) => found.extend(around(number).map(Value::from)),
                _ => found.push(constant.clone()),
            }
        }
        found.extend(used.patterns.iter().filter_map(|it| matches_of(it, 1).into_iter().next()).map(Value::from));
    }
    let mut seen = HashSet::new();
    found.retain(|it| seen.insert(it.clone()));
    found
}

/// Holders come before their parts. What no schema declares is always absent, and so has none.
pub(super) fn of<'u>(mould: &Mould, uses: impl IntoIterator<Item = &'u Use>) -> Vec<Dimension> {
    let mut places: BTreeMap<FieldPath, (Place, Vec<&Use>)> = BTreeMap::new();
    let mut dimensions = Vec::new();
    for used in uses {
        if used.path[0].name() == Some(BUILTIN) {
            let dimension = mould.setting(used, constants_of(&[used]));
            let is_same = |it: &Dimension| it.choices == dimension.choices && it.is_complete == dimension.is_complete;
            if !dimensions.iter().any(is_same) {
                dimensions.push(dimension);
            }
        } else if let Ok(place) = Place::of(mould, &used.path) {
            places.entry(place.path.clone()).or_insert((place, Vec::new())).1.push(used);
        }
    }
    places.values().map(|(place, uses)| place.dimension(uses)).chain(dimensions).collect()
}
