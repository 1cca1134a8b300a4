//! A class's inline patches, read as they are written: one that is refused or switched off may have run before.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_go::template::{Dialect, Template};
use serde_json::{Map, Value};

use super::namesakes::Namesakes;
use crate::admit::variables::Definitions;
use crate::base::json::Json;
use crate::base::release::Release;
use crate::load::manifest::{Object, parse_yaml};
use crate::topology::look_up;

/// These differ between a template, the object made from it and a Machine's copy.
const WRAPPERS: &[&str] = &[
    "spec",
    "template",
    "kubeadmConfigSpec",
    "clusterConfiguration",
    "serverConfig",
    "kthreesConfigSpec",
    "k0sConfigSpec",
    "provisioner",
];

/// Some of the field names on the way to a value. The same one fits a template, an object and a Machine's copy.
pub(super) type Place = Vec<String>;

/// The templates of the input.
pub(super) type Templates<'a> = Namesakes<Vec<&'a Arc<Object>>>;

pub(super) struct Script {
    pub definitions: Definitions,
    /// Those that take their value from variables.
    pub operations: Vec<Operation>,
    /// The lines that the class and its templates spell out.
    pub lines: Arc<BTreeSet<String>>,
}

pub(super) struct Operation {
    pub place: Place,
    /// The selector's `matchResources`.
    targets: Value,
    /// The template, or the path of the variable.
    pub text: String,
    source: ValueFrom,
}

enum ValueFrom {
    Variable,
    Template(Template),
    Unreadable,
}

impl Script {
    pub fn of(class: &Object, templates: &Templates) -> Self {
        let (operations, mut lines) = (Operation::all_in(class.value()).collect(), Vec::new());
        written_in(class.value()).for_each(|(operation, _)| lines_in(&operation["value"], &mut lines));
        let mut names = Vec::new();
        for part in ["infrastructure", "controlPlane", "workers"] {
            lines_in(&class.value()["spec"][part], &mut names);
        }
        let named =
            BTreeSet::from_iter(names).into_iter().flat_map(|name| templates.possible(class.namespace(), &name));
        named.flatten().for_each(|it| lines_in(&it.spec(), &mut lines));
        let definitions = Definitions::of_class(class.value(), Release::NEWEST);
        Self { definitions, operations, lines: BTreeSet::from_iter(lines).into() }
    }
}

/// Each operation of a class, with its selector's `matchResources`.
fn written_in(class: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let definitions = class.items_at("spec.patches").iter().flat_map(|patch| patch.items_at("definitions"));
    definitions.flat_map(|definition| {
        let targets = definition.at("selector.matchResources");
        definition.items_at("jsonPatches").iter().map(move |operation| (operation, targets))
    })
}

impl Operation {
    /// Those of a class that take their value from variables.
    pub fn all_in(class: &Value) -> impl Iterator<Item = Self> {
        written_in(class).filter_map(|(operation, targets)| Self::read(operation, targets))
    }

    fn read(operation: &Value, targets: &Value) -> Option<Self> {
        let (text, source) = match operation.str_at("valueFrom.variable") {
            "" => {
                let text = operation.at("valueFrom.template").as_str()?;
                (text, Template::parse(text, Dialect::Patch).map_or(ValueFrom::Unreadable, ValueFrom::Template))
            }
            path => (path, ValueFrom::Variable),
        };
        let segments = operation.str_at("path").split('/').skip(1);
        let names = segments.filter(|it| *it != "-" && it.parse::<usize>().is_err());
        let place = place_of(names.map(|name| name.replace("~1", "/").replace("~0", "~")).collect());
        Some(Self { place, targets: targets.clone(), text: text.into(), source })
    }

    /// `target` is a field of `matchResources`.
    pub fn is_for(&self, target: &str) -> bool {
        self.targets.has(target) && self.targets[target] != false
    }

    /// The variables that it may print, if it may print one value beside another. An empty name stands for any.
    pub fn mixed_variables(&self) -> Option<BTreeSet<String>> {
        let ValueFrom::Template(template) = &self.source else { return None };
        let holes =
            template.sketch().holes.into_iter().map(|(at, path)| (at, path.into_iter().next().unwrap_or_default()));
        let (places, variables): (BTreeSet<_>, BTreeSet<_>) = holes.filter(|(_, name)| name != "builtin").unzip();
        (places.len() > 1 || (!places.is_empty() && self.text.contains("range"))).then_some(variables)
    }

    /// `None` when it fails.
    pub fn output(&self, data: &Map<String, Value>) -> Option<Value> {
        match &self.source {
            ValueFrom::Variable => look_up(data, &self.text).cloned(),
            ValueFrom::Template(template) => parse_yaml(&template.render(data).ok()?.text).ok(),
            ValueFrom::Unreadable => None,
        }
    }

    /// Whether it may get at a variable without naming it.
    pub fn may_read_any(&self) -> bool {
        matches!(&self.source, ValueFrom::Template(_)) && Template::may_read_any(&self.text)
    }

    /// Whether it may write to this place.
    pub fn meets(&self, place: &Place) -> bool {
        let is_wide = |it: &Place| it.first().is_none_or(|name| WRAPPERS.contains(&name.as_str()));
        self.place.first() == place.first() || is_wide(&self.place) || is_wide(place)
    }
}

/// From the names of all the fields on the way to a value in a template.
pub(super) fn place_of(mut names: Vec<String>) -> Place {
    let wrappers = names.iter().take_while(|name| WRAPPERS.contains(&name.as_str())).count();
    names.drain(..wrappers.min(names.len().saturating_sub(1)));
    names
}

/// Adds the trimmed lines of every text, key and number in a value.
pub(super) fn lines_in(value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::String(text) => lines.extend(text.lines().map(str::trim).filter(|it| !it.is_empty()).map(Into::into)),
        Value::Number(number) => lines.push(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| lines_in(item, lines)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            lines.push(key.clone());
            lines_in(field, lines);
        }),
        Value::Null | Value::Bool(_) => {}
    }
}
