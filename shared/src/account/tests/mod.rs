mod claims;
mod providers;
mod reach;
mod sweep;

use crate::report::Report;
use crate::testing::{Objects, plain};

/// The plain Cluster with an infrastructure cluster, which has an identity, which has a Secret.
fn hosted() -> Objects {
    let reference = crate::testing::yaml("{apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: net}");
    plain().set("Cluster/shop", "spec.infrastructureRef", reference).and(&Objects::parse(
        "
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata: {name: net, namespace: retail}
spec: {region: eu-west-1, identityRef: {kind: AWSClusterStaticIdentity, name: account}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterStaticIdentity
metadata: {name: account}
spec: {secretRef: keys}
---
apiVersion: v1
kind: Secret
metadata: {name: keys, namespace: capa-system}
stringData: {key: first-not-a-real-key}
",
    ))
}

const ALL_UNKNOWN: &str = "controlPlane unknown 3; web unknown 4";

fn messages<'r>(report: &'r Report, code: &str) -> Vec<&'r str> {
    report.findings.iter().filter(|finding| finding.code == code).map(|finding| &*finding.message).collect()
}
