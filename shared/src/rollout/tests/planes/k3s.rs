use super::*;

pub(super) static K3S: Provider = Provider {
    kind: "KThreesControlPlane",
    api_version: "v1beta2",
    spec: "{version: v1.33.4+k3s1, machineTemplate: {infrastructureRef: TEMPLATE},
        kthreesConfigSpec: {postK3sCommands: [sync], serverConfig: {clusterDomain: shop.local}}}",
    reference: "machineTemplate.infrastructureRef",
    config_kind: "KThreesConfig",
    records: |spec| {
        let mut config = spec["kthreesConfigSpec"].clone();
        config["version"] = spec["version"].clone();
        config.set_if_absent("serverConfig.disableCloudController", true.into());
        config.set_if_absent("serverConfig.cloudProviderName", "external".into());
        (config, json!({}))
    },
};

#[test]
fn the_whole_configuration_counts_but_for_its_version() {
    K3S.check(&[
        ("", "version: v1.33.4+k3s2", ALL),
        ("", "kthreesConfigSpec.serverConfig.clusterDomain: other.local", ALL),
        ("", "kthreesConfigSpec.postK3sCommands: [reboot]", ALL),
        ("", "kthreesConfigSpec.agentConfig.kubeletArgs: [v=4]", ALL),
        ("", "kthreesConfigSpec.serverConfig.disableCloudController: false", ALL),
        ("", "kthreesConfigSpec.serverConfig.cloudProviderName: ''", ALL),
        ("", "kthreesConfigSpec.serverConfig.cloudProviderName: external", ""),
        ("", "kthreesConfigSpec.version: v1.34.0+k3s1", ""),
        ("", "machineTemplate.metadata: {labels: {team: shop}}", ""),
        ("", "machineTemplate.metadata: {annotations: {team: shop}}", ""),
        ("", "machineTemplate.metadata: {labels: {team: shop}, annotations: {team: shop}}", ""),
        ("", "kthreesConfigSpec.files: []", OPEN),
    ]);
    let [state, manifests] = K3S.plans("", "rolloutAfter: '2030-01-02T12:00:00Z'");
    assert_eq!([moves(&state), moves(&manifests)], ["controlPlane replace 2", OPEN]);
}

#[test]
fn a_stored_empty_list_differs_and_a_machine_without_a_configuration_matches() {
    assert_eq!(moves(&now(&K3S.edited(&K3S.state(), "kthreesConfigSpec.files: []"))), ALL);
    let state = K3S.state().set("Machine/", "spec.bootstrap", json!({"dataSecretName": "own"}));
    assert_eq!(moves(&against(&state, &K3S.with("kthreesConfigSpec.postK3sCommands: [reboot]"))), "");
}
