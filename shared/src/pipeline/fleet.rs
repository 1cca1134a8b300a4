//! Steps three and four, for one Cluster at a time: what its class generates, and what becomes of its Machines.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::admit::Admitted;
use super::alternatives::{Alternative, Releases, doubt_where_different};
use super::encrypted;
use super::question::{Clusters, Question};
use super::selection::Selection;
use crate::account::Ledger;
use crate::base::error::Error;
use crate::base::kinds::CLUSTER;
use crate::load::ask::{Hook, Request};
use crate::load::before_after::BeforeAfter;
use crate::load::owners::{ClusterKey, DesiredOwners};
use crate::load::request::Options;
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
    /// The other ways that the apply may turn out, each with the controller that would act on it.
    alternatives: Vec<(&'a Alternative, Controller<'a>, Ledger<'a>)>,
    releases: Releases<'a>,
}

pub(super) struct Rendered<'a> {
    key: &'a ClusterKey,
    owners: DesiredOwners,
    reconciled: Reconciled,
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

impl<'a> Fleet<'a> {
    pub fn new(
        question: &'a Question,
        admitted: &'a Admitted,
        others: &'a [Alternative],
        options: &'a Options,
    ) -> Self {
        let controller =
            |states| Controller::new(states, admitted.files, &admitted.management.coverages, question.purpose);
        let alternative = |other: &'a Alternative| {
            let states = other.states(admitted.management);
            (other, controller(states), Ledger::new(states, &admitted.management.coverages))
        };
        let alternatives = others.iter().map(alternative).collect();
        let ledger = question.plans_a_change().then(|| {
            Ledger::new(admitted.states(), &admitted.management.coverages).with_unseen_edits(&admitted.lifted)
        });
        let controller = controller(admitted.states());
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

    /// An extension may act when it is asked, so it hears only of real Clusters that the user has not left out.
    pub fn withdraw_questions(&self, clusters: &[ClusterKey]) {
        let chosen = LazyCell::new(|| {
            let gated = clusters.iter().filter(|key| self.selection.is_gated(key));
            gated.map(|key| (&key.namespace, &key.name)).collect::<HashSet<_>>()
        });
        self.admitted.management.installation.answers.withdraw(|question| {
            let about = &question.about;
            // Discovery tells of no Cluster, and the one question stands for all that need its answer.
            matches!(&question.request, Request::Hook(call) if call.hook != Hook::Discovery)
                && about.kind == CLUSTER.name
                && !chosen.contains(&(&about.namespace, &about.name))
        });
    }

    pub fn is_in_scope(&self, key: &ClusterKey) -> bool {
        self.selection.is_in_namespace(key) && self.selection.is_gated(key)
    }

    pub fn render<'k>(&self, key: &'k ClusterKey) -> Rendered<'k> {
        let (owners, reconciled) = self.reconcile(&self.controller, self.admitted.states(), key);
        Rendered { key, owners, reconciled }
    }

    /// The order of an upgrade hangs on which owners are held, and only the rollout rules know that.
    fn reconcile(&self, controller: &Controller, states: BeforeAfter, key: &ClusterKey) -> (DesiredOwners, Reconciled) {
        let judges_machines = self.question.judges_machines();
        let judge = |owners| {
            if judges_machines { rollout::judge(states, key, owners).into_fates() } else { Default::default() }
        };
        controller.reconcile(key, &judge)
    }

    pub fn judge<'k>(&self, Rendered { key, mut owners, mut reconciled }: Rendered<'k>) -> Judged<'k> {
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
        for (other, controller, ledger) in &self.alternatives {
            let states = other.states(self.admitted.management);
            let (otherwise, _) = self.judge_in(states, controller, ledger, key);
            doubt_where_different(&mut outcome, otherwise, &other.doubt);
        }
        rollout::count_worst_case(&mut outcome);
        Judged { key, reconciled, outcome }
    }

    /// What becomes of a Cluster if the apply leaves `states`, for which `controller` and `ledger` were made.
    pub fn judge_in(
        &self,
        states: BeforeAfter,
        controller: &Controller,
        ledger: &Ledger,
        key: &ClusterKey,
    ) -> (Outcome, Reconciled) {
        let (owners, reconciled) = self.reconcile(controller, states, key);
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
