use super::*;

const ANNOTATION: &str = "controlplane.cluster.x-k8s.io/rke2-server-configuration";

pub(super) static RKE2: Provider = Provider {
    kind: "RKE2ControlPlane",
    api_version: "v1beta1",
    spec: "{version: v1.33.4+rke2r1, machineTemplate: {infrastructureRef: TEMPLATE}, serverConfig: {cni: calico},
        agentConfig: {nodeLabels: [tier=core]}, rolloutStrategy: {type: RollingUpdate}}",
    reference: "machineTemplate.infrastructureRef",
    config_kind: "RKE2Config",
    records: |spec| {
        let fields = ["files", "preRKE2Commands", "postRKE2Commands", "agentConfig", "gzipUserData"];
        let mut config: Value = fields.into_iter().map(|field| (field, spec[field].clone())).collect();
        config.set_if_absent("agentConfig.format", "cloud-config".into());
        (config, json!({ANNOTATION: spec["serverConfig"].to_string()}))
    },
};

#[test]
fn nearly_everything_rolls_and_go_values_decide() {
    RKE2.check(&[
        ("", "version: v1.33.4+rke2r2", ALL),
        ("", "preRKE2Commands: [sync]", ALL),
        ("", "postRKE2Commands: [sync]", ALL),
        ("", "agentConfig.nodeLabels: [tier=edge]", ALL),
        ("", "serverConfig.tlsSan: [api.example]", ALL),
        ("", "serverConfig.etcd.backupConfig.retention: '9'", ALL),
        ("", "gzipUserData: false", ALL),
        ("", "agentConfig.kubelet: {}", ALL),
        ("", "agentConfig.format: cloud-config, agentConfig.airGapped: false", ""),
        ("", "files: [], serverConfig.etcd: {}, privateRegistriesConfig: {}", ""),
        ("", "machineTemplate.metadata.labels.team: shop, machineTemplate.nodeDrainTimeout: 5m", ""),
        ("", "agentConfig.newField: false", OPEN),
        ("", "rolloutStrategy.newField: 1", OPEN),
        ("", "rolloutAfter: '2030-05-01T00:00:00Z'", OPEN),
        ("", "preRKE2Commands: [sync], rolloutStrategy: {rollingUpdate: {maxSurge: 1}}", HELD),
    ]);
    for surge in [0, 2] {
        let [report, _] =
            RKE2.plans("", &format!("gzipUserData: true, rolloutStrategy.rollingUpdate.maxSurge: {surge}"));
        assert_eq!(spare_hosts(&report), surge);
    }
    let [_, lifted] = RKE2.plans("rolloutStrategy: {}", "");
    assert_eq!((&*moves(&lifted), reasons(&lifted)), (OPEN, vec!["hold-lifted"]));
}

#[test]
fn the_cloud_provider_name_reaches_the_components_unless_rke2_knows_it() {
    let overridden = "vsphere, serverConfig.kubeControllerManager.extraArgs: [cloud-provider=external], \
        agentConfig.kubelet.extraArgs: [cloud-provider=external], \
        serverConfig.kubeAPIServer.extraArgs: [cloud-provider=external]";
    for (cloud, from, expected) in [
        ("openstack", 24, ALL),
        ("openstack", 25, HELD),
        ("vsphere", 28, HELD),
        (overridden, 28, ALL),
        ("aws", 28, ALL),
        ("harvester", 28, ALL),
        ("external", 32, ALL),
    ] {
        let at = |minor: u64| format!("version: v1.{minor}.4+rke2r1, serverConfig.cloudProviderName: {cloud}");
        let report = between(&RKE2.with(&at(from)), &RKE2.with(&at(from + 1)));
        let refusals = report.findings.iter().filter(|it| it.code == "removed-flag").count();
        assert_eq!((&*moves(&report), refusals), (expected, usize::from(expected == HELD)), "{cloud} from v1.{from}");
    }
}

#[test]
fn some_edits_are_refused_and_some_reach_no_machine() {
    let former = |name: &str| format!("machineTemplate: null, infrastructureRef: {}", TEMPLATE.replace("small", name));
    let report = between(&RKE2.with(&former("small")), &RKE2.with(&former("large")));
    assert_eq!((complaints(&report), &*moves(&report)), (vec!["edit-reaches-no-machine"], ""));
    RKE2.check_complaints(&[
        ("", "manifestsConfigMapReference.name: extras", "edit-reaches-no-machine"),
        ("registrationMethod: internal-first", "registrationMethod: external-only-ips", "immutable-field"),
        ("", "replicas: 0", "invalid-replicas"),
        ("", "serverConfig: {cniMultusEnable: true}", "missing-field"),
        ("", "privateRegistriesConfig.configs.mirror: {}", "missing-field"),
        ("", "privateRegistriesConfig.configs.mirror: {tls: {}}", "missing-field"),
        ("", "privateRegistriesConfig.configs.mirror: {authSecret: {}}", "missing-field"),
        ("", "agentConfig.format: ignition, files: [{path: /a, encoding: gzip}]", "unsupported-with-ignition"),
    ]);
    for edit in ["replicas: 0", "registrationMethod: address"] {
        let created = crate::testing::run(crate::validate, &RKE2.with(edit), &Objects::default(), None, "v1.13");
        assert!(!created.admitted, "{edit}");
    }
}

#[test]
fn a_template_keeps_its_registration_method_and_needs_a_cni_for_multus() {
    let template = |spec: &str| {
        Objects::parse(&format!(
            "{{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RKE2ControlPlaneTemplate,
              metadata: {{name: plane}}, spec: {{template: {{spec: {{{spec}}}}}}}}}"
        ))
    };
    let old = template("registrationMethod: internal-first");
    for (spec, admitted) in [
        ("registrationMethod: internal-first, serverConfig: {cni: cilium}", true),
        ("registrationMethod: internal-first, serverConfig: {cniMultusEnable: true}", false),
        ("registrationMethod: address", false),
    ] {
        assert_eq!(between(&old, &template(spec)).admitted, admitted, "{spec}");
    }
}

#[test]
fn the_server_annotation_counts_only_when_it_is_there() {
    let files = RKE2.with("serverConfig.cni: cilium");
    assert_eq!(moves(&against(&RKE2.state().set("Machine/", "metadata.annotations", Value::Null), &files)), "");
    assert_eq!(moves(&now(&annotated(&RKE2.state(), "Machine/", ANNOTATION, "{"))), ALL);
}

#[test]
fn ranchers_agent_is_discounted_on_a_marked_configuration() {
    let state = (RKE2.state().set("RKE2Config/", "spec.files", yaml("[{path: /opt/system-agent-install.sh}]"))).set(
        "RKE2Config/",
        "spec.postRKE2Commands",
        json!(["sh /opt/system-agent-install.sh"]),
    );
    assert_eq!(moves(&now(&state)), ALL);
    assert_eq!(moves(&now(&annotated(&state, "RKE2Config/", "cluster-api.cattle.io/turtles-system-agent", ""))), "");
}

#[test]
fn a_verdict_that_differs_by_release_is_unknown_until_the_release_is_shown() {
    let bare = RKE2.state().set("Machine/", "spec.version", "v1.33.4".into());
    let old = RKE2.with("agentConfig.additionalUserData.data: {mounts: '[[a, b]]'}");
    let new = RKE2.with(r#"agentConfig.additionalUserData.data: {mounts: "\n- - a\n  - b\n", ntp: 'enabled: true'}"#);
    for (shown, of_version, of_user_data) in [
        (Objects::default(), OPEN, OPEN),
        (installed("rke2", "v0.19.0"), "", ALL),
        (installed("rke2", "v0.24.4"), "", ""),
        (installed("rke2", "v0.25.0"), ALL, ""),
    ] {
        assert_eq!(moves(&now(&bare.and(&shown))), of_version, "{shown:?}");
        assert_eq!(moves(&between(&old.and(&shown), &new.and(&shown))), of_user_data, "{shown:?}");
    }
}

#[test]
fn a_reference_is_read_in_the_manifests_api_version() {
    let reference =
        |name| format!("{{apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: {name}}}");
    let later =
        |objects: &Objects, name| {
            (RKE2.edited(objects, &format!("machineTemplate: {{spec: {{infrastructureRef: {}}}}}", reference(name))))
                .set("RKE2ControlPlane/", "apiVersion", "controlplane.cluster.x-k8s.io/v1beta2".into())
        };
    let stored = later(&RKE2.state(), "small");
    assert_eq!(moves(&against(&stored, &RKE2.manifests())), "");
    assert_eq!(moves(&against(&stored, &RKE2.with("machineTemplate.infrastructureRef.name: large"))), ALL);
    assert_eq!(moves(&between(&RKE2.manifests(), &later(&RKE2.manifests(), "small"))), "");
    assert_eq!(moves(&between(&RKE2.manifests(), &later(&RKE2.manifests(), "large"))), ALL);
}

#[test]
fn content_that_it_refers_to_reaches_only_future_machines() {
    let with_manifests = |text: &str| {
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "extras", "namespace": "retail"},
            "data": {"cni.yaml": text}});
        RKE2.with("manifestsConfigMapReference: {kind: ConfigMap, name: extras}").and(&Objects(vec![map]))
    };
    let report = between(&with_manifests("old"), &with_manifests("new"));
    assert_eq!((complaints(&report), &*moves(&report)), (vec!["edit-reaches-no-machine"], ""));

    let with_policy = |policy: &str| {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "audit", "namespace": "retail"},
            "stringData": {"policy": policy}});
        RKE2.with("serverConfig.auditPolicySecret: {kind: Secret, name: audit}").and(&Objects(vec![secret]))
    };
    let report = between(&with_policy("none"), &with_policy("all"));
    assert_eq!((complaints(&report), &*moves(&report)), (vec!["edit-reaches-no-machine"], ""));
}
