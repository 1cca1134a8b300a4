//! The variables of a class, gathered as its controller gathers them into the status.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use capi_check_schema::{Dialect, Schema};
use serde_json::Value;

use super::keywords::{Malformed, decode, is_zero};
use crate::base::json::Json;
use crate::base::release::Release;

/// The source of the definitions in `spec.variables`. Any other source is the name of an external patch.
pub(crate) const INLINE: &str = "inline";
pub(super) const SCHEMA: &str = "schema.openAPIV3Schema";
/// A variable's labels and annotations, in v1beta1 and in v1beta2.
pub(super) const METADATA_FIELDS: [&str; 2] = ["metadata", "deprecatedV1Beta1Metadata"];

/// Built once for a class and shared by all its Clusters.
#[derive(Debug)]
pub(crate) struct Definitions {
    pub(super) release: Release,
    pub(super) variables: BTreeMap<String, Variable>,
    /// The external patches whose variables we cannot see.
    pub(super) undiscovered: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Variable {
    /// Never empty.
    pub definitions: Vec<Definition>,
    pub has_conflict: bool,
}

#[derive(Debug)]
pub(super) struct Definition {
    pub source: String,
    pub required: bool,
    pub schema: Result<Schema, Malformed>,
    /// Where it stands in the class.
    pub place: FieldPath,
    reads_old_value: bool,
    /// The schema, labels and annotations, in a form that compares as the controller compares them.
    content: [Value; 3],
}

impl Definitions {
    /// Inline definitions come from the spec, since the status of a class that is being edited is stale.
    pub fn of_class(class: &Value, release: Release) -> Self {
        Self::with_answers(class, release, |_| None)
    }

    /// `answered` gives what the extension of a patch has said, which counts for more than the status.
    pub fn with_answers<'a>(class: &Value, release: Release, answered: impl Fn(&str) -> Option<&'a [Value]>) -> Self {
        let mut definitions = Self { release, variables: BTreeMap::new(), undiscovered: Vec::new() };
        for written in class.items_at("spec.variables") {
            let name = written.str_at("name");
            definitions
                .add(name, Definition::read(written, INLINE, FieldPath::of("spec.variables").key(name), release));
        }
        let patches = class.items_at("spec.patches").iter();
        for patch in patches.filter(|patch| !patch.str_at("external.discoverVariablesExtension").is_empty()) {
            let source = patch.str_at("name");
            let Some(variables) = answered(source) else {
                definitions.add_discovered(class, source);
                continue;
            };
            let place = FieldPath::of("spec.patches").key(source).fields("external.discoverVariablesExtension");
            for written in variables {
                definitions.add(written.str_at("name"), Definition::read(written, source, place.clone(), release));
            }
        }
        definitions
    }

    fn add_discovered(&mut self, class: &Value, patch: &str) {
        let mut is_recorded = false;
        for variable in class.items_at("status.variables") {
            let name = variable.str_at("name");
            let listed = variable.items_at("definitions").iter().enumerate();
            for (index, written) in listed.filter(|(_, written)| written.str_at("from") == patch) {
                let place = FieldPath::of("status.variables").key(name).field("definitions").index(index);
                self.add(name, Definition::read(written, patch, place, self.release));
                is_recorded = true;
            }
        }
        if !is_recorded {
            self.undiscovered.push(patch.to_owned());
        }
    }

    fn add(&mut self, name: &str, definition: Definition) {
        let variable = self.variables.entry(name.to_owned()).or_default();
        // A name that one source repeats is a fault of the class, and is reported there.
        if variable.from(&definition.source).is_none() {
            variable.has_conflict |= variable.definitions.first().is_some_and(|first| !first.agrees_with(&definition));
            variable.definitions.push(definition);
        }
    }

    /// False when an external patch discovers variables and the status holds none from it.
    pub fn is_complete(&self) -> bool {
        self.undiscovered.is_empty()
    }

    /// The names whose definitions disagree. From v1.8 such a class never reconciles.
    pub fn conflicts(&self) -> Vec<&str> {
        self.variables.iter().filter(|(_, variable)| variable.has_conflict).map(|(name, _)| name.as_str()).collect()
    }

    /// Whether one of the variable's rules compares it with its old value.
    pub fn reads_old_value(&self, name: &str) -> bool {
        let mut definitions = self.variables.get(name).into_iter().flat_map(|variable| &variable.definitions);
        definitions.any(|definition| definition.reads_old_value)
    }

    /// Each variable whose schema can be used, with whether it is required.
    pub fn schemas(&self) -> impl Iterator<Item = (&str, &Schema, bool)> {
        self.variables.iter().filter_map(|(name, variable)| {
            let definition = &variable.definitions[0];
            Some((name.as_str(), definition.schema.as_ref().ok()?, definition.required))
        })
    }

    /// `source` is [`INLINE`] or the name of a patch.
    pub fn is_defined_by(&self, name: &str, source: &str) -> bool {
        self.variables.get(name).is_some_and(|variable| variable.from(source).is_some())
    }
}

impl Variable {
    pub fn from(&self, source: &str) -> Option<&Definition> {
        self.definitions.iter().find(|definition| definition.source == source)
    }
}

impl Definition {
    pub fn written_schema(&self) -> &Value {
        &self.content[0]
    }

    fn read(written: &Value, source: &str, place: FieldPath, release: Release) -> Self {
        let (json, schema) = match decode(written.at(SCHEMA), release) {
            Ok(decoded) => (decoded.json, Ok(Schema::new(decoded.node, Dialect::Variable(release.validator())))),
            Err(malformed) => (Value::Null, Err(malformed)),
        };
        let metadata = |section: &str| {
            let mut sections = METADATA_FIELDS.iter().map(|field| &written[field][section]);
            sections.find(|entries| !is_zero(entries)).cloned().unwrap_or_default()
        };
        let reads_old_value = has_transition_rule(&json);
        let content = [json, metadata("labels"), metadata("annotations")];
        Self {
            source: source.to_owned(),
            required: written["required"] == true,
            schema,
            place,
            reads_old_value,
            content,
        }
    }

    fn agrees_with(&self, other: &Definition) -> bool {
        self.required == other.required && self.content == other.content
    }
}

fn has_transition_rule(schema: &Value) -> bool {
    match schema {
        Value::Object(fields) => schema.str_at("rule").contains("oldSelf") || fields.values().any(has_transition_rule),
        Value::Array(items) => items.iter().any(has_transition_rule),
        _ => false,
    }
}
