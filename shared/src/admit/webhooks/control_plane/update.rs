//! What an update may do to a KubeadmControlPlane.

use serde_json::Value;

use super::{CLUSTER_CONFIGURATION, has_external_etcd};
use crate::admit::webhooks::rules::{invalid_version, loose_version, skips_minor};
use crate::admit::webhooks::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::release::Behaviour;
use crate::load::model::{Cursor, KubernetesVersion};
use crate::report::codes::admission::{BLOCKED_VERSION, IMMUTABLE_FIELD};

/// Fields that keep their value, under the object that holds them.
type Fixed = &'static [(&'static str, &'static [&'static str])];

const FIXED_IN_V1BETA2: Fixed =
    &[(CLUSTER_CONFIGURATION, &["controlPlaneEndpoint", "certificatesDir", "caCertificateValidityPeriodDays"])];
const FIXED_IN_V1BETA1: Fixed = &[
    (CLUSTER_CONFIGURATION, &["controlPlaneEndpoint", "certificatesDir", "clusterName", "kubernetesVersion"]),
    (CLUSTER_CONFIGURATION, &["networking.serviceSubnet", "networking.podSubnet", "networking.dnsDomain"]),
    (CLUSTER_CONFIGURATION, &["apiVersion", "kind", "etcd.local.extraEnvs"]),
    ("kubeadmConfigSpec.initConfiguration", &["apiVersion", "kind"]),
    ("kubeadmConfigSpec.joinConfiguration", &["apiVersion", "kind"]),
    ("machineTemplate.infrastructureRef", &["uid", "resourceVersion", "fieldPath"]),
    ("machineTemplate", &["readinessGates"]),
];

/// Objects that may be added and edited, but not removed whole. Each comes before those inside it.
const KEPT_IN_V1BETA2: &[&str] = &[
    "kubeadmConfigSpec",
    CLUSTER_CONFIGURATION,
    "kubeadmConfigSpec.initConfiguration",
    "kubeadmConfigSpec.joinConfiguration",
];
const KEPT_IN_V1BETA1: &[&str] = &[
    CLUSTER_CONFIGURATION,
    "kubeadmConfigSpec.clusterConfiguration.etcd.local",
    "kubeadmConfigSpec.clusterConfiguration.etcd.external",
    "kubeadmConfigSpec.initConfiguration",
    "kubeadmConfigSpec.joinConfiguration",
];

/// For Kubernetes 1.22 to 1.24, the first patch whose kubeadm pulls from the current registry.
const FIRST_ON_NEW_REGISTRY: [(u64, u64); 3] = [(22, 17), (23, 15), (24, 9)];

pub(super) fn check_fixed_fields(validation: &mut Validation, spec: &Cursor, old: &Value) {
    let (fixed, kept) =
        if validation.is_v1beta2() { (FIXED_IN_V1BETA2, KEPT_IN_V1BETA2) } else { (FIXED_IN_V1BETA1, KEPT_IN_V1BETA1) };
    let mut removed: Vec<&str> = Vec::new();
    let is_within = |field: &str, removed: &[&str]| removed.iter().any(|outer| field.starts_with(outer));
    for field in kept {
        if old.has(field) && !spec.has(field) && !is_within(field, &removed) {
            let issue = spec.issue(&IMMUTABLE_FIELD, field, "this cannot be removed once it is set");
            validation.push(issue.help(validation.named("keep at least one setting in it", "keep it, if only as {}")));
            removed.push(field);
        }
    }
    for field in fixed.iter().flat_map(|(holder, names)| names.iter().map(move |name| format!("{holder}.{name}"))) {
        let (before, after) = (old.at(&field), spec.value.at(&field));
        if before != after && !is_within(&field, &removed) {
            let help = match before {
                Value::Null => "leave it out, as the stored object does".into(),
                Value::String(_) | Value::Number(_) => format!("put {before} back"),
                _ => "put the stored value back".into(),
            };
            validation.push(
                spec.issue(&IMMUTABLE_FIELD, &field, "this cannot change on an existing control plane").help(help),
            );
        }
    }
    // In v1beta1 a switch shows as the removal of one of the two.
    let switches_etcd = has_external_etcd(old) != has_external_etcd(spec.value);
    let field = format!("{CLUSTER_CONFIGURATION}.etcd.external");
    if validation.is_v1beta2() && switches_etcd && !is_within(&field, &removed) {
        let issue = spec.issue(&IMMUTABLE_FIELD, &field, "etcd cannot change between local and external");
        validation.push(issue.help("that takes a new cluster"));
    }
}

pub(super) fn check_version_step(validation: &mut Validation, spec: &Cursor, old: &Value) -> Checked {
    let parse = if validation.is_v1beta2() { KubernetesVersion::parse_tolerant } else { loose_version };
    let path = spec.path.field("version");
    let parse = |text: &str| parse(text).ok_or_else(|| invalid_version(path.clone(), text));
    let (from, to) = (parse(old.str_at("version"))?, parse(spec.text("version")?)?);
    if to.numbers() >= from.two_minors_up().numbers() {
        validation.push(skips_minor(path, &from, &to));
    }
    if from == to || !validation.has(Behaviour::RefusesBrokenKubernetesVersions) {
        return Ok(());
    }
    let (major, minor, patch) = to.numbers();
    let has_own_registry = !spec.object(CLUSTER_CONFIGURATION)?.text("imageRepository")?.is_empty();
    let first_good = FIRST_ON_NEW_REGISTRY.iter().find(|first| (major, minor) == (1, first.0) && patch < first.1);
    if to.numbers() == (1, 19, 0) {
        let issue = spec.issue(&BLOCKED_VERSION, "version", "upgrades to v1.19.0 are known to fail");
        validation.push(issue.help("use a later patch of v1.19"));
    } else if let Some((_, first_patch)) = first_good.filter(|_| !has_own_registry) {
        let issue = spec.issue(&BLOCKED_VERSION, "version", format!("{to} pulls its images from the old registry"));
        validation.push(issue.help(format!("use v1.{minor}.{first_patch} or later, or set imageRepository")));
    }
    Ok(())
}
