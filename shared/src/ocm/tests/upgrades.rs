use super::*;
use crate::report::DeploymentAction::{self, Keep, Restart};

/// `image` is what follows the image's name.
fn operator(verb: &str, image: &str, flags: &str) -> Value {
    let container = format!("{{image: 'operator{image}', args: [/registration-operator, {verb}, {flags}]}}");
    let fields = format!("spec.template.spec.containers: [{container}]");
    object("apps/v1", "Deployment", &format!("open-cluster-management/{verb}"), &fields)
}

/// The files hold the new operator alone.
fn upgrade(resource: Value, from: &str, to: &str, flags: &str) -> Report {
    let verb = if resource["kind"] == "Klusterlet" { "klusterlet" } else { "hub" };
    check(operator(verb, to, flags), &[operator(verb, from, flags), resource], "")
}

fn with(report: &Report, action: DeploymentAction) -> Vec<&str> {
    report.deployments.iter().filter(|it| it.action == action).map(|it| it.name.as_str()).collect()
}

#[test]
fn an_upgrade_restarts_the_deployments_whose_templates_differ() {
    let agent = || klusterlet("deployOption.mode: Singleton, workConfiguration: {}");
    for (resource, from, to, restarts) in [
        (hub(""), ":v1.3.0", ":v1.3.1", 0),
        (hub(""), ":v1.2.1", ":v1.3.1@sha256:aa", 6),
        (hub(""), ":v1.1.3", ":v1.2.0", 0),
        (hub(""), ":v1.0.1", ":v1.1.0", 5),
        (hub(""), ":v0.16.1", ":v1.0.0", 0),
        (agent(), ":v1.1.0", ":v1.3.1", 0),
        (agent(), ":v1.0.0", ":v1.1.0", 1),
        (agent(), ":v0.16.1", ":v1.0.0", 1),
    ] {
        let report = upgrade(resource, from, to, "");
        assert_eq!((with(&report, Restart).len(), codes(&report)), (restarts, vec![]), "{from} {to}");
        assert!(!report.deployments.is_empty());
    }
    let change = &upgrade(hub(""), ":v1.2.1", ":v1.3.1", "").deployments[0].changes[0];
    assert!(change.path.contains("--tls-min-version") && change.to == Some(json!("VersionTLS12").into()), "{change:?}");
}

#[test]
fn an_operator_that_cannot_be_read_on_either_side_keeps_nothing() {
    let unseen = crate::ocm::check(&inputs(&[operator("hub", ":v1.3.1", "")], &[hub("")]), &options("")).unwrap();
    let pairs = [(":latest", ":v1.3.1"), (":v1.3.1", "@sha256:aa"), (":v1.8.0", ":v1.9.0")];
    for report in pairs.map(|(from, to)| upgrade(hub(""), from, to, "")).into_iter().chain([unseen]) {
        assert!(with(&report, Keep).is_empty() && codes(&report).contains(&"unknown-operator-change"));
    }
}

#[test]
fn an_upgrade_of_nothing_that_the_input_shows_is_no_pass() {
    let report = check(operator("hub", ":v1.3.1", ""), &[operator("hub", ":v1.2.1", "")], "");
    assert_eq!(codes(&report), ["unknown-operator-change"]);
}

#[test]
fn a_selector_that_would_change_keeps_every_change_out() {
    let labelled = || edited(hub(""), "metadata.labels.team: a");
    for (from, to, flags, stuck) in [
        (":v1.0.1", ":v1.1.0", "--enable-sync-labels", 5),
        (":v0.16.1", ":v1.0.0", "--enable-sync-labels", 5),
        (":v1.0.1", ":v1.1.0", "", 0),
        (":v1.2.1", ":v1.3.0", "--enable-sync-labels", 0),
    ] {
        let report = upgrade(labelled(), from, to, flags);
        assert_eq!((with(&report, Keep).len(), codes(&report)), (stuck, vec!["immutable-selector"; stuck]), "{from}");
    }
    let place = "open-cluster-management-hub/main-work-webhook";
    let left_over = object("apps/v1", "Deployment", place, "spec.selector.matchLabels: {app: a, team: a}");
    assert_eq!(codes(&check(labelled(), &[labelled(), left_over], "")), ["immutable-selector"]);
}

#[test]
fn an_image_must_know_the_flags_of_its_operator() {
    let behind = || hub("workImagePullSpec: 'work:v1.2.1'");
    let report = upgrade(behind(), ":v1.2.1", ":v1.3.1", "");
    assert_eq!(
        (codes(&report), report.findings[0].path.as_deref()),
        (vec!["image-too-old"], Some("spec.workImagePullSpec"))
    );
    assert_eq!(upgrade(behind(), ":v1.2.0", ":v1.2.1", "").findings, []);
    assert_eq!(check(behind(), &[], "").findings, []);
}

#[test]
fn a_tls_profile_alone_is_checked_against_the_stored_resources() {
    let suite = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256";
    let profile =
        |data: &str| object("v1", "ConfigMap", "open-cluster-management/ocm-tls-profile", &format!("data: {{{data}}}"));
    for (data, restarts, code) in [
        ("minTLSVersion: TLSv1.2", 0, None),
        ("minTLSVersion: ' TLSv1.3'", 6, None),
        (&format!("cipherSuites: {suite}"), 6, None),
        (&format!("cipherSuites: '{suite}, RC4'"), 6, Some("ignored-setting")),
        (&format!("cipherSuites: {suite}, minTLSVersion: VersionTLS13"), 6, Some("ignored-setting")),
        ("cipherSuites: ECDHE-RSA-AES128-GCM-SHA256", 0, Some("invalid-tls-profile")),
        ("minTLSVersion: '1.3'", 0, Some("invalid-tls-profile")),
    ] {
        let report = check(profile(data), &[hub("")], "");
        assert_eq!((with(&report, Restart).len(), codes(&report)), (restarts, Vec::from_iter(code)), "{data}");
    }
    for (flags, action) in [("", Keep), ("ocmVersion: main", Restart)] {
        let report = check(profile("minTLSVersion: VersionTLS12"), &[klusterlet("")], flags);
        assert_eq!(report.deployments[0].action, action, "{flags}");
    }
}

#[test]
fn only_the_pull_secret_of_the_one_name_is_used() {
    let secret = |name| {
        object("v1", "Secret", &format!("open-cluster-management/{name}"), "type: kubernetes.io/dockerconfigjson")
    };
    let renaming = operator("hub", ":latest", "--image-pull-secret-name=corp");
    for (state, flags, warns) in [
        (vec![secret("corp")], "", true),
        (vec![secret("corp"), secret("open-cluster-management-image-pull-credentials")], "", false),
        (vec![secret("corp"), renaming.clone()], "ocmVersion: v1.3", true),
        (vec![secret("corp"), renaming], "ocmVersion: main", false),
    ] {
        assert_eq!(
            codes(&check(hub(""), &state, flags)),
            Vec::from_iter(warns.then_some("ignored-setting")),
            "{flags}"
        );
    }
}

#[test]
fn a_tag_that_moves_may_upgrade_whenever_the_operators_pods_are_replaced() {
    let (annotated, stored) = ("spec.template.metadata.annotations.at: noon", "spec.template.spec.dnsPolicy: Default");
    for (image, old, new, action) in [
        (":latest", "", "", Keep),
        (":latest", stored, "", Keep),
        (":latest", "", "spec.replicas: 2", Keep),
        (":latest", stored, annotated, Restart),
        (":latest", annotated, "", Restart),
        ("", "", annotated, Restart),
        (":latest@sha256:aa", "", annotated, Keep),
        (":v1.3.1", "", annotated, Keep),
    ] {
        let [old, new] = [old, new].map(|edit| edited(operator("hub", image, ""), edit));
        assert_eq!(check(new.clone(), &[old, hub("")], "").deployments[0].action, action, "{new}");
    }
}

#[test]
fn an_operator_is_found_behind_a_sidecar_and_in_any_folder() {
    let with_sidecar = |tag| {
        let container = format!("{{image: 'operator:{tag}', command: [/usr/bin/registration-operator], args: [hub]}}");
        edited(operator("hub", "", ""), &format!("spec.template.spec.containers: [{{image: proxy}}, {container}]"))
    };
    assert_eq!(with(&check(with_sidecar("v1.3.1"), &[with_sidecar("v1.2.1"), hub("")], ""), Restart).len(), 6);
}

#[test]
fn an_operator_in_the_agents_namespace_does_not_show_that_they_are_absent() {
    let beside = edited(operator("klusterlet", ":v1.3.1", ""), &format!("metadata.namespace: {AGENT_NAMESPACE}"));
    let report = check(klusterlet("workImagePullSpec: new"), &[klusterlet(""), beside], "");
    assert_eq!(with(&report, Restart), ["edge-work-agent"]);
}

#[test]
fn an_upgrade_that_cannot_be_read_names_its_image() {
    let change = &upgrade(hub(""), "@sha256:aa", "@sha256:bb", "").deployments[0].changes[0];
    assert_eq!((&*change.path, &change.to), ("operator.image", &Some(json!("operator@sha256:bb").into())));
}

#[test]
fn an_operator_without_replicas_is_reported() {
    let running = operator("hub", ":v1.3.1", "");
    let report = check(edited(running.clone(), "spec.replicas: 0"), &[running, hub("")], "");
    assert_eq!(codes(&report), ["ignored-setting"]);
}
