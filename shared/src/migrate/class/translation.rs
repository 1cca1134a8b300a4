//! One operation on a v1beta1 template, as operations on the v1beta2 one. It is put to the API server's conversion.

use capi_check_schema::path::FieldPath;
use regex::{Captures, regex};
use serde_json::{Value, json};

use super::nulls;
use super::operation::{Operation, Pointer, Source, get, is_index, nested, pointer};
use super::variables::{Variables, printed_whole};
use crate::base::json::Json;
use crate::base::kinds::{KUBEADM_CONTROL_PLANE_TEMPLATE, Kind};
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::api::go_types::{self, Shape};
use crate::load::manifest::syntax::{Node, Slot};
use crate::migrate::edit;
use crate::migrate::formula::{ALWAYS, Formula};
use crate::migrate::go_template::{Skeleton, reading};
use crate::migrate::obstacle::{ARGUMENT_FIELDS, Obstacle, Place};

/// Stands for a value, so that the conversion shows where that goes.
const TRACER: &str = "\u{E004}";

/// One of a class's kubeadm templates.
pub(super) struct Subject<'c> {
    pub kind: Kind<'c>,
    /// As the API server stores it.
    pub stored: Value,
    pub variables: Variables<'c>,
    pub crds: &'c Crds,
}

impl Subject<'_> {
    /// A place in its KubeadmConfigSpec.
    pub fn in_config(&self, dotted: &str) -> Pointer {
        let is_plane = self.kind == KUBEADM_CONTROL_PLANE_TEMPLATE;
        pointer(
            &pointer(&[], if is_plane { "spec.template.spec.kubeadmConfigSpec" } else { "spec.template.spec" }),
            dotted,
        )
    }

    fn object(&self, version: ApiVersion, pointer: &[String], value: Value) -> Value {
        let mut object = if pointer.is_empty() { json!({}) } else { nested(pointer, value) };
        object["apiVersion"] = format!("{}/{}", self.kind.group, version.as_str()).into();
        object["kind"] = self.kind.name.into();
        object
    }

    /// The stored form of a template that has nothing but this value.
    pub fn converted(&self, pointer: &[String], value: Value) -> Value {
        convert::to(self.object(ApiVersion::V1Beta1, pointer, value), ApiVersion::V1Beta2, self.crds)
    }

    /// Whether v1beta2 stores an empty list, object or text here as absent, or refuses it.
    pub fn drops_empty(&self, pointer: &[String]) -> bool {
        [json!([]), json!({}), json!("")].into_iter().any(|empty| self.drops(pointer, empty))
    }

    fn drops(&self, pointer: &[String], value: Value) -> bool {
        let object = self.object(ApiVersion::V1Beta2, pointer, value);
        get(&go_types::decoded(&object, ApiVersion::V1Beta2), pointer).is_none()
    }

    /// None for a field that is gone, and two for the timeout that init and join each have.
    pub fn translate(&self, old: &Operation) -> Result<Vec<Operation>, Obstacle> {
        let root = go_types::spec_of(self.kind).map(Place::of);
        let place = root.and_then(|root| old.pointer.iter().skip(1).try_fold(root, |place, step| place.child(step)));
        let Some(place) = place.filter(|_| old.pointer.first().is_some_and(|first| first == "spec")) else {
            return Ok(vec![old.clone()]);
        };
        let mut targets = Vec::new();
        trace(&self.converted(&old.pointer, TRACER.into()), &mut Vec::new(), &mut targets);
        let at_target = |mut target: Pointer| {
            let indexes = old.pointer.iter().filter(|step| is_index(step));
            target.iter_mut().filter(|step| is_index(step)).zip(indexes).for_each(|(new, old)| new.clone_from(old));
            self.moved(old, place, target)
        };
        targets.into_iter().map(at_target).collect()
    }

    fn moved(&self, old: &Operation, place: Place, target: Pointer) -> Result<Operation, Obstacle> {
        let new = Operation { pointer: target, ..old.clone() };
        match &old.source {
            Source::Nothing => Ok(new),
            Source::Literal(value) => Ok(match self.value(old, place, value, &new.pointer)? {
                Some(value) => Operation { op: old.op, ..Operation::add(new.pointer, Source::Literal(value)) },
                None => Operation::remove(new.pointer),
            }),
            Source::Variable(variable) => self.of_variable(new, place, variable),
            Source::Template(template) => match printed_whole(template) {
                Some(variable) => self.of_variable(new, place, variable),
                None => self.of_template(old, new, place, template),
            },
        }
    }

    /// `None` for a value that is stored as absent.
    fn value(
        &self,
        old: &Operation,
        place: Place,
        value: &Value,
        target: &[String],
    ) -> Result<Option<Value>, Obstacle> {
        match place.of_value(value, &FieldPath::root()) {
            Some((_, obstacle)) => Err(obstacle),
            None => Ok(get(&self.converted(&old.pointer, value.clone()), target).cloned()),
        }
    }

    fn of_variable(&self, new: Operation, place: Place, variable: &str) -> Result<Operation, Obstacle> {
        let schema = self.variables.schema(variable);
        if let Some(obstacle) = place.of_schema(schema) {
            return Err(obstacle);
        }
        // Any other text may be empty too, but a patch for each would bury the migration. The proof warns of those.
        let offers_blank = schema["default"] == "" || schema.items_at("enum").contains(&json!(""));
        let is_never_empty = ["minItems", "minProperties"].iter().any(|least| schema[least].as_u64() > Some(0))
            || schema.get("required").is_some()
            || variable.starts_with("builtin.")
            || (self.drops(&new.pointer, json!("")) && !offers_blank);
        let is_item = new.pointer.last().is_some_and(|last| is_index(last));
        let may_be_empty = !is_never_empty && !is_item && self.drops_empty(&new.pointer);
        Ok(Operation { filled: if may_be_empty { Formula::Pipeline(reading(variable)) } else { ALWAYS }, ..new })
    }

    fn of_template(
        &self,
        old: &Operation,
        new: Operation,
        place: Place,
        template: &str,
    ) -> Result<Operation, Obstacle> {
        if let Some(seconds) = seconds_of(template).filter(|_| matches!(place.shape, Shape::Duration)) {
            return Ok(Operation { source: Source::Template(seconds), ..new });
        }
        if place.shape.element().is_none() && !matches!(place.shape, Shape::Struct(_)) && template.contains("{{") {
            let nulls = vec![(Vec::new(), nulls::prints_nothing(template, self.variables))];
            return place.of_unknown().map_or(Ok(Operation { nulls, ..new }), Err);
        }
        let skeleton = Skeleton::of(template);
        let Some(root) = &skeleton.root else {
            return place.of_unknown().map_or(Ok(new), |_| Err(Obstacle::TangledTemplate));
        };
        let Some(content) = self.value(old, place, &root.value, &new.pointer)? else {
            return Ok(Operation::remove(new.pointer));
        };
        let text = if content == root.value {
            template.to_owned()
        } else {
            let edited = edit::document(&skeleton.yaml, root, &content, &FieldPath::clone);
            skeleton.show(&edited.filter(|it| skeleton.allows(&it.order)).ok_or(Obstacle::TangledTemplate)?.text)
        };
        if place.of_unknown().is_some() && is_half_done(&skeleton, &text) {
            return Err(Obstacle::TangledTemplate);
        }
        let rewritten = Skeleton::of(&text);
        let nulls = rewritten.root.as_ref().map(|root| nulls::of(&rewritten, root, self.variables)).unwrap_or_default();
        let content = if content.is_string() { Value::Null } else { content };
        Ok(Operation { source: Source::Template(text), content, nulls, ..new })
    }
}

/// Of a key that several branches have only the last is converted, and a timeout cannot take its branch along.
fn is_half_done(old: &Skeleton, new: &str) -> bool {
    let is_conditional = |at: usize| old.blocks_at(at).condition() != Some(ALWAYS);
    let mut timeouts = regex!(r"timeoutForControlPlane:|discovery:\s+timeout:").find_iter(&old.yaml);
    timeouts.any(|found| is_conditional(found.end())) || Skeleton::of(new).root.as_ref().is_none_or(has_argument_map)
}

fn has_argument_map(node: &Node) -> bool {
    let is_map =
        |slot: &Slot| slot.node.value.is_object() && ARGUMENT_FIELDS.iter().any(|it| slot.key.as_deref() == Some(*it));
    node.slots.iter().any(|slot| is_map(slot) || has_argument_map(&slot.node))
}

fn trace(value: &Value, here: &mut Pointer, found: &mut Vec<Pointer>) {
    let children: Vec<(&str, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, child)| (name.as_str(), child)).collect(),
        Value::Array(items) => items.iter().map(|item| ("0", item)).collect(),
        _ => return found.extend((value == TRACER).then(|| here.clone())),
    };
    for (step, child) in children {
        here.push(step.into());
        trace(child, here, found);
        here.pop();
    }
}

/// For a template such as `{{ .minutes }}m`, the one that prints its seconds.
fn seconds_of(template: &str) -> Option<String> {
    let seconds = |found: Captures| match &found[2] {
        "s" => format!("{{{{ int {} }}}}", &found[1]),
        unit => format!("{{{{ mul {} {} }}}}", &found[1], if unit == "m" { 60 } else { 3600 }),
    };
    regex!(r#"^\s*["']?\{\{-?\s*(\.[\w.]+)\s*-?\}\}([smh])["']?\s*$"#).captures(template).map(seconds)
}
