//! No edit of either resource goes by in silence, unless its field is known to be harmless.

use capi_check_schema::path::FieldPath;

use super::*;
use crate::ocm::release::OcmRelease;
use crate::ocm::spec::{ClusterManagerSpec, KlusterletSpec, Shape};
use crate::report::DeploymentAction::{Keep, Restart};

/// The ends of the fields whose edit may restart nothing and raise nothing.
const HARMLESS: [&str; 5] = [
    // Without MultipleHubs, the Secrets that it goes with are reported.
    "bootstrapKubeConfigs.type",
    // These go into a Service of the hosted hub, and into no pod.
    "WebhookConfiguration.address",
    "WebhookConfiguration.port",
    // These are for the tools that join a cluster.
    "endpointsExposure[0].usage",
    "grpc.hostname.caBundle",
];

const SHARED: &str = "
nodePlacement:
  nodeSelector: {pool: a1}
  tolerations: [{key: a1, operator: Equal, value: a1, effect: NoExecute, tolerationSeconds: 1}]
resourceRequirement:
  type: Default
  resourceRequirements: {limits: {cpu: '1'}, requests: {cpu: '1'}, claims: [{name: a1}]}
registrationImagePullSpec: a1
workImagePullSpec: a1";

const AGENT: &str = "
clusterName: a1
namespace: open-cluster-management-a1
deployOption: {mode: Default}
externalServerURLs: [{url: 'https://a1', caBundle: YWE1}]
hubApiServerHostAlias: {ip: 192.0.2.1, hostname: a1}
imagePullSpec: a1
priorityClassName: a1
workConfiguration:
  {featureGates: [{feature: RawFeedbackJsonString, mode: Enable}], kubeAPIQPS: 1, kubeAPIBurst: 1, hubKubeAPIQPS: 1,
   hubKubeAPIBurst: 1, appliedManifestWorkEvictionGracePeriod: 1h, statusSyncInterval: 1m}
registrationConfiguration:
  featureGates: [{feature: ClusterProperty, mode: Enable}]
  kubeAPIQPS: 1
  kubeAPIBurst: 1
  clientCertExpirationSeconds: 3600
  clusterAnnotations: {agent.open-cluster-management.io/a: a1}
  clusterLabels: {a: a1}
  bootstrapKubeConfigs:
    type: LocalSecrets
    localSecretsConfig: {hubConnectionTimeoutSeconds: 600, kubeConfigSecrets: [{name: a1}, {name: b1}]}
  clusterClaimConfiguration: {maxCustomClusterClaims: 1, reservedClusterClaimSuffixes: [a1]}
  registrationDriver: {authType: csr, awsIrsa: {hubClusterArn: ARN, managedClusterArn: ARN}}
  addOnKubeClientRegistrationDriver: {authType: token, token: {expirationSeconds: 600}}";

const HUB: &str = "
placementImagePullSpec: a1
addOnManagerImagePullSpec: a1
deployOption:
  mode: Default
  default: {registrationWebhookConfiguration: {BIND}, workWebhookConfiguration: {BIND}, addonWebhookConfiguration: {BIND}}
  hosted:
    registrationWebhookConfiguration: {address: a1, port: 1, BIND}
    workWebhookConfiguration: {address: a1, port: 1, BIND}
registrationConfiguration:
  featureGates: [{feature: ClusterProfile, mode: Enable}]
  autoApproveUsers: [a1]
  importerConfiguration: {renderers: [render-auto]}
  registrationDrivers:
    - authType: grpc
      csr: {autoApprovedIdentities: [a1]}
      grpc: {autoApprovedIdentities: [a1]}
      awsirsa: {autoApprovedIdentities: [a1], hubClusterArn: ARN, tags: [a=a1]}
workConfiguration: {featureGates: [{feature: ManifestWorkReplicaSet, mode: Enable}], workDriver: kube}
addOnManagerConfiguration: {featureGates: [{feature: AddonManagement, mode: Enable}]}
placementConfiguration: {featureGates: [{feature: PlacementDebugServer, mode: Enable}]}
serverConfiguration:
  imagePullSpec: b1
  featureGates: [{feature: A1, mode: Enable}]
  endpointsExposure: [{protocol: grpc, usage: a1, grpc: ENDPOINT, https: ENDPOINT}]";

fn full_spec(own: &str) -> Value {
    let text = format!("{SHARED}{own}")
        .replace("ARN", "'arn:aws:eks:eu:000000000000:cluster/a1'")
        .replace("BIND", "bindConfiguration: {port: 1, healthProbePort: 3, metricsPort: 5, hostNetwork: false}")
        .replace("ENDPOINT", "{type: hostname, hostname: HOST, loadBalancer: HOST, route: HOST}")
        .replace("HOST", "{host: a1, caBundle: YWE1}");
    yaml(&text)
}

fn leaves<'a>(schema: &'a Value, path: FieldPath, found: &mut Vec<(FieldPath, &'a Value)>) {
    if let Some(fields) = schema["properties"].as_object() {
        fields.iter().for_each(|(name, field)| leaves(field, path.field(name), found));
    } else if schema.has("items") {
        leaves(&schema["items"], path.index(0), found);
    } else {
        found.push((path, schema));
    }
}

fn other(value: &Value, schema: &Value) -> Value {
    match value {
        _ if schema.has("enum") => schema.items_at("enum").iter().find(|word| *word != value).unwrap().clone(),
        Value::Bool(is_on) => json!(!is_on),
        Value::Number(number) => json!(number.as_u64().unwrap() + 1),
        Value::String(text) if text.ends_with('1') => json!(format!("{}2", &text[..text.len() - 1])),
        Value::String(text) if text.starts_with('1') => json!(format!("2{}", &text[1..])),
        Value::String(text) => json!(format!("{text}x")),
        _ => value.as_object().unwrap().iter().map(|(key, value)| (key.clone(), other(value, &Value::Null))).collect(),
    }
}

/// The fields whose edit neither moves a Deployment, nor changes the certificate, nor has a finding.
fn silent_fields<S: Shape>(mut old: Value, own: &str, scene: &str) -> Vec<String> {
    old["spec"] = edited(full_spec(own), scene);
    let (schema, mut fields) = (S::schema(OcmRelease::V1_3), Vec::new());
    leaves(&schema, FieldPath::of("spec"), &mut fields);
    let unchanged = change(old.clone(), old.clone(), &[], "");
    let is_silent = |(path, schema): &(FieldPath, &Value)| {
        let mut new = old.clone();
        path.put(&mut new, Some(other(path.get(&old).unwrap_or_else(|| panic!("{path} has no sample")), schema)));
        let report = change(old.clone(), new, &[], "");
        assert!(report.admitted, "{path}: {:?}", report.findings);
        let is_about = |at: &String| path.to_string().starts_with(at);
        report.deployments.iter().all(|it| it.action == Keep)
            && report.grpc_host_names == unchanged.grpc_host_names
            && !report.findings.iter().filter_map(|finding| finding.path.as_ref()).any(is_about)
    };
    fields.into_iter().filter(is_silent).map(|(path, _)| path.to_string()).collect()
}

#[test]
fn every_field_is_read_by_a_rule_or_known_to_be_harmless() {
    let on = |gate| format!("featureGates: [{{feature: {gate}, mode: Enable}}]");
    let agent_in_use = format!(
        "deployOption.mode: Singleton, registrationConfiguration.registrationDriver.authType: awsirsa, \
         registrationConfiguration.{}",
        on("MultipleHubs")
    );
    let hub_in_use = format!(
        "deployOption.mode: Hosted, resourceRequirement.type: BestEffort, registrationConfiguration.{}",
        on("ClusterImporter")
    );
    let silent = [
        silent_fields::<KlusterletSpec>(klusterlet(""), AGENT, ""),
        silent_fields::<KlusterletSpec>(klusterlet(""), AGENT, &agent_in_use),
        silent_fields::<ClusterManagerSpec>(hub(""), HUB, ""),
        silent_fields::<ClusterManagerSpec>(hub(""), HUB, &hub_in_use),
    ]
    .concat();
    let unexplained: Vec<_> = silent.iter().filter(|path| !HARMLESS.iter().any(|end| path.ends_with(end))).collect();
    assert!(unexplained.is_empty(), "{unexplained:#?}");
    assert!(HARMLESS.iter().all(|end| silent.iter().any(|path| path.ends_with(end))), "{silent:#?}");
}

#[test]
fn an_edit_of_a_field_that_no_rule_knows_keeps_nothing() {
    let old = || klusterlet("fieldOfTheFuture: 1");
    for (spec, action) in [("fieldOfTheFuture: 1", Keep), ("fieldOfTheFuture: 2", Restart), ("", Restart)] {
        let report = change(old(), klusterlet(spec), &[], "ocmVersion: main");
        assert_eq!((report.deployments[0].action, codes(&report) == ["not-checked"]), (action, action == Restart));
    }
}
