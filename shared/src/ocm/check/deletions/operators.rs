//! A deleted operator. It takes nothing with it, and leaves its resources with nobody to act on them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::issue;
use crate::base::kinds;
use crate::load::manifest::Object;
use crate::ocm::check::Change;
use crate::ocm::check::container::Container;
use crate::ocm::check::operator::{DEFAULT_NAMESPACE, usual_operator};
use crate::ocm::check::parts::operated_by;
use crate::ocm::departures::Fate;
use crate::ocm::types::{DEPLOYMENT, OcmRole};
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm_deletion::OPERATOR_DELETED;
use crate::report::{DeploymentAction, Removal, RemovedPart, Report};

pub(super) fn check(role: OcmRole, change: &Change, report: &mut Report) {
    let (view, of) = (change.view, role.of_type());
    for (operator, fate) in lost(role, view) {
        let resources = view.list(of).unwrap_or_default();
        let staying = resources.iter().filter(|it| view.departures.fate(&of.at("", it.name())) != Some(Fate::Deleted));
        let names: Vec<_> = staying.map(|it| it.name()).collect();
        let mut takes = Vec::new();
        let clause = match names[..] {
            [] if view.is_live() || !resources.is_empty() => String::new(),
            [] => format!(", so nothing acts on any {}", of.kind),
            [only] => format!(", so nothing acts on {} {only}, which stays", of.kind),
            [first, ..] => format!(", so nothing acts on {} {first} and {} more, which stay", of.kind, names.len() - 1),
        };
        if !clause.is_empty() {
            takes.push(format!("every later change to a {}, which nobody applies. What runs stays", of.kind));
            takes.extend(
                (role == OcmRole::Hub).then(|| "the renewal of the webhooks' certificates, which last 30 days".into()),
            );
        }
        let message = format!("the operator {}/{} {}{clause}", operator.namespace(), operator.name(), fate.verb());
        report.findings.push(fate.finding(issue(&OPERATOR_DELETED, message), operator));

        // Appliers write before they prune, so the operator may or may not see the change.
        let pending = report.deployments.iter_mut().filter(|it| it.owner.kind == of.kind);
        for deployment in pending.filter(|it| fate == Fate::Deleted && it.action != DeploymentAction::Keep) {
            deployment.reason = Some("only if the operator gets to it before it is deleted itself".into());
        }
        let (object, undecided) = (operator.reference(), fate == Fate::Undecided);
        report.removals.push(Removal {
            object,
            part: RemovedPart::Operator,
            undecided,
            takes,
            managed_clusters: Some(0),
        });
    }
}

pub(super) fn is_deleted(role: OcmRole, change: &Change) -> bool {
    lost(role, change.view).iter().any(|(_, fate)| *fate == Fate::Deleted)
}

/// Whether the operator has this switch both now and after the change, since either may do the clean-up.
pub(super) fn runs_with(role: OcmRole, flag: &str, change: &Change) -> bool {
    let view = change.view;
    view.stored(&usual_operator(role, change.options.operator_namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE)));
    let is_operator = |it: &&Arc<Object>| operated_by(it) == Some(role);
    let running: Vec<_> = view.at_hand(DEPLOYMENT).iter().filter(is_operator).collect();
    let mut all = running.iter().copied().chain(view.manifests(DEPLOYMENT).iter().filter(is_operator));
    !running.is_empty() && all.all(|it| Container::of(it.value()).is_on(flag))
}

/// The operator's Deployments that go, by name or with their Namespace. None if another takes over.
fn lost(role: OcmRole, view: &View) -> Vec<(&Arc<Object>, Fate)> {
    let mut named = Vec::new();
    for (object, _) in view.departures.all() {
        match object.group_kind() {
            kinds::NAMESPACE => named.extend(view.stored(&usual_operator(role, object.name())).found()),
            kinds::DEPLOYMENT => match view.stored(&DEPLOYMENT.at(object.namespace(), object.name())) {
                Seen::Absent if view.is_live() => {}
                seen => named.push(seen.found().unwrap_or(object)),
            },
            _ => {}
        }
    }
    let known = named.into_iter().chain(view.at_hand(DEPLOYMENT)).chain(view.manifests(DEPLOYMENT));
    let mut operators = BTreeMap::new();
    for operator in known.filter(|it| operated_by(it) == Some(role)) {
        operators.entry(DEPLOYMENT.at(operator.namespace(), operator.name())).or_insert(operator);
    }
    let fates = operators.into_iter().map(|(address, it)| Some((it, view.departures.fate(&address)?)));
    fates.collect::<Option<_>>().unwrap_or_default()
}
