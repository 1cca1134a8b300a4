//! The ClusterClass webhook's checks of `spec.variables`.

use std::collections::{HashMap, HashSet};

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::label_faults;
use capi_check_schema::{Node, check_definition};
use serde_json::Value;

use super::Places;
use super::definitions::{METADATA_FIELDS, SCHEMA};
use super::keywords::decode;
use super::passwords::silence_rules;
use crate::base::json::Json;
use crate::base::release::Release;
use crate::load::field_error::FieldError;
use crate::report::codes::variables as codes;

const VARIABLES: &str = "spec.variables";

/// `old` is the stored class, whose CEL expressions may use libraries that new ones may not yet.
///
/// The related places of these issues are in the class itself.
pub(crate) fn check_class_variables(class: &Value, old: Option<&Value>, release: Release) -> Vec<FieldError> {
    let old_variables = old.map(|old| old.items_at(VARIABLES)).unwrap_or_default();
    let old_schemas: HashMap<&str, &Value> =
        old_variables.iter().map(|old| (old.str_at("name"), old.at(SCHEMA))).collect();
    let mut names = HashSet::new();
    let mut issues = Vec::new();
    for (index, variable) in class.items_at(VARIABLES).iter().enumerate() {
        let name = variable.str_at("name");
        let is_repeat = !names.insert(name);
        let list = FieldPath::of(VARIABLES);
        let path = if is_repeat || name.is_empty() { list.index(index) } else { list.key(name) };
        if is_repeat {
            let message = format!("variable {name:?} is defined more than once");
            issues.push(FieldError::new(&codes::DUPLICATE_VARIABLE, path.field("name"), message));
        }
        issues.extend(
            name_fault(name).map(|fault| FieldError::new(&codes::INVALID_VARIABLE_NAME, path.field("name"), fault)),
        );
        for field in METADATA_FIELDS {
            issues.extend(check_metadata(&variable[field], &path.field(field)));
        }
        let old_schema = old_schemas.get(name).and_then(|schema| decode(schema, release).ok()).map(|old| old.node);
        issues.extend(check_schema(name, variable.at(SCHEMA), old_schema.as_ref(), &path.fields(SCHEMA), release));
    }
    issues
}

fn name_fault(name: &str) -> Option<&'static str> {
    match name {
        "" => Some("a variable needs a name"),
        "builtin" => Some("the name \"builtin\" is reserved for Cluster API's own variables"),
        _ if name.contains('.') => Some("a variable's name cannot hold a dot, which patches use to reach into a value"),
        _ => None,
    }
}

fn check_metadata(metadata: &Value, at: &FieldPath) -> Vec<FieldError> {
    let issue =
        |(path, fault)| FieldError::new(&codes::INVALID_VARIABLE_METADATA, at.join(&path), format!("{path} {fault}"));
    label_faults(metadata).into_iter().map(issue).collect()
}

fn check_schema(name: &str, written: &Value, old: Option<&Node>, at: &FieldPath, release: Release) -> Vec<FieldError> {
    let decoded = match decode(written, release) {
        Ok(decoded) => decoded,
        Err(malformed) => {
            let subject = FieldPath::of("schema").join(&malformed.path);
            let message = format!("{subject} {}", malformed.message);
            return vec![FieldError::new(&codes::INVALID_SCHEMA, at.join(&malformed.path), message)];
        }
    };
    let places = Places { name: "schema", value: at.clone(), schema: at.clone() };
    let mut violations = check_definition(&decoded.node, old, release.validator());
    silence_rules(&mut violations, name, written, &written["default"]);
    let mut issues: Vec<FieldError> =
        violations.into_iter().map(|violation| FieldError::from_violation(violation, written, &places)).collect();
    issues.extend(check_nested_metadata(&decoded.json, at));
    issues.extend(decoded.ignored.iter().map(|keyword| unknown_keyword(keyword, at, release)));
    issues
}

/// The ClusterClass CRD declares the root of a schema and its rules, and takes anything in nested schemas.
fn unknown_keyword(keyword: &FieldPath, at: &FieldPath, release: Release) -> FieldError {
    let message = format!("{keyword} is not a keyword in Cluster API {release}");
    if keyword.steps().len() == 1 || keyword.starts_with(&FieldPath::of("x-kubernetes-validations")) {
        FieldError::new(&codes::UNKNOWN_FIELD, at.join(keyword), message)
    } else {
        FieldError::new(&codes::IGNORED_KEYWORD, at.join(keyword), format!("{message}, so nothing enforces it"))
    }
}

fn check_nested_metadata(schema: &Value, at: &FieldPath) -> Vec<FieldError> {
    let mut issues = check_metadata(&schema["x-metadata"], &at.field("x-metadata"));
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        issues.extend(check_nested_metadata(property, &at.field("properties").key(name)));
    }
    for keyword in ["items", "additionalProperties"].into_iter().filter(|keyword| schema.has(keyword)) {
        issues.extend(check_nested_metadata(&schema[keyword], &at.field(keyword)));
    }
    issues
}
