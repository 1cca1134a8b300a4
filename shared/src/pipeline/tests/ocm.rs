//! Open Cluster Management in a plan: what is shown, what deletions take, and which gates are crossed.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::load::request::Inputs;
use crate::report::{Code, DeploymentAction, NotRendered, Policy, RemovedPart, Report};
use crate::testing::{NOW, Objects, plain, yaml};

const EVERY_GATE: [&str; 4] = ["restart", "re-registration", "eviction", "replace"];
const NONE: [&str; 0] = [];
const AGENTS: &str = "open-cluster-management-agent";

/// `place` is `NAMESPACE/NAME` or `NAME`, and `rest` is the inside of a YAML map.
fn object(api_version: &str, kind: &str, place: &str, rest: &str) -> Value {
    let (namespace, name) = place.split_once('/').unwrap_or(("", place));
    let mut object = yaml(&format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, {rest}}}"));
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

fn klusterlet(name: &str, more: &str) -> Value {
    let spec = format!("spec: {{clusterName: shop, imagePullSpec: agent, deployOption: {{mode: Singleton}}, {more}}}");
    object("operator.open-cluster-management.io/v1", "Klusterlet", name, &spec)
}

fn hub() -> Value {
    object("operator.open-cluster-management.io/v1", "ClusterManager", "hub", "spec: {}")
}

fn operator(place: &str, arguments: &str) -> Value {
    let container = format!("{{name: it, image: 'operator:v1.3.1', args: [/registration-operator, {arguments}]}}");
    object("apps/v1", "Deployment", place, &format!("spec: {{template: {{spec: {{containers: [{container}]}}}}}}"))
}

fn managed(name: &str) -> Value {
    object("cluster.open-cluster-management.io/v1", "ManagedCluster", name, "spec: {hubAcceptsClient: true}")
}

fn work(names: &[&str], more: &str) -> Value {
    let mut work =
        object("work.open-cluster-management.io/v1", "ManifestWork", "shop/apps", &format!("spec: {{{more}}}"));
    work["spec"]["workload"]["manifests"] = names.iter().map(|name| namespace(name)).collect();
    work
}

fn namespace(name: &str) -> Value {
    object("v1", "Namespace", name, "")
}

fn crd(name: &str) -> Value {
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, "")
}

fn bootstrap(server: &str) -> Value {
    let mut secret = object("v1", "Secret", &format!("{AGENTS}/bootstrap-hub-kubeconfig"), "");
    let kubeconfig = json!({"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "hub", "user": "u"}}],
        "clusters": [{"name": "hub", "cluster": {"server": server}}], "users": [{"name": "u", "user": {"token": "sesame-sesame"}}]});
    secret["stringData"] = json!({"kubeconfig": kubeconfig.to_string()});
    secret
}

fn inputs(files: &[Value]) -> Inputs {
    Inputs { files: Objects(files.to_vec()).manifests(), ..Inputs::at(NOW.parse().unwrap()) }
}

fn between(base: &[Value], files: &[Value], options: Value) -> Report {
    let inputs = Inputs { base: Some(Objects(base.to_vec()).manifests()), ..inputs(files) };
    crate::plan(&inputs, &serde_json::from_value(options).unwrap()).unwrap()
}

fn against(state: &[Value], files: &[Value], deleted: &[Value]) -> Report {
    let [state, deleted] = [state, deleted].map(|objects| Objects(objects.to_vec()).manifests());
    crate::plan(&Inputs { state, deleted, ..inputs(files) }, &Default::default()).unwrap()
}

/// Those of [`EVERY_GATE`] that are crossed, each on its own and with every code ignored.
fn crossed(report: &Report) -> Vec<&'static str> {
    let is_crossed = |gate: &&str| {
        let mut report = report.clone();
        report.judge(&Policy { fail_on: vec![gate.parse().unwrap()], ignore: Code::all(), ..Policy::default() });
        report.gates[0].crossed
    };
    EVERY_GATE.into_iter().filter(is_crossed).collect()
}

fn has(report: &Report, code: &str) -> bool {
    report.findings.iter().any(|finding| finding.code == code)
}

fn removed(report: &Report) -> Vec<(RemovedPart, bool, Option<usize>)> {
    report.removals.iter().map(|it| (it.part, it.undecided, it.managed_clusters)).collect()
}

#[test]
fn a_plan_of_ocm_alone_is_a_real_check() {
    let (old, new) = ([klusterlet("edge", "")], [klusterlet("edge", "nodePlacement: {nodeSelector: {a: b}}")]);
    assert_eq!(crossed(&between(&old, &old, json!({}))), NONE);
    let plan = between(&old, &new, json!({}));
    assert_eq!((crossed(&plan), &*plan.findings), (vec!["restart"], &[][..]));

    let inputs = Inputs { base: Some(Objects(old.to_vec()).manifests()), ..inputs(&new) };
    let check = crate::ocm::check(&inputs, &Default::default()).unwrap();
    assert_eq!((&plan.deployments, &plan.operator_resources), (&check.deployments, &check.operator_resources));

    // No Cluster was seen, and this may be any Machine's.
    let more = [old[0].clone(), object("v1", "Secret", "retail/files", "stringData: {a: b}")];
    assert_eq!(crossed(&between(&old, &more, json!({}))), ["replace"]);
}

#[test]
fn an_eviction_crosses_the_replacement_gate_although_every_machine_stays() {
    let with = |klusterlet: Value| [plain().0, vec![klusterlet]].concat();
    let mut renamed = klusterlet("edge", "");
    renamed["spec"]["clusterName"] = "store".into();
    let report = between(&with(klusterlet("edge", "")), &with(renamed), json!({}));
    assert_eq!((crossed(&report), report.summary.keep), (EVERY_GATE.to_vec(), 7));
}

#[test]
fn what_the_manifests_hide_passes_no_gate() {
    let edge = [klusterlet("edge", "")];
    let mut unrendered = between(&edge, &edge, json!({}));
    let gap = NotRendered { file: "a".into(), line: 1, message: "a chart".into(), help: String::new() };
    unrendered.add_not_rendered(vec![gap]);
    assert_eq!(crossed(&unrendered), EVERY_GATE);

    let mut skipped = edge.clone();
    skipped[0]["metadata"]["annotations"] = json!({"kustomize.toolkit.fluxcd.io/reconcile": "disabled"});
    assert_eq!(crossed(&between(&skipped, &edge, json!({"applier": "flux"}))), EVERY_GATE);

    let mut unplaced = bootstrap("https://other.example");
    unplaced["metadata"].as_object_mut().unwrap().remove("namespace");
    let base = [edge[0].clone(), bootstrap("https://hub.example")];
    assert_eq!(crossed(&between(&base, &[unplaced], json!({"defaultNamespace": "default"}))), EVERY_GATE);

    let twice = [klusterlet("edge", "priorityClassName: high"), edge[0].clone()];
    assert_eq!(crossed(&between(&twice, &edge, json!({}))), EVERY_GATE);
}

#[test]
fn ocm_check_takes_an_encrypted_secret_for_withheld() {
    let mut secret = bootstrap("");
    secret["stringData"]["kubeconfig"] = "ENC[AES256_GCM,data:one,iv:AAAA,tag:AAAA,type:str]".into();
    let report = crate::ocm::check(&inputs(&[klusterlet("edge", ""), secret]), &Default::default()).unwrap();
    assert_eq!((report.summary.errors, has(&report, "not-checked")), (0, true));
}

#[test]
fn a_deleted_hub_takes_what_it_delivered_to_every_managed_cluster() {
    let state = [hub(), managed("a"), managed("b")];
    for deleted in [hub(), crd("clustermanagers.operator.open-cluster-management.io")] {
        let report = against(&state, &[], &[deleted]);
        assert_eq!(
            (removed(&report), crossed(&report)),
            (vec![(RemovedPart::Hub, false, Some(2))], EVERY_GATE.to_vec())
        );
        assert_eq!(report.deployments.iter().filter(|it| it.action == DeploymentAction::Delete).count(), 6);
    }
    assert_eq!(removed(&against(&[hub()], &[], &[hub()])), [(RemovedPart::Hub, false, None)]);

    let sparing = operator("open-cluster-management/cluster-manager", "hub, --skip-remove-crds");
    assert_eq!(crossed(&against(&[hub(), managed("a"), sparing], &[], &[hub()])), ["restart"]);
}

#[test]
fn a_crd_takes_the_resources_that_the_input_does_not_show() {
    let report = against(&[hub()], &[], &[crd("klusterlets.operator.open-cluster-management.io")]);
    assert_eq!((removed(&report), crossed(&report)), (vec![(RemovedPart::Agent, false, None)], EVERY_GATE.to_vec()));
}

#[test]
fn what_left_the_files_may_be_deleted_until_pruning_is_settled() {
    let (old, new) = ([klusterlet("edge", "")], [klusterlet("rim", "")]);
    let both = [klusterlet("edge", ""), hub()];
    for (base, files, options, undecided) in [
        (&old[..], &new[..], json!({"prune": true}), Some(false)),
        (&old, &new, json!({}), Some(true)),
        (&old, &new, json!({"prune": false}), None),
        (&both, &both[1..], json!({"wholeSet": true}), Some(true)),
        (&both, &both[1..], json!({}), None),
    ] {
        let report = between(base, files, options.clone());
        let expected = Vec::from_iter(undecided.map(|it| (RemovedPart::Agent, it, Some(1))));
        assert_eq!(removed(&report), expected, "{options}");
        assert!(undecided.is_none() || crossed(&report) == EVERY_GATE, "{options}");
    }
}

#[test]
fn a_deleted_operator_leaves_its_resource_behind_unless_another_takes_over() {
    let running = operator("tools/ocm", "klusterlet");
    let state = [klusterlet("edge", ""), running.clone()];
    for deleted in [object("apps/v1", "Deployment", "tools/ocm", ""), namespace("tools")] {
        let report = against(&[&state[..], &plain().running().0].concat(), &[], &[deleted]);
        assert_eq!(removed(&report), [(RemovedPart::Operator, false, Some(0))]);
        assert!(report.findings.iter().any(|it| it.message.contains("nothing acts on Klusterlet edge")));
    }
    let moved = [klusterlet("edge", ""), operator("tools/operator", "klusterlet")];
    assert_eq!(removed(&between(&state, &moved, json!({"prune": true}))), []);
}

#[test]
fn what_an_agent_lives_on_is_not_deleted_unnoticed() {
    let state = [klusterlet("edge", ""), bootstrap("https://hub.example")];
    let registration = object("v1", "Secret", &format!("{AGENTS}/hub-kubeconfig-secret"), "");
    for (deleted, gate) in [
        (namespace(AGENTS), "re-registration"),
        (namespace("open-cluster-management-agent-addon"), "eviction"),
        (registration, "re-registration"),
        (state[1].clone(), "restart"),
        (object("apps/v1", "Deployment", &format!("{AGENTS}/edge-agent"), ""), "restart"),
    ] {
        assert!(crossed(&against(&state, &[], std::slice::from_ref(&deleted))).contains(&gate), "{deleted}");
    }
}

#[test]
fn withdrawing_a_delivery_is_an_eviction_and_adding_to_one_is_not() {
    let orphan = "deleteOption: {propagationPolicy: Orphan}";
    let mut relabelled = managed("a");
    relabelled["metadata"]["labels"] = json!({"tier": "edge"});
    for (old, new, evicts) in [
        (work(&["a"], ""), None, true),
        (work(&["a"], orphan), None, false),
        (work(&["a", "b"], ""), Some(work(&["a"], "")), true),
        (work(&["a", "b"], orphan), Some(work(&["a"], orphan)), false),
        (work(&["a"], ""), Some(work(&["b", "a"], "")), false),
        (managed("a"), None, true),
        (managed("a"), Some(managed("a")), false),
        (managed("a"), Some(relabelled), true),
    ] {
        let files: Vec<_> = [hub()].into_iter().chain(new.clone()).collect();
        let gates = crossed(&between(&[hub(), old.clone()], &files, json!({"prune": true})));
        assert_eq!((gates.contains(&"eviction"), gates.contains(&"replace")), (evicts, evicts), "{old} to {new:?}");
    }
}

#[test]
fn a_field_that_the_applier_removes_restarts_the_agent() {
    let [old, new] = ["priorityClassName: system-node-critical", ""].map(|more| vec![klusterlet("edge", more)]);
    let previous = Some(Objects(old.clone()).manifests());
    let inputs = Inputs { state: Objects(old).manifests(), previous, ..inputs(&new) };
    let report = crate::plan(&inputs, &serde_json::from_value(json!({"applier": "helm"})).unwrap()).unwrap();
    assert_eq!(crossed(&report), ["restart"]);
}

#[test]
fn a_secret_alone_is_checked_against_the_stored_klusterlet() {
    let state = [klusterlet("edge", ""), bootstrap("https://hub.example")];
    assert_eq!(crossed(&against(&state, &state[1..], &[])), NONE);
    let moved = [bootstrap("https://other.example")];
    assert!(crossed(&against(&state, &moved, &[])).contains(&"restart"));
    assert_eq!(crossed(&between(&state, &moved, json!({}))), EVERY_GATE);
}

#[test]
fn what_the_state_does_not_show_crosses_the_gates() {
    let (edge, secret) = (klusterlet("edge", ""), bootstrap("https://hub.example"));
    for (state, files) in [
        (plain().running().0, vec![edge]),
        (plain().running().0, vec![secret.clone()]),
        (vec![bootstrap("https://other.example")], vec![secret]),
    ] {
        let report = against(&state, &files, &[]);
        assert_eq!((has(&report, "effect-unknown"), crossed(&report)), (true, EVERY_GATE.to_vec()), "{files:?}");
    }
}

#[test]
fn plans_that_take_different_things_have_different_digests() {
    let (edge, running) = (klusterlet("edge", ""), operator("open-cluster-management/klusterlet", "klusterlet"));
    let base = [edge, bootstrap("https://hub.example"), work(&["a", "b"], ""), running, hub()];
    let with = |at: usize, object: Option<Value>| {
        let mut files = base.to_vec();
        files.splice(at..=at, object);
        files
    };
    let prune = json!({"prune": true});
    let plans = [
        (base.to_vec(), &prune),
        (with(0, Some(klusterlet("edge", "priorityClassName: system-node-critical"))), &prune),
        (with(1, Some(bootstrap("https://second.example"))), &prune),
        (with(1, Some(bootstrap("https://third.example"))), &prune),
        (with(2, Some(work(&["a"], ""))), &prune),
        (with(2, Some(work(&["b"], ""))), &prune),
        (with(3, None), &prune),
        (with(3, None), &json!({"wholeSet": true})),
        (with(4, None), &prune),
    ];
    let digest = |(files, options): &(Vec<Value>, &Value)| {
        let mut report = between(&base, files, (*options).clone());
        report.judge(&Policy::default());
        report.digest.unwrap()
    };
    assert_eq!(plans.iter().map(digest).collect::<HashSet<_>>().len(), plans.len());
}

#[test]
fn a_cluster_that_is_no_longer_accepted_loses_its_hub() {
    let mut denied = managed("a");
    denied["spec"]["hubAcceptsClient"] = false.into();
    let report = between(&[managed("a")], &[denied], json!({}));
    assert_eq!(crossed(&report), ["re-registration", "eviction", "replace"]);
}

#[test]
fn settings_that_move_or_expire_a_delivery_may_evict() {
    let addon = |kind, place, spec: &str| {
        object("addon.open-cluster-management.io/v1alpha1", kind, place, &format!("spec: {{{spec}}}"))
    };
    let edit = |kind, place, spec: &str| ["old", "new"].map(|name| addon(kind, place, &spec.replace("NAME", name)));
    for ([old, new], evicts) in [
        (edit("AddOnDeploymentConfig", "shop/logs", "agentInstallNamespace: NAME"), true),
        (edit("AddOnDeploymentConfig", "shop/logs", "proxyConfig: {noProxy: NAME}"), false),
        (edit("ClusterManagementAddOn", "logs", "supportedConfigs: [{defaultConfig: {name: NAME}}]"), true),
        (edit("ManagedClusterAddOn", "shop/logs", "configs: [{resource: addontemplates, name: NAME}]"), true),
        ([work(&["a"], ""), work(&["a"], "deleteOption: {ttlSecondsAfterFinished: 0}")], true),
    ] {
        let report = between(&[old], std::slice::from_ref(&new), json!({}));
        assert_eq!(crossed(&report).contains(&"eviction"), evicts, "{new}");
    }
}
