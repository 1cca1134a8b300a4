use super::*;
use crate::base::labels::{DEFER_UPGRADE, UPGRADE_CONCURRENCY};

/// With a patch that fails for the control plane or the workers at one version.
fn failing_at(fleet: &Objects, builtin: &str, version: &str) -> Objects {
    let (api_version, kind, targets, path) = match builtin {
        "controlPlane" => (
            "controlplane.cluster.x-k8s.io/v1beta2",
            "KubeadmControlPlaneTemplate",
            json!({"controlPlane": true}),
            "/spec/template/spec/kubeadmConfigSpec/postKubeadmCommands",
        ),
        _ => (
            "bootstrap.cluster.x-k8s.io/v1beta2",
            "KubeadmConfigTemplate",
            json!({"machineDeploymentClass": {"names": ["general"]}}),
            "/spec/template/spec/postKubeadmCommands",
        ),
    };
    let template =
        format!(r#"{{{{ if eq .builtin.{builtin}.version "{version}" }}}}{{{{ fail "no" }}}}{{{{ end }}}}- sync"#);
    let definition = json!({"selector": {"apiVersion": api_version, "kind": kind, "matchResources": targets},
        "jsonPatches": [{"op": "add", "path": path, "valueFrom": {"template": template}}]});
    fleet.set(CLASS, "spec.patches.9", json!({"name": "picky", "definitions": [definition]}))
}

#[test]
fn workers_follow_the_control_plane_as_many_at_a_time_as_the_cluster_allows() {
    let upgraded = at(&fleet(), "v1.34.2");
    let report = plan(&fleet(), &upgraded);
    assert_eq!(steps(&report), ["1 controlPlane v1.34.2 +3 -3", "2 web v1.34.2 +2 -2", "3 batch v1.34.2 +1 -1"]);
    assert_eq!((report.summary.extra_hosts, totals(&report).rounds), (1, Some(6)));

    let report = plan(&fleet(), &upgraded.set(CLUSTER, "metadata.annotations", json!({UPGRADE_CONCURRENCY: "2"})));
    assert_eq!(steps(&report)[1..], ["2 web v1.34.2 +2 -2", "2 batch v1.34.2 +1 -1"]);
    assert_eq!((report.summary.extra_hosts, totals(&report).rounds), (2, Some(5)));
}

#[test]
fn a_chain_ends_where_it_waits_for_a_deferred_worker() {
    let fleet = chain().set(CLUSTER, &format!("{WORKERS}.1.metadata.annotations"), json!({DEFER_UPGRADE: ""}));
    let report = plan(&fleet, &at(&fleet, "v1.37.0"));
    let expected = [
        "1 controlPlane v1.34.2 +3 -3",
        "2 controlPlane v1.35.1 +3 -3",
        "3 controlPlane v1.36.0 +3 -3",
        "4 web v1.36.0 +2 -2",
        "5 controlPlane v1.37.0 upgrade-held",
        "5 web v1.37.0 upgrade-held",
        "5 batch v1.37.0 upgrade-held",
    ];
    assert_eq!(steps(&report), expected);
    assert_eq!((report.summary.replace, report.summary.provision), (5, 11));
}

#[test]
fn a_patch_that_fails_on_the_way_ends_the_chain_there() {
    let cases = [
        ("controlPlane", "v1.34.2", 0),
        ("controlPlane", "v1.35.1", 3),
        ("controlPlane", "v1.37.0", 12),
        ("machineDeployment", "v1.36.0", 9),
        ("machineDeployment", "v1.37.0", 15),
    ];
    for (builtin, version, made) in cases {
        let fleet = failing_at(&chain(), builtin, version);
        let report = plan(&fleet, &at(&fleet, "v1.37.0"));
        assert!(complaints(&report).contains(&"patch-failed") && !report.passed(), "{builtin} {version}");
        assert_eq!((report.summary.provision, report.summary.replace > 0), (made, made > 0), "{builtin} {version}");
    }
    let skipped = failing_at(&chain(), "machineDeployment", "v1.34.2");
    assert!(!complaints(&plan(&skipped, &at(&skipped, "v1.37.0"))).contains(&"patch-failed"));
}

#[test]
fn a_flag_that_a_later_step_has_removed_ends_the_chain_before_it() {
    let path = "spec.template.spec.kubeadmConfigSpec.clusterConfiguration.controllerManager.extraArgs";
    let flags = json!([{"name": "feature-gates", "value": "SizeMemoryBackedVolumes=true"}]);
    let fleet = chain().set("KubeadmControlPlaneTemplate/", path, flags);
    let report = between(&fleet, &at(&fleet, "v1.36.0"));
    assert_eq!(steps(&report)[..2], ["1 controlPlane v1.34.2 +3 -3", "2 controlPlane v1.36.0 topology-blocked"]);
    assert!(complaints(&report).contains(&"removed-flag") && !report.passed());
}

#[test]
fn what_only_a_step_on_the_way_lacks_is_told_although_the_chain_goes_on() {
    let path = "spec.patches.3.definitions.0.jsonPatches.0";
    let template = r#"[{path: /etc/login, contentFrom: {secret: {name: login,
        key: {{ if eq .builtin.machineDeployment.version "v1.36.0" }}absent{{ else }}hash{{ end }} }}}]"#;
    let operation = json!({"op": "add", "path": "/spec/template/spec/files", "valueFrom": {"template": template}});
    let login = "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: retail}, stringData: {hash: a}}";
    let mut fleet = failing_at(&chain(), "machineDeployment", "").set(CLASS, path, operation);
    for worker in 0..2 {
        fleet = fleet.set(CLUSTER, &format!("{WORKERS}.{worker}.rollout.strategy"), surging(0, 2));
    }
    let fleet = fleet.and(&Objects::parse(login));
    let operator =
        "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: login, namespace: retail}}";
    for (fleet, is_certain) in [(fleet.and(&Objects::parse(operator)), false), (fleet, true)] {
        let report = between(&fleet, &at(&fleet, "v1.37.0"));
        let found = report.findings.iter().find(|it| it.code == "bootstrap-secret-missing").unwrap();
        assert!(
            found.message.starts_with("at the upgrade's step v1.36.0, ") && found.message.contains("no key absent")
        );
        assert_eq!(report.passed(), !is_certain);
    }
}

#[test]
fn a_patch_that_fails_for_a_waiting_worker_keeps_the_upgrade_from_starting() {
    let report = plan(&fleet(), &at(&failing_at(&fleet(), "machineDeployment", "v1.33.4"), "v1.34.2"));
    assert_eq!((complaints(&report).contains(&"patch-failed"), report.summary.provision), (true, 0));
}

#[test]
fn an_upgrade_that_is_under_way_ends_its_step_first() {
    let state = at(&chain().running(), "v1.35.1").set(CLUSTER, "status", json!({}));
    let state = state.set(KCP, "spec.version", json!("v1.34.2"));
    let report = run(crate::rollout, &Objects::default(), &state, None, "v1.13");
    assert_eq!(steps(&report)[..2], ["1 controlPlane v1.34.2 +3 -3", "2 controlPlane v1.35.1 +3 -3"]);
}

#[test]
fn a_double_rollout_is_counted_twice() {
    let files = at(&fleet(), "v1.34.2").set(
        "KubeadmConfigTemplate/",
        "spec.template.spec.postKubeadmCommands",
        json!(["sync"]),
    );
    let report = plan(&fleet(), &files);
    let first_half: Vec<_> = report.timeline.iter().filter(|step| step.may_be_cut_short).map(|it| it.stage).collect();
    assert_eq!((first_half, report.summary.replace, report.summary.provision), (vec![1, 1], 6, 9));
    assert_eq!(report.summary.extra_hosts, 3, "both workers may still surge while the control plane does");
}

#[test]
fn without_a_class_the_preflight_checks_decide_who_waits() {
    let upgraded = |version: &str| {
        plain().set(KCP, "spec.version", json!(version)).set(MD, "spec.template.spec.version", json!(version))
    };
    let minor = plan(&plain(), &upgraded("v1.34.2"));
    assert_eq!((&*steps(&minor)[1], minor.summary.extra_hosts), ("2 web v1.34.2 +4 -4", 1));
    let patch = plan(&plain(), &upgraded("v1.33.5"));
    assert_eq!((&*steps(&patch)[1], patch.summary.extra_hosts), ("2 web v1.33.5 +4 -4", 2));

    let skip = json!({"machineset.cluster.x-k8s.io/skip-preflight-checks": "All"});
    let unchecked = plan(&plain(), &upgraded("v1.34.2").set(MD, "metadata.annotations", skip));
    assert_eq!((&*steps(&unchecked)[1], unchecked.summary.extra_hosts), ("1 web v1.34.2 +4 -4", 2));
}

#[test]
fn a_deleted_cluster_ends_with_its_control_plane_and_needs_no_host() {
    let mut inputs = crate::Inputs::at(NOW.parse().unwrap());
    (inputs.deleted, inputs.base) = (fleet().only(CLUSTER).manifests(), Some(fleet().manifests()));
    let report = crate::plan(&inputs, &crate::Options::default()).unwrap();
    assert_eq!(steps(&report)[2], "2 controlPlane v1.33.4 +0 -3");
    assert_eq!((report.summary.extra_hosts, report.summary.lower_bound), (0, false));
}

#[test]
fn a_new_cluster_begins_with_its_control_plane() {
    let report = between(&fleet().without(CLUSTER), &fleet());
    assert_eq!(steps(&report)[0], "1 controlPlane v1.33.4 +3 -0");
    assert_eq!((totals(&report).clusters[0].stages, totals(&report).rounds), (2, Some(4)));
    assert_eq!((report.summary.provision, report.summary.extra_hosts), (6, 6));
}
