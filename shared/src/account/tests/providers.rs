//! Objects that install or define things: providers, CRDs, and what Flux and Argo CD render.

use serde_json::json;

use super::{ALL_UNKNOWN, messages};
use crate::testing::*;

#[test]
fn a_provider_is_new_only_where_its_absence_is_seen() {
    let operated = Objects::parse(
        "{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: InfrastructureProvider,
          metadata: {name: aws, namespace: capa}, spec: {version: v2.9.0}}",
    );
    let recorded = Objects::parse(
        "{apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Provider, metadata: {name: capa, namespace: capa},
          providerName: aws, type: InfrastructureProvider, version: v2.5.0}",
    );
    let listed = Objects::parse(
        "{apiVersion: capi-check/v1, kind: Snapshot, metadata: {name: state}, spec: {formatVersion: 1,
          served: [InfrastructureProvider.operator.cluster.x-k8s.io],
          listed: [InfrastructureProvider.operator.cluster.x-k8s.io]}}",
    );
    let state = plain().running();
    assert_eq!(moves(&against(&state, &operated)), ALL_UNKNOWN);
    assert_eq!(moves(&against(&state.and(&listed), &operated)), "");
    assert_eq!(moves(&against(&state.and(&listed).and(&recorded), &operated)), ALL_UNKNOWN);
    assert_eq!(moves(&between(&plain().and(&recorded), &plain().and(&recorded).and(&operated))), ALL_UNKNOWN);
}

#[test]
fn a_controller_without_the_label_is_known_by_its_image() {
    let with = |flag: &str| {
        let manager = json!({"name": "manager", "image": "k8s.example/cluster-api-controller:v1.13.4", "args": [flag]});
        plain().and(&Objects(vec![json!({"apiVersion": "apps/v1", "kind": "Deployment",
            "metadata": {"name": "capi", "namespace": "capi"},
            "spec": {"template": {"spec": {"containers": [manager]}}}})]))
    };
    assert_eq!(moves(&between(&with("--v=2"), &with("--feature-gates=MachinePool=false"))), ALL_UNKNOWN);
    assert_eq!(moves(&between(&with("--v=2"), &with("--v=4"))), "");
}

#[test]
fn a_new_default_in_a_crd_of_cluster_api_is_open_unless_it_comes_with_an_upgrade() {
    let crd = |group: &str, key: &str, value: &str| {
        let spec = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true,
            "properties": {"clusterName": {"type": "string", key: value}}});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        plain().and(&Objects(vec![json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("machinedeployments.{group}")},
            "spec": {"group": group, "names": {"kind": "MachineDeployment"},
                "versions": [{"name": "v1beta2", "served": true, "storage": true, "schema": schema}]}})]))
    };
    let own = "cluster.x-k8s.io";
    for (group, key, expected) in
        [(own, "default", "web unknown 4"), (own, "description", ""), ("a.example", "default", "")]
    {
        let report = between(&crd(group, key, "a"), &crd(group, key, "b"));
        assert_eq!(moves(&report), expected, "{group} {key}");
        assert_eq!(messages(&report, "harmless-change").is_empty(), !expected.is_empty());
    }
    let core = |version: &str| {
        Objects(vec![json!({"apiVersion": "operator.cluster.x-k8s.io/v1alpha2", "kind": "CoreProvider",
            "metadata": {"name": "cluster-api", "namespace": "capi"}, "spec": {"version": version}})])
    };
    let (old, new) = (crd(own, "default", "a").and(&core("v1.12.7")), crd(own, "default", "b").and(&core("v1.13.4")));
    assert_eq!(moves(&between(&old, &new)), "");
}

#[test]
fn an_object_that_makes_others_is_not_called_harmless() {
    for (api_version, kind) in [
        ("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
        ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
        ("argoproj.io/v1alpha1", "Application"),
    ] {
        let with = |version: &str| {
            plain().and(&Objects(vec![json!({"apiVersion": api_version, "kind": kind,
                "metadata": {"name": "operator", "namespace": "capi"}, "spec": {"values": {"version": version}}})]))
        };
        assert_eq!(messages(&between(&with("1"), &with("2")), "harmless-change"), [""; 0], "{kind}");
    }
}
