//! Helm, and Flux's helm-controller: a patch between two releases, or from Helm 4 on a server-side apply.

use serde_json::Value;

use super::handling::{
    Directive, Guard, Handling, Pruning, Recreate, Rules, Settings, Skip, Stops, Subject, labelled_unit,
};
use crate::admit::apply::mode::Mode;
use crate::admit::apply::server_side::Takeover;
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::request::Applier;

const PROGRAM: &str = "helm";
const CONTROLLER: &str = "helm-controller";
const RELEASE: &str = "meta.helm.sh/release-name";
const OWNER: [&str; 2] = ["helm.toolkit.fluxcd.io/namespace", "helm.toolkit.fluxcd.io/name"];
const POLICY: &str = "helm.sh/resource-policy";
const HOOK: &str = "helm.sh/hook";

pub(super) static RULES: Rules = Rules {
    applier: Applier::Helm,
    managers: &[PROGRAM, CONTROLLER],
    signature: Some(RELEASE),
    marks: &[RELEASE, "meta.helm.sh/release-namespace", "app.kubernetes.io/managed-by", OWNER[0], OWNER[1]],
    directives: &[POLICY, HOOK],
    settings: &[Kind::new("helm.toolkit.fluxcd.io", "HelmRelease")],
    unit: |metadata| labelled_unit(metadata, OWNER),
    handle,
    prune,
};

fn handle<'a>(subject: &Subject<'a, '_>) -> Handling<'a> {
    let Subject { manifest, settings, .. } = *subject;
    let spec = settings.spec();
    let is_controller = !spec.is_null() || subject.managers.iter().any(|manager| manager.name() == CONTROLLER);
    let manager = if is_controller { CONTROLLER } else { PROGRAM };
    let server_side = |force| subject.server_side(manager, force, Takeover::OwnUpdates);
    // An upgrade goes on as the release was last written.
    let is_server_side = match spec.str_at("upgrade.serverSideApply") {
        "enabled" => true,
        "disabled" => false,
        _ => subject.was_applied_by(RULES.managers),
    };
    let (mode, other_mode) = if subject.options.server_side {
        (server_side(false), None)
    } else if is_server_side {
        (server_side(is_controller), None)
    } else if spec.at("upgrade.force") == true {
        (Mode::Replace, None)
    } else {
        // A patch leaves drift alone. Helm 4 may not, nor an adoption, nor the controller if it looks for drift.
        let has_patched = subject.managers.iter().any(|manager| RULES.managers.contains(&manager.name()));
        let may_undo_drift = !has_patched || spec.at("driftDetection.mode") == "enabled";
        let released = subject.previous.filter(|_| subject.is_assumed || !settings.is_resumed());
        let previous = released.map(|previous| previous.value());
        (
            Mode::TwoWay { previous },
            (may_undo_drift && subject.exists() && !subject.is_assumed).then(|| server_side(true)),
        )
    };

    let runs = ["pre-upgrade", "post-upgrade"].iter().any(|it| Directive::listing(manifest, HOOK, it).is_some());
    let other_hook = Directive::find(manifest, "annotations", HOOK, |_| !runs && subject.exists());
    let recreate = if runs {
        Recreate::Always
    } else if is_reinstalled(&settings) && keeping(subject).is_none() {
        Recreate::WithRelease
    } else {
        Recreate::Never
    };
    Handling {
        skip: settings.is_suspended().then_some(Skip::Suspended).or(other_hook.map(Skip::Manifest)),
        lifted: settings.is_resumed().then_some(Skip::Suspended),
        recreate,
        stops: Stops::Pruning,
        other_mode,
        ..Handling::plain(mode)
    }
}

/// helm-controller knows a release by its name and its two namespaces, and uninstalls the old one when any changes.
fn is_reinstalled(settings: &Settings) -> bool {
    let (Some(before), Some(now)) = (settings.before, settings.in_files) else { return false };
    let target = |spec: &Value| {
        let field = |name: &str| spec[name].as_str().filter(|it| !it.is_empty()).map(String::from);
        let prefix = field("targetNamespace").map(|namespace| namespace + "-").unwrap_or_default();
        let namespaces = ["targetNamespace", "storageNamespace"].map(|it| field(it).unwrap_or(now.namespace().into()));
        (field("releaseName").unwrap_or(prefix + now.name()), namespaces)
    };
    target(&before.value()["spec"]) != target(&now.value()["spec"])
}

/// What keeps an object when its release lets go of it.
fn keeping(subject: &Subject) -> Option<Directive> {
    let kept = Directive::find(subject.live, "annotations", POLICY, |policy| policy == "keep");
    // A hook is no part of its release.
    kept.or_else(|| Directive::find(subject.live, "annotations", HOOK, |_| true))
}

fn prune(subject: &Subject) -> Pruning {
    let kept = keeping(subject).map(Skip::Manifest);
    let guard = subject.settings.is_suspended().then_some(Skip::Suspended).or(kept).map(Guard::Holds);
    Pruning { is_on: Some(true), guard, rank: None }
}
