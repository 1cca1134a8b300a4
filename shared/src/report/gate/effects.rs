//! The gates on Open Cluster Management, and the gates that its commands cannot judge.

use super::{Condition, Policy, Reading, count};
use crate::base::error::Error;
use crate::report::{Command, DeploymentAction, Effect, Finding, Report};

impl Policy {
    /// Refuses a gate of which an `ocm` command sees nothing, before it reads or writes.
    pub fn check_for_ocm(&self, command: Command) -> Result<(), Error> {
        let on_machines = self.fail_on.iter().find(|it| it.counts_losses() || **it == Condition::Held);
        let on_machines = on_machines.map(|condition| format!("--fail-on {condition}"));
        let on_machines = on_machines.or(self.max_spare_hosts.map(|_| "--max-spare-hosts".into()));
        if let Some(gate) = on_machines.or(self.max_replace.map(|_| "--max-replace".into())) {
            return Err(Error::BadOption(format!(
                "{gate} counts Machines, and the ocm commands judge none\n\
                 Give it to plan. ocm check takes --fail-on restart, re-registration and eviction."
            )));
        }
        match self.fail_on.iter().find(|condition| matches!(condition, Condition::Effect(_))) {
            Some(gate) if !command.judges_effects() => {
                Err(Error::BadOption(format!("only plan and ocm check can judge --fail-on {gate}")))
            }
            _ => Ok(()),
        }
    }
}

impl Report {
    /// The findings that say that this happens, or may.
    pub fn findings_with(&self, effect: Effect) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.effects.contains(&effect))
    }

    pub(super) fn has_effect(&self, effect: Effect) -> Reading {
        if !self.command.judges_effects() {
            return Reading { crossed: true, message: "this command does not judge it; plan and ocm check do".into() };
        }
        let mut causes = Vec::new();
        if effect == Effect::Restart {
            for (action, word) in [(DeploymentAction::Restart, "restarted"), (DeploymentAction::Delete, "deleted")] {
                let number = self.deployments.iter().filter(|it| it.action == action).count();
                causes.extend((number > 0).then(|| format!("{} {word}", count(number, "Deployment"))));
            }
        }
        let mut findings = self.findings_with(effect);
        causes.extend(findings.next().map(|first| format!("{} ({})", first.message, first.code)));
        let others = findings.count();
        causes.extend((others > 0).then(|| count(others, "more finding")));
        match causes.is_empty() {
            true => Reading { crossed: false, message: "the change causes none".into() },
            false => Reading { crossed: true, message: causes.join("; ") },
        }
    }

    /// Why workloads may go although their Machines stay.
    pub(super) fn eviction(&self) -> Option<String> {
        let finding = self.findings_with(Effect::Eviction).next()?;
        Some(format!("no count can pass it, since workloads can be evicted ({}): {}", finding.code, finding.message))
    }
}
