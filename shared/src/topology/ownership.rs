//! What the controller asks of the objects that exist, before it writes to them.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::current_state::{Existing, name_label};
use super::generate::Desired;
use super::reconcile::{GroupStep, Reconcile};
use super::role::{Group, Part};
use crate::base::kinds::Kind;
use crate::base::labels::TOPOLOGY_OWNED;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::WorkerKind;
use crate::report::Finding;
use crate::report::codes::topology::{GENERATED_OBJECT_REFUSED, NOT_TOPOLOGY_OWNED};

/// Each of these stops the reconcile while it reads the Cluster's objects.
pub(super) fn faults(reconcile: &Reconcile) -> Vec<Finding> {
    let groups = [Group::InfrastructureCluster, Group::ControlPlane];
    let referenced = groups.into_iter().filter_map(|group| Some((group, reconcile.current.get(group)?)));
    let objects = referenced.chain(reconcile.current.workers()).flat_map(|(group, it)| read_of(reconcile, group, it));
    let unowned = objects.filter(|object| is_unowned(reconcile, object));
    let mut findings: Vec<_> =
        unowned.map(|object| fault(reconcile, object, format!("lacks the label {TOPOLOGY_OWNED}"))).collect();
    for (kind, object) in &reconcile.current.misnamed {
        let what = format!("has the label {TOPOLOGY_OWNED}, but no {} of its own", name_label(*kind));
        findings.push(fault(reconcile, object, what));
    }
    findings
}

fn read_of<'a>(reconcile: &Reconcile<'a>, group: Group, existing: &'a Existing) -> Vec<&'a Arc<Object>> {
    let has_machine_template = reconcile.new.blueprint.class().control_plane.machine_infrastructure.is_some();
    let parts: &[Part] = match group {
        Group::ControlPlane if has_machine_template => &[Part::Owner, Part::Infrastructure],
        Group::ControlPlane | Group::InfrastructureCluster => &[Part::Owner],
        Group::Worker(..) => &[Part::Infrastructure, Part::Bootstrap],
    };
    parts.iter().filter_map(|part| existing.object(reconcile.states, *part)).collect()
}

/// A Cluster that has reconciled had the label on all its objects, whatever their manifests say.
fn is_unowned(reconcile: &Reconcile, object: &Arc<Object>) -> bool {
    let has_label = |object: &Object| object.metadata()["labels"].get(TOPOLOGY_OWNED).is_some();
    let states = reconcile.states;
    let may_lose_label =
        || states.is_edited(object) && states.before.counterpart(object).is_some_and(|old| has_label(old));
    (!reconcile.is_settled || may_lose_label()) && !has_label(object)
}

fn fault(reconcile: &Reconcile, object: &Object, what: String) -> Finding {
    let cluster = reconcile.new.cluster.name();
    let message = format!("Cluster {cluster} stops reconciling: {} {} {what}", object.kind(), object.name());
    let issue = FieldError::new(&NOT_TOPOLOGY_OWNED, FieldPath::of("metadata.labels"), message);
    issue.help("label every object that the topology is to take over, as the controller labels its own").on(object)
}

/// Only a MachineDeployment's bootstrap template may become one of another group or kind.
pub(super) fn changed_kinds(reconcile: &Reconcile, step: &GroupStep, desired: &[Desired]) -> Vec<Finding> {
    let (Some(existing), cluster, group) = (step.existing, &reconcile.new.cluster, step.group) else {
        return Vec::new();
    };
    let refusal = |desired: &Desired| {
        let had = match (desired.part, group) {
            (Part::HealthCheck, _) | (Part::Bootstrap, Group::Worker(WorkerKind::Deployment, _)) => return None,
            (Part::Owner, _) => existing.owner.kind(),
            (part, _) => existing.reference(part)?.kind(),
        };
        let wanted = Some(Kind::of_object(&desired.value)).filter(|wanted| *wanted != had)?;
        let [from, to] = [had, wanted].map(|kind| format!("{}.{}", kind.name, kind.group));
        let message = format!("{} is refused: it cannot change from {from} to {to}", group.role(desired.part));
        let path =
            cluster.worker(group).map_or_else(|| cluster.topology.class_path.clone(), |it| it.path.field("class"));
        let issue = FieldError::new(&GENERATED_OBJECT_REFUSED, path, message);
        Some(
            issue
                .help("keep the kind, or for a worker add one of another name and remove this one")
                .on(&cluster.object),
        )
    };
    desired.iter().filter_map(refusal).collect()
}
