//! Flux's Kustomizations and HelmReleases.

mod artifact;
mod disguise;
pub(super) mod kustomization;
mod post_render;
pub(super) mod release;

use anyhow::anyhow;
use capi_check::MASK;
use capi_check::gitops::Reference;
use regex::{Captures, regex};
use serde::Deserialize;
use serde_json::Value;

use crate::sources::appliers::Applier;
use crate::sources::side::Side;

/// What `flux bootstrap` calls its namespace, and the repository that it runs from.
const FLUX_SYSTEM: &str = "flux-system";
/// Shorter texts turn up in any message.
const MIN_SECRET_BYTES: usize = 4;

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

/// A renderer's message may quote a secret that it was given, or the piece of one at which its parser stopped.
fn without_secrets(error: &anyhow::Error, secrets: &[String]) -> anyhow::Error {
    let mut secrets: Vec<_> = secrets.iter().map(|it| it.trim()).filter(|it| it.len() >= MIN_SECRET_BYTES).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let message = secrets.iter().fold(format!("{error:#}"), |message, secret| message.replace(secret, MASK));
    let withhold = |quotation: &Captures| {
        let (whole, [quoted]) = quotation.extract();
        let piece = quoted.trim_end_matches("...");
        let is_secret = piece.len() >= MIN_SECRET_BYTES && secrets.iter().any(|secret| secret.contains(piece));
        if is_secret { whole.replace(quoted, MASK) } else { whole.into() }
    };
    anyhow!(regex!(r#"\B'([^'\n]*)'|"([^"\n]*)"|`([^`\n]*)`"#).replace_all(&message, withhold).into_owned())
}
