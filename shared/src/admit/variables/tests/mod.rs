mod class;
mod lists;
mod properties;
mod values;

use serde_json::{Value, json};

use super::Definitions;
use crate::load::field_error::FieldError;
use crate::testing::yaml;

/// A class from a list of `{name, schema, required, from}`. A definition with `from` is discovered by that patch.
fn class(definitions: &str) -> Value {
    let (mut inline, mut patches, mut recorded) = (Vec::new(), Vec::new(), Vec::new());
    for mut definition in yaml(definitions).as_array().unwrap().iter().cloned() {
        definition["schema"] = json!({"openAPIV3Schema": definition["schema"]});
        if definition["from"].is_null() {
            inline.push(definition);
        } else {
            patches.push(json!({"name": definition["from"], "external": {"discoverVariablesExtension": "discover"}}));
            recorded.push(json!({"name": definition["name"], "definitions": [definition]}));
        }
    }
    json!({"spec": {"variables": inline, "patches": patches}, "status": {"variables": recorded}})
}

fn definitions(release: &str, list: &str) -> Definitions {
    Definitions::of_class(&class(list), release.parse().unwrap())
}

fn cluster(topology: &str) -> Value {
    json!({"spec": {"topology": yaml(topology)}})
}

/// Each issue as `code path`, with the path's common start left off.
fn summary(issues: &[FieldError]) -> String {
    let line = |issue: &FieldError| {
        let path = issue.path.to_string().replace(".schema.openAPIV3Schema", "~");
        format!("{} {}", issue.code.name, path.trim_start_matches("spec.").trim_start_matches("topology."))
    };
    issues.iter().map(line).collect::<Vec<_>>().join("; ")
}
