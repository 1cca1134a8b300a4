//! The rules for what a KubeadmControlPlane and its template have in common.

use serde_json::Value;

use super::{CLUSTER_CONFIGURATION, ROLLING_UPDATE, coredns};
use crate::admit::webhooks::kubeadm_config::{self, INIT_AND_JOIN};
use crate::admit::webhooks::naming::{self, Subject};
use crate::admit::webhooks::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::kinds::KUBEADM_CONTROL_PLANE;
use crate::load::installation::Provider;
use crate::load::model::Cursor;
use crate::report::codes::admission::{
    CONFLICTING_FIELDS, INVALID_CERTIFICATE_PERIOD, INVALID_IMAGE_TAG, INVALID_ROLLOUT_STRATEGY,
};

const MIN_EXPIRY_DAYS: i64 = 7;
const DEFAULT_CA_VALIDITY_DAYS: i64 = 3650;
const HEALTH_CHECK_TIMEOUT: &str = "timeouts.controlPlaneComponentHealthCheckSeconds";

pub(super) fn check(validation: &mut Validation, spec: &Cursor) -> Checked {
    let machines = spec.object("machineTemplate")?;
    validation.check_metadata(&machines)?;
    validation.check_taints(Provider::KubeadmControlPlane, &machines.object("spec")?)?;
    let subject = Subject { object: "kubeadmControlPlane", field: "name", sample: "kubeadmcontrolplane" };
    naming::check_for_machines(validation, spec, subject)?;
    check_certificate_rollout(validation, spec)?;
    let strategy = spec.object(validation.owner_field(KUBEADM_CONTROL_PLANE, |it| it.strategy))?;
    // The webhook looks at validity periods only beside a strategy, which a template need not have.
    if !strategy.value.is_null() {
        check_strategy(validation, &strategy, spec.integer("replicas")?)?;
        check_validity_period(validation, spec)?;
    }
    check_cluster_configuration(validation, &spec.object(CLUSTER_CONFIGURATION)?)?;
    let config = spec.object("kubeadmConfigSpec")?;
    check_health_timeouts_agree(validation, &config);
    kubeadm_config::check_spec(validation, Provider::KubeadmControlPlane, &config)
}

fn check_strategy(validation: &mut Validation, strategy: &Cursor, replicas: Option<i64>) -> Checked {
    if strategy.text("type")? != ROLLING_UPDATE {
        let issue = strategy.issue(&INVALID_ROLLOUT_STRATEGY, "type", "a control plane has only one kind of rollout");
        validation.push(issue.help("write RollingUpdate"));
    }
    let field = "rollingUpdate.maxSurge";
    let surge = match strategy.value.at(field) {
        // Text that is not a number, a percentage included, reads as 0.
        Value::String(text) => Some(text.parse().unwrap_or(0)),
        _ => strategy.integer(field)?,
    };
    let (message, help) = match surge {
        Some(0) if replicas.is_some_and(|replicas| replicas < 3) => {
            ("with no surge, a control plane needs at least 3 replicas", "set this to 1, or raise replicas")
        }
        None | Some(0 | 1) => return Ok(()),
        Some(_) => ("a control plane replaces one Machine at a time", "write 1 to create first, or 0 to delete first"),
    };
    validation.push(strategy.issue(&INVALID_ROLLOUT_STRATEGY, field, message).help(help));
    Ok(())
}

fn expiry_field(validation: &Validation) -> &'static str {
    validation.owner_field(KUBEADM_CONTROL_PLANE, |it| it.certificates_expiry_days)
}

fn check_certificate_rollout(validation: &mut Validation, spec: &Cursor) -> Checked {
    let field = expiry_field(validation);
    if spec.integer(field)?.is_some_and(|days| days < MIN_EXPIRY_DAYS) {
        let issue = spec.issue(&INVALID_CERTIFICATE_PERIOD, field, "this leaves too little time for a rollout");
        validation.push(issue.help(format!("allow at least {MIN_EXPIRY_DAYS} days")));
    }
    Ok(())
}

fn check_validity_period(validation: &mut Validation, spec: &Cursor) -> Checked {
    let configuration = spec.object(CLUSTER_CONFIGURATION)?;
    let field = "certificateValidityPeriodDays";
    let Some(validity) = configuration.integer(field)? else { return Ok(()) };
    let ca_validity = configuration.integer("caCertificateValidityPeriodDays")?.unwrap_or(DEFAULT_CA_VALIDITY_DAYS);
    if validity > ca_validity {
        let issue = configuration.issue(&INVALID_CERTIFICATE_PERIOD, field, "certificates cannot outlast their CA");
        validation.push(issue.help(format!("allow at most {ca_validity} days")));
    }
    let expiry = expiry_field(validation);
    if spec.integer(expiry)?.is_some_and(|days| days >= validity) {
        let issue = spec.issue(&INVALID_CERTIFICATE_PERIOD, expiry, "every new Machine would be due for replacement");
        validation.push(issue.help(format!("keep this below {field}, which is {validity}")));
    }
    Ok(())
}

fn check_cluster_configuration(validation: &mut Validation, configuration: &Cursor) -> Checked {
    let is_tag = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    for field in ["dns.imageTag", "etcd.local.imageTag"] {
        let tag = configuration.text(field)?;
        if !is_tag(tag) {
            let issue = configuration.issue(&INVALID_IMAGE_TAG, field, format!("{tag:?} is not an image tag"));
            validation.push(issue.help("use only letters, digits and `-_.`, with `_` in place of `+`"));
        } else if field == "dns.imageTag" && !tag.is_empty() && coredns::version_of(validation, tag).is_none() {
            let issue = configuration.issue(&INVALID_IMAGE_TAG, field, format!("{tag:?} is not a CoreDNS version"));
            validation.push(issue.help("use a tag such as v1.11.3"));
        }
    }
    if ["etcd.local", "etcd.external"].iter().all(|field| configuration.has(field)) {
        let issue = configuration.issue(&CONFLICTING_FIELDS, "etcd.local", "etcd is both local and external");
        validation.push(issue.help("remove one of the two"));
    }
    Ok(())
}

fn check_health_timeouts_agree(validation: &mut Validation, config: &Cursor) {
    let [init, join] = INIT_AND_JOIN.map(|section| config.value[section].at(HEALTH_CHECK_TIMEOUT));
    if init != join {
        let section = INIT_AND_JOIN[usize::from(init.is_null())];
        let message = "this timeout differs between initConfiguration and joinConfiguration";
        let issue = config.issue(&CONFLICTING_FIELDS, &format!("{section}.{HEALTH_CHECK_TIMEOUT}"), message);
        validation.push(issue.help("give both the same value, or leave both out"));
    }
}
