//! The types of the fields that the rules read. A state that was edited by hand may break them, and no API server has
//! refused it.

use capi_check_schema::path::FieldPath;
use jiff::Timestamp;
use serde_json::Value;

use super::{Amount, MachineOwner, Matching, Spellings};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::Finding;
use crate::report::codes::input::UNREADABLE_DOCUMENT;

#[derive(Clone, Copy)]
enum Type {
    Text,
    Count,
    Flag,
    Time,
    /// A map of strings, as a reference is too.
    Texts,
    Object,
    Strategy,
    OwnerReferences,
}

const METADATA: [(Spellings, Type); 3] = [
    (&["metadata.labels", "metadata.annotations"], Type::Texts),
    (&["metadata.creationTimestamp", "metadata.deletionTimestamp"], Type::Time),
    (&["metadata.ownerReferences"], Type::OwnerReferences),
];

impl MachineOwner {
    /// The first field that would read as absent although it is there. A generated owner has none.
    pub fn wrong_type(&self) -> Option<Finding> {
        let (object, fields) = (self.resource.object.as_ref()?, &self.rules.fields);
        let by_contract = [(&["spec.replicas"][..], Type::Count), (fields.version, Type::Text)];
        let known = [
            (fields.infrastructure, Type::Texts),
            (fields.bootstrap, Type::Texts),
            (fields.configuration, Type::Object),
            (fields.machine_annotations, Type::Texts),
            (fields.data_secret, Type::Text),
            (fields.failure_domain, Type::Text),
            (fields.rollout_after, Type::Time),
            (fields.certificates_expiry_days, Type::Count),
            (fields.strategy, Type::Strategy),
            (fields.deletion_order, Type::Text),
            (&["spec.paused"], Type::Flag),
            (&["spec.selector.matchLabels", "spec.template.metadata.labels"], Type::Texts),
        ];
        let known = if self.rules.matching == Matching::Provider { &[][..] } else { &known[..] };
        first_misfit(object, &self.resource.value, METADATA.iter().chain(&by_contract).chain(known))
    }

    /// As [`Self::wrong_type`], for the count that stands in for Machines which a state lacks.
    pub fn wrong_type_in_status(&self) -> Option<Finding> {
        let object = self.resource.object.as_ref()?;
        let status = Value::from_iter([("status", object.status())]);
        first_misfit(object, &status, &[(&["status.replicas"][..], Type::Count)])
    }
}

/// For the fields that say whose a Machine or a MachineSet is.
pub(crate) fn wrong_type_in_metadata(object: &Object) -> Option<Finding> {
    first_misfit(object, &Value::from_iter([("metadata", object.metadata())]), &METADATA)
}

/// For the references by which a control plane finds what a Machine was made from.
pub(crate) fn wrong_type_in_references(machine: &Object) -> Option<Finding> {
    let references = [(&["spec.bootstrap.configRef", "spec.infrastructureRef"][..], Type::Texts)];
    first_misfit(machine, &Value::from_iter([("spec", machine.spec())]), &references)
}

fn first_misfit<'a>(
    object: &Object,
    value: &Value,
    fields: impl IntoIterator<Item = &'a (Spellings, Type)>,
) -> Option<Finding> {
    let mut paths = fields.into_iter().flat_map(|(paths, wanted)| paths.iter().map(move |path| (*path, *wanted)));
    let (path, wanted) = paths.find_map(|(path, wanted)| misfit(value, path, wanted))?;
    let message = format!("{} {} cannot be read: this must be {}", object.kind(), object.name(), wanted.words());
    Some(FieldError::new(&UNREADABLE_DOCUMENT, FieldPath::of(path), message).on(object))
}

/// The field itself, or one on the way to it that is no object.
fn misfit(value: &Value, path: &'static str, wanted: Type) -> Option<(&'static str, Type)> {
    let (mut value, mut start) = (value, 0);
    for (end, _) in path.match_indices(['.']) {
        (value, start) = (value.get(&path[start..end])?, end + 1);
        if !Type::Object.fits(value) {
            return Some((&path[..end], Type::Object));
        }
    }
    (!wanted.fits(&value[&path[start..]])).then_some((path, wanted))
}

impl Type {
    fn fits(self, value: &Value) -> bool {
        match self {
            _ if value.is_null() => true,
            Self::Text => value.is_string(),
            Self::Count => value.is_u64(),
            Self::Flag => value.is_boolean(),
            Self::Time => value.as_str().is_some_and(|text| text.parse::<Timestamp>().is_ok()),
            Self::Texts => value.as_object().is_some_and(|all| all.values().all(|it| Self::Text.fits(it))),
            Self::Object => value.is_object(),
            Self::Strategy => {
                let limits = &value["rollingUpdate"];
                let is_amount = |it: &Value| it.is_null() || it.is_string() || Amount::read(it).is_some();
                value.is_object()
                    && Self::Text.fits(&value["type"])
                    && Self::Object.fits(limits)
                    && is_amount(&limits["maxSurge"])
                    && is_amount(&limits["maxUnavailable"])
            }
            Self::OwnerReferences => {
                let is_reference = |it: &Value| {
                    it.is_object()
                        && Self::Text.fits(&it["kind"])
                        && Self::Text.fits(&it["name"])
                        && Self::Flag.fits(&it["controller"])
                };
                value.as_array().is_some_and(|all| all.iter().all(is_reference))
            }
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Text => "a string",
            Self::Count => "a whole number of 0 or more",
            Self::Flag => "true or false",
            Self::Time => "an RFC 3339 time",
            Self::Texts => "a map of strings",
            Self::Object => "an object",
            Self::Strategy => "a strategy, whose type is a string and whose limits are counts or percentages",
            Self::OwnerReferences => "a list of references, whose controller is true or false",
        }
    }
}
