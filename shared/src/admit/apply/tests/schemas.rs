use super::{Mode::ClientSide, SERVER_SIDE, Store, WIDGET_CRD, read, widget, yaml};
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::api::convert::ApiVersion;
use crate::load::api::crds::Crds;
use crate::load::state::State;

#[test]
fn a_crd_refuses_what_breaks_its_schema_in_either_mode() {
    let rows = [
        ("{zone: z, sizes: 1}", "unknown-field@spec.sizes"),
        ("{zone: z, size: 10}", "invalid-value@spec.size"),
        ("{zone: z, size: big}", "invalid-value@spec.size"),
        ("{zone: other}", "failed-rule@spec.zone"),
        ("{zone: z, free: {anything: [1]}}", ""),
    ];
    for mode in [ClientSide, SERVER_SIDE] {
        for (spec, complaints) in rows {
            let applied = Store::with_widgets(&[widget("{zone: z}")]).apply(&widget(spec), mode);
            assert_eq!(applied.complaints(), complaints, "{spec} in {mode:?}");
            assert_eq!(applied.writes[0].after.is_some(), complaints.is_empty());
        }
    }
}

#[test]
fn a_finding_points_at_the_value_and_at_the_crds_rule() {
    let applied = Store::with_widgets(&[]).apply(&widget("{size: '${SIZE}'}"), ClientSide);
    let finding = &applied.findings[0];
    assert!(finding.source.is_some() && finding.help.as_ref().unwrap().contains("never substituted"));
    assert!(finding.related[0].path.ends_with("properties[size].type"), "{finding:?}");
}

#[test]
fn a_crds_defaults_are_stored_and_a_manifests_status_is_not() {
    let mut manifest = widget("{disk: {size: 1}, size: null}");
    manifest["status"] = yaml("{ready: true}");
    let applied = Store::with_widgets(&[]).apply(&manifest, ClientSide);
    assert_eq!(applied.spec(), yaml("{disk: {size: 1, kind: ssd}}"));
    assert!(applied.writes[0].after.as_ref().unwrap().status().is_null());
}

#[test]
fn cluster_apis_own_kinds_are_checked_without_their_crds() {
    const ENCRYPTED: &str = "{clusterConfiguration: {encryptionAlgorithm: RSA-4096}}";
    let rows = [
        ("v1.13", "v1beta2", "KubeadmConfig", "{file: []}", "unknown-field@spec.file"),
        ("v1.13", "v1beta2", "KubeadmConfig", "{verbosity: high}", "invalid-value@spec.verbosity"),
        ("v1.13", "v1beta1", "KubeadmConfig", "{verbosity: high}", "invalid-value@spec.verbosity"),
        ("v1.9", "v1beta1", "KubeadmConfig", "{bootCommands: [a]}", "unknown-field@spec.bootCommands"),
        ("v1.10", "v1beta1", "KubeadmConfig", "{bootCommands: [a]}", ""),
        ("v1.12", "v1beta1", "KubeadmConfig", ENCRYPTED, "unknown-field@spec.clusterConfiguration.encryptionAlgorithm"),
        ("v1.12", "v1beta2", "KubeadmConfig", ENCRYPTED, ""),
        ("v1.13", "v1beta1", "KubeadmConfig", ENCRYPTED, ""),
        ("v1.99", "v1beta2", "KubeadmConfig", "{novelty: 1}", "not-checked@spec.novelty"),
        ("v1.10", "v1beta2", "KubeadmConfig", "{}", "kind-not-served@apiVersion"),
        ("v1.13", "v1alpha4", "KubeadmConfig", "{}", "kind-not-served@apiVersion"),
        ("v1.13", "v1beta2", "KUBEADMCONFIG", "{}", "kind-not-served@kind"),
        ("v1.13", "v1beta2", "ＫubeadmＣonfigＴemplate", "{}", "kind-not-served@kind"),
        ("v1.13", "v1beta2", "KubeadmConfigs", "{}", "kind-not-served@kind"),
        ("v1.13", "v1beta2", "Machine", "{}", "kind-not-served@apiVersion"),
        (
            "v1.10",
            "v1beta1",
            "KubeadmConfig",
            "{joinConfiguration: {discovery: {timeout: soon}}}",
            "invalid-value@spec.joinConfiguration.discovery.timeout",
        ),
    ];
    for (release, version, kind, spec, complaints) in rows {
        let header = format!("apiVersion: bootstrap.cluster.x-k8s.io/{version}, kind: {kind}");
        let manifest = format!("{{{header}, metadata: {{name: a, namespace: ns}}, spec: {spec}}}");
        assert_eq!(Store::new(release, "").apply(&manifest, ClientSide).complaints(), complaints, "{manifest}");
    }
}

#[test]
fn metadata_and_versions_that_the_server_refuses_are_named() {
    let rows = [
        ("apiVersion", "infrastructure.cluster.x-k8s.io/v0", "kind-not-served@apiVersion"),
        ("metadata.name", "Shop_1", "invalid-metadata@metadata.name"),
        ("metadata.labels", "{tier: 1}", "invalid-metadata@metadata.labels[tier]"),
        ("metadata.label", "{tier: a}", "unknown-field@metadata.label"),
    ];
    for (path, value, complaints) in rows {
        let mut manifest = widget("{}");
        manifest.set_at(path, yaml(value));
        assert_eq!(Store::with_widgets(&[]).apply(&manifest, ClientSide).complaints(), complaints);
    }
}

#[test]
fn the_contract_label_names_the_version_that_cluster_api_reads() {
    let kind = Kind::new("infrastructure.cluster.x-k8s.io", "Widget");
    let labels = "labels: {cluster.x-k8s.io/v1beta1: v0, cluster.x-k8s.io/v1beta2: v1beta2_v2alpha1}";
    let labelled = WIDGET_CRD.replace("metadata: {", &format!("metadata: {{{labels}, "));
    for (crd, contract, version) in [(WIDGET_CRD, None, "v1"), (&labelled, Some(ApiVersion::V1Beta2), "v1beta2")] {
        let crds = Crds::new(&State::new(read(crd)));
        assert_eq!(crds.contract(kind), contract);
        assert_eq!(crds.preferred_api_version(kind), Some(format!("{}/{version}", kind.group)));
    }
}
