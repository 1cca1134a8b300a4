use super::{CLASS, CLUSTER, Site, edited, table, yaml};
use crate::base::json::Json;

const NOT_READY: &str = "/status/conditions = [{type: VariablesReady, status: 'False'}]";

const CONTROL_PLANE: &str = "
apiVersion: control.example/v1
kind: Plane
metadata: {name: shop, namespace: retail}
spec: {version: v1.31.4}
status: {version: v1.31.4}
";

const DEPLOYMENT: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: web
  namespace: retail
  labels: {cluster.x-k8s.io/cluster-name: shop, topology.cluster.x-k8s.io/owned: ''}
spec: {clusterName: shop, selector: {matchLabels: {pool: web}}, template: {spec: {version: v1.31.4}}}
";

const MACHINE: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: web-1, namespace: retail, labels: {cluster.x-k8s.io/cluster-name: shop, pool: web}}
spec: {clusterName: shop, version: v1.31.4}
";

fn spelled_out(rows: &str) -> String {
    rows.replace("MD", "workers/machineDeployments/0")
        .replace("AUTOSCALED", "metadata/annotations/cluster.x-k8s.io~cluster-api-autoscaler-node-group-max-size = '9'")
        .replace("UNSAFE", "/metadata/annotations/unsafe.topology.cluster.x-k8s.io~disable-update")
        .replace("NOT_READY", NOT_READY)
}

/// The cells edit the class and the Cluster.
#[test]
fn new_clusters() {
    let rows = "
        1.7 1.10 1.11 1.14 | | topology/version = 1.31.4 | admitted
        1.7 1.14 | | topology/version = v1.31 | invalid-version version
        1.7 1.14 | | clusterNetwork/pods/cidrBlocks = [10.0.0.0/8, 10.0.0.0] | invalid-cidr [1]
        1.10 | | topology = null | admitted
        1.11 | | topology = null | missing-field spec
        1.14 | | topology/classRef = null | missing-field name
        1.7 1.14 | | topology/MD/class = genral | unknown-worker-class class
        1.7 1.14 | | topology/workers/machinePools = [{name: spot, class: general}] | unknown-worker-class class
        1.7 1.14 | | topology/workers/machineDeployments = [{name: a, class: general}, {name: a, class: general}] | duplicate-entry name
        1.10 | | topology/MD/name = Web_1 | admitted
        1.11 | | topology/MD/name = Web_1 | invalid-name name
        1.10 | | topology/MD/name = web 1 | invalid-name name
        1.7 | | topology/MD/AUTOSCALED | admitted
        1.8 1.14 | | topology/MD/AUTOSCALED | replicas-with-autoscaler replicas
        1.8 1.14 | MD/AUTOSCALED | | replicas-with-autoscaler replicas
        1.8 1.14 | MD/AUTOSCALED | topology/MD/replicas = null | admitted
        1.10 | | topology/MD/healthCheck/enabled = true | invalid-health-check enable
        1.14 | | topology/controlPlane/healthCheck/enabled = true | invalid-health-check enabled
        1.10 1.14 | MD/healthCheck/checks/nodeStartupTimeoutSeconds = 60 | topology/MD/healthCheck/enabled = true | admitted
        1.14 | controlPlane/machineInfrastructure = null | topology/controlPlane/healthCheck/checks/nodeStartupTimeoutSeconds = 60 | invalid-health-check healthCheck
        1.14 | kubernetesVersions = [v1.31.5] | | version-not-in-class version
        1.7 1.14 | | /metadata/annotations/topology.cluster.x-k8s.io~upgrade-concurrency = '0' | invalid-annotation [topology.cluster.x-k8s.io/upgrade-concurrency]
        1.7 1.14 | | topology/variables = [{name: regoin, value: us}]; topology/MD/class = x | unknown-variable [regoin]; unknown-worker-class class
        1.14 | /metadata/name = other | topology/variables = [{name: regoin, value: us}] | class-not-found name
        1.11 | NOT_READY | topology/MD/class = x | class-not-reconciled name
        1.12 | NOT_READY | topology/MD/class = x | class-not-reconciled name; unknown-worker-class class";
    table(&spelled_out(rows), |site, cells| site.storing(edited(CLASS, cells[0])).create(edited(CLUSTER, cells[1])));
}

#[test]
fn variables_are_defaulted_from_a_class_that_is_ready() {
    let variables = |edits| {
        let (cluster, _) = Site::new("1.13").storing(edited(CLASS, edits)).submit(yaml(CLUSTER), None);
        cluster.at("spec.topology.variables").clone()
    };
    assert_eq!(variables(""), yaml("[{name: region, value: eu}]"));
    assert!(variables(NOT_READY).is_null());
}

#[test]
fn a_missing_class_comes_with_a_way_to_supply_it() {
    let help = |site: Site| site.submit(yaml(CLUSTER), None).1.remove(0).help.unwrap();
    let site = || Site::new("1.13");
    assert!(help(site()).contains("-f or --state"));
    assert!(help(site().storing(edited(CLASS, "/metadata/name = standrad"))).starts_with("did you mean \"standrad\"?"));
    assert!(help(site().storing(edited(CLASS, "/metadata/namespace = shared"))).contains("in namespace \"shared\""));
    assert_eq!(help(Site { pending: vec![yaml(CLASS)], ..site() }), "mend the class first");
}

/// The cells edit a second class, the stored Cluster and the new one.
#[test]
fn updated_clusters() {
    let rows = "
        1.7 1.14 | | | topology/version = v1.32.0 | admitted
        1.7 1.14 | | | topology/version = v1.31.3 | version-downgrade version
        1.7 1.14 | | | topology/version = v1.33.0 | version-skips-minor version
        1.10 | | | topology/version = v1.33.0-rc.1 | admitted
        1.11 | | | topology/version = v1.33.0-rc.1 | version-skips-minor version
        1.10 | | | topology/version = v1.31.4-rc.1 | version-downgrade version
        1.11 | | | topology/version = v1.31.4-rc.1 | admitted
        1.10 | | topology/version = v1.31.4+2 | topology/version = v1.31.4+1 | version-downgrade version
        1.10 | | topology/version = v1.31.4+b | topology/version = v1.31.4+a | admitted
        1.7 1.14 | | | topology/version = v1.29.0; UNSAFE-version-check = '' | version-check-disabled [unsafe.topology.cluster.x-k8s.io/disable-update-version-check]
        1.14 | kubernetesVersions = [v1.33.0] | | topology/version = v1.33.0; topology/classRef/name = next | admitted
        1.10 | | | topology = null | immutable-field topology
        1.14 | | topology = null | | immutable-field name
        1.14 | | topology = null | UNSAFE-class-name-check = '' | admitted
        1.9 | | infrastructureRef = {kind: Site, name: shop} | | admitted
        1.10 1.14 | | infrastructureRef = {kind: Site, name: shop} | | immutable-field infrastructureRef
        1.7 1.14 | | | topology/classRef/name = next | admitted
        1.14 | | | topology/classRef/name = absent | class-unavailable name
        1.14 | | topology/classRef/name = absent | | class-unavailable name
        1.14 | controlPlane/templateRef/kind = OtherTemplate | | topology/classRef/name = next | incompatible-class name
        1.11 | NOT_READY | topology/classRef/name = next | | class-unavailable name
        1.12 | NOT_READY | topology/classRef/name = next | | admitted";
    table(&spelled_out(rows), |site, cells| {
        let site = site.storing(yaml(CLASS)).storing(edited(CLASS, &format!("/metadata/name = next;{}", cells[0])));
        site.update(edited(CLUSTER, cells[1]), edited(CLUSTER, cells[2]))
    });
}

/// The cells are the new version, and edits of the control plane, the MachineDeployment and its Machine.
#[test]
fn a_version_waits_for_the_last_upgrade() {
    let rows = "
        1.7 1.14 | v1.32.0 | | | | admitted
        1.7 1.14 | v1.32.0 | version = v1.30.0 | | | upgrade-in-progress version
        1.7 1.14 | v1.32.0 | /status/version = v1.30.0 | | | upgrade-in-progress version
        1.7 1.14 | v1.32.0 | /status = {replicas: 1} | | | upgrade-in-progress version
        1.14 | v1.32.0 | /status = {versions: [{version: v1.31.4}]} | | | admitted
        1.7 1.14 | v1.32.0 | /metadata/name = other | | | not-checked version
        1.7 1.14 | v1.32.0 | | template/spec/version = v1.30.0 | | upgrade-in-progress version
        1.7 1.14 | v1.32.0 | | template/spec/version = v1.30.0; /metadata/labels = {} | | admitted
        1.7 1.14 | v1.32.0 | | | version = v1.30.0 | upgrade-in-progress version
        1.7 1.14 | v1.32.0 | | | version = v1.30.0; /metadata/labels/pool = other | admitted
        1.14 | v1.32.0 | | selector/matchExpressions = [{key: spot, operator: Exists}] | version = v1.30.0 | admitted
        1.13 | v1.32.0 | | | /status/nodeInfo/kubeletVersion = v1.30.0 | admitted
        1.14 | v1.32.0 | | | /status/nodeInfo/kubeletVersion = v1.30.0 | upgrade-in-progress version
        1.9.5 | v1.31.5 | | | version = v1.30.0 | admitted
        1.9.6 | v1.31.5 | | | version = v1.30.0 | upgrade-in-progress version
        1.7 1.14 | v1.31.4 | | | version = v1.30.0 | admitted";
    table(rows, |site, cells| {
        let others = [CONTROL_PLANE, DEPLOYMENT, MACHINE].into_iter().zip(&cells[1..]);
        let site = others.fold(site.storing(yaml(CLASS)), |site, (object, edits)| site.storing(edited(object, edits)));
        let reference = "controlPlaneRef = {apiGroup: control.example, kind: Plane, name: shop}";
        site.update(
            edited(CLUSTER, reference),
            edited(CLUSTER, &format!("{reference}; topology/version = {}", cells[0])),
        )
    });
}
