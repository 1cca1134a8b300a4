use super::*;

const OPTIONS: &str = "argocd.argoproj.io/sync-options";
const WAVE: &str = "argocd.argoproj.io/sync-wave";

/// A plan between `base` and `files`, which an Application with this sync policy applies.
fn synced(policy: Value, base: &Objects, files: &Objects) -> Report {
    let application = settings("argoproj.io/v1alpha1", "Application", json!({"syncPolicy": policy}));
    plan(&base.and(&application), &files.and(&application), delivered("argocd", Some(&application), &base.and(files)))
}

#[test]
fn each_merge_removes_other_fields() {
    let files = without_commands(&plain());
    let with = |option| annotated(&files, KCP, OPTIONS, option);
    let cases = [
        ("kubectl-edit", "Replace=true", PLANE_ROLLS),
        ("kubectl-edit", "ServerSideApply=true", ""),
        ("kubectl-client-side-apply", "ServerSideApply=true", PLANE_ROLLS),
        ("argocd-controller", "ServerSideApply=true", PLANE_ROLLS),
        ("kubectl-edit", "Validate=false", ""),
    ];
    for (manager, option, expected) in cases {
        assert_eq!(
            moves(&plan(&managed(&[(manager, "Update")]), &with(option), by("argocd"))),
            expected,
            "{manager} {option}"
        );
    }
    assert_eq!(moves(&plan(&managed(&[("argocd-controller", "Apply")]), &files, json!({}))), PLANE_ROLLS);
}

#[test]
fn a_forced_replacement_deletes_at_every_sync() {
    let forced = annotated(&plain(), "Cluster/", OPTIONS, "Force=true,Replace=true");
    let scaled = forced.set(MD, "spec.replicas", json!(5));
    for (past, options) in [(forced.clone(), json!({})), (plain(), json!({})), (forced.running(), by("argocd"))] {
        let report = plan(&past, &scaled, options);
        assert_eq!((&*moves(&report), has(&report, "object-recreated")), (ALL_GO, true));
        assert!(!passes_any_limit(report));
    }
    assert_eq!(moves(&synced(json!({"syncOptions": ["ApplyOutOfSyncOnly=true"]}), &forced, &scaled)), "web create 1");

    let template = annotated(&plain(), "AWSMachineTemplate/", OPTIONS, "Force=true,Replace=true");
    let report = plan(&template, &template, json!({}));
    assert_eq!((&*moves(&report), complaints(&report)), ("", vec![]));
}

#[test]
fn hooks_are_skipped_or_made_anew() {
    let hook = |name| annotated(&plain(), MD, "argocd.argoproj.io/hook", name).set(MD, "spec.replicas", json!(5));
    assert_eq!(moves(&plan(&plain(), &hook("Skip"), by("argocd"))), "");
    assert_eq!(moves(&plan(&plain(), &hook("PostSync"), by("argocd"))), "web delete 4");
    assert_eq!(moves(&plan(&hook("Skip"), &plain().set(MD, "spec.replicas", json!(5)), by("argocd"))), "web unknown 5");
}

#[test]
fn a_class_is_pruned_before_its_clusters_have_left_it() {
    let moved = fleet().set("ClusterClass/", "metadata.name", json!("next")).set(
        "Cluster/",
        "spec.topology.classRef.name",
        json!("next"),
    );
    let report = plan(&fleet(), &moved, pruning("argocd"));
    assert_eq!((report.admitted, complaints(&report)), (false, vec!["class-in-use"]));

    let last = annotated(&fleet(), "ClusterClass/", OPTIONS, "PruneLast=true");
    let late = annotated(&fleet(), "ClusterClass/", WAVE, "1");
    for (base, applier) in [(&last, "argocd"), (&late, "argocd"), (&fleet(), "flux"), (&fleet(), "helm")] {
        assert!(plan(base, &moved, pruning(applier)).admitted, "{applier}");
    }
    assert!(
        synced(json!({"automated": {"prune": true}, "syncOptions": ["PruneLast=true"]}), &fleet(), &moved).admitted
    );
    // The class's wave is the last that has a prune, so it swaps with the first.
    let spare = plain().only("KubeadmConfigTemplate/").set("", "metadata.name", json!("spare"));
    assert!(!plan(&late.and(&Objects(spare.0[..1].into())), &moved, pruning("argocd")).admitted);
}

#[test]
fn a_cluster_of_an_earlier_wave_meets_the_old_class() {
    let variable = json!({"name": "tier", "required": false, "schema": {"openAPIV3Schema": {"type": "string"}}});
    let files = (fleet()
        .edit("ClusterClass/", |it| it["spec"]["variables"].as_array_mut().unwrap().push(variable.clone())))
    .set("Cluster/", "spec.topology.variables", json!([{"name": "tier", "value": "gold"}]));
    for (wave, is_admitted) in [("-1", true), ("0", true), ("1", false)] {
        assert_eq!(
            plan(&fleet(), &annotated(&files, "ClusterClass/", WAVE, wave), by("argocd")).admitted,
            is_admitted,
            "{wave}"
        );
    }
}

#[test]
fn the_application_says_whether_it_prunes() {
    let cases = [
        (json!({"automated": {"prune": true}}), "web delete 4"),
        (json!({"automated": {}}), ""),
        (json!({}), "web unknown 4"),
        (json!({"automated": {"prune": true}, "syncOptions": ["Prune=false"]}), ""),
        (json!({"automated": {"prune": true}, "syncOptions": ["Prune=confirm"]}), "web unknown 4"),
    ];
    for (policy, expected) in cases {
        assert_eq!(moves(&synced(policy.clone(), &plain(), &plain().without(MD))), expected, "{policy}");
    }
}

#[test]
fn other_guards_hold_when_the_application_is_deleted() {
    let application = settings("argoproj.io/v1alpha1", "Application", json!({}));
    for (option, expected) in [("Prune=false", "web delete 4"), ("Delete=false", "")] {
        let base = annotated(&plain(), MD, OPTIONS, option).and(&application);
        let mut options = delivered("argocd", Some(&application), &plain().only(MD));
        options["prune"] = true.into();
        assert_eq!(moves(&plan(&base, &plain().without(MD), options)), expected, "{option}");
    }
}

#[test]
fn an_application_that_its_set_drops_takes_its_objects_along() {
    let set = settings("argoproj.io/v1alpha1", "ApplicationSet", json!({})).set("", "metadata.name", json!("all"));
    for (finalizers, expected) in
        [(json!(["resources-finalizer.argocd.argoproj.io"]), "web delete 4"), (json!([]), "web unknown 4")]
    {
        let application =
            settings("argoproj.io/v1alpha1", "Application", json!({})).set("", "metadata.finalizers", finalizers);
        let mut options = delivered("argocd", Some(&application), &plain().only(MD));
        let generated = delivered("argocd", Some(&set), &application)["deliveries"][0].take();
        options["deliveries"].as_array_mut().unwrap().push(generated);
        assert_eq!(
            moves(&plan(&plain().and(&set).and(&application), &plain().without(MD).and(&set), options)),
            expected
        );
    }
}
