//! Flux's Kustomizations and HelmReleases.

mod artifact;
mod disguise;
pub(super) mod kustomization;
mod post_render;
pub(super) mod release;

use serde::Deserialize;
use serde_json::Value;

use crate::sources::appliers::{Applier, Reference};
use crate::sources::side::Side;

/// What `flux bootstrap` calls its namespace, and the repository that it runs from.
const FLUX_SYSTEM: &str = "flux-system";

/// Whether it applies this commit of this repository to this cluster, as far as the manifests show.
pub(super) fn applies_this_commit(applier: &Applier, source: &Value, side: &Side) -> bool {
    let Ok(source) = Reference::deserialize(source) else { return false };
    let is_pinned = applier.find(&source, side).is_some_and(|(_, repository)| {
        let pin = &repository.parse()["spec"]["ref"];
        ["tag", "semver", "commit"].iter().any(|field| !pin[field].is_null())
            || pin["name"].as_str().is_some_and(|name| name.starts_with("refs/tags/"))
    });
    !applier.folders.is_empty() && applier.spec["kubeConfig"].is_null() && !is_pinned
}

fn namespace_of<'a>(applier: &Applier<'a>) -> &'a str {
    if applier.object.namespace().is_empty() { FLUX_SYSTEM } else { applier.object.namespace() }
}
