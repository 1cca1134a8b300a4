//! What a check never asks, and what is withheld of an answer.

use serde_json::json;

use crate::ask::{self, Answer, Consent, Failure, Hook, Question, Request};
use crate::report::Report;
use crate::secrets::Salt;
use crate::testing::*;
use crate::{Inputs, Options, snapshot};

const CLASS: &str = "ClusterClass/";

/// The plan, and all that it asks on the way. Every question gets `answer`.
fn plan(state: &Objects, files: &Objects, consent: Consent, answer: &Answer) -> (Report, Vec<Question>) {
    let mut inputs = Inputs { files: files.manifests(), state: state.manifests(), ..Inputs::at(NOW.parse().unwrap()) };
    inputs.answers.consent = consent;
    let options = Options { capi_version: Some("v1.13".into()), ..Options::default() };
    let mut asked = Vec::new();
    for _ in 0..10 {
        let (report, questions) = ask::round(&inputs, |inputs| crate::plan(inputs, &options).unwrap());
        if questions.is_empty() {
            return (report, asked);
        }
        for question in questions {
            inputs.answers.insert(question.key, answer.clone());
            asked.push(question);
        }
    }
    panic!("the questions do not end");
}

fn dry_run(state: &Objects, files: &Objects) -> (Report, Vec<Question>) {
    let consent = Consent { dry_runs: true, ..Consent::default() };
    plan(state, files, consent, &Answer::Failed(Failure::Unreachable, "no route".into()))
}

fn calls() -> Consent {
    Consent { stored_extensions: true, ..Consent::default() }
}

fn class_alone() -> Objects {
    fleet().without("Cluster/")
}

fn edited(class: &Objects) -> Objects {
    let template = json!("{name: audit-log-maxage, value: a{{ .auditBackups }}}");
    class.set(CLASS, "spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template", template).only(CLASS)
}

#[test]
fn no_dry_run_is_sent_to_a_subresource() {
    for (namespace, name, is_sent) in
        [("retail", "hooks", true), ("retail", "hooks/proxy/x", false), ("retail/services/hooks/proxy", "x", false)]
    {
        let service =
            json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": namespace, "name": name}});
        let (report, asked) = dry_run(&class_alone(), &Objects(vec![service]));
        assert_eq!(!asked.is_empty(), is_sent, "{namespace} {name}");
        assert!(complaints(&report).contains(&"dry-run-failed"), "{namespace} {name}");
    }
}

#[test]
fn nobody_hears_of_a_generated_cluster() {
    let (report, asked) = dry_run(&class_alone(), &edited(&class_alone()));
    assert_eq!(Vec::from_iter(asked.iter().map(|it| &*it.about.kind)), ["ClusterClass"]);
    let note = report.findings.iter().find(|it| it.code == "generated-rollout").unwrap();
    assert!(note.message.contains("rolls the control plane"), "{}", note.message);

    let patch = json!({"name": "site", "external": {"generatePatchesExtension": "generate.site"}});
    let calling = class_alone().set(CLASS, "spec.patches.3", patch);
    let (report, asked) = plan(&calling, &edited(&calling), calls(), &Answer::Given(json!({"status": "Success"})));
    assert!(asked.is_empty() && report.findings.iter().any(|it| it.code == "generated-rollout"));
}

#[test]
fn the_default_of_a_password_that_an_extension_defines_is_withheld() {
    let external = json!({"discoverVariablesExtension": "variables.site", "validateTopologyExtension": "check.site"});
    let patch = json!({"name": "site", "external": external});
    let files = class_alone().set(CLASS, "spec.patches.3", patch).only(CLASS);
    let variables = json!([
        {"name": "word", "schema": {"openAPIV3Schema": {"type": "string", "format": "password", "default": "open-sesame-7"}}},
        {"name": "password", "schema": {"openAPIV3Schema": {"type": "string", "description": "for the registry"}}},
    ]);
    let answer = Answer::Given(json!({"status": "Success", "variables": variables}));
    let (report, asked) = plan(&class_alone(), &files.and(&fleet().only("Cluster/")), calls(), &answer);
    assert!(!json!(report).to_string().contains("open-sesame-7"));
    assert!(matches!(&asked[0].request, Request::Hook(call) if call.hook == Hook::DiscoverVariables));

    let heard = [(asked[0].clone(), answer)];
    let text = snapshot::text(&class_alone().manifests(), &files.manifests(), &heard, Salt::new(7)).unwrap();
    assert!(!text.contains("open-sesame-7") && text.contains(r#""description":"for the registry""#), "{text}");
}
