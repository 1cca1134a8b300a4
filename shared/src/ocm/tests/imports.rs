use super::*;
use crate::report::ImportOutcome::*;

const ON: &str = "registrationConfiguration.featureGates: [{feature: ClusterImporter, mode: Enable}]";

#[test]
fn a_cluster_is_imported_once_it_is_paired_provisioned_and_has_its_secrets() {
    let cluster = |phase| object("cluster.x-k8s.io/v1beta2", "Cluster", "shop/shop", &format!("status.phase: {phase}"));
    let managed = |name, fields| object("cluster.open-cluster-management.io/v1", "ManagedCluster", name, fields);
    let access = || object("v1", "Secret", "shop/shop-kubeconfig", "stringData.value: a");
    let config = || object("v1", "Secret", "shop/cluster-import-config", "stringData: {values.yaml: a}");
    let auto = format!("{ON}, registrationConfiguration.importerConfiguration.renderers: [render-auto]");
    let annotated = "metadata.annotations: {cluster.x-k8s.io/cluster: shop/shop}";
    let done = "status.conditions: [{type: ManagedClusterImportSucceeded, status: 'True'}]";
    let crd = "spec.versions: [{name: v1beta2, served: true}]";
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "clusters.cluster.x-k8s.io", crd);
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
        (ON, "Provisioned", vec![managed("shop", "")], Unknown),
        (ON, "Provisioned", vec![], Unknown),
    ] {
        let report = check(hub(spec), &[others, vec![cluster(phase)]].concat(), "");
        assert_eq!(report.imports[0].outcome, outcome, "{}", report.imports[0].reason);
        assert_eq!(codes(&report), Vec::from_iter((outcome == Blocked).then_some("import-blocked")));
    }
}

#[test]
fn an_installed_hub_imports_only_with_the_right_to_read_the_kubeconfig() {
    let rbac = |kind, place, fields: &str| object("rbac.authorization.k8s.io/v1", kind, place, fields);
    let account = "{kind: ServiceAccount, namespace: open-cluster-management-hub, name: registration-controller-sa}";
    let binding = |kind, place, role| {
        rbac(kind, place, &format!("subjects: [{account}], roleRef: {{kind: ClusterRole, name: {role}}}"))
    };
    let role = |name, secret| {
        let rule = format!("{{verbs: [get], apiGroups: [''], resources: [secrets], resourceNames: [{secret}]}}");
        rbac("ClusterRole", name, &format!("rules: [{rule}]"))
    };
    let installed = vec![
        object("cluster.x-k8s.io/v1beta2", "Cluster", "shop/shop", "status.phase: Provisioned"),
        object("cluster.open-cluster-management.io/v1", "ManagedCluster", "shop", ""),
        object("v1", "Secret", "shop/shop-kubeconfig", "stringData.value: a"),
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
