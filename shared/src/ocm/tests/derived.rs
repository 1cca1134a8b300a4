use super::*;

const MASTER: &str = "master: ''";

#[test]
fn the_two_namespaces_follow_the_mode() {
    let own = "open-cluster-management-own";
    for (spec, klusterlet_namespace, agent_namespace) in [
        ("", AGENT_NAMESPACE, AGENT_NAMESPACE),
        ("namespace: open-cluster-management-own", own, own),
        ("deployOption.mode: Hosted", AGENT_NAMESPACE, "edge"),
        ("deployOption.mode: Hosted, namespace: open-cluster-management-own", own, "edge"),
        ("deployOption.mode: SingletonHosted", AGENT_NAMESPACE, "edge"),
    ] {
        let report = check(klusterlet(spec), &[], "");
        assert_eq!(value(&report, "klusterletNamespace"), klusterlet_namespace, "{spec}");
        assert_eq!(value(&report, "agentNamespace"), agent_namespace, "{spec}");
        assert_eq!(report.deployments[0].namespace, agent_namespace, "{spec}");
    }
}

#[test]
fn replicas_follow_the_matching_nodes_unless_hosted_or_overridden() {
    for (spec, state, flags, replicas) in [
        ("", nodes(1, MASTER), "", 1),
        ("", nodes(3, MASTER), "", 3),
        ("deployOption.mode: Hosted", nodes(1, MASTER), "", 1),
        ("deployOption.mode: Hosted", nodes(3, MASTER), "", 1),
        ("", nodes(3, MASTER), "kubeVersion: v1.22.5+5c84e52", 3),
        ("", nodes(0, MASTER), "", 1),
        ("", nodes(2, MASTER), "", 3),
        ("", nodes(3, "master: 'true'"), "", 1),
        ("", nodes(3, "control-plane: ''"), "controlPlaneNodeLabelSelector: node-role.kubernetes.io/control-plane", 3),
        ("", nodes(3, "x: b"), "controlPlaneNodeLabelSelector: 'node-role.kubernetes.io/x in (a, b),!y'", 3),
        ("deployOption.mode: Hosted", nodes(3, MASTER), "deploymentReplicas: 2", 2),
    ] {
        let report = check(klusterlet(spec), &state, flags);
        assert_eq!(value(&report, "replicas"), replicas, "{spec} {flags}");
        assert_eq!(report.deployments[0].replicas, replicas, "{spec} {flags}");
    }
}

#[test]
fn the_priority_class_needs_a_klusterlet_that_names_one_and_kubernetes_1_14() {
    let named = || klusterlet("priorityClassName: urgent");
    for (resource, version, class) in [
        (hub(""), "v1.14.0", None),
        (named(), "unknown", None),
        (klusterlet(""), "v1.14.0", None),
        (named(), "v1.13.0", None),
        (named(), "v1.14.0", Some("urgent")),
        (named(), "v1.22.5+5c84e52", Some("urgent")),
    ] {
        let report = check(resource, &[], &format!("kubeVersion: {version}"));
        assert_eq!(report.deployments[0].priority_class_name.as_deref(), class, "{version}");
        assert_eq!(codes(&report) == ["not-checked"], version == "unknown");
    }
}

#[test]
fn agents_get_the_klusterlets_labels_only_when_they_are_synced() {
    const OWN: &str = "open-cluster-management.io/created-by-klusterlet";
    for (labels, flags, expected) in [
        ("{}", "", json!({OWN: "edge"})),
        ("{}", "enableSyncLabels: true", json!({OWN: "edge"})),
        ("{team: a}", "enableSyncLabels: true", json!({OWN: "edge", "team": "a"})),
        ("{team: a}", "", json!({OWN: "edge"})),
        ("{app: a, open-cluster-management.io/b: c}", "enableSyncLabels: true", json!({OWN: "edge"})),
        ("{app: a}", "enableSyncLabels: true, ocmVersion: v1.0", json!({"createdByKlusterlet": "edge", "app": "a"})),
    ] {
        let report = check(edited(klusterlet(""), &format!("metadata.labels: {labels}")), &[], flags);
        assert_eq!(*value(&report, "agentLabels"), expected, "{labels} {flags}");
    }
}

/// `gates` are such as `ClusterClaim=Disable`.
fn with_gates(gates: &str) -> Report {
    let entry = |gate: &str| gate.split_once('=').map(|(name, mode)| json!({"feature": name, "mode": mode}));
    let gates: Value = gates.split(' ').filter_map(entry).collect();
    check(klusterlet(&format!("registrationConfiguration.featureGates: {gates}")), &[], "")
}

#[test]
fn only_known_gates_that_differ_from_their_defaults_become_flags() {
    for (gates, flags, unknown) in [
        ("", &[][..], None),
        ("ClusterClaim=Enable AddonManagement=Enable", &[], None),
        ("ClusterClaim=Disable AddonManagement=Disable", &["ClusterClaim=false", "AddonManagement=false"], None),
        ("Foo=Disable Bar=Disable", &[], Some("Registration: [Foo Bar]")),
    ] {
        let report = with_gates(gates);
        assert_eq!(report.deployments[0].feature_gates, flags, "{gates}");
        assert_eq!(codes(&report), Vec::from_iter(unknown.map(|_| "unknown-feature-gate")), "{gates}");
        assert!(unknown.is_none_or(|names| report.findings[0].message.ends_with(names)));
    }
}

#[test]
fn a_gate_is_as_first_listed_or_else_at_its_default() {
    for (gates, name, is_on) in [
        ("", "ClusterClaim", true),
        ("ClusterClaim=Disable", "ClusterClaim", false),
        ("AddonManagement=Enable ClusterClaim=Disable", "AddonManagement", true),
        ("ClusterClaim=Enable ClusterClaim=Disable", "ClusterClaim", true),
    ] {
        let report = with_gates(gates);
        let gate = report.operator_resources[0].feature_gates.iter().find(|gate| gate.name == name).unwrap();
        assert_eq!(gate.enabled, is_on, "{gates}");
    }
}

#[test]
fn the_operators_deployment_gives_its_release_and_flags() {
    let container = "{image: 'op:v1.2.1', args: [/registration-operator, klusterlet, --deployment-replicas, '2', --enable-sync-labels]}";
    let operator = object("apps/v1", "Deployment", "ops/any", &format!("spec.template.spec.containers: [{container}]"));
    let labelled = || edited(klusterlet(""), "metadata.labels.team: a");
    let report = check(labelled(), std::slice::from_ref(&operator), "");
    assert_eq!(report.ocm_version.as_deref(), Some("v1.2.1"));
    assert_eq!((value(&report, "replicas"), &value(&report, "agentLabels")["team"]), (&json!(2), &json!("a")));
    assert_eq!(value(&check(labelled(), &[operator], "deploymentReplicas: 0"), "replicas"), 1);
}

#[test]
fn options_that_cannot_be_used_are_refused() {
    for flags in ["ocmVersion: latest", "kubeVersion: new", "controlPlaneNodeLabelSelector: 'a in (b'"] {
        let outcome = crate::ocm::check(&inputs(&[hub("")], &[]), &options(flags));
        assert!(matches!(outcome, Err(crate::Error::BadOption(_))), "{flags}");
    }
    assert!(matches!(crate::ocm::check(&inputs(&nodes(1, MASTER), &[]), &options("")), Err(crate::Error::BadInput(_))));
}
