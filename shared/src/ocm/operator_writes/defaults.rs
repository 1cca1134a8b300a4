//! What the API server fills in for the kinds that are applied. Without it every run would see a difference.

use serde_json::{Value, json};

use crate::base::json::Json;

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

pub(super) fn fill(object: &mut Value) {
    match object.str_at("kind") {
        "ValidatingWebhookConfiguration" => each(object, "webhooks.*", &webhook),
        "MutatingWebhookConfiguration" => each(object, "webhooks.*", &|it| {
            webhook(it);
            it.set_if_absent("reinvocationPolicy", "Never".into());
        }),
        "ValidatingAdmissionPolicy" => {
            put(object, "spec", json!({"failurePolicy": "Fail"}));
            each(object, "spec.matchConstraints", &matching);
        }
        "ValidatingAdmissionPolicyBinding" => each(object, "spec.matchResources", &matching),
        "Endpoints" => put(object, "subsets.*.ports.*", json!({"protocol": "TCP"})),
        "Secret" => put(object, "", json!({"type": "Opaque"})),
        "Service" => each(object, "spec", &service),
        "RoleBinding" | "ClusterRoleBinding" => {
            put(object, "roleRef", json!({"apiGroup": RBAC_GROUP}));
            each(object, "subjects.*", &|subject| {
                if subject["kind"] != "ServiceAccount" {
                    subject.set_if_absent("apiGroup", RBAC_GROUP.into());
                }
            });
        }
        "CustomResourceDefinition" => each(object, "spec", &definition),
        "NetworkPolicy" => each(object, "spec", &network_policy),
        "StorageClass" => put(object, "", json!({"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"})),
        "CSIDriver" => put(
            object,
            "spec",
            json!({
                "attachRequired": true, "podInfoOnMount": false, "storageCapacity": false, "requiresRepublish": false,
                "seLinuxMount": false, "fsGroupPolicy": "ReadWriteOnceWithFSType", "volumeLifecycleModes": ["Persistent"],
            }),
        ),
        "Deployment" => each(object, "spec", &deployment),
        _ => {}
    }
}

/// Visits the objects at a dotted path, in which `*` is every item or entry.
fn each(value: &mut Value, path: &str, visit: &dyn Fn(&mut Value)) {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    match (step, value) {
        ("", value @ Value::Object(_)) => visit(value),
        ("*", Value::Array(items)) => items.iter_mut().for_each(|item| each(item, rest, visit)),
        ("*", Value::Object(fields)) => fields.values_mut().for_each(|field| each(field, rest, visit)),
        (name, Value::Object(fields)) => fields.get_mut(name).into_iter().for_each(|field| each(field, rest, visit)),
        _ => {}
    }
}

/// Gives the objects at `path` the fields of `defaults` that they lack.
fn put(value: &mut Value, path: &str, defaults: Value) {
    each(value, path, &|object| {
        for (name, default) in defaults.as_object().into_iter().flatten() {
            object.set_if_absent(name, default.clone());
        }
    });
}

fn matching(object: &mut Value) {
    put(object, "", json!({"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}));
    for rules in ["rules.*", "resourceRules.*", "excludeResourceRules.*"] {
        put(object, rules, json!({"scope": "*"}));
    }
}

fn webhook(webhook: &mut Value) {
    matching(webhook);
    put(webhook, "", json!({"failurePolicy": "Fail", "timeoutSeconds": 10}));
    put(webhook, "clientConfig.service", json!({"port": 443}));
}

fn service(spec: &mut Value) {
    put(spec, "", json!({"selector": {}}));
    put(spec, "", json!({"type": "ClusterIP", "sessionAffinity": "None"}));
    each(spec, "ports.*", &|port| put(port, "", json!({"protocol": "TCP", "targetPort": port["port"]})));
    if spec["type"] != "ExternalName" {
        put(spec, "", json!({"internalTrafficPolicy": "Cluster"}));
    }
    if spec["type"] == "LoadBalancer" {
        put(spec, "", json!({"allocateLoadBalancerNodePorts": true}));
    }
    if spec["type"] == "LoadBalancer" || spec["type"] == "NodePort" {
        put(spec, "", json!({"externalTrafficPolicy": "Cluster"}));
    }
}

fn definition(spec: &mut Value) {
    let kind = spec.str_at("names.kind");
    let names = json!({"singular": kind.to_lowercase(), "listKind": format!("{kind}List")});
    put(spec, "names", names);
    put(spec, "", json!({"conversion": {"strategy": "None"}}));
    put(spec, "conversion.webhook.clientConfig.service", json!({"port": 443}));
}

fn network_policy(spec: &mut Value) {
    let types: &[&str] = if spec.has("egress") { &["Ingress", "Egress"] } else { &["Ingress"] };
    put(spec, "", json!({"policyTypes": types, "podSelector": {}}));
    for ports in ["ingress.*.ports.*", "egress.*.ports.*"] {
        put(spec, ports, json!({"protocol": "TCP"}));
    }
}

fn deployment(spec: &mut Value) {
    put(
        spec,
        "",
        json!({"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600, "strategy.type": "RollingUpdate"}),
    );
    if spec["strategy"]["type"] == "RollingUpdate" {
        put(spec, "strategy", json!({"rollingUpdate.maxSurge": "25%", "rollingUpdate.maxUnavailable": "25%"}));
    }
    each(spec, "template.spec", &pod);
}

fn pod(spec: &mut Value) {
    put(
        spec,
        "",
        json!({
            "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
            "terminationGracePeriodSeconds": 30, "securityContext": {},
        }),
    );
    // The old name of the field is kept as a copy of the new one.
    if let Some(account) = spec.take_at("serviceAccount") {
        spec.set_if_absent("serviceAccountName", account);
    }
    each(spec, "containers.*", &container);
    each(spec, "initContainers.*", &container);
    each(spec, "volumes.*", &volume);
}

fn container(container: &mut Value) {
    let image = container.str_at("image");
    let name = image.split('@').next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
    let is_latest = name.split_once(':').map_or(!image.contains('@'), |(_, tag)| tag == "latest");
    put(
        container,
        "",
        json!({
            "imagePullPolicy": if is_latest { "Always" } else { "IfNotPresent" },
            "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
        }),
    );
    put(container, "ports.*", json!({"protocol": "TCP"}));
    each(container, "env.*.valueFrom", &field_source);
    for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
        put(
            container,
            probe,
            json!({"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}),
        );
    }
    for request in ["*.httpGet", "lifecycle.*.httpGet"] {
        put(container, request, json!({"path": "/", "scheme": "HTTP"}));
    }
}

fn volume(volume: &mut Value) {
    for source in ["secret", "configMap", "projected", "downwardAPI"] {
        put(volume, source, json!({"defaultMode": 0o644}));
    }
    put(volume, "projected.sources.*.serviceAccountToken", json!({"expirationSeconds": 3600}));
    each(volume, "downwardAPI.items.*", &field_source);
    each(volume, "projected.sources.*.downwardAPI.items.*", &field_source);
    if volume.as_object().is_some_and(|fields| fields.len() == 1) {
        put(volume, "", json!({"emptyDir": {}}));
    }
}

fn field_source(source: &mut Value) {
    put(source, "fieldRef", json!({"apiVersion": "v1"}));
    put(source, "resourceFieldRef", json!({"divisor": "0"}));
}
