use super::{Site, creations, defaulted, edited, table, updates, yaml};

const DEPLOYMENT: &str = "
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: web, namespace: retail}
spec:
  clusterName: shop
  template:
    spec:
      clusterName: shop
      version: v1.31.4
      bootstrap: {dataSecretName: boot}
      infrastructureRef: {apiVersion: infra.example/v1, kind: HostTemplate, name: host}
";

const HEALTH_CHECK: &str = "
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineHealthCheck
metadata: {name: web, namespace: retail}
spec:
  clusterName: shop
  selector: {matchLabels: {pool: web}}
  unhealthyConditions: [{type: Ready, status: 'False', timeout: 5m}]
";

#[test]
fn a_deployment_gets_a_selector_and_a_strategy() {
    let labels = "{cluster.x-k8s.io/cluster-name: shop, cluster.x-k8s.io/deployment-name: web}";
    let limits = "{maxSurge: 1, maxUnavailable: 0}";
    for (release, strategy) in [("1.7", "strategy.rollingUpdate"), ("1.14", "rollout.strategy.rollingUpdate")] {
        let found =
            defaulted(release, yaml(DEPLOYMENT), &["selector.matchLabels", "template.metadata.labels", strategy]);
        assert_eq!(found, yaml(&format!("[{labels}, {labels}, {limits}]")));
    }
}

#[test]
fn unset_replicas_stay_within_the_autoscalers_bounds() {
    let bounds = "/metadata/annotations = {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '3', \
        cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '6'}";
    let rows = "
        1.7 1.14 | MachineDeployment | 5 | | 1
        1.7 1.14 | MachineDeployment | 5 | bounded | 5
        1.7 1.14 | MachineDeployment | 1 | bounded | 3
        1.7 1.14 | MachineSet | 9 | bounded | 6
        1.7 | MachinePool | 5 | bounded | 1
        1.8 1.14 | MachinePool | 5 | bounded | 5";
    table(rows, |site, cells| {
        let object = DEPLOYMENT.replace("MachineDeployment", cells[0]);
        let old = edited(&object, &format!("replicas = {}", cells[1]));
        let new = edited(&object, if cells[2].is_empty() { "" } else { bounds });
        site.submit(new, Some(old)).0["spec"]["replicas"].to_string()
    });
}

#[test]
fn deployments_and_sets() {
    let rows = "
        1.7 1.14 | template/spec/version = 1.31.4 | admitted
        1.7 1.14 | template/spec/version = v1.31 | invalid-version version
        1.10 | template/spec/clusterName = other | admitted
        1.11 | template/spec/clusterName = other | conflicting-fields clusterName
        1.10 | template/spec/bootstrap = {} | admitted
        1.11 | template/spec/bootstrap = {} | missing-field bootstrap
        1.7 1.14 | selector/matchLabels/pool = web | selector-mismatch [pool]
        1.7 1.14 | selector/matchExpressions = [{key: pool, operator: DoesNotExist}] | admitted
        1.7 1.14 | selector/matchExpressions = [{key: pool, operator: In}] | invalid-label-selector [0]
        1.7 1.14 | selector/matchExpressions = [{key: pool, operator: exists}] | invalid-label-selector operator
        1.14 | template/spec/taints = [{key: node.kubernetes.io/not-ready}] | invalid-taint key
        1.14 | template/spec/taints = [{key: node-role.kubernetes.io/control-plane}] | invalid-taint key
        1.14 | template/spec/taints = [{key: node.kubernetes.io/out-of-service}] | admitted
        1.8 | SKIP = Everything | admitted
        1.9 | SKIP = Everything | invalid-annotation [machineset.cluster.x-k8s.io/skip-preflight-checks]
        1.14 | SKIP = 'All, KubeadmVersionSkew' | admitted";
    let rows = rows.replace("SKIP", "/metadata/annotations/machineset.cluster.x-k8s.io~skip-preflight-checks");
    for kind in ["MachineDeployment", "MachineSet"] {
        let object = DEPLOYMENT.replace("MachineDeployment", kind);
        creations(&object, &rows);
        updates(
            &object,
            "1.7 1.14 | | clusterName = other; template/spec/clusterName = other | immutable-field clusterName",
        );
    }
}

#[test]
fn rolling_updates() {
    let rows = "
        1.7 1.14 | strategy/rollingUpdate/maxSurge = 25% | admitted
        1.7 1.14 | strategy/rollingUpdate/maxSurge = '2' | invalid-rollout-strategy maxSurge
        1.10 | strategy/rollingUpdate/maxSurge = 0 | admitted
        1.11 | strategy/rollingUpdate/maxSurge = 0 | invalid-rollout-strategy rollingUpdate";
    creations(DEPLOYMENT, rows);
}

#[test]
fn only_a_set_may_have_a_name_too_long_for_a_label() {
    let long_name = format!("/metadata/name = {}", "n".repeat(64));
    let site = Site::new("1.13");
    assert!(site.create(edited(DEPLOYMENT, &long_name)).starts_with("invalid-name name"));
    assert_eq!(site.create(edited(&DEPLOYMENT.replace("MachineDeployment", "MachineSet"), &long_name)), "");
}

#[test]
fn pools() {
    let rows = "
        1.7 1.14 | template/spec/bootstrap = {} | missing-field bootstrap
        1.10 | template/spec/infrastructureRef/namespace = other | cross-namespace-reference namespace
        1.14 | template/spec/taints = [{key: gpu}] | invalid-taint taints";
    creations(&DEPLOYMENT.replace("MachineDeployment", "MachinePool"), rows);
}

#[test]
fn health_checks() {
    let rows = "
        1.7 1.14 | nodeStartupTimeout = 0s | admitted
        1.7 | nodeStartupTimeout = 29s | invalid-health-check nodeStartupTimeout
        1.14 | nodeStartupTimeout = 29s | invalid-health-check nodeStartupTimeoutSeconds
        1.7 | maxUnhealthy = half | invalid-health-check maxUnhealthy
        1.7 1.14 | selector = {} | invalid-label-selector selector
        1.7 1.14 | selector/matchLabels/cluster.x-k8s.io~cluster-name = other | conflicting-fields [cluster.x-k8s.io/cluster-name]
        1.7 | unhealthyConditions = [] | invalid-health-check unhealthyConditions
        1.8 | unhealthyConditions = [] | admitted";
    creations(HEALTH_CHECK, rows);
}
