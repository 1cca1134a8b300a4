//! Variables that may be passwords for all we know: their class is missing, or has passwords and no such name.
//!
//! A report does not show their values. They are not sought elsewhere, since most are ordinary words.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::fields::{Holds, definitions, visit_all};
use super::token::Salt;
use crate::json::Json;
use crate::kinds::{self, Kind};
use crate::manifest::Object;
use crate::report::Report;

/// The fields whose items are variables.
const LISTS: [&str; 2] = ["variables", "overrides"];

pub(super) struct Undefined {
    pub cluster: Arc<Object>,
    pub names: BTreeSet<String>,
}

impl Undefined {
    /// `classes` are the versions of the Cluster's class.
    pub fn of(cluster: &Arc<Object>, value: &mut Value, classes: &[Arc<Object>]) -> Option<Self> {
        let defined: BTreeSet<_> =
            classes.iter().flat_map(|class| definitions(class)).map(|definition| definition.str_at("name")).collect();
        let mut names = BTreeSet::new();
        visit_variables("", value.at_mut("spec.topology")?, &mut |name, _| {
            names.extend((!defined.contains(name)).then(|| name.to_owned()));
        });
        (!names.is_empty()).then(|| Self { cluster: cluster.clone(), names })
    }
}

/// Puts tokens for the texts in these variables, wherever the report gives them as variables.
pub(super) fn withhold(report: &mut Report, undefined: &[Undefined]) {
    // By name alone, since a manifest may leave its namespace to the check.
    let mut by_cluster: HashMap<_, BTreeSet<&str>> = HashMap::new();
    for Undefined { cluster, names } in undefined {
        by_cluster.entry(cluster.name()).or_default().extend(names.iter().map(String::as_str));
    }
    for cluster in &mut report.clusters {
        let Some(names) = by_cluster.get(&*cluster.name) else { continue };
        cluster
            .variables
            .iter_mut()
            .filter(|it| names.contains(&*it.name))
            .for_each(|it| withhold_texts(&mut it.value));
    }
    for update in &mut report.updates {
        let is_cluster = Kind::of(&update.object.api_version, &update.object.kind) == kinds::CLUSTER;
        let Some(names) = by_cluster.get(&*update.object.name).filter(|_| is_cluster) else { continue };
        for change in &mut update.changes {
            // An item that the path gives by its position may be any of them.
            let item = LISTS.iter().find_map(|list| change.path.split_once(&format!("{list}["))?.1.split(']').next());
            let is_inside = item.is_some_and(|item| names.contains(item) || item.parse::<usize>().is_ok());
            let field = change.path.rsplit('.').next().unwrap_or_default();
            for value in change.from.iter_mut().chain(&mut change.to) {
                if is_inside {
                    withhold_texts(value);
                }
                visit_variables(field, value, &mut |name, value| {
                    if names.contains(name) {
                        withhold_texts(value);
                    }
                });
            }
        }
    }
}

fn withhold_texts(value: &mut Value) {
    visit_all(value, Holds::Data, &mut |value, _| {
        if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
            *value = Salt::for_masks().token(text).into();
        }
    });
}

/// Gives the name and the value of each variable in a part of a Cluster that stands under `field`.
pub(super) fn visit_variables(field: &str, part: &mut Value, visitor: &mut dyn FnMut(&str, &mut Value)) {
    match part {
        Value::Array(variables) if LISTS.contains(&field) => {
            for variable in variables {
                let name = variable.str_at("name").to_owned();
                variable.get_mut("value").into_iter().for_each(|value| visitor(&name, value));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| visit_variables(field, item, visitor)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, part)| visit_variables(name, part, visitor)),
        _ => {}
    }
}
