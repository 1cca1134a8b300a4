//! Classes whose extensions are asked. A function stands in for the extension, and for the front that calls it.

use capi_check_schema::withheld::Salt;
use data_encoding::BASE64;

use super::*;
use crate::ask::{self, Answer, Failure, Hook, HookCall, Question, Request};
use crate::{Inputs, Options};

const WORKERS_GO: &str = "batch replace 1; web replace 2";
const ALL_UNKNOWN: &str = "batch unknown 1; controlPlane unknown 3; web unknown 2";
const BANNER: &str = "spec.patches.3.external.settings";

struct Asked {
    report: Report,
    calls: Vec<HookCall>,
    heard: Vec<(Question, Answer)>,
    rounds: usize,
}

fn ask(state: &Objects, base: Option<&Objects>, files: &Objects, extension: impl Fn(&HookCall) -> Answer) -> Asked {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.state, inputs.base) = (files.manifests(), state.manifests(), base.map(Objects::manifests));
    inputs.answers.consent.stored_extensions = true;
    let options = Options { capi_version: Some("v1.13".into()), ..Options::default() };
    let (mut calls, mut heard) = (Vec::new(), Vec::new());
    for rounds in 0..10 {
        let (report, questions) = ask::round(&inputs, |inputs| crate::plan(inputs, &options).unwrap());
        if questions.is_empty() {
            return Asked { report, calls, heard, rounds };
        }
        for question in questions {
            let Request::Hook(call) = &question.request else { panic!("only extensions may be asked") };
            let answer = extension(call);
            inputs.answers.insert(question.key, answer.clone());
            calls.push(call.clone());
            heard.push((question, answer));
        }
    }
    panic!("the questions do not end");
}

fn calling() -> Objects {
    let external = json!({"generatePatchesExtension": "generate.site", "validateTopologyExtension": "validate.site"});
    fleet().set(CLASS, "spec.patches.3", json!({"name": "site", "external": external}))
}

fn with_banner(text: &str) -> Objects {
    calling().set(CLASS, BANNER, json!({"banner": text}))
}

fn success(mut fields: Value) -> Answer {
    fields["status"] = "Success".into();
    Answer::Given(fields)
}

fn encoded(kind: &str, patch: &Value) -> Value {
    json!({"patchType": kind, "patch": BASE64.encode(patch.to_string().as_bytes())})
}

/// Answers with one patch for each worker's bootstrap template.
fn for_workers(call: &HookCall, kind: &str, patch: &Value) -> Answer {
    let items = call.body["items"].as_array().filter(|_| call.hook == Hook::GeneratePatches).into_iter().flatten();
    let answer = |item: &Value| {
        let mut answer = encoded(kind, patch);
        answer["uid"] = item["uid"].clone();
        answer
    };
    success(
        json!({"items": Vec::from_iter(items.filter(|it| it["object"]["kind"] == "KubeadmConfigTemplate").map(answer))}),
    )
}

fn writes_banner(call: &HookCall) -> Answer {
    let Some(banner) = call.body["settings"]["banner"].as_str() else { return success(json!({})) };
    let patch = json!({"spec": {"template": {"spec": {"postKubeadmCommands": [format!("echo {banner}")]}}}});
    for_workers(call, "JSONMergePatch", &patch)
}

#[test]
fn an_answer_settles_the_verdict_and_is_named_as_the_cause() {
    let state = calling().running();
    let Asked { report, rounds, .. } = ask(&state, None, &with_banner("hello"), writes_banner);
    assert_eq!((&*moves(&report), complaints(&report), rounds), (WORKERS_GO, vec![], 2));
    let cause = first_change(&report).cause.as_ref().unwrap();
    assert_eq!((cause.extension.as_deref(), line_of(cause).0), (Some("generate.site"), "ClusterClass/standard"));

    let idle = calling().set(CLASS, BANNER, json!({"other": "x"}));
    assert_eq!(moves(&ask(&state, None, &idle, writes_banner).report), "");
}

#[test]
fn a_base_has_what_the_extension_wrote_before() {
    let between =
        |files: &Objects| moves(&ask(&Objects::default(), Some(&with_banner("a")), files, writes_banner).report);
    assert_eq!(between(&calling()), WORKERS_GO);
    assert_eq!(between(&with_banner("a").with_variable("auditBackups", json!(20))), "controlPlane replace 3");
}

#[test]
fn only_the_clusters_that_the_change_reaches_are_asked_about() {
    let other = calling().only(CLUSTER).set(CLUSTER, "metadata.name", json!("other"));
    let state = calling().and(&other).running();
    assert!(ask(&state, None, &calling(), writes_banner).calls.is_empty());
    let calls = ask(&state, None, &calling().with_variable("auditBackups", json!(20)), writes_banner).calls;
    let names = calls.iter().map(|call| call.body["items"][0]["holderReference"]["name"].as_str().unwrap());
    assert_eq!(Vec::from_iter(names), ["shop"; 3]);
}

#[test]
fn an_extension_without_a_usable_answer_leaves_every_machine_unknown() {
    let deep = (0..70).fold(json!(1), |inner, _| json!({"a": inner}));
    let doubling = json!(vec![json!({"op": "copy", "from": "/spec", "path": "/spec/more"}); 300]);
    let extensions: [&dyn Fn(&HookCall) -> Answer; 5] = [
        &|_| Answer::Failed(Failure::Unreachable, "no route".into()),
        &|_| Answer::Given(json!([])),
        &|_| success(json!({"items": "none"})),
        &|call| for_workers(call, "JSONMergePatch", &json!({"spec": deep})),
        &|call| for_workers(call, "JSONPatch", &doubling),
    ];
    let (state, files) = (calling().running(), calling().with_variable("auditBackups", json!(20)));
    for extension in extensions {
        let report = ask(&state, None, &files, extension).report;
        assert_eq!(moves(&report), ALL_UNKNOWN);
        assert!(complaints(&report).contains(&"extension-unanswered"));
    }
}

#[test]
fn a_failed_call_is_an_error_where_no_machine_is_unknown_for_it() {
    let down = |_: &HookCall| Answer::Failed(Failure::Unreachable, "no route".into());
    let validator_down =
        |call: &HookCall| if call.hook == Hook::ValidateTopology { down(call) } else { writes_banner(call) };
    let (state, idle) = (calling().running(), calling().set(CLASS, BANNER, json!({"other": "x"})));
    assert_eq!(ask(&state, None, &idle, down).report.summary.errors, 0);
    assert_eq!(ask(&state, None, &idle, validator_down).report.summary.errors, 1);
    let new = calling().set(CLUSTER, "metadata.name", json!("new"));
    assert_eq!(ask(&state, None, &new, down).report.summary.errors, 1);
    let unused = calling().set(CLASS, "spec.patches.3.external.discoverVariablesExtension", json!("variables.site"));
    let report = ask(&plain().running(), None, &unused.without(CLUSTER), down).report;
    assert_eq!((report.summary.errors, complaints(&report).contains(&"extension-unanswered")), (1, true));
}

#[test]
fn a_label_that_takes_a_namespace_from_its_extension_stops_its_clusters() {
    let config = Objects::parse(
        "{apiVersion: runtime.cluster.x-k8s.io/v1beta2, kind: ExtensionConfig, metadata: {name: site},
            spec: {namespaceSelector: {matchLabels: {team: a}}}}",
    );
    let namespace = |team: &str| {
        Objects::parse(&format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: retail, labels: {{team: {team}}}}}}}"
        ))
    };
    let report = between(&calling().and(&config).and(&namespace("a")), &namespace("b"));
    assert!(complaints(&report).contains(&"extension-fails"));
}

#[test]
fn a_user_for_whom_the_front_does_not_ask_gets_the_verdicts_without_asking() {
    let declined = |_: &HookCall| Answer::Failed(Failure::Declined, "not for you".into());
    let files = calling().set(CLUSTER, &format!("{WORKERS}.0.failureDomain"), json!("b"));
    let report = ask(&calling().running(), None, &files, declined).report;
    assert_eq!((&*moves(&report), report.summary.errors), ("web replace 2", 0));
}

#[test]
fn a_refusal_a_broken_patch_or_an_unknown_uid_stops_the_reconcile() {
    let refusal = || Answer::Given(json!({"status": "Failure", "message": "not here"}));
    let extensions: [&dyn Fn(&HookCall) -> Answer; 5] = [
        &|_| refusal(),
        &|call| if call.hook == Hook::ValidateTopology { refusal() } else { writes_banner(call) },
        &|call| for_workers(call, "JSONPatch", &json!([{"op": "remove", "path": "/spec/absent"}])),
        &|call| for_workers(call, "Strategic", &json!({})),
        &|_| success(json!({"items": [{"uid": "another"}]})),
    ];
    let state = calling().running();
    for extension in extensions {
        let report = ask(&state, None, &with_banner("hello"), extension).report;
        assert_eq!((&*moves(&report), complaints(&report)), ("", vec!["extension-fails"]));
    }
}

#[test]
fn what_an_extension_makes_of_a_secret_is_withheld() {
    let password = json!({"name": "word", "required": false,
        "schema": {"openAPIV3Schema": {"type": "string", "format": "password"}}});
    let before = calling().set(CLASS, "spec.patches.3.external.discoverVariablesExtension", json!("variables.site"));
    let extension = |call: &HookCall| match call.body["variables"][0]["value"].as_str() {
        _ if call.hook == Hook::DiscoverVariables => success(json!({"variables": [password]})),
        None => success(json!({})),
        Some(word) => {
            let server = String::from_iter(word.chars().rev());
            for_workers(
                call,
                "JSONMergePatch",
                &json!({"spec": {"template": {"spec": {"ntp": {"servers": [server]}}}}}),
            )
        }
    };
    let report = ask(&before.running(), None, &before.with_variable("word", json!("open-sesame-7")), extension).report;
    let text = serde_json::to_string(&report).unwrap();
    assert_eq!(moves(&report), WORKERS_GO);
    assert!(!text.contains("7-emases-nepo") && !text.contains("open-sesame-7"), "{text}");
}

#[test]
fn a_name_or_a_pointer_that_is_made_of_a_secret_reaches_no_report_and_no_snapshot() {
    const MADE: &str = "0f3a9c1d7be24468";
    let files = calling().set(CLASS, BANNER, json!({"password": "open-sesame-7"}));
    let add = |field: &str, value: Value| json!([{"op": "add", "path": format!("/spec/template/spec/{field}"), "value": value}]);
    for patch in [
        add("joinConfiguration", json!({"nodeRegistration": {"kubeletExtraArgs": [{"name": MADE, "value": "x"}]}})),
        add("files", json!([{"path": format!("/etc/{MADE}"), "content": "x"}])),
        add(&format!("{MADE}/absent"), json!(1)),
    ] {
        let extension = |call: &HookCall| match call.body["settings"].is_null() {
            true => success(json!({})),
            false => for_workers(call, "JSONPatch", &patch),
        };
        let state = calling().running();
        let Asked { report, heard, .. } = ask(&state, None, &files, extension);
        assert!(report.summary.replace + report.summary.errors > 0);
        let saved = crate::snapshot::text(&state.manifests(), &files.manifests(), &heard, Salt::for_masks()).unwrap();
        for text in [serde_json::to_string(&report).unwrap(), saved] {
            assert!(!text.contains(MADE), "{patch}");
        }
    }
}

#[test]
fn an_upgrade_plan_is_checked_as_the_controller_checks_it() {
    let planning = fleet().set(CLASS, "spec.upgrade.external.generateUpgradePlanExtension", json!("steps.site"));
    let planned = |steps: &'static [&'static str]| {
        let extension = |call: &HookCall| {
            let from = call.body["fromControlPlaneKubernetesVersion"].as_str().unwrap();
            let left = steps.iter().filter(|step| **step > from).map(|step| json!({"version": step}));
            success(json!({"controlPlaneUpgrades": Vec::from_iter(left)}))
        };
        ask(&planning.running(), None, &planning.upgraded("v1.35.0"), extension).report
    };
    assert_eq!(moves(&planned(&["v1.34.0", "v1.35.0"])), "batch replace 1; controlPlane replace 3; web replace 2");
    let skipping = planned(&["v1.35.0"]);
    assert_eq!(moves(&skipping), "");
    assert!(complaints(&skipping).contains(&"upgrade-plan-invalid"));
}

fn updater() -> Objects {
    Objects::parse(
        "{apiVersion: runtime.cluster.x-k8s.io/v1beta2, kind: ExtensionConfig, metadata: {name: up},
            spec: {clientConfig: {caBundle: YQ==}}, status: {handlers: [
            {name: machine.up, requestHook: {hook: CanUpdateMachine}}, {name: set.up, requestHook: {hook: CanUpdateMachineSet}},
            {name: update.up, requestHook: {hook: UpdateMachine}}]}}",
    )
}

fn covers_bootstrap(call: &HookCall) -> Answer {
    let key = if call.hook == Hook::CanUpdateMachine { "bootstrapConfig" } else { "bootstrapConfigTemplate" };
    let patch = json!([{"op": "replace", "path": "/spec", "value": call.body["desired"][key]["spec"]}]);
    success(json!({format!("{key}Patch"): encoded("JSONPatch", &patch)}))
}

#[test]
fn a_handler_alone_does_not_show_that_the_controllers_update_in_place() {
    let with_gates = |gates: &str| {
        updater().and(&Objects::parse(&format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: capi, labels: {{cluster.x-k8s.io/provider: cluster-api}}}},
                spec: {{template: {{spec: {{containers: [{{name: manager, args: ['--feature-gates={gates}']}}]}}}}}}}}"
        )))
    };
    let refused = Objects::parse(
        "{apiVersion: capi-check/v1, kind: Snapshot, metadata: {name: state},
            spec: {formatVersion: 1, gaps: [{need: featureGates, kind: Deployment.apps}]}}",
    );
    let workers = fleet().with_variable("registryMirror", json!("mirror.example"));
    let plane = fleet().with_variable("auditBackups", json!(20));
    // A pool of one Machine surges, and loses it under either rule.
    let in_doubt = "batch replace 1; web unknown 2";
    for (setup, files, expected) in [
        (with_gates("InPlaceUpdates=true"), &workers, "batch replace 1; web replace 1"),
        (with_gates("RuntimeSDK=true"), &workers, WORKERS_GO),
        (with_gates("InPlaceUpdates=$(UNSEEN)"), &workers, in_doubt),
        (with_gates("RuntimeSDK=true"), &plane, "controlPlane unknown 3"),
        (updater().and(&refused), &workers, in_doubt),
        (updater().set("", "status.handlers.2.requestHook.hook", json!("BeforeClusterDelete")), &workers, in_doubt),
        (updater().set("", "spec.clientConfig.caBundle", json!(null)), &plane, "controlPlane unknown 3"),
    ] {
        assert_eq!(moves(&ask(&fleet().running().and(&setup), None, files, covers_bootstrap).report), expected);
    }
    let unseen = ask(&fleet().running().and(&updater()), None, &workers, covers_bootstrap).report;
    assert!(unseen.assumptions.iter().any(|it| it.contains("InPlaceUpdates")));
}

#[test]
fn machines_are_updated_in_place_but_for_the_one_that_a_spare_replaces() {
    let state = fleet().running().and(&updater());
    for (variable, value, expected, in_place) in [
        ("auditBackups", json!(20), "controlPlane replace 1", 2),
        ("registryMirror", json!("mirror.example"), "batch replace 1; web replace 1", 1),
        ("instanceType", json!("m6i.2xlarge"), WORKERS_GO, 0),
    ] {
        let report = ask(&state, None, &fleet().with_variable(variable, value), covers_bootstrap).report;
        assert_eq!((&*moves(&report), report.summary.update_in_place), (expected, in_place), "{variable}");
    }
}

#[test]
fn without_asking_the_edit_is_named_once_with_its_line() {
    let report = plan(&with_banner("a"), &with_banner("b"));
    assert_eq!(moves(&report), ALL_UNKNOWN);
    for machine in &report.machines {
        let changes = Vec::from_iter(machine.reasons.iter().flat_map(|reason| &reason.changes));
        assert_eq!((machine.reasons.len(), changes.len()), (1, 1));
        assert_eq!(line_of(changes[0].cause.as_ref().unwrap()).1, r#""banner": "b""#);
    }
}
