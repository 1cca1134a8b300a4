use super::*;
use crate::load::owners::planes::ck8s::{UPGRADE_TO, UPGRADED_TO};

pub(super) static CK8S: Provider = Provider {
    kind: "CK8sControlPlane",
    api_version: "v1beta2",
    spec: "{version: v1.33.4, machineTemplate: {infrastructureTemplate: TEMPLATE}, spec: {postRunCommands: [sync]}}",
    reference: "machineTemplate.infrastructureTemplate",
    config_kind: "CK8sConfig",
    records: |spec| {
        let mut config = spec["spec"].clone();
        config["version"] = spec["version"].clone();
        config.set_if_absent("snapstoreProxyScheme", "http".into());
        (config, json!({}))
    },
};

#[test]
fn the_whole_configuration_counts_and_the_versions_prefix_does_not() {
    CK8S.check(&[
        ("", "version: v1.34.0", ALL),
        ("", "version: 1.33.4", ""),
        ("", "spec.controlPlane.cloudProvider: external", ALL),
        ("", "spec.postRunCommands: [reboot]", ALL),
        ("", "spec.initConfig.enableDefaultDNS: false", ALL),
        ("", "spec.snapstoreProxyScheme: http", ""),
        ("", "machineTemplate.metadata: {annotations: {team: shop}}", ""),
        ("", "machineTemplate.metadata: {labels: {team: shop}, annotations: {team: shop}}", ""),
    ]);
    CK8S.check_complaints(&[("", "machineTemplate.metadata.labels.team: shop", "edit-reaches-no-machine")]);
    assert_eq!(moves(&now(&CK8S.state().set("Machine/", "spec.version", Value::Null))), ALL);
    assert_eq!(moves(&now(&CK8S.edited(&CK8S.state(), "spec.files: []"))), ALL);
    let state = CK8S.state().set("Machine/", "spec.bootstrap", json!({"dataSecretName": "own"}));
    assert_eq!(moves(&against(&state, &CK8S.with("spec.postRunCommands: [reboot]"))), "");
}

#[test]
fn an_annotation_upgrades_the_machines_in_place() {
    let snap = "channel=1.34-classic/stable";
    let files = annotated(&CK8S.manifests(), "CK8sControlPlane/", UPGRADE_TO, snap);
    let halfway = annotated(&CK8S.state(), "Machine/plane-0", UPGRADED_TO, snap);
    for (report, count) in [(between(&CK8S.manifests(), &files), 3), (against(&halfway, &files), 2)] {
        assert_eq!((report.summary.keep, report.summary.update_in_place), (3, count));
        assert_eq!((reasons(&report), complaints(&report)), (vec!["updated-in-place"], vec![]));
    }
    assert_eq!(between(&files, &files).summary.update_in_place, 0);
    let replaced = between(&CK8S.manifests(), &CK8S.edited(&files, "version: v1.34.0")).summary;
    assert_eq!((replaced.replace, replaced.update_in_place), (3, 0));

    for (kind, count) in [("CK8sConfigTemplate", 4), ("KubeadmConfigTemplate", 0)] {
        let base = plain().set("MachineDeployment/", "spec.template.spec.bootstrap.configRef.kind", kind.into());
        let report = between(&base, &annotated(&base, "MachineDeployment/", UPGRADE_TO, snap));
        assert_eq!(report.summary.update_in_place, count);
    }
}
