//! The stored Klusterlets and ClusterManagers that the files bear on without holding them.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::agent_rules::EXTERNAL_MANAGED_SECRET;
use super::container::Container;
use super::operator::PULL_SECRET;
use super::registration::BOOTSTRAP_SECRET;
use super::tls::TLS_PROFILE;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::ocm::kubeconfig::EXTERNAL_HUB_SECRET;
use crate::ocm::spec::{KlusterletSpec, OcmSpec};
use crate::ocm::types::{CONFIG_MAP, DEPLOYMENT, KLUSTERLET, MANAGED_CLUSTER, OcmRole, SECRET};
use crate::ocm::view::View;
use crate::report::codes::ocm::UNREADABLE_OBJECT;
use crate::report::codes::ocm_rules::UNKNOWN_OPERATOR_CHANGE;
use crate::report::codes::variables::NOT_CHECKED;
use crate::report::{Finding, Report, Severity};

/// What a manifest is to the resources of one role.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bearing {
    /// It is their operator.
    Operator,
    /// The operator reads it for each.
    Shared,
    /// The agents in its namespace read it.
    Local,
    /// The hub's importer reads it.
    Import,
}

/// Whether the object can change what becomes of a stored resource.
pub(super) fn bears_on_any(object: &Object) -> bool {
    [OcmRole::Agent, OcmRole::Hub].into_iter().any(|role| bearing(object, role).is_some())
}

fn bearing(object: &Object, role: OcmRole) -> Option<Bearing> {
    let (name, is_hub) = (object.name(), role == OcmRole::Hub);
    if object.is(DEPLOYMENT.group_kind()) {
        Container::of_operator(object, role).map(|_| Bearing::Operator)
    } else if object.is(CONFIG_MAP.group_kind()) {
        (name == TLS_PROFILE).then_some(Bearing::Shared)
    } else if object.is(MANAGED_CLUSTER.group_kind()) {
        is_hub.then_some(Bearing::Import)
    } else if !object.is(SECRET.group_kind()) {
        None
    } else if is_hub {
        [PULL_SECRET, EXTERNAL_HUB_SECRET].contains(&name).then_some(Bearing::Shared)
    } else {
        // With MultipleHubs a bootstrap Secret can have any name.
        let may_be_read = object.namespace().starts_with("open-cluster-management-")
            || [BOOTSTRAP_SECRET, EXTERNAL_MANAGED_SECRET].contains(&name);
        may_be_read.then_some(Bearing::Local)
    }
}

/// The manifests, and the deleted Secrets and ConfigMaps, that bear on the resources of one role.
fn bearings(view: &View, role: OcmRole) -> impl Iterator<Item = (&Arc<Object>, Bearing)> {
    let manifests = [DEPLOYMENT, CONFIG_MAP, MANAGED_CLUSTER, SECRET].into_iter().flat_map(|of| view.manifests(of));
    let is_setting = |it: &&Arc<Object>| it.is(SECRET.group_kind()) || it.is(CONFIG_MAP.group_kind());
    // A hosted agent's namespace can have any name.
    let agents = view.at_hand(KLUSTERLET).iter().filter(|_| role == OcmRole::Agent);
    let homes: BTreeSet<String> =
        agents.map(|it| KlusterletSpec::of(&it.spec()).pod_namespace(it.name()).into()).collect();
    manifests.chain(view.departures.deleted().iter().filter(is_setting)).filter_map(move |manifest| {
        let is_local = manifest.is(SECRET.group_kind()) && homes.contains(manifest.namespace());
        Some((manifest, bearing(manifest, role).or(is_local.then_some(Bearing::Local))?))
    })
}

/// Whether the files bear on stored hubs through ManagedClusters alone.
pub(super) fn is_only_asked_for_imports(view: &View) -> bool {
    bearings(view, OcmRole::Hub).all(|(_, bearing)| bearing == Bearing::Import)
}

/// The resources of one role that have no manifest, and have to be checked all the same.
pub(super) fn reached<'a>(view: &'a View, role: OcmRole, report: &mut Report) -> Vec<&'a Arc<Object>> {
    let (of, bearings) = (role.of_type(), Vec::from_iter(bearings(view, role)));
    if bearings.is_empty() {
        return Vec::new();
    }
    let listed = match view.list(of) {
        Ok(listed) => listed,
        // Those in the files were fetched by name, and there is seldom another.
        Err(cause) if !view.manifests(of).is_empty() => {
            report
                .assumptions
                .push(format!("There is no {} but those in the files. The list failed: {cause}.", of.kind));
            return Vec::new();
        }
        Err(cause) => {
            let message = format!("the {}s that the files bear on could not be listed: {cause}", of.kind);
            // An import restarts and evicts nothing, so it crosses none of those gates.
            let only_imports = bearings.iter().all(|(_, bearing)| *bearing == Bearing::Import);
            let finding = Finding::new(if only_imports { &NOT_CHECKED } else { &UNREADABLE_OBJECT }, message);
            report.findings.push(Finding { severity: Severity::Warning, ..finding });
            return Vec::new();
        }
    };
    if listed.is_empty() && !view.is_live() {
        let operators = bearings.iter().filter(|(_, bearing)| *bearing == Bearing::Operator);
        report.findings.extend(operators.filter_map(|(operator, _)| upgrade_of_unseen(operator, role, view)));
    }
    let reaches_all = bearings.iter().any(|(_, bearing)| *bearing != Bearing::Local);
    let namespaces: BTreeSet<_> = bearings.iter().map(|(manifest, _)| manifest.namespace()).collect();
    let is_reached = |stored: &&Arc<Object>| {
        let is_near = || namespaces.contains(KlusterletSpec::of(&stored.spec()).pod_namespace(stored.name()));
        view.manifest(&of.at("", stored.name())).is_none() && (reaches_all || is_near())
    };
    listed.into_iter().filter(is_reached).collect()
}

/// For an operator whose container changes, when the input shows nothing that it runs.
fn upgrade_of_unseen(operator: &Object, role: OcmRole, view: &View) -> Option<Finding> {
    let coming = Container::of_operator(operator, role)?;
    let running = Container::of_operator(view.stored(&coming.address()).found()?, role)?;
    let kind = role.of_type().kind;
    let message = format!("the operator changes, and the input has no {kind} to show what restarts");
    let issue = FieldError::new(&UNKNOWN_OPERATOR_CHANGE, FieldPath::of("spec.template"), message);
    (!running.runs_as(&coming)).then(|| issue.help(format!("add the {kind} to the state or the files")).on(operator))
}
