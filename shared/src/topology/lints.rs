//! Patches that are admitted and run, but do not do what their author meant.

use std::collections::HashSet;

use capi_check_schema::path::{FieldPath, item_name};
use capi_check_schema::syntax::closest;
use capi_check_schema::{AdditionalProperties, Node};
use serde_json::Value;

use super::Purpose;
use super::blueprint::Blueprint;
use super::generate::Desired;
use super::patches::Write;
use super::reconcile::Reconcile;
use super::role::{Group, Part};
use crate::admit::apply::ApiServer;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::model::Op;
use crate::load::value_set::ValueSet;
use crate::report::Finding;
use crate::report::codes::pools::PATCH_PARENT_UNSEEN;
use crate::report::codes::topology::*;

/// A plan reports only those that the change brings about.
pub(super) fn of_group(
    reconcile: &Reconcile,
    group: Group,
    desired: &[Desired],
    previous: Option<&[Desired]>,
) -> Vec<Finding> {
    let issues_of =
        |objects: &[Desired]| objects.iter().flat_map(|object| of_object(reconcile, group, object)).collect::<Vec<_>>();
    let mut issues = issues_of(desired);
    if reconcile.purpose() == Purpose::Changes && !issues.is_empty() {
        let known: HashSet<_> = previous.into_iter().flat_map(issues_of).map(|it| it.message).collect();
        // Whatever the change does to the group rests on such a parent.
        issues.retain(|it| *it.code == PATCH_PARENT_UNSEEN || !known.contains(&it.message));
    }
    let class = &reconcile.new.blueprint.object;
    let place = |issue: FieldError| Finding {
        help: issue.help,
        object: Some(class.reference()),
        path: Some(issue.path.to_string()),
        source: reconcile.controller.locator.find(class, &issue.path),
        ..Finding::new(issue.code, issue.message)
    };
    issues.into_iter().map(place).collect()
}

fn of_object(reconcile: &Reconcile, group: Group, object: &Desired) -> Vec<FieldError> {
    let trace = &object.trace;
    let of_write = |(index, write)| {
        let loss = || lost_entries(write, &trace.writes[..index]);
        without_effect(reconcile, object, write).or_else(loss).or_else(|| own_name(group, object.part, write))
    };
    let unpredictable = trace.unpredictable.iter().map(|(patch, place, why)| {
        FieldError::new(
            &PATCH_UNPREDICTABLE,
            place.clone(),
            format!("patch {:?} cannot be predicted: {why}", patch.name),
        )
    });
    let external = trace.calls.iter().map(|(patch, _)| {
        let message = format!("patch {:?} is external, so what it writes is neither shown nor checked", patch.name);
        FieldError::new(&EXTERNAL_PATCH, patch.path.field("external"), message)
    });
    trace
        .writes
        .iter()
        .enumerate()
        .filter_map(of_write)
        .chain(unpredictable)
        .chain(external)
        .chain(trace.unseen_parents.clone())
        .collect()
}

fn without_effect(reconcile: &Reconcile, object: &Desired, write: &Write) -> Option<FieldError> {
    let content = FieldPath::of("spec.template.spec");
    let reaches_metadata = reconcile.states.installation.core.has(Behaviour::PatchesReachMetadata);
    let why = match write.path.strip_prefix(&content).map(|rest| FieldPath::of("spec").join(&rest)) {
        Some(path) if !object.is_copy() && object.settings.iter().any(|(set, _)| path.starts_with(set)) => {
            format!("the topology sets {path}, and puts it back")
        }
        None if !content.starts_with(&write.path) && !reaches_metadata => format!("only {content} is carried over"),
        _ => return None,
    };
    let message = format!("patch {:?} has no effect here: {why}", write.patch.name);
    Some(FieldError::new(&PATCH_HAS_NO_EFFECT, write.operation.path.field("path"), message))
}

fn lost_entries(write: &Write, earlier: &[Write]) -> Option<FieldError> {
    let displaced =
        write.displaced.as_ref().filter(|it| write.operation.op != Op::Remove && (it.is_array() || it.is_object()))?;
    let (name, pointer, place) = (&write.patch.name, &write.operation.pointer, write.operation.path.field("path"));
    let (had, has) = (Items::of(displaced), Items::of(&write.value));
    let is_erased = |other: &&Write| {
        other.path.strip_prefix(&write.path).is_some_and(|within| match &other.value {
            _ if other.patch.name == *name || other.operation.op == Op::Remove => false,
            // An appended item counts only while it is still in the list.
            item if displaced.is_array() && within.steps().len() == 1 => had.holds(item) && !has.holds(item),
            Value::Array(items) if within.steps().is_empty() => {
                items.iter().any(|item| had.holds(item) && !has.holds(item))
            }
            Value::Object(fields) if within.steps().is_empty() => {
                fields.keys().any(|key| displaced.get(key).is_some() && write.value.get(key).is_none())
            }
            _ => within.get(displaced).is_some() && within.get(&write.value).is_none(),
        })
    };
    if let Some(other) = earlier.iter().rfind(is_erased) {
        let message =
            format!("patch {name:?} writes all of {pointer}, and erases what patch {:?} put there", other.patch.name);
        return Some(
            FieldError::new(&PATCH_ERASES_PATCH, place, message)
                .help("add to it instead, or change the order of the patches"),
        );
    }
    let lost: Vec<_> = displaced.as_array()?.iter().filter(|item| !has.holds(item)).collect();
    let first = item_name(lost.first()?).map(|name| format!(", such as {name:?}")).unwrap_or_default();
    // A list of one entry that is replaced by another is a plain override.
    (write.operation.op == Op::Add || lost.len() > write.value.as_array().map_or(0, Vec::len)).then(|| {
        let message =
            format!("patch {name:?} overwrites the list {pointer}, and drops {} of its entries{first}", lost.len());
        FieldError::new(&PATCH_OVERWRITES_LIST, place, message)
            .help(format!("to keep them, add each entry at {pointer}/-"))
    })
}

/// Those of a list. Any other value has none.
#[derive(Default)]
struct Items<'v> {
    values: ValueSet<'v>,
    names: HashSet<&'v str>,
}

impl<'v> Items<'v> {
    fn of(list: &'v Value) -> Self {
        let mut items = Self::default();
        for item in list.as_array().into_iter().flatten() {
            items.values.insert(item);
            items.names.extend(item_name(item));
        }
        items
    }

    /// Whether the list has the item, or another of its name.
    fn holds(&self, item: &Value) -> bool {
        item_name(item).is_some_and(|name| self.names.contains(name)) || self.values.contains(item)
    }
}

fn own_name(group: Group, part: Part, write: &Write) -> Option<FieldError> {
    let builtin = if part == Part::Bootstrap { ".bootstrap.configRef.name" } else { ".infrastructureRef.name" };
    let read = write
        .reads
        .iter()
        .find(|read| group.rotates(part) && read.starts_with("builtin.") && read.ends_with(builtin))?;
    let message = format!(
        "patch {:?} writes {read} into the template of that name, which is then rotated without end",
        write.patch.name
    );
    Some(FieldError::new(&ENDLESS_ROTATION, write.operation.path.field("valueFrom"), message))
}

/// Needs no Cluster, and so covers the patches that none has enabled yet.
pub(super) fn unknown_paths(server: &ApiServer, blueprint: &Blueprint) -> Vec<FieldError> {
    let definitions =
        blueprint.class().patches.iter().flat_map(|patch| patch.definitions.iter().map(move |it| (patch, it)));
    let mut issues = Vec::new();
    for (patch, definition) in definitions {
        let (api_version, kind) = (&definition.selector.api_version, &definition.selector.kind);
        // A control plane's template declares fewer fields than the object made from it.
        let made = kind.strip_suffix("Template").unwrap_or(kind);
        for operation in &definition.json_patches {
            let of_made = || {
                let pointer = operation.pointer.strip_prefix("/spec/template")?;
                server.with_schema(api_version, made, |schema| Some(undeclared(schema, pointer).is_none()))
            };
            let unknown = server.with_schema(api_version, kind, |schema| undeclared(schema, &operation.pointer));
            if let Some((field, meant)) = unknown.filter(|_| of_made() != Some(true)) {
                let message =
                    format!("patch {:?} names the field {field:?}, which {kind} lacks in {api_version}", patch.name);
                issues.push(
                    FieldError::new(&PATCH_PATH_UNKNOWN, operation.path.field("path"), message)
                        .did_you_mean(meant.as_deref()),
                );
            }
        }
    }
    issues
}

/// The first segment of the pointer that the schema has no place for, and the field that may have been meant.
fn undeclared(schema: &Node, pointer: &str) -> Option<(String, Option<String>)> {
    let mut node = schema;
    for segment in pointer.split('/').skip(1) {
        let is_index = segment == "-" || segment.parse::<usize>().is_ok();
        node = match (node.properties.get(segment), &node.additional_properties, &node.items) {
            (Some(field), ..) => field,
            (_, Some(AdditionalProperties::Schema(entry)), _) => entry,
            (.., Some(item)) if is_index => item,
            _ if node.items.is_none() && (node.preserve_unknown_fields || node.properties.is_empty()) => return None,
            _ => {
                return Some((
                    segment.into(),
                    closest(segment, node.properties.keys().map(String::as_str)).map(String::from),
                ));
            }
        };
    }
    None
}
