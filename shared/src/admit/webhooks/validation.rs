//! One object before its validating webhook, as Go has decoded it: a field that is there is set.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::{ClassEntry, Context};
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::base::release::{Behaviour, Release};
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::Cursor;
use crate::load::owners::{Fields, OwnerRules, Spellings};
use crate::report::codes::admission::FEATURE_GATE_DISABLED;

/// The error is a field that cannot be decoded, which ends the review as it ends the webhook's.
pub(super) type Checked = Result<(), FieldError>;

pub(super) struct Validation<'a> {
    pub context: &'a Context<'a>,
    pub release: Release,
    pub object: &'a Value,
    /// The stored object, on an update.
    pub old: Option<&'a Value>,
    pub issues: Vec<FieldError>,
}

impl<'a> Validation<'a> {
    pub fn new(context: &'a Context<'a>, release: Release, object: &'a Value, old: Option<&'a Value>) -> Self {
        Self { context, release, object, old, issues: Vec::new() }
    }

    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.release.has(behaviour)
    }

    pub fn is_v1beta2(&self) -> bool {
        self.has(Behaviour::StoresV1Beta2)
    }

    /// Of a field's two names, the one that this release works with.
    pub fn named(&self, v1beta2: &'static str, v1beta1: &'static str) -> &'static str {
        if self.is_v1beta2() { v1beta2 } else { v1beta1 }
    }

    /// Where, below its spec, an owner of this kind has a field in the version that this release works with.
    pub fn owner_field(&self, kind: Kind, field: fn(&Fields) -> Spellings) -> &'static str {
        let spellings = field(&OwnerRules::of(kind).fields);
        self.named(spellings[0], spellings.get(1).unwrap_or(&spellings[0])).trim_start_matches("spec.")
    }

    pub fn at(&self, dotted: &str) -> Result<Cursor<'a>, FieldError> {
        Cursor::root(self.object).object(dotted)
    }

    pub fn namespace(&self) -> &'a str {
        self.object.str_at("metadata.namespace")
    }

    pub fn annotation(&self, key: &str) -> Option<&'a str> {
        self.object["metadata"]["annotations"][key].as_str()
    }

    /// Whether the Cluster webhook works with this class.
    pub fn can_use(&self, entry: &ClassEntry) -> bool {
        entry.unreconciled.is_none() || self.has(Behaviour::ChecksAgainstUnreconciledClass)
    }

    pub fn push(&mut self, issue: FieldError) {
        self.issues.push(issue);
    }

    /// Refuses the field at `path` if the provider is seen to run with the gate off. Says whether the gate is on.
    pub fn require_gate(&mut self, provider: Provider, gate: &str, path: FieldPath) -> bool {
        let is_on = self.context.installation.gate(provider, gate).unwrap_or(true);
        if !is_on {
            let issue =
                FieldError::new(&FEATURE_GATE_DISABLED, path, format!("this needs the {gate} gate, which is off"));
            self.push(issue.help(format!("set {gate}=true in the controller's --feature-gates first")));
        }
        is_on
    }
}

pub(super) fn annotation_path(key: &str) -> FieldPath {
    FieldPath::of("metadata.annotations").key(key)
}
