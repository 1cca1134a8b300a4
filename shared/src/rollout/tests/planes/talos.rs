use super::*;

pub(super) static TALOS: Provider = Provider {
    kind: "TalosControlPlane",
    api_version: "v1alpha3",
    spec: "{version: v1.33.4, infrastructureTemplate: TEMPLATE,
        controlPlaneConfig: {controlplane: {generateType: controlplane, strategicPatches: ['debug: true']}}}",
    reference: "infrastructureTemplate",
    config_kind: "TalosConfig",
    records: |spec| (spec.at("controlPlaneConfig.controlplane").clone(), json!({})),
};

#[test]
fn patches_count_as_text_and_the_strategy_may_hold_them() {
    let no_surge = "replicas: 1, rolloutStrategy.rollingUpdate.maxSurge: 0";
    TALOS.check(&[
        ("", "version: v1.34.0", ALL),
        ("", "version: 1.33.4", ""),
        ("", "controlPlaneConfig.controlplane.strategicPatches: ['debug: true # for now']", ALL),
        ("", "controlPlaneConfig.controlplane.talosVersion: v1.11", ALL),
        ("", "controlPlaneConfig.controlplane.configPatches: [{op: add, path: /debug, value: false}]", ALL),
        ("", "controlPlaneConfig.controlplane.hostname: {}", ""),
        ("", "version: v1.34.0, rolloutStrategy.type: OnDelete", HELD),
        (
            "",
            "version: v1.34.0, rolloutStrategy.type: OnDelete, replicas: 4",
            "controlPlane create 1; controlPlane held 3",
        ),
        (no_surge, &format!("{no_surge}, version: v1.34.0"), "controlPlane held 1"),
    ]);
    TALOS.check_complaints(&[
        ("", "controlPlaneConfig.init.generateType: init", "edit-reaches-no-machine"),
        ("", "rolloutStrategy.type: Recreate", "invalid-rollout-strategy"),
    ]);
    let failing = json!([{"type": "EtcdClusterHealthyCondition", "status": "False"}]);
    let state = TALOS.state().set("TalosControlPlane/", "status.conditions", failing);
    assert_eq!(moves(&against(&state, &TALOS.with("version: v1.34.0"))), HELD);
}

#[test]
fn a_workers_template_cannot_be_edited() {
    let template = |spec: &str| {
        Objects::parse(&format!(
            "{{apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3, kind: TalosConfigTemplate, metadata: {{name: web}},
              spec: {{template: {{spec: {{generateType: worker, {spec}}}}}}}}}"
        ))
    };
    assert_eq!(complaints(&between(&template(""), &template("talosVersion: v1.11"))), ["immutable-field"]);
    assert!(between(&template(""), &template("hostname: {}")).admitted);
}

#[test]
fn the_keys_in_a_machine_configuration_reach_no_report_or_snapshot() {
    let key =
        data_encoding::BASE64.encode(b"-----BEGIN ED25519 PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIOnotAKeyAtAll\n");
    let secrets = [&key[48..], "Zm9yIHRoZSBjbHVzdGVyIG9ubHk9", "U2VjcmV0Ym94S2V5Tm90UmVhbA00"];
    let data = format!(
        "machine:\n  ca:\n    key: {key}\ncluster:\n  secret: {}\n  secretboxEncryptionSecret: {}\n",
        secrets[1], secrets[2]
    );
    let config = json!({"generateType": "none", "data": data, "configPatches": [{"op": "add", "path": "/cluster/ca/key", "value": key}]});
    let files = TALOS.manifests().set("TalosControlPlane/", "spec.controlPlaneConfig.controlplane", config);
    let report = serde_json::to_string(&between(&TALOS.manifests(), &files)).unwrap();
    let salt = capi_check_schema::withheld::Salt::new(7);
    let saved = crate::snapshot::text(&TALOS.running(&files).manifests(), &Default::default(), &[], salt).unwrap();
    for secret in secrets {
        assert!(!report.contains(secret) && !saved.contains(secret), "{secret}");
    }
    assert_eq!(moves(&against(&Objects::parse(&saved), &files)), "");
}

#[test]
fn a_null_in_a_patch_counts_where_the_apply_stores_it() {
    let with = |value: &str| {
        TALOS.with(&format!("controlPlaneConfig.controlplane.configPatches: [{{op: add, path: /a, value: {value}}}]"))
    };
    let mut inputs = crate::Inputs::at(crate::testing::NOW.parse().unwrap());
    (inputs.base, inputs.files) = (Some(with("{b: 1}").manifests()), with("{b: 1, c: null}").manifests());
    for (server_side, expected) in [(false, ""), (true, ALL)] {
        let options = crate::Options { server_side, ..crate::Options::default() };
        assert_eq!(moves(&crate::plan(&inputs, &options).unwrap()), expected);
    }
}
