//! Flux HelmReleases whose chart is in the repository, followed with the real Helm and Kustomize.

use super::*;

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: retail}
spec:
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values:
    version: v1.33.4
";

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: words, namespace: retail}\nstringData:\n";

/// A chart whose control plane echoes `word`.
pub(super) fn chart() -> [(&'static str, String); 3] {
    let template = CLUSTER.replace("v1.33.1", "{{ .Values.version }}").replace("ready", "{{ .Values.word }}");
    [
        ("chart/Chart.yaml", "apiVersion: v2\nname: fleet\nversion: 1.0.0\n".into()),
        ("chart/values.yaml", "version: v1.33.1\nword: ready\n".into()),
        ("chart/templates/cluster.yaml", template),
    ]
}

fn repository(release: &str, more: &[(&str, &str)]) -> Repository {
    let chart = chart();
    let files = chart.iter().map(|(path, text)| (*path, &**text)).chain([("hub/release.yaml", release)]);
    Repository::of(&files.chain(more.iter().copied()).collect::<Vec<_>>())
}

/// Asserts that the control plane is the one of [`CLUSTER`] in `namespace`, with this command.
#[track_caller]
pub(super) fn assert_echoes(repository: &Repository, source: &str, namespace: &str, words: &str) {
    repository.write("expected.yaml", &CLUSTER.replace("v1.33.1", "v1.33.4").replace("ready", words));
    let plan = repository.run(&format!("plan --base expected.yaml -n {namespace} {source} --prune --fail-on replace"));
    assert_eq!(plan.exits(0).json()["summary"]["keep"], 3);
}

#[test]
fn edits_to_the_release_and_to_its_chart_are_planned_and_traced() {
    let repository = repository(RELEASE, &[]);
    repository.edit("chart/values.yaml", "v1.33.1", "v1.33.2");
    assert_eq!(repository.plan("--flux hub").exits(0).json()["summary"]["keep"], 3);
    repository.edit("hub/release.yaml", "v1.33.4", "v1.34.1");
    repository.edit("chart/values.yaml", "ready", "steady");
    assert_eq!(repository.causes("--flux hub"), ["chart/values.yaml:2", "hub/release.yaml:10"]);
    assert_eq!((found(&repository.plan("--flux hub"), "not-rendered"), repository.leftovers()), (vec![], 0));
    repository.write("hub/release.yaml", SECRET);
    assert_eq!(repository.plan("--flux hub").exits(1).json()["summary"]["delete"], 3);
}

#[test]
fn values_are_merged_in_the_controllers_order() {
    let release = RELEASE.replace("      sourceRef", "      valuesFiles: [env/a.yaml, env/b.yaml]\n      sourceRef")
        + "    own: inline\n  targetNamespace: stores\n  valuesFrom:\n  - {kind: ConfigMap, name: first}\n  \
           - {kind: ConfigMap, name: first, valuesKey: one, targetPath: 'list[0]'}\n  \
           - {kind: ConfigMap, name: first, valuesKey: one, targetPath: own}\n  \
           - {kind: ConfigMap, name: first, valuesKey: one, targetPath: late}\n  \
           - {kind: ConfigMap, name: absent, optional: true}\n  - {kind: ConfigMap, name: first, valuesKey: last}\n";
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first, namespace: retail}\n\
               data: {values.yaml: '{b: map, own: map, list: [x]}', one: '7', last: 'late: last'}\n";
    let files = [("env/a.yaml", "a: a\nb: a\n"), ("env/b.yaml", "a: b\n"), ("hub/map.yaml", map)];
    let repository = repository(&release, &files);
    let words = "{{ .Release.Name }} {{ .Values.word | default `none` }} {{ .Values.a }} {{ .Values.b }} \
                 {{ .Values.own }} {{ first .Values.list }} {{ .Values.late }}";
    repository.edit("chart/templates/cluster.yaml", "{{ .Values.word }}", words);
    assert_echoes(&repository, "--flux hub", "stores", "stores-shop none b map inline 7 last");
}

#[test]
fn post_renderers_patch_the_output() {
    let release = RELEASE.to_owned()
        + "  commonMetadata: {labels: {team: retail}}\n  postRenderers:\n  - kustomize:\n      patches:\n      \
           - target: {kind: KubeadmControlPlane}\n        patch: |\n          \
           - {op: replace, path: /spec/version, value: v1.33.7}\n";
    let repository = repository(&release, &[]);
    repository.edit("hub/release.yaml", "v1.33.4", "v1.33.5");
    repository.edit("hub/release.yaml", "team: retail", "team: shops");
    assert!(repository.plan("--flux hub").exits(0).stdout.contains("metadata.labels[team]"));
    commit(&repository.top);
    repository.edit("hub/release.yaml", "v1.33.7", "v1.34.1");
    assert_eq!(repository.causes("--flux hub"), ["hub/release.yaml:17"]);
}

#[test]
fn values_from_a_secret_are_withheld_or_encrypted() {
    let release = RELEASE.to_owned() + "  valuesFrom:\n  - {kind: Secret, name: words}\n";
    let secret = format!("{SECRET}  values.yaml: |\n    word: plum-orchard\n");
    let repository = repository(&release, &[("hub/secret.yaml", &secret)]);
    repository.edit("hub/secret.yaml", "plum", "pear");
    assert_eq!(repository.causes("--flux hub"), ["hub/secret.yaml:6"]);
    assert!(!repository.plan("--flux hub").stdout.contains("orchard"));

    repository.write("hub/secret.yaml", &format!("{SECRET}  values.yaml: ENC[AES256_GCM,data:one,type:str]\n"));
    commit(&repository.top);
    repository.edit("hub/secret.yaml", "data:one", "data:two");
    assert_eq!(found(&repository.plan("--flux hub").exits(1), "not-rendered"), ["hub/release.yaml:4"]);

    repository.edit("hub/release.yaml", "name: words}", "name: words, targetPath: word}");
    commit(&repository.top);
    repository.edit("hub/secret.yaml", "data:two", "data:six");
    let plan = repository.plan("--flux hub").exits(1);
    assert_eq!((&plan.json()["summary"]["unknown"], found(&plan, "not-rendered")), (&3.into(), vec![]));
}

#[test]
fn an_encrypted_switch_that_changes_is_named() {
    let values = "extra: ENC[AES256_GCM,data:one,type:bool]\nsops:\n  mac: ENC[AES256_GCM,data:one,type:str]\n";
    let repository = repository(RELEASE, &[("secrets.yaml", values)]);
    let source = "--chart chart --release-name shop --values secrets.yaml";
    repository.edit("secrets.yaml", "one,type:str", "two,type:str");
    repository.plan(source).exits(0);
    repository.edit("secrets.yaml", "one,type:bool", "two,type:bool");
    assert_eq!(found(&repository.plan(source).exits(1), "not-rendered"), ["secrets.yaml:1"]);
}

#[test]
fn a_chart_that_is_rendered_for_one_release_is_not_known_for_another() {
    let other = RELEASE.replace("name: shop", "name: till") + "  valuesFrom: [{kind: Secret, name: absent}]\n";
    let repository = repository(RELEASE, &[("hub/till.yaml", &other)]);
    repository.plan("--flux hub").exits(0);
    repository.edit("chart/values.yaml", "v1.33.1", "v1.33.2");
    assert_eq!(found(&repository.plan("--flux hub").exits(1), "not-rendered"), ["hub/till.yaml:4"]);
}

#[test]
fn what_rendering_cannot_show_is_named() {
    let repository = repository(RELEASE, &[]);
    let additions = [
        "  suspend: true\n",
        "  kubeConfig: {secretRef: {name: other}}\n",
        "  valuesFrom: [{kind: Secret, name: absent}]\n",
        "  valuesFrom: [{kind: Secret, name: absent, optional: true}]\n",
    ];
    for addition in additions {
        repository.write("hub/release.yaml", &format!("{RELEASE}{addition}"));
        assert_eq!(found(&repository.plan("--flux hub").exits(1), "not-rendered"), ["hub/release.yaml:4"]);
    }
    repository.write("hub/release.yaml", RELEASE);
    repository.edit("chart/templates/cluster.yaml", ".Values.word", "fail `no luck`");
    assert_refused(repository.plan("--flux hub"), &["HelmRelease shop in the work tree", "no luck"]);
}

#[test]
fn a_release_with_another_name_or_storage_is_uninstalled_first() {
    let repository = repository(RELEASE, &[]);
    let deleted = |addition: &str| {
        repository.write("hub/release.yaml", &format!("{RELEASE}  {addition}\n"));
        repository.plan("--flux hub").json()["summary"]["delete"].clone()
    };
    for addition in ["releaseName: till", "storageNamespace: other", "targetNamespace: retail"] {
        assert_eq!(deleted(addition), 3, "{addition}");
    }
    for addition in ["releaseName: shop", "storageNamespace: retail"] {
        assert_eq!(deleted(addition), 0, "{addition}");
    }
    let guarded = "metadata:\n  annotations: {helm.sh/resource-policy: keep}\n";
    repository.edit("chart/templates/cluster.yaml", "metadata:\n", guarded);
    commit(&repository.top);
    assert_eq!(deleted("releaseName: till"), 0);
}

#[test]
fn a_chart_with_another_name_is_named_unless_it_is_updated_in_place() {
    let repository = repository(RELEASE, &[]);
    repository.edit("chart/Chart.yaml", "fleet", "stores");
    assert_eq!(found(&repository.plan("--flux hub").exits(1), "not-rendered"), ["chart/Chart.yaml:2"]);
    repository.write("hub/release.yaml", &format!("{RELEASE}  upgrade: {{chartNameChangeStrategy: InPlaceUpdate}}\n"));
    repository.plan("--flux hub").exits(0);
}

#[test]
fn what_only_a_real_upgrade_does_is_named() {
    let (source, template) = ("--chart chart --release-name shop", "chart/templates/cluster.yaml");
    let repository = repository(RELEASE, &[]);
    let named = || found(&repository.plan(source).exits(1), "not-rendered");
    repository.edit(template, "[sync]", r#"[sync{{ if lookup "v1" "Namespace" "" "a" }}, more{{ end }}]"#);
    assert_eq!(named(), [format!("{template}:21")]);

    repository.edit(template, "{{ .Values.word }}", "{{ .Release.Revision }}");
    commit(&repository.top);
    repository.plan(source).exits(0);
    repository.edit("chart/Chart.yaml", "1.0.0", "1.0.1");
    assert_eq!(named(), [format!("{template}:20")]);

    repository.edit(template, "{{ .Release.Revision }}", "ready");
    commit(&repository.top);
    let hook = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: shop\n  \
                annotations: {helm.sh/hook: pre-upgrade}\n";
    repository.write("chart/templates/hook.yaml", hook);
    assert_eq!(named(), ["chart/templates/hook.yaml:5"]);
}

#[test]
fn the_approval_of_a_chart_from_elsewhere_is_for_one_version() {
    let release = |version: &str| {
        let chart = format!("chart: fleet\n      version: {version}");
        RELEASE.replace("chart: ./chart", &chart).replace("GitRepository", "HelmRepository")
    };
    let repository = Repository::of(&[("hub/release.yaml", &release("1.0.0")), ("hub/cluster.yaml", CLUSTER)]);
    repository.write("hub/release.yaml", &release("1.0.1"));
    let report = repository.plan("--flux hub").exits(1).json();
    let approved = format!("--flux hub --approve {}", report["digest"].as_str().unwrap());
    repository.plan(&approved).exits(0);
    repository.write("hub/release.yaml", &release("2.0.0"));
    repository.plan(&approved).exits(1);
}

#[test]
fn a_chart_from_elsewhere_is_an_add_on_only_where_the_manifests_show_that_it_makes_no_clusters() {
    let release = |chart: &str, version: &str, cluster: &str, namespace: &str| {
        format!(
            "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: {chart}}}, spec: {{
  kubeConfig: {{secretRef: {{name: {cluster}-kubeconfig}}}}, targetNamespace: {namespace},
  chart: {{spec: {{chart: {chart}, version: {version}, sourceRef: {{kind: HelmRepository, name: charts}}}}}}}}}}"
        )
    };
    let operator = release("cluster-api-operator", "0.2.0", "shop", "providers");
    let provider = "{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: CoreProvider, metadata: {name: core}}";
    for (plane, chart, cluster, namespace, more, expected) in [
        ("Kubeadm", "cilium", "shop", "kube-system", "", 0),
        ("Kamaji", "fleet", "shop", "tenants", provider, 0),
        ("Kubeadm", "fleet", "shop", "tenants", "", 1),
        ("Kubeadm", "cilium", "other", "kube-system", "", 1),
        ("Kubeadm", "cluster-aws", "shop", "kube-system", "", 1),
        ("Kubeadm", "fleet", "shop", "kube-system", provider, 1),
        ("Kamaji", "fleet", "shop", "tenants", &*operator, 1),
    ] {
        let manifests = format!(
            "{{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {{name: shop}}, spec: {{
  controlPlaneRef: {{apiGroup: controlplane.cluster.x-k8s.io, kind: {plane}ControlPlane, name: shop}}}}}}
---
{}
---
{more}",
            release(chart, "1.0.0", cluster, namespace)
        );
        let repository = Repository::of(&[("hub/all.yaml", &*manifests)]);
        repository.edit("hub/all.yaml", "1.0.0", "1.1.0");
        assert_eq!(found(&repository.plan("-f hub"), "not-rendered").len(), expected, "{manifests}");
    }
}
