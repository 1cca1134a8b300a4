//! The namespace of a manifest that names none.

use std::sync::Arc;

use crate::apply::AppliedObject;
use crate::issue::Issue;
use crate::manifest::{Manifests, Object};
use crate::path::FieldPath;
use crate::report::Finding;
use crate::report::codes::input::NAMESPACE_DEFAULTED;
use crate::request::Options;
use crate::state::State;

pub(super) fn defaulted(manifests: &Manifests, options: &Options) -> Vec<Arc<Object>> {
    let namespace = options.namespace.as_deref().or(options.default_namespace.as_deref()).unwrap_or("default");
    manifests.objects().iter().map(|object| object.or_in_namespace(namespace)).collect()
}

/// Warns of a manifest that creates an object only because it went to the default namespace, and so seems harmless.
pub(super) fn misplaced(files: &Manifests, writes: &[AppliedObject], before: &State) -> Vec<Finding> {
    let unplaced = State::new(files.objects().iter().filter(|object| object.namespace().is_empty()).cloned());
    let warn = |manifest: &Arc<Object>| {
        let kind = Some(manifest.group_kind()).filter(|kind| kind.is_cluster_api())?;
        unplaced.get(kind, "", manifest.name())?;
        let namesake = before.of_kind(kind).iter().find(|object| object.name() == manifest.name())?;
        let message = format!(
            "{} {} names no namespace, so it is created in {}; the one in {} stays as it is",
            kind.name,
            manifest.name(),
            manifest.namespace(),
            namesake.namespace(),
        );
        let help = format!("set metadata.namespace, or pass -n {}", namesake.namespace());
        Some(Issue::new(&NAMESPACE_DEFAULTED, FieldPath::of("metadata.name"), message).help(help).on(manifest))
    };
    writes.iter().filter(|write| write.before.is_none()).filter_map(|write| warn(&write.manifest)).collect()
}
