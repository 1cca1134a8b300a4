//! A digest names what a plan does, and an approval lets that alone through.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::base::labels::{LAST_APPLIED, take_annotation};
use crate::pipeline::load::{Files, Management};
use crate::pipeline::question::PLAN;
use crate::report::{Code, Condition, NotRendered, Policy, Report};
use crate::testing::*;
use crate::{Inputs, Object, Options};

const KCP: &str = "KubeadmControlPlane/";
const MD: &str = "MachineDeployment/";
const COMMANDS: &str = "spec.template.spec.postKubeadmCommands";

fn digest(report: &Report) -> String {
    report.digest.clone().expect("a plan has a digest")
}

fn judged(mut report: Report, approved: &[&str]) -> Report {
    let approve = approved.iter().map(|digest| digest.to_string()).collect();
    report.judge(&Policy { fail_on: vec![Condition::Replace], approve, ignore: Code::all(), ..Policy::default() });
    report
}

fn planned(base: &Objects, files: &Objects, options: Value) -> Report {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.base) = (files.manifests(), Some(base.manifests()));
    crate::plan(&inputs, &serde_json::from_value::<Options>(options).unwrap()).unwrap()
}

/// What runs once `base` is applied: with the webhooks' defaults, and other names than a plan between manifests imagines.
fn rolled_out(base: &Objects) -> Objects {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    inputs.base = Some(base.manifests());
    let options = Options { capi_version: Some("v1.13".into()), ..Options::default() };
    let files = Files::load(&PLAN, &inputs, &options);
    let stored = Management::load(&PLAN, &files, &inputs, &options, None).unwrap().objects;
    let defaulted = |manifest: &Arc<Object>| match manifest.kind() {
        "Cluster" => manifest.parse(),
        _ => stored.counterpart(manifest).unwrap().parse(),
    };
    let running = Objects(base.manifests().objects().iter().map(defaulted).collect());
    let running = running.edit("", |object| drop(take_annotation(object, LAST_APPLIED))).running();
    Objects(serde_json::from_str(&json!(running.0).to_string().replace("-xx", "-k7")).unwrap())
}

#[test]
fn a_plan_between_manifests_and_one_against_the_state_agree_and_no_two_changes_do() {
    let running = |command: &str| fleet().set("KubeadmConfigTemplate/", COMMANDS, json!([command]));
    let worker = |field: &str, value| fleet().set("Cluster/", &format!("{WORKERS}.{field}"), value);
    let changes = [
        (plain(), plain()),
        (plain(), plain().set(KCP, "spec.version", json!("v1.33.5"))),
        (plain(), plain().set(KCP, "spec.version", json!("v1.33.6"))),
        (plain(), plain().set(MD, "spec.replicas", json!(2))),
        (plain(), plain().set(MD, "spec.replicas", json!(6))),
        (plain(), plain().set(MD, "spec.rollout.after", json!("2030-07-01T00:00:00Z"))),
        (plain(), plain().set("Cluster/", "spec.controlPlaneRef.name", json!("other"))),
        (fleet(), running("sync")),
        (fleet(), running("halt")),
        (fleet(), worker("0.replicas", json!(1))),
        (fleet(), worker("1", Value::Null)),
    ];
    let mut digests = BTreeSet::new();
    for (base, files) in &changes {
        let (offline, live) = (between(base, files), against(&rolled_out(base), files));
        assert_eq!(digest(&offline), digest(&live), "{:#?} against {:#?}", offline.updates, live.updates);
        assert!(digests.insert(digest(&offline)), "{}", moves(&offline));
    }
}

#[test]
fn drift_changes_the_digest_and_other_clusters_do_not() {
    let upgraded = plain().set(KCP, "spec.version", json!("v1.33.5"));
    let expected = digest(&between(&plain(), &upgraded));
    let drifted = rolled_out(&plain()).set("MachineSet/", "spec.template.spec.failureDomain", json!("west"));
    assert_ne!(digest(&against(&drifted, &upgraded)), expected);
    let elsewhere = plain().set("", "metadata.namespace", json!("platform"));
    assert_eq!(digest(&between(&plain().and(&elsewhere), &elsewhere.and(&upgraded))), expected);
}

#[test]
fn all_that_a_gate_counts_changes_the_digest() {
    let elsewhere = plain().set("", "metadata.namespace", json!("platform"));
    let base = plain().and(&elsewhere);
    let mut unrendered = between(&base, &base);
    let gap = NotRendered { file: "a".into(), line: 1, message: "a chart".into(), help: String::new() };
    unrendered.add_not_rendered(vec![gap]);
    let outside = |replicas: usize| {
        let base = fleet().set("Cluster/", &format!("{WORKERS}.0.replicas"), json!(replicas));
        let files = base.set("KubeadmConfigTemplate/", COMMANDS, json!(["sync"]));
        planned(&base, &files, json!({"namespace": "platform"}))
    };
    let reports = [
        between(&base, &base),
        unrendered,
        planned(&base, &plain(), json!({"prune": true})),
        planned(&base, &elsewhere, json!({"prune": true})),
        planned(&base, &plain(), json!({})),
        outside(2),
        outside(3),
    ];
    let digests: BTreeSet<_> = reports.iter().map(|report| digest(&judged(report.clone(), &[]))).collect();
    assert_eq!(digests.len(), reports.len());
}

#[test]
fn a_digest_tells_nothing_of_a_secret() {
    let with = |password: &str| {
        plain().set(KCP, "spec.kubeadmConfigSpec.users", json!([{"name": "root", "passwd": password}]))
    };
    let [one, other] = ["hunter2-hunter2", "letmein-letmein"].map(|it| between(&with("the-old-password"), &with(it)));
    assert_eq!((&*moves(&one), digest(&one)), ("controlPlane replace 3", digest(&other)));
}

#[test]
fn an_approval_lets_that_plan_alone_past_its_gates() {
    let upgrade = between(&plain(), &plain().set(KCP, "spec.version", json!("v1.33.5")));
    let name = digest(&upgrade);
    assert!(!judged(upgrade.clone(), &[]).passed());
    assert!(!judged(upgrade.clone(), &[&name[..31], ""]).passed());
    let approved = judged(upgrade, &["another", &name]);
    assert!(approved.passed() && approved.gates[0].approved);
    assert!(!judged(between(&plain(), &plain()), &[&name]).passed(), "a harmless plan differs too");
    assert!(!judged(run(crate::validate, &plain(), &Objects::default(), None, "v1.13"), &[&name]).passed());

    let refused = between(&plain(), &plain().set(KCP, "spec.colour", json!("red")));
    let unselected = planned(&plain(), &plain(), json!({"selector": "env=prod"}));
    for report in [refused, unselected] {
        let name = digest(&report);
        assert!(!judged(report, &[&name]).passed());
    }
}
