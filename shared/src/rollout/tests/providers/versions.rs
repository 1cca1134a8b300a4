//! Objects that move to another API version of their provider, and edits that only respell one.

use serde_json::json;

use super::*;
use crate::report::HostedEffect;

#[test]
fn a_hosted_control_plane_is_compared_across_the_versions_that_its_table_converts() {
    for (kind, [from, to], old, new, expected) in [
        (
            "AzureASOManagedControlPlane",
            ["v1alpha1", "v1beta1"],
            "{version: v1.33.4}",
            "{version: v1.34.0}",
            HostedEffect::Upgrade,
        ),
        (
            "K0smotronControlPlane",
            ["v1beta1", "v1beta2"],
            "{controllerPlaneFlags: [a]}",
            "{controlPlaneFlags: [a]}",
            HostedEffect::Nothing,
        ),
        (
            "K0smotronControlPlane",
            ["v1beta2", "v1beta1"],
            "{controlPlaneFlags: [a]}",
            "{controllerPlaneFlags: [a], replicas: 3}",
            HostedEffect::Restart,
        ),
        (
            "K0smotronControlPlane",
            ["v1beta1", "v1beta2"],
            "{kineDataSourceURL: a}",
            "{replicas: 3}",
            HostedEffect::Unknown,
        ),
    ] {
        let at = |version: &str, spec| {
            let plane = object(kind, spec);
            let api_version = plane.0[0]["apiVersion"].as_str().unwrap().replace("v1beta1", version);
            cluster("controlPlaneRef", &plane.set("", "apiVersion", api_version.into()))
        };
        let report = between(&at(from, old), &at(to, new));
        assert_eq!(report.owners[0].hosted.as_ref().unwrap().effect, expected, "{new}");
    }
}

#[test]
fn a_class_moves_a_template_without_a_rollout_only_where_the_conversion_gives_the_same() {
    let aws = "AWSMachineTemplate";
    for (kind, field, old, new, is_kept) in [
        ("VSphereMachineTemplate", "numCPUs", "2", "2", true),
        ("VSphereMachineTemplate", "storagePolicyName", "''", "null", true),
        ("VSphereMachineTemplate", "numCoresPerSocket", "0", "0", false),
        ("DockerMachineTemplate", "customImage", "a", "a", true),
        ("DockerMachineTemplate", "bootstrapTimeout", "15m", "15m", false),
        ("AcmeMachineTemplate", "size", "a", "a", false),
    ] {
        let at = |version: &str, value| {
            let mut objects = fleet().set(aws, &format!("spec.template.spec.{field}"), yaml(value));
            objects.0.iter_mut().for_each(|object| retype(object, aws, [kind, &format!("{INFRASTRUCTURE}/{version}")]));
            objects
        };
        let report = between(&at("v1beta1", old), &at("v1beta2", new));
        assert_eq!((report.summary.unknown == 0, report.summary.replace), (is_kept, 0), "{kind} {field}");
    }
}

/// Gives the objects of a kind, and all that names it, another kind and API version.
fn retype(value: &mut Value, from: &str, to: [&str; 2]) {
    if value["kind"] == from {
        (value["kind"], value["apiVersion"]) = (json!(to[0]), json!(to[1]));
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|field| retype(field, from, to)),
        Value::Array(items) => items.iter_mut().for_each(|item| retype(item, from, to)),
        _ => {}
    }
}

#[test]
fn an_empty_text_and_the_users_of_an_identity_keep_the_nodes() {
    let identity = object("AWSClusterStaticIdentity", "{secretRef: keys}");
    let named = json!({"kind": "AWSClusterStaticIdentity", "name": "shop"});
    assert_outcomes(
        &on_aws("{}").set("AWSCluster/", "spec.identityRef", named).and(&identity),
        &[
            ("AWSCluster/", "spec.partition", "''", "kept"),
            ("AWSCluster/", "spec.partition", "aws-cn", "unknown 4"),
            ("AWSClusterStaticIdentity/", "spec.allowedNamespaces.list", "[retail]", "kept"),
            ("AWSCluster/", "spec.identityRef.name", "other", "unknown 4"),
        ],
    );
}
