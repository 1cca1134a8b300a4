use super::{Site, creations, defaulted, edited, updates, yaml};

const CONTROL_PLANE: &str = "
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: shop, namespace: retail}
spec:
  version: v1.31.4
  machineTemplate: {infrastructureRef: {apiVersion: infra.example/v1, kind: HostTemplate, name: host}}
  kubeadmConfigSpec:
    clusterConfiguration: {apiServer: {certSANs: [shop.example]}}
    joinConfiguration: {nodeRegistration: {name: node}}
";

const TEMPLATE: &str = "
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlaneTemplate
metadata: {name: plane, namespace: retail}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}}}
";

const CONFIG: &str = "
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfig
metadata: {name: boot, namespace: retail}
spec: {}
";

fn in_configuration(rows: &str) -> String {
    rows.replace("CC", "kubeadmConfigSpec/clusterConfiguration")
}

#[test]
fn defaults_follow_the_release() {
    let object = || edited(CONTROL_PLANE, "version = 1.31.4");
    let pull_policy = "kubeadmConfigSpec.joinConfiguration.nodeRegistration.imagePullPolicy";
    let common = ["version", "replicas", "kubeadmConfigSpec.format", pull_policy];
    assert_eq!(defaulted("1.10", object(), &common), yaml("[v1.31.4, 1, cloud-config, IfNotPresent]"));
    assert_eq!(defaulted("1.13", object(), &common), yaml("[v1.31.4, 1, null, null]"));
    let strategy = yaml("[{type: RollingUpdate, rollingUpdate: {maxSurge: 1}}]");
    assert_eq!(defaulted("1.10", object(), &["rolloutStrategy"]), strategy);
    assert_eq!(defaulted("1.13", object(), &["rollout.strategy"]), strategy);
}

#[test]
fn v1beta1_webhooks_write_back_what_go_holds() {
    let object = edited(CONTROL_PLANE, "kubeadmConfigSpec/files = []; machineTemplate/nodeDrainTimeout = 90s");
    let paths =
        ["kubeadmConfigSpec.files", "machineTemplate.nodeDrainTimeout", "kubeadmConfigSpec.clusterConfiguration.dns"];
    assert_eq!(defaulted("1.10", object, &paths), yaml("[null, 1m30s, {}]"));
}

#[test]
fn new_control_planes() {
    let rows = "
        1.7 1.10 1.11 1.14 | replicas = 3 | admitted
        1.7 1.14 | replicas = 2 | invalid-replicas replicas
        1.7 1.14 | replicas = 0 | invalid-replicas replicas
        1.7 1.14 | replicas = 2; CC/etcd/external/endpoints = [a] | admitted
        1.7 1.14 | version = v1.31 | invalid-version version
        1.7 1.13 | version = v1.31.4_vendor | admitted
        1.14 | version = v1.31.4_vendor | invalid-version version
        1.7 1.14 | rolloutStrategy/rollingUpdate/maxSurge = 0 | invalid-rollout-strategy maxSurge
        1.7 1.14 | rolloutStrategy/rollingUpdate/maxSurge = 0; replicas = 3 | admitted
        1.7 1.14 | rolloutStrategy/rollingUpdate/maxSurge = 2 | invalid-rollout-strategy maxSurge
        1.7 1.14 | rolloutBefore/certificatesExpiryDays = 6 | invalid-certificate-period certificatesExpiryDays
        1.14 | CC/certificateValidityPeriodDays = 4000 | invalid-certificate-period certificateValidityPeriodDays
        1.7 1.14 | CC/dns/imageTag = latest | invalid-image-tag imageTag
        1.7 1.14 | CC/etcd = {local: {dataDir: /e}, external: {endpoints: [a]}} | conflicting-fields local
        1.10 | machineTemplate/infrastructureRef/namespace = other | cross-namespace-reference namespace
        1.10 1.14 | machineTemplate/metadata/labels/team = a b | invalid-template-metadata [team]
        1.10 1.14 | machineNamingStrategy/template = fixed | invalid-naming-template template
        1.7 1.14 | replicas = 2; version = x | invalid-replicas replicas; invalid-version version
        1.10 | replicas = three | wrong-field-type replicas";
    creations(CONTROL_PLANE, &in_configuration(rows));
}

#[test]
fn updated_control_planes() {
    let rows = "
        1.7 1.14 | | version = v1.32.9 | admitted
        1.7 1.14 | | version = v1.30.0 | admitted
        1.7 1.14 | | version = v1.33.0-rc.1 | version-skips-minor version
        1.10 | version = v1.23.17 | version = v1.24.8 | blocked-version version
        1.10 | version = v1.23.17 | version = v1.24.8; CC/imageRepository = mirror | admitted
        1.11 | version = v1.23.17 | version = v1.24.8 | admitted
        1.7 1.14 | | CC/certificatesDir = /pki | immutable-field certificatesDir
        1.7 1.14 | | CC/certificatesDir = '' | admitted
        1.10 | | CC/networking/dnsDomain = shop | immutable-field dnsDomain
        1.11 | | CC/networking/dnsDomain = shop | admitted
        1.7 1.14 | | kubeadmConfigSpec/joinConfiguration = null | immutable-field joinConfiguration
        1.7 1.14 | kubeadmConfigSpec/joinConfiguration = null | | admitted
        1.10 | CC/etcd/local/dataDir = /e | | immutable-field local
        1.11 | CC/etcd/local/dataDir = /e | | admitted
        1.14 | | CC/etcd/external/endpoints = [a] | immutable-field external
        1.7 1.14 | CC/dns/imageTag = v1.10.1 | CC/dns/imageTag = v1.11.1 | admitted
        1.7 1.14 | CC/dns/imageTag = v1.11.1 | CC/dns/imageTag = v1.10.1 | unsupported-coredns-step imageTag
        1.7 1.14 | CC/dns/imageTag = v1.11.1 | CC/dns/imageTag = v1.11.2 | unsupported-coredns-step imageTag
        1.7.2 1.9.3 | CC/dns/imageTag = v1.11.1 | CC/dns/imageTag = v1.12.0 | unsupported-coredns-step imageTag
        1.8.9 1.9.4 | CC/dns/imageTag = v1.11.1 | CC/dns/imageTag = v1.12.0 | admitted
        1.14 | CC/dns/imageTag = v1.11.1 | CC/dns/imageTag = v1.14.3 | not-checked imageTag
        1.8.4 | CC/dns/imageTag = v1.11.1 | CC/dns/imageTag = v1.10.1; SKIP | unsupported-coredns-step imageTag
        1.8.5 | CC/dns/imageTag = v1.11.1 | CC/dns/imageTag = v1.10.1; SKIP | admitted";
    let rows = rows.replace("SKIP", "/metadata/annotations/controlplane.cluster.x-k8s.io~skip-coredns = ''");
    updates(CONTROL_PLANE, &in_configuration(&rows));
}

#[test]
fn a_control_plane_template_keeps_its_spec() {
    let rows = "
        1.7 1.14 | | template/metadata/labels/team = web | admitted
        1.7 1.14 | | template/spec/kubeadmConfigSpec/format = cloud-config | admitted
        1.7 1.14 | | template/spec/kubeadmConfigSpec/files = [] | admitted
        1.7 1.14 | template/spec/rolloutStrategy = {type: RollingUpdate, rollingUpdate: {maxSurge: 1}} | | admitted
        1.7 1.14 | | template/spec/kubeadmConfigSpec/preKubeadmCommands = [id] | immutable-field preKubeadmCommands";
    updates(TEMPLATE, rows);
    creations(
        TEMPLATE,
        "1.7 1.14 | template/spec/rolloutStrategy = {type: RollingUpdate, rollingUpdate: {maxSurge: 0}} | admitted",
    );
}

#[test]
fn bootstrap_configuration() {
    let rows = "
        1.7 1.14 | files = [{path: /a, content: x}, {path: /a}] | duplicate-entry path
        1.7 1.14 | files = [{path: /a, content: x, contentFrom: {secret: {name: s, key: k}}}] | conflicting-fields contentFrom
        1.7 1.14 | files = [{path: /a, contentFrom: {secret: {name: s}}}] | missing-field key
        1.7 1.14 | users = [{name: u, passwd: x, passwdFrom: {secret: {name: s, key: k}}}] | conflicting-fields passwdFrom
        1.7 1.14 | ignition/containerLinuxConfig/strict = true | conflicting-fields ignition
        1.7 1.14 | format = ignition; files = [{path: /a, encoding: gzip}] | unsupported-with-ignition encoding
        1.10 1.14 | format = ignition; bootCommands = [date] | unsupported-with-ignition bootCommands
        1.7 1.14 | format = ignition; users = [{name: u, inactive: false}] | admitted
        1.14 | diskSetup/partitions = [{diskLayout: [{percentage: 60}, {percentage: 41}]}] | invalid-disk-layout diskLayout";
    creations(CONFIG, rows);
}

#[test]
fn a_gate_counts_as_on_until_the_state_shows_it_off() {
    let manager = "
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: manager, namespace: capi, labels: {cluster.x-k8s.io/provider: bootstrap-kubeadm}}
        spec: {template: {spec: {containers: [{args: ['--feature-gates=KubeadmBootstrapFormatIgnition=false']}]}}}";
    let ignition = || edited(CONFIG, "format = ignition");
    assert_eq!(Site::new("1.13").create(ignition()), "");
    assert_eq!(Site::new("1.13").storing(yaml(manager)).create(ignition()), "feature-gate-disabled format");
}
