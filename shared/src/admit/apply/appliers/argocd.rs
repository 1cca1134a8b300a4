//! Argo CD: kubectl's apply, a server-side one or a replacement, in waves. Each wave prunes first.

use serde_json::Value;

use super::handling::{Directive, Guard, Handling, Pruning, Recreate, Rules, Skip, Stops, Subject};
use crate::admit::apply::mode::Mode;
use crate::admit::apply::server_side::Takeover;
use crate::base::json::Json;
use crate::base::kinds::{CRD, Kind, NAMESPACE};
use crate::load::request::Applier;

const SET: Kind = Kind::new("argoproj.io", "ApplicationSet");
const MANAGER: &str = "argocd-controller";
const TRACKING: &str = "argocd.argoproj.io/tracking-id";
const OPTIONS: &str = "argocd.argoproj.io/sync-options";
const WAVE: &str = "argocd.argoproj.io/sync-wave";
const HOOK: &str = "argocd.argoproj.io/hook";
/// Without it, an Application that is deleted leaves its objects.
const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

pub(super) static RULES: Rules = Rules {
    applier: Applier::Argocd,
    managers: &[MANAGER, "argocd-application-controller"],
    signature: Some(TRACKING),
    marks: &[
        TRACKING,
        "argocd.argoproj.io/installation-id",
        "argocd.argoproj.io/instance",
        "app.kubernetes.io/instance",
    ],
    directives: &[OPTIONS, WAVE, HOOK],
    settings: &[Kind::new("argoproj.io", "Application"), SET],
    unit: application_of,
    handle,
    prune,
};

/// The tracking annotation starts with `NAME:`, or `NAMESPACE_NAME:` for an Application outside Argo CD's namespace.
fn application_of(metadata: &Value) -> Option<(&str, &str)> {
    let (application, _) = metadata["annotations"][TRACKING].as_str()?.split_once(':')?;
    Some(application.split_once('_').unwrap_or(("", application)))
}

fn handle<'a>(subject: &Subject<'a, '_>) -> Handling<'a> {
    let Subject { kind, manifest, live, .. } = *subject;
    let anywhere = |option| of_application(subject, option) || has(manifest, option) || has(live, option);
    let is_server_side = has(manifest, "ServerSideApply=true")
        || subject.options.server_side
        || match subject.settings.spec() {
            Value::Null => subject.was_applied_by(RULES.managers),
            _ => of_application(subject, "ServerSideApply=true"),
        };
    let is_replaced = anywhere("Replace=true");
    let mode = if is_replaced {
        Mode::Replace
    } else if is_server_side && !has(manifest, "ServerSideApply=false") {
        let migrates = !of_application(subject, "ClientSideApplyMigration=false");
        let takeover = if migrates { Takeover::Argocd } else { Takeover::OwnUpdates };
        subject.server_side(MANAGER, !subject.options.server_side, takeover)
    } else {
        Mode::ClientSide
    };

    let skips = |metadata| Directive::listing(metadata, HOOK, "Skip").map(Skip::Manifest);
    let is_sync_hook =
        ["PreSync", "Sync", "PostSync"].iter().any(|it| Directive::listing(manifest, HOOK, it).is_some());
    let recreate = match is_replaced && anywhere("Force=true") && ![CRD, NAMESPACE].contains(&kind) {
        _ if is_sync_hook => Recreate::Always,
        true if of_application(subject, "ApplyOutOfSyncOnly=true") => Recreate::IfChanged,
        true => Recreate::Always,
        false => Recreate::Never,
    };
    Handling {
        skip: skips(manifest),
        lifted: skips(live).filter(|_| subject.is_assumed && skips(manifest).is_none()),
        recreate,
        rank: wave(manifest),
        stops: Stops::LaterRanks,
        ..Handling::plain(mode)
    }
}

fn prune(subject: &Subject) -> Pruning {
    let Subject { live, settings, .. } = *subject;
    if Kind::of_object(settings.object()) == SET {
        // It deletes an Application that it no longer generates, unless its controller lets it choose otherwise.
        let may_keep = settings.spec().str_at("syncPolicy.applicationsSync").starts_with("create-");
        return Pruning { is_on: (!may_keep).then_some(true), ..Pruning::default() };
    }
    let (is_on, keeping, confirming) = if settings.is_removed {
        let finalizers = settings.object().items_at("metadata.finalizers");
        let cascades = finalizers.iter().filter_map(Value::as_str).any(|it| it.starts_with(FINALIZER));
        // The finalizer is often added on the way, as by an ApplicationSet or `argocd app delete`.
        (cascades.then_some(true), "Delete=false", "Delete=confirm")
    } else {
        // An automatic sync that does not prune leaves that to a later one by hand.
        let automated = settings.spec().at("syncPolicy.automated");
        let is_on = (automated.is_object() && automated["enabled"] != false).then(|| automated["prune"] == true);
        (is_on, "Prune=false", "Prune=confirm")
    };
    let kept_by_helm = || Directive::listing(live, "helm.sh/resource-policy", "keep").filter(|_| settings.is_removed);
    let guard = match Directive::listing(live, OPTIONS, keeping).or_else(kept_by_helm) {
        Some(directive) => Some(Guard::Holds(Skip::Manifest(directive))),
        None if has(live, confirming) || of_application(subject, confirming) => {
            Some(Guard::Doubtful("Argo CD deletes it once someone confirms"))
        }
        None => None,
    };
    let is_last = settings.is_removed || has(live, "PruneLast=true") || of_application(subject, "PruneLast=true");
    let is_off = of_application(subject, keeping) && !has(live, "Prune=true");
    Pruning { is_on: if is_off { Some(false) } else { is_on }, guard, rank: (!is_last).then(|| wave(live)) }
}

fn has(metadata: &Value, option: &str) -> bool {
    Directive::listing(metadata, OPTIONS, option).is_some()
}

fn of_application(subject: &Subject, option: &str) -> bool {
    subject.settings.spec().items_at("syncPolicy.syncOptions").iter().any(|it| it == option)
}

fn wave(metadata: &Value) -> i64 {
    metadata["annotations"][WAVE].as_str().and_then(|wave| wave.parse().ok()).unwrap_or(0)
}
