use super::*;
use crate::report::ImportOutcome::*;

const ON: &str = "registrationConfiguration.featureGates: [{feature: ClusterImporter, mode: Enable}]";

const AUTO: &str = "registrationConfiguration.importerConfiguration.renderers: [render-auto]";
const ACCOUNT: &str =
    "{kind: ServiceAccount, namespace: open-cluster-management-hub, name: registration-controller-sa}";

fn cluster(phase: &str) -> Value {
    object("cluster.x-k8s.io/v1beta2", "Cluster", "shop/shop", &format!("status.phase: {phase}"))
}

fn managed(name: &str, fields: &str) -> Value {
    object("cluster.open-cluster-management.io/v1", "ManagedCluster", name, fields)
}

fn access_as(user: &str) -> Value {
    let mut secret = kubeconfig_secret("shop/shop-kubeconfig", "server: 'https://shop.example'", user);
    let kubeconfig = secret.take_at("stringData.kubeconfig").unwrap();
    secret.set_at("stringData.value", kubeconfig);
    secret
}

fn access() -> Value {
    access_as("token: sesame-sesame")
}

fn rbac(kind: &str, place: &str, fields: &str) -> Value {
    object("rbac.authorization.k8s.io/v1", kind, place, fields)
}

fn binding(kind: &str, place: &str, role: &str) -> Value {
    rbac(kind, place, &format!("subjects: [{ACCOUNT}], roleRef: {{kind: ClusterRole, name: {role}}}"))
}

fn role(name: &str, secret: &str) -> Value {
    let rule = format!("{{verbs: [get], apiGroups: [''], resources: [secrets], resourceNames: [{secret}]}}");
    rbac("ClusterRole", name, &format!("rules: [{rule}]"))
}

fn grant() -> Vec<Value> {
    vec![role("reader", "shop-kubeconfig"), binding("ClusterRoleBinding", "import", "reader")]
}

#[test]
fn a_cluster_is_imported_once_it_is_paired_provisioned_and_has_its_secrets() {
    let config = || object("v1", "Secret", "shop/cluster-import-config", "stringData: {values.yaml: a}");
    let auto = format!("{ON}, {AUTO}");
    let annotated = "metadata.annotations: {cluster.x-k8s.io/cluster: shop/shop}";
    let done = "status.conditions: [{type: ManagedClusterImportSucceeded, status: 'True'}]";
    let crd = "spec.versions: [{name: v1beta2, served: true}]";
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "clusters.cluster.x-k8s.io", crd);
    let leaving = "metadata.deletionTimestamp: '2029-01-01T00:00:00Z'";
    let other_account = object("v1", "ServiceAccount", "open-cluster-management/default", "");
    for (spec, phase, others, outcome) in [
        (ON, "Provisioned", vec![managed("shop", ""), access(), config()], Import),
        (&auto, "Provisioned", vec![managed("other", annotated), access()], Import),
        ("", "Provisioned", vec![managed("shop", ""), access(), config()], Ignored),
        (ON, "Provisioned", vec![managed("other", ""), access(), config()], Ignored),
        (ON, "Provisioning", vec![managed("shop", ""), config()], Waiting),
        (ON, "Provisioned", vec![managed("shop", done)], Imported),
        (ON, "Provisioned", vec![managed("shop", ""), access()], Blocked),
        (ON, "Provisioned", vec![managed("shop", ""), config()], Blocked),
        (ON, "Provisioned", vec![managed("shop", ""), access(), config(), crd], Blocked),
        (ON, "Provisioned", vec![managed("shop", leaving), access(), config()], Blocked),
        (ON, "Provisioned", vec![managed("shop", ""), edited(access(), "stringData.value: a"), config()], Blocked),
        (ON, "Provisioned", vec![managed("shop", ""), access_as("exec: {command: aws}"), config()], Blocked),
        (&auto, "Provisioned", vec![managed("shop", ""), access(), other_account], Blocked),
        (ON, "Provisioned", vec![managed("shop", "")], Unknown),
        (ON, "Provisioned", vec![], Unknown),
    ] {
        let report = check(hub(spec), &[others, vec![cluster(phase)], grant()].concat(), "");
        assert_eq!(report.imports[0].outcome, outcome, "{}", report.imports[0].reason);
        assert_eq!(codes(&report), Vec::from_iter((outcome == Blocked).then_some("import-blocked")));
    }
}

#[test]
fn an_installed_hub_imports_only_with_the_right_to_read_the_kubeconfig() {
    let installed = vec![
        cluster("Provisioned"),
        managed("shop", ""),
        access(),
        object("v1", "Secret", "shop/cluster-import-config", "stringData: {values.yaml: a}"),
        binding("ClusterRoleBinding", "open-cluster-management:main-registration:controller", "shipped"),
        role("shipped", "cluster-import-config"),
        role("reader", "shop-kubeconfig"),
    ];
    for (grant, outcome) in [
        (Some(binding("RoleBinding", "shop/import", "reader")), Import),
        (Some(binding("ClusterRoleBinding", "import", "reader")), Import),
        (Some(binding("RoleBinding", "depot/import", "reader")), Blocked),
        (None, Unknown),
    ] {
        let report = check(hub(ON), &[installed.clone(), Vec::from_iter(grant)].concat(), "");
        assert_eq!(report.imports[0].outcome, outcome, "{}", report.imports[0].reason);
    }
}

#[test]
fn a_right_that_the_input_does_not_show_is_not_assumed() {
    let report = check(hub(&format!("{ON}, {AUTO}")), &[cluster("Provisioned"), managed("shop", ""), access()], "");
    assert_eq!((report.imports[0].outcome, codes(&report)), (Unknown, vec!["not-checked"]));
}

#[test]
fn a_managed_cluster_in_the_files_is_answered_from_the_stored_hub() {
    let on = format!("{ON}, {AUTO}");
    let pairing = |cluster| format!("metadata.annotations: {{cluster.x-k8s.io/cluster: {cluster}}}");
    let unasked = object("cluster.x-k8s.io/v1beta2", "Cluster", "retail/depot", "");
    for (spec, name, fields, stored, outcome, code) in [
        (&*on, "shop", String::new(), None, Import, None),
        (&on, "eu", pairing("shop/shop"), None, Import, None),
        (&on, "eu", String::new(), Some(managed("eu", &pairing("shop/shop"))), Import, None),
        (&on, "by-hand", String::new(), None, Ignored, None),
        (&on, "eu", pairing("shop"), None, Ignored, Some("import-blocked")),
        (&on, "eu", pairing("shop/shp"), None, Ignored, Some("import-blocked")),
        (&on, "depot", String::new(), None, Ignored, Some("import-blocked")),
        (&on, "eu", pairing("shop/shop"), Some(managed("shop", "")), Import, Some("import-blocked")),
        ("", "eu", pairing("shop/shop"), None, Ignored, Some("ignored-setting")),
    ] {
        let state =
            [vec![hub(spec), cluster("Provisioned"), unasked.clone(), access()], grant(), Vec::from_iter(stored)];
        let report = check(managed(name, &fields), &state.concat(), "");
        let outcomes = Vec::from_iter(report.imports.iter().map(|it| it.outcome));
        assert_eq!((outcomes, codes(&report)), (vec![outcome], Vec::from_iter(code)), "{name} {fields}");
        assert_eq!(report.deployments, []);
    }
}
