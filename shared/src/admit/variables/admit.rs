//! Defaulting and validating a Cluster's values, as the mutating webhook does.

use std::collections::HashMap;

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest_in_order;
use serde_json::{Value, json};

use super::definitions::{Definition, Definitions, SCHEMA, Variable};
use super::lists::{self, CLUSTER_LEVEL, List};
use super::{Places, numbers, passwords};
use crate::base::json::Json;
use crate::base::release::{Behaviour, Release};
use crate::load::field_error::FieldError;
use crate::report::codes::variables as codes;

/// The `definitionFrom` of a value that serves every definition of its name.
const ANY_SOURCE: &str = "";

impl Definitions {
    /// Fills in the defaults of `spec.topology.variables` and of every override, and checks the result.
    ///
    /// Without `old` this is also what the topology controller does on every reconcile. From v1.8 a conflict is an
    /// error here, as it is to the controller; the webhook passes over such a class, which never reconciles.
    pub fn admit(&self, cluster: &mut Value, old: Option<&Value>) -> Vec<FieldError> {
        let mut issues = check_definition_from(cluster, self.release);
        if !self.selects_by_source() && !self.conflicts().is_empty() {
            issues.extend(self.conflicts().into_iter().map(|name| self.unusable_conflict(name)));
            return issues;
        }
        self.add_absent(cluster);
        issues.extend(self.missing_required(cluster.items_at(CLUSTER_LEVEL)));
        if let Some(entries) = cluster.at_mut(CLUSTER_LEVEL).and_then(Value::as_array_mut) {
            issues.extend(self.admit_list(List { path: FieldPath::of(CLUSTER_LEVEL), entries }, old));
        }
        for list in lists::overrides(cluster, self.release) {
            issues.extend(self.admit_list(list, old));
        }
        issues
    }

    /// The defaults of [`Self::admit`], with nothing checked.
    pub fn fill_defaults(&self, cluster: &mut Value) {
        self.add_absent(cluster);
        passwords::entries_of(cluster, &mut |entry| {
            let definition = self.variables.get(entry.str_at("name")).map(|variable| &variable.definitions[0]);
            if let Some((Ok(schema), value)) = definition.map(|it| &it.schema).zip(entry.get_mut("value")) {
                schema.apply_defaults(value);
            }
        });
    }

    fn add_absent(&self, cluster: &mut Value) {
        let defaults = self.absent_defaults(cluster.items_at(CLUSTER_LEVEL));
        if !defaults.is_empty() {
            cluster.set_at(CLUSTER_LEVEL, cluster.items_at(CLUSTER_LEVEL).iter().cloned().chain(defaults).collect());
        }
    }

    fn selects_by_source(&self) -> bool {
        self.release.has(Behaviour::DefinitionFromSelects)
    }

    fn source_of<'a>(&self, entry: &'a Value) -> &'a str {
        if self.selects_by_source() { entry.str_at("definitionFrom") } else { ANY_SOURCE }
    }

    /// The definitions that no entry serves, each with the `definitionFrom` that a new entry for it would have.
    fn unserved(&self, entries: &[Value]) -> Vec<(&str, &Definition, &str)> {
        let mut sources: HashMap<&str, Vec<&str>> = HashMap::new();
        for entry in entries {
            sources.entry(entry.str_at("name")).or_default().push(self.source_of(entry));
        }
        let mut unserved = Vec::new();
        for (name, variable) in &self.variables {
            let given = sources.get(name.as_str()).map_or(&[][..], Vec::as_slice);
            if given.is_empty() && !variable.has_conflict {
                unserved.push((name.as_str(), &variable.definitions[0], ANY_SOURCE));
            } else if !given.contains(&ANY_SOURCE) {
                let others =
                    variable.definitions.iter().filter(|definition| !given.contains(&definition.source.as_str()));
                unserved.extend(others.map(|definition| (name.as_str(), definition, definition.source.as_str())));
            }
        }
        unserved
    }

    /// Only a default at the root of its schema creates a variable.
    fn absent_defaults(&self, entries: &[Value]) -> Vec<Value> {
        let entry = |(name, definition, source): (&str, &Definition, &str)| {
            let default = definition.schema.as_ref().ok()?.root().default.as_ref()?;
            let mut entry = json!({"name": name, "value": default});
            if source != ANY_SOURCE {
                entry["definitionFrom"] = source.into();
            }
            Some(entry)
        };
        self.unserved(entries).into_iter().filter_map(entry).collect()
    }

    fn missing_required(&self, entries: &[Value]) -> Vec<FieldError> {
        let missing = |(name, definition, source): (&str, &Definition, &str)| {
            let scope = if source == ANY_SOURCE { String::new() } else { format!(" with definitionFrom {source:?}") };
            let message = format!("the class requires a value for variable {name:?}{scope}");
            FieldError::new(&codes::MISSING_VARIABLE, FieldPath::of(CLUSTER_LEVEL), message)
                .help(format!("add it to {CLUSTER_LEVEL}; an override does not count"))
                .related(definition.place.field("required"), "required here")
        };
        self.unserved(entries).into_iter().filter(|(_, definition, _)| definition.required).map(missing).collect()
    }

    fn admit_list(&self, list: List, old_cluster: Option<&Value>) -> Vec<FieldError> {
        let old_entries = old_cluster.and_then(|old| list.path.get(old)?.as_array()).into_iter().flatten();
        let old_values: HashMap<&str, &Value> =
            old_entries.map(|entry| (entry.str_at("name"), &entry["value"])).collect();
        let mut earlier: HashMap<String, Vec<String>> = HashMap::new();
        let mut issues = Vec::new();
        for (index, entry) in list.entries.iter_mut().enumerate().filter(|(_, entry)| entry.is_object()) {
            let name = entry.str_at("name").to_owned();
            let source = self.source_of(entry).to_owned();
            let sources = earlier.entry(name.clone()).or_default();
            // A name leads to the first entry that has it.
            let path = if sources.is_empty() { list.path.key(&name) } else { list.path.index(index) };
            if let Some(repeat) = repeated(&name, &source, sources) {
                issues.push(FieldError::new(&codes::DUPLICATE_VARIABLE, path, repeat));
                continue;
            }
            match self.find(&name, &source, &path) {
                Ok(definition) => {
                    let old = old_values.get(name.as_str()).copied().filter(|old| !old.is_null());
                    issues.extend(self.admit_value(&name, definition, &mut entry["value"], old, &path));
                }
                Err(issue) => issues.push(*issue),
            }
            sources.push(source);
        }
        issues
    }

    fn find(&self, name: &str, source: &str, path: &FieldPath) -> Result<&Definition, Box<FieldError>> {
        let Some(variable) = self.variables.get(name) else { return Err(self.undefined(name, path).into()) };
        match variable.from(source) {
            Some(definition) => Ok(definition),
            None if source == ANY_SOURCE && !variable.has_conflict => Ok(&variable.definitions[0]),
            None if source == ANY_SOURCE => Err(conflict(name, variable, path.clone())
                .help(format!("set definitionFrom to one of {}", sources(variable)))
                .into()),
            None if self.undiscovered.iter().any(|patch| patch == source) => Err(self.undefined(name, path).into()),
            None => {
                let message = format!("variable {name:?} has no definition from {source:?}");
                let issue = FieldError::new(&codes::INVALID_DEFINITION_FROM, path.field("definitionFrom"), message);
                Err(issue.help(format!("it is defined by {}", sources(variable))).into())
            }
        }
    }

    fn undefined(&self, name: &str, path: &FieldPath) -> FieldError {
        if let Some(patch) = self.undiscovered.first() {
            let message = format!("variable {name:?} was not checked: external patch {patch:?} may define it");
            return FieldError::new(&codes::NOT_CHECKED, path.clone(), message)
                .help("supply the class with its status, which lists the discovered variables")
                .related(FieldPath::of("spec.patches").key(patch), "this patch discovers variables");
        }
        let issue =
            FieldError::new(&codes::UNKNOWN_VARIABLE, path.clone(), format!("the class defines no variable {name:?}"));
        match closest_in_order(name, |part| self.variables.range::<str, _>(part).map(|(known, _)| known.as_str())) {
            Some(meant) => {
                let place = self.variables[meant].definitions[0].place.field("name");
                issue.did_you_mean(Some(meant)).related(place, "the class defines this")
            }
            None => issue,
        }
    }

    fn unusable_conflict(&self, name: &str) -> FieldError {
        conflict(name, &self.variables[name], FieldPath::of(CLUSTER_LEVEL))
            .help("make the definitions identical, descriptions included, or remove one")
    }

    fn admit_value(
        &self,
        name: &str,
        definition: &Definition,
        value: &mut Value,
        old: Option<&Value>,
        entry_path: &FieldPath,
    ) -> Vec<FieldError> {
        let schema = match &definition.schema {
            Ok(schema) => schema,
            Err(malformed) => {
                let message = format!("the class has no usable schema for variable {name:?}");
                let place = definition.place.fields(SCHEMA).join(&malformed.path);
                return vec![
                    FieldError::new(&codes::INVALID_SCHEMA, entry_path.clone(), message).related(place, "at fault"),
                ];
            }
        };
        schema.apply_defaults(value);
        numbers::reencode(value);
        if value.is_null() {
            let issue = FieldError::new(&codes::INVALID_VALUE, entry_path.clone(), format!("{name} has no value"));
            return vec![issue.help("give it a value, or remove the entry")];
        }
        let mut checked = value.clone();
        if !self.release.has(Behaviour::VariableIntegersExact) {
            numbers::make_floats(&mut checked);
        }
        // Keywords see the undeclared fields too, so these are removed last.
        let mut violations = schema.validate(&checked, old);
        violations.extend(schema.prune(&mut checked));
        if violations.is_empty() {
            return Vec::new();
        }
        passwords::silence_rules(&mut violations, name, definition.written_schema(), &json!([value, old]));
        let places = Places { name, value: entry_path.field("value"), schema: definition.place.fields(SCHEMA) };
        violations.into_iter().map(|violation| FieldError::from_violation(violation, value, &places)).collect()
    }
}

/// Refuses `definitionFrom` in the releases that do. They do so even when the class is absent.
pub(crate) fn check_definition_from(cluster: &mut Value, release: Release) -> Vec<FieldError> {
    if !release.has(Behaviour::DefinitionFromRefused) {
        return Vec::new();
    }
    let refusals = |list: &FieldPath, entries: &[Value]| -> Vec<FieldError> {
        let refusal = |entry: &Value| {
            let path = list.key(entry.str_at("name")).field("definitionFrom");
            FieldError::new(
                &codes::INVALID_DEFINITION_FROM,
                path,
                format!("Cluster API {release} refuses definitionFrom"),
            )
            .help("remove the field")
        };
        entries.iter().filter(|entry| !entry.str_at("definitionFrom").is_empty()).map(refusal).collect()
    };
    let mut issues = refusals(&FieldPath::of(CLUSTER_LEVEL), cluster.items_at(CLUSTER_LEVEL));
    issues.extend(lists::overrides(cluster, release).iter().flat_map(|list| refusals(&list.path, list.entries)));
    issues
}

/// Why a value from `source` cannot stand beside the `earlier` ones of its name.
fn repeated(name: &str, source: &str, earlier: &[String]) -> Option<String> {
    if earlier.iter().any(|other| other == source) {
        Some(format!("variable {name:?} is set more than once"))
    } else if earlier.first().is_some_and(|first| first == ANY_SOURCE || source == ANY_SOURCE) {
        Some(format!("variable {name:?} is set both with and without definitionFrom"))
    } else {
        None
    }
}

fn conflict(name: &str, variable: &Variable, path: FieldPath) -> FieldError {
    let message = format!("the definitions of variable {name:?} from {} disagree", sources(variable));
    FieldError::new(&codes::CONFLICTING_DEFINITIONS, path, message)
        .related(variable.definitions[0].place.clone(), "one of them")
}

fn sources(variable: &Variable) -> String {
    variable.definitions.iter().map(|definition| format!("{:?}", definition.source)).collect::<Vec<_>>().join(", ")
}
