use super::{Site, creations, defaulted, edited, updates, yaml};

const MACHINE: &str = "
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: web-1, namespace: retail}
spec:
  clusterName: shop
  version: v1.31.4
  bootstrap: {configRef: {apiVersion: boot.example/v1, kind: Boot, name: web-1}}
  infrastructureRef: {apiVersion: infra.example/v1, kind: Host, name: web-1}
";

#[test]
fn a_machine_gets_its_defaults() {
    let machine = edited(MACHINE, "version = 1.31.4");
    let paths = ["version", "nodeDeletionTimeout", "infrastructureRef.namespace", "bootstrap.configRef.namespace"];
    assert_eq!(defaulted("1.10", machine.clone(), &paths), yaml("[v1.31.4, 10s, retail, retail]"));
    let paths = ["version", "deletion.nodeDeletionTimeoutSeconds"];
    assert_eq!(defaulted("1.14", machine.clone(), &paths), yaml("[v1.31.4, 10]"));
    let (stored, _) = Site::new("1.14").submit(machine, None);
    assert_eq!(stored["metadata"]["labels"], yaml("{cluster.x-k8s.io/cluster-name: shop}"));
}

#[test]
fn a_new_machine_is_reviewed() {
    let taint = "taints = [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule, propagation: Always}]";
    let rows = format!(
        "
        1.7 1.14 | version = null | admitted
        1.7 1.14 | version = latest | invalid-version version
        1.13 | version = v1.31.4_x | admitted
        1.14 | version = v1.31.4_x | invalid-version version
        1.7 1.14 | bootstrap = {{}} | missing-field bootstrap
        1.7 1.14 | bootstrap = {{dataSecretName: ''}} | admitted
        1.7 1.14 | bootstrap = {{}}; /metadata/labels = {{cluster.x-k8s.io/pool-name: a}} | admitted
        1.7 1.14 | bootstrap = {{}}; /metadata/ownerReferences = [{{kind: MachinePool, name: a}}] | admitted
        1.10 | infrastructureRef/namespace = other | cross-namespace-reference namespace
        1.10 | bootstrap/configRef/namespace = other | cross-namespace-reference namespace
        1.13 | {taint} | invalid-taint key
        1.13 | {taint}; /metadata/labels = {{cluster.x-k8s.io/control-plane: ''}} | admitted
        1.13 | taints = [{{key: node.kubernetes.io/a, effect: NoSchedule, propagation: Always}}] | invalid-taint key"
    );
    creations(MACHINE, &rows);
}

#[test]
fn a_machine_stays_in_its_cluster() {
    updates(
        MACHINE,
        "1.7 1.14 | | clusterName = depot | immutable-field clusterName
        1.7 1.14 | | version = v1.32.0 | admitted",
    );
}
