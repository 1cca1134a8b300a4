//! What follows from the nodes: the replica count, and whether a pod has anywhere to go.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::context::{CheckContext, derive};
use super::operator::Operator;
use crate::base::json::{Json, strings};
use crate::load::field_error::FieldError;
use crate::ocm::resource::Resource;
use crate::ocm::types::NODE;
use crate::ocm::view::View;
use crate::report::Report;
use crate::report::codes::ocm::{SINGLE_REPLICA, UNSCHEDULABLE_PLACEMENT};

const ROLE_LABELS: [&str; 2] = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
const HIGHLY_AVAILABLE: u32 = 3;

/// The count, and where it comes from.
pub(super) fn replicas(resource: &Resource, operator: &Operator, view: &View) -> (u32, String) {
    if operator.replicas > 0 {
        return (operator.replicas, "the operator's --deployment-replicas".into());
    }
    if resource.mode().is_hosted() {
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
pub(super) fn check(context: &CheckContext, report: &mut Report) -> u32 {
    let (count, origin) = replicas(&context.new, &context.operators.new, context.view);
    derive(report, "replicas", count, &origin);
    let is_counted = context.operators.new.replicas == 0 && !context.new.mode().is_hosted();
    let placement = context.new.value.at("spec.nodePlacement");
    if !is_counted && placement.is_null() {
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
        context.raise(report, FieldError::new(&SINGLE_REPLICA, FieldPath::of("kind"), message).help(help));
    }
    if !placement.is_null() && !nodes.is_empty() && !nodes.iter().any(|node| suits(node, placement)) {
        let message = format!("none of the {} nodes takes pods with this placement", nodes.len());
        context.say(report, &UNSCHEDULABLE_PLACEMENT, "spec.nodePlacement", message);
    }
    count
}

fn suits(node: &Value, placement: &Value) -> bool {
    let is_tolerated = |taint: &Value| placement.items_at("tolerations").iter().any(|it| tolerates(it, taint));
    // Kubernetes' own taints, such as not-ready, come and go.
    let is_lasting = |taint: &&Value| {
        taint["effect"] != "PreferNoSchedule" && !taint.str_at("key").starts_with("node.kubernetes.io/")
    };
    let mut taints = node.items_at("spec.taints").iter().filter(is_lasting);
    strings(&placement["nodeSelector"]).all(|(key, value)| node.at("metadata.labels")[key] == value)
        && node["spec"]["unschedulable"] != true
        && taints.all(is_tolerated)
}

fn tolerates(toleration: &Value, taint: &Value) -> bool {
    let fits = |field| ["", taint.str_at(field)].contains(&toleration.str_at(field));
    let has_value = toleration["operator"] == "Exists" || toleration.str_at("value") == taint.str_at("value");
    fits("key") && fits("effect") && has_value
}
