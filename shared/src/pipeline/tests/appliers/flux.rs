use super::*;

const RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
const SSA: &str = "kustomize.toolkit.fluxcd.io/ssa";
const FORCE: &str = "kustomize.toolkit.fluxcd.io/force";

/// `objects` as `flux build` prints them, and their Kustomization.
fn built(name: &str, objects: &Objects, spec: Value) -> Objects {
    let labelled = marked(objects, "", "labels", "kustomize.toolkit.fluxcd.io/name", name);
    let kustomization =
        settings("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec).set("", "metadata.name", json!(name));
    marked(&labelled, "", "labels", "kustomize.toolkit.fluxcd.io/namespace", "ops").and(&kustomization)
}

#[test]
fn it_takes_over_what_kubectl_wrote() {
    let files = without_commands(&plain());
    let documented = json!({"serverSide": true, "fieldManager": "kustomize-controller", "forceConflicts": true});
    for (manager, expected) in [("kubectl-edit", PLANE_ROLLS), ("before-first-apply", PLANE_ROLLS), ("operator", "")] {
        let state = managed(&[(manager, "Update"), ("kustomize-controller", "Apply")]);
        for options in [by("flux"), json!({}), documented.clone()] {
            assert_eq!(moves(&plan(&state, &files, options)), expected, "{manager}");
        }
        assert_eq!(moves(&plan(&state, &annotated(&files, KCP, SSA, "Merge"), by("flux"))), "");
    }
    let scaled = managed(&[("kubectl", "Update")]).set(KCP, "metadata.managedFields.0.subresource", json!("scale"));
    assert_eq!(moves(&plan(&scaled, &files, by("flux"))), "");
    let contested = plan(&managed(&[("operator", "Update")]), &bumped(&plain()), by("flux"));
    assert_eq!((&*moves(&contested), contested.admitted), (PLANE_ROLLS, true), "it forces conflicts");
}

#[test]
fn its_own_labels_stay() {
    let labels = json!({"f:metadata": {"f:labels": {"f:kustomize.toolkit.fluxcd.io/name": {}}}});
    let state = managed(&[("kustomize-controller", "Apply")]).set(KCP, "metadata.managedFields.0.fieldsV1", labels);
    let state = marked(&state, KCP, "labels", "kustomize.toolkit.fluxcd.io/name", "fleet");
    let unlabels = |state: &Objects, options| {
        let mut changes = plan(state, &plain(), options).updates.into_iter().flat_map(|update| update.changes.to_vec());
        changes.any(|change| change.path.contains("fluxcd"))
    };
    assert!(!unlabels(&state, json!({})));
    assert!(unlabels(
        &state.set(KCP, "metadata.managedFields.0.manager", json!("kubectl")),
        json!({"serverSide": true})
    ));
}

#[test]
fn a_skipped_edit_waits_for_the_change_that_lifts_the_skip() {
    for (key, value) in [(RECONCILE, "disabled"), (SSA, "Ignore"), (SSA, "IfNotPresent")] {
        let skipping = |objects: &Objects| annotated(objects, KCP, key, value);
        for options in [by("flux"), json!({})] {
            let skipped = plan(&skipping(&plain()), &skipping(&bumped(&plain())), options.clone());
            assert_eq!((&*moves(&skipped), complaints(&skipped)), ("", vec!["apply-skipped"]), "{value}");
            let lifted = plan(&skipping(&plain()), &plain(), options.clone());
            assert_eq!((&*moves(&lifted), complaints(&lifted)), ("controlPlane unknown 3", vec!["hold-lifted"]));
            assert_eq!(complaints(&plan(&skipping(&plain()), &skipping(&plain()), options)), [""; 0]);
        }
        assert_eq!(moves(&plan(&plain(), &skipping(&bumped(&plain())), by("kubectl"))), PLANE_ROLLS);
    }
    let stored = annotated(&plain().running(), KCP, RECONCILE, "disabled");
    assert_eq!(moves(&plan(&stored, &bumped(&plain()), by("flux"))), "", "the stored object blocks by itself");
}

#[test]
fn a_lifted_skip_reaches_the_clusters_of_a_class() {
    for which in ["Cluster/", "ClusterClass/", "KubeadmControlPlaneTemplate/"] {
        let report = plan(&marked(&fleet(), which, "labels", RECONCILE, "disabled"), &fleet(), json!({}));
        assert_eq!((report.summary.unknown, report.summary.keep), (6, 0), "{which}");
    }
}

#[test]
fn a_skip_in_the_base_is_no_sure_guard() {
    let (skipped, files) = (annotated(&plain(), MD, RECONCILE, "disabled"), plain().without(MD));
    assert_eq!(moves(&plan(&skipped, &files, pruning("flux"))), "web unknown 4");
    assert_eq!(moves(&plan_after(Some(&plain()), &skipped.running(), &files, pruning("flux"))), "");
}

#[test]
fn a_refused_edit_that_is_forced_makes_the_object_anew() {
    let template = "KubeadmControlPlaneTemplate/";
    let edited = fleet().set(template, "spec.template.spec.kubeadmConfigSpec.postKubeadmCommands", json!(["reboot"]));
    assert!(!plan(&fleet(), &edited, by("flux")).admitted);
    let report = plan(&fleet(), &annotated(&edited, template, FORCE, "enabled"), by("flux"));
    assert_eq!((&*moves(&report), complaints(&report)), (PLANE_ROLLS, vec!["object-recreated"]));

    let forced = |objects: &Objects| built("fleet", objects, json!({"force": true}));
    let downgraded = plan(
        &forced(&fleet()),
        &forced(&fleet().set("Cluster/", "spec.topology.version", json!("v1.29.0"))),
        json!({}),
    );
    assert_eq!((downgraded.summary.delete, downgraded.summary.deleted_clusters, downgraded.admitted), (6, 1, true));

    let invalid =
        plan(&forced(&plain()), &forced(&plain().set(MD, "spec.template.spec.version", json!("new"))), json!({}));
    assert_eq!((&*moves(&invalid), invalid.admitted), ("web delete 4", false), "it is deleted before that is known");
    let misspelled = plan(&forced(&plain()), &forced(&plain().set(MD, "spec.replica", json!(1))), json!({}));
    assert_eq!((&*moves(&misspelled), misspelled.admitted), ("", false));
    assert_eq!(moves(&plan(&forced(&plain()), &forced(&bumped(&plain())), json!({}))), PLANE_ROLLS);
}

#[test]
fn the_kustomization_says_whether_it_prunes() {
    for (prune, expected) in [(true, "web delete 4"), (false, "")] {
        let [base, files] = [plain(), plain().without(MD)].map(|it| built("fleet", &it, json!({"prune": prune})));
        assert_eq!(moves(&plan(&base, &files, json!({}))), expected);
    }
}

#[test]
fn a_kustomization_that_is_pruned_follows_its_deletion_policy() {
    let cases = [
        (true, json!({"prune": true}), ALL_GO),
        (true, json!({"prune": false}), ""),
        (true, json!({"prune": false, "deletionPolicy": "Delete"}), ALL_GO),
        (true, json!({"prune": true, "deletionPolicy": "Orphan"}), ""),
        (true, json!({"prune": true, "suspend": true}), ""),
        (false, json!({"prune": true}), "controlPlane unknown 3; web unknown 4"),
    ];
    for (is_pruned, spec, expected) in cases {
        let own = built("fleet", &plain(), spec.clone());
        let root = built("root", &own.only("Kustomization/"), json!({"prune": is_pruned}));
        let base = own.without("Kustomization/").and(&root);
        assert_eq!(
            moves(&plan(&base, &root.only("Kustomization/root"), json!({"wholeSet": true}))),
            expected,
            "{spec}"
        );
    }
}

#[test]
fn an_object_may_be_lost_on_its_way_to_another_kustomization() {
    for (prune, expected) in [(true, "web unknown 4"), (false, "")] {
        let old = |objects: &Objects| built("fleet", objects, json!({"prune": prune}));
        let files = old(&plain().without(MD)).and(&built("workers", &plain().only(MD), json!({"prune": true})));
        assert_eq!(moves(&plan(&old(&plain()), &files, json!({}))), expected);
    }
}

#[test]
fn a_suspension_counts_once_it_is_on_both_sides() {
    let with = |objects: &Objects, suspend| built("fleet", objects, json!({"prune": true, "suspend": suspend}));
    let changed = bumped(&plain()).without(MD);
    let both = "controlPlane replace 3; web delete 4";
    assert_eq!(moves(&plan(&with(&plain(), true), &with(&changed, true), json!({}))), "");
    assert_eq!(moves(&plan(&with(&plain(), false), &with(&changed, true), json!({}))), both);

    let resumed = plan(&with(&plain(), true), &with(&plain(), false), json!({}));
    assert_eq!(moves(&resumed), "controlPlane unknown 3; web unknown 4");
    assert!(!passes_any_limit(resumed));
    let by_hand = with(&plain(), true).running();
    let files = with(&bumped(&plain()), false).without("Kustomization/");
    assert_eq!(moves(&plan(&by_hand, &files, json!({}))), PLANE_ROLLS, "the plan is for when it is resumed");
}
