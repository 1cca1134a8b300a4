//! What stands in the way of an owner's new Machines, and the configuration in which it is looked for.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::removed::{Component, Setting};
use crate::load::before_after::ApiObject;
use crate::load::field_error::FieldError;
use crate::load::model::Reference;
use crate::load::owners::MachineOwner;
use crate::report::codes::readiness::{BOOTSTRAP_SECRET_MISSING, CLONE_REFUSED, REMOVED_FLAG};

pub(super) struct Obstacle {
    pub cause: Cause,
    /// The object that has the fault.
    pub object: ApiObject,
    /// Its message is a clause, which the consequence is added to.
    pub fault: FieldError,
    /// What we cannot see, and may let the Machines come up after all. It follows "unless".
    pub unless: Option<&'static str>,
}

/// What an obstacle is, wherever it is written.
#[derive(PartialEq, Eq)]
pub(super) enum Cause {
    /// With its name.
    Setting(Component, Setting, String),
    /// One that is missing, or else lacks the key.
    Secret {
        name: String,
        key: Option<String>,
    },
    RefusedClone,
}

/// An owner's bootstrap configuration: a part of itself, of a template, or of a pool's own object.
pub(super) struct Configuration {
    pub object: ApiObject,
    pub at: FieldPath,
}

impl Obstacle {
    pub fn new(cause: Cause, object: &ApiObject, path: FieldPath, fault: String, help: String) -> Self {
        let code = match cause {
            Cause::Setting(..) => &REMOVED_FLAG,
            Cause::Secret { .. } => &BOOTSTRAP_SECRET_MISSING,
            Cause::RefusedClone => &CLONE_REFUSED,
        };
        Self { cause, object: object.clone(), fault: FieldError::new(code, path, fault).help(help), unless: None }
    }

    pub fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|other| other.cause == self.cause)
    }
}

impl Configuration {
    pub fn of(owner: &MachineOwner, find: impl FnOnce(&Reference) -> Option<ApiObject>) -> Option<Self> {
        if !owner.written(&owner.configuration).is_null() {
            return Some(Self { object: owner.resource.clone(), at: owner.configuration.path() });
        }
        let object = find(owner.bootstrap.value.as_ref()?)?;
        let at = FieldPath::of(if object.kind().is_template() { "spec.template.spec" } else { "spec" });
        Some(Self { object, at })
    }

    pub fn value(&self) -> &Value {
        self.at.get(&self.object.value).unwrap_or(&Value::Null)
    }

    /// Whether its kind starts with this, as those of one provider do.
    pub fn is_of(&self, provider: &str) -> bool {
        self.object.kind().name.starts_with(provider)
    }
}
