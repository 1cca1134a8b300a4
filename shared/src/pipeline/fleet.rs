//! Steps three and four, for one Cluster at a time: what its class generates, and what becomes of its Machines.

use std::collections::HashSet;

use super::admit::Admitted;
use super::alternatives::{Alternative, Releases, doubt_where_different};
use super::encrypted;
use super::question::{Clusters, Question};
use super::selection::Selection;
use crate::account::Ledger;
use crate::base::error::Error;
use crate::load::before_after::BeforeAfter;
use crate::load::owners::{ClusterKey, DesiredOwners};
use crate::load::request::Options;
use crate::load::state::State;
use crate::report::codes::input::UNSUPPORTED_RELEASE;
use crate::report::codes::topology::GENERATED_OBJECT_EDITED;
use crate::report::{Action, Reason, ReleaseSource, Store};
use crate::rollout::{self, Outcome};
use crate::topology::{Controller, Purpose, Reconciled};

pub(super) struct Fleet<'a> {
    pub question: &'a Question,
    pub admitted: &'a Admitted<'a>,
    pub options: &'a Options,
    pub selection: Selection<'a>,
    pub controller: Controller<'a>,
    /// What no rule covers, when a change is planned.
    pub ledger: Option<Ledger<'a>>,
    /// The other ways that the apply may turn out, each with the doubt that it casts.
    alternatives: Vec<(&'a Reason, Scenario<'a>)>,
    releases: Releases<'a>,
}

/// Another state that the apply may leave, with the controller that would act on it.
pub(super) struct Scenario<'a> {
    states: BeforeAfter<'a>,
    controller: Controller<'a>,
    ledger: Ledger<'a>,
}

pub(super) struct Judged<'a> {
    pub key: &'a ClusterKey,
    pub reconciled: Reconciled,
    pub outcome: Outcome,
}

impl Judged<'_> {
    /// Gives up its own copy of what another Cluster has too.
    pub fn shared(mut self, store: &Store) -> Self {
        store.share(&mut self.outcome.owners, &mut self.outcome.machines, &mut self.reconciled.updates);
        self
    }
}

impl<'a> Scenario<'a> {
    pub fn new(question: &Question, states: BeforeAfter<'a>, files: &'a State) -> Self {
        let controller = Controller::new(states, files, question.purpose);
        Self { states, controller, ledger: Ledger::new(states) }
    }
}

impl<'a> Fleet<'a> {
    pub fn new(
        question: &'a Question,
        admitted: &'a Admitted,
        others: &'a [Alternative],
        options: &'a Options,
    ) -> Self {
        let Admitted { management, files, .. } = admitted;
        let alternative =
            |other: &'a Alternative| (&other.doubt, Scenario::new(question, other.states(management), files));
        let alternatives = others.iter().map(alternative).collect();
        let ledger =
            question.plans_a_change().then(|| Ledger::new(admitted.states()).with_unseen_edits(&admitted.lifted));
        let mut controller = Controller::new(admitted.states(), files, question.purpose);
        controller.diagnoses = !question.applies_files();
        let releases = Releases::new(question, admitted, &controller);
        let selection = Selection::new(admitted, options);
        Self { question, admitted, options, selection, controller, ledger, alternatives, releases }
    }

    pub fn clusters(&self) -> Result<Vec<ClusterKey>, Error> {
        let Options { cluster, namespace, .. } = self.options;
        let is_in_scope = |key: &ClusterKey| self.is_in_scope(key);
        let mut keys = ClusterKey::all(self.admitted.states());
        if let Some(name) = cluster
            && self.admitted.is_whole
            && !keys.iter().any(|key| self.selection.is_named(key))
        {
            let place = namespace.as_ref().map(|namespace| format!(" in namespace {namespace}"));
            return Err(Error::NotFound(format!("there is no Cluster {name}{}", place.unwrap_or_default())));
        }
        match self.question.clusters {
            Clusters::AllAfterChange => {}
            Clusters::AsTheyAre => keys.retain(is_in_scope),
            Clusters::OfFiles => keys.retain(|key| self.controller.depends_on(key)),
        }
        Ok(keys)
    }

    pub fn is_in_scope(&self, key: &ClusterKey) -> bool {
        self.selection.is_in_namespace(key) && self.selection.is_gated(key)
    }

    /// What the Cluster's class generates is dropped before the thread takes the next.
    pub fn check<'k>(&self, key: &'k ClusterKey) -> Judged<'k> {
        let (owners, reconciled) = self.render(&self.controller, self.admitted.states(), key);
        self.judge(key, owners, reconciled)
    }

    /// The order of an upgrade hangs on which owners are held, and only the rollout rules know that.
    fn render(&self, controller: &Controller, states: BeforeAfter, key: &ClusterKey) -> (DesiredOwners, Reconciled) {
        let judges_machines = self.question.judges_machines();
        let judge = |owners| {
            if judges_machines { rollout::judge(states, key, owners).into_fates() } else { Default::default() }
        };
        controller.reconcile(key, &judge)
    }

    fn judge<'k>(&self, key: &'k ClusterKey, mut owners: DesiredOwners, mut reconciled: Reconciled) -> Judged<'k> {
        let patched = std::mem::take(&mut reconciled.patched);
        let states = self.admitted.states();
        if !self.question.judges_machines() {
            let lints = self.question.purpose == Purpose::Findings;
            let findings = if lints { rollout::lint(states, key, owners) } else { Vec::new() };
            return Judged { key, reconciled, outcome: Outcome { findings, ..Outcome::default() } };
        }
        owners.doubt = owners.doubt.or_else(|| self.doubt_of_upgrade());
        let judge = if self.question.applies_files() { rollout::judge } else { rollout::diagnose };
        let mut outcome = judge(states, key, owners);
        if let Some(doubt) = &reconciled.doubt_of_writes {
            doubt_what_may_stay(&mut outcome, &rollout::judge(states, key, DesiredOwners::default()), doubt);
        }
        encrypted::doubt_replacements(&mut outcome);
        self.releases.weigh(key, &reconciled, &mut outcome);
        if let Some(ledger) = &self.ledger {
            ledger.review(key, &patched, &mut outcome);
        }
        if reconciled.undoes_an_edit {
            let doubt =
                Reason::new(&GENERATED_OBJECT_EDITED, "its owner may act on an edit before the topology undoes it");
            doubt_where_different(&mut outcome, rollout::judge(states, key, DesiredOwners::default()), &doubt);
        }
        for (doubt, scenario) in &self.alternatives {
            doubt_where_different(&mut outcome, self.check_in(scenario, key).0, doubt);
        }
        rollout::count_worst_case(&mut outcome);
        Judged { key, reconciled, outcome }
    }

    /// What becomes of a Cluster in another scenario.
    pub fn check_in(&self, scenario: &Scenario, key: &ClusterKey) -> (Outcome, Reconciled) {
        let Scenario { states, ref controller, ref ledger } = *scenario;
        let (owners, reconciled) = self.render(controller, states, key);
        let mut outcome = rollout::judge(states, key, owners);
        ledger.review(key, &reconciled.patched, &mut outcome);
        rollout::count_worst_case(&mut outcome);
        (outcome, reconciled)
    }

    /// Nothing says what an upgrade to a release without rules does.
    fn doubt_of_upgrade(&self) -> Option<Reason> {
        let installation = &self.admitted.management.installation;
        let asks_about_upgrade = !self.question.applies_files() && installation.source == ReleaseSource::Flag;
        let message = || format!("{} may compare Machines in another way", installation.core);
        let lacks_rules = !installation.core.is_supported() && installation.upgrade.doubt.is_none();
        (asks_about_upgrade && lacks_rules).then(|| Reason::new(&UNSUPPORTED_RELEASE, message()))
    }
}

/// Makes each Machine unknown that goes in `outcome` and not in `other`.
fn doubt_what_may_stay(outcome: &mut Outcome, other: &Outcome, doubt: &Reason) {
    let goes = |action| matches!(action, Action::Replace | Action::Delete);
    let certain: HashSet<_> = other.machines.iter().filter(|it| goes(it.action)).map(|it| &it.name).collect();
    for machine in outcome.machines.iter_mut().filter(|it| goes(it.action) && !certain.contains(&it.name)) {
        machine.action = Action::Unknown;
        machine.reasons.retain(|reason| reason != doubt);
        machine.reasons.insert(0, doubt.clone());
    }
}
