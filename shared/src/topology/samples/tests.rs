//! Classes tried on their generated Clusters.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::json::Json;
use crate::report::{Finding, Report};
use crate::testing::*;
use crate::{Inputs, Manifests, Options};

const CLASS: &str = "ClusterClass/";
const CONFIG: &str = "/spec/template/spec/kubeadmConfigSpec";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    variables: BTreeMap<String, Value>,
    patches: Vec<Value>,
    finds: Vec<Vec<String>>,
}

impl Case {
    fn all() -> Vec<Self> {
        serde_json::from_value(yaml(include_str!("cases.yaml"))).unwrap()
    }

    fn objects(&self) -> Objects {
        let variable = |(name, schema): (&String, &Value)| json!({"name": name.trim_end_matches('!'), "required": name.ends_with('!'), "schema": {"openAPIV3Schema": schema}});
        let list = |items: Vec<Value>| if items.is_empty() { Value::Null } else { items.into() };
        class_alone()
            .set(CLASS, "spec.variables", list(self.variables.iter().map(variable).collect()))
            .set(CLASS, "spec.patches", list(self.patches.iter().map(patch).collect()))
            .set(
                "KubeadmControlPlaneTemplate/",
                "spec.template.spec.kubeadmConfigSpec.preKubeadmCommands",
                json!(["a"]),
            )
    }
}

fn patch(short: &Value) -> Value {
    let printing = json!([{"op": "add", "path": "/preKubeadmCommands/-", "valueFrom": {"template": short["print"]}}]);
    let mut operations = short.get("ops").cloned().unwrap_or(printing);
    for operation in operations.as_array_mut().unwrap() {
        operation["path"] = format!("{CONFIG}{}", operation.str_at("path")).into();
    }
    let selector = json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "KubeadmControlPlaneTemplate",
        "matchResources": {"controlPlane": true}});
    let mut patch = json!({"name": short["name"], "enabledIf": short["if"], "definitions": [{"selector": selector, "jsonPatches": operations}]});
    patch.drop_nulls();
    patch
}

fn class_alone() -> Objects {
    fleet().without("Cluster/")
}

fn validate(files: &Objects) -> Report {
    run(crate::validate, files, &Objects::default(), None, "v1.13")
}

fn of_class(report: &Report) -> Vec<&Finding> {
    report.findings.iter().filter(|it| !["crd-missing", "nothing-checked"].contains(&&*it.code)).collect()
}

fn render(files: &Objects, cluster: &str) -> Result<Report, crate::Error> {
    let inputs = Inputs { files: files.manifests(), ..Inputs::at(NOW.parse().unwrap()) };
    let options = Options { capi_version: Some("v1.13".into()), cluster: Some(cluster.into()), ..Options::default() };
    crate::render(&inputs, &options)
}

#[test]
fn each_class_has_the_findings_of_its_case_and_no_others() {
    for case in Case::all() {
        let report = validate(&case.objects());
        let found = of_class(&report);
        assert_eq!(found.len(), case.finds.len(), "{}: {found:#?}", case.name);
        for expected in &case.finds {
            let is_it = |it: &&Finding| {
                let text = format!("{} {}", it.message, it.help.as_deref().unwrap_or_default());
                it.code == expected[0] && expected[1..].iter().all(|part| text.contains(part))
            };
            assert!(found.iter().any(is_it), "{}: no {expected:?} in {found:#?}", case.name);
        }
    }
}

#[test]
fn the_cluster_that_a_failure_names_is_admitted_and_fails() {
    let mut shown = 0;
    for files in Case::all().iter().map(Case::objects) {
        for finding in validate(&files).findings.iter().filter(|it| it.code == "class-may-fail") {
            let report = render(&files, finding.help.as_ref().unwrap().rsplit(' ').next().unwrap()).unwrap();
            assert_eq!((report.admitted, report.passed(), &*report.objects[0].role), (true, false, "cluster"));
            assert!(!json!(report).to_string().contains("correct-horse"));
            shown += 1;
        }
    }
    assert_eq!(shown, 8);
}

/// The example's class, whose workers are stopped by a new first patch.
fn with_broken_workers() -> Objects {
    let selector = json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfigTemplate",
        "matchResources": {"machineDeploymentClass": {"names": ["general"]}}});
    let operation = json!({"op": "remove", "path": "/spec/template/spec/ntp"});
    let patch = json!({"name": "clock", "definitions": [{"selector": selector, "jsonPatches": [operation]}]});
    class_alone().edit(CLASS, |class| class["spec"]["patches"].as_array_mut().unwrap().insert(0, patch.clone()))
}

#[test]
fn a_worker_class_that_always_fails_is_an_error_unless_a_cluster_can_use_another() {
    let with_another = with_broken_workers().edit(CLASS, |class| {
        let workers = class["spec"]["workers"]["machineDeployments"].as_array_mut().unwrap();
        workers.push(workers[0].clone());
        workers[1]["class"] = "other".into();
    });
    let cases = [
        (with_broken_workers(), "class-always-fails", "no Cluster of this class that has workers can"),
        (with_another, "class-may-fail", "no Cluster with a worker of class general can"),
    ];
    for (files, code, words) in cases {
        let report = validate(&files);
        assert!(report.findings.iter().any(|it| it.code == code && it.message.starts_with(words)), "{report:#?}");
        assert_eq!(report.passed(), code == "class-may-fail");
    }
}

#[test]
fn a_broken_worker_class_does_not_hide_what_an_edit_does_to_the_control_plane() {
    let path = "spec.patches.1.definitions.0.jsonPatches.0.valueFrom.template";
    let edited = with_broken_workers().set(CLASS, path, json!("{name: other, value: a{{ .auditBackups }}}"));
    let report = between(&with_broken_workers(), &edited);
    assert!(report.findings.iter().any(|it| it.message.contains("rolls the control plane")), "{report:#?}");
}

#[test]
fn a_class_that_would_roll_passes_no_gate_beside_other_clusters_unless_a_state_shows_that_it_has_none() {
    let path = "spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template";
    let old = class_alone().and(&plain());
    let rolling = old.set(CLASS, path, json!("{name: other, value: a{{ .auditBackups }}}"));
    let harmless = old.set(CLASS, "spec.patches.0.description", json!("logs"));
    let is_blind =
        |report: Report| report.findings.iter().find(|it| it.code == "generated-rollout").unwrap().blind_spot;
    assert!(is_blind(between(&old, &rolling)));
    assert!(!is_blind(between(&old, &harmless)));
    assert!(!is_blind(against(&old.running(), &rolling)));
}

#[test]
fn the_clusters_grow_with_the_number_of_choices_and_not_with_their_product() {
    let names: Vec<_> = (0..12).map(|index| format!("flag{index}")).collect();
    let case = Case {
        variables: names.iter().map(|name| (name.clone(), json!({"type": "boolean"}))).collect(),
        patches: names
            .iter()
            .map(|name| json!({"name": name, "if": format!("{{{{ .{name} }}}}"), "print": name}))
            .collect(),
        ..Case::default()
    };
    assert_eq!(of_class(&validate(&case.objects())).len(), 0);
    // The smallest, all on, and each on and off.
    assert!(render(&case.objects(), "standard-sample-26").unwrap().passed());
    assert!(render(&case.objects(), "standard-sample-27").is_err());
}

#[test]
fn the_plan_of_a_class_alone_says_which_clusters_would_roll_and_counts_no_machine() {
    let template = |patch: usize| format!("spec.patches.{patch}.definitions.0.jsonPatches.0.valueFrom.template");
    let cases = [
        (
            template(0),
            "{name: audit-log-maxage, value: a{{ .auditBackups }}}",
            "rolls the control plane, whatever the variables",
        ),
        (template(2), "mirror {{ .registryMirror }}", "rolls workers of class general, when `registryMirror` is set"),
        ("spec.patches.2.description".into(), "a mirror", "replaces no Machine"),
    ];
    for (path, text, expected) in cases {
        let report = between(&class_alone(), &class_alone().set(CLASS, &path, json!(text)));
        let notes: Vec<_> = report.findings.iter().filter(|it| it.code == "generated-rollout").collect();
        assert!(notes.len() == 1 && notes[0].message.contains(expected), "{notes:#?}");
        assert!(report.machines.is_empty() && report.findings.iter().any(|it| it.blind_spot));
    }
}

#[test]
fn a_cause_is_the_edited_line_of_a_text_in_any_style() {
    let [class, rest] = [
        include_str!("../../../../examples/fleet/class.yaml").to_owned(),
        [
            include_str!("../../../../examples/fleet/templates.yaml"),
            include_str!("../../../../examples/fleet/clusters/shop.yaml"),
        ]
        .join("---\n"),
    ];
    let written = r#"'{name: audit-log-maxbackup, value: "{{ .auditBackups }}"}'"#;
    let line = class.lines().position(|line| line.contains(written)).unwrap() + 1;
    let styles = [
        ("|\n@name: audit\n\n@value: 'EDIT{{ .auditBackups }}'", 3),
        (">-\n@{name: audit, # a comment\n\n@value:\n@'EDIT{{ .auditBackups }}'}", 4),
        ("\"name: \\\"audit\\\"\\n\\\n@value: EDIT{{ .auditBackups }}\"", 1),
    ];
    for ((style, below), line_end) in styles.into_iter().zip(["\n", "\r\n", "\n"]) {
        let side = |word: &str| {
            let text = class.replace(written, &style.replace('@', &" ".repeat(18)).replace("EDIT", word));
            Manifests::read("all.yaml", format!("{text}---\n{rest}").replace('\n', line_end).into())
        };
        let inputs = Inputs { base: Some(side("old")), files: side("new"), ..Inputs::at(NOW.parse().unwrap()) };
        let report = crate::plan(&inputs, &Options::default()).unwrap();
        let cause = first_change(&report).cause.as_ref().unwrap();
        assert_eq!((cause.source.as_ref().unwrap().line, cause.variables.len()), (line + below, 0), "{style}");
    }
}
