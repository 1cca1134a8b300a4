//! Flux's kustomize-controller: a forced server-side apply in stages.

use serde_json::Value;

use super::handling::{Directive, Guard, Handling, Pruning, Recreate, Rules, Skip, Stops, Subject, labelled_unit};
use crate::admit::apply::server_side::Takeover;
use crate::base::kinds::{CRD, Kind, NAMESPACE};
use crate::load::request::Applier;

const MANAGER: &str = "kustomize-controller";
const OWNER: [&str; 2] = ["kustomize.toolkit.fluxcd.io/namespace", "kustomize.toolkit.fluxcd.io/name"];
const RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
const SSA: &str = "kustomize.toolkit.fluxcd.io/ssa";
const FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";

pub(super) static RULES: Rules = Rules {
    applier: Applier::Flux,
    managers: &[MANAGER],
    signature: Some(OWNER[1]),
    marks: &OWNER,
    directives: &[RECONCILE, SSA, FORCE, PRUNE],
    settings: &[Kind::new("kustomize.toolkit.fluxcd.io", "Kustomization")],
    unit: |metadata| labelled_unit(metadata, OWNER),
    handle,
    prune,
};

fn handle<'a>(subject: &Subject<'a, '_>) -> Handling<'a> {
    let Subject { manifest, live, is_assumed, settings, .. } = *subject;
    let on_either = |key, value| says(manifest, key, value).or_else(|| says(live, key, value)).is_some();
    let takeover = if on_either(SSA, "merge") { Takeover::Nothing } else { Takeover::Flux };
    let is_forced = settings.spec()["force"] == true || on_either(FORCE, "enabled");

    let opts_out =
        |metadata| ignores(metadata).or_else(|| says(metadata, SSA, "ifnotpresent").filter(|_| subject.exists()));
    // A manifest that is skipped is not stored, so the base's copy does not show that the stored object opts out.
    let skip = (settings.is_suspended().then_some(Skip::Suspended))
        .or_else(|| opts_out(manifest).map(Skip::Manifest))
        .or_else(|| ignores(live).filter(|_| !is_assumed).map(Skip::Stored));
    let lifted = (settings.is_resumed().then_some(Skip::Suspended))
        .or_else(|| opts_out(live).filter(|_| is_assumed).map(Skip::Manifest));
    Handling {
        lifted: lifted.filter(|_| skip.is_none()),
        skip,
        recreate: if is_forced { Recreate::IfRefused } else { Recreate::Never },
        rank: stage(subject.kind),
        stops: Stops::ItsRankAndLater,
        ..Handling::plain(subject.server_side(MANAGER, !subject.options.server_side, takeover))
    }
}

fn stage(kind: Kind) -> i64 {
    match kind {
        CRD | NAMESPACE | Kind { name: "ClusterRole", .. } => 1,
        _ if kind.name.ends_with("Class") => 2,
        _ => 3,
    }
}

fn prune(subject: &Subject) -> Pruning {
    let spec = subject.settings.spec();
    let is_on = match spec["deletionPolicy"].as_str().filter(|_| subject.settings.is_removed) {
        Some("Delete" | "WaitForTermination") => Some(true),
        Some("Orphan") => Some(false),
        _ => spec["prune"].as_bool(),
    };
    let guard = match (says(subject.live, PRUNE, "disabled"), ignores(subject.live)) {
        _ if subject.settings.is_suspended() => Some(Guard::Holds(Skip::Suspended)),
        (Some(directive), None) => Some(Guard::Holds(Skip::Manifest(directive))),
        (_, Some(_)) if subject.is_assumed => Some(Guard::Doubtful(
            "Flux reads its guard from the stored object, and never stored a manifest that it was told to skip",
        )),
        (_, Some(directive)) => Some(Guard::Holds(Skip::Manifest(directive))),
        (None, None) => None,
    };
    Pruning { is_on, guard, rank: None }
}

fn ignores(metadata: &Value) -> Option<Directive> {
    says(metadata, RECONCILE, "disabled").or_else(|| says(metadata, SSA, "ignore"))
}

/// A label counts as an annotation does, and the value in any case.
fn says(metadata: &Value, key: &str, value: &str) -> Option<Directive> {
    let in_section = |section| Directive::find(metadata, section, key, |found| found.eq_ignore_ascii_case(value));
    in_section("annotations").or_else(|| in_section("labels"))
}
