//! A plan answers for its own change: for the chosen Clusters, and not for the base's faults or for other objects.

use serde_json::{Value, json};

use crate::report::{Code, Moves, Policy, Report, Severity};
use crate::testing::*;
use crate::{Error, Inputs, Manifests, Options};

const KCP: &str = "KubeadmControlPlane/";
const MD: &str = "MachineDeployment/";

fn plan(base: &Objects, files: &Objects, options: Value) -> Result<Report, Error> {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.base) = (files.manifests(), Some(base.manifests()));
    crate::plan(&inputs, &serde_json::from_value(options).unwrap())
}

fn passes(report: &Report, gate: &str) -> bool {
    let mut report = report.clone();
    let (fail_on, max_replace) = (gate.parse().into_iter().collect(), gate.parse().ok());
    report.judge(&Policy { fail_on, max_replace, ..Policy::default() });
    assert_eq!(report.gates.len(), 1);
    report.passed()
}

fn stage(namespace: &str, labels: Value) -> Objects {
    plain().set("", "metadata.namespace", json!(namespace)).set("Cluster/", "metadata.labels", labels)
}

fn upgraded(objects: &Objects) -> Objects {
    objects.set(KCP, "spec.version", json!("v1.33.5"))
}

#[test]
fn labels_narrow_the_gates_and_the_base_of_a_percentage() {
    let (prod, test) = (stage("a", json!({"env": "prod", "wave": "2"})), stage("b", json!({"env": "test"})));
    let selected = |selector: &str| plan(&prod.and(&test), &prod.and(&upgraded(&test)), json!({"selector": selector}));
    for selector in ["env=prod", "env == prod", "env!=test", "env in (prod, x)", "env notin (test),wave", "wave>1"] {
        let report = selected(selector).unwrap();
        let excluded = report.excluded.unwrap();
        assert_eq!((excluded.clusters, excluded.machines, excluded.lost), (1, 7, Some(3)), "{selector}");
        assert!(passes(&report, "replace") && passes(&report, "warning"), "{selector}");
    }
    assert!(passes(&selected("").unwrap(), "25%") && !passes(&selected("!wave").unwrap(), "25%"));
    for selector in ["env=prod,", "env in prod", "wave>x", "=a"] {
        assert!(selected(selector).is_err(), "{selector}");
    }
    for gate in ["replace", "held", "new-warning", "on-delete", "100%"] {
        let mut report = selected("wave<2").unwrap();
        report.judge(&Policy {
            fail_on: gate.parse().into_iter().collect(),
            max_replace: gate.parse().ok(),
            ignore: Code::all(),
            ..Policy::default()
        });
        assert!(!report.passed(), "{gate}");
    }

    let outside =
        plan(&prod.and(&test), &upgraded(&prod.and(&test)), json!({"selector": "env=prod", "namespace": "b"}));
    assert_eq!(outside.unwrap().outside.unwrap().all.replace, 3);
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    inputs.state = prod.running().and(&test.running()).manifests();
    let report = crate::rollout(&inputs, &Options { selector: Some("wave".into()), ..Options::default() }).unwrap();
    assert_eq!((report.machines.len(), report.excluded.unwrap().machines), (7, 7));
}

#[test]
fn relabelling_dodges_no_gate() {
    let (prod, test) = (stage("a", json!({"env": "prod"})), stage("a", json!({"env": "test"})));
    let other = stage("b", json!({"env": "prod"}));
    let unlabelled = prod.without("Cluster/");
    for (base, files) in [(&prod, &test), (&test, &prod), (&unlabelled, &unlabelled)] {
        let report = plan(&base.and(&other), &upgraded(files).and(&other), json!({"selector": "env=prod"})).unwrap();
        assert_eq!(report.summary.replace, 3);
    }
}

#[test]
fn a_warning_that_the_base_has_too_is_not_new() {
    let prefix = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";
    let bounds = json!({format!("{prefix}-min-size"): "1", format!("{prefix}-max-size"): "9"});
    let contested = plain().set(MD, "metadata.annotations", bounds);
    let old = between(&contested, &upgraded(&contested));
    assert!(!passes(&old, "warning") && passes(&old, "new-warning"), "{:#?}", old.findings);
    assert!(!passes(&between(&plain(), &contested), "new-warning"));
    let second = contested.only(MD).set(MD, "metadata.name", json!("more"));
    assert!(!passes(&between(&contested, &contested.and(&second)), "new-warning"));

    let refused = plain().set(MD, "spec.colour", json!("red"));
    let report = between(&refused, &refused);
    assert!(report.findings[0].preexisting && !passes(&report, "new-warning"), "an old error still fails");
}

#[test]
fn an_old_error_is_found_in_any_topology_of_the_base() {
    let other = |name: &str| fleet().only("Cluster/").set("Cluster/", "metadata.name", json!(name));
    let sound = fleet().and(&other("second")).and(&other("third"));
    let broken = sound.set("Cluster/third", "spec.topology.version", json!("soon"));
    for (base, is_old) in [(&broken, true), (&sound, false)] {
        let mut errors = between(base, &broken).findings;
        errors.retain(|finding| finding.severity == Severity::Error);
        assert!(!errors.is_empty() && errors.iter().all(|error| error.preexisting == is_old), "{errors:#?}");
    }
}

#[test]
fn a_repair_of_the_base_is_no_rollout_and_hides_none() {
    let host = "spec.template.spec.infrastructureRef";
    let old_form = plain().set(MD, &format!("{host}.apiGroup"), Value::Null);
    let old_form = old_form.set(MD, &format!("{host}.apiVersion"), json!("infrastructure.cluster.x-k8s.io/v1beta2"));
    let scheduled = |time: &str| plain().set(MD, "spec.rollout.after", json!(time));
    let cases = [
        (&old_form, plain(), "", true),
        (&old_form, plain().set(MD, "spec.template.spec.failureDomain", json!("west")), "web replace 4", false),
        (
            &plain().set(KCP, "spec.replicas", json!("1")),
            plain().set(KCP, "spec.replicas", json!(1)),
            "controlPlane unknown 1",
            false,
        ),
        (&scheduled("soon"), scheduled("2030-07-01T00:00:00Z"), "web unknown 4", false),
        (&plain().set(MD, "spec.replicas", json!("many")), plain(), "web unknown 1", false),
        (&plain().set(MD, "spec.rollout.strategy.type", json!("Rolling")), plain(), "", true),
        (&plain().set(KCP, "spec.version", json!("latest")), plain(), "", false),
    ];
    for (base, files, expected, is_let_through) in cases {
        let report = between(base, &files);
        assert_eq!(
            (&*moves(&report), passes(&report, "replace")),
            (expected, is_let_through),
            "{:#?}",
            report.findings
        );
        assert!(complaints(&report).contains(&"base-invalid"), "{expected}");
        assert!(!is_let_through || passes(&report, "new-warning"));
    }
}

#[test]
fn a_base_that_cannot_generate_its_objects_names_the_patch() {
    let broken =
        fleet().set("ClusterClass/", "spec.patches.0.definitions.0.jsonPatches.0.path", json!("/spec/no/such"));
    let report = between(&broken, &fleet());
    let warning = report.findings.iter().find(|finding| finding.code == "base-invalid").unwrap();
    assert!(warning.message.contains("\"audit\"") && warning.source.is_some(), "{warning:?}");
    assert_eq!(
        (&*moves(&report), report.summary.errors),
        ("batch unknown 1; controlPlane unknown 3; web unknown 2", 0)
    );
}

#[test]
fn an_unreadable_document_of_a_past_commit_is_a_blind_spot_and_no_error() {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    let base = [plain().without(MD).manifests(), Manifests::read("web.yaml", b"kind: [".to_vec())];
    (inputs.files, inputs.base) = (plain().manifests(), Some(base.into_iter().collect()));
    let live =
        Inputs { base: None, previous: inputs.base.clone(), state: plain().running().manifests(), ..inputs.clone() };
    for inputs in [inputs, live] {
        let report = crate::plan(&inputs, &Options { whole_set: true, ..Options::default() }).unwrap();
        assert_eq!((report.passed(), report.admitted, passes(&report, "replace")), (true, true, false));
        assert!(!passes(&report, "eviction"));
        assert!(!crate::plan(&inputs, &Options::default()).unwrap().passed());
    }
}

#[test]
fn a_fault_in_an_object_that_no_cluster_reads_is_a_warning() {
    let file = json!([{"path": "/a", "contentFrom": {"secret": {"name": "motd", "key": "a"}}}]);
    let base = plain().set(KCP, "spec.kubeadmConfigSpec.files", file);
    let cases = [
        ("v1", "ConfigMap", "retail", "dashboard", true),
        ("Apps/v1", "Deployment", "retail", "site", true),
        ("v1", "Secret", "other", "motd", true),
        ("v1", "Secret", "retail", "motd", false),
        ("v1", "Secret", "retail", "shop-ca", false),
        ("v1", "Secret", "retail", "shop-cloud", false),
        ("v1", "Namespace", "", "retail", false),
        ("v1", "Secret", "open-cluster-management-agent", "bootstrap", false),
        ("cluster.open-cluster-management.io/v1", "ManagedCluster", "", "edge", false),
        ("infrastructure.cluster.x-k8s.io/v1beta2", "AWSMachineTemplate", "retail", "spare", false),
        ("cluster.x-k8s.oi/v1beta2", "Cluster", "retail", "other", false),
        ("Bootstrap.Cluster.x-k8s.io/v1beta2", "KubeadmConfig", "retail", "other", false),
    ];
    for (api_version, kind, namespace, name, is_excused) in cases {
        let copy = |mark| {
            let metadata = json!({"name": name, "namespace": namespace, "labels": {"copy": mark}});
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
        };
        let files = base.and(&Objects(vec![copy("a"), copy("b")]));
        for report in [between(&base, &files), run(crate::validate, &files, &Objects::default(), None, "v1.13")] {
            let finding = report.findings.iter().find(|finding| finding.code == "duplicate-object").unwrap();
            let outcome = (finding.severity == Severity::Warning, report.admitted, report.passed());
            assert_eq!(outcome, (is_excused, is_excused, is_excused), "{kind} {namespace}/{name}");
        }
    }
}

#[test]
fn a_refused_change_says_what_would_roll_once_mended() {
    let newer = plain().set(MD, "spec.template.spec.failureDomain", json!("west"));
    let replace = |replace| Moves { replace, ..Moves::default() };
    let cases = [
        (upgraded(&plain()).set(KCP, "spec.colour", json!("red")), replace(3)),
        (newer.set(MD, "apiVersion", json!("cluster.x-k8s.io/v1alpha4")), replace(4)),
        (newer.set(MD, "spec.replicas", json!("four")), replace(4)),
        (plain().set(MD, "spec.colour", json!("red")), replace(0)),
    ];
    for (files, expected) in cases {
        for report in [between(&plain(), &files), against(&plain().running(), &files)] {
            assert_eq!((report.admitted, report.summary.keep), (false, 7));
            let mended = report.once_mended.unwrap();
            assert_eq!((mended.total, mended.owners.len()), (expected, usize::from(expected.replace > 0)));
        }
    }
    assert_eq!(between(&plain(), &newer).once_mended, None);
}
