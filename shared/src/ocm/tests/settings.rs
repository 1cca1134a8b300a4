use super::*;
use crate::report::DeploymentAction::Keep;

fn annotated(value: &str) -> Value {
    let mut resource = klusterlet("");
    resource.set_at(
        "spec.registrationConfiguration.clusterAnnotations",
        json!({"agent.open-cluster-management.io/a": value}),
    );
    resource
}

#[test]
fn a_pasted_value_arrives_whole_changed_or_not_at_all() {
    for (value, code) in [
        ("it's: #1, really", None),
        (r#"{\"rack\": 4}"#, None),
        (r"a\\d", None),
        (r#"{"rack": 4}"#, Some("unescaped-value")),
        (r"a\d", Some("unescaped-value")),
        (r"C:\temp", Some("garbled-value")),
        ("two\nlines", Some("garbled-value")),
        ("a=b,c=d", Some("garbled-value")),
        ("a=b,c", Some("agent-cannot-start")),
    ] {
        assert_eq!(codes(&check(annotated(value), &[], "")), Vec::from_iter(code), "{value}");
    }
}

#[test]
fn a_deployment_that_cannot_be_written_stays_as_it_is() {
    let amounts = |text| format!("resourceRequirement: {{type: ResourceRequirement, resourceRequirements: {text}}}");
    for (spec, code) in [
        ("registrationImagePullSpec: 'registration:'", "unescaped-value"),
        ("priorityClassName: 'a\"b'", "unescaped-value"),
        ("nodePlacement.tolerations: [{value: a}]", "deployment-refused"),
        ("nodePlacement.tolerations: [{key: a, effect: NoSchedule, tolerationSeconds: 5}]", "deployment-refused"),
        ("nodePlacement.nodeSelector: {pool: 'a b'}", "deployment-refused"),
        ("hubApiServerHostAlias: {ip: 192.0.2.1, hostname: Hub}", "deployment-refused"),
        (&amounts("{requests: {memory: 1Gi}, limits: {memory: 900Mi}}"), "deployment-refused"),
    ] {
        let report = change(klusterlet(""), klusterlet(&format!("workImagePullSpec: new, {spec}")), &[], "");
        assert_eq!(codes(&report), [code], "{spec}");
        assert_eq!(Vec::from_iter(report.deployments.iter().map(|it| it.action)), [Keep, Keep], "{spec}");
    }
}

#[test]
fn annotations_reach_the_hub_only_at_the_first_registration() {
    assert_eq!(codes(&change(annotated("north"), annotated("south"), &[], "")), ["ignored-setting"]);
    assert_eq!(change(annotated("north"), annotated("north"), &[], "").findings, []);
    let renamed = edited(annotated("south"), "spec.clusterName: depot");
    assert!(!codes(&change(annotated("north"), renamed, &[], "")).contains(&"ignored-setting"));
}

#[test]
fn a_setting_does_nothing_until_what_it_needs_is_on() {
    let on = |block, gates: &[&str]| {
        let gates = Value::from_iter(gates.iter().map(|gate| json!({"feature": gate, "mode": "Enable"})));
        format!("{block}Configuration.featureGates: {gates}")
    };
    let approval = on("registration", &["ManagedClusterAutoApproval"]);
    let addons = "registrationConfiguration.addOnKubeClientRegistrationDriver";
    let of_hub: fn(&str) -> Value = hub;
    for (resource, setting, need) in [
        (of_hub, "registrationConfiguration.autoApproveUsers: [a]", &*approval),
        (hub, "registrationConfiguration.registrationDrivers: [{csr: {autoApprovedIdentities: [a]}}]", &approval),
        (
            hub,
            "registrationConfiguration.importerConfiguration.renderers: [render-auto]",
            &on("registration", &["ClusterImporter"]),
        ),
        (hub, "workConfiguration.workDriver: mqtt", &on("work", &["CloudEventsDrivers", "ManifestWorkReplicaSet"])),
        (
            hub,
            "serverConfiguration.imagePullSpec: a",
            "registrationConfiguration.registrationDrivers: [{authType: grpc}]",
        ),
        (
            hub,
            "resourceRequirement.resourceRequirements.limits.cpu: 1",
            "resourceRequirement.type: ResourceRequirement",
        ),
        (klusterlet, &format!("{addons}.token.expirationSeconds: 600"), &format!("{addons}.authType: token")),
    ] {
        assert_eq!(codes(&check(resource(setting), &[], "")), ["ignored-setting"], "{setting}");
        assert_eq!(check(resource(&format!("{setting}, {need}")), &[], "").findings, [], "{setting}");
    }
}

#[test]
fn the_driver_awsirsa_of_a_hub_needs_values_that_it_can_parse() {
    let arn = "hubClusterArn: 'arn:aws:eks:eu:000000000000:cluster/a'";
    for (block, code) in [
        (format!(r"{arn}, tags: [a=b], autoApprovedIdentities: ['a\\d+']"), None),
        (format!(r"{arn}, autoApprovedIdentities: ['a\d+']"), Some("unescaped-value")),
        (format!("{arn}, autoApprovedIdentities: ['*']"), Some("driver-misconfigured")),
        (format!("{arn}, tags: [a]"), Some("driver-misconfigured")),
        (String::new(), Some("driver-misconfigured")),
    ] {
        let spec = format!(
            "registrationConfiguration: {{featureGates: [{{feature: ManagedClusterAutoApproval, mode: Enable}}], \
             registrationDrivers: [{{authType: awsirsa, awsirsa: {{{block}}}}}]}}"
        );
        assert_eq!(codes(&check(hub(&spec), &[], "")), Vec::from_iter(code), "{block}");
    }
}

#[test]
fn a_current_kubernetes_is_assumed_aloud() {
    let report = check(klusterlet("priorityClassName: urgent"), &[], "kubeVersion: null");
    assert_eq!((codes(&report), report.deployments[0].priority_class_name.as_deref()), (vec![], Some("urgent")));
    assert!(report.assumptions.iter().any(|it| it.contains("Kubernetes version")));
}
