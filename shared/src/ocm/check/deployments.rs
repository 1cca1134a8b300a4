//! The Deployments that are there against those that the operator wants.

use std::collections::BTreeSet;

use capi_check_schema::path::FieldPath;

use super::context::CheckContext;
use super::parts::operated_by;
use super::pod::Pod;
use crate::base::json::Json;
use crate::load::diff::{self, Difference};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::ocm::inventory::is_untouched;
use crate::ocm::resource::OcmObject;
use crate::ocm::spec::OcmSpec;
use crate::ocm::types::{Address, DEPLOYMENT};
use crate::ocm::view::{Seen, unreadable};
use crate::report::codes::ocm::DEPLOYMENT_LEFT_BEHIND;
use crate::report::codes::ocm_rules::IMMUTABLE_SELECTOR;
use crate::report::{Deployment, DeploymentAction, OwnerRef, Report};

/// What one pass of the operator does.
#[derive(Default)]
pub(super) struct OperatorPass {
    pub pods: Vec<Pod>,
    /// Whether it gets as far as deleting what it no longer wants.
    pub cleans_up: bool,
    /// A namespace that it then deletes.
    pub deleted_namespace: Option<String>,
}

/// A Deployment before the change.
struct Existing {
    pod: Pod,
    /// Why its pod template cannot be taken to stay, even if we see no difference.
    doubt: Option<&'static str>,
}

/// `old_pods` gives what the old resource made, each with the given replicas if there are any.
pub(super) fn compare<S: OcmSpec>(
    context: &CheckContext<S>,
    suffixes: &[&'static str],
    old_pods: impl Fn(&OcmObject<S>, Option<u32>) -> Vec<Pod>,
    pass: &OperatorPass,
    report: &mut Report,
) {
    let (name, home) = (context.new.name(), context.new.pod_namespace());
    let namespaces: BTreeSet<_> = context.old.iter().map(OcmObject::pod_namespace).chain([home]).collect();
    for namespace in namespaces {
        for suffix in suffixes {
            let address = DEPLOYMENT.at(namespace, &format!("{name}-{suffix}"));
            let existing = match existing(context, &address, suffix, &old_pods) {
                Ok(existing) => existing,
                Err(cause) => {
                    report.findings.push(unreadable(&address, cause));
                    continue;
                }
            };
            let wanted = pass.pods.iter().find(|pod| pod.suffix == *suffix && namespace == home);
            let deployment = match (existing, wanted) {
                (Some(existing), Some(pod)) if pod.can_be_written() && existing.pod.selector != pod.selector => {
                    stuck(context, &address, &existing.pod, pod, report)
                }
                (existing, Some(pod)) if pod.can_be_written() => written(context, &address, existing, pod),
                (Some(existing), wanted) => {
                    let cleans_up = pass.cleans_up && wanted.is_none();
                    unwanted(context, &address, &existing.pod, cleans_up.then_some(pass), report)
                }
                (None, _) => continue,
            };
            report.deployments.push(deployment);
        }
    }
}

fn existing<'a, S: OcmSpec>(
    context: &CheckContext<'a, S>,
    address: &Address,
    suffix: &'static str,
    old_pods: impl Fn(&OcmObject<S>, Option<u32>) -> Vec<Pod>,
) -> Result<Option<Existing>, &'a str> {
    let view = context.view;
    let old = context.old.as_ref().filter(|old| old.pod_namespace() == address.namespace);
    let made = |replicas| old_pods(old?, replicas).into_iter().find(|pod| pod.suffix == suffix && pod.has_image());
    let doubt = doubt(context);
    // The operator's own Deployment, or any other, may share the namespace and say nothing of these.
    let prefix = format!("{}-", context.new.name());
    let is_sibling = |it: &Object| {
        it.namespace() == address.namespace && it.name().starts_with(&prefix) && operated_by(it).is_none()
    };
    let is_shown = view.is_live() || view.shows(DEPLOYMENT, is_sibling);

    let stored = match view.stored(address) {
        _ if old.is_some_and(|old| old.is_from_base || !is_shown) => {
            return Ok(made(None).map(|pod| Existing { pod, doubt }));
        }
        Seen::Found(stored) => stored.parse(),
        Seen::Absent => return Ok(None),
        Seen::Unreadable(cause) => return Err(cause),
    };
    let replicas = stored.at("spec.replicas").as_u64().and_then(|count| count.try_into().ok()).unwrap_or(1);
    let is_untouched = old.is_some_and(|old| is_untouched(&old.generations, address, &stored));
    let mut existing = match made(Some(replicas)) {
        Some(pod) => Existing { pod, doubt },
        None => {
            let doubt = Some("no resource in the input made it, so its pod template cannot be compared");
            Existing { pod: Pod::empty(suffix, replicas), doubt }
        }
    };
    if !is_untouched || !existing.pod.has_image() {
        existing.pod.observe(&stored);
    }
    existing.pod.observe_selector(&stored);
    Ok(Some(existing))
}

/// Why no pod template can be taken to stay.
fn doubt(context: &CheckContext<impl OcmSpec>) -> Option<&'static str> {
    if let Some(doubt) = context.operators.doubt {
        Some(doubt.cause)
    } else if !context.changed_unknown_fields().is_empty() {
        Some("a field changes that no rule knows")
    } else if context.kube_version.is_none()
        && context.old.as_ref().is_some_and(|old| old.spec.priority_class() != context.new.spec.priority_class())
    {
        Some("its priority class changes, on any Kubernetes from v1.14")
    } else {
        None
    }
}

fn written(
    context: &CheckContext<impl OcmSpec>,
    address: &Address,
    existing: Option<Existing>,
    pod: &Pod,
) -> Deployment {
    let Some(Existing { pod: old, doubt }) = existing else {
        return describe(context, address, pod, DeploymentAction::Create, pod.note);
    };
    let differences = diff::between(&old.template, &pod.template);
    let stays = differences.is_empty() && doubt.is_none();
    let action = if stays { DeploymentAction::Keep } else { DeploymentAction::Restart };
    // A template that was pieced together from the stored object lacks most arguments.
    let is_comparable = old.image_field != FieldPath::root();
    let mut changes = if is_comparable { differences } else { Vec::new() };
    // Where no rule can tell one upgrade from another, the image does, and so the plan's digest.
    let (was, is) = (&context.operators.old.image, &context.operators.new.image);
    if context.operators.doubt.is_some() && was != is {
        changes.push(Difference::new(FieldPath::of("operator.image"), was, is));
    }
    Deployment {
        previous_replicas: Some(old.replicas).filter(|old| *old != pod.replicas),
        changes: changes.into_iter().map(Into::into).collect(),
        ..describe(context, address, pod, action, doubt.or(pod.note))
    }
}

/// A Deployment whose selector would have to change.
fn stuck(
    context: &CheckContext<impl OcmSpec>,
    address: &Address,
    old: &Pod,
    new: &Pod,
    report: &mut Report,
) -> Deployment {
    let differs = |key: &&String| old.selector.get(*key) != new.selector.get(*key);
    let keys: BTreeSet<_> =
        old.selector.keys().chain(new.selector.keys()).filter(differs).map(String::as_str).collect();
    let keys = Vec::from_iter(keys).join(", ");
    let message =
        format!("no change reaches {address}: its selector is immutable, and would differ in the label {keys}");
    let help = "apply the change, then delete the Deployment, which is down until the operator has made it again";
    context.raise(report, FieldError::new(&IMMUTABLE_SELECTOR, FieldPath::of("metadata.labels"), message).help(help));
    describe(context, address, old, DeploymentAction::Keep, Some("the API server refuses to change its selector"))
}

/// `clean_up` is the pass, if it gets to deleting this Deployment.
fn unwanted(
    context: &CheckContext<impl OcmSpec>,
    address: &Address,
    pod: &Pod,
    clean_up: Option<&OperatorPass>,
    report: &mut Report,
) -> Deployment {
    let (action, reason) = match clean_up {
        None => (DeploymentAction::Keep, "the operator cannot apply the change, so it stays as it is"),
        Some(_) if address.namespace == context.new.pod_namespace() => {
            (DeploymentAction::Delete, "it is no longer used")
        }
        Some(pass) if pass.deleted_namespace.as_ref() == Some(&address.namespace) => {
            (DeploymentAction::Delete, "its namespace is deleted")
        }
        Some(_) => {
            let message = format!("{address} keeps running, although the pods move to {}", context.new.pod_namespace());
            context.say(report, &DEPLOYMENT_LEFT_BEHIND, &context.new.spec.mode().path, message);
            (DeploymentAction::Keep, "the operator leaves it behind")
        }
    };
    describe(context, address, pod, action, Some(reason))
}

fn describe(
    context: &CheckContext<impl OcmSpec>,
    address: &Address,
    pod: &Pod,
    action: DeploymentAction,
    reason: Option<&str>,
) -> Deployment {
    Deployment {
        namespace: address.namespace.clone(),
        name: address.name.clone(),
        owner: OwnerRef { kind: context.new.object.kind().into(), name: context.new.name().into() },
        action,
        replicas: pod.replicas,
        previous_replicas: None,
        feature_gates: pod.gates(),
        priority_class_name: pod.template["priorityClassName"].as_str().map(String::from),
        reason: reason.map(String::from),
        changes: Vec::new(),
    }
}
