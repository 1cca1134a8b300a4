//! The fields, defaults and bounds of the two resources, for a state that lacks their CRDs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::release::OcmRelease::{self, V1_0, V1_1, V1_2, V1_3};
use super::resource::Role;
use crate::load::manifest::Object;

const HOST: &str = r"^([a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?\.)*[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$";
const IPV4: &str = r"^((25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)\.){3}(25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)$";
const CLUSTER_ARN: &str = r"^arn:aws:eks:[a-zA-Z0-9-]+:\d{12}:cluster/[a-zA-Z0-9-]+$";
const DURATION: &str = "^([0-9]+[smh])+$";

pub(super) fn stand_in(role: Role, release: OcmRelease) -> Arc<Object> {
    let fields = Fields(release);
    let mut spec = match role {
        Role::Agent => fields.klusterlet(),
        Role::Hub => with(fields.cluster_manager(), json!({"default": {}})),
    };
    if release == OcmRelease::Main {
        allow_unknown_fields(&mut spec);
    }
    let root = object([("spec", spec), ("status", open())]);
    let (kind, address) = (role.of_type().group_kind(), role.of_type().crd());
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}});
    let crd = json!({
        "apiVersion": address.of.api_version,
        "kind": address.of.kind,
        "metadata": {"name": address.name},
        "spec": {"group": kind.group, "names": {"kind": kind.name}, "scope": "Cluster", "versions": [version]},
    });
    Object::derive(&crd, None)
}

/// A release that we do not know may have fields that we do not know.
fn allow_unknown_fields(schema: &mut Value) {
    if let Some(items) = schema.get_mut("items") {
        allow_unknown_fields(items);
    }
    if let Some(Value::Object(fields)) = schema.get_mut("properties") {
        fields.values_mut().for_each(allow_unknown_fields);
        schema["x-kubernetes-preserve-unknown-fields"] = true.into();
    }
}

struct Fields(OcmRelease);

impl Fields {
    fn klusterlet(&self) -> Value {
        let namespace = matching("^open-cluster-management-[-a-z0-9]*[a-z0-9]$");
        let server = self.requiring("url", object([("url", text()), ("caBundle", base64())]));
        let alias = object([("ip", matching(IPV4)), ("hostname", matching(HOST))]);
        let work = object([
            ("featureGates", gates()),
            ("kubeAPIQPS", number_or(50)),
            ("kubeAPIBurst", number_or(100)),
            ("hubKubeAPIQPS", self.since(V1_0, number_or(50))),
            ("hubKubeAPIBurst", self.since(V1_0, number_or(100))),
            ("appliedManifestWorkEvictionGracePeriod", matching(DURATION)),
            ("statusSyncInterval", self.since(V1_0, matching(DURATION))),
        ]);
        object([
            ("clusterName", with(matching("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"), json!({"maxLength": 63}))),
            ("namespace", with(namespace, json!({"maxLength": 57}))),
            ("deployOption", object([("mode", text())])),
            ("externalServerURLs", list(server)),
            ("hubApiServerHostAlias", with(alias, json!({"required": ["ip", "hostname"]}))),
            ("imagePullSpec", text()),
            ("registrationImagePullSpec", text()),
            ("workImagePullSpec", text()),
            ("priorityClassName", text()),
            ("nodePlacement", placement()),
            ("resourceRequirement", resources()),
            ("registrationConfiguration", self.agent_registration()),
            ("workConfiguration", work),
        ])
    }

    fn agent_registration(&self) -> Value {
        let secrets = object([
            ("hubConnectionTimeoutSeconds", with(number_or(600), json!({"minimum": 180}))),
            ("kubeConfigSecrets", list(self.requiring("name", object([("name", text())])))),
        ]);
        let secrets = self.requiring("kubeConfigSecrets", secrets);
        let suffixes = with(list(with(text(), json!({"minLength": 1, "maxLength": 64}))), json!({"maxItems": 10}));
        let claims = object([("maxCustomClusterClaims", number_or(20)), ("reservedClusterClaimSuffixes", suffixes)]);
        let arns = object([("hubClusterArn", matching(CLUSTER_ARN)), ("managedClusterArn", matching(CLUSTER_ARN))]);
        let arns = self.requiring("hubClusterArn managedClusterArn", arns);
        let addon_driver = object([
            ("authType", with(text(), json!({"enum": ["csr", "token"]}))),
            ("token", object([("expirationSeconds", number())])),
        ]);
        object([
            ("featureGates", gates()),
            ("kubeAPIQPS", number_or(50)),
            ("kubeAPIBurst", number_or(100)),
            ("clientCertExpirationSeconds", number()),
            ("clusterAnnotations", map()),
            ("clusterLabels", self.since(V1_1, map())),
            (
                "bootstrapKubeConfigs",
                object([("type", choice(&["None", "LocalSecrets"])), ("localSecretsConfig", secrets)]),
            ),
            ("clusterClaimConfiguration", self.since(V1_0, claims)),
            ("registrationDriver", object([("authType", self.driver()), ("awsIrsa", arns)])),
            ("addOnKubeClientRegistrationDriver", self.since(V1_2, addon_driver)),
        ])
    }

    fn cluster_manager(&self) -> Value {
        let image = |name| with(text(), json!({"default": format!("quay.io/open-cluster-management/{name}")}));
        let identities = || ("autoApprovedIdentities", list(text()));
        let driver = object([
            ("authType", self.driver()),
            ("csr", object([identities()])),
            ("grpc", self.since(V1_1, object([identities()]))),
            ("awsirsa", object([identities(), ("hubClusterArn", matching(CLUSTER_ARN)), ("tags", list(text()))])),
        ]);
        let by_type = json!({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["authType"]});
        let registration = object([
            ("featureGates", gates()),
            ("autoApproveUsers", list(text())),
            ("registrationDrivers", with(list(driver), by_type)),
            ("importerConfiguration", self.since(V1_2, object([("renderers", list(text()))]))),
        ]);
        let work = object([("featureGates", gates()), ("workDriver", choice(&["kube", "mqtt", "grpc"]))]);
        object([
            ("registrationImagePullSpec", image("registration")),
            ("workImagePullSpec", image("work")),
            ("placementImagePullSpec", image("placement")),
            ("addOnManagerImagePullSpec", image("addon-manager")),
            ("nodePlacement", placement()),
            ("resourceRequirement", resources()),
            ("deployOption", with(self.hub_deploy_option(), json!({"default": {}}))),
            ("registrationConfiguration", registration),
            ("workConfiguration", with(work, json!({"default": {}}))),
            ("addOnManagerConfiguration", object([("featureGates", gates())])),
            ("placementConfiguration", self.since(V1_3, object([("featureGates", gates())]))),
            ("serverConfiguration", self.since(V1_1, self.server())),
        ])
    }

    fn hub_deploy_option(&self) -> Value {
        let port = |default| with(number_or(default), json!({"maximum": 65535}));
        let bind = || {
            let ports = [("port", port(9443)), ("healthProbePort", port(8000)), ("metricsPort", port(8080))];
            let fields = ports.into_iter().chain([("hostNetwork", json!({"type": "boolean"}))]);
            ("bindConfiguration", self.since(V1_1, object(fields)))
        };
        let hosted =
            with(object([("address", matching(HOST)), ("port", port(443)), bind()]), json!({"required": ["address"]}));
        let default = object([
            ("registrationWebhookConfiguration", object([bind()])),
            ("workWebhookConfiguration", object([bind()])),
            ("addonWebhookConfiguration", self.since(V1_3, object([bind()]))),
        ]);
        object([
            ("mode", choice(&["Default", "Hosted"])),
            ("default", self.since(V1_1, default)),
            (
                "hosted",
                object([("registrationWebhookConfiguration", hosted.clone()), ("workWebhookConfiguration", hosted)]),
            ),
        ])
    }

    fn server(&self) -> Value {
        let host = || object([("host", text()), ("caBundle", base64())]);
        let endpoint = object([
            ("type", choice(if self.0 >= V1_2 { &["hostname", "loadBalancer", "route"] } else { &["hostname"] })),
            ("hostname", self.requiring("host", host())),
            ("loadBalancer", self.since(V1_2, host())),
            ("route", self.since(V1_2, host())),
        ]);
        let exposure = object([
            // The CRD allows only grpc and https. Any other is evaluated, with a warning.
            ("protocol", with(text(), json!({"default": "grpc"}))),
            ("usage", text()),
            ("grpc", endpoint.clone()),
            ("https", endpoint),
        ]);
        object([("imagePullSpec", text()), ("featureGates", gates()), ("endpointsExposure", list(exposure))])
    }

    fn driver(&self) -> Value {
        choice(if self.0 >= V1_1 { &["csr", "awsirsa", "grpc"] } else { &["csr", "awsirsa"] })
    }

    /// Null, which [`object`] leaves out, in earlier releases.
    fn since(&self, release: OcmRelease, schema: Value) -> Value {
        if self.0 >= release { schema } else { Value::Null }
    }

    /// For the fields that v1.0 made required.
    fn requiring(&self, names: &str, schema: Value) -> Value {
        with(schema, self.since(V1_0, json!({"required": names.split(' ').collect::<Vec<_>>()})))
    }
}

fn gates() -> Value {
    list(with(
        object([("feature", text()), ("mode", choice(&["Disable", "Enable"]))]),
        json!({"required": ["feature"]}),
    ))
}

fn placement() -> Value {
    let words = ["key", "operator", "value", "effect"].map(|name| (name, text()));
    let toleration = object(words.into_iter().chain([("tolerationSeconds", number())]));
    object([("nodeSelector", map()), ("tolerations", list(toleration))])
}

fn resources() -> Value {
    let amounts = object([("limits", open()), ("requests", open()), ("claims", list(open()))]);
    object([("type", choice(&["Default", "BestEffort", "ResourceRequirement"])), ("resourceRequirements", amounts)])
}

fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let properties: Value = fields.into_iter().filter(|(_, schema)| !schema.is_null()).collect();
    json!({"type": "object", "properties": properties})
}

fn with(mut schema: Value, keywords: Value) -> Value {
    for (keyword, value) in keywords.as_object().into_iter().flatten() {
        schema[keyword] = value.clone();
    }
    schema
}

/// The first word is the default.
fn choice(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words, "default": words[0]})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn map() -> Value {
    json!({"type": "object", "additionalProperties": text()})
}

fn open() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

fn text() -> Value {
    json!({"type": "string"})
}

fn base64() -> Value {
    json!({"type": "string", "format": "byte"})
}

fn matching(pattern: &str) -> Value {
    json!({"type": "string", "pattern": pattern})
}

fn number() -> Value {
    json!({"type": "integer"})
}

fn number_or(default: u32) -> Value {
    json!({"type": "integer", "default": default})
}
