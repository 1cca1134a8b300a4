use super::*;
use crate::report::{Condition, Policy};

const ANNOTATION: &str = "k0s.controlplane.cluster.x-k8s.io/k0s-config";

pub(super) static K0S: Provider = Provider {
    kind: "K0sControlPlane",
    api_version: "v1beta1",
    spec: "{version: v1.33.4+k0s.0, machineTemplate: {infrastructureRef: TEMPLATE},
        k0sConfigSpec: {args: [--enable-worker], preStartCommands: [sync], k0s: {spec: {telemetry: {enabled: true}}}}}",
    reference: "machineTemplate.infrastructureRef",
    config_kind: "K0sControllerConfig",
    records: |spec| {
        let mut config = spec["k0sConfigSpec"].clone();
        config.set_at("k0s.spec.storage.etcd.extraArgs.name", "plane".into());
        config.set_at("k0s.spec.api.externalAddress", "10.0.0.1".into());
        let annotations = json!({ANNOTATION: config.to_string()});
        config["args"].as_array_mut().unwrap().extend([json!("--config"), json!("/etc/k0s.yaml")]);
        config["version"] = spec["version"].clone();
        (config, annotations)
    },
};

#[test]
fn a_version_goes_in_place_unless_the_strategy_or_another_edit_replaces() {
    for mut report in K0S.plans("", "version: v1.34.1") {
        report.judge(&Policy { fail_on: vec![Condition::Replace, Condition::ControlPlane], ..Policy::default() });
        assert_eq!(report.gates.iter().map(|gate| gate.crossed).collect::<Vec<_>>(), [false, true]);
        assert_eq!((report.summary.keep, report.summary.update_in_place), (3, 3));
        assert_eq!(first_change(&report).path, "spec.version");
    }
    for (edits, spare) in
        [("k0sConfigSpec.args: []", 1), ("updateStrategy: Recreate", 1), ("updateStrategy: RecreateDeleteFirst", 0)]
    {
        for report in K0S.plans("", &format!("version: v1.34.1, {edits}")) {
            assert_eq!((&*moves(&report), report.summary.update_in_place, spare_hosts(&report)), (ALL, 0, spare));
        }
    }
    for report in K0S.plans("", "version: v1.34.1, newField: 1") {
        assert_eq!((report.summary.unknown, report.summary.update_in_place), (3, 0));
    }
}

#[test]
fn a_missing_suffix_is_filled_in() {
    for (had, wanted, expected) in [
        ("v1.33.4", "v1.33.4", ""),
        ("v1.33.4", "v1.32.4", ALL),
        ("v1.33.4", "v1.33.4+k0s.0", ""),
        ("v1.33.4+k0s.0", "v1.33.4", ""),
        ("v1.33.4+k0s.0", "v1.33.4+k0s.0", ""),
        ("v1.33.4+k0s.0", "v1.33.4+k0s.1", ALL),
        ("", "v1.33.4+k0s.0", ALL),
    ] {
        let state = K0S.running(&K0S.with(&format!("updateStrategy: Recreate, version: {wanted}")));
        assert_eq!(moves(&now(&state.set("Machine/", "spec.version", had.into()))), expected, "{had} {wanted}");
    }
}

#[test]
fn what_counts_hangs_on_the_release_that_made_the_machine() {
    let unannotated = K0S.state().set("Machine/", "metadata.annotations", Value::Null);
    for (edits, with, without, assumed) in [
        ("", "", "", ""),
        ("k0sConfigSpec.k0sInstallDir: /opt", ALL, ALL, ALL),
        ("k0sConfigSpec.k0sInstallDir: /usr/local/bin", "", "", ""),
        ("k0sConfigSpec.args: [--enable-worker, --no-taints]", ALL, ALL, ALL),
        ("k0sConfigSpec.k0s.spec.telemetry.enabled: false", "", "", ""),
        ("k0sConfigSpec.k0s.spec.api.extraArgs.v: '4'", "", ALL, OPEN),
        ("k0sConfigSpec.args: [--enable-worker, --enable-worker]", ALL, "", OPEN),
        ("k0sConfigSpec.tunneling.enabled: true", ALL, "", OPEN),
        ("k0sConfigSpec.downloadURL: 'https://get.k0s.sh'", OPEN, OPEN, OPEN),
    ] {
        let files = K0S.with(edits);
        let reports = [against(&K0S.state(), &files), against(&unannotated, &files), between(&K0S.manifests(), &files)];
        assert_eq!(reports.map(|it| moves(&it)), [with, without, assumed], "{edits}");
    }
    assert_eq!(moves(&now(&K0S.state().set("AWSMachine/", "metadata.annotations", Value::Null))), ALL);
}

#[test]
fn a_record_in_the_former_api_version_is_converted_and_defaulted() {
    let defaults = "k0sConfigSpec.preStartCommands: null, k0sConfigSpec.preK0sCommands: [sync],
        k0sConfigSpec.provisioner: {type: cloud-config, platform: linux}, k0sConfigSpec.downloadURL: 'https://get.k0s.sh',
        k0sConfigSpec.tunneling: {serverNodePort: 31700, tunnelingNodePort: 31443, mode: tunnel}";
    let version = "controlplane.cluster.x-k8s.io/v1beta2";
    let state = K0S.edited(&K0S.state(), defaults).set("K0sControlPlane/", "apiVersion", version.into());
    assert_eq!(moves(&now(&state)), "");
    assert_eq!(moves(&now(&K0S.edited(&state, "k0sConfigSpec.preK0sCommands: [reboot]"))), ALL);
    assert_eq!(moves(&against(&state, &K0S.with("k0sConfigSpec.preStartCommands: null"))), ALL);
}

#[test]
fn its_webhook_refuses_skips_and_what_cannot_work() {
    K0S.check_complaints(&[
        ("", "version: v1.35.0+k0s.0", "version-skips-minor"),
        ("version: v1.31.0+k0s.0", "version: v1.31.1+k0s.0", "blocked-version"),
        ("", "updateStrategy: Recreate, k0sConfigSpec.args: [--single]", "invalid-rollout-strategy"),
        ("", "k0sConfigSpec.provisioner.platform: windows", "conflicting-fields"),
    ]);
}
