//! One manifest's turn: it is skipped, written, or deleted and made anew.

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::appliers::{Handling, Recreate};
use super::dry_run::Trial;
use super::metadata::is_same_but_for_record;
use super::server::{ApiServer, Write};
use super::tried_manifest;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::Code;
use crate::report::codes::apply::{APPLY_SKIPPED, FIELD_CONFLICT, KIND_NOT_SERVED, OBJECT_RECREATED, STALE_MANIFEST};
use crate::report::codes::variables::UNKNOWN_FIELD;

/// The API server does not answer these with the status that Flux takes for an immutable field.
static NOT_IMMUTABLE: [&Code; 4] = [&UNKNOWN_FIELD, &KIND_NOT_SERVED, &FIELD_CONFLICT, &STALE_MANIFEST];

pub(super) enum Attempt {
    /// The issue is there if the object would have changed.
    Skipped(Option<FieldError>),
    Written(Write),
    /// The object is deleted. The write is that of its successor.
    Recreated(Write),
}

/// `value` is the content of `manifest`. `trial` is there when the real API server is asked too.
pub(super) fn of(
    server: &ApiServer,
    manifest: &Object,
    value: &Value,
    current: Option<&Object>,
    handling: &Handling,
    mut trial: Option<&mut Trial>,
) -> Attempt {
    let mut write = server.write(value, current, &handling.mode);
    if let Some(skip) = &handling.skip {
        let (kind, name) = (manifest.kind(), manifest.name());
        let is_missed = !write.changes_nothing && (current.is_some() || manifest.group_kind().is_cluster_api());
        let message = format!("{kind} {name} is not applied, because of {}", skip.cause());
        let issue = FieldError::new(&APPLY_SKIPPED, skip.path(), message);
        return Attempt::Skipped(
            is_missed.then(|| issue.help("plan against the cluster or a snapshot before that ends")),
        );
    }
    let is_always_new = current.is_some() && matches!(handling.recreate, Recreate::Always | Recreate::WithRelease);
    if let Some(trial) = trial.as_deref_mut().filter(|_| !write.is_refused() && !is_always_new) {
        tried_manifest::settle(trial, current, &handling.mode, &mut write);
        if let Some(refusal) = trial.refusal.take() {
            write.issues.push(refusal.issue);
            if handling.recreate == Recreate::IfRefused && !refusal.is_forcible {
                return Attempt::Written(write);
            }
        }
    }
    let Some(current) = current else { return Attempt::Written(write) };
    let mut errors = write.issues.iter().filter(|issue| issue.is_error());
    let (path, cause) = match handling.recreate {
        Recreate::IfRefused if errors.clone().all(|issue| !NOT_IMMUTABLE.contains(&issue.code)) => {
            match errors.next() {
                Some(refusal) => {
                    (refusal.path.clone(), format!("it is forced, and this edit is refused: {}", refusal.message))
                }
                None => return Attempt::Written(write),
            }
        }
        Recreate::IfChanged if !write.changes_nothing => (FieldPath::of("metadata.name"), "it is forced".into()),
        Recreate::Always => (FieldPath::of("metadata.name"), "it is forced or a hook, at every apply".into()),
        Recreate::WithRelease => {
            let cause = "Flux uninstalls a release whose name, target namespace or storage namespace changes";
            (FieldPath::of("metadata.name"), cause.into())
        }
        _ => return Attempt::Written(write),
    };

    if let Some(trial) = trial {
        trial.leave_open("it is deleted and made anew");
    }
    let mut fresh = server.write(value, None, &handling.mode);
    let kind = manifest.group_kind();
    // Controllers give the successor its owners and finalizers back.
    let mut metadata = write.stored.take_at("metadata").unwrap_or_default();
    for field in ["ownerReferences", "finalizers"] {
        if let Some(kept) = current.metadata().take_at(field) {
            metadata.set_at(field, kept);
        }
    }
    fresh.stored.set_at("metadata", metadata);
    fresh.changes_nothing = is_same_but_for_record(&current.parse_intent(), &fresh.stored);
    let is_harmless = kind.is_inert() && fresh.changes_nothing && !fresh.is_refused();
    if kind.is_cluster_api() && !is_harmless {
        let message = format!("{} {} is deleted and made anew, since {cause}", kind.name, manifest.name());
        fresh.issues.push(FieldError::new(&OBJECT_RECREATED, path, message));
    }
    Attempt::Recreated(fresh)
}

/// The manifest as its applier sends it: with the labels and annotations that the applier gave the stored object.
pub(super) fn as_sent(manifest: &Object, current: Option<&Object>, handling: &Handling) -> Value {
    let mut value = manifest.parse_intent();
    // What a base's manifest has was written by hand.
    let Some(current) = current.filter(|it| !handling.marks.is_empty() && !it.is_derived()) else { return value };
    let stored = current.metadata();
    for section in ["labels", "annotations"] {
        for (key, mark) in handling.marks.iter().filter_map(|key| Some((*key, stored[section].get(key)?))) {
            let path = format!("metadata.{section}");
            value.set_if_absent(&path, json!({}));
            if let Some(entries) = value.at_mut(&path).and_then(Value::as_object_mut) {
                entries.entry(key).or_insert_with(|| mark.clone());
            }
        }
    }
    value
}
