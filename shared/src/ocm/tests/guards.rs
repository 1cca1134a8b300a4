use super::apply::{apply, core};
use super::*;
use crate::ocm::CleanupOptions;
use crate::report::{Code, Policy};

fn cleanup(files: &[Value], options: &str) -> Report {
    let options: CleanupOptions = serde_json::from_value(edited(json!({}), options)).unwrap();
    crate::ocm::cleanup(&inputs(files, files), &options).unwrap()
}

#[test]
fn a_stray_field_or_a_wrong_type_refuses_the_object_and_no_value_is_shown() {
    for (fields, code, path) in [
        ("stringdata.password: hunter2", "unknown-field", "stringdata"),
        ("metadata.stringData.password: hunter2", "unknown-field", "metadata.stringData"),
        ("metadata.ownerReferences: [{nme: hunter2}]", "unknown-field", "metadata.ownerReferences[0].nme"),
        ("stringData: hunter2", "invalid-value", "stringData"),
        ("stringData.password: [hunter2]", "invalid-value", "stringData[password]"),
        ("data.password: hunter2!", "invalid-value", "data[password]"),
        ("immutable: hunter2", "invalid-value", "immutable"),
    ] {
        let report = apply(&[core("Secret", fields)], &[core("Secret", "data.password: YQ==")], "");
        assert_eq!((&*actions(&report), codes(&report)), ("Failed Secret", vec![code]), "{fields}");
        assert_eq!(report.findings[0].path.as_deref(), Some(path));
        assert!(!json!(report).to_string().contains("hunter2"), "{fields}");
    }
}

#[test]
fn an_invalid_key_of_a_secret_is_refused_and_not_shown() {
    for (fields, path) in [
        ("stringData: {k hunter}", Some("stringData")),
        ("stringData: {k:hunter}", Some("stringData")),
        ("data: {k=hunter: [a]}", Some("data")),
        ("stringdata: {k hunter}", Some("stringdata")),
        ("k hunter: a", None),
    ] {
        let header = "apiVersion: v1, kind: Secret, metadata: {name: b, namespace: a}";
        let report = apply(&[yaml(&format!("{{{header}, {fields}}}"))], &[], "");
        assert_eq!((&*actions(&report), codes(&report)), ("Failed Secret", vec!["invalid-value"]), "{fields}");
        assert_eq!(report.findings[0].path.as_deref(), path);
        assert!(!json!(report).to_string().contains("hunter"), "{fields}");
    }
    let report = apply(&[core("Secret", "stringData.k: a")], &[core("Secret", "stringData: {k hunter: a}")], "");
    assert_eq!(written(&report), json!({"data.k": "(withheld)", "data[(withheld)]": null}));
}

#[test]
fn an_empty_namespace_is_not_set() {
    let secret = object("v1", "Secret", "b", "");
    assert_eq!(apply(&[secret], &[], "namespace: ''").operations[0].object.namespace, "default");

    let files = inputs(&[klusterlet(""), working_secret("bootstrap-hub-kubeconfig")], &[]);
    let checked = |fields| crate::ocm::check(&files, &options(fields)).unwrap();
    assert_eq!(checked("namespace: ''"), checked(""));
    assert_ne!(checked(&format!("namespace: {AGENT_NAMESPACE}")), checked(""));

    let validated = |namespace: Option<&str>| {
        let (ocm, default_namespace) =
            (Some(options(&format!("namespace: {}", json!(namespace)))), Some(AGENT_NAMESPACE.into()));
        crate::validate(&files, &crate::Options { ocm, default_namespace, ..Default::default() }).unwrap()
    };
    assert_eq!(validated(Some("")), validated(None));
}

#[test]
fn every_stray_field_is_named_with_what_was_meant() {
    let report = apply(&[core("Pod", "spec.containers: [{name: a, imag: b}], metadata.lables: {}")], &[], "");
    let mut helps: Vec<_> = report.findings.iter().filter_map(|finding| finding.help.as_deref()).collect();
    helps.sort();
    assert_eq!(helps, ["did you mean \"image\"?", "did you mean \"labels\"?"]);
}

#[test]
fn no_error_is_silenced_on_the_way_to_a_write() {
    let broken = Inputs {
        files: [manifests(&[core("Pod", "")]), Manifests::read("a.yaml", "kind: [".into())].into_iter().collect(),
        ..inputs(&[], &[])
    };
    let unreadable = crate::ocm::apply(&broken, &Default::default()).unwrap();
    for mut report in [unreadable, apply(&[core("Pod", "stray: a")], &[], ""), apply(&[core("Kind1", "")], &[], "")] {
        let policy = Policy { ignore: Code::find(&report.findings[0].code).into_iter().collect(), ..Policy::default() };
        assert!(!policy.ignore.is_empty() && !report.permits_write(&policy));
        report.judge(&policy);
        assert!(!report.passed());
    }
    assert!(apply(&[core("Pod", "")], &[], "").permits_write(&Policy::default()));
}

#[test]
fn an_object_with_finalizers_is_not_deleted_to_be_made_anew() {
    let report = apply(&[core("Secret", "type: example/new")], &[core("Secret", "metadata.finalizers: [a/b]")], "");
    assert_eq!((&*actions(&report), codes(&report)), ("Failed Secret", vec!["write-failed"]));
}

#[test]
fn cleanup_stays_in_the_namespace_that_was_asked_for() {
    let namespace = |name| object("v1", "Namespace", name, "");
    let role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "b", "");
    for (manifest, options, code) in [
        (core("Secret", ""), "namespace: other", Some("namespace-mismatch")),
        (core("Secret", ""), "namespace: a", None),
        (core("Secret", ""), "namespace: ''", None),
        (core("Secret", ""), "defaultNamespace: other", None),
        (namespace("a"), "namespace: other", Some("namespace-mismatch")),
        (namespace("a"), "namespace: a", Some("namespace-deleted")),
        (role, "namespace: other", None),
        (object("v1", "Secret", "b", "metadata.namespce: a"), "", Some("unknown-field")),
        (object("v1", "Secret", "b", "namespace: a"), "", Some("unknown-field")),
        (core("Secret", "stringdata: {}"), "", None),
    ] {
        let report = cleanup(&[manifest], options);
        assert_eq!(codes(&report), Vec::from_iter(code), "{options}");
        assert_eq!(report.operations[0].calls.len(), usize::from(report.passed()));
    }
    assert_eq!(codes(&apply(&[core("Secret", "")], &[], "namespace: other")), ["outside-namespace"]);
}

#[test]
fn cleanup_warns_of_what_goes_with_a_crd_and_of_what_was_never_recorded() {
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "shops.example", "spec.names.kind: Shop");
    let report = cleanup(&[crd], "");
    assert_eq!(report.findings[0].message, "every Shop in the cluster is deleted with the CRD shops.example");

    let record = "{group: '', version: v1, resource: secrets, namespace: a, name: b}";
    let inventory = format!("inventory: {{kind: OcmInventory, formatVersion: 1, relatedResources: [{record}]}}");
    assert!(cleanup(&[core("Secret", "")], &inventory).findings.is_empty());
    assert_eq!(codes(&cleanup(&[core("ConfigMap", "")], &inventory)), ["deleted-unrecorded"]);
}

#[test]
fn an_owner_with_a_misspelt_placement_is_refused() {
    for (spec, field) in [
        ("nodePlacment: {}", "spec.nodePlacment"),
        ("nodeSelector.a: b", "spec.nodeSelector"),
        ("nodePlacement.selector.a: b", "spec.nodePlacement.selector"),
        ("nodePlacement.tolerations: [{kye: a}]", "spec.nodePlacement.tolerations[0].kye"),
    ] {
        let options = crate::ocm::ApplyOptions { owner: Some(hub(spec)), ..Default::default() };
        let refusal = crate::ocm::apply(&inputs(&[core("Pod", "")], &[]), &options).unwrap_err();
        assert!(refusal.to_string().contains(field), "{refusal}");
    }
}
