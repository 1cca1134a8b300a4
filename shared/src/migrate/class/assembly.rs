//! Puts the rewritten operations of each template back into one class.

use std::collections::HashSet;

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::is_old_kubeadm;
use super::parents::{AddedPatch, Rewritten};
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::model::{Class, Patch, Target, TemplateRef};
use crate::migrate::formula::ALWAYS;

/// The length that the API server allows.
const MAX_ENABLED_IF: usize = 256;

/// A kubeadm template, where the class uses it.
pub(super) struct Use<'c> {
    pub target: Target<'c>,
    pub reference: &'c TemplateRef,
    pub rewritten: Rewritten,
}

/// Gives the patches whose conditions could not be written into those that are added.
pub(super) fn apply(object: &mut Value, class: &Class, uses: &[Use]) -> Vec<usize> {
    let mut names: HashSet<_> = class.patches.iter().map(|patch| patch.name.clone()).collect();
    let (mut patches, mut tangled) = (Vec::new(), Vec::new());
    for index in 0..=class.patches.len() {
        let next = class.patches.get(index);
        let before =
            |it: &Use| Vec::from_iter(it.rewritten.added.iter().filter(|added| added.before == index).cloned());
        for ((_, added), members) in grouped(uses.iter(), |it| (it.reference.kind.clone(), before(it))) {
            for added in added.into_iter().flat_map(within_limit) {
                match new_patch(&added, &members, next, &mut names) {
                    Ok(patch) => patches.push(patch),
                    Err(patch) => tangled.push(patch),
                }
            }
        }
        patches.extend(next.and_then(|patch| edited(object, patch, uses)));
    }
    if patches.is_empty() {
        object.take_at("spec.patches");
    } else {
        object.set_at("spec.patches", patches.into());
    }
    for Use { reference, .. } in uses {
        reference.path.field("apiVersion").put(object, Some(v1beta2(&reference.api_version)));
    }
    tangled
}

/// A patch that only adds may be made twice, so one whose condition is too long becomes several.
fn within_limit(added: AddedPatch) -> Vec<AddedPatch> {
    if added.operations.iter().any(|operation| operation["op"] == "remove") {
        return vec![added];
    }
    let conditions = added.when.clone().alternatives(MAX_ENABLED_IF - "{{ if  }}true{{ end }}".len());
    conditions.into_iter().map(|when| AddedPatch { when, ..added.clone() }).collect()
}

fn v1beta2(api_version: &str) -> Value {
    format!("{}/v1beta2", Kind::of(api_version, "").group).into()
}

/// The uses that have equal keys, in the order of their first.
fn grouped<'u, 'c, K: PartialEq>(
    uses: impl Iterator<Item = &'u Use<'c>>,
    key: impl Fn(&Use) -> K,
) -> Vec<(K, Vec<&'u Use<'c>>)> {
    let mut groups: Vec<(K, Vec<_>)> = Vec::new();
    for member in uses {
        let key = key(member);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, members)) => members.push(member),
            None => groups.push((key, vec![member])),
        }
    }
    groups
}

/// `None` for a patch that has nothing left to do.
fn edited(object: &Value, patch: &Patch, uses: &[Use]) -> Option<Value> {
    let mut definitions = Vec::new();
    for definition in &patch.definitions {
        let (selector, mut written) = (&definition.selector, definition.path.get(object)?.clone());
        if is_old_kubeadm(&selector.api_version, &selector.kind) {
            written.set_at("selector.apiVersion", v1beta2(&selector.api_version));
        }
        let selected =
            uses.iter().filter(|it| selector.matches(&it.reference.api_version, &it.reference.kind, it.target));
        let groups = grouped(selected, |it| {
            let as_written = |path: &FieldPath| Vec::from_iter(path.get(object).cloned());
            let new = |path: &FieldPath| it.rewritten.in_place.get(path).cloned().unwrap_or_else(|| as_written(path));
            definition.json_patches.iter().flat_map(|operation| new(&operation.path)).collect::<Vec<_>>()
        });
        if groups.is_empty() {
            definitions.push(written);
            continue;
        }
        // Templates that differ may need different operations, each under a selector of its own.
        for (operations, members) in groups.iter().filter(|(operations, _)| !operations.is_empty()) {
            let mut copy = written.clone();
            copy["jsonPatches"] = operations.clone().into();
            if groups.len() > 1 {
                copy.set_at("selector.matchResources", resources(members));
            }
            definitions.push(copy);
        }
    }
    let mut written = patch.path.get(object)?.clone();
    if !patch.definitions.is_empty() {
        written["definitions"] = Some(definitions).filter(|left| !left.is_empty())?.into();
    }
    Some(written)
}

fn new_patch(
    added: &AddedPatch,
    members: &[&Use],
    next: Option<&Patch>,
    names: &mut HashSet<String>,
) -> Result<Value, usize> {
    let (stem, description) = match next {
        Some(next) => {
            (format!("before-{}", next.name), "Makes or removes fields for the patches below, as v1beta1 did.")
        }
        None => {
            ("as-stored".into(), "Leaves fields as v1beta1 stored them: arguments sorted by name, and nothing empty.")
        }
    };
    let numbered = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
    let name = numbered.into_iter().find(|name| names.insert(name.clone()));
    let TemplateRef { api_version, kind, .. } = members[0].reference;
    let selector = json!({"apiVersion": v1beta2(api_version), "kind": kind, "matchResources": resources(members)});
    let definition = json!({"selector": selector, "jsonPatches": added.operations});
    let mut patch = json!({"name": name, "description": description, "definitions": [definition]});
    if added.when != ALWAYS {
        patch["enabledIf"] = format!("{{{{ if {} }}}}true{{{{ end }}}}", added.when.text()?).into();
    }
    Ok(patch)
}

fn resources(members: &[&Use]) -> Value {
    let mut resources = json!({});
    for member in members {
        let (field, class) = match member.target {
            Target::Deployment(class) => ("machineDeploymentClass.names", class),
            Target::Pool(class) => ("machinePoolClass.names", class),
            Target::ControlPlane | Target::InfrastructureCluster => return json!({"controlPlane": true}),
        };
        let names = [resources.items_at(field), &[Value::from(class)]].concat();
        resources.set_at(field, names.into());
    }
    resources
}
