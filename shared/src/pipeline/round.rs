//! A check as one round of several. It leaves its questions to the front, and runs again once they are answered.

use std::cell::LazyCell;
use std::collections::HashSet;

use rayon::prelude::*;

use super::fleet::{Fleet, Judged};
use crate::base::error::Error;
use crate::base::kinds::CLUSTER;
use crate::load::ask::{Answers, Hook, Request};
use crate::load::owners::ClusterKey;
use crate::report::{Report, Store};

/// Judges each Cluster, and has `conclude` make the report. Nobody reads the report of a round that has questions, so
/// the round ends as soon as one is sure to be asked.
pub(super) fn run(
    mut fleet: Fleet,
    conclude: impl FnOnce(&Fleet, Vec<Judged>) -> Result<Report, Error>,
) -> Result<Report, Error> {
    // A question that is withdrawn gets no answer to wait for.
    fleet.controller.may_wait = fleet.options.cluster.is_none() && fleet.options.selector.is_none();
    let clusters = fleet.clusters()?;
    let round = Round { fleet: &fleet, clusters: &clusters };
    round.withdraw_questions();
    let store = Store::default();
    let judged = round.step(|| clusters.par_iter().map(|cluster| fleet.check(cluster).shared(&store)).collect());
    let report = judged.and_then(|judged| round.step(|| conclude(&fleet, judged)));
    report.unwrap_or_else(|| Ok(Report { admitted: false, ..Report::new(fleet.question.command) }))
}

struct Round<'r, 'a> {
    fleet: &'r Fleet<'a>,
    clusters: &'r [ClusterKey],
}

impl Round<'_, '_> {
    /// `None`, with nothing done, if there is a question already.
    fn step<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.answers().has_questions() {
            return None;
        }
        let done = work();
        self.withdraw_questions();
        Some(done)
    }

    /// An extension may act when it is asked, so it hears only of real Clusters that the user has not left out.
    fn withdraw_questions(&self) {
        let chosen = LazyCell::new(|| {
            let gated = self.clusters.iter().filter(|key| self.fleet.selection.is_gated(key));
            gated.map(|key| (&key.namespace, &key.name)).collect::<HashSet<_>>()
        });
        self.answers().withdraw(|question| {
            let about = &question.about;
            // Discovery tells of no Cluster, and the one question stands for all that need its answer.
            matches!(&question.request, Request::Hook(call) if call.hook != Hook::Discovery)
                && about.kind == CLUSTER.name
                && !chosen.contains(&(&about.namespace, &about.name))
        });
    }

    fn answers(&self) -> &Answers {
        &self.fleet.admitted.management.installation.answers
    }
}
