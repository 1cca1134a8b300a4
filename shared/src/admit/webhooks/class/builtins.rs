//! The builtin variables that `valueFrom.variable` may name. Templates can read more.

use crate::base::release::Behaviour::{self, *};
use crate::base::release::Release;

const CLUSTER: &[&str] = &["cluster"];
const OWNERS: &[&str] = &["controlPlane", "machineDeployment", "machinePool"];
const WORKERS: &[&str] = &["machineDeployment", "machinePool"];
const METADATA: &[&str] = &[".metadata.labels", ".metadata.annotations"];

/// Objects under `builtin`, their fields, and the behaviour that these need.
const BUILTINS: [(&[&str], &[&str], Option<Behaviour>); 11] = [
    (CLUSTER, &["", ".name", ".namespace", ".topology", ".topology.class", ".topology.version"], None),
    (CLUSTER, &[".network", ".network.serviceDomain", ".network.services", ".network.pods"], None),
    (CLUSTER, &[".network.ipFamily"], Some(AdmitsIpFamilyBuiltin)),
    (CLUSTER, &[".uid"], Some(AdmitsUidAndMetadataBuiltins)),
    (CLUSTER, METADATA, Some(AdmitsClusterMetadataBuiltins)),
    (CLUSTER, &[".topology.classNamespace"], Some(AdmitsClusterMetadataBuiltins)),
    (CLUSTER, &[".topology.classRef.name", ".topology.classRef.namespace"], Some(AdmitsClassRefBuiltins)),
    (OWNERS, &["", ".name", ".replicas", ".version"], None),
    (OWNERS, METADATA, Some(AdmitsUidAndMetadataBuiltins)),
    (&["controlPlane"], &[".machineTemplate.infrastructureRef.name"], None),
    (WORKERS, &[".class", ".topologyName", ".bootstrap.configRef.name", ".infrastructureRef.name"], None),
];

pub(crate) fn admitted_by(release: Release) -> Vec<String> {
    let rows = BUILTINS.iter().filter(|(.., needs)| needs.is_none_or(|behaviour| release.has(behaviour)));
    rows.flat_map(|(objects, fields, _)| {
        objects.iter().flat_map(|object| fields.iter().map(move |field| format!("builtin.{object}{field}")))
    })
    .collect()
}
