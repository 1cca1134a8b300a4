use super::*;

#[test]
fn a_dropped_field_goes_whoever_set_it() {
    let files = without_commands(&plain());
    for managers in [&[("helm", "Update")][..], &[("kubectl-edit", "Update"), ("helm", "Update")]] {
        for options in [json!({}), by("helm")] {
            assert_eq!(moves(&plan_after(Some(&plain()), &managed(managers), &files, options.clone())), PLANE_ROLLS);
            assert_eq!(moves(&plan_after(Some(&files), &managed(managers), &files, options.clone())), "");
            let unseen = plan(&managed(managers), &files, options);
            assert_eq!((&*moves(&unseen), complaints(&unseen)), ("controlPlane unknown 3", vec!["field-not-removed"]));
        }
    }
}

#[test]
fn kubectls_old_record_does_not_show_what_helm_removes() {
    let files = without_commands(&plain());
    let record = files.only(KCP).0[0].to_string();
    let state = annotated(&managed(&[("helm", "Update")]), KCP, crate::base::labels::LAST_APPLIED, &record);
    assert_eq!(moves(&plan(&state, &files, json!({}))), "controlPlane unknown 3");
}

#[test]
fn a_patch_leaves_drift_alone() {
    let release = bumped(&plain());
    assert_eq!(moves(&plan_after(Some(&release), &managed(&[("helm", "Update")]), &release, json!({}))), "");
    let adopted = plan_after(Some(&release), &managed(&[("kubectl-create", "Update")]), &release, by("helm"));
    assert_eq!(moves(&adopted), "controlPlane unknown 3");
    let without_managers = plan_after(Some(&release), &plain().running(), &release, by("helm"));
    assert_eq!(moves(&without_managers), "controlPlane unknown 3", "Helm 4 may have written the release");
}

#[test]
fn helm_4_applies_server_side_and_only_the_controller_forces() {
    let files = without_commands(&plain());
    assert_eq!(moves(&plan(&managed(&[("helm", "Apply")]), &files, json!({}))), PLANE_ROLLS);
    for options in [json!({"serverSide": true, "fieldManager": "helm"}), json!({"serverSide": true, "applier": "helm"})]
    {
        assert_eq!(
            moves(&plan(&managed(&[("helm", "Update")]), &files, options)),
            PLANE_ROLLS,
            "it takes over its own"
        );
    }
    for (manager, is_admitted) in [("helm", false), ("helm-controller", true)] {
        let state = managed(&[("kubectl-edit", "Update"), (manager, "Apply")]);
        assert_eq!(plan(&state, &bumped(&plain()), json!({})).admitted, is_admitted, "{manager}");
        assert_eq!(moves(&plan(&state, &files, json!({}))), "");
    }
}

#[test]
fn a_helm_release_may_replace_or_be_suspended() {
    let files = without_commands(&plain());
    let release = |spec| settings("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec);
    let options = delivered("helm", Some(&release(json!({}))), &plain());
    let replacing = files.and(&release(json!({"upgrade": {"force": true}})));
    assert_eq!(moves(&plan(&managed(&[("helm-controller", "Update")]), &replacing, options.clone())), PLANE_ROLLS);

    let [suspended, resumed] = [true, false].map(|suspend| release(json!({"suspend": suspend})));
    assert_eq!(moves(&plan(&plain().and(&suspended), &files.and(&suspended), options.clone())), "");
    let state = managed(&[("helm-controller", "Update")]);
    let live = plan_after(Some(&files.and(&suspended)), &state, &files.and(&resumed), options.clone());
    assert_eq!(moves(&live), "controlPlane unknown 3", "the previous manifests were never released");
    assert!(!passes_any_limit(live));
    assert!(!passes_any_limit(plan(&files.and(&suspended), &files.and(&resumed), options)));
}
