//! A deleted Namespace, Secret or Deployment that a hub or an agent lives on.

use std::collections::BTreeMap;

use super::issue;
use crate::base::kinds;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::ocm::check::agent_rules::ADDON_NAMESPACE;
use crate::ocm::check::operator::DEFAULT_NAMESPACE;
use crate::ocm::check::parts::operated_by;
use crate::ocm::check::registration::{BOOTSTRAP_SECRET, HUB_SECRET};
use crate::ocm::check::subjects::pod_namespace;
use crate::ocm::departures::Fate;
use crate::ocm::types::{MANAGED_CLUSTER, OcmRole, SECRET};
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm::{BOOTSTRAP_SECRET_CHANGED, NAMESPACE_DELETED, REREGISTRATION};
use crate::report::codes::ocm_deletion::{DELIVERY_WITHDRAWN, EFFECT_UNKNOWN};
use crate::report::{Effect, Report};

/// The resources by the namespace of their pods.
type Homes = BTreeMap<String, (OcmRole, String)>;

pub(super) fn check(view: &View, report: &mut Report) {
    let is_surrounding = |it: &Object| [kinds::NAMESPACE, kinds::SECRET, kinds::DEPLOYMENT].contains(&it.group_kind());
    let departing: Vec<_> = view.departures.all().filter(|(object, _)| is_surrounding(object)).collect();
    if departing.is_empty() {
        return;
    }
    let mut homes = Homes::new();
    for role in OcmRole::ALL {
        let stored = view.list(role.of_type()).unwrap_or_default().into_iter().filter(|it| view.was_there(it));
        homes.extend(stored.map(|it| (pod_namespace(role, it), (role, it.name().to_owned()))));
    }
    for (object, fate) in departing {
        let namespace = if object.is(kinds::NAMESPACE) { object.name() } else { object.namespace() };
        let home = homes.get(namespace);
        // The deletion of the resource says it all.
        if home.is_some_and(|(role, name)| view.departures.fate(&role.of_type().at("", name)) == Some(Fate::Deleted)) {
            continue;
        }
        let issue = match object.group_kind() {
            kinds::NAMESPACE => of_namespace(namespace, fate, home.map(|(role, _)| *role), view),
            kinds::SECRET => of_secret(object, fate, view),
            _ => home.and_then(|(_, name)| of_deployment(object, fate, name)),
        };
        report.findings.extend(issue.map(|issue| fate.finding(issue, object)));
    }
}

fn of_namespace(name: &str, fate: Fate, tenant: Option<OcmRole>, view: &View) -> Option<FieldError> {
    let is_ocms = name.strip_prefix(DEFAULT_NAMESPACE).is_some_and(|rest| rest.starts_with('-'));
    let (code, content, effects): (_, _, &[Effect]) = match tenant {
        Some(OcmRole::Hub) => (&NAMESPACE_DELETED, "the hub's controllers and webhooks", &[Effect::Restart]),
        Some(OcmRole::Agent) => (&NAMESPACE_DELETED, "the agents and their registration", &Effect::ALL),
        None if name == ADDON_NAMESPACE => (&NAMESPACE_DELETED, "every add-on in it", &[]),
        None if is_ocms => (&NAMESPACE_DELETED, "any hub, agent or add-on in it", &Effect::ALL),
        None => {
            view.stored(&MANAGED_CLUSTER.at("", name)).found()?;
            (&DELIVERY_WITHDRAWN, "the ManifestWorks of the managed cluster of that name", &[])
        }
    };
    Some(issue(code, format!("the namespace {name} {}, with {content}", fate.verb())).causing(effects))
}

fn of_secret(secret: &Object, fate: Fate, view: &View) -> Option<FieldError> {
    let (code, clause) = match secret.name() {
        HUB_SECRET => (&REREGISTRATION, "the agent has to register again"),
        BOOTSTRAP_SECRET => (&BOOTSTRAP_SECRET_CHANGED, "the agent exits, and cannot register again"),
        _ => return None,
    };
    let address = SECRET.at(secret.namespace(), secret.name());
    let is_absent = view.is_live() && matches!(view.stored(&address), Seen::Absent);
    (!is_absent).then(|| issue(code, format!("{address} {}, so {clause}", fate.verb())).causing(&[Effect::Restart]))
}

fn of_deployment(deployment: &Object, fate: Fate, resource: &str) -> Option<FieldError> {
    let name = deployment.name();
    let is_named_after = name.strip_prefix(resource).is_some_and(|rest| rest.starts_with('-'));
    let message = format!("Deployment {name} {}, and restarts if the operator makes it for {resource}", fate.verb());
    (is_named_after && operated_by(deployment).is_none())
        .then(|| issue(&EFFECT_UNKNOWN, message).causing(&[Effect::Restart]))
}
