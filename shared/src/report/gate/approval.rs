//! The way through the gates for one plan that somebody has reviewed.

use super::Gate;
use crate::report::Report;

impl Report {
    /// Lets an approved plan past its gates, and stops any other. `unseen` says why nobody can have reviewed this one.
    pub(super) fn weigh_approval(&mut self, approved: &[String], unseen: Option<&String>) {
        if approved.is_empty() {
            return;
        }
        let is_approved = |digest: &String| approved.iter().any(|it| it.trim().eq_ignore_ascii_case(digest));
        let (crossed, message) = match (&self.digest, unseen) {
            (None, _) => (true, "only a plan can be approved".into()),
            (Some(digest), _) if !is_approved(digest) => {
                (true, format!("this plan is {digest}, which is not approved"))
            }
            (Some(_), Some(unseen)) => (true, format!("no approval can pass it: {unseen}")),
            (Some(digest), None) => (false, format!("this plan is {digest}, which is approved")),
        };
        for gate in self.gates.iter_mut().filter(|gate| gate.crossed && !crossed) {
            (gate.crossed, gate.approved) = (false, true);
        }
        self.gates.push(Gate::new("--approve".into(), crossed, message));
    }
}
