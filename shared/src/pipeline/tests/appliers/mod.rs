//! Each applier's rules, through whole plans.

mod argocd;
mod evidence;
mod flux;
mod helm;

use serde_json::{Value, json};

use crate::report::{Code, Limit, Policy, Report};
use crate::testing::*;
use crate::{Inputs, Options};

const KCP: &str = "KubeadmControlPlane/";
const MD: &str = "MachineDeployment/";
const COMMANDS: &str = "spec.kubeadmConfigSpec.postKubeadmCommands";
const PLANE_ROLLS: &str = "controlPlane replace 3";
const ALL_GO: &str = "controlPlane delete 3; web delete 4";

fn by(applier: &str) -> Value {
    json!({"applier": applier})
}

fn pruning(applier: &str) -> Value {
    json!({"applier": applier, "prune": true})
}

/// `past` is a state if it has Machines, and else a base.
fn plan(past: &Objects, files: &Objects, options: Value) -> Report {
    plan_after(None, past, files, options)
}

fn plan_after(previous: Option<&Objects>, past: &Objects, files: &Objects, options: Value) -> Report {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.previous) = (files.manifests(), previous.map(Objects::manifests));
    if past.0.iter().any(|object| object["kind"] == "Machine") {
        inputs.state = past.manifests();
    } else {
        inputs.base = Some(past.manifests());
    }
    let options: Options = serde_json::from_value(options).unwrap();
    crate::plan(&inputs, &Options { capi_version: Some("v1.13".into()), ..options }).unwrap()
}

fn marked(objects: &Objects, which: &str, section: &str, key: &str, value: &str) -> Objects {
    objects.edit(which, |object| object["metadata"][section][key] = value.into())
}

fn annotated(objects: &Objects, which: &str, key: &str, value: &str) -> Objects {
    marked(objects, which, "annotations", key, value)
}

/// With an edit that replaces the control plane.
fn bumped(objects: &Objects) -> Objects {
    objects.set(KCP, COMMANDS, json!(["reboot"]))
}

fn without_commands(objects: &Objects) -> Objects {
    objects.set(KCP, COMMANDS, Value::Null)
}

/// `plain` as it runs, with the control plane's commands owned by the first of these managers.
fn managed(managers: &[(&str, &str)]) -> Objects {
    let entry = |(at, (manager, operation)): (usize, &(&str, &str))| {
        let commands = json!({"f:kubeadmConfigSpec": {"f:postKubeadmCommands": {}}});
        let spec = if at == 0 { commands } else { json!({"f:version": {}}) };
        json!({"manager": manager, "operation": operation, "apiVersion": "controlplane.cluster.x-k8s.io/v1beta2",
            "fieldsV1": {"f:spec": spec}})
    };
    let state = plain().running().set(KCP, "metadata.annotations", Value::Null);
    state.set(KCP, "metadata.managedFields", managers.iter().enumerate().map(entry).collect())
}

/// A Kustomization, HelmRelease or Application called `fleet`.
fn settings(api_version: &str, kind: &str, spec: Value) -> Objects {
    Objects(vec![
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "fleet", "namespace": "ops"}, "spec": spec}),
    ])
}

/// The options that say that `by` applies `objects` on both sides.
fn delivered(applier: &str, by: Option<&Objects>, objects: &Objects) -> Value {
    let references = |objects: &Objects| Vec::from_iter(objects.manifests().objects().iter().map(|it| it.reference()));
    let (by, objects) = (by.map(|by| references(by).remove(0)), references(objects));
    json!({"wholeSet": true, "deliveries": [{"applier": applier, "by": by, "objects": objects, "pastObjects": objects}]})
}

fn has(report: &Report, code: &str) -> bool {
    report.findings.iter().any(|finding| finding.code == code)
}

fn passes_any_limit(mut report: Report) -> bool {
    report.judge(&Policy { max_replace: Some(Limit::Percent(100)), ignore: Code::all(), ..Policy::default() });
    report.passed()
}

#[test]
fn the_same_manifests_change_nothing_under_any_applier() {
    for applier in ["kubectl", "flux", "argocd", "helm"] {
        for objects in [plain(), fleet()] {
            assert_eq!(plan(&objects, &objects, by(applier)).updates, [], "{applier}");
            assert_eq!(moves(&plan_after(Some(&objects), &objects.running(), &objects, by(applier))), "", "{applier}");
        }
        assert_eq!(moves(&plan(&plain(), &without_commands(&plain()), by(applier))), PLANE_ROLLS, "{applier}");
    }
}

#[test]
fn a_guard_holds_only_against_its_own_applier() {
    let guards = [
        ("flux", "kustomize.toolkit.fluxcd.io/prune", "Disabled"),
        ("argocd", "argocd.argoproj.io/sync-options", "Validate=false, Prune=false"),
        ("helm", "helm.sh/resource-policy", "keep"),
    ];
    let files = plain().without(MD);
    for (own, key, value) in guards {
        let guarded = annotated(&plain(), MD, key, value);
        for applier in ["kubectl", "flux", "argocd", "helm"] {
            let expected = if applier == own { "" } else { "web delete 4" };
            let between = plan(&guarded, &files, pruning(applier));
            assert_eq!(
                (&*moves(&between), has(&between, "prune-guarded")),
                (expected, applier == own),
                "{applier} {key}"
            );
            assert_eq!(moves(&plan_after(Some(&plain()), &guarded.running(), &files, pruning(applier))), expected);
        }
        let unguarded_in_cluster = plan_after(Some(&guarded), &plain().running(), &files, pruning(own));
        assert_eq!(moves(&unguarded_in_cluster), "web delete 4", "{own}");
        assert_eq!(moves(&plan(&guarded, &files, json!({"prune": true}))), "", "the guard shows its applier");
    }
}

#[test]
fn only_some_appliers_settle_pruning_by_their_name() {
    let cases = [("kubectl", ""), ("flux", "web unknown 4"), ("argocd", "web unknown 4"), ("helm", "web delete 4")];
    let files = plain().without(MD);
    for (applier, expected) in cases {
        assert_eq!(moves(&plan(&plain(), &files, by(applier))), expected, "{applier}");
        assert_eq!(moves(&plan_after(Some(&plain()), &plain().running(), &files, by(applier))), expected, "{applier}");
        assert_eq!(moves(&plan(&plain(), &files, json!({"applier": applier, "prune": false}))), "");
    }
}

#[test]
fn a_refusal_stops_what_each_applier_has_not_reached() {
    let refused = plain().set(KCP, "spec.replicas", json!(4));
    let scaled = refused.set(MD, "spec.replicas", json!(5));
    let later = annotated(&scaled, MD, "argocd.argoproj.io/sync-wave", "1");
    let cases = [
        ("kubectl", &scaled, "web create 1"),
        ("helm", &scaled, "web create 1"),
        ("argocd", &scaled, "web create 1"),
        ("argocd", &later, ""),
        ("flux", &scaled, ""),
        ("kubectl", &refused.without(MD), "web delete 4"),
        ("argocd", &refused.without(MD), "web delete 4"),
        ("helm", &refused.without(MD), ""),
        ("flux", &refused.without(MD), ""),
    ];
    for (applier, files, expected) in cases {
        let report = plan(&plain(), files, pruning(applier));
        assert_eq!((&*moves(&report), report.admitted), (expected, false), "{applier}");
        assert_eq!(has(&report, "apply-stopped"), expected.is_empty(), "{applier}");
    }
}

#[test]
fn previous_manifests_that_name_what_the_state_lacks_are_told() {
    let other = plain().only("Cluster/").set("", "metadata.name", json!("gone"));
    let report = plan_after(Some(&plain().and(&other)), &plain().running(), &plain(), by("helm"));
    assert_eq!((&*moves(&report), complaints(&report)), ("", vec!["nothing-to-delete"]));
}
