use serde_json::json;

use super::releases::under_each_release;
use crate::testing::*;

const POOL: &str = "MachinePool/";

fn with_pool() -> Objects {
    plain().and(&Objects::parse(
        "apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: batch, namespace: retail}
spec:
  clusterName: shop
  replicas: 2
  template:
    spec:
      clusterName: shop
      version: v1.33.4
      bootstrap: {dataSecretName: batch}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OtherMachinePool, name: batch}",
    ))
}

/// Under v1.10 the timeout is `nodeDrainTimeout`.
#[test]
fn a_version_may_roll_a_pool_but_a_drain_timeout_does_not() {
    under_each_release(|release| {
        let cases = [
            ("spec.template.spec.version", json!("v1.33.1"), "batch unknown 2"),
            ("spec.template.spec.deletion.nodeDrainTimeoutSeconds", json!(60), ""),
        ];
        for (path, value, expected) in cases {
            let report = release.between(&with_pool(), &with_pool().set(POOL, path, value));
            assert_eq!((&*moves(&report), complaints(&report)), (expected, vec![]), "{path}");
        }
    });
}
