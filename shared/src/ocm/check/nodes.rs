//! What follows from the nodes: the replica count, and whether a pod has anywhere to go.

use serde_json::Value;

use super::context::{CheckContext, derive};
use super::operator::Operator;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::ocm::resource::OcmObject;
use crate::ocm::spec::{OcmSpec, Placement, Toleration, TolerationOperator};
use crate::ocm::types::NODE;
use crate::ocm::view::View;
use crate::report::Report;
use crate::report::codes::ocm::{SINGLE_REPLICA, UNSCHEDULABLE_PLACEMENT};

const ROLE_LABELS: [&str; 2] = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
const HIGHLY_AVAILABLE: u32 = 3;

/// The count, and where it comes from.
pub(super) fn replicas(resource: &OcmObject<impl OcmSpec>, operator: &Operator, view: &View) -> (u32, String) {
    if operator.replicas > 0 {
        return (operator.replicas, "the operator's --deployment-replicas".into());
    }
    if resource.spec.is_hosted() {
        return (1, "a hosted mode always has one".into());
    }
    let Ok(nodes) = view.list(NODE) else {
        return (HIGHLY_AVAILABLE, "the operator's choice when it cannot list the nodes".into());
    };
    let matching = nodes.iter().filter(|node| operator.selector.matches(&node.metadata()["labels"])).count();
    let origin = format!("{matching} of {} nodes match {}", nodes.len(), operator.selector.text);
    (if matching > 1 { HIGHLY_AVAILABLE } else { 1 }, origin)
}

/// Reports the new resource's replica count and what is wrong with the nodes.
pub(super) fn check(context: &CheckContext<impl OcmSpec>, report: &mut Report) -> u32 {
    let (count, origin) = replicas(&context.new, &context.operators.new, context.view);
    derive(report, "replicas", count, &origin);
    let is_counted = context.operators.new.replicas == 0 && !context.new.spec.is_hosted();
    let placement = context.new.spec.placement();
    if !is_counted && !placement.is_set() {
        return count;
    }
    let nodes: Vec<_> = match context.view.list(NODE) {
        Ok(nodes) => nodes.iter().map(|node| node.parse_intent()).collect(),
        Err(cause) => {
            context.could_not_read(report, "the list of Nodes", cause);
            return count;
        }
    };
    if nodes.is_empty() && !context.view.is_live() {
        report.assumptions.push("A state with no Nodes has none.".into());
    }
    let has_role = |node: &&Value| ROLE_LABELS.iter().any(|label| node.at("metadata.labels").get(label).is_some());
    let control_planes = nodes.iter().filter(has_role).count();
    if is_counted && count == 1 && control_planes > 1 {
        let message = format!("{control_planes} control-plane nodes give one replica, not three: {origin}");
        let help = format!("start the operator with --control-plane-node-label-selector={}", ROLE_LABELS[0]);
        context.raise(report, FieldError::new(&SINGLE_REPLICA, context.new.kind.path.clone(), message).help(help));
    }
    if placement.is_set() && !nodes.is_empty() && !nodes.iter().any(|node| suits(node, placement)) {
        let message = format!("none of the {} nodes takes pods with this placement", nodes.len());
        context.say(report, &UNSCHEDULABLE_PLACEMENT, &placement.path, message);
    }
    count
}

fn suits(node: &Value, placement: &Placement) -> bool {
    let is_tolerated = |taint: &Value| placement.tolerations.iter().any(|it| tolerates(it, taint));
    // Kubernetes' own taints, such as not-ready, come and go.
    let is_lasting = |taint: &&Value| {
        taint["effect"] != "PreferNoSchedule" && !taint.str_at("key").starts_with("node.kubernetes.io/")
    };
    let mut taints = node.items_at("spec.taints").iter().filter(is_lasting);
    placement.node_selector.iter().all(|(key, value)| node.at("metadata.labels")[key] == *value)
        && node["spec"]["unschedulable"] != true
        && taints.all(is_tolerated)
}

fn tolerates(toleration: &Toleration, taint: &Value) -> bool {
    let fits = |wanted: &str, field| wanted.is_empty() || wanted == taint.str_at(field);
    let has_value =
        toleration.operator.is(TolerationOperator::Exists) || *toleration.taint_value == taint.str_at("value");
    fits(&toleration.key, "key") && fits(&toleration.effect, "effect") && has_value
}
