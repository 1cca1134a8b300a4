use super::*;
use crate::report::Effect;

const HUB: &str = "server: 'https://hub.example'";
const OTHER_HUB: &str = "server: 'https://other.example'";
const GRPC: &str = "registrationConfiguration.registrationDriver.authType: grpc";

fn secret(name: &str, cluster: &str) -> Value {
    kubeconfig_secret(&format!("{AGENT_NAMESPACE}/{name}"), cluster, "token: sesame-sesame")
}

fn bootstrap(cluster: &str) -> Value {
    secret("bootstrap-hub-kubeconfig", cluster)
}

fn with_grpc(mut secret: Value, url: &str) -> Value {
    secret["stringData"]["config.yaml"] = format!("url: {url}").into();
    secret
}

fn between(base: &[Value], files: &[Value]) -> Report {
    crate::ocm::check(&Inputs { base: Some(manifests(base)), ..inputs(files, &[]) }, &options("")).unwrap()
}

/// The codes, but for the note on a changed Secret.
fn warnings(report: &Report) -> Vec<&str> {
    codes(report).into_iter().filter(|code| *code != "bootstrap-secret-changed").collect()
}

#[test]
fn another_hub_evicts_after_the_grace_period() {
    let grace = |period| format!("workConfiguration.appliedManifestWorkEvictionGracePeriod: {period}");
    for (spec, cluster, expected, says) in [
        ("", OTHER_HUB, &["re-registration", "work-evicted"][..], "1h0m0s"),
        (&grace("5m"), OTHER_HUB, &["re-registration", "work-evicted"], "5m0s"),
        (&grace("876000h"), OTHER_HUB, &["re-registration"], "another server"),
        ("", &format!("{HUB}, proxy-url: 'https://proxy'"), &["re-registration"], "another proxy"),
    ] {
        let report = between(&[klusterlet(""), bootstrap(HUB)], &[klusterlet(spec), bootstrap(cluster)]);
        assert_eq!(warnings(&report), expected, "{spec} {cluster}");
        assert!(report.findings.iter().any(|it| it.message.contains(says)), "{says}");
    }
}

#[test]
fn another_authority_at_one_address_may_be_an_empty_hub() {
    let rebuilt = bootstrap(&format!("{HUB}, certificate-authority-data: YQ=="));
    let report = between(&[klusterlet(""), bootstrap(HUB)], &[klusterlet(""), rebuilt]);
    assert!(report.findings.iter().any(|it| it.code == "re-registration" && it.effects.contains(&Effect::Eviction)));
}

#[test]
fn a_bootstrap_secret_alone_is_checked_against_the_stored_agent_that_reads_it() {
    let registered = edited(klusterlet(""), "status.conditions: [{type: HubConnectionDegraded, status: 'False'}]");
    let elsewhere = edited(klusterlet("namespace: open-cluster-management-b"), "metadata.name: other");
    let report = check(bootstrap(OTHER_HUB), &[registered.clone(), elsewhere, bootstrap(HUB)], "");
    assert_eq!((warnings(&report), report.operator_resources.len()), (vec!["re-registration", "work-evicted"], 1));
    assert_eq!(codes(&check(bootstrap(OTHER_HUB), &[registered], "")), ["registration-unknown"]);
}

#[test]
fn of_several_hubs_only_one_that_leaves_the_list_matters() {
    let agent = |names: [&str; 2]| {
        let secrets = Value::from_iter(names.map(|name| json!({"name": name})));
        let resource = klusterlet(&format!(
            "registrationConfiguration: {{featureGates: [{{feature: MultipleHubs, mode: Enable}}], \
             bootstrapKubeConfigs: {{type: LocalSecrets, localSecretsConfig: {{kubeConfigSecrets: {secrets}}}}}}}"
        ));
        [vec![resource], names.map(|name| secret(name, &format!("server: 'https://{name}'"))).into()].concat()
    };
    assert_eq!(between(&agent(["a", "b"]), &agent(["b", "a"])).findings, []);
    assert_eq!(codes(&between(&agent(["a", "b"]), &agent(["a", "c"]))), ["re-registration", "work-evicted"]);
    assert!(codes(&between(&[], &agent(["a.example", "b"]))).contains(&"deployment-refused"));
}

#[test]
fn a_registered_agent_does_not_follow_a_new_driver_by_itself() {
    let arn = "'arn:aws:eks:eu:000000000000:cluster/a'";
    let aws = &*format!(
        "registrationConfiguration.registrationDriver: \
         {{authType: awsirsa, awsIrsa: {{hubClusterArn: {arn}, managedClusterArn: {arn}}}}}"
    );
    let renamed = format!("{GRPC}, clusterName: depot");
    for (old, new, url, expected) in [
        ("", GRPC, "a", &["stale-registration"][..]),
        (GRPC, "", "a", &["stale-registration"]),
        ("", aws, "a", &["stale-registration"]),
        (aws, "", "a", &["re-registration"]),
        (GRPC, GRPC, "a", &[]),
        (GRPC, GRPC, "b", &["stale-registration"]),
        (GRPC, GRPC, "''", &["unusable-secret"]),
        ("", &renamed, "a", &["re-registration", "work-evicted"]),
    ] {
        let base = [klusterlet(old), with_grpc(bootstrap(HUB), "a")];
        let report = between(&base, &[klusterlet(new), with_grpc(bootstrap(HUB), url)]);
        assert_eq!(warnings(&report), expected, "{old} to {new}");
    }
}

#[test]
fn the_driver_grpc_needs_a_kubeconfig_too() {
    let bare = with_grpc(object("v1", "Secret", &format!("{AGENT_NAMESPACE}/bootstrap-hub-kubeconfig"), ""), "a");
    assert_eq!(codes(&check(klusterlet(GRPC), &[bare], "")), ["unusable-secret"]);
}

#[test]
fn a_hub_cuts_off_the_agents_of_a_driver_or_an_address_that_it_drops() {
    let drivers = |list: &str| format!("registrationConfiguration.registrationDrivers: [{list}]");
    let (csr, grpc) = ("{authType: csr}", "{authType: grpc}");
    let both = drivers(&format!("{csr}, {grpc}"));
    let at =
        |host| format!("{both}, serverConfiguration.endpointsExposure: [{{grpc: {{hostname: {{host: {host}}}}}}}]");
    for (old, new, says) in [
        (String::new(), drivers(grpc), Some("certificate expires")),
        (String::new(), drivers(csr), None),
        (drivers(csr), String::new(), None),
        (String::new(), both.clone(), None),
        (both.clone(), String::new(), Some("at once")),
        (both.clone(), at("a.example"), None),
        (at("a.example"), at("b.example"), Some("loses a.example")),
    ] {
        let report = change(hub(&old), hub(&new), &[], "");
        assert_eq!(codes(&report), Vec::from_iter(says.map(|_| "agents-cut-off")), "{old} to {new}");
        assert!(says.is_none_or(|text| report.findings[0].message.contains(text)));
    }
}

#[test]
fn two_klusterlets_need_two_namespaces() {
    let second = |spec| edited(klusterlet(spec), "metadata.name: second");
    assert_eq!(codes(&check(second(""), &[klusterlet("")], "")), ["shared-agent-namespace"]);
    assert_eq!(check(second("deployOption.mode: Hosted"), &[klusterlet("")], "").findings, []);
    let moves_out = inputs(&[second(""), klusterlet("namespace: open-cluster-management-b")], &[klusterlet("")]);
    assert!(!codes(&crate::ocm::check(&moves_out, &options("")).unwrap()).contains(&"shared-agent-namespace"));
}

#[test]
fn a_copy_of_a_kubeconfig_loses_some_settings() {
    let (named, proxied) = (format!("{HUB}, tls-server-name: a"), format!("{HUB}, proxy-url: 'https://proxy'"));
    for (of_hub, of_cluster, flags, warns) in [
        (HUB, &*named, "ocmVersion: v1.2", true),
        (HUB, &*named, "", false),
        (HUB, &*proxied, "", true),
        (&*named, HUB, "", true),
        (&*proxied, HUB, "", false),
    ] {
        let state = [("bootstrap-hub", of_hub), ("external-managed", of_cluster)]
            .map(|(name, cluster)| kubeconfig_secret(&format!("edge/{name}-kubeconfig"), cluster, ""));
        let report = check(klusterlet("deployOption.mode: Hosted"), &state, flags);
        assert_eq!(codes(&report), Vec::from_iter(warns.then_some("kubeconfig-setting-dropped")), "{of_cluster}");
    }
}

#[test]
fn hosted_agents_start_again_for_another_address_of_their_cluster() {
    let hosted = |cluster, user| {
        [
            klusterlet("deployOption.mode: Hosted"),
            working_secret("edge/bootstrap-hub-kubeconfig"),
            kubeconfig_secret("edge/external-managed-kubeconfig", cluster, user),
        ]
    };
    assert_eq!(between(&hosted(HUB, "token: old"), &hosted(HUB, "token: new")).findings, []);
    assert_eq!(codes(&between(&hosted(HUB, ""), &hosted(OTHER_HUB, ""))), ["bootstrap-secret-changed"]);
}

#[test]
fn a_stored_agent_is_registered_unless_its_status_denies_it() {
    let denial = "{type: HubConnectionDegraded, status: 'True', reason: HubKubeConfigSecretMissing}";
    for (conditions, expected) in [
        ("", &["re-registration", "work-evicted"][..]),
        ("{type: Applied, status: 'True'}", &["re-registration", "work-evicted"]),
        (denial, &[]),
    ] {
        let state = [edited(klusterlet(""), &format!("status.conditions: [{conditions}]")), bootstrap(HUB)];
        for manifest in [bootstrap(OTHER_HUB), klusterlet("clusterName: depot")] {
            assert_eq!(warnings(&check(manifest, &state, "")), expected, "{conditions}");
        }
        assert_eq!(check(klusterlet(""), &state, "").findings, []);
    }
}

#[test]
fn a_bootstrap_secret_of_any_name_reaches_its_agent() {
    let agent = klusterlet(
        "deployOption.mode: Hosted, registrationConfiguration: {featureGates: [{feature: MultipleHubs, mode: Enable}], \
         bootstrapKubeConfigs: {type: LocalSecrets, localSecretsConfig: {kubeConfigSecrets: [{name: a}, {name: b}]}}}",
    );
    let at = |name, host| kubeconfig_secret(&format!("edge/{name}"), &format!("server: 'https://{host}'"), "");
    let state = [agent, at("a", "a"), at("b", "b"), at("external-managed-kubeconfig", "shop")];
    assert_eq!(warnings(&check(at("a", "c"), &state, "")), ["re-registration", "work-evicted"]);
    assert_eq!(codes(&between(&[secret("a", HUB)], &[secret("a", OTHER_HUB)])), ["effect-unknown"]);
}

#[test]
fn a_klusterlet_that_only_the_files_have_does_not_explain_a_stored_bootstrap_secret() {
    let report = between(&[bootstrap(HUB)], &[klusterlet(""), bootstrap(OTHER_HUB)]);
    assert_eq!(codes(&report), ["effect-unknown"]);
}

#[test]
fn no_agent_follows_a_hub_to_another_api_server() {
    let hosted = hub("deployOption: {mode: Hosted, hosted: {registrationWebhookConfiguration: {address: a.example}, \
        workWebhookConfiguration: {address: b.example}}}");
    let at = |cluster, user| vec![hosted.clone(), kubeconfig_secret("main/external-hub-kubeconfig", cluster, user)];
    for (old, new, loses_hub) in [
        (at(HUB, "token: old"), at(HUB, "token: new"), false),
        (at(HUB, ""), at(OTHER_HUB, ""), true),
        (vec![hosted.clone()], at(HUB, ""), true),
        (vec![hub("")], at(HUB, ""), true),
        (at(HUB, ""), vec![hub("")], true),
    ] {
        let report = between(&old, &new);
        assert_eq!(report.findings_with(Effect::Reregistration).count(), usize::from(loses_hub), "{old:?} to {new:?}");
    }
}
