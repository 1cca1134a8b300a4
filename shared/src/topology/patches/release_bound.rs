//! The classes whose patches do different things in different releases.

use std::collections::BTreeMap;

use capi_check_go::template::Template;

use crate::base::kinds::CLUSTER_CLASS;
use crate::load::model::{Operation, Patch};
use crate::topology::Controller;
use crate::topology::blueprint::Blueprint;

/// The builtins that hold more in one release than in another, and that an edit can change.
const BUILTINS: [&str; 2] = ["builtin.cluster.metadata.annotations", "builtin.cluster.network.ipFamily"];

/// Every release carries over what is under this, but for the control plane's `SETTINGS`.
const CONTENT: &str = "/spec/template/spec/";
const SETTINGS: [&str; 2] = ["rollout", "machineTemplate"];

impl<'a> Controller<'a> {
    /// By namespace and name, each with whether the change edits it or one of its templates.
    pub fn release_bound_classes(&self) -> BTreeMap<(&'a str, &'a str), bool> {
        let states = self.states;
        let mut classes = BTreeMap::new();
        for class in states.after.of_kind(CLUSTER_CLASS) {
            let key = (class.namespace(), class.name());
            let Some(new) = self.after.blueprint(key) else { continue };
            if is_bound(&new) || self.before.blueprint(key).is_some_and(|old| is_bound(&old)) {
                classes.insert(key, states.is_edited(class) || new.templates().any(|it| states.is_edited(&it.object)));
            }
        }
        classes
    }
}

fn is_bound(blueprint: &Blueprint) -> bool {
    let is_bound_patch = |patch: &Patch| {
        let mut operations = patch.definitions.iter().flat_map(|definition| &definition.json_patches);
        patch.enabled_if.as_deref().is_some_and(may_read_a_bound_builtin) || operations.any(is_bound_operation)
    };
    blueprint.class().patches.iter().any(is_bound_patch)
}

fn is_bound_operation(operation: &Operation) -> bool {
    let field = operation.pointer.strip_prefix(CONTENT);
    field.is_none_or(|field| SETTINGS.iter().any(|setting| field.starts_with(setting)))
        || operation.variable.as_deref().is_some_and(names_a_bound_builtin)
        || operation.template.as_deref().is_some_and(may_read_a_bound_builtin)
}

fn may_read_a_bound_builtin(template: &str) -> bool {
    // Inside `range` and `with`, a bare dot is not the whole of the variables.
    let reads_all = Template::may_read_any(template) && !template.contains("range ") && !template.contains("with ");
    reads_all || names_a_bound_builtin(template)
}

/// Whether the text has the path of one, or of what holds one.
fn names_a_bound_builtin(text: &str) -> bool {
    text.match_indices("builtin").any(|(start, _)| {
        let path = text[start..].split(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or_default();
        BUILTINS.iter().any(|builtin| builtin.starts_with(path))
    })
}
