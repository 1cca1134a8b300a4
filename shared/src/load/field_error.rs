//! What a rule has to say about an object, before it is placed in a file.

use capi_check_schema::path::FieldPath;

use crate::load::manifest::Object;
use crate::report::{Code, Effect, Finding, Related, Severity};

/// A finding that does not yet know its object. Positions are worked out only for issues that get reported.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldError {
    pub code: &'static Code,
    pub path: FieldPath,
    /// A sentence without its full stop. Output shows the path beside it.
    pub message: String,
    pub help: Option<String>,
    /// A place in a second object, such as the schema rule in the class, and what to call it.
    pub related: Option<Box<(FieldPath, &'static str)>>,
    pub is_blind_spot: bool,
    /// Beyond those of its code.
    pub effects: &'static [Effect],
}

impl FieldError {
    pub fn new(code: &'static Code, path: FieldPath, message: impl Into<String>) -> Self {
        capi_check_go::budget::step();
        Self { code, path, message: message.into(), help: None, related: None, is_blind_spot: false, effects: &[] }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Says what happens, or may happen, in this case although not in every case of the code.
    pub fn causing(self, effects: &'static [Effect]) -> Self {
        Self { effects, ..self }
    }

    pub fn did_you_mean(self, suggestion: Option<&str>) -> Self {
        match suggestion {
            Some(word) => self.help(format!("did you mean {word:?}?")),
            None => self,
        }
    }

    pub fn related(self, path: FieldPath, label: &'static str) -> Self {
        Self { related: Some(Box::new((path, label))), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.code.severity == Severity::Error
    }

    pub fn on(self, object: &Object) -> Finding {
        self.between(object, None)
    }

    /// As [`Self::on`], with the object that holds the related place.
    pub fn between(self, object: &Object, other: Option<&Object>) -> Finding {
        let related = self.related.as_deref().zip(other).and_then(|((path, label), other)| {
            Some(Related { message: (*label).into(), path: path.to_string(), source: other.locate(path)? })
        });
        Finding {
            help: self.help,
            object: Some(object.reference()),
            path: Some(self.path.to_string()).filter(|path| !path.is_empty()),
            source: object.locate(&self.path),
            related: related.into_iter().collect(),
            blind_spot: self.is_blind_spot,
            ..Finding::new(self.code, self.message).causing(self.effects)
        }
    }
}
