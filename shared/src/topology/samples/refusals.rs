//! A generated object that is refused: who wrote the field, and whether another value would have passed.

use capi_check_go::template::outline::{Handling, Use};
use capi_check_schema::path::{FieldPath, Step};
use capi_check_schema::withheld::holds_withheld;
use capi_check_schema::{Node, Type};
use serde_json::Value;

use super::readers::Reader;
use super::trial::{Fault, FaultKind, Scene};
use super::values::{child, leaves};
use crate::base::json::Json;
use crate::load::api::go_types::is_own_kind;
use crate::load::field_error::FieldError;
use crate::load::model::has_placeholder;
use crate::report::codes::topology::GENERATED_OBJECT_REFUSED;
use crate::report::codes::variables::{INVALID_VALUE, UNKNOWN_FIELD};
use crate::topology::causes::LastWrites;
use crate::topology::generate::Desired;
use crate::topology::inputs::Place as Setter;

impl Scene<'_, '_> {
    pub fn of_refusal(&self, object: &Desired, refusal: &FieldError) -> Fault {
        let (field, kind) = (&refusal.path, object.value.str_at("kind"));
        let (writes, setter) = (&object.trace.writes, object.setter_of(field));
        let write = LastWrites::of(writes.iter().filter(|_| setter.is_none())).near(&object.path_in_template(field));
        let place = match (setter, write, object.template) {
            (Some(Setter::Class(place)), ..) => place.clone(),
            (_, Some(write), _) => write.operation.path.clone(),
            (.., Some(template)) => template.reference.path.clone(),
            _ => FieldPath::of("spec"),
        };
        let author = write.map(|write| format!(" after patch {:?}", write.patch.name)).unwrap_or_default();
        let at = if refusal.message.contains(&field.to_string()) { String::new() } else { format!(" at {field}") };
        let message = format!("its {kind} is refused{author}{at}: {}", refusal.message);
        let issue =
            FieldError { help: refusal.help.clone(), ..FieldError::new(&GENERATED_OBJECT_REFUSED, place, message) };

        let is_exact = object.trace.is_exact()
            && object.trace.unplaced.is_empty()
            && object.template.is_none_or(|template| !template.is_unconverted);
        let is_ours = matches!(setter, Some(Setter::Cluster(_))) || field.starts_with(&FieldPath::of("metadata.name"));
        let reader = self.reader_at(&issue.path);
        let is_spelt_out = |text: &str| reader.is_some_and(|at| self.source_of(at).contains(text));
        let value = field.get(&object.value);
        // What a misspelt field holds has no part in its refusal.
        let is_misspelt = refusal.code == &UNKNOWN_FIELD
            && matches!(field.steps().last(), Some(Step::Field(name)) if is_spelt_out(name));
        let is_literal = value.is_some_and(|it| !it.is_object() && !it.is_array() && is_spelt_out(&text_of(it)));
        let is_sure = is_exact && !is_ours && (is_misspelt || !self.may_be_invented(object, field, is_literal));
        // A schema's keywords look at one field, where a rule or a webhook may look at any.
        let is_local = [&INVALID_VALUE, &UNKNOWN_FIELD].contains(&refusal.code);
        let writers = reader.filter(|_| is_local).map(|own| self.writers_of(object, field, own));
        let writers = writers.filter(|writers| is_misspelt || self.is_fixed(object, field, writers));
        // An item's position depends on the patches before it.
        let field = field.steps().iter().filter(|step| !matches!(step, Step::Index(_))).cloned().collect();
        let kind = FaultKind::Refusal { field, is_own: is_own_kind(&object.value) };
        Fault { writers, ..self.fault(kind, issue, reader, is_sure) }
    }

    /// The reader's template or value, as the class has it.
    fn source_of(&self, reader: usize) -> String {
        self.bench.readers[reader].place.get(self.bench.mould.blueprint.stored.value()).map(text_of).unwrap_or_default()
    }

    /// The readers that write at, above or below the field, on or off. `own` has written it.
    fn writers_of(&self, object: &Desired, field: &FieldPath, own: usize) -> Vec<usize> {
        let list: FieldPath = field.steps().iter().take_while(|it| !matches!(it, Step::Index(_))).cloned().collect();
        let is_inside_item = field.steps().len() > list.steps().len() + 1;
        let list = object.path_in_template(&list);
        let end = list.field("-");
        let may_write = |reader: &Reader| {
            let reaches = |target: FieldPath| target.overlaps(&list) && !(is_inside_item && target == end);
            reader.groups.contains(&self.group) && reader.target().is_some_and(reaches)
        };
        (0..self.bench.readers.len()).filter(|at| *at == own || may_write(&self.bench.readers[*at])).collect()
    }

    /// Whether the field would be refused whatever texts and numbers the writers read.
    fn is_fixed(&self, object: &Desired, field: &FieldPath, writers: &[usize]) -> bool {
        let (data, value) = (Value::Object(self.data()), field.get(&object.value));
        let held = value.map(leaves).unwrap_or_default().into_iter().map(text_of);
        let held: Vec<_> = held.chain([field.to_string()]).collect();
        let has_no_part = |used: &Use| match used.path.iter().try_fold(&data, |it, key| it.get(key.name()?)) {
            Some(Value::Object(_) | Value::Array(_)) => false,
            Some(Value::Number(_)) if self.is_mistyped(object, field) => true,
            Some(read) => read == "" || !held.iter().any(|it| it.contains(&text_of(read))),
            None => used.path.iter().all(|key| key.name().is_some()),
        };
        writers.iter().flat_map(|at| &self.bench.readers[*at].outline.uses).all(has_no_part)
    }

    /// No number would do where a text belongs.
    fn is_mistyped(&self, object: &Desired, field: &FieldPath) -> bool {
        let wants_text = |root: &Node| {
            Some(field.steps().iter().try_fold(root, |node, step| child(node, step))?.kind == Some(Type::String))
        };
        let (api_version, kind) = (object.value.str_at("apiVersion"), object.value.str_at("kind"));
        field.get(&object.value).is_some_and(Value::is_number)
            && self.bench.server().with_schema(api_version, kind, wants_text) == Some(true)
    }

    /// Whether the field holds something that stands for a real value, which may well be admitted.
    /// A literal is one that its operation spells out.
    fn may_be_invented(&self, object: &Desired, field: &FieldPath, is_literal: bool) -> bool {
        let Some(value) = field.get(&object.value) else { return false };
        let (data, held) = (self.data(), leaves(value));
        let writers =
            object.trace.writes.iter().filter(|it| it.path.overlaps(&object.path_in_template(&list_of(field))));
        let readers = writers.filter_map(|write| self.reader_at(&write.operation.path));
        let mut uses = readers.flat_map(|at| &self.bench.readers[at].outline.uses);
        let is_mistyped = self.is_mistyped(object, field);
        let may_be_computed = !is_literal && !is_mistyped;
        let may_show = |used: &Use| {
            let is_held = |ours: &&Value| held.iter().any(|it| text_of(it).contains(&text_of(ours)));
            let mut ours = self.invented(used, &data).into_iter().filter(|it| !(is_mistyped && it.is_number()));
            ours.any(|it| (may_be_computed && used.handling != Handling::Plain) || is_held(&it))
        };
        holds_withheld(value) || held.iter().filter_map(|it| it.as_str()).any(has_placeholder) || uses.any(may_show)
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Up to the first list on the way, whose items go by name in one path and by position in another.
fn list_of(field: &FieldPath) -> FieldPath {
    field.steps().iter().take_while(|step| matches!(step, Step::Field(_))).cloned().collect()
}
