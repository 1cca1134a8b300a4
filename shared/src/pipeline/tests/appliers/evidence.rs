//! Telling the applier without being told.

use super::*;

fn assumes(report: &Report, start: &str) -> bool {
    report.assumptions.iter().any(|assumption| assumption.starts_with(start))
}

#[test]
fn an_applier_that_was_not_named_is_an_assumption() {
    for (manager, tool) in [("kustomize-controller", "Flux"), ("argocd-controller", "Argo CD"), ("helm", "Helm")] {
        let report = plan(&managed(&[(manager, "Apply")]), &plain(), json!({}));
        assert!(assumes(&report, &format!("{tool} applies")) && assumes(&report, "No object has left"), "{tool}");
    }
    assert!(!assumes(&plan(&managed(&[("helm", "Apply")]), &plain(), by("helm")), "Helm"));
    assert!(!assumes(&plan(&plain().running(), &plain(), json!({})), "No object has left"));
}

#[test]
fn a_server_side_apply_that_is_asked_for_is_kubectls() {
    let state = managed(&[("kustomize-controller", "Apply")]);
    let report = plan(&state, &bumped(&plain()), json!({"serverSide": true}));
    assert_eq!(complaints(&report), ["field-conflict"]);
}

#[test]
fn what_hinges_on_which_of_two_applies_is_unknown() {
    let skipped = annotated(&bumped(&plain()), KCP, "kustomize.toolkit.fluxcd.io/reconcile", "disabled");
    let shared = managed(&[("kustomize-controller", "Apply"), ("argocd-controller", "Update")]);
    let report = plan(&shared, &skipped, json!({}));
    assert_eq!((&*moves(&report), reasons(&report).contains(&"applier-unknown")), ("controlPlane unknown 3", true));
    assert_eq!(moves(&plan(&shared, &plain(), json!({}))), "");
    assert_eq!(moves(&plan(&plain().running(), &skipped, json!({}))), PLANE_ROLLS, "kubectl applied it so far");

    let forced = annotated(&plain(), MD, "argocd.argoproj.io/sync-options", "Force=true,Replace=true");
    assert_eq!(moves(&plan(&plain(), &forced, delivered("helm", None, &plain()))), "web unknown 4");
}

#[test]
fn a_chart_is_helms_unless_the_cluster_shows_another() {
    let (chart, files) = (delivered("helm", None, &plain()), plain().without(MD));
    assert_eq!(moves(&plan(&plain(), &files, chart.clone())), "web delete 4");
    let tracked =
        annotated(&plain().running(), "", "argocd.argoproj.io/tracking-id", "fleet:cluster.x-k8s.io/Any:retail/any");
    assert_eq!(moves(&plan_after(Some(&plain()), &tracked, &files, chart)), "web unknown 4");
}

#[test]
fn a_partial_apply_over_an_exported_base_prunes_nothing() {
    let exported = annotated(&plain(), "", "meta.helm.sh/release-name", "fleet");
    assert_eq!(moves(&plan(&exported, &bumped(&exported).only(KCP), json!({}))), PLANE_ROLLS);
}

#[test]
fn a_guard_of_another_tool_than_the_repository_sets_up_is_doubted() {
    let flux = settings("kustomize.toolkit.fluxcd.io/v1", "Kustomization", json!({}));
    let guards =
        [("helm.sh/resource-policy", "keep", "web unknown 4"), ("kustomize.toolkit.fluxcd.io/prune", "disabled", "")];
    for (key, value, expected) in guards {
        let base = annotated(&plain(), MD, key, value).and(&flux);
        assert_eq!(moves(&plan(&base, &base.without(MD), json!({"prune": true}))), expected, "{key}");
    }
}
