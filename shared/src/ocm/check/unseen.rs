//! Changes whose effect hinges on an object that the input does not show. None of them may pass a gate as harmless.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::Change;
use super::context::AgentContext;
use super::parts::{is_part, operated_by};
use super::registration::{BOOTSTRAP_SECRET, HUB_SECRET, may_be_registered};
use crate::base::kinds;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::secret::{has_key, same_data};
use crate::ocm::spec::AGENT_NAMESPACE;
use crate::ocm::types::{KLUSTERLET, OcmRole, SECRET};
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm_deletion::EFFECT_UNKNOWN;
use crate::report::{Advice, Command, Effect, Report};

/// An agent that had no name in its Klusterlet has made one up, which only its Secret holds.
pub(super) fn check_agent(context: &AgentContext, report: &mut Report) {
    let name = &context.new.spec.cluster_name;
    let Some(old) = context.old.as_ref().filter(|old| old.spec.cluster_name.is_empty() && !name.is_empty()) else {
        return;
    };
    let secret = SECRET.at(old.pod_namespace(), HUB_SECRET);
    let is_unseen = match context.view.stored(&secret) {
        Seen::Found(_) => false,
        Seen::Absent => !context.view.is_live(),
        Seen::Unreadable(_) => true,
    };
    if is_unseen && may_be_registered(old) {
        let message = format!("only {secret} tells whether the agent is registered as {}", name.text());
        let issue = FieldError::new(&EFFECT_UNKNOWN, name.path.clone(), message);
        context.raise(report, issue.causing(&[Effect::Reregistration, Effect::Eviction]));
    }
}

/// Manifests that would look new, or act on nothing, only because the input lacks the stored resources.
pub(super) fn check(change: &Change, command: Command, report: &mut Report) {
    let lacks_ocm = lacks_ocm(change, command);
    for manifest in change.view.files() {
        let is_bootstrap = may_be_bootstrap(manifest);
        let effects: &[Effect] = match OcmRole::of(manifest) {
            None if operated_by(manifest).is_some() => &[Effect::Restart],
            None if !is_bootstrap => continue,
            _ => &Effect::ALL,
        };
        let why = if lacks_ocm {
            "the state has nothing of OCM's, and may have been saved without it"
        } else if is_bootstrap && changes_for_unseen_agent(manifest, change.view) {
            "it changes, and the input has no Klusterlet that runs now"
        } else {
            continue;
        };
        let message =
            format!("what {} {} does to a hub or an agent is not known: {why}", manifest.kind(), manifest.name());
        let issue = FieldError::new(&EFFECT_UNKNOWN, FieldPath::of("metadata.name"), message).causing(effects);
        let help = if lacks_ocm { Advice::SupplyPast.into() } else { String::from("add the stored Klusterlet") };
        report.findings.push(issue.help(help).on(manifest));
    }
}

/// Whether the state was saved for Cluster API, by a release or a command that did not look for OCM.
fn lacks_ocm(change: &Change, command: Command) -> bool {
    let state = change.inputs.state.objects();
    let is_for_machines =
        |it: &Arc<Object>| it.is(kinds::SNAPSHOT) || (command.judges_machines() && it.group_kind().is_cluster_api());
    let is_export = change.inputs.base.is_none() && !change.view.is_live();
    is_export && state.iter().any(is_for_machines) && !state.iter().any(|it| is_part(it))
}

/// With MultipleHubs a bootstrap Secret can have any name.
fn may_be_bootstrap(object: &Object) -> bool {
    let is_agents_kubeconfig = || object.namespace() == AGENT_NAMESPACE && has_key(&object.parse(), "kubeconfig");
    object.is(kinds::SECRET) && (object.name() == BOOTSTRAP_SECRET || is_agents_kubeconfig())
}

fn changes_for_unseen_agent(secret: &Object, view: &View) -> bool {
    let has_none = !view.is_live() && view.at_hand(KLUSTERLET).is_empty();
    let stored = || view.stored(&SECRET.at(secret.namespace(), secret.name())).found();
    has_none && stored().is_some_and(|old| !same_data(&old.parse(), &secret.parse()))
}
