use super::{CLASS, CLUSTER, Site, creations, edited, table, updates, yaml};

const SITE: &str = "{apiVersion: infra.example/v1, kind: SiteTemplate, matchResources: {infrastructureCluster: true}}";

fn in_worker(rows: &str) -> String {
    let autoscaled = "metadata/annotations/cluster.x-k8s.io~cluster-api-autoscaler-node-group-min-size = '1'";
    rows.replace("MD", "workers/machineDeployments/0").replace("AUTOSCALED", autoscaled)
}

fn patched(selector: &str, operation: &str) -> serde_json::Value {
    edited(
        CLASS,
        &format!("patches = [{{name: p, definitions: [{{selector: {selector}, jsonPatches: [{operation}]}}]}}]"),
    )
}

#[test]
fn new_classes() {
    let rows = "
        1.7 1.10 1.11 1.14 | | admitted
        1.7 1.14 | infrastructure/templateRef/kind = Site | invalid-template-reference kind
        1.7 1.14 | MD/bootstrap/templateRef/name = '' | invalid-template-reference name
        1.14 | controlPlane/templateRef/apiVersion = a/b/c | invalid-template-reference apiVersion
        1.7 1.14 | MD/metadata/labels/team = a b | invalid-template-metadata [team]
        1.7 1.14 | MD/naming/template = '{{ .machineDeployment.topologyName }}-{{ .random }}' | admitted
        1.7 1.14 | MD/naming/template = '{{ .machinePool.topologyName }}' | invalid-naming-template template
        1.7 1.14 | controlPlane/naming/template = '{{ upper .cluster.name }}' | invalid-naming-template template
        1.14 | MD/rollout/strategy/rollingUpdate = {maxSurge: 0, maxUnavailable: 0} | invalid-rollout-strategy rollingUpdate
        1.10 | MD/rollout/strategy/rollingUpdate = {maxSurge: 0, maxUnavailable: 0} | admitted
        1.14 | MD/healthCheck/checks/nodeStartupTimeoutSeconds = 5 | invalid-health-check nodeStartupTimeoutSeconds
        1.14 | controlPlane/machineInfrastructure = null; controlPlane/healthCheck/checks/nodeStartupTimeoutSeconds = 0 | invalid-health-check healthCheck
        1.14 | kubernetesVersions = [v1.31.4, v1.31.5, v1.32.0] | admitted
        1.14 | kubernetesVersions = [v1.31.4, v1.31.4] | invalid-version-list [1]
        1.14 | kubernetesVersions = [v1.31.4, v1.33.0] | invalid-version-list [1]
        1.14 | kubernetesVersions = [newest] | invalid-version [0]
        1.7 1.14 | patches = [{name: p}] | invalid-patch [p]
        1.7 1.14 | patches = [{name: inline, external: {generatePatchesExtension: g}}] | invalid-patch name
        1.7 1.14 | patches = [{name: p, external: {discoverVariablesExtension: d}}] | invalid-patch external
        1.7 1.14 | patches = [{name: p, enabledIf: '{{ if }}', external: {validateTopologyExtension: v}}] | invalid-patch-template enabledIf
        1.7 1.14 | variables/0/name = a.b; infrastructure/templateRef/name = '' | invalid-variable-name name; invalid-template-reference name";
    creations(CLASS, &in_worker(rows));
}

#[test]
fn patch_operations() {
    let rows = "
        1.7 1.14 | {op: add, path: /spec/a/0, value: 1} | admitted
        1.7 1.14 | {op: add, path: /spec/a/-, valueFrom: {variable: 'region.zones[0]'}} | admitted
        1.7 1.14 | {op: remove, path: /spec/a, valueFrom: {variable: absent}} | admitted
        1.7 1.14 | {op: add, path: /spec/a/1, value: 1} | invalid-patch-path path
        1.7 1.14 | {op: replace, path: /spec/a/0/b, value: 1} | invalid-patch-path path
        1.7 1.14 | {op: add, path: /metadata/labels, value: 1} | invalid-patch-path path
        1.11.4 1.12.1 | {op: add, path: /spec, value: 1} | invalid-patch-path path
        1.11.5 1.12.2 | {op: add, path: /spec, value: 1} | admitted
        1.7 1.14 | {op: move, path: /spec/a} | invalid-patch-operation op
        1.7 1.14 | {op: add, path: /spec/a} | invalid-patch-operation [0]
        1.7 1.14 | {op: add, path: /spec/a, value: 1, valueFrom: {variable: region}} | invalid-patch-operation valueFrom
        1.7 1.14 | {op: add, path: /spec/a, valueFrom: {template: '{{ toYaml . }}'}} | invalid-patch-template template
        1.7 1.14 | {op: add, path: /spec/a, valueFrom: {variable: regoin}} | unknown-patch-variable variable
        1.7 1.14 | {op: add, path: /spec/a, valueFrom: {variable: builtin}} | unknown-patch-variable variable
        1.7.3 | {op: add, path: /spec/a, valueFrom: {variable: builtin.cluster.uid}} | unknown-patch-variable variable
        1.7.4 | {op: add, path: /spec/a, valueFrom: {variable: builtin.cluster.uid}} | admitted
        1.10 | {op: add, path: /spec/a, valueFrom: {variable: builtin.cluster.network.ipFamily}} | admitted
        1.11 | {op: add, path: /spec/a, valueFrom: {variable: builtin.cluster.network.ipFamily}} | unknown-patch-variable variable";
    table(rows, |site, cells| site.create(patched(SITE, cells[0])));
}

#[test]
fn patch_selectors() {
    let rows = "
        1.7 1.14 | v1 | {controlPlane: true, machineDeploymentClass: {names: [general, '*', 'gen*', '*ral']}} | admitted
        1.7 1.14 | v2 | {controlPlane: true} | invalid-patch-selector controlPlane
        1.7 1.14 | v1 | {controlPlane: false} | invalid-patch-selector matchResources
        1.7 1.14 | v1 | {controlPlane: true, infrastructureCluster: true} | invalid-patch-selector infrastructureCluster
        1.7 1.14 | v1 | {machineDeploymentClass: {names: [general, batch]}} | invalid-patch-selector [1]
        1.7 1.14 | v1 | {machineDeploymentClass: {names: ['g*l']}} | invalid-patch-selector [0]
        1.7 1.14 | v1 | {machinePoolClass: {names: ['*']}} | invalid-patch-selector [0]";
    table(rows, |site, cells| {
        let selector =
            format!("{{apiVersion: infra.example/{}, kind: HostTemplate, matchResources: {}}}", cells[0], cells[1]);
        site.create(patched(&selector, "{op: remove, path: /spec/a}"))
    });
}

#[test]
fn templates_keep_their_group_and_kind() {
    let rows = "
        1.7 1.14 | | infrastructure/templateRef = {apiVersion: infra.example/v2, kind: SiteTemplate, name: next} | admitted
        1.7 1.14 | | infrastructure/templateRef/apiVersion = other.example/v1 | incompatible-class apiVersion
        1.7 1.14 | | MD/infrastructure/templateRef/kind = MetalTemplate | incompatible-class kind
        1.7 1.14 | | MD/infrastructure/templateRef/kind = MetalTemplate; MD/class = metal | admitted
        1.7 1.14 | | MD/bootstrap/templateRef/kind = TalosTemplate | admitted
        1.12 | | controlPlane/machineInfrastructure = null | admitted
        1.13 | | controlPlane/machineInfrastructure = null | incompatible-class machineInfrastructure";
    updates(CLASS, &in_worker(rows));
}

/// The cells edit the stored class, the new class, the stored Cluster and, unless it is `-`, the Cluster's manifest.
#[test]
fn an_edit_leaves_stored_clusters_what_they_use() {
    let rows = "
        1.7 1.14 | | workers = null | | - | class-in-use machineDeployments
        1.7 1.14 | | workers = null | | topology/version = v1.31.5 | class-in-use machineDeployments
        1.7 1.14 | | workers = null | | topology/workers = null | refused-in-apply-order machineDeployments
        1.7 1.14 | | workers = null | | topology/classRef/name = other | refused-in-apply-order machineDeployments
        1.7 1.14 | | workers = null | topology/workers = null | - | admitted
        1.7 1.14 | | workers = null | /metadata/namespace = other | - | admitted
        1.7 1.14 | | | topology/MD/class = absent | - | admitted
        1.14 | | kubernetesVersions = [v1.31.5] | | - | class-in-use kubernetesVersions
        1.14 | | kubernetesVersions = [v1.31.5] | | topology/version = 1.31.5 | refused-in-apply-order kubernetesVersions
        1.7 | | MD/AUTOSCALED | | - | admitted
        1.8 1.14 | | MD/AUTOSCALED | | - | class-in-use annotations
        1.14 | MD/healthCheck/checks/nodeStartupTimeoutSeconds = 60 | | | - | admitted
        1.14 | MD/healthCheck/checks/nodeStartupTimeoutSeconds = 60 | | topology/MD/healthCheck/enabled = true | - | class-in-use healthCheck";
    table(&in_worker(rows), |site, cells| {
        let mut site = site.storing(edited(CLUSTER, cells[2]));
        site.pending.extend((cells[3] != "-").then(|| edited(CLUSTER, cells[3])));
        site.update(edited(CLASS, cells[0]), edited(CLASS, cells[1]))
    });
}

#[test]
fn every_cluster_that_blocks_an_edit_is_named() {
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let site = names
        .iter()
        .fold(Site::new("1.13"), |site, name| site.storing(edited(CLUSTER, &format!("/metadata/name = {name}"))));
    let (_, issues) = site.submit(edited(CLASS, "workers = null"), Some(yaml(CLASS)));
    let expected =
        names.map(|name| format!("the edit removes worker class \"general\", which Cluster retail/{name} relies on"));
    assert_eq!(issues.into_iter().map(|issue| issue.message).collect::<Vec<_>>(), expected);
}
