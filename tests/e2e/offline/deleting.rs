//! Deletions and autoscaled pools as the command line takes and shows them.

use std::fs;

use capi_check_tests::{Run, plugin};
use tempfile::TempDir;

use super::write;

const EMPTY_CLUSTER: &str = "\
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: lab, namespace: retail}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: lab}}
";

const POOL: &str = "\
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: batch
  namespace: retail
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '0'
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '40'
spec:
  clusterName: lab
  selector: {}
  template:
    spec:
      clusterName: lab
      version: v1.33.1
      bootstrap: {dataSecretName: join}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: small}
";

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in [
        ("lab.yaml", EMPTY_CLUSTER),
        ("base.yaml", EMPTY_CLUSTER),
        ("pool.yaml", POOL),
        ("upgraded.yaml", &POOL.replace("v1.33.1", "v1.33.2")),
        ("empty.yaml", ""),
        ("broken.yaml", &format!("{POOL}---\nkind: [")),
    ] {
        write(&folder.path().join(name), text);
    }
    folder
}

fn plan(folder: &TempDir, args: &str) -> capi_check_tests::Outcome {
    plugin().current_dir(folder).args(["plan", "--base", "base.yaml"]).args(args.split(' ')).run()
}

#[test]
fn a_cluster_without_machines_is_in_every_headline_and_crosses_every_gate() {
    let folder = folder();
    for (format, headline) in [
        ("text", "1 affected, 1 deleted"),
        ("text", "0 unknown. 1 Cluster deleted."),
        ("markdown", "1 Cluster deleted.**"),
        ("junit", "1 Cluster deleted."),
        ("sarif", "delete the Cluster, with all that runs on it"),
        ("json", "\"deletedClusters\": 1"),
        ("yaml", "deletedClusters: 1"),
    ] {
        let output = plan(&folder, &format!("--delete lab.yaml -o {format}")).exits(0).stdout;
        assert!(output.contains(headline), "{output}");
    }
    for gate in ["--fail-on replace", "--fail-on control-plane", "--max-replace 100%"] {
        plan(&folder, &format!("--delete lab.yaml {gate} --ignore owner-deleted")).exits(1);
    }
}

#[test]
fn a_deletion_is_guarded_like_any_input() {
    let folder = folder();
    for (args, refusal) in [
        ("--delete empty.yaml", "holds no Kubernetes object"),
        ("--delete lab.yaml -f empty.yaml", "hold no Kubernetes object"),
        ("--delete lab.yaml -f lab.yaml", "both deleted and applied"),
        ("--delete lab.yaml --prune", "--filename"),
        ("--delete lab.yaml --save json=lab.yaml", "would overwrite the input --delete lab.yaml"),
        ("-o json", "--filename"),
    ] {
        let stderr = plan(&folder, args).exits(2).stderr;
        assert!(stderr.contains(refusal), "{args}: {stderr}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("lab.yaml")).unwrap(), EMPTY_CLUSTER);
    assert_eq!(plan(&folder, "--delete broken.yaml -o json").exits(1).json()["admitted"], false);
}

#[test]
fn an_autoscaled_pool_is_shown_by_its_bounds() {
    let output = plan(&folder(), "--base pool.yaml -f upgraded.yaml --max-replace 39").exits(1).stdout;
    assert!(output.contains("replace all, 0 to 40") && output.contains("count at their maximum"), "{output}");
}
