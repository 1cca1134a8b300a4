//! Which Clusters their extensions are asked about, and what the answers mean for the rest of a reconcile.

use serde_json::{Value, json};

use super::extensions::{Consultation, Subject};
use super::reconcile::{GroupStep, Reconcile};
use super::upgrade_plan::{Plan, Planned};
use super::{Purpose, Reconciled};
use crate::base::json::Json;
use crate::base::labels;
use crate::load::ask::{Failure, Hook};
use crate::load::extensions::{Fault, Handler, is_rebuilt};
use crate::load::model::KubernetesVersion;
use crate::load::owners::DesiredOwners;
use crate::report::Reason;
use crate::report::codes::extensions::EXTENSION_UNANSWERED;

impl<'p> Reconcile<'p> {
    /// `None` when the class names no extension, or the change does not reach the Cluster.
    pub fn consult(&self) -> Option<Consultation<'p>> {
        let Self { states, new, old, current, .. } = *self;
        let has_patches = old.into_iter().chain([new]).any(|it| !it.blueprint.extensions.handlers.is_empty());
        if !has_patches && new.blueprint.class().upgrade_extension.is_none() {
            return None;
        }
        // An edit to a Namespace's labels, or to a selector, can stop a Cluster whose own inputs stay.
        let is_left_out = |state| {
            let mut handlers = new.blueprint.extensions.handlers.iter().filter(|it| it.hook != Hook::DiscoverVariables);
            handlers.any(|it| {
                Handler::named(state, &it.name, it.hook).serves(state, new.cluster.object.namespace()) == Some(false)
            })
        };
        let is_cut_off = self.controller.edits_surroundings && is_left_out(states.after) && !is_left_out(states.before);
        let is_reached = match self.purpose() {
            Purpose::Changes if new.cluster.is_paused() => false,
            Purpose::Changes => states.installation.answers.is_about_all || is_cut_off || !self.is_wholly_untouched(),
            Purpose::Findings | Purpose::Objects => true,
        };
        let old = old.filter(|_| self.purpose() != Purpose::Objects);
        let may_add_handlers = self.controller.edits_surroundings;
        let subject = Subject { states, new, old, current, may_add_handlers };
        is_reached.then(|| Consultation::new(subject, is_cut_off || (self.is_asking() && !self.is_wholly_untouched())))
    }

    /// Why the rest of the reconcile is left to the next round, which is most of the work of a round saved.
    pub fn awaited_answer(&self) -> Option<Reason> {
        let is_about_all = self.states.installation.answers.is_about_all;
        let consultation = self.consultation.filter(|it| it.reaches_all || is_about_all)?;
        (self.controller.may_wait && consultation.is_waiting())
            .then(|| Reason::new(&EXTENSION_UNANSWERED, "its extension is yet to answer"))
    }

    /// Whether an extension of the class's patches may be called, or has saved answers.
    pub fn is_asking(&self) -> bool {
        let answers = &self.states.installation.answers;
        let handlers = self.old.into_iter().chain([self.new]).flat_map(|it| &it.blueprint.extensions.handlers);
        handlers.map(Handler::extension).any(|extension| answers.consults(extension))
    }

    /// Whether the answers come from an address of the user's, and so perhaps not from what wrote the current objects.
    pub fn tries_a_build(&self) -> bool {
        let (answers, handlers) = (&self.states.installation.answers, &self.new.blueprint.extensions.handlers);
        self.consultation.is_some()
            && !self.states.is_from_manifests()
            && handlers.iter().any(|handler| answers.is_at_url(handler.extension()))
    }

    /// What the controller owns of an object without `managedFields`, when another build wrote it than the one that
    /// gave `previous`: all that a patch is likely to have written.
    pub fn owned_by_former_build(&self, current: &Value, previous: &Value, is_copy: bool) -> Option<Value> {
        let is_other =
            self.states.installation.answers.is_about_all || !self.new.blueprint.extensions.rebuilt.is_empty();
        let field = if is_copy { "spec" } else { "spec.kubeadmConfigSpec" };
        (is_other && self.tries_a_build() && current.has(field) && current["apiVersion"] == previous["apiVersion"])
            .then(|| {
                let mut owned = previous.clone();
                owned.set_at(field, current.at(field).clone());
                owned
            })
    }

    /// An extension sees every owner's version, so those that move are generated again once it is known where the
    /// others stay. Gives their indexes.
    pub fn steps_to_ask_again(&self, steps: &[GroupStep], short: &[(usize, KubernetesVersion)]) -> Vec<usize> {
        let Some(consultation) = self.consultation else { return Vec::new() };
        let held = steps.iter().filter(|step| step.hold.is_some() && step.is_pending(&self.new.cluster));
        let held = held.filter_map(|step| Some((step.group.to_string(), step.version()?.to_owned())));
        let stopped = short.iter().map(|(index, version)| (steps[*index].group.to_string(), version.to_string()));
        if !consultation.end_at(held.chain(stopped).collect()) {
            return Vec::new();
        }
        let is_at_target =
            |index: &usize| steps[*index].hold.is_none() && short.iter().all(|(other, _)| other != index);
        (0..steps.len()).filter(is_at_target).collect()
    }

    /// What the class's extension plans from these versions on, if it says.
    pub fn planned(&self, plane: &KubernetesVersion, workers: Option<&KubernetesVersion>) -> Planned {
        let (cluster, answers) = (&self.new.cluster, &self.states.installation.answers);
        let Some((consultation, name)) = self.consultation.zip(self.new.blueprint.class().upgrade_extension.as_ref())
        else {
            return Ok(None);
        };
        let handler = Handler::named(self.states.after, name, Hook::GenerateUpgradePlan);
        let may_add_handlers = self.controller.edits_surroundings;
        if let Some(why) = handler.obstacle(self.states.after, answers, cluster.object.namespace(), may_add_handlers) {
            return Err(why);
        }
        if !answers.consults(handler.extension()) {
            return Ok(None);
        }
        if is_rebuilt(self.states, handler.extension()) && !answers.is_at_url(handler.extension()) {
            let why = "the change replaces the build that runs; give the address of the new one";
            consultation.note(handler.hook, handler.unaskable(answers, why));
            return Ok(None);
        }
        let mut request = json!({
            "cluster": cluster.value,
            "fromControlPlaneKubernetesVersion": plane.to_string(),
            "toKubernetesVersion": cluster.topology.version,
        });
        workers.into_iter().for_each(|oldest| request["fromWorkersKubernetesVersion"] = oldest.to_string().into());
        request.take_at("cluster.metadata.managedFields");
        for record in [labels::LAST_APPLIED, labels::CONVERSION_DATA] {
            labels::take_annotation(&mut request["cluster"], record);
        }
        match handler.ask(answers, &cluster.object.reference(), &mut request).and_then(|it| read_plan(&handler, it)) {
            Ok(plan) => Ok(Some(plan)),
            Err(Fault::Refused(why)) => Err(why),
            Err(fault) => {
                consultation.note(handler.hook, fault);
                Ok(None)
            }
        }
    }

    /// An extension that was asked in vain may stop the controller, and one that generates may write anything.
    pub fn add_silences(&self, owners: &mut DesiredOwners, reconciled: &mut Reconciled) {
        let Some(consultation) = self.consultation else { return };
        let has_verdicts = self.purpose() == Purpose::Changes && self.old_cluster.is_some();
        reconciled.findings.extend(consultation.findings(has_verdicts));
        reconciled.doubt_of_writes = reconciled.doubt_of_writes.take().or_else(|| consultation.doubt(|_| true));
        let writes = |hook| !matches!(hook, Hook::ValidateTopology | Hook::GenerateUpgradePlan);
        owners.doubt = owners.doubt.take().or_else(|| consultation.doubt(writes));
    }
}

fn read_plan(handler: &Handler, answer: &Value) -> Result<Plan, Fault> {
    let steps = |list: &str| {
        if !answer[list].is_null() && !answer[list].is_array() {
            return Err(handler.silent(Failure::BadReply, "its steps are no list"));
        }
        let steps = answer.items_at(list).iter().map(|step| KubernetesVersion::parse_tolerant(step.str_at("version")));
        let unreadable = || Fault::Refused(format!("extension {} plans a step that is no version", handler.name));
        steps.collect::<Option<Vec<_>>>().ok_or_else(unreadable)
    };
    Ok(Plan { control_plane: steps("controlPlaneUpgrades")?, workers: steps("workersUpgrades")? })
}
