//! Fields that a manifest leaves out, on an object that does not show who set them.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::appliers::Appliers;
use super::metadata::last_applied;
use super::mode::Mode;
use super::server::{ApiServer, Write};
use super::server_side::{KUBECTL, Manager};
use super::stored::{AppliedObject, stored_object};
use crate::base::json::Json;
use crate::base::labels::{self, LAST_APPLIED, set_annotation};
use crate::load::api::convert::{self, ApiVersion};
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::Advice;
use crate::report::codes::apply::FIELD_NOT_REMOVED;

/// Fields of a Cluster's or an infrastructure cluster's spec that controllers fill in.
const SET_BY_CONTROLLERS: [&str; 3] = ["controlPlaneEndpoint", "controlPlaneRef", "infrastructureRef"];

/// What an object shows of the fields that an apply removes.
#[derive(PartialEq)]
enum Ownership {
    Recorded,
    /// It was never applied, so an apply removes nothing.
    NeverApplied,
    /// The state leaves the record out, or another tool keeps it.
    Unseen,
}

impl Ownership {
    fn of(current: &Object, mode: &Mode) -> Self {
        if !current.group_kind().is_cluster_api() {
            return Self::Recorded;
        }
        let has_annotation = || last_applied(&json!({ "metadata": current.metadata() })).is_some();
        match (mode, current.managed_fields_json()) {
            (Mode::ServerSide { .. }, Some(_)) | (Mode::Replace | Mode::TwoWay { previous: Some(_) }, _) => {
                Self::Recorded
            }
            (Mode::TwoWay { previous: None }, _) => Self::Unseen,
            // The API server keeps the annotation up for kubectl alone.
            (Mode::ServerSide { manager, .. }, None) if *manager != KUBECTL && !current.is_derived() => Self::Unseen,
            _ if has_annotation() => Self::Recorded,
            (_, None) => Self::Unseen,
            (_, managers) if Manager::read_all(managers).iter().any(Manager::is_other_applier) => Self::Unseen,
            _ => Self::NeverApplied,
        }
    }
}

/// Warns when nothing says what was applied last, and that keeps a field which the manifest leaves out.
pub(super) fn kept_field(
    server: &ApiServer,
    manifest: &Value,
    current: &Object,
    write: &Write,
    mode: &Mode,
) -> Option<FieldError> {
    let ownership = Ownership::of(current, mode);
    if write.is_refused() || ownership == Ownership::Recorded {
        return None;
    }
    let extra = first_extra(&applied_spec(&write.stored), &server.dry_merge(manifest, None, mode)["spec"])?;
    let path = FieldPath::of("spec").join(&extra);
    let (fate, help) = match (ownership, current.managed_fields_json()) {
        (Ownership::NeverApplied, _) => ("stays: the object was never applied", "set it to null to remove it".into()),
        _ if matches!(mode, Mode::TwoWay { .. }) => {
            ("Helm removes if its last release had it", Advice::GivePrevious.to_string())
        }
        (_, Some(_)) => {
            ("may stay: another tool than plain kubectl apply manages the object", Advice::NameApplier.to_string())
        }
        (_, None) => (
            "may stay: the state does not show who set it",
            "if the state is from kubectl get, save it with --show-managed-fields".into(),
        ),
    };
    Some(
        FieldError::new(&FIELD_NOT_REMOVED, path.clone(), format!("the manifest leaves out {path}, which {fate}"))
            .help(help),
    )
}

/// What `writes` would store otherwise, if the applier owned every field whose owner is not seen.
pub(crate) fn if_all_fields_were_owned(
    server: &ApiServer,
    writes: &[AppliedObject],
    appliers: &Appliers,
) -> Vec<Arc<Object>> {
    let rewrite = |write: &AppliedObject| {
        let (current, stored) = write.before.as_ref().zip(write.after.as_ref())?;
        if Ownership::of(current, &appliers.way(&write.manifest, 0).handling.mode) != Ownership::Unseen {
            return None;
        }
        let mut owned = current.parse_intent();
        if let Some(version) = ApiVersion::of(write.manifest.api_version()) {
            owned = convert::to(owned, version, server.crds);
        }
        let holds = labels::holds(owned.at("metadata.annotations"));
        let record = json!({"metadata": {"annotations": holds}, "spec": applied_spec(&owned)});
        let mut recorded = current.parse_intent();
        set_annotation(&mut recorded, LAST_APPLIED, record.to_string());

        let recorded = Object::derive(&recorded, None);
        let other = server.dry_merge(&write.manifest.parse_intent(), Some(&recorded), &Mode::ClientSide);
        let stored = stored.parse_intent();
        let holds_of = |object: &Value| labels::holds(object.at("metadata.annotations"));
        let differs = !diff::equal(&stored["spec"], &other["spec"]) || holds_of(&stored) != holds_of(&other);
        differs.then(|| stored_object(other, Some(current), &write.manifest, server.crds))
    };
    writes.par_iter().filter_map(rewrite).collect()
}

/// The part of a spec that a manifest may have set.
fn applied_spec(object: &Value) -> Value {
    let mut spec = object["spec"].clone();
    SET_BY_CONTROLLERS.iter().for_each(|field| drop(spec.take_at(field)));
    spec
}

/// A field or an item of a list that `value` has and `other` lacks.
fn first_extra(value: &Value, other: &Value) -> Option<FieldPath> {
    let is_extra = |it: &diff::Difference| it.to.is_none() && it.from.as_ref().is_some_and(has_content);
    Some(diff::between(value, other).into_iter().find(is_extra)?.path)
}

fn has_content(value: &Value) -> bool {
    value.as_object().is_none_or(|fields| fields.values().any(has_content))
}
