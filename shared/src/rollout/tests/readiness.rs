//! Whether a rollout will finish.

use serde_json::{Value, json};

use super::releases::under_each_release;
use super::{KCP, MD};
use crate::report::{Condition, Policy, Report, Severity};
use crate::testing::*;

const TEMPLATE: &str = "KubeadmConfigTemplate/";
const SIZE: &str = "spec.template.spec.infrastructureRef.name";
const KUBELET: &str = "spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs";

fn at(objects: &Objects, version: &str) -> Objects {
    objects.set(KCP, "spec.version", json!(version)).set(MD, "spec.template.spec.version", json!(version))
}

fn with_argument(component: &str, name: &str, value: &str) -> Objects {
    let path = format!("spec.kubeadmConfigSpec.clusterConfiguration.{component}.extraArgs");
    plain().set(KCP, &path, json!([{"name": name, "value": value}]))
}

fn secret(key: &str) -> Objects {
    let metadata = json!({"name": "login", "namespace": "retail"});
    Objects(vec![json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {key: "s3cr3t"}})])
}

fn from_secret() -> Value {
    json!({"secret": {"name": "login", "key": "hash"}})
}

fn workers_with_secret() -> Objects {
    plain().set(TEMPLATE, "spec.template.spec.users", json!([{"name": "ops", "passwdFrom": from_secret()}]))
}

/// The moves, and the severities of the findings with this code.
fn told(report: &Report, code: &str) -> (String, Vec<Severity>) {
    (moves(report), report.findings.iter().filter(|it| it.code == code).map(|it| it.severity).collect())
}

#[test]
fn what_the_target_has_removed_holds_the_control_plane_and_the_workers_behind_it() {
    for (component, name, value, from, to) in [
        ("apiServer", "cloud-provider", "external", "v1.32.4", "v1.33.1"),
        ("apiServer", "enable-admission-plugins", "NodeRestriction,PersistentVolumeLabel", "v1.30.4", "v1.31.1"),
        ("controllerManager", "horizontal-pod-autoscaler-upscale-delay", "1m", "v1.30.4", "v1.31.1"),
        ("scheduler", "feature-gates", "AllAlpha=false, PodDisruptionConditions=true", "v1.33.4", "v1.34.1"),
        ("apiServer", "feature-gates", "SidecarContainers=false", "v1.32.4", "v1.33.1"),
        ("apiServer", "feature-gates", "InPlacePodVerticalScaling=false", "v1.34.4", "v1.35.1"),
    ] {
        let base = at(&with_argument(component, name, value), from);
        for report in [between(&base, &at(&base, to)), against(&base.running(), &at(&base, to))] {
            let held = "controlPlane held 3; web held 4".to_owned();
            assert_eq!(told(&report, "removed-flag"), (held, vec![Severity::Error]), "{name}");
        }
        let mended = between(&base, &at(&with_argument(component, "v", "2"), to));
        assert_eq!((&*moves(&mended), complaints(&mended)), ("controlPlane replace 3; web replace 4", vec![]));
    }
}

#[test]
fn a_built_in_cloud_provider_stops_new_machines_once_it_is_gone() {
    let upgraded = |base: &Objects, from: u64| {
        let [old, new] = [from, from + 1].map(|minor| at(base, &format!("v1.{minor}.1")));
        told(&between(&old, &new), "removed-flag")
    };
    let (held, rolled) = ("controlPlane held 3; web held 4", "controlPlane replace 3; web replace 4");
    let manager = |cloud| with_argument("controllerManager", "cloud-provider", cloud);
    let gate = json!({"name": "feature-gates", "value": "DisableCloudProviders=false"});
    let ungated = |cloud| {
        manager(cloud).set(
            KCP,
            "spec.kubeadmConfigSpec.clusterConfiguration.controllerManager.extraArgs.1",
            gate.clone(),
        )
    };
    let server = |cloud: &str, gates_off: &[&str]| {
        let gates = Vec::from_iter(gates_off.iter().map(|gate| format!("{gate}=false"))).join(",");
        let path = "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs.1";
        let gates = json!({"name": "feature-gates", "value": format!("AllAlpha=false,{gates}")});
        with_argument("apiServer", "cloud-provider", cloud).set(KCP, path, gates)
    };
    let both = ["DisableCloudProviders", "DisableKubeletCloudCredentialProviders"];
    let kubelet = |cloud: &str| plain().set(TEMPLATE, KUBELET, json!([{"name": "cloud-provider", "value": cloud}]));
    for (base, from, moves, severity) in [
        (manager("aws"), 25, rolled, None),
        (manager("aws"), 26, held, Some(Severity::Error)),
        (manager("external"), 30, rolled, None),
        (manager("azure"), 28, held, Some(Severity::Error)),
        (ungated("azure"), 28, rolled, None),
        (ungated("azure"), 29, held, Some(Severity::Error)),
        (server("aws", &[]), 27, rolled, None),
        (server("aws", &both), 28, held, Some(Severity::Error)),
        (server("none", &[]), 28, held, Some(Severity::Error)),
        (server("azure", &both[..1]), 28, held, Some(Severity::Error)),
        (server("azure", &both), 28, rolled, None),
        (server("azure", &both), 29, held, Some(Severity::Error)),
        (server("gce", &both), 29, rolled, None),
        (server("external", &both[1..]), 28, held, Some(Severity::Error)),
        (server("external", &[]), 31, rolled, None),
        (kubelet("openstack"), 25, "controlPlane replace 3; web held 4", Some(Severity::Error)),
        (kubelet("vsphere"), 28, rolled, Some(Severity::Warning)),
    ] {
        assert_eq!(upgraded(&base, from), (moves.to_owned(), Vec::from_iter(severity)), "from v1.{from}");
    }
}

#[test]
fn a_held_rollout_passes_no_gate_although_its_error_is_ignored() {
    let base = at(&with_argument("apiServer", "cloud-provider", "external"), "v1.32.4");
    let mut report = between(&base, &at(&base, "v1.33.1"));
    let ignore = vec![crate::report::Code::named("removed-flag").unwrap()];
    report.judge(&Policy { fail_on: vec![Condition::Replace], ignore, ..Policy::default() });
    assert_eq!((report.summary.errors, report.passed()), (0, false));
}

#[test]
fn a_kubelet_is_at_its_machines_version() {
    for (name, value) in [("cloud-config", "/etc/cloud.conf"), ("feature-gates", "DevicePluginCDIDevices=true")] {
        let base = plain().set(TEMPLATE, KUBELET, json!([{"name": name, "value": value}]));
        let held = "controlPlane replace 3; web held 4".to_owned();
        assert_eq!(told(&between(&base, &at(&base, "v1.34.1")), "removed-flag"), (held, vec![Severity::Error]));
    }
}

#[test]
fn a_flag_is_only_a_warning_where_a_command_may_remove_it_or_a_running_machine_takes_it() {
    let kubelet = plain().set(TEMPLATE, KUBELET, json!([{"name": "cloud-config", "value": "/etc/cloud.conf"}]));
    let edit = json!(["sed -i /cloud-config/d /run/kubeadm/kubeadm-join-config.yaml"]);
    let kubelet = kubelet.set(TEMPLATE, "spec.template.spec.preKubeadmCommands", edit);
    let all_go = "controlPlane replace 3; web replace 4".to_owned();
    assert_eq!(told(&between(&kubelet, &at(&kubelet, "v1.34.1")), "removed-flag"), (all_go, vec![Severity::Warning]));

    let running = with_argument("apiServer", "cloud-provider", "external");
    let report = between(&running, &running.set(KCP, "spec.version", json!("v1.33.5")));
    assert_eq!(told(&report, "removed-flag"), ("controlPlane replace 3".into(), vec![Severity::Warning]));
    let unrelated = between(&running, &running.set(MD, SIZE, json!("large")));
    assert_eq!(told(&unrelated, "removed-flag"), ("web replace 4".into(), vec![]));
}

#[test]
fn the_strategy_decides_which_machines_go_without_a_successor() {
    let base = workers_with_secret().and(&secret("other"));
    for (surge, unavailable, replicas, expected) in [
        (1, 0, 4, "web held 4"),
        (0, 1, 4, "web delete 1; web held 3"),
        (1, 2, 4, "web delete 2; web held 2"),
        (1, 1, 6, "web held 4"),
        (1, 1, 3, "web delete 2; web held 2"),
    ] {
        let strategy =
            json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}});
        let files = base.set(MD, "spec.rollout.strategy", strategy).set(MD, "spec.replicas", json!(replicas));
        let report = between(&base, &files.set(MD, SIZE, json!("large")));
        assert_eq!(told(&report, "bootstrap-secret-missing"), (expected.into(), vec![Severity::Error]));
    }
    let file = json!([{"path": "/etc/login", "contentFrom": from_secret()}]);
    let files = (plain().set(KCP, "spec.kubeadmConfigSpec.files", file).and(&secret("other"))).set(
        KCP,
        "spec.rollout.strategy",
        json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0}}),
    );
    assert_eq!(moves(&between(&plain(), &files)), "controlPlane delete 1; controlPlane held 2");
}

#[test]
fn a_secret_is_absent_only_where_that_is_known() {
    under_each_release(|release| {
        let (base, code) = (workers_with_secret(), "bootstrap-secret-missing");
        let rolled = base.set(MD, SIZE, json!("large"));
        assert_eq!(told(&release.between(&base, &rolled), code), ("web replace 4".into(), vec![]));
        let idle = release.between(&base.and(&secret("hash")), &base.and(&secret("other")));
        assert_eq!(told(&idle, code), ("".into(), vec![Severity::Warning]));
        let as_before = base.and(&secret("other"));
        assert_eq!(told(&release.between(&as_before, &as_before), code), ("".into(), vec![]));
    });
}

#[test]
fn a_pruned_secret_stops_a_rollout_unless_an_operator_takes_it_over() {
    let base = workers_with_secret().and(&secret("hash"));
    let pruning = |files: &Objects| {
        let mut inputs = crate::Inputs::at(NOW.parse().unwrap());
        (inputs.files, inputs.base) = (files.manifests(), Some(base.manifests()));
        let options = serde_json::from_value(json!({"prune": true, "capiVersion": "v1.13"})).unwrap();
        told(&crate::plan(&inputs, &options).unwrap(), "bootstrap-secret-missing")
    };
    let rolled = workers_with_secret().set(MD, SIZE, json!("large"));
    assert_eq!(pruning(&rolled), ("web held 4".into(), vec![Severity::Error]));
    let undecided = told(&between(&base, &rolled), "bootstrap-secret-missing");
    assert_eq!(undecided, ("web replace 4".into(), vec![Severity::Warning]));
    let external = Objects::parse(
        "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: vault, namespace: retail},
          spec: {target: {name: login}}}",
    );
    assert_eq!(pruning(&rolled.and(&external)), ("web replace 4".into(), vec![Severity::Warning]));
}

#[test]
fn a_clone_is_held_against_the_crd_of_its_own_kind() {
    for (rule, expected, severity) in [
        ("properties: {instanceType: {type: string, enum: [m6i.large]}}", "web held 4", Severity::Error),
        ("required: [image], properties: {image: {type: string}}", "web replace 4", Severity::Warning),
    ] {
        let base = plain().and(&Objects::parse(&format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
              metadata: {{name: awsmachines.infrastructure.cluster.x-k8s.io}},
              spec: {{group: infrastructure.cluster.x-k8s.io, names: {{kind: AWSMachine}}, versions: [{{name: v1beta2,
                served: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, {rule}}}}}}}}}}}]}}}}"
        )));
        let report = between(&base, &base.set(MD, SIZE, json!("large")));
        assert_eq!(told(&report, "clone-refused"), (expected.into(), vec![severity]));
    }
}

#[test]
fn a_version_is_unsupported_by_the_patch_release() {
    for (release, version, is_supported) in
        [("v1.12.7", "v1.36.1", false), ("v1.12.8", "v1.36.1", true), ("v1.13", "v1.29.9", false)]
    {
        let report = run(crate::validate, &at(&plain(), version), &Objects::default(), None, release);
        assert_eq!(complaints(&report).is_empty(), is_supported, "{release} {version}");
    }
}

#[test]
fn workers_that_stay_behind_or_run_ahead_are_warned_of() {
    let ahead = plain().set(KCP, "spec.version", json!("v1.34.1"));
    assert_eq!(complaints(&between(&plain(), &ahead)), ["cannot-scale-or-heal"]);
    assert_eq!(complaints(&between(&ahead, &ahead.set(KCP, "spec.version", json!("v1.34.2")))), [""; 0]);

    let skips = json!({"machineset.cluster.x-k8s.io/skip-preflight-checks": "All"});
    let unchecked = plain().set(MD, "metadata.annotations", skips);
    assert_eq!(complaints(&between(&unchecked, &at(&unchecked, "v1.34.1"))), ["version-skew"]);
    let old = plain().set(MD, "spec.template.spec.version", json!("v1.30.4"));
    assert_eq!(complaints(&between(&old, &old.set(KCP, "spec.version", json!("v1.34.1")))), ["version-skew"]);
}

#[test]
fn only_the_loss_of_every_worker_is_warned_of() {
    let scaled = |replicas: usize| between(&plain(), &plain().set(MD, "spec.replicas", json!(replicas)));
    assert_eq!((complaints(&scaled(0)), complaints(&scaled(1))), (vec!["no-workers-left"], vec![]));
}

#[test]
fn a_template_in_use_is_missed_only_where_its_kind_was_listed() {
    let state = |namespace: &str| {
        let spec = json!({"formatVersion": 1, "namespaces": [namespace],
            "listed": ["KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io"]});
        let header =
            json!({"apiVersion": "capi-check/v1", "kind": "Snapshot", "metadata": {"name": "state"}, "spec": spec});
        plain().running().without(TEMPLATE).and(&Objects(vec![header]))
    };
    let resized = plain().only(MD).set(MD, SIZE, json!("large"));
    let now = |state| run(crate::rollout, &Objects::default(), &state, None, "v1.13");
    let warning = vec![Severity::Warning];
    assert_eq!(told(&now(state("retail")), "reference-not-found"), (String::new(), warning.clone()));
    assert_eq!(told(&against(&state("retail"), &resized), "reference-not-found"), ("web unknown 4".into(), warning));
    assert_eq!(told(&now(state("elsewhere")), "reference-not-found").1, []);
    assert_eq!(told(&against(&state("elsewhere"), &resized), "reference-not-found"), ("web replace 4".into(), vec![]));
}
