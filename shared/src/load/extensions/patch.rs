//! The patches in an extension's answer.

use capi_check_schema::path::FieldPath;
use data_encoding::BASE64;
use json_patch::{PatchErrorKind, PatchOperation};
use serde_json::Value;

use super::{Fault, Handler};
use crate::base::json::Json;
use crate::load::ask::{Answers, Failure};
use crate::report::ObjectRef;

/// No API server stores more, and no schema is deeper.
const MOST_BYTES: usize = 3 << 20;
const MOST_DEPTH: usize = 64;
/// Each can double the object, which is therefore measured after it.
const MOST_COPIES: usize = 256;

/// Applies the patches of one answer.
pub(crate) struct Patcher<'h> {
    handler: &'h Handler,
    answers: &'h Answers,
    about: &'h ObjectRef,
    request: &'h Value,
    copies: usize,
}

impl<'h> Patcher<'h> {
    pub fn new(handler: &'h Handler, answers: &'h Answers, about: &'h ObjectRef, request: &'h Value) -> Self {
        Self { handler, answers, about, request, copies: 0 }
    }

    /// `entry` has a `patchType` and a `patch`. The patch sees the whole object, and only the `kept` fields change.
    pub fn apply(&mut self, entry: &Value, object: &mut Value, kept: &[&str]) -> Result<(), Fault> {
        let text = if entry["patch"].is_null() { Some("") } else { entry["patch"].as_str() };
        let Some(bytes) = text.and_then(|text| BASE64.decode(text.as_bytes()).ok()) else {
            // The controller cannot decode such an answer, and its failurePolicy decides.
            return Err(self.handler.silent(Failure::BadReply, "a patch is not base64"));
        };
        if bytes.is_empty() {
            return Ok(());
        }
        let mut patched = object.clone();
        let text = String::from_utf8_lossy(&bytes);
        match entry.str_at("patchType") {
            "JSONPatch" => {
                let operations = serde_json::from_str::<Option<Vec<PatchOperation>>>(&text);
                for operation in operations.map_err(|_| self.broken(object, "it is no JSON patch"))?.unwrap_or_default()
                {
                    self.run(operation, &mut patched, object)?;
                }
            }
            "JSONMergePatch" => match serde_json::from_str(&text) {
                Ok(patch @ Value::Object(_)) => json_patch::merge(&mut patched, &patch),
                _ => return Err(self.broken(object, "it is no JSON merge patch")),
            },
            _ => return Err(self.broken(object, "its patchType is neither JSONPatch nor JSONMergePatch")),
        }
        self.measure(&patched)?;
        for field in kept {
            if let Some(value) = patched.take_at(field) {
                object.set_at(field, value);
            }
        }
        Ok(())
    }

    fn run(&mut self, operation: PatchOperation, patched: &mut Value, object: &Value) -> Result<(), Fault> {
        capi_check_go::budget::step();
        let pointer = operation.path().to_string();
        let copies = matches!(operation, PatchOperation::Copy(_) | PatchOperation::Move(_));
        self.copies += usize::from(copies);
        if self.copies > MOST_COPIES || pointer.matches('/').count() > MOST_DEPTH {
            return Err(self.too_much());
        }
        match json_patch::patch_unsafe(patched, &[operation]).map_err(|error| error.kind) {
            Ok(()) if copies => self.measure(patched),
            Ok(()) => Ok(()),
            // The controller's library takes these, which the standard does not have.
            Err(_) if pointer.split('/').any(|step| step.parse::<i64>().is_ok_and(|index| index < 0)) => {
                Err(self.handler.silent(Failure::BadReply, "a patch counts from the end of a list"))
            }
            Err(kind) => {
                // The extension may have made the pointer from a secret.
                self.answers.witness(self.about, self.request, [(FieldPath::root(), pointer.as_str().into())]);
                let why = match kind {
                    PatchErrorKind::TestFailed => format!("its test of {pointer} fails"),
                    _ => format!("its operation on {pointer} has no such place"),
                };
                Err(self.broken(object, &why))
            }
        }
    }

    fn measure(&self, patched: &Value) -> Result<(), Fault> {
        let fits = is_shallow(patched, MOST_DEPTH) && patched.to_string().len() <= MOST_BYTES;
        if fits { Ok(()) } else { Err(self.too_much()) }
    }

    fn too_much(&self) -> Fault {
        self.handler.silent(Failure::TooLarge, "a patch makes more than an object can hold")
    }

    fn broken(&self, object: &Value, why: &str) -> Fault {
        let (kind, name) = (object.str_at("kind"), object.str_at("metadata.name"));
        Fault::Refused(format!("extension {} answers with a broken patch for {kind} {name}: {why}", self.handler.name))
    }
}

fn is_shallow(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| is_shallow(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|field| is_shallow(field, levels - 1)),
        _ => true,
    }
}
