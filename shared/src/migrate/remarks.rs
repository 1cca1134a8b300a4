//! What a migration leaves to others: overlays, providers' kinds, and the managers of fields.

use std::collections::BTreeSet;

use regex::regex;
use serde_json::Value;

use super::file::{File, is_old};
use super::obstacle::Obstacle;
use crate::base::json::Json;

use crate::load::api::go_types;
use crate::load::field_error::FieldError;
use crate::load::manifest::{Manifests, documents, syntax_of};
use crate::load::state::State;
use crate::report::codes::migration::{MIGRATION_LEFT_ALONE, MIGRATION_OWNERSHIP, OLD_API_VERSION};
use crate::report::{Finding, Source};

/// The fields by which a kustomization, of Kustomize or of Flux, edits objects.
const EDITING: [&str; 4] = ["patches", "patchesStrategicMerge", "patchesJson6902", "replacements"];

/// The kustomizations that edit a kind, or apply a file as a patch, that is being migrated.
pub(super) fn overlays(files: &[File]) -> Vec<Finding> {
    let changed = || files.iter().filter(|file| file.is_changed());
    let objects = changed().flat_map(|file| file.old.objects()).filter(|it| is_old(it.api_version(), it.kind()));
    let names = changed().filter_map(|file| file.name().rsplit(['/', '\\']).next());
    let migrated: BTreeSet<_> = objects.map(|object| object.kind()).chain(names).collect();
    let is_overlay = |file: &&File| {
        file.name().to_lowercase().contains("kustomization")
            || file.old.objects().iter().any(|it| it.kind() == "Kustomization")
    };
    let mut findings = Vec::new();
    for file in files.iter().filter(is_overlay) {
        let text = super::placeholders::hide(&file.old_text) + "\n";
        for range in documents(&text) {
            let document = &text[range.clone()];
            let Some(root) = syntax_of(document) else { continue };
            let holder = root.entry("spec").map_or(&root, |spec| &spec.node);
            for slot in EDITING.iter().filter_map(|field| holder.entry(field)) {
                let mut words = regex!(r"[\w.-]+").find_iter(&document[slot.node.span.clone()]);
                if words.any(|word| migrated.contains(word.as_str())) {
                    let line = 1 + text[..range.start + slot.marker.start].matches('\n').count();
                    let FieldError { code, message, help, .. } = Obstacle::Overlay.at(Default::default());
                    let source = Some(Source { file: file.name().into(), line, column: 1, snippet: None });
                    findings.push(Finding { source, help, ..Finding::new(code, message) });
                }
            }
        }
    }
    findings
}

pub(super) fn providers(files: &[File]) -> Option<Finding> {
    let objects = files.iter().flat_map(|file| file.old.objects()).filter(|it| it.group_kind().is_cluster_api());
    let foreign = objects.filter(|it| !go_types::is_cluster_apis_own(it.group_kind()));
    let kinds: BTreeSet<_> = foreign.map(|it| format!("{} ({})", it.kind(), it.api_version())).collect();
    (!kinds.is_empty() && files.iter().any(File::is_changed)).then(|| {
        let message = format!("the kinds of providers stay as they are: {}", Vec::from_iter(kinds).join(", "));
        Finding::new(&MIGRATION_LEFT_ALONE, message)
            .with_help("move them by each provider's own notes, in another commit, and plan that too")
    })
}

pub(super) fn ownership(files: &[File], state: &State) -> Vec<Finding> {
    let objects = files.iter().filter(|file| file.is_changed()).flat_map(|file| file.old.objects());
    let objects: Vec<_> = objects.filter(|it| is_old(it.api_version(), it.kind())).collect();
    let (mut findings, mut behind) = (Vec::new(), BTreeSet::new());
    for object in &objects {
        let running = state.counterpart(&object.or_in_namespace("default")).and_then(|it| it.managed_fields_in_full());
        let entries: Vec<Value> = running.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        let writers = || entries.iter().filter(|entry| entry.has("fieldsV1.f:spec"));
        let manager = |entry: &Value| entry.str_at("manager").to_owned();
        behind.extend(writers().filter(|entry| entry.str_at("apiVersion").ends_with("/v1beta1")).map(manager));
        let sharing: BTreeSet<_> =
            writers().filter(|it| it["fieldsV1"].to_string().contains("xtraArgs\"")).map(manager).collect();
        if sharing.len() > 1 {
            let message = format!(
                "its arguments have several managers ({}). In v1beta2 a new value is a new item, so the old one \
                stays beside it if another manager has it, and the apply is refused",
                Vec::from_iter(sharing).join(", ")
            );
            let issue = FieldError::new(&MIGRATION_OWNERSHIP, Default::default(), message);
            findings.push(issue.help("leave the arguments to one manager before you change a value").on(object));
        }
    }
    if !objects.is_empty() {
        let who =
            if behind.is_empty() { "each tool that applies them".into() } else { Vec::from_iter(behind).join(", ") };
        let help = format!(
            "commit the migration alone, apply it while the conversion webhooks are up, and have {who} write \
            v1beta2 before v1.16, which forgets what was owned in v1beta1"
        );
        let message = "ownership is recorded in v1beta1 paths, so a field that is dropped in the same commit may stay";
        findings.push(Finding::new(&MIGRATION_OWNERSHIP, message).with_help(help));
    }
    findings
}

/// One note for all the manifests that `migrate` would rewrite.
pub(crate) fn note(files: &Manifests) -> Option<Finding> {
    files.objects().iter().any(|object| is_old(object.api_version(), object.kind())).then(|| {
        Finding::new(&OLD_API_VERSION, "the manifests use v1beta1, which Cluster API plans to stop serving in v1.16")
            .with_help("`kubectl capi-check migrate -f PATH` rewrites them, and proves that no Machine is replaced")
    })
}
