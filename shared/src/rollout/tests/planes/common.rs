use super::*;

#[test]
fn all_roll_for_another_template_and_scale_in_place() {
    for provider in PROVIDERS {
        let name = format!("{}.name", provider.reference);
        provider.check(&[
            ("", "", ""),
            ("", &format!("{name}: large"), ALL),
            ("", &format!("{name}: absent"), OPEN),
            ("", &format!("{}.apiVersion: infrastructure.cluster.x-k8s.io/v1beta1", provider.reference), ""),
            ("", "replicas: 5", "controlPlane create 2"),
            ("", "replicas: 2", "controlPlane delete 1"),
            ("", "replicas: 2, newField: false", "controlPlane delete 1; controlPlane unknown 2"),
        ]);
        let rolled = provider.with(&format!("{name}: large"));
        let paused = rolled.set("Cluster/", "spec.paused", true.into());
        assert_eq!(moves(&against(&provider.state(), &paused)), HELD, "{}", provider.kind);
        assert_eq!(spare_hosts(&against(&provider.state(), &rolled)), 1, "{}", provider.kind);
    }
}

#[test]
fn a_state_without_a_machines_parts_vouches_for_nothing() {
    for provider in PROVIDERS {
        assert_eq!(moves(&now(&provider.state())), "", "{}", provider.kind);
        for gap in ["Machine/", "AWSMachine/", &format!("{}/", provider.config_kind)] {
            assert_eq!(moves(&now(&provider.state().without(gap))), OPEN, "{} without {gap}", provider.kind);
        }
    }
}

#[test]
fn each_has_its_own_order_of_deletion() {
    let domains = yaml("[{name: a, controlPlane: true}, {name: b, controlPlane: true}]");
    let expected = [[1, 2, 2], [1, 2, 1], [1, 2, 1], [0, 2, 0], [0, 0, 0]];
    for (provider, expected) in PROVIDERS.into_iter().zip(expected) {
        let spread = (provider.state().set("Cluster/", "status.failureDomains", domains.clone()))
            .set("Machine/", "spec.failureDomain", "b".into())
            .set("Machine/plane-0", "spec.failureDomain", "a".into());
        let marked = annotated(&spread, "Machine/plane-2", "cluster.x-k8s.io/delete-machine", "");
        let unready = spread.set("Machine/plane-2", "status.conditions.0.status", "False".into());
        for (state, index) in [spread, marked, unready].iter().zip(expected) {
            let report = against(state, &provider.with("replicas: 2"));
            assert_eq!(deleted(&report), [format!("plane-{index}")], "{}", provider.kind);
        }
    }
}

#[test]
fn each_waits_for_its_own_conditions() {
    let expected = [[HELD, HELD], [HELD, HELD], [HELD, ALL], [ALL, ALL], [ALL, ALL]];
    for (provider, expected) in PROVIDERS.into_iter().zip(expected) {
        for (condition, expected) in ["AgentHealthy", "EtcdMemberHealthy"].into_iter().zip(expected) {
            let failing = json!([{"type": condition, "status": "False"}]);
            let state = provider.state().set("Machine/plane-1", "status.conditions", failing);
            let files = provider.with(&format!("{}.name: large", provider.reference));
            assert_eq!(moves(&against(&state, &files)), expected, "{} {condition}", provider.kind);
        }
    }
}

#[test]
fn a_stranger_with_the_label_stops_some_and_is_counted_by_others() {
    let (stopped, counted) = ("controlPlane held 2", ALL);
    for (provider, expected) in PROVIDERS.into_iter().zip([stopped, stopped, stopped, counted, counted]) {
        let state = provider.state().set("Machine/plane-2", "metadata.ownerReferences", Value::Null);
        let files = provider.with(&format!("{}.name: large", provider.reference));
        assert_eq!(moves(&against(&state, &files)), expected, "{}", provider.kind);
    }
}

#[test]
fn a_release_is_assumed_until_something_shows_it() {
    let (base, files) = (rke2::RKE2.manifests(), rke2::RKE2.with("registrationAddress: 10.0.0.1"));
    let assumption = "Nothing shows the release of the RKE2 provider, so it is one of v0.18.0 to v0.25.0.".to_owned();
    assert!(between(&base, &files).assumptions.contains(&assumption));

    let controller = |tag: &str| {
        let image = format!("registry.example:5000/rancher/cluster-api-provider-rke2-controlplane:{tag}");
        Objects(vec![json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "rke2"},
            "spec": {"template": {"spec": {"containers": [{"name": "manager", "image": image}]}}}})])
    };
    let recorded = Objects::parse(
        "{apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Provider, metadata: {name: control-plane-rke2},
          providerName: rke2, type: ControlPlaneProvider, version: v0.26.0}",
    );
    for (shown, expected) in [
        (installed("rke2", "v0.21.0"), ""),
        (installed("rke2-control-plane", "v0.99.0"), OPEN),
        (controller("v0.25.0@sha256:00"), ""),
        (controller("v0.25.1"), OPEN),
        (recorded.and(&controller("v0.21.1")), ""),
        (recorded, OPEN),
    ] {
        let report = between(&base.and(&shown), &files.and(&shown));
        assert_eq!(moves(&report), expected, "{shown:?}");
        assert!(!report.assumptions.contains(&assumption));
        assert_eq!(complaints(&report).contains(&"unsupported-release"), expected == OPEN);
        assert_eq!(moves(&between(&base.and(&shown), &base.and(&shown))), "");
    }
    for (old, new) in
        [(installed("rke2", "v0.21.0"), installed("rke2", "v0.22.0")), (controller("v0.21.0"), controller("v0.22.0"))]
    {
        assert_eq!(moves(&between(&base.and(&old), &base.and(&new))), OPEN);
        assert_eq!(moves(&between(&plain().and(&old), &plain().and(&new))), "");
    }
}

#[test]
fn an_api_version_without_rules_vouches_for_no_edit() {
    let later =
        |objects: Objects| objects.set("RKE2ControlPlane/", "apiVersion", "controlplane.cluster.x-k8s.io/v2".into());
    let report = between(&later(rke2::RKE2.manifests()), &later(rke2::RKE2.with("registrationAddress: 10.0.0.1")));
    assert_eq!((&*moves(&report), reasons(&report)), (OPEN, vec!["unsupported-release"]));
}
