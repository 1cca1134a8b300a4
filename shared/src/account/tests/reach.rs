//! Which Machines an open change reaches, and which it leaves alone.

use serde_json::json;

use super::{ALL_UNKNOWN, hosted};
use crate::testing::*;

/// The verdicts when `path` is edited in the first of `objects`, which run beside `fleet`.
fn after_edit(fleet: &Objects, objects: &str, path: &str) -> String {
    let objects = Objects::parse(objects);
    let (first, rest) = (Objects(objects.0[..1].to_vec()), fleet.and(&Objects(objects.0[1..].to_vec())));
    let report = between(&rest.and(&first), &rest.and(&first.set("", path, json!("edited"))));
    assert!(report.admitted, "{:?}", report.findings);
    moves(&report)
}

fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n")
}

const LABELLED: &str = "name: x, namespace: retail, labels: {cluster.x-k8s.io/cluster-name: shop}";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

#[test]
fn credentials_reach_a_cluster_through_its_identity_and_show_no_value() {
    let report = between(&hosted(), &hosted().set("Secret/", "stringData.key", json!("second-not-a-real-key")));
    assert_eq!(moves(&report), ALL_UNKNOWN);
    assert!(!serde_json::to_string(&report).unwrap().contains("not-a-real-key"));

    let encoded = hosted().set("Secret/", "stringData", json!(null));
    let encoded = encoded.set("Secret/", "data.key", json!(data_encoding::BASE64.encode(b"first-not-a-real-key")));
    assert_eq!(moves(&between(&hosted(), &encoded)), "");
}

#[test]
fn secrets_reach_a_cluster_by_the_names_that_cluster_api_reads() {
    for (metadata, expected) in [
        ("name: shop-ca, namespace: retail", ALL_UNKNOWN),
        ("name: shop-kubeconfig, namespace: retail", ALL_UNKNOWN),
        ("name: shop-ca, namespace: elsewhere", ""),
        ("name: shop, namespace: retail", ""),
        ("name: net, namespace: retail", ""),
        (LABELLED, ""),
    ] {
        assert_eq!(
            after_edit(&hosted(), &object("v1", "Secret", metadata, ""), "stringData.a"),
            expected,
            "{metadata}"
        );
    }
}

#[test]
fn a_deletion_that_no_rule_covers_is_open_even_when_the_state_lacks_the_object() {
    let secret = |name: &str| Objects::parse(&object("v1", "Secret", &format!("name: {name}, namespace: retail"), ""));
    for (deleted, expected) in
        [(hosted().only("AWSClusterStatic"), ALL_UNKNOWN), (secret("shop-ca"), ALL_UNKNOWN), (secret("app"), "")]
    {
        let mut inputs = crate::Inputs::at(NOW.parse().unwrap());
        (inputs.state, inputs.deleted) = (hosted().running().manifests(), deleted.manifests());
        let options = crate::Options { capi_version: Some("v1.13".into()), ..Default::default() };
        assert_eq!(moves(&crate::plan(&inputs, &options).unwrap()), expected, "{deleted:?}");
    }
}

#[test]
fn a_kind_that_we_never_heard_of_reaches_the_cluster_that_it_names() {
    let unnamed = "name: x, namespace: retail";
    let owned = "name: x, namespace: retail, ownerReferences: \
        [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, name: web, uid: u}]";
    for (api_version, kind, metadata, spec, expected) in [
        (INFRASTRUCTURE, "Firewall", LABELLED, "{}", ALL_UNKNOWN),
        (INFRASTRUCTURE, "Firewall", unnamed, "{clusterName: shop}", ALL_UNKNOWN),
        (INFRASTRUCTURE, "Firewall", owned, "{}", "web unknown 4"),
        (INFRASTRUCTURE, "Firewall", unnamed, "{clusterName: another}", ""),
        ("ipam.cluster.x-k8s.io/v1alpha2", "InClusterIPPool", LABELLED, "{}", ""),
        ("addons.cluster.x-k8s.io/v1alpha1", "HelmChartProxy", LABELLED, "{}", ""),
        ("example.com/v1", "Dashboard", LABELLED, "{clusterName: shop}", ""),
        (
            "example.com/v1",
            "Scaler",
            unnamed,
            "{scaleTargetRef: {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, name: web}}",
            "web unknown 4",
        ),
    ] {
        let text = object(api_version, kind, metadata, &format!("spec: {spec}"));
        assert_eq!(after_edit(&plain(), &text, "spec.mode"), expected, "{text}");
    }
    let from_pool = "spec: {poolRef: {apiGroup: ipam.example, kind: Pool, name: a}}";
    let claim = object("ipam.cluster.x-k8s.io/v1beta2", "IPAddressClaim", LABELLED, from_pool);
    assert_eq!(after_edit(&plain(), &claim, "spec.poolRef.name"), ALL_UNKNOWN);
}

#[test]
fn an_infrastructure_machine_reaches_its_own_machine() {
    let state = plain().running().and(&Objects::parse(&object(
        "metal3.io/v1alpha1",
        "BareMetalHost",
        "name: rack-7, namespace: retail",
        &format!(
            "spec: {{online: true, consumerRef: {{apiVersion: {INFRASTRUCTURE}, kind: AWSMachine, name: plane-1}}}}"
        ),
    )));
    let host = state.only("AWSMachine/plane-1").set("", "metadata.ownerReferences", json!(null));
    for edit in
        [host.set("", "spec.size", json!("large")), state.only("BareMetalHost/").set("", "spec.online", json!(false))]
    {
        let report = against(&state, &edit);
        let unknown: Vec<_> = report.machines.iter().filter(|it| !it.reasons.is_empty()).map(|it| &*it.name).collect();
        assert_eq!(unknown, ["plane-1"], "{:?}", report.findings);
    }
}

#[test]
fn a_new_object_matters_only_when_something_that_runs_refers_to_it() {
    let another = serde_json::to_string(&hosted().without("Secret/").without("AWSClusterStatic").0).unwrap();
    let another = Objects(serde_json::from_str(&another.replace("retail", "outlet")).unwrap());
    let part = Objects::parse(&object(INFRASTRUCTURE, "AWSMachinePool", LABELLED, "spec: {maxSize: 3}"));
    assert_eq!(between(&hosted(), &hosted().and(&another).and(&part)).summary.unknown, 0);

    // The Cluster runs on it, so it exists, and nothing shows what it holds today.
    let report = against(&hosted().running().without("AWSCluster/"), &hosted().only("AWSCluster/"));
    assert_eq!(moves(&report), ALL_UNKNOWN);
    assert!(report.machines[0].reasons[0].message.contains("add it to the state"));
}

fn controller(labels: &str) -> String {
    let pods = "{metadata: {labels: {app: manager}}, spec: {containers: [{name: manager, image: m, args: [--v=2]}]}}";
    object(
        "apps/v1",
        "Deployment",
        &format!("name: m, namespace: system, labels: {{{labels}}}"),
        &format!("spec: {{template: {pods}}}"),
    )
}

const IMAGE: &str = "spec.template.spec.containers.0.image";

#[test]
fn a_providers_new_version_reaches_every_cluster_and_its_tuning_none() {
    let provider = controller("cluster.x-k8s.io/provider: infrastructure-aws");
    assert_eq!(after_edit(&plain(), &provider, IMAGE), ALL_UNKNOWN);
    assert_eq!(after_edit(&plain(), &provider, "spec.template.spec.containers.0.args.1"), ALL_UNKNOWN);
    assert_eq!(after_edit(&plain(), &provider, "spec.template.spec.priorityClassName"), "");
    assert_eq!(after_edit(&plain(), &controller("cluster.x-k8s.io/provider: addon-helm"), IMAGE), "");
    assert_eq!(after_edit(&plain(), &controller("app: shop"), IMAGE), "");

    let old = plain().and(&Objects::parse(&provider));
    assert_eq!(
        moves(&between(&old, &old.set("Deployment/", "spec.template.spec.containers.0.args.0", json!("--v=5")))),
        ""
    );

    let operated =
        object("operator.cluster.x-k8s.io/v1alpha2", "InfrastructureProvider", "name: aws", "spec: {version: v2}");
    assert_eq!(after_edit(&plain(), &operated, "spec.version"), ALL_UNKNOWN);
    for (provider_type, expected) in [("infrastructure", ALL_UNKNOWN), ("addon", "")] {
        let spec = format!("spec: {{type: {provider_type}}}");
        let of_turtles = object("turtles-capi.cattle.io/v1alpha1", "CAPIProvider", "name: aws", &spec);
        assert_eq!(after_edit(&plain(), &of_turtles, "spec.version"), expected);
    }
    assert_eq!(moves(&between(&plain(), &plain().and(&Objects::parse(&operated)))), "");
}

#[test]
fn of_cluster_apis_own_flags_only_those_that_decide_are_open() {
    let core = plain().and(&Objects::parse(&controller("cluster.x-k8s.io/provider: cluster-api")));
    let with = |flag: &str| core.set("Deployment/", "spec.template.spec.containers.0.args.0", json!(flag));
    let old = with("--feature-gates=MachinePool=true,MachineSetPreflightChecks=true");
    for (flag, expected) in [
        ("--feature-gates=MachineSetPreflightChecks=true,PriorityQueue=true,InPlaceUpdates=false,MachinePool=true", ""),
        ("--feature-gates=MachinePool=true,MachineSetPreflightChecks=false", ALL_UNKNOWN),
    ] {
        assert_eq!(moves(&between(&old, &with(flag))), expected, "{flag}");
    }
}

#[test]
fn an_extension_reaches_the_clusters_whose_class_calls_it() {
    let patch = json!({"name": "outside", "external": {"generatePatchesExtension": "generate.patcher"}});
    let calling = fleet().set("ClusterClass/", "spec.patches.99", patch);
    let spec = "spec: {clientConfig: {service: {name: patcher, namespace: system}}}";
    let config = object("runtime.cluster.x-k8s.io/v1beta2", "ExtensionConfig", "name: patcher", spec);
    let all = "batch unknown 1; controlPlane unknown 3; web unknown 2";
    assert_eq!(after_edit(&calling, &config, "spec.settings.mode"), all);
    assert_eq!(after_edit(&fleet(), &config, "spec.settings.mode"), "");

    let served_by = |app: &str| {
        let service =
            object("v1", "Service", "name: patcher, namespace: system", &format!("spec: {{selector: {{app: {app}}}}}"));
        after_edit(&calling, &[controller(""), config.clone(), service].join("---\n"), IMAGE)
    };
    assert_eq!([served_by("manager"), served_by("another")], [all, ""]);

    let at_url = config.replace("service: {name: patcher, namespace: system}", "url: 'https://patcher.system.svc:443'");
    assert_eq!(after_edit(&calling, &[controller(""), at_url].join("---\n"), IMAGE), all);
    let without_config = controller("cluster.x-k8s.io/provider: runtime-extension-patcher");
    assert_eq!([&calling, &fleet()].map(|fleet| after_edit(fleet, &without_config, IMAGE)), [all, ""]);

    let configured = controller("").replace("args: [--v=2]", "envFrom: [{configMapRef: {name: settings}}]");
    for (name, expected) in [("settings", all), ("other", "")] {
        let map = object("v1", "ConfigMap", &format!("name: {name}, namespace: system"), "");
        assert_eq!(after_edit(&calling, &[map, configured.clone(), config.clone()].join("---\n"), "data.a"), expected);
    }

    // The state has neither the Deployment nor the Service.
    let state = calling.running().and(&Objects::parse(&config));
    for (namespace, expected) in [("system", all), ("elsewhere", "")] {
        let unseen = Objects::parse(&controller("").replace("system", namespace));
        assert_eq!(moves(&against(&state, &unseen)), expected);
    }
}

#[test]
fn a_webhook_reaches_every_cluster_when_it_rewrites_cluster_apis_kinds() {
    for (group, expected) in [("controlplane.cluster.x-k8s.io", ALL_UNKNOWN), ("apps", "")] {
        let webhooks = format!("webhooks: [{{name: w, rules: [{{apiGroups: [{group}]}}]}}]");
        let text = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "name: w", &webhooks);
        assert_eq!(after_edit(&plain(), &text, "webhooks.0.clientConfig.url"), expected);
    }
}
