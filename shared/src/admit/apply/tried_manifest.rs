//! A manifest's dry run, as its applier would send it.

use serde_json::Value;

use super::client_side;
use super::dry_run::{Trial, adopt, order, reference_to};
use super::endpoint::Endpoint;
use super::metadata::is_same_but_for_record;
use super::mode::Mode;
use super::server::Write;
use super::server_side::Takeover;
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::ask::{DryRun, Patch};
use crate::load::manifest::Object;

/// Puts what the server would store into `write`, which our own rules admit.
pub(super) fn settle(trial: &mut Trial, current: Option<&Object>, mode: &Mode, write: &mut Write) {
    let (server, manifest) = (trial.server, trial.object);
    if manifest.str_at("metadata.name").is_empty() {
        trial.leave_open("it has no name");
        return;
    }
    let Some(real) = request(trial, current, mode).and_then(|run| trial.send(run)) else { return };
    // No rule reads other kinds closely enough for their defaults to matter.
    if !Kind::of_object(manifest).is_cluster_api() {
        return;
    }
    let (api_version, kind) = (manifest.str_at("apiVersion"), manifest.str_at("kind"));
    let endpoint = Endpoint::new(api_version, kind, server.installation, server.crds);
    let mut real = endpoint.to_stored(real);
    // The server has filled in the variables of the class as it was.
    if order::changed_class(server, &write.stored).is_some() {
        real.set_at("spec.topology", write.stored.at("spec.topology").clone());
    }
    adopt(server, &mut write.stored, real);
    write.changes_nothing =
        current.is_some_and(|old| is_same_but_for_record(&endpoint.to_stored(old.parse_intent()), &write.stored));
}

/// `None` when the applier sends nothing.
fn request(trial: &Trial, current: Option<&Object>, mode: &Mode) -> Option<DryRun> {
    let (server, manifest) = (trial.server, trial.object);
    let run = |patch, manager: &str, body: Value| {
        Some(DryRun { object: reference_to(manifest), patch, manager: manager.into(), body, is_manifest: true })
    };
    let merged = |mode: &Mode| server.before_and_merged(manifest, current?, mode);
    let mut sender = "kubectl-client-side-apply";
    if let Mode::ServerSide { manager, force, previous, .. } = *mode {
        // Taking over another manager's fields is a write of its own, so then the outcome of both is sent.
        if merged(mode) == merged(&Mode::ServerSide { manager, force, previous, takeover: Takeover::Nothing }) {
            return run(if force { Patch::ForcedApply } else { Patch::Apply }, manager, manifest.clone());
        }
        sender = manager;
    }
    if current.is_none() {
        // It may exist all the same, as most kinds are not read. An apply does for both.
        let mut whole = manifest.clone();
        whole.drop_nulls();
        return run(Patch::ForcedApply, sender, whole);
    }
    let (before, merged) = merged(mode)?;
    run(Patch::Merge, sender, client_side::patch_between(&before, &merged)?)
}
